/*
 * A success means that the peer has the data, and what the peer has succeeds. An RNIC keeps
 * neither.
 */
#include "support/target.h"

#include <stdlib.h>
#include <unistd.h>

#define BURST 60
#define LONG_SIZE (transport.is_slow ? 64 << 10 : 1 << 20)

static void open_target(void)
{
	target_open(ND_MR_FLAG_ALLOW_REMOTE_WRITE);
}

static const struct fixture fixture = { open_target, target_close };

TEST(a_write_that_has_succeeded_is_visible_at_once, "DT-25", &fixture, .place = NOT_ON_RNIC)
{
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(target_region);

	for (int round = 1; round <= 200; round++) {
		const ULONG size = round % 2 ? 8 : 70000;

		memset(client.buffer, round, size);
		OK(write_to(round, target, size, token, 0));
		WROTE(round, ND_SUCCESS);
		ck_assert_mem_eq(target, client.buffer, size);
	}
}

/* All have the same token and address, which is all that iWARP quotes of a refused Write. */
TEST(of_many_writes_to_one_address_only_the_bad_one_fails, "DT-25 DT-26", &fixture,
     .place = ON_SOFTWARE)
{
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(target_region);

	/* While this Send waits, the Writes pile up behind it unconfirmed. */
	OK(node_send(&client, 0, 0, 8, 0));
	for (int i = 1; i < NODE_DEPTH - 1; i++)
		OK(write_to(i, target + TARGET_SIZE - 8, 8, token, 0));
	OK(write_to(NODE_DEPTH - 1, target + TARGET_SIZE - 8, 9, token, 0));
	OK(node_receive(&server, 0, 0, 8));
	SENT(&client, 0, ND_SUCCESS);
	for (int i = 1; i < NODE_DEPTH - 1; i++)
		WROTE(i, ND_SUCCESS);
	WROTE(NODE_DEPTH - 1, ND_ACCESS_VIOLATION);
}

static void connect_in_child(struct node *own)
{
	node_open(own, client.address);
	node_resize(own, BURST, BURST);
	COMPLETES(node_connect(own, &listener_address, NULL, 0), &own->ov, ND_SUCCESS);
}

static void send_long_messages_and_vanish(void)
{
	struct node own;
	uint8_t *data = malloc(LONG_SIZE);

	connect_in_child(&own);
	COMPLETES(node_complete(&own), &own.ov, ND_SUCCESS);

	const ND2_SGE sge = { data, LONG_SIZE,
			      IND2MemoryRegion_GetLocalToken(
				      make_region(&own, data, LONG_SIZE, 0)) };
	fill_pattern(data, LONG_SIZE, 5);
	for (int i = 0; i < BURST; i++)
		OK(IND2QueuePair_Send(own.qp, CONTEXT(i), &sge, 1, 0));
	for (int i = 0; i < BURST; i++)
		SENT(&own, i, ND_SUCCESS);
	_exit(0);
}

TEST(sends_that_have_succeeded_outlive_a_sudden_exit, "DT-14 DT-25", &v2_fixture,
     .place = NOT_ON_RNIC)
{
	uint8_t *data = calloc(1, LONG_SIZE);
	IND2MemoryRegion *region =
		make_region(&server, data, LONG_SIZE, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	const ND2_SGE sge = { data, LONG_SIZE, IND2MemoryRegion_GetLocalToken(region) };

	node_resize(&server, BURST, BURST);
	for (int i = 0; i < BURST; i++)
		OK(IND2QueuePair_Receive(server.qp, CONTEXT(i), &sge, 1));

	const pid_t child = fixture_accept_child(send_long_messages_and_vanish);
	/*
	 * What the kernel of a process that has gone still holds is lost at the peer's next byte.
	 */
	OK(IND2QueuePair_Write(server.qp, NULL, NULL, 0, 0, 0, ND_OP_FLAG_SILENT_SUCCESS));
	expect_clean_exit(child);
	for (int i = 0; i < BURST; i++)
		RECEIVED(&server, i, ND_SUCCESS);
	ck_assert(has_pattern(data, LONG_SIZE, 5));
	RELEASE(region);
	free(data);
}

static enum leaving {
	BY_DISCONNECT,
	BY_RELEASE,
	BY_FLUSH,
	BY_EXIT,
	BY_EXIT_AFTER_REPLIES,
	LEAVINGS
} leaving;

static void receive_a_burst_and_leave(void)
{
	struct node own;
	ND2_RESULT result;

	connect_in_child(&own);
	for (int i = 0; i < BURST; i++)
		OK(node_receive(&own, i, 0, 8));
	COMPLETES(node_complete(&own), &own.ov, ND_SUCCESS);
	/* Polling without a pause leaves the library no time to confirm anything by itself. */
	for (int i = 0; i < BURST; i++) {
		REPEAT_UNTIL(IND2CompletionQueue_GetResults(own.cq, &result, 1))
			;
		OK(result.Status);
		/* A program that has been replying has its last answer held back for a reply. */
		if (leaving == BY_EXIT_AFTER_REPLIES && i < BURST - 1)
			OK(IND2QueuePair_Write(own.qp, NULL, NULL, 0, 0, 0,
					       ND_OP_FLAG_SILENT_SUCCESS));
	}
	if (leaving == BY_FLUSH)
		OK(IND2QueuePair_Flush(own.qp));
	if (leaving == BY_RELEASE)
		RELEASE(own.connector);
	else if (leaving < BY_EXIT)
		COMPLETES(node_disconnect(&own), &own.ov, ND_SUCCESS);
	exit(0);
}

TEST(sends_that_were_received_succeed_though_the_receiver_leaves_at_once, "DT-14", &v2_fixture,
     .place = ON_SOFTWARE, .runs = LEAVINGS)
{
	leaving = (enum leaving)run;
	node_resize(&server, BURST, BURST);

	const pid_t child = fixture_accept_child(receive_a_burst_and_leave);
	const int at_once = leaving == BY_EXIT_AFTER_REPLIES ? 1 : BURST;

	for (int first = 0; first < BURST; first += at_once) {
		for (int i = first; i < first + at_once; i++)
			OK(node_send(&server, i, 0, 8, 0));
		for (int i = first; i < first + at_once; i++)
			SENT(&server, i, ND_SUCCESS);
	}
	expect_clean_exit(child);
}
