/* The WinVerbs interfaces. Include <rdma/winverbs.h>. */
#ifndef NETDIRECT_WV_H
#define NETDIRECT_WV_H

#include <netdirect/com.h>
#include <netdirect/overlapped.h>
#include <netdirect/wv_calls.h>
#include <netdirect/wv_types.h>
#include <rdma/wvstatus.h>

/* clang-format off */
#define INTERFACE IWVOverlapped
/**
 * The base of the WinVerbs objects that take overlapped requests.
 *
 * A request reports to the event of its OVERLAPPED, and to the completion port or callback of
 * IWVProvider::GetFileHandle().
 */
DECLARE_INTERFACE_(IWVOverlapped, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Completes the object's pending requests with WV_CANCELLED, oldest first.
	 *
	 * Their events are signalled and their packets queued before the call returns. Requests
	 * that were posted to a queue pair are not affected: moving it to WvQpStateError flushes
	 * those.
	 *
	 * @retval WV_SUCCESS No request is pending any more.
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
	 * @return The request's final status, or WV_PENDING (not WV_IO_PENDING) if it is unfinished
	 *     and `bWait` is FALSE.
	 */
	STDMETHOD(GetOverlappedResult)(THIS_ OVERLAPPED *pOverlapped,
		DWORD *pNumberOfBytesTransferred, BOOL bWait) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVOverlapped,
	0x64687592, 0xaa67, 0x4b55, 0xbc, 0x4b, 0xe1, 0x89, 0xbd, 0xd2, 0xfc, 0x4f);

/* C repeats these slots in each derived table. */
#define NETDIRECT_IWVOVERLAPPED_METHODS NETDIRECT_INHERITED( \
	NETDIRECT_IUNKNOWN_METHODS \
	STDMETHOD(CancelOverlappedRequests)(THIS); \
	STDMETHOD(GetOverlappedResult)(THIS_ OVERLAPPED *pOverlapped, \
		DWORD *pNumberOfBytesTransferred, BOOL bWait);)

#define INTERFACE IWVCompletionQueue
/**
 * A WinVerbs completion queue (CQ), which collects the results of posted requests.
 *
 * IWVDevice::CreateCompletionQueue() creates it. Call Poll(), or sleep in Notify(). A CQ that
 * overflows takes no more results, and a queue pair that has one for it fails.
 */
