/* The WinVerbs interfaces. Include <rdma/winverbs.h>. */
#ifndef NETDIRECT_WV_H
#define NETDIRECT_WV_H

#include <netdirect/com.h>
#include <netdirect/overlapped.h>
#include <netdirect/wv_calls.h>
#include <netdirect/wv_types.h>
#include <rdma/wvstatus.h>

/* clang-format off */
/* An object that takes overlapped requests. A request without an OVERLAPPED blocks. */
#define INTERFACE IWVOverlapped
DECLARE_INTERFACE_(IWVOverlapped, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* Completes the object's pending requests with WV_CANCELLED. */
	STDMETHOD(CancelOverlappedRequests)(THIS) PURE;

	/* The status of a request: WV_PENDING if it is unfinished and bWait is FALSE. */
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

/* Collects the results of posted requests. */
#define INTERFACE IWVCompletionQueue
DECLARE_INTERFACE_(IWVCompletionQueue, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/* Changes the depth, keeps the queued results, and stores the real depth. */
	STDMETHOD(Resize)(THIS_ SIZE_T *pEntries) PURE;

	/* Counts the queued results and leaves them there. */
	STDMETHOD(Peek)(THIS_ SIZE_T *pCompletedEntries) PURE;

	/* Completes on the next result of a type. */
	STDMETHOD(Notify)(THIS_ WV_CQ_NOTIFY_TYPE Type, OVERLAPPED *pOverlapped) PURE;

	/* Completes when that many results are queued. */
	STDMETHOD(BatchNotify)(THIS_ SIZE_T CompletedEntries, OVERLAPPED *pOverlapped) PURE;

	/* Takes results, oldest first, and returns how many. */
	STDMETHOD_(SIZE_T, Poll)(THIS_ WV_COMPLETION *Completions, SIZE_T Entries) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVCompletionQueue,
	0xa5f6a8de, 0x18a6, 0x4086, 0xaa, 0x93, 0x7b, 0x66, 0x60, 0x7a, 0x29, 0x0a);

/* Opens part of a registered buffer to a peer. */
#define INTERFACE IWVMemoryWindow
DECLARE_INTERFACE_(IWVMemoryWindow, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS
};
#undef INTERFACE
DEFINE_GUID(IID_IWVMemoryWindow,
	0xe8ae206f, 0xb31f, 0x4709, 0x8d, 0xc9, 0x6e, 0x87, 0x62, 0x5f, 0x93, 0xfc);

/* Keeps the key of a datagram destination valid. */
#define INTERFACE IWVAddressHandle
DECLARE_INTERFACE_(IWVAddressHandle, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS
};
#undef INTERFACE
DEFINE_GUID(IID_IWVAddressHandle,
	0x95903fde, 0xfdac, 0x4007, 0x92, 0xb7, 0xe0, 0x12, 0x86, 0xcd, 0x36, 0xe8);

/* Receives that several queue pairs draw on. */
#define INTERFACE IWVSharedReceiveQueue
DECLARE_INTERFACE_(IWVSharedReceiveQueue, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/* The depth, the entries per receive, and the limit. */
	STDMETHOD(Query)(THIS_ SIZE_T *pMaxWr, SIZE_T *pMaxSge, SIZE_T *pSrqLimit) PURE;

	/* Sets both the depth and the limit. */
	STDMETHOD(Modify)(THIS_ SIZE_T MaxWr, SIZE_T SrqLimit) PURE;

	/* Posts a buffer for one message. */
	STDMETHOD(PostReceive)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge) PURE;

	/* Completes with STATUS_ALERTED when the receives fall to the limit. */
	STDMETHOD(Notify)(THIS_ OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVSharedReceiveQueue,
	0xb2bf30e4, 0x8c2e, 0x4659, 0xac, 0x7a, 0x4c, 0x5e, 0x0d, 0x2c, 0x71, 0x14);

/* What connected and datagram queue pairs have in common. */
#define INTERFACE IWVQueuePair
DECLARE_INTERFACE_(IWVQueuePair, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/* The state, capacities and path. The interface pointers carry no new reference. */
	STDMETHOD(Query)(THIS_ WV_QP_ATTRIBUTES *pAttributes) PURE;

	/* Changes the state, or the attributes that WV_QP_ATTR_* options name. */
	STDMETHOD(Modify)(THIS_ WV_QP_ATTRIBUTES *pAttributes, DWORD Options,
		OVERLAPPED *pOverlapped) PURE;

	/* Posts a buffer for one message. The state must be Init or later. */
	STDMETHOD(PostReceive)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge) PURE;

	/* Posts a chain of requests, up to the first bad one. */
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

/* A queue pair with one peer. Only signalled requests report their success. */
#define INTERFACE IWVConnectQueuePair
DECLARE_INTERFACE_(IWVConnectQueuePair, IWVQueuePair)
{
	NETDIRECT_IWVQUEUEPAIR_METHODS

	/* Sends one message to the peer's oldest receive. */
	STDMETHOD(Send)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge, DWORD Flags,
		NET32 ImmediateData) PURE;

	/* Copies the peer's memory into local buffers. */
	STDMETHOD(Read)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge, DWORD Flags, NET64 Address,
		NET32 Rkey) PURE;

	/* Copies local buffers into the peer's memory. Immediate data uses up a receive. */
	STDMETHOD(Write)(THIS_ UINT64 WrId, WV_SGE *pSgl, SIZE_T nSge, DWORD Flags,
		NET32 ImmediateData, NET64 Address, NET32 Rkey) PURE;

	/* Replaces 8 aligned bytes if they equal Compare, and fetches the old value. */
	STDMETHOD(CompareExchange)(THIS_ UINT64 WrId, WV_SGE *pSge, DWORD Flags, NET64 Compare,
		NET64 Exchange, NET64 Address, NET32 Rkey) PURE;

	/* Adds to 8 aligned bytes, and fetches the old value. */
	STDMETHOD(FetchAdd)(THIS_ UINT64 WrId, WV_SGE *pSge, DWORD Flags, NET64 Value,
		NET64 Address, NET32 Rkey) PURE;

	/* Opens a range of the region Lkey to the peer, and stores the key to send it. */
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

