/* Interface_Method(object, ...) for each ND v2 method. Include <ndspi.h>. */
#ifndef NETDIRECT_ND2_CALLS_H
#define NETDIRECT_ND2_CALLS_H

#include <netdirect/com.h>

#define IND2Overlapped_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2Overlapped_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2Overlapped_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2Overlapped_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IND2Overlapped_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)

#define IND2CompletionQueue_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2CompletionQueue_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2CompletionQueue_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2CompletionQueue_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IND2CompletionQueue_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IND2CompletionQueue_GetNotifyAffinity(This, ...) \
	NETDIRECT_CALL(This, GetNotifyAffinity, __VA_ARGS__)
#define IND2CompletionQueue_Resize(This, ...) NETDIRECT_CALL(This, Resize, __VA_ARGS__)
#define IND2CompletionQueue_Notify(This, ...) NETDIRECT_CALL(This, Notify, __VA_ARGS__)
#define IND2CompletionQueue_GetResults(This, ...) NETDIRECT_CALL(This, GetResults, __VA_ARGS__)

#define IND2SharedReceiveQueue_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2SharedReceiveQueue_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2SharedReceiveQueue_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2SharedReceiveQueue_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IND2SharedReceiveQueue_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IND2SharedReceiveQueue_GetNotifyAffinity(This, ...) \
	NETDIRECT_CALL(This, GetNotifyAffinity, __VA_ARGS__)
#define IND2SharedReceiveQueue_Modify(This, ...) NETDIRECT_CALL(This, Modify, __VA_ARGS__)
#define IND2SharedReceiveQueue_Notify(This, ...) NETDIRECT_CALL(This, Notify, __VA_ARGS__)
#define IND2SharedReceiveQueue_Receive(This, ...) NETDIRECT_CALL(This, Receive, __VA_ARGS__)

#define IND2MemoryWindow_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2MemoryWindow_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2MemoryWindow_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2MemoryWindow_GetRemoteToken(This) NETDIRECT_CALL0(This, GetRemoteToken)

#define IND2MemoryRegion_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2MemoryRegion_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2MemoryRegion_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2MemoryRegion_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IND2MemoryRegion_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IND2MemoryRegion_Register(This, ...) NETDIRECT_CALL(This, Register, __VA_ARGS__)
#define IND2MemoryRegion_Deregister(This, ...) NETDIRECT_CALL(This, Deregister, __VA_ARGS__)
#define IND2MemoryRegion_GetLocalToken(This) NETDIRECT_CALL0(This, GetLocalToken)
#define IND2MemoryRegion_GetRemoteToken(This) NETDIRECT_CALL0(This, GetRemoteToken)

#define IND2QueuePair_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2QueuePair_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2QueuePair_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2QueuePair_Flush(This) NETDIRECT_CALL0(This, Flush)
#define IND2QueuePair_Send(This, ...) NETDIRECT_CALL(This, Send, __VA_ARGS__)
#define IND2QueuePair_Receive(This, ...) NETDIRECT_CALL(This, Receive, __VA_ARGS__)
#define IND2QueuePair_Bind(This, ...) NETDIRECT_CALL(This, Bind, __VA_ARGS__)
#define IND2QueuePair_Invalidate(This, ...) NETDIRECT_CALL(This, Invalidate, __VA_ARGS__)
#define IND2QueuePair_Read(This, ...) NETDIRECT_CALL(This, Read, __VA_ARGS__)
#define IND2QueuePair_Write(This, ...) NETDIRECT_CALL(This, Write, __VA_ARGS__)

