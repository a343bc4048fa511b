/* What only the shm transport has: its reach, its users, its limits, and peers that misbehave. */
#include "support/node.h"
#include "support/shm_peer.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

TEST(another_host_is_unreachable_and_the_connect_can_be_retried, "CM-57", &started_fixture,
     .place = IN_SHM_NAMESPACE)
{
	union address away = address_of("10.2.0.2");

	shell("ip link set lo up");
	fixture_open_at(address_of("127.0.0.1"), address_of("127.0.0.1"));
	away.v4.sin_port = htons(5000);
	COMPLETES(node_connect(&client, &away, NULL, 0), &client.ov, ND_NETWORK_UNREACHABLE);
	shell("ip route add 10.2.0.0/24 dev lo src 127.0.0.1");
	COMPLETES(node_connect(&client, &away, NULL, 0), &client.ov, ND_HOST_UNREACHABLE);
	EXPECT_LOGGED("another host");
	fixture_reach(CONNECTED);
	fixture_exchange();
}

static const struct fixture fixture = { drop_privileges, fixture_close };

TEST(an_ordinary_user_needs_no_rights, "", &fixture, .place = ON_SOFTWARE)
{
	fixture_open();
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_tcp_listener_owns_its_port, "CM-64", &v2_fixture, .place = ON_SOFTWARE)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(listener_address.v4);

	ck_assert(!bind(fd, &listener_address.any, size) && !listen(fd, 1) &&
		  !getsockname(fd, &listener_address.any, &size));
	listener = make_listener(&server);
	EXPECT(IND2Listener_Bind(listener, &listener_address.any, size), ND_SHARING_VIOLATION);
	close(fd);
	OK(IND2Listener_Bind(listener, &listener_address.any, size));
}

TEST(running_out_of_descriptors_fails_one_attempt, "CM-36 CM-57", &v2_fixture, .place = ON_SOFTWARE)
{
	struct rlimit limit;

	fixture_reach(LISTENING);
	OK(IND2Connector_Bind(client.connector, &client.address.any, sizeof(client.address)));
	client.is_bound = true;
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	const HRESULT status = node_connect(&client, &listener_address, NULL, 0);
	setrlimit(RLIMIT_NOFILE, &limit);
	PENDS(status);
	AWAIT(&client.ov, ND_INSUFFICIENT_RESOURCES);
	EXPECT_LOGGED("ulimit -n");
	fixture_reach(CONNECTED);
	fixture_exchange();
}

/* How often the other threads of the process have gone to sleep. */
static long count_sleeps(void)
{
	struct rusage process;
	struct rusage thread;

	getrusage(RUSAGE_SELF, &process);
	getrusage(RUSAGE_THREAD, &thread);
	return process.ru_nvcsw - thread.ru_nvcsw;
}

static bool sleeps_through(uint32_t milliseconds)
{
	const long before = count_sleeps();

	sleep_ms(milliseconds);
	return count_sleeps() == before;
}

TEST(an_idle_connection_makes_no_wake_ups, "", &v2_fixture, .place = ON_SOFTWARE)
{
	fixture_reach(CONNECTED);
	fixture_exchange();
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	EVENTUALLY(sleeps_through(500))
		;
}

/* In KiB, counted at both ends. */
static long resident_rings(void)
{
	FILE *file = fopen("/proc/self/smaps", "r");
	char line[512];
	bool is_ring = false;
	long kib = 0;

	while (fgets(line, sizeof(line), file)) {
		is_ring |= strstr(line, "memfd:netdirect") != NULL;
		if (is_ring && !strncmp(line, "Rss:", 4)) {
			kib += strtol(line + 4, NULL, 10);
			is_ring = false;
		}
	}
	fclose(file);
	return kib;
}

TEST(an_idle_connection_gives_back_the_pages_of_long_messages, "", &v2_fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	library_set("ND_SHM_DIRECT", "off");
	fixture_reach(CONNECTED);
	for (uint32_t round = 0; round < 2; round++) {
		fill_pattern(client.buffer, NODE_BUFFER_SIZE, round);
		OK(node_receive(&server, 1, 0, NODE_BUFFER_SIZE));
		OK(node_send(&client, 2, 0, NODE_BUFFER_SIZE, 0));
		RECEIVED(&server, 1, ND_SUCCESS);
		SENT(&client, 2, ND_SUCCESS);
		ck_assert(has_pattern(server.buffer, NODE_BUFFER_SIZE, round));
		EVENTUALLY(resident_rings() < NODE_BUFFER_SIZE / 1024)
			;
	}
}

