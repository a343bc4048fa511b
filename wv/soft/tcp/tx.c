/* Turns this side's requests, and its answers to the peer's Reads and atomics, into messages. */
#include "wv/soft/tcp/tx.h"

#include "wv/soft/common/qp.h"
#include "wv/soft/tcp/completion.h"
#include "wv/soft/tcp/link.h"
#include "wv/soft/tcp/negotiate.h"
#include "wv/soft/tcp/rx.h"

static hot_inline struct frame next_confirmation(const struct tcp_link *link)
{
	return (struct frame){ .opcode = FRAME_READ,
			       .is_last = true,
			       .sequence = link->next_out[QUEUE_READS],
			       .read = { .sink.key = TCP_SINK_KEY, .source.key = TCP_SINK_KEY } };
}

/* Adds a message to the output, and gives it the next sequence number if it is untagged. */
static enum tcp_output_result add_message(struct tcp_link *link, struct tcp_message *message,
					  uint32_t *offset)
{
	const enum frame_queue queue = frame_queue(message->frame.opcode);

	message->frame.is_last = true;
	if (queue != QUEUE_TAGGED)
		message->frame.sequence = link->next_out[queue];

	const enum tcp_output_result result = tcp_output_add(&link->output, message, offset);
	if (result == OUTPUT_TAKEN && queue != QUEUE_TAGGED)
		link->next_out[queue]++;
	return result;
}

static struct frame frame_of_send(const struct wv_request *request, const union wv_operand *operand)
{
	const bool solicits = request->flags & REQUEST_SOLICIT;
	struct frame frame = { .opcode = solicits ? FRAME_SEND_SOLICITED : FRAME_SEND,
			       .size = request->size };

	if (request->flags & REQUEST_INVALIDATE) {
		frame.opcode = solicits ? FRAME_SEND_SOLICITED_INVALIDATE : FRAME_SEND_INVALIDATE;
		frame.key = operand->remote.key;
	}
	return frame;
}

static struct frame_atomic atomic_of(const struct wv_request *request,
				     const union wv_operand *operand, uint32_t id)
{
	const bool swaps = request->opcode == OPCODE_COMPARE_SWAP;

	return (struct frame_atomic){
		.operation = swaps ? ATOMIC_COMPARE_SWAP : ATOMIC_FETCH_ADD,
		.id = id,
		.target = { operand->remote.key, operand->remote.address },
		.operand = swaps ? operand->remote.swap : operand->remote.operand,
		.operand_mask = swaps ? UINT64_MAX : 0,
		.compare = swaps ? operand->remote.operand : 0,
		.compare_mask = UINT64_MAX,
	};
}

static struct frame frame_of(const struct soft_qp *qp, const struct wv_request *request)
{
	const union wv_operand *operand = wv_qp_operand(&qp->base, request);

	switch (request->opcode) {
	case OPCODE_SEND:
		return frame_of_send(request, operand);
	case OPCODE_WRITE:
		/* An empty Write's key is replaced, or it might pass for an acknowledgement. */
		return (struct frame){ .opcode = FRAME_WRITE,
				       .size = request->size,
				       .key = request->size ? operand->remote.key : TCP_SINK_KEY,
				       .offset = operand->remote.address };
	case OPCODE_READ:
		return (struct frame){ .opcode = FRAME_READ,
				       .read = {
					       { TCP_SINK_KEY, 0 },
					       request->size,
					       { operand->remote.key, operand->remote.address } } };
	default:
		return (struct frame){ .opcode = FRAME_ATOMIC,
				       .atomic =
					       atomic_of(request, operand,
							 tcp_link_of(qp)->next_out[QUEUE_READS]) };
	}
}

