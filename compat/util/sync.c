/* The wait queues of sync.h: threads that sleep on keys, and the sources that they drive. */
#include "compat/util/sync.h"

#include "compat/util/clock.h"
#include "compat/util/sync_lock.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <time.h>

/* A sleeper has one of these in the wait queue of each of its keys. */
struct place {
	struct key_queue_entry entry;
	struct sync_sleeper *sleeper;
};

static struct key_queues places;
static struct key_queues sources;

/*
 * Wake-ups are collected here until the sync lock is released. A thread that was woken under the
 * lock would take the processor, only to wait for that lock, which doubles the cost of a SetEvent.
 * That is why a sleeper has a semaphore, and not a condition variable.
 */
static _Thread_local struct {
	sem_t *semaphores[8];
	uint32_t count;
} wakes;

static void send_wakes(void)
{
	while (wakes.count)
		sem_post(wakes.semaphores[--wakes.count]);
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
static void sleep_on_semaphore(struct sync_sleeper *self)
{
	const struct timespec until = timespec_from_ns(self->deadline);

	/*
	 * Recent kernels hash a process's private futexes into as few as 16 buckets, so that each
	 * wake-up would walk past a sixteenth of all sleepers. A shared semaphore avoids that
	 * table.
	 */
	sem_init(&self->semaphore, true, 0);
	self->state = SYNC_ON_SEMAPHORE;
	sync_unlock();
	assert_no_lock_held();

	int error = self->deadline == SYNC_FOREVER
			    ? sem_wait(&self->semaphore)
			    : sem_clockwait(&self->semaphore, CLOCK_MONOTONIC, &until);

	/*
	 * A thread that has taken the state is about to post, and needs the semaphore until then.
	 */
	if (atomic_exchange(&self->state, SYNC_AWAKE) == SYNC_AWAKE) {
		while (error)
			error = sem_wait(&self->semaphore);
	}
	sem_destroy(&self->semaphore);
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
	cancellation_disable();
	if (source) {
		source->make_progress(source, &self);
		sync_lock();
	}
	while (!self.woken && monotonic_ns() < deadline)
		sleep_on_semaphore(&self);
	for (uint32_t i = 0; i < count; i++)
		key_queue_remove(&places, &own[i].entry);
	cancellation_restore();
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
	if (state != SYNC_ON_SEMAPHORE)
		return;
	if (wakes.count == ARRAY_SIZE(wakes.semaphores))
		send_wakes();
	wakes.semaphores[wakes.count++] = &sleeper->semaphore;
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
