/*
 * The library's mutexes, and the checks of the order of all its locks.
 *
 * A thread may only take a lock whose rank is later than that of each lock that it holds. Debug and
 * sanitizer builds define LOCK_CHECKS as 1, and abort where that or an assertion below fails.
 */
#ifndef COMPAT_UTIL_LOCK_H
#define COMPAT_UTIL_LOCK_H

#include "compat/util/base.h"
#include "compat/util/cancellation.h"

#include <stdatomic.h>

#ifndef LOCK_CHECKS
#define LOCK_CHECKS 0
#endif

/* These ranks come last. The lower ranks are left to the layers above. */
enum {
	RANK_SOCKET_IO = 28,
	RANK_SYNC,
	RANK_LEAF, /* any lock under which no other is taken, except the log's */
	RANK_LOG,
};

/*
 * This mask has a bit for each rank that the thread holds. Spin locks are recorded only with
 * LOCK_CHECKS. The variable's address also serves as the thread's identity.
 */
extern _Thread_local uint32_t held_ranks __attribute__((tls_model("initial-exec")));

static inline const void *lock_self(void)
{
	return &held_ranks;
}

/* For the rank of a mutex, this works in all builds, even without LOCK_CHECKS. */
static inline bool holds_rank(uint32_t rank)
{
	return held_ranks & UINT32_C(1) << rank;
}

_Noreturn void lock_check_failed(const char *function, const char *expectation);

#define lock_check(condition, expectation) \
	(LOCK_CHECKS && !(condition) ? lock_check_failed(__func__, expectation) : (void)0)

#define assert_mutex_held(mutex) lock_check(mutex_is_held(mutex), "needs " #mutex)
#define assert_rank_held(rank) lock_check(holds_rank(rank), "needs a lock of " #rank)
#define assert_no_lock_held() lock_check(!held_ranks, "needs to be called with no lock held")

/* Asserts that the thread holds no lock of this rank or a later one, and so may take one. */
#define assert_may_lock(rank) \
	lock_check(!(held_ranks >> (rank)), "needs to be free to take a lock of " #rank)

/* The next three functions are only for code that implements a lock. */
_Noreturn void lock_order_failed(uint32_t rank);

static inline void lock_enter_rank(uint32_t rank)
{
	if (LOCK_CHECKS && held_ranks >> rank)
		lock_order_failed(rank);
	held_ranks |= UINT32_C(1) << rank;
}

static inline void lock_leave_rank(uint32_t rank)
{
	assert_rank_held(rank);
	held_ranks &= ~(UINT32_C(1) << rank);
}

/* A thread cannot be cancelled while it holds a mutex. */
struct mutex {
	pthread_mutex_t plain;
	uint32_t rank;
	_Atomic(const void *) holder;
};

#define MUTEX_INITIALIZER(its_rank) \
	{ \
		.plain = PTHREAD_MUTEX_INITIALIZER, .rank = (its_rank) \
	}

/* A mutex needs no destruction. */
void mutex_init(struct mutex *mutex, uint32_t rank);
void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

/*
 * Locks the mutex, or returns false after a second or two. This is for `exit`, which a signal
 * handler may call under any lock, so the lock order is not checked.
 */
bool mutex_lock_at_exit(struct mutex *mutex);

/*
 * These two are for fork handlers. Between them the mutex's rank does not count as held, since one
 * of the program's fork handlers may run there and call SetEvent.
 */
void mutex_lock_for_fork(struct mutex *mutex);
void mutex_unlock_after_fork(struct mutex *mutex);

static inline bool mutex_is_held(const struct mutex *mutex)
{
	return atomic_load_explicit(&mutex->holder, memory_order_relaxed) == lock_self();
}

struct rwlock {
	pthread_rwlock_t plain;
	uint32_t rank;
};

void rwlock_init(struct rwlock *lock, uint32_t rank);
void rwlock_read(struct rwlock *lock);
void rwlock_write(struct rwlock *lock);
void rwlock_unlock(struct rwlock *lock);

#endif
