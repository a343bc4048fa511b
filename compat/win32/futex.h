/* The futex calls behind Win32's locks, whose structs are too small for those of pthreads. */
#ifndef COMPAT_WIN32_FUTEX_H
#define COMPAT_WIN32_FUTEX_H

#include "compat/util/clock.h"
#include "compat/util/sync.h"

#include <errno.h>
#include <linux/futex.h>

/*
 * Sleeps while the word holds `value`, or less long, and returns false at the deadline. The futex
 * is not a private one, for the reason that compat/util/sync.c gives for its semaphores.
 */
static inline bool futex_wait(uint32_t *word, uint32_t value, uint64_t deadline)
{
	const struct timespec until = timespec_from_ns(deadline);

	return !syscall(SYS_futex, word, FUTEX_WAIT_BITSET, value,
			deadline == SYNC_FOREVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY) ||
	       errno != ETIMEDOUT;
}

static inline void futex_wake(uint32_t *word, int limit)
{
	syscall(SYS_futex, word, FUTEX_WAKE, limit, NULL, NULL, 0);
}

#endif
