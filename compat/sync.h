/*
 * The one lock over all handles, events and ports, and sleeping under it.
 *
 * With a single lock, a request's status, event and packet appear together. Only leaf locks and the
 * log's are taken while it is held.
 */
#ifndef COMPAT_SYNC_H
#define COMPAT_SYNC_H

#include "compat/lock.h"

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

/* Wakes up to `limit` threads that sleep on `key`, longest sleeper first. */
void sync_wake(const void *key, uint32_t limit);

/*
 * Sleeps on all of the keys until `claim` returns true. sync_wake calls that, in the waking thread,
 * so nothing can come between. A sleeper whose claim fails does not count towards the limit.
 */
bool sync_sleep_to_claim(const void *const *keys, uint32_t count, bool (*claim)(void *context),
			 void *context, uint64_t deadline);

/* Around another lock that woken threads will want: their wake-ups wait until it is free. */
void sync_hold_wakes(bool hold);

/*
 * Work for this thread to do before each of its next sleeps, with no lock held; NULL for none. It
 * should return soon after `woken` turns true or the deadline passes.
 */
typedef void sync_chore(const atomic_bool *woken, uint64_t deadline);
void sync_set_chore(sync_chore *chore);

/* What a bell's word holds while its thread sleeps. */
#define SYNC_BELL_LISTENING 1U

/* Lets another process wake a sleeping thread, to do work that would take a second thread. */
struct sync_bell {
	/* Both run with no lock held. Returns a futex in shared memory, or NULL for none. */
	atomic_uint *(*listen)(struct sync_bell *bell);
	/* After each sleep that had a futex, whatever ended it. */
	void (*answer)(struct sync_bell *bell);
};

/* For this thread's next sleeps, until `listen` returns NULL. */
void sync_set_bell(struct sync_bell *bell);

/* For the other process, once it has changed the word. */
void sync_ring_bell(atomic_uint *word);

#endif
