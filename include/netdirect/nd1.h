/**
 * @defgroup nd1 ND v1
 *
 * NetworkDirect version 1, for programs that were written to it.
 *
 * Include `<ndspi.h>`, or `<ndsupport.h>` for NdOpenV1Adapter(). C++ calls `endpoint->Send(...)`,
 * and C calls `INDEndpoint_Send(endpoint, ...)` on the same object. The ID of an interface is its
 * name with IID_ in front. The flags are those of ND v2. Any thread may call any method at any
 * time.
 *
 * A method that is marked as overlapped returns ND_PENDING, and its final status, listed as
 * "Completion", comes through the OVERLAPPED. If it succeeds at once it returns ND_SUCCESS, and
 * still signals the event and queues the packet. Every other method has finished when it returns. A
 * call that fails changes nothing, and signals nothing.
 *
 * FAILED() is false for ND_PENDING and ND_TIMEOUT, and a completion port reports ND_TIMEOUT as a
 * success. Compare a status with ND_SUCCESS.
 *
 * The methods do not repeat these statuses:
 *
 * - ND_NO_MEMORY, ND_INSUFFICIENT_RESOURCES: memory, descriptors, RLIMIT_MEMLOCK or a resource of
 *   the device ran out.
 * - ND_DEVICE_REMOVED: the device is gone, or the object was inherited through a fork. Release
 *   still works.
 * - ND_CANCELED, as a completion: the request was cancelled, or its object was released.
 * - ND_INVALID_PARAMETER: the OVERLAPPED, or the pointer to a size, is NULL.
 * - E_POINTER: the place for a new object is NULL.
 */
#ifndef NETDIRECT_ND1_H
#define NETDIRECT_ND1_H

#include <nddef.h>
#include <ndstatus.h>
#include <netdirect/com.h>
#include <netdirect/nd1_calls.h>
#include <netdirect/overlapped.h>

/** The result of a receive that was shorter than its message. */
#define ND_LOCAL_LENGTH ND_DATA_OVERRUN
/** The result of a request that was to close a window which is not open. */
#define ND_INVALIDATION_ERROR ND_INVALID_DEVICE_REQUEST

/** Names a buffer that INDAdapter::RegisterMemory() has registered. */
typedef struct ND_MR_HANDLE__ *ND_MR_HANDLE;

/**
 * The limits of an ND v1 adapter, from INDAdapter::Query().
 *
 * ND_ADAPTER_INFO is another name for it.
 */
typedef struct _ND_ADAPTER_INFO1 {
	UINT32 VendorId;	      /**< The ID of the device's maker. */
	UINT32 DeviceId;	      /**< The maker's ID for the device. */
	SIZE_T MaxInboundSge;	      /**< Buffers in one receive. */
	SIZE_T MaxInboundRequests;    /**< Outstanding receives of an endpoint. */
	SIZE_T MaxInboundLength;      /**< Bytes in one receive. */
	SIZE_T MaxOutboundSge;	      /**< Buffers in any other request. */
	SIZE_T MaxOutboundRequests;   /**< Other outstanding requests of an endpoint. */
	SIZE_T MaxOutboundLength;     /**< Bytes in any other request. */
	SIZE_T MaxInlineData;	      /**< Bytes that a Send or a Write copies inline. */
	SIZE_T MaxInboundReadLimit;   /**< The peer's Reads in flight. */
	SIZE_T MaxOutboundReadLimit;  /**< This side's Reads in flight. */
	SIZE_T MaxCqEntries;	      /**< Results in a completion queue. */
	SIZE_T MaxRegistrationSize;   /**< Bytes in a registered buffer. */
	SIZE_T MaxWindowSize;	      /**< Bytes in a window. */
	SIZE_T LargeRequestThreshold; /**< Above this size, Read or Write beats Send. */
	SIZE_T MaxCallerData;	      /**< Bytes of private data in Connect. */
	SIZE_T MaxCalleeData;	      /**< Bytes of private data in Accept and Reject. */
} ND_ADAPTER_INFO1;
#define ND_ADAPTER_INFO ND_ADAPTER_INFO1

/**
 * The outcome of a request that was posted to an INDEndpoint.
 *
 * The program gives one to each request, usually as part of a larger structure, and keeps it until
 * INDCompletionQueue::GetResults() has returned it. Its status is one of these:
 *
 * - ND_SUCCESS: the request is done.
 * - ND_CANCELED: the endpoint was flushed, or its connection ended.
 * - ND_ACCESS_VIOLATION: a local handle or range is bad, or the device refused a window.
 * - ND_LOCAL_LENGTH: the message was longer than this receive.
 * - ND_REMOTE_ERROR: the peer's receive was too short, its window refused the access, or it had
 *   another fault.
 * - ND_TIMEOUT: the peer had no receive, has failed, or is gone. This is a failure, although
 *   FAILED() is false for it.
 * - ND_INVALIDATION_ERROR: the window to be closed was not open.
 * - ND_INTERNAL_ERROR: anything else.
 */
