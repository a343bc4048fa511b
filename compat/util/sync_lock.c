/*
 * The sync lock, which nobody may be using at the moment of a fork.
 *
 * If the library was loaded by dlopen, a fork handler of the program's may run after the library's,
 * and wait for a mutex whose holder is calling SetEvent. So fork does not hold the lock. It tells
 * whoever takes the lock to wait, and if fork is still not over after a while, to go ahead under
 * glibc's lock of the list of streams. fork takes that one after all handlers, so the child still
 * gets nothing that is half done. It is the last resort because an allocator other than glibc's is
 * locked by then, and the holder may need memory.
 */
#include "compat/util/sync_lock.h"

#include "compat/util/clock.h"
#include "compat/util/sync.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FORK_PATIENCE_NS (50 * NS_PER_MS)

/* glibc exports these, and has no header for them. */
void lock_streams(void) __asm__("_IO_list_lock");
void unlock_streams(void) __asm__("_IO_list_unlock");

static struct mutex mutex = MUTEX_INITIALIZER(RANK_SYNC);
static uint32_t fork_depth;
static atomic_uint forks_under_way; /* a futex; it rises only under the mutex */

/* Under the mutex */
static uint64_t patience_ends;
static bool holds_streams;
static void (*work_left)(void);

/* The parent's number while this thread forks, and otherwise 0. */
static _Thread_local pid_t forking_from;

static void before_fork(void)
{
	sync_lock();
	forks_under_way++;
	patience_ends = monotonic_ns() + FORK_PATIENCE_NS;
	sync_unlock();
	forking_from = getpid();
}

static void in_parent(void)
{
	forking_from = 0;
	forks_under_way--;
	syscall(SYS_futex, &forks_under_way, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* A thread of the parent's may hold the mutex, but it was waiting and has changed nothing. */
static void in_child(void)
{
	if (!forking_from)
		return;
	forking_from = 0;
	forks_under_way = 0;
	fork_depth++;
	mutex_init(&mutex, RANK_SYNC);
	sync_forget_sleepers();
}

__attribute__((constructor(FORK_PRIORITY_SYNC))) static void install_fork_handlers(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}

uint32_t sync_fork_depth(void)
{
	return fork_depth;
}

void sync_leave_work(void (*work)(void))
{
	work_left = work;
}

static out_of_line void stay_clear_of_fork(void)
{
	const struct timespec until = timespec_from_ns(patience_ends);
	const int earlier_error = errno;
	unsigned int forks;

	while ((forks = forks_under_way) && !forking_from && monotonic_ns() < patience_ends)
		syscall(SYS_futex, &forks_under_way, FUTEX_WAIT_BITSET_PRIVATE, forks, &until, NULL,
			FUTEX_BITSET_MATCH_ANY);
	if (forks) {
		lock_streams();
		holds_streams = true;
	}
	errno = earlier_error;
}

void sync_lock(void)
{
	/* In the child, a handler of the program's may run before the library's. */
	if (unlikely(forks_under_way) && forking_from && forking_from != getpid())
		in_child();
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