DECLARE_INTERFACE_(IWVCompletionQueue, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/**
	 * Changes the depth of the queue, and loses no result even under traffic.
	 *
	 * @param pEntries The new depth. Receives the real depth, which may be greater.
	 * @retval WV_SUCCESS The queue has the new depth.
	 * @retval WV_BUFFER_OVERFLOW More results are queued than the new depth would hold.
	 * @retval WV_INVALID_PARAMETER The depth is 0, or above MaxCqEntries.
	 * @retval WV_NOT_SUPPORTED The device cannot resize a CQ, as on siw.
	 */
	STDMETHOD(Resize)(THIS_ SIZE_T *pEntries) PURE;

	/**
	 * Counts the queued results, and leaves them there.
	 *
	 * @param pCompletedEntries Receives the count.
	 * @retval WV_SUCCESS The count is stored.
	 */
	STDMETHOD(Peek)(THIS_ SIZE_T *pCompletedEntries) PURE;

	/**
	 * Waits for the next result (overlapped).
	 *
	 * It completes at once if a matching result is unread and came after the last notification,
	 * so none is missed. It takes no result from the queue.
	 *
	 * @param Type What to wait for.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: a matching result has arrived.
	 * @retval STATUS_UNEXPECTED_IO_ERROR Completion: the queue has overflowed, or has a fault.
	 * @retval WV_INVALID_PARAMETER The type is unknown.
	 */
	STDMETHOD(Notify)(THIS_ WV_CQ_NOTIFY_TYPE Type, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Waits until a number of results are queued (overlapped).
	 *
	 * @param CompletedEntries How many unread results to wait for.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: that many are queued.
	 * @retval STATUS_UNEXPECTED_IO_ERROR Completion: the queue has overflowed, or has a fault.
	 * @retval WV_INVALID_PARAMETER The number is above the queue's depth.
	 */
	STDMETHOD(BatchNotify)(THIS_ SIZE_T CompletedEntries, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Takes results from the queue, oldest first, and never blocks.
	 *
	 * @param Completions The array that receives the results.
	 * @param Entries The length of the array.
	 * @return The number of results stored. It is less than `Entries` only if the queue is now
	 *     empty.
	 */
	STDMETHOD_(SIZE_T, Poll)(THIS_ WV_COMPLETION *Completions, SIZE_T Entries) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVCompletionQueue,
	0xa5f6a8de, 0x18a6, 0x4086, 0xaa, 0x93, 0x7b, 0x66, 0x60, 0x7a, 0x29, 0x0a);

#define INTERFACE IWVMemoryWindow
/**
 * A WinVerbs memory window, which opens part of a registered buffer to one peer.
 *
 * IWVProtectionDomain::AllocateMemoryWindow() creates it, and
 * IWVConnectQueuePair::BindMemoryWindow() opens it. Only its last Release closes it. It has only
 * the methods of IUnknown.
 */
DECLARE_INTERFACE_(IWVMemoryWindow, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS
};
#undef INTERFACE
DEFINE_GUID(IID_IWVMemoryWindow,
	0xe8ae206f, 0xb31f, 0x4709, 0x8d, 0xc9, 0x6e, 0x87, 0x62, 0x5f, 0x93, 0xfc);

#define INTERFACE IWVAddressHandle
/**
 * An address handle, which keeps the key of a datagram destination valid.
 *
 * IWVProtectionDomain::CreateAddressHandle() creates it with its key, which works until its last
 * Release. It has only the methods of IUnknown.
 */
DECLARE_INTERFACE_(IWVAddressHandle, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS
};
#undef INTERFACE
DEFINE_GUID(IID_IWVAddressHandle,
	0x95903fde, 0xfdac, 0x4007, 0x92, 0xb7, 0xe0, 0x12, 0x86, 0xcd, 0x36, 0xe8);

#define INTERFACE IWVSharedReceiveQueue
/**
 * A WinVerbs shared receive queue (SRQ), whose receives serve several queue pairs.
 *
 * IWVProtectionDomain::CreateSharedReceiveQueue() creates it. A message takes the oldest receive,
 * and its result goes to the CQ of the queue pair that it arrived on.
 */
DECLARE_INTERFACE_(IWVSharedReceiveQueue, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/**
	 * Gives the capacities and the limit of the queue.
	 *
	 * @param pMaxWr Receives the depth.
	 * @param pMaxSge Receives the most buffers in one receive.
	 * @param pSrqLimit Receives the limit for Notify().
	 * @retval WV_SUCCESS All three are stored.
	 */
	STDMETHOD(Query)(THIS_ SIZE_T *pMaxWr, SIZE_T *pMaxSge, SIZE_T *pSrqLimit) PURE;

	/**
	 * Changes the depth of the queue, and its limit.
	 *
	 * @param MaxWr The new depth, or 0 to keep it.
	 * @param SrqLimit The new limit for Notify(), or 0 for none.
	 * @retval WV_SUCCESS The queue has the new values.
	 * @retval WV_BUFFER_OVERFLOW More receives are posted than the new depth would hold.
	 * @retval WV_INVALID_PARAMETER The depth is above MaxSrqWr.
	 * @retval WV_NOT_SUPPORTED The device cannot grow the queue.
	 */
	STDMETHOD(Modify)(THIS_ SIZE_T MaxWr, SIZE_T SrqLimit) PURE;

	/**
	 * Posts a buffer for one message to any of the queue pairs.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSgl The buffers to fill, in order. Their regions need WV_ACCESS_LOCAL_WRITE.
	 * @param nSge The number of buffers, which may be 0.
	 * @retval WV_SUCCESS The receive is posted.
	 * @retval WV_INSUFFICIENT_RESOURCES The queue is full.
	 * @retval WV_DATA_OVERRUN There are more buffers than the queue was created for.
	 * @retval WV_BUFFER_OVERFLOW The buffers are longer than the device's largest message.
	 */
	STDMETHOD(PostReceive)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge) PURE;

	/**
	 * Waits until the queue runs low, or one of its queue pairs has failed (overlapped).
	 *
	 * Both outcomes are success codes other than WV_SUCCESS.
	 *
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval STATUS_ALERTED Completion: fewer receives than the limit are posted.
	 * @retval STATUS_NOTIFY_CLEANUP Completion: a queue pair has failed, and takes no more
	 *     receives.
	 * @retval STATUS_UNEXPECTED_IO_ERROR Completion: the device has reported a fault of the
	 *     queue.
	 */
	STDMETHOD(Notify)(THIS_ OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVSharedReceiveQueue,
	0xb2bf30e4, 0x8c2e, 0x4659, 0xac, 0x7a, 0x4c, 0x5e, 0x0d, 0x2c, 0x71, 0x14);

#define INTERFACE IWVQueuePair
/**
 * What connected and datagram queue pairs (QPs) have in common.
 *
 * A new QP is in the Reset state. Move it to Init with Modify() before posting receives. A post
 * returns at once, and its outcome is a WV_COMPLETION in the CQ. Each queue completes in the order
 * of posting.
 *
 * The first failed result fails a connected QP, flushes its other requests, and ends its
 * connection. A post to a failed QP succeeds, and its result is WvWcFlushed.
 */
DECLARE_INTERFACE_(IWVQueuePair, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/**
	 * Gives the state, the capacities and the path of the QP.
	 *
	 * @param pAttributes Receives them. Its interface pointers carry no new reference.
	 * @retval WV_SUCCESS The attributes are stored.
	 */
	STDMETHOD(Query)(THIS_ WV_QP_ATTRIBUTES *pAttributes) PURE;

	/**
	 * Moves the QP to another state, or changes its attributes (overlapped).
	 *
	 * It always finishes within the call. A QP moves from Reset to Init, Rtr and Rts in that
	 * order; an endpoint makes the last two moves itself. From any state, Error flushes the QP,
	 * and Reset drops its requests and ends its connection. A move reads the fields that it
	 * needs, whatever `Options` says:
	 *
	 * - To Init: AddressVector.PortNumber, PkeyIndex, and AccessFlags or Qkey.
	 * - To Rtr: AddressVector, PathMtu, DestinationQpn, ReceivePsn, ResponderResources and
	 *   RnrNakTimeout.
	 * - To Rts: SendPsn, both retry counts, LocalAckTimeout and InitiatorDepth.
	 *
	 * @param pAttributes The state in QpState, and the attributes.
	 * @param Options The WV_QP_ATTR_ flags of what to change. If they name other things but not
	 *     the state, a QpState of Reset means "stay".
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_SUCCESS The QP is changed.
	 * @retval WV_UNSUCCESSFUL The move is not allowed from the present state.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 * @retval WV_NOT_SUPPORTED A capacity would grow, or the device cannot do it. Only
	 *     InfiniBand and RoCE move beyond Init by hand, only InfiniBand has alternate paths,
	 *     and iWARP devices cannot go back to Reset.
	 */
	STDMETHOD(Modify)(THIS_ WV_QP_ATTRIBUTES *pAttributes, DWORD Options,
		OVERLAPPED *pOverlapped) PURE;

	/**
	 * Posts a buffer for one message.
	 *
	 * A datagram starts 40 bytes into the buffer.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSgl The buffers to fill, in order. Their regions need WV_ACCESS_LOCAL_WRITE.
	 * @param nSge The number of buffers, which may be 0.
	 * @retval WV_SUCCESS The receive is posted.
	 * @retval WV_INVALID_PARAMETER The QP is in the Reset state.
	 * @retval WV_INSUFFICIENT_RESOURCES The receive queue is full.
	 * @retval WV_DATA_OVERRUN There are more buffers than the QP was created for.
	 * @retval WV_BUFFER_OVERFLOW The buffers are longer than the device's largest message.
	 * @retval STATUS_INVALID_DEVICE_STATE The QP takes its receives from a shared receive
	 *     queue.
	 */
	STDMETHOD(PostReceive)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge) PURE;

	/**
	 * Posts a chain of requests, up to the first bad one.
	 *
	 * The requests before that one stay posted, and the chain is left as it was.
	 *
	 * @param pSend The first request. A connected QP takes Sends, Reads, Writes and atomics,
	 *     and a datagram QP only WvSend.
	 * @param ppFailed Receives the bad request after a failure. May be NULL.
	 * @return WV_SUCCESS, WV_INVALID_PARAMETER for another opcode, or the status that the bad
	 *     request's own method would give.
	 */
	STDMETHOD(PostSend)(THIS_ WV_SEND_REQUEST *pSend, WV_SEND_REQUEST **ppFailed) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVQueuePair,
	0x35c64226, 0x6a1f, 0x4c8d, 0x94, 0x65, 0xc6, 0xfe, 0xe8, 0x05, 0x3c, 0xdd);

/* C repeats these slots in each derived table. */
#define NETDIRECT_IWVQUEUEPAIR_METHODS NETDIRECT_INHERITED( \
	NETDIRECT_IWVOVERLAPPED_METHODS \
	STDMETHOD(Query)(THIS_ WV_QP_ATTRIBUTES *pAttributes); \
	STDMETHOD(Modify)(THIS_ WV_QP_ATTRIBUTES *pAttributes, DWORD Options, \
		OVERLAPPED *pOverlapped); \
	STDMETHOD(PostReceive)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge); \
	STDMETHOD(PostSend)(THIS_ WV_SEND_REQUEST *pSend, WV_SEND_REQUEST **ppFailed);)

