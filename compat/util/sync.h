/*
 * The one lock over all handles, events and ports, and sleeping under it.
 *
 * With a single lock, a request's status, event and packet appear together. Only leaf locks and the
 * log's are taken while it is held.
 */
#ifndef COMPAT_UTIL_SYNC_H
#define COMPAT_UTIL_SYNC_H

#include "compat/util/key_queue.h"
#include "compat/util/lock.h"

#include <netdirect/overlapped.h>
#include <stdatomic.h>

#define SYNC_FOREVER UINT64_MAX
#define SYNC_MAX_KEYS 64

void sync_lock(void);
void sync_unlock(void);

#define assert_sync_held() assert_rank_held(RANK_SYNC)

/* How many forks lie between the first user of the library and this process. */
uint32_t sync_fork_depth(void);

/* For a child's fork handler: whoever takes the lock next does this first, with the lock held. */
void sync_leave_work(void (*work)(void));

uint64_t sync_deadline(DWORD milliseconds);

/* Sleeps, giving up the lock, until sync_wake names `key` (true) or the deadline passes. */
bool sync_sleep(const void *key, uint64_t deadline);

/*
 * Wakes up to `limit` threads that sleep on `key`, longest sleeper first. One that has a source
 * goes ahead of them, since it may still be running.
 */
void sync_wake(const void *key, uint32_t limit);

/*
 * Sleeps on all of the keys until `claim` returns true. sync_wake calls that, in the waking thread,
 * so nothing can come between. A sleeper whose claim fails does not count towards the limit.
 */
bool sync_sleep_to_claim(const void *const *keys, uint32_t count, bool (*claim)(void *context),
			 void *context, uint64_t deadline);

enum sync_sleep_state {
	SYNC_AWAKE,
	SYNC_ON_FUTEX,
	SYNC_ON_EVENTFD
};

/* A thread within one of the sleeps above. */
struct sync_sleeper {
	uint64_t deadline;
	atomic_bool woken;
	/*
	 * This is a futex, and not a private one: recent kernels hash a process's private futexes
	 * into as few as 16 buckets, so that each wake-up would walk past a sixteenth of all its
	 * sleepers.
	 */
	atomic_uint state;
	/* In SYNC_ON_EVENTFD its waker writes here, under the sync lock. */
	int eventfd;
	bool (*claim)(void *context); /* may be NULL */
	void *context;
};

/* A source is whatever will complete a pending request, and can be driven by a waiting thread. */
struct sync_source {
	/*
	 * This is entered with the sync lock, under which the source is alive, and releases it. It
	 * returns once the sleeper is woken or its deadline has passed, or sooner.
	 */
	void (*make_progress)(struct sync_source *source, struct sync_sleeper *sleeper);
};

struct sync_source_entry {
	struct key_queue_entry entry;
	struct sync_source *source;
};

/* From the first call until the second, a sleep on the key begins by driving its newest source. */
void sync_add_source(struct sync_source_entry *entry, const void *key, struct sync_source *source);
void sync_remove_source(struct sync_source_entry *entry);

#endif
