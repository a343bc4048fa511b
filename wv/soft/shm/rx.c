/*
 * The receive side of shm: consuming the incoming ring, and completing what the peer acknowledges.
 */
#include "wv/soft/shm/rx.h"

#include "compat/debug/trace.h"
#include "wv/soft/common/payload.h"
#include "wv/soft/common/qp.h"
#include "wv/soft/common/responder.h"
#include "wv/soft/shm/export.h"
#include "wv/soft/shm/rendezvous_rx.h"
#include "wv/soft/shm/rendezvous_tx.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/socket.h"
#include "wv/soft/shm/tx.h"

/* A part is what one slot brings of a message. */
struct part {
	uint8_t *data; /* NULL if it is in place already */
	uint32_t size;
	uint32_t remaining; /* this part included */
};

/* Shuts the socket down, so that both sides' progress threads report a disconnect. */
static __attribute__((cold)) bool end_for_violation(struct soft_qp *qp)
{
	log_error("an shm peer broke the protocol; closing its connection");
	soft_qp_enter_error(qp);
	shutdown(link_of(qp)->socket, SHUT_RDWR);
	return false;
}

/* A peer that has moved is not absent, so doorbell.c starts timing it afresh. */
static hot_inline void note_peer_progress(struct shm_link *link)
{
	link->idle_polls = 0;
	link->has_woken_peer = false;
}

/* A request's tag is the count of slots that had been sent when its last one went out. */
static bool is_acknowledged(const struct shm_link *link, const struct wv_request *request)
{
	return (int32_t)(link->acknowledged - request->tag) >= 0;
}

/*
 * Completes acknowledged requests. A Read completes on its response instead, and holds up those
 * behind it. Unless `all` is set, a result for which this poll has no room is left for the next
 * poll, which spares it the way through the CQ's ring.
 */
static hot_inline void complete_acknowledged(struct soft_qp *qp, bool all)
{
	struct wv_queue *sends = &qp->base.sends;
	struct shm_link *link = link_of(qp);

	link->has_results_left = false;
	while (sends->completed != sends->issued) {
		const struct wv_request *request = wv_queue_request(sends, sends->completed);

		if (wv_opcode_has_response(request->opcode) || !is_acknowledged(link, request))
			break;
		if (!wv_queue_poll_has_room(sends) && !all && qp->base.poll_ctx &&
		    !(request->flags & REQUEST_SILENT)) {
			link->has_results_left = true;
			break;
		}
		wv_queue_complete(sends, CAUSE_OK, 0, false);
	}
}

static out_of_line void complete_all_acknowledged(struct soft_qp *qp)
{
	complete_acknowledged(qp, true);
}

/*
 * Records the peer's count of consumed slots, but completes nothing yet. Returns false if the count
 * includes slots that were never sent.
 */
static hot_inline bool record_ack(struct shm_link *link, uint32_t consumed)
{
	/* The slots and the ack both carry the count, so one of them may lag. */
	if ((int32_t)(consumed - link->acknowledged) <= 0)
		return true;
	if (unlikely(consumed - link->acknowledged > link->sent - link->acknowledged))
		return false;
	link->acknowledged = consumed;
	link->bulk_tail = link->bulk_head_after[(consumed - 1) % SHM_SLOTS];
	link->has_results_left = true;
	note_peer_progress(link);
	return true;
}

void shm_send_nak(struct shm_link *link, enum shm_nak nak)
{
	assert_spin_held(&link->qp->base.lock);
	/* The other faults fail a request on one side, and that failure is logged by itself. */
	if (nak == SHM_NAK_NO_RECEIVE)
		log_warn("refused a peer's message: no receive is posted");
	else if (nak != SHM_NAK_TOO_LONG && nak != SHM_NAK_OTHER && nak != SHM_NAK_LOST)
		log_warn("refused a peer's Read, Write or atomic: %s",
			 trace_take_reason("its target is not aligned"));
	/* The peer must find no rendezvous under way when it sees the fault. */
	shm_bounce_all(link);
	link->nak = nak;
	publish_ack(link, SHM_ARMED_FOR_RMA);
	wake_peer(link, SHM_ARMED_FOR_RMA);
}

