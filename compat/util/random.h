/* Random numbers, for port numbers and addresses that others must not predict. */
#ifndef COMPAT_UTIL_RANDOM_H
#define COMPAT_UTIL_RANDOM_H

#include "compat/util/base.h"

/* The result is hard to guess, unless the kernel has no randomness to give. */
uint32_t random_u32(void);

#endif
