/*
 * The shm handshake. The request carries the memory file, so both sides have mapped it before the
 * listening program hears of the attempt. Whatever fails until then, the attempt can start again
 * over tcp, and that program still sees it only once.
 */
#include "compat/util/clock.h"
#include "compat/util/log.h"
#include "wv/core/common/settings.h"
#include "wv/soft/common/listen.h"
#include "wv/soft/common/poll.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/shm/cma.h"
#include "wv/soft/shm/import.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/shm.h"
#include "wv/soft/shm/socket.h"

#include <errno.h>
#include <stdlib.h>

#define CONNECT_RETRY_MS 10
#define WAITING_MESSAGE_RECHECK_MS 2

/* An attempt that can use tcp waits this long for its user's descriptors in flight to drain. */
#define IN_FLIGHT_PATIENCE_MS 3000U

/* A listener keeps at most this many pending connections, whose request has yet to come. */
#define MAX_PENDING 512

enum phase {
	CONNECTING,
	AWAITING_REQUEST,
	AWAITING_REPLY,
	HOLDING,
	AWAITING_READY,
	ESTABLISHED
};

struct shm_connection {
	struct soft_connection soft;
	enum phase phase;
	struct wv_watch watch;
	struct wv_timer timer;		  /* connect retry, request timeout, or SOFT_PEER_GONE_MS */
	struct wv_timer disconnect_timer; /* see report_disconnect_in_order */
	bool is_closing;		  /* this side has asked to disconnect */
	struct wv_conn_param request;
	uint64_t patience_ends_ns; /* see IN_FLIGHT_PATIENCE_MS; 0 until it has had to wait */
	bool found_no_listener;
	bool has_logged_wait;
	struct soft_qp *qp;
	struct shm_link link;
};

/*
 * Until this time no attempt of the process connects, because one has found too many descriptors in
 * flight. If all kept trying, their empty sockets would keep the listeners from the real requests.
 */
static uint64_t flight_is_full_until_ns;

static struct shm_connection *to_shm(struct wv_connection *connection)
{
	return container_of(connection, struct shm_connection, soft.base);
}

static void shm_close(struct wv_connection *base);

static void report_event(struct shm_connection *connection, enum cm_input event,
			 enum wv_cause error)
{
	if (connection->phase == AWAITING_REQUEST)
		shm_close(&connection->soft.base);
	else
		wv_connection_report(&connection->soft.base, event, error);
}

/* Returns 0 or an errno. */
static int send_param(const struct shm_connection *connection, enum shm_message_type type,
		      const struct wv_conn_param *param, int file)
{
	struct shm_message message = {
		.param = *param,
		.source = connection->soft.base.local,
		.destination = connection->soft.base.peer,
	};

	return shm_send_message(connection->link.socket, type, &message, file);
}

/* Returns 0 or an errno. */
static int map_segment(struct shm_connection *connection, int file, enum shm_side side)
{
	struct shm_segment *segment = shm_file_map(file, sizeof(*segment));

	if (!segment)
		return errno;
	shm_link_init(&connection->link, segment, side);
	return 0;
}

/* The claim succeeds for only one of the two sides: see request_is_claimed. */
static bool claim_request(const struct shm_connection *connection)
{
	return !atomic_exchange(&connection->link.segment->status[SHM_PASSIVE].request_is_claimed,
				true);
}

