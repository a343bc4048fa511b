/* The functions that a program reaches under libc's names, through msvc.h. */
#ifndef NDKIT_MSVC_CALLS_H
#define NDKIT_MSVC_CALLS_H

#include "function.h"

#include <time.h>

NETDIRECT_BEGIN_C

/* Returns the milliseconds since the program started, whether it ran or slept. */
NETDIRECT_API clock_t netdirect_clock(void);

/* Each thread has its own sequence of 15-bit numbers, which a seed gives on Windows too. */
NETDIRECT_API int netdirect_rand(void);
NETDIRECT_API void netdirect_srand(unsigned int seed);

NETDIRECT_END_C

#endif
