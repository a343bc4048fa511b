/**
 * @defgroup nd2 ND v2
 *
 * NetworkDirect version 2, the API for new programs.
 *
 * Include `<ndspi.h>`, or `<ndsupport.h>` for NdOpenAdapter(). C++ calls `qp->Send(...)`, and C
 * calls `IND2QueuePair_Send(qp, ...)` on the same object. The ID of an interface is its name with
 * IID_ in front. Any thread may call any method at any time.
 *
 * A method that is marked as overlapped returns ND_PENDING whenever it does not fail, even if it
 * has finished already. Its final status, listed as "Completion", comes through the OVERLAPPED.
 * Every other method has finished when it returns. A call that fails changes nothing, and signals
 * nothing.
 *
 * FAILED() is false for ND_PENDING and ND_TIMEOUT, so compare a status with ND_SUCCESS.
 *
 * The methods do not repeat these statuses:
 *
 * - ND_NO_MEMORY, ND_INSUFFICIENT_RESOURCES: memory, descriptors, RLIMIT_MEMLOCK or a resource of
 *   the device ran out.
 * - ND_DEVICE_REMOVED: the device is gone, or the object was inherited through a fork. Release
 *   still works.
 * - ND_CANCELED, as a completion: the request was cancelled, or its object was released.
 * - ND_INVALID_PARAMETER: the OVERLAPPED, or the pointer to a size, is NULL.
 * - E_NOINTERFACE, E_POINTER, from a method that creates an object: the object has no such
 *   interface, or the place for it is NULL.
 *
 * @par On Windows
 * Microsoft's documentation lets an overlapped call return ND_SUCCESS with no notification. That
 * never happens here, because many programs wait regardless.
 */
#ifndef NETDIRECT_ND2_H
#define NETDIRECT_ND2_H

#include <nddef.h>
#include <ndstatus.h>
#include <netdirect/com.h>
#include <netdirect/nd2_calls.h>
#include <netdirect/overlapped.h>

/* clang-format off */
#define INTERFACE IND2Overlapped
/**
 * The base of the ND v2 objects that take overlapped requests.
 *
 * A request reports to the event of its OVERLAPPED, and to the completion port or callback of the
 * file that its object was created with.
 */
DECLARE_INTERFACE_(IND2Overlapped, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Completes the object's pending requests with ND_CANCELED, oldest first.
	 *
	 * Their events are signalled and their packets queued before the call returns. Sends,
	 * receives and other posted requests are not affected: IND2QueuePair::Flush() cancels
	 * those.
	 *
	 * @retval ND_SUCCESS No request is pending any more.
	 * @par On Windows
	 * Microsoft's documentation allows the completions to come after the call.
	 */
	STDMETHOD(CancelOverlappedRequests)(THIS) PURE;

	/**
	 * Gives the status of an overlapped request, and can wait for it.
	 *
	 * It works through any object, any number of times, and needs no event. It takes no packet
	 * from a completion port.
	 *
	 * @param pOverlapped The OVERLAPPED that the request was started with.
	 * @param wait TRUE to wait until the request has completed.
	 * @return The request's final status, or ND_PENDING if it is unfinished and `wait` is
	 *     FALSE.
	 */
	STDMETHOD(GetOverlappedResult)(THIS_ OVERLAPPED *pOverlapped, BOOL wait) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Overlapped,
	0xabf72719, 0xb016, 0x4a40, 0xa6, 0xf7, 0x62, 0x27, 0x91, 0xa7, 0x04, 0x4c);

/* C repeats these slots in each derived table. */
#define NETDIRECT_IND2OVERLAPPED_METHODS NETDIRECT_INHERITED( \
	NETDIRECT_IUNKNOWN_METHODS \
	STDMETHOD(CancelOverlappedRequests)(THIS); \
	STDMETHOD(GetOverlappedResult)(THIS_ OVERLAPPED *pOverlapped, BOOL wait);)

#define INTERFACE IND2CompletionQueue
/**
 * A completion queue (CQ), which collects the results of posted requests.
 *
 * IND2Adapter::CreateCompletionQueue() creates it. One CQ can serve both queues of many queue
 * pairs. Poll it with GetResults(), or sleep in Notify(). A CQ that overflows takes no more
 * results, and a queue pair that has one for it fails.
 */
