/* The send side of shm: filling the outgoing ring with requests, and with responses to Reads. */
#include "wv/soft/shm/tx.h"

#include "wv/core/objects/post.h"
#include "wv/soft/common/poll.h"
#include "wv/soft/common/qp.h"
#include "wv/soft/shm/import.h"
#include "wv/soft/shm/rendezvous_tx.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/rx.h"

/* From this many slots in flight, the traffic counts as a stream, which may put off its fences. */
#define STREAM_SLOTS 8

/*
 * A stream prefetches this many slots ahead, where the receiver is not spinning. That nearly
 * doubles the rate of 8-byte Sends when the cores are far apart.
 */
#define PREFETCH_SLOTS 4

enum fill_result {
	FILLED,
	IN_RENDEZVOUS,
	NO_ROOM,
	BAD_KEY
};

/* A source is the part of a message that has yet to be sent. */
struct source {
	struct key_cache *keys; /* NULL for inline data */
	const struct wv_sge *sges;
	uint32_t offset;
	uint32_t remaining;
	bool may_rendezvous;
};

static struct shm_slot *next_slot(const struct shm_link *link)
{
	return &link->out_slots[link->sent % SHM_SLOTS];
}

/* Returns where a fragment would start, as a free-running count. Fragments do not wrap. */
static uint32_t bulk_start(const struct shm_link *link, uint32_t size)
{
	const uint32_t to_end = SHM_BULK_SIZE - link->bulk_head % SHM_BULK_SIZE;

	return size <= to_end ? link->bulk_head : link->bulk_head + to_end;
}

/* Returns NULL if the bulk ring has no room. */
static hot_inline uint8_t *place_fragment(struct shm_link *link, uint32_t size)
{
	const uint32_t start = bulk_start(link, size);

	if (start + roundup(size, SHM_CACHE_LINE) - link->bulk_tail > SHM_BULK_SIZE)
		return NULL;
	return link->out_bulk + start % SHM_BULK_SIZE;
}

static hot_inline void commit_fragment(struct shm_link *link, uint32_t size)
{
	const uint32_t start = bulk_start(link, size);

	link->bulk_head = start + roundup(size, SHM_CACHE_LINE);
	store_once(next_slot(link)->fragment.offset, start % SHM_BULK_SIZE);
	store_once(next_slot(link)->fragment.size, size);
}

static enum fill_result copy_fragment(struct shm_link *link, struct source source, uint32_t size)
{
	uint8_t *place = place_fragment(link, size);

	if (!place)
		return NO_ROOM;
	if (!sges_copy(source.keys, COPY_FROM_SGES, source.sges, source.offset, place, size))
		return BAD_KEY;
	commit_fragment(link, size);
	return FILLED;
}

/* Only a fragment that is contiguous in memory can be a rendezvous fragment. */
static enum fill_result fill_fragment(struct shm_link *link, struct source source)
{
	const uint32_t size = MIN(source.remaining, SHM_FRAGMENT_SIZE);
	struct iovec parts[WV_MAX_SGES];
	uint32_t count;

	if (!source.may_rendezvous || !link->goes_direct || link->nak ||
	    !sges_map(source.keys, source.sges, source.offset, size, parts, &count) || count != 1)
		return copy_fragment(link, source, size);
	return shm_rendezvous_add(link, parts[0].iov_base, size, (uint32_t)source.keys->key)
		       ? IN_RENDEZVOUS
		       : NO_ROOM;
}

/* Puts up to SHM_FRAGMENT_SIZE bytes into the next slot, or into a fragment that it points to. */
static hot_inline enum fill_result fill_slot(struct shm_link *link, enum shm_slot_kind kind,
					     struct source source)
{
	if (unlikely(!has_slot(link)))
		return NO_ROOM;
	if (source.remaining > shm_slot_capacity(kind))
		return fill_fragment(link, source);
	return sges_copy(source.keys, COPY_FROM_SGES, source.sges, source.offset,
			 next_slot(link)->data, source.remaining)
		       ? FILLED
		       : BAD_KEY;
}

/*
 * Makes the slot visible to the peer, and returns whether the fence is due now. Without fences, a
 * stream's cache lines travel together.
 */
