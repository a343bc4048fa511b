/* An endpoint as a listener: its port, and matching requests to the endpoints that wait. */
#include "wv/core/endpoint.h"
#include "wv/core/transport.h"

/* A refusal makes some programs give up or wait for ever, so a small backlog is raised to this. */
#define MIN_BACKLOG 1024

static enum wv_cause open_any_port(struct wv_endpoint *listener, union wv_address *local)
{
	const uint32_t first = random_u32();

	for (uint32_t i = 0; i < WV_DYNAMIC_PORTS; i++) {
		wv_address_set_port(
			local, (uint16_t)(WV_FIRST_DYNAMIC_PORT + (first + i) % WV_DYNAMIC_PORTS));

		const enum wv_cause cause = listener->device->transport->open_port(
			listener->device, local, &listener->port);
		if (cause != CAUSE_ADDRESS_IN_USE)
			return cause;
	}
	return CAUSE_NO_FREE_PORT;
}

enum wv_cause wv_listener_bind(struct wv_endpoint *listener, const union wv_address *local)
{
	struct wv_device *device = listener->device;
	union wv_address address = *local;

	wv_control_lock();
	enum wv_cause cause = wv_endpoint_check_bind(listener, &address);
	if (!cause)
		cause = wv_address_port(&address)
				? device->transport->open_port(device, &address, &listener->port)
				: open_any_port(listener, &address);
	if (!cause) {
		listener->port->listener = listener;
		listener->bound = address;
		listener->info.local = address;
		wv_endpoint_report(listener, CM_BIND, CAUSE_OK);
	}
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_listener_listen(struct wv_endpoint *listener, uint32_t backlog)
{
	wv_control_lock();
	enum wv_cause cause = wv_endpoint_refusal(listener, CM_LISTEN);
	if (!cause)
		cause = listener->device->transport->listen(listener->port);
	if (!cause) {
		listener->backlog = backlog ? MAX(backlog, MIN_BACKLOG) : UINT32_MAX;
		wv_endpoint_report(listener, CM_LISTEN, CAUSE_OK);
	}
	wv_control_unlock();
	return cause;
}

static void refuse(const struct wv_endpoint *listener, struct wv_connection *connection)
{
	static const struct wv_offer no_data;

	listener->device->transport->reject(connection, &no_data);
	listener->device->transport->close(connection);
}

static void stop_waiting(struct wv_endpoint *listener, struct wv_connection *connection)
{
	TAILQ_REMOVE(&listener->waiting, connection, entry);
	listener->waiting_count--;
}

void wv_listener_drop_request(struct wv_endpoint *listener, struct wv_connection *connection)
{
	stop_waiting(listener, connection);
	refuse(listener, connection);
}

static void hand_out_requests(struct wv_endpoint *listener)
{
	while (!TAILQ_EMPTY(&listener->waiting) && !TAILQ_EMPTY(&listener->queued)) {
		struct wv_connection *connection = TAILQ_FIRST(&listener->waiting);

		if (listener->device->transport->is_abandoned(connection)) {
			wv_listener_drop_request(listener, connection);
		} else {
			stop_waiting(listener, connection);
			wv_endpoint_take_request(TAILQ_FIRST(&listener->queued), connection);
		}
	}
}

void wv_port_report_request(struct wv_port *port, struct wv_connection *connection)
{
	struct wv_endpoint *listener = port->listener;

	/* A wildcard covers only the listener's own adapter (CM-47). */
	if (listener->waiting_count >= listener->backlog ||
	    (wv_address_is_wildcard(&listener->bound) &&
	     wv_device_find_address(listener->device, &connection->local))) {
		refuse(listener, connection);
		return;
	}
	connection->endpoint = listener;
	TAILQ_INSERT_TAIL(&listener->waiting, connection, entry);
	listener->waiting_count++;
	hand_out_requests(listener);
}

enum wv_cause wv_listener_get_request(struct wv_endpoint *listener, struct wv_endpoint *endpoint,
				      struct ov_request *request)
{
	wv_control_lock();
	enum wv_cause cause = wv_endpoint_refusal(listener, CM_GET_REQUEST);
	if (!cause)
		cause = wv_endpoint_refusal(endpoint, CM_ENQUEUE);
	if (!cause) {
		endpoint->listener = listener;
		TAILQ_INSERT_TAIL(&listener->queued, endpoint, queue_entry);
		wv_endpoint_add_request(endpoint, CM_ENQUEUE, request);
		hand_out_requests(listener);
	}
	wv_control_unlock();
	return cause;
}

void wv_listener_stop(struct wv_endpoint *listener)
{
	while (!TAILQ_EMPTY(&listener->waiting))
		wv_listener_drop_request(listener, TAILQ_FIRST(&listener->waiting));
	if (listener->port)
		listener->device->transport->close_port(listener->port);
	listener->port = NULL;
}
