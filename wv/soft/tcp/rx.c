/* Processes the peer's frames. Each is checked in full before it changes anything. */
#include "wv/soft/tcp/rx.h"

#include "compat/util/log.h"
#include "wv/soft/common/payload.h"
#include "wv/soft/common/qp.h"
#include "wv/soft/common/responder.h"
#include "wv/soft/tcp/completion.h"
#include "wv/soft/tcp/link.h"
#include "wv/soft/tcp/negotiate.h"
#include "wv/soft/tcp/tx.h"

/* An arrival is the next frame: its decoded header, and where its bytes start. */
struct arrival {
	struct tcp_input *input; /* the socket's input, or that of the unexpected frames */
	struct frame frame;
	const uint8_t *bytes;
};

/* Each take_* function for a single frame returns whether it consumed the frame. */

static __attribute__((cold)) bool refuse_frame(struct soft_qp *qp, const struct arrival *arrival,
					       enum tcp_term_code term)
{
	/*
	 * An earlier Read that is still unanswered may have lost the same token, and fails first.
	 */
	if (!tcp_term_is_of_access(term) || !tcp_refuse_revoked_read(qp))
		tcp_terminate(qp, term, arrival->bytes);
	return false;
}

static __attribute__((cold)) bool fail_receive(struct soft_qp *qp, const struct arrival *arrival,
					       enum wv_cause cause, enum tcp_term_code term)
{
	wv_queue_complete(&qp->base.receives, cause, 0, false);
	return refuse_frame(qp, arrival, term);
}

/*
 * Refuses a frame whose bytes have left the buffer. If `queue` is not NULL, the frame was filling
 * its oldest request, which fails with `cause`.
 */
static __attribute__((cold)) bool refuse_taken(struct soft_qp *qp, const struct frame *frame,
					       enum tcp_term_code term, struct wv_queue *queue,
					       enum wv_cause cause)
{
	uint8_t header[FRAME_MAX_HEADER];

	if (queue)
		wv_queue_complete(queue, cause, 0, false);
	frame_encode(frame, header);
	return refuse_frame(qp, &(struct arrival){ .bytes = header }, term);
}

/*
 * `parts` belong to the oldest request of `queue`, or are the target of a Write if `queue` is NULL.
 */
static bool place_payload(struct soft_qp *qp, const struct arrival *arrival, struct wv_queue *queue,
			  struct iovec *parts, uint32_t count)
{
	const struct frame *frame = &arrival->frame;
	const enum tcp_placement placement = tcp_input_place(arrival->input, frame, parts, count);

	if (unlikely(placement == PLACEMENT_FAULT))
		refuse_taken(qp, frame, queue ? TERM_LOCAL : TERM_SINK_BOUNDS, queue,
			     CAUSE_LOCAL_PROTECTION);
	return placement == PLACEMENT_DONE;
}

static bool drop_frame(const struct arrival *arrival)
{
	if (!tcp_input_whole(arrival->input))
		return false;
	tcp_input_drop(arrival->input);
	return true;
}

static bool has_receive(struct soft_qp *qp, const struct arrival *arrival)
{
	const enum soft_readiness readiness = soft_find_receive(qp);

	if (unlikely(readiness == SOFT_NO_RECEIVE))
		return refuse_frame(qp, arrival, TERM_NO_BUFFER);
	tcp_link_of(qp)->awaits_receive = readiness == SOFT_WAIT;
	return readiness == SOFT_READY;
}

/* Finds the payload's place in the queue's oldest request, `offset` bytes in. */
static bool map_oldest(struct soft_qp *qp, const struct wv_queue *queue, uint32_t offset,
		       const struct frame *frame, struct iovec *parts, uint32_t *count)
{
	return sges_map(&qp->keys[KEYS_LOCAL_WRITE], wv_queue_sges(queue, queue->completed), offset,
			frame->size, parts, count);
}

