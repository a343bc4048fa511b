/* Binds and listens on rdma_cm ports, and passes their connection requests to the core. */
#include "wv/verbs/bind.h"

#include "compat/util/sigpipe.h"
#include "wv/core/cm/listener.h"
#include "wv/verbs/cm.h"
#include "wv/verbs/device.h"
#include "wv/verbs/discovery.h"

#include <errno.h>
#include <stdlib.h>

struct verbs_bound_port {
	struct wv_bound_port base;
	struct verbs_device *device;
	struct verbs_id owner;
};

static struct verbs_bound_port *to_verbs_port(struct wv_bound_port *port)
{
	return container_of(port, struct verbs_bound_port, base);
}

static void on_port_event(struct verbs_id *owner, const struct rdma_cm_event *event)
{
	struct verbs_bound_port *port = container_of(owner, struct verbs_bound_port, owner);

	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return;

	/*
	 * A wildcard listener gets the requests of all devices. Destroying the id of a request
	 * rejects it.
	 */
	const bool is_ours = verbs_device_id(event->id->verbs->device) == port->device->base.id;
	struct wv_connection *connection = is_ours ? verbs_take_request(port->device, event) : NULL;
	if (connection) {
		wv_port_report_request(&port->base, connection);
		return;
	}

	/* verbs_block_sigpipe would not do, since the request may belong to another device. */
	const bool has_blocked_sigpipe = sigpipe_block();
	rdma_destroy_id(event->id);
	if (has_blocked_sigpipe)
		sigpipe_drop();
}

void verbs_share_port(struct wv_bound_port *base)
{
	assert_control_held();
	verbs_id_share_port(&to_verbs_port(base)->owner);
}

static enum wv_cause bind_port(struct wv_device *device, const union wv_address *local,
			       uint32_t id_options, struct wv_bound_port **out)
{
	struct verbs_bound_port *port = calloc(1, sizeof(*port));

	if (!port)
		return CAUSE_NO_MEMORY;
	port->device = to_verbs_device(device);
	port->owner.handle = on_port_event;

	const int error = verbs_id_open(&port->owner, port->device->channel, local, id_options);
	if (error) {
		free(port);
		return wv_bind_cause(local, error);
	}
	*out = &port->base;
	return CAUSE_OK;
}

enum wv_cause verbs_bind_port(struct wv_device *device, const union wv_address *local,
			      struct wv_bound_port **out)
{
	assert_control_held();
	return bind_port(device, local, 0, out);
}

enum wv_cause verbs_open_datagram_port(struct wv_device *device, const union wv_address *local,
				       struct wv_bound_port **out)
{
	assert_control_held();
	return bind_port(device, local, ID_FOR_DATAGRAMS, out);
}

enum wv_cause verbs_listen(struct wv_bound_port *base)
{
	assert_control_held();
	/* A backlog of 0 asks for the kernel's largest. Requests wait in the core. */
	return rdma_listen(to_verbs_port(base)->owner.id, 0) ? wv_cause_from_errno(errno)
							     : CAUSE_OK;
}

void verbs_unbind_port(struct wv_bound_port *base)
{
	const bool has_blocked_sigpipe = verbs_block_sigpipe(to_verbs_port(base)->device);

	assert_control_held();
	verbs_id_close(&to_verbs_port(base)->owner);
	verbs_unblock_sigpipe(has_blocked_sigpipe);
	free(to_verbs_port(base));
}
