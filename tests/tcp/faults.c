/* Two hosts with a router between them, and what can go wrong there. loss.c has more. */
#include "support/network.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define PEER_TIMEOUT_MS 3000
#define MESSAGE_SIZE (NODE_BUFFER_SIZE / 2)

static OVERLAPPED watchers[2];

static void partition(void)
{
	lose_packets_from(&client);
	lose_packets_from(&server);
}

static void connect_and_watch(void)
{
	fixture_reach(CONNECTED);
	PENDS(IND2Connector_NotifyDisconnect(client.connector, &watchers[0]));
	PENDS(IND2Connector_NotifyDisconnect(server.connector, &watchers[1]));
}

static void post_receives(const struct node *node)
{
	for (int i = 0; i < NODE_DEPTH; i++)
		OK(node_receive(node, i, MESSAGE_SIZE, MESSAGE_SIZE));
}

/* 8 MiB, which is more than the sockets hold. */
static void post_sends(const struct node *node)
{
	fill_pattern(node->buffer, MESSAGE_SIZE, 3);
	for (int i = 0; i < NODE_DEPTH; i++)
		OK(node_send(node, i, 0, MESSAGE_SIZE, 0));
}

static void expect_delivery(const struct node *from, const struct node *to)
{
	for (int i = 0; i < NODE_DEPTH; i++) {
		ck_assert_uint_eq(RECEIVED(to, i, ND_SUCCESS), MESSAGE_SIZE);
		if (from)
			SENT(from, i, ND_SUCCESS);
	}
	ck_assert(has_pattern(to->buffer + MESSAGE_SIZE, MESSAGE_SIZE, 3));
}

/* Each has its one result, in order, and none succeeds behind one that is flushed. */
static void expect_some_flushed(const struct node *node)
{
	HRESULT status = ND_SUCCESS;

	for (int i = 0; i < NODE_DEPTH; i++) {
		const ND2_RESULT result = next_result(node->cq);

		ck_assert(result.RequestContext == CONTEXT(i));
		if (result.Status != status)
			status = ND_CANCELED;
		EXPECT(result.Status, status);
	}
	EXPECT(status, ND_CANCELED);
}

/* The answer to the SYN is lost; or all gets through but the request, which is too long for it. */
TEST(a_connect_that_gets_only_part_of_the_way_times_out_and_is_retried, "CM-8 CM-33 CM-50",
     &network_fixture, .place = IN_TCP_NAMESPACE, .runs = 2)
{
	char data[56] = "old";
	ULONG size = sizeof(data);

	library_set("ND_CONNECT_TIMEOUT_MS", "500");
	if (run)
		at_router("tc qdisc add dev v1 root tbf rate 1mbit burst 100 limit 1000");
	else
		lose_packets_from(&server);
	COMPLETES(node_connect(&client, &listener_address, data, size), &client.ov, ND_IO_TIMEOUT);
	if (run)
		at_router("tc qdisc delete dev v1 root");
	mend_network();

	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	PENDS(node_connect(&client, &listener_address, "new", 4));
	fixture_reach(CONNECTED);
	OK(IND2Connector_GetPrivateData(server.connector, data, &size));
	ck_assert_str_eq(data, "new");
	fixture_exchange();
}

/* Idle, under load, and with a first Send late into the silence. */
TEST(a_silent_peer_is_noticed_on_both_sides, "CM-38", &network_fixture, .place = IN_TCP_NAMESPACE,
     .runs = 3)
{
	library_set("ND_PEER_TIMEOUT_MS", "3000");
	connect_and_watch();
	fixture_exchange();
	post_receives(&server);
	sleep_ms(run == 1 ? 0 : 500);
	partition();

	const uint64_t began = now_ms();
	sleep_ms(run == 2 ? 1000 : 0);
	if (run)
		post_sends(&client);
	AWAIT(&watchers[0], ND_SUCCESS);
	AWAIT(&watchers[1], ND_SUCCESS);
	/* Half the default: so the variable holds, also behind a listener that is older. */
	ck_assert_uint_lt(now_ms() - began, 15000);
	EXPECT_LOGGED("timed out");
	COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	expect_some_flushed(&server);
	if (run)
		expect_some_flushed(&client);
}