static bool opcode_invalidates(enum frame_opcode opcode)
{
	return opcode == FRAME_SEND_INVALIDATE || opcode == FRAME_SEND_SOLICITED_INVALIDATE;
}

static bool finish_send(struct soft_qp *qp, const struct frame *frame)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct soft_message_attr attr = {
		.is_solicited = frame->opcode >= FRAME_SEND_SOLICITED,
		.has_immediate = link->has_immediate,
		.invalidates = opcode_invalidates(frame->opcode),
		.immediate = link->immediate,
		.key = frame->key,
	};
	const enum wv_cause cause = soft_finish_receive(qp, qp->received, &attr);

	if (unlikely(cause))
		return refuse_taken(qp, frame, TERM_CANNOT_INVALIDATE, &qp->base.receives, cause);
	qp->received = 0;
	link->has_immediate = false;
	link->next_in[QUEUE_SENDS]++;
	link->placed_messages++;
	return true;
}

static bool take_send(struct soft_qp *qp, const struct arrival *arrival)
{
	struct wv_queue *receives = &qp->base.receives;
	const struct frame *frame = &arrival->frame;
	struct iovec parts[WV_MAX_SGES + 1];
	uint32_t count;

	if (unlikely(frame->offset != qp->received))
		return refuse_frame(qp, arrival, TERM_OFFSET);
	if (!has_receive(qp, arrival))
		return false;
	if (unlikely(frame->size >
		     wv_queue_request(receives, receives->completed)->size - qp->received))
		return fail_receive(qp, arrival, CAUSE_RECEIVE_TOO_SHORT, TERM_TOO_LONG);
	if (unlikely(!map_oldest(qp, receives, qp->received, frame, parts, &count)))
		return fail_receive(qp, arrival, CAUSE_LOCAL_PROTECTION, TERM_LOCAL);
	if (!place_payload(qp, arrival, receives, parts, count))
		return false;
	qp->received += frame->size;
	return !frame->is_last || finish_send(qp, frame);
}

static bool take_immediate(struct soft_qp *qp, const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	const uint8_t *data = arrival->frame.immediate;
	struct soft_message_attr attr = {
		.is_solicited = arrival->frame.opcode == FRAME_IMMEDIATE_SOLICITED,
		.is_write = true,
		.has_immediate = true,
	};

	if (qp->received)
		return refuse_frame(qp, arrival, TERM_OFFSET);
	memcpy(&attr.immediate, data, sizeof(attr.immediate));
	if (!memcmp(data + sizeof(attr.immediate), TCP_IMMEDIATE_OF_SEND, sizeof(attr.immediate))) {
		link->has_immediate = true;
		link->immediate = attr.immediate;
	} else {
		if (!has_receive(qp, arrival))
			return false;
		soft_finish_receive(qp, link->written, &attr);
		link->written = 0;
	}
	link->next_in[QUEUE_SENDS]++;
	link->placed_messages++;
	return drop_frame(arrival);
}

/*
 * Tells a bad key from bad bounds after a failed check, which has cached any key that grants
 * access.
 */
static bool is_bad_key(const struct key_cache *cache, uint32_t key)
{
	return cache->key != key;
}

static bool take_write(struct soft_qp *qp, const struct arrival *arrival)
{
	struct key_cache *keys = &qp->keys[KEYS_REMOTE_WRITE];
	struct tcp_link *link = tcp_link_of(qp);
	const struct frame *frame = &arrival->frame;
	const struct wv_sge range = { (void *)(uintptr_t)frame->offset, frame->size, frame->key };
	struct iovec parts[2] = { { range.start, range.size } };

	if (range.size && unlikely(!key_allows(keys, &range)))
		return refuse_frame(qp, arrival,
				    is_bad_key(keys, range.key) ? TERM_SINK_KEY : TERM_SINK_BOUNDS);
	payload_order();
	if (!place_payload(qp, arrival, NULL, parts, 1))
		return false;
	link->written = (link->write_has_ended ? 0 : link->written) + frame->size;
	link->write_has_ended = frame->is_last;
	link->placed_messages += frame->is_last;
	link->base.served_rma = true;
	return true;
}