#define INTERFACE IWVConnectQueuePair
/**
 * A WinVerbs queue pair (QP) with one peer.
 *
 * IWVProtectionDomain::CreateConnectQueuePair() creates it, and an IWVConnectEndpoint connects it.
 * A request that succeeds has a result only with WV_SEND_SIGNALED, or if the QP was created with
 * WV_QP_SIGNAL_SENDS.
 *
 * None of its own methods is overlapped. They do not repeat these statuses:
 *
 * - WV_INVALID_PARAMETER: the QP is not in the Rts state yet, or a flag is unknown.
 * - WV_INSUFFICIENT_RESOURCES: the send queue is full.
 * - WV_DATA_OVERRUN: there are more buffers than the QP was created for.
 * - WV_BUFFER_OVERFLOW: the data is longer than the device's largest message or, if it is inline,
 *   than the QP's MaxInlineSend.
 */
DECLARE_INTERFACE_(IWVConnectQueuePair, IWVQueuePair)
{
	NETDIRECT_IWVQUEUEPAIR_METHODS

	/**
	 * Sends one message, which fills the peer's oldest receive.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSgl The buffers to send, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param Flags Any of the WV_SEND_ flags.
	 * @param ImmediateData With WV_SEND_IMMEDIATE, comes out in the peer's result.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_NOT_SUPPORTED There is immediate data, which an iWARP card or siw cannot send.
	 */
	STDMETHOD(Send)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge, DWORD Flags,
		NET32 ImmediateData) PURE;

	/**
	 * Copies the peer's memory into local buffers.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSgl The buffers to fill, in order. Their regions need WV_ACCESS_LOCAL_WRITE.
	 * @param nSge The number of buffers, which may be 0.
	 * @param Flags Any of WV_SEND_SIGNALED and WV_SEND_FENCE.
	 * @param Address The address in the peer's memory, in network order.
	 * @param Rkey The key of the peer's region or window, unchanged.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_NOT_SUPPORTED The QP is unreliable.
	 */
	STDMETHOD(Read)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge, DWORD Flags, NET64 Address,
		NET32 Rkey) PURE;

	/**
	 * Copies local buffers into the peer's memory.
	 *
	 * With immediate data it uses up one of the peer's receives, whose result is
	 * WvReceiveRdmaWrite. Otherwise the peer gets no result.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSgl The buffers to send, in order.
	 * @param nSge The number of buffers, which may be 0.
	 * @param Flags Any of the WV_SEND_ flags.
	 * @param ImmediateData With WV_SEND_IMMEDIATE, comes out in the peer's result.
	 * @param Address The address in the peer's memory, in network order.
	 * @param Rkey The key of the peer's region or window, unchanged.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_NOT_SUPPORTED There is immediate data, which an iWARP card or siw cannot send.
	 */
	STDMETHOD(Write)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge, DWORD Flags,
		NET32 ImmediateData, NET64 Address, NET32 Rkey) PURE;

	/**
	 * Replaces 8 bytes of the peer's memory atomically, if they have a given value.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSge One buffer of 8 bytes, which receives the old value in host order.
	 * @param Flags Any of WV_SEND_SIGNALED and WV_SEND_FENCE.
	 * @param Compare The value to expect, in network order.
	 * @param Exchange The value to store, in network order.
	 * @param Address The address in the peer's memory, in network order.
	 * @param Rkey The key of the peer's region or window, unchanged.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_INVALID_PARAMETER The buffer is not of 8 bytes, or the address is not a
	 *     multiple of 8.
	 * @retval WV_NOT_SUPPORTED The device has no atomics, or the QP is unreliable.
	 */
	STDMETHOD(CompareExchange)(THIS_ UINT64 WrId, WV_SGE *pSge, DWORD Flags, NET64 Compare,
		NET64 Exchange, NET64 Address, NET32 Rkey) PURE;

	/**
	 * Adds to 8 bytes of the peer's memory atomically.
	 *
	 * @param WrId Comes back in the result.
	 * @param pSge One buffer of 8 bytes, which receives the old value in host order.
	 * @param Flags Any of WV_SEND_SIGNALED and WV_SEND_FENCE.
	 * @param Value The number to add, in network order.
	 * @param Address The address in the peer's memory, in network order.
	 * @param Rkey The key of the peer's region or window, unchanged.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_INVALID_PARAMETER The buffer is not of 8 bytes, or the address is not a
	 *     multiple of 8.
	 * @retval WV_NOT_SUPPORTED The device has no atomics, or the QP is unreliable.
	 */
	STDMETHOD(FetchAdd)(THIS_ UINT64 WrId, WV_SGE *pSge, DWORD Flags, NET64 Value,
		NET64 Address, NET32 Rkey) PURE;

	/**
	 * Opens a range of a registered buffer to the peer, through a window.
	 *
	 * The window grants its own rights, whatever remote rights the region has.
	 *
	 * @param pMw A window of the QP's protection domain that is not bound.
	 * @param WrId Comes back in the result.
	 * @param Lkey The region that contains the range.
	 * @param AccessFlags The rights, as WV_ACCESS_REMOTE_ flags.
	 * @param SendFlags Any of WV_SEND_SIGNALED and WV_SEND_FENCE.
	 * @param pBuffer The start of the range.
	 * @param BufferLength Its size in bytes.
	 * @param pRkey Receives the window's key before the call returns, so the next Send may
	 *     carry it.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_NOT_FOUND No region has that Lkey.
	 * @retval WV_INVALID_PARAMETER The range is not within the region.
	 * @retval WV_ACCESS_VIOLATION The region lacks WV_ACCESS_MW_BIND, or lacks local write for
	 *     a window that allows changes.
	 * @retval STATUS_INVALID_DEVICE_STATE The window is bound already.
	 * @par On Windows
	 * WinOFED returns E_NOTIMPL.
	 */
	STDMETHOD(BindMemoryWindow)(THIS_ IWVMemoryWindow *pMw, UINT64 WrId, UINT32 Lkey,
		DWORD AccessFlags, DWORD SendFlags, const void *pBuffer, SIZE_T BufferLength,
		NET32 *pRkey) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVConnectQueuePair,
	0xdf905570, 0xaeeb, 0x4114, 0xb3, 0x0e, 0x4d, 0xc3, 0xeb, 0x5a, 0x9a, 0xd6);

/*
 * Windows renames SendMessage to SendMessageA or SendMessageW by macro, and so do other Win32
 * layers. The method has all three names, so it does not matter where such a macro is defined.
 */
#pragma push_macro("SendMessage")
#undef SendMessage

