/* WinVerbs flags, enumerations and structures. Include <rdma/winverbs.h>. */
#ifndef NETDIRECT_WV_TYPES_H
#define NETDIRECT_WV_TYPES_H

#include <netdirect/types.h>

/** A 16-bit value in network order. */
typedef UINT16 NET16;
/** A 32-bit value in network order. */
typedef UINT32 NET32;
/** A 64-bit value in network order. */
typedef UINT64 NET64;

/* Structures point to these interfaces, which wv.h defines and describes. */
/** @cond */
typedef struct IWVCompletionQueue IWVCompletionQueue;
typedef struct IWVProtectionDomain IWVProtectionDomain;
typedef struct IWVSharedReceiveQueue IWVSharedReceiveQueue;
/** @endcond */

/** The global identifier (GID) of a port or a multicast group. */
typedef union _WV_GID {
	UINT8 Raw[16];
} WV_GID;

/* These flags are for WV_DEVICE_ATTRIBUTES.CapabilityFlags. */
#define WV_DEVICE_RESIZE_MAX_WR 0x00000001
#define WV_DEVICE_BAD_PKEY_COUNTER 0x00000002
#define WV_DEVICE_BAD_QKEY_COUNTER 0x00000004
#define WV_DEVICE_PATH_MIGRATION 0x00000010
#define WV_DEVICE_CHANGE_PHYSICAL_PORT 0x00000020
#define WV_DEVICE_AH_PORT_CHECKING 0x00000040
#define WV_DEVICE_QP_STATE_MODIFIER 0x00000080
#define WV_DEVICE_SHUTDOWN_PORT 0x00000100
#define WV_DEVICE_INIT_TYPE 0x00000200
#define WV_DEVICE_PORT_ACTIVE_EVENT 0x00000400
#define WV_DEVICE_SYSTEM_IMAGE_GUID 0x00000800
#define WV_DEVICE_RC_RNR_NAK_GENERATION 0x00001000
#define WV_DEVICE_SRQ_RESIZE 0x00002000
#define WV_DEVICE_BATCH_NOTIFY_CQ 0x00004000

/** The kind of a device. The software device calls itself iWARP. */
typedef enum _WV_DEVICE_TYPE {
	WvDeviceUnknown,
	WvDeviceInfiniband,
	WvDeviceIwarp
} WV_DEVICE_TYPE;

/** Whether atomics work, and whether they are atomic on the device or on the whole host. */
typedef enum _WV_ATOMIC_CAPABILITIES {
	WvAtomicNone,
	WvAtomicDevice,
	WvAtomicNode
} WV_ATOMIC_CAPABILITIES;

/**
 * The limits of a device, from IWVDevice::Query().
 *
 * The fields mean what their namesakes do in ibv_query_device(3). CapabilityFlags has WV_DEVICE_
 * flags.
 */
typedef struct _WV_DEVICE_ATTRIBUTES {
	UINT64 FwVersion;
	NET64 NodeGuid;
	NET64 SystemImageGuid;
	UINT32 VendorId;
	UINT32 VendorPartId;
	UINT32 HwVersion;
	DWORD CapabilityFlags;
	WV_ATOMIC_CAPABILITIES AtomicCapability;
	DWORD PageSizeCapabilityFlags;
	SIZE_T MaxMrSize;
	SIZE_T MaxQp;
	SIZE_T MaxQpWr;
	SIZE_T MaxSge;
	SIZE_T MaxCq;
	SIZE_T MaxCqEntries;
	SIZE_T MaxMr;
	SIZE_T MaxPd;
	SIZE_T MaxQpResponderResources;
	SIZE_T MaxResponderResources;
	SIZE_T MaxQpInitiatorDepth;
	SIZE_T MaxInlineSend;
	SIZE_T MaxMw;
	SIZE_T MaxMulticast;
	SIZE_T MaxQpAttach;
	SIZE_T MaxMulticastQp;
	SIZE_T MaxAh;
	SIZE_T MaxFmr;
	SIZE_T MaxMapPerFmr;
	SIZE_T MaxSrq;
	SIZE_T MaxSrqWr;
	SIZE_T MaxSrqSge;
	SIZE_T MaxPkeys;
	WV_DEVICE_TYPE DeviceType;
	UINT8 LocalAckDelay;
	UINT8 PhysPortCount;
} WV_DEVICE_ATTRIBUTES;

