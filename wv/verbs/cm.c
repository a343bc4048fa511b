/* Sets up and ends connections through rdma_cm, and looks up datagram QPs. */
#include "wv/verbs/cm.h"

#include "compat/util/log.h"
#include "wv/core/common/route.h"
#include "wv/verbs/bind.h"
#include "wv/verbs/datagram.h"
#include "wv/verbs/device.h"
#include "wv/verbs/discovery.h"
#include "wv/verbs/qp.h"
#include "wv/verbs/qp_state.h"
#include "wv/verbs/rejection.h"
#include "wv/verbs/siw.h"

#include <errno.h>
#include <infiniband/sa.h>
#include <stdlib.h>
#include <string.h>

/* If the connector's rdma_cm port is taken, the attempt is repeated from any free port. */
#define FALLBACK_ANY_PORT 1

#define RESOLVE_TIMEOUT_MS 4000
#define STALE_RETRY_MS 250
#define MAX_DRAIN_PAUSE_MS 32

/* These are reason codes of an InfiniBand REJ. */
#define REJECT_TIMEOUT 4
#define REJECT_STALE_CONNECTION 10

/*
 * librdmacm always answers a lookup with its own Q_Key, RDMA_UDP_QKEY. Any other Q_Key is sent in
 * this note, after the application's private data, where a peer without this library ignores it.
 */
struct qkey_note {
	char tag[4];
	uint32_t qkey; /* in network order */
};

static const char qkey_tag[4] = { 'Q', 'K', 'e', 'y' };

struct verbs_connection {
	struct wv_connection base;
	struct verbs_device *device;
	struct verbs_id owner;
	struct verbs_qp *qp;
	struct wv_conn_param param; /* what this side sends */
	uint32_t id_options;
	bool has_route;
	struct ibv_path_record route;
	bool is_active;
	bool wants_port; /* tries the connector's own port, and may fall back (CM-63) */
	bool established;
	bool has_reply;
	bool leaves_qp_unusable; /* on iWARP, once the request may have gone out */
	struct wv_timer timer;	 /* retries a stale attempt, or polls the draining sends */
	uint32_t drain_pause_ms;
	struct wv_timer siw_timer; /* ends the passive side's hold on sends, or wakes that side */
};

static struct verbs_connection *to_verbs(struct wv_connection *connection)
{
	return container_of(connection, struct verbs_connection, base);
}

static void copy_addresses(struct verbs_connection *connection)
{
	struct rdma_cm_id *id = connection->owner.id;

	wv_address_import(&connection->base.local, rdma_get_local_addr(id),
			  sizeof(union wv_address));
	if (connection->is_active)
		return;
	wv_address_import(&connection->base.peer, rdma_get_peer_addr(id), sizeof(union wv_address));
	/* The kernel leaves out the IPv6 scope ID in the addresses of a connection request. */
	if (wv_address_needs_scope(&connection->base.local) &&
	    !wv_host_find(&connection->base.local) &&
	    wv_address_needs_scope(&connection->base.peer))
		connection->base.peer.v6.sin6_scope_id = connection->base.local.v6.sin6_scope_id;
}

static void note_param(struct verbs_connection *connection, const struct rdma_conn_param *cm_param)
{
	const struct verbs_device *device = connection->device;
	struct wv_conn_param *param = &connection->base.received;
	/* The kernel reports IRD and ORD from this side's view, except in an iWARP reply. */
	const bool in_peer_terms =
		device->is_iwarp && connection->is_active && !device->quirks.swaps_reply_limits;

	*param = (struct wv_conn_param){
		.inbound_reads =
			in_peer_terms ? cm_param->responder_resources : cm_param->initiator_depth,
		.outbound_reads =
			in_peer_terms ? cm_param->initiator_depth : cm_param->responder_resources,
		.retries = cm_param->retry_count,
		.rnr_retries = cm_param->rnr_retry_count,
		.data_size = MIN(cm_param->private_data_len, WV_MAX_REPLY_DATA),
	};
	/* Unknown IRD and ORD are given as 255, which the core lowers to the device's limits. */
	if (device->quirks.hides_request_limits && !connection->is_active)
		param->inbound_reads = param->outbound_reads = UINT8_MAX;
	if (param->data_size)
		memcpy(param->data, cm_param->private_data, param->data_size);
}

