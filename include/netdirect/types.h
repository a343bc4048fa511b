/* The Win32 scalar and socket types that the interfaces use, at their Windows widths. */
#ifndef NETDIRECT_TYPES_H
#define NETDIRECT_TYPES_H

#include <netdirect/linkage.h>
#include <stddef.h>
#include <stdint.h>

/* Found only with the porting kit. */
#if __has_include(<ndkit/in_addr.h>)
#include <ndkit/in_addr.h>
#endif

#include <netinet/in.h>
#include <sys/socket.h>

/* 64-bit targets have one calling convention. */
#define WINAPI
#define CALLBACK

#define VOID void
#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

typedef uint8_t UINT8, UCHAR, BYTE;
typedef uint16_t UINT16, USHORT, WORD;
/* ULONG and LONG are 32 bits wide, unlike Linux's long. */
typedef uint32_t UINT32, UINT, ULONG, DWORD;
typedef int32_t INT, LONG, BOOL, HRESULT;
typedef uint64_t UINT64, ULONGLONG;
typedef size_t SIZE_T;
typedef uintptr_t ULONG_PTR, KAFFINITY;
typedef void *HANDLE, *LPVOID, *PVOID;

/* ND_PENDING and ND_TIMEOUT pass SUCCEEDED(). */
#define SUCCEEDED(status) ((HRESULT)(status) >= 0)
#define FAILED(status) ((HRESULT)(status) < 0)

typedef struct sockaddr SOCKADDR;
typedef struct sockaddr_in SOCKADDR_IN;
typedef struct sockaddr_in6 SOCKADDR_IN6;

typedef struct _SOCKET_ADDRESS {
	SOCKADDR *lpSockaddr;
	INT iSockaddrLength;
} SOCKET_ADDRESS;

typedef struct _SOCKET_ADDRESS_LIST {
	INT iAddressCount;
	SOCKET_ADDRESS Address[1]; /* iAddressCount entries, then the addresses they point to */
} SOCKET_ADDRESS_LIST;

#endif
