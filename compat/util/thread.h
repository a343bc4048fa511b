/* Starting the library's threads, and placing them. */
#ifndef COMPAT_UTIL_THREAD_H
#define COMPAT_UTIL_THREAD_H

#include "compat/util/base.h"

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

#endif
