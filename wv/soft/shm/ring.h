/*
 * The shm data path: a single-producer ring each way. It carries a side's requests, and between
 * them the responses to its peer's Reads.
 *
 * The peer can write anything into the segment at any time. Each field is therefore loaded once,
 * and checked against private counts before it is used.
 *
 * No doorbell is lost: a side publishes and then reads its peer's `notify_level`, while the peer
 * lowers that level and then reads what was published, each with a full fence between. In poll mode
 * the publisher may put off its fence, and repeat the read after it: at its next idle poll, or when
 * poll mode ends. That gains a stream of short Sends 12 to 20%.
 */
#ifndef WV_SOFT_SHM_RING_H
#define WV_SOFT_SHM_RING_H

#include "wv/soft/shm/doorbell.h"
#include "wv/soft/shm/link.h"

#define load_once(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define store_once(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static inline struct shm_link *link_of(const struct soft_qp *qp)
{
	return container_of(qp->link, struct shm_link, base);
}

static inline void add_to_counter(const struct shm_link *link, enum netdirect_counter counter,
				  uint64_t amount)
{
	link->qp->base.counters[counter] += amount;
}

static inline void set_rendezvous_mode(struct shm_link *link,
				       enum shm_rendezvous_mode rendezvous_mode)
{
	link->rendezvous_mode = rendezvous_mode;
	store_once(link->own_status->rendezvous_mode, rendezvous_mode);
}

/*
 * Rings the doorbell if the peer's notify level is below `needed`. Without a fence that level may
 * be stale, so the check stays owed until the next wake_peer.
 */
static inline void wake_peer_unfenced(struct shm_link *link, enum shm_notify_level needed)
{
	link->owed_doorbell = MAX(link->owed_doorbell, needed);
	if (unlikely(load_once(link->peer_status->notify_level) < needed))
		shm_ring_doorbell(link);
}

/*
 * The fence is separate from the store that publishes, because an exchange would let a spinning
 * reader take the cache line midway.
 */
static inline void wake_peer(struct shm_link *link, enum shm_notify_level needed)
{
	atomic_thread_fence(memory_order_seq_cst);
	wake_peer_unfenced(link, MAX(link->owed_doorbell, needed));
	link->owed_doorbell = SHM_ARMED;
}

/*
 * The ack's fence is left to a later wake_peer, so that it does not come between a message and its
 * answer.
 */
static inline void publish_ack(struct shm_link *link, enum shm_notify_level needed)
{
	atomic_store_explicit(&link->own_status->ack, (uint64_t)link->nak << 32 | link->consumed,
			      memory_order_release);
	wake_peer_unfenced(link, needed);
}

/* Returns whether a request or a receive of this side cannot go on without the peer. */
static inline bool awaits_peer(const struct shm_link *link)
{
	return (link->sent - link->acknowledged) | link->own_reads | link->qp->received;
}

static inline struct shm_slot *next_in_slot(const struct shm_link *link)
{
	return &link->in_slots[link->consumed % SHM_SLOTS];
}

static inline bool has_incoming_slot(const struct shm_link *link)
{
	return atomic_load(&next_in_slot(link)->sequence) == link->consumed + 1;
}

static inline bool has_slot(const struct shm_link *link)
{
	return link->sent - link->acknowledged != SHM_SLOTS;
}

/*
 * Takes a free slot's cache line from the peer ahead of its use. It stores to the line, since a
 * prefetch might not take it.
 */
static inline void claim_slot(const struct shm_link *link, uint32_t position)
{
	store_once(link->out_slots[position % SHM_SLOTS].flags, 0);
}

static inline void init_remote_iov(struct shm_remote_iov *list, uint64_t guard)
{
	store_once(list->guard.start, guard);
	store_once(list->guard.size, 1);
}

/*
 * Announces a copy to or from the peer's memory. The caller checks its permission only afterwards.
 */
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

static inline bool fits_bulk(uint32_t offset, uint32_t size)
{
	return size <= SHM_FRAGMENT_SIZE && offset <= SHM_BULK_AREA_SIZE - size;
}

static inline struct wv_sge range_of(const struct shm_slot *slot, uint32_t size)
{
	return (struct wv_sge){ (void *)(uintptr_t)load_once(slot->address), size,
				load_once(slot->key) };
}

/* Returns whether the target's program gets no result from such a slot, and so may not poll. */
static inline bool is_one_sided(enum shm_slot_kind kind)
{
	return kind != SHM_SLOT_SEND && kind != SHM_SLOT_RESPONSE &&
	       kind != SHM_SLOT_SEND_IMM_OR_INV;
}

#endif
