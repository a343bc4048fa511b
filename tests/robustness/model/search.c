/* Every order of calls, deliveries and deadlines, breadth first, up to a depth. */
#include "support/test.h"
#include "world.h"

#include <stdio.h>

#define USUAL_DEPTH 12
#define MAX_DEPTH 40
#define TABLE_BITS 24

/* A state, as the move that first led to it. */
struct node {
	uint32_t parent;
	uint8_t move;
	uint8_t depth;
};

static struct node *nodes;
static uint32_t node_count;
static uint64_t *seen;

static bool is_new(uint64_t key)
{
	size_t place = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - TABLE_BITS);

	while (seen[place] && seen[place] != ~key)
		place = (place + 1) % ((size_t)1 << TABLE_BITS);

	const bool was_free = !seen[place];
	seen[place] = ~key;
	return was_free;
}

static void list_moves(uint32_t node, uint8_t moves[MAX_DEPTH])
{
	for (; node; node = nodes[node].parent)
		moves[nodes[node].depth - 1] = nodes[node].move;
}

/* The objects cannot be copied, so each visit makes the moves again. */
static void go_to(uint32_t node)
{
	uint8_t moves[MAX_DEPTH] = { 0 };

	list_moves(node, moves);
	world_begin();
	for (uint32_t i = 0; i < nodes[node].depth; i++)
		world_move(moves[i]);
}

static void expect_no_fault(uint32_t node, uint32_t last_move)
{
	uint8_t moves[MAX_DEPTH] = { 0 };
	char text[4 * MAX_DEPTH] = "";

	if (!world_fault())
		return;
	list_moves(node, moves);
	for (size_t i = 0; i < nodes[node].depth; i++)
		snprintf(text + 3 * i, sizeof(text) - 3 * i, "%2u ", moves[i]);
	ck_abort_msg("%s, after the moves %s(%u)", world_fault(), text, last_move);
}

static void expand(uint32_t node)
{
	go_to(node);

	const uint64_t key = world_key();
	for (uint32_t move = 0; move < MOVES; move++) {
		const bool changed = world_move(move) && world_key() != key;

		if (changed && is_new(world_key()))
			nodes[node_count++] = (struct node){ node, (uint8_t)move,
							     (uint8_t)(nodes[node].depth + 1) };
		if (changed) {
			world_end();
			go_to(node);
		}
		expect_no_fault(node, move);
	}
	world_end();
}

/* Returns the endpoints' states, as bits. */
static uint32_t examine(uint32_t node, bool p2p)
{
	go_to(node);

	const uint32_t states = 1U << world_state(ACTIVE) | 1U << world_state(PASSIVE);
	world_end_in_silence();
	go_to(node);
	world_end_after_all_arrives();
	if (p2p) {
		go_to(node);
		world_end_after_peers_meet();
	}
	expect_no_fault(node, MOVES);
	return states;
}

static uint32_t expected_states(bool renews, bool p2p)
{
	const uint32_t of_peers = 1U << CM_P2P_REQ_SENT | 1U << CM_P2P_PAUSED |
				  1U << CM_P2P_WAITING | 1U << CM_P2P_REP_SENT;
	const uint32_t of_others = 1U << CM_QUEUED | 1U << CM_WITHDRAWN | 1U << CM_REQ_SENT |
				   1U << CM_REP_RCVD | 1U << CM_REQ_RCVD | 1U << CM_REP_SENT |
				   1U << CM_ABORTED;
	/* These belong to a listener or a lookup, or last only within a call. */
	const uint32_t unseen = 1U << CM_LISTENING | 1U << CM_LOOKING_UP | 1U << CM_ESTABLISHING |
				(renews || p2p ? 1U << CM_BOUND : 0);

	return ((1U << CM_STATE_COUNT) - 1) & ~unseen & ~(p2p ? of_others : of_peers);
}

TEST(no_request_is_stuck_or_completes_twice_and_both_sides_can_close, "", NULL, .runs = 6)
{
	static const struct cm_policy policies[] = {
		{ .closes_by_itself = true, .disconnect_fails_watchers = true },
		{ 0 },
		{ .hides_state = true },
	};
	static const char *const names[] = { "v2", "v1", "WinVerbs" };
	const char *wanted = getenv("MODEL_DEPTH");
	const unsigned long depth =
		MIN(wanted ? strtoul(wanted, NULL, 10) : USUAL_DEPTH, MAX_DEPTH);
	const int api = run % 3;
	const bool p2p = run / 3;
	uint32_t states = 0;

	nodes = calloc((size_t)1 << TABLE_BITS, sizeof(*nodes));
	seen = calloc((size_t)1 << TABLE_BITS, sizeof(*seen));
	world_set_policy(policies[api], api == 1, p2p);
	node_count = 1;
	for (uint32_t node = 0; node < node_count; node++) {
		if (node_count > 1U << (TABLE_BITS - 1))
			ck_abort_msg("there are too many states for the table");
		states |= examine(node, p2p);
		if (nodes[node].depth < depth)
			expand(node);
	}
	printf("%s%s: %u states within %u moves\n", names[api], p2p ? ", peer to peer" : "",
	       node_count, nodes[node_count - 1].depth);
	fflush(stdout);
	ck_assert_uint_eq(states, expected_states(api == 1, p2p));
	free(nodes);
	free(seen);
}
