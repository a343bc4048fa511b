/**
 * @defgroup winverbs WinVerbs
 *
 * The verbs-like API of WinOFED, with datagrams, multicast and atomics.
 *
 * Include `<rdma/winverbs.h>`, and call WvGetObject(). C++ calls `qp->Send(...)`, and C calls
 * `IWVConnectQueuePair_Send(qp, ...)` on the same object. The ID of an interface is its name with
 * IID_ in front. Values of the types NET16, NET32 and NET64 are in network order. Any thread may
 * call any method at any time.
 *
 * A method that is marked as overlapped blocks if its OVERLAPPED is NULL, and returns the final
 * status. With an OVERLAPPED it returns WV_IO_PENDING, and the final status, listed as
 * "Completion", comes through the OVERLAPPED. If it succeeds at once it returns that, and still
 * signals the event and queues the packet. Every other method has finished when it returns.
 *
 * FAILED() is true for WV_IO_PENDING, although nothing has failed, and false for WV_TIMEOUT and
 * WV_PENDING. Compare a status with WV_SUCCESS.
 *
 * The methods do not repeat these statuses:
 *
 * - WV_NO_MEMORY, WV_INSUFFICIENT_RESOURCES: memory, descriptors, RLIMIT_MEMLOCK or a resource of
 *   the device ran out.
 * - WV_DEVICE_REMOVED: the device is gone, or the object was inherited through a fork. Release
 *   still works.
 * - WV_CANCELLED, as a completion: the request was cancelled, or its object was released.
 * - WV_INVALID_PARAMETER: a pointer that is needed is NULL, or an object is of the wrong kind.
 * - E_POINTER: the place for a new object is NULL.
 *
 * @par On Windows
 * WinOFED returns a failure that comes at once as a Win32 code, 0x8007xxxx, and turns WV_TIMEOUT
 * into WV_SUCCESS in a call that blocks. Here a status is the same however it arrives.
 */
#ifndef NETDIRECT_WINVERBS_H
#define NETDIRECT_WINVERBS_H

/* With the porting kit it brings in Winsock, as it does on Windows. */
#if __has_include(<ndkit/base.h>)
#include <windows.h>
#endif

#include <netdirect/wv.h>

/* ELF marks imports and exports alike, so EXPORT_WV_SYMBOLS makes no difference. */
#define WV_EXPORT NETDIRECT_API

NETDIRECT_BEGIN_C

/**
 * Creates a WinVerbs provider.
 *
 * It needs no startup call. Each call creates a new provider, with an overlapped file of its own.
 *
 * @param riid IID_IWVProvider.
 * @param ppvObj Receives the IWVProvider, or NULL after a failure.
 * @retval WV_SUCCESS The provider is created.
 * @retval WV_INVALID_PARAMETER An environment variable has an invalid value. One line of the log
 *     names it.
 * @retval WV_NO_MEMORY Memory ran out.
 * @retval E_NOINTERFACE The ID is another.
 * @retval E_POINTER `ppvObj` is NULL.
 */
WV_EXPORT HRESULT WvGetObject(REFIID riid, void **ppvObj);

NETDIRECT_END_C

#endif
