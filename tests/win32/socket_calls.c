/* libc's socket calls, as the kit gives them. All traffic is on loopback. */
#include "loopback.h"

static void set_timeout(SOCKET end, int option, DWORD ms)
{
	ck_assert_int_eq(setsockopt(end, SOL_SOCKET, option, (const char *)&ms, sizeof(ms)), 0);
}

static DWORD WINAPI connect_later(void *unused)
{
	UNREFERENCED_PARAMETER(unused);
	Sleep(100);
	return (DWORD)start_connect(socket(AF_INET, SOCK_STREAM, 0));
}

TEST(accept_outlasts_the_receive_timeout, "", NULL)
{
	const SOCKET any_listener = bound_socket();

	set_timeout(any_listener, SO_RCVTIMEO, 1);
	ck_assert_int_eq(listen(any_listener, 1), 0);

	HANDLE thread = CreateThread(NULL, 0, connect_later, NULL, 0, NULL);
	ck_assert_int_ne(accept(any_listener, NULL, NULL), INVALID_SOCKET);
	ck_assert(WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && CloseHandle(thread));
}

TEST(options_take_and_give_windows_values, "", NULL)
{
	const SOCKET requester = socket(AF_INET, SOCK_STREAM, 0);
	fd_set writable;
	fd_set failed;
	const char on = 1;
	int value = 0;
	socklen_t size = sizeof(value);

	ck_assert_int_eq(setsockopt(requester, IPPROTO_TCP, TCP_NODELAY, &on, 1), 0);
	ck_assert(!getsockopt(requester, IPPROTO_TCP, TCP_NODELAY, (char *)&value, &size) && value);
	bound_socket();
	size = sizeof(value);
	set_nonblocking(requester);
	expect_socket_error(start_connect(requester), WSAEWOULDBLOCK);
	FD_ZERO(&writable);
	FD_SET(requester, &writable);
	failed = writable;
	ck_assert_int_eq(select(0, NULL, &writable, &failed, &(TIMEVAL){ PATIENCE_MS / 1000, 0 }),
			 1);
	ck_assert(FD_ISSET(requester, &failed) && !FD_ISSET(requester, &writable));
	ck_assert_int_eq(getsockopt(requester, SOL_SOCKET, SO_ERROR, (char *)&value, &size), 0);
	ck_assert_int_eq(value, WSAECONNREFUSED);
}

TEST(select_ignores_its_count_and_keeps_its_timeout, "", NULL)
{
	struct timeval timeout = { PATIENCE_MS / 1000, 0 };
	SOCKET ends[2];
	fd_set readable;

	connect_pair(ends);
	FD_ZERO(&readable);
	FD_SET(ends[1], &readable);
	ck_assert_int_eq(send(ends[0], "x", 1, 0), 1);
	ck_assert_int_eq(select(0, &readable, NULL, NULL, &timeout), 1);
	ck_assert(timeout.tv_sec == PATIENCE_MS / 1000 && !timeout.tv_usec);
}

TEST(a_thread_has_one_last_error, "", NULL)
{
	bound_socket();
	for (int lap = 0; lap < 2; lap++) {
		expect_socket_error(start_connect(socket(AF_INET, SOCK_STREAM, 0)),
				    WSAECONNREFUSED);
		ck_assert_uint_eq(GetLastError(), WSAECONNREFUSED);
		ck_assert(!CloseHandle(MADE_UP_HANDLE));
		ck_assert_int_eq(WSAGetLastError(), ERROR_INVALID_HANDLE);
	}

	/* A call that succeeds may still leave a value in errno. */
	errno = EAGAIN;
	ck_assert_int_eq(WSAGetLastError(), ERROR_INVALID_HANDLE);
}

TEST(a_transfer_fails_with_the_reason, "", NULL)
{
	SOCKET ends[2];
	char byte;

	connect_pair(ends);
	set_timeout(ends[0], SO_RCVTIMEO, 20);
	expect_socket_error(recv(ends[0], &byte, 1, 0), WSAETIMEDOUT);
	set_timeout(ends[0], SO_RCVTIMEO, PATIENCE_MS);
	ck_assert_int_eq(shutdown(ends[1], SD_SEND), 0);
	expect_socket_error(send(ends[1], "x", 1, 0), WSAESHUTDOWN);
	ck_assert_int_eq(recv(ends[0], &byte, 1, 0), 0);
	expect_socket_error(send(bound_socket(), "x", 1, 0),
			    DIFFERS(send, WSAECONNRESET, WSAENOTCONN));
	expect_socket_error(listen(INVALID_SOCKET, 1), WSAENOTSOCK);
}