static void note_datagram_data(struct verbs_connection *connection,
			       const struct rdma_ud_param *cm_param)
{
	note_param(connection,
		   &(struct rdma_conn_param){ .private_data = cm_param->private_data,
					      .private_data_len = cm_param->private_data_len });
}

static struct rdma_conn_param make_param(const struct verbs_connection *connection)
{
	const struct verbs_qp *qp = connection->qp;
	const uint16_t most_retries = verbs_most_retries(connection->device);
	/*
	 * An IRD or ORD of 0 counts as 1 (DT-13). iWARP ignores the ibv_modify_qp that raises it,
	 * so there it is raised here.
	 */
	const uint32_t least_reads = connection->device->is_iwarp;

	return (struct rdma_conn_param){
		.private_data = connection->param.data,
		.private_data_len = (uint8_t)connection->param.data_size,
		.responder_resources = (uint8_t)MAX(connection->param.inbound_reads, least_reads),
		.initiator_depth = (uint8_t)MAX(connection->param.outbound_reads, least_reads),
		.flow_control = 1,
		.retry_count = (uint8_t)MIN(connection->param.retries, most_retries),
		.rnr_retry_count = (uint8_t)connection->param.rnr_retries,
		.srq = qp && qp->base.srq,
		.qp_num = qp ? qp->qp->qp_num : 0,
	};
}

static enum wv_cause routing_cause(int error)
{
	if (error == ENETUNREACH || error == ENODEV || error == EADDRNOTAVAIL || error == ENOENT)
		return CAUSE_NETWORK_UNREACHABLE;
	if (error == ETIMEDOUT || error == ENODATA || error == EINVAL || error == ENXIO)
		return CAUSE_HOST_UNREACHABLE;
	return wv_cause_from_errno(error);
}

/* Only an InfiniBand port uses a path record that the program has supplied (WV-20). */
static bool takes_route(const struct verbs_connection *connection)
{
	struct ibv_port_attr port;

	return connection->has_route &&
	       !ibv_query_port(connection->device->context, connection->owner.id->port_num,
			       &port) &&
	       port.link_layer == IBV_LINK_LAYER_INFINIBAND;
}

static enum wv_cause resolve_route(struct verbs_connection *connection)
{
	struct rdma_cm_id *id = connection->owner.id;
	const struct rdma_ib_addr *source = &id->route.addr.addr.ibaddr;
	struct ibv_path_data path = {
		.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL,
		.path = connection->route,
	};

	if (!takes_route(connection))
		return rdma_resolve_route(id, RESOLVE_TIMEOUT_MS) ? routing_cause(errno) : CAUSE_OK;
	/*
	 * The path record must have the source's GID and P_Key (CM-36). The top bit of a P_Key
	 * gives only the kind of membership, so it is not compared.
	 */
	if (memcmp(path.path.sgid.raw, source->sgid.raw, sizeof(source->sgid.raw)) != 0 ||
	    ((path.path.pkey ^ source->pkey) & htons(INT16_MAX)))
		return CAUSE_INVALID_PARAMETER;
	return rdma_set_option(id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &path, sizeof(path))
		       ? wv_cause_from_errno(errno)
		       : CAUSE_OK;
}

/*
 * If the connector's own rdma_cm port is denied for any reason, it counts as in use, so that the
 * attempt falls back to another.
 */
static enum wv_cause connect_cause(const struct verbs_connection *connection, int error)
{
	if (connection->wants_port && (error == EADDRNOTAVAIL || error == EACCES))
		return CAUSE_ADDRESS_IN_USE;
	return wv_cause_from_errno(error);
}

static enum wv_cause resolve_address(struct verbs_connection *connection)
{
	const int error = verbs_id_open(&connection->owner, connection->device->channel,
					&connection->base.local, connection->id_options);

