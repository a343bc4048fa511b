/* Lists the methods of WinVerbs that run through the guards of compat/com/guards.h. */
#include "compat/com/guards.h"
#include "wv/api/api.h"

/* clang-format off */
#define COMPLETION_QUEUE_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_POLL(I, Poll, WV_COMPLETION *, SIZE_T) \
	X##_METHOD(I, Resize, SIZE_T *) \
	X##_METHOD(I, Peek, SIZE_T *) \
	X##_METHOD(I, Notify, WV_CQ_NOTIFY_TYPE, OVERLAPPED *) \
	X##_METHOD(I, BatchNotify, SIZE_T, OVERLAPPED *)
COM_DEFINE_GUARDS(IWVCompletionQueue, COMPLETION_QUEUE_METHODS);

COM_DEFINE_GUARDS(IWVMemoryWindow, COM_NO_METHODS);

COM_DEFINE_GUARDS(IWVAddressHandle, COM_NO_METHODS);

#define SHARED_RECEIVE_QUEUE_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Query, SIZE_T *, SIZE_T *, SIZE_T *) \
	X##_METHOD(I, Modify, SIZE_T, SIZE_T) \
	X##_POST(I, PostReceive, UINT64, WV_SGE *, SIZE_T) \
	X##_METHOD(I, Notify, OVERLAPPED *)
COM_DEFINE_GUARDS(IWVSharedReceiveQueue, SHARED_RECEIVE_QUEUE_METHODS);

#define QUEUE_PAIR_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Query, WV_QP_ATTRIBUTES *) \
	X##_METHOD(I, Modify, WV_QP_ATTRIBUTES *, DWORD, OVERLAPPED *) \
	X##_POST(I, PostReceive, UINT64, WV_SGE *, SIZE_T) \
	X##_POST(I, PostSend, WV_SEND_REQUEST *, WV_SEND_REQUEST **)

#define CONNECT_QUEUE_PAIR_METHODS(X, I) \
	QUEUE_PAIR_METHODS(X, I) \
	X##_POST(I, Send, UINT64, WV_SGE *, SIZE_T, DWORD, NET32) \
	X##_POST(I, Read, UINT64, WV_SGE *, SIZE_T, DWORD, NET64, NET32) \
	X##_POST(I, Write, UINT64, WV_SGE *, SIZE_T, DWORD, NET32, NET64, NET32) \
	X##_POST(I, CompareExchange, UINT64, WV_SGE *, DWORD, NET64, NET64, NET64, NET32) \
	X##_POST(I, FetchAdd, UINT64, WV_SGE *, DWORD, NET64, NET64, NET32) \
	X##_METHOD(I, BindMemoryWindow, IWVMemoryWindow *, UINT64, UINT32, DWORD, DWORD, \
		const void *, SIZE_T, NET32 *)
COM_DEFINE_GUARDS(IWVConnectQueuePair, CONNECT_QUEUE_PAIR_METHODS);

#define DATAGRAM_QUEUE_PAIR_METHODS(X, I) \
	QUEUE_PAIR_METHODS(X, I) \
	X##_POST(I, Send, UINT64, ULONG_PTR, WV_SGE *, DWORD, NET32, NET32) \
	X##_POST(I, SendMessage, WV_SEND_DATAGRAM *) \
	X##_METHOD(I, AttachMulticast, WV_GID *, NET16, OVERLAPPED *) \
	X##_METHOD(I, DetachMulticast, WV_GID *, NET16, OVERLAPPED *)
COM_DEFINE_GUARDS(IWVDatagramQueuePair, DATAGRAM_QUEUE_PAIR_METHODS);

#define PROTECTION_DOMAIN_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, CreateSharedReceiveQueue, SIZE_T, SIZE_T, SIZE_T, IWVSharedReceiveQueue **) \
	X##_METHOD(I, CreateConnectQueuePair, WV_QP_CREATE *, IWVConnectQueuePair **) \
	X##_METHOD(I, CreateDatagramQueuePair, WV_QP_CREATE *, IWVDatagramQueuePair **) \
	X##_METHOD(I, RegisterMemory, const void *, SIZE_T, DWORD, OVERLAPPED *, \
		WV_MEMORY_KEYS *) \
	X##_METHOD(I, DeregisterMemory, UINT32, OVERLAPPED *) \
	X##_METHOD(I, AllocateMemoryWindow, IWVMemoryWindow **) \
	X##_METHOD(I, CreateAddressHandle, WV_ADDRESS_VECTOR *, IWVAddressHandle **, ULONG_PTR *)