static void on_request(struct shm_connection *connection, const struct shm_message *message,
		       int file)
{
	const struct soft_bound_port *port = connection->soft.listener->port;
	union wv_address *local = &connection->soft.base.local;

	if (wv_address_import(local, &message->destination, sizeof(*local)) ||
	    wv_address_import(&connection->soft.base.peer, &message->source, sizeof(*local)) ||
	    local->any.sa_family != port->address.any.sa_family ||
	    connection->soft.base.peer.any.sa_family != port->address.any.sa_family) {
		shm_close(&connection->soft.base);
		return;
	}
	/* The request's destination address is believed only if the listener is on a wildcard. */
	if (wv_address_is_wildcard(&port->address))
		wv_address_set_port(local, wv_address_port(&port->address));
	else
		*local = port->address;

	/* The kernel drops a descriptor for which the process has no room. */
	const int error = file < 0 ? EMFILE : map_segment(connection, file, SHM_PASSIVE);
	if (error)
		shm_setup_failed(&connection->soft.base.peer, "map the peer's memory file", error);
	if (error || !claim_request(connection)) {
		shm_close(&connection->soft.base);
		return;
	}
	wv_timer_stop(&connection->timer);
	connection->phase = HOLDING;
	soft_listener_report_request(&connection->soft);
}

/* Ends an attempt of which the listening program has not heard, or passes it on to tcp. */
static void fall_back(struct shm_connection *connection, enum wv_cause cause)
{
	if (!soft_settings.uses_tcp)
		report_event(connection, CM_ON_ERROR, cause);
	else if (cause == CAUSE_REFUSED)
		soft_repeat_or_fall_back(&connection->soft, FALLBACK_TCP);
	else
		wv_connection_fall_back(&connection->soft.base, FALLBACK_TCP);
}

static enum wv_cause explain_dropped_request(const struct shm_connection *connection)
{
	log_write(soft_settings.uses_tcp ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
		  "the listener on %s dropped an shm request: it has closed, or its log says why",
		  wv_address_text(&connection->soft.base.peer).text);
	return CAUSE_REFUSED;
}

static void start_peer_gone_timer(struct shm_connection *connection)
{
	if (connection->phase == ESTABLISHED && !connection->timer.deadline)
		wv_timer_start(&connection->timer, SOFT_PEER_GONE_MS);
}

/*
 * Applies the peer's export or revocation. A NULL message means that the peer is gone, and drops
 * all imports.
 */
static void update_imports(struct shm_connection *connection, const struct shm_message *message,
			   int file)
{
	wv_qp_lock(&connection->qp->base, NULL);
	if (message && message->header.type == SHM_EXPORT)
		shm_import_range(&connection->link, &message->export, file);
	else
		shm_drop_imports(&connection->link, !message);
	wv_qp_unlock(&connection->qp->base);
}

static void on_socket_end(struct shm_connection *connection)
{
	if (connection->phase == AWAITING_REPLY && claim_request(connection)) {
		fall_back(connection, explain_dropped_request(connection));
		return;
	}
	/*
	 * This side may have ended the connection itself, and its program need not close at once.
	 */
	shutdown(connection->link.socket, SHUT_RDWR);
	wv_fd_unwatch(connection->link.socket);
	if (connection->phase == ESTABLISHED)
		update_imports(connection, NULL, -1);
	start_peer_gone_timer(connection);
	report_event(connection,
		     connection->phase == ESTABLISHED ? CM_ON_DISCONNECTED : CM_ON_ABANDONED,
		     CAUSE_OK);
}

static bool has_waiting_message(struct shm_connection *connection)
{
	const struct shm_link *link = &connection->link;

	wv_qp_lock(&connection->qp->base, NULL);
	const bool waits = !connection->qp->base.failed && !link->nak && !link->peer_gone &&
			   has_incoming_slot(link);
	wv_qp_unlock(&connection->qp->base);
	return waits;
}

/*
 * The peer's disconnect travels through the socket, and must not overtake a message that waits in
 * the ring for a late receive (DT-14). That no longer matters once this side closes too, or once
 * the peer's QP has failed, in which case connection->timer is running.
 */
static void report_disconnect_in_order(struct wv_timer *timer)
{
	struct shm_connection *connection =
		container_of(timer, struct shm_connection, disconnect_timer);

	soft_qp_wake(connection->qp);
	if (!connection->is_closing && !connection->timer.deadline &&
	    has_waiting_message(connection))
		wv_timer_start(timer, WAITING_MESSAGE_RECHECK_MS);
	else
		report_event(connection, CM_ON_DISCONNECTED, CAUSE_OK);
}

