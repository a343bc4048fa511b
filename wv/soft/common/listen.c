/* Keeps each listener's pending connections, and has the socket helpers that both links use. */
#include "wv/soft/common/listen.h"

#include "compat/util/log.h"
#include "wv/core/cm/listener.h"
#include "wv/core/common/route.h"
#include "wv/core/common/settings.h"

#include <poll.h>

bool soft_is_this_host(const union wv_address *own, const union wv_address *peer)
{
	/*
	 * This shortcut avoids listing the host's addresses, which is a good part of what a
	 * connection costs.
	 */
	const bool is_own = wv_address_same_host(own, peer) && !wv_address_needs_scope(peer);
	union wv_address local = *peer;

	return (is_own || !wv_host_find(&local)) &&
	       local.v6.sin6_scope_id == peer->v6.sin6_scope_id;
}

void soft_set_option(int socket, int level, int option, int value)
{
	setsockopt(socket, level, option, &value, sizeof(value));
}

void soft_set_traffic_class(int socket, sa_family_t family)
{
	assert_control_held();
	if (wv_settings.has_traffic_class)
		soft_set_option(socket, family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6,
				family == AF_INET ? IP_TOS : IPV6_TCLASS,
				wv_settings.traffic_class);
}

bool soft_peer_has_closed(int socket)
{
	struct pollfd state = { .fd = socket, .events = POLLRDHUP };

	return uncancelled(poll(&state, 1, 0)) > 0;
}

void soft_port_share(struct wv_bound_port *base, bool is_shared)
{
	assert_control_held();
	if (base)
		soft_set_option(to_soft_port(base)->tcp.socket, SOL_SOCKET, SO_REUSEADDR,
				is_shared);
}

void soft_listener_add_pending(struct soft_listener *listener, struct soft_connection *connection)
{
	assert_control_held();
	connection->listener = listener;
	TAILQ_INSERT_TAIL(&listener->pending, connection, pending_entry);
	listener->pending_count++;
}

void soft_listener_limit_pending(struct soft_listener *listener, uint32_t limit)
{
	assert_control_held();
	if (listener->pending_count <= limit)
		return;
	log_warn("dropped a connection to %s: too many others have yet to send their request",
		 wv_address_text(&listener->port->address).text);

	struct soft_connection *oldest = TAILQ_FIRST(&listener->pending);
	oldest->base.ops->close(&oldest->base);
}

void soft_listener_remove_pending(struct soft_connection *connection)
{
	struct soft_listener *listener = connection->listener;

	assert_control_held();
	if (!listener)
		return;
	TAILQ_REMOVE(&listener->pending, connection, pending_entry);
	listener->pending_count--;
	connection->listener = NULL;
}

void soft_listener_report_request(struct soft_connection *connection)
{
	struct soft_bound_port *port = connection->listener->port;

	assert_control_held();
	soft_listener_remove_pending(connection);
	wv_port_report_request(&port->base, &connection->base);
}

void soft_repeat_or_fall_back(struct soft_connection *connection, enum soft_fallback fallback)
{
	const uint32_t taken = connection->fallback & ~(uint32_t)FALLBACK_REPEAT;
	const bool is_repeat = connection->fallback & FALLBACK_REPEAT;

	wv_connection_fall_back(&connection->base,
				taken | (is_repeat ? fallback : FALLBACK_REPEAT));
}
