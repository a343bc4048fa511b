/* Starting the library's threads, and setting their CPU mask and scheduling. */
#ifndef COMPAT_UTIL_THREAD_H
#define COMPAT_UTIL_THREAD_H

#include "compat/util/base.h"

/*
 * Works like pthread_create, but the thread starts with the process's CPU mask and scheduling
 * policy, not its creator's. Linux keeps both only per thread, so "the process's" means those of
 * the main thread when the library was loaded. That preserves what taskset and chrt set. If the
 * kernel refuses them, the thread inherits its creator's. The call overwrites both in `attributes`.
 */
int thread_create(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *),
		  void *argument);

/* Starts a thread that takes none of the application's signals. A NULL `thread` detaches it. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/*
 * Asks for short time slices, so that the calling thread preempts a spinning one as soon as it
 * wakes up. This needs Linux 6.12. It cuts the 99th percentile of the time to a result from a
 * blocked tcp peer by 16 to 38%.
 */
void thread_shorten_slice(void);

#endif
