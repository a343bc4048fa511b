/* Interface_Method(object, ...) for each ND v1 method. Include <ndspi.h>. */
#ifndef NETDIRECT_ND1_CALLS_H
#define NETDIRECT_ND1_CALLS_H

#include <netdirect/com.h>

#define INDOverlapped_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDOverlapped_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDOverlapped_Release(This) NETDIRECT_CALL0(This, Release)
#define INDOverlapped_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define INDOverlapped_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)

#define INDCompletionQueue_QueryInterface(This, ...) \
	NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDCompletionQueue_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDCompletionQueue_Release(This) NETDIRECT_CALL0(This, Release)
#define INDCompletionQueue_CancelOverlappedRequests(This) \
	NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define INDCompletionQueue_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define INDCompletionQueue_Resize(This, ...) NETDIRECT_CALL(This, Resize, __VA_ARGS__)
#define INDCompletionQueue_Notify(This, ...) NETDIRECT_CALL(This, Notify, __VA_ARGS__)
#define INDCompletionQueue_GetResults(This, ...) NETDIRECT_CALL(This, GetResults, __VA_ARGS__)

#define INDMemoryWindow_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDMemoryWindow_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDMemoryWindow_Release(This) NETDIRECT_CALL0(This, Release)

#define INDEndpoint_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDEndpoint_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDEndpoint_Release(This) NETDIRECT_CALL0(This, Release)
#define INDEndpoint_Flush(This) NETDIRECT_CALL0(This, Flush)
#define INDEndpoint_StartRequestBatch(This) NETDIRECT_CALL0(This, StartRequestBatch)
#define INDEndpoint_SubmitRequestBatch(This) NETDIRECT_CALL0(This, SubmitRequestBatch)
#define INDEndpoint_Send(This, ...) NETDIRECT_CALL(This, Send, __VA_ARGS__)
#define INDEndpoint_SendAndInvalidate(This, ...) \
	NETDIRECT_CALL(This, SendAndInvalidate, __VA_ARGS__)
#define INDEndpoint_Receive(This, ...) NETDIRECT_CALL(This, Receive, __VA_ARGS__)
#define INDEndpoint_Bind(This, ...) NETDIRECT_CALL(This, Bind, __VA_ARGS__)
#define INDEndpoint_Invalidate(This, ...) NETDIRECT_CALL(This, Invalidate, __VA_ARGS__)
#define INDEndpoint_Read(This, ...) NETDIRECT_CALL(This, Read, __VA_ARGS__)
#define INDEndpoint_Write(This, ...) NETDIRECT_CALL(This, Write, __VA_ARGS__)

#define INDConnector_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDConnector_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDConnector_Release(This) NETDIRECT_CALL0(This, Release)
#define INDConnector_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define INDConnector_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define INDConnector_CreateEndpoint(This, ...) NETDIRECT_CALL(This, CreateEndpoint, __VA_ARGS__)
#define INDConnector_Connect(This, ...) NETDIRECT_CALL(This, Connect, __VA_ARGS__)
#define INDConnector_CompleteConnect(This, ...) NETDIRECT_CALL(This, CompleteConnect, __VA_ARGS__)
#define INDConnector_Accept(This, ...) NETDIRECT_CALL(This, Accept, __VA_ARGS__)
#define INDConnector_Reject(This, ...) NETDIRECT_CALL(This, Reject, __VA_ARGS__)
#define INDConnector_GetConnectionData(This, ...) \
	NETDIRECT_CALL(This, GetConnectionData, __VA_ARGS__)
#define INDConnector_GetLocalAddress(This, ...) NETDIRECT_CALL(This, GetLocalAddress, __VA_ARGS__)
#define INDConnector_GetPeerAddress(This, ...) NETDIRECT_CALL(This, GetPeerAddress, __VA_ARGS__)
#define INDConnector_NotifyDisconnect(This, ...) NETDIRECT_CALL(This, NotifyDisconnect, __VA_ARGS__)
#define INDConnector_Disconnect(This, ...) NETDIRECT_CALL(This, Disconnect, __VA_ARGS__)

#define INDListen_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDListen_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDListen_Release(This) NETDIRECT_CALL0(This, Release)
#define INDListen_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define INDListen_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define INDListen_GetConnectionRequest(This, ...) \
	NETDIRECT_CALL(This, GetConnectionRequest, __VA_ARGS__)

#define INDAdapter_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDAdapter_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDAdapter_Release(This) NETDIRECT_CALL0(This, Release)
#define INDAdapter_CancelOverlappedRequests(This) NETDIRECT_CALL0(This, CancelOverlappedRequests)
#define INDAdapter_GetOverlappedResult(This, ...) \
	NETDIRECT_CALL(This, GetOverlappedResult, __VA_ARGS__)
#define INDAdapter_GetFileHandle(This) NETDIRECT_CALL0(This, GetFileHandle)
#define INDAdapter_Query(This, ...) NETDIRECT_CALL(This, Query, __VA_ARGS__)
#define INDAdapter_Control(This, ...) NETDIRECT_CALL(This, Control, __VA_ARGS__)
#define INDAdapter_CreateCompletionQueue(This, ...) \
	NETDIRECT_CALL(This, CreateCompletionQueue, __VA_ARGS__)
#define INDAdapter_RegisterMemory(This, ...) NETDIRECT_CALL(This, RegisterMemory, __VA_ARGS__)
#define INDAdapter_DeregisterMemory(This, ...) NETDIRECT_CALL(This, DeregisterMemory, __VA_ARGS__)
#define INDAdapter_CreateMemoryWindow(This, ...) \
	NETDIRECT_CALL(This, CreateMemoryWindow, __VA_ARGS__)
#define INDAdapter_CreateConnector(This, ...) NETDIRECT_CALL(This, CreateConnector, __VA_ARGS__)
#define INDAdapter_Listen(This, ...) NETDIRECT_CALL(This, Listen, __VA_ARGS__)

#define INDProvider_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define INDProvider_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define INDProvider_Release(This) NETDIRECT_CALL0(This, Release)
#define INDProvider_QueryAddressList(This, ...) NETDIRECT_CALL(This, QueryAddressList, __VA_ARGS__)
#define INDProvider_OpenAdapter(This, ...) NETDIRECT_CALL(This, OpenAdapter, __VA_ARGS__)

#endif
