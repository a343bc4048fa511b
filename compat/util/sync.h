/*
 * The sync lock, which covers all handles, events and completion ports, and its wait queues. A
 * thread sleeps on a key, which is any address.
 *
 * With a single lock, an overlapped request's status, event and packet appear together. Only leaf
 * locks and the log's are taken while it is held.
 */
#ifndef COMPAT_UTIL_SYNC_H
#define COMPAT_UTIL_SYNC_H

#include "compat/util/key_queue.h"
#include "compat/util/lock.h"

#include <netdirect/overlapped.h>
#include <semaphore.h>
#include <stdatomic.h>

#define SYNC_FOREVER UINT64_MAX
#define SYNC_MAX_KEYS 64

void sync_lock(void);
void sync_unlock(void);

#define assert_sync_held() assert_rank_held(RANK_SYNC)

/* Returns the number of forks between the process that loaded the library and this one. */
static inline uint32_t sync_fork_depth(void)
{
	extern __attribute__((visibility("hidden"))) uint32_t sync_forks_since_load;

	return sync_forks_since_load;
}

/*
 * Lets a child's fork handler leave `work` for the next thread that takes the sync lock, which runs
 * it first, with the lock held.
 */
void sync_schedule_after_fork(void (*work)(void));

/* Converts a Win32 timeout to a monotonic_ns deadline. 0 stays 0, which means not to wait. */
uint64_t sync_deadline(DWORD milliseconds);

/* Sleeps, giving up the lock, until sync_wake names `key` (true) or the deadline passes. */
bool sync_sleep(const void *key, uint64_t deadline);

/*
 * Wakes up to `limit` threads that sleep on `key`, longest sleeper first. A thread that drives a
 * source goes ahead of the others, since it may still be running.
 */
void sync_wake(const void *key, uint32_t limit);

/*
 * Sleeps on all of the keys until `claim` returns true, or returns false at the deadline. sync_wake
 * calls `claim` in the waking thread, so no other thread can take the signal first. A sleeper whose
 * claim fails does not count towards sync_wake's limit.
 */
bool sync_sleep_to_claim(const void *const *keys, uint32_t count, bool (*claim)(void *context),
			 void *context, uint64_t deadline);

enum sync_sleep_state {
	SYNC_AWAKE,
	SYNC_ON_SEMAPHORE,
	SYNC_ON_EVENTFD
};

/* This is the state of a thread that is inside sync_sleep or sync_sleep_to_claim. */
struct sync_sleeper {
	uint64_t deadline;
	atomic_bool woken;
	_Atomic(enum sync_sleep_state) state;
	sem_t semaphore;
	/* In state SYNC_ON_EVENTFD the waking thread writes to this, under the sync lock. */
	int eventfd;
	bool (*claim)(void *context); /* may be NULL */
	void *context;
};

/* A source is whatever will complete a pending request, and can be driven by a waiting thread. */
struct sync_source {
	/*
	 * This is called with the sync lock held, which keeps the source alive, and must release
	 * that lock. It returns once the sleeper is woken or its deadline has passed, or sooner.
	 */
	void (*make_progress)(struct sync_source *source, struct sync_sleeper *sleeper);
};

struct sync_source_entry {
	struct key_queue_entry entry;
	struct sync_source *source;
};

/* Attach and detach a source. A sleep on the key begins by driving the key's newest source. */
void sync_add_source(struct sync_source_entry *entry, const void *key, struct sync_source *source);
void sync_remove_source(struct sync_source_entry *entry);

#endif
