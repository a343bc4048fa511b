/* Threads, and the ways in which they wait for each other. */
#ifndef NDKIT_THREADS_H
#define NDKIT_THREADS_H

#include "base.h"

NETDIRECT_BEGIN_C

#define CREATE_SUSPENDED 0x00000004U
#define STACK_SIZE_PARAM_IS_A_RESERVATION 0x00010000U
#define STILL_ACTIVE 259U
#define MAXIMUM_WAIT_OBJECTS 64U
#define WAIT_ABANDONED 0x80U
#define WAIT_ABANDONED_0 0x80U
#define WAIT_IO_COMPLETION 0xC0U

#define THREAD_PRIORITY_IDLE (-15)
#define THREAD_PRIORITY_LOWEST (-2)
#define THREAD_PRIORITY_BELOW_NORMAL (-1)
#define THREAD_PRIORITY_NORMAL 0
#define THREAD_PRIORITY_ABOVE_NORMAL 1
#define THREAD_PRIORITY_HIGHEST 2
#define THREAD_PRIORITY_TIME_CRITICAL 15

typedef DWORD (*LPTHREAD_START_ROUTINE)(LPVOID parameter);

/* The stack is never smaller than Linux's default. */
NETDIRECT_FUNCTION(HANDLE, CreateThread, const void *attributes, SIZE_T stack_size,
		   LPTHREAD_START_ROUTINE routine, LPVOID parameter, DWORD flags, DWORD *id);
NETDIRECT_FUNCTION(DWORD, ResumeThread, HANDLE handle);
NETDIRECT_FUNCTION(__attribute__((__noreturn__)) void, ExitThread, DWORD exit_code);
NETDIRECT_FUNCTION(BOOL, GetExitCodeThread, HANDLE handle, DWORD *exit_code);
NETDIRECT_FUNCTION(HANDLE, GetCurrentThread, void);
NETDIRECT_FUNCTION(DWORD, GetCurrentThreadId, void);
NETDIRECT_FUNCTION(DWORD, GetCurrentProcessId, void);

/* This pseudo-handle is the only handle of a process. As on Windows it is INVALID_HANDLE_VALUE. */
static inline HANDLE GetCurrentProcess(void)
{
	return INVALID_HANDLE_VALUE;
}

#define ExitProcess(exit_code) exit((int)(exit_code))

/* Sets the nice value. Raising a priority takes CAP_SYS_NICE or RLIMIT_NICE. */
NETDIRECT_FUNCTION(BOOL, SetThreadPriority, HANDLE handle, int priority);
NETDIRECT_FUNCTION(BOOL, SwitchToThread, void);
NETDIRECT_FUNCTION(void, Sleep, DWORD milliseconds);

/* Waits for events and threads. */
NETDIRECT_FUNCTION(DWORD, WaitForMultipleObjects, DWORD count, const HANDLE *handles, BOOL wait_all,
		   DWORD milliseconds);

/* Nothing can queue an APC, so an alertable wait is an ordinary one. */
#define SleepEx(milliseconds, alertable) (Sleep(((void)(alertable), (milliseconds))), 0U)
#define WaitForSingleObjectEx(handle, milliseconds, alertable) \
	WaitForSingleObject(handle, ((void)(alertable), (milliseconds)))
#define WaitForMultipleObjectsEx(count, handles, wait_all, milliseconds, alertable) \
	WaitForMultipleObjects(count, handles, wait_all, ((void)(alertable), (milliseconds)))

#define HasOverlappedIoCompleted(overlapped) \
	((DWORD)__atomic_load_n(&(overlapped)->Internal, __ATOMIC_ACQUIRE) != 0x103U)

NETDIRECT_FUNCTION(BOOL, WaitOnAddress, const volatile void *address, const void *unwanted,
		   SIZE_T size, DWORD milliseconds);
NETDIRECT_FUNCTION(void, WakeByAddressSingle, const volatile void *address);
NETDIRECT_FUNCTION(void, WakeByAddressAll, const volatile void *address);

#define TLS_OUT_OF_INDEXES 0xFFFFFFFFU

NETDIRECT_FUNCTION(DWORD, TlsAlloc, void);
NETDIRECT_FUNCTION(BOOL, TlsFree, DWORD index);
NETDIRECT_FUNCTION(LPVOID, TlsGetValue, DWORD index);
NETDIRECT_FUNCTION(BOOL, TlsSetValue, DWORD index, LPVOID value);

NETDIRECT_END_C

#endif
