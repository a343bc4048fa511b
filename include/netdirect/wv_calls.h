/* Interface_Method(object, ...) for each WinVerbs method. Include <rdma/winverbs.h>. */
#ifndef NETDIRECT_WV_CALLS_H
#define NETDIRECT_WV_CALLS_H

#include <netdirect/com.h>

#define IWVOverlapped_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVOverlapped_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVOverlapped_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVOverlapped_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVOverlapped_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)

#define IWVCompletionQueue_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVCompletionQueue_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVCompletionQueue_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVCompletionQueue_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVCompletionQueue_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVCompletionQueue_Resize(This, ...) NETDIRECT_CALL(This, Resize, __VA_ARGS__)
#define IWVCompletionQueue_Peek(This, ...) NETDIRECT_CALL(This, Peek, __VA_ARGS__)
#define IWVCompletionQueue_Notify(This, ...) NETDIRECT_CALL(This, Notify, __VA_ARGS__)
#define IWVCompletionQueue_BatchNotify(This, ...) NETDIRECT_CALL(This, BatchNotify, __VA_ARGS__)
#define IWVCompletionQueue_Poll(This, ...) NETDIRECT_CALL(This, Poll, __VA_ARGS__)

#define IWVMemoryWindow_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVMemoryWindow_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVMemoryWindow_Release(This) NETDIRECT_CALL0(This, Release)

#define IWVAddressHandle_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVAddressHandle_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVAddressHandle_Release(This) NETDIRECT_CALL0(This, Release)

#define IWVSharedReceiveQueue_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVSharedReceiveQueue_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVSharedReceiveQueue_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVSharedReceiveQueue_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVSharedReceiveQueue_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVSharedReceiveQueue_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define IWVSharedReceiveQueue_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVSharedReceiveQueue_PostReceive(This, ...) NETDIRECT_CALL(This, PostReceive, __VA_ARGS__)
#define IWVSharedReceiveQueue_Notify(This, ...) NETDIRECT_CALL(This, Notify, __VA_ARGS__)

#define IWVQueuePair_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVQueuePair_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVQueuePair_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVQueuePair_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVQueuePair_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVQueuePair_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define IWVQueuePair_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVQueuePair_PostReceive(This, ...) NETDIRECT_CALL(This, PostReceive, __VA_ARGS__)
#define IWVQueuePair_PostSend(This, ...) NETDIRECT_CALL(This, PostSend, __VA_ARGS__)

#define IWVConnectQueuePair_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVConnectQueuePair_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVConnectQueuePair_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVConnectQueuePair_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVConnectQueuePair_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVConnectQueuePair_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define IWVConnectQueuePair_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVConnectQueuePair_PostReceive(This, ...) NETDIRECT_CALL(This, PostReceive, __VA_ARGS__)
#define IWVConnectQueuePair_PostSend(This, ...) NETDIRECT_CALL(This, PostSend, __VA_ARGS__)
#define IWVConnectQueuePair_Send(This, ...) NETDIRECT_CALL(This, Send, __VA_ARGS__)
#define IWVConnectQueuePair_Read(This, ...) NETDIRECT_CALL(This, Read, __VA_ARGS__)
#define IWVConnectQueuePair_Write(This, ...) NETDIRECT_CALL(This, Write, __VA_ARGS__)
#define IWVConnectQueuePair_CompareExchange(This, ...) \
	NETDIRECT_CALL(This, CompareExchange, __VA_ARGS__)
#define IWVConnectQueuePair_FetchAdd(This, ...) NETDIRECT_CALL(This, FetchAdd, __VA_ARGS__)
#define IWVConnectQueuePair_BindMemoryWindow(This, ...) \
	NETDIRECT_CALL(This, BindMemoryWindow, __VA_ARGS__)