/* For each fault, the sender fails its request with this cause. */
static const enum wv_cause fault_causes[] = {
	[SHM_NAK_NONE] = CAUSE_PEER_GONE,
	[SHM_NAK_NO_RECEIVE] = CAUSE_PEER_HAS_NO_RECEIVE,
	[SHM_NAK_TOO_LONG] = CAUSE_PEER_RECEIVE_TOO_SHORT,
	[SHM_NAK_OTHER] = CAUSE_REMOTE_FAULT,
	[SHM_NAK_ACCESS] = CAUSE_REMOTE_ACCESS,
	[SHM_NAK_READ_REVOKED] = CAUSE_REMOTE_ACCESS,
	[SHM_NAK_MISALIGNED] = CAUSE_PEER_RECEIVE_TOO_SHORT, /* both are an invalid request */
	[SHM_NAK_LOST] = CAUSE_LOCAL_PROTECTION,
};

/*
 * Returns whether to put off a refusal, so that the peer's earlier Reads succeed. A side with Reads
 * of its own outstanding does not, since the peer might be waiting in the same way.
 */
static bool must_answer_first(const struct shm_link *link)
{
	return link->peer_reads && !link->own_reads;
}

static bool has_receive(struct soft_qp *qp)
{
	const enum soft_readiness readiness = soft_find_receive(qp);

	if (unlikely(readiness == SOFT_NO_RECEIVE) && !must_answer_first(link_of(qp)))
		shm_send_nak(link_of(qp), SHM_NAK_NO_RECEIVE);
	return readiness == SOFT_READY;
}

static bool refuse_and_fail(struct soft_qp *qp, enum shm_nak nak)
{
	if (!must_answer_first(link_of(qp))) {
		shm_send_nak(link_of(qp), nak);
		soft_qp_enter_error(qp);
	}
	trace_take_reason(NULL);
	return false;
}

static uint32_t message_type_of(uint32_t flags)
{
	return flags & (SHM_SLOT_KIND_MASK | SHM_SLOT_IMMEDIATE);
}

/* Counts a part towards the oldest receive, and completes that receive on the last part. */
static enum wv_cause count_received(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
				    struct part part)
{
	const uint32_t size = qp->received + part.size;
	const bool is_write = (flags & SHM_SLOT_KIND_MASK) == SHM_SLOT_WRITE;
	const struct soft_message_attr attr = {
		.is_solicited = flags & SHM_SLOT_SOLICITED,
		.is_write = is_write,
		.has_immediate = flags & SHM_SLOT_IMMEDIATE,
		.invalidates = !is_write && (flags & SHM_SLOT_INVALIDATE),
		.immediate = load_once(slot->immediate),
		.key = load_once(slot->key),
	};

	link_of(qp)->message_type = message_type_of(flags);
	link_of(qp)->message_left = part.remaining - part.size;
	qp->received = part.size == part.remaining ? 0 : size;
	return part.size == part.remaining ? soft_finish_receive(qp, size, &attr) : CAUSE_OK;
}

static enum wv_cause copy_in(struct soft_qp *qp, const struct wv_queue *queue, uint32_t offset,
			     struct part part)
{
	return soft_copy_in(qp, queue, offset, part.data, part.data ? part.size : 0,
			    part.remaining);
}

/* Each take_ function returns whether it has consumed the slot. */

static bool take_send(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
		      struct part part)
{
	struct wv_queue *queue = &qp->base.receives;
	struct shm_link *link = link_of(qp);

	/* Earlier Reads may be of the window that this Send invalidates, so they go first. */
	if (!has_receive(qp) || (unlikely(flags & SHM_SLOT_INVALIDATE) && must_answer_first(link)))
		return false;

	enum wv_cause cause = copy_in(qp, queue, qp->received, part);
	if (likely(!cause))
		cause = count_received(qp, slot, flags, part);
	if (likely(!cause))
		return true;
	if (!must_answer_first(link)) {
		shm_send_nak(link,
			     cause == CAUSE_RECEIVE_TOO_SHORT ? SHM_NAK_TOO_LONG : SHM_NAK_OTHER);
		soft_fail_request(queue, cause);
	}
	trace_take_reason(NULL);
	return false;
}