	if (error)
		return connect_cause(connection, error);

	struct rdma_cm_id *id = connection->owner.id;
	/* The source address has moved to another device, which the QP cannot use (CM-36). */
	if (!id->verbs || verbs_device_id(id->verbs->device) != connection->device->base.id)
		return CAUSE_INVALID_PARAMETER;
	copy_addresses(connection);
	if (rdma_resolve_addr(id, NULL, &connection->base.peer.any, RESOLVE_TIMEOUT_MS))
		return routing_cause(errno);
	return CAUSE_OK;
}

static enum wv_cause send_request(struct verbs_connection *connection)
{
	const struct rdma_conn_param cm_param = make_param(connection);
	const enum wv_cause cause =
		connection->qp
			? verbs_qp_advance(connection->qp, connection->owner.id, IBV_QPS_INIT, NULL)
			: CAUSE_OK;

	if (cause)
		return cause;

	connection->owner.qp = connection->qp ? &connection->qp->base : NULL;

	const int error =
		verbs_id_connect(&connection->owner, &cm_param, connection->device->is_iwarp);
	connection->leaves_qp_unusable = connection->device->is_iwarp && !error;
	return error ? wv_cause_from_errno(error) : CAUSE_OK;
}

static void report_error(struct verbs_connection *connection, enum wv_cause cause)
{
	/* The attempt starts over from an rdma_cm port that the kernel picks (CM-63). */
	if (cause == CAUSE_ADDRESS_IN_USE && connection->is_active && !connection->has_reply)
		wv_connection_fall_back(&connection->base, FALLBACK_ANY_PORT);
	else if (cause)
		wv_connection_report(&connection->base, CM_ON_ERROR, cause);
}

static void on_rejected(struct verbs_connection *connection, const struct rdma_cm_event *event)
{
	const bool awaits_reply = connection->is_active && !connection->has_reply;

	/*
	 * The peer still remembers an earlier attempt of this QP, so this REJ means "try again" and
	 * is no refusal (CM-34).
	 */
	if (event->status == REJECT_STALE_CONNECTION && awaits_reply) {
		verbs_id_close(&connection->owner);
		wv_timer_start(&connection->timer, STALE_RETRY_MS);
		return;
	}
	note_param(connection, &event->param.conn);
	connection->base.rejection_reason = verbs_rejection_reason(event->status);
	wv_connection_report(&connection->base,
			     event->status == REJECT_TIMEOUT ? CM_ON_ABANDONED : CM_ON_REJECTED,
			     CAUSE_OK);
}

static void on_reply(struct verbs_connection *connection, const struct rdma_cm_event *event)
{
	connection->has_reply = true;
	/* iWARP has no RTU, so the reply establishes the connection. */
	connection->established = connection->device->is_iwarp;
	note_param(connection, &event->param.conn);
	wv_connection_report(&connection->base, CM_ON_REPLY, CAUSE_OK);
}

static void on_ready(struct verbs_connection *connection)
{
	connection->established = true;
	verbs_qp_await_ready(connection->qp, NULL);
	/*
	 * If the peer has closed already, the move to RTS fails and a disconnect follows (CM-19).
	 */
	if (!connection->device->is_iwarp &&
	    verbs_qp_advance(connection->qp, connection->owner.id, IBV_QPS_RTS, &connection->param))
		wv_qp_flush(&connection->qp->base);
	wv_connection_report(&connection->base, CM_ON_READY, CAUSE_OK);
}

static void on_failure(struct verbs_connection *connection, int error)
{
	const enum wv_cause cause = error > 0 ? connect_cause(connection, error) : CAUSE_ABORTED;

	/*
	 * After these errors no TCP connection was made, so an iWARP QP is still usable. An iWARP
	 * device finds out only at this point that the TCP port is taken.
	 */
	if (error == ECONNREFUSED || error == EHOSTUNREACH || error == ENETUNREACH ||
	    cause == CAUSE_ADDRESS_IN_USE)
		connection->leaves_qp_unusable = false;
	if (error == ETIMEDOUT)
		wv_connection_report(&connection->base, CM_ON_TIMEOUT, CAUSE_OK);
	else
		report_error(connection, cause);
}

