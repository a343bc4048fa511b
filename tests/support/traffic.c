#include "traffic.h"

#include "target.h"

#include <sys/wait.h>

/* Each kind of request has its own part of both buffers. */
#define PART_SIZE (NODE_BUFFER_SIZE / 4)
#define WRITE_PART 0
#define READ_PART PART_SIZE
#define SEND_PART (NODE_BUFFER_SIZE / 2)

#define ROUNDS_AFTER_CHANGE 20

static IND2MemoryRegion *region;
static int rounds;

void traffic_open(void)
{
	region = make_region(&server, server.buffer, NODE_BUFFER_SIZE, ALL_RIGHTS);
	fixture_reach(CONNECTED);
}

void traffic_close(void)
{
	NO_RESULT(&client);
	NO_RESULT(&server);
	PENDS(node_disconnect(&client));
	node_await_disconnect(&server);
	COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
	AWAIT(&client.ov, ND_SUCCESS);
	RELEASE(region);
}

uint64_t traffic_round(void)
{
	const int round = ++rounds;
	const uint32_t seed = 3 * (uint32_t)round;
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(region);
	const ND2_SGE sink = node_sge(&client, READ_PART, PART_SIZE);

	fill_pattern(client.buffer + WRITE_PART, PART_SIZE, seed);
	fill_pattern(server.buffer + READ_PART, PART_SIZE, seed + 1);
	fill_pattern(client.buffer + SEND_PART, PART_SIZE, seed + 2);
	OK(node_receive(&server, round, SEND_PART, PART_SIZE));

	const uint64_t began = now_ms();
	OK(write_to(round, server.buffer + WRITE_PART, PART_SIZE, token, 0));
	OK(IND2QueuePair_Read(client.qp, CONTEXT(round), &sink, 1,
			      (uintptr_t)server.buffer + READ_PART, token, 0));
	OK(node_send(&client, round, SEND_PART, PART_SIZE, 0));
	WROTE(round, ND_SUCCESS);
	READ(round, ND_SUCCESS);
	SENT(&client, round, ND_SUCCESS);
	ck_assert_uint_eq(RECEIVED(&server, round, ND_SUCCESS), PART_SIZE);

	const uint64_t took = now_ms() - began;
	ck_assert(has_pattern(server.buffer + WRITE_PART, PART_SIZE, seed));
	ck_assert(has_pattern(client.buffer + READ_PART, PART_SIZE, seed + 1));
	ck_assert(has_pattern(server.buffer + SEND_PART, PART_SIZE, seed + 2));
	return took;
}

static bool has_exited(pid_t child)
{
	siginfo_t state = { 0 };

	ck_assert_int_eq(waitid(P_PID, (id_t)child, &state, WEXITED | WNOHANG | WNOWAIT), 0);
	return state.si_pid;
}

uint64_t traffic_across(void (*change)(void))
{
	const pid_t child = spawn(change);
	uint64_t longest = 0;

	for (int left = ROUNDS_AFTER_CHANGE; left; left -= has_exited(child)) {
		const uint64_t took = traffic_round();

		longest = took > longest ? took : longest;
	}
	expect_clean_exit(child);
	return longest;
}