#define INTERFACE IWVDatagramQueuePair
/**
 * A queue pair (QP) for unreliable messages of one MTU, to and from any peer.
 *
 * IWVProtectionDomain::CreateDatagramQueuePair() creates it, on InfiniBand and RoCE. Move it to Rts
 * with Modify(). A send succeeds even if a wrong Q_Key or a missing receive drops the datagram.
 *
 * The payload starts 40 bytes into a receive, and the result's Length counts them. With
 * WV_WC_GRH_VALID those bytes are a route header.
 */
DECLARE_INTERFACE_(IWVDatagramQueuePair, IWVQueuePair)
{
	NETDIRECT_IWVQUEUEPAIR_METHODS

	/**
	 * Sends one buffer as a datagram.
	 *
	 * @param WrId Comes back in the result.
	 * @param AhKey The key of the destination's address handle.
	 * @param pSge The buffer, or NULL for an empty datagram.
	 * @param Flags Any of WV_SEND_SIGNALED, WV_SEND_SOLICITED and WV_SEND_INLINE.
	 * @param DestinationQpn The number of the destination's QP.
	 * @param DestinationQkey Its Q_Key.
	 * @retval WV_SUCCESS The request is posted.
	 * @retval WV_INVALID_HANDLE No address handle of the protection domain has that key.
	 * @retval WV_BUFFER_OVERFLOW The datagram is longer than the port's MTU or, if it is
	 *     inline, than MaxInlineSend.
	 * @retval WV_INSUFFICIENT_RESOURCES The send queue is full.
	 * @retval WV_INVALID_PARAMETER The QP is not in the Rts state yet, or a flag is unknown.
	 */
	STDMETHOD(Send)(THIS_ UINT64 WrId, ULONG_PTR AhKey, WV_SGE *pSge, DWORD Flags,
		NET32 DestinationQpn, NET32 DestinationQkey) PURE;

#if defined(__cplusplus) && !defined(CINTERFACE)
	/**
	 * Sends a datagram from several buffers, or with immediate data.
	 *
	 * @param pSend The datagram and its destination.
	 * @return A status of Send(), or WV_DATA_OVERRUN if there are more buffers than the QP was
	 *     created for.
	 * @par On Windows
	 * A macro renames the method to SendMessageA or SendMessageW. Here it has all three names.
	 */
	STDMETHOD(SendMessage)(THIS_ WV_SEND_DATAGRAM *pSend) PURE;
	HRESULT SendMessageA(WV_SEND_DATAGRAM *pSend) { return SendMessage(pSend); }
	HRESULT SendMessageW(WV_SEND_DATAGRAM *pSend) { return SendMessage(pSend); }
#else
	__extension__ union {
		STDMETHOD(SendMessage)(THIS_ WV_SEND_DATAGRAM *pSend);
		STDMETHOD(SendMessageA)(THIS_ WV_SEND_DATAGRAM *pSend);
		STDMETHOD(SendMessageW)(THIS_ WV_SEND_DATAGRAM *pSend);
	};
#endif

	/**
	 * Starts to receive the datagrams of a multicast group (overlapped).
	 *
	 * It always finishes within the call. Join the group first, with
	 * IWVDatagramEndpoint::JoinMulticast(). The QP's last Release detaches it.
	 *
	 * @param pGid The group's GID, which is Route.DGid of its address vector.
	 * @param Lid The group's LID, which is DLid of that vector.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_SUCCESS The QP is attached, or was already.
	 */
	STDMETHOD(AttachMulticast)(THIS_ WV_GID *pGid, NET16 Lid, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Stops receiving the datagrams of a multicast group (overlapped).
	 *
	 * It always finishes within the call.
	 *
	 * @param pGid The GID that was given to AttachMulticast().
	 * @param Lid The LID that was given with it.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_SUCCESS The QP is detached.
	 * @retval WV_NOT_FOUND The QP is not attached to that group.
	 */
	STDMETHOD(DetachMulticast)(THIS_ WV_GID *pGid, NET16 Lid, OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVDatagramQueuePair,
	0x3ba2f15e, 0xd961, 0x4df8, 0x8f, 0xc2, 0x60, 0x43, 0xa6, 0xd6, 0x78, 0x26);
#pragma pop_macro("SendMessage")

#define INTERFACE IWVProtectionDomain
/**
 * A protection domain (PD), within which memory keys are valid.
 *
 * IWVDevice::AllocateProtectionDomain() creates it. Registrations that are left end when the PD and
 * all its objects have been released.
 */
DECLARE_INTERFACE_(IWVProtectionDomain, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/**
	 * Creates a shared receive queue.
	 *
	 * @param MaxWr How many receives it must hold, from 1 to MaxSrqWr.
	 * @param MaxSge The most buffers in one receive.
	 * @param SrqLimit Its Notify completes when fewer receives than this are posted. 0 means
	 *     never.
	 * @param ppSrq Receives the queue.
	 * @retval WV_SUCCESS The queue is created.
	 * @retval WV_INVALID_PARAMETER The depth or the number of buffers is out of range.
	 * @retval WV_NOT_SUPPORTED The device has no shared receive queues.
	 */
	STDMETHOD(CreateSharedReceiveQueue)(THIS_ SIZE_T MaxWr, SIZE_T MaxSge, SIZE_T SrqLimit,
		IWVSharedReceiveQueue **ppSrq) PURE;

	/**
	 * Creates a connected queue pair, in the Reset state.
	 *
	 * @param pAttributes Its queues and capacities. QpType is WvQpTypeRc or WvQpTypeUc.
	 * @param ppQp Receives the queue pair.
	 * @retval WV_SUCCESS The queue pair is created, with at least those capacities.
	 * @retval WV_INVALID_PARAMETER The type is another, a capacity is too high, a CQ is of
	 *     another device, or the shared receive queue is of another PD.
	 * @retval WV_NOT_SUPPORTED The type is WvQpTypeUc, and the device is neither InfiniBand nor
	 *     RoCE.
	 */
	STDMETHOD(CreateConnectQueuePair)(THIS_ WV_QP_CREATE *pAttributes,
		IWVConnectQueuePair **ppQp) PURE;

	/**
	 * Creates a datagram queue pair, in the Reset state.
	 *
	 * @param pAttributes Its queues and capacities. QpType is WvQpTypeUd.
	 * @param ppQp Receives the queue pair.
	 * @retval WV_SUCCESS The queue pair is created, with at least those capacities.
	 * @retval WV_INVALID_PARAMETER The type is another, a capacity is too high, a CQ is of
	 *     another device, or the shared receive queue is of another PD.
	 * @retval WV_NOT_SUPPORTED The device is neither InfiniBand nor RoCE.
	 */
	STDMETHOD(CreateDatagramQueuePair)(THIS_ WV_QP_CREATE *pAttributes,
		IWVDatagramQueuePair **ppQp) PURE;

	/**
	 * Registers a buffer (overlapped).
	 *
	 * It always finishes within the call. An RDMA device pins the buffer, which counts against
	 * RLIMIT_MEMLOCK.
	 *
	 * @param pBuffer The start of the buffer.
	 * @param BufferLength Its size in bytes.
	 * @param AccessFlags The rights, as WV_ACCESS_ flags. Local reading is always allowed.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @param pKeys Receives the keys.
	 * @retval WV_SUCCESS The keys are stored.
	 * @retval WV_INVALID_PARAMETER The buffer is NULL, or longer than MaxMrSize.
	 * @retval STATUS_INVALID_BUFFER_SIZE The size is 0.
	 * @retval WV_ACCESS_VIOLATION A page is unmapped, or lacks the rights asked for.
	 */
	STDMETHOD(RegisterMemory)(THIS_ const void *pBuffer, SIZE_T BufferLength, DWORD AccessFlags,
		OVERLAPPED *pOverlapped, WV_MEMORY_KEYS *pKeys) PURE;

	/**
	 * Ends a registration (overlapped).
	 *
	 * It always finishes within the call. Afterwards the buffer is not touched.
	 *
	 * @param Lkey The local key from RegisterMemory().
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_SUCCESS Both keys are invalid.
	 * @retval WV_DEVICE_BUSY A window is bound to the buffer.
	 * @retval WV_NOT_FOUND No region of this PD has that key.
	 */
	STDMETHOD(DeregisterMemory)(THIS_ UINT32 Lkey, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Creates a memory window that is not bound yet.
	 *
	 * @param ppMw Receives the window.
	 * @retval WV_SUCCESS The window is created.
	 */
	STDMETHOD(AllocateMemoryWindow)(THIS_ IWVMemoryWindow **ppMw) PURE;

	/**
	 * Creates a datagram destination, and the key by which sends name it.
	 *
	 * @param pAddress The path to the destination, as from IWVDatagramEndpoint::Query().
	 * @param ppAh Receives the address handle.
	 * @param pAhKey Receives its key.
	 * @retval WV_SUCCESS The handle is created.
	 * @retval WV_INVALID_ADDRESS The port does not have the source GID.
	 * @retval WV_NOT_SUPPORTED The device is neither InfiniBand nor RoCE.
	 */
	STDMETHOD(CreateAddressHandle)(THIS_ WV_ADDRESS_VECTOR *pAddress, IWVAddressHandle **ppAh,
		ULONG_PTR *pAhKey) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVProtectionDomain,
	0xe3657abe, 0x8c4e, 0x4994, 0xbe, 0x32, 0x45, 0xb4, 0x9b, 0xae, 0x95, 0xe4);

#define INTERFACE IWVEndpoint
/**
 * What connect and datagram endpoints have in common.
 *
 * An endpoint belongs to the provider, and its local address picks the device.
 */
DECLARE_INTERFACE_(IWVEndpoint, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/**
	 * Sets the route of a bound endpoint, which can then connect but not listen.
	 *
	 * A route is optional, and only InfiniBand reads it.
	 *
	 * @param Option WV_EP_OPTION_ROUTE, the only option.
	 * @param pOptionData An InfiniBand path record.
	 * @param OptionLength Its size, which is 64 bytes.
	 * @retval WV_SUCCESS The route is set.
	 * @retval WV_INVALID_PARAMETER The option is another.
	 * @retval STATUS_BUFFER_TOO_SMALL The record is too short.
	 * @retval WV_NOT_SUPPORTED The endpoint is not bound, or has been used since.
	 */
	STDMETHOD(Modify)(THIS_ DWORD Option, const void *pOptionData, SIZE_T OptionLength) PURE;

	/**
	 * Claims a local address and port, until the endpoint's last Release.
	 *
	 * A wildcard covers the devices that have an address at the time. It keeps them open, which
	 * delays the deletion of a Soft-RoCE or siw device. Until it connects, it ends with
	 * WV_DEVICE_REMOVED if any of them goes.
	 *
	 * @param pAddress An IPv4 or IPv6 address of this host, or the wildcard. Port 0 picks a
	 *     free port.
	 * @retval WV_SUCCESS The endpoint is bound.
	 * @retval WV_ADDRESS_ALREADY_EXISTS The port is in use.
	 * @retval STATUS_TOO_MANY_ADDRESSES No port is free.
	 * @retval WV_INVALID_ADDRESS The address is malformed, or not local.
	 * @retval WV_NOT_SUPPORTED The endpoint is bound or in use already, or it is a datagram
	 *     endpoint and the device has no datagrams.
	 */
	STDMETHOD(BindAddress)(THIS_ SOCKADDR *pAddress) PURE;

	/**
	 * Starts to take requests on the bound address.
	 *
	 * @param Backlog How many requests can wait. A value below 1,024 is raised to that, and 0
	 *     means no limit.
	 * @retval WV_SUCCESS Requests can arrive.
	 * @retval WV_NOT_SUPPORTED The endpoint is not bound, or has been used since.
	 * @par On Windows
	 * WinOFED ignores the backlog.
	 */
	STDMETHOD(Listen)(THIS_ SIZE_T Backlog) PURE;

	/**
	 * Refuses the request or the reply that the endpoint holds.
	 *
	 * After refusing a reply the endpoint can connect again. After refusing a request it is
	 * closed.
	 *
	 * @param pUserData Data for the peer's Query, or NULL.
	 * @param UserDataLength Its size, at most 56 bytes.
	 * @retval WV_SUCCESS The rejection is sent.
	 * @retval WV_CANCELLED CancelOverlappedRequests() has refused the reply already.
	 * @retval WV_NOT_SUPPORTED The endpoint holds neither a request nor a reply.
	 * @retval STATUS_INVALID_BUFFER_SIZE The data is longer than 56 bytes.
	 */
	STDMETHOD(Reject)(THIS_ const void *pUserData, SIZE_T UserDataLength) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVEndpoint,
	0xeb2fbd8e, 0xb9b6, 0x4b24, 0x9a, 0x5e, 0x94, 0xc2, 0x6a, 0xe2, 0x65, 0xf0);

/* C repeats these slots in each derived table. */
#define NETDIRECT_IWVENDPOINT_METHODS NETDIRECT_INHERITED( \
	NETDIRECT_IWVOVERLAPPED_METHODS \
	STDMETHOD(Modify)(THIS_ DWORD Option, const void *pOptionData, SIZE_T OptionLength); \
	STDMETHOD(BindAddress)(THIS_ SOCKADDR *pAddress); \
	STDMETHOD(Listen)(THIS_ SIZE_T Backlog); \
	STDMETHOD(Reject)(THIS_ const void *pUserData, SIZE_T UserDataLength);)

#define INTERFACE IWVConnectEndpoint
/**
 * Listens for connections, or makes, watches and ends that of one queue pair (QP).
 *
 * IWVProvider::CreateConnectEndpoint() creates it. A client calls BindAddress(), Connect() and
 * Accept(). A server calls BindAddress() and Listen() on one endpoint, gives GetRequest() another,
 * and calls Accept() on that one.
 *
 * It holds a reference to its QP. Its last Release disconnects, without waiting for the peer. A
 * closed endpoint cannot be used again; its QP can, through the Reset state.
 */
DECLARE_INTERFACE_(IWVConnectEndpoint, IWVEndpoint)
{
	NETDIRECT_IWVENDPOINT_METHODS

	/**
	 * Waits for a connection request, and hands it to another endpoint (overlapped).
	 *
	 * Several calls may be pending, and are served in order.
	 *
	 * @param pEndpoint An endpoint that has been neither bound nor used.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: `pEndpoint` holds the oldest request. Accept or reject it
	 *     there.
	 * @retval STATUS_CONNECTION_IN_USE `pEndpoint` has been bound or used.
	 * @retval WV_NOT_SUPPORTED Listen() has not been called.
	 */
	STDMETHOD(GetRequest)(THIS_ IWVConnectEndpoint *pEndpoint, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Sends a connection request, and waits for the reply (overlapped).
	 *
	 * After a success, call Accept() or Reject(). After any other completion, Connect can be
	 * called again: the QP and its receives are as they were. On iWARP devices, an attempt that
	 * reached a listener needs a new QP.
	 *
	 * @param pQp A reliable QP of the bound address's device, in the Reset or Init state.
	 * @param pAddress The listener's address and port.
	 * @param pParam The read limits, the retry counts and the private data.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: the peer has accepted. The QP cannot send yet.
	 * @retval WV_TIMEOUT Completion: no reply came within ND_CONNECT_TIMEOUT_MS. There is no
	 *     connection, although FAILED() is false for it.
	 * @retval WV_CONNECTION_REFUSED Completion: nothing listens there, or the peer rejected.
	 * @retval STATUS_NETWORK_UNREACHABLE Completion: there is no route.
	 * @retval WV_HOST_UNREACHABLE Completion: the host cannot be reached.
	 * @retval WV_INVALID_ADDRESS The address is malformed, of another family than the local
	 *     one, or link-local with no scope.
	 * @retval STATUS_INVALID_BUFFER_SIZE The data is longer than 56 bytes.
	 * @retval WV_CONNECTION_ACTIVE The QP is in another attempt or connection.
	 * @retval STATUS_INVALID_DEVICE_STATE The QP is beyond the Init state.
	 * @retval WV_INVALID_PARAMETER The QP is NULL, or of another device.
	 * @retval WV_NOT_SUPPORTED The endpoint is not bound, is in use or is closed, or the QP is
	 *     unreliable.
	 * @par On Windows
	 * WinOFED closes the endpoint after a rejection, so there it cannot try again.
	 */
	STDMETHOD(Connect)(THIS_ IWVConnectQueuePair *pQp, const SOCKADDR *pAddress,
		WV_CONNECT_PARAM *pParam, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Accepts a connection request, or confirms a reply (overlapped).
	 *
	 * It takes the QP to the Rts state, and allows remote access. A server's Accept waits for
	 * the client's, except on iWARP devices. A client's Accept does not wait, and reads neither
	 * `pQp` nor `pParam`.
	 *
	 * @param pQp At the server, a reliable QP of the request's device, in the Reset or Init
	 *     state.
	 * @param pParam At the server, the read limits, RnrRetryCount and the private data.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: the connection is established.
	 * @retval WV_CONNECTION_REFUSED Completion: the client had the reply, and then rejected,
	 *     cancelled or released.
	 * @retval WV_CONNECTION_ABORTED Returned, or completion: the peer gave up earlier.
	 * @retval WV_IO_TIMEOUT Completion: the client did not confirm within
	 *     ND_CONNECT_TIMEOUT_MS.
	 * @retval WV_INSUFFICIENT_RESOURCES Completion: a local step failed at the client.
	 * @retval WV_CANCELLED CancelOverlappedRequests() has refused the reply.
	 * @retval STATUS_INVALID_BUFFER_SIZE The data is longer than 56 bytes.
	 * @retval WV_CONNECTION_ACTIVE The QP is in another attempt or connection.
	 * @retval STATUS_INVALID_DEVICE_STATE The QP is beyond the Init state.
	 * @retval WV_INVALID_PARAMETER The QP is NULL, or of another device.
	 * @retval WV_NOT_SUPPORTED The endpoint holds neither a request nor a reply, or the QP is
	 *     unreliable.
	 */
	STDMETHOD(Accept)(THIS_ IWVConnectQueuePair *pQp, WV_CONNECT_PARAM *pParam,
		OVERLAPPED *pOverlapped) PURE;

	/**
	 * Closes the connection, and flushes the QP (overlapped).
	 *
	 * Sends that are already posted go out first. A WinVerbs peer answers only when its program
	 * calls Disconnect too. A second call, while the peer has not answered, forces the close
	 * and does not wait.
	 *
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: the connection is closed.
	 * @retval WV_TIMEOUT Completion: the peer did not answer within ND_DISCONNECT_TIMEOUT_MS.
	 *     FAILED() is false for it. The QP is flushed; call again, or Release, to stop waiting.
	 * @retval STATUS_INVALID_DEVICE_STATE The endpoint was never connected, or is closed
	 *     already.
	 * @par On Windows
	 * Later versions of WinOFED report a timeout as a success, and refuse the second call.
	 */
	STDMETHOD(Disconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Waits for the connection to end (overlapped).
	 *
	 * When it completes, call Disconnect(). Until then the receives stay posted, and the peer's
	 * own Disconnect waits.
	 *
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: the peer has disconnected or died, a request has failed,
	 *     or the endpoint is closed.
	 * @retval WV_TIMEOUT Completion: this side's Disconnect() has timed out.
	 * @retval WV_NOT_SUPPORTED The endpoint is not connected yet.
	 */
	STDMETHOD(NotifyDisconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/**
	 * Gives both addresses, the device, and the peer's last request, reply or rejection.
	 *
	 * The peer's data always has 56 bytes, padded with zeros. The device is zero while the
	 * local address is a wildcard.
	 *
	 * @param pAttributes Receives them.
	 * @retval WV_SUCCESS The attributes are stored. That works in any state.
	 */
	STDMETHOD(Query)(THIS_ WV_CONNECT_ATTRIBUTES *pAttributes) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVConnectEndpoint,
	0x8fda0ee7, 0xe7f7, 0x48cc, 0x83, 0xd3, 0x17, 0xe9, 0xc8, 0x71, 0xfe, 0xa3);

#define INTERFACE IWVDatagramEndpoint
/**
 * Finds datagram queue pairs and multicast groups by IP address.
 *
 * IWVProvider::CreateDatagramEndpoint() creates it. It works on InfiniBand and RoCE, with ports of
 * its own. A client calls BindAddress(), Lookup() and Query(). A server calls BindAddress() and
 * Listen() on one endpoint, gives GetRequest() another, and calls Accept() on that one.
 *
 * @par On Windows
 * WinOFED returns E_NOTIMPL from this interface's own methods.
 */
DECLARE_INTERFACE_(IWVDatagramEndpoint, IWVEndpoint)
{
	NETDIRECT_IWVENDPOINT_METHODS

	/**
	 * Waits for a lookup, and hands it to another endpoint (overlapped).
	 *
	 * Several calls may be pending, and are served in order.
	 *
	 * @param pEndpoint An endpoint that has been neither bound nor used.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: `pEndpoint` holds the oldest request. Accept or reject it
	 *     there.
	 * @retval STATUS_CONNECTION_IN_USE `pEndpoint` has been bound or used.
	 * @retval WV_NOT_SUPPORTED Listen() has not been called.
	 */
	STDMETHOD(GetRequest)(THIS_ IWVDatagramEndpoint *pEndpoint, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Asks a listener for its queue pair (overlapped).
	 *
	 * It leaves no connection behind, and can be called again whatever the outcome.
	 *
	 * @param pAddress The listener's address and port.
	 * @param pUserData Data for the peer's Query(), or NULL.
	 * @param UserDataLength Its size, at most 56 bytes.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: Query() gives the answer.
	 * @retval WV_TIMEOUT Completion: no answer came within ND_CONNECT_TIMEOUT_MS. Nothing was
	 *     found, although FAILED() is false for it.
	 * @retval WV_CONNECTION_REFUSED Completion: nothing listens there, or the peer rejected.
	 * @retval STATUS_NETWORK_UNREACHABLE Completion: there is no route.
	 * @retval WV_HOST_UNREACHABLE Completion: the host cannot be reached.
	 * @retval WV_INVALID_ADDRESS The address is malformed, of another family than the local
	 *     one, or link-local with no scope.
	 * @retval STATUS_INVALID_BUFFER_SIZE The data is longer than 56 bytes.
	 * @retval WV_NOT_SUPPORTED The endpoint is not bound, or is in use.
	 */
	STDMETHOD(Lookup)(THIS_ const SOCKADDR *pAddress, const void *pUserData,
		SIZE_T UserDataLength, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Answers the lookup that the endpoint holds (overlapped).
	 *
	 * A peer that is a plain librdmacm program sees WV_CM_UDP_QKEY, whichever Q_Key is given.
	 *
	 * @param pParam The Qpn and Qkey of this side's queue pair, and the data. A Qkey of 0 means
	 *     WV_CM_UDP_QKEY.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_SUCCESS The answer is sent, and the endpoint is closed.
	 * @retval STATUS_INVALID_BUFFER_SIZE The data is longer than 56 bytes.
	 * @retval WV_NOT_SUPPORTED The endpoint holds no lookup.
	 */
	STDMETHOD(Accept)(THIS_ WV_DATAGRAM_PARAM *pParam, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Joins a multicast group (overlapped).
	 *
	 * Query() then gives the path for sending. To receive, also call
	 * IWVDatagramQueuePair::AttachMulticast(). The endpoint's last Release leaves all its
	 * groups.
	 *
	 * @param pAddress The group's IP address.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: the group is joined.
	 * @retval WV_TIMEOUT Completion: no answer came within ND_CONNECT_TIMEOUT_MS. The group is
	 *     not joined, although FAILED() is false for it.
	 * @retval WV_ADDRESS_ALREADY_EXISTS The endpoint has joined the group already.
	 * @retval WV_INVALID_ADDRESS The address is not a multicast address of the bound family.
	 * @retval WV_NOT_SUPPORTED The endpoint is not bound.
	 */
	STDMETHOD(JoinMulticast)(THIS_ const SOCKADDR *pAddress, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Leaves a multicast group (overlapped).
	 *
	 * It always finishes within the call, and cancels a join that is still pending.
	 *
	 * @param pAddress The group's IP address.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @retval WV_SUCCESS The group is left.
	 * @retval WV_NOT_FOUND The endpoint has not joined the group.
	 * @retval WV_INVALID_ADDRESS The address is malformed.
	 */
	STDMETHOD(LeaveMulticast)(THIS_ const SOCKADDR *pAddress, OVERLAPPED *pOverlapped) PURE;

	/**
	 * Gives the address vector, Qpn and Qkey with which to send to a peer or a group.
	 *
	 * @param pAttributes Receives them. Set its PeerAddress first: to a group's address for
	 *     that group, or to zeros for the last lookup.
	 * @retval WV_SUCCESS The attributes are stored.
	 * @retval WV_NOT_FOUND The endpoint has not joined that group.
	 */
	STDMETHOD(Query)(THIS_ WV_DATAGRAM_ATTRIBUTES *pAttributes) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVDatagramEndpoint,
	0x1d879de6, 0xf2af, 0x4a8a, 0x88, 0x93, 0x52, 0xe0, 0xab, 0x86, 0x81, 0x30);

#define INTERFACE IWVDevice
/**
 * An open RDMA device, or the software device.
 *
 * IWVProvider::OpenDevice() opens it. Its ports count from 1. The software device calls itself
 * iWARP, has one port, and raises no events.
 */
DECLARE_INTERFACE_(IWVDevice, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/**
	 * Gives the device's limits.
	 *
	 * @param pAttributes Receives them.
	 * @retval WV_SUCCESS The limits are stored.
	 */
	STDMETHOD(Query)(THIS_ WV_DEVICE_ATTRIBUTES *pAttributes) PURE;

	/**
	 * Gives a port's state and limits.
	 *
	 * @param PortNumber The port, counted from 1.
	 * @param pAttributes Receives them.
	 * @retval WV_SUCCESS The attributes are stored.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 */
	STDMETHOD(QueryPort)(THIS_ UINT8 PortNumber, WV_PORT_ATTRIBUTES *pAttributes) PURE;

	/**
	 * Gives one entry of a port's GID table.
	 *
	 * @param PortNumber The port, counted from 1.
	 * @param Index The entry, below GidTableLength.
	 * @param pGid Receives the GID.
	 * @retval WV_SUCCESS The entry is stored.
	 * @retval WV_INVALID_PARAMETER_2 The index is past the table.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 */
	STDMETHOD(QueryGid)(THIS_ UINT8 PortNumber, DWORD Index, WV_GID *pGid) PURE;

	/**
	 * Finds a GID in a port's table.
	 *
	 * @param PortNumber The port, counted from 1.
	 * @param pGid The GID to look for.
	 * @param pIndex Receives the index of the first match.
	 * @retval WV_SUCCESS The index is stored.
	 * @retval WV_INVALID_ADDRESS The table has no such entry.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 * @par On Windows
	 * WinOFED gives WV_INVALID_PARAMETER_2 if there is no match.
	 */
	STDMETHOD(FindGid)(THIS_ UINT8 PortNumber, WV_GID *pGid, DWORD *pIndex) PURE;

	/**
	 * Gives one entry of a port's P_Key table.
	 *
	 * On iWARP and the software device, the one entry is 0xFFFF.
	 *
	 * @param PortNumber The port, counted from 1.
	 * @param Index The entry, below PkeyTableLength.
	 * @param pPkey Receives the P_Key.
	 * @retval WV_SUCCESS The entry is stored.
	 * @retval WV_INVALID_PARAMETER_2 The index is past the table.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 */
	STDMETHOD(QueryPkey)(THIS_ UINT8 PortNumber, UINT16 Index, NET16 *pPkey) PURE;

	/**
	 * Finds a P_Key in a port's table.
	 *
	 * @param PortNumber The port, counted from 1.
	 * @param Pkey The P_Key to look for.
	 * @param pIndex Receives the index of the first match.
	 * @retval WV_SUCCESS The index is stored.
	 * @retval WV_INVALID_ADDRESS The table has no such entry.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 */
	STDMETHOD(FindPkey)(THIS_ UINT8 PortNumber, NET16 Pkey, UINT16 *pIndex) PURE;

	/**
	 * Creates a completion queue.
	 *
	 * @param pEntries How many results it must hold. Receives the real depth, which may be
	 *     greater.
	 * @param ppCq Receives the queue.
	 * @retval WV_SUCCESS The queue is created.
	 * @retval WV_INVALID_PARAMETER The depth is 0, or above MaxCqEntries.
	 */
	STDMETHOD(CreateCompletionQueue)(THIS_ SIZE_T *pEntries, IWVCompletionQueue **ppCq) PURE;

	/**
	 * Creates a protection domain.
	 *
	 * @param ppPd Receives the protection domain.
	 * @retval WV_SUCCESS The protection domain is created.
	 */
	STDMETHOD(AllocateProtectionDomain)(THIS_ IWVProtectionDomain **ppPd) PURE;

	/**
	 * Waits for events of a port (overlapped).
	 *
	 * Events gather while no request is pending, so none is missed. All pending requests get
	 * the same ones. A device that had no address when it was opened learns of its removal only
	 * if its driver says so, which Soft-RoCE does not.
	 *
	 * @param PortNumber The port, counted from 1.
	 * @param pOverlapped Tracks the request, or NULL to block.
	 * @param pFlags Receives the WV_EVENT_ flags at completion, so it must stay valid until
	 *     then.
	 * @retval WV_IO_PENDING The request has started.
	 * @retval WV_SUCCESS Completion: the flags are stored.
	 * @retval WV_DEVICE_REMOVED Completion: the device is gone.
	 * @retval STATUS_INVALID_PORT_HANDLE The device has no such port.
	 */
	STDMETHOD(Notify)(THIS_ UINT8 PortNumber, OVERLAPPED *pOverlapped, DWORD *pFlags) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVDevice,
	0x244af78c, 0xb1ac, 0x40e4, 0x98, 0x96, 0x27, 0x1d, 0x58, 0xd5, 0x91, 0xb8);

#define INTERFACE IWVProvider
/**
 * The root of WinVerbs, which opens devices and creates endpoints.
 *
 * WvGetObject() creates it.
 */
DECLARE_INTERFACE_(IWVProvider, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Gives the file through which all the provider's objects report their overlapped requests.
	 *
	 * @return The handle, for CreateIoCompletionPort() or BindIoCompletionCallback(). The
	 *     provider owns it, so do not close it.
	 */
	STDMETHOD_(HANDLE, GetFileHandle)(THIS) PURE;

	/**
	 * Lists every RDMA device, with or without an IP address, and then the software device.
	 *
	 * @param pGuidList The array that receives as many GUIDs as fit, or NULL to ask for the
	 *     size.
	 * @param pBufferSize The size of the array in bytes. Receives the size of the whole list.
	 * @retval WV_SUCCESS The size is stored, even if the array was too short.
	 */
	STDMETHOD(QueryDeviceList)(THIS_ NET64 *pGuidList, SIZE_T *pBufferSize) PURE;

	/**
	 * Gives the limits of a device that need not be open.
	 *
	 * @param Guid The device, from QueryDeviceList() or TranslateAddress().
	 * @param pAttributes Receives the limits.
	 * @retval WV_SUCCESS The limits are stored.
	 * @retval STATUS_NO_SUCH_DEVICE No device has that GUID.
	 */
	STDMETHOD(QueryDevice)(THIS_ NET64 Guid, WV_DEVICE_ATTRIBUTES *pAttributes) PURE;

	/**
	 * Gives the device and the port that serve a local address.
	 *
	 * @param pAddress An IPv4 or IPv6 address of this host.
	 * @param pDeviceAddress Receives the device's GUID, the port and its P_Key.
	 * @retval WV_SUCCESS They are stored.
	 * @retval WV_INVALID_ADDRESS The address is malformed, or no device serves it.
	 */
	STDMETHOD(TranslateAddress)(THIS_ const SOCKADDR *pAddress,
		WV_DEVICE_ADDRESS *pDeviceAddress) PURE;

	/**
	 * Opens a device.
	 *
	 * @param Guid The device, from QueryDeviceList() or TranslateAddress().
	 * @param ppDevice Receives the device.
	 * @retval WV_SUCCESS The device is open.
	 * @retval STATUS_NO_SUCH_DEVICE No device has that GUID.
	 */
	STDMETHOD(OpenDevice)(THIS_ NET64 Guid, IWVDevice **ppDevice) PURE;

	/**
	 * Creates an endpoint that can listen, or be either side of one connection.
	 *
	 * @param ppConnectEndpoint Receives the endpoint.
	 * @retval WV_SUCCESS The endpoint is created.
	 */
	STDMETHOD(CreateConnectEndpoint)(THIS_ IWVConnectEndpoint **ppConnectEndpoint) PURE;

	/**
	 * Creates an endpoint for lookups and multicast groups.
	 *
	 * @param ppDatagramEndpoint Receives the endpoint.
	 * @retval WV_SUCCESS The endpoint is created.
	 */
	STDMETHOD(CreateDatagramEndpoint)(THIS_ IWVDatagramEndpoint **ppDatagramEndpoint) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVProvider,
	0x75ad0eda, 0x23c9, 0x4687, 0x8f, 0xff, 0xd1, 0xb3, 0x4e, 0x1e, 0xf5, 0xbe);
/* clang-format on */

/* Only the porting kit has this header, which gives __uuidof its answers. */
#if __has_include(<ndkit/uuid.h>)
#include <ndkit/uuid.h>
#endif

#endif
