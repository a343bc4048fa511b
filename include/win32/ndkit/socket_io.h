/*
 * Winsock's calls that can be overlapped. `(HANDLE)socket` can be tied to a completion port. A
 * completion routine would be an APC, and gives WSAEOPNOTSUPP.
 */
#ifndef NDKIT_SOCKET_IO_H
#define NDKIT_SOCKET_IO_H

#include "sockets.h"

NETDIRECT_BEGIN_C

typedef struct _WSABUF {
	ULONG len;
	CHAR *buf;
} WSABUF, *LPWSABUF;

/* A send ends when the kernel has all of it. Each call takes up to 1,024 buffers. */
NETDIRECT_FUNCTION(int, WSASend, SOCKET descriptor, const WSABUF *buffers, DWORD count, DWORD *sent,
		   DWORD flags, OVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine);
NETDIRECT_FUNCTION(int, WSARecv, SOCKET descriptor, const WSABUF *buffers, DWORD count,
		   DWORD *received, DWORD *flags, OVERLAPPED *overlapped,
		   LPWSAOVERLAPPED_COMPLETION_ROUTINE routine);
NETDIRECT_FUNCTION(BOOL, WSAGetOverlappedResult, SOCKET descriptor, OVERLAPPED *overlapped,
		   DWORD *bytes, BOOL wait, DWORD *flags);

/* The connection takes the number and the port of `accepted`, and the listener's options. */
NETDIRECT_FUNCTION(BOOL, AcceptEx, SOCKET listener, SOCKET accepted, void *buffer, DWORD data_size,
		   DWORD local_size, DWORD remote_size, DWORD *received, OVERLAPPED *overlapped);
NETDIRECT_FUNCTION(void, GetAcceptExSockaddrs, void *buffer, DWORD data_size, DWORD local_size,
		   DWORD remote_size, SOCKADDR **local, INT *local_length, SOCKADDR **remote,
		   INT *remote_length);

/* WSAIoctl gives these three for SIO_GET_EXTENSION_FUNCTION_POINTER. */
typedef __typeof__(&AcceptEx) LPFN_ACCEPTEX;
typedef __typeof__(&GetAcceptExSockaddrs) LPFN_GETACCEPTEXSOCKADDRS;
typedef BOOL (*LPFN_CONNECTEX)(SOCKET descriptor, const SOCKADDR *address, int size, void *data,
			       DWORD data_size, DWORD *sent, OVERLAPPED *overlapped);

/* clang-format off */
#define WSAID_ACCEPTEX \
	{ 0xB5367DF1, 0xCBAC, 0x11CF, { 0x95, 0xCA, 0x00, 0x80, 0x5F, 0x48, 0xA1, 0x92 } }
#define WSAID_GETACCEPTEXSOCKADDRS \
	{ 0xB5367DF2, 0xCBAC, 0x11CF, { 0x95, 0xCA, 0x00, 0x80, 0x5F, 0x48, 0xA1, 0x92 } }
#define WSAID_CONNECTEX \
	{ 0x25A207B9, 0xDDF3, 0x4660, { 0x8E, 0xE9, 0x76, 0xE5, 0x8C, 0x74, 0x06, 0x3E } }
/* clang-format on */

typedef HANDLE WSAEVENT;
#define WSA_INVALID_EVENT NULL
#define WSA_INFINITE INFINITE
#define WSA_WAIT_EVENT_0 WAIT_OBJECT_0
#define WSA_WAIT_TIMEOUT WAIT_TIMEOUT
#define WSA_WAIT_FAILED WAIT_FAILED
#define WSACreateEvent() CreateEvent(NULL, TRUE, FALSE, NULL)
#define WSACloseEvent CloseHandle
#define WSASetEvent SetEvent
#define WSAResetEvent ResetEvent
#define WSAWaitForMultipleEvents WaitForMultipleObjectsEx

NETDIRECT_END_C

#endif
