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
#define ROUNDS 24
#define PING_PORT 54324
#define PINGPONG_PORT 54325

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
	buffer = calloc(1, BUFFER_SIZE);
	region = make_region(own, buffer, BUFFER_SIZE, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	return spawn(run_tool);
}

static void close_all(void)
{
	RELEASE(region);
	free(buffer);
	fixture_close();
}

#define ORIGINAL_TEST(name, runs) TEST_WITH(name, "DT-7 CM-42", IN_NAMESPACE, runs, NULL, close_all)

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
		if (polls % 1000 == 0)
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
	COMPLETES(IND2Listener_GetConnectionRequest(listener, (IUnknown *)server.connector,
						    &server.ov),
		  &server.ov, ND_SUCCESS);
	PENDS(node_accept(&server, data, size));
}

static void connect_to_tool(void)
{
	EVENTUALLY(node_connect(&client, &listener_address, NULL, 0) == ND_PENDING &&
		   await_status(&client.ov) == ND_SUCCESS)
		;
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
}

ORIGINAL_TEST(ndpingpong_keeps_the_fixed_schedule_in_either_role, 2)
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

ORIGINAL_TEST(ndpingpong_says_when_the_server_cannot_take_a_schedule, 1)
{
	const pid_t tool = start_tool(
		"ndpingpong -c --size 8 127.0.0.1 2>&1 | grep 'fixed schedule.*ND_NOT_SUPPORTED' >/dev/null #",
		&server, PINGPONG_PORT);

	accept_tool(NULL, 0);
	AWAIT(&server.ov, ND_CONNECTION_REFUSED);
	expect_clean_exit(tool);
}

/* The even depth would stall the original client. */
ORIGINAL_TEST(ndping_streams_to_the_original_server, 2)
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

ORIGINAL_TEST(ndping_serves_the_original_client, 1)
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
