/**
 * @defgroup overlapped Events and completion ports
 *
 * OVERLAPPED, and the Win32 events and completion ports through which requests report.
 *
 * They come with `<ndspi.h>` and with `<rdma/winverbs.h>`. A program can learn that an overlapped
 * request has completed in four ways: from the GetOverlappedResult method, from an event, from a
 * completion port, or in a callback. netdirect_handle_descriptor() lets epoll wait for an event or
 * a port.
 *
 * A function that fails sets the code that GetLastError() returns. The Win32 names are inline
 * wrappers, so they cannot clash with another library's symbols.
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

/**
 * Tracks one overlapped request.
 *
 * Set hEvent before the call; no other field is read. Keep the structure until the request has
 * completed. The library stores the status, then signals the event, and then queues the packet. It
 * never touches the structure once the status is final.
 *
 * If the low bit of hEvent is set, the event is signalled and no packet is queued.
 */
typedef struct _OVERLAPPED {
	ULONG_PTR Internal; /**< As an HRESULT: ND_PENDING, and then the final status. */
	ULONG_PTR InternalHigh;
	__extension__ union {
		__extension__ struct {
			DWORD Offset;
			DWORD OffsetHigh;
		};
		void *Pointer;
	};
	HANDLE hEvent; /**< NULL, or an event, which the call resets. */
} OVERLAPPED, *LPOVERLAPPED;

/** A callback for BindIoCompletionCallback(), whose dwErrorCode is the request's own status. */
typedef void (*LPOVERLAPPED_COMPLETION_ROUTINE)(DWORD dwErrorCode, DWORD dwBytesTransferred,
						OVERLAPPED *lpOverlapped);

/* Programs call these exports through the wrappers below, so the reference leaves them out. */
/** @cond */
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
/** @endcond */

/**
 * Gives the calling thread's last Win32 error.
 *
 * @return The ERROR_ code that the last failed Win32 function set. Methods of the interfaces return
 *     their status instead.
 */
static inline DWORD GetLastError(void)
{
	return netdirect_GetLastError();
}

/**
 * Sets the calling thread's last Win32 error.
 *
 * @param dwErrCode What GetLastError() is to return.
 */
static inline void SetLastError(DWORD dwErrCode)
{
	netdirect_SetLastError(dwErrCode);
}

/**
 * Closes an event, a completion port or an overlapped file.
 *
 * Pending requests keep their event, and objects keep their file.
 *
 * @param hObject The handle to close.
 * @return TRUE, or FALSE with ERROR_INVALID_HANDLE if the handle is not open.
 */
static inline BOOL CloseHandle(HANDLE hObject)
{
	return netdirect_CloseHandle(hObject);
}

/**
 * Creates an event, for the hEvent of an OVERLAPPED.
 *
 * @param lpEventAttributes Ignored.
 * @param bManualReset TRUE if the event stays signalled until ResetEvent(), or FALSE if one wait
 *     takes the signal.
 * @param bInitialState TRUE if the event starts signalled.
 * @param lpName Must be NULL.
 * @return The handle, or NULL with ERROR_NOT_SUPPORTED for a name or ERROR_NOT_ENOUGH_MEMORY.
 * @par On Windows
 * An event can have a name, by which other processes open it.
 */
static inline HANDLE CreateEvent(const void *lpEventAttributes, BOOL bManualReset,
				 BOOL bInitialState, const void *lpName)
{
	(void)lpEventAttributes;
	return netdirect_CreateEvent(bManualReset, bInitialState, lpName);
}
#define CreateEventA CreateEvent
#define CreateEventW CreateEvent

/**
 * Signals an event.
 *
 * @param hEvent A handle from CreateEvent().
 * @return TRUE, or FALSE with ERROR_INVALID_HANDLE.
 */
static inline BOOL SetEvent(HANDLE hEvent)
{
	return netdirect_SetEvent(hEvent);
}

/**
 * Takes the signal from an event.
 *
 * @param hEvent A handle from CreateEvent().
 * @return TRUE, or FALSE with ERROR_INVALID_HANDLE.
 */
static inline BOOL ResetEvent(HANDLE hEvent)
{
	return netdirect_ResetEvent(hEvent);
}

/**
 * Waits until an event is signalled, or a thread of the porting kit has ended.
 *
 * @param hHandle The event or the thread.
 * @param dwMilliseconds The longest wait: 0 only tests, and INFINITE has no limit.
 * @retval WAIT_OBJECT_0 The object is signalled.
 * @retval WAIT_TIMEOUT The time ran out.
 * @retval WAIT_FAILED The handle is neither an event nor a thread.
 */
