/* What <netdirect.h> adds. */
#include "support/pair.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/winverbs.h>
#include <sys/epoll.h>
#include <unistd.h>

static HANDLE event;

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

static OVERLAPPED *take_packet(HANDLE port)
{
	OVERLAPPED *ov;
	ULONG_PTR key;
	DWORD bytes;

	GetQueuedCompletionStatus(port, &bytes, &key, &ov, 0);
	return ov;
}

TEST(a_descriptor_is_readable_while_its_event_is_signalled, "", NULL, .place = ON_SHM, .runs = 2)
{
	const bool is_manual = run;

	event = CreateEvent(NULL, is_manual, TRUE, NULL);

	const int fd = netdirect_handle_descriptor(event);
	ck_assert(is_readable(fd) && netdirect_handle_descriptor(event) == fd);
	ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
	ck_assert_uint_eq(WaitForSingleObject(event, 0), WAIT_OBJECT_0);
	ck_assert(is_readable(fd) == is_manual);
	ck_assert(SetEvent(event) && SetEvent(event) && is_readable(fd));
	ck_assert(ResetEvent(event) && !is_readable(fd));
	CloseHandle(event);
	ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
	ck_assert(netdirect_handle_descriptor(event) == -1 && errno == EBADF);
}

static void set_inherited_event(void)
{
	ck_assert(SetEvent(event) && is_readable(netdirect_handle_descriptor(event)));
	CloseHandle(event);
}

TEST(a_child_does_not_disturb_its_parents_descriptor, "", NULL, .place = ON_SHM)
{
	event = CreateEvent(NULL, TRUE, FALSE, NULL);

	const int fd = netdirect_handle_descriptor(event);
	expect_clean_exit(spawn(set_inherited_event));
	ck_assert(!is_readable(fd));
	CloseHandle(event);
}

TEST(an_edge_triggered_loop_hears_each_result_through_a_port, "OV-5", &v2_fixture)
{
	HANDLE port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0);
	const int fd = netdirect_handle_descriptor(port);
	const int loop = epoll_create1(0);
	struct epoll_event ready = { .events = EPOLLIN | EPOLLET };

	fixture_reach(CONNECTED);
	ck_assert(netdirect_handle_descriptor(server.file) == -1 && errno == EBADF);
	ck_assert(CreateIoCompletionPort(server.file, port, 0, 0) &&
		  !epoll_ctl(loop, EPOLL_CTL_ADD, fd, &ready));
	for (int i = 0; i < 20; i++) {
		OK(node_receive(&server, i, 0, 8));
		PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
		ck_assert(!is_readable(fd));
		OK(node_send(&client, i, 0, 8, 0));
		ck_assert_int_eq(epoll_wait(loop, &ready, 1, PATIENCE_MS), 1);
		PostQueuedCompletionStatus(port, 0, 0, &client.ov);
		ck_assert(take_packet(port) == &server.ov && is_readable(fd));
		ck_assert(take_packet(port) == &client.ov);
		RECEIVED(&server, i, ND_SUCCESS);
		SENT(&client, i, ND_SUCCESS);
	}
	CloseHandle(port);
}

TEST(adapters_and_connections_name_their_transport, "", &started_fixture, .runs = API_COUNT)
{
	pair_open(apis[run]);

	IUnknown *adapter = client.site.device ? client.site.device : client.site.adapter;
	ck_assert_str_eq(netdirect_adapter_transport(adapter), transport.name);
	ck_assert(!netdirect_adapter_transport(client.end.cq) &&
		  !netdirect_adapter_transport(NULL));
	pair_connect();
	ck_assert_str_eq(netdirect_connection_transport(server.end.connector), transport.name);
	library_set("ND_TRANSPORT", "verbs,tcp,shm");
	ck_assert_str_eq(netdirect_adapter_transport(adapter),
			 transport.is_device ? "verbs" : "tcp,shm");
}

TEST(a_status_has_a_name_and_a_meaning, "", NULL, .place = ON_SHM)
{
	ck_assert_str_eq(netdirect_status_name(WV_TIMEOUT), "ND_TIMEOUT");
	ck_assert_ptr_nonnull(strstr(netdirect_status_meaning(ND_TIMEOUT), "success code"));
	ck_assert_ptr_nonnull(
		strstr(netdirect_status_meaning(ND_INVALID_PARAMETER_7), "argument 7 "));
	ck_assert(!netdirect_status_name(0x12345) && !netdirect_status_meaning(0x12345));
}