/* A queue pair for unreliable messages of one MTU, to and from any peer. */
#define INTERFACE IWVDatagramQueuePair
DECLARE_INTERFACE_(IWVDatagramQueuePair, IWVQueuePair)
{
	NETDIRECT_IWVQUEUEPAIR_METHODS

	/* Sends one buffer as a datagram. */
	STDMETHOD(Send)(THIS_ UINT64 WrId, ULONG_PTR AhKey, WV_SGE *pSge, DWORD Flags,
		NET32 DestinationQpn, NET32 DestinationQkey) PURE;

	/* Sends a datagram from several buffers, or with immediate data. */
#if defined(__cplusplus) && !defined(CINTERFACE)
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

	/* Starts receiving a group's datagrams. */
	STDMETHOD(AttachMulticast)(THIS_ WV_GID *pGid, NET16 Lid, OVERLAPPED *pOverlapped) PURE;

	/* Stops receiving them. */
	STDMETHOD(DetachMulticast)(THIS_ WV_GID *pGid, NET16 Lid, OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVDatagramQueuePair,
	0x3ba2f15e, 0xd961, 0x4df8, 0x8f, 0xc2, 0x60, 0x43, 0xa6, 0xd6, 0x78, 0x26);
#pragma pop_macro("SendMessage")

/* The scope within which memory keys are valid. */
#define INTERFACE IWVProtectionDomain
DECLARE_INTERFACE_(IWVProtectionDomain, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/* Makes a receive queue for several queue pairs. */
	STDMETHOD(CreateSharedReceiveQueue)(THIS_ SIZE_T MaxWr, SIZE_T MaxSge, SIZE_T SrqLimit,
		IWVSharedReceiveQueue **ppSrq) PURE;

	/* Makes a connected queue pair, in the Reset state. */
	STDMETHOD(CreateConnectQueuePair)(THIS_ WV_QP_CREATE *pAttributes,
		IWVConnectQueuePair **ppQp) PURE;

	/* Makes a datagram queue pair, in the Reset state. */
	STDMETHOD(CreateDatagramQueuePair)(THIS_ WV_QP_CREATE *pAttributes,
		IWVDatagramQueuePair **ppQp) PURE;

	/* Registers a buffer with WV_ACCESS_* rights. The keys are set on completion. */
	STDMETHOD(RegisterMemory)(THIS_ const void *pBuffer, SIZE_T BufferLength, DWORD AccessFlags,
		OVERLAPPED *pOverlapped, WV_MEMORY_KEYS *pKeys) PURE;

	/* Ends a registration. */
	STDMETHOD(DeregisterMemory)(THIS_ UINT32 Lkey, OVERLAPPED *pOverlapped) PURE;

	/* Makes an unbound window. */
	STDMETHOD(AllocateMemoryWindow)(THIS_ IWVMemoryWindow **ppMw) PURE;

	/* Makes a datagram destination, and the key by which sends name it. */
	STDMETHOD(CreateAddressHandle)(THIS_ WV_ADDRESS_VECTOR *pAddress, IWVAddressHandle **ppAh,
		ULONG_PTR *pAhKey) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVProtectionDomain,
	0xe3657abe, 0x8c4e, 0x4994, 0xbe, 0x32, 0x45, 0xb4, 0x9b, 0xae, 0x95, 0xe4);

/* What connect and datagram endpoints have in common. */
#define INTERFACE IWVEndpoint
DECLARE_INTERFACE_(IWVEndpoint, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/* Sets a WV_EP_OPTION_* option. */
	STDMETHOD(Modify)(THIS_ DWORD Option, const void *pOptionData, SIZE_T OptionLength) PURE;

	/* Takes a local address. Port 0 picks a free one. */
	STDMETHOD(BindAddress)(THIS_ SOCKADDR *pAddress) PURE;

	/* Starts taking requests on the bound address. */
	STDMETHOD(Listen)(THIS_ SIZE_T Backlog) PURE;

	/* Refuses the request or reply that the endpoint holds. */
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

/* Listens, or makes, watches and ends the connection of one queue pair. */
#define INTERFACE IWVConnectEndpoint
DECLARE_INTERFACE_(IWVConnectEndpoint, IWVEndpoint)
{
	NETDIRECT_IWVENDPOINT_METHODS

	/* Completes when an unused endpoint has been handed the oldest request. */
	STDMETHOD(GetRequest)(THIS_ IWVConnectEndpoint *pEndpoint, OVERLAPPED *pOverlapped) PURE;

	/* Sends a request and completes on the reply. After WV_TIMEOUT it may be repeated. */
	STDMETHOD(Connect)(THIS_ IWVConnectQueuePair *pQp, const SOCKADDR *pAddress,
		WV_CONNECT_PARAM *pParam, OVERLAPPED *pOverlapped) PURE;

	/* Answers a request, or confirms a reply, for which pQp may be NULL. */
	STDMETHOD(Accept)(THIS_ IWVConnectQueuePair *pQp, WV_CONNECT_PARAM *pParam,
		OVERLAPPED *pOverlapped) PURE;

	/* Closes the connection. After WV_TIMEOUT, a second call forces it closed. */
	STDMETHOD(Disconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Completes when the peer disconnects. */
	STDMETHOD(NotifyDisconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Both addresses, the device, and the limits and data that came from the peer. */
	STDMETHOD(Query)(THIS_ WV_CONNECT_ATTRIBUTES *pAttributes) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVConnectEndpoint,
	0x8fda0ee7, 0xe7f7, 0x48cc, 0x83, 0xd3, 0x17, 0xe9, 0xc8, 0x71, 0xfe, 0xa3);

/* Finds datagram queue pairs and multicast groups by IP address. */
#define INTERFACE IWVDatagramEndpoint
DECLARE_INTERFACE_(IWVDatagramEndpoint, IWVEndpoint)
{
	NETDIRECT_IWVENDPOINT_METHODS

	/* Completes when an unused endpoint has been handed the oldest lookup. */
	STDMETHOD(GetRequest)(THIS_ IWVDatagramEndpoint *pEndpoint, OVERLAPPED *pOverlapped) PURE;

	/* Asks a listener for its queue pair. It may be repeated, whatever the outcome. */
	STDMETHOD(Lookup)(THIS_ const SOCKADDR *pAddress, const void *pUserData,
		SIZE_T UserDataLength, OVERLAPPED *pOverlapped) PURE;

	/* Answers a lookup with a queue pair's number and Q_Key. */
	STDMETHOD(Accept)(THIS_ WV_DATAGRAM_PARAM *pParam, OVERLAPPED *pOverlapped) PURE;

	/* Joins a group. It attaches no queue pair. */
	STDMETHOD(JoinMulticast)(THIS_ const SOCKADDR *pAddress, OVERLAPPED *pOverlapped) PURE;

	/* Leaves a group. */
	STDMETHOD(LeaveMulticast)(THIS_ const SOCKADDR *pAddress, OVERLAPPED *pOverlapped) PURE;

	/* How to send to the peer or group that PeerAddress names on input. */
	STDMETHOD(Query)(THIS_ WV_DATAGRAM_ATTRIBUTES *pAttributes) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVDatagramEndpoint,
	0x1d879de6, 0xf2af, 0x4a8a, 0x88, 0x93, 0x52, 0xe0, 0xab, 0x86, 0x81, 0x30);

/* An open device. Its ports count from 1. */
#define INTERFACE IWVDevice
DECLARE_INTERFACE_(IWVDevice, IWVOverlapped)
{
	NETDIRECT_IWVOVERLAPPED_METHODS

	/* The device's limits. */
	STDMETHOD(Query)(THIS_ WV_DEVICE_ATTRIBUTES *pAttributes) PURE;

	/* A port's state and limits. */
	STDMETHOD(QueryPort)(THIS_ UINT8 PortNumber, WV_PORT_ATTRIBUTES *pAttributes) PURE;

	/* One entry of a port's GID table. */
	STDMETHOD(QueryGid)(THIS_ UINT8 PortNumber, DWORD Index, WV_GID *pGid) PURE;

	/* The first index of a GID. */
	STDMETHOD(FindGid)(THIS_ UINT8 PortNumber, WV_GID *pGid, DWORD *pIndex) PURE;

	/* One entry of a port's P_Key table. */
	STDMETHOD(QueryPkey)(THIS_ UINT8 PortNumber, UINT16 Index, NET16 *pPkey) PURE;

	/* The first index of a P_Key. */
	STDMETHOD(FindPkey)(THIS_ UINT8 PortNumber, NET16 Pkey, UINT16 *pIndex) PURE;

	/* Makes a queue of at least *pEntries results, and stores the real depth. */
	STDMETHOD(CreateCompletionQueue)(THIS_ SIZE_T *pEntries, IWVCompletionQueue **ppCq) PURE;

	/* Makes a protection domain. */
	STDMETHOD(AllocateProtectionDomain)(THIS_ IWVProtectionDomain **ppPd) PURE;

	/* Completes when a port has WV_EVENT_* events to report. */
	STDMETHOD(Notify)(THIS_ UINT8 PortNumber, OVERLAPPED *pOverlapped, DWORD *pFlags) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IWVDevice,
	0x244af78c, 0xb1ac, 0x40e4, 0x98, 0x96, 0x27, 0x1d, 0x58, 0xd5, 0x91, 0xb8);

/* The root of WinVerbs. */
#define INTERFACE IWVProvider
DECLARE_INTERFACE_(IWVProvider, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* The handle through which all its objects report to a port. Do not close it. */
	STDMETHOD_(HANDLE, GetFileHandle)(THIS) PURE;

	/* Copies the GUIDs that fit and stores the bytes needed. A short buffer succeeds. */
	STDMETHOD(QueryDeviceList)(THIS_ NET64 *pGuidList, SIZE_T *pBufferSize) PURE;

	/* The limits of a device, without opening it. */
	STDMETHOD(QueryDevice)(THIS_ NET64 Guid, WV_DEVICE_ATTRIBUTES *pAttributes) PURE;

	/* The device and port that serve a local address. */
	STDMETHOD(TranslateAddress)(THIS_ const SOCKADDR *pAddress,
		WV_DEVICE_ADDRESS *pDeviceAddress) PURE;

	/* Opens a device. */
	STDMETHOD(OpenDevice)(THIS_ NET64 Guid, IWVDevice **ppDevice) PURE;

	/* Makes an endpoint, for Connect, Listen or GetRequest. */
	STDMETHOD(CreateConnectEndpoint)(THIS_ IWVConnectEndpoint **ppConnectEndpoint) PURE;

	/* Makes an endpoint, for Lookup, Listen, GetRequest or JoinMulticast. */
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