static enum tcp_output_result add_request(struct soft_qp *qp, const struct wv_request *request,
					  const struct wv_sge *sges, const struct frame *next_frame)
{
	struct tcp_link *link = tcp_link_of(qp);
	struct tcp_message message = {
		.frame = frame_of(qp, request),
		.keys = request->flags & REQUEST_INLINE ? NULL : &qp->keys[KEYS_LOCAL_READ],
		.sges = sges,
		.next_frame = next_frame,
	};

	link->base.served_rma |= request->opcode == OPCODE_WRITE && link->request_offset;
	return add_message(link, &message, &link->request_offset);
}

static enum tcp_output_result add_immediate(struct soft_qp *qp, const struct wv_request *request)
{
	const uint32_t immediate = wv_qp_operand(&qp->base, request)->remote.immediate;
	struct tcp_message message = { .frame.opcode = FRAME_IMMEDIATE };
	uint32_t offset = 0;

	memcpy(message.frame.immediate, &immediate, sizeof(immediate));
	if (request->opcode == OPCODE_SEND)
		memcpy(message.frame.immediate + sizeof(immediate), TCP_IMMEDIATE_OF_SEND,
		       sizeof(immediate));
	else if (request->flags & REQUEST_SOLICIT)
		message.frame.opcode = FRAME_IMMEDIATE_SOLICITED;
	return add_message(tcp_link_of(qp), &message, &offset);
}

/*
 * A request with immediate data is two messages. The one that completes the peer's receive goes
 * second.
 */
static out_of_line enum tcp_output_result
add_with_immediate(struct soft_qp *qp, const struct wv_request *request, const struct wv_sge *sges)
{
	struct tcp_link *link = tcp_link_of(qp);
	enum tcp_output_result result;

	do {
		result = link->sent_first_message == (request->opcode == OPCODE_SEND)
				 ? add_request(qp, request, sges, NULL)
				 : add_immediate(qp, request);
		link->sent_first_message ^= result == OUTPUT_TAKEN;
	} while (result == OUTPUT_TAKEN && link->sent_first_message);
	return result;
}

static bool has_room_for_confirmation(const struct tcp_link *link)
{
	return link->confirmations < link->confirmation_limit &&
	       tcp_reads_outstanding(link) < link->read_slots;
}

bool tcp_wants_confirmation(const struct tcp_link *link)
{
	return link->unconfirmed && has_room_for_confirmation(link);
}

static void note_confirmation(struct tcp_link *link)
{
	link->next_out[QUEUE_READS]++;
	link->unconfirmed->tag = TCP_TAG_CONFIRMED;
	link->unconfirmed = NULL;
	link->confirmations++;
}

/*
 * Only this library is sure to take a confirmation between the frames of another message. Other
 * peers get one there only if that message is stuck on a bad token: it can fail only after the
 * requests before it have been confirmed.
 */
static void add_confirmation(struct tcp_link *link)
{
	if (!tcp_wants_confirmation(link) || (link->answer_offset && !link->peer_is_this_library) ||
	    (link->request_offset && !link->peer_is_this_library && !link->request_is_stuck))
		return;

	const struct frame confirmation = next_confirmation(link);
	if (tcp_output_add_header(&link->output, &confirmation))
		note_confirmation(link);
}

/*
 * A long request may leave at once, so its confirmation is attached to save a second system call.
 */
static enum tcp_output_result add_with_confirmation(struct soft_qp *qp, struct wv_request *request,
						    const struct wv_sge *sges)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct frame next_frame = next_confirmation(link);
	const enum tcp_output_result result = add_request(qp, request, sges, &next_frame);

	if (result == OUTPUT_TAKEN) {
		link->unconfirmed = request;
		note_confirmation(link);
	}
	return result;
}

/* Requests and answers alternate, so that neither starves. */
static bool must_wait(const struct tcp_link *link, const struct wv_request *request)
{
	if (link->request_offset)
		return false;
	return link->answer_offset || (link->peer_reads && link->answer_is_next) ||
	       ((request->flags & REQUEST_FENCE) && link->own_reads) ||
	       (wv_opcode_has_response(request->opcode) &&
		(link->own_reads >= link->outbound_reads ||
		 tcp_reads_outstanding(link) >= link->read_slots));
}

