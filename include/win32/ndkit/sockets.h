/* Winsock's additions to libc's sockets, and its catalogue of providers. */
#ifndef NDKIT_SOCKETS_H
#define NDKIT_SOCKETS_H

#include "base.h"

#include <asm/ioctls.h>
#include <netdb.h>
#include <poll.h>

NETDIRECT_BEGIN_C

/* A descriptor, for the calls of <sys/socket.h>. */
typedef int SOCKET;
#define INVALID_SOCKET (-1)
#define SOCKET_ERROR (-1)
#define SD_RECEIVE SHUT_RD
#define SD_SEND SHUT_WR
#define SD_BOTH SHUT_RDWR
#define TCP_NODELAY 1

/* Linux needs none of these options, and setsockopt accepts them. */
#define SO_EXCLUSIVEADDRUSE (-5)
#define SO_UPDATE_ACCEPT_CONTEXT 0x700B
#define SO_UPDATE_CONNECT_CONTEXT 0x7010

typedef sa_family_t ADDRESS_FAMILY;
typedef struct in_addr IN_ADDR, *PIN_ADDR;
typedef struct in6_addr IN6_ADDR, *PIN6_ADDR;
typedef struct sockaddr_storage SOCKADDR_STORAGE, *PSOCKADDR_STORAGE;
typedef struct addrinfo ADDRINFOA, *PADDRINFOA;
typedef struct linger LINGER;
typedef struct pollfd WSAPOLLFD, *PWSAPOLLFD, *LPWSAPOLLFD;
typedef struct timeval TIMEVAL, *PTIMEVAL;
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

#define WSA_FLAG_OVERLAPPED 0x01U
#define WSA_FLAG_NO_HANDLE_INHERIT 0x80U

/* Every socket can be overlapped. `info` must be NULL. */
NETDIRECT_FUNCTION(SOCKET, WSASocketW, int family, int type, int protocol, const void *info,
		   UINT group, DWORD flags);
#define WSASocketA WSASocketW
#define WSASocket WSASocketW

/* It also cancels the socket's requests, and ends other threads' calls of accept and recv. */
NETDIRECT_FUNCTION(int, closesocket, SOCKET descriptor);
NETDIRECT_FUNCTION(int, WSAPoll, WSAPOLLFD *sockets, ULONG count, INT milliseconds);

/* Takes FIONBIO and FIONREAD. Programs pass a u_long or a ULONG, which differ in size here. */
NETDIRECT_API int netdirect_ioctlsocket(SOCKET descriptor, long command, void *value, size_t size);
#define ioctlsocket(descriptor, command, value) \
	netdirect_ioctlsocket(descriptor, command, value, sizeof(*(value)))

/* Winsock declares this, and <unistd.h> would bring many other names with it. */
int gethostname(char *name, size_t size) __THROW; /* NOLINT(readability-*) */

NETDIRECT_FUNCTION(INT, InetPtonA, INT family, LPCSTR text, void *address);
NETDIRECT_FUNCTION(INT, InetPtonW, INT family, LPCWSTR text, void *address);
NETDIRECT_FUNCTION(LPCSTR, InetNtopA, INT family, const void *address, LPSTR text, size_t size);
NETDIRECT_FUNCTION(LPCWSTR, InetNtopW, INT family, const void *address, LPWSTR text, size_t size);
#define InetPton(family, text, address) NETDIRECT_BY_WIDTH(InetPton, text)(family, text, address)
#define InetNtop(family, address, text, size) \
	NETDIRECT_BY_WIDTH(InetNtop, text)(family, address, text, size)

typedef struct addrinfoW {
	int ai_flags;
	int ai_family;
	int ai_socktype;
	int ai_protocol;
	size_t ai_addrlen;
	WCHAR *ai_canonname;
	SOCKADDR *ai_addr;
	struct addrinfoW *ai_next;
} ADDRINFOW, *PADDRINFOW;
typedef NETDIRECT_T(ADDRINFOA, ADDRINFOW) ADDRINFOT;
typedef ADDRINFOT *PADDRINFOT;
typedef ADDRINFOA ADDRINFO, *LPADDRINFO;

/* These return WSA codes, such as WSAHOST_NOT_FOUND. getaddrinfo is libc's, with its EAI codes. */
NETDIRECT_FUNCTION(INT, GetAddrInfoA, LPCSTR node, LPCSTR service, const ADDRINFOA *hints,
		   ADDRINFOA **list);
NETDIRECT_FUNCTION(INT, GetAddrInfoW, LPCWSTR node, LPCWSTR service, const ADDRINFOW *hints,
		   ADDRINFOW **list);
NETDIRECT_FUNCTION(void, FreeAddrInfoA, ADDRINFOA *list);
NETDIRECT_FUNCTION(void, FreeAddrInfoW, ADDRINFOW *list);
#define GetAddrInfo(node, service, hints, list) \
	NETDIRECT_BY_WIDTH(GetAddrInfo, (*(list))->ai_canonname)(node, service, hints, list)
#define FreeAddrInfo(list) NETDIRECT_BY_WIDTH(FreeAddrInfo, (list)->ai_canonname)(list)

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

#define SIO_GET_EXTENSION_FUNCTION_POINTER 0xC8000006U
#define SIO_ROUTING_INTERFACE_QUERY 0xC8000014U

/* Knows the two codes above, without an OVERLAPPED. Anything else is WSAEOPNOTSUPP. */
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

#ifdef __cplusplus
/* On Windows the length of an address or an option is an int. These forms match only `int *`. */
extern "C++" {
#include <type_traits>

#define NETDIRECT_INT_LENGTH \
	template <class Int, class = typename std::enable_if<std::is_same<Int, int>::value>::type>
#define NETDIRECT_ADDRESS_FORM(name) \
	NETDIRECT_INT_LENGTH inline int name(SOCKET descriptor, SOCKADDR *address, Int *size) \
	{ \
		return name(descriptor, address, reinterpret_cast<socklen_t *>(size)); \
	}
NETDIRECT_ADDRESS_FORM(accept)
NETDIRECT_ADDRESS_FORM(getpeername)
NETDIRECT_ADDRESS_FORM(getsockname)

NETDIRECT_INT_LENGTH inline int getsockopt(SOCKET descriptor, int level, int option, void *value,
					   Int *size)
{
	return getsockopt(descriptor, level, option, value, reinterpret_cast<socklen_t *>(size));
}

NETDIRECT_INT_LENGTH inline int recvfrom(SOCKET descriptor, void *buffer, size_t size, int flags,
					 SOCKADDR *from, Int *from_size)
{
	return static_cast<int>(recvfrom(descriptor, buffer, size, flags, from,
					 reinterpret_cast<socklen_t *>(from_size)));
}
}
#endif

#endif