/* Handles the end of a lookup. The status is that of the peer's answer, or a negative errno. */
static void on_answer(struct verbs_connection *connection, const struct rdma_cm_event *event)
{
	struct qkey_note note;

	if (event->status < 0) {
		on_failure(connection, -event->status);
		return;
	}
	note_datagram_data(connection, &event->param.ud);
	if (event->status) {
		wv_connection_report(&connection->base, CM_ON_REJECTED, CAUSE_OK);
		return;
	}
	connection->base.found =
		verbs_export_destination(&connection->device->base, &event->param.ud);
	memcpy(&note, connection->base.received.data + WV_MAX_REQUEST_DATA, sizeof(note));
	if (!memcmp(note.tag, qkey_tag, sizeof(qkey_tag)))
		connection->base.found.qkey = ntohl(note.qkey);
	wv_connection_report(&connection->base, CM_ON_REPLY, CAUSE_OK);
}

static void on_connection_event(struct verbs_id *owner, const struct rdma_cm_event *event)
{
	struct verbs_connection *connection = container_of(owner, struct verbs_connection, owner);

	log_debug("connection %p: %s, status %d", (void *)connection, rdma_event_str(event->event),
		  event->status);
	if ((connection->id_options & ID_FOR_DATAGRAMS) &&
	    (event->event == RDMA_CM_EVENT_ESTABLISHED ||
	     event->event == RDMA_CM_EVENT_UNREACHABLE)) {
		on_answer(connection, event);
		return;
	}
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		report_error(connection, resolve_route(connection));
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		report_error(connection, send_request(connection));
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
		report_error(connection, routing_cause(-event->status));
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
		if (!connection->is_active)
			on_ready(connection);
		else if (!connection->has_reply)
			on_reply(connection, event);
		break;
	case RDMA_CM_EVENT_REJECTED:
		on_rejected(connection, event);
		break;
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_CONNECT_ERROR:
		on_failure(connection, -event->status);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		/* This makes verbs_close answer the disconnect, even if the RTU never came. */
		connection->established = true;
		/*
		 * An iWARP QP ends with its connection. It is flushed here because siw loses a
		 * request that is posted at that moment.
		 */
		if (connection->device->is_iwarp && connection->qp)
			wv_qp_flush_unasked(&connection->qp->base);
		wv_connection_report(&connection->base,
				     event->status == -ETIMEDOUT && connection->drain_pause_ms
					     ? CM_ON_TIMEOUT
					     : CM_ON_DISCONNECTED,
				     CAUSE_OK);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		wv_device_report_removal(&connection->device->base);
		break;
	default:
		break;
	}
}

/* A disconnect request travels apart from the data, so it waits in order not to overtake sends. */
static void disconnect_when_drained(struct verbs_connection *connection)
{
	if (verbs_qp_drain_sends(connection->qp)) {
		const bool has_blocked_sigpipe = verbs_block_sigpipe(connection->device);

		rdma_disconnect(connection->owner.id);
		verbs_unblock_sigpipe(has_blocked_sigpipe);
		return;
	}
	wv_timer_start(&connection->timer, connection->drain_pause_ms);
	connection->drain_pause_ms = MIN(2 * connection->drain_pause_ms, MAX_DRAIN_PAUSE_MS);
}

static void on_timer(struct wv_timer *timer)
{
	struct verbs_connection *connection = container_of(timer, struct verbs_connection, timer);

	if (connection->established)
		disconnect_when_drained(connection);
	else
		report_error(connection, resolve_address(connection));
}

static void on_siw_timer(struct wv_timer *timer)
{
	const struct verbs_connection *connection =
		container_of(timer, struct verbs_connection, siw_timer);

	if (connection->is_active)
		verbs_siw_wake_peer(connection->qp);
	else
		verbs_qp_hold_sends(connection->qp, false);
}

