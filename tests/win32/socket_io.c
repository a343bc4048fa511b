/* Overlapped sockets, and completion ports. All traffic is on loopback. */
#include "loopback.h"

#define KEY 77
#define ADDRESS_ROOM (sizeof(SOCKADDR_IN) + 16)

static HANDLE tie_to_new_port(SOCKET end)
{
	HANDLE port = CreateIoCompletionPort((HANDLE)(ULONG_PTR)end, NULL, KEY, 0);

	ck_assert_ptr_nonnull(port);
	return port;
}

/* Takes the request's packet, and returns its bytes. */
static DWORD expect_packet(HANDLE port, const OVERLAPPED *request, DWORD error)
{
	OVERLAPPED *found = NULL;
	ULONG_PTR key = 0;
	DWORD bytes = 0;
	const BOOL succeeded = GetQueuedCompletionStatus(port, &bytes, &key, &found, PATIENCE_MS);

	ck_assert_uint_eq(succeeded ? ERROR_SUCCESS : GetLastError(), error);
	ck_assert(found == request && key == KEY);
	return bytes;
}

static void expect_no_packet(HANDLE port)
{
	OVERLAPPED_ENTRY entry;
	ULONG count;

	expect_error(!GetQueuedCompletionStatusEx(port, &entry, 1, &count, 10, FALSE),
		     WAIT_TIMEOUT);
}

static int post_receive(SOCKET end, char *buffer, ULONG size, DWORD flags, OVERLAPPED *request)
{
	return WSARecv(end, &(WSABUF){ size, buffer }, 1, NULL, &flags, request, NULL);
}

TEST(buffers_are_gathered_and_scattered_while_blocking, "", NULL)
{
	char text[2][4] = { "", "" };
	WSABUF out[] = { { 2, "ab" }, { 0, "" }, { 3, "cde" } };
	WSABUF in[] = { { 3, text[0] }, { 3, text[1] } };
	SOCKET ends[2];
	DWORD bytes = 0;
	DWORD flags = 0;

	connect_pair(ends);
	ck_assert(!WSASend(ends[0], out, 3, &bytes, 0, NULL, NULL) && bytes == 5);
	ck_assert(!WSARecv(ends[1], in, 2, &bytes, &flags, NULL, NULL) && bytes == 5);
	ck_assert(!strcmp(text[0], "abc") && !strcmp(text[1], "de"));
}

TEST(receives_complete_in_order_on_a_port, "", NULL)
{
	OVERLAPPED requests[4] = { { 0 } };
	char text[8] = "";
	SOCKET ends[2];

	connect_pair(ends);

	HANDLE port = tie_to_new_port(ends[1]);
	expect_error(!CreateIoCompletionPort((HANDLE)(ULONG_PTR)ends[1], port, 0, 0),
		     ERROR_INVALID_PARAMETER);
	expect_socket_error(post_receive(ends[1], NULL, 0, 0, &requests[0]), WSA_IO_PENDING);
	expect_socket_error(post_receive(ends[1], text, 2, 0, &requests[1]), WSA_IO_PENDING);
	expect_socket_error(post_receive(ends[1], text + 2, 5, 0, &requests[2]), WSA_IO_PENDING);
	ck_assert_int_eq(send(ends[0], "abc", 3, 0), 3);
	for (DWORD i = 0; i < 3; i++)
		ck_assert_uint_eq(expect_packet(port, &requests[i], 0), i ? 3 - i : 0);
	ck_assert_str_eq(text, "abc");

	expect_socket_error(post_receive(ends[1], text, 1, 0, &requests[3]), WSA_IO_PENDING);
	closesocket(ends[0]);
	ck_assert_uint_eq(expect_packet(port, &requests[3], 0), 0);
}

