/*
 * The shm data path: a single-producer ring each way.
 *
 * The peer can write anything into the segment at any time. Each field is therefore loaded once,
 * and checked against private counts before it is used.
 *
 * No wake-up is lost: a side publishes and then reads `awake`, while its peer clears `awake` and
 * then reads what was published, each with a full fence between. Under a lease the publisher may
 * owe its fence, and repeat the read behind it: at its next poll, or when the lease ends.
 */
#include "compat/log.h"
#include "wv/soft/shm/shm.h"

/*
 * Reading the receipt takes its line from the peer, which then stalls on its next store. While
 * only one message is out, its answer probably brings the acknowledgement anyway.
 */
#define POLLS_PER_RECEIPT 64

/* Far enough ahead that the receiver is not spinning on that slot. */
#define PREFETCH_SLOTS 4

/* This many slots in a row, with nothing sent back, are a stream. */
#define STREAM_SLOTS 8
#define STREAM_PAUSES 48

#define load_once(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define store_once(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static struct shm_link *link_of(const struct soft_qp *qp)
{
	return container_of(qp->link, struct shm_link, base);
}

static inline void wake_peer_unfenced(struct shm_link *link)
{
	link->owes_fence = true;
	if (unlikely(!load_once(link->peer_status->awake)) &&
	    !atomic_exchange(&link->peer_status->awake, 1))
		shm_send_signal(link->socket, SHM_WAKE_UP);
}

/* A fence apart from the store: an exchange would let a spinning reader take the line midway. */
static inline void wake_peer(struct shm_link *link)
{
	atomic_thread_fence(memory_order_seq_cst);
	wake_peer_unfenced(link);
	link->owes_fence = false;
}

/* Both progress threads then see the end of the socket, and report a disconnect. */
static void end_for_violation(struct soft_qp *qp)
{
	log_error("an shm peer broke the protocol; closing its connection");
	soft_qp_fail(qp);
	shutdown(link_of(qp)->socket, SHUT_RDWR);
}

/* Where a fragment would start, as a free-running count. Fragments do not wrap. */
static uint32_t bulk_start(const struct shm_link *link, uint32_t size)
{
	const uint32_t to_end = SHM_BULK_SIZE - link->bulk_head % SHM_BULK_SIZE;

	return size <= to_end ? link->bulk_head : link->bulk_head + to_end;
}

static bool fill_fragment(struct soft_qp *qp, const struct wv_request *request,
			  const struct wv_sge *sges, struct shm_slot *slot, uint32_t size)
{
	struct shm_link *link = link_of(qp);
	const uint32_t start = bulk_start(link, size);
	const uint32_t end = start + roundup(size, SHM_CACHE_LINE);

	if (end - link->bulk_tail > SHM_BULK_SIZE ||
	    !soft_gather(qp, request, sges, link->request_offset,
			 link->out_bulk + start % SHM_BULK_SIZE, size))
		return false;
	link->bulk_head = end;
	store_once(slot->fragment.offset, start % SHM_BULK_SIZE);
	store_once(slot->fragment.size, size);
	return true;
}

static inline void claim_slot(const struct shm_link *link, uint32_t ahead)
{
	__builtin_prefetch(&link->out_slots[(link->sent + ahead) % SHM_SLOTS], 1);
}

static bool issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct soft_qp *qp = to_soft_qp(base);
	struct shm_link *link = link_of(qp);

	if (unlikely(link->peer_gone)) {
		if (base->sends.completed == base->sends.issued)
			soft_fail_request(&base->sends, CAUSE_PEER_GONE);
		return false;
	}
	do {
		struct shm_slot *slot = &link->out_slots[link->sent % SHM_SLOTS];
		const uint32_t remaining = request->size - link->request_offset;
		const uint32_t size = MIN(remaining, SHM_FRAGMENT_SIZE);

		if (unlikely(link->sent - link->acknowledged == SHM_SLOTS))
			return false;
		if (!(size <= SHM_SLOT_DATA ? soft_gather(qp, request, sges, link->request_offset,
							  slot->data, size)
					    : fill_fragment(qp, request, sges, slot, size)))
			return false;

		store_once(slot->consumed, link->consumed);
		store_once(slot->remaining, remaining);
		store_once(slot->flags,
			   (request->flags & REQUEST_SOLICIT ? SHM_SLOT_SOLICITED : 0U) |
				   (link->sent == link->acknowledged ? SHM_SLOT_ALONE : 0U));
		atomic_store_explicit(&slot->sequence, link->sent + 1, memory_order_release);
		/* A fence waits for the slot's line. Without it, a stream's lines travel together.
		 */
		if (link->sent - link->acknowledged >= STREAM_SLOTS && qp->leased)
			wake_peer_unfenced(link);
		else
			wake_peer(link);

		link->bulk_head_after[link->sent++ % SHM_SLOTS] = link->bulk_head;
		link->request_offset += size;
		if (link->sent - link->acknowledged > 1)
			claim_slot(link, PREFETCH_SLOTS);
	} while (link->request_offset != request->size);

	link->request_offset = 0;
	link->streak = 0;
	request->end_slot = link->sent;
	return true;
}

