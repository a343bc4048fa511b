/*
 * Leaving fragments where they are, for the receiver to pull through the kernel.
 *
 * Each has a room behind the bulk ring. So it can be *settled*, by copying it there after all, at
 * any time and with no help from the peer. From then on it is as if it had never been deferred.
 */
#include "wv/soft/shm/ring.h"

static struct shm_deferred *nth(struct shm_link *link, uint32_t index)
{
	return &link->deferred[(link->oldest_deferred + index) % SHM_MAX_DEFERRED];
}

/* Their memory is the application's again. */
static void forget_before(struct shm_link *link, uint32_t position)
{
	while (link->deferred_count && (int32_t)(position - nth(link, 0)->position) > 0) {
		link->oldest_deferred++;
		link->deferred_count--;
	}
}

static uint32_t room_of(const struct shm_link *link, const struct shm_deferred *fragment)
{
	return SHM_BULK_SIZE + (uint32_t)(fragment - link->deferred) * SHM_FRAGMENT_SIZE;
}

bool shm_defer(struct shm_link *link, const void *start, uint32_t size, uint32_t key)
{
	struct shm_slot *slot = &link->out_slots[link->sent % SHM_SLOTS];

	assert_spin_held(&link->qp->base.lock);
	forget_before(link, link->acknowledged);

	/* One that was settled is forgotten, but is in its room until the peer has taken it. */
	struct shm_deferred *fragment = nth(link, link->deferred_count);
	if (fragment->size &&
	    fragment->position - link->acknowledged < link->sent - link->acknowledged)
		return false;
	*fragment = (struct shm_deferred){ start, size, key, link->sent };
	link->deferred_count++;
	link->has_deferred = true;
	store_once(slot->fragment.offset, room_of(link, fragment));
	store_once(slot->fragment.size, size);
	store_once(slot->fragment.source, (uintptr_t)start);
	return true;
}

static void settle_oldest(struct shm_link *link)
{
	const struct shm_deferred *fragment = nth(link, 0);
	atomic_uint *flags = &link->out_slots[fragment->position % SHM_SLOTS].flags;

	/* The fragment may be here because the peer found its memory gone. */
	if (!checked_copy(link->out_bulk + room_of(link, fragment), fragment->start,
			  fragment->size))
		atomic_fetch_or(flags, SHM_SLOT_LOST);
	atomic_fetch_and(flags, ~(uint32_t)SHM_SLOT_DEFERRED);
	add_to_counter(link, NETDIRECT_COUNTER_BOUNCED_BYTES, fragment->size);
	link->deferred_count--;
	link->oldest_deferred++;
}

/* Returns where the fragments were. */
static struct shm_range copy_to_ring(struct shm_link *link)
{
	struct shm_range range = { 0 };

	forget_before(link, link->acknowledged);
	/* A program may have heard from the peer that its Read is over, and freed the memory. */
	if (link->deferred_count)
		forget_before(link, (uint32_t)atomic_load(&link->peer_status->receipt));
	if (!link->deferred_count)
		return range;
	while (link->deferred_count) {
		shm_range_add(&range, (uintptr_t)nth(link, 0)->start, nth(link, 0)->size);
		settle_oldest(link);
	}
	wake_peer(link, SHM_ALERT);
	return range;
}

void shm_settle(struct shm_link *link)
{
	const struct shm_range range = copy_to_ring(link);

	assert_spin_held(&link->qp->base.lock);
	if (range.end)
		shm_revoke(link, &link->peer_pull->sources, range);
}

void shm_settle_key(struct shm_link *link, uint32_t key)
{
	assert_spin_held(&link->qp->base.lock);
	forget_before(link, link->acknowledged);
	for (uint32_t i = 0; i < link->deferred_count; i++) {
		if (nth(link, i)->key == key)
			shm_settle(link);
	}
}

/* The range may span fragments, which then follow each other. */
static bool is_deferred(struct shm_link *link, uint64_t start, uint64_t size)
{
	for (uint32_t i = 0; i < link->deferred_count; i++) {
		const struct shm_deferred *fragment = nth(link, i);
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
static bool push_share(struct shm_link *link, const struct shm_share *share)
{
	const uint32_t count = load_once(share->count);
	struct iovec near[SHM_PULL_PARTS];
	size_t total = 0;

	/* If its slots were settled, a newer message may be at the same addresses. */
	if (count > SHM_PULL_PARTS ||
	    (int32_t)(load_once(share->position) - nth(link, 0)->position) < 0)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		near[i] = (struct iovec){ (void *)(uintptr_t)load_once(share->sources[i]),
					  load_once(share->destinations.parts[i].size) };
		if (!is_deferred(link, (uintptr_t)near[i].iov_base, near[i].iov_len))
			return false;
		total += near[i].iov_len;
	}

	const size_t copied = shm_kernel_copy(link, true, near, count, &share->destinations, count);
	add_to_counter(link, NETDIRECT_COUNTER_PUSHED_BYTES, copied);
	return copied == total;
}

static void help(struct shm_link *link)
{
	struct shm_share *share = &link->peer_pull->share;
	unsigned int open = SHM_SHARE_OPEN;

	if (load_once(share->state) != open || !shm_can_reach_peer(link))
		return;

	/* The permission is the list itself, which the receiver disarms. */
	begin_copy(link, SHM_COPY_BY_KERNEL);
	if (atomic_compare_exchange_strong(&share->state, &open, SHM_SHARE_TAKEN)) {
		const bool is_of_write = load_once(share->is_of_write);

		atomic_store(&share->state,
			     push_share(link, share) ? SHM_SHARE_DONE : SHM_SHARE_FAILED);
		wake_peer(link, is_of_write ? SHM_ALERT : SHM_POLLING);
	}
	end_copy(link);
}

out_of_line void shm_tend_deferred(struct shm_link *link)
{
	assert_spin_held(&link->qp->base.lock);
	forget_before(link, link->acknowledged);
	if (load_once(link->peer_status->deferral) == SHM_DEFERRAL_REFUSED)
		copy_to_ring(link);
	else if (link->deferred_count)
		help(link);
}