TEST(a_long_send_ends_when_all_of_it_is_gone, "", NULL)
{
	static char out[24 << 20];
	static char in[sizeof(out)];
	WSABUF halves[] = { { sizeof(out) / 2, out }, { sizeof(out) / 2, out + sizeof(out) / 2 } };
	OVERLAPPED request = { 0 };
	SOCKET ends[2];
	int total = 0;

	for (size_t i = 0; i < sizeof(out); i++)
		out[i] = (char)(i % 127);
	connect_pair(ends);

	HANDLE port = tie_to_new_port(ends[0]);
	ck_assert(!WSASend(ends[0], halves, 2, NULL, 0, &request, NULL) ||
		  WSAGetLastError() == WSA_IO_PENDING);
	for (int got = 1; got > 0 && total < (int)sizeof(in); total += got)
		got = (int)recv(ends[1], in + total, sizeof(in) - (size_t)total, 0);
	ck_assert_uint_eq(expect_packet(port, &request, 0), sizeof(out));
	ck_assert(!memcmp(in, out, sizeof(out)));
}

TEST(a_call_that_succeeds_at_once_queues_a_packet_unless_told_not_to, "", NULL)
{
	OVERLAPPED request = { 0 };
	SOCKET ends[2];
	DWORD bytes = 0;
	char byte;

	connect_pair(ends);

	HANDLE port = tie_to_new_port(ends[0]);
	ck_assert(!WSASend(ends[0], &(WSABUF){ 2, "ab" }, 1, &bytes, 0, &request, NULL) &&
		  bytes == 2);
	ck_assert_uint_eq(expect_packet(port, &request, 0), 2);
	ck_assert(SetFileCompletionNotificationModes((HANDLE)(ULONG_PTR)ends[0],
						     FILE_SKIP_COMPLETION_PORT_ON_SUCCESS));
	ck_assert(!WSASend(ends[0], &(WSABUF){ 1, "c" }, 1, &bytes, 0, &request, NULL) &&
		  bytes == 1);
	expect_no_packet(port);
	expect_socket_error(post_receive(ends[0], &byte, 1, 0, &request), WSA_IO_PENDING);
	ck_assert_int_eq(send(ends[1], "x", 1, 0), 1);
	ck_assert_uint_eq(expect_packet(port, &request, 0), 1);
	ck_assert_int_eq(shutdown(ends[0], SD_SEND), 0);
	expect_socket_error(WSASend(ends[0], &(WSABUF){ 1, "d" }, 1, NULL, 0, &request, NULL),
			    WSAESHUTDOWN);
	expect_no_packet(port);
}

TEST(a_request_reports_through_its_event, "", NULL)
{
	OVERLAPPED request = { .hEvent = WSACreateEvent() };
	SOCKET ends[2];
	DWORD bytes = 0;
	DWORD flags;
	char text[4];

	connect_pair(ends);
	expect_socket_error(post_receive(ends[0], text, 4, 0, &request), WSA_IO_PENDING);
	expect_error(!WSAGetOverlappedResult(ends[0], &request, &bytes, FALSE, &flags),
		     WSA_IO_INCOMPLETE);
	expect_error(!GetOverlappedResult((HANDLE)(ULONG_PTR)ends[0], &request, &bytes, FALSE),
		     ERROR_IO_INCOMPLETE);
	ck_assert_int_eq(send(ends[1], "xy", 2, 0), 2);
	ck_assert(WSAGetOverlappedResult(ends[0], &request, &bytes, TRUE, &flags) && bytes == 2);
	ck_assert_uint_eq(WSAWaitForMultipleEvents(1, &request.hEvent, TRUE, PATIENCE_MS, FALSE),
			  WSA_WAIT_EVENT_0);
	ck_assert(WSACloseEvent(request.hEvent));
}

