/* Wraps pthread locks to track the ranks that a thread holds, and reports failed lock checks. */
#include "compat/util/lock.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

_Thread_local uint32_t held_ranks __attribute__((tls_model("initial-exec")));

static _Noreturn void list_locks_and_abort(void)
{
	fputs(held_ranks ? "; the thread holds locks of rank" : "; the thread holds no lock",
	      stderr);
	for (uint32_t rank = 0; rank <= RANK_LOG; rank++) {
		if (holds_rank(rank))
			fprintf(stderr, " %u", rank);
	}
	fputc('\n', stderr);
	abort();
}

void lock_check_failed(const char *function, const char *expectation)
{
	fprintf(stderr, "netdirect: %s %s", function, expectation);
	list_locks_and_abort();
}

void lock_order_failed(uint32_t rank)
{
	fprintf(stderr, "netdirect: a lock of rank %u is taken out of order", rank);
	list_locks_and_abort();
}

void mutex_init(struct mutex *mutex, uint32_t rank)
{
	*mutex = (struct mutex)MUTEX_INITIALIZER(rank);
}

void mutex_lock(struct mutex *mutex)
{
	cancellation_disable();
	lock_enter_rank(mutex->rank);
	pthread_mutex_lock(&mutex->plain);
	atomic_store_explicit(&mutex->holder, lock_self(), memory_order_relaxed);
}

bool mutex_lock_at_exit(struct mutex *mutex)
{
	const struct timespec soon = { .tv_sec = time(NULL) + 2 };

	if (pthread_mutex_timedlock(&mutex->plain, &soon))
		return false;
	cancellation_disable();
	held_ranks |= UINT32_C(1) << mutex->rank;
	atomic_store_explicit(&mutex->holder, lock_self(), memory_order_relaxed);
	return true;
}

void mutex_unlock(struct mutex *mutex)
{
	assert_mutex_held(mutex);
	lock_leave_rank(mutex->rank);
	atomic_store_explicit(&mutex->holder, NULL, memory_order_relaxed);
	pthread_mutex_unlock(&mutex->plain);
	cancellation_restore();
}

void mutex_lock_for_fork(struct mutex *mutex)
{
	pthread_mutex_lock(&mutex->plain);
}

void mutex_unlock_after_fork(struct mutex *mutex)
{
	pthread_mutex_unlock(&mutex->plain);
}

void rwlock_init(struct rwlock *lock, uint32_t rank)
{
	*lock = (struct rwlock){ .plain = PTHREAD_RWLOCK_INITIALIZER, .rank = rank };
}

void rwlock_read(struct rwlock *lock)
{
	lock_enter_rank(lock->rank);
	pthread_rwlock_rdlock(&lock->plain);
}

void rwlock_write(struct rwlock *lock)
{
	lock_enter_rank(lock->rank);
	pthread_rwlock_wrlock(&lock->plain);
}

void rwlock_unlock(struct rwlock *lock)
{
	lock_leave_rank(lock->rank);
	pthread_rwlock_unlock(&lock->plain);
}