typedef struct _ND_RESULT {
	HRESULT Status;		 /**< How the request ended. */
	SIZE_T BytesTransferred; /**< Bytes received or sent; 0 after a failure. */
} ND_RESULT;

/**
 * What a peer needs to read or write a window, from INDEndpoint::Bind().
 *
 * It is packed, and every field is big-endian, so send it to the peer as it is.
 */
typedef struct __attribute__((packed)) _ND_MW_DESCRIPTOR {
	UINT64 Base;   /**< The address of the window's first byte. */
	UINT64 Length; /**< The window's size in bytes. */
	UINT32 Token;  /**< The window's remote token. */
} ND_MW_DESCRIPTOR;

/** One buffer of an ND v1 request. */
typedef struct _ND_SGE {
	void *pAddr;	  /**< The start of the buffer. */
	SIZE_T Length;	  /**< Its size in bytes. */
	ND_MR_HANDLE hMr; /**< The registration that contains it. */
} ND_SGE;

/* clang-format off */
#define INTERFACE INDOverlapped
/**
 * The base of the ND v1 objects that take overlapped requests.
 *
 * A request reports to the event of its OVERLAPPED, and to the completion port or callback of
 * INDAdapter::GetFileHandle().
 */
DECLARE_INTERFACE_(INDOverlapped, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Completes the object's pending requests with ND_CANCELED, oldest first.
	 *
	 * Their events are signalled and their packets queued before the call returns. Requests
	 * that were posted to an endpoint are not affected: INDEndpoint::Flush() cancels those.
	 *
	 * @retval ND_SUCCESS No request is pending any more.
	 */
	STDMETHOD(CancelOverlappedRequests)(THIS) PURE;

	/**
	 * Gives the status of an overlapped request, and can wait for it.
	 *
	 * It works through any object, any number of times, and needs no event.
	 *
	 * @param pOverlapped The OVERLAPPED that the request was started with.
	 * @param pNumberOfBytesTransferred Receives 0. May be NULL.
	 * @param bWait TRUE to wait until the request has completed.
	 * @return The request's final status, or ND_PENDING if it is unfinished and `bWait` is
	 *     FALSE.
	 */
	STDMETHOD(GetOverlappedResult)(THIS_ OVERLAPPED *pOverlapped,
		SIZE_T *pNumberOfBytesTransferred, BOOL bWait) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDOverlapped,
	0xc859e15e, 0x75e2, 0x4fe3, 0x8d, 0x6d, 0x0d, 0xff, 0x36, 0xf0, 0x24, 0x42);

/* C repeats these slots in each derived table. */
#define NETDIRECT_INDOVERLAPPED_METHODS NETDIRECT_INHERITED( \
	NETDIRECT_IUNKNOWN_METHODS \
	STDMETHOD(CancelOverlappedRequests)(THIS); \
	STDMETHOD(GetOverlappedResult)(THIS_ OVERLAPPED *pOverlapped, \
		SIZE_T *pNumberOfBytesTransferred, BOOL bWait);)

#define INTERFACE INDCompletionQueue
/**
 * An ND v1 completion queue (CQ), which collects the results of posted requests.
 *
 * INDAdapter::CreateCompletionQueue() creates it. Poll it with GetResults(), or sleep in Notify().
 * A CQ that overflows takes no more results, and an endpoint that has one for it fails.
 */
