/* Both sides have requests waiting behind Reads, while each has to answer the other's Reads. */
#include "support/network.h"

#define SIZE 8192
#define READS (4 * NODE_READS)
#define DELAY_MS 50

enum follower {
	MORE_READS,
	SILENT_READS,
	FENCED_READS,
	SILENT_FENCED_READS,
	A_SEND,
	FOLLOWERS
};

static void close_all(void)
{
	if (test_in_guest())
		mend_network();
	fixture_close();
}

static bool is_silent(enum follower follower)
{
	return follower == SILENT_READS || follower == SILENT_FENCED_READS;
}

static void post_reads(struct node *node, const struct node *peer, UINT32 token,
		       enum follower follower)
{
	const ND2_SGE sge = node_sge(node, SIZE, SIZE);
	const bool is_fenced = follower == FENCED_READS || follower == SILENT_FENCED_READS;
	const ULONG flags = (is_silent(follower) ? ND_OP_FLAG_SILENT_SUCCESS : 0) |
			    (is_fenced ? ND_OP_FLAG_READ_FENCE : 0);

	for (int i = 0; i < (follower == A_SEND ? 1 : READS); i++)
		OK(IND2QueuePair_Read(node->qp, CONTEXT(i), &sge, 1, (uintptr_t)peer->buffer, token,
				      flags));
	OK(node_send(node, READS, 0, 8, 0));
}

static void expect_results(struct node *node, enum follower follower)
{
	const int reads = follower == A_SEND ? 1 : is_silent(follower) ? 0 : READS;
	int sent = 0;

	/* The receive may come at any point among the others. */
	for (int i = 0; i < reads + 2; i++) {
		const ND2_RESULT result = next_result(node->cq);

		OK(result.Status);
		if (result.RequestType == Nd2RequestTypeReceive)
			continue;
		ck_assert_ptr_eq(result.RequestContext, CONTEXT(sent < reads ? sent : READS));
		sent++;
	}
	ck_assert_int_eq(sent, reads + 1);
}

static const struct fixture fixture = { fixture_open, close_all };

TEST(requests_behind_reads_do_not_hold_up_the_responses, "DT-9 DT-11 DT-13", &fixture,
     .runs = FOLLOWERS)
{
	struct node *nodes[] = { &client, &server };
	IND2MemoryRegion *sources[2];

	fixture_reach(CONNECTED);
	fixture_exchange();
	for (int side = 0; side < 2; side++) {
		sources[side] = make_region(nodes[side], nodes[side]->buffer, SIZE,
					    ND_MR_FLAG_ALLOW_REMOTE_READ);
		fill_pattern(nodes[side]->buffer, SIZE, (uint32_t)side);
		OK(node_receive(nodes[side], 0, (size_t)2 * SIZE, 8));
	}
	if (test_in_guest())
		delay_packets(DELAY_MS);
	for (int side = 0; side < 2; side++)
		post_reads(nodes[side], nodes[!side],
			   IND2MemoryRegion_GetRemoteToken(sources[!side]), (enum follower)run);
	for (int side = 0; side < 2; side++) {
		expect_results(nodes[side], (enum follower)run);
		ck_assert(has_pattern(nodes[side]->buffer + SIZE, SIZE, !side));
	}
	for (int side = 0; side < 2; side++)
		RELEASE(sources[side]);
}
