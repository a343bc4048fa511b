/* Far more at once than the sockets hold, so that frames are cut at every kind of place. */
#include "support/node.h"

#define COUNT 300
#define MAX_SIZE 250000
#define SIDE_SIZE (MAX_SIZE * (size_t)(2 * COUNT + 2))

/* Its memory has a source, then a sink for each of its own requests, then one for the peer's. */
struct side {
	struct node *node;
	uint8_t *memory;
	IND2MemoryRegion *region;
	struct transfer {
		const uint8_t *from;
		uint8_t *to;
		ULONG size;
	} transfers[COUNT];
};

static struct side sides[2] = { { .node = &client }, { .node = &server } };
static unsigned int seed = 5041;

static ULONG pick(ULONG bound)
{
	return (ULONG)rand_r(&seed) % bound;
}

static void cut(const struct side *side, const uint8_t *start, ULONG size, ND2_SGE sges[NODE_SGES])
{
	for (int i = 0; i < NODE_SGES; i++) {
		const ULONG part = i + 1 == NODE_SGES ? size : pick(size + 1);

		sges[i] = (ND2_SGE){ (void *)start, part,
				     IND2MemoryRegion_GetLocalToken(side->region) };
		start += part;
		size -= part;
	}
}

static void post_any(struct side *own, const struct side *other, size_t index)
{
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(other->region);
	IND2QueuePair *qp = own->node->qp;
	const ULONG kind = pick(3);
	struct transfer *it = &own->transfers[index];
	ND2_SGE sges[NODE_SGES];

	it->size = pick(pick(3) ? MAX_SIZE : 5000);
	it->from = (kind ? own : other)->memory + pick(MAX_SIZE);
	it->to = kind ? other->memory + (2 + COUNT + index) * MAX_SIZE
		      : own->memory + (2 + index) * MAX_SIZE;
	if (kind == 2) {
		cut(other, it->to, it->size, sges);
		OK(IND2QueuePair_Receive(other->node->qp, NULL, sges, NODE_SGES));
	}
	cut(own, kind ? it->from : it->to, it->size, sges);
	OK(kind == 0   ? IND2QueuePair_Read(qp, it, sges, NODE_SGES, (uintptr_t)it->from, token, 0)
	   : kind == 1 ? IND2QueuePair_Write(qp, it, sges, NODE_SGES, (uintptr_t)it->to, token, 0)
		       : IND2QueuePair_Send(qp, it, sges, NODE_SGES, 0));
}

static void open_side(struct side *side)
{
	node_resize(side->node, COUNT, COUNT);
	side->memory = calloc(1, SIDE_SIZE);
	fill_pattern(side->memory, 2 * (size_t)MAX_SIZE, pick(1000));
	side->region = make_region(side->node, side->memory, SIDE_SIZE,
				   ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
}

static void await_requests(const struct side *side)
{
	for (int done = 0; done < COUNT;) {
		const ND2_RESULT result = next_result(side->node->cq);

		OK(result.Status);
		if (result.RequestType != Nd2RequestTypeReceive)
			ck_assert_ptr_eq(result.RequestContext, &side->transfers[done++]);
	}
}

TEST(a_random_mix_in_both_directions_arrives_intact, "DT-7 DT-11 DT-13", &v2_fixture,
     .place = ON_SOFTWARE, .runs = 2)
{
	library_set("ND_TCP_CRC", run ? "on" : "off");
	open_side(&sides[0]);
	open_side(&sides[1]);
	fixture_reach(CONNECTED);
	for (size_t i = 0; i < 2 * (size_t)COUNT; i++)
		post_any(&sides[i % 2], &sides[!(i % 2)], i / 2);
	await_requests(&sides[0]);
	await_requests(&sides[1]);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);

	for (int i = 0; i < 2 * COUNT; i++) {
		const struct transfer *it = &sides[i % 2].transfers[i / 2];

		ck_assert_msg(!memcmp(it->from, it->to, it->size) && !it->to[it->size], "%d", i);
	}
	for (int i = 0; i < 2; i++) {
		RELEASE(sides[i].region);
		free(sides[i].memory);
	}
}