static void *send_when_asked(void *event)
{
	for (int i = 0; i < 200; i++) {
		WaitForSingleObject(event, INFINITE);
		usleep((useconds_t)(i % 4) * 50);
		OK(node_send(&client, 2, 0, 8, 0));
		SENT(&client, 2, ND_SUCCESS);
	}
	return NULL;
}

/* The sleeper listens for the peer itself, and must still hear what this process tells it. */
TEST(a_sleeper_in_notify_hears_results_flushes_and_its_deadline, "DT-20 OV-8", &v2_fixture,
     .place = ON_SHM)
{
	HANDLE asked = CreateEvent(NULL, FALSE, FALSE, NULL);
	OVERLAPPED ov = { .hEvent = CreateEvent(NULL, FALSE, FALSE, NULL) };
	pthread_t sender;

	fixture_reach(CONNECTED);
	pthread_create(&sender, NULL, send_when_asked, asked);
	for (int i = 0; i < 200; i++) {
		OK(node_receive(&server, 1, 0, 8));
		PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &ov));
		if (i % 50 == 0)
			ck_assert_uint_eq(WaitForSingleObject(ov.hEvent, 1), WAIT_TIMEOUT);
		SetEvent(asked);
		ck_assert_uint_eq(WaitForSingleObject(ov.hEvent, PATIENCE_MS), WAIT_OBJECT_0);
		RECEIVED(&server, 1, ND_SUCCESS);
	}
	pthread_join(sender, NULL);

	OK(node_receive(&server, 1, 0, 8));
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &ov));
	PENDS(node_disconnect(&server));
	ck_assert_uint_eq(WaitForSingleObject(ov.hEvent, PATIENCE_MS), WAIT_OBJECT_0);
	RECEIVED(&server, 1, ND_CANCELED);
	AWAIT(&server.ov, ND_SUCCESS);
	CloseHandle(ov.hEvent);
	CloseHandle(asked);
}

TEST(a_listener_with_no_room_is_tried_again_silently, "CM-34", &v2_fixture, .place = ON_SHM)
{
	struct shm_message request;

	/* The real listener only finds a free port. */
	fixture_reach(LISTENING);
	RELEASE(listener);

	const int port = shm_peer_listen(&listener_address);
	shm_peer_connect(&listener_address);
	PENDS(node_connect(&client, &listener_address, "hi", 3));
	STAYS_PENDING(&client.ov);
	close(accept(port, NULL, NULL));
	ck_assert_int_eq(recv(accept(port, NULL, NULL), &request, sizeof(request), 0),
			 sizeof(request));
	ck_assert_str_eq((char *)request.param.data, "hi");
}

