/* The methods of ND v1 that can fail, for ND_LOG=warn. */
#include "compat/com_audit.h"
#include "nd/v1/v1.h"

/* clang-format off */
#define COMPLETION_QUEUE_METHODS(X, I) \
	X(I, Resize, SIZE_T) \
	X(I, Notify, DWORD, OVERLAPPED *)
COM_AUDIT(INDCompletionQueue, COMPLETION_QUEUE_METHODS);

COM_AUDIT(INDMemoryWindow, COM_NO_METHODS);

#define ENDPOINT_METHODS(X, I) \
	X(I, Send, ND_RESULT *, const ND_SGE *, SIZE_T, DWORD) \
	X(I, SendAndInvalidate, ND_RESULT *, const ND_SGE *, SIZE_T, const ND_MW_DESCRIPTOR *, \
	  DWORD) \
	X(I, Receive, ND_RESULT *, const ND_SGE *, SIZE_T) \
	X(I, Bind, ND_RESULT *, ND_MR_HANDLE, INDMemoryWindow *, const void *, SIZE_T, DWORD, \
	  ND_MW_DESCRIPTOR *) \
	X(I, Invalidate, ND_RESULT *, INDMemoryWindow *, DWORD) \
	X(I, Read, ND_RESULT *, const ND_SGE *, SIZE_T, const ND_MW_DESCRIPTOR *, ULONGLONG, \
	  DWORD) \
	X(I, Write, ND_RESULT *, const ND_SGE *, SIZE_T, const ND_MW_DESCRIPTOR *, ULONGLONG, \
	  DWORD)
COM_AUDIT(INDEndpoint, ENDPOINT_METHODS);

#define CONNECTOR_METHODS(X, I) \
	X(I, CreateEndpoint, INDCompletionQueue *, INDCompletionQueue *, SIZE_T, SIZE_T, SIZE_T, \
	  SIZE_T, SIZE_T, SIZE_T, SIZE_T *, INDEndpoint **) \
	X(I, Connect, INDEndpoint *, const struct sockaddr *, SIZE_T, INT, USHORT, const void *, \
	  SIZE_T, OVERLAPPED *) \
	X(I, CompleteConnect, OVERLAPPED *) \
	X(I, Accept, INDEndpoint *, const void *, SIZE_T, OVERLAPPED *) \
	X(I, Reject, const void *, SIZE_T) \
	X(I, GetConnectionData, SIZE_T *, SIZE_T *, void *, SIZE_T *) \
	X(I, GetLocalAddress, struct sockaddr *, SIZE_T *) \
	X(I, GetPeerAddress, struct sockaddr *, SIZE_T *) \
	X(I, NotifyDisconnect, OVERLAPPED *) \
	X(I, Disconnect, OVERLAPPED *)
COM_AUDIT(INDConnector, CONNECTOR_METHODS);

#define LISTEN_METHODS(X, I) \
	X(I, GetConnectionRequest, INDConnector *, OVERLAPPED *)
COM_AUDIT(INDListen, LISTEN_METHODS);

#define ADAPTER_METHODS(X, I) \
	X(I, Query, DWORD, ND_ADAPTER_INFO *, SIZE_T *) \
	X(I, Control, DWORD, const void *, SIZE_T, void *, SIZE_T, SIZE_T *, OVERLAPPED *) \
	X(I, CreateCompletionQueue, SIZE_T, INDCompletionQueue **) \
	X(I, RegisterMemory, const void *, SIZE_T, OVERLAPPED *, ND_MR_HANDLE *) \
	X(I, DeregisterMemory, ND_MR_HANDLE, OVERLAPPED *) \
	X(I, CreateMemoryWindow, ND_RESULT *, INDMemoryWindow **) \
	X(I, CreateConnector, INDConnector **) \
	X(I, Listen, SIZE_T, INT, USHORT, USHORT *, INDListen **)
COM_AUDIT(INDAdapter, ADAPTER_METHODS);

#define PROVIDER_METHODS(X, I) \
	X(I, QueryAddressList, SOCKET_ADDRESS_LIST *, SIZE_T *) \
	X(I, OpenAdapter, const struct sockaddr *, SIZE_T, INDAdapter **)
COM_AUDIT(INDProvider, PROVIDER_METHODS);

#define CLASS_FACTORY_METHODS(X, I) \
	X(I, CreateInstance, IUnknown *, REFIID, void **) \
	X(I, LockServer, BOOL)
COM_AUDIT(IClassFactory, CLASS_FACTORY_METHODS);
/* clang-format on */