/*
 * A connection request gets no events before it is accepted. But if its sender gives up, the kernel
 * forgets its path, and rdma_init_qp_attr fails.
 */
static bool verbs_is_abandoned(struct wv_connection *base)
{
	struct ibv_qp_attr attributes = { .qp_state = IBV_QPS_INIT };
	int mask;

	assert_control_held();
	return rdma_init_qp_attr(to_verbs(base)->owner.id, &attributes, &mask) && errno == EINVAL;
}

static enum wv_cause verbs_accept(struct wv_connection *base, struct wv_qp *qp,
				  const struct wv_conn_param *param)
{
	struct verbs_connection *connection = to_verbs(base);
	struct rdma_cm_id *id = connection->owner.id;

	assert_control_held();
	connection->qp = to_verbs_qp(qp);
	connection->param = *param;

	enum wv_cause cause = verbs_qp_advance(connection->qp, id, IBV_QPS_INIT, NULL);
	if (!cause)
		cause = verbs_qp_advance(connection->qp, id, IBV_QPS_RTR, param);
	if (cause)
		return cause;
	if (!connection->device->is_iwarp)
		verbs_qp_await_ready(connection->qp, id);

	struct rdma_conn_param cm_param = make_param(connection);
	const bool has_blocked_sigpipe = verbs_block_sigpipe(connection->device);
	const bool has_failed = rdma_accept(id, &cm_param);

	verbs_unblock_sigpipe(has_blocked_sigpipe);
	if (has_failed)
		return errno == EINVAL ? CAUSE_ABORTED : wv_cause_from_errno(errno);
	return CAUSE_OK;
}

enum wv_cause verbs_answer(struct wv_connection *base, const struct wv_destination *answer,
			   const struct wv_conn_param *param)
{
	struct verbs_connection *connection = to_verbs(base);
	struct qkey_note note = { .qkey = htonl(answer->qkey) };

	assert_control_held();
	connection->param = *param;
	if (answer->qkey != RDMA_UDP_QKEY) {
		memcpy(note.tag, qkey_tag, sizeof(qkey_tag));
		memcpy(connection->param.data + WV_MAX_REQUEST_DATA, &note, sizeof(note));
		connection->param.data_size = WV_MAX_REQUEST_DATA + sizeof(note);
	}

	struct rdma_conn_param cm_param = make_param(connection);
	cm_param.qp_num = answer->qp_number;
	return rdma_accept(connection->owner.id, &cm_param) ? wv_cause_from_errno(errno) : CAUSE_OK;
}

static enum wv_cause verbs_establish(struct wv_connection *base, const struct wv_conn_param *agreed)
{
	static const enum ibv_qp_state steps[] = { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS };
	struct verbs_connection *connection = to_verbs(base);

	assert_control_held();
	if (connection->established)
		return CAUSE_OK;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		const enum wv_cause cause =
			verbs_qp_advance(connection->qp, connection->owner.id, steps[i], agreed);

		if (cause)
			return cause;
	}
	if (rdma_establish(connection->owner.id))
		return CAUSE_ABORTED;
	connection->established = true;
	return CAUSE_OK;
}

static void verbs_start(struct wv_connection *base)
{
	struct verbs_connection *connection = to_verbs(base);
	const bool is_siw = verbs_is_siw(connection->device);

	assert_control_held();
	connection->leaves_qp_unusable = false;
	if (is_siw && !connection->is_active)
		verbs_qp_hold_sends(connection->qp, true);
	else
		verbs_qp_start(connection->qp);
	if (is_siw)
		wv_timer_start(&connection->siw_timer,
			       connection->is_active ? WV_WAKE_SIW_MS : WV_READY_GRACE_MS);
}

