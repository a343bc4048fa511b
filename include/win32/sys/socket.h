/*
 * libc's header, with its socket calls bound to the library's, which behave as Winsock's do: they
 * leave a code for WSAGetLastError, raise no SIGPIPE, and take time-outs in milliseconds.
 *
 * Only the symbols change. Macros would also rename the program's members called `send` or `bind`.
 */
#ifndef NDKIT_SYS_SOCKET_H
#define NDKIT_SYS_SOCKET_H

#pragma GCC system_header

#pragma redefine_extname accept netdirect_accept
#pragma redefine_extname accept4 netdirect_accept4
#pragma redefine_extname bind netdirect_bind
#pragma redefine_extname connect netdirect_connect
#pragma redefine_extname getpeername netdirect_getpeername
#pragma redefine_extname getsockname netdirect_getsockname
#pragma redefine_extname getsockopt netdirect_getsockopt
#pragma redefine_extname listen netdirect_listen
#pragma redefine_extname recvmsg netdirect_recvmsg
#pragma redefine_extname select netdirect_select
#pragma redefine_extname send netdirect_send
#pragma redefine_extname sendmsg netdirect_sendmsg
#pragma redefine_extname sendto netdirect_sendto
#pragma redefine_extname setsockopt netdirect_setsockopt
#pragma redefine_extname shutdown netdirect_shutdown
#pragma redefine_extname socket netdirect_socket

/* _FORTIFY_SOURCE defines these two inline, with calls that the pragma does not reach. */
#define recv netdirect_libc_recv
#define recvfrom netdirect_libc_recvfrom
#include_next <sys/socket.h>
#undef recv
#undef recvfrom

#include <sys/select.h>

__BEGIN_DECLS
#ifndef __clang__
/* <stdlib.h> may have declared it already, and g++ then ignores the pragma. */
int select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
	   struct timeval *timeout) __asm__("netdirect_select");
#endif
ssize_t recv(int descriptor, void *buffer, size_t size, int flags) __asm__("netdirect_recv");
ssize_t recvfrom(int descriptor, void *buffer, size_t size, int flags, __SOCKADDR_ARG from,
		 socklen_t *from_size) __asm__("netdirect_recvfrom");
__END_DECLS

#endif