static bool take_response(struct soft_qp *qp, struct part part)
{
	struct wv_queue *sends = &qp->base.sends;
	/* The slot has acknowledged all that came before its Read, which is then the oldest. */
	const struct wv_request *request = wv_queue_request(sends, sends->completed);

	if (sends->completed == sends->issued || !wv_opcode_has_response(request->opcode) ||
	    part.remaining != request->size - qp->read)
		return end_for_violation(qp);

	const enum wv_cause cause = copy_in(qp, sends, qp->read, part);
	if (cause) {
		soft_fail_request(sends, cause);
		return false;
	}
	qp->read += part.size;
	if (part.size == part.remaining) {
		qp->read = 0;
		wv_queue_complete(sends, CAUSE_OK, request->size, false);
		if (!--link_of(qp)->own_reads)
			link_of(qp)->reads_may_rendezvous = false;
		complete_all_acknowledged(qp);
	}
	return true;
}

static bool take_write(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
		       struct part part)
{
	const struct wv_sge range = range_of(slot, part.remaining);

	/* The whole rest of the Write is checked, so a bad Write changes no byte. */
	if (range.size && !key_allows(&qp->keys[KEYS_REMOTE_WRITE], &range))
		return refuse_and_fail(qp, SHM_NAK_ACCESS);
	if (unlikely(flags & SHM_SLOT_IMMEDIATE) && !has_receive(qp))
		return false;
	if (likely(part.data) && unlikely(!payload_place(range.start, part.data, part.size)))
		return refuse_and_fail(qp, SHM_NAK_ACCESS);
	if (unlikely(flags & SHM_SLOT_IMMEDIATE))
		count_received(qp, slot, flags, part);
	else if (part.size && part.size == part.remaining)
		shm_note_access(qp, &qp->keys[KEYS_REMOTE_WRITE], true);
	return true;
}

/* Carries out an atomic, and stores the original value in range->start (see ANSWER_ATOMIC). */
static bool do_atomic(struct soft_qp *qp, const struct shm_slot *slot, enum shm_slot_kind kind,
		      struct wv_sge *range)
{
	const union wv_operand operand = { .remote = { .key = range->key,
						       .address = (uintptr_t)range->start,
						       .operand = load_once(slot->atomic.operand),
						       .swap = load_once(slot->atomic.swap) } };
	uint64_t original;
	const enum wv_cause cause = soft_do_atomic(
		qp, kind == SHM_SLOT_FETCH_ADD ? OPCODE_FETCH_ADD : OPCODE_COMPARE_SWAP, &operand,
		&original);

	if (cause)
		return refuse_and_fail(qp, cause == CAUSE_REMOTE_ACCESS ? SHM_NAK_ACCESS
									: SHM_NAK_MISALIGNED);
	*range = (struct wv_sge){ (void *)(uintptr_t)original, WV_ATOMIC_SIZE, 0 };
	return true;
}

static bool take_read(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
		      uint32_t size)
{
	const enum shm_slot_kind kind = flags & SHM_SLOT_KIND_MASK;
	struct shm_link *link = link_of(qp);
	const uint32_t place = (link->oldest_peer_read + link->peer_reads) % SHM_MAX_READS;
	struct wv_sge range = range_of(slot, size);

	if (link->peer_reads == SHM_MAX_READS || kind > SHM_SLOT_FETCH_ADD)
		return end_for_violation(qp);
	if (kind == SHM_SLOT_READ && size && !key_allows(&qp->keys[KEYS_REMOTE_READ], &range))
		return refuse_and_fail(qp, SHM_NAK_ACCESS);
	if (kind != SHM_SLOT_READ && !do_atomic(qp, slot, kind, &range))
		return false;
	if (kind == SHM_SLOT_READ && size)
		shm_note_access(qp, &qp->keys[KEYS_REMOTE_READ], false);
	link->peer_read_ranges[place] = range;
	link->answers[place] = kind != SHM_SLOT_READ		 ? ANSWER_ATOMIC
			       : flags & SHM_SLOT_MAY_RENDEZVOUS ? ANSWER_MAY_RENDEZVOUS
								 : ANSWER_COPIED;
	link->peer_reads++;
	return true;
}

