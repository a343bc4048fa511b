/* NetworkDirect flags, and the structures of version 2. */
/* The guard is that of Microsoft's header, so that a program's own copy can stand in for this. */
#ifndef _NDDEF_H_
#define _NDDEF_H_

#include <netdirect/types.h>

/** The version for INDAdapter::Query(). */
#define ND_VERSION_1 0x00000001
/** The version for ND2_ADAPTER_INFO::InfoVersion. */
#define ND_VERSION_2 0x00020000

#ifndef NDVER
#define NDVER ND_VERSION_2
#endif

/** The last byte of a Write becomes visible last. Every adapter has this flag. */
#define ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED 0x00000001
/** The adapter moderates the interrupts of a CQ. No adapter has this flag. */
#define ND_ADAPTER_FLAG_CQ_INTERRUPT_MODERATION_SUPPORTED 0x00000004
/** The adapter has several engines. No adapter has this flag. */
#define ND_ADAPTER_FLAG_MULTI_ENGINE_SUPPORTED 0x00000008
/** IND2CompletionQueue::Resize() works. */
#define ND_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED 0x00000100
/** The adapter can connect to itself. Every adapter has this flag. */
#define ND_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED 0x00010000

/** Notify waits only for an overflow or a fault of the queue itself. */
#define ND_CQ_NOTIFY_ERRORS 0x00000000
/** Notify waits for any result. */
#define ND_CQ_NOTIFY_ANY 0x00000001
/** Notify waits for a failure, or a message sent with ND_OP_FLAG_SEND_AND_SOLICIT_EVENT. */
#define ND_CQ_NOTIFY_SOLICITED 0x00000002

/** Receives and Reads may fill the region. */
#define ND_MR_FLAG_ALLOW_LOCAL_WRITE 0x00000001
/** A peer that has the remote token may read the region. */
#define ND_MR_FLAG_ALLOW_REMOTE_READ 0x00000002
/** A peer that has the remote token may write the region. It includes local write. */
#define ND_MR_FLAG_ALLOW_REMOTE_WRITE 0x00000005
/** Allows local write. A Read does not need this flag as well. */
#define ND_MR_FLAG_RDMA_READ_SINK 0x00000008
/** Has no effect. */
#define ND_MR_FLAG_DO_NOT_SECURE_VM 0x80000000

/** The request has a result only if it fails. The queue's next result frees its slot. */
#define ND_OP_FLAG_SILENT_SUCCESS 0x00000001
/** The request waits until all earlier Reads have finished. */
#define ND_OP_FLAG_READ_FENCE 0x00000002
/** The message completes the peer's ND_CQ_NOTIFY_SOLICITED. */
#define ND_OP_FLAG_SEND_AND_SOLICIT_EVENT 0x00000004
/** In Bind, lets the peer read the window. */
#define ND_OP_FLAG_ALLOW_READ 0x00000008
/** In Bind, lets the peer write the window. */
#define ND_OP_FLAG_ALLOW_WRITE 0x00000010
#if NDVER >= ND_VERSION_2
/** The data is copied during the call, from any number of buffers, which need no token. */
#define ND_OP_FLAG_INLINE 0x00000020
#endif

/** The limits of an adapter, from IND2Adapter::Query(). */
typedef struct _ND2_ADAPTER_INFO {
	ULONG InfoVersion;		  /**< The caller sets it to ND_VERSION_2. */
	UINT16 VendorId;		  /**< The ID of the device's maker. */
	UINT16 DeviceId;		  /**< The maker's ID for the device. */
	UINT64 AdapterId;		  /**< The ID for IND2Provider::OpenAdapter(). */
	SIZE_T MaxRegistrationSize;	  /**< Bytes in a region. */
	SIZE_T MaxWindowSize;		  /**< Bytes in a window. */
	ULONG MaxInitiatorSge;		  /**< Buffers in a Send or a Write. */
	ULONG MaxReceiveSge;		  /**< Buffers in a receive. */
	ULONG MaxReadSge;		  /**< Buffers in a Read. */
	ULONG MaxTransferLength;	  /**< Bytes in a request. */
	ULONG MaxInlineDataSize;	  /**< Bytes in an inline request. */
	ULONG MaxInboundReadLimit;	  /**< The peer's Reads in flight. */
	ULONG MaxOutboundReadLimit;	  /**< This side's Reads in flight. */
	ULONG MaxReceiveQueueDepth;	  /**< Outstanding receives of a queue pair. */
	ULONG MaxInitiatorQueueDepth;	  /**< Other outstanding requests of a queue pair. */
	ULONG MaxSharedReceiveQueueDepth; /**< Receives in a shared queue; 0 if it has none. */
	ULONG MaxCompletionQueueDepth;	  /**< Results in a completion queue. */
	ULONG InlineRequestThreshold;	  /**< Below this size, inline is faster. */
	ULONG LargeRequestThreshold;	  /**< Above this size, Read or Write beats Send. */
	ULONG MaxCallerData;		  /**< Bytes of private data in Connect. */
	ULONG MaxCalleeData;		  /**< Bytes of private data in Accept and Reject. */
	ULONG AdapterFlags;		  /**< ND_ADAPTER_FLAG_ values. */
} ND2_ADAPTER_INFO;

/** ND2_ADAPTER_INFO as a 32-bit Windows program lays it out, which no method takes. */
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

/** One buffer of an ND v2 request: a scatter/gather element (SGE). */
typedef struct _ND2_SGE {
	void *Buffer;		  /**< The start of the buffer. */
	ULONG BufferLength;	  /**< Its size in bytes. */
	UINT32 MemoryRegionToken; /**< From IND2MemoryRegion::GetLocalToken(). */
} ND2_SGE;

/** The method that posted a request. */
typedef enum _ND2_REQUEST_TYPE {
	Nd2RequestTypeReceive,
	Nd2RequestTypeSend,
	Nd2RequestTypeBind,
	Nd2RequestTypeInvalidate,
	Nd2RequestTypeRead,
	Nd2RequestTypeWrite
} ND2_REQUEST_TYPE;

/**
 * The outcome of a posted request, from IND2CompletionQueue::GetResults().
 *
 * Its status is one of these:
 *
 * - ND_SUCCESS: the request is done. The peer has the data of a Send or a Write; on iWARP devices
 *   the data has only left.
 * - ND_CANCELED: the queue pair was flushed, or its connection ended.
 * - ND_ACCESS_VIOLATION: a local or remote token, range or right is bad, or the device refused a
 *   window.
 * - ND_DATA_OVERRUN: the message was longer than this receive.
 * - STATUS_DATA_ERROR: the peer's receive was too short, or the peer had another fault.
 * - ND_IO_TIMEOUT: the peer had no receive, has failed, or is gone.
 * - ND_INVALID_DEVICE_REQUEST: the window to be closed was not open.
 * - ND_INTERNAL_ERROR: anything else.
 *
 * @par On Windows
 * Microsoft's documentation has ND_BUFFER_OVERFLOW for a short receive, and ND_REMOTE_ERROR for a
 * fault at the peer. The statuses above are those that WinOFED gives and Microsoft's samples
 * expect.
 */
typedef struct _ND2_RESULT {
	HRESULT Status;		      /**< How the request ended. */
	ULONG BytesTransferred;	      /**< The size of the message, in a successful receive. */
	void *QueuePairContext;	      /**< The context that the queue pair was created with. */
	void *RequestContext;	      /**< The context that the request was posted with. */
	ND2_REQUEST_TYPE RequestType; /**< The method that posted it. */
} ND2_RESULT;

#endif
