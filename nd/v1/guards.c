/* Lists the methods of ND v1 that run through the guards of compat/com/guards.h. */
#include "compat/com/guards.h"
#include "nd/v1/v1.h"

/* clang-format off */
#define COMPLETION_QUEUE_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_POLL(I, GetResults, ND_RESULT **, SIZE_T) \
	X##_METHOD(I, Resize, SIZE_T) \
	X##_METHOD(I, Notify, DWORD, OVERLAPPED *)
COM_DEFINE_GUARDS(INDCompletionQueue, COMPLETION_QUEUE_METHODS);

COM_DEFINE_GUARDS(INDMemoryWindow, COM_NO_METHODS);

#define ENDPOINT_METHODS(X, I) \
	X##_BARE(I, Flush) \
	X##_POST(I, Send, ND_RESULT *, const ND_SGE *, SIZE_T, DWORD) \
	X##_POST(I, SendAndInvalidate, ND_RESULT *, const ND_SGE *, SIZE_T, \
		const ND_MW_DESCRIPTOR *, DWORD) \
	X##_POST(I, Receive, ND_RESULT *, const ND_SGE *, SIZE_T) \
	X##_METHOD(I, Bind, ND_RESULT *, ND_MR_HANDLE, INDMemoryWindow *, const void *, SIZE_T, \
		DWORD, ND_MW_DESCRIPTOR *) \
	X##_METHOD(I, Invalidate, ND_RESULT *, INDMemoryWindow *, DWORD) \
	X##_POST(I, Read, ND_RESULT *, const ND_SGE *, SIZE_T, const ND_MW_DESCRIPTOR *, \
		ULONGLONG, DWORD) \
	X##_POST(I, Write, ND_RESULT *, const ND_SGE *, SIZE_T, const ND_MW_DESCRIPTOR *, \
		ULONGLONG, DWORD)
COM_DEFINE_GUARDS(INDEndpoint, ENDPOINT_METHODS);

#define CONNECTOR_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, CreateEndpoint, INDCompletionQueue *, INDCompletionQueue *, SIZE_T, SIZE_T, \
		SIZE_T, SIZE_T, SIZE_T, SIZE_T, SIZE_T *, INDEndpoint **) \
	X##_METHOD(I, Connect, INDEndpoint *, const struct sockaddr *, SIZE_T, INT, USHORT, \
		const void *, SIZE_T, OVERLAPPED *) \
	X##_METHOD(I, CompleteConnect, OVERLAPPED *) \
	X##_METHOD(I, Accept, INDEndpoint *, const void *, SIZE_T, OVERLAPPED *) \
	X##_METHOD(I, Reject, const void *, SIZE_T) \
	X##_METHOD(I, GetConnectionData, SIZE_T *, SIZE_T *, void *, SIZE_T *) \
	X##_METHOD(I, GetLocalAddress, struct sockaddr *, SIZE_T *) \
	X##_METHOD(I, GetPeerAddress, struct sockaddr *, SIZE_T *) \
	X##_METHOD(I, NotifyDisconnect, OVERLAPPED *) \
	X##_METHOD(I, Disconnect, OVERLAPPED *)
COM_DEFINE_GUARDS(INDConnector, CONNECTOR_METHODS);

#define LISTEN_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, GetConnectionRequest, INDConnector *, OVERLAPPED *)
COM_DEFINE_GUARDS(INDListen, LISTEN_METHODS);

#define ADAPTER_METHODS(X, I) \
	X##_BARE(I, CancelOverlappedRequests) \
	X##_METHOD(I, Query, DWORD, ND_ADAPTER_INFO *, SIZE_T *) \
	X##_METHOD(I, Control, DWORD, const void *, SIZE_T, void *, SIZE_T, SIZE_T *, \
		OVERLAPPED *) \
	X##_METHOD(I, CreateCompletionQueue, SIZE_T, INDCompletionQueue **) \
	X##_METHOD(I, RegisterMemory, const void *, SIZE_T, OVERLAPPED *, ND_MR_HANDLE *) \
	X##_METHOD(I, DeregisterMemory, ND_MR_HANDLE, OVERLAPPED *) \
	X##_METHOD(I, CreateMemoryWindow, ND_RESULT *, INDMemoryWindow **) \
	X##_METHOD(I, CreateConnector, INDConnector **) \
	X##_METHOD(I, Listen, SIZE_T, INT, USHORT, USHORT *, INDListen **)
COM_DEFINE_GUARDS(INDAdapter, ADAPTER_METHODS);

#define PROVIDER_METHODS(X, I) \
	X##_METHOD(I, QueryAddressList, SOCKET_ADDRESS_LIST *, SIZE_T *) \
	X##_METHOD(I, OpenAdapter, const struct sockaddr *, SIZE_T, INDAdapter **)
COM_DEFINE_GUARDS(INDProvider, PROVIDER_METHODS);

#define CLASS_FACTORY_METHODS(X, I) \
	X##_METHOD(I, CreateInstance, IUnknown *, REFIID, void **) \
	X##_METHOD(I, LockServer, BOOL)
COM_DEFINE_GUARDS(IClassFactory, CLASS_FACTORY_METHODS);
/* clang-format on */