TEST(a_pending_request_can_be_cancelled_reset_or_closed, "", NULL)
{
	OVERLAPPED requests[2] = { { 0 } };
	SOCKET ends[2];
	DWORD bytes;
	DWORD flags;
	char byte;

	connect_pair(ends);

	HANDLE handle = (HANDLE)(ULONG_PTR)ends[0];
	HANDLE port = tie_to_new_port(ends[0]);
	expect_socket_error(post_receive(ends[0], &byte, 1, 0, &requests[0]), WSA_IO_PENDING);
	expect_socket_error(post_receive(ends[0], &byte, 1, 0, &requests[1]), WSA_IO_PENDING);
	ck_assert(CancelIoEx(handle, &requests[1]));
	expect_packet(port, &requests[1], ERROR_OPERATION_ABORTED);
	expect_error(!CancelIoEx(handle, &requests[1]), ERROR_NOT_FOUND);
	abort_socket(ends[1]);
	expect_packet(port, &requests[0], ERROR_NETNAME_DELETED);
	expect_error(!WSAGetOverlappedResult(ends[0], &requests[0], &bytes, FALSE, &flags),
		     WSAECONNRESET);
	closesocket(ends[0]);

	connect_pair(ends);
	port = tie_to_new_port(ends[0]);
	expect_socket_error(post_receive(ends[0], &byte, 1, 0, &requests[0]), WSA_IO_PENDING);
	closesocket(ends[0]);
	expect_packet(port, &requests[0], DIFFERS(closesocket, 676, ERROR_OPERATION_ABORTED));
}

static LPFN_CONNECTEX find_connect(SOCKET requester)
{
	SOCKADDR_IN any = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	GUID id = WSAID_CONNECTEX;
	LPFN_CONNECTEX function = NULL;
	DWORD size;

	ck_assert(!WSAIoctl(requester, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof(id),
			    &function, sizeof(function), &size, NULL, NULL));
	ck_assert_int_eq(bind(requester, (SOCKADDR *)&any, sizeof(any)), 0);
	return function;
}

TEST(a_connection_is_made_and_accepted_through_ports, "", NULL)
{
	const SOCKET listener = bound_socket();
	const SOCKET requester = socket(AF_INET, SOCK_STREAM, 0);
	const SOCKET accepted = socket(AF_INET, SOCK_STREAM, 0);
	const HANDLE ports[] = { tie_to_new_port(listener), tie_to_new_port(requester),
				 tie_to_new_port(accepted) };
	OVERLAPPED requests[3] = { { 0 } };
	char buffer[5 + 2 * ADDRESS_ROOM];
	SOCKADDR *ends[2];
	SOCKADDR_IN own;
	socklen_t own_size = sizeof(own);
	INT sizes[2];
	DWORD bytes;

	ck_assert_int_eq(listen(listener, 1), 0);
	expect_error(!AcceptEx(listener, accepted, buffer, 5, ADDRESS_ROOM, ADDRESS_ROOM, &bytes,
			       &requests[0]),
		     ERROR_IO_PENDING);
	ck_assert(find_connect(requester)(requester, (SOCKADDR *)&address, sizeof(address), "hi", 2,
					  &bytes, &requests[1]) ||
		  GetLastError() == ERROR_IO_PENDING);
	ck_assert_uint_eq(expect_packet(ports[1], &requests[1], 0), 2);
	ck_assert_uint_eq(expect_packet(ports[0], &requests[0], 0), 2);
	ck_assert_mem_eq(buffer, "hi", 2);
	ck_assert(!setsockopt(accepted, SOL_SOCKET, SO_UPDATE_ACCEPT_CONTEXT,
			      (const char *)&listener, sizeof(listener)));
	ck_assert(!setsockopt(requester, SOL_SOCKET, SO_UPDATE_CONNECT_CONTEXT, NULL, 0));

	GetAcceptExSockaddrs(buffer, 5, ADDRESS_ROOM, ADDRESS_ROOM, &ends[0], &sizes[0], &ends[1],
			     &sizes[1]);
	ck_assert(!getsockname(requester, (SOCKADDR *)&own, &own_size) && sizes[0] == sizeof(own) &&
		  sizes[1] == sizeof(own));
	ck_assert(!memcmp(ends[0], &address, sizeof(address)) &&
		  !memcmp(ends[1], &own, sizeof(own)));

	expect_socket_error(post_receive(accepted, buffer, 5, 0, &requests[2]), WSA_IO_PENDING);
	ck_assert_int_eq(send(requester, "x", 1, 0), 1);
	ck_assert_uint_eq(expect_packet(ports[2], &requests[2], 0), 1);
}