TEST(a_short_partition_under_load_loses_nothing, "CM-34 DT-7", &network_fixture,
     .place = IN_TCP_NAMESPACE)
{
	connect_and_watch();
	post_receives(&server);
	partition();
	post_sends(&client);
	sleep_ms(500);
	mend_network();
	expect_delivery(&client, &server);
	PENDS(status_of(&watchers[0]));
}

TEST(nor_does_a_router_that_drops_packets, "CM-34 DT-7", &network_fixture,
     .place = IN_TCP_NAMESPACE)
{
	at_router("tc qdisc add dev v1 root tbf rate 200mbit burst 20k limit 20k");
	connect_and_watch();
	post_receives(&server);
	post_sends(&client);
	expect_delivery(&client, &server);
	at_router("tc -s qdisc show dev v1 | grep -q 'dropped [1-9]'");
}

/* With a Send in front of the end, the socket must stay to deliver it. */
TEST(a_socket_is_not_kept_for_its_unacknowledged_end_alone, "", &network_fixture,
     .place = IN_TCP_NAMESPACE, .runs = 2)
{
	fixture_reach(CONNECTED);
	fixture_exchange();
	sleep_ms(500);
	lose_packets_from(&server);
	if (run)
		OK(node_send(&client, 0, 0, 8, 0));
	PENDS(node_disconnect(&client));
	/* The server closes its own socket in answer, which must not happen between the counts. */
	node_await_disconnect(&server);

	const int before = count_descriptors();
	IND2Connector_Release(client.connector);
	client.connector = NULL;
	ck_assert_int_eq(count_descriptors(), run ? before : before - 1);
	mend_network();
}

/* The router answers in the server's place, as a host would that has started afresh. */
TEST(a_reset_under_load_is_a_disconnect, "CM-38", &network_fixture, .place = IN_TCP_NAMESPACE)
{
	connect_and_watch();
	at_router("ip address add 10.77.1.1/32 dev lo");
	post_sends(&client);
	AWAIT(&watchers[0], ND_SUCCESS);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	expect_some_flushed(&client);

	at_router("ip address delete 10.77.1.1/32 dev lo");
	node_renew(&client);
	fixture_retry(CONNECTED);
	fixture_exchange();
}

static struct node own;

/* In a process of its own, whose exit and whose stopping are real. */
static void connect_own(void)
{
	node_open(&own, client.address);
	post_receives(&own);
	COMPLETES(node_connect(&own, &listener_address, NULL, 0), &own.ov, ND_SUCCESS);
	COMPLETES(node_complete(&own), &own.ov, ND_SUCCESS);
}

static pid_t serve_child(void (*body)(void))
{
	const pid_t child = spawn(body);

	node_take_request(&server);
	COMPLETES(node_accept(&server, NULL, 0), &server.ov, ND_SUCCESS);
	return child;
}

static void stop_then_receive(void)
{
	connect_own();
	raise(SIGSTOP);
	expect_delivery(NULL, &own);
	/* Unlike the _exit that would follow, this sends the confirmations that are still owed. */
	exit(EXIT_SUCCESS);
}

TEST(a_peer_that_stops_reading_is_not_silent, "CM-26 DT-14", &network_fixture,
     .place = IN_TCP_NAMESPACE, .runs = 2)
{
	library_set("ND_PEER_TIMEOUT_MS", "3000");
	library_set("ND_DISCONNECT_TIMEOUT_MS", "300");

	const pid_t child = serve_child(stop_then_receive);
	ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
	post_sends(&server);
	if (run) {
		COMPLETES(node_disconnect(&server), &server.ov, ND_TIMEOUT);
		expect_some_flushed(&server);
		COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
		kill_and_reap(child);
		return;
	}
	PENDS(IND2Connector_NotifyDisconnect(server.connector, &watchers[1]));
	sleep_ms(PEER_TIMEOUT_MS * 5 / 2);
	PENDS(status_of(&watchers[1]));
	kill(child, SIGCONT);
	for (int i = 0; i < NODE_DEPTH; i++)
		SENT(&server, i, ND_SUCCESS);
	expect_clean_exit(child);
}

static int way_out;

