/* TCP sockets on loopback, for the tests of Winsock. */
#ifndef TESTS_WIN32_LOOPBACK_H
#define TESTS_WIN32_LOOPBACK_H

#include "kit.h"

/* This is the address of the latest bound_socket. */
static SOCKADDR_IN address;

static inline SOCKET bound_socket(void)
{
	const SOCKET bound = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	address = (SOCKADDR_IN){ .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	ck_assert_int_eq(bind(bound, (SOCKADDR *)&address, size), 0);
	ck_assert_int_eq(getsockname(bound, (SOCKADDR *)&address, &size), 0);
	return bound;
}

static inline int start_connect(SOCKET requester)
{
	return connect(requester, (SOCKADDR *)&address, sizeof(address));
}

static inline void connect_pair(SOCKET ends[2])
{
	const SOCKET any_listener = bound_socket();

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert(listen(any_listener, 1) == 0 && start_connect(ends[0]) == 0);
	ends[1] = accept(any_listener, NULL, NULL);
	ck_assert(ends[1] != INVALID_SOCKET && closesocket(any_listener) == 0);
}

static inline void set_nonblocking(SOCKET end)
{
	u_long on = 1;

	ck_assert_int_eq(ioctlsocket(end, FIONBIO, &on), 0);
}

/* Closes the socket so that its peer gets a reset. */
static inline void abort_socket(SOCKET end)
{
	const LINGER at_once = { 1, 0 };

	ck_assert_int_eq(
		setsockopt(end, SOL_SOCKET, SO_LINGER, (const char *)&at_once, sizeof(at_once)), 0);
	ck_assert_int_eq(closesocket(end), 0);
}

#endif
