/* The ND v2 interfaces. Include <ndspi.h>. */
#ifndef NETDIRECT_ND2_H
#define NETDIRECT_ND2_H

#include <nddef.h>
#include <ndstatus.h>
#include <netdirect/com.h>
#include <netdirect/nd2_calls.h>
#include <netdirect/overlapped.h>

/* clang-format off */
/* An object that takes overlapped requests. Each accepted request returns ND_PENDING. */
#define INTERFACE IND2Overlapped
DECLARE_INTERFACE_(IND2Overlapped, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* Completes the object's pending requests with ND_CANCELED before it returns. */
	STDMETHOD(CancelOverlappedRequests)(THIS) PURE;

	/* The status of a request: ND_PENDING if it is unfinished and wait is FALSE. */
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

/* Collects the results of posted requests. */
#define INTERFACE IND2CompletionQueue
DECLARE_INTERFACE_(IND2CompletionQueue, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/* The processors on which notifications are raised. */
	STDMETHOD(GetNotifyAffinity)(THIS_ USHORT *pGroup, KAFFINITY *pAffinity) PURE;

	/* Changes the depth and keeps the queued results. */
	STDMETHOD(Resize)(THIS_ ULONG queueDepth) PURE;

	/* Completes on the next result of an ND_CQ_NOTIFY_* type, or at once if a new one waits. */
	STDMETHOD(Notify)(THIS_ ULONG type, OVERLAPPED *pOverlapped) PURE;

	/* Takes up to nResults results, oldest first, and returns how many. Never blocks. */
	STDMETHOD_(ULONG, GetResults)(THIS_ ND2_RESULT *results, ULONG nResults) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2CompletionQueue,
	0x20cc445e, 0x64a0, 0x4cbb, 0xaa, 0x75, 0xf6, 0xa7, 0x25, 0x1f, 0xda, 0x9e);

/* Receives that several queue pairs draw on. */
#define INTERFACE IND2SharedReceiveQueue
DECLARE_INTERFACE_(IND2SharedReceiveQueue, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/* The processors on which notifications are raised. */
	STDMETHOD(GetNotifyAffinity)(THIS_ USHORT *pGroup, KAFFINITY *pAffinity) PURE;

	/* Changes the depth and the threshold; 0 leaves a value alone. */
	STDMETHOD(Modify)(THIS_ ULONG queueDepth, ULONG notifyThreshold) PURE;

	/* Completes when fewer receives than the threshold are posted. */
	STDMETHOD(Notify)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Posts a buffer for one message on any attached queue pair. */
	STDMETHOD(Receive)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2SharedReceiveQueue,
	0xaabd67dc, 0x459a, 0x4db1, 0x82, 0x6b, 0x56, 0xcf, 0xcc, 0x27, 0x88, 0x83);

/* Opens part of a region to a peer. */
#define INTERFACE IND2MemoryWindow
DECLARE_INTERFACE_(IND2MemoryWindow, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* The token of the latest Bind, in network order. */
	STDMETHOD_(UINT32, GetRemoteToken)(THIS) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2MemoryWindow,
	0x070fe1f5, 0x0ab5, 0x4361, 0x88, 0xdb, 0x97, 0x4b, 0xa7, 0x04, 0xd4, 0xb9);

/* One registered buffer. */
#define INTERFACE IND2MemoryRegion
DECLARE_INTERFACE_(IND2MemoryRegion, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/* Registers a buffer with ND_MR_FLAG_* rights. */
	STDMETHOD(Register)(THIS_ const void *pBuffer, SIZE_T cbBuffer, ULONG flags,
		OVERLAPPED *pOverlapped) PURE;

	/* Invalidates the tokens. The buffer is not touched afterwards. */
	STDMETHOD(Deregister)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* The token for ND2_SGE.MemoryRegionToken. */
	STDMETHOD_(UINT32, GetLocalToken)(THIS) PURE;

	/* The token for a peer's Read or Write, in network order. */
	STDMETHOD_(UINT32, GetRemoteToken)(THIS) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2MemoryRegion,
	0x55dfea2f, 0xbc56, 0x4982, 0x8a, 0x45, 0x03, 0x01, 0xbe, 0x46, 0xc4, 0x13);

/* One end of a connection. A request that is posted ends as an ND2_RESULT. */
#define INTERFACE IND2QueuePair
DECLARE_INTERFACE_(IND2QueuePair, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* Completes all requests with ND_CANCELED. The queue pair cannot be used again. */
	STDMETHOD(Flush)(THIS) PURE;

	/* Sends one message to the peer's oldest receive. Takes ND_OP_FLAG_* flags. */
	STDMETHOD(Send)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge,
		ULONG flags) PURE;

	/* Posts a buffer for one message. Legal before the connection is made. */
	STDMETHOD(Receive)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge) PURE;

	/* Opens a range of a region to the peer through a window. */
	STDMETHOD(Bind)(THIS_ void *requestContext, IUnknown *pMemoryRegion,
		IUnknown *pMemoryWindow, const void *pBuffer, SIZE_T cbBuffer, ULONG flags) PURE;

	/* Closes a bound window. */
	STDMETHOD(Invalidate)(THIS_ void *requestContext, IUnknown *pMemoryWindow,
		ULONG flags) PURE;

	/* Copies the peer's memory into local buffers. */
	STDMETHOD(Read)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge,
		UINT64 remoteAddress, UINT32 remoteToken, ULONG flags) PURE;

	/* Copies local buffers into the peer's memory. */
	STDMETHOD(Write)(THIS_ void *requestContext, const ND2_SGE *sge, ULONG nSge,
		UINT64 remoteAddress, UINT32 remoteToken, ULONG flags) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2QueuePair,
	0xeef2f332, 0xb75d, 0x4063, 0xbc, 0xe3, 0x3a, 0x0b, 0xad, 0x2d, 0x02, 0xce);

