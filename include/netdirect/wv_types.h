/* WinVerbs flags, enumerations and structures. Include <rdma/winverbs.h>. */
#ifndef NETDIRECT_WV_TYPES_H
#define NETDIRECT_WV_TYPES_H

#include <netdirect/types.h>

/* Big-endian values. */
typedef UINT16 NET16;
typedef UINT32 NET32;
typedef UINT64 NET64;

/* The interfaces that structures point to. */
typedef struct IWVCompletionQueue IWVCompletionQueue;
typedef struct IWVProtectionDomain IWVProtectionDomain;
typedef struct IWVSharedReceiveQueue IWVSharedReceiveQueue;

typedef union _WV_GID {
	UINT8 Raw[16];
} WV_GID;

/* WV_DEVICE_ATTRIBUTES.CapabilityFlags */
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

typedef enum _WV_DEVICE_TYPE {
	WvDeviceUnknown,
	WvDeviceInfiniband,
	WvDeviceIwarp
} WV_DEVICE_TYPE;

typedef enum _WV_ATOMIC_CAPABILITIES {
	WvAtomicNone,
	WvAtomicDevice,
	WvAtomicNode
} WV_ATOMIC_CAPABILITIES;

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

typedef enum _WV_PORT_STATE {
	WvPortNop,
	WvPortDown,
	WvPortInit,
	WvPortArmed,
	WvPortActive,
	WvPortActiveDefer
} WV_PORT_STATE;

typedef enum _WV_PORT_TRANSPORT {
	WvPortTransportIb,
	WvPortTransportIwarp,
	WvPortTransportRdmaoe
} WV_PORT_TRANSPORT;

typedef struct _WV_PORT_ATTRIBUTES {
	DWORD PortCabilityFlags;
	WV_PORT_STATE State;
	UINT32 MaxMtu; /* in bytes, like every MTU here */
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
	UINT8 Transport; /* a WV_PORT_TRANSPORT */
	UINT8 ExtActiveSpeed;
	UINT8 LinkEncoding;
} WV_PORT_ATTRIBUTES;

/* The device and port that serve an IP address. */
typedef struct _WV_DEVICE_ADDRESS {
	NET64 DeviceGuid;
	NET16 Pkey;
	UINT8 PortNumber;
} WV_DEVICE_ADDRESS;

/* What a device's Notify reports. */
#define WV_EVENT_ERROR 0x00000001
#define WV_EVENT_STATE 0x00000002
#define WV_EVENT_ADDRESS 0x00000004
#define WV_EVENT_LINK_ADDRESS 0x00000008
#define WV_EVENT_PARTITION 0x00000010
#define WV_EVENT_MANAGEMENT 0x00000020

typedef enum _WV_CQ_NOTIFY_TYPE {
	WvCqError,
	WvCqNextCompletion,
	WvCqSolicited
} WV_CQ_NOTIFY_TYPE;

/* Both kinds of receive have the WvReceive bit. */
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

typedef enum _WV_WC_STATUS {
	WvWcSuccess,
	WvWcLocalLengthError,
	WvWcLocalOpError,
	WvWcLocalProtectionError,
	WvWcFlushed,
	WvWcMwBindError,
	WvWcRemoteAccessError,
	WvWcRemoteOpError,
	WvWcRnrRetryError,
	WvWcTimeoutRetryError,
	WvWcRemoteInvalidRequest,
	WvWcBadResponse,
	WvWcLocalAccessError,
	WvWcError
} WV_WC_STATUS;

/* WV_COMPLETION.Flags */
#define WV_WC_IMMEDIATE 0x00000001
#define WV_WC_GRH_VALID 0x00000004

typedef struct _WV_COMPLETION {
	void *QpContext;
	UINT64 WrId;
	WV_OPCODE Opcode;
	UINT32 Length; /* of a receive */
	UINT64 VendorCode;
	WV_WC_STATUS Status;
	DWORD Flags;
	NET32 ImmediateData; /* if Flags has WV_WC_IMMEDIATE */
	NET32 SourceQpn;
	UINT16 PkeyIndex;
	NET16 SLid;
	UINT8 SL;
	UINT8 DLidPathBits;
} WV_COMPLETION;

/* Rights of a region, window or queue pair. Remote write includes local write. */
#define WV_ACCESS_REMOTE_READ 0x00000001
#define WV_ACCESS_REMOTE_WRITE 0x0000000A
#define WV_ACCESS_REMOTE_ATOMIC 0x00000004
#define WV_ACCESS_LOCAL_WRITE 0x00000008
#define WV_ACCESS_MW_BIND 0x00000010
#define WV_ACCESS_NON_CACHABLE 0x80000000

