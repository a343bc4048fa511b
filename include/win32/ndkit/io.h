/* The calls for overlapped requests that serve ND's files, disk files and sockets alike. */
#ifndef NDKIT_IO_H
#define NDKIT_IO_H

#include "base.h"

NETDIRECT_BEGIN_C

/* A request that ended with a success-class status, such as ND_TIMEOUT, gives TRUE. */
NETDIRECT_FUNCTION(BOOL, GetOverlappedResult, HANDLE handle, OVERLAPPED *overlapped, DWORD *bytes,
		   BOOL wait);

typedef struct _OVERLAPPED_ENTRY {
	ULONG_PTR lpCompletionKey;
	OVERLAPPED *lpOverlapped;
	ULONG_PTR Internal; /* the request's status */
	DWORD dwNumberOfBytesTransferred;
} OVERLAPPED_ENTRY, *LPOVERLAPPED_ENTRY;

NETDIRECT_FUNCTION(BOOL, GetQueuedCompletionStatusEx, HANDLE handle, OVERLAPPED_ENTRY *entries,
		   ULONG size, ULONG *count, DWORD milliseconds, BOOL alertable);

#define FILE_SKIP_COMPLETION_PORT_ON_SUCCESS 0x1U
#define FILE_SKIP_SET_EVENT_ON_HANDLE 0x2U

NETDIRECT_FUNCTION(BOOL, SetFileCompletionNotificationModes, HANDLE handle, UCHAR modes);

/* Cancels a socket's request, or with NULL all of them. ND has CancelOverlappedRequests. */
NETDIRECT_FUNCTION(BOOL, CancelIoEx, HANDLE handle, OVERLAPPED *overlapped);

/* Returns the Win32 error that stands for an NT status. */
NETDIRECT_FUNCTION(ULONG, RtlNtStatusToDosError, NTSTATUS status);

NETDIRECT_END_C

#endif