static void on_message(struct shm_connection *connection, const struct shm_message *message,
		       int file)
{
	const enum phase phase = connection->phase;
	const uint16_t type = message->header.type;

	if (type < SHM_READY)
		connection->soft.base.received = message->param;
	if (type == SHM_DOORBELL && phase == ESTABLISHED) {
		soft_qp_wake(connection->qp);
	} else if (type == SHM_REQUEST && phase == AWAITING_REQUEST) {
		on_request(connection, message, file);
	} else if (type == SHM_REPLY && phase == AWAITING_REPLY) {
		connection->phase = HOLDING;
		report_event(connection, CM_ON_REPLY, CAUSE_OK);
	} else if (type == SHM_READY && phase == AWAITING_READY) {
		report_event(connection, CM_ON_READY, CAUSE_OK);
	} else if (type == SHM_REJECT) {
		report_event(connection, CM_ON_REJECTED, CAUSE_OK);
	} else if (type == SHM_DISCONNECT && phase == ESTABLISHED) {
		report_disconnect_in_order(&connection->disconnect_timer);
	} else if (type == SHM_QP_FAILED && phase == ESTABLISHED) {
		start_peer_gone_timer(connection);
	} else if ((type == SHM_EXPORT || type == SHM_EXPORT_REVOKED) && phase == ESTABLISHED) {
		update_imports(connection, message, file);
	} else {
		on_socket_end(connection);
	}
}

/* Reads only one message, since handling any message may free the connection. */
static void on_readable(struct wv_watch *watch)
{
	struct shm_connection *connection = container_of(watch, struct shm_connection, watch);
	struct shm_message message;
	int file;

	switch (shm_receive_message(connection->link.socket, &message, &file)) {
	case SHM_GOT_MESSAGE:
		on_message(connection, &message, file);
		break;
	case SHM_GOT_END:
		on_socket_end(connection);
		break;
	case SHM_GOT_NOTHING:
		break;
	}
	wv_fd_close(file);
}

static int connect_to(int socket, const union wv_address *address)
{
	struct sockaddr_un name;
	const socklen_t size = shm_socket_name(address, &name);

	return connect(socket, (struct sockaddr *)&name, size) ? errno : 0;
}

/* An attempt holds no socket or mapping while it waits, either here or at the listener. */
static enum wv_cause retry_connect_later(struct shm_connection *connection)
{
	wv_fd_close(connection->link.socket);
	connection->link.socket = -1;
	shm_segment_unmap(connection->link.segment);
	connection->link.segment = NULL;
	wv_timer_start(&connection->timer, CONNECT_RETRY_MS);
	return CAUSE_OK;
}

/*
 * The kernel counts the unread descriptors of all of a user's processes against the sender's
 * RLIMIT_NOFILE. A big job exceeds that as it starts, but only until its listeners have run.
 */
static enum wv_cause await_room_in_flight(struct shm_connection *connection)
{
	const uint32_t patience_ms = MIN(IN_FLIGHT_PATIENCE_MS, wv_settings.connect_timeout_ms / 2);
	const uint64_t now = monotonic_ns();

	if (!connection->patience_ends_ns)
		connection->patience_ends_ns = now + patience_ms * NS_PER_MS;
	if (now < connection->patience_ends_ns)
		return retry_connect_later(connection);
	if (soft_settings.uses_tcp)
		return shm_setup_failed(&connection->soft.base.peer, "send its memory file",
					ETOOMANYREFS);
	if (!connection->has_logged_wait)
		log_error("the shm request to %s is held up: this user has too many descriptors in "
			  "flight; raise the limit with ulimit -n",
			  wv_address_text(&connection->soft.base.peer).text);
	connection->has_logged_wait = true;
	return retry_connect_later(connection);
}

/* Sending is the last step, so that no listener has the request if this fails. */
static enum wv_cause send_request(struct shm_connection *connection, int file)
{
	const union wv_address *peer = &connection->soft.base.peer;
	const union wv_address wildcard = wv_address_wildcard(peer);
	const int socket = connection->link.socket;
	int error = connect_to(socket, peer);