COM_DEFINE_GUARDS(IWVProtectionDomain, PROTECTION_DOMAIN_METHODS);

#define ENDPOINT_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Modify, DWORD, const void *, SIZE_T) \
	X##_METHOD(I, BindAddress, SOCKADDR *) \
	X##_METHOD(I, Listen, SIZE_T) \
	X##_METHOD(I, Reject, const void *, SIZE_T)

#define CONNECT_ENDPOINT_METHODS(X, I) \
	ENDPOINT_METHODS(X, I) \
	X##_METHOD(I, GetRequest, IWVConnectEndpoint *, OVERLAPPED *) \
	X##_METHOD(I, Connect, IWVConnectQueuePair *, const SOCKADDR *, WV_CONNECT_PARAM *, \
		OVERLAPPED *) \
	X##_METHOD(I, Accept, IWVConnectQueuePair *, WV_CONNECT_PARAM *, OVERLAPPED *) \
	X##_METHOD(I, Disconnect, OVERLAPPED *) \
	X##_METHOD(I, NotifyDisconnect, OVERLAPPED *) \
	X##_METHOD(I, Query, WV_CONNECT_ATTRIBUTES *)
COM_DEFINE_GUARDS(IWVConnectEndpoint, CONNECT_ENDPOINT_METHODS);

#define DATAGRAM_ENDPOINT_METHODS(X, I) \
	ENDPOINT_METHODS(X, I) \
	X##_METHOD(I, GetRequest, IWVDatagramEndpoint *, OVERLAPPED *) \
	X##_METHOD(I, Lookup, const SOCKADDR *, const void *, SIZE_T, OVERLAPPED *) \
	X##_METHOD(I, Accept, WV_DATAGRAM_PARAM *, OVERLAPPED *) \
	X##_METHOD(I, JoinMulticast, const SOCKADDR *, OVERLAPPED *) \
	X##_METHOD(I, LeaveMulticast, const SOCKADDR *, OVERLAPPED *) \
	X##_METHOD(I, Query, WV_DATAGRAM_ATTRIBUTES *)
COM_DEFINE_GUARDS(IWVDatagramEndpoint, DATAGRAM_ENDPOINT_METHODS);

#define DEVICE_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Query, WV_DEVICE_ATTRIBUTES *) \
	X##_METHOD(I, QueryPort, UINT8, WV_PORT_ATTRIBUTES *) \
	X##_METHOD(I, QueryGid, UINT8, DWORD, WV_GID *) \
	X##_METHOD(I, FindGid, UINT8, WV_GID *, DWORD *) \
	X##_METHOD(I, QueryPkey, UINT8, UINT16, NET16 *) \
	X##_METHOD(I, FindPkey, UINT8, NET16, UINT16 *) \
	X##_METHOD(I, CreateCompletionQueue, SIZE_T *, IWVCompletionQueue **) \
	X##_METHOD(I, AllocateProtectionDomain, IWVProtectionDomain **) \
	X##_METHOD(I, Notify, UINT8, OVERLAPPED *, DWORD *)
COM_DEFINE_GUARDS(IWVDevice, DEVICE_METHODS);

#define PROVIDER_METHODS(X, I) \
	X##_METHOD(I, QueryDeviceList, NET64 *, SIZE_T *) \
	X##_METHOD(I, QueryDevice, NET64, WV_DEVICE_ATTRIBUTES *) \
	X##_METHOD(I, TranslateAddress, const SOCKADDR *, WV_DEVICE_ADDRESS *) \
	X##_METHOD(I, OpenDevice, NET64, IWVDevice **) \
	X##_METHOD(I, CreateConnectEndpoint, IWVConnectEndpoint **) \
	X##_METHOD(I, CreateDatagramEndpoint, IWVDatagramEndpoint **)
COM_DEFINE_GUARDS(IWVProvider, PROVIDER_METHODS);
/* clang-format on */
