/*
 * libc's socket calls, with Winsock's behaviour. The kit's <sys/socket.h> binds a program's calls
 * to these. Each also leaves errno as libc does.
 */
#include "include/win32/ndkit/socket_calls.h"

#include "compat/win32/error.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#define MS_PER_S 1000
#define US_PER_MS 1000

static DWORD winsock_error_of(int number)
{
	const DWORD code = socket_error_from_errno(number);

	return code ? code : error_from_errno(number);
}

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

static ssize_t report_transfer(ssize_t result, int descriptor, int flags)
{
	if (result >= 0)
		return result;
	if (errno == EPIPE)
		SetLastError(why_sending_ended(descriptor));
	else if (!(flags & MSG_DONTWAIT) && timed_out(descriptor, EAGAIN))
		SetLastError(WSAETIMEDOUT);
	else
		SetLastError(winsock_error_of(errno));
	return result;
}

int netdirect_socket(int family, int type, int protocol)
{
	return report_error(socket(family, type, protocol));
}

int netdirect_bind(int descriptor, const struct sockaddr *address, socklen_t size)
{
	return report_error(bind(descriptor, address, size));
}

int netdirect_listen(int descriptor, int backlog)
{
	return report_error(listen(descriptor, backlog));
}

/* Linux applies SO_RCVTIMEO to accept and SO_SNDTIMEO to connect, and Winsock does neither. */
int netdirect_accept4(int descriptor, struct sockaddr *address, socklen_t *size, int flags)
{
	int result;

	do
		result = accept4(descriptor, address, size, flags);
	while (result < 0 && timed_out(descriptor, EAGAIN));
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

ssize_t netdirect_recvfrom(int descriptor, void *buffer, size_t size, int flags,
			   struct sockaddr *from, socklen_t *from_size)
{
	return report_transfer(recvfrom(descriptor, buffer, size, flags, from, from_size),
			       descriptor, flags);
}

ssize_t netdirect_recv(int descriptor, void *buffer, size_t size, int flags)
{
	return report_transfer(recv(descriptor, buffer, size, flags), descriptor, flags);
}

ssize_t netdirect_recvmsg(int descriptor, struct msghdr *message, int flags)
{
	return report_transfer(recvmsg(descriptor, message, flags), descriptor, flags);
}

/* Winsock's select ignores the count, and never changes the time-out. */
int netdirect_select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
		     const struct timeval *timeout)
{
	struct timeval left = timeout ? *timeout : (struct timeval){ 0 };

	return report_error(select(MAX(count, FD_SETSIZE), readable, writable, exceptional,
				   timeout ? &left : NULL));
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
