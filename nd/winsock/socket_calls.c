/*
 * libc's socket calls, with Winsock's behaviour. The kit's <sys/socket.h> binds a program's calls
 * to these. Each also leaves errno as libc does.
 */
#include "nd/winsock/socket_calls.h"

#include "include/win32/ndkit/socket_calls.h"
#include "include/win32/ndkit/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#define MS_PER_S 1000
#define US_PER_MS 1000

static int report_error(int result)
{
	if (result < 0)
		SetLastError(winsock_error_of(errno));
	return result;
}

/* When a blocking socket times out, Linux sets the errno of a call that would block. */
static bool timed_out(int descriptor, int number)
{
	return errno == number && !(fcntl(descriptor, F_GETFL) & O_NONBLOCK);
}

/* Linux has EPIPE for three states that Winsock tells apart. */
static DWORD why_sending_ended(int descriptor)
{
	struct pollfd state = { .fd = descriptor, .events = POLLRDHUP };

	poll(&state, 1, 0);
	errno = EPIPE;
	if (!(state.revents & POLLHUP))
		return WSAESHUTDOWN;
	return state.revents & POLLRDHUP ? WSAECONNRESET : WSAENOTCONN;
}

DWORD socket_transfer_error(int descriptor, int number)
{
	return number == EPIPE ? why_sending_ended(descriptor) : winsock_error_of(number);
}

static ssize_t report_transfer(ssize_t result, int descriptor, int flags)
{
	if (result >= 0)
		return result;
	if (!(flags & MSG_DONTWAIT) && timed_out(descriptor, EAGAIN))
		SetLastError(WSAETIMEDOUT);
	else
		SetLastError(socket_transfer_error(descriptor, errno));
	return result;
}

/*
 * This records a call that may block. A shutdown would end it, but would also end the socket for a
 * process that shares it. So closesocket shuts a socket down only if such a call is in progress.
 */
struct blocking_call {
	struct key_queue_entry by_descriptor;
	bool was_closed;
};

/* The sync lock covers these. */
static struct key_queues blocking_calls;
static uint32_t blocking_calls_fork_depth;

static void lock_blocking_calls(void)
{
	sync_lock();
	if (blocking_calls_fork_depth != sync_fork_depth())
		key_queues_forget(&blocking_calls);
	blocking_calls_fork_depth = sync_fork_depth();
}

static void end_blocking_call(void *context)
{
	struct blocking_call *call = context;
	const int number = errno;

	lock_blocking_calls();
	key_queue_remove(&blocking_calls, &call->by_descriptor);
	sync_unlock();
	errno = number;
}

void socket_interrupt_calls(int descriptor)
{
	lock_blocking_calls();
	for (struct key_queue_entry *entry =
		     key_queue_first(&blocking_calls, (void *)(intptr_t)descriptor);
	     entry; entry = key_queue_next(entry)) {
		container_of(entry, struct blocking_call, by_descriptor)->was_closed = true;
		shutdown(descriptor, SHUT_RD);
	}
	sync_unlock();
}

/* Runs `attempt`. If it got nothing because the socket was closed, the errno is `interruption`. */
static ssize_t
run_blocking_call(ssize_t (*attempt)(int descriptor, struct msghdr *message, int flags),
		  int descriptor, struct msghdr *message, int flags, int interruption)
{
	struct blocking_call call = { .was_closed = false };
	volatile ssize_t result;

	lock_blocking_calls();
	key_queue_append(&blocking_calls, &call.by_descriptor, (void *)(intptr_t)descriptor);
	sync_unlock();
	pthread_cleanup_push(end_blocking_call, &call);
	result = attempt(descriptor, message, flags);
	pthread_cleanup_pop(true);
	if (result > 0 || !call.was_closed)
		return result;
	errno = interruption;
	return -1;
}

int netdirect_socket(int family, int type, int protocol)
{
	return report_error(socket(family, type, protocol));
}

/* Only a listener's port can be reused this way. Two UDP sockets would both get theirs. */
static bool allow_reuse(int descriptor)
{
	int type = 0;
	socklen_t size = sizeof(type);

	return !getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) && type == SOCK_STREAM &&
	       !setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
}

