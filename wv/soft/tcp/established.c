/*
 * The progress thread's work for an established tcp connection: serving its socket, watching for a
 * silent peer, and reporting its end.
 */
#include "wv/soft/tcp/established.h"

#include "compat/util/log.h"
#include "wv/soft/common/poll.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/tcp/connection.h"
#include "wv/soft/tcp/rx.h"

#include <errno.h>

/*
 * TCP's keepalive probes only an idle connection. While data is unacknowledged, the watchdog checks
 * LOOKS times within the peer timeout. It gives up early, after SILENT_LOOKS, since it may notice
 * the last sign of life one check late, and the silence another check late.
 *
 * A multipath socket reports no error when its paths time out or are reset, since it waits for new
 * ones. So its watchdog also runs while it is idle, and hears the answers to the keepalive.
 */
#define LOOKS 16U
#define SILENT_LOOKS (LOOKS - 3)

static void start_watchdog(struct tcp_connection *connection)
{
	wv_timer_start(&connection->watchdog, connection->peer_timeout_ms / LOOKS);
}

static void watch_for_silence(struct tcp_connection *connection)
{
	connection->link.has_watchdog = true;
	connection->liveness = (struct tcp_liveness){ 0 };
	start_watchdog(connection);
}

/* The caller holds the QP's lock. */
static void abort_connection(struct tcp_connection *connection, int error)
{
	tcp_socket_abort(connection->socket);
	tcp_link_abandon_input(&connection->link, error);
	wv_task_post(&connection->link.control_task);
}

/* The paths that close with the peer's end of the stream are not lost ones. */
static bool follows_paths(const struct tcp_connection *connection)
{
	return connection->paths.is_multipath && !soft_peer_has_closed(connection->socket);
}

static void look_at_paths(struct tcp_connection *connection)
{
	if (tcp_paths_update(&connection->paths, connection->socket))
		log_info("paths in use to %s: %u",
			 wv_address_text(&connection->soft.base.peer).text,
			 connection->paths.in_use);
}

void tcp_count_paths(struct wv_connection *base, uint32_t *in_use, uint64_t *changes)
{
	struct tcp_connection *connection = to_tcp(base);

	assert_control_held();
	if (follows_paths(connection))
		look_at_paths(connection);
	*in_use = connection->paths.in_use;
	*changes = connection->paths.changes;
}

static void on_watchdog(struct wv_timer *timer)
{
	struct tcp_connection *connection = container_of(timer, struct tcp_connection, watchdog);
	struct tcp_link *link = &connection->link;
	const bool has_paths = follows_paths(connection);

	if (has_paths)
		look_at_paths(connection);
	wv_qp_lock(&connection->qp->base, NULL);
	const bool expects_answer = has_paths || tcp_socket_unacknowledged(connection->socket);
	const bool is_waiting = expects_answer && !tcp_socket_is_dead(connection->socket);
	const uint64_t silence_ms =
		tcp_socket_silence_ms(connection->socket, &connection->liveness);

	if (is_waiting &&
	    silence_ms >= (uint64_t)connection->peer_timeout_ms / LOOKS * SILENT_LOOKS)
		abort_connection(connection, ETIMEDOUT);
	else if (has_paths && !is_waiting && !link->input.has_ended &&
		 !soft_peer_has_closed(connection->socket))
		abort_connection(connection, ECONNRESET);
	else if (is_waiting || link->output.has_sent)
		start_watchdog(connection);
	else
		link->has_watchdog = false;
	link->output.has_sent = false;
	wv_qp_unlock(&connection->qp->base);
}

/*
 * Handles a peer whose end of stream lies behind a message that has no receive yet (DT-14). The
 * caller holds the QP's lock.
 */
static void check_waiting_message(struct tcp_connection *connection)
{
	if (!connection->link.awaits_receive || !soft_peer_has_closed(connection->socket))
		return;
	if (connection->link.disconnect_pending)
		tcp_link_abandon_input(&connection->link, 0);
	else if (!connection->timer.deadline)
		wv_timer_start(&connection->timer, connection->peer_timeout_ms);
}

static void log_end(const struct tcp_link *link)
{
	const int error = link->output.error == ETIMEDOUT ? ETIMEDOUT : link->input.error;

	if (error)
		log_write(error == ECONNRESET ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
			  "lost the connection with %s: %s", wv_address_text(link->peer).text,
			  strerror(error));
	else if (!link->is_terminated && tcp_buffer_size(&link->input.buffer))
		log_warn("%s closed within a frame", wv_address_text(link->peer).text);
}