static hot_inline bool show_slot(const struct soft_qp *qp, struct shm_link *link,
				 struct shm_slot *slot, uint32_t flags, uint32_t remaining)
{
	const uint32_t position = link->sent;
	const uint32_t in_flight = position - link->acknowledged;

	store_once(slot->consumed, link->consumed);
	store_once(slot->remaining, remaining);
	store_once(slot->flags, flags | (in_flight ? 0U : SHM_SLOT_ALONE));
	atomic_store_explicit(&slot->sequence, position + 1, memory_order_release);

	link->bulk_head_after[position % SHM_SLOTS] = link->bulk_head;
	link->sent = position + 1;
	link->expects_answer = link->has_received && !in_flight;
	link->has_received = false;
	if (in_flight)
		__builtin_prefetch(&link->out_slots[(link->sent + PREFETCH_SLOTS) % SHM_SLOTS], 1);
	return in_flight < STREAM_SLOTS || !qp->in_poll_mode;
}

static void publish_slot(struct soft_qp *qp, enum shm_slot_kind kind, uint32_t flags,
			 uint32_t remaining)
{
	struct shm_link *link = link_of(qp);
	const enum shm_notify_level needed = is_one_sided(kind) ? SHM_DISARMED : SHM_ARMED_FOR_RMA;

	if (show_slot(qp, link, next_slot(link), kind | flags, remaining))
		wake_peer(link, needed);
	else
		wake_peer_unfenced(link, needed);
}

static void set_slot_target(struct shm_link *link, const union wv_operand *operand, uint32_t offset)
{
	store_once(next_slot(link)->address, operand->remote.address + offset);
	store_once(next_slot(link)->key, operand->remote.key);
	store_once(next_slot(link)->immediate, operand->remote.immediate);
}

static uint32_t rendezvous_flag_of(enum fill_result result)
{
	return result == IN_RENDEZVOUS ? SHM_SLOT_RENDEZVOUS : 0U;
}

static bool is_rendezvous(enum shm_slot_kind kind, uint32_t size,
			  enum shm_rendezvous_mode of_receiver)
{
	const uint32_t allowed =
		of_receiver == SHM_RENDEZVOUS_WANTED ? SHM_ALLOWS(SHM_RENDEZVOUS) : 0;

	return shm_select_protocol(kind, size, allowed) == SHM_RENDEZVOUS;
}

static bool issue_data(struct soft_qp *qp, const struct wv_request *request,
		       const struct wv_sge *sges, enum shm_slot_kind kind)
{
	struct shm_link *link = link_of(qp);
	struct source source = {
		.keys = request->flags & REQUEST_INLINE ? NULL : &qp->keys[KEYS_LOCAL_READ],
		.sges = sges,
		.offset = link->request_offset,
		.remaining = request->size - link->request_offset,
		.may_rendezvous = !(request->flags & (REQUEST_INLINE | REQUEST_IMM_OR_INV)) &&
				  is_rendezvous(kind, request->size,
						load_once(link->peer_status->rendezvous_mode)),
	};
	const uint32_t flags = (request->flags & REQUEST_SOLICIT ? SHM_SLOT_SOLICITED : 0U) |
			       (request->flags & REQUEST_IMMEDIATE ? SHM_SLOT_IMMEDIATE : 0U) |
			       (request->flags & REQUEST_INVALIDATE ? SHM_SLOT_INVALIDATE : 0U);

	for (;;) {
		const enum fill_result result = fill_slot(link, kind, source);

		if (unlikely(result == NO_ROOM || result == BAD_KEY)) {
			link->request_offset = source.offset;
			return result == BAD_KEY && soft_fail_in_order(qp, CAUSE_LOCAL_PROTECTION);
		}
		if (kind != SHM_SLOT_SEND)
			set_slot_target(link, wv_qp_operand(&qp->base, request), source.offset);
		link->base.served_rma |= kind == SHM_SLOT_WRITE && source.offset;
		publish_slot(qp, kind, flags | rendezvous_flag_of(result), source.remaining);
		if (likely(source.remaining <= SHM_FRAGMENT_SIZE))
			break;
		source.offset += SHM_FRAGMENT_SIZE;
		source.remaining -= SHM_FRAGMENT_SIZE;
	}
	link->request_offset = 0;
	return true;
}

