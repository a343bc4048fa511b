/* Emptying the incoming ring, and reading the peer's receipts. */
#include "compat/diagnosis.h"
#include "wv/soft/shm/ring.h"

#define STREAM_PAUSES 48
#define BATCHED_STREAM_PAUSES 144 /* a writer that claims its lines in batches needs more lead */

/* The part of a message that one slot brings. */
struct part {
	uint8_t *data; /* NULL if it is in place already */
	uint32_t size;
	uint32_t remaining; /* this part included */
};

/* Both progress threads then see the end of the socket, and report a disconnect. */
static bool end_for_violation(struct soft_qp *qp)
{
	log_error("an shm peer broke the protocol; closing its connection");
	soft_qp_fail(qp);
	shutdown(link_of(qp)->socket, SHUT_RDWR);
	return false;
}

static bool is_acknowledged(const struct shm_link *link, const struct wv_request *request)
{
	return (int32_t)(link->acknowledged - request->end_slot) >= 0;
}

/* As far as they all have a result, and the poll has room for it. */
static hot_inline void report_acknowledged(struct soft_qp *qp, struct wv_reader *reader)
{
	struct wv_queue *sends = &qp->base.sends;
	const struct wv_request *requests = sends->requests;
	const uint32_t acknowledged = link_of(qp)->acknowledged;
	const uint32_t mask = sends->mask;
	void *context = qp->base.context;
	struct wv_result *next = reader->next;
	uint32_t position = sends->completed;

	for (const uint32_t end = position + MIN(sends->issued - position, wv_reader_room(reader));
	     position != end; position++) {
		const struct wv_request *request = &requests[position & mask];

		if (request->opcode != OPCODE_SEND || (request->flags & REQUEST_SILENT) ||
		    (int32_t)(acknowledged - request->end_slot) < 0)
			break;
		*next++ = wv_result_of(request, context, 0, 0);
	}
	wv_queue_end_run(sends, reader, next, position);
}

/*
 * A Read ends with its response instead, and holds up those behind it. Unless `all`, what the poll
 * has no room for is left for the next, which spares it the way through the CQ's ring.
 */
static void complete_acknowledged(struct soft_qp *qp, bool all)
{
	struct wv_queue *sends = &qp->base.sends;

	link_of(qp)->has_results_left = false;
	if (likely(wv_queue_reader(sends)))
		report_acknowledged(qp, qp->base.reader);
	while (sends->completed != sends->issued) {
		const struct wv_request *request = wv_queue_request(sends, sends->completed);

		if (wv_opcode_has_response(request->opcode) ||
		    !is_acknowledged(link_of(qp), request))
			break;
		if (!all && wv_queue_reader_is_full(sends)) {
			link_of(qp)->has_results_left = true;
			break;
		}
		wv_queue_complete(sends, CAUSE_OK, 0, false);
	}
}

/* False if the peer claims the impossible. */
static hot_inline bool acknowledge(struct soft_qp *qp, uint32_t consumed, bool all)
{
	struct shm_link *link = link_of(qp);

	/* The slots and the receipt both carry the count, so one of them may lag. */
	if ((int32_t)(consumed - link->acknowledged) <= 0)
		return true;
	if (unlikely(consumed - link->acknowledged > link->sent - link->acknowledged))
		return false;
	link->acknowledged = consumed;
	link->bulk_tail = link->bulk_head_after[(consumed - 1) % SHM_SLOTS];
	complete_acknowledged(qp, all);
	return true;
}

void shm_refuse(struct shm_link *link, enum shm_fault fault)
{
	assert_spin_held(&link->qp->base.lock);
	/* The other faults fail a request of one side, which has its own line. */
	if (fault == SHM_FAULT_NO_RECEIVE)
		log_warn("refused a peer's message: no receive is posted");
	else if (fault != SHM_FAULT_TOO_LONG && fault != SHM_FAULT_OTHER && fault != SHM_FAULT_LOST)
		log_warn("refused a peer's Read, Write or atomic: %s",
			 diagnosis_take_reason("its target is not aligned"));
	/* The peer must find nothing under way when it sees the fault. */
	shm_settle(link);
	link->fault = fault;
	publish_receipt(link, SHM_POLLING);
	wake_peer(link, SHM_POLLING);
}