	if (error == ECONNREFUSED)
		error = connect_to(socket, &wildcard);
	connection->found_no_listener = error == ECONNREFUSED;
	if (connection->found_no_listener)
		return CAUSE_REFUSED;
	/* A busy listener is no refusal (CM-34). */
	if (error == EAGAIN)
		return retry_connect_later(connection);
	if (error)
		return shm_setup_failed(peer, "connect its socket", error);
	if (!shm_socket_peer_is_trusted(socket)) {
		log_write(soft_settings.uses_tcp ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
			  "the listener on %s may belong to another user, and shm serves only one",
			  wv_address_text(peer).text);
		return CAUSE_REFUSED;
	}

	error = map_segment(connection, file, SHM_ACTIVE);
	if (error)
		return shm_setup_failed(peer, "map its memory file", error);
	if (wv_fd_watch(socket, &connection->watch))
		return shm_setup_failed(peer, "watch its socket", errno);

	error = send_param(connection, SHM_REQUEST, &connection->request, file);
	if (error == ETOOMANYREFS) {
		flight_is_full_until_ns = monotonic_ns() + CONNECT_RETRY_MS * NS_PER_MS;
		return await_room_in_flight(connection);
	}
	connection->found_no_listener = error == EPIPE || error == ECONNRESET;
	if (connection->found_no_listener)
		return explain_dropped_request(connection);
	if (error)
		return shm_setup_failed(peer, "send its memory file", error);
	connection->phase = AWAITING_REPLY;
	return CAUSE_OK;
}

static enum wv_cause connect_socket(struct shm_connection *connection)
{
	const union wv_address *peer = &connection->soft.base.peer;

	if (monotonic_ns() < flight_is_full_until_ns)
		return await_room_in_flight(connection);
	connection->link.socket = shm_socket_open();
	if (connection->link.socket < 0)
		return shm_setup_failed(peer, "open a Unix socket", errno);

	const int file = shm_segment_create();
	if (file < 0)
		return shm_setup_failed(peer, "make its memory file", errno);

	const enum wv_cause cause = send_request(connection, file);
	wv_fd_close(file);
	return cause;
}

static void on_timer(struct wv_timer *timer)
{
	struct shm_connection *connection = container_of(timer, struct shm_connection, timer);

	if (connection->phase == CONNECTING) {
		const enum wv_cause cause = connect_socket(connection);

		if (cause)
			fall_back(connection, cause);
	} else if (connection->phase == AWAITING_REQUEST) {
		shm_close(&connection->soft.base);
	} else {
		wv_qp_lock(&connection->qp->base, NULL);
		connection->link.peer_gone = true;
		connection->link.base.ops->progress(connection->qp, true);
		wv_qp_unlock(&connection->qp->base);
	}
}

static bool shm_is_abandoned(struct wv_connection *base)
{
	return soft_peer_has_closed(to_shm(base)->link.socket);
}

static enum wv_cause shm_accept(struct wv_connection *base, struct wv_qp *qp,
				const struct wv_conn_param *param)
{
	struct shm_connection *connection = to_shm(base);
	const int error = send_param(connection, SHM_REPLY, param, -1);

	if (error)
		return wv_cause_from_errno(error);
	shm_segment_prepare(connection->link.segment);
	connection->qp = to_soft_qp(qp);
	connection->phase = AWAITING_READY;
	return CAUSE_OK;
}

static enum wv_cause shm_establish(struct wv_connection *base, const struct wv_conn_param *agreed)
{
	const int error = send_param(to_shm(base), SHM_READY, agreed, -1);

	return error ? wv_cause_from_errno(error) : CAUSE_OK;
}

