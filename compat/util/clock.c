/* Reads CLOCK_MONOTONIC, and sleeps with a raw system call, which cannot be cancelled. */
#include "compat/util/clock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

struct timespec timespec_from_ns(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S),
				  .tv_nsec = (long)(ns % NS_PER_S) };
}

void nap_ns(uint64_t ns)
{
	struct timespec left = timespec_from_ns(ns);

	while (syscall(SYS_nanosleep, &left, &left) && errno == EINTR)
		continue;
}