#define IWVDatagramQueuePair_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVDatagramQueuePair_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVDatagramQueuePair_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVDatagramQueuePair_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVDatagramQueuePair_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVDatagramQueuePair_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define IWVDatagramQueuePair_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVDatagramQueuePair_PostReceive(This, ...) NETDIRECT_CALL(This, PostReceive, __VA_ARGS__)
#define IWVDatagramQueuePair_PostSend(This, ...) NETDIRECT_CALL(This, PostSend, __VA_ARGS__)
#define IWVDatagramQueuePair_Send(This, ...) NETDIRECT_CALL(This, Send, __VA_ARGS__)
#define IWVDatagramQueuePair_SendMessage(This, ...) NETDIRECT_CALL(This, SendMessage, __VA_ARGS__)
#define IWVDatagramQueuePair_AttachMulticast(This, ...) \
	NETDIRECT_CALL(This, AttachMulticast, __VA_ARGS__)
#define IWVDatagramQueuePair_DetachMulticast(This, ...) \
	NETDIRECT_CALL(This, DetachMulticast, __VA_ARGS__)

#define IWVProtectionDomain_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVProtectionDomain_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVProtectionDomain_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVProtectionDomain_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVProtectionDomain_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVProtectionDomain_CreateSharedReceiveQueue(This, ...) \
	NETDIRECT_CALL(This, CreateSharedReceiveQueue, __VA_ARGS__)
#define IWVProtectionDomain_CreateConnectQueuePair(This, ...) \
	NETDIRECT_CALL(This, CreateConnectQueuePair, __VA_ARGS__)
#define IWVProtectionDomain_CreateDatagramQueuePair(This, ...) \
	NETDIRECT_CALL(This, CreateDatagramQueuePair, __VA_ARGS__)
#define IWVProtectionDomain_RegisterMemory(This, ...) \
	NETDIRECT_CALL(This, RegisterMemory, __VA_ARGS__)
#define IWVProtectionDomain_DeregisterMemory(This, ...) \
	NETDIRECT_CALL(This, DeregisterMemory, __VA_ARGS__)
#define IWVProtectionDomain_AllocateMemoryWindow(This, ...) \
	NETDIRECT_CALL(This, AllocateMemoryWindow, __VA_ARGS__)
#define IWVProtectionDomain_CreateAddressHandle(This, ...) \
	NETDIRECT_CALL(This, CreateAddressHandle, __VA_ARGS__)

#define IWVEndpoint_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVEndpoint_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVEndpoint_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVEndpoint_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVEndpoint_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVEndpoint_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVEndpoint_BindAddress(This, ...) NETDIRECT_CALL(This, BindAddress, __VA_ARGS__)
#define IWVEndpoint_Listen(This, ...) NETDIRECT_CALL(This, Listen, __VA_ARGS__)
#define IWVEndpoint_Reject(This, ...) NETDIRECT_CALL(This, Reject, __VA_ARGS__)

#define IWVConnectEndpoint_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVConnectEndpoint_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVConnectEndpoint_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVConnectEndpoint_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVConnectEndpoint_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVConnectEndpoint_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVConnectEndpoint_BindAddress(This, ...) NETDIRECT_CALL(This, BindAddress, __VA_ARGS__)
#define IWVConnectEndpoint_Listen(This, ...) NETDIRECT_CALL(This, Listen, __VA_ARGS__)
#define IWVConnectEndpoint_Reject(This, ...) NETDIRECT_CALL(This, Reject, __VA_ARGS__)
#define IWVConnectEndpoint_GetRequest(This, ...) NETDIRECT_CALL(This, GetRequest, __VA_ARGS__)
#define IWVConnectEndpoint_Connect(This, ...) NETDIRECT_CALL(This, Connect, __VA_ARGS__)
#define IWVConnectEndpoint_Accept(This, ...) NETDIRECT_CALL(This, Accept, __VA_ARGS__)
#define IWVConnectEndpoint_Disconnect(This, ...) NETDIRECT_CALL(This, Disconnect, __VA_ARGS__)
#define IWVConnectEndpoint_NotifyDisconnect(This, ...) \
	NETDIRECT_CALL(This, NotifyDisconnect, __VA_ARGS__)