/** The logical state of a port, which carries data only when it is active. */
typedef enum _WV_PORT_STATE {
	WvPortNop,
	WvPortDown,
	WvPortInit,
	WvPortArmed,
	WvPortActive,
	WvPortActiveDefer
} WV_PORT_STATE;

/** The transport of a port. Rdmaoe is RoCE. */
typedef enum _WV_PORT_TRANSPORT {
	WvPortTransportIb,
	WvPortTransportIwarp,
	WvPortTransportRdmaoe
} WV_PORT_TRANSPORT;

/**
 * The state and limits of a port, from IWVDevice::QueryPort().
 *
 * The fields mean what their namesakes do in ibv_query_port(3), except that MTUs are in bytes.
 */
typedef struct _WV_PORT_ATTRIBUTES {
	DWORD PortCabilityFlags;
	WV_PORT_STATE State;
	UINT32 MaxMtu; /**< In bytes. */
	UINT32 ActiveMtu;
	UINT32 GidTableLength;
	UINT32 MaxMessageSize;
	UINT32 BadPkeyCounter;
	UINT32 QkeyViolationCounter;
	UINT16 PkeyTableLength;
	NET16 Lid;
	NET16 SmLid;
	UINT8 Lmc;
	UINT8 MaxVls;
	UINT8 SmSl;
	UINT8 SubnetTimeout;
	UINT8 InitTypeReply;
	UINT8 ActiveWidth;
	UINT8 ActiveSpeed;
	UINT8 PhysicalState;
	UINT8 Transport; /**< A WV_PORT_TRANSPORT. */
	UINT8 ExtActiveSpeed;
	UINT8 LinkEncoding;
} WV_PORT_ATTRIBUTES;

/** The device and the port that serve an IP address. */
typedef struct _WV_DEVICE_ADDRESS {
	NET64 DeviceGuid; /**< For IWVProvider::OpenDevice(). */
	NET16 Pkey;	  /**< An entry of the port's P_Key table. */
	UINT8 PortNumber; /**< The port, counted from 1. */
} WV_DEVICE_ADDRESS;

/** The device has had a fatal error. Every port reports it. */
#define WV_EVENT_ERROR 0x00000001
/** The port has gone up or down. */
#define WV_EVENT_STATE 0x00000002
/** The port's GID table has changed. */
#define WV_EVENT_ADDRESS 0x00000004
/** The port's LID has changed. */
#define WV_EVENT_LINK_ADDRESS 0x00000008
/** The port's P_Key table has changed. */
#define WV_EVENT_PARTITION 0x00000010
/** The subnet manager has changed, or asks its clients to register again. */
#define WV_EVENT_MANAGEMENT 0x00000020

/** What IWVCompletionQueue::Notify() waits for. */
typedef enum _WV_CQ_NOTIFY_TYPE {
	WvCqError,	    /**< An overflow or a fault of the queue itself. */
	WvCqNextCompletion, /**< Any result. */
	WvCqSolicited	    /**< A failure, or a message sent with WV_SEND_SOLICITED. */
} WV_CQ_NOTIFY_TYPE;

/** The kind of a request. Both kinds of receive have the WvReceive bit. */
typedef enum _WV_OPCODE {
	WvSend,
	WvRdmaWrite,
	WvRdmaRead,
	WvCompareExchange,
	WvFetchAdd,
	WvBindWindow,
	WvReceive = 0x80,
	WvReceiveRdmaWrite
} WV_OPCODE;