DECLARE_INTERFACE_(INDCompletionQueue, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/**
	 * Changes the depth of the queue, and loses no result even under traffic.
	 *
	 * @param nEntries The new depth, from 1 to MaxCqEntries.
	 * @retval ND_SUCCESS The queue has the new depth.
	 * @retval ND_BUFFER_OVERFLOW More results are queued than the new depth would hold.
	 * @retval ND_INVALID_PARAMETER The depth is out of range.
	 * @retval ND_NOT_SUPPORTED The device cannot resize a CQ, as on siw.
	 */
	STDMETHOD(Resize)(THIS_ SIZE_T nEntries) PURE;

	/**
	 * Waits for the next result (overlapped).
	 *
	 * It completes at once if a matching result is unread and came after the last notification,
	 * so none is missed. It takes no result from the queue.
	 *
	 * @param Type ND_CQ_NOTIFY_ANY, ND_CQ_NOTIFY_SOLICITED or ND_CQ_NOTIFY_ERRORS.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: a matching result has arrived.
	 * @retval ND_BUFFER_OVERFLOW Completion: the queue has overflowed.
	 * @retval ND_INTERNAL_ERROR Completion: the device has reported a fault of the queue.
	 * @retval ND_INVALID_PARAMETER The type is unknown.
	 */
	STDMETHOD(Notify)(THIS_ DWORD Type, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Takes results from the queue, oldest first, and never blocks.
	 *
	 * It fills the ND_RESULT that each request was posted with.
	 *
	 * @param pResults The array that receives the pointers to those results.
	 * @param nResults The length of the array.
	 * @return The number of pointers stored. It is less than `nResults` only if the queue is
	 *     now empty.
	 */
	STDMETHOD_(SIZE_T, GetResults)(THIS_ ND_RESULT **pResults, SIZE_T nResults) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDCompletionQueue,
	0x1245a633, 0x2a32, 0x473a, 0x83, 0x0c, 0xe0, 0x5d, 0x1f, 0x86, 0x9d, 0x02);

#define INTERFACE INDMemoryWindow
/**
 * An ND v1 memory window, which opens part of a registered buffer to one peer.
 *
 * INDAdapter::CreateMemoryWindow() creates it, and INDEndpoint::Bind() opens it. In v1 a peer has
 * no other way to reach memory. INDEndpoint::Invalidate(), the peer's
 * INDEndpoint::SendAndInvalidate() or its last Release closes it. It has only the methods of
 * IUnknown.
 */
DECLARE_INTERFACE_(INDMemoryWindow, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS
};
#undef INTERFACE
DEFINE_GUID(IID_INDMemoryWindow,
	0x070fe1f5, 0x0ab5, 0x4361, 0x88, 0xdb, 0x97, 0x4b, 0xa7, 0x04, 0xd4, 0xb9);

#define INTERFACE INDEndpoint
/**
 * An ND v1 queue pair, which is one end of a connection and takes its requests.
 *
 * INDConnector::CreateEndpoint() creates it. Receives go to its inbound queue, and all other
 * requests to its outbound queue. Each queue completes in the order of posting.
 *
 * No method is overlapped. A post returns at once, and its ND_RESULT comes back through the CQ. The
 * array of ND_SGE may be reused when the call returns, and the buffers when the result has arrived.
 * Flags that do not apply to a request are ignored.
 *
 * The first failed result fails the endpoint, cancels its other requests, and ends the connection.
 * A post to a failed endpoint succeeds, and its result is ND_CANCELED.
 *
 * The methods that post do not repeat these statuses:
 *
 * - ND_NO_MORE_ENTRIES: the queue is full.
 * - ND_DATA_OVERRUN: there are more buffers than the endpoint was created for.
 * - ND_BUFFER_OVERFLOW: the buffers are longer than the adapter's limit.
 * - ND_INVALID_PARAMETER_1: `pResult` is NULL.
 * - ND_INVALID_PARAMETER_2: `pSgl` is NULL, and `nSge` is not 0.
 */
DECLARE_INTERFACE_(INDEndpoint, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Cancels all posted requests, whose results are then ND_CANCELED.
	 *
	 * The endpoint cannot be used again.
	 *
	 * @retval ND_SUCCESS The endpoint is flushed. That needs no connection, and can be
	 *     repeated.
	 */
	STDMETHOD(Flush)(THIS) PURE;

	/**
	 * Does nothing, since each request goes to the device as it is posted.
	 *
	 * @par On Windows
	 * It tells the provider that several requests follow.
	 */
	STDMETHOD_(void, StartRequestBatch)(THIS) PURE;

	/** Does nothing, like StartRequestBatch(). */
	STDMETHOD_(void, SubmitRequestBatch)(THIS) PURE;

	/**
	 * Sends one message, which fills the peer's oldest receive.
	 *
	 * A message that fits the endpoint's inline size is copied during the call, and needs no
	 * handle. If the peer has posted no receive, the message waits for the peer's
	 * ND_RNR_TIMEOUT_MS, and then its result is ND_TIMEOUT. On iWARP devices it cannot wait.
	 *
	 * @param pResult Receives the outcome.
	 * @param pSgl The buffers to send, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param Flags Any of ND_OP_FLAG_SILENT_SUCCESS, ND_OP_FLAG_READ_FENCE and
	 *     ND_OP_FLAG_SEND_AND_SOLICIT_EVENT.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The endpoint is not connected yet.
	 */
	STDMETHOD(Send)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		DWORD Flags) PURE;

	/**
	 * Sends one message, and closes one of the peer's windows.
	 *
	 * The peer's inbound CQ gives the receive, and behind it the window's own result, so it
	 * needs room for both. If the window is not open, the receive fails with
	 * ND_INVALIDATION_ERROR.
	 *
	 * @param pResult Receives the outcome.
	 * @param pSgl The buffers to send, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param pRemoteMwDescriptor The descriptor of the peer's window.
	 * @param Flags As for Send().
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The endpoint is not connected yet.
	 * @retval ND_NOT_SUPPORTED The device is siw, or a card without type 2 windows.
	 * @retval ND_INVALID_PARAMETER_4 The descriptor is NULL.
	 * @par On Windows
	 * WinOFED sends the message, and closes no window.
	 */
	STDMETHOD(SendAndInvalidate)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		const ND_MW_DESCRIPTOR *pRemoteMwDescriptor, DWORD Flags) PURE;

	/**
	 * Posts a buffer for one message.
	 *
	 * Post the first receives before Connect or Accept. They carry over from one Connect to the
	 * next.
	 *
	 * @param pResult Receives the outcome.
	 * @param pSgl The buffers to fill, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @retval ND_SUCCESS The receive is posted.
	 */
	STDMETHOD(Receive)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge) PURE;

	/**
	 * Opens a range of a registered buffer to the peer, through a window.
	 *
	 * @param pResult Receives the outcome.
	 * @param hMr The registration that contains the range.
	 * @param pMw A window that is not bound.
	 * @param pBuffer The start of the range.
	 * @param BufferSize Its size in bytes.
	 * @param Flags The rights ND_OP_FLAG_ALLOW_READ and ND_OP_FLAG_ALLOW_WRITE, with any of
	 *     ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE.
	 * @param pMwDescriptor Receives the descriptor before the call returns, so the next Send
	 *     may carry it.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The endpoint is not connected yet.
	 * @retval ND_INVALID_PARAMETER The range is not within the registration.
	 * @retval ND_INVALID_DEVICE_STATE The window is bound already.
	 * @retval ND_INVALID_PARAMETER_2 `hMr` is not a registration of this adapter.
	 * @retval ND_INVALID_PARAMETER_3 `pMw` is not a window of this adapter.
	 * @retval ND_INVALID_PARAMETER_7 `pMwDescriptor` is NULL.
	 */
	STDMETHOD(Bind)(THIS_ ND_RESULT *pResult, ND_MR_HANDLE hMr, INDMemoryWindow *pMw,
		const void *pBuffer, SIZE_T BufferSize, DWORD Flags,
		ND_MW_DESCRIPTOR *pMwDescriptor) PURE;

	/**
	 * Closes a window, which can then be bound anew.
	 *
	 * If the window is not bound, the result is ND_INVALIDATION_ERROR.
	 *
	 * @param pResult Receives the outcome.
	 * @param pMw The window to close.
	 * @param Flags Any of ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The endpoint is not connected yet.
	 * @retval ND_INVALID_PARAMETER_2 `pMw` is not a window of this adapter.
	 */
	STDMETHOD(Invalidate)(THIS_ ND_RESULT *pResult, INDMemoryWindow *pMw, DWORD Flags) PURE;

	/**
	 * Copies from the peer's window into local buffers.
	 *
	 * The peer's program makes no call, and gets no result. Reads beyond the outbound read
	 * limit wait their turn.
	 *
	 * @param pResult Receives the outcome.
	 * @param pSgl The buffers to fill, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param pRemoteMwDescriptor The descriptor of the peer's window, unchanged.
	 * @param Offset Where in the window to start, in host order.
	 * @param Flags Any of ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The endpoint is not connected yet.
	 * @retval ND_INVALID_PARAMETER_4 The descriptor is NULL.
	 */
	STDMETHOD(Read)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		const ND_MW_DESCRIPTOR *pRemoteMwDescriptor, ULONGLONG Offset, DWORD Flags) PURE;

	/**
	 * Copies local buffers into the peer's window.
	 *
	 * The peer's program makes no call, and gets no result. The last byte becomes visible after
	 * all the others. Data that fits the endpoint's inline size is copied during the call, and
	 * needs no handle.
	 *
	 * @param pResult Receives the outcome.
	 * @param pSgl The buffers to send, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param pRemoteMwDescriptor The descriptor of the peer's window, unchanged.
	 * @param Offset Where in the window to start, in host order.
	 * @param Flags Any of ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The endpoint is not connected yet.
	 * @retval ND_INVALID_PARAMETER_4 The descriptor is NULL.
	 */
	STDMETHOD(Write)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		const ND_MW_DESCRIPTOR *pRemoteMwDescriptor, ULONGLONG Offset, DWORD Flags) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDEndpoint,
	0xdbd00eab, 0xb679, 0x44a9, 0xbd, 0x65, 0xe8, 0x2f, 0x3d, 0xe1, 0x2d, 0x1a);