/* What the sender is to report for each fault. */
static const enum wv_cause fault_causes[] = {
	[SHM_FAULT_NONE] = CAUSE_PEER_GONE,
	[SHM_FAULT_NO_RECEIVE] = CAUSE_PEER_HAS_NO_RECEIVE,
	[SHM_FAULT_TOO_LONG] = CAUSE_PEER_RECEIVE_TOO_SHORT,
	[SHM_FAULT_OTHER] = CAUSE_REMOTE_FAULT,
	[SHM_FAULT_ACCESS] = CAUSE_REMOTE_ACCESS,
	[SHM_FAULT_READ_REVOKED] = CAUSE_REMOTE_ACCESS,
	[SHM_FAULT_MISALIGNED] = CAUSE_PEER_RECEIVE_TOO_SHORT, /* both are an invalid request */
	[SHM_FAULT_LOST] = CAUSE_LOCAL_PROTECTION,
};

/*
 * Whether to put off a refusal, so that the Reads before it succeed. Not while this side reads too:
 * the peer might be waiting in the same way.
 */
static bool must_answer_first(const struct shm_link *link)
{
	return link->peer_reads && !link->own_reads;
}

static bool has_receive(struct soft_qp *qp)
{
	const enum soft_readiness readiness = soft_find_receive(qp);

	if (unlikely(readiness == SOFT_NO_RECEIVE) && !must_answer_first(link_of(qp)))
		shm_refuse(link_of(qp), SHM_FAULT_NO_RECEIVE);
	return readiness == SOFT_READY;
}

static bool refuse_and_fail(struct soft_qp *qp, enum shm_fault fault)
{
	if (!must_answer_first(link_of(qp))) {
		shm_refuse(link_of(qp), fault);
		soft_qp_fail(qp);
	}
	diagnosis_take_reason(NULL);
	return false;
}

static uint32_t form_of(uint32_t flags)
{
	return flags & (SHM_SLOT_KIND_MASK | SHM_SLOT_IMMEDIATE);
}

/* Counts a part towards the oldest receive, which the last one completes. */
static enum wv_cause count_received(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
				    struct part part)
{
	const uint32_t size = qp->received + part.size;
	const bool is_write = (flags & SHM_SLOT_KIND_MASK) == SHM_SLOT_WRITE;
	const struct soft_marks marks = {
		.is_solicited = flags & SHM_SLOT_SOLICITED,
		.is_write = is_write,
		.has_immediate = flags & SHM_SLOT_IMMEDIATE,
		.invalidates = !is_write && (flags & SHM_SLOT_INVALIDATE),
		.immediate = load_once(slot->immediate),
		.key = load_once(slot->key),
	};

	link_of(qp)->message_form = form_of(flags);
	link_of(qp)->message_left = part.remaining - part.size;
	qp->received = part.size == part.remaining ? 0 : size;
	return part.size == part.remaining ? soft_finish_receive(qp, size, &marks) : CAUSE_OK;
}

static enum wv_cause copy_in(struct soft_qp *qp, const struct wv_queue *queue, uint32_t offset,
			     struct part part)
{
	return soft_copy_in(qp, queue, offset, part.data, part.data ? part.size : 0,
			    part.remaining);
}

/* Each `take` returns whether the slot is consumed. */

static bool take_send(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
		      struct part part)
{
	struct wv_queue *queue = &qp->base.receives;
	struct shm_link *link = link_of(qp);

	/* The Reads before it may be of the window that it closes. */
	if (!has_receive(qp) || (unlikely(flags & SHM_SLOT_INVALIDATE) && must_answer_first(link)))
		return false;

	enum wv_cause cause = copy_in(qp, queue, qp->received, part);
	if (likely(!cause))
		cause = count_received(qp, slot, flags, part);
	if (likely(!cause))
		return true;
	if (!must_answer_first(link)) {
		shm_refuse(link,
			   cause == CAUSE_RECEIVE_TOO_SHORT ? SHM_FAULT_TOO_LONG : SHM_FAULT_OTHER);
		soft_fail_request(queue, cause);
	}
	diagnosis_take_reason(NULL);
	return false;
}

static bool take_response(struct soft_qp *qp, struct part part)
{
	struct wv_queue *sends = &qp->base.sends;

	/* The slot has acknowledged all that came before its Read, which is then the oldest. */
	complete_acknowledged(qp, true);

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
			link_of(qp)->reads_may_defer = false;
		complete_acknowledged(qp, true);
	}
	return true;
}

static bool take_write(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags,
		       struct part part)
{
	const struct wv_sge range = range_of(slot, part.remaining);

