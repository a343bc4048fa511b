/* The functions that a program reaches under libc's names, through the kit's <sys/socket.h>. */
#ifndef NDKIT_SOCKET_CALLS_H
#define NDKIT_SOCKET_CALLS_H

#include "base.h"

#include <sys/select.h>

NETDIRECT_BEGIN_C

NETDIRECT_API int netdirect_socket(int family, int type, int protocol);
NETDIRECT_API int netdirect_bind(int descriptor, const struct sockaddr *address, socklen_t size);
NETDIRECT_API int netdirect_listen(int descriptor, int backlog);
NETDIRECT_API int netdirect_accept4(int descriptor, struct sockaddr *address, socklen_t *size,
				    int flags);
NETDIRECT_API int netdirect_accept(int descriptor, struct sockaddr *address, socklen_t *size);
NETDIRECT_API int netdirect_connect(int descriptor, const struct sockaddr *address, socklen_t size);
NETDIRECT_API int netdirect_shutdown(int descriptor, int how);
NETDIRECT_API int netdirect_getsockname(int descriptor, struct sockaddr *address, socklen_t *size);
NETDIRECT_API int netdirect_getpeername(int descriptor, struct sockaddr *address, socklen_t *size);
NETDIRECT_API ssize_t netdirect_sendto(int descriptor, const void *buffer, size_t size, int flags,
				       const struct sockaddr *to, socklen_t to_size);
NETDIRECT_API ssize_t netdirect_send(int descriptor, const void *buffer, size_t size, int flags);
NETDIRECT_API ssize_t netdirect_sendmsg(int descriptor, const struct msghdr *message, int flags);
NETDIRECT_API ssize_t netdirect_recvfrom(int descriptor, void *buffer, size_t size, int flags,
					 struct sockaddr *from, socklen_t *from_size);
NETDIRECT_API ssize_t netdirect_recv(int descriptor, void *buffer, size_t size, int flags);
NETDIRECT_API ssize_t netdirect_recvmsg(int descriptor, struct msghdr *message, int flags);
NETDIRECT_API int netdirect_select(int count, fd_set *readable, fd_set *writable,
				   fd_set *exceptional, const struct timeval *timeout);
NETDIRECT_API int netdirect_setsockopt(int descriptor, int level, int option, const void *value,
				       socklen_t size);
NETDIRECT_API int netdirect_getsockopt(int descriptor, int level, int option, void *value,
				       socklen_t *size);

NETDIRECT_END_C

#endif