static enum tcp_output_result add_request_messages(struct soft_qp *qp, struct wv_request *request,
						   const struct wv_sge *sges)
{
	if (request->flags & REQUEST_IMMEDIATE)
		return add_with_immediate(qp, request, sges);
	if (request->size >= TCP_LONG_PAYLOAD && !wv_opcode_has_response(request->opcode) &&
	    has_room_for_confirmation(tcp_link_of(qp)))
		return add_with_confirmation(qp, request, sges);
	return add_request(qp, request, sges, NULL);
}

static bool issue_request(struct soft_qp *qp, struct wv_request *request, const struct wv_sge *sges)
{
	struct tcp_link *link = tcp_link_of(qp);

	request->tag = 0;
	if (must_wait(link, request))
		return false;
	if (wv_opcode_is_for_window(request->opcode))
		return soft_issue_for_window(qp, request);

	const enum tcp_output_result result = add_request_messages(qp, request, sges);
	link->request_is_stuck = result == OUTPUT_BAD_KEY;
	if (result != OUTPUT_TAKEN)
		return result == OUTPUT_BAD_KEY && soft_fail_in_order(qp, CAUSE_LOCAL_PROTECTION);
	if (wv_opcode_has_response(request->opcode)) {
		/* The response needs the SGEs, long after the post has returned. */
		wv_queue_keep_sges(&qp->base.sends, request, sges);
		link->own_reads++;
		link->unconfirmed = NULL;
	} else if (!tcp_has_confirmation(request)) {
		link->unconfirmed = request;
	}
	link->answer_is_next = true;
	return true;
}

static void confirm_and_flush(struct soft_qp *qp, uint32_t position)
{
	struct tcp_link *link = tcp_link_of(qp);

	add_confirmation(link);
	if (tcp_output_flush(&link->output)) {
		link->handed_over = position;
		tcp_complete_ready(qp);
	}
}

bool tcp_issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct soft_qp *qp = to_soft_qp(base);
	struct tcp_link *link = tcp_link_of(qp);
	const uint32_t position = base->sends.issued;

	assert_spin_held(&base->lock);
	if (link->is_batching)
		return issue_request(qp, request, sges);
	tcp_delayed_answer_note_post(&link->delayed_answer);
	if (!link->output.is_blocked)
		tcp_output_reset_budget(&link->output);

	const bool may_wait = qp->in_poll_mode && request->size < TCP_LONG_PAYLOAD &&
			      tcp_cork_may_wait(&link->cork);
	const bool is_taken = issue_request(qp, request, sges);
	if (!may_wait || !is_taken || !tcp_buffer_size(&link->output.buffer)) {
		link->cork.held_ns = 0;
		confirm_and_flush(qp, position + is_taken);
	} else {
		base->counters[NETDIRECT_COUNTER_CORKED_REQUESTS]++;
	}
	tcp_update_wakeups(qp);
	return is_taken;
}

/*
 * Sends a Terminate for the pending answer at `index`, where 0 is the oldest. The Terminate quotes
 * the Read request, which is rebuilt from the answer.
 */
static __attribute__((cold)) void refuse_answer(struct soft_qp *qp, uint32_t index)
{
	const struct tcp_link *link = tcp_link_of(qp);
	const struct tcp_answer *answer = tcp_answer_at(link, index);
	const struct frame read = {
		.opcode = FRAME_READ,
		.is_last = true,
		.sequence = link->next_in[QUEUE_READS] - link->peer_reads + index,
		.read = { answer->sink,
			  answer->source.size,
			  { answer->source.key, (uintptr_t)answer->source.start } },
	};
	uint8_t header[FRAME_MAX_HEADER];

	frame_encode(&read, header);
	tcp_terminate(qp, TERM_SOURCE_KEY, header);
}

