/* What the affinity functions need from a thread's handle. */
#ifndef COMPAT_WIN32_THREAD_H
#define COMPAT_WIN32_THREAD_H

#include "compat/object/handle.h"

/*
 * Applies `change`, which returns 0 or sets errno, to a thread that has not ended. The sync lock
 * keeps the id from passing to another thread meanwhile.
 */
BOOL thread_apply(HANDLE handle, int (*change)(pid_t id, void *context), void *context);

#endif
