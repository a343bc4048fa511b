/* The methods of WinVerbs that can fail, for ND_LOG=warn. */
#include "compat/com_audit.h"
#include "wv/api/api.h"

/* clang-format off */
#define COMPLETION_QUEUE_METHODS(X, I) \
	X(I, Resize, SIZE_T *) \
	X(I, Peek, SIZE_T *) \
	X(I, Notify, WV_CQ_NOTIFY_TYPE, OVERLAPPED *) \
	X(I, BatchNotify, SIZE_T, OVERLAPPED *)
COM_AUDIT(IWVCompletionQueue, COMPLETION_QUEUE_METHODS);

COM_AUDIT(IWVMemoryWindow, COM_NO_METHODS);

COM_AUDIT(IWVAddressHandle, COM_NO_METHODS);

#define SHARED_RECEIVE_QUEUE_METHODS(X, I) \
	X(I, Query, SIZE_T *, SIZE_T *, SIZE_T *) \
	X(I, Modify, SIZE_T, SIZE_T) \
	X(I, PostReceive, UINT64, WV_SGE *, SIZE_T) \
	X(I, Notify, OVERLAPPED *)
COM_AUDIT(IWVSharedReceiveQueue, SHARED_RECEIVE_QUEUE_METHODS);

#define QUEUE_PAIR_METHODS(X, I) \
	X(I, Query, WV_QP_ATTRIBUTES *) \
	X(I, Modify, WV_QP_ATTRIBUTES *, DWORD, OVERLAPPED *) \
	X(I, PostReceive, UINT64, WV_SGE *, SIZE_T) \
	X(I, PostSend, WV_SEND_REQUEST *, WV_SEND_REQUEST **)

#define CONNECT_QUEUE_PAIR_METHODS(X, I) \
	QUEUE_PAIR_METHODS(X, I) \
	X(I, Send, UINT64, WV_SGE *, SIZE_T, DWORD, NET32) \
	X(I, Read, UINT64, WV_SGE *, SIZE_T, DWORD, NET64, NET32) \
	X(I, Write, UINT64, WV_SGE *, SIZE_T, DWORD, NET32, NET64, NET32) \
	X(I, CompareExchange, UINT64, WV_SGE *, DWORD, NET64, NET64, NET64, NET32) \
	X(I, FetchAdd, UINT64, WV_SGE *, DWORD, NET64, NET64, NET32) \
	X(I, BindMemoryWindow, IWVMemoryWindow *, UINT64, UINT32, DWORD, DWORD, const void *, \
	  SIZE_T, NET32 *)
COM_AUDIT(IWVConnectQueuePair, CONNECT_QUEUE_PAIR_METHODS);

#define DATAGRAM_QUEUE_PAIR_METHODS(X, I) \
	QUEUE_PAIR_METHODS(X, I) \
	X(I, Send, UINT64, ULONG_PTR, WV_SGE *, DWORD, NET32, NET32) \
	X(I, SendMessage, WV_SEND_DATAGRAM *) \
	X(I, AttachMulticast, WV_GID *, NET16, OVERLAPPED *) \
	X(I, DetachMulticast, WV_GID *, NET16, OVERLAPPED *)
COM_AUDIT(IWVDatagramQueuePair, DATAGRAM_QUEUE_PAIR_METHODS);

#define PROTECTION_DOMAIN_METHODS(X, I) \
	X(I, CreateSharedReceiveQueue, SIZE_T, SIZE_T, SIZE_T, IWVSharedReceiveQueue **) \
	X(I, CreateConnectQueuePair, WV_QP_CREATE *, IWVConnectQueuePair **) \
	X(I, CreateDatagramQueuePair, WV_QP_CREATE *, IWVDatagramQueuePair **) \
	X(I, RegisterMemory, const void *, SIZE_T, DWORD, OVERLAPPED *, WV_MEMORY_KEYS *) \
	X(I, DeregisterMemory, UINT32, OVERLAPPED *) \
	X(I, AllocateMemoryWindow, IWVMemoryWindow **) \
	X(I, CreateAddressHandle, WV_ADDRESS_VECTOR *, IWVAddressHandle **, ULONG_PTR *)
COM_AUDIT(IWVProtectionDomain, PROTECTION_DOMAIN_METHODS);

#define ENDPOINT_METHODS(X, I) \
	X(I, Modify, DWORD, const void *, SIZE_T) \
	X(I, BindAddress, SOCKADDR *) \
	X(I, Listen, SIZE_T) \
	X(I, Reject, const void *, SIZE_T)

#define CONNECT_ENDPOINT_METHODS(X, I) \
	ENDPOINT_METHODS(X, I) \
	X(I, GetRequest, IWVConnectEndpoint *, OVERLAPPED *) \
	X(I, Connect, IWVConnectQueuePair *, const SOCKADDR *, WV_CONNECT_PARAM *, OVERLAPPED *) \
	X(I, Accept, IWVConnectQueuePair *, WV_CONNECT_PARAM *, OVERLAPPED *) \
	X(I, Disconnect, OVERLAPPED *) \
	X(I, NotifyDisconnect, OVERLAPPED *) \
	X(I, Query, WV_CONNECT_ATTRIBUTES *)
COM_AUDIT(IWVConnectEndpoint, CONNECT_ENDPOINT_METHODS);

#define DATAGRAM_ENDPOINT_METHODS(X, I) \
	ENDPOINT_METHODS(X, I) \
	X(I, GetRequest, IWVDatagramEndpoint *, OVERLAPPED *) \
	X(I, Lookup, const SOCKADDR *, const void *, SIZE_T, OVERLAPPED *) \
	X(I, Accept, WV_DATAGRAM_PARAM *, OVERLAPPED *) \
	X(I, JoinMulticast, const SOCKADDR *, OVERLAPPED *) \
	X(I, LeaveMulticast, const SOCKADDR *, OVERLAPPED *) \
	X(I, Query, WV_DATAGRAM_ATTRIBUTES *)
COM_AUDIT(IWVDatagramEndpoint, DATAGRAM_ENDPOINT_METHODS);

#define DEVICE_METHODS(X, I) \
	X(I, Query, WV_DEVICE_ATTRIBUTES *) \
	X(I, QueryPort, UINT8, WV_PORT_ATTRIBUTES *) \
	X(I, QueryGid, UINT8, DWORD, WV_GID *) \
	X(I, FindGid, UINT8, WV_GID *, DWORD *) \
	X(I, QueryPkey, UINT8, UINT16, NET16 *) \
	X(I, FindPkey, UINT8, NET16, UINT16 *) \
	X(I, CreateCompletionQueue, SIZE_T *, IWVCompletionQueue **) \
	X(I, AllocateProtectionDomain, IWVProtectionDomain **) \
	X(I, Notify, UINT8, OVERLAPPED *, DWORD *)
COM_AUDIT(IWVDevice, DEVICE_METHODS);

#define PROVIDER_METHODS(X, I) \
	X(I, QueryDeviceList, NET64 *, SIZE_T *) \
	X(I, QueryDevice, NET64, WV_DEVICE_ATTRIBUTES *) \
	X(I, TranslateAddress, const SOCKADDR *, WV_DEVICE_ADDRESS *) \
	X(I, OpenDevice, NET64, IWVDevice **) \
	X(I, CreateConnectEndpoint, IWVConnectEndpoint **) \
	X(I, CreateDatagramEndpoint, IWVDatagramEndpoint **)
COM_AUDIT(IWVProvider, PROVIDER_METHODS);
/* clang-format on */
