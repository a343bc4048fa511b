/* Implements listeners, which match connection requests to the endpoints that wait for one. */
#include "wv/core/cm/listener.h"

#include "wv/core/cm/bind.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/transport.h"

/* A refusal makes some programs give up or wait for ever, so a small backlog is raised to this. */
#define MIN_BACKLOG 1024

#define ADDRESS_CHECK_MS 1000

/* Tries to listen on every claimed port, even if one fails. Returns the first failure. */
static enum wv_cause listen_on_ports(struct wv_endpoint *listener)
{
	enum wv_cause first = CAUSE_OK;
	struct wv_bound_port *port;

	SLIST_FOREACH(port, &listener->ports, entry)
	{
		const enum wv_cause cause =
			port->is_listening ? CAUSE_OK : port->device->transport->listen(port);

		port->is_listening = !cause;
		if (!first)
			first = cause;
	}
	return first;
}

/* If the port cannot be claimed on an address now, the next check tries again. */
static void cover_new_addresses(struct wv_timer *timer)
{
	struct wv_endpoint *listener = container_of(timer, struct wv_endpoint, address_timer);

	wv_endpoint_claim_each_address(listener, &listener->bound);
	listen_on_ports(listener);
	wv_timer_start(timer, ADDRESS_CHECK_MS);
}

/* A wildcard that is claimed address by address must find later addresses itself (CM-47). */
static void follow_addresses(struct wv_endpoint *listener)
{
	const struct wv_bound_port *port = SLIST_FIRST(&listener->ports);

	if (!wv_address_is_wildcard(&listener->bound) ||
	    (port && wv_address_is_wildcard(&port->local)))
		return;
	listener->address_timer.expired = cover_new_addresses;
	wv_timer_start(&listener->address_timer, ADDRESS_CHECK_MS);
}

enum wv_cause wv_listener_listen_locked(struct wv_endpoint *listener, uint32_t backlog)
{
	enum wv_cause cause = wv_endpoint_check_state(listener, CM_LISTEN);

	if (!cause)
		cause = listen_on_ports(listener);
	if (!cause) {
		follow_addresses(listener);
		listener->backlog = backlog ? MAX(backlog, MIN_BACKLOG) : UINT32_MAX;
		wv_endpoint_report(listener, CM_LISTEN, CAUSE_OK);
	}
	return cause;
}

enum wv_cause wv_listener_listen(struct wv_endpoint *listener, uint32_t backlog)
{
	wv_control_lock();
	const enum wv_cause cause = wv_listener_listen_locked(listener, backlog);
	wv_control_unlock();
	return cause;
}

static void reject_request(struct wv_connection *connection)
{
	static const struct wv_conn_param no_data;

	connection->ops->reject(connection, &no_data);
	connection->ops->close(connection);
}

void wv_listener_remove_request(struct wv_endpoint *listener, struct wv_connection *connection)
{
	wv_timer_stop(&connection->hold_timer);
	TAILQ_REMOVE(&listener->waiting, connection, entry);
	listener->waiting_count--;
}

void wv_listener_drop_request(struct wv_endpoint *listener, struct wv_connection *connection)
{
	assert_control_held();
	wv_listener_remove_request(listener, connection);
	reject_request(connection);
}

static void hand_out_requests(struct wv_endpoint *listener)
{
	while (!TAILQ_EMPTY(&listener->waiting) && !TAILQ_EMPTY(&listener->queued)) {
		struct wv_connection *connection = TAILQ_FIRST(&listener->waiting);

		if (connection->ops->is_abandoned(connection)) {
			wv_listener_drop_request(listener, connection);
		} else {
			wv_listener_remove_request(listener, connection);
			wv_endpoint_take_connection(TAILQ_FIRST(&listener->queued), connection);
		}
	}
}

uint32_t wv_port_waiting_requests(const struct wv_bound_port *port)
{
	assert_control_held();
	return port->listener->waiting_count;
}

void wv_port_report_request(struct wv_bound_port *port, struct wv_connection *connection)
{
	struct wv_endpoint *listener = port->listener;

	assert_control_held();
	connection->device = port->device;
	/*
	 * The backlog is 0 until all ports listen. A wildcard port takes requests only for the
	 * addresses of its own device (CM-47).
	 */
	if (listener->waiting_count >= listener->backlog ||
	    (wv_address_is_wildcard(&port->local) &&
	     wv_device_find_address(port->device, &connection->local))) {
		reject_request(connection);
		return;
	}
	connection->endpoint = listener;
	TAILQ_INSERT_TAIL(&listener->waiting, connection, entry);
	listener->waiting_count++;
	if (listener->screen_request)
		listener->screen_request(listener, connection);
	else
		hand_out_requests(listener);
}

enum wv_cause wv_listener_get_request(struct wv_endpoint *listener, struct wv_endpoint *endpoint,
				      struct ov_request *request)
{
	wv_control_lock();
	enum wv_cause cause = wv_endpoint_check_state(listener, CM_GET_REQUEST);
	if (!cause)
		cause = wv_endpoint_check_state(endpoint, CM_ENQUEUE);
	if (!cause) {
		endpoint->listener = listener;
		TAILQ_INSERT_TAIL(&listener->queued, endpoint, queue_entry);
		wv_endpoint_add_request(endpoint, CM_ENQUEUE, request);
		hand_out_requests(listener);
	}
	wv_control_unlock();
	return cause;
}