/** How a posted request ended. */
typedef enum _WV_WC_STATUS {
	WvWcSuccess,		  /**< The request is done. */
	WvWcLocalLengthError,	  /**< The message was longer than this receive. */
	WvWcLocalOpError,	  /**< Never given. */
	WvWcLocalProtectionError, /**< A local key, range or right is bad. */
	WvWcFlushed,		  /**< The queue pair has failed or was flushed. */
	WvWcMwBindError,	  /**< The device refused a window. */
	WvWcRemoteAccessError,	  /**< A remote key, range or right is bad. */
	WvWcRemoteOpError,	  /**< The peer had another fault. */
	WvWcRnrRetryError,	  /**< The peer had no receive. */
	WvWcTimeoutRetryError,	  /**< The peer has failed, or is gone. */
	WvWcRemoteInvalidRequest, /**< The peer's receive was too short. */
	WvWcBadResponse,	  /**< Never given. */
	WvWcLocalAccessError,	  /**< The peer invalidated a window that is not open. */
	WvWcError		  /**< Anything else. */
} WV_WC_STATUS;

/** The result has immediate data. */
#define WV_WC_IMMEDIATE 0x00000001
/** The first 40 bytes of the datagram's buffer are a route header. */
#define WV_WC_GRH_VALID 0x00000004

/** The outcome of a posted request, from IWVCompletionQueue::Poll(). */
typedef struct _WV_COMPLETION {
	void *QpContext;     /**< The context that the queue pair was created with. */
	UINT64 WrId;	     /**< The ID that the request was posted with. */
	WV_OPCODE Opcode;    /**< The kind of the request. */
	UINT32 Length;	     /**< The size of the message, in a successful receive. */
	UINT64 VendorCode;   /**< The device's own code for a failure. */
	WV_WC_STATUS Status; /**< How the request ended. */
	DWORD Flags;	     /**< WV_WC_IMMEDIATE and WV_WC_GRH_VALID. */
	NET32 ImmediateData; /**< Valid with WV_WC_IMMEDIATE. */
	NET32 SourceQpn;     /**< The queue pair that sent a datagram. */
	UINT16 PkeyIndex;
	NET16 SLid; /**< The LID that sent a datagram. */
	UINT8 SL;
	UINT8 DLidPathBits;
} WV_COMPLETION;

/** A peer that has the Rkey may read the memory. */
#define WV_ACCESS_REMOTE_READ 0x00000001
/** A peer that has the Rkey may write the memory. It includes local write. */
#define WV_ACCESS_REMOTE_WRITE 0x0000000A
/** A peer that has the Rkey may use atomics on the memory. */
#define WV_ACCESS_REMOTE_ATOMIC 0x00000004
/** Receives, Reads and atomics may fill the memory. */
#define WV_ACCESS_LOCAL_WRITE 0x00000008
/** Windows may be bound to the memory. */
#define WV_ACCESS_MW_BIND 0x00000010
/** Has no effect. */
#define WV_ACCESS_NON_CACHABLE 0x80000000

/** The keys of a registered buffer, which work only in its protection domain. */
typedef struct _WV_MEMORY_KEYS {
	UINT32 Lkey; /**< For this side's requests, in host order. */
	NET32 Rkey;  /**< For the peer, in network order. */
} WV_MEMORY_KEYS;

/** One buffer of a WinVerbs request. */
typedef struct _WV_SGE {
	void *pAddress; /**< The start of the buffer. */
	UINT32 Length;	/**< Its size in bytes. */
	UINT32 Lkey;	/**< The key of the region that contains it. */
} WV_SGE;

/** The Send or Write carries immediate data. */
#define WV_SEND_IMMEDIATE 0x00000001
/** The request waits until all earlier Reads have finished. */
#define WV_SEND_FENCE 0x00000002
/** The request has a result even if it succeeds. */
#define WV_SEND_SIGNALED 0x00000004
/** The message completes the peer's wait for WvCqSolicited. */
#define WV_SEND_SOLICITED 0x00000008
/** The data of a Send or a Write is copied during the call, and needs no key. */
#define WV_SEND_INLINE 0x00000010

