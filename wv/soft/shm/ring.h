/*
 * The shm data path: a single-producer ring each way. It carries a side's requests, and between
 * them the responses to its peer's Reads.
 *
 * The peer can write anything into the segment at any time. Each field is therefore loaded once,
 * and checked against private counts before it is used.
 *
 * No wake-up is lost: a side publishes and then reads `alertness`, while its peer lowers that and
 * then reads what was published, each with a full fence between. Under a lease the publisher may
 * owe its fence, and repeat the read behind it: at its next poll, or when the lease ends.
 */
#ifndef WV_SOFT_SHM_RING_H
#define WV_SOFT_SHM_RING_H

#include "compat/sync.h"
#include "wv/soft/shm/shm.h"

/* This many slots in a row, with nothing sent back, are a stream. */
#define STREAM_SLOTS 8

/*
 * Reading the receipt takes its line from the peer, which then stalls on its next store. While
 * only one message is out, to a peer that answered the last, its answer probably brings the
 * acknowledgement anyway.
 */
#define POLLS_PER_RECEIPT 64

#define load_once(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define store_once(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* ring_out.c */
bool shm_issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);

/* Answers the peer's Reads, as far as there is room. */
void shm_respond(struct soft_qp *qp);

/* turn.c */
bool shm_progress(struct soft_qp *qp, bool thorough);

/* ring_in.c */
bool shm_progress_any(struct soft_qp *qp, bool thorough);
void shm_send_disconnect_if_due(struct soft_qp *qp);

/* Stops consuming, and tells the peer why. */
void shm_refuse(struct shm_link *link, enum shm_fault fault);

/* Completes what the peer has taken, unless it has refused something. */
void shm_catch_up(struct soft_qp *qp);

/* ring_out.c: through the bell if a thread listens to it, or else the socket. */
void shm_wake(struct shm_link *link);

static inline struct shm_link *link_of(const struct soft_qp *qp)
{
	return container_of(qp->link, struct shm_link, base);
}

/* Wakes the peer, unless it is at least as alert as `needed`. */
static inline void wake_peer_unfenced(struct shm_link *link, enum shm_alertness needed)
{
	link->owed_wake_up = MAX(link->owed_wake_up, needed);
	if (unlikely(load_once(link->peer_status->alertness) < needed) &&
	    atomic_exchange(&link->peer_status->alertness, SHM_ALERT) != SHM_ALERT)
		shm_wake(link);
}

/* A fence apart from the store: an exchange would let a spinning reader take the line midway. */
static inline void wake_peer(struct shm_link *link, enum shm_alertness needed)
{
	atomic_thread_fence(memory_order_seq_cst);
	wake_peer_unfenced(link, MAX(link->owed_wake_up, needed));
	link->owed_wake_up = SHM_ASLEEP;
}

/* Leaves the fence for the next call, to keep it out from between a message and its answer. */
static inline void publish_receipt(struct shm_link *link, enum shm_alertness needed)
{
	atomic_store_explicit(&link->own_status->receipt,
			      (uint64_t)link->fault << 32 | link->consumed, memory_order_release);
	wake_peer_unfenced(link, needed);
}

static hot_inline bool wants_receipt(struct soft_qp *qp, uint32_t in_flight)
{
	struct shm_link *link = link_of(qp);

	/* A program that sleeps between its polls would take long to make that many. */
	return in_flight > 1 || !link->was_answered ||
	       ++link->polls_since_receipt >= POLLS_PER_RECEIPT || !load_once(qp->polled);
}

static inline bool has_slot(const struct shm_link *link)
{
	return link->sent - link->acknowledged != SHM_SLOTS;
}

/* Both take the line of an outgoing slot from the peer ahead of its use. */
static inline void claim_by_prefetch(const struct shm_link *link, uint32_t position)
{
	__builtin_prefetch(&link->out_slots[position % SHM_SLOTS], 1);
}

/* The slot must be free. */
static inline void claim_by_store(const struct shm_link *link, uint32_t position)
{
	store_once(link->out_slots[position % SHM_SLOTS].flags, 0);
}

static inline void arm_list(struct shm_far_list *list, uint64_t guard)
{
	store_once(list->guard.start, guard);
	store_once(list->guard.size, 1);
}

/* The caller checks its permission only after this. */
static inline void begin_copy(struct shm_link *link, enum shm_copy_kind kind)
{
	link->copy_mark += SHM_COPY_STEP;
	atomic_store(&link->own_status->copy, link->copy_mark | kind);
}

/* Returns false if the owner of the memory gave up waiting, and may have changed it meanwhile. */
static inline bool end_copy(struct shm_link *link)
{
	return atomic_exchange(&link->own_status->copy, 0);
}

static inline uint32_t slot_capacity(enum shm_slot_kind kind)
{
	return kind == SHM_SLOT_SEND || kind == SHM_SLOT_RESPONSE ? SHM_SLOT_DATA : SHM_WRITE_DATA;
}

static hot_inline bool fits_first_element(const struct key_cache *keys,
					  const struct wv_request *receive,
					  const struct wv_sge *sge, uint32_t size)
{
	return size <= SHM_SLOT_DATA && receive->sge_count && size <= sge->size &&
	       key_is_cached(keys, sge);
}

static inline bool fits_bulk(uint32_t offset, uint32_t size)
{
	return size <= SHM_FRAGMENT_SIZE && offset <= SHM_BULK_AREA_SIZE - size;
}

static inline struct wv_sge range_of(const struct shm_slot *slot, uint32_t size)
{
	return (struct wv_sge){ (void *)(uintptr_t)load_once(slot->address), size,
				load_once(slot->key) };
}

/* Whether the target's application gets no result of it, and so may not be polling. */
static inline bool is_one_sided(enum shm_slot_kind kind)
{
	return kind != SHM_SLOT_SEND && kind != SHM_SLOT_RESPONSE && kind != SHM_SLOT_MARKED_SEND;
}

#endif