typedef struct _WV_MEMORY_KEYS {
	UINT32 Lkey;
	NET32 Rkey;
} WV_MEMORY_KEYS;

typedef struct _WV_SGE {
	void *pAddress;
	UINT32 Length;
	UINT32 Lkey;
} WV_SGE;

/* Flags of posted requests. */
#define WV_SEND_IMMEDIATE 0x00000001
#define WV_SEND_FENCE 0x00000002
#define WV_SEND_SIGNALED 0x00000004
#define WV_SEND_SOLICITED 0x00000008
#define WV_SEND_INLINE 0x00000010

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

typedef struct _WV_NETWORK_ROUTE {
	UINT8 Valid; /* whether the other fields are in use */
	UINT8 Reserved;
	UINT8 HopLimit;
	UINT8 TrafficClass;
	NET32 FlowLabel;
	WV_GID SGid;
	WV_GID DGid;
} WV_NETWORK_ROUTE;

typedef struct _WV_ADDRESS_VECTOR {
	WV_NETWORK_ROUTE Route;
	UINT16 Reserved;
	NET16 DLid;
	UINT8 ServiceLevel;
	UINT8 SourcePathBits;
	UINT8 StaticRate;
	UINT8 PortNumber;
} WV_ADDRESS_VECTOR;

typedef enum _WV_QP_TYPE {
	WvQpTypeRc,
	WvQpTypeUc,
	WvQpTypeReserved,
	WvQpTypeUd
} WV_QP_TYPE;

typedef enum _WV_QP_STATE {
	WvQpStateReset,
	WvQpStateInit,
	WvQpStateRtr,
	WvQpStateRts,
	WvQpStateSqd,
	WvQpStateSqError,
	WvQpStateError
} WV_QP_STATE;

typedef enum _WV_APM_STATE {
	WvApmMigrated = 1,
	WvApmRearm,
	WvApmArmed
} WV_APM_STATE;

/* QpFlags */
#define WV_QP_SIGNAL_SENDS 0x00000001
#define WV_QP_MEMORY_MANAGEMENT 0x00000002

typedef struct _WV_QP_CREATE {
	IWVCompletionQueue *pSendCq;
	IWVCompletionQueue *pReceiveCq;
	IWVSharedReceiveQueue *pSharedReceiveQueue; /* or NULL */
	void *Context;				    /* comes back as QpContext */
	SIZE_T SendDepth;
	SIZE_T SendSge;
	SIZE_T ReceiveDepth;
	SIZE_T ReceiveSge;
	SIZE_T MaxInlineSend;
	SIZE_T InitiatorDepth;
	SIZE_T ResponderResources;
	WV_QP_TYPE QpType;
	DWORD QpFlags;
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

/* The Q_Key of lookups and multicast groups, unless another is given. */
#define WV_CM_UDP_QKEY 0x01234567

/* For an endpoint's Modify: a 64-byte InfiniBand path record. */
#define WV_EP_OPTION_ROUTE 0x00000001

typedef struct _WV_CONNECT_PARAM {
	SIZE_T DataLength;
	SIZE_T ResponderResources;
	SIZE_T InitiatorDepth;
	UINT8 RetryCount;
	UINT8 RnrRetryCount; /* for the peer's sends; 7 is without end */
	UINT8 Reserved[2];
	UINT8 Data[56];
} WV_CONNECT_PARAM;

typedef struct _WV_DATAGRAM_PARAM {
	SIZE_T DataLength;
	WV_ADDRESS_VECTOR AddressVector;
	NET32 Qpn;
	NET32 Qkey;
	UINT8 Data[56];
} WV_DATAGRAM_PARAM;

typedef union _WV_SOCKADDR {
	SOCKADDR Sa;
	SOCKADDR_IN Sin;
	SOCKADDR_IN6 Sin6;
} WV_SOCKADDR;

typedef struct _WV_CONNECT_ATTRIBUTES {
	WV_SOCKADDR LocalAddress;
	WV_SOCKADDR PeerAddress;
	WV_DEVICE_ADDRESS Device;
	WV_CONNECT_PARAM Param;
} WV_CONNECT_ATTRIBUTES;

typedef struct _WV_DATAGRAM_ATTRIBUTES {
	WV_SOCKADDR LocalAddress;
	WV_SOCKADDR PeerAddress;
	WV_DEVICE_ADDRESS Device;
	WV_DATAGRAM_PARAM Param;
} WV_DATAGRAM_ATTRIBUTES;

#endif
