/*
 * The tools against peers that follow the protocols of Microsoft's originals to the letter,
 * quirks included. These peers are models, written from a description of those programs.
 */
#include "support/node.h"

#include <arpa/inet.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BUFFER_SIZE (4 << 20)
#define REGION_SIZE (BUFFER_SIZE + 72)
#define ROUNDS 24
#define PING_PORT 54324
#define PINGPONG_PORT 54325
#define RPING_PORT 54326
#define RPINGPONG_PORT 54327

static const char *tool_line;
static uint8_t *buffer;
static IND2MemoryRegion *region;

static void run_tool(void)
{
	execl("/bin/sh", "sh", "-c", tool_line, NULL);
	_exit(EXIT_FAILURE);
}

/* The namespace makes the tools' default ports free. */
static pid_t start_tool(const char *arguments, struct node *own, uint16_t port)
{
	static char line[1024];

	shell("ip link set lo up");
	snprintf(line, sizeof(line), "exec '%s'/%s 127.0.0.1 >/dev/null", TOOL_FOLDER, arguments);
	tool_line = line;
	fixture_open();
	listener_address.v4.sin_port = htons(port);
	buffer = calloc(1, REGION_SIZE);
	region = make_region(own, buffer, REGION_SIZE, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	return spawn(run_tool);
}

static void close_all(void)
{
	RELEASE(region);
	free(buffer);
	fixture_close();
}

static void post_receives(const struct node *node, ULONG count)
{
	const ND2_SGE sge = { buffer, BUFFER_SIZE, IND2MemoryRegion_GetLocalToken(region) };

	while (count--)
		OK(IND2QueuePair_Receive(node->qp, NULL, &sge, 1));
}

static void post_send(const struct node *node, ULONG size)
{
	const ND2_SGE sge = { buffer, size, IND2MemoryRegion_GetLocalToken(region) };

	OK(IND2QueuePair_Send(node->qp, NULL, &sge, size > 0, 0));
}

static ND2_RESULT spin_for_result(const struct node *node)
{
	ND2_RESULT result;

	for (unsigned int polls = 1; !IND2CompletionQueue_GetResults(node->cq, &result, 1);
	     polls++) {
		if (polls % 1024 == 0)
			sched_yield();
	}
	return result;
}

static ND2_RESULT next_receive(const struct node *node)
{
	ND2_RESULT result;

	while ((result = spin_for_result(node)).RequestType != Nd2RequestTypeReceive)
		OK(result.Status);
	return result;
}

static ULONG size_in(int round)
{
	return round ? 1U << (round - 1) : 40;
}

static ULONG count_in(int round, ULONG cap)
{
	const ULONG count = round ? 2097152000 / size_in(round) : 1000;

	return count < cap ? count : cap;
}

static void accept_tool(const void *data, ULONG size)
{
	fixture_reach(LISTENING);
	node_take_request(&server);
	PENDS(node_accept(&server, data, size));
}

static void connect_to_tool(void)
{
	EVENTUALLY(node_connect(&client, &listener_address, NULL, 0) == ND_PENDING &&
		   await_status(&client.ov) == ND_SUCCESS)
		;
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
}

/* These run on shm alone, since their millions of messages take minutes on any other transport. */
static const struct fixture fixture = { NULL, close_all };

TEST(ndpingpong_keeps_the_fixed_schedule_in_either_role, "DT-7 CM-42", &fixture,
     .place = IN_SHM_NAMESPACE, .runs = 2)
{
	struct node *own = run ? &client : &server;
	const pid_t tool = start_tool(run ? "ndpingpong -S" : "ndpingpong -C", own, PINGPONG_PORT);

	post_receives(own, NODE_DEPTH);
	if (run)
		connect_to_tool();
	else
		accept_tool(NULL, 0);
	for (int round = 0; round < ROUNDS; round++) {
		for (ULONG i = count_in(round, 100000); i; i--) {
			if (run)
				post_send(own, size_in(round));

			const ND2_RESULT result = next_receive(own);
			if (result.Status || result.BytesTransferred != size_in(round))
				ck_abort_msg("round %d went wrong with %u to go", round, i);
			post_receives(own, 1);
			if (!run)
				post_send(own, size_in(round));
		}
	}
	COMPLETES(node_disconnect(own), &own->ov, ND_SUCCESS);
	expect_clean_exit(tool);
}

TEST(ndpingpong_says_when_the_server_cannot_take_a_schedule, "DT-7 CM-42", &fixture,
     .place = IN_SHM_NAMESPACE)
{
	const pid_t tool = start_tool(
		"ndpingpong -c --size 8 127.0.0.1 2>&1 | grep 'fixed schedule.*ND_NOT_SUPPORTED' >/dev/null #",
		&server, PINGPONG_PORT);

	accept_tool(NULL, 0);
	AWAIT(&server.ov, ND_CONNECTION_REFUSED);
	expect_clean_exit(tool);
}

/* The even depth would stall the original client. */
TEST(ndping_streams_to_the_original_server, "DT-7 CM-42", &fixture, .place = IN_SHM_NAMESPACE,
     .runs = 2)
{
	const pid_t tool = start_tool(run ? "ndping -c --size 1 --iterations 20000" : "ndping -c",
				      &server, PING_PORT);
	const ULONG depth = run ? NODE_DEPTH : NODE_DEPTH - 1;
	const uint32_t credits = htole32(depth - 1);
	ULONG messages = 0;
	ULONG in_round = 0;
	int round = 0;

	post_receives(&server, depth);
	accept_tool(&credits, sizeof(credits));
	for (ND2_RESULT result; (result = next_receive(&server)).Status != ND_CANCELED;) {
		OK(result.Status);
		post_receives(&server, 1);
		if (++messages % (depth / 2) == 0)
			post_send(&server, 1);
		if (result.BytesTransferred == size_in(round)) {
			in_round++;
			continue;
		}
		ck_assert_uint_eq(result.BytesTransferred, 0);
		ck_assert_uint_eq(in_round, count_in(round++, run ? 20000 : 500000));
		in_round = 0;
		post_send(&server, 0);
	}
	ck_assert_int_eq(round, run ? 2 : ROUNDS);
	expect_clean_exit(tool);
}

static struct {
	uint32_t granted;
	int64_t credits;
	ULONG in_flight;
	int syncs;
} flow;

static void take_client_result(void)
{
	const ND2_RESULT result = spin_for_result(&client);

	OK(result.Status);
	if (result.RequestType == Nd2RequestTypeSend) {
		flow.in_flight--;
	} else if (result.BytesTransferred) {
		flow.credits += flow.granted / 2;
		post_receives(&client, 1);
	} else {
		flow.syncs++;
	}
}

TEST(ndping_serves_the_original_client, "DT-7 CM-42", &fixture, .place = IN_SHM_NAMESPACE)
{
	const pid_t tool = start_tool("ndping -s", &client, PING_PORT);
	ULONG size = sizeof(flow.granted);

	connect_to_tool();
	EXPECT(IND2Connector_GetPrivateData(client.connector, &flow.granted, &size),
	       ND_BUFFER_OVERFLOW);
	flow.credits = flow.granted = le32toh(flow.granted);
	ck_assert_uint_eq(flow.granted % 2, 0);
	for (int round = 0; round < ROUNDS; round++) {
		const ULONG count = count_in(round, 500000);

		post_receives(&client, 2);
		for (ULONG i = 0; i <= count; i++) {
			/* The sync costs a credit, but does not wait for one. */
			while (flow.in_flight == NODE_DEPTH || (flow.credits <= 0 && i < count))
				take_client_result();
			post_send(&client, i < count ? size_in(round) : 0);
			flow.credits--;
			flow.in_flight++;
		}
		while (flow.syncs == round)
			take_client_result();
	}
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	expect_clean_exit(tool);
}

/* Token, inbound read limit or padding, address. */
struct grant {
	UINT32 token;
	uint32_t read_limit;
	uint64_t address;
};

static IND2MemoryWindow *window;

static void send_grant(const struct node *node, ULONG rights, ULONG message_size)
{
	OK(IND2Adapter_CreateMemoryWindow(node->adapter, &IID_IND2MemoryWindow, (void **)&window));
	OK(IND2QueuePair_Bind(node->qp, NULL, (IUnknown *)region, (IUnknown *)window, buffer,
			      REGION_SIZE, rights | ND_OP_FLAG_SILENT_SUCCESS));
	*(struct grant *)buffer =
		(struct grant){ IND2MemoryWindow_GetRemoteToken(window),
				node->info.MaxInboundReadLimit, (uintptr_t)buffer };
	post_send(node, message_size);
}

static struct grant receive_grant(const struct node *node)
{
	OK(next_receive(node).Status);
	return *(struct grant *)buffer;
}

static void finish_with(struct node *node, pid_t tool)
{
	COMPLETES(node_disconnect(node), &node->ov, ND_SUCCESS);
	expect_clean_exit(tool);
	RELEASE(window);
}

/* It grants only the right that it was told of, and sends its whole buffer to say where. */
TEST(ndrping_uses_the_original_server, "DT-7 CM-42", &fixture, .place = IN_SHM_NAMESPACE, .runs = 2)
{
	const pid_t tool =
		start_tool(run ? "ndrping -c -r --iterations 20" : "ndrping -c -w --iterations 20",
			   &server, RPING_PORT);

	post_receives(&server, 1);
	accept_tool(NULL, 0);
	send_grant(&server, run ? ND_OP_FLAG_ALLOW_READ : ND_OP_FLAG_ALLOW_WRITE, BUFFER_SIZE + 40);

	const ND2_RESULT farewell = next_receive(&server);
	ck_assert(farewell.Status == ND_SUCCESS && farewell.BytesTransferred == 0);
	finish_with(&server, tool);
}

static void access_peer(const struct node *node, bool reads, ULONG size, const struct grant *grant)
{
	const ND2_SGE sge = { buffer, size, IND2MemoryRegion_GetLocalToken(region) };

	OK((reads ? node->qp->lpVtbl->Read : node->qp->lpVtbl->Write)(
		node->qp, NULL, &sge, 1, grant->address, grant->token, 0));
}

TEST(ndrping_serves_the_original_client_in_either_mode, "DT-7 CM-42", &fixture,
     .place = IN_SHM_NAMESPACE, .runs = 2)
{
	const pid_t tool = start_tool("ndrping -s", &client, RPING_PORT);

	post_receives(&client, 1);
	connect_to_tool();

	const struct grant grant = receive_grant(&client);
	ck_assert_uint_eq(grant.read_limit, client.info.MaxInboundReadLimit);
	for (int round = 0; round < ROUNDS; round++) {
		access_peer(&client, run, size_in(round), &grant);
		OK(spin_for_result(&client).Status);
	}
	post_send(&client, 0);
	finish_with(&client, tool);
}

/* The Write's result is read later, if at all: the last may be flushed. */
static void spin_for_mark(const struct node *node, ULONG size, uint8_t mark)
{
	ND2_RESULT result;

	for (unsigned int spins = 1; __atomic_load_n(&buffer[size - 1], __ATOMIC_ACQUIRE) != mark;
	     spins++) {
		IND2CompletionQueue_GetResults(node->cq, &result, 1);
		if (spins % 1024 == 0)
			sched_yield();
	}
	/* The mark may be there at the first look, time after time, and the queue would fill. */
	while (IND2CompletionQueue_GetResults(node->cq, &result, 1))
		continue;
}

TEST(ndrpingpong_keeps_the_marks_and_the_schedule_in_either_role, "DT-7 CM-42", &fixture,
     .place = IN_SHM_NAMESPACE, .runs = 2)
{
	struct node *own = run ? &client : &server;
	const pid_t tool =
		start_tool(run ? "ndrpingpong -s" : "ndrpingpong -c", own, RPINGPONG_PORT);
	struct grant grant;

	post_receives(own, 2);
	if (run) {
		connect_to_tool();
		send_grant(own, ND_OP_FLAG_ALLOW_WRITE, sizeof(grant));
		grant = receive_grant(own);
	} else {
		accept_tool(NULL, 0);
		grant = receive_grant(own);
		send_grant(own, ND_OP_FLAG_ALLOW_WRITE, sizeof(grant));
	}
	/* The warm-up carries the client's zeros over the grant on the server too. */
	if (run)
		memset(buffer, 0, sizeof(grant));
	for (int round = 0; round < ROUNDS; round++) {
		const char *marks = round ? "XY" : "AB";
		const ULONG size = size_in(round);

		for (ULONG i = count_in(round, 100000); i; i--) {
			if (!run)
				spin_for_mark(own, size, (uint8_t)marks[0]);
			buffer[size - 1] = (uint8_t)marks[!run];
			access_peer(own, false, size, &grant);
			if (run)
				spin_for_mark(own, size, (uint8_t)marks[1]);
		}
	}
	if (run)
		post_send(own, 0);
	finish_with(own, tool);
}