/**
 * A datagram for IWVDatagramQueuePair::SendMessage().
 *
 * The fields are the arguments of IWVDatagramQueuePair::Send(), with a list of buffers, and the
 * immediate data for WV_SEND_IMMEDIATE.
 */
typedef struct _WV_SEND_DATAGRAM {
	UINT64 WrId;
	ULONG_PTR AhKey;
	WV_SGE *pSgl;
	SIZE_T nSge;
	DWORD Flags;
	NET32 ImmediateData;
	NET32 DestinationQpn;
	NET32 DestinationQkey;
} WV_SEND_DATAGRAM;

/**
 * One request of a chain for IWVQueuePair::PostSend().
 *
 * The fields are the arguments of the method that Opcode stands for, and pNext is the next request
 * or NULL. Wr has one member for each kind: Rdma for a Read or a Write, CompareExchange, FetchAdd
 * and Datagram.
 */
typedef struct _WV_SEND_REQUEST {
	UINT64 WrId;
	struct _WV_SEND_REQUEST *pNext;
	WV_SGE *pSgl;
	UINT32 nSge;
	WV_OPCODE Opcode;
	DWORD Flags;
	NET32 ImmediateData;
	union {
		struct {
			NET64 RemoteAddress;
			NET32 Rkey;
		} Rdma;
		struct {
			NET64 RemoteAddress;
			NET32 Rkey;
			NET64 Compare;
			NET64 Exchange;
		} CompareExchange;
		struct {
			NET64 RemoteAddress;
			NET32 Rkey;
			NET64 Add;
			UINT64 Reserved;
		} FetchAdd;
		struct {
			ULONG_PTR AhKey;
			NET32 DestinationQpn;
			NET32 DestinationQkey;
		} Datagram;
	} Wr;
} WV_SEND_REQUEST;

/**
 * The global route of an address vector, which RoCE always needs.
 *
 * If a port lists the source GID for both RoCE v1 and v2, the route means v2.
 */
typedef struct _WV_NETWORK_ROUTE {
	UINT8 Valid; /**< Whether the other fields are in use. */
	UINT8 Reserved;
	UINT8 HopLimit;
	UINT8 TrafficClass;
	NET32 FlowLabel;
	WV_GID SGid;
	WV_GID DGid;
} WV_NETWORK_ROUTE;

/**
 * The path from a local port to a destination.
 *
 * The fields mean what their namesakes do in ibv_create_ah(3), and StaticRate has the encoding of
 * libibverbs.
 */
typedef struct _WV_ADDRESS_VECTOR {
	WV_NETWORK_ROUTE Route;
	UINT16 Reserved;
	NET16 DLid;
	UINT8 ServiceLevel;
	UINT8 SourcePathBits;
	UINT8 StaticRate;
	UINT8 PortNumber;
} WV_ADDRESS_VECTOR;

/** The service of a queue pair: reliable connected, unreliable connected or datagram. */
typedef enum _WV_QP_TYPE {
	WvQpTypeRc,
	WvQpTypeUc,
	WvQpTypeReserved,
	WvQpTypeUd
} WV_QP_TYPE;

/** The state of a queue pair. Receives need Init or later, and sends need Rts. */
typedef enum _WV_QP_STATE {
	WvQpStateReset,
	WvQpStateInit,
	WvQpStateRtr,
	WvQpStateRts,
	WvQpStateSqd,
	WvQpStateSqError,
	WvQpStateError
} WV_QP_STATE;

/** The state of automatic path migration. */
typedef enum _WV_APM_STATE {
	WvApmMigrated = 1,
	WvApmRearm,
	WvApmArmed
} WV_APM_STATE;

