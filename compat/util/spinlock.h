/*
 * The data path's lock: a spin lock that can be biased to one thread.
 *
 * Nearly always the same thread takes the lock, over and over. That thread becomes the owner, and
 * while the lock is biased to it, locks with plain stores. Any other thread first revokes the bias
 * with membarrier, which acts as the fence for both threads. A lock only ever has one owner, so
 * only one thread writes `owner_is_inside`. The bias saves a fifth of the latency of a short
 * message on shm.
 *
 * A polling thread takes the lock again as soon as it has released it, which would starve all
 * others. So once one thread waits, later ones sleep on a mutex behind it.
 */
#ifndef COMPAT_UTIL_SPINLOCK_H
#define COMPAT_UTIL_SPINLOCK_H

#include "compat/util/lock.h"

struct spinlock {
	_Atomic(const void *) biased_to; /* the owner while the bias is in force, or else NULL */
	atomic_uint owner_is_inside;
	atomic_uint held; /* set while the lock is held without the bias */
	atomic_uint waiters;
	uint8_t rank;

	/* Only the thread that holds the lock changes the next four fields. */
	bool is_unbiased;
	uint32_t streak;
	const void *last_holder;
	const void *owner;

	pthread_mutex_t wait_mutex;
};

/*
 * Registers for membarrier, without which no lock becomes biased. That takes milliseconds in a
 * process that already has threads.
 */
void spinlocks_prepare(void);

void spinlock_init(struct spinlock *lock, uint32_t rank);
void spin_lock_unbiased(struct spinlock *lock);

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

static inline bool spin_is_biased_to_self(const struct spinlock *lock)
{
	return atomic_load_explicit(&lock->biased_to, memory_order_relaxed) == lock_self();
}

static hot_inline bool spin_lock_biased(struct spinlock *lock)
{
	if (unlikely(!spin_is_biased_to_self(lock)))
		return false;
	atomic_store_explicit(&lock->owner_is_inside, 1, memory_order_relaxed);
	/* The membarrier of a thread that revokes the bias turns this into a real fence. */
	atomic_signal_fence(memory_order_seq_cst);
	if (likely(spin_is_biased_to_self(lock))) {
		if (LOCK_CHECKS)
			lock_enter_rank(lock->rank);
		return true;
	}
	atomic_store_explicit(&lock->owner_is_inside, 0, memory_order_release);
	return false;
}

static hot_inline void spin_lock(struct spinlock *lock)
{
	if (unlikely(!spin_lock_biased(lock)))
		spin_lock_unbiased(lock);
}

/* Returns whether any thread holds the lock. The answer may be out of date at once. */
static inline bool spin_is_busy(const struct spinlock *lock)
{
	return atomic_load_explicit(&lock->owner_is_inside, memory_order_relaxed) ||
	       atomic_load_explicit(&lock->held, memory_order_relaxed);
}

/*
 * Returns whether this thread holds the lock. It is only for assertions: it needs LOCK_CHECKS, and
 * races unless the answer is yes.
 */
static inline bool spin_is_held(const struct spinlock *lock)
{
	if (!holds_rank(lock->rank))
		return false;
	if (lock->is_unbiased)
		return lock->last_holder == lock_self();
	return lock->owner == lock_self() &&
	       atomic_load_explicit(&lock->owner_is_inside, memory_order_relaxed);
}

#define assert_spin_held(lock) lock_check(spin_is_held(lock), "needs " #lock)

static hot_inline void spin_unlock(struct spinlock *lock)
{
	assert_spin_held(lock);
	if (LOCK_CHECKS)
		lock_leave_rank(lock->rank);
	if (likely(!lock->is_unbiased)) {
		atomic_store_explicit(&lock->owner_is_inside, 0, memory_order_release);
		return;
	}
	lock->is_unbiased = false;
	atomic_store_explicit(&lock->held, 0, memory_order_release);
}

#endif