static inline DWORD WaitForSingleObject(HANDLE hHandle, DWORD dwMilliseconds)
{
	return netdirect_WaitForSingleObject(hHandle, dwMilliseconds);
}

/**
 * Creates a completion port, ties an overlapped file to a port, or does both.
 *
 * From then on, each request of the file's objects queues one packet at the port when it completes.
 * A file can have one port or one callback.
 *
 * @param FileHandle The overlapped file, or INVALID_HANDLE_VALUE to only create a port.
 * @param ExistingCompletionPort The port to use, or NULL to create one.
 * @param CompletionKey Comes back with each packet of the file.
 * @param NumberOfConcurrentThreads Ignored.
 * @return The port, or NULL with ERROR_INVALID_HANDLE, ERROR_NOT_ENOUGH_MEMORY, or
 *     ERROR_INVALID_PARAMETER if the file is tied already or a port comes without a file.
 * @par On Windows
 * The port limits how many of its threads run at once.
 */
static inline HANDLE CreateIoCompletionPort(HANDLE FileHandle, HANDLE ExistingCompletionPort,
					    ULONG_PTR CompletionKey,
					    DWORD NumberOfConcurrentThreads)
{
	(void)NumberOfConcurrentThreads;
	return netdirect_CreateIoCompletionPort(FileHandle, ExistingCompletionPort, CompletionKey);
}

/**
 * Takes the oldest packet from a completion port, and can wait for one.
 *
 * ND_TIMEOUT and WV_TIMEOUT count as successes here, so read a request's status with the
 * GetOverlappedResult method.
 *
 * @param CompletionPort The port.
 * @param lpBytesTransferred Receives the packet's byte count.
 * @param lpCompletionKey Receives the packet's key.
 * @param lpOverlapped Receives the packet's OVERLAPPED, or NULL if no packet was taken.
 * @param dwMilliseconds The longest wait: 0 only tests, and INFINITE has no limit.
 * @retval TRUE A packet was taken, and its request succeeded.
 * @retval FALSE If an OVERLAPPED is stored, its request failed. Otherwise GetLastError() gives
 *     WAIT_TIMEOUT, ERROR_ABANDONED_WAIT_0 if the port was closed meanwhile, ERROR_INVALID_HANDLE,
 *     or ERROR_INVALID_PARAMETER for a NULL pointer.
 */
static inline BOOL GetQueuedCompletionStatus(HANDLE CompletionPort, DWORD *lpBytesTransferred,
					     ULONG_PTR *lpCompletionKey, OVERLAPPED **lpOverlapped,
					     DWORD dwMilliseconds)
{
	return netdirect_GetQueuedCompletionStatus(CompletionPort, lpBytesTransferred,
						   lpCompletionKey, lpOverlapped, dwMilliseconds);
}

/**
 * Queues a packet of the program's own at a completion port.
 *
 * @param CompletionPort The port.
 * @param dwBytesTransferred The packet's byte count.
 * @param dwCompletionKey The packet's key.
 * @param lpOverlapped Any pointer, which is passed on and never read.
 * @return TRUE, or FALSE with ERROR_INVALID_HANDLE or ERROR_NOT_ENOUGH_MEMORY.
 */
static inline BOOL PostQueuedCompletionStatus(HANDLE CompletionPort, DWORD dwBytesTransferred,
					      ULONG_PTR dwCompletionKey, OVERLAPPED *lpOverlapped)
{
	return netdirect_PostQueuedCompletionStatus(CompletionPort, dwBytesTransferred,
						    dwCompletionKey, lpOverlapped);
}

/**
 * Has a function called for each request of an overlapped file that completes.
 *
 * The function runs on a thread of the library's, and may call any method.
 *
 * @param FileHandle An overlapped file that has neither a port nor a callback yet.
 * @param Function The callback. Its first argument is the request's own status, not a Win32 error.
 * @param Flags Must be 0.
 * @return TRUE, or FALSE with ERROR_INVALID_HANDLE, ERROR_INVALID_PARAMETER or
 *     ERROR_NOT_ENOUGH_MEMORY.
 */
static inline BOOL BindIoCompletionCallback(HANDLE FileHandle,
					    LPOVERLAPPED_COMPLETION_ROUTINE Function, ULONG Flags)
{
	return netdirect_BindIoCompletionCallback(FileHandle, Function, Flags);
}

NETDIRECT_END_C

#endif
