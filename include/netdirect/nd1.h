/* The ND v1 interfaces. Include <ndspi.h>. */
#ifndef NETDIRECT_ND1_H
#define NETDIRECT_ND1_H

#include <nddef.h>
#include <ndstatus.h>
#include <netdirect/com.h>
#include <netdirect/nd1_calls.h>
#include <netdirect/overlapped.h>

#define ND_LOCAL_LENGTH ND_DATA_OVERRUN
#define ND_INVALIDATION_ERROR ND_INVALID_DEVICE_REQUEST

typedef struct ND_MR_HANDLE__ *ND_MR_HANDLE;

typedef struct _ND_ADAPTER_INFO1 {
	UINT32 VendorId;
	UINT32 DeviceId;
	SIZE_T MaxInboundSge;
	SIZE_T MaxInboundRequests;
	SIZE_T MaxInboundLength;
	SIZE_T MaxOutboundSge;
	SIZE_T MaxOutboundRequests;
	SIZE_T MaxOutboundLength;
	SIZE_T MaxInlineData;
	SIZE_T MaxInboundReadLimit;
	SIZE_T MaxOutboundReadLimit;
	SIZE_T MaxCqEntries;
	SIZE_T MaxRegistrationSize;
	SIZE_T MaxWindowSize;
	SIZE_T LargeRequestThreshold;
	SIZE_T MaxCallerData;
	SIZE_T MaxCalleeData;
} ND_ADAPTER_INFO1;
#define ND_ADAPTER_INFO ND_ADAPTER_INFO1

typedef struct _ND_RESULT {
	HRESULT Status;
	SIZE_T BytesTransferred;
} ND_RESULT;

/* Sent to the peer as it is: packed, with every field big-endian. */
typedef struct __attribute__((packed)) _ND_MW_DESCRIPTOR {
	UINT64 Base;
	UINT64 Length;
	UINT32 Token;
} ND_MW_DESCRIPTOR;

typedef struct _ND_SGE {
	void *pAddr;
	SIZE_T Length;
	ND_MR_HANDLE hMr;
} ND_SGE;

