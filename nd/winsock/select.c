/*
 * Winsock's select. It ignores the count and never changes the time-out. It reports a connect that
 * has failed as an exception, where Linux calls that socket writable.
 */
#include "compat/win32/error.h"
#include "include/win32/ndkit/socket_calls.h"

#include <netinet/tcp.h>
#include <poll.h>

enum connect_state {
	NOT_CONNECTING,
	CONNECTING,
	CONNECT_FAILED
};

/* A socket that has never measured a round trip has never been connected. */
static enum connect_state connect_state_of(int descriptor)
{
	struct pollfd events = { .fd = descriptor };
	struct tcp_info info;
	socklen_t size = sizeof(info);

	if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size))
		return NOT_CONNECTING;
	if (info.tcpi_state == TCP_SYN_SENT)
		return CONNECTING;
	return !info.tcpi_rtt && poll(&events, 1, 0) > 0 && events.revents & POLLERR
		       ? CONNECT_FAILED
		       : NOT_CONNECTING;
}

struct sets {
	fd_set readable;
	fd_set writable;
	fd_set exceptional;
};

/* Returns how many sockets are ready, which may be 0 before the time is up. */
static int select_once(const struct sets *asked, struct sets *ready, struct timeval *left,
		       bool *timed_out)
{
	*ready = *asked;
	for (int i = 0; i < FD_SETSIZE; i++) {
		if (FD_ISSET(i, &asked->exceptional) && connect_state_of(i) != NOT_CONNECTING)
			FD_SET(i, &ready->writable);
	}

	int count =
		select(FD_SETSIZE, &ready->readable, &ready->writable, &ready->exceptional, left);
	*timed_out = !count;
	for (int i = 0; count > 0 && i < FD_SETSIZE; i++) {
		if (!FD_ISSET(i, &asked->exceptional) || !FD_ISSET(i, &ready->writable))
			continue;
		if (connect_state_of(i) == CONNECT_FAILED) {
			count -= FD_ISSET(i, &ready->readable);
			FD_CLR(i, &ready->readable);
			FD_CLR(i, &ready->writable);
			FD_SET(i, &ready->exceptional);
		} else if (!FD_ISSET(i, &asked->writable)) {
			count--;
			FD_CLR(i, &ready->writable);
		}
	}
	return count;
}

static int select_as_winsock(fd_set *readable, fd_set *writable, fd_set *exceptional,
			     struct timeval *left)
{
	static const fd_set none;
	const struct sets asked = { readable ? *readable : none, writable ? *writable : none,
				    *exceptional };
	struct sets ready;
	bool timed_out;
	int count;

	do
		count = select_once(&asked, &ready, left, &timed_out);
	while (!count && !timed_out);
	if (count < 0)
		return count;
	if (readable)
		*readable = ready.readable;
	if (writable)
		*writable = ready.writable;
	*exceptional = ready.exceptional;
	return count;
}

/* A count above FD_SETSIZE means sets of the program's own size, which only Linux code has. */
int netdirect_select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
		     const struct timeval *timeout)
{
	struct timeval copy = timeout ? *timeout : (struct timeval){ 0 };
	struct timeval *left = timeout ? &copy : NULL;
	const int result =
		exceptional && count <= FD_SETSIZE
			? select_as_winsock(readable, writable, exceptional, left)
			: select(MAX(count, FD_SETSIZE), readable, writable, exceptional, left);

	if (result < 0)
		SetLastError(winsock_error_of(errno));
	return result;
}
