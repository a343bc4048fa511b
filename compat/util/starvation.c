/* Detects a progress thread that is not running, and has a real-time poller do its work. */
#include "compat/util/starvation.h"

#include "compat/util/clock.h"
#include "compat/util/lock.h"

#include <errno.h>
#include <time.h>

/*
 * This is the time between a poller's checks. While data is moving the progress thread runs more
 * often than that, so the checks make no system call.
 */
#define PATIENCE_NS (10 * NS_PER_MS)

_Thread_local uint32_t starvation_polls __attribute__((tls_model("initial-exec")));

static _Atomic(bool (*)(void)) do_work;
static atomic_uint progress_rounds;

static _Thread_local struct {
	uint64_t next_check;
	uint32_t rounds_seen;
} this_thread;

void starvation_set_work(bool (*work)(void))
{
	do_work = work;
}

void starvation_note_progress(void)
{
	atomic_fetch_add_explicit(&progress_rounds, 1, memory_order_relaxed);
}

/* The coarse clock costs a few nanoseconds, and never a system call. */
static uint64_t coarse_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static bool is_real_time(void)
{
	const int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_FIFO || policy == SCHED_RR;
}

out_of_line void starvation_check(void)
{
	const uint64_t now = coarse_ns();

	assert_no_lock_held();
	if (now < this_thread.next_check)
		return;

	bool (*work)(void) = do_work;
	const uint32_t rounds = atomic_load_explicit(&progress_rounds, memory_order_relaxed);
	const int earlier_error = errno;

	/* Work tends to bring more, so the thread looks again soon after it has found some. */
	if (!work || rounds != this_thread.rounds_seen || !is_real_time() || !work())
		this_thread.next_check = now + PATIENCE_NS;
	this_thread.rounds_seen = rounds;
	errno = earlier_error;
}