static bool take_by_kind(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
			 struct part part)
{
	const enum shm_slot_kind kind = flags & SHM_SLOT_KIND_MASK;

	if (kind == SHM_SLOT_RESPONSE)
		return take_response(qp, part);
	if (qp->received && (message_type_of(flags) != link_of(qp)->message_type ||
			     part.remaining != link_of(qp)->message_left))
		return end_for_violation(qp);
	if (kind == SHM_SLOT_SEND || kind == SHM_SLOT_SEND_IMM_OR_INV)
		return take_send(qp, slot, flags, part);
	link_of(qp)->base.served_rma = true;
	return kind == SHM_SLOT_WRITE ? take_write(qp, slot, flags, part)
				      : take_read(qp, slot, flags, part.remaining);
}

/* The sender's program has unmapped the fragment, so the request that it belongs to fails. */
static __attribute__((cold)) bool take_lost(struct soft_qp *qp, enum shm_slot_kind kind)
{
	struct wv_queue *sends = &qp->base.sends;

	if (kind != SHM_SLOT_RESPONSE) {
		if (!must_answer_first(link_of(qp)))
			shm_send_nak(link_of(qp), SHM_NAK_LOST);
	} else if (sends->completed != sends->issued) {
		soft_fail_request(sends, CAUSE_REMOTE_ACCESS);
	} else {
		end_for_violation(qp);
	}
	return false;
}

static bool consume_slot(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags, bool is_placed)
{
	const enum shm_slot_kind kind = flags & SHM_SLOT_KIND_MASK;
	struct shm_link *link = link_of(qp);
	const uint32_t remaining = load_once(slot->remaining);
	const bool wants_response = is_one_sided(kind) && kind != SHM_SLOT_WRITE;
	struct part part = { slot->data, remaining, remaining };
	bool is_lost = false;

	if (remaining > shm_slot_capacity(kind) && !wants_response) {
		const uint32_t offset = load_once(slot->fragment.offset);

		part.size = load_once(slot->fragment.size);
		if (part.size > remaining || !fits_bulk(offset, part.size))
			return end_for_violation(qp);
		/*
		 * The sender may just have bounced this fragment: read its data only after its
		 * flags.
		 */
		atomic_thread_fence(memory_order_acquire);
		part.data = is_placed ? NULL : link->in_bulk + offset;
		is_lost = !is_placed && (load_once(slot->flags) & SHM_SLOT_LOST);
	}
	if (unlikely(!record_ack(link, load_once(slot->consumed))))
		return end_for_violation(qp);
	complete_all_acknowledged(qp);
	if (unlikely(is_lost))
		return take_lost(qp, kind);
	if (unlikely(!take_by_kind(qp, slot, flags, part)))
		return false;
	link->consumed++;
	/*
	 * Reads are answered at once, so that a later Write cannot spoil them. Full fragments are
	 * acknowledged at once, so that the two copies of a long message overlap.
	 */
	if (unlikely(wants_response)) {
		shm_respond(qp);
	} else if (unlikely(part.size == SHM_FRAGMENT_SIZE)) {
		publish_ack(link, kind == SHM_SLOT_SEND || part.size == remaining
					  ? SHM_ARMED_FOR_RMA
					  : SHM_DISARMED);
	}
	return true;
}

static bool consume_rendezvous(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	struct shm_link *link = link_of(qp);

	/* This makes the Read that a response fills the oldest request of its queue. */
	complete_all_acknowledged(qp);
	if ((flags & SHM_SLOT_KIND_MASK) == SHM_SLOT_SEND && !has_receive(qp))
		return false;

	int32_t placed = shm_pull(qp);
	if (!placed)
		return consume_slot(qp, slot, flags, false);
	for (; placed > 0 && !qp->base.failed; placed--) {
		slot = next_in_slot(link);
		if (!consume_slot(qp, slot, load_once(slot->flags), true))
			break;
	}
	return !placed;
}

