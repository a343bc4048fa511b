#include "compat/spinlock.h"

#include <time.h>

#define SPINS_BEFORE_NAP 256
#define NAP_NS 20000

void spinlock_init(struct spinlock *lock)
{
	*lock = (struct spinlock){ .line = PTHREAD_MUTEX_INITIALIZER };
}

void spin_lock_contended(struct spinlock *lock)
{
	static const struct timespec nap = { .tv_nsec = NAP_NS };
	uint32_t spins = 0;

	atomic_fetch_add_explicit(&lock->waiters, 1, memory_order_relaxed);
	pthread_mutex_lock(&lock->line);
	while (atomic_load_explicit(&lock->held, memory_order_relaxed) ||
	       atomic_exchange_explicit(&lock->held, 1, memory_order_acquire)) {
		/* The holder may need this very processor, and may have a lower priority. */
		if (++spins > SPINS_BEFORE_NAP)
			nanosleep(&nap, NULL);
		else
			cpu_relax();
	}
	pthread_mutex_unlock(&lock->line);
	atomic_fetch_sub_explicit(&lock->waiters, 1, memory_order_relaxed);
}
