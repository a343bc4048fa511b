/* Checks the calls that send a handshake message, and builds their connection parameters. */
#include "wv/core/cm/connect.h"

#include "compat/debug/trace.h"
#include "wv/core/cm/bind.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/common/settings.h"
#include "wv/core/objects/qp_state.h"
#include "wv/core/transport.h"

#include <string.h>

static uint32_t rnr_timeout_of(const struct wv_conn_args *args)
{
	if (args->rnr_retries == WV_RNR_AS_CONFIGURED)
		return wv_settings.rnr_timeout_ms;
	return args->rnr_retries >= WV_RETRY_FOR_EVER
		       ? WV_NO_TIMEOUT
		       : (uint32_t)args->rnr_retries * WV_RNR_PAUSE_MS;
}

/*
 * A configured timeout is spread over the largest finite count of retries, which makes the pause
 * between them the shortest.
 */
static uint16_t rnr_retries_of(const struct wv_conn_args *args)
{
	const uint32_t timeout_ms = rnr_timeout_of(args);

	if (timeout_ms == WV_NO_TIMEOUT)
		return WV_RETRY_FOR_EVER;
	if (args->rnr_retries != WV_RNR_AS_CONFIGURED)
		return (uint16_t)args->rnr_retries;
	return timeout_ms ? WV_RETRY_FOR_EVER - 1 : 0;
}

/* An IRD or ORD that is too high is lowered, never refused (CM-39). */
static void set_param(struct wv_endpoint *endpoint, const struct wv_conn_args *args,
		      uint32_t most_inbound, uint32_t most_outbound)
{
	endpoint->param = (struct wv_conn_param){
		.inbound_reads = MIN(args->inbound_reads, most_inbound),
		.outbound_reads = MIN(args->outbound_reads, most_outbound),
		.retries = MIN(args->retries, WV_RETRY_FOR_EVER),
		.rnr_retries = rnr_retries_of(args),
		.data_size = (uint32_t)args->data_size,
	};
	if (args->data_size)
		memcpy(endpoint->param.data, args->data, args->data_size);
}

static enum wv_cause check_call(const struct wv_endpoint *endpoint, enum cm_input call,
				const struct wv_conn_args *args, size_t limit)
{
	const enum wv_cause cause = wv_endpoint_check_state(endpoint, call);

	if (!args->data && args->data_size)
		return EXPLAINED(CAUSE_INVALID_PARAMETER,
				 "the private data has a size, but is NULL");
	if (cause || args->data_size <= limit)
		return cause;
	return EXPLAINED(CAUSE_PRIVATE_DATA_TOO_LONG,
			 "the private data has %zu bytes, and the limit is %zu", args->data_size,
			 limit);
}

static enum wv_cause check_message(const struct wv_endpoint *endpoint, enum cm_input call,
				   const struct wv_conn_args *args)
{
	const bool is_request = call == CM_CONNECT || call == CM_RENEW || call == CM_LOOKUP;

	return check_call(endpoint, call, args,
			  is_request ? WV_MAX_REQUEST_DATA : WV_MAX_REPLY_DATA);
}

/* A QP can be in only one attempt or connection at a time (CM-36). */
static enum wv_cause check_qp_is_free(struct wv_qp *qp)
{
	if (wv_device_is_removed(qp->device))
		return CAUSE_DEVICE_REMOVED;
	if (qp->type != WvQpTypeRc)
		return CAUSE_NOT_SUPPORTED;
	if (qp->endpoint)
		return EXPLAINED(CAUSE_CONNECTION_ACTIVE,
				 "the queue pair is in another attempt or connection");
	if (wv_qp_state(qp) > WvQpStateInit)
		return EXPLAINED(
			CAUSE_INVALID_STATE,
			"the queue pair has been connected or flushed before; make a new one");
	return CAUSE_OK;
}

static enum wv_cause check_qp(const struct wv_endpoint *endpoint, struct wv_qp *qp)
{
	if (!qp || !wv_endpoint_covers(endpoint, qp->device))
		return EXPLAINED(CAUSE_INVALID_PARAMETER,
				 "it needs a queue pair of its own device");
	return check_qp_is_free(qp);
}

static enum wv_cause check_destination(const union wv_address *local, const union wv_address *peer)
{
	if (peer->any.sa_family != local->any.sa_family)
		return EXPLAINED(CAUSE_INVALID_ADDRESS,
				 "one of the two addresses is IPv4, and the other IPv6");
	if (wv_address_needs_scope(peer) && !peer->v6.sin6_scope_id)
		return EXPLAINED(CAUSE_INVALID_ADDRESS, "a link-local address needs its scope");
	return CAUSE_OK;
}

static void abort_for_reset(struct wv_endpoint *endpoint)
{
	wv_endpoint_report(endpoint, CM_ON_ERROR, CAUSE_ABORTED);
}

