/* Winsock's additions to libc's sockets, and its catalogue of providers. */
#ifndef NDKIT_SOCKETS_H
#define NDKIT_SOCKETS_H

#include "base.h"

NETDIRECT_BEGIN_C

/* A descriptor, for the calls of <sys/socket.h>. */
typedef int SOCKET;
#define INVALID_SOCKET (-1)
#define SOCKET_ERROR (-1)
#define SD_RECEIVE SHUT_RD
#define SD_SEND SHUT_WR
#define SD_BOTH SHUT_RDWR

typedef sa_family_t ADDRESS_FAMILY;
typedef struct in_addr IN_ADDR, *PIN_ADDR;
typedef struct in6_addr IN6_ADDR, *PIN6_ADDR;
typedef struct sockaddr_storage SOCKADDR_STORAGE, *PSOCKADDR_STORAGE;
typedef struct addrinfo ADDRINFOA, *PADDRINFOA;
typedef SOCKADDR *PSOCKADDR, *LPSOCKADDR;
typedef SOCKADDR_IN *PSOCKADDR_IN, *LPSOCKADDR_IN;
typedef SOCKADDR_IN6 *PSOCKADDR_IN6, *LPSOCKADDR_IN6;
typedef SOCKET_ADDRESS *PSOCKET_ADDRESS, *LPSOCKET_ADDRESS;
typedef SOCKET_ADDRESS_LIST *PSOCKET_ADDRESS_LIST, *LPSOCKET_ADDRESS_LIST;
typedef OVERLAPPED WSAOVERLAPPED, *LPWSAOVERLAPPED;
typedef void (*LPWSAOVERLAPPED_COMPLETION_ROUTINE)(DWORD, DWORD, OVERLAPPED *, DWORD);

typedef union _SOCKADDR_INET {
	SOCKADDR_IN Ipv4;
	SOCKADDR_IN6 Ipv6;
	ADDRESS_FAMILY si_family;
} SOCKADDR_INET, *PSOCKADDR_INET;

typedef struct WSAData {
	WORD wVersion;
	WORD wHighVersion;
	USHORT iMaxSockets;
	USHORT iMaxUdpDg;
	char *lpVendorInfo;
	char szDescription[257];
	char szSystemStatus[129];
} WSADATA, *LPWSADATA;

#define XP1_CONNECTIONLESS 0x01U
#define XP1_GUARANTEED_DELIVERY 0x02U
#define XP1_GUARANTEED_ORDER 0x04U
#define XP1_MESSAGE_ORIENTED 0x08U
#define XP1_CONNECT_DATA 0x80U
#define PFL_HIDDEN 0x04U
#define PFL_NETWORKDIRECT_PROVIDER 0x10U
#define BASE_PROTOCOL 1
#define MAX_PROTOCOL_CHAIN 7
#define WSAPROTOCOL_LEN 255

typedef struct _WSAPROTOCOLCHAIN {
	int ChainLen;
	DWORD ChainEntries[MAX_PROTOCOL_CHAIN];
} WSAPROTOCOLCHAIN;

typedef struct _WSAPROTOCOL_INFOW {
	DWORD dwServiceFlags1;
	DWORD dwServiceFlags2;
	DWORD dwServiceFlags3;
	DWORD dwServiceFlags4;
	DWORD dwProviderFlags;
	GUID ProviderId;
	DWORD dwCatalogEntryId;
	WSAPROTOCOLCHAIN ProtocolChain;
	int iVersion;
	int iAddressFamily;
	int iMaxSockAddr;
	int iMinSockAddr;
	int iSocketType;
	int iProtocol;
	int iProtocolMaxOffset;
	int iNetworkByteOrder;
	int iSecurityScheme;
	DWORD dwMessageSize;
	DWORD dwProviderReserved;
	WCHAR szProtocol[WSAPROTOCOL_LEN + 1];
} WSAPROTOCOL_INFOW, *LPWSAPROTOCOL_INFOW, WSAPROTOCOL_INFO, *LPWSAPROTOCOL_INFO;

/* Calls are counted, but nothing here depends on them. */
NETDIRECT_FUNCTION(int, WSAStartup, WORD version, WSADATA *data);
NETDIRECT_FUNCTION(int, WSACleanup, void);

/* This one translates errno, for code without the kit's socket calls. <windows.h> replaces it. */
NETDIRECT_FUNCTION(int, WSAGetLastError, void);
NETDIRECT_FUNCTION(void, WSASetLastError, int error);
NETDIRECT_FUNCTION(int, closesocket, SOCKET descriptor);

/* The forms are a.b.c.d[:port], x::y[%scope] and [x::y[%scope]][:port]. */
NETDIRECT_FUNCTION(INT, WSAStringToAddressA, LPCSTR text, INT family, const void *protocol,
		   SOCKADDR *address, INT *size);
NETDIRECT_FUNCTION(INT, WSAStringToAddressW, LPCWSTR text, INT family, const void *protocol,
		   SOCKADDR *address, INT *size);
NETDIRECT_FUNCTION(INT, WSAAddressToStringA, const SOCKADDR *address, DWORD size,
		   const void *protocol, LPSTR text, DWORD *length);
NETDIRECT_FUNCTION(INT, WSAAddressToStringW, const SOCKADDR *address, DWORD size,
		   const void *protocol, LPWSTR text, DWORD *length);
#define WSAStringToAddress(text, ...) \
	NETDIRECT_BY_WIDTH(WSAStringToAddress, text)(text, __VA_ARGS__)
#define WSAAddressToString(address, size, protocol, text, length) \
	NETDIRECT_BY_WIDTH(WSAAddressToString, text)(address, size, protocol, text, length)

#define SIO_ROUTING_INTERFACE_QUERY 0xC8000014U

/* Knows the code above, without an OVERLAPPED. Anything else is WSAEOPNOTSUPP. */
NETDIRECT_FUNCTION(int, WSAIoctl, SOCKET descriptor, DWORD code, const void *input,
		   DWORD input_size, void *output, DWORD output_size, DWORD *returned,
		   OVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine);

/* The catalogue holds this library's ND v2 provider and then its v1, each for IPv4 and IPv6. */
NETDIRECT_FUNCTION(int, WSCEnumProtocols, const INT *protocols, WSAPROTOCOL_INFOW *entries,
		   DWORD *size, INT *error);
NETDIRECT_FUNCTION(int, WSCGetProviderPath, const GUID *provider, WCHAR *path, INT *length,
		   INT *error);

static inline UINT64 htonll(UINT64 value)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(value) : value;
}

static inline UINT64 ntohll(UINT64 value)
{
	return htonll(value);
}

NETDIRECT_END_C

#endif
