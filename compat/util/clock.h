/* The monotonic clock, and short sleeps. */
#ifndef COMPAT_UTIL_CLOCK_H
#define COMPAT_UTIL_CLOCK_H

#include "compat/util/base.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

uint64_t monotonic_ns(void);
struct timespec timespec_from_ns(uint64_t ns);

/* Sleeps for the full time even if signals arrive. It is not a cancellation point. */
void nap_ns(uint64_t ns);

#endif