/* Returns the previous attempt's QP or NULL. The caller puts it after leaving the control lock. */
static struct wv_qp *use_qp(struct wv_endpoint *endpoint, struct wv_qp *qp,
			    const struct wv_conn_args *args)
{
	struct wv_qp *earlier = endpoint->qp;

	endpoint->qp = wv_qp_get(qp);
	endpoint->qp_resets = qp->resets;
	endpoint->owes_flush = false;
	endpoint->summary.size = 0;
	qp->endpoint = endpoint;
	qp->abort_endpoint = abort_for_reset;
	qp->attempt_outcome = CAUSE_OK;
	qp->rnr_timeout_ms = rnr_timeout_of(args);
	qp->rnr_retries = endpoint->param.rnr_retries;
	return earlier;
}

static void start_attempt(struct wv_endpoint *endpoint, enum cm_input call,
			  const union wv_address *peer, struct ov_request *request)
{
	endpoint->info = (struct wv_endpoint_info){ .local = endpoint->bound, .peer = *peer };
	wv_endpoint_add_request(endpoint, call, request);
}

enum wv_cause wv_endpoint_set_route(struct wv_endpoint *endpoint, const void *route)
{
	wv_control_lock();
	const enum wv_cause cause = wv_endpoint_check_state(endpoint, CM_ROUTE);
	if (!cause) {
		memcpy(endpoint->route, route, sizeof(endpoint->route));
		endpoint->has_route = true;
		wv_endpoint_report(endpoint, CM_ROUTE, CAUSE_OK);
	}
	wv_control_unlock();
	return cause;
}

static enum wv_cause reset_and_bind(struct wv_endpoint *endpoint, const union wv_address *local)
{
	wv_endpoint_report(endpoint, CM_RENEW, CAUSE_OK);
	return wv_endpoint_bind_locked(endpoint, local, wv_address_port(local));
}

/* If `local` is NULL, the endpoint connects from the address that it is already bound to. */
enum wv_cause wv_endpoint_connect_from(struct wv_endpoint *endpoint, const union wv_address *local,
				       struct wv_qp *qp, const union wv_address *peer,
				       const struct wv_conn_args *args, struct ov_request *request)
{
	struct wv_qp *earlier = NULL;

	wv_control_lock();
	enum wv_cause cause = check_message(endpoint, local ? CM_RENEW : CM_CONNECT, args);
	if (!cause)
		cause = check_qp(endpoint, qp);
	if (!cause)
		cause = check_destination(local ? local : &endpoint->bound, peer);
	if (!cause && local)
		cause = reset_and_bind(endpoint, local);
	if (!cause) {
		const struct wv_limits *limits = &qp->device->limits;

		set_param(endpoint, args, limits->inbound_reads, limits->outbound_reads);
		earlier = use_qp(endpoint, qp, args);
		start_attempt(endpoint, CM_CONNECT, peer, request);
	}
	wv_control_unlock();

	if (earlier)
		wv_qp_put(earlier);
	return cause;
}

enum wv_cause wv_endpoint_connect(struct wv_endpoint *endpoint, struct wv_qp *qp,
				  const union wv_address *peer, const struct wv_conn_args *args,
				  struct ov_request *request)
{
	return wv_endpoint_connect_from(endpoint, NULL, qp, peer, args, request);
}

static bool names_one_port(const union wv_address *address)
{
	return wv_address_port(address) && !wv_address_is_wildcard(address) &&
	       !wv_address_is_multicast(address);
}

/* Gives `local` the scope ID of its interface. */
static enum wv_cause check_pair(const struct wv_device *device, union wv_address *local,
				const union wv_address *peer)
{
	if (!names_one_port(local) || !names_one_port(peer))
		return EXPLAINED(
			CAUSE_INVALID_ADDRESS,
			"each side needs the address of one host, and a port other than 0");
	if (wv_address_same_host(local, peer) && wv_address_port(local) == wv_address_port(peer))
		return EXPLAINED(CAUSE_INVALID_ADDRESS,
				 "both sides have the same address and port");

	const enum wv_cause cause = check_destination(local, peer);
	return cause ? cause : wv_device_find_address(device, local);
}

/* A WinVerbs endpoint that is not bound yet takes the device of its QP. */
static enum wv_cause bind_on_device(struct wv_endpoint *endpoint, struct wv_device *device,
				    const union wv_address *local)
{
	struct wv_device *own = endpoint->device;

	endpoint->device = device;

	const enum wv_cause cause = wv_endpoint_bind_locked(endpoint, local, false);
	if (cause)
		endpoint->device = own;
	else if (!own)
		wv_device_get(device);
	return cause;
}

/* A retry keeps its binding, and so the requests that the listener holds for other endpoints. */
static enum wv_cause bind_for_peer(struct wv_endpoint *endpoint, struct wv_device *device,
				   const union wv_address *local, const struct wv_p2p_args *args)
{
	const bool is_retry = endpoint->state != CM_IDLE && endpoint->state < CM_REQ_SENT &&
			      SLIST_EMPTY(&endpoint->ports) &&
			      wv_address_equal(&endpoint->bound, local);
	enum wv_cause cause = CAUSE_OK;

	if (!is_retry && args->renews)
		wv_endpoint_report(endpoint, CM_RENEW, CAUSE_OK);
	if (!is_retry && endpoint->state != CM_IDLE)
		return EXPLAINED(CAUSE_ALREADY_BOUND,
				 "it is bound to another address, or has claimed the port");
	if (wv_p2p_listens(local, &args->peer))
		cause = wv_p2p_listen(endpoint, device, local);
	if (cause || is_retry)
		return cause;
	cause = bind_on_device(endpoint, device, local);
	if (cause)
		wv_p2p_stop_listening(endpoint);
	return cause;
}