	/* All that is left is checked, so a bad Write changes no byte. */
	if (range.size && !key_allows(&qp->keys[KEYS_REMOTE_WRITE], &range))
		return refuse_and_fail(qp, SHM_FAULT_ACCESS);
	if (unlikely(flags & SHM_SLOT_IMMEDIATE) && !has_receive(qp))
		return false;
	if (likely(part.data) && unlikely(!payload_place(range.start, part.data, part.size)))
		return refuse_and_fail(qp, SHM_FAULT_ACCESS);
	if (unlikely(flags & SHM_SLOT_IMMEDIATE))
		count_received(qp, slot, flags, part);
	else if (part.size && part.size == part.remaining)
		shm_note_access(qp, &qp->keys[KEYS_REMOTE_WRITE], true);
	return true;
}

/* Turns the range into the answer. */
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
		return refuse_and_fail(qp, cause == CAUSE_REMOTE_ACCESS ? SHM_FAULT_ACCESS
									: SHM_FAULT_MISALIGNED);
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
		return refuse_and_fail(qp, SHM_FAULT_ACCESS);
	if (kind != SHM_SLOT_READ && !do_atomic(qp, slot, kind, &range))
		return false;
	if (kind == SHM_SLOT_READ && size)
		shm_note_access(qp, &qp->keys[KEYS_REMOTE_READ], false);
	link->peer_read_ranges[place] = range;
	link->answers[place] = kind != SHM_SLOT_READ	    ? ANSWER_ATOMIC
			       : flags & SHM_SLOT_MAY_DEFER ? ANSWER_MAY_DEFER
							    : ANSWER_COPIED;
	link->peer_reads++;
	return true;
}

static bool take(struct soft_qp *qp, const struct shm_slot *slot, uint32_t flags, struct part part)
{
	const enum shm_slot_kind kind = flags & SHM_SLOT_KIND_MASK;

	if (kind == SHM_SLOT_RESPONSE)
		return take_response(qp, part);
	if (qp->received && (form_of(flags) != link_of(qp)->message_form ||
			     part.remaining != link_of(qp)->message_left))
		return end_for_violation(qp);
	if (kind == SHM_SLOT_SEND || kind == SHM_SLOT_MARKED_SEND)
		return take_send(qp, slot, flags, part);
	link_of(qp)->base.served_one_sided = true;
	return kind == SHM_SLOT_WRITE ? take_write(qp, slot, flags, part)
				      : take_read(qp, slot, flags, part.remaining);
}

