/* The spin lock's slow path: waiting for the lock, and granting and revoking its bias. */
#include "compat/util/spinlock.h"

#include "compat/util/clock.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SPINS_BEFORE_YIELD 128
#define YIELDS_BEFORE_NAP 4
#define FIRST_NAP_NS 20000
#define LONGEST_NAP_NS NS_PER_MS

/* Revoking a bias takes microseconds, so a thread must first lock this many times in a row. */
#define STREAK_FOR_BIAS 1024

static atomic_bool has_membarrier;

static bool membarrier(int command)
{
	return !syscall(SYS_membarrier, command, 0, 0);
}

void spinlocks_prepare(void)
{
	has_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void spinlock_init(struct spinlock *lock, uint32_t rank)
{
	*lock = (struct spinlock){ .rank = (uint8_t)rank, .wait_mutex = PTHREAD_MUTEX_INITIALIZER };
}

/*
 * Spins, then yields, then sleeps. The holder may need this very processor, and a yield does not
 * give that to a thread of lower priority. Nor does a sleep that is shorter than the context
 * switch, so the sleeps grow.
 */
static void wait_until_clear(const atomic_uint *flag)
{
	uint64_t pause_ns = FIRST_NAP_NS;

	for (uint32_t spins = 0; atomic_load_explicit(flag, memory_order_acquire); spins++) {
		if (spins > SPINS_BEFORE_YIELD + YIELDS_BEFORE_NAP) {
			nap_ns(pause_ns);
			pause_ns = MIN(pause_ns + pause_ns / 8, LONGEST_NAP_NS);
		} else if (spins > SPINS_BEFORE_YIELD) {
			sched_yield();
		} else {
			cpu_relax();
		}
	}
}

static bool try_lock(struct spinlock *lock)
{
	return !atomic_exchange_explicit(&lock->held, 1, memory_order_acquire);
}

static void wait_in_line(struct spinlock *lock)
{
	atomic_fetch_add_explicit(&lock->waiters, 1, memory_order_relaxed);
	pthread_mutex_lock(&lock->wait_mutex);
	do
		wait_until_clear(&lock->held);
	while (!try_lock(lock));
	pthread_mutex_unlock(&lock->wait_mutex);
	atomic_fetch_sub_explicit(&lock->waiters, 1, memory_order_relaxed);
}

static void revoke_bias(struct spinlock *lock)
{
	atomic_store(&lock->biased_to, NULL);
	/*
	 * If a sandbox now forbids membarrier, wait for a scheduler tick, which is also a fence on
	 * every processor.
	 */
	if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
		has_membarrier = false;
		nap_ns(20 * NS_PER_MS);
	}
	wait_until_clear(&lock->owner_is_inside);
}

void spin_lock_unbiased(struct spinlock *lock)
{
	const void *self = lock_self();

	if (LOCK_CHECKS)
		lock_enter_rank(lock->rank);
	if (atomic_load_explicit(&lock->waiters, memory_order_relaxed) || !try_lock(lock))
		wait_in_line(lock);
	if (atomic_load_explicit(&lock->biased_to, memory_order_relaxed))
		revoke_bias(lock);
	lock->is_unbiased = true;

	lock->streak = lock->last_holder == self ? lock->streak + 1 : 0;
	lock->last_holder = self;
	if (lock->streak == STREAK_FOR_BIAS && has_membarrier &&
	    (!lock->owner || lock->owner == self)) {
		lock->owner = self;
		atomic_store_explicit(&lock->biased_to, self, memory_order_relaxed);
	}
}