static void send_and_exit(void)
{
	connect_own();
	post_sends(&own);
	for (int sent = 0; sent < NODE_DEPTH;) {
		const ND2_RESULT result = next_result(own.cq);

		OK(result.Status);
		sent += result.RequestType == Nd2RequestTypeSend;
	}
	if (way_out > 0)
		PENDS(node_disconnect(&own));
	if (way_out > 1)
		node_close(&own);
	exit(EXIT_SUCCESS);
}

/* The path is slow, and the server talks on: a closed socket would answer that with a reset. */
TEST(completed_sends_arrive_though_their_process_exits_at_once, "DT-14", &network_fixture,
     .place = IN_TCP_NAMESPACE, .runs = 3)
{
	at_router("tc qdisc add dev v1 root tbf rate 100mbit burst 100k limit 4m");
	library_set("ND_DISCONNECT_TIMEOUT_MS", "30000");
	way_out = run;
	post_receives(&server);

	const pid_t child = serve_child(send_and_exit);
	for (int i = 0; i < NODE_DEPTH; i++) {
		ND2_RESULT result;

		do
			result = next_result(server.cq);
		while (result.RequestType == Nd2RequestTypeSend && result.Status != ND_PENDING);
		OK(result.Status);
		ck_assert_uint_eq(result.BytesTransferred, MESSAGE_SIZE);
		OK(node_send(&server, i, 0, 8, 0));
	}
	expect_clean_exit(child);
}

static void post_flood(struct node *node, const struct node *other, UINT32 token, int count)
{
	const ND2_SGE out = node_sge(node, 0, MESSAGE_SIZE);
	const ND2_SGE in = node_sge(node, MESSAGE_SIZE, MESSAGE_SIZE);

	for (int i = 0; i < count; i++) {
		OK(IND2QueuePair_Write(node->qp, NULL, &out, 1,
				       (uintptr_t)other->buffer + MESSAGE_SIZE, token,
				       ND_OP_FLAG_SILENT_SUCCESS));
		OK(IND2QueuePair_Read(node->qp, NULL, &in, 1, (uintptr_t)other->buffer, token,
				      ND_OP_FLAG_SILENT_SUCCESS));
		OK(node_send(node, i, 0, MESSAGE_SIZE, ND_OP_FLAG_SILENT_SUCCESS));
	}
}

/*
 * Both fill their sockets during a partition. With CRC and without; nobody polls the second side.
 */
TEST(two_peers_that_flood_each_other_get_through, "DT-12 DT-13", &network_fixture,
     .place = IN_TCP_NAMESPACE, .runs = 2)
{
	enum {
		COUNT = 300
	};
	struct node *nodes[] = { &client, &server };
	IND2MemoryRegion *regions[2];

	library_set("ND_TCP_CRC", run ? "off" : "auto");
	for (int side = 0; side < 2; side++) {
		node_resize(nodes[side], COUNT, 3 * COUNT);
		fill_pattern(nodes[side]->buffer, MESSAGE_SIZE, (uint32_t)side);
		regions[side] =
			make_region(nodes[side], nodes[side]->buffer, NODE_BUFFER_SIZE,
				    ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
		for (int i = 0; i < COUNT; i++)
			OK(node_receive(nodes[side], i, MESSAGE_SIZE, MESSAGE_SIZE));
	}
	fixture_reach(CONNECTED);
	partition();
	for (int side = 0; side < 2; side++)
		post_flood(nodes[side], nodes[!side],
			   IND2MemoryRegion_GetRemoteToken(regions[!side]), COUNT);
	mend_network();
	for (int i = 0; i < 2 * COUNT; i++)
		RECEIVED(nodes[i / COUNT], i % COUNT, ND_SUCCESS);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	for (int side = 0; side < 2; side++) {
		ck_assert(has_pattern(nodes[side]->buffer + MESSAGE_SIZE, MESSAGE_SIZE, !side));
		RELEASE(regions[side]);
	}
}

TEST(auto_reaches_another_host_by_tcp_with_crc, "", &network_fixture, .place = IN_TCP_NAMESPACE)
{
	char path[] = "/tmp/netdirect-log-XXXXXX";

	close(mkstemp(path));
	library_set("ND_TRANSPORT", "auto");
	library_set("ND_LOG_FILE", path);
	library_set("ND_LOG", "info");
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector), "tcp");
	shell("grep -q 'connected to 10.77.1.1:.* revision 2, with CRC' %s && rm %s", path, path);
}