TEST(a_refused_connect_arrives_on_the_port, "", NULL)
{
	const SOCKET requester = socket(AF_INET, SOCK_STREAM, 0);
	HANDLE port = tie_to_new_port(requester);
	OVERLAPPED request = { 0 };

	bound_socket();
	expect_error(!find_connect(requester)(requester, (SOCKADDR *)&address, sizeof(address),
					      NULL, 0, NULL, &request),
		     ERROR_IO_PENDING);
	expect_packet(port, &request, ERROR_CONNECTION_REFUSED);
}

TEST(several_packets_are_taken_at_once, "", NULL)
{
	HANDLE port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0);
	OVERLAPPED_ENTRY entries[2];
	OVERLAPPED request;
	ULONG count = 0;

	for (DWORD i = 0; i < 3; i++)
		ck_assert(PostQueuedCompletionStatus(port, i, KEY, &request));
	ck_assert(GetQueuedCompletionStatusEx(port, entries, 2, &count, 0, FALSE) && count == 2);
	ck_assert(entries[1].dwNumberOfBytesTransferred == 1 && entries[1].lpCompletionKey == KEY &&
		  entries[1].lpOverlapped == &request);
	ck_assert(GetQueuedCompletionStatusEx(port, entries, 2, &count, INFINITE, FALSE) &&
		  count == 1);
	expect_no_packet(port);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>

TEST(a_receive_can_wait_for_all_of_its_bytes, "", NULL)
{
	OVERLAPPED request = { 0 };
	SOCKET ends[2];
	char text[4];

	connect_pair(ends);

	HANDLE port = tie_to_new_port(ends[0]);
	ck_assert_int_eq(send(ends[1], "ab", 2, 0), 2);
	expect_socket_error(post_receive(ends[0], text, 4, MSG_WAITALL, &request), WSA_IO_PENDING);
	expect_no_packet(port);
	ck_assert_int_eq(send(ends[1], "cde", 3, 0), 3);
	ck_assert_uint_eq(expect_packet(port, &request, 0), 4);
	ck_assert_mem_eq(text, "abcd", 4);
}

TEST(closing_the_socket_of_an_accept_cancels_that, "", NULL)
{
	const SOCKET listener = bound_socket();
	const SOCKET accepted = socket(AF_INET, SOCK_STREAM, 0);
	HANDLE port = tie_to_new_port(listener);
	OVERLAPPED request = { 0 };
	char buffer[2 * ADDRESS_ROOM];

	ck_assert_int_eq(listen(listener, 1), 0);
	expect_error(!AcceptEx(listener, accepted, buffer, 0, ADDRESS_ROOM, ADDRESS_ROOM, NULL,
			       &request),
		     ERROR_IO_PENDING);
	ck_assert_int_eq(closesocket(accepted), 0);
	expect_packet(port, &request, ERROR_OPERATION_ABORTED);
}

TEST(a_number_that_close_has_freed_is_tied_to_no_port, "", NULL)
{
	const SOCKET first = bound_socket();

	tie_to_new_port(first);
	close(first);
	ck_assert_int_eq(bound_socket(), first);
	tie_to_new_port(first);
}

TEST(a_child_that_closes_a_socket_leaves_it_to_its_parent, "", NULL)
{
	OVERLAPPED request = { 0 };
	SOCKET ends[2];
	int status = 1;
	char byte;

	connect_pair(ends);

	HANDLE port = tie_to_new_port(ends[0]);
	expect_socket_error(post_receive(ends[0], &byte, 1, 0, &request), WSA_IO_PENDING);

	const pid_t child = fork();
	if (!child)
		_exit(closesocket(ends[0]));
	ck_assert(waitpid(child, &status, 0) == child && !status);
	ck_assert_int_eq(send(ends[1], "x", 1, 0), 1);
	ck_assert_uint_eq(expect_packet(port, &request, 0), 1);
}
#endif