static void service_connection(struct tcp_connection *connection)
{
	struct tcp_link *link = &connection->link;

	soft_qp_wake(connection->qp);
	wv_qp_lock(&connection->qp->base, NULL);
	if (link->output.has_sent && !link->has_watchdog)
		watch_for_silence(connection);
	check_waiting_message(connection);
	if (link->has_ignored_request && !link->is_to_terminate) {
		link->is_to_terminate = true;
		wv_timer_start(&connection->timer, SOFT_PEER_GONE_MS);
	}

	const bool has_just_ended = tcp_link_has_ended(link) && !link->end_is_known;
	if (has_just_ended) {
		link->end_is_known = true;
		connection->qp->rnr_deadline = 0;
		log_end(link);
		/* The error may be local, and the program need not close soon, so tell the peer. */
		if (link->input.error)
			shutdown(connection->socket, SHUT_RDWR);
		wv_timer_start(&connection->timer, SOFT_PEER_GONE_MS);
	}
	wv_qp_unlock(&connection->qp->base);
	if (has_just_ended)
		wv_connection_report(&connection->soft.base, CM_ON_DISCONNECTED, CAUSE_OK);
}

static void on_socket_event(struct wv_watch *watch)
{
	service_connection(container_of(watch, struct tcp_connection, watch));
}

static void on_attention_task(struct wv_task *task)
{
	service_connection(container_of(task, struct tcp_connection, link.control_task));
}

static void on_link_timer(struct wv_timer *timer)
{
	struct tcp_connection *connection = container_of(timer, struct tcp_connection, timer);
	struct tcp_link *link = &connection->link;

	wv_qp_lock(&connection->qp->base, NULL);
	if (link->end_is_known)
		link->peer_gone = true;
	else if (link->has_ignored_request)
		tcp_terminate(connection->qp, TERM_LOCAL, NULL);
	else if (link->awaits_receive)
		tcp_link_abandon_input(link, 0);
	wv_qp_unlock(&connection->qp->base);
	service_connection(connection);
}

/*
 * Repeats the ready message, which towards siw is an empty Write, unless the peer has sent a
 * message or one of this side's is half sent. The first progress call reads what has arrived, and
 * the second sends the Write.
 */
static void wake_siw(struct wv_timer *timer)
{
	struct tcp_connection *connection = container_of(timer, struct tcp_connection, siw_timer);
	const struct frame write = tcp_ready_frame(&connection->params);
	struct tcp_link *link = &connection->link;

	wv_qp_lock(&connection->qp->base, NULL);
	link->base.ops->progress(connection->qp, true);
	if (!connection->qp->base.failed && !link->output.is_shut && !link->placed_messages &&
	    !link->request_offset && !link->answer_offset &&
	    tcp_output_add_header(&link->output, &write))
		link->base.ops->progress(connection->qp, true);
	wv_qp_unlock(&connection->qp->base);
}

static void start_paths(struct tcp_connection *connection)
{
	tcp_paths_init(&connection->paths, connection->socket);
	if (connection->paths.is_multipath)
		tcp_socket_keep_silent_paths(connection->socket);
	else if (soft_settings.multipath)
		log_warn("the connection with %s is plain TCP, with one path: Multipath TCP needs "
			 "ND_MULTIPATH and the kernel's support at both ends",
			 wv_address_text(&connection->soft.base.peer).text);
}

void tcp_start(struct wv_connection *base)
{
	struct tcp_connection *connection = to_tcp(base);
	struct tcp_link *link = &connection->link;

	assert_control_held();
	connection->phase = TCP_ESTABLISHED;
	wv_timer_stop(&connection->timer);
	connection->watch.readable = on_socket_event;
	connection->timer.expired = on_link_timer;
	connection->watchdog.expired = on_watchdog;
	connection->siw_timer.expired = wake_siw;
	if (connection->is_active && connection->params.peer == TCP_PEER_LIKE_SIW)
		wv_timer_start(&connection->siw_timer, WV_WAKE_SIW_MS);

	link->peer = &base->peer;
	link->control_task.run = on_attention_task;
	/* The handshake's last frame may not be acknowledged yet. */
	link->output.has_sent = true;
	watch_for_silence(connection);
	start_paths(connection);
	log_info("connected to %s by MPA revision %u, with%s CRC%s",
		 wv_address_text(link->peer).text, connection->params.revision,
		 connection->params.has_crc ? "" : "out",
		 connection->paths.is_multipath ? ", over Multipath TCP" : "");
	if (!link->confirmation_limit)
		log_warn("Sends and Writes to %s succeed once they have left, since %s",
			 wv_address_text(link->peer).text,
			 connection->params.peer == TCP_PEER_LIKE_SIW
				 ? "it may be siw, which an empty Read would upset"
				 : "it grants no Reads to confirm them with");
	soft_qp_attach(connection->qp, &link->base);
}

void tcp_disconnect(struct wv_connection *base)
{
	struct tcp_connection *connection = to_tcp(base);

	assert_control_held();
	wv_qp_lock(&connection->qp->base, NULL);
	connection->link.disconnect_pending = true;
	connection->link.base.ops->progress(connection->qp, true);
	if (connection->link.awaits_receive)
		wv_task_post(&connection->link.control_task);
	wv_qp_unlock(&connection->qp->base);
}

void tcp_stop(struct tcp_connection *connection)
{
	assert_control_held();
	soft_qp_detach(connection->qp);
	wv_task_cancel(&connection->link.control_task);
	wv_timer_stop(&connection->watchdog);
	wv_timer_stop(&connection->siw_timer);
}
