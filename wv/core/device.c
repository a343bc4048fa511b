#include "wv/core/device.h"

#include "compat/log.h"
#include "compat/sync.h"
#include "wv/core/config.h"
#include "wv/core/endpoint.h"
#include "wv/core/progress.h"
#include "wv/core/transport.h"

#include <stdlib.h>

struct location {
	const struct wv_transport *transport;
	uint64_t id;
};

static LIST_HEAD(, wv_device) open_devices;

/* The first transport that can serve a local address owns it. Returns NULL, or why none can. */
static const char *locate(const union wv_address *local, struct location *found)
{
	const char *reason = "no transport is enabled";

	for (size_t i = 0; reason && wv_config.transports[i]; i++) {
		found->transport = wv_config.transports[i];
		reason = found->transport->locate(local, &found->id);
	}
	return reason;
}

static enum wv_cause resolve(union wv_address *address, bool explain, uint64_t *id)
{
	union wv_address host = *address;
	struct location found = { 0 };
	const enum wv_cause cause = wv_host_find(address);

	wv_address_set_port(&host, 0);
	if (explain && cause == CAUSE_INVALID_ADDRESS)
		log_error("%s is not an address of this host", wv_address_text(&host).text);
	if (cause)
		return cause;

	const char *reason = locate(address, &found);
	if (explain && reason)
		log_error("no adapter serves %s: %s, and ND_TRANSPORT excludes shm",
			  wv_address_text(&host).text, reason);
	*id = found.id;
	return reason ? CAUSE_INVALID_ADDRESS : CAUSE_OK;
}

enum wv_cause wv_device_resolve(const union wv_address *local, bool explain, uint64_t *id)
{
	union wv_address address = *local;

	wv_control_lock();
	const enum wv_cause cause = resolve(&address, explain, id);
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_device_find_address(const struct wv_device *device, union wv_address *address)
{
	uint64_t id;
	const enum wv_cause cause = resolve(address, false, &id);

	if (cause)
		return cause;
	return id == device->id ? CAUSE_OK : CAUSE_INVALID_ADDRESS;
}

static enum wv_cause list_addresses(const uint64_t *id, bool with_emulated,
				    struct wv_address_list *list)
{
	const enum wv_cause cause = wv_host_addresses(list);
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct location found;

		if (!locate(&list->addresses[i], &found) && (!id || found.id == *id) &&
		    (with_emulated || !found.transport->emulated))
			list->addresses[kept++] = list->addresses[i];
	}
	list->count = kept;
	return cause;
}

enum wv_cause wv_device_addresses(const struct wv_device *device, bool with_emulated,
				  struct wv_address_list *list)
{
	if (device && wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;

	wv_control_lock();
	const enum wv_cause cause =
		list_addresses(device ? &device->id : NULL, with_emulated, list);
	wv_control_unlock();
	return cause;
}

static enum wv_cause first_address_like(const struct wv_device *device,
					const union wv_address *peer, union wv_address *source)
{
	struct wv_address_list list;
	enum wv_cause cause = list_addresses(&device->id, true, &list);

	if (cause)
		return cause;
	cause = CAUSE_NETWORK_UNREACHABLE;
	for (size_t i = 0; cause && i < list.count; i++) {
		*source = list.addresses[i];
		if (source->any.sa_family == peer->any.sa_family &&
		    wv_address_needs_scope(source) == wv_address_needs_scope(peer))
			cause = CAUSE_OK;
	}
	free(list.addresses);
	return cause;
}

enum wv_cause wv_device_pick_source(const struct wv_device *device, const union wv_address *peer,
				    union wv_address *source)
{
	union wv_address picked;
	enum wv_cause cause = wv_host_route(peer, &picked);

	if (!cause && wv_device_find_address(device, &picked))
		cause = first_address_like(device, peer, &picked);
	if (cause)
		return cause;
	wv_address_set_port(&picked, wv_address_port(source));
	*source = picked;
	return CAUSE_OK;
}

static enum wv_cause open_at(const union wv_address *address, struct wv_device **out)
{
	struct location found;

	if (locate(address, &found))
		return CAUSE_INVALID_PARAMETER;

	struct wv_device *device = calloc(1, found.transport->device_size);
	if (!device)
		return CAUSE_NO_MEMORY;
	device->transport = found.transport;
	device->id = found.id;
	device->holds = 1;
	device->fork_depth = sync_fork_depth();

	const enum wv_cause cause = found.transport->open_device(device, address);
	if (cause) {
		free(device);
		return cause;
	}
	LIST_INSERT_HEAD(&open_devices, device, entry);
	*out = device;
	return CAUSE_OK;
}

static enum wv_cause open_new(uint64_t id, struct wv_device **out)
{
	struct wv_address_list list;
	enum wv_cause cause = wv_progress_get();

	if (cause)
		return cause;
	wv_control_lock();
	cause = list_addresses(&id, true, &list);
	if (!cause)
		cause = list.count ? open_at(&list.addresses[0], out) : CAUSE_INVALID_PARAMETER;
	wv_control_unlock();
	free(list.addresses);
	if (cause)
		wv_progress_put();
	return cause;
}

enum wv_cause wv_device_open(uint64_t id, struct wv_device **out)
{
	enum wv_cause cause = CAUSE_OK;
	struct wv_device *device;

	wv_lifecycle_lock();
	LIST_FOREACH(device, &open_devices, entry) {
		if (device->id == id && !device->removed && device->fork_depth == sync_fork_depth())
			break;
	}
	if (device) {
		device->holds++;
		*out = device;
	} else {
		cause = open_new(id, out);
	}
	wv_lifecycle_unlock();
	return cause;
}

struct wv_device *wv_device_get(struct wv_device *device)
{
	wv_lifecycle_lock();
	device->holds++;
	wv_lifecycle_unlock();
	return device;
}

void wv_device_put(struct wv_device *device)
{
	wv_lifecycle_lock();
	if (!--device->holds) {
		LIST_REMOVE(device, entry);
		wv_control_lock();
		if (device->transport->close_device)
			device->transport->close_device(device);
		wv_control_unlock();
		free(device);
		wv_progress_put();
	}
	wv_lifecycle_unlock();
}

void wv_device_report_removal(struct wv_device *device)
{
	struct wv_endpoint *endpoint;
	struct wv_cq *cq;
	struct wv_srq *srq;
	struct wv_qp *qp;

	if (atomic_exchange(&device->removed, true))
		return;

	/* The CQs first, or the flush would complete their Notify requests with success. */
	LIST_FOREACH(cq, &device->cqs, entry)
		wv_cq_report_fault(cq, CAUSE_DEVICE_REMOVED);
	LIST_FOREACH(srq, &device->srqs, entry)
		wv_srq_complete_waiters(srq, CAUSE_DEVICE_REMOVED);
	LIST_FOREACH(qp, &device->qps, entry)
		wv_qp_flush(qp);
	LIST_FOREACH(endpoint, &device->endpoints, device_entry)
		wv_endpoint_report(endpoint, CM_ON_REMOVED, CAUSE_OK);
}