static enum tcp_term_code source_fault(const struct key_cache *cache, uint32_t key)
{
	return is_bad_key(cache, key) ? TERM_SOURCE_KEY : TERM_SOURCE_BOUNDS;
}

static enum tcp_term_code prepare_read(struct soft_qp *qp, const struct frame *frame,
				       struct tcp_answer *answer)
{
	struct key_cache *keys = &qp->keys[KEYS_REMOTE_READ];
	const struct wv_sge source = { (void *)(uintptr_t)frame->read.source.address,
				       frame->read.size, frame->read.source.key };

	*answer = (struct tcp_answer){ .sink = frame->read.sink, .source = source };
	return !source.size || key_allows(keys, &source) ? TERM_NONE
							 : source_fault(keys, source.key);
}

/* Repeats a compare-and-swap until it has guessed the old value, which works for any mask. */
static enum tcp_term_code carry_out_atomic(struct soft_qp *qp, const struct frame_atomic *atomic,
					   struct tcp_answer *answer)
{
	union wv_operand step = { .remote = { .key = atomic->target.key,
					      .address = atomic->target.address } };
	uint64_t found = atomic->compare;
	enum wv_cause cause;

	do {
		step.remote.operand = found;
		step.remote.swap = frame_atomic_result(atomic, found);
		cause = soft_do_atomic(qp, OPCODE_COMPARE_SWAP, &step, &found);
	} while (!cause && found != step.remote.operand);

	*answer = (struct tcp_answer){ .is_atomic = true, .sink = { atomic->id, found } };
	if (cause == CAUSE_REMOTE_ACCESS)
		return source_fault(&qp->keys[KEYS_REMOTE_ATOMIC], atomic->target.key);
	return cause ? TERM_STREAM : TERM_NONE;
}

static bool take_read(struct soft_qp *qp, const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	struct tcp_answer answer;

	if (link->peer_reads == link->inbound_reads)
		return refuse_frame(qp, arrival, TERM_NO_BUFFER);

	const enum tcp_term_code term =
		arrival->frame.opcode == FRAME_READ
			? prepare_read(qp, &arrival->frame, &answer)
			: carry_out_atomic(qp, &arrival->frame.atomic, &answer);
	if (unlikely(term)) {
		/* Answer the earlier Reads first, as far as there is room, so that they succeed. */
		tcp_transmit(qp);
		return !link->is_terminated && refuse_frame(qp, arrival, term);
	}
	link->next_in[QUEUE_READS]++;
	link->reported_messages = link->placed_messages;
	if (likely(!link->has_stopped_answering) && !tcp_buffer_empty_answer(link, &answer))
		*tcp_answer_at(link, link->peer_reads++) = answer;
	return drop_frame(arrival);
}

static bool take_read_response(struct soft_qp *qp, const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct frame *frame = &arrival->frame;
	struct iovec parts[WV_MAX_SGES + 1];
	uint32_t count;
	const struct wv_request *request = tcp_complete_up_to_response(qp);

	if (request ? tcp_has_confirmation(request) : link->stale_confirmations) {
		if (unlikely(frame->size || !frame->is_last))
			return refuse_frame(qp, arrival, TERM_SINK_BOUNDS);
		tcp_complete_answered(qp);
		return drop_frame(arrival);
	}
	if (unlikely(!request || request->opcode != OPCODE_READ))
		return refuse_frame(qp, arrival, TERM_OPCODE);
	if (request->size && unlikely(frame->key != TCP_SINK_KEY))
		return refuse_frame(qp, arrival, TERM_SINK_KEY);
	if (unlikely((frame->size && frame->offset != qp->read) ||
		     frame->size > request->size - qp->read ||
		     (frame->is_last && frame->size != request->size - qp->read)))
		return refuse_frame(qp, arrival, TERM_SINK_BOUNDS);
	if (unlikely(!map_oldest(qp, &qp->base.sends, qp->read, frame, parts, &count))) {
		soft_fail_request(&qp->base.sends, CAUSE_LOCAL_PROTECTION);
		return drop_frame(arrival);
	}
	if (!place_payload(qp, arrival, &qp->base.sends, parts, count))
		return false;
	qp->read += frame->size;
	if (frame->is_last)
		tcp_complete_answered(qp);
	return true;
}