static void verbs_reject(struct wv_connection *base, const struct wv_conn_param *param)
{
	const struct verbs_connection *connection = to_verbs(base);
	const bool has_blocked_sigpipe = verbs_block_sigpipe(connection->device);

	assert_control_held();
	/*
	 * Only a request or reply that is still unanswered is rejected; otherwise closing tells the
	 * peer. After an accept, a rejection would leave the kernel repeating the reply, and
	 * destroying the id would wait a minute for that to end.
	 */
	if (connection->is_active ? connection->has_reply : !connection->qp)
		rdma_reject(connection->owner.id, param->data, (uint8_t)param->data_size);
	verbs_unblock_sigpipe(has_blocked_sigpipe);
}

static void verbs_disconnect(struct wv_connection *base)
{
	assert_control_held();
	to_verbs(base)->drain_pause_ms = 1;
	disconnect_when_drained(to_verbs(base));
}

static void verbs_close(struct wv_connection *base)
{
	struct verbs_connection *connection = to_verbs(base);
	const bool has_blocked_sigpipe = verbs_block_sigpipe(connection->device);

	assert_control_held();
	if (connection->qp)
		verbs_qp_await_ready(connection->qp, NULL);
	if (connection->established)
		rdma_disconnect(connection->owner.id);
	wv_timer_stop(&connection->timer);
	wv_timer_stop(&connection->siw_timer);
	verbs_id_close(&connection->owner);
	verbs_unblock_sigpipe(has_blocked_sigpipe);
	/* The kernel fails the QP too, but later, and the next Connect has to know at once. */
	if (connection->leaves_qp_unusable)
		wv_qp_flush(&connection->qp->base);
	free(connection);
}

static struct verbs_connection *create_connection(struct verbs_device *device)
{
	static const struct wv_connection_ops ops = {
		.is_abandoned = verbs_is_abandoned,
		.accept = verbs_accept,
		.establish = verbs_establish,
		.start = verbs_start,
		.reject = verbs_reject,
		.disconnect = verbs_disconnect,
		.close = verbs_close,
	};
	struct verbs_connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		return NULL;
	connection->base.ops = &ops;
	connection->base.transport_name = "verbs";
	connection->device = device;
	connection->owner.handle = on_connection_event;
	connection->timer.expired = on_timer;
	connection->siw_timer.expired = on_siw_timer;
	return connection;
}

enum wv_cause verbs_connect(const struct wv_attempt *attempt, struct wv_connection **out)
{
	struct verbs_connection *connection = create_connection(to_verbs_device(attempt->device));

	assert_control_held();
	if (!connection)
		return CAUSE_NO_MEMORY;
	connection->is_active = true;
	if (attempt->qp)
		connection->qp = to_verbs_qp(attempt->qp);
	else
		connection->id_options = ID_FOR_DATAGRAMS;
	if (attempt->port) {
		verbs_share_port(attempt->port);
		connection->id_options |= ID_SHARES_PORT;
	}
	connection->has_route = attempt->route;
	if (attempt->route)
		memcpy(&connection->route, attempt->route, WV_ROUTE_SIZE);
	connection->param = *attempt->param;
	connection->base.local = attempt->local;
	connection->base.peer = attempt->peer;
	connection->wants_port = !attempt->fallback && !wv_attempt_targets_own_port(attempt);

	enum wv_cause cause =
		connection->wants_port ? resolve_address(connection) : CAUSE_ADDRESS_IN_USE;
	if (cause == CAUSE_ADDRESS_IN_USE) {
		connection->wants_port = false;
		wv_address_set_port(&connection->base.local, 0);
		cause = resolve_address(connection);
	}
	if (cause)
		verbs_close(&connection->base);
	else
		*out = &connection->base;
	return cause;
}

struct wv_connection *verbs_take_request(struct verbs_device *device,
					 const struct rdma_cm_event *event)
{
	struct verbs_connection *connection = create_connection(device);

	assert_control_held();
	if (!connection)
		return NULL;
	verbs_id_adopt(&connection->owner, device->channel, event->id);
	copy_addresses(connection);
	if (event->id->ps == RDMA_PS_UDP)
		note_datagram_data(connection, &event->param.ud);
	else
		note_param(connection, &event->param.conn);
	return &connection->base;
}
