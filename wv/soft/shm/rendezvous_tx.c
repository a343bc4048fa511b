/*
 * The sender's side of a rendezvous: leaving fragments in place, for the receiver to pull.
 *
 * Each fragment has a bounce buffer after the bulk ring. So the sender can *bounce* it, by copying
 * it there after all, at any time and with no help from the peer. From then on the receiver treats
 * it as an eager fragment.
 */
#include "wv/soft/shm/rendezvous_tx.h"

#include "compat/util/checked_copy.h"
#include "wv/soft/shm/cma.h"
#include "wv/soft/shm/ring.h"

static struct shm_rendezvous *nth_fragment(struct shm_link *link, uint32_t index)
{
	return &link->rendezvous[(link->oldest_rendezvous + index) % SHM_MAX_RENDEZVOUS];
}

/* Forgets the fragments whose slots come before `position`. Their memory is the program's again. */
static void forget_before(struct shm_link *link, uint32_t position)
{
	while (link->rendezvous_count &&
	       (int32_t)(position - nth_fragment(link, 0)->position) > 0) {
		link->oldest_rendezvous++;
		link->rendezvous_count--;
	}
}

static uint32_t bounce_offset_of(const struct shm_link *link, const struct shm_rendezvous *fragment)
{
	return SHM_BULK_SIZE + (uint32_t)(fragment - link->rendezvous) * SHM_FRAGMENT_SIZE;
}

bool shm_rendezvous_add(struct shm_link *link, const void *start, uint32_t size, uint32_t key)
{
	struct shm_slot *slot = &link->out_slots[link->sent % SHM_SLOTS];

	assert_spin_held(&link->qp->base.lock);
	forget_before(link, link->acknowledged);

	/* A bounced fragment is forgotten, but fills its bounce buffer until the peer's ack. */
	struct shm_rendezvous *fragment = nth_fragment(link, link->rendezvous_count);
	if (fragment->size &&
	    fragment->position - link->acknowledged < link->sent - link->acknowledged)
		return false;
	*fragment = (struct shm_rendezvous){ start, size, key, link->sent };
	link->rendezvous_count++;
	link->has_used_rendezvous = true;
	store_once(slot->fragment.offset, bounce_offset_of(link, fragment));
	store_once(slot->fragment.size, size);
	store_once(slot->fragment.source, (uintptr_t)start);
	return true;
}

static void bounce_oldest(struct shm_link *link)
{
	const struct shm_rendezvous *fragment = nth_fragment(link, 0);
	atomic_uint *flags = &link->out_slots[fragment->position % SHM_SLOTS].flags;

	/* The copy is checked, since the peer's pull may have failed because the memory is gone. */
	if (!checked_copy(link->out_bulk + bounce_offset_of(link, fragment), fragment->start,
			  fragment->size))
		atomic_fetch_or(flags, SHM_SLOT_LOST);
	atomic_fetch_and(flags, ~(uint32_t)SHM_SLOT_RENDEZVOUS);
	add_to_counter(link, NETDIRECT_COUNTER_BOUNCED_BYTES, fragment->size);
	link->rendezvous_count--;
	link->oldest_rendezvous++;
}

/* Bounces every fragment that the peer has yet to consume. Returns the range that they were in. */
static struct shm_range bounce_fragments(struct shm_link *link)
{
	struct shm_range range = { 0 };

	forget_before(link, link->acknowledged);
	/* A program may have heard from the peer that its Read is over, and freed the memory. */
	if (link->rendezvous_count)
		forget_before(link, (uint32_t)atomic_load(&link->peer_status->ack));
	if (!link->rendezvous_count)
		return range;
	while (link->rendezvous_count) {
		shm_range_add(&range, (uintptr_t)nth_fragment(link, 0)->start,
			      nth_fragment(link, 0)->size);
		bounce_oldest(link);
	}
	wake_peer(link, SHM_DISARMED);
	return range;
}

void shm_bounce_all(struct shm_link *link)
{
	const struct shm_range range = bounce_fragments(link);

	assert_spin_held(&link->qp->base.lock);
	if (range.end)
		shm_revoke(link, &link->peer_pull->sources, range);
}

void shm_bounce_key(struct shm_link *link, uint32_t key)
{
	assert_spin_held(&link->qp->base.lock);
	forget_before(link, link->acknowledged);
	for (uint32_t i = 0; i < link->rendezvous_count; i++) {
		if (nth_fragment(link, i)->key == key)
			shm_bounce_all(link);
	}
}

/* Returns whether rendezvous fragments cover the range. It may span several that are adjacent. */
static bool is_in_rendezvous(struct shm_link *link, uint64_t start, uint64_t size)
{
	for (uint32_t i = 0; i < link->rendezvous_count; i++) {
		const struct shm_rendezvous *fragment = nth_fragment(link, i);
		const uint64_t offset = start - (uintptr_t)fragment->start;

		if (offset >= fragment->size)
			continue;
		if (size <= fragment->size - offset)
			return true;
		start += fragment->size - offset;
		size -= fragment->size - offset;
	}
	return false;
}

/* The peer names the sources, and must get nothing but what is on its way to it. */
static bool push_parts(struct shm_link *link, const struct shm_push *push)
{
	const uint32_t count = load_once(push->count);
	struct iovec local[SHM_PULL_PARTS];
	size_t total = 0;

	/* If the push's slots were bounced, a newer message may be at the same addresses. */
	if (count > SHM_PULL_PARTS ||
	    (int32_t)(load_once(push->position) - nth_fragment(link, 0)->position) < 0)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		local[i] = (struct iovec){ (void *)(uintptr_t)load_once(push->sources[i]),
					   load_once(push->destinations.parts[i].size) };
		if (!is_in_rendezvous(link, (uintptr_t)local[i].iov_base, local[i].iov_len))
			return false;
		total += local[i].iov_len;
	}

	const size_t copied = shm_kernel_copy(link, true, local, count, &push->destinations, count);
	add_to_counter(link, NETDIRECT_COUNTER_PUSHED_BYTES, copied);
	return copied == total;
}

static void serve_push_request(struct shm_link *link)
{
	struct shm_push *push = &link->peer_pull->push;
	unsigned int open = SHM_PUSH_OPEN;

	if (load_once(push->state) != open || !shm_can_reach_peer(link))
		return;

	/* The permission to push is the list of destinations, which the receiver can disarm. */
	begin_copy(link, SHM_COPY_BY_KERNEL);
	if (atomic_compare_exchange_strong(&push->state, &open, SHM_PUSH_TAKEN)) {
		const bool is_of_write = load_once(push->is_of_write);

		atomic_store(&push->state,
			     push_parts(link, push) ? SHM_PUSH_DONE : SHM_PUSH_FAILED);
		wake_peer(link, is_of_write ? SHM_DISARMED : SHM_ARMED_FOR_RMA);
	}
	end_copy(link);
}

out_of_line void shm_rendezvous_progress(struct shm_link *link)
{
	assert_spin_held(&link->qp->base.lock);
	forget_before(link, link->acknowledged);
	if (load_once(link->peer_status->rendezvous_mode) == SHM_RENDEZVOUS_REFUSED)
		bounce_fragments(link);
	else if (link->rendezvous_count)
		serve_push_request(link);
}