#define IWVConnectEndpoint_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)

#define IWVDatagramEndpoint_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVDatagramEndpoint_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVDatagramEndpoint_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVDatagramEndpoint_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVDatagramEndpoint_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVDatagramEndpoint_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IWVDatagramEndpoint_BindAddress(This, ...) NETDIRECT_CALL(This, BindAddress, __VA_ARGS__)
#define IWVDatagramEndpoint_Listen(This, ...) NETDIRECT_CALL(This, Listen, __VA_ARGS__)
#define IWVDatagramEndpoint_Reject(This, ...) NETDIRECT_CALL(This, Reject, __VA_ARGS__)
#define IWVDatagramEndpoint_GetRequest(This, ...) NETDIRECT_CALL(This, GetRequest, __VA_ARGS__)
#define IWVDatagramEndpoint_Lookup(This, ...) NETDIRECT_CALL(This, Lookup, __VA_ARGS__)
#define IWVDatagramEndpoint_Accept(This, ...) NETDIRECT_CALL(This, Accept, __VA_ARGS__)
#define IWVDatagramEndpoint_JoinMulticast(This, ...) \
	NETDIRECT_CALL(This, JoinMulticast, __VA_ARGS__)
#define IWVDatagramEndpoint_LeaveMulticast(This, ...) \
	NETDIRECT_CALL(This, LeaveMulticast, __VA_ARGS__)
#define IWVDatagramEndpoint_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)

#define IWVDevice_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVDevice_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVDevice_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVDevice_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IWVDevice_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IWVDevice_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define IWVDevice_QueryPort(This, ...) NETDIRECT_CALL(This, QueryPort, __VA_ARGS__)
#define IWVDevice_QueryGid(This, ...) NETDIRECT_CALL(This, QueryGid, __VA_ARGS__)
#define IWVDevice_FindGid(This, ...) NETDIRECT_CALL(This, FindGid, __VA_ARGS__)
#define IWVDevice_QueryPkey(This, ...) NETDIRECT_CALL(This, QueryPkey, __VA_ARGS__)
#define IWVDevice_FindPkey(This, ...) NETDIRECT_CALL(This, FindPkey, __VA_ARGS__)
#define IWVDevice_CreateCompletionQueue(This, ...) \
	NETDIRECT_CALL(This, CreateCompletionQueue, __VA_ARGS__)
#define IWVDevice_AllocateProtectionDomain(This, ...) \
	NETDIRECT_CALL(This, AllocateProtectionDomain, __VA_ARGS__)
#define IWVDevice_Notify(This, ...) NETDIRECT_CALL(This, Notify, __VA_ARGS__)

#define IWVProvider_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IWVProvider_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IWVProvider_Release(This) NETDIRECT_CALL0(This, Release)
#define IWVProvider_GetFileHandle(This) NETDIRECT_CALL0(This, GetFileHandle)
#define IWVProvider_QueryDeviceList(This, ...) NETDIRECT_CALL(This, QueryDeviceList, __VA_ARGS__)
#define IWVProvider_QueryDevice(This, ...) NETDIRECT_CALL(This, QueryDevice, __VA_ARGS__)
#define IWVProvider_TranslateAddress(This, ...) NETDIRECT_CALL(This, TranslateAddress, __VA_ARGS__)
#define IWVProvider_OpenDevice(This, ...) NETDIRECT_CALL(This, OpenDevice, __VA_ARGS__)
#define IWVProvider_CreateConnectEndpoint(This, ...) \
	NETDIRECT_CALL(This, CreateConnectEndpoint, __VA_ARGS__)
#define IWVProvider_CreateDatagramEndpoint(This, ...) \
	NETDIRECT_CALL(This, CreateDatagramEndpoint, __VA_ARGS__)

#endif