/*
 * On Windows a server can start again while its old connections are in TIME_WAIT. Linux allows that
 * if the old listener and the new one both have SO_REUSEADDR.
 */
int netdirect_bind(int descriptor, const struct sockaddr *address, socklen_t size)
{
	int result = bind(descriptor, address, size);

	if (result && errno == EADDRINUSE && allow_reuse(descriptor))
		result = bind(descriptor, address, size);
	return report_error(result);
}

int netdirect_listen(int descriptor, int backlog)
{
	allow_reuse(descriptor);
	return report_error(listen(descriptor, backlog));
}

/* Linux applies SO_RCVTIMEO to accept and SO_SNDTIMEO to connect, and Winsock does neither. */
static ssize_t accept_with_no_timeout(int descriptor, struct msghdr *peer, int flags)
{
	int result;

	do
		result = accept4(descriptor, peer->msg_name,
				 peer->msg_name ? &peer->msg_namelen : NULL, flags);
	while (result < 0 && timed_out(descriptor, EAGAIN));
	return result;
}

int netdirect_accept4(int descriptor, struct sockaddr *address, socklen_t *size, int flags)
{
	struct msghdr peer = { .msg_name = size ? address : NULL, .msg_namelen = size ? *size : 0 };
	const int result =
		(int)run_blocking_call(accept_with_no_timeout, descriptor, &peer, flags, EINTR);

	if (size)
		*size = peer.msg_namelen;
	return report_error(result);
}

int netdirect_accept(int descriptor, struct sockaddr *address, socklen_t *size)
{
	return netdirect_accept4(descriptor, address, size, 0);
}

int netdirect_connect(int descriptor, const struct sockaddr *address, socklen_t size)
{
	int result;

	do
		result = connect(descriptor, address, size);
	while (result < 0 &&
	       (timed_out(descriptor, EINPROGRESS) || timed_out(descriptor, EALREADY)));
	return report_error(result);
}

int netdirect_shutdown(int descriptor, int how)
{
	return report_error(shutdown(descriptor, how));
}

int netdirect_getsockname(int descriptor, struct sockaddr *address, socklen_t *size)
{
	return report_error(getsockname(descriptor, address, size));
}

int netdirect_getpeername(int descriptor, struct sockaddr *address, socklen_t *size)
{
	return report_error(getpeername(descriptor, address, size));
}

ssize_t netdirect_sendto(int descriptor, const void *buffer, size_t size, int flags,
			 const struct sockaddr *to, socklen_t to_size)
{
	return report_transfer(sendto(descriptor, buffer, size, flags | MSG_NOSIGNAL, to, to_size),
			       descriptor, flags);
}

ssize_t netdirect_send(int descriptor, const void *buffer, size_t size, int flags)
{
	return report_transfer(send(descriptor, buffer, size, flags | MSG_NOSIGNAL), descriptor,
			       flags);
}

ssize_t netdirect_sendmsg(int descriptor, const struct msghdr *message, int flags)
{
	return report_transfer(sendmsg(descriptor, message, flags | MSG_NOSIGNAL), descriptor,
			       flags);
}

ssize_t netdirect_recvmsg(int descriptor, struct msghdr *message, int flags)
{
	return report_transfer(run_blocking_call(recvmsg, descriptor, message, flags, ECONNABORTED),
			       descriptor, flags);
}

ssize_t netdirect_recvfrom(int descriptor, void *buffer, size_t size, int flags,
			   struct sockaddr *from, socklen_t *from_size)
{
	struct iovec piece = { buffer, size };
	struct msghdr message = { .msg_name = from_size ? from : NULL,
				  .msg_namelen = from_size ? *from_size : 0,
				  .msg_iov = &piece,
				  .msg_iovlen = 1 };
	const ssize_t result = netdirect_recvmsg(descriptor, &message, flags);

	if (message.msg_name && from_size)
		*from_size = message.msg_namelen;
	return result;
}

ssize_t netdirect_recv(int descriptor, void *buffer, size_t size, int flags)
{
	return netdirect_recvfrom(descriptor, buffer, size, flags, NULL, NULL);
}