/* The sender's program has unmapped the fragment, so the request that it belongs to fails. */
static __attribute__((cold)) bool take_lost(struct soft_qp *qp, enum shm_slot_kind kind)
{
	struct wv_queue *sends = &qp->base.sends;

	complete_acknowledged(qp, true);
	if (kind != SHM_SLOT_RESPONSE) {
		if (!must_answer_first(link_of(qp)))
			shm_refuse(link_of(qp), SHM_FAULT_LOST);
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

	if (remaining > slot_capacity(kind) && !wants_response) {
		const uint32_t offset = load_once(slot->fragment.offset);

		part.size = load_once(slot->fragment.size);
		if (part.size > remaining || !fits_bulk(offset, part.size))
			return end_for_violation(qp);
		/* The flags may be those of a fragment that has just been settled. */
		atomic_thread_fence(memory_order_acquire);
		part.data = is_placed ? NULL : link->in_bulk + offset;
		is_lost = !is_placed && (load_once(slot->flags) & SHM_SLOT_LOST);
	}
	if (unlikely(!acknowledge(qp, load_once(slot->consumed), true)))
		return end_for_violation(qp);
	if (unlikely(is_lost))
		return take_lost(qp, kind);
	if (unlikely(!take(qp, slot, flags, part)))
		return false;
	link->consumed++;
	/* At once: so the two copies of a long message overlap, and a later Write cannot spoil a
	 * Read. */
	if (unlikely(wants_response)) {
		shm_respond(qp);
	} else if (unlikely(part.size == SHM_FRAGMENT_SIZE)) {
		shm_time_fragment(link);
		publish_receipt(link, kind == SHM_SLOT_SEND || part.size == remaining ? SHM_POLLING
										      : SHM_ALERT);
	}
	return true;
}

static bool consume_deferred(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	struct shm_link *link = link_of(qp);

	/* These make the request that it fills the oldest of its queue. */
	if (!acknowledge(qp, load_once(slot->consumed), true))
		return end_for_violation(qp);
	complete_acknowledged(qp, true);
	if ((flags & SHM_SLOT_KIND_MASK) == SHM_SLOT_SEND && !has_receive(qp))
		return false;

	int32_t placed = shm_pull(qp);
	if (!placed)
		return consume_slot(qp, slot, flags, false);
	for (; placed > 0 && !qp->base.failed; placed--) {
		slot = &link->in_slots[link->consumed % SHM_SLOTS];
		if (!consume_slot(qp, slot, load_once(slot->flags), true))
			break;
	}
	return !placed;
}

static out_of_line bool consume_any(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	return unlikely((flags & SHM_SLOT_DEFERRED) || link_of(qp)->shared_slots)
		       ? consume_deferred(qp, slot, flags)
		       : consume_slot(qp, slot, flags, false);
}

/* The commonest slot, with nothing in its way: a whole Send that fits its receive's first element.
 */
static hot_inline bool consume_short_send(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	struct wv_queue *queue = &qp->base.receives;
	const uint32_t position = queue->completed;
	const struct wv_sge *sge = wv_queue_sges(queue, position);
	const uint32_t size = load_once(slot->remaining);

	if (unlikely((flags & SHM_SLOT_KIND_MASK) != SHM_SLOT_SEND || qp->received ||
		     position == queue->posted ||
		     !fits_first_element(&qp->keys[KEYS_LOCAL_WRITE],
					 wv_queue_request(queue, position), sge, size)) ||
	    unlikely(!acknowledge(qp, load_once(slot->consumed), true)))
		return false;
	copy_short(sge->start, slot->data, size);
	wv_queue_complete(queue, CAUSE_OK, size, flags & SHM_SLOT_SOLICITED);
	link_of(qp)->consumed++;
	return true;
}

/* More of the same, as far as they acknowledge nothing new, and the poll has room. */
static out_of_line void consume_run(struct soft_qp *qp, struct wv_reader *reader)
{
	struct wv_queue *queue = &qp->base.receives;
	struct shm_link *link = link_of(qp);
	const struct key_cache keys = qp->keys[KEYS_LOCAL_WRITE];
	const struct shm_slot *slots = link->in_slots;
	const uint32_t acknowledged = link->acknowledged;
	struct wv_result *next = reader->next;
	uint32_t position = queue->completed;
	uint32_t consumed = link->consumed;

	for (const uint32_t end = position + MIN(queue->posted - position, wv_reader_room(reader));
	     position != end; position++, consumed++) {
		const struct shm_slot *slot = &slots[consumed % SHM_SLOTS];
		const struct wv_request *request = wv_queue_request(queue, position);
		const struct wv_sge *sge = wv_queue_sges(queue, position);

		if (atomic_load(&slot->sequence) != consumed + 1)
			break;

		const uint32_t size = load_once(slot->remaining);
		if (load_once(slot->flags) != SHM_SLOT_SEND ||
		    (int32_t)(load_once(slot->consumed) - acknowledged) > 0 ||
		    !fits_first_element(&keys, request, sge, size))
			break;
		copy_short(sge->start, slot->data, size);
		*next++ = wv_result_of(request, qp->base.context, 0, size);
	}
	link->streak += consumed - link->consumed;
	link->consumed = consumed;
	wv_queue_end_run(queue, reader, next, position);
}

/*
 * A reader that keeps up with a stream takes each line just before the writer needs it, and so
 * holds the writer to one message for each trip of a line. Hanging back lets it get ahead.
 */
static void let_writer_get_ahead(struct shm_link *link)
{
	const uint32_t pauses = link->claims_by_store ? BATCHED_STREAM_PAUSES : STREAM_PAUSES;

	link->streak = STREAM_SLOTS - 1;
	for (uint32_t i = 0; i < pauses; i++)
		cpu_relax();
}

static hot_inline void consume(struct soft_qp *qp, bool thorough)
{
	struct shm_link *link = link_of(qp);
	const uint32_t first = link->consumed;
	const bool is_checked = thorough && payload_is_checked();

	/* One lap takes all that was there on entry. Later slots bring their own wake-up. */
	while (link->consumed - first < SHM_SLOTS && likely(!qp->base.failed && !link->fault)) {
		struct shm_slot *slot = &link->in_slots[link->consumed % SHM_SLOTS];

		if (atomic_load(&slot->sequence) != link->consumed + 1) {
			if (unlikely(link->streak >= STREAM_SLOTS) && !thorough)
				let_writer_get_ahead(link);
			break;
		}

		const uint32_t flags = load_once(slot->flags);
		/* An answer is likely. Its line can travel while the application makes it. */
		if (flags & SHM_SLOT_ALONE)
			claim_by_prefetch(link, link->sent);
		if (unlikely(is_checked || !consume_short_send(qp, slot, flags))) {
			if (!consume_any(qp, slot, flags))
				break;
		} else if (!(flags & SHM_SLOT_ALONE) && wv_queue_reader(&qp->base.receives)) {
			consume_run(qp, qp->base.reader);
		}
		/* Only now, or the stores of the result would queue up behind it. */
		if (link->claims_by_store && (flags & SHM_SLOT_ALONE) && has_slot(link))
			claim_by_store(link, link->sent);
		link->streak = flags & SHM_SLOT_ALONE ? 1 : link->streak + 1;
		/* After a lone one, the miss on the next slot can wait for the next poll. */
		if (!thorough &&
		    ((flags & SHM_SLOT_ALONE) || wv_queue_reader_is_full(&qp->base.receives)))
			break;
	}
	if (link->consumed != first)
		publish_receipt(link, SHM_POLLING);
}

static __attribute__((cold)) void fail_outstanding(struct soft_qp *qp, uint64_t fault)
{
	struct wv_queue *sends = &qp->base.sends;

	/* Responses that came before the fault still count. */
	complete_acknowledged(qp, true);
	consume(qp, true);
	if (qp->base.failed)
		return;

	/* The fault is of the first request that the peer did not take. It answers no more Reads.
	 */
	while (fault && fault != SHM_FAULT_READ_REVOKED && sends->completed != sends->issued &&
	       is_acknowledged(link_of(qp), wv_queue_request(sends, sends->completed)))
		wv_queue_complete(sends, CAUSE_FLUSHED, 0, false);
	if (sends->completed != sends->posted)
		soft_fail_request(sends, fault < ARRAY_SIZE(fault_causes) ? fault_causes[fault]
									  : CAUSE_REMOTE_FAULT);
}

static void read_receipt(struct soft_qp *qp, bool thorough)
{
	struct shm_link *link = link_of(qp);
	const uint64_t receipt = atomic_load(&link->peer_status->receipt);

	link->polls_since_receipt = 0;
	if (unlikely(!acknowledge(qp, (uint32_t)receipt, thorough)))
		end_for_violation(qp);
	else if (unlikely(receipt >> 32 || link->peer_gone))
		fail_outstanding(qp, receipt >> 32);
}

void shm_catch_up(struct soft_qp *qp)
{
	const uint64_t receipt = atomic_load(&link_of(qp)->peer_status->receipt);

	assert_spin_held(&qp->base.lock);
	if (!(receipt >> 32) && acknowledge(qp, (uint32_t)receipt, true))
		complete_acknowledged(qp, true);
}

void shm_send_disconnect_if_due(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	assert_spin_held(&qp->base.lock);
	if (link->disconnect_pending && qp->base.sends.issued == qp->base.sends.posted &&
	    (!link->own_reads || qp->base.failed)) {
		link->disconnect_pending = false;
		shm_settle(link);
		shm_send_signal(link->socket, SHM_DISCONNECT);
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

/* Polls skip this unless has_chores, in turn.c, knows of the work. */
out_of_line bool shm_progress_any(struct soft_qp *qp, bool thorough)
{
	struct shm_link *link = link_of(qp);
	const struct wv_queue *sends = &qp->base.sends;
	const uint32_t before = link->consumed + link->acknowledged;

	assert_spin_held(&qp->base.lock);
	if (link->owed_wake_up)
		wake_peer(link, link->owed_wake_up);
	if (link->has_results_left)
		complete_acknowledged(qp, thorough);
	consume(qp, thorough);

	const uint32_t in_flight = link->sent - link->acknowledged;
	if (!(in_flight | link->own_reads))
		link->polls_since_receipt = 0;
	else if (likely(!qp->base.failed) && !link->has_results_left &&
		 (thorough || wants_receipt(qp, in_flight)))
		read_receipt(qp, thorough);

	if (sends->issued != sends->posted || link->peer_reads)
		fill_ring(qp);
	if (unlikely(link->deferred_count))
		shm_tend_deferred(link);
	if (unlikely(link->polls_to_trial) && !--link->polls_to_trial)
		shm_try_ring_again(link);
	if (unlikely(link->disconnect_pending))
		shm_send_disconnect_if_due(qp);
	if (unlikely(thorough) && link->owed_wake_up)
		wake_peer(link, link->owed_wake_up);
	return link->consumed + link->acknowledged != before;
}