DECLARE_INTERFACE_(IND2CompletionQueue, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/**
	 * Gives the processors on which notifications may be raised.
	 *
	 * @param pGroup Receives the processor group, which is always 0.
	 * @param pAffinity Receives the calling thread's affinity mask, for processors 0 to 63.
	 * @retval ND_SUCCESS Both values are stored.
	 * @retval ND_INVALID_PARAMETER A pointer is NULL.
	 * @retval ND_NOT_SUPPORTED The thread may run on none of those processors.
	 */
	STDMETHOD(GetNotifyAffinity)(THIS_ USHORT *pGroup, KAFFINITY *pAffinity) PURE;

	/**
	 * Changes the depth of the queue, and loses no result even under traffic.
	 *
	 * @param queueDepth The new depth, from 1 to MaxCompletionQueueDepth.
	 * @retval ND_SUCCESS The queue has the new depth.
	 * @retval ND_BUFFER_OVERFLOW More results are queued than the new depth would hold.
	 * @retval ND_INVALID_PARAMETER The depth is out of range.
	 * @retval ND_NOT_SUPPORTED The device cannot resize a CQ, as on siw.
	 */
	STDMETHOD(Resize)(THIS_ ULONG queueDepth) PURE;

	/**
	 * Waits for the next result (overlapped).
	 *
	 * It completes at once if a matching result is unread and came after the last notification,
	 * so none is missed. It takes no result from the queue. Call GetResults() until the queue
	 * is empty, and then Notify() again.
	 *
	 * @param type ND_CQ_NOTIFY_ANY, ND_CQ_NOTIFY_SOLICITED or ND_CQ_NOTIFY_ERRORS.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: a matching result has arrived.
	 * @retval ND_BUFFER_OVERFLOW Completion: the queue has overflowed.
	 * @retval ND_INTERNAL_ERROR Completion: the device has reported a fault of the queue.
	 * @retval ND_INVALID_PARAMETER The type is unknown.
	 * @par On Windows
	 * WinOFED reports an overflow as ND_DATA_OVERRUN.
	 */
	STDMETHOD(Notify)(THIS_ ULONG type, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Takes results from the queue, oldest first, and never blocks.
	 *
	 * Taking a result frees its request's slot in the queue pair.
	 *
	 * @param results The array that receives the results.
	 * @param nResults The length of the array.
	 * @return The number of results stored. It is less than `nResults` only if the queue is now
	 *     empty.
	 */
	STDMETHOD_(ULONG, GetResults)(THIS_ ND2_RESULT *results, ULONG nResults) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2CompletionQueue,
	0x20cc445e, 0x64a0, 0x4cbb, 0xaa, 0x75, 0xf6, 0xa7, 0x25, 0x1f, 0xda, 0x9e);

#define INTERFACE IND2SharedReceiveQueue
/**
 * A shared receive queue (SRQ), whose receives serve several queue pairs.
 *
 * IND2Adapter::CreateSharedReceiveQueue() creates it. A message takes the oldest receive, and its
 * result goes to the CQ of the queue pair that it arrived on. While the queue is empty, senders
 * wait; on iWARP devices their connections end instead.
 */
DECLARE_INTERFACE_(IND2SharedReceiveQueue, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/**
	 * Gives the processors on which notifications may be raised.
	 *
	 * @param pGroup Receives the processor group, which is always 0.
	 * @param pAffinity Receives the calling thread's affinity mask, for processors 0 to 63.
	 * @retval ND_SUCCESS Both values are stored.
	 * @retval ND_INVALID_PARAMETER A pointer is NULL.
	 * @retval ND_NOT_SUPPORTED The thread may run on none of those processors.
	 */
	STDMETHOD(GetNotifyAffinity)(THIS_ USHORT *pGroup, KAFFINITY *pAffinity) PURE;

	/**
	 * Changes the depth of the queue, its threshold, or both.
	 *
	 * @param queueDepth The new depth, or 0 to keep it.
	 * @param notifyThreshold The new threshold for Notify(), or 0 to keep it.
	 * @retval ND_SUCCESS The queue has the new values.
	 * @retval ND_BUFFER_OVERFLOW More receives are posted than the new depth would hold.
	 * @retval ND_INVALID_PARAMETER The depth is above MaxSharedReceiveQueueDepth.
	 * @retval ND_NOT_SUPPORTED The device cannot grow the queue.
	 */
	STDMETHOD(Modify)(THIS_ ULONG queueDepth, ULONG notifyThreshold) PURE;

	/**
	 * Waits until fewer receives than the threshold are posted (overlapped).
	 *
	 * It completes at once if that is so already, and never if the threshold is 0.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the queue is below its threshold.
	 */
	STDMETHOD(Notify)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Posts a buffer for one message to any of the queue pairs.
	 *
	 * @param requestContext Comes back in the result.
	 * @param sge The buffers to fill, in order. Their regions need
	 *     ND_MR_FLAG_ALLOW_LOCAL_WRITE.
	 * @param nSge The number of buffers, which may be 0.
	 * @retval ND_SUCCESS The receive is posted.
	 * @retval ND_NO_MORE_ENTRIES The queue is full.
	 * @retval ND_DATA_OVERRUN There are more buffers than the queue was created for.
	 * @retval ND_BUFFER_OVERFLOW The buffers are longer than MaxTransferLength.
	 * @retval ND_INVALID_PARAMETER_2 `sge` is NULL, and `nSge` is not 0.
	 */
	STDMETHOD(Receive)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2SharedReceiveQueue,
	0xaabd67dc, 0x459a, 0x4db1, 0x82, 0x6b, 0x56, 0xcf, 0xcc, 0x27, 0x88, 0x83);

#define INTERFACE IND2MemoryWindow
/**
 * A memory window, which opens part of a region to one peer.
 *
 * IND2Adapter::CreateMemoryWindow() creates it, and IND2QueuePair::Bind() opens it.
 * IND2QueuePair::Invalidate() closes it, and so does its last Release.
 */
DECLARE_INTERFACE_(IND2MemoryWindow, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Gives the token for the peer's Read or Write.
	 *
	 * Each Bind makes a new token, which is there as soon as Bind returns.
	 *
	 * @return The token of the latest Bind, in network order. Send it to the peer unchanged.
	 */
	STDMETHOD_(UINT32, GetRemoteToken)(THIS) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2MemoryWindow,
	0x070fe1f5, 0x0ab5, 0x4361, 0x88, 0xdb, 0x97, 0x4b, 0xa7, 0x04, 0xd4, 0xb9);

#define INTERFACE IND2MemoryRegion
/**
 * A memory region, which is one buffer that requests may use.
 *
 * IND2Adapter::CreateMemoryRegion() creates it. Its tokens work on every queue pair of that
 * adapter. Its last Release deregisters the buffer, once no window is bound to it.
 */
DECLARE_INTERFACE_(IND2MemoryRegion, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/**
	 * Registers a buffer (overlapped).
	 *
	 * The buffer may have any alignment, and may overlap other regions. An RDMA device pins it,
	 * which counts against RLIMIT_MEMLOCK.
	 *
	 * @param pBuffer The start of the buffer.
	 * @param cbBuffer Its size in bytes.
	 * @param flags The rights, as ND_MR_FLAG_ values. Local reading is always allowed.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the tokens are valid.
	 * @retval ND_INVALID_PARAMETER The buffer is NULL, or longer than MaxRegistrationSize.
	 * @retval ND_INVALID_BUFFER_SIZE The size is 0.
	 * @retval ND_ACCESS_VIOLATION A page is unmapped, or lacks the rights asked for.
	 * @retval ND_INVALID_DEVICE_STATE The region has a buffer already.
	 * @par On Windows
	 * Microsoft's documentation has ND_ACCESS_VIOLATION for a NULL or empty buffer. Microsoft's
	 * samples expect the statuses above.
	 */
	STDMETHOD(Register)(THIS_ const void *pBuffer, SIZE_T cbBuffer, ULONG flags,
		OVERLAPPED *pOverlapped) PURE;

	/**
	 * Ends the registration (overlapped).
	 *
	 * Posted requests do not delay it. Afterwards the buffer is not touched, and the region can
	 * register another.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the tokens are invalid.
	 * @retval ND_DEVICE_BUSY A window is bound to the region.
	 * @retval ND_INVALID_DEVICE_STATE The region has no buffer.
	 */
	STDMETHOD(Deregister)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Gives the token by which this side's requests name the region.
	 *
	 * @return The value for ND2_SGE::MemoryRegionToken, or 0 if the region has no buffer.
	 */
	STDMETHOD_(UINT32, GetLocalToken)(THIS) PURE;

	/**
	 * Gives the token for a peer's Read or Write.
	 *
	 * @return The token in network order, or 0 if the region has no buffer. Send it to the peer
	 *     unchanged.
	 */
	STDMETHOD_(UINT32, GetRemoteToken)(THIS) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2MemoryRegion,
	0x55dfea2f, 0xbc56, 0x4982, 0x8a, 0x45, 0x03, 0x01, 0xbe, 0x46, 0xc4, 0x13);

#define INTERFACE IND2QueuePair
/**
 * A queue pair (QP), which is one end of a connection and takes its requests.
 *
 * IND2Adapter::CreateQueuePair() creates it, and an IND2Connector connects it. Receives go to its
 * receive queue, and all other requests to its initiator queue. Each queue completes in the order
 * of posting.
 *
 * No method is overlapped. A post returns at once, and its outcome is an ND2_RESULT in the CQ. The
 * array of ND2_SGE may be reused when the call returns, and the buffers when the result has
 * arrived.
 *
 * The first failed result fails the QP, cancels its other requests, and ends the connection. A post
 * to a failed QP succeeds, and its result is ND_CANCELED.
 */
DECLARE_INTERFACE_(IND2QueuePair, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Cancels all posted requests, whose results are then ND_CANCELED.
	 *
	 * The QP cannot be used again. The connection ends when the peer's next request fails, or
	 * on iWARP devices at once.
	 *
	 * @retval ND_SUCCESS The QP is flushed. That needs no connection, and can be repeated.
	 */
	STDMETHOD(Flush)(THIS) PURE;

	/**
	 * Sends one message, which fills the peer's oldest receive.
	 *
	 * If the peer has posted none, the message waits for the peer's ND_RNR_TIMEOUT_MS, and then
	 * its result is ND_IO_TIMEOUT. On iWARP devices it cannot wait.
	 *
	 * @param requestContext Comes back in the result.
	 * @param sge The buffers to send, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param flags Any of ND_OP_FLAG_SILENT_SUCCESS, ND_OP_FLAG_READ_FENCE,
	 *     ND_OP_FLAG_SEND_AND_SOLICIT_EVENT and ND_OP_FLAG_INLINE.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The QP is not connected yet.
	 * @retval ND_NO_MORE_ENTRIES The initiator queue is full.
	 * @retval ND_DATA_OVERRUN There are more buffers than the QP was created for.
	 * @retval ND_BUFFER_OVERFLOW The data is longer than MaxTransferLength or, if it is inline,
	 *     than the QP's inline size.
	 * @retval ND_INVALID_PARAMETER_2 `sge` is NULL, and `nSge` is not 0.
	 * @retval ND_INVALID_PARAMETER_4 Another flag is set.
	 * @par On Windows
	 * WinOFED fails a Send at once if it finds no receive.
	 */
	STDMETHOD(Send)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge,
		ULONG flags) PURE;

	/**
	 * Posts a buffer for one message.
	 *
	 * Post the first receives before Connect or Accept, since the peer may send at once.
	 *
	 * @param requestContext Comes back in the result.
	 * @param sge The buffers to fill, in order. Their regions need
	 *     ND_MR_FLAG_ALLOW_LOCAL_WRITE.
	 * @param nSge The number of buffers, which may be 0.
	 * @retval ND_SUCCESS The receive is posted.
	 * @retval ND_NO_MORE_ENTRIES The queue is full.
	 * @retval ND_DATA_OVERRUN There are more buffers than the queue was created for.
	 * @retval ND_BUFFER_OVERFLOW The buffers are longer than MaxTransferLength.
	 * @retval ND_INVALID_PARAMETER_2 `sge` is NULL, and `nSge` is not 0.
	 * @retval ND_INVALID_DEVICE_STATE The QP takes its receives from a shared receive queue.
	 */
	STDMETHOD(Receive)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge) PURE;

	/**
	 * Opens a range of a region to the peer, through a window.
	 *
	 * The window's token is there when the call returns, so the next Send may carry it. The
	 * window grants its own rights, whatever remote rights the region has.
	 *
	 * @param requestContext Comes back in the result.
	 * @param pMemoryRegion The IND2MemoryRegion that contains the range.
	 * @param pMemoryWindow An IND2MemoryWindow that is not bound.
	 * @param pBuffer The start of the range.
	 * @param cbBuffer Its size in bytes.
	 * @param flags The rights ND_OP_FLAG_ALLOW_READ and ND_OP_FLAG_ALLOW_WRITE, with any of
	 *     ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The QP is not connected yet.
	 * @retval ND_NO_MORE_ENTRIES The initiator queue is full.
	 * @retval ND_INVALID_PARAMETER The range is not within the region.
	 * @retval ND_ACCESS_VIOLATION The window is to allow writing, and the region lacks local
	 *     write.
	 * @retval ND_INVALID_DEVICE_STATE The window is bound already.
	 * @retval ND_INVALID_PARAMETER_2 `pMemoryRegion` is not a region of this adapter.
	 * @retval ND_INVALID_PARAMETER_3 `pMemoryWindow` is not a window of this adapter.
	 * @par On Windows
	 * Microsoft's documentation forbids a window with no rights. Here it is allowed.
	 */
	STDMETHOD(Bind)(THIS_ void *requestContext, IUnknown *pMemoryRegion,
		IUnknown *pMemoryWindow, const void *pBuffer, SIZE_T cbBuffer, ULONG flags) PURE;

	/**
	 * Closes a window, which can then be bound anew.
	 *
	 * If the window is not bound, the result is ND_INVALID_DEVICE_REQUEST.
	 *
	 * @param requestContext Comes back in the result.
	 * @param pMemoryWindow The IND2MemoryWindow to close.
	 * @param flags Any of ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The QP is not connected yet.
	 * @retval ND_NO_MORE_ENTRIES The initiator queue is full.
	 * @retval ND_INVALID_PARAMETER_2 `pMemoryWindow` is not a window of this adapter.
	 */
	STDMETHOD(Invalidate)(THIS_ void *requestContext, IUnknown *pMemoryWindow,
		ULONG flags) PURE;

	/**
	 * Copies the peer's memory into local buffers.
	 *
	 * The peer's program makes no call, and gets no result. Reads beyond the connection's
	 * outbound read limit wait their turn.
	 *
	 * @param requestContext Comes back in the result.
	 * @param sge The buffers to fill, in order. Their regions need
	 *     ND_MR_FLAG_ALLOW_LOCAL_WRITE.
	 * @param nSge The number of buffers, which may be 0.
	 * @param remoteAddress The peer's own pointer to the data, in host order.
	 * @param remoteToken The remote token of the peer's region or window, unchanged.
	 * @param flags Any of ND_OP_FLAG_SILENT_SUCCESS and ND_OP_FLAG_READ_FENCE. Others are
	 *     ignored.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The QP is not connected yet.
	 * @retval ND_NO_MORE_ENTRIES The initiator queue is full.
	 * @retval ND_DATA_OVERRUN There are too many buffers.
	 * @retval ND_BUFFER_OVERFLOW The buffers are longer than MaxTransferLength.
	 * @retval ND_INVALID_PARAMETER_2 `sge` is NULL, and `nSge` is not 0.
	 */
	STDMETHOD(Read)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge,
		UINT64 remoteAddress, UINT32 remoteToken, ULONG flags) PURE;

	/**
	 * Copies local buffers into the peer's memory.
	 *
	 * The peer's program makes no call, and gets no result. The last byte becomes visible after
	 * all the others, so the peer may spin on it. A later Send arrives after the data.
	 *
	 * @param requestContext Comes back in the result.
	 * @param sge The buffers to copy, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param remoteAddress The peer's own pointer to the target, in host order.
	 * @param remoteToken The remote token of the peer's region or window, unchanged.
	 * @param flags Any of ND_OP_FLAG_SILENT_SUCCESS, ND_OP_FLAG_READ_FENCE and
	 *     ND_OP_FLAG_INLINE. ND_OP_FLAG_SEND_AND_SOLICIT_EVENT is ignored.
	 * @retval ND_SUCCESS The request is posted.
	 * @retval ND_CONNECTION_INVALID The QP is not connected yet.
	 * @retval ND_NO_MORE_ENTRIES The initiator queue is full.
	 * @retval ND_DATA_OVERRUN There are more buffers than the QP was created for.
	 * @retval ND_BUFFER_OVERFLOW The data is longer than MaxTransferLength or, if it is inline,
	 *     than the QP's inline size.
	 * @retval ND_INVALID_PARAMETER_2 `sge` is NULL, and `nSge` is not 0.
	 * @retval ND_INVALID_PARAMETER_6 Another flag is set.
	 */
	STDMETHOD(Write)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge,
		UINT64 remoteAddress, UINT32 remoteToken, ULONG flags) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2QueuePair,
	0xeef2f332, 0xb75d, 0x4063, 0xbc, 0xe3, 0x3a, 0x0b, 0xad, 0x2d, 0x02, 0xce);