static bool is_timeout(int level, int option)
{
	return level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO);
}

/* Winsock takes a bool or a char for these options, where Linux wants an int. */
static bool is_switch(int level, int option)
{
	if (level == IPPROTO_TCP)
		return option == TCP_NODELAY;
	return level == SOL_SOCKET && (option == SO_KEEPALIVE || option == SO_REUSEADDR ||
				       option == SO_BROADCAST || option == SO_OOBINLINE);
}

int netdirect_setsockopt(int descriptor, int level, int option, const void *value, socklen_t size)
{
	if (level == SOL_SOCKET &&
	    (option == SO_EXCLUSIVEADDRUSE || option == SO_UPDATE_ACCEPT_CONTEXT ||
	     option == SO_UPDATE_CONNECT_CONTEXT))
		return report_error(getsockopt(descriptor, level, SO_TYPE, &(int){ 0 },
					       &(socklen_t){ sizeof(int) }));
	if (value && size == sizeof(DWORD) && is_timeout(level, option)) {
		DWORD ms;

		memcpy(&ms, value, sizeof(ms));

		const struct timeval time = { ms / MS_PER_S,
					      (suseconds_t)(ms % MS_PER_S) * US_PER_MS };
		return report_error(setsockopt(descriptor, level, option, &time, sizeof(time)));
	}
	if (value && size == 1 && is_switch(level, option)) {
		const int is_on = *(const char *)value != 0;

		return report_error(setsockopt(descriptor, level, option, &is_on, sizeof(is_on)));
	}
	return report_error(setsockopt(descriptor, level, option, value, size));
}

static int get_timeout(int descriptor, int option, void *value)
{
	struct timeval time;
	socklen_t size = sizeof(time);

	if (getsockopt(descriptor, SOL_SOCKET, option, &time, &size))
		return -1;

	const DWORD ms = saturate_u32((size_t)(time.tv_sec * MS_PER_S + time.tv_usec / US_PER_MS));
	memcpy(value, &ms, sizeof(ms));
	return 0;
}

int netdirect_getsockopt(int descriptor, int level, int option, void *value, socklen_t *size)
{
	const bool is_32_bits = value && size && *size == sizeof(DWORD);
	int number = 0;

	if (is_32_bits && is_timeout(level, option))
		return report_error(get_timeout(descriptor, option, value));

	const int result = report_error(getsockopt(descriptor, level, option, value, size));
	if (!result && is_32_bits && level == SOL_SOCKET && option == SO_ERROR)
		memcpy(&number, value, sizeof(number));
	if (number)
		memcpy(value, &(DWORD){ winsock_error_of(number) }, sizeof(DWORD));
	return result;
}

SOCKET WSASocketW(int family, int type, int protocol, const void *info, UINT group, DWORD flags)
{
	if (!info && !group)
		return netdirect_socket(
			family, type | (flags & WSA_FLAG_NO_HANDLE_INHERIT ? SOCK_CLOEXEC : 0),
			protocol);
	SetLastError(WSAEINVAL);
	return INVALID_SOCKET;
}

int WSAPoll(WSAPOLLFD *sockets, ULONG count, INT milliseconds)
{
	return report_error(poll(sockets, count, milliseconds));
}

int netdirect_ioctlsocket(SOCKET descriptor, long command, void *value, size_t size)
{
	const bool is_long = size == sizeof(unsigned long);
	int number = 0;

	if (!value || (command != FIONBIO && command != FIONREAD)) {
		SetLastError(value ? WSAEOPNOTSUPP : WSAEFAULT);
		return SOCKET_ERROR;
	}
	if (command == FIONBIO)
		number = is_long ? *(unsigned long *)value != 0 : *(ULONG *)value != 0;
	if (ioctl(descriptor, (unsigned long)command, &number))
		return report_error(-1);
	if (command == FIONREAD && is_long)
		*(unsigned long *)value = (unsigned long)number;
	else if (command == FIONREAD)
		*(ULONG *)value = (ULONG)number;
	return 0;
}