static bool take_atomic_response(struct soft_qp *qp, const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct wv_request *request = tcp_complete_up_to_response(qp);
	uint64_t value = arrival->frame.original.value;

	if (!request || !wv_opcode_is_atomic(request->opcode))
		return refuse_frame(qp, arrival, TERM_OPCODE);
	if (arrival->frame.original.id != tcp_oldest_read_number(link))
		return refuse_frame(qp, arrival, TERM_STREAM);

	const enum wv_cause cause = soft_copy_in(qp, &qp->base.sends, 0, (uint8_t *)&value,
						 sizeof(value), sizeof(value));
	if (cause)
		soft_fail_request(&qp->base.sends, cause);
	else
		tcp_complete_answered(qp);
	link->next_in[QUEUE_ATOMIC_RESPONSES]++;
	return drop_frame(arrival);
}

static __attribute__((cold)) bool take_terminate(struct soft_qp *qp, const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct frame *frame = &arrival->frame;
	const uint8_t *bytes = tcp_input_whole(arrival->input);

	if (!bytes)
		return false;

	const struct frame_terminate terminate =
		frame_decode_terminate(bytes + frame_header_size(FRAME_TERMINATE), frame->size);
	log_write(terminate.term == TERM_LOCAL ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
		  "%s terminated the connection with code %04x: %s",
		  wv_address_text(link->peer).text, terminate.term & UINT16_MAX,
		  tcp_term_text(terminate.term));
	if (!qp->base.failed)
		tcp_complete_refused(qp, &terminate);
	link->is_terminated = true;
	link->peer_reads = 0;
	tcp_output_shut(&link->output);
	soft_qp_enter_error(qp);
	return false;
}

static bool is_acknowledgement(const struct tcp_link *link, const struct frame *frame)
{
	return frame->opcode == FRAME_WRITE && !frame->size &&
	       frame->key == TCP_ACKNOWLEDGEMENT_KEY && link->peer_is_this_library;
}

/* A response tells the outcome of this side's requests, and asks for nothing. */
static bool is_response(const struct tcp_link *link, const struct frame *frame)
{
	return frame->opcode == FRAME_READ_RESPONSE || frame->opcode == FRAME_ATOMIC_RESPONSE ||
	       frame->opcode == FRAME_TERMINATE || is_acknowledgement(link, frame);
}

static bool take_acknowledgement(struct soft_qp *qp, const struct arrival *arrival)
{
	tcp_link_of(qp)->acknowledged_messages = arrival->frame.offset;
	tcp_complete_ready(qp);
	return drop_frame(arrival);
}

/* A QP in error still confirms what it had placed, and ignores the peer's other requests. */
static __attribute__((cold)) bool take_after_failure(struct soft_qp *qp,
						     const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct frame *frame = &arrival->frame;

	if (frame->opcode == FRAME_READ && !frame->read.size && !link->has_ignored_request)
		return take_read(qp, arrival);
	link->has_ignored_request |= !is_response(link, frame);
	return drop_frame(arrival);
}

