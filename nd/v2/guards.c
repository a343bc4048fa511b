/* Lists the methods of ND v2 that run through the guards of compat/com/guards.h. */
#include "compat/com/guards.h"
#include "nd/v2/v2.h"

/* clang-format off */
#define COMPLETION_QUEUE_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_POLL(I, GetResults, ND2_RESULT *, ULONG) \
	X##_METHOD(I, GetNotifyAffinity, USHORT *, KAFFINITY *) \
	X##_METHOD(I, Resize, ULONG) \
	X##_METHOD(I, Notify, ULONG, OVERLAPPED *)
COM_DEFINE_GUARDS(IND2CompletionQueue, COMPLETION_QUEUE_METHODS);

#define SHARED_RECEIVE_QUEUE_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, GetNotifyAffinity, USHORT *, KAFFINITY *) \
	X##_METHOD(I, Modify, ULONG, ULONG) \
	X##_METHOD(I, Notify, OVERLAPPED *) \
	X##_POST(I, Receive, void *, const ND2_SGE *, ULONG)
COM_DEFINE_GUARDS(IND2SharedReceiveQueue, SHARED_RECEIVE_QUEUE_METHODS);

COM_DEFINE_GUARDS(IND2MemoryWindow, COM_NO_METHODS);

#define MEMORY_REGION_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Register, const void *, SIZE_T, ULONG, OVERLAPPED *) \
	X##_METHOD(I, Deregister, OVERLAPPED *)
COM_DEFINE_GUARDS(IND2MemoryRegion, MEMORY_REGION_METHODS);

#define QUEUE_PAIR_METHODS(X, I) \
	X##_BARE(I, Flush) \
	X##_POST(I, Send, void *, const ND2_SGE *, ULONG, ULONG) \
	X##_POST(I, Receive, void *, const ND2_SGE *, ULONG) \
	X##_METHOD(I, Bind, void *, IUnknown *, IUnknown *, const void *, SIZE_T, ULONG) \
	X##_METHOD(I, Invalidate, void *, IUnknown *, ULONG) \
	X##_POST(I, Read, void *, const ND2_SGE *, ULONG, UINT64, UINT32, ULONG) \
	X##_POST(I, Write, void *, const ND2_SGE *, ULONG, UINT64, UINT32, ULONG)
COM_DEFINE_GUARDS(IND2QueuePair, QUEUE_PAIR_METHODS);

#define CONNECTOR_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Bind, const struct sockaddr *, ULONG) \
	X##_METHOD(I, Connect, IUnknown *, const struct sockaddr *, ULONG, ULONG, ULONG, \
		const void *, ULONG, OVERLAPPED *) \
	X##_METHOD(I, CompleteConnect, OVERLAPPED *) \
	X##_METHOD(I, Accept, IUnknown *, ULONG, ULONG, const void *, ULONG, OVERLAPPED *) \
	X##_METHOD(I, Reject, const void *, ULONG) \
	X##_METHOD(I, GetReadLimits, ULONG *, ULONG *) \
	X##_METHOD(I, GetPrivateData, void *, ULONG *) \
	X##_METHOD(I, GetLocalAddress, struct sockaddr *, ULONG *) \
	X##_METHOD(I, GetPeerAddress, struct sockaddr *, ULONG *) \
	X##_METHOD(I, NotifyDisconnect, OVERLAPPED *) \
	X##_METHOD(I, Disconnect, OVERLAPPED *)
COM_DEFINE_GUARDS(IND2Connector, CONNECTOR_METHODS);

#define LISTENER_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Bind, const struct sockaddr *, ULONG) \
	X##_METHOD(I, Listen, ULONG) \
	X##_METHOD(I, GetLocalAddress, struct sockaddr *, ULONG *) \
	X##_METHOD(I, GetConnectionRequest, IUnknown *, OVERLAPPED *)
COM_DEFINE_GUARDS(IND2Listener, LISTENER_METHODS);

#define ADAPTER_METHODS(X, I) \
	X##_METHOD(I, CreateOverlappedFile, HANDLE *) \
	X##_METHOD(I, Query, ND2_ADAPTER_INFO *, ULONG *) \
	X##_METHOD(I, QueryAddressList, SOCKET_ADDRESS_LIST *, ULONG *) \
	X##_METHOD(I, CreateCompletionQueue, REFIID, HANDLE, ULONG, USHORT, KAFFINITY, void **) \
	X##_METHOD(I, CreateMemoryRegion, REFIID, HANDLE, void **) \
	X##_METHOD(I, CreateMemoryWindow, REFIID, void **) \
	X##_METHOD(I, CreateSharedReceiveQueue, REFIID, HANDLE, ULONG, ULONG, ULONG, USHORT, \
		KAFFINITY, void **) \
	X##_METHOD(I, CreateQueuePair, REFIID, IUnknown *, IUnknown *, void *, ULONG, ULONG, \
		ULONG, ULONG, ULONG, void **) \
	X##_METHOD(I, CreateQueuePairWithSrq, REFIID, IUnknown *, IUnknown *, IUnknown *, void *, \
		ULONG, ULONG, ULONG, void **) \
	X##_METHOD(I, CreateConnector, REFIID, HANDLE, void **) \
	X##_METHOD(I, CreateListener, REFIID, HANDLE, void **)
COM_DEFINE_GUARDS(IND2Adapter, ADAPTER_METHODS);

#define PROVIDER_METHODS(X, I) \
	X##_METHOD(I, QueryAddressList, SOCKET_ADDRESS_LIST *, ULONG *) \
	X##_METHOD(I, ResolveAddress, const struct sockaddr *, ULONG, UINT64 *) \
	X##_METHOD(I, OpenAdapter, REFIID, UINT64, void **)
COM_DEFINE_GUARDS(IND2Provider, PROVIDER_METHODS);
/* clang-format on */
