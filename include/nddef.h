/* NetworkDirect flags, and the structures of version 2. */
/* The guard is that of Microsoft's header, so that a program's own copy can stand in for this. */
#ifndef _NDDEF_H_
#define _NDDEF_H_

#include <netdirect/types.h>

#define ND_VERSION_1 0x00000001
#define ND_VERSION_2 0x00020000

#ifndef NDVER
#define NDVER ND_VERSION_2
#endif

/* ND2_ADAPTER_INFO.AdapterFlags */
#define ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED 0x00000001
#define ND_ADAPTER_FLAG_CQ_INTERRUPT_MODERATION_SUPPORTED 0x00000004
#define ND_ADAPTER_FLAG_MULTI_ENGINE_SUPPORTED 0x00000008
#define ND_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED 0x00000100
#define ND_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED 0x00010000

/* What a completion queue's Notify waits for. */
#define ND_CQ_NOTIFY_ERRORS 0x00000000
#define ND_CQ_NOTIFY_ANY 0x00000001
#define ND_CQ_NOTIFY_SOLICITED 0x00000002

/* Rights of a memory region. Remote write includes local write. */
#define ND_MR_FLAG_ALLOW_LOCAL_WRITE 0x00000001
#define ND_MR_FLAG_ALLOW_REMOTE_READ 0x00000002
#define ND_MR_FLAG_ALLOW_REMOTE_WRITE 0x00000005
#define ND_MR_FLAG_RDMA_READ_SINK 0x00000008
#define ND_MR_FLAG_DO_NOT_SECURE_VM 0x80000000

/* Flags of posted requests. */
#define ND_OP_FLAG_SILENT_SUCCESS 0x00000001
#define ND_OP_FLAG_READ_FENCE 0x00000002
#define ND_OP_FLAG_SEND_AND_SOLICIT_EVENT 0x00000004
#define ND_OP_FLAG_ALLOW_READ 0x00000008
#define ND_OP_FLAG_ALLOW_WRITE 0x00000010
#if NDVER >= ND_VERSION_2
#define ND_OP_FLAG_INLINE 0x00000020
#endif

typedef struct _ND2_ADAPTER_INFO {
	ULONG InfoVersion; /* set by the caller of Query */
	UINT16 VendorId;
	UINT16 DeviceId;
	UINT64 AdapterId;
	SIZE_T MaxRegistrationSize;
	SIZE_T MaxWindowSize;
	ULONG MaxInitiatorSge;
	ULONG MaxReceiveSge;
	ULONG MaxReadSge;
	ULONG MaxTransferLength;
	ULONG MaxInlineDataSize;
	ULONG MaxInboundReadLimit;
	ULONG MaxOutboundReadLimit;
	ULONG MaxReceiveQueueDepth;
	ULONG MaxInitiatorQueueDepth;
	ULONG MaxSharedReceiveQueueDepth;
	ULONG MaxCompletionQueueDepth;
	ULONG InlineRequestThreshold; /* below this size, inline is faster */
	ULONG LargeRequestThreshold;  /* above this size, Read or Write is faster */
	ULONG MaxCallerData;	      /* private data of Connect */
	ULONG MaxCalleeData;	      /* private data of Accept and Reject */
	ULONG AdapterFlags;
} ND2_ADAPTER_INFO;

/* The same, as a 32-bit Windows program lays it out. */
typedef struct _ND2_ADAPTER_INFO32 {
	ULONG InfoVersion;
	UINT16 VendorId;
	UINT16 DeviceId;
	UINT64 AdapterId;
	ULONG MaxRegistrationSize;
	ULONG MaxWindowSize;
	ULONG MaxInitiatorSge;
	ULONG MaxReceiveSge;
	ULONG MaxReadSge;
	ULONG MaxTransferLength;
	ULONG MaxInlineDataSize;
	ULONG MaxInboundReadLimit;
	ULONG MaxOutboundReadLimit;
	ULONG MaxReceiveQueueDepth;
	ULONG MaxInitiatorQueueDepth;
	ULONG MaxSharedReceiveQueueDepth;
	ULONG MaxCompletionQueueDepth;
	ULONG InlineRequestThreshold;
	ULONG LargeRequestThreshold;
	ULONG MaxCallerData;
	ULONG MaxCalleeData;
	ULONG AdapterFlags;
} ND2_ADAPTER_INFO32;

typedef struct _ND2_SGE {
	void *Buffer;
	ULONG BufferLength;
	UINT32 MemoryRegionToken; /* from GetLocalToken */
} ND2_SGE;

typedef enum _ND2_REQUEST_TYPE {
	Nd2RequestTypeReceive,
	Nd2RequestTypeSend,
	Nd2RequestTypeBind,
	Nd2RequestTypeInvalidate,
	Nd2RequestTypeRead,
	Nd2RequestTypeWrite
} ND2_REQUEST_TYPE;

typedef struct _ND2_RESULT {
	HRESULT Status;
	ULONG BytesTransferred; /* of a successful receive */
	void *QueuePairContext;
	void *RequestContext;
	ND2_REQUEST_TYPE RequestType;
} ND2_RESULT;

#endif