#define IND2Connector_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2Connector_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2Connector_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2Connector_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IND2Connector_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IND2Connector_Bind(This, ...) NETDIRECT_CALL(This, Bind, __VA_ARGS__)
#define IND2Connector_Connect(This, ...) NETDIRECT_CALL(This, Connect, __VA_ARGS__)
#define IND2Connector_CompleteConnect(This, ...) NETDIRECT_CALL(This, CompleteConnect, __VA_ARGS__)
#define IND2Connector_Accept(This, ...) NETDIRECT_CALL(This, Accept, __VA_ARGS__)
#define IND2Connector_Reject(This, ...) NETDIRECT_CALL(This, Reject, __VA_ARGS__)
#define IND2Connector_GetReadLimits(This, ...) NETDIRECT_CALL(This, GetReadLimits, __VA_ARGS__)
#define IND2Connector_GetPrivateData(This, ...) NETDIRECT_CALL(This, GetPrivateData, __VA_ARGS__)
#define IND2Connector_GetLocalAddress(This, ...) NETDIRECT_CALL(This, GetLocalAddress, __VA_ARGS__)
#define IND2Connector_GetPeerAddress(This, ...) NETDIRECT_CALL(This, GetPeerAddress, __VA_ARGS__)
#define IND2Connector_NotifyDisconnect(This, ...) \
	NETDIRECT_CALL(This, NotifyDisconnect, __VA_ARGS__)
#define IND2Connector_Disconnect(This, ...) NETDIRECT_CALL(This, Disconnect, __VA_ARGS__)

#define IND2Listener_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2Listener_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2Listener_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2Listener_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define IND2Listener_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define IND2Listener_Bind(This, ...) NETDIRECT_CALL(This, Bind, __VA_ARGS__)
#define IND2Listener_Listen(This, ...) NETDIRECT_CALL(This, Listen, __VA_ARGS__)
#define IND2Listener_GetLocalAddress(This, ...) NETDIRECT_CALL(This, GetLocalAddress, __VA_ARGS__)
#define IND2Listener_GetConnectionRequest(This, ...) \
	NETDIRECT_CALL(This, GetConnectionRequest, __VA_ARGS__)

#define IND2Adapter_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2Adapter_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2Adapter_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2Adapter_CreateOverlappedFile(This, ...) \
	NETDIRECT_CALL(This, CreateOverlappedFile, __VA_ARGS__)
#define IND2Adapter_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define IND2Adapter_QueryAddressList(This, ...) NETDIRECT_CALL(This, QueryAddressList, __VA_ARGS__)
#define IND2Adapter_CreateCompletionQueue(This, ...) \
	NETDIRECT_CALL(This, CreateCompletionQueue, __VA_ARGS__)
#define IND2Adapter_CreateMemoryRegion(This, ...) \
	NETDIRECT_CALL(This, CreateMemoryRegion, __VA_ARGS__)
#define IND2Adapter_CreateMemoryWindow(This, ...) \
	NETDIRECT_CALL(This, CreateMemoryWindow, __VA_ARGS__)
#define IND2Adapter_CreateSharedReceiveQueue(This, ...) \
	NETDIRECT_CALL(This, CreateSharedReceiveQueue, __VA_ARGS__)
#define IND2Adapter_CreateQueuePair(This, ...) NETDIRECT_CALL(This, CreateQueuePair, __VA_ARGS__)
#define IND2Adapter_CreateQueuePairWithSrq(This, ...) \
	NETDIRECT_CALL(This, CreateQueuePairWithSrq, __VA_ARGS__)
#define IND2Adapter_CreateConnector(This, ...) NETDIRECT_CALL(This, CreateConnector, __VA_ARGS__)
#define IND2Adapter_CreateListener(This, ...) NETDIRECT_CALL(This, CreateListener, __VA_ARGS__)

#define IND2Provider_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IND2Provider_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IND2Provider_Release(This) NETDIRECT_CALL0(This, Release)
#define IND2Provider_QueryAddressList(This, ...) NETDIRECT_CALL(This, QueryAddressList, __VA_ARGS__)
#define IND2Provider_ResolveAddress(This, ...) NETDIRECT_CALL(This, ResolveAddress, __VA_ARGS__)
#define IND2Provider_OpenAdapter(This, ...) NETDIRECT_CALL(This, OpenAdapter, __VA_ARGS__)

#endif