static out_of_line bool consume_any(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	return unlikely((flags & SHM_SLOT_RENDEZVOUS) || link_of(qp)->pushed_slots)
		       ? consume_rendezvous(qp, slot, flags)
		       : consume_slot(qp, slot, flags, false);
}

/*
 * This is the fast path for receiving: a whole Send that fits its receive's first SGE. It saves
 * about 20% of the latency at 8 bytes.
 */
static hot_inline bool consume_whole_send(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	struct wv_queue *queue = &qp->base.receives;
	struct shm_link *link = link_of(qp);
	const uint32_t position = queue->completed;
	const struct wv_sge *sge = wv_queue_sges(queue, position);
	const uint32_t size = load_once(slot->remaining);

	if (unlikely((flags & ~(uint32_t)(SHM_SLOT_SOLICITED | SHM_SLOT_ALONE)) != SHM_SLOT_SEND ||
		     (qp->received | link->pushed_slots) || position == queue->posted ||
		     !wv_queue_request(queue, position)->sge_count || size > sge->size ||
		     !key_is_cached(&qp->keys[KEYS_LOCAL_WRITE], sge)))
		return false;
	if (size <= SHM_SLOT_DATA) {
		copy_short(sge->start, slot->data, size);
	} else {
		const uint32_t offset = load_once(slot->fragment.offset);

		if (unlikely(size != load_once(slot->fragment.size) || !fits_bulk(offset, size)))
			return false;
		memcpy(sge->start, link->in_bulk + offset, size);
	}
	wv_queue_complete(queue, CAUSE_OK, size, flags & SHM_SLOT_SOLICITED);
	link->consumed++;
	return true;
}

/*
 * Consumes incoming slots, of which there must be at least one. Unless it is draining, a poll stops
 * once it has no room for another result.
 */
static hot_inline void consume_incoming(struct soft_qp *qp, bool drains)
{
	struct shm_link *link = link_of(qp);
	const struct wv_poll_ctx *poll_ctx = drains ? NULL : qp->base.poll_ctx;
	const bool is_checked = drains && payload_is_checked();
	const uint32_t first = link->consumed;

	/* One lap takes all that was there on entry. Later slots bring their own doorbell. */
	while (likely(!qp->base.failed && !link->nak) && link->consumed - first < SHM_SLOTS) {
		struct shm_slot *slot = next_in_slot(link);
		const uint32_t flags = atomic_load_explicit(&slot->flags, memory_order_acquire);

		if (unlikely(!record_ack(link, load_once(slot->consumed)))) {
			end_for_violation(qp);
			break;
		}
		/* As on a card, a Send's result comes before the answer to it. */
		if (link->has_results_left) {
			const uint32_t room = poll_ctx ? wv_poll_room(poll_ctx) : 0;

			complete_acknowledged(qp, drains);
			if (poll_ctx && wv_poll_room(poll_ctx) != room &&
			    !wv_queue_poll_has_room(&qp->base.receives))
				break;
		}
		if (unlikely(is_checked || !consume_whole_send(qp, slot, flags)) &&
		    !consume_any(qp, slot, flags))
			break;
		/*
		 * An answer is likely, and its slot's cache line can travel while the program makes
		 * it. That saves up to 20% of the latency at 8 bytes.
		 */
		if ((flags & SHM_SLOT_ALONE) && has_slot(link))
			claim_slot(link, link->sent);
		/* After a lone message, the next slot's cache miss can wait for the next poll. */
		if (!drains && ((flags & SHM_SLOT_ALONE) || (poll_ctx && !wv_poll_room(poll_ctx))))
			break;
		if (!has_incoming_slot(link))
			break;
	}
	if (link->consumed != first) {
		link->has_received = true;
		note_peer_progress(link);
		publish_ack(link, SHM_ARMED_FOR_RMA);
	}
}