TEST(a_socket_can_be_asked_without_blocking, "", NULL)
{
	ULONG waiting[2] = { 9, 9 };
	u_long long_waiting = (u_long)-1;
	SOCKET ends[2];
	char byte;

	connect_pair(ends);
	set_nonblocking(ends[1]);
	expect_socket_error(recv(ends[1], &byte, 1, 0), WSAEWOULDBLOCK);
	ck_assert_int_eq(send(ends[0], "abc", 3, 0), 3);
	ck_assert_int_eq(
		WSAPoll(&(WSAPOLLFD){ .fd = ends[1], .events = POLLRDNORM }, 1, PATIENCE_MS), 1);
	ck_assert(!ioctlsocket(ends[1], FIONREAD, waiting) && waiting[0] == 3 && waiting[1] == 9);
	ck_assert(!ioctlsocket(ends[1], FIONREAD, &long_waiting) && long_waiting == 3);
}

TEST(a_connect_that_succeeds_is_no_exception, "", NULL)
{
	const SOCKET requester = WSASocket(AF_INET, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_OVERLAPPED);
	fd_set writable;
	fd_set failed;

	ck_assert_int_eq(listen(bound_socket(), 1), 0);
	set_nonblocking(requester);
	expect_socket_error(start_connect(requester), WSAEWOULDBLOCK);
	FD_ZERO(&writable);
	FD_SET(requester, &writable);
	failed = writable;
	ck_assert_int_eq(select(0, NULL, &writable, &failed, NULL), 1);
	ck_assert(!FD_ISSET(requester, &failed) && FD_ISSET(requester, &writable));
	ck_assert_int_eq(select(0, NULL, NULL, &writable, &(TIMEVAL){ 0, 1000 }), 0);
}

TEST(a_server_can_start_again_at_once_but_not_twice, "", NULL)
{
	const SOCKET again = socket(AF_INET, SOCK_STREAM, 0);
	const BOOL on = TRUE;
	SOCKET ends[2];
	char byte;

	connect_pair(ends);
	ck_assert(!closesocket(ends[1]) && !recv(ends[0], &byte, 1, 0) && !closesocket(ends[0]));
	ck_assert(!setsockopt(socket(AF_INET, SOCK_STREAM, 0), SOL_SOCKET, SO_EXCLUSIVEADDRUSE,
			      (const char *)&on, sizeof(on)));
	ck_assert(!bind(again, (SOCKADDR *)&address, sizeof(address)) && !listen(again, 1));
	expect_socket_error(
		bind(socket(AF_INET, SOCK_STREAM, 0), (SOCKADDR *)&address, sizeof(address)),
		WSAEADDRINUSE);
}

static DWORD WINAPI fail_to_accept(void *listener)
{
	return accept(*(SOCKET *)listener, NULL, NULL) == INVALID_SOCKET;
}

static DWORD WINAPI fail_to_receive(void *end)
{
	char byte;

	return recv(*(SOCKET *)end, &byte, 1, 0) == SOCKET_ERROR;
}