/* clang-format off */
/* An object that takes overlapped requests. */
#define INTERFACE INDOverlapped
DECLARE_INTERFACE_(INDOverlapped, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* Completes the object's pending requests with ND_CANCELED. */
	STDMETHOD(CancelOverlappedRequests)(THIS) PURE;

	/* The status of a request: ND_PENDING if it is unfinished and bWait is FALSE. */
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

/* Collects the results of posted requests. */
#define INTERFACE INDCompletionQueue
DECLARE_INTERFACE_(INDCompletionQueue, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/* Changes the depth and keeps the queued results. */
	STDMETHOD(Resize)(THIS_ SIZE_T nEntries) PURE;

	/* Completes on the next result of an ND_CQ_NOTIFY_* type. */
	STDMETHOD(Notify)(THIS_ DWORD Type, OVERLAPPED *pOverlapped) PURE;

	/* Returns, oldest first, the ND_RESULT pointers of finished requests. */
	STDMETHOD_(SIZE_T, GetResults)(THIS_ ND_RESULT **pResults, SIZE_T nResults) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDCompletionQueue,
	0x1245a633, 0x2a32, 0x473a, 0x83, 0x0c, 0xe0, 0x5d, 0x1f, 0x86, 0x9d, 0x02);

/* Opens part of a registered buffer to a peer. */
#define INTERFACE INDMemoryWindow
DECLARE_INTERFACE_(INDMemoryWindow, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS
};
#undef INTERFACE
DEFINE_GUID(IID_INDMemoryWindow,
	0x070fe1f5, 0x0ab5, 0x4361, 0x88, 0xdb, 0x97, 0x4b, 0xa7, 0x04, 0xd4, 0xb9);

/* One end of a connection. Each request fills the ND_RESULT that it was given. */
#define INTERFACE INDEndpoint
DECLARE_INTERFACE_(INDEndpoint, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* Completes all requests with ND_CANCELED. */
	STDMETHOD(Flush)(THIS) PURE;

	/* Hints that several requests follow. */
	STDMETHOD_(void, StartRequestBatch)(THIS) PURE;

	/* Ends the batch. */
	STDMETHOD_(void, SubmitRequestBatch)(THIS) PURE;

	/* Sends one message to the peer's oldest receive. */
	STDMETHOD(Send)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		DWORD Flags) PURE;

	/* Sends, and closes one of the peer's windows. */
	STDMETHOD(SendAndInvalidate)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		const ND_MW_DESCRIPTOR *pRemoteMwDescriptor, DWORD Flags) PURE;

	/* Posts a buffer for one message. */
	STDMETHOD(Receive)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge) PURE;

	/* Opens a range to the peer, and fills the descriptor to send it. */
	STDMETHOD(Bind)(THIS_ ND_RESULT *pResult, ND_MR_HANDLE hMr, INDMemoryWindow *pMw,
		const void *pBuffer, SIZE_T BufferSize, DWORD Flags,
		ND_MW_DESCRIPTOR *pMwDescriptor) PURE;

	/* Closes a bound window. */
	STDMETHOD(Invalidate)(THIS_ ND_RESULT *pResult, INDMemoryWindow *pMw, DWORD Flags) PURE;

	/* Copies from the peer's window into local buffers. */
	STDMETHOD(Read)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		const ND_MW_DESCRIPTOR *pRemoteMwDescriptor, ULONGLONG Offset, DWORD Flags) PURE;

	/* Copies local buffers into the peer's window. */
	STDMETHOD(Write)(THIS_ ND_RESULT *pResult, const ND_SGE *pSgl, SIZE_T nSge,
		const ND_MW_DESCRIPTOR *pRemoteMwDescriptor, ULONGLONG Offset, DWORD Flags) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDEndpoint,
	0xdbd00eab, 0xb679, 0x44a9, 0xbd, 0x65, 0xe8, 0x2f, 0x3d, 0xe1, 0x2d, 0x1a);

