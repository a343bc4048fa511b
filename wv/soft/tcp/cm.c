/*
 * The tcp handshake: MPA's request and reply, and the first frame as the ready message. Only the
 * bytes of the frame that is due are read, so that the link finds all that follow. Each frame is
 * sent to a socket that is all but empty, and so goes whole.
 */
#include "compat/util/log.h"
#include "wv/core/common/settings.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/tcp/connection.h"
#include "wv/soft/tcp/established.h"
#include "wv/soft/tcp/linger.h"
#include "wv/soft/tcp/tcp.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum arrival {
	ARRIVAL_PARTIAL,
	ARRIVAL_WHOLE,
	ARRIVAL_NONSENSE,
	ARRIVAL_END /* errno says why, or is 0 */
};

static void close_connection(struct wv_connection *base);

static void report_event(struct tcp_connection *connection, enum cm_input event,
			 enum wv_cause error)
{
	if (connection->phase == TCP_AWAITING_REQUEST)
		close_connection(&connection->soft.base);
	else
		wv_connection_report(&connection->soft.base, event, error);
}

/* A responder that has only revision 1 closes on revision 2, and says nothing (RFC 6581, 10). */
static bool may_want_revision_1(const struct tcp_connection *connection, int error)
{
	return connection->phase == TCP_AWAITING_REPLY && !connection->arrived &&
	       connection->params.revision > 1 && (!error || error == ECONNRESET);
}

static void report_end(struct tcp_connection *connection, int error)
{
	if (may_want_revision_1(connection, error))
		soft_repeat_or_fall_back(&connection->soft, FALLBACK_MPA_REVISION_1);
	else if (error == ETIMEDOUT && connection->phase != TCP_AWAITING_PROGRAM)
		report_event(connection, CM_ON_TIMEOUT, CAUSE_OK);
	else if (error && connection->phase == TCP_CONNECTING)
		report_event(connection, CM_ON_ERROR, tcp_connect_cause(error));
	else
		report_event(connection, CM_ON_ABANDONED, CAUSE_OK);
}

/* Anybody can connect to a listener, so on the passive side a problem is only a warning. */
static void log_handshake_problem(const struct tcp_connection *connection, const char *problem)
{
	log_write(connection->is_active ? LOG_LEVEL_ERROR : LOG_LEVEL_WARN,
		  "no connection with %s: %s", wv_address_text(&connection->soft.base.peer).text,
		  problem);
}

/* While the program holds a request or a reply, the socket is watched only for the peer's close. */
static void enter_phase(struct tcp_connection *connection, enum tcp_phase phase)
{
	connection->phase = phase;
	connection->arrived = 0;
	wv_timer_stop(&connection->timer);
	wv_fd_set_events(connection->socket, phase == TCP_CONNECTING	     ? EPOLLOUT
					     : phase == TCP_AWAITING_PROGRAM ? EPOLLRDHUP
									     : EPOLLIN);
}