TEST(closing_a_socket_ends_the_calls_that_wait_on_it, "", NULL)
{
	SOCKET listener = bound_socket();
	SOCKET ends[2];
	DWORD failed;

	ck_assert_int_eq(listen(listener, 1), 0);
	connect_pair(ends);

	const HANDLE threads[] = { CreateThread(NULL, 0, fail_to_accept, &listener, 0, NULL),
				   CreateThread(NULL, 0, fail_to_receive, &ends[0], 0, NULL) };
	ck_assert_uint_eq(WaitForMultipleObjects(2, threads, FALSE, 200), WAIT_TIMEOUT);
	ck_assert(!closesocket(listener) && !closesocket(ends[0]));
	ck_assert_uint_eq(WaitForMultipleObjects(2, threads, TRUE, PATIENCE_MS), WAIT_OBJECT_0);
	ck_assert(GetExitCodeThread(threads[0], &failed) && failed);
	ck_assert(GetExitCodeThread(threads[1], &failed) && failed);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <fcntl.h>
#include <signal.h>

static void await_hang_up(SOCKET end)
{
	ck_assert_int_eq(poll(&(struct pollfd){ .fd = end }, 1, PATIENCE_MS), 1);
}

TEST(sending_to_a_closed_peer_fails_and_raises_no_signal, "", NULL)
{
	struct iovec piece = { "x", 1 };
	const struct msghdr message = { .msg_iov = &piece, .msg_iovlen = 1 };
	SOCKET ends[2];

	signal(SIGPIPE, SIG_DFL);
	connect_pair(ends);
	ck_assert_int_eq(shutdown(ends[1], SD_SEND), 0);
	expect_socket_error(send(ends[1], "x", 1, 0), WSAESHUTDOWN);
	closesocket(ends[1]);
	ck_assert_int_eq(send(ends[0], "x", 1, 0), 1);
	await_hang_up(ends[0]);
	expect_socket_error(send(ends[0], "x", 1, 0), WSAECONNRESET);
	expect_socket_error(sendto(ends[0], "x", 1, 0, NULL, 0), WSAECONNRESET);
	expect_socket_error(sendmsg(ends[0], &message, 0), WSAECONNRESET);
	expect_socket_error(send(bound_socket(), "x", 1, 0), WSAENOTCONN);
}

TEST(timeouts_may_be_a_timeval, "", NULL)
{
	static char buffer[1 << 20];
	static const int options[] = { SO_RCVTIMEO, SO_SNDTIMEO };
	SOCKET ends[2];
	ssize_t sent;

	connect_pair(ends);
	for (size_t i = 0; i < _countof(options); i++) {
		DWORD ms = 0;
		struct timeval time = { 3, 0 };
		socklen_t size = sizeof(ms);

		ck_assert_int_eq(setsockopt(ends[0], SOL_SOCKET, options[i], &time, sizeof(time)),
				 0);
		ck_assert_int_eq(getsockopt(ends[0], SOL_SOCKET, options[i], &ms, &size), 0);
		ck_assert_uint_eq(ms, 3000);
		set_timeout(ends[0], options[i], 1500);
		size = sizeof(time);
		ck_assert_int_eq(getsockopt(ends[0], SOL_SOCKET, options[i], &time, &size), 0);
		ck_assert(time.tv_sec == 1 && time.tv_usec == 500000);
		set_timeout(ends[0], options[i], 20);
	}
	expect_socket_error(recv(ends[0], buffer, 1, 0), WSAETIMEDOUT);
	expect_socket_error(recvfrom(ends[0], buffer, 1, 0, NULL, NULL), WSAETIMEDOUT);
	while ((sent = send(ends[0], buffer, sizeof(buffer), 0)) > 0)
		continue;
	ck_assert(sent == SOCKET_ERROR && WSAGetLastError() == WSAETIMEDOUT);
	expect_socket_error(recv(ends[0], buffer, 1, MSG_DONTWAIT), WSAEWOULDBLOCK);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	expect_socket_error(recv(ends[0], buffer, 1, 0), WSAEWOULDBLOCK);
}

TEST(every_socket_call_sets_the_last_error, "", NULL)
{
	SOCKADDR *const any = (SOCKADDR *)&address;
	socklen_t size = sizeof(address);
	int value = 0;
	struct iovec piece = { &value, 1 };
	struct msghdr message = { .msg_iov = &piece, .msg_iovlen = 1 };

	expect_socket_error(socket(-1, SOCK_STREAM, 0), WSAEAFNOSUPPORT);
	expect_socket_error(bind(INVALID_SOCKET, any, size), WSAENOTSOCK);
	expect_socket_error(listen(INVALID_SOCKET, 1), WSAENOTSOCK);
	expect_socket_error(accept(INVALID_SOCKET, NULL, NULL), WSAENOTSOCK);
	expect_socket_error(shutdown(INVALID_SOCKET, SD_BOTH), WSAENOTSOCK);
	expect_socket_error(getsockname(INVALID_SOCKET, any, &size), WSAENOTSOCK);
	expect_socket_error(getpeername(INVALID_SOCKET, any, &size), WSAENOTSOCK);
	expect_socket_error(recvmsg(INVALID_SOCKET, &message, 0), WSAENOTSOCK);
	size = sizeof(value);
	expect_socket_error(setsockopt(INVALID_SOCKET, SOL_SOCKET, SO_RCVBUF, &value, size),
			    WSAENOTSOCK);
	expect_socket_error(getsockopt(INVALID_SOCKET, SOL_SOCKET, SO_RCVTIMEO, &value, &size),
			    WSAENOTSOCK);
	expect_socket_error(select(0, NULL, NULL, NULL, &(struct timeval){ -1, 0 }), WSAEINVAL);
}

TEST(a_reset_fails_a_receive, "", NULL)
{
	SOCKET ends[2];
	char byte;

	connect_pair(ends);
	abort_socket(ends[1]);
	expect_socket_error(recv(ends[0], &byte, 1, 0), WSAECONNRESET);
}
#endif