static bool issue_read(struct soft_qp *qp, const struct wv_request *request,
		       const struct wv_sge *sges)
{
	const union wv_operand *operand = wv_qp_operand(&qp->base, request);
	struct shm_link *link = link_of(qp);
	const bool may_rendezvous =
		is_rendezvous(SHM_SLOT_READ, request->size, link->rendezvous_mode);
	enum shm_slot_kind kind = SHM_SLOT_READ;

	if (!has_slot(link) || link->own_reads == SHM_MAX_READS)
		return false;
	/* The response needs the SGEs, long after the post has returned. */
	wv_queue_keep_sges(&qp->base.sends, request, sges);
	if (wv_opcode_is_atomic(request->opcode)) {
		kind = request->opcode == OPCODE_FETCH_ADD ? SHM_SLOT_FETCH_ADD
							   : SHM_SLOT_COMPARE_SWAP;
		store_once(next_slot(link)->atomic.operand, operand->remote.operand);
		store_once(next_slot(link)->atomic.swap, operand->remote.swap);
	}
	set_slot_target(link, operand, 0);
	publish_slot(qp, kind, may_rendezvous ? SHM_SLOT_MAY_RENDEZVOUS : 0U, request->size);
	link->reads_may_rendezvous |= may_rendezvous;
	link->own_reads++;
	return true;
}

/*
 * The peer's memory is pulled late for a rendezvous response, when a request behind the Read could
 * have spoiled it. So such a Read fences all later requests but Reads.
 */
static bool is_fenced(const struct shm_link *link, const struct wv_request *request)
{
	return (request->flags & REQUEST_FENCE) ||
	       (link->reads_may_rendezvous && request->opcode != OPCODE_READ);
}

static bool issue_any(struct soft_qp *qp, const struct wv_request *request,
		      const struct wv_sge *sges)
{
	if (link_of(qp)->peer_gone)
		return soft_fail_in_order(qp, CAUSE_PEER_GONE);
	if (link_of(qp)->own_reads && is_fenced(link_of(qp), request))
		return false;
	if (wv_opcode_is_for_window(request->opcode))
		return soft_issue_for_window(qp, request);
	if (link_of(qp)->import_count) {
		const enum shm_direct_result result = shm_issue_direct(qp, request, sges);

		if (result != DIRECT_USE_RING)
			return result == DIRECT_DONE;
	}
	if (wv_opcode_has_response(request->opcode))
		return issue_read(qp, request, sges);
	if (request->opcode == OPCODE_WRITE)
		return issue_data(qp, request, sges, SHM_SLOT_WRITE);
	return issue_data(qp, request, sges,
			  request->flags & REQUEST_IMM_OR_INV ? SHM_SLOT_SEND_IMM_OR_INV
							      : SHM_SLOT_SEND);
}

bool shm_issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct soft_qp *qp = to_soft_qp(base);
	const bool was_idle = !awaits_peer(link_of(qp));
	const bool issued = issue_any(qp, request, sges);

	assert_spin_held(&base->lock);
	request->tag = link_of(qp)->sent;
	/* A thread that waits in Notify knows nothing of this request. */
	if (was_idle && !qp->in_poll_mode && soft_has_pending_notify(base))
		shm_wake_absent_peer(qp);
	return issued;
}

/*
 * While a lone message is on its way, this takes the bulk ring's cache lines for the next message
 * from the peer, which read them last. That saves 16 to 55% of the latency of eager messages.
 */
static void claim_bulk(struct shm_link *link, uint32_t size)
{
	volatile uint8_t *place = place_fragment(link, size);

	for (uint32_t offset = 0; place && offset < size; offset += SHM_CACHE_LINE)
		place[offset] = 0;
}

static out_of_line HRESULT wake_and_unlock(struct soft_qp *qp, uint32_t size)
{
	struct shm_link *link = link_of(qp);

	wake_peer(link, SHM_ARMED_FOR_RMA);
	if (size > SHM_SLOT_DATA && link->sent - link->acknowledged == 1)
		claim_bulk(link, size);
	spin_unlock(&qp->base.lock);
	return 0;
}

