/*
 * Matches peer-to-peer requests to the endpoints that expect them, and repeats refused ones.
 *
 * A process may name one port of its own for all its peers, so its endpoints share a listener. A
 * request cannot then come from that port, and names it in a header instead.
 */
#include "wv/core/cm/p2p.h"

#include "wv/core/cm/bind.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/cm/listener.h"
#include "wv/core/common/settings.h"
#include "wv/core/objects/qp.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_PAUSE_MS 2U
#define LONGEST_PAUSE_MS 128U

/* This is below the number of waiting requests at which a transport stops taking more. */
#define MAX_EARLY_REQUESTS 128

struct header {
	char tag[6];
	uint16_t port; /* the sender's, in network order */
};

_Static_assert(sizeof(struct header) == WV_P2P_HEADER_SIZE, "the header goes out as it is");

static const char header_tag[6] = { 'N', 'D', 'P', '2', 'P', 1 };

/* Its endpoints keep the device open, and tell it of a removal by leaving. */
struct wv_p2p_listener {
	struct wv_endpoint base;
	LIST_ENTRY(wv_p2p_listener) entry;
	LIST_HEAD(, wv_endpoint) endpoints;
};

static LIST_HEAD(, wv_p2p_listener) listeners;

bool wv_p2p_listens(const union wv_address *local, const union wv_address *peer)
{
	const int order =
		local->any.sa_family == AF_INET
			? memcmp(&local->v4.sin_addr, &peer->v4.sin_addr, sizeof(struct in_addr))
			: memcmp(&local->v6.sin6_addr, &peer->v6.sin6_addr,
				 sizeof(struct in6_addr));

	return order ? order < 0 : wv_address_port(local) < wv_address_port(peer);
}

static struct header header_of(const union wv_address *sender)
{
	struct header header = { .port = htons(wv_address_port(sender)) };

	memcpy(header.tag, header_tag, sizeof(header_tag));
	return header;
}

void wv_p2p_add_header(struct wv_conn_param *param, const union wv_address *local)
{
	const struct header header = header_of(local);

	memmove(param->data + sizeof(header), param->data, param->data_size);
	memcpy(param->data, &header, sizeof(header));
	param->data_size += sizeof(header);
}

bool wv_p2p_is_from(const struct wv_connection *connection, const union wv_address *peer)
{
	const struct header header = header_of(peer);

	return wv_address_same_host(&connection->peer, peer) &&
	       !memcmp(connection->received.data, &header, sizeof(header));
}

static void refuse_unclaimed(struct wv_timer *timer)
{
	struct wv_connection *connection = container_of(timer, struct wv_connection, hold_timer);

	wv_listener_drop_request(connection->endpoint, connection);
}

/*
 * A request that comes before this side's call is held for a while, since a rejection would spend
 * its sender's QP on iWARP. An endpoint takes its request from a timer, since accepting could close
 * the listener while the transport is still using it.
 */
static void screen_request(struct wv_endpoint *base, struct wv_connection *connection)
{
	const struct wv_p2p_listener *listener = container_of(base, struct wv_p2p_listener, base);
	struct wv_endpoint *endpoint;
	bool is_expected = false;

	LIST_FOREACH(endpoint, &listener->endpoints, p2p.entry) {
		if (endpoint->state == CM_P2P_WAITING &&
		    wv_p2p_is_from(connection, &endpoint->info.peer)) {
			wv_timer_start(&endpoint->p2p.timer, 0);
			is_expected = true;
		}
	}
	if (!is_expected &&
	    (base->waiting_count > MAX_EARLY_REQUESTS ||
	     memcmp(connection->received.data, header_tag, sizeof(header_tag)) != 0)) {
		wv_listener_drop_request(base, connection);
		return;
	}
	connection->hold_timer.expired = refuse_unclaimed;
	wv_timer_start(&connection->hold_timer, wv_settings.connect_timeout_ms);
}

static struct wv_p2p_listener *find_listener(const struct wv_device *device,
					     const union wv_address *local)
{
	struct wv_p2p_listener *listener;

	LIST_FOREACH(listener, &listeners, entry) {
		if (listener->base.device == device &&
		    wv_address_equal(&listener->base.bound, local))
			break;
	}
	return listener;
}

