/* The methods of ND v2 that can fail, for ND_LOG=warn. */
#include "compat/com_audit.h"
#include "nd/v2/v2.h"

/* clang-format off */
#define COMPLETION_QUEUE_METHODS(X, I) \
	X(I, GetNotifyAffinity, USHORT *, KAFFINITY *) \
	X(I, Resize, ULONG) \
	X(I, Notify, ULONG, OVERLAPPED *)
COM_AUDIT(IND2CompletionQueue, COMPLETION_QUEUE_METHODS);

#define SHARED_RECEIVE_QUEUE_METHODS(X, I) \
	X(I, GetNotifyAffinity, USHORT *, KAFFINITY *) \
	X(I, Modify, ULONG, ULONG) \
	X(I, Notify, OVERLAPPED *) \
	X(I, Receive, void *, const ND2_SGE *, ULONG)
COM_AUDIT(IND2SharedReceiveQueue, SHARED_RECEIVE_QUEUE_METHODS);

COM_AUDIT(IND2MemoryWindow, COM_NO_METHODS);

#define MEMORY_REGION_METHODS(X, I) \
	X(I, Register, const void *, SIZE_T, ULONG, OVERLAPPED *) \
	X(I, Deregister, OVERLAPPED *)
COM_AUDIT(IND2MemoryRegion, MEMORY_REGION_METHODS);

#define QUEUE_PAIR_METHODS(X, I) \
	X(I, Send, void *, const ND2_SGE *, ULONG, ULONG) \
	X(I, Receive, void *, const ND2_SGE *, ULONG) \
	X(I, Bind, void *, IUnknown *, IUnknown *, const void *, SIZE_T, ULONG) \
	X(I, Invalidate, void *, IUnknown *, ULONG) \
	X(I, Read, void *, const ND2_SGE *, ULONG, UINT64, UINT32, ULONG) \
	X(I, Write, void *, const ND2_SGE *, ULONG, UINT64, UINT32, ULONG)
COM_AUDIT(IND2QueuePair, QUEUE_PAIR_METHODS);

#define CONNECTOR_METHODS(X, I) \
	X(I, Bind, const struct sockaddr *, ULONG) \
	X(I, Connect, IUnknown *, const struct sockaddr *, ULONG, ULONG, ULONG, const void *, \
	  ULONG, OVERLAPPED *) \
	X(I, CompleteConnect, OVERLAPPED *) \
	X(I, Accept, IUnknown *, ULONG, ULONG, const void *, ULONG, OVERLAPPED *) \
	X(I, Reject, const void *, ULONG) \
	X(I, GetReadLimits, ULONG *, ULONG *) \
	X(I, GetPrivateData, void *, ULONG *) \
	X(I, GetLocalAddress, struct sockaddr *, ULONG *) \
	X(I, GetPeerAddress, struct sockaddr *, ULONG *) \
	X(I, NotifyDisconnect, OVERLAPPED *) \
	X(I, Disconnect, OVERLAPPED *)
COM_AUDIT(IND2Connector, CONNECTOR_METHODS);

#define LISTENER_METHODS(X, I) \
	X(I, Bind, const struct sockaddr *, ULONG) \
	X(I, Listen, ULONG) \
	X(I, GetLocalAddress, struct sockaddr *, ULONG *) \
	X(I, GetConnectionRequest, IUnknown *, OVERLAPPED *)
COM_AUDIT(IND2Listener, LISTENER_METHODS);

#define ADAPTER_METHODS(X, I) \
	X(I, CreateOverlappedFile, HANDLE *) \
	X(I, Query, ND2_ADAPTER_INFO *, ULONG *) \
	X(I, QueryAddressList, SOCKET_ADDRESS_LIST *, ULONG *) \
	X(I, CreateCompletionQueue, REFIID, HANDLE, ULONG, USHORT, KAFFINITY, void **) \
	X(I, CreateMemoryRegion, REFIID, HANDLE, void **) \
	X(I, CreateMemoryWindow, REFIID, void **) \
	X(I, CreateSharedReceiveQueue, REFIID, HANDLE, ULONG, ULONG, ULONG, USHORT, KAFFINITY, \
	  void **) \
	X(I, CreateQueuePair, REFIID, IUnknown *, IUnknown *, void *, ULONG, ULONG, ULONG, \
	  ULONG, ULONG, void **) \
	X(I, CreateQueuePairWithSrq, REFIID, IUnknown *, IUnknown *, IUnknown *, void *, ULONG, \
	  ULONG, ULONG, void **) \
	X(I, CreateConnector, REFIID, HANDLE, void **) \
	X(I, CreateListener, REFIID, HANDLE, void **)
COM_AUDIT(IND2Adapter, ADAPTER_METHODS);

#define PROVIDER_METHODS(X, I) \
	X(I, QueryAddressList, SOCKET_ADDRESS_LIST *, ULONG *) \
	X(I, ResolveAddress, const struct sockaddr *, ULONG, UINT64 *) \
	X(I, OpenAdapter, REFIID, UINT64, void **)
COM_AUDIT(IND2Provider, PROVIDER_METHODS);
/* clang-format on */