/*
 * This is the fast path for posting: a Send of one SGE that is copied at once. It saves about 30%
 * of the latency at 8 bytes.
 */
HRESULT shm_post_fast(struct wv_qp *base, void *context, const struct wv_sge *sge,
		      uint32_t opcode_flags, uint64_t address, uint32_t key)
{
	struct soft_qp *qp = to_soft_qp(base);
	struct wv_queue *sends = &base->sends;

	assert_spin_held(&base->lock);
	if (unlikely((opcode_flags & ~(uint32_t)(REQUEST_SILENT | REQUEST_INLINE)) !=
			     wv_opcode_flags(OPCODE_SEND, 0) ||
		     !wv_queue_is_clear(sends, shm_issue) || !qp->in_poll_mode))
		return wv_post_general(base, context, sge, opcode_flags, address, key);

	struct shm_link *link = link_of(qp);
	struct shm_slot *slot = next_slot(link);
	const uint32_t size = sge->size;
	const enum shm_protocol protocol =
		shm_select_protocol(SHM_SLOT_SEND, size, SHM_ALLOWS(SHM_RENDEZVOUS));
	if (unlikely(protocol == SHM_RENDEZVOUS || link->peer_gone || link->reads_may_rendezvous ||
		     !has_slot(link)) ||
	    unlikely(opcode_flags & REQUEST_INLINE
			     ? size > base->inline_size || !sge->start
			     : !key_is_cached(&qp->keys[KEYS_LOCAL_READ], sge)))
		return wv_post_general(base, context, sge, opcode_flags, 0, 0);

	if (protocol == SHM_INLINE) {
		copy_short(slot->data, sge->start, size);
	} else {
		uint8_t *place = place_fragment(link, size);

		if (unlikely(!place))
			return wv_post_general(base, context, sge, opcode_flags, 0, 0);
		memcpy(place, sge->start, size);
		commit_fragment(link, size);
	}

	const bool needs_fence = show_slot(qp, link, slot, SHM_SLOT_SEND, size);
	wv_queue_add(sends, context, size, wv_opcode_flags(OPCODE_SEND, (uint8_t)opcode_flags), 1)
		->tag = link->sent;
	sends->issued = sends->posted;
	if (needs_fence)
		return wake_and_unlock(qp, size);
	wake_peer_unfenced(link, SHM_ARMED_FOR_RMA);
	spin_unlock(&base->lock);
	return 0;
}

void shm_respond(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	assert_spin_held(&qp->base.lock);
	while (link->peer_reads && !qp->base.failed) {
		struct wv_sge *range = &link->peer_read_ranges[link->oldest_peer_read];
		const enum shm_answer answer = link->answers[link->oldest_peer_read];
		const struct wv_sge word = { &range->start, WV_ATOMIC_SIZE, 0 };
		struct source source = { &qp->keys[KEYS_REMOTE_READ], range, 0, range->size,
					 answer == ANSWER_MAY_RENDEZVOUS &&
						 load_once(link->peer_status->rendezvous_mode) ==
							 SHM_RENDEZVOUS_WANTED };

		if (answer == ANSWER_ATOMIC)
			source = (struct source){ NULL, &word, 0, WV_ATOMIC_SIZE, false };

		const enum fill_result result = fill_slot(link, SHM_SLOT_RESPONSE, source);
		if (result == BAD_KEY) {
			shm_send_nak(link, SHM_NAK_READ_REVOKED);
			soft_qp_enter_error(qp);
		}
		if (result == NO_ROOM || result == BAD_KEY)
			return;
		publish_slot(qp, SHM_SLOT_RESPONSE, rendezvous_flag_of(result), range->size);
		link->base.served_rma = true;
		if (range->size > SHM_FRAGMENT_SIZE) {
			range->start = (uint8_t *)range->start + SHM_FRAGMENT_SIZE;
			range->size -= SHM_FRAGMENT_SIZE;
		} else {
			link->oldest_peer_read = (link->oldest_peer_read + 1) % SHM_MAX_READS;
			link->peer_reads--;
		}
	}
}