bool tcp_refuse_revoked_read(struct soft_qp *qp)
{
	const struct tcp_link *link = tcp_link_of(qp);

	assert_spin_held(&qp->base.lock);
	for (uint32_t i = 0; i < link->peer_reads; i++) {
		const struct wv_sge *source = &tcp_answer_at(link, i)->source;

		if (source->size && !key_allows(&qp->keys[KEYS_REMOTE_READ], source)) {
			refuse_answer(qp, i);
			return true;
		}
	}
	return false;
}

static struct frame frame_of_answer(const struct tcp_answer *answer)
{
	if (answer->is_atomic)
		return (struct frame){ .opcode = FRAME_ATOMIC_RESPONSE,
				       .original = { answer->sink.key, answer->sink.address } };
	return (struct frame){ .opcode = FRAME_READ_RESPONSE,
			       .size = answer->source.size,
			       .key = answer->sink.key,
			       .offset = answer->sink.address };
}

static bool is_empty_answer(const struct tcp_answer *answer)
{
	return !answer->is_atomic && !answer->source.size;
}

static bool add_answer(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct tcp_answer *answer = tcp_answer_at(link, 0);

	/* A confirmation is about what has been placed, which a failure of the QP does not undo. */
	if (!link->peer_reads || (qp->base.failed && !is_empty_answer(answer)) ||
	    (link->request_offset && !(link->peer_is_this_library && is_empty_answer(answer))))
		return false;

	struct tcp_message message = { .frame = frame_of_answer(answer),
				       .keys = &qp->keys[KEYS_REMOTE_READ],
				       .sges = &answer->source };
	const enum tcp_output_result result = add_message(link, &message, &link->answer_offset);

	link->base.served_rma |= !is_empty_answer(answer);
	if (result == OUTPUT_BAD_KEY)
		refuse_answer(qp, 0);
	if (result != OUTPUT_TAKEN)
		return false;
	link->oldest_answer = (link->oldest_answer + 1) % link->inbound_reads;
	link->peer_reads--;
	link->answer_is_next = false;
	return true;
}

bool tcp_buffer_empty_answer(struct tcp_link *link, const struct tcp_answer *answer)
{
	const struct frame frame = { .opcode = FRAME_READ_RESPONSE,
				     .is_last = true,
				     .key = answer->sink.key,
				     .offset = answer->sink.address };

	return is_empty_answer(answer) && !link->peer_reads &&
	       (!link->request_offset || link->peer_is_this_library) &&
	       tcp_output_add_header(&link->output, &frame);
}

void tcp_buffer_acknowledgement(struct tcp_link *link)
{
	const struct frame frame = tcp_acknowledgement(link);

	if (tcp_output_add_header(&link->output, &frame))
		link->reported_messages = link->placed_messages;
}

/* Returns whether any answer or request was added to the output. */
static bool fill_output(struct soft_qp *qp)
{
	struct wv_queue *sends = &qp->base.sends;
	const uint32_t issued = sends->issued;

	/* A stream of long answers might otherwise never leave a gap for a confirmation. */
	if (tcp_link_of(qp)->peer_reads)
		add_confirmation(tcp_link_of(qp));

	const bool answered = add_answer(qp);
	wv_queue_resume(sends);
	return answered || sends->issued != issued;
}

void tcp_transmit(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct wv_queue *sends = &qp->base.sends;
	const bool was_blocked = link->output.is_blocked;
	uint32_t completed;

	assert_spin_held(&qp->base.lock);
	tcp_output_reset_budget(&link->output);
	/* What was blocked goes first. Anything else can share a system call with what follows. */
	if (was_blocked)
		confirm_and_flush(qp, sends->issued);
	link->is_batching = true;
	/* A request that is to fail does so only once it is the oldest. */
	do {
		while (fill_output(qp))
			continue;
		completed = sends->completed;
		confirm_and_flush(qp, sends->issued);
	} while (sends->completed != completed && sends->issued != sends->posted);
	link->is_batching = false;
}
