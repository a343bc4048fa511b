/*
 * The data path's lock: one atomic operation to take it, and a plain store to leave it.
 *
 * A polling thread takes it again the moment it has left it, which would starve everyone else. So
 * once somebody waits, newcomers line up behind them, asleep.
 */
#ifndef COMPAT_SPINLOCK_H
#define COMPAT_SPINLOCK_H

#include "compat/base.h"

#include <stdatomic.h>

struct spinlock {
	atomic_uint held;
	atomic_uint waiters;
	pthread_mutex_t line;
};

void spinlock_init(struct spinlock *lock);
void spin_lock_contended(struct spinlock *lock);

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

static inline void spin_lock(struct spinlock *lock)
{
	if (unlikely(atomic_load_explicit(&lock->waiters, memory_order_relaxed) ||
		     atomic_exchange_explicit(&lock->held, 1, memory_order_acquire)))
		spin_lock_contended(lock);
}

static inline void spin_unlock(struct spinlock *lock)
{
	atomic_store_explicit(&lock->held, 0, memory_order_release);
}

#endif