static bool complete_sends(struct soft_qp *qp, uint32_t consumed)
{
	struct shm_link *link = link_of(qp);
	struct wv_queue *sends = &qp->base.sends;

	if (unlikely(consumed - link->acknowledged > link->sent - link->acknowledged))
		return false;

	link->acknowledged = consumed;
	link->bulk_tail = link->bulk_head_after[(consumed - 1) % SHM_SLOTS];
	while (sends->completed != sends->issued &&
	       (int32_t)(consumed - wv_queue_request(sends, sends->completed)->end_slot) >= 0)
		wv_queue_complete(sends, CAUSE_OK, 0, false);
	return true;
}

/* Completes the sends that the peer has consumed. False if it claims the impossible. */
static hot_inline bool acknowledge(struct soft_qp *qp, uint32_t consumed)
{
	/* The slots and the receipt both carry the count, so one of them may lag. */
	return (int32_t)(consumed - link_of(qp)->acknowledged) <= 0 || complete_sends(qp, consumed);
}

/* Leaves the fence for the next call, to keep it out from between a message and its answer. */
static void publish_receipt(struct shm_link *link, enum shm_fault fault)
{
	atomic_store_explicit(&link->own_status->receipt, (uint64_t)fault << 32 | link->consumed,
			      memory_order_release);
	wake_peer_unfenced(link);
}

static enum shm_fault fault_from_cause(enum wv_cause cause)
{
	if (cause == CAUSE_PEER_HAS_NO_RECEIVE)
		return SHM_FAULT_NO_RECEIVE;
	return cause == CAUSE_PEER_RECEIVE_TOO_SHORT ? SHM_FAULT_TOO_LONG : SHM_FAULT_OTHER;
}

static enum wv_cause cause_from_fault(uint64_t fault)
{
	if (fault == SHM_FAULT_NO_RECEIVE)
		return CAUSE_PEER_HAS_NO_RECEIVE;
	return fault == SHM_FAULT_TOO_LONG ? CAUSE_PEER_RECEIVE_TOO_SHORT : CAUSE_REMOTE_FAULT;
}

/* Returns whether the slot was consumed. */
static inline bool consume_slot(struct soft_qp *qp, struct shm_slot *slot, uint32_t flags)
{
	struct shm_link *link = link_of(qp);
	const uint32_t remaining = load_once(slot->remaining);
	const bool is_fragment = remaining > SHM_SLOT_DATA;
	const uint32_t offset = is_fragment ? load_once(slot->fragment.offset) : 0;
	const uint32_t size = is_fragment ? load_once(slot->fragment.size) : remaining;

	if (unlikely(size > MIN(remaining, SHM_FRAGMENT_SIZE) || offset > SHM_BULK_SIZE - size ||
		     !acknowledge(qp, load_once(slot->consumed)))) {
		end_for_violation(qp);
		return false;
	}

	const enum wv_cause cause =
		soft_receive(qp, is_fragment ? link->in_bulk + offset : slot->data, size, remaining,
			     flags & SHM_SLOT_SOLICITED);
	if (unlikely(cause)) {
		link->refusing = true;
		publish_receipt(link, fault_from_cause(cause));
		return false;
	}
	link->consumed++;
	/* Frees the space at once, so that the two copies of a long message overlap. */
	if (size == SHM_FRAGMENT_SIZE)
		publish_receipt(link, SHM_FAULT_NONE);
	return true;
}

/*
 * A reader that keeps up with a stream takes each line just before the writer needs it, and so
 * holds the writer to one message for each trip of a line. Hanging back lets it get ahead.
 */