static void shm_start(struct wv_connection *base)
{
	struct shm_connection *connection = to_shm(base);

	connection->phase = ESTABLISHED;
	connection->link.qp = connection->qp;
	connection->link.goes_direct = soft_settings.shm_direct;
	if (connection->link.goes_direct)
		shm_enable_kernel_copies(&connection->link);
	soft_qp_attach(connection->qp, &connection->link.base);
}

static void shm_reject(struct wv_connection *base, const struct wv_conn_param *param)
{
	if (to_shm(base)->phase != CONNECTING)
		send_param(to_shm(base), SHM_REJECT, param, -1);
}

static void shm_disconnect(struct wv_connection *base)
{
	struct shm_connection *connection = to_shm(base);

	connection->is_closing = true;
	wv_qp_lock(&connection->qp->base, NULL);
	connection->link.disconnect_pending = true;
	connection->link.base.ops->progress(connection->qp, true);
	wv_qp_unlock(&connection->qp->base);
}

static void free_link(struct shm_link *link)
{
	shm_segment_unmap(link->segment);
	free(container_of(link, struct shm_connection, link));
}

static void shm_close(struct wv_connection *base)
{
	struct shm_connection *connection = to_shm(base);

	if (connection->phase == ESTABLISHED)
		soft_qp_detach(connection->qp);
	soft_listener_remove_pending(&connection->soft);
	wv_timer_stop(&connection->timer);
	wv_timer_stop(&connection->disconnect_timer);
	/* The peer may be waiting for the close, and unmapping is slow. */
	wv_fd_close(connection->link.socket);
	shm_free_link_when_idle(&connection->link, free_link);
}

/* The connection takes over the socket, which may be -1. On failure the socket is closed. */
static struct shm_connection *create_connection(int socket, enum phase phase)
{
	static const struct wv_connection_ops ops = {
		.is_abandoned = shm_is_abandoned,
		.accept = shm_accept,
		.establish = shm_establish,
		.start = shm_start,
		.reject = shm_reject,
		.disconnect = shm_disconnect,
		.close = shm_close,
	};
	struct shm_connection *connection = calloc(1, sizeof(*connection));

	if (!connection) {
		wv_fd_close(socket);
		return NULL;
	}
	connection->soft.base.transport_name = "shm";
	connection->soft.base.ops = &ops;
	connection->phase = phase;
	connection->watch.readable = on_readable;
	connection->timer.expired = on_timer;
	connection->disconnect_timer.expired = report_disconnect_in_order;
	connection->link.socket = socket;
	return connection;
}

void shm_on_accept(struct soft_listener *listener, int socket)
{
	assert_control_held();
	if (!shm_socket_peer_is_trusted(socket)) {
		log_warn("refused an shm connection to %s that may be another user's",
			 wv_address_text(&listener->port->address).text);
		wv_fd_close(socket);
		return;
	}

	struct shm_connection *connection = create_connection(socket, AWAITING_REQUEST);
	if (!connection)
		return;
	soft_listener_add_pending(listener, &connection->soft);
	wv_timer_start(&connection->timer, wv_settings.connect_timeout_ms);
	/* The request is usually there already. Reading it now keeps the order of arrival. */
	if (wv_fd_watch(socket, &connection->watch))
		shm_close(&connection->soft.base);
	else
		on_readable(&connection->watch);
	soft_listener_limit_pending(listener, MAX_PENDING);
}

enum wv_cause shm_connect(const struct wv_attempt *attempt, struct wv_connection **out,
			  bool *found_no_listener)
{
	struct shm_connection *connection = create_connection(-1, CONNECTING);

	assert_control_held();
	if (!connection)
		return CAUSE_NO_MEMORY;
	connection->soft.base.local = attempt->local;
	connection->soft.base.peer = attempt->peer;
	connection->qp = to_soft_qp(attempt->qp);
	connection->request = *attempt->param;
	connection->soft.fallback = attempt->fallback;

	const enum wv_cause cause = connect_socket(connection);
	*found_no_listener = connection->found_no_listener;
	if (cause)
		shm_close(&connection->soft.base);
	else
		*out = &connection->soft.base;
	return cause;
}