/** Every request has a result, as with WV_SEND_SIGNALED. */
#define WV_QP_SIGNAL_SENDS 0x00000001
/** Has no effect. */
#define WV_QP_MEMORY_MANAGEMENT 0x00000002

/** The queues and capacities of a new WinVerbs queue pair. */
typedef struct _WV_QP_CREATE {
	IWVCompletionQueue *pSendCq;		    /**< For all results but those of receives. */
	IWVCompletionQueue *pReceiveCq;		    /**< For the results of receives. */
	IWVSharedReceiveQueue *pSharedReceiveQueue; /**< NULL, or the source of its receives. */
	void *Context;				    /**< Comes back as QpContext. */
	SIZE_T SendDepth;	   /**< Outstanding requests other than receives. */
	SIZE_T SendSge;		   /**< Buffers in such a request. */
	SIZE_T ReceiveDepth;	   /**< Outstanding receives. */
	SIZE_T ReceiveSge;	   /**< Buffers in a receive. */
	SIZE_T MaxInlineSend;	   /**< Bytes in an inline request. */
	SIZE_T InitiatorDepth;	   /**< This side's Reads in flight. */
	SIZE_T ResponderResources; /**< The peer's Reads in flight. */
	WV_QP_TYPE QpType;	   /**< The service. */
	DWORD QpFlags;		   /**< 0 or WV_QP_SIGNAL_SENDS. */
} WV_QP_CREATE;

/* The attributes that a queue pair's Modify sets. */
#define WV_QP_ATTR_CAPABILITIES 0x00000001
#define WV_QP_ATTR_INITIATOR_DEPTH 0x00000002
#define WV_QP_ATTR_RESPONDER_RESOURCES 0x00000004
#define WV_QP_ATTR_CURRENT_STATE 0x00000008
#define WV_QP_ATTR_STATE 0x00000010
#define WV_QP_ATTR_PATH_MIG_STATE 0x00000020
#define WV_QP_ATTR_DESTINATION_QPN 0x00000040
#define WV_QP_ATTR_QKEY 0x00000080
#define WV_QP_ATTR_SEND_PSN 0x00000100
#define WV_QP_ATTR_RECEIVE_PSN 0x00000200
#define WV_QP_ATTR_FLAGS 0x00000400
#define WV_QP_ATTR_ACCESS_FLAGS 0x00000800
#define WV_QP_ATTR_AV 0x00001000
#define WV_QP_ATTR_ALTERNATE_AV 0x00002000
#define WV_QP_ATTR_PORT_NUMBER 0x00004000
#define WV_QP_ATTR_PKEY_INDEX 0x00008000
#define WV_QP_ATTR_ACK_TIMEOUT 0x00010000
#define WV_QP_ATTR_RNR_NAK_TIMEOUT 0x00020000
#define WV_QP_ATTR_ERROR_RETRY_COUNT 0x00040000
#define WV_QP_ATTR_RNR_RETRY_COUNT 0x00080000

/**
 * The attributes of a queue pair, for IWVQueuePair::Query() and IWVQueuePair::Modify().
 *
 * The fields mean what their namesakes do in ibv_modify_qp(3), except that MTUs are in bytes.
 * InitiatorDepth and ResponderResources are the outbound and inbound read limits.
 */