#define INTERFACE IND2Connector
/**
 * Makes, watches and ends the connection of one queue pair.
 *
 * IND2Adapter::CreateConnector() creates it. A client calls Bind(), Connect() and
 * CompleteConnect(). A server gives it to IND2Listener::GetConnectionRequest(), and then calls
 * Accept() or Reject().
 *
 * It holds a reference to its queue pair (QP). Its last Release disconnects and flushes the QP,
 * without waiting for the peer. A connector whose connection has ended cannot be used again.
 */
DECLARE_INTERFACE_(IND2Connector, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/**
	 * Sets the local address from which Connect() starts.
	 *
	 * @param pAddress An address of the adapter, or the wildcard. Port 0 picks a free port.
	 * @param cbAddress Its size in bytes.
	 * @retval ND_SUCCESS The connector is bound, for all its attempts.
	 * @retval ND_INVALID_ADDRESS The address is malformed, or not the adapter's.
	 * @retval STATUS_ADDRESS_ALREADY_ASSOCIATED The connector is bound already.
	 * @par On Windows
	 * Microsoft documents ND_SHARING_VIOLATION for a port in use. Here a connector's Bind never
	 * conflicts: if the port is taken at Connect, another may be used.
	 */
	STDMETHOD(Bind)(THIS_ const struct sockaddr *pAddress, ULONG cbAddress) PURE;

	/**
	 * Sends a connection request, and waits for the reply (overlapped).
	 *
	 * After a success, call CompleteConnect() or Reject(). After a failure, Connect can be
	 * called again: the QP and its receives are as they were. On iWARP devices, an attempt that
	 * reached a listener needs a new QP.
	 *
	 * @param pQueuePair An IND2QueuePair that has never been connected or flushed.
	 * @param pDestAddress The listener's address and port.
	 * @param cbDestAddress Its size in bytes.
	 * @param inboundReadLimit How many of the peer's Reads may be in flight. A value above the
	 *     adapter's limit is lowered.
	 * @param outboundReadLimit How many of this side's Reads may be in flight, lowered
	 *     likewise.
	 * @param pPrivateData Data for the peer's GetPrivateData(), or NULL.
	 * @param cbPrivateData Its size, at most 56 bytes.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the peer has accepted. The QP cannot send yet.
	 * @retval ND_CONNECTION_REFUSED Completion: nothing listens there, or the peer rejected.
	 * @retval ND_IO_TIMEOUT Completion: no reply came within ND_CONNECT_TIMEOUT_MS.
	 * @retval ND_NETWORK_UNREACHABLE Completion: there is no route.
	 * @retval ND_HOST_UNREACHABLE Completion: the host cannot be reached.
	 * @retval STATUS_BAD_NETWORK_NAME Completion: the destination is the all-zero address.
	 * @retval STATUS_ADDRESS_NOT_ASSOCIATED Bind() has not been called.
	 * @retval ND_CONNECTION_ACTIVE The connector or the QP is in an attempt or a connection.
	 * @retval ND_INVALID_DEVICE_STATE The connector is closed, or the QP has been connected or
	 *     flushed.
	 * @retval ND_INVALID_ADDRESS The address is malformed, of another family than the local
	 *     one, or link-local with no scope.
	 * @retval ND_INVALID_BUFFER_SIZE The private data is too long.
	 * @retval ND_INVALID_PARAMETER_1 `pQueuePair` is not a QP of this adapter.
	 * @par On Windows
	 * Some of Microsoft's samples retry only on ND_TIMEOUT. This Connect never gives that
	 * status, because FAILED() would take it for a connection.
	 */
	STDMETHOD(Connect)(THIS_ IUnknown *pQueuePair, const struct sockaddr *pDestAddress,
		ULONG cbDestAddress, ULONG inboundReadLimit, ULONG outboundReadLimit,
		const void *pPrivateData, ULONG cbPrivateData, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Confirms the peer's reply, which establishes the connection (overlapped).
	 *
	 * It does not wait for the peer. If it fails, create a new connector and a new QP.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the QP can send.
	 * @retval ND_CONNECTION_ABORTED Returned, or completion: the peer gave up, the reply was
	 *     cancelled, or a local step failed.
	 * @retval ND_CONNECTION_INVALID The connector holds no reply.
	 */
	STDMETHOD(CompleteConnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Accepts a connection request, and waits for the peer's CompleteConnect() (overlapped).
	 *
	 * The QP can send as soon as the call returns. A completion with a failure flushes the QP.
	 * On iWARP devices Accept succeeds without waiting for the peer.
	 *
	 * @param pQueuePair An IND2QueuePair that has never been connected or flushed.
	 * @param inboundReadLimit How many of the peer's Reads may be in flight. A value above the
	 *     adapter's limit, or above the peer's offer, is lowered.
	 * @param outboundReadLimit How many of this side's Reads may be in flight, lowered
	 *     likewise.
	 * @param pPrivateData Data for the peer's GetPrivateData(), or NULL.
	 * @param cbPrivateData Its size, at most 148 bytes.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the connection is established.
	 * @retval ND_CONNECTION_REFUSED Completion: the peer had the reply, and then rejected,
	 *     cancelled or released.
	 * @retval ND_CONNECTION_ABORTED Returned, or completion: the peer gave up before it had the
	 *     reply.
	 * @retval ND_IO_TIMEOUT Completion: the peer did not confirm within ND_CONNECT_TIMEOUT_MS.
	 * @retval ND_CONNECTION_ACTIVE The connector or the QP is in another attempt or connection.
	 * @retval ND_INVALID_DEVICE_STATE The connector holds no request, or the QP has been
	 *     connected or flushed.
	 * @retval ND_INVALID_BUFFER_SIZE The private data is too long.
	 * @retval ND_INVALID_PARAMETER_1 `pQueuePair` is not a QP of this adapter.
	 * @par On Windows
	 * WinOFED refuses an outbound read limit if the peer offers none, and reports every
	 * rejection as ND_CONNECTION_REFUSED.
	 */
	STDMETHOD(Accept)(THIS_ IUnknown *pQueuePair, ULONG inboundReadLimit,
		ULONG outboundReadLimit, const void *pPrivateData, ULONG cbPrivateData,
		OVERLAPPED *pOverlapped) PURE;

	/**
	 * Refuses the connection request or the reply that the connector holds.
	 *
	 * After refusing a reply the connector can Connect() again. After refusing a request it is
	 * closed.
	 *
	 * @param pPrivateData Data for the peer's GetPrivateData(), or NULL.
	 * @param cbPrivateData Its size, at most 148 bytes.
	 * @retval ND_SUCCESS The rejection is sent.
	 * @retval ND_CANCELED CancelOverlappedRequests() has refused the reply already.
	 * @retval ND_CONNECTION_INVALID The peer has given up, or the connector is closed.
	 * @retval ND_INVALID_DEVICE_STATE The connector holds neither a request nor a reply.
	 * @retval ND_INVALID_BUFFER_SIZE The private data is too long.
	 */
	STDMETHOD(Reject)(THIS_ const void *pPrivateData, ULONG cbPrivateData) PURE;

	/**
	 * Gives the read limits of the peer's request or reply, as they apply to this side.
	 *
	 * @param pInboundReadLimit Receives how many of the peer's Reads may be in flight. May be
	 *     NULL.
	 * @param pOutboundReadLimit Receives how many of this side's Reads may be in flight. May be
	 *     NULL.
	 * @retval ND_SUCCESS The limits are stored.
	 * @retval ND_CONNECTION_INVALID No request or reply has arrived.
	 */
	STDMETHOD(GetReadLimits)(THIS_ ULONG *pInboundReadLimit, ULONG *pOutboundReadLimit) PURE;

	/**
	 * Gives the private data of the peer's request, reply or rejection.
	 *
	 * The peer's own size is not sent. A request always has 56 bytes and the others 148, padded
	 * with zeros. The data can be read until the next Connect().
	 *
	 * @param pPrivateData The buffer that receives the data, or NULL to ask for the size.
	 * @param pcbPrivateData The size of the buffer in bytes. Receives the full size of the
	 *     data.
	 * @retval ND_SUCCESS The data is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short. It has as much as fits.
	 * @retval ND_CONNECTION_INVALID Nothing has arrived from the peer.
	 */
	STDMETHOD(GetPrivateData)(THIS_ void *pPrivateData, ULONG *pcbPrivateData) PURE;

	/**
	 * Gives this side's address and port.
	 *
	 * @param pAddress The buffer that receives the address, or NULL to ask for the size.
	 * @param pcbAddress The size of the buffer in bytes. Receives the size of the address.
	 * @retval ND_SUCCESS The address is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 * @retval ND_CONNECTION_INVALID The connector is not bound, and has no request.
	 */
	STDMETHOD(GetLocalAddress)(THIS_ struct sockaddr *pAddress, ULONG *pcbAddress) PURE;

	/**
	 * Gives the peer's address and port.
	 *
	 * @param pAddress The buffer that receives the address, or NULL to ask for the size.
	 * @param pcbAddress The size of the buffer in bytes. Receives the size of the address.
	 * @retval ND_SUCCESS The address is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 * @retval ND_CONNECTION_INVALID The connector has neither sent nor received a request.
	 */
	STDMETHOD(GetPeerAddress)(THIS_ struct sockaddr *pAddress, ULONG *pcbAddress) PURE;

	/**
	 * Waits for the connection to end (overlapped).
	 *
	 * It ends when the peer disconnects or dies, or a request fails on either side. The library
	 * answers the peer and flushes the QP by itself.
	 *
	 * If this request is pending then, it completes before any ND_CANCELED result appears.
	 * Those results wait for Disconnect(), a Flush or a Release, for at most
	 * ND_DISCONNECT_TIMEOUT_MS.
	 *
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the connection has ended, perhaps before the call.
	 * @retval STATUS_CONNECTION_DISCONNECTED Returned, or completion: this side has called
	 *     Disconnect().
	 * @retval ND_CONNECTION_INVALID The connector was never connected.
	 * @par On Windows
	 * Microsoft's documentation says both that the peer's disconnect flushes the QP, and that
	 * it does not. The order above serves programs that expect either.
	 */
	STDMETHOD(NotifyDisconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Closes the connection, and flushes the QP (overlapped).
	 *
	 * Sends that are already posted go out first. A second call, while the peer has not
	 * answered, forces the close and does not wait.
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
DEFINE_GUID(IID_IND2Connector,
	0x7dd615c4, 0x6b4c, 0x4866, 0x95, 0x0c, 0xf3, 0xb1, 0xd2, 0x5a, 0x53, 0x02);

#define INTERFACE IND2Listener
/**
 * Takes connection requests on one port.
 *
 * IND2Adapter::CreateListener() creates it. Call Bind() and Listen(), and then
 * GetConnectionRequest() for each client. Its last Release refuses the requests that wait, and
 * frees the port; connectors that have a request are not affected.
 */
DECLARE_INTERFACE_(IND2Listener, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/**
	 * Claims a local address and port.
	 *
	 * @param pAddress An address of the adapter, or the wildcard for all of that adapter's
	 *     addresses. Port 0 picks a free port from 49152 up.
	 * @param cbAddress Its size in bytes.
	 * @retval ND_SUCCESS The listener has the port.
	 * @retval ND_SHARING_VIOLATION The port is in use.
	 * @retval ND_TOO_MANY_ADDRESSES No port is free.
	 * @retval ND_INVALID_ADDRESS The address is malformed, or not the adapter's.
	 * @retval STATUS_ADDRESS_ALREADY_ASSOCIATED The listener is bound already.
	 */
	STDMETHOD(Bind)(THIS_ const struct sockaddr *pAddress, ULONG cbAddress) PURE;

	/**
	 * Starts to take connection requests.
	 *
	 * @param backlog How many requests can wait. A value below 1,024 is raised to that, and 0
	 *     means no limit.
	 * @retval ND_SUCCESS Clients can connect.
	 * @retval ND_INVALID_DEVICE_STATE The listener is not bound, or listens already.
	 */
	STDMETHOD(Listen)(THIS_ ULONG backlog) PURE;

	/**
	 * Gives the bound address, with the port that was picked.
	 *
	 * @param pAddress The buffer that receives the address, or NULL to ask for the size.
	 * @param pcbAddress The size of the buffer in bytes. Receives the size of the address.
	 * @retval ND_SUCCESS The address is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 * @retval ND_INVALID_DEVICE_STATE The listener is not bound.
	 * @par On Windows
	 * Microsoft's documentation requires Listen first. Here Bind is enough.
	 */
	STDMETHOD(GetLocalAddress)(THIS_ struct sockaddr *pAddress, ULONG *pcbAddress) PURE;

	/**
	 * Waits for a connection request, and hands it to a connector (overlapped).
	 *
	 * Several calls may be pending, and are served in order. They report to the listener's
	 * file. After a cancel the connector can be used again.
	 *
	 * @param pConnector An IND2Connector that has been neither bound nor used.
	 * @param pOverlapped Tracks the request.
	 * @retval ND_PENDING The request has started.
	 * @retval ND_SUCCESS Completion: the connector holds the oldest request. Accept or reject
	 *     it there.
	 * @retval ND_CONNECTION_ACTIVE The connector has been used.
	 * @retval ND_INVALID_PARAMETER_1 `pConnector` is not a connector of this adapter.
	 * @retval ND_INVALID_DEVICE_STATE Listen() has not been called.
	 */
	STDMETHOD(GetConnectionRequest)(THIS_ IUnknown *pConnector, OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Listener,
	0x65d23d83, 0x3a57, 0x4e02, 0x86, 0xa4, 0x35, 0x01, 0x65, 0xc2, 0xd1, 0x30);

#define INTERFACE IND2Adapter
/**
 * An open RDMA device or the software adapter, which creates all other ND v2 objects.
 *
 * NdOpenAdapter() opens it. Each open adapter is a protection domain of its own, so objects and
 * tokens of two adapters cannot be mixed. Objects keep working after their adapter's last Release.
 */
DECLARE_INTERFACE_(IND2Adapter, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Creates a file, through which objects report their overlapped requests.
	 *
	 * Tie it to a port with CreateIoCompletionPort(), before or after the objects are created.
	 * A program that uses only events needs a file too. Close it with CloseHandle(), at any
	 * time.
	 *
	 * @param phOverlappedFile Receives the handle.
	 * @retval ND_SUCCESS The handle is stored.
	 * @retval ND_INVALID_PARAMETER The pointer is NULL.
	 */
	STDMETHOD(CreateOverlappedFile)(THIS_ HANDLE *phOverlappedFile) PURE;

	/**
	 * Gives the adapter's limits, all of which can be used at once.
	 *
	 * @param pInfo Receives the limits. Set its InfoVersion to ND_VERSION_2 first.
	 * @param pcbInfo The size of the buffer in bytes. Receives the size of ND2_ADAPTER_INFO.
	 * @retval ND_SUCCESS The limits are stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is NULL or too short, and is left untouched.
	 * @retval ND_NOT_SUPPORTED InfoVersion is neither ND_VERSION_2 nor 1.
	 * @par On Windows
	 * Microsoft's documentation asks for version 1, and WinOFED for ND_VERSION_2.
	 */
	STDMETHOD(Query)(THIS_ ND2_ADAPTER_INFO *pInfo, ULONG *pcbInfo) PURE;

	/**
	 * Lists the adapter's own addresses, among those that NdQueryAddressList() gives.
	 *
	 * On a host with an RDMA device, the software adapter's list may be empty.
	 *
	 * @param pAddressList The buffer that receives the list and its addresses, or NULL to ask
	 *     for the size.
	 * @param pcbAddressList The size of the buffer in bytes. Receives the size of the list,
	 *     which is 0 for an empty one.
	 * @retval ND_SUCCESS The list is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 */
	STDMETHOD(QueryAddressList)(THIS_ SOCKET_ADDRESS_LIST *pAddressList,
		ULONG *pcbAddressList) PURE;

	/**
	 * Creates a completion queue (CQ).
	 *
	 * @param iid IID_IND2CompletionQueue.
	 * @param hOverlappedFile The file from CreateOverlappedFile() to which it reports.
	 * @param queueDepth How many results it must hold, from 1 to MaxCompletionQueueDepth. Allow
	 *     one for each request that can be outstanding.
	 * @param group The processor group of `affinity`.
	 * @param affinity The processors preferred for notifications, or 0. On an RDMA device it
	 *     picks the completion vector; otherwise it is ignored.
	 * @param ppCompletionQueue Receives the IND2CompletionQueue.
	 * @retval ND_SUCCESS The queue is created.
	 * @retval ND_INVALID_HANDLE The handle is not an open overlapped file.
	 * @retval ND_INVALID_PARAMETER_3 The depth is out of range.
	 * @par On Windows
	 * Microsoft's documentation excludes the maximum depth itself.
	 */
	STDMETHOD(CreateCompletionQueue)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		ULONG queueDepth, USHORT group, KAFFINITY affinity,
		void **ppCompletionQueue) PURE;

	/**
	 * Creates a memory region that has no buffer yet.
	 *
	 * @param iid IID_IND2MemoryRegion.
	 * @param hOverlappedFile The file from CreateOverlappedFile() to which it reports.
	 * @param ppMemoryRegion Receives the IND2MemoryRegion.
	 * @retval ND_SUCCESS The region is created.
	 * @retval ND_INVALID_HANDLE The handle is not an open overlapped file.
	 */
	STDMETHOD(CreateMemoryRegion)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		void **ppMemoryRegion) PURE;

	/**
	 * Creates a memory window that is not bound yet.
	 *
	 * @param iid IID_IND2MemoryWindow.
	 * @param ppMemoryWindow Receives the IND2MemoryWindow.
	 * @retval ND_SUCCESS The window is created.
	 */
	STDMETHOD(CreateMemoryWindow)(THIS_ REFIID iid, void **ppMemoryWindow) PURE;

	/**
	 * Creates a shared receive queue.
	 *
	 * @param iid IID_IND2SharedReceiveQueue.
	 * @param hOverlappedFile The file from CreateOverlappedFile() to which it reports.
	 * @param queueDepth How many receives it must hold, from 1 to MaxSharedReceiveQueueDepth.
	 * @param maxRequestSge The most buffers in one receive.
	 * @param notifyThreshold Its Notify completes when fewer receives than this are posted. 0
	 *     means never.
	 * @param group Ignored.
	 * @param affinity Ignored.
	 * @param ppSharedReceiveQueue Receives the IND2SharedReceiveQueue.
	 * @retval ND_SUCCESS The queue is created.
	 * @retval ND_INVALID_HANDLE The handle is not an open overlapped file.
	 * @retval ND_INVALID_PARAMETER_3 The depth is out of range.
	 * @retval ND_INVALID_PARAMETER_4 `maxRequestSge` is above MaxReceiveSge.
	 * @retval ND_NOT_SUPPORTED The device has no shared receive queues.
	 */
	STDMETHOD(CreateSharedReceiveQueue)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		ULONG queueDepth, ULONG maxRequestSge, ULONG notifyThreshold, USHORT group,
		KAFFINITY affinity, void **ppSharedReceiveQueue) PURE;

	/**
	 * Creates a queue pair (QP).
	 *
	 * @param iid IID_IND2QueuePair.
	 * @param pReceiveCompletionQueue The IND2CompletionQueue for the results of receives.
	 * @param pInitiatorCompletionQueue The one for all other results, which may be the same.
	 * @param context Comes back in each result, as QueuePairContext.
	 * @param receiveQueueDepth How many receives can be outstanding.
	 * @param initiatorQueueDepth How many other requests can be outstanding.
	 * @param maxReceiveRequestSge The most buffers in one receive.
	 * @param maxInitiatorRequestSge The most buffers in any other request. At least 2 are
	 *     granted.
	 * @param inlineDataSize The most bytes in a request with ND_OP_FLAG_INLINE.
	 * @param ppQueuePair Receives the IND2QueuePair.
	 * @retval ND_SUCCESS The QP is created, with at least these capacities.
	 * @retval ND_INVALID_PARAMETER_n Argument n, counted from 1, is not a queue of this
	 *     adapter, or is above the adapter's limit.
	 */
	STDMETHOD(CreateQueuePair)(THIS_ REFIID iid, IUnknown *pReceiveCompletionQueue,
		IUnknown *pInitiatorCompletionQueue, void *context, ULONG receiveQueueDepth,
		ULONG initiatorQueueDepth, ULONG maxReceiveRequestSge,
		ULONG maxInitiatorRequestSge, ULONG inlineDataSize, void **ppQueuePair) PURE;

	/**
	 * Creates a queue pair (QP) that takes its receives from a shared receive queue.
	 *
	 * @param iid IID_IND2QueuePair.
	 * @param pReceiveCompletionQueue The IND2CompletionQueue for the results of receives.
	 * @param pInitiatorCompletionQueue The one for all other results, which may be the same.
	 * @param pSharedReceiveQueue The IND2SharedReceiveQueue.
	 * @param context Comes back in each result, as QueuePairContext.
	 * @param initiatorQueueDepth How many requests other than receives can be outstanding.
	 * @param maxInitiatorRequestSge The most buffers in any other request. At least 2 are
	 *     granted.
	 * @param inlineDataSize The most bytes in a request with ND_OP_FLAG_INLINE.
	 * @param ppQueuePair Receives the IND2QueuePair.
	 * @retval ND_SUCCESS The QP is created, with at least these capacities.
	 * @retval ND_INVALID_PARAMETER_n Argument n, counted from 1, is not a queue of this
	 *     adapter, or is above the adapter's limit.
	 */
	STDMETHOD(CreateQueuePairWithSrq)(THIS_ REFIID iid, IUnknown *pReceiveCompletionQueue,
		IUnknown *pInitiatorCompletionQueue, IUnknown *pSharedReceiveQueue, void *context,
		ULONG initiatorQueueDepth, ULONG maxInitiatorRequestSge, ULONG inlineDataSize,
		void **ppQueuePair) PURE;

	/**
	 * Creates a connector, for either side of one connection.
	 *
	 * @param iid IID_IND2Connector.
	 * @param hOverlappedFile The file from CreateOverlappedFile() to which it reports.
	 * @param ppConnector Receives the IND2Connector.
	 * @retval ND_SUCCESS The connector is created.
	 * @retval ND_INVALID_HANDLE The handle is not an open overlapped file.
	 */
	STDMETHOD(CreateConnector)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		void **ppConnector) PURE;

	/**
	 * Creates a listener.
	 *
	 * @param iid IID_IND2Listener.
	 * @param hOverlappedFile The file from CreateOverlappedFile() to which it reports.
	 * @param ppListener Receives the IND2Listener.
	 * @retval ND_SUCCESS The listener is created.
	 * @retval ND_INVALID_HANDLE The handle is not an open overlapped file.
	 */
	STDMETHOD(CreateListener)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		void **ppListener) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Adapter,
	0xd89c798c, 0x4823, 0x4d69, 0x84, 0x6c, 0xdf, 0xdc, 0xcf, 0xf9, 0xe5, 0xf3);

