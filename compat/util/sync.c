/* The wait queues of sync.h: threads that sleep on keys, and the sources that they drive. */
#include "compat/util/sync.h"

#include "compat/util/clock.h"
#include "compat/util/sync_lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A sleeper has one of these in the wait queue of each of its keys. */
struct place {
	struct key_queue_entry entry;
	struct sync_sleeper *sleeper;
};

static struct key_queues places;
static struct key_queues sources;

/*
 * Futex wake-ups are collected here until the sync lock is released. A thread that was woken under
 * the lock would take the processor, only to wait for that lock.
 */
static _Thread_local struct {
	atomic_uint *words[8];
	uint32_t count;
} wakes;

/* A sleeper may have left by now. Any other futex at its address sees a spurious wake-up. */
static void send_wakes(void)
{
	while (wakes.count)
		syscall(SYS_futex, wakes.words[--wakes.count], FUTEX_WAKE, 1, NULL, NULL, 0);
}

void sync_forget_sleepers(void)
{
	key_queues_forget(&places);
	key_queues_forget(&sources);
}

void sync_unlock(void)
{
	sync_lock_release();
	send_wakes();
}

uint64_t sync_deadline(DWORD milliseconds)
{
	if (milliseconds == INFINITE)
		return SYNC_FOREVER;
	return milliseconds ? monotonic_ns() + milliseconds * NS_PER_MS : 0;
}

void sync_add_source(struct sync_source_entry *entry, const void *key, struct sync_source *source)
{
	assert_sync_held();
	entry->source = source;
	key_queue_prepend(&sources, &entry->entry, key);
}

void sync_remove_source(struct sync_source_entry *entry)
{
	assert_sync_held();
	key_queue_remove(&sources, &entry->entry);
}

static struct sync_source *find_source(const void *const *keys, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const struct key_queue_entry *entry = key_queue_first(&sources, keys[i]);

		if (entry)
			return ((const struct sync_source_entry *)entry)->source;
	}
	return NULL;
}

/* Releases the sync lock while it sleeps. It may return early, so the caller must loop. */
static void sleep_on_futex(struct sync_sleeper *self)
{
	const struct timespec until = timespec_from_ns(self->deadline);

	self->state = SYNC_ON_FUTEX;
	sync_unlock();
	assert_no_lock_held();
	syscall(SYS_futex, &self->state, FUTEX_WAIT_BITSET, SYNC_ON_FUTEX,
		self->deadline == SYNC_FOREVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
	self->state = SYNC_AWAKE;
	sync_lock();
}

bool sync_sleep_to_claim(const void *const *keys, uint32_t count, bool (*claim)(void *context),
			 void *context, uint64_t deadline)
{
	struct sync_sleeper self = { .deadline = deadline, .claim = claim, .context = context };
	struct place own[SYNC_MAX_KEYS];

	assert_sync_held();
	if (claim && claim(context))
		return true;
	if (!deadline)
		return false;

	const int earlier_error = errno;
	struct sync_source *source = find_source(keys, count);
	for (uint32_t i = 0; i < count; i++) {
		own[i].sleeper = &self;
		(source ? key_queue_prepend : key_queue_append)(&places, &own[i].entry, keys[i]);
	}
	/* Cancellation in a source or a signal handler must not unwind `own` while it is queued. */
	cancellation_hold();
	if (source) {
		source->make_progress(source, &self);
		sync_lock();
	}
	while (!self.woken && monotonic_ns() < deadline)
		sleep_on_futex(&self);
	for (uint32_t i = 0; i < count; i++)
		key_queue_remove(&places, &own[i].entry);
	cancellation_release();
	errno = earlier_error;
	return self.woken;
}

bool sync_sleep(const void *key, uint64_t deadline)
{
	return sync_sleep_to_claim(&key, 1, NULL, NULL, deadline);
}

static void wake_sleeper(struct sync_sleeper *sleeper)
{
	sleeper->woken = true;

	const enum sync_sleep_state state = atomic_exchange(&sleeper->state, SYNC_AWAKE);
	if (state == SYNC_ON_EVENTFD)
		eventfd_write(sleeper->eventfd, 1);
	if (state != SYNC_ON_FUTEX)
		return;
	if (wakes.count == ARRAY_SIZE(wakes.words))
		send_wakes();
	wakes.words[wakes.count++] = &sleeper->state;
}

void sync_wake(const void *key, uint32_t limit)
{
	assert_sync_held();
	for (const struct key_queue_entry *entry = key_queue_first(&places, key); entry && limit;
	     entry = key_queue_next(entry)) {
		struct sync_sleeper *sleeper = ((const struct place *)entry)->sleeper;

		if (sleeper->woken || (sleeper->claim && !sleeper->claim(sleeper->context)))
			continue;
		wake_sleeper(sleeper);
		limit--;
	}
}
