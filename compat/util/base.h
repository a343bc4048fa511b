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
 * Before a fork the last one installed runs first, so the program's locks are taken before the
 * library's, and those in their order. In the child the first one installed runs first. It
 * must not touch the heap, of which a child may lack any page after ibv_fork_init.
 */
#define FORK_PRIORITY_LEAF 101
#define FORK_PRIORITY_SYNC 102
#define FORK_PRIORITY_ABOVE_SYNC 103

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

uint64_t monotonic_ns(void);
struct timespec timespec_from_ns(uint64_t ns);

/* Sleeps for that long whatever signals come. It is no cancellation point. */
void nap_ns(uint64_t ns);

/* Hard to guess, unless the kernel has no randomness to give. */
uint32_t random_u32(void);

/*
 * Like pthread_create, but the thread starts with the process's CPU mask and scheduling policy, and
 * not with its creator's. Linux keeps both only for threads, so the process's are those that its
 * main thread had when the library was loaded. That keeps what taskset and chrt gave. Where the
 * kernel refuses them, the thread inherits after all. It overwrites both in `attributes`.
 */
int thread_create(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *),
		  void *argument);

/* Starts a thread that takes none of the application's signals. A NULL `thread` detaches it. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/*
 * Asks for short time slices, with which this thread preempts a spinning one as soon as it wakes
 * up. That takes Linux 6.12. It cuts the 99th percentile of a result from a blocked tcp peer by 16
 * to 38%.
 */
void thread_shorten_slice(void);

/* Around a write that may raise SIGPIPE. Call the second if the first says so; it keeps errno. */
bool sigpipe_block(void);
void sigpipe_drop(void);

/* Zeroed memory that, if large, is not resident until it is touched. */
void *lazy_alloc(size_t size);
void lazy_free(void *memory, size_t size);

/* For an argument whose limit is lower anyway. */
static inline uint32_t saturate_u32(size_t value)
{
	return (uint32_t)MIN(value, UINT32_MAX);
}

static inline uint32_t round_up_pow2(uint32_t value)
{
	return value <= 1 ? 1 : UINT32_C(1) << (32 - __builtin_clz(value - 1));
}

#endif