static bool send_bytes(const struct tcp_connection *connection, const uint8_t *bytes, size_t size)
{
	errno = EPIPE;
	return send(connection->socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool send_param(const struct tcp_connection *connection, const struct wv_conn_param *param,
		       bool rejects)
{
	struct mpa_frame frame = tcp_params_frame(&connection->params, param);
	uint8_t bytes[MPA_MAX_SIZE];

	frame.rejects = rejects;
	return send_bytes(
		connection, bytes,
		mpa_encode(connection->is_active ? MPA_REQUEST : MPA_REPLY, &frame, bytes));
}

static bool send_frame(const struct tcp_connection *connection, const struct frame *frame)
{
	uint8_t bytes[FRAME_MAX_HEADER + FRAME_MAX_TRAILER];

	frame_encode(frame, bytes);
	return send_bytes(connection, bytes, frame_seal(bytes, connection->params.has_crc));
}

/* MPA cannot reject a reply, so a Terminate does that, with the private data behind its fields. */
static void send_terminate(const struct tcp_connection *connection, enum tcp_term_code term,
			   const struct wv_conn_param *param)
{
	struct frame frame = { .opcode = FRAME_TERMINATE, .is_last = true, .sequence = 1 };
	uint8_t bytes[MPA_MAX_SIZE];
	uint8_t *payload = bytes + frame_header_size(FRAME_TERMINATE);

	frame.size = frame_encode_terminate(term, NULL, payload);
	if (param) {
		memcpy(payload + frame.size, param->data, param->data_size);
		frame.size += param->data_size;
	}
	frame_encode(&frame, bytes);
	send_bytes(connection, bytes, frame_seal(bytes, connection->params.has_crc));
}

static size_t measure_handshake_frame(const struct tcp_connection *connection)
{
	if (connection->phase != TCP_AWAITING_READY)
		return mpa_measure(connection->is_active ? MPA_REPLY : MPA_REQUEST,
				   connection->arrival, connection->arrived);
	return connection->arrived < FRAME_LENGTH_SIZE ? FRAME_LENGTH_SIZE
						       : frame_measure(connection->arrival);
}

static enum arrival read_handshake_frame(struct tcp_connection *connection)
{
	for (;;) {
		const size_t size = measure_handshake_frame(connection);

		if (!size || size > sizeof(connection->arrival))
			return ARRIVAL_NONSENSE;
		if (size == connection->arrived)
			return ARRIVAL_WHOLE;
		errno = 0;

		const ssize_t got =
			recv(connection->socket, connection->arrival + connection->arrived,
			     size - connection->arrived, 0);
		if (got <= 0)
			return errno == EAGAIN ? ARRIVAL_PARTIAL : ARRIVAL_END;
		connection->arrived += (uint32_t)got;
	}
}

static void on_request(struct tcp_connection *connection)
{
	static const struct wv_conn_param no_data;
	const struct mpa_frame request = mpa_decode(connection->arrival);
	const char *problem = tcp_params_take_request(&connection->params, &request);

	if (problem) {
		log_handshake_problem(connection, problem);
		send_param(connection, &no_data, true);
		close_connection(&connection->soft.base);
		return;
	}
	connection->soft.base.received = tcp_conn_param_of(&request);
	tcp_socket_prepare(connection->socket, connection->peer_timeout_ms);
	tcp_socket_start_keepalive(connection->socket);
	enter_phase(connection, TCP_AWAITING_PROGRAM);
	soft_listener_report_request(&connection->soft);
}

static void terminate_handshake(struct tcp_connection *connection, enum tcp_term_code term)
{
	log_handshake_problem(connection, tcp_term_text(term));
	send_terminate(connection, term, NULL);
	report_event(connection, CM_ON_ABANDONED, CAUSE_OK);
}

static void on_reply(struct tcp_connection *connection)
{
	const struct mpa_frame reply = mpa_decode(connection->arrival);
	const enum tcp_term_code term = tcp_fault_of_reply(&reply, &connection->request);
	const char *problem = tcp_params_take_reply(&connection->params, &reply);

	connection->soft.base.received = tcp_conn_param_of(&reply);
	if (reply.rejects) {
		report_event(connection, CM_ON_REJECTED, CAUSE_OK);
	} else if (term) {
		terminate_handshake(connection, term);
	} else if (problem) {
		log_handshake_problem(connection, problem);
		report_event(connection, CM_ON_ABANDONED, CAUSE_OK);
	} else {
		tcp_socket_start_keepalive(connection->socket);
		enter_phase(connection, TCP_AWAITING_PROGRAM);
		report_event(connection, CM_ON_REPLY, CAUSE_OK);
	}
}

static void on_reply_rejected(struct tcp_connection *connection, const struct frame *frame)
{
	const uint8_t *payload = connection->arrival + frame_header_size(FRAME_TERMINATE);
	const uint32_t fields = frame_decode_terminate(payload, frame->size).size;

	connection->soft.base.received = tcp_conn_param_of(
		&(struct mpa_frame){ .data = payload + fields, .data_size = frame->size - fields });
	report_event(connection, CM_ON_REJECTED, CAUSE_OK);
}

static void on_first_frame(struct tcp_connection *connection)
{
	struct frame frame;
	const enum tcp_term_code term =
		connection->params.has_crc && !frame_has_good_crc(connection->arrival)
			? TERM_CRC
			: frame_decode(connection->arrival, &frame);

	if (term) {
		terminate_handshake(connection, term);
	} else if (frame.opcode == FRAME_TERMINATE) {
		on_reply_rejected(connection, &frame);
	} else if (!tcp_is_ready_frame(&connection->params, &frame)) {
		terminate_handshake(connection, TERM_NO_READY_OPTION);
	} else {
		if (frame.opcode == FRAME_READ)
			send_frame(connection,
				   &(struct frame){ .opcode = FRAME_READ_RESPONSE,
						    .is_last = true,
						    .key = frame.read.sink.key,
						    .offset = frame.read.sink.address });
		report_event(connection, CM_ON_READY, CAUSE_OK);
	}
}

static void receive_handshake_frame(struct tcp_connection *connection)
{
	const enum arrival arrival = read_handshake_frame(connection);

	if (arrival == ARRIVAL_PARTIAL)
		return;
	if (arrival == ARRIVAL_END) {
		report_end(connection, errno);
	} else if (connection->phase == TCP_AWAITING_READY) {
		if (arrival == ARRIVAL_WHOLE)
			on_first_frame(connection);
		else
			terminate_handshake(connection, TERM_NO_READY_OPTION);
	} else if (arrival == ARRIVAL_NONSENSE) {
		log_handshake_problem(connection, "it does not speak MPA");
		report_event(connection, CM_ON_ABANDONED, CAUSE_OK);
	} else {
		(connection->is_active ? on_reply : on_request)(connection);
	}
}

/* Returns 0, also while the socket is still connecting, or an errno. */
static int send_request(struct tcp_connection *connection)
{
	if (send_param(connection, &connection->request, false)) {
		/* Setting the options now, while the request travels, adds no latency. */
		tcp_socket_prepare(connection->socket, connection->peer_timeout_ms);
		enter_phase(connection, TCP_AWAITING_REPLY);
		return 0;
	}
	if (errno != EAGAIN)
		return errno;
	enter_phase(connection, TCP_CONNECTING);
	return 0;
}

static bool is_abandoned(struct wv_connection *base)
{
	return soft_peer_has_closed(to_tcp(base)->socket);
}

static void on_handshake_event(struct wv_watch *watch)
{
	struct tcp_connection *connection = container_of(watch, struct tcp_connection, watch);

	if (connection->phase == TCP_CONNECTING && connection->restarts_if_late &&
	    !tcp_socket_is_dead(connection->socket)) {
		tcp_socket_abort(connection->socket);
		soft_repeat_or_fall_back(&connection->soft, FALLBACK_TCP);
	} else if (connection->phase == TCP_CONNECTING) {
		const int error = send_request(connection);

		if (error)
			report_end(connection, error);
	} else if (connection->phase == TCP_AWAITING_PROGRAM) {
		if (is_abandoned(&connection->soft.base))
			report_end(connection, 0);
	} else if (connection->phase == TCP_AWAITING_READY && !connection->params.ready) {
		report_event(connection, CM_ON_READY, CAUSE_OK);
	} else {
		receive_handshake_frame(connection);
	}
}

/*
 * Either a pending connection has sent no request in time, and is closed, or a requester that has
 * no ready message has stayed silent for WV_READY_GRACE_MS, and counts as ready.
 */
static void on_handshake_timer(struct wv_timer *timer)
{
	struct tcp_connection *connection = container_of(timer, struct tcp_connection, timer);

	if (connection->phase == TCP_AWAITING_REQUEST)
		log_handshake_problem(connection, "it sent no request in time");
	report_event(connection, CM_ON_READY, CAUSE_OK);
}

/* TCP's own checksum is weak, but nothing corrupts what stays on this host. */
static bool wants_crc(const struct wv_connection *connection)
{
	if (soft_settings.tcp_crc != CRC_AUTO)
		return soft_settings.tcp_crc == CRC_ON;
	return !wv_address_is_loopback(&connection->peer) &&
	       !soft_is_this_host(&connection->local, &connection->peer);
}

/* Allocates all that the link needs, before the peer is told that the connection is established. */
static enum wv_cause prepare_link(struct tcp_connection *connection,
				  const struct wv_conn_param *agreed)
{
	struct tcp_params *params = &connection->params;

	/*
	 * If the peer's ORD exceeds the program's IRD, the link makes room for it, up to a limit.
	 */
	params->inbound_reads = MAX(params->inbound_reads, agreed->inbound_reads);
	params->outbound_reads = agreed->outbound_reads;
	if (tcp_link_init(&connection->link, connection->socket, params, connection->is_active))
		connection->linger =
			tcp_linger_create(connection->socket, &connection->link.owes_answer);
	return connection->linger ? CAUSE_OK : CAUSE_NO_MEMORY;
}

static enum wv_cause accept_request(struct wv_connection *base, struct wv_qp *qp,
				    const struct wv_conn_param *param)
{
	struct tcp_connection *connection = to_tcp(base);

	connection->params.has_crc |= wants_crc(base);

	const enum wv_cause cause = prepare_link(connection, param);
	if (cause)
		return cause;
	connection->qp = to_soft_qp(qp);
	enter_phase(connection, TCP_AWAITING_READY);
	if (!connection->params.ready)
		wv_timer_start(&connection->timer, WV_READY_GRACE_MS);
	return send_param(connection, param, false) ? CAUSE_OK : CAUSE_ABORTED;
}

static enum wv_cause establish_connection(struct wv_connection *base,
					  const struct wv_conn_param *agreed)
{
	struct tcp_connection *connection = to_tcp(base);
	const struct frame ready = tcp_ready_frame(&connection->params);
	const enum wv_cause cause = prepare_link(connection, agreed);

	if (cause || !connection->params.ready)
		return cause;
	return send_frame(connection, &ready) ? CAUSE_OK : CAUSE_ABORTED;
}

/*
 * Only a request or a reply that the program holds gets a rejection. Otherwise closing is enough.
 */
static void reject_connection(struct wv_connection *base, const struct wv_conn_param *param)
{
	const struct tcp_connection *connection = to_tcp(base);

	if (connection->phase != TCP_AWAITING_PROGRAM)
		return;
	if (connection->is_active)
		send_terminate(connection, TERM_DECLINED, param);
	else
		send_param(connection, param, true);
}

static void close_connection(struct wv_connection *base)
{
	struct tcp_connection *connection = to_tcp(base);

	soft_listener_remove_pending(&connection->soft);
	wv_timer_stop(&connection->timer);
	if (connection->phase == TCP_ESTABLISHED)
		tcp_stop(connection);
	/* Without the abort, the kernel would go on retransmitting an abandoned request. */
	else if (connection->phase == TCP_AWAITING_REPLY &&
		 tcp_socket_unacknowledged(connection->socket))
		tcp_socket_abort(connection->socket);

	if (connection->linger) {
		wv_fd_unwatch(connection->socket);
		tcp_linger_close(connection->linger, &connection->link.output.buffer);
	} else {
		tcp_socket_discard_input(connection->socket);
		wv_fd_close(connection->socket);
	}
	tcp_link_destroy(&connection->link);
	free(connection);
}

/* The new connection owns the socket. On failure, the socket is closed. */
static struct tcp_connection *create_connection(int socket, enum tcp_phase phase)
{
	static const struct wv_connection_ops ops = {
		.is_abandoned = is_abandoned,
		.accept = accept_request,
		.establish = establish_connection,
		.start = tcp_start,
		.reject = reject_connection,
		.disconnect = tcp_disconnect,
		.close = close_connection,
		.count_paths = tcp_count_paths,
	};
	struct tcp_connection *connection = calloc(1, sizeof(*connection));

	if (!connection || wv_fd_watch(socket, &connection->watch)) {
		wv_fd_close(socket);
		free(connection);
		return NULL;
	}
	connection->soft.base.transport_name = "tcp";
	connection->soft.base.ops = &ops;
	connection->phase = phase;
	connection->is_active = phase == TCP_CONNECTING;
	connection->socket = socket;
	connection->watch.readable = on_handshake_event;
	connection->timer.expired = on_handshake_timer;
	connection->peer_timeout_ms = wv_settings.peer_timeout_ms;
	return connection;
}

enum wv_cause tcp_connect(const struct wv_attempt *attempt, int socket,
			  const union wv_address *local, bool restarts_if_late,
			  struct wv_connection **out)
{
	const bool uses_revision_1 = attempt->fallback & FALLBACK_MPA_REVISION_1;
	struct tcp_connection *connection = create_connection(socket, TCP_CONNECTING);

	assert_control_held();
	if (!connection)
		return CAUSE_NO_RESOURCES;
	connection->soft.base.local = *local;
	connection->soft.base.peer = attempt->peer;
	connection->qp = to_soft_qp(attempt->qp);
	connection->request = *attempt->param;
	connection->soft.fallback = attempt->fallback;
	connection->restarts_if_late = restarts_if_late;
	connection->params =
		tcp_params_of_request(wants_crc(&connection->soft.base), uses_revision_1);
	if (uses_revision_1)
		log_warn(
			"%s closed twice without a reply; connecting with MPA revision 1, which has "
			"no read limits and no ready message",
			wv_address_text(&attempt->peer).text);

	/* A socket to this host has connected already. Sending now keeps requests in order. */
	const int error = send_request(connection);
	if (error) {
		close_connection(&connection->soft.base);
		return tcp_connect_cause(error);
	}
	*out = &connection->soft.base;
	return CAUSE_OK;
}

void tcp_on_accept(struct soft_listener *listener, int socket)
{
	struct tcp_connection *connection = create_connection(socket, TCP_AWAITING_REQUEST);
	socklen_t sizes[] = { sizeof(union wv_address), sizeof(union wv_address) };

	assert_control_held();
	if (!connection)
		return;
	connection->params.revision = 1;
	soft_listener_add_pending(listener, &connection->soft);
	wv_timer_start(&connection->timer,
		       MIN(TCP_REQUEST_TIMEOUT_MS, wv_settings.connect_timeout_ms));
	if (getsockname(socket, &connection->soft.base.local.any, &sizes[0]) ||
	    getpeername(socket, &connection->soft.base.peer.any, &sizes[1]))
		close_connection(&connection->soft.base);
	else
		receive_handshake_frame(connection);
	soft_listener_limit_pending(listener, TCP_MAX_PENDING);
}