/* Makes, watches and ends the connection of one endpoint. */
#define INTERFACE INDConnector
DECLARE_INTERFACE_(INDConnector, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/* Makes an endpoint, with the read limits that its connection will use. */
	STDMETHOD(CreateEndpoint)(THIS_ INDCompletionQueue *pInboundCq,
		INDCompletionQueue *pOutboundCq, SIZE_T nInboundEntries, SIZE_T nOutboundEntries,
		SIZE_T nInboundSge, SIZE_T nOutboundSge, SIZE_T InboundReadLimit,
		SIZE_T OutboundReadLimit, SIZE_T *pMaxInlineData, INDEndpoint **ppEndpoint) PURE;

	/* Sends a request and completes on the reply. LocalPort is in network order. */
	STDMETHOD(Connect)(THIS_ INDEndpoint *pEndpoint, const struct sockaddr *pAddress,
		SIZE_T AddressLength, INT Protocol, USHORT LocalPort, const void *pPrivateData,
		SIZE_T PrivateDataLength, OVERLAPPED *pOverlapped) PURE;

	/* Accepts the reply, which establishes the connection. */
	STDMETHOD(CompleteConnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Replies to a request, and completes when the peer has called CompleteConnect. */
	STDMETHOD(Accept)(THIS_ INDEndpoint *pEndpoint, const void *pPrivateData,
		SIZE_T PrivateDataLength, OVERLAPPED *pOverlapped) PURE;

	/* Refuses the request or reply that the connector holds. */
	STDMETHOD(Reject)(THIS_ const void *pPrivateData, SIZE_T PrivateDataLength) PURE;

	/* The read limits and private data that came from the peer. */
	STDMETHOD(GetConnectionData)(THIS_ SIZE_T *pInboundReadLimit, SIZE_T *pOutboundReadLimit,
		void *pPrivateData, SIZE_T *pPrivateDataLength) PURE;

	/* This side's address and port. */
	STDMETHOD(GetLocalAddress)(THIS_ struct sockaddr *pAddress, SIZE_T *pAddressLength) PURE;

	/* The peer's address and port. */
	STDMETHOD(GetPeerAddress)(THIS_ struct sockaddr *pAddress, SIZE_T *pAddressLength) PURE;

	/* Completes when the peer disconnects. */
	STDMETHOD(NotifyDisconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;

	/* Closes the connection and flushes the endpoint. */
	STDMETHOD(Disconnect)(THIS_ OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDConnector,
	0x1bcaf2d1, 0xe274, 0x4aeb, 0xac, 0x57, 0xcd, 0x5d, 0x43, 0x76, 0xe0, 0xb7);

/* Takes connection requests on one port. */
#define INTERFACE INDListen
DECLARE_INTERFACE_(INDListen, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/* Completes when an unused connector has been handed the oldest request. */
	STDMETHOD(GetConnectionRequest)(THIS_ INDConnector *pConnector,
		OVERLAPPED *pOverlapped) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDListen,
	0xbb902588, 0xba3f, 0x4441, 0x9f, 0xe1, 0x3b, 0x67, 0x95, 0xe4, 0xe6, 0x68);

/* An open device, tied to one local address. */
#define INTERFACE INDAdapter
DECLARE_INTERFACE_(INDAdapter, INDOverlapped)
{
	NETDIRECT_INDOVERLAPPED_METHODS

	/* The handle through which all its objects report to a port. Do not close it. */
	STDMETHOD_(HANDLE, GetFileHandle)(THIS) PURE;

	/* The adapter's limits. VersionRequested must be 1. */
	STDMETHOD(Query)(THIS_ DWORD VersionRequested, ND_ADAPTER_INFO *pInfo,
		SIZE_T *pBufferSize) PURE;

	/* A vendor's own request. */
	STDMETHOD(Control)(THIS_ DWORD IoControlCode, const void *pInBuffer, SIZE_T InBufferSize,
		void *pOutBuffer, SIZE_T OutBufferSize, SIZE_T *pBytesReturned,
		OVERLAPPED *pOverlapped) PURE;

	/* Makes a queue that holds at least nEntries results. */
	STDMETHOD(CreateCompletionQueue)(THIS_ SIZE_T nEntries, INDCompletionQueue **ppCq) PURE;

	/* Registers a buffer for local use and for windows. */
	STDMETHOD(RegisterMemory)(THIS_ const void *pBuffer, SIZE_T BufferSize,
		OVERLAPPED *pOverlapped, ND_MR_HANDLE *phMr) PURE;

	/* Ends a registration. */
	STDMETHOD(DeregisterMemory)(THIS_ ND_MR_HANDLE hMr, OVERLAPPED *pOverlapped) PURE;

	/* Makes a window. pInvalidateResult is reported when the peer closes it. */
	STDMETHOD(CreateMemoryWindow)(THIS_ ND_RESULT *pInvalidateResult,
		INDMemoryWindow **ppMw) PURE;

	/* Makes a connector, for Connect or for GetConnectionRequest. */
	STDMETHOD(CreateConnector)(THIS_ INDConnector **ppConnector) PURE;

	/* Binds and listens. Both ports are in network order; 0 picks a free one. */
	STDMETHOD(Listen)(THIS_ SIZE_T Backlog, INT Protocol, USHORT Port, USHORT *pAssignedPort,
		INDListen **ppListen) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_INDAdapter,
	0xa023c5a0, 0x5b73, 0x43bc, 0x8d, 0x20, 0x33, 0xaa, 0x07, 0xe9, 0x51, 0x0f);

/* The root of ND v1. */
#define INTERFACE INDProvider
DECLARE_INTERFACE_(INDProvider, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/* The addresses of all adapters. ND_BUFFER_OVERFLOW gives the size needed. */
	STDMETHOD(QueryAddressList)(THIS_ SOCKET_ADDRESS_LIST *pAddressList,
		SIZE_T *pBufferSize) PURE;

	/* Opens the adapter that serves a local address. */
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