static __attribute__((cold)) void fail_outstanding(struct soft_qp *qp, uint64_t nak)
{
	struct wv_queue *sends = &qp->base.sends;

	/* Responses that came before the fault still count. */
	complete_all_acknowledged(qp);
	if (has_incoming_slot(link_of(qp)))
		consume_incoming(qp, true);
	if (qp->base.failed)
		return;

	/*
	 * The fault belongs to the first request that the peer did not consume. The peer answers no
	 * more Reads, so the requests before that one are flushed.
	 */
	while (nak && nak != SHM_NAK_READ_REVOKED && sends->completed != sends->issued &&
	       is_acknowledged(link_of(qp), wv_queue_request(sends, sends->completed)))
		wv_queue_complete(sends, CAUSE_FLUSHED, 0, false);
	if (sends->completed != sends->posted)
		soft_fail_request(sends, nak < ARRAY_SIZE(fault_causes) ? fault_causes[nak]
									: CAUSE_REMOTE_FAULT);
}

static out_of_line void read_ack(struct soft_qp *qp, bool drains)
{
	struct shm_link *link = link_of(qp);
	const uint64_t ack = atomic_load(&link->peer_status->ack);

	if (unlikely(!record_ack(link, (uint32_t)ack))) {
		end_for_violation(qp);
		return;
	}
	if (link->has_results_left)
		complete_acknowledged(qp, drains);
	if (unlikely(ack >> 32 || link->peer_gone))
		fail_outstanding(qp, ack >> 32);
}

void shm_complete_acked(struct soft_qp *qp)
{
	const uint64_t ack = atomic_load(&link_of(qp)->peer_status->ack);

	assert_spin_held(&qp->base.lock);
	if (!(ack >> 32) && record_ack(link_of(qp), (uint32_t)ack))
		complete_all_acknowledged(qp);
}

out_of_line void shm_send_disconnect_if_due(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	assert_spin_held(&qp->base.lock);
	if (link->disconnect_pending && qp->base.sends.issued == qp->base.sends.posted &&
	    (!link->own_reads || qp->base.failed)) {
		link->disconnect_pending = false;
		shm_bounce_all(link);
		shm_send_header(link->socket, SHM_DISCONNECT);
	}
}

/* Responses and requests take turns to go first, so that neither starves the other. */
static out_of_line void fill_ring(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	link->requests_go_first = !link->requests_go_first;
	if (link->requests_go_first)
		wv_queue_resume(&qp->base.sends);
	shm_respond(qp);
	if (!link->requests_go_first)
		wv_queue_resume(&qp->base.sends);
}

static hot_inline bool progress_link(struct soft_qp *qp, bool drains)
{
	struct shm_link *link = link_of(qp);
	const struct wv_queue *sends = &qp->base.sends;
	const uint32_t before = link->consumed + link->acknowledged;

	assert_spin_held(&qp->base.lock);
	if (link->has_results_left) {
		complete_acknowledged(qp, drains || !wv_queue_poll_ctx(sends));
		if (!drains && wv_queue_poll_ctx(sends) && !wv_poll_room(qp->base.poll_ctx))
			return true;
	}
	if (has_incoming_slot(link))
		consume_incoming(qp, drains);

	/*
	 * Reading the ack takes its cache line from the peer. While an answer is expected, that
	 * would double the latency between cores that are far apart.
	 */
	if (((link->sent - link->acknowledged) | link->own_reads) && likely(!qp->base.failed) &&
	    (drains || (!link->expects_answer && !link->has_results_left)))
		read_ack(qp, drains);
	if (sends->issued != sends->posted || link->peer_reads)
		fill_ring(qp);
	if (unlikely(link->rendezvous_count))
		shm_rendezvous_progress(link);
	if (unlikely(link->disconnect_pending))
		shm_send_disconnect_if_due(qp);

	const bool has_moved = link->consumed + link->acknowledged != before;
	if (link->owed_doorbell && (drains || !has_moved))
		wake_peer(link, link->owed_doorbell);
	if (!has_moved && awaits_peer(link))
		shm_note_idle_poll(link);
	return has_moved;
}

static out_of_line bool progress_until_drained(struct soft_qp *qp)
{
	return progress_link(qp, true);
}

bool shm_progress(struct soft_qp *qp, bool drains)
{
	return drains ? progress_until_drained(qp) : progress_link(qp, false);
}
