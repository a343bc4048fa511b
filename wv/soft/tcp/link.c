/* Drives a tcp link from polls and from the event loop, and ends its stream. */
#include "wv/soft/tcp/link.h"

#include "compat/debug/trace.h"
#include "wv/soft/common/qp.h"
#include "wv/soft/tcp/multipath.h"
#include "wv/soft/tcp/negotiate.h"
#include "wv/soft/tcp/rx.h"
#include "wv/soft/tcp/tx.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>

/*
 * A tcp peer has no doorbell, so if the program stops polling, the peer gets its answers only when
 * poll mode ends. The poll timer is therefore short.
 */
#define POLL_TIMEOUT_US 400

/* A closing side sends its final acknowledgement, and drops the peer's unanswered Reads. */
static void stop_answering(struct tcp_link *link)
{
	const struct frame frame = tcp_acknowledgement(link);

	if (link->peer_is_this_library && !link->has_stopped_answering &&
	    (tcp_may_acknowledge(link) || link->peer_reads || link->has_ignored_request))
		tcp_output_add_last(&link->output, &frame, NULL);
	link->has_stopped_answering = true;
	link->has_ignored_request = false;
	link->peer_reads = 0;
}

void tcp_terminate(struct soft_qp *qp, enum tcp_term_code term, const uint8_t *culprit)
{
	struct tcp_link *link = tcp_link_of(qp);
	uint8_t payload[FRAME_MAX_TERMINATE];
	const struct frame frame = { .opcode = FRAME_TERMINATE,
				     .is_last = true,
				     .size = frame_encode_terminate(term, culprit, payload),
				     .sequence = 1 };
	const char *reason = trace_take_reason("");

	assert_spin_held(&qp->base.lock);
	/* TERM_LOCAL is no error: the program knows of it, and is often just closing. */
	log_write(term == TERM_LOCAL ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
		  "terminating the connection with %s: %s%s%s", wv_address_text(link->peer).text,
		  tcp_term_text(term), *reason ? "; " : "", reason);
	link->is_terminated = true;
	stop_answering(link);
	tcp_output_add_last(&link->output, &frame, payload);
	tcp_output_flush(&link->output);
	soft_qp_enter_error(qp);
}

static bool has_lost_request(const struct soft_qp *qp)
{
	const struct tcp_link *link = tcp_link_of(qp);

	return link->peer_gone &&
	       (link->confirmation_limit || link->own_reads || link->output.error) &&
	       qp->base.sends.completed != qp->base.sends.posted;
}

static bool needs_attention(const struct soft_qp *qp)
{
	const struct tcp_link *link = tcp_link_of(qp);

	return (link->output.has_sent && !link->has_watchdog) ||
	       (tcp_link_has_ended(link) && !link->end_is_known) || has_lost_request(qp) ||
	       (link->has_ignored_request && !link->is_to_terminate);
}

static bool reads_socket(const struct tcp_link *link)
{
	if (link->is_terminated || link->input.has_ended)
		return false;
	return !link->awaits_receive ||
	       (tcp_awaits_response(link) && !tcp_unexpected_is_full(&link->unexpected));
}

static bool owes_answer(const struct tcp_link *link)
{
	if (link->output.is_shut || link->is_terminated || link->input.has_ended)
		return false;
	return link->output.buffer.bytes || tcp_may_acknowledge(link);
}

/*
 * epoll reports a failed socket whatever the mask, so a link that does not read uses EPOLLONESHOT.
 */
static uint32_t wanted_events(const struct tcp_link *link)
{
	const uint32_t writable = link->output.is_blocked && !link->output.is_shut ? EPOLLOUT : 0;

	if (!link->wants_wakeups && !link->base.polls_with_rma_wakeups)
		return EPOLLONESHOT | (link->awaits_receive ? EPOLLRDHUP : 0);
	if (reads_socket(link))
		return EPOLLIN | writable;
	return writable ? writable : EPOLLRDHUP | EPOLLONESHOT;
}

void tcp_update_wakeups(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);
	const uint32_t events = wanted_events(link);

	assert_spin_held(&qp->base.lock);
	atomic_store_explicit(&link->owes_answer, owes_answer(link), memory_order_relaxed);
	if (unlikely(events != link->events)) {
		wv_fd_set_events(link->input.socket, events);
		link->events = events;
	}
	if (unlikely(needs_attention(qp)))
		wv_task_post(&link->control_task);
}

/* A disconnect is the end of the stream, which follows all requests and answers (DT-14). */
static bool is_due_to_shut(const struct soft_qp *qp)
{
	const struct tcp_link *link = tcp_link_of(qp);

	return link->is_terminated || (link->disconnect_pending && !link->peer_reads &&
				       qp->base.sends.completed == qp->base.sends.posted);
}

static void shut_link_output(struct tcp_link *link)
{
	stop_answering(link);
	if (tcp_output_flush(&link->output))
		tcp_output_shut(&link->output);
}

/*
 * Once this side has ended its stream, a message that waits for a receive can no longer succeed.
 * The peer's end lies behind it, and does not even arrive while a long one fills the sockets.
 */