static bool take_frame(struct soft_qp *qp, const struct arrival *arrival)
{
	struct tcp_link *link = tcp_link_of(qp);
	const enum frame_opcode opcode = arrival->frame.opcode;
	const enum frame_queue queue = frame_queue(opcode);

	if (unlikely(opcode == FRAME_TERMINATE))
		return take_terminate(qp, arrival);
	if (unlikely(link->skips_to_end))
		return drop_frame(arrival);
	/* Answer pending Reads first, as far as there is room: this frame may change their data. */
	if (unlikely(link->peer_reads) && queue != QUEUE_READS && !link->output.is_blocked)
		tcp_transmit(qp);
	if (unlikely(qp->base.failed))
		return !link->is_terminated && take_after_failure(qp, arrival);
	if (queue != QUEUE_TAGGED && unlikely(arrival->frame.sequence != link->next_in[queue]))
		return refuse_frame(qp, arrival, TERM_SEQUENCE);

	/* The program may exit as soon as it sees a message, so the flag is set beforehand. */
	atomic_store_explicit(&link->owes_answer, true, memory_order_relaxed);
	switch (opcode) {
	case FRAME_WRITE:
		if (unlikely(is_acknowledgement(link, &arrival->frame)))
			return take_acknowledgement(qp, arrival);
		return take_write(qp, arrival);
	case FRAME_READ:
	case FRAME_ATOMIC:
		return take_read(qp, arrival);
	case FRAME_READ_RESPONSE:
		return take_read_response(qp, arrival);
	case FRAME_ATOMIC_RESPONSE:
		return take_atomic_response(qp, arrival);
	case FRAME_IMMEDIATE:
	case FRAME_IMMEDIATE_SOLICITED:
		return take_immediate(qp, arrival);
	default:
		return take_send(qp, arrival);
	}
}

/* Returns false if there is no frame yet, or if it is malformed and has been refused. */
static hot_inline bool peek_frame(struct soft_qp *qp, struct tcp_input *input,
				  struct arrival *arrival)
{
	enum tcp_term_code term = TERM_NONE;

	arrival->input = input;
	arrival->bytes = tcp_input_peek(input, &term);
	if (!arrival->bytes)
		return false;
	if (likely(!term))
		term = frame_decode(arrival->bytes, &arrival->frame);
	return likely(!term) || refuse_frame(qp, arrival, term);
}

/* Returns whether it consumed any frame. */
static hot_inline bool take_all_frames(struct soft_qp *qp, struct tcp_input *input)
{
	struct arrival arrival;
	bool took_frames = false;

	while (peek_frame(qp, input, &arrival) && take_frame(qp, &arrival))
		took_frames = true;
	return took_frames;
}

/*
 * While a message waits for a receive, this consumes the responses that lie behind it, and sets the
 * other frames aside as unexpected frames.
 */
static out_of_line bool take_responses(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);
	struct arrival arrival;
	bool took_frames = false;

	while (tcp_awaits_response(link) && peek_frame(qp, &link->input, &arrival) &&
	       (is_response(link, &arrival.frame)
			? take_frame(qp, &arrival)
			: tcp_unexpected_add(&link->unexpected, &link->input)))
		took_frames = true;
	return took_frames;
}

bool tcp_receive(struct soft_qp *qp, bool drains)
{
	struct tcp_link *link = tcp_link_of(qp);
	bool took_frames = false;

	assert_spin_held(&qp->base.lock);
	link->awaits_receive = false;
	if (unlikely(link->is_terminated))
		return false;
	tcp_input_reset_budget(&link->input, !drains);
	if (unlikely(tcp_unexpected_has_frames(&link->unexpected))) {
		took_frames = take_all_frames(qp, &link->unexpected.frames);
		if (!tcp_unexpected_has_frames(&link->unexpected))
			tcp_unexpected_clear(&link->unexpected);
	}
	if (likely(!tcp_unexpected_has_frames(&link->unexpected)))
		took_frames |= take_all_frames(qp, &link->input);
	if (unlikely(link->awaits_receive))
		took_frames |= take_responses(qp);
	tcp_buffer_close_if_empty(&link->input.buffer);
	return took_frames;
}