static void free_listener(struct wv_p2p_listener *listener)
{
	wv_endpoint_report(&listener->base, CM_RELEASE, CAUSE_OK);
	free(listener);
}

static enum wv_cause open_listener(const struct wv_endpoint_policy *policy,
				   struct wv_device *device, const union wv_address *local,
				   struct wv_p2p_listener **out)
{
	struct wv_p2p_listener *listener = calloc(1, sizeof(*listener));

	if (!listener)
		return CAUSE_NO_MEMORY;
	wv_endpoint_init(&listener->base, device, policy);
	listener->base.screen_request = screen_request;

	enum wv_cause cause = wv_endpoint_bind_locked(&listener->base, local, true);
	if (!cause)
		cause = wv_listener_listen_locked(&listener->base, 0);
	if (cause) {
		free_listener(listener);
		return cause;
	}
	LIST_INSERT_HEAD(&listeners, listener, entry);
	*out = listener;
	return CAUSE_OK;
}

enum wv_cause wv_p2p_listen(struct wv_endpoint *endpoint, struct wv_device *device,
			    const union wv_address *local)
{
	assert_control_held();
	if (endpoint->p2p.listener)
		return CAUSE_OK;

	struct wv_p2p_listener *listener = find_listener(device, local);
	const enum wv_cause cause =
		listener ? CAUSE_OK : open_listener(endpoint->policy, device, local, &listener);

	if (cause)
		return cause;
	LIST_INSERT_HEAD(&listener->endpoints, endpoint, p2p.entry);
	endpoint->p2p.listener = listener;
	return CAUSE_OK;
}

void wv_p2p_stop_listening(struct wv_endpoint *endpoint)
{
	struct wv_p2p_listener *listener = endpoint->p2p.listener;

	assert_control_held();
	if (!listener)
		return;
	endpoint->p2p.listener = NULL;
	LIST_REMOVE(endpoint, p2p.entry);
	if (LIST_EMPTY(&listener->endpoints)) {
		LIST_REMOVE(listener, entry);
		free_listener(listener);
	}
}

void wv_p2p_pause(struct wv_endpoint *endpoint)
{
	struct wv_p2p *p2p = &endpoint->p2p;

	p2p->pause_ms = MIN(MAX(2 * p2p->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
	wv_timer_start(&p2p->timer, p2p->pause_ms);
}

/* The latest request is taken, since iWARP does not tell that an earlier one was given up. */
static struct wv_connection *find_request(struct wv_endpoint *listener,
					  const union wv_address *peer)
{
	struct wv_connection *latest = NULL;
	struct wv_connection *next;

	for (struct wv_connection *it = TAILQ_FIRST(&listener->waiting); it; it = next) {
		next = TAILQ_NEXT(it, entry);
		if (!wv_p2p_is_from(it, peer))
			continue;
		if (it->ops->is_abandoned(it))
			wv_listener_drop_request(listener, it);
		else
			latest = it;
	}
	return latest;
}

static void accept_request(struct wv_endpoint *endpoint)
{
	struct wv_endpoint *listener = &endpoint->p2p.listener->base;
	struct wv_connection *connection = find_request(listener, &endpoint->info.peer);

	if (!connection)
		return;
	if (wv_qp_has_failed(endpoint->qp)) {
		wv_endpoint_report(endpoint, CM_ON_ERROR, CAUSE_ABORTED);
		return;
	}
	wv_listener_remove_request(listener, connection);
	wv_endpoint_take_connection(endpoint, connection);
}

void wv_p2p_resume(struct wv_timer *timer)
{
	struct wv_endpoint *endpoint = container_of(timer, struct wv_endpoint, p2p.timer);

	assert_control_held();
	if (endpoint->state == CM_P2P_WAITING)
		accept_request(endpoint);
	else if (wv_qp_has_failed(endpoint->qp)) /* On iWARP a rejection has spent it. */
		wv_endpoint_report(endpoint, CM_ON_ERROR, CAUSE_REFUSED);
	else
		wv_endpoint_report(endpoint, CM_ON_RETRY, CAUSE_OK);
}
