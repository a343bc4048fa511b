/* The IP Helper calls that list local addresses, which WinVerbs has no call for. */
#ifndef NDKIT_IPHLPAPI_H
#define NDKIT_IPHLPAPI_H

#include "windows.h"

NETDIRECT_BEGIN_C

/* The structures have only those of Windows' fields that Linux can fill. */

typedef struct _MIB_IPADDRROW {
	DWORD dwAddr; /* in network order, as is the mask */
	DWORD dwIndex;
	DWORD dwMask;
} MIB_IPADDRROW, *PMIB_IPADDRROW;

typedef struct _MIB_IPADDRTABLE {
	DWORD dwNumEntries;
	MIB_IPADDRROW table[1]; /* dwNumEntries rows */
} MIB_IPADDRTABLE, *PMIB_IPADDRTABLE;

/* The IPv4 addresses. ERROR_INSUFFICIENT_BUFFER gives the size needed. */
NETDIRECT_FUNCTION(DWORD, GetIpAddrTable, MIB_IPADDRTABLE *table, ULONG *size, BOOL sorted);

/* Only unicast addresses are ever listed, so only the first has an effect. */
#define GAA_FLAG_SKIP_UNICAST 0x01U
#define GAA_FLAG_SKIP_ANYCAST 0x02U
#define GAA_FLAG_SKIP_MULTICAST 0x04U
#define GAA_FLAG_SKIP_DNS_SERVER 0x08U
#define GAA_FLAG_INCLUDE_PREFIX 0x10U
#define GAA_FLAG_SKIP_FRIENDLY_NAME 0x20U

#define IF_TYPE_OTHER 1U
#define IF_TYPE_ETHERNET_CSMACD 6U
#define IF_TYPE_SOFTWARE_LOOPBACK 24U

#define MAX_ADAPTER_ADDRESS_LENGTH 8

typedef enum {
	IfOperStatusUp = 1,
	IfOperStatusDown
} IF_OPER_STATUS;

typedef ULONG NET_IFINDEX, IF_INDEX, IFTYPE;

typedef union _NET_LUID {
	ULONG64 Value;
} NET_LUID, *PNET_LUID, IF_LUID;

typedef struct _IP_ADAPTER_UNICAST_ADDRESS {
	struct _IP_ADAPTER_UNICAST_ADDRESS *Next;
	SOCKET_ADDRESS Address;
	UINT8 OnLinkPrefixLength;
} IP_ADAPTER_UNICAST_ADDRESS, *PIP_ADAPTER_UNICAST_ADDRESS;

typedef struct _IP_ADAPTER_ADDRESSES {
	DWORD IfIndex;
	struct _IP_ADAPTER_ADDRESSES *Next;
	PCHAR AdapterName; /* this and the two wide names are all the interface's name */
	IP_ADAPTER_UNICAST_ADDRESS *FirstUnicastAddress;
	PWCHAR Description;
	PWCHAR FriendlyName;
	BYTE PhysicalAddress[MAX_ADAPTER_ADDRESS_LENGTH]; /* for InfiniBand, the port's GUID */
	ULONG PhysicalAddressLength;
	ULONG Mtu;
	ULONG IfType;
	IF_OPER_STATUS OperStatus;
	DWORD Ipv6IfIndex;
} IP_ADAPTER_ADDRESSES, *PIP_ADAPTER_ADDRESSES;

/* Each interface, with its addresses of the family. ERROR_BUFFER_OVERFLOW gives the size needed. */
NETDIRECT_FUNCTION(ULONG, GetAdaptersAddresses, ULONG family, ULONG flags, void *reserved,
		   IP_ADAPTER_ADDRESSES *adapters, ULONG *size);

NETDIRECT_END_C

#endif