enum wv_cause wv_endpoint_connect_peer(struct wv_endpoint *endpoint, struct wv_qp *qp,
				       const struct wv_p2p_args *args, struct ov_request *request)
{
	union wv_address local = args->local;
	struct wv_qp *earlier = NULL;

	wv_control_lock();
	const bool is_idle = endpoint->state == CM_IDLE;
	enum wv_cause cause =
		check_call(endpoint, is_idle || args->renews ? CM_RENEW : CM_P2P_CONNECT,
			   &args->message, WV_MAX_P2P_DATA);
	if (!cause)
		cause = is_idle && !endpoint->device ? check_qp_is_free(qp)
						     : check_qp(endpoint, qp);
	if (!cause)
		cause = check_pair(qp->device, &local, &args->peer);
	if (!cause)
		cause = bind_for_peer(endpoint, qp->device, &local, args);
	if (!cause) {
		const struct wv_limits *limits = &qp->device->limits;
		const bool listens = wv_p2p_listens(&local, &args->peer);

		set_param(endpoint, &args->message, limits->inbound_reads, limits->outbound_reads);
		wv_p2p_add_header(&endpoint->param, &local);
		earlier = use_qp(endpoint, qp, &args->message);
		endpoint->p2p.pause_ms = 0;
		start_attempt(endpoint, listens ? CM_P2P_ACCEPT : CM_P2P_CONNECT, &args->peer,
			      request);
		/* The peer's request may be waiting already. */
		if (listens)
			wv_p2p_resume(&endpoint->p2p.timer);
	}
	wv_control_unlock();

	if (earlier)
		wv_qp_put(earlier);
	return cause;
}

enum wv_cause wv_endpoint_accept(struct wv_endpoint *endpoint, struct wv_qp *qp,
				 const struct wv_conn_args *args, struct ov_request *request)
{
	struct wv_conn_param *agreed = &endpoint->info.received;
	struct wv_qp *earlier = NULL;

	wv_control_lock();
	/* Noticing now that the peer has given up saves the QP, which a failed Accept spoils. */
	if (endpoint->state == CM_REQ_RCVD &&
	    endpoint->connection->ops->is_abandoned(endpoint->connection))
		wv_endpoint_report(endpoint, CM_ON_ABANDONED, CAUSE_OK);

	enum wv_cause cause = check_message(endpoint, CM_ACCEPT, args);
	if (!cause)
		cause = check_qp(endpoint, qp);
	if (!cause) {
		set_param(endpoint, args, agreed->inbound_reads, agreed->outbound_reads);
		earlier = use_qp(endpoint, qp, args);
		agreed->inbound_reads = endpoint->param.inbound_reads;
		agreed->outbound_reads = endpoint->param.outbound_reads;
		wv_endpoint_add_request(endpoint, CM_ACCEPT, request);
	}
	wv_control_unlock();

	if (earlier)
		wv_qp_put(earlier);
	return cause;
}

bool wv_endpoint_is_active(struct wv_endpoint *endpoint)
{
	wv_control_lock();
	const bool is_active = endpoint->bound.any.sa_family;
	wv_control_unlock();
	return is_active;
}

enum wv_cause wv_endpoint_reject(struct wv_endpoint *endpoint, const void *data, size_t data_size)
{
	const struct wv_conn_args args = { .data = data, .data_size = data_size };

	wv_control_lock();
	const enum wv_cause cause = check_message(endpoint, CM_REJECT, &args);
	if (!cause) {
		set_param(endpoint, &args, 0, 0);
		wv_endpoint_report(endpoint, CM_REJECT, CAUSE_OK);
	}
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_endpoint_look_up(struct wv_endpoint *endpoint, const union wv_address *peer,
				  const struct wv_conn_args *args, struct ov_request *request)
{
	wv_control_lock();
	enum wv_cause cause = check_message(endpoint, CM_LOOKUP, args);
	if (!cause)
		cause = check_destination(&endpoint->bound, peer);
	if (!cause) {
		set_param(endpoint, args, 0, 0);
		start_attempt(endpoint, CM_LOOKUP, peer, request);
	}
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_endpoint_answer(struct wv_endpoint *endpoint, const struct wv_destination *answer,
				 const struct wv_conn_args *args, struct ov_request *request)
{
	wv_control_lock();
	enum wv_cause cause = check_message(endpoint, CM_ANSWER, args);
	if (!cause) {
		set_param(endpoint, args, 0, 0);
		cause = endpoint->device->transport->datagrams->answer(endpoint->connection, answer,
								       &endpoint->param);
	}
	if (!cause)
		wv_endpoint_add_request(endpoint, CM_ANSWER, request);
	wv_control_unlock();
	return cause;
}
