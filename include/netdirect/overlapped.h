/*
 * OVERLAPPED, and the Win32 events and completion ports that report on it.
 *
 * The Win32 names are inline wrappers, so that they cannot clash with another library's symbols.
 * A call that fails sets the code that GetLastError returns.
 */
#ifndef NETDIRECT_OVERLAPPED_H
#define NETDIRECT_OVERLAPPED_H

#include <netdirect/types.h>

NETDIRECT_BEGIN_C

#define INFINITE 0xFFFFFFFFU
#define INVALID_HANDLE_VALUE ((HANDLE)(intptr_t)-1)

#define WAIT_OBJECT_0 0U
#define WAIT_TIMEOUT 258U
#define WAIT_FAILED 0xFFFFFFFFU

#define ERROR_SUCCESS 0U
#define ERROR_INVALID_HANDLE 6U
#define ERROR_NOT_ENOUGH_MEMORY 8U
#define ERROR_GEN_FAILURE 31U
#define ERROR_NOT_SUPPORTED 50U
#define ERROR_NETNAME_DELETED 64U
#define ERROR_BAD_NET_NAME 67U
#define ERROR_INVALID_PARAMETER 87U
#define ERROR_SEM_TIMEOUT 121U
#define ERROR_MORE_DATA 234U
#define ERROR_ABANDONED_WAIT_0 735U
#define ERROR_OPERATION_ABORTED 995U
#define ERROR_CONNECTION_REFUSED 1225U
#define ERROR_NETWORK_UNREACHABLE 1231U
#define ERROR_HOST_UNREACHABLE 1232U
#define ERROR_CONNECTION_ABORTED 1236U
#define ERROR_NO_SYSTEM_RESOURCES 1450U
#define ERROR_DEVICE_REMOVED 1617U

typedef struct _OVERLAPPED {
	ULONG_PTR Internal; /* as an HRESULT: ND_PENDING, then the request's status */
	ULONG_PTR InternalHigh;
	__extension__ union {
		__extension__ struct {
			DWORD Offset;
			DWORD OffsetHigh;
		};
		void *Pointer;
	};
	HANDLE hEvent; /* NULL or an event; with its low bit set, no port packet is queued */
} OVERLAPPED, *LPOVERLAPPED;

/* dwErrorCode is the request's ND status. */
typedef void (*LPOVERLAPPED_COMPLETION_ROUTINE)(DWORD dwErrorCode, DWORD dwBytesTransferred,
						OVERLAPPED *lpOverlapped);

NETDIRECT_API DWORD netdirect_GetLastError(void);
NETDIRECT_API void netdirect_SetLastError(DWORD error);
NETDIRECT_API BOOL netdirect_CloseHandle(HANDLE handle);
NETDIRECT_API HANDLE netdirect_CreateEvent(BOOL manual_reset, BOOL signalled, const void *name);
NETDIRECT_API BOOL netdirect_SetEvent(HANDLE handle);
NETDIRECT_API BOOL netdirect_ResetEvent(HANDLE handle);
NETDIRECT_API DWORD netdirect_WaitForSingleObject(HANDLE handle, DWORD milliseconds);
NETDIRECT_API HANDLE netdirect_CreateIoCompletionPort(HANDLE file_handle, HANDLE port_handle,
						      ULONG_PTR key);
NETDIRECT_API BOOL netdirect_GetQueuedCompletionStatus(HANDLE handle, DWORD *bytes, ULONG_PTR *key,
						       OVERLAPPED **overlapped, DWORD milliseconds);
NETDIRECT_API BOOL netdirect_PostQueuedCompletionStatus(HANDLE handle, DWORD bytes, ULONG_PTR key,
							OVERLAPPED *overlapped);
NETDIRECT_API BOOL netdirect_BindIoCompletionCallback(HANDLE handle,
						      LPOVERLAPPED_COMPLETION_ROUTINE routine,
						      ULONG flags);

/* The calling thread's last Win32 error. */
static inline DWORD GetLastError(void)
{
	return netdirect_GetLastError();
}

static inline void SetLastError(DWORD dwErrCode)
{
	netdirect_SetLastError(dwErrCode);
}

/* Closes a handle. One that is closed already, or made up, gives ERROR_INVALID_HANDLE. */
static inline BOOL CloseHandle(HANDLE hObject)
{
	return netdirect_CloseHandle(hObject);
}

/* Events are private to the process: a name fails with ERROR_NOT_SUPPORTED. */
static inline HANDLE CreateEvent(const void *lpEventAttributes, BOOL bManualReset,
				 BOOL bInitialState, const void *lpName)
{
	(void)lpEventAttributes;
	return netdirect_CreateEvent(bManualReset, bInitialState, lpName);
}
#define CreateEventA CreateEvent
#define CreateEventW CreateEvent

static inline BOOL SetEvent(HANDLE hEvent)
{
	return netdirect_SetEvent(hEvent);
}

static inline BOOL ResetEvent(HANDLE hEvent)
{
	return netdirect_ResetEvent(hEvent);
}

/* Waits for an event or a thread: WAIT_OBJECT_0, WAIT_TIMEOUT or WAIT_FAILED. */
static inline DWORD WaitForSingleObject(HANDLE hHandle, DWORD dwMilliseconds)
{
	return netdirect_WaitForSingleObject(hHandle, dwMilliseconds);
}

/* Makes a port, ties an overlapped file to one, or both. Any number of threads may run. */
static inline HANDLE CreateIoCompletionPort(HANDLE FileHandle, HANDLE ExistingCompletionPort,
					    ULONG_PTR CompletionKey,
					    DWORD NumberOfConcurrentThreads)
{
	(void)NumberOfConcurrentThreads;
	return netdirect_CreateIoCompletionPort(FileHandle, ExistingCompletionPort, CompletionKey);
}

/* Takes the oldest packet. FALSE with *lpOverlapped set means that the request failed. */
static inline BOOL GetQueuedCompletionStatus(HANDLE CompletionPort, DWORD *lpBytesTransferred,
					     ULONG_PTR *lpCompletionKey, OVERLAPPED **lpOverlapped,
					     DWORD dwMilliseconds)
{
	return netdirect_GetQueuedCompletionStatus(CompletionPort, lpBytesTransferred,
						   lpCompletionKey, lpOverlapped, dwMilliseconds);
}

/* Queues a packet of the program's own. lpOverlapped is passed on, never read. */
static inline BOOL PostQueuedCompletionStatus(HANDLE CompletionPort, DWORD dwBytesTransferred,
					      ULONG_PTR dwCompletionKey, OVERLAPPED *lpOverlapped)
{
	return netdirect_PostQueuedCompletionStatus(CompletionPort, dwBytesTransferred,
						    dwCompletionKey, lpOverlapped);
}

/* Has pool threads call Function for each request of the file that completes. */
static inline BOOL BindIoCompletionCallback(HANDLE FileHandle,
					    LPOVERLAPPED_COMPLETION_ROUTINE Function, ULONG Flags)
{
	return netdirect_BindIoCompletionCallback(FileHandle, Function, Flags);
}

NETDIRECT_END_C

#endif
