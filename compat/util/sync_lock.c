/*
 * The sync lock and its fork handlers. No thread may be changing what the lock covers at the moment
 * of a fork.
 *
 * If the library was loaded by dlopen, one of the program's fork handlers may run after the
 * library's, and wait for a mutex whose holder is calling SetEvent. So fork does not hold the sync
 * lock. Instead, a thread that takes the lock during a fork waits for the fork to end. After
 * FORK_PATIENCE_NS it goes ahead under glibc's lock on the list of stdio streams. fork takes that
 * lock after all handlers, so the child still sees no half-done change. This is the last resort
 * because an allocator other than glibc's is locked by then, and the thread may need memory.
 */
#include "compat/util/sync_lock.h"

#include "compat/util/clock.h"
#include "compat/util/sync.h"

#include <errno.h>
#include <unistd.h>

#define FORK_PATIENCE_NS (50 * NS_PER_MS)
#define FORK_RECHECK_NS (50 * NS_PER_US)

/* glibc exports these, and has no header for them. */
void lock_streams(void) __asm__("_IO_list_lock");
void unlock_streams(void) __asm__("_IO_list_unlock");

static struct mutex mutex = MUTEX_INITIALIZER(RANK_SYNC);
uint32_t sync_forks_since_load;
static atomic_uint forks_under_way; /* it rises only under the mutex */

/* The mutex covers these three. */
static uint64_t patience_ends;
static bool holds_streams;
static void (*work_left)(void);

/* This is the parent's PID while this thread is in fork, and otherwise 0. */
static _Thread_local pid_t forking_from;

static void before_fork(void)
{
	sync_lock();
	forks_under_way++;
	patience_ends = monotonic_ns() + FORK_PATIENCE_NS;
	sync_unlock();
	forking_from = getpid();
}

static void after_fork_in_parent(void)
{
	forking_from = 0;
	forks_under_way--;
}

/* One of the parent's threads may hold the mutex, but it was waiting and has changed nothing. */
static void after_fork_in_child(void)
{
	if (!forking_from)
		return;
	forking_from = 0;
	forks_under_way = 0;
	sync_forks_since_load++;
	mutex_init(&mutex, RANK_SYNC);
	sync_forget_sleepers();
}

__attribute__((constructor(FORK_PRIORITY_SYNC))) static void install_fork_handlers(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void sync_schedule_after_fork(void (*work)(void))
{
	work_left = work;
}

static out_of_line void stay_clear_of_fork(void)
{
	const int earlier_error = errno;

	while (forks_under_way && !forking_from && monotonic_ns() < patience_ends)
		nap_ns(FORK_RECHECK_NS);
	if (forks_under_way) {
		lock_streams();
		holds_streams = true;
	}
	errno = earlier_error;
}

void sync_lock(void)
{
	/* In the child, one of the program's fork handlers may run before the library's. */
	if (unlikely(forks_under_way) && forking_from && forking_from != getpid())
		after_fork_in_child();
	mutex_lock(&mutex);
	if (unlikely(forks_under_way))
		stay_clear_of_fork();
	if (unlikely(work_left)) {
		work_left();
		work_left = NULL;
	}
}

void sync_lock_release(void)
{
	if (unlikely(holds_streams)) {
		holds_streams = false;
		unlock_streams();
	}
	mutex_unlock(&mutex);
}