#define INTERFACE INDConnector
/**
 * Makes, watches and ends the connection of one ND v1 endpoint.
 *
 * INDAdapter::CreateConnector() creates it. A client calls CreateEndpoint(), Connect() and
 * CompleteConnect(). A server gives it to INDListen::GetConnectionRequest(), and then calls
 * CreateEndpoint() and Accept(), or Reject().
 *
 * It holds a reference to its endpoint. Its last Release disconnects and flushes the endpoint,
 * without waiting for the peer.
 */
DECLARE_INTERFACE_(INDConnector, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/**
	 * Creates an endpoint, with the read limits that its connection will offer.
	 *
	 * @param pInboundCq The CQ for the results of receives.
	 * @param pOutboundCq The CQ for all other results, which may be the same.
	 * @param nInboundEntries How many receives can be outstanding.
	 * @param nOutboundEntries How many other requests can be outstanding.
	 * @param nInboundSge The most buffers in one receive.
	 * @param nOutboundSge The most buffers in any other request.
	 * @param InboundReadLimit How many of the peer's Reads may be in flight. A value above the
	 *     adapter's limit is lowered.
	 * @param OutboundReadLimit How many of this side's Reads may be in flight, lowered
	 *     likewise.
	 * @param pMaxInlineData Receives the inline size: 128 bytes, or less if the device says so.
	 *     May be NULL.
	 * @param ppEndpoint Receives the endpoint.
	 * @retval ND_SUCCESS The endpoint is created, with at least these capacities.
	 * @retval ND_INVALID_PARAMETER_n Argument n, from 1 to 6, is not a CQ of this adapter, or
	 *     is above the adapter's limit.
	 */
	STDMETHOD(CreateEndpoint)(THIS_ INDCompletionQueue *pInboundCq,
		INDCompletionQueue *pOutboundCq, SIZE_T nInboundEntries, SIZE_T nOutboundEntries,
		SIZE_T nInboundSge, SIZE_T nOutboundSge, SIZE_T InboundReadLimit,
		SIZE_T OutboundReadLimit, SIZE_T *pMaxInlineData, INDEndpoint **ppEndpoint) PURE;

	/**
	 * Sends a connection request from the adapter's address, and waits for the reply
	 * (overlapped).
	 *
	 * After a success, call CompleteConnect() or Reject(). After any other completion, Connect
	 * can be called again with the same endpoint; on iWARP devices, an attempt that reached a
	 * listener needs a new one. The connector can also Connect after its connection has closed,
	 * with a new endpoint.
	 *
	 * @param pEndpoint An endpoint that has never been connected or flushed.
	 * @param pAddress The listener's address and port.
	 * @param AddressLength Its size in bytes.
	 * @param Protocol Ignored.
	 * @param LocalPort The local port in network order, or 0 to pick a free one.
	 * @param pPrivateData Data for the peer's GetConnectionData(), or NULL.
	 * @param PrivateDataLength Its size, at most 56 bytes.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the peer has accepted. The endpoint cannot send yet.
	 * @retval ND_TIMEOUT Completion: no reply came within ND_CONNECT_TIMEOUT_MS. There is no
	 *     connection, although FAILED() is false for it.
	 * @retval ND_CONNECTION_REFUSED Completion: nothing listens there, or the peer rejected.
	 * @retval ND_NETWORK_UNREACHABLE Completion: there is no route.
	 * @retval ND_HOST_UNREACHABLE Completion: the host cannot be reached.
	 * @retval ND_ADDRESS_ALREADY_EXISTS The local port is in use.
	 * @retval ND_CONNECTION_ACTIVE The connector or the endpoint is in an attempt or a
	 *     connection.
	 * @retval ND_INVALID_DEVICE_STATE The endpoint has been connected or flushed.
	 * @retval ND_INVALID_ADDRESS The address is malformed, of another family than the local
	 *     one, or link-local with no scope.
	 * @retval ND_INVALID_BUFFER_SIZE The private data is too long.
	 * @retval ND_INVALID_PARAMETER_1 `pEndpoint` is not an endpoint of this adapter.
	 * @par On Windows
	 * WinOFED's oldest provider makes the protocol part of the service ID. A Windows peer that
	 * uses it must pass 6.
	 */
	STDMETHOD(Connect)(THIS_ INDEndpoint *pEndpoint, const struct sockaddr *pAddress,
		SIZE_T AddressLength, INT Protocol, USHORT LocalPort, const void *pPrivateData,
		SIZE_T PrivateDataLength, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Confirms the peer's reply, which establishes the connection (overlapped).
	 *
	 * It does not wait for the peer. If it fails, the next Connect() needs a new endpoint.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the endpoint can send.
	 * @retval ND_CONNECTION_ABORTED Returned, or completion: the peer gave up, the reply was
	 *     cancelled, or a local step failed.
	 * @retval ND_CONNECTION_INVALID The connector holds no reply.
	 */
	STDMETHOD(CompleteConnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Accepts a connection request, and waits for the peer's CompleteConnect() (overlapped).
	 *
	 * The endpoint can send as soon as the call returns. On iWARP devices Accept succeeds
	 * without waiting for the peer.
	 *
	 * @param pEndpoint An endpoint that has never been connected or flushed.
	 * @param pPrivateData Data for the peer's GetConnectionData(), or NULL.
	 * @param PrivateDataLength Its size, at most 148 bytes.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the connection is established.
	 * @retval ND_CONNECTION_REFUSED Completion: the peer had the reply, and then rejected,
	 *     cancelled or released.
	 * @retval ND_CONNECTION_ABORTED Returned, or completion: the peer gave up before it had the
	 *     reply, or did not confirm within ND_CONNECT_TIMEOUT_MS.
	 * @retval ND_CONNECTION_ACTIVE The connector or the endpoint is in another attempt or
	 *     connection.
	 * @retval ND_INVALID_DEVICE_STATE The connector holds no request, or the endpoint has been
	 *     connected or flushed.
	 * @retval ND_INVALID_BUFFER_SIZE The private data is too long.
	 * @retval ND_INVALID_PARAMETER_1 `pEndpoint` is not an endpoint of this adapter.
	 * @par On Windows
	 * WinOFED gives ND_IO_TIMEOUT if the peer does not confirm, which MS-MPI takes as fatal.
	 */
	STDMETHOD(Accept)(THIS_ INDEndpoint *pEndpoint, const void *pPrivateData,
		SIZE_T PrivateDataLength, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Refuses the connection request or the reply that the connector holds.
	 *
	 * @param pPrivateData Data for the peer's GetConnectionData(), or NULL.
	 * @param PrivateDataLength Its size, at most 148 bytes.
	 * @retval ND_SUCCESS The rejection is sent.
	 * @retval ND_CANCELED CancelOverlappedRequests() has refused the reply already.
	 * @retval ND_CONNECTION_INVALID The peer has given up, or the connector is closed.
	 * @retval ND_INVALID_DEVICE_STATE The connector holds neither a request nor a reply.
	 * @retval ND_INVALID_BUFFER_SIZE The private data is too long.
	 */
	STDMETHOD(Reject)(THIS_ const void *pPrivateData, SIZE_T PrivateDataLength) PURE;

	/**
	 * Gives the read limits and the private data of the peer's request, reply or rejection.
	 *
	 * The peer's own size is not sent. A request always has 56 bytes and the others 148, padded
	 * with zeros. After a rejection both limits are 0.
	 *
	 * @param pInboundReadLimit Receives how many of the peer's Reads may be in flight. May be
	 *     NULL.
	 * @param pOutboundReadLimit Receives how many of this side's Reads may be in flight. May be
	 *     NULL.
	 * @param pPrivateData The buffer that receives the data, or NULL.
	 * @param pPrivateDataLength The size of the buffer in bytes. Receives the full size of the
	 *     data. NULL skips the data.
	 * @retval ND_SUCCESS Everything that was asked for is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short. It has as much as fits, and the
	 *     limits are stored.
	 * @retval ND_CONNECTION_INVALID Nothing has arrived from the peer.
	 */
	STDMETHOD(GetConnectionData)(THIS_ SIZE_T *pInboundReadLimit, SIZE_T *pOutboundReadLimit,
		void *pPrivateData, SIZE_T *pPrivateDataLength) PURE;

	/**
	 * Gives this side's address and port.
	 *
	 * @param pAddress The buffer that receives the address, or NULL to ask for the size.
	 * @param pAddressLength The size of the buffer in bytes. Receives the size of the address.
	 * @retval ND_SUCCESS The address is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 * @retval ND_CONNECTION_INVALID The connector has neither sent nor received a request.
	 */
	STDMETHOD(GetLocalAddress)(THIS_ struct sockaddr *pAddress, SIZE_T *pAddressLength) PURE;

	/**
	 * Gives the peer's address and port.
	 *
	 * @param pAddress The buffer that receives the address, or NULL to ask for the size.
	 * @param pAddressLength The size of the buffer in bytes. Receives the size of the address.
	 * @retval ND_SUCCESS The address is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 * @retval ND_CONNECTION_INVALID The connector has neither sent nor received a request.
	 */
	STDMETHOD(GetPeerAddress)(THIS_ struct sockaddr *pAddress, SIZE_T *pAddressLength) PURE;

	/**
	 * Waits for the connection to end (overlapped).
	 *
	 * When it completes, call Disconnect(). Until then the receives stay posted, and the peer's
	 * own Disconnect waits.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the peer has disconnected or died, a request has failed,
	 *     or this side's Disconnect() has finished.
	 * @retval ND_TIMEOUT Completion: this side's Disconnect() has timed out.
	 * @retval ND_CONNECTION_INVALID The connector was never connected.
	 */
	STDMETHOD(NotifyDisconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Closes the connection, and flushes the endpoint (overlapped).
	 *
	 * Sends that are already posted go out first. A v1 peer answers only when its program calls
	 * Disconnect too. A second call, while the peer has not answered, forces the close and does
	 * not wait.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the connection is closed.
	 * @retval ND_TIMEOUT Completion: the peer did not answer within ND_DISCONNECT_TIMEOUT_MS.
	 *     FAILED() is false for it. The requests are flushed; call again, or Release, to stop
	 *     waiting.
	 * @retval ND_CONNECTION_INVALID The connector was never connected, or is closed already.
	 */
	STDMETHOD(Disconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDConnector,
	0x1bcaf2d1, 0xe274, 0x4aeb, 0xac, 0x57, 0xcd, 0x5d, 0x43, 0x76, 0xe0, 0xb7);

#define INTERFACE INDListen
/**
 * Takes ND v1 connection requests on one port.
 *
 * INDAdapter::Listen() creates it. Its last Release refuses the requests that wait, and frees the
 * port; connectors that have a request are not affected.
 */
DECLARE_INTERFACE_(INDListen, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/**
	 * Waits for a connection request, and hands it to a connector (overlapped).
	 *
	 * Several calls may be pending, and are served in order. After a cancel the connector can
	 * be used again.
	 *
	 * @param pConnector A connector that has not been used.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the connector holds the oldest request. Accept or reject
	 *     it there.
	 * @retval ND_CONNECTION_ACTIVE The connector has been used.
	 * @retval ND_INVALID_PARAMETER_1 `pConnector` is not a connector of this adapter.
	 */
	STDMETHOD(GetConnectionRequest)(THIS_ INDConnector *pConnector,
		OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDListen,
	0xbb902588, 0xba3f, 0x4441, 0x9f, 0xe1, 0x3b, 0x67, 0x95, 0xe4, 0xe6, 0x68);

#define INTERFACE INDAdapter
/**
 * An ND v1 adapter, which is an RDMA device or the software adapter at one local address.
 *
 * NdOpenV1Adapter() opens it. Its listeners and connectors use that address. Each open adapter is a
 * protection domain of its own, so objects and handles of two adapters cannot be mixed.
 */
DECLARE_INTERFACE_(INDAdapter, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/**
	 * Gives the file through which all the adapter's objects report their overlapped requests.
	 *
	 * @return The handle, for CreateIoCompletionPort() or BindIoCompletionCallback(). The
	 *     adapter owns it, so do not close it.
	 */
	STDMETHOD_(HANDLE, GetFileHandle)(THIS) PURE;

	/**
	 * Gives the adapter's limits.
	 *
	 * @param VersionRequested Must be 1.
	 * @param pInfo Receives the limits, as an ND_ADAPTER_INFO1.
	 * @param pBufferSize The size of the buffer in bytes. Receives the size needed. May be
	 *     NULL.
	 * @retval ND_SUCCESS The limits are stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is NULL or too short, and is left untouched.
	 * @retval ND_NOT_SUPPORTED The version is not 1.
	 */
	STDMETHOD(Query)(THIS_ DWORD VersionRequested, ND_ADAPTER_INFO *pInfo,
		SIZE_T *pBufferSize) PURE;

	/**
	 * Fails, since the library has no control codes.
	 *
	 * @param IoControlCode Ignored.
	 * @param pInBuffer Ignored.
	 * @param InBufferSize Ignored.
	 * @param pOutBuffer Ignored.
	 * @param OutBufferSize Ignored.
	 * @param pBytesReturned Receives 0. May be NULL.
	 * @param pOverlapped Ignored.
	 * @retval ND_NOT_SUPPORTED Always.
	 * @par On Windows
	 * It passes a vendor's own request to the provider.
	 */
	STDMETHOD(Control)(THIS_ DWORD IoControlCode, const void *pInBuffer, SIZE_T InBufferSize,
		void *pOutBuffer, SIZE_T OutBufferSize, SIZE_T *pBytesReturned,
		OVERLAPPED *pOverlapped) PURE;

	/**
	 * Creates a completion queue.
	 *
	 * @param nEntries How many results it must hold, from 1 to MaxCqEntries.
	 * @param ppCq Receives the queue.
	 * @retval ND_SUCCESS The queue is created.
	 * @retval ND_INVALID_PARAMETER The depth is out of range.
	 */
	STDMETHOD(CreateCompletionQueue)(THIS_ SIZE_T nEntries, INDCompletionQueue **ppCq) PURE;

	/**
	 * Registers a buffer for local requests and for windows (overlapped).
	 *
	 * It always finishes within the call. A peer gets access only through INDEndpoint::Bind().
	 *
	 * @param pBuffer The start of the buffer, which must be writable.
	 * @param BufferSize Its size in bytes.
	 * @param pOverlapped Tracks the request.
	 * @param phMr Receives the handle.
	 * @retval ND_SUCCESS The handle is stored.
	 * @retval ND_INVALID_PARAMETER The buffer is NULL, or longer than MaxRegistrationSize.
	 * @retval ND_INVALID_BUFFER_SIZE The size is 0.
	 * @retval ND_ACCESS_VIOLATION A page is unmapped or read-only.
	 * @retval ND_INVALID_PARAMETER_4 `phMr` is NULL.
	 */
	STDMETHOD(RegisterMemory)(THIS_ const void *pBuffer, SIZE_T BufferSize,
		OVERLAPPED *pOverlapped, ND_MR_HANDLE *phMr) PURE;

	/**
	 * Ends a registration (overlapped).
	 *
	 * It always finishes within the call. Afterwards the buffer is not touched.
	 *
	 * @param hMr The handle from RegisterMemory().
	 * @param pOverlapped Tracks the request.
	 * @retval ND_SUCCESS The handle is invalid.
	 * @retval ND_DEVICE_BUSY A window is bound to the buffer.
	 * @retval ND_INVALID_PARAMETER The handle is not one of this adapter's.
	 */
	STDMETHOD(DeregisterMemory)(THIS_ ND_MR_HANDLE hMr, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Creates a memory window that is not bound yet.
	 *
	 * @param pInvalidateResult The result that the inbound CQ gives when the peer closes the
	 *     window with INDEndpoint::SendAndInvalidate(), or NULL for none.
	 * @param ppMw Receives the window.
	 * @retval ND_SUCCESS The window is created.
	 */
	STDMETHOD(CreateMemoryWindow)(THIS_ ND_RESULT *pInvalidateResult,
		INDMemoryWindow **ppMw) PURE;

	/**
	 * Creates a connector, for either side of a connection.
	 *
	 * @param ppConnector Receives the connector.
	 * @retval ND_SUCCESS The connector is created.
	 */
	STDMETHOD(CreateConnector)(THIS_ INDConnector **ppConnector) PURE;

	/**
	 * Creates a listener on a port of the adapter's address.
	 *
	 * @param Backlog How many requests can wait. A value below 1,024 is raised to that, and 0
	 *     means no limit.
	 * @param Protocol Ignored, unless it is IPPROTO_UDP.
	 * @param Port The port in network order, or 0 to pick a free one.
	 * @param pAssignedPort Receives the port in network order. May be NULL if `Port` is not 0.
	 * @param ppListen Receives the listener.
	 * @retval ND_SUCCESS Clients can connect.
	 * @retval ND_ADDRESS_ALREADY_EXISTS The port is in use.
	 * @retval ND_TOO_MANY_ADDRESSES No port is free.
	 * @retval ND_INVALID_PARAMETER_MIX `Port` is 0, and `pAssignedPort` is NULL.
	 * @retval ND_NOT_SUPPORTED The protocol is IPPROTO_UDP.
	 */
	STDMETHOD(Listen)(THIS_ SIZE_T Backlog, INT Protocol, USHORT Port, USHORT *pAssignedPort,
		INDListen **ppListen) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDAdapter,
	0xa023c5a0, 0x5b73, 0x43bc, 0x8d, 0x20, 0x33, 0xaa, 0x07, 0xe9, 0x51, 0x0f);

#define INTERFACE INDProvider
/**
 * Finds and opens ND v1 adapters, for programs that load a provider themselves.
 *
 * DllGetClassObject() or its IClassFactory creates it. It needs no NdStartup(). Each open adapter
 * counts as one reference to it. Most programs call NdOpenV1Adapter() instead.
 */
DECLARE_INTERFACE_(INDProvider, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Lists the local addresses of all adapters, chosen as by NdQueryAddressList().
	 *
	 * @param pAddressList The buffer that receives the list and its addresses, or NULL to ask
	 *     for the size.
	 * @param pBufferSize The size of the buffer in bytes. Receives the size of the list, which
	 *     is 0 for an empty one.
	 * @retval ND_SUCCESS The list is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 */
	STDMETHOD(QueryAddressList)(THIS_ SOCKET_ADDRESS_LIST *pAddressList,
		SIZE_T *pBufferSize) PURE;

	/**
	 * Opens the adapter that serves a local address.
	 *
	 * @param pAddress An IPv4 or IPv6 address of this host. Its port is ignored.
	 * @param AddressLength Its size in bytes.
	 * @param ppAdapter Receives the adapter.
	 * @retval ND_SUCCESS The adapter is open.
	 * @retval ND_INVALID_ADDRESS The address is malformed, or no adapter serves it.
	 */
	STDMETHOD(OpenAdapter)(THIS_ const struct sockaddr *pAddress, SIZE_T AddressLength,
		INDAdapter **ppAdapter) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDProvider,
	0x0c5dd316, 0x5fdf, 0x47e6, 0xb2, 0xd0, 0x2a, 0x6e, 0xda, 0x8d, 0x39, 0xdd);
/* clang-format on */

/* Only the porting kit has this header, which gives __uuidof its answers. */
#if __has_include(<ndkit/uuid.h>)
#include <ndkit/uuid.h>
#endif

#endif
