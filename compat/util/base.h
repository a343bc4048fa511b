/* Small helpers that every layer uses. */
#ifndef COMPAT_UTIL_BASE_H
#define COMPAT_UTIL_BASE_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define hot_inline inline __attribute__((__always_inline__))
#define out_of_line __attribute__((__noinline__))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/*
 * Fork handlers are installed by constructors of these priorities, which precede a program's own.
 * Before a fork the last handler installed runs first, so the program's locks are taken before the
 * library's, and the library's in rank order. In the child the first one installed runs first. A
 * child's handler must not touch the heap: after ibv_fork_init, any heap page may be missing.
 */
#define FORK_PRIORITY_LEAF 101
#define FORK_PRIORITY_SYNC 102
#define FORK_PRIORITY_ABOVE_SYNC 103

/* Narrows an argument whose limit is below UINT32_MAX, so that a huge value stays too large. */
static inline uint32_t saturate_u32(size_t value)
{
	return (uint32_t)MIN(value, UINT32_MAX);
}

static inline uint32_t round_up_pow2(uint32_t value)
{
	return value <= 1 ? 1 : UINT32_C(1) << (32 - __builtin_clz(value - 1));
}

#endif