static void let_writer_get_ahead(struct shm_link *link)
{
	link->streak = STREAM_SLOTS - 1;
	for (uint32_t i = 0; i < STREAM_PAUSES; i++)
		cpu_relax();
}

static inline void consume(struct soft_qp *qp, bool thorough)
{
	struct shm_link *link = link_of(qp);
	const uint32_t first = link->consumed;

	/* One lap takes all that was there on entry. Later slots bring their own wake-up. */
	while (link->consumed - first < SHM_SLOTS) {
		struct shm_slot *slot = &link->in_slots[link->consumed % SHM_SLOTS];

		if (atomic_load(&slot->sequence) != link->consumed + 1) {
			if (unlikely(link->streak >= STREAM_SLOTS) && !thorough)
				let_writer_get_ahead(link);
			break;
		}

		const uint32_t flags = load_once(slot->flags);
		/* An answer is likely. Its line can travel while the application makes it. */
		if (flags & SHM_SLOT_ALONE)
			claim_slot(link, 0);
		if (unlikely(!consume_slot(qp, slot, flags)))
			return;
		/* The next slot is in the peer's cache. Missing on it can wait for the next poll.
		 */
		if (flags & SHM_SLOT_ALONE) {
			link->streak = 0;
			if (!thorough)
				break;
		}
		link->streak++;
		if (!thorough && wv_queue_reader_is_full(&qp->base.receives))
			break;
	}
	if (link->consumed != first)
		publish_receipt(link, SHM_FAULT_NONE);
}

static void read_receipt(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);
	const uint64_t receipt = atomic_load(&link->peer_status->receipt);

	link->polls_since_receipt = 0;
	if (unlikely(!acknowledge(qp, (uint32_t)receipt)))
		end_for_violation(qp);
	else if (unlikely(receipt >> 32 || link->peer_gone) && link->acknowledged != link->sent)
		soft_fail_request(&qp->base.sends, receipt >> 32 ? cause_from_fault(receipt >> 32)
								 : CAUSE_PEER_GONE);
}

static void send_disconnect_if_due(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	if (link->disconnect_pending && qp->base.sends.issued == qp->base.sends.posted) {
		link->disconnect_pending = false;
		shm_send_signal(link->socket, SHM_DISCONNECT);
	}
}

static bool progress(struct soft_qp *qp, bool thorough)
{
	struct shm_link *link = link_of(qp);
	struct wv_queue *sends = &qp->base.sends;
	const uint32_t before = link->consumed + link->acknowledged;

	if (link->owes_fence)
		wake_peer(link);
	if (likely(!qp->base.failed && !link->refusing))
		consume(qp, thorough);

	const uint32_t in_flight = link->sent - link->acknowledged;
	if (in_flight && likely(!qp->base.failed) &&
	    (thorough || in_flight > 1 || ++link->polls_since_receipt >= POLLS_PER_RECEIPT))
		read_receipt(qp);
	else if (!in_flight)
		link->polls_since_receipt = 0;

	if (sends->issued != sends->posted)
		wv_queue_resume(sends);
	if (unlikely(link->disconnect_pending))
		send_disconnect_if_due(qp);
	if (unlikely(thorough) && link->owes_fence)
		wake_peer(link);
	return link->consumed + link->acknowledged != before;
}

static void want_wakeups(struct soft_qp *qp, bool wanted)
{
	atomic_store(&link_of(qp)->own_status->awake, !wanted);
}

static void failed(struct soft_qp *qp)
{
	shm_send_signal(link_of(qp)->socket, SHM_QP_FAILED);
	send_disconnect_if_due(qp);
}

void shm_link_init(struct shm_link *link, struct shm_segment *segment, enum shm_side side)
{
	static const struct soft_link_ops ops = {
		.issue = issue,
		.progress = progress,
		.want_wakeups = want_wakeups,
		.failed = failed,
	};
	const enum shm_side peer = side == SHM_ACTIVE ? SHM_PASSIVE : SHM_ACTIVE;

	link->base.ops = &ops;
	link->segment = segment;
	link->own_status = &segment->status[side];
	link->peer_status = &segment->status[peer];
	link->out_slots = segment->slots[side];
	link->in_slots = segment->slots[peer];
	link->out_bulk = segment->bulk[side];
	link->in_bulk = segment->bulk[peer];
}