TEST(a_malformed_request_ends_only_its_own_socket, "", &v2_fixture, .place = ON_SHM, .runs = 7)
{
	const int file = shm_peer_make_file(FILE_GOOD);

	fixture_reach(LISTENING);

	struct shm_message request = shm_peer_message(run == 0 ? SHM_READY : SHM_REQUEST);
	request.header.magic ^= run == 1;
	request.param.data_size = run == 2 ? 1000 : 0;
	request.source.any.sa_family = run == 3 ? AF_UNIX : AF_INET;
	request.header.version ^= run == 5;

	const int fd = shm_peer_connect(&listener_address);
	ck_assert(shm_peer_send(fd, &request, sizeof(request) - (run == 4), file, run != 6));
	ck_assert_int_eq(recv(fd, &request, sizeof(request), 0), 0);
	close(fd);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

struct scribble {
	uint32_t flags, consumed, remaining, offset, size;
};

TEST(a_scribbled_ring_ends_the_connection, "DT-27", &v2_fixture, .place = ON_SHM, .runs = 7)
{
	static const struct scribble scribbles[][2] = {
		{ { SHM_SLOT_SEND, 5, 100, 0, 100 } },
		{ { SHM_SLOT_SEND, 0, 100, SHM_BULK_AREA_SIZE - 99, 100 } },
		{ { SHM_SLOT_WRITE, 0, 100, 0, UINT32_MAX } },
		{ { SHM_SLOT_RESPONSE, 0, 100, 0, 100 } },
		/* A message that goes on as another */
		{ { SHM_SLOT_WRITE | SHM_SLOT_IMMEDIATE, 0, 4104, 0, 4096 },
		  { SHM_SLOT_SEND, 0, 8, 0, 0 } },
		{ { SHM_SLOT_SEND, 0, 100, 0, 50 }, { SHM_SLOT_SEND, 0, 8, 0, 0 } },
		{ { SHM_SLOT_SEND, 0, 100, 0, 92 }, { SHM_SLOT_WRITE, 0, 8, 0, 0 } },
	};
	IND2MemoryRegion *region =
		make_region(&server, server.buffer, 8192, ND_MR_FLAG_ALLOW_REMOTE_WRITE);
	int fd;

	OK(node_receive(&server, 1, 0, 100));

	struct shm_slot *slot = fixture_accept_shm_peer(&fd)->slots[SHM_ACTIVE];
	for (uint32_t i = 0; i < 2 && scribbles[run][i].remaining; i++, slot++) {
		slot->consumed = scribbles[run][i].consumed;
		slot->flags = scribbles[run][i].flags;
		slot->remaining = scribbles[run][i].remaining;
		slot->fragment.offset = scribbles[run][i].offset;
		slot->fragment.size = scribbles[run][i].size;
		slot->address = (uintptr_t)server.buffer;
		slot->key = ntohl(IND2MemoryRegion_GetRemoteToken(region));
		slot->sequence = i + 1;
	}
	shm_peer_wake(fd);
	RECEIVED(&server, 1, ND_CANCELED);
	COMPLETES(IND2Connector_NotifyDisconnect(server.connector, &server.ov), &server.ov,
		  ND_SUCCESS);
	EXPECT_LOGGED("broke the protocol");
	RELEASE(region);
	close(fd);
}

TEST(a_file_that_could_fault_ends_only_that_attempt, "", &v2_fixture, .place = ON_SHM,
     .runs = PEER_FILES - 1)
{
	struct shm_message request = shm_peer_message(SHM_REQUEST);
	const int file = shm_peer_make_file(FILE_UNSEALED + run);

	fixture_reach(LISTENING);

	const int fd = shm_peer_connect(&listener_address);
	ck_assert(shm_peer_send(fd, &request, sizeof(request), file, 1));
	ck_assert_int_eq(recv(fd, &request, sizeof(request), 0), 0);
	ck_assert_int_eq(count_mappings("memfd:peer"), 0);
	close(fd);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(stray_descriptors_are_closed, "", &v2_fixture, .place = ON_SHM | NOT_EMULATED)
{
	fixture_reach(CONNECTED);

	const int usual = count_descriptors();
	for (int copies = 1; copies <= MAX_STRAY_FILES; copies++) {
		struct shm_message message = shm_peer_message(SHM_REQUEST);
		const int file = shm_peer_make_file(FILE_GOOD);
		const int fd = shm_peer_connect(&listener_address);

		ck_assert(shm_peer_send(fd, &message, sizeof(message), file, copies));
		ck_assert(shm_peer_send(fd, &message, sizeof(message), file, copies));
		while (recv(fd, &message, sizeof(message), 0) > 0)
			continue;
		close(fd);
		close(file);
	}
	EVENTUALLY(count_descriptors() == usual)
		;
	fixture_exchange();
}

TEST(mute_sockets_make_way_for_a_real_client, "", &v2_fixture, .place = ON_SHM)
{
	struct rlimit limit;
	char byte;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	fixture_reach(LISTENING);

	const int oldest = shm_peer_connect(&listener_address);
	for (int i = 0; i < 512; i++)
		shm_peer_connect(&listener_address);
	EVENTUALLY(!recv(oldest, &byte, 1, MSG_DONTWAIT))
		;
	fixture_reach(CONNECTED);
	fixture_exchange();
}