/* Makes, watches and ends the connection of one queue pair. */
#define INTERFACE IND2Connector
DECLARE_INTERFACE_(IND2Connector, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/* Sets the local address for Connect. It never conflicts with another object's. */
	STDMETHOD(Bind)(THIS_ const struct sockaddr *pAddress, ULONG cbAddress) PURE;

	/* Sends a request and completes on the reply. After a failure it can be called again. */
	STDMETHOD(Connect)(THIS_ IUnknown *pQueuePair, const struct sockaddr *pDestAddress,
		ULONG cbDestAddress, ULONG inboundReadLimit, ULONG outboundReadLimit,
		const void *pPrivateData, ULONG cbPrivateData, OVERLAPPED *pOverlapped) PURE;

	/* Accepts the reply, which establishes the connection. */
	STDMETHOD(CompleteConnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Replies to a request, and completes when the peer has called CompleteConnect. */
	STDMETHOD(Accept)(THIS_ IUnknown *pQueuePair, ULONG inboundReadLimit,
		ULONG outboundReadLimit, const void *pPrivateData, ULONG cbPrivateData,
		OVERLAPPED *pOverlapped) PURE;

	/* Refuses the request or reply that the connector holds. */
	STDMETHOD(Reject)(THIS_ const void *pPrivateData, ULONG cbPrivateData) PURE;

	/* How many Reads may be in flight towards this side and from it. */
	STDMETHOD(GetReadLimits)(THIS_ ULONG *pInboundReadLimit, ULONG *pOutboundReadLimit) PURE;

	/* The data of the peer's request, reply or rejection, padded with zeros. */
	STDMETHOD(GetPrivateData)(THIS_ void *pPrivateData, ULONG *pcbPrivateData) PURE;

	/* This side's address and port. */
	STDMETHOD(GetLocalAddress)(THIS_ struct sockaddr *pAddress, ULONG *pcbAddress) PURE;

	/* The peer's address and port. */
	STDMETHOD(GetPeerAddress)(THIS_ struct sockaddr *pAddress, ULONG *pcbAddress) PURE;

	/* Completes when the peer disconnects or dies. */
	STDMETHOD(NotifyDisconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Closes and flushes. If it completes with ND_TIMEOUT, a second call forces the close. */
	STDMETHOD(Disconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Connector,
	0x7dd615c4, 0x6b4c, 0x4866, 0x95, 0x0c, 0xf3, 0xb1, 0xd2, 0x5a, 0x53, 0x02);

/* Takes connection requests on one port. */
#define INTERFACE IND2Listener
DECLARE_INTERFACE_(IND2Listener, IND2Overlapped)
{
	NETDIRECT_IND2OVERLAPPED_METHODS

	/* Claims an address and port. Port 0 picks a free one. */
	STDMETHOD(Bind)(THIS_ const struct sockaddr *pAddress, ULONG cbAddress) PURE;

	/* Starts to take requests. At least backlog of them can wait; 0 means no limit. */
	STDMETHOD(Listen)(THIS_ ULONG backlog) PURE;

	/* The bound address, with the port that was picked. */
	STDMETHOD(GetLocalAddress)(THIS_ struct sockaddr *pAddress, ULONG *pcbAddress) PURE;

	/* Completes when an unused connector has been handed the oldest request. */
	STDMETHOD(GetConnectionRequest)(THIS_ IUnknown *pConnector, OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Listener,
	0x65d23d83, 0x3a57, 0x4e02, 0x86, 0xa4, 0x35, 0x01, 0x65, 0xc2, 0xd1, 0x30);

/* An open device. Each is a protection domain of its own. */
#define INTERFACE IND2Adapter
DECLARE_INTERFACE_(IND2Adapter, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* Makes the handle through which objects report to a port. Close it with CloseHandle. */
	STDMETHOD(CreateOverlappedFile)(THIS_ HANDLE *phOverlappedFile) PURE;

	/* The adapter's limits. Set pInfo->InfoVersion to ND_VERSION_2 first. */
	STDMETHOD(Query)(THIS_ ND2_ADAPTER_INFO *pInfo, ULONG *pcbInfo) PURE;

	/* The adapter's addresses. ND_BUFFER_OVERFLOW gives the size needed. */
	STDMETHOD(QueryAddressList)(THIS_ SOCKET_ADDRESS_LIST *pAddressList,
		ULONG *pcbAddressList) PURE;

	/* Makes a queue that holds at least queueDepth results. */
	STDMETHOD(CreateCompletionQueue)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		ULONG queueDepth, USHORT group, KAFFINITY affinity,
		void **ppCompletionQueue) PURE;

	/* Makes a region with no buffer. */
	STDMETHOD(CreateMemoryRegion)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		void **ppMemoryRegion) PURE;

	/* Makes an unbound window. */
	STDMETHOD(CreateMemoryWindow)(THIS_ REFIID iid, void **ppMemoryWindow) PURE;

	/* Makes a shared receive queue. */
	STDMETHOD(CreateSharedReceiveQueue)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		ULONG queueDepth, ULONG maxRequestSge, ULONG notifyThreshold, USHORT group,
		KAFFINITY affinity, void **ppSharedReceiveQueue) PURE;

	/* Makes a queue pair. context comes back in each of its results. */
	STDMETHOD(CreateQueuePair)(THIS_ REFIID iid, IUnknown *pReceiveCompletionQueue,
		IUnknown *pInitiatorCompletionQueue, void *context, ULONG receiveQueueDepth,
		ULONG initiatorQueueDepth, ULONG maxReceiveRequestSge,
		ULONG maxInitiatorRequestSge, ULONG inlineDataSize, void **ppQueuePair) PURE;

	/* Makes a queue pair that takes its receives from a shared queue. */
	STDMETHOD(CreateQueuePairWithSrq)(THIS_ REFIID iid, IUnknown *pReceiveCompletionQueue,
		IUnknown *pInitiatorCompletionQueue, IUnknown *pSharedReceiveQueue, void *context,
		ULONG initiatorQueueDepth, ULONG maxInitiatorRequestSge, ULONG inlineDataSize,
		void **ppQueuePair) PURE;

	/* Makes a connector, for Connect or for GetConnectionRequest. */
	STDMETHOD(CreateConnector)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		void **ppConnector) PURE;

	/* Makes a listener. */
	STDMETHOD(CreateListener)(THIS_ REFIID iid, HANDLE hOverlappedFile,
		void **ppListener) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IND2Adapter,
	0xd89c798c, 0x4823, 0x4d69, 0x84, 0x6c, 0xdf, 0xdc, 0xcf, 0xf9, 0xe5, 0xf3);

/* The root of ND v2, from DllGetClassObject. */
#define INTERFACE IND2Provider
DECLARE_INTERFACE_(IND2Provider, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* The addresses of all adapters. ND_BUFFER_OVERFLOW gives the size needed. */
	STDMETHOD(QueryAddressList)(THIS_ SOCKET_ADDRESS_LIST *pAddressList,
		ULONG *pcbAddressList) PURE;

	/* The ID of the adapter that serves a local address. */
	STDMETHOD(ResolveAddress)(THIS_ const struct sockaddr *pAddress, ULONG cbAddress,
		UINT64 *pAdapterId) PURE;

	/* Opens an adapter by its ID. */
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
