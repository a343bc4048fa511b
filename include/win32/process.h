/* The C runtime's threads. */
#ifndef NDKIT_PROCESS_H
#define NDKIT_PROCESS_H

#include "windows.h"

static inline uintptr_t _beginthreadex(const void *attributes, unsigned stack_size,
				       LPTHREAD_START_ROUTINE routine, void *parameter,
				       unsigned flags, unsigned *id)
{
	HANDLE thread = CreateThread(attributes, stack_size, routine, parameter, flags, id);

	if (!thread)
		errno = GetLastError() == ERROR_INVALID_PARAMETER ? EINVAL : EAGAIN;
	return (uintptr_t)thread;
}

#define _endthreadex ExitThread
#define _getpid() ((int)GetCurrentProcessId())

#endif