static void skip_to_end(struct soft_qp *qp, bool drains)
{
	tcp_link_of(qp)->skips_to_end = true;
	qp->rnr_deadline = 0;
	tcp_receive(qp, drains);
}

/* Unless the output is blocked, its buffer holds only delayed answers and acknowledgements. */
static bool holds_answers(const struct tcp_link *link)
{
	return link->output.buffer.bytes && !link->output.is_blocked;
}

static void send_answers(struct soft_qp *qp)
{
	tcp_transmit(qp);
	tcp_delayed_answer_note_sent(&tcp_link_of(qp)->delayed_answer);
}

static bool progress_link(struct soft_qp *qp, bool drains)
{
	struct tcp_link *link = tcp_link_of(qp);
	struct wv_queue *sends = &qp->base.sends;
	const bool was_holding = tcp_cork_end(&link->cork);

	assert_spin_held(&qp->base.lock);
	/* Send first: the peer may be waiting for these bytes, so its reply cannot be here yet. */
	if (unlikely(was_holding))
		tcp_transmit(qp);
	else if (holds_answers(link) && tcp_delayed_answer_is_due(&link->delayed_answer))
		send_answers(qp);

	const bool took_frames = tcp_receive(qp, drains);
	const bool has_work = sends->issued != sends->posted || link->peer_reads ||
			      link->output.is_blocked || tcp_wants_confirmation(link);
	const bool is_urgent = drains || link->awaits_receive;

	if (has_work)
		tcp_transmit(qp);
	if (is_urgent && tcp_may_acknowledge(link))
		tcp_buffer_acknowledgement(link);
	if (holds_answers(link) && (is_urgent || !link->delayed_answer.expects_reply))
		send_answers(qp);
	if (unlikely(qp->base.failed) && link->peer_reads && !link->output.is_blocked) {
		link->has_ignored_request = true;
		link->peer_reads = 0;
	}
	if (unlikely(has_lost_request(qp)))
		soft_fail_request(sends, CAUSE_PEER_GONE);
	if (unlikely(is_due_to_shut(qp)) && !link->output.is_shut)
		shut_link_output(link);
	if (unlikely(link->awaits_receive) && link->output.is_shut)
		skip_to_end(qp, drains);
	tcp_update_wakeups(qp);
	return took_frames || has_work || was_holding;
}

static void want_wakeups(struct soft_qp *qp, bool wanted)
{
	assert_spin_held(&qp->base.lock);
	tcp_link_of(qp)->wants_wakeups = wanted;
}

/* After a Flush, the peer is told nothing until it sends a request (DT-29). */
static void on_qp_failed(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);

	assert_spin_held(&qp->base.lock);
	link->unconfirmed = NULL;
	wv_task_post(&link->control_task);
}

static void detach_link(struct soft_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	stop_answering(tcp_link_of(qp));
}

void tcp_link_abandon_input(struct tcp_link *link, int error)
{
	tcp_input_abandon(&link->input, error);
	tcp_unexpected_clear(&link->unexpected);
}

bool tcp_link_init(struct tcp_link *link, int socket, const struct tcp_params *params,
		   bool is_active)
{
	static const struct soft_link_ops ops = {
		.issue = tcp_issue,
		.progress = progress_link,
		.want_wakeups = want_wakeups,
		.failed = on_qp_failed,
		.poll_timeout_us = POLL_TIMEOUT_US,
		.detach = detach_link,
	};

	link->base.ops = &ops;
	link->input = (struct tcp_input){ .socket = socket,
					  .has_crc = params->has_crc,
					  .buffers_all = tcp_multipath_was_offered(socket) };
	link->output = (struct tcp_output){ .socket = socket, .has_crc = params->has_crc };
	link->wants_wakeups = true;
	/* Programs that agree on an IRD or ORD of 0 still get one Read. */
	link->inbound_reads = MAX(params->inbound_reads, 1);
	link->outbound_reads = MAX(params->outbound_reads, 1);
	link->read_slots = tcp_params_read_slots(params);
	link->confirmation_limit = tcp_params_confirmation_limit(params);
	link->peer_is_this_library = params->peer == TCP_PEER_THIS_LIBRARY;
	if (link->peer_is_this_library)
		link->inbound_reads += TCP_MAX_CONFIRMATIONS;

	for (size_t queue = 0; queue < QUEUE_TAGGED; queue++)
		link->next_in[queue] = link->next_out[queue] = 1;
	if (params->ready & (MPA_READY_READ | MPA_READY_SEND))
		(is_active ? link->next_out
			   : link->next_in)[frame_queue(tcp_ready_frame(params).opcode)]++;
	link->oldest_send_number = link->next_out[QUEUE_SENDS];
	link->confirmations = is_active && params->ready == MPA_READY_READ;
	link->stale_confirmations = link->confirmations;
	link->answers = calloc(link->inbound_reads, sizeof(*link->answers));
	return link->answers;
}

void tcp_link_destroy(struct tcp_link *link)
{
	tcp_buffer_close(&link->input.buffer);
	tcp_unexpected_clear(&link->unexpected);
	free(link->answers);
}