typedef struct _WV_QP_ATTRIBUTES {
	IWVProtectionDomain *pPd;
	IWVCompletionQueue *pSendCq;
	IWVCompletionQueue *pReceiveCq;
	IWVSharedReceiveQueue *pSharedReceiveQueue;
	SIZE_T SendDepth;
	SIZE_T SendSge;
	SIZE_T ReceiveDepth;
	SIZE_T ReceiveSge;
	SIZE_T MaxInlineSend;
	SIZE_T InitiatorDepth;
	SIZE_T ResponderResources;
	WV_QP_TYPE QpType;
	WV_QP_STATE CurrentQpState;
	WV_QP_STATE QpState;
	WV_APM_STATE ApmState;
	NET32 Qpn;
	NET32 DestinationQpn;
	NET32 Qkey;
	NET32 SendPsn;
	NET32 ReceivePsn;
	DWORD QpFlags;
	DWORD AccessFlags;
	WV_ADDRESS_VECTOR AddressVector;
	WV_ADDRESS_VECTOR AlternateAddressVector;
	UINT32 PathMtu;
	UINT32 AlternatePathMtu;
	UINT16 PkeyIndex;
	UINT16 AlternatePkeyIndex;
	UINT8 LocalAckTimeout;
	UINT8 AlternateLocalAckTimeout;
	UINT8 RnrNakTimeout;
	UINT8 SequenceErrorRetryCount;
	UINT8 RnrRetryCount;
} WV_QP_ATTRIBUTES;

/** The Q_Key of lookups and multicast groups, unless another is given. */
#define WV_CM_UDP_QKEY 0x01234567

/** The option of IWVEndpoint::Modify() that sets an InfiniBand path record. */
#define WV_EP_OPTION_ROUTE 0x00000001

/**
 * What one side offers in a connection request or a reply.
 *
 * Read limits above the device's, or in a reply above the request's, are lowered.
 *
 * RetryCount is taken from Connect, for both sides. Set it: with 0, one lost packet ends the
 * connection. RnrRetryCount says how often the peer tries again, 10 ms apart, when its Send finds
 * no receive here; 7 means for ever.
 */
typedef struct _WV_CONNECT_PARAM {
	SIZE_T DataLength;	   /**< The bytes of Data in use. */
	SIZE_T ResponderResources; /**< The peer's Reads in flight. */
	SIZE_T InitiatorDepth;	   /**< This side's Reads in flight. */
	UINT8 RetryCount;	   /**< Retries after a lost packet, up to 7. */
	UINT8 RnrRetryCount;	   /**< The peer's retries when no receive is posted. */
	UINT8 Reserved[2];
	UINT8 Data[56]; /**< The private data. */
} WV_CONNECT_PARAM;

/** Where to send datagrams: the answer to a lookup, or a multicast group. */
typedef struct _WV_DATAGRAM_PARAM {
	SIZE_T DataLength;		 /**< The bytes of Data in use. */
	WV_ADDRESS_VECTOR AddressVector; /**< The path, for an address handle. */
	NET32 Qpn;			 /**< The number of the queue pair. */
	NET32 Qkey;			 /**< Its Q_Key. */
	UINT8 Data[56];			 /**< The private data. */
} WV_DATAGRAM_PARAM;

/** An IPv4 or IPv6 address, with its port. */
typedef union _WV_SOCKADDR {
	SOCKADDR Sa;
	SOCKADDR_IN Sin;
	SOCKADDR_IN6 Sin6;
} WV_SOCKADDR;

/** What IWVConnectEndpoint::Query() tells of an endpoint. */
typedef struct _WV_CONNECT_ATTRIBUTES {
	WV_SOCKADDR LocalAddress; /**< This side's address and port. */
	WV_SOCKADDR PeerAddress;  /**< The peer's address and port. */
	WV_DEVICE_ADDRESS Device; /**< The device that serves the local address. */
	WV_CONNECT_PARAM Param; /**< The peer's last message, with the limits as they apply here. */
} WV_CONNECT_ATTRIBUTES;

/** What IWVDatagramEndpoint::Query() tells of a peer or a group. */
typedef struct _WV_DATAGRAM_ATTRIBUTES {
	WV_SOCKADDR LocalAddress; /**< This side's address and port. */
	WV_SOCKADDR PeerAddress;  /**< The peer or group. It is also read on input. */
	WV_DEVICE_ADDRESS Device; /**< The device that serves the local address. */
	WV_DATAGRAM_PARAM Param;  /**< Where to send, and the peer's data. */
} WV_DATAGRAM_ATTRIBUTES;

#endif