#define INTERFACE IND2Provider
/**
 * Finds and opens ND v2 adapters, for programs that load a provider themselves.
 *
 * DllGetClassObject() creates it. It needs no NdStartup(). Each open adapter counts as one
 * reference to it. Most programs call NdOpenAdapter() instead.
 */
DECLARE_INTERFACE_(IND2Provider, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Lists the local addresses of all adapters, chosen as by NdQueryAddressList().
	 *
	 * @param pAddressList The buffer that receives the list and its addresses, or NULL to ask
	 *     for the size.
	 * @param pcbAddressList The size of the buffer in bytes. Receives the size of the list,
	 *     which is 0 for an empty one.
	 * @retval ND_SUCCESS The list is stored.
	 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
	 */
	STDMETHOD(QueryAddressList)(THIS_ SOCKET_ADDRESS_LIST *pAddressList,
		ULONG *pcbAddressList) PURE;

	/**
	 * Gives the ID of the adapter that serves a local address.
	 *
	 * @param pAddress An IPv4 or IPv6 address of this host. Its port is ignored.
	 * @param cbAddress Its size in bytes.
	 * @param pAdapterId Receives the ID, which is the same for all addresses of an adapter.
	 * @retval ND_SUCCESS The ID is stored.
	 * @retval ND_INVALID_ADDRESS The address is malformed, or no adapter serves it.
	 * @retval ND_INVALID_PARAMETER `pAdapterId` is NULL.
	 */
	STDMETHOD(ResolveAddress)(THIS_ const struct sockaddr *pAddress, ULONG cbAddress,
		UINT64 *pAdapterId) PURE;

	/**
	 * Opens an adapter by its ID.
	 *
	 * @param iid IID_IND2Adapter.
	 * @param adapterId An ID from ResolveAddress().
	 * @param ppAdapter Receives the IND2Adapter.
	 * @retval ND_SUCCESS The adapter is open.
	 * @retval ND_INVALID_PARAMETER No adapter has that ID.
	 */
	STDMETHOD(OpenAdapter)(THIS_ REFIID iid, UINT64 adapterId, void **ppAdapter) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Provider,
	0x49eae6c1, 0x76c4, 0x46d0, 0x80, 0x03, 0x5c, 0x2e, 0xaa, 0x2c, 0x9a, 0x8e);
/* clang-format on */

/* Only the porting kit has this header, which gives __uuidof its answers. */
#if __has_include(<ndkit/uuid.h>)
#include <ndkit/uuid.h>
#endif

#endif
