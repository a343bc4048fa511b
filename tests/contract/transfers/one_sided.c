/* Read and Write. */
#include "support/target.h"

#include <pthread.h>
#include <sched.h>

static UINT32 token;

static void open_for_both(void)
{
	target_open(ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
	token = IND2MemoryRegion_GetRemoteToken(target_region);
}

static const struct fixture fixture = { open_for_both, target_close };

TEST(every_size_works_up_to_the_very_edge, "DT-7 DT-13 DT-15 DT-16 OB-19", &fixture)
{
	static const ULONG sizes[] = { 1,    2,	    31,	   32,	  33,	 48,	     49,
				       4096, 32768, 32769, 32800, 32801, TARGET_SIZE };

	ck_assert(client.info.AdapterFlags & ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED);
	OK(node_receive(&server, 1, 0, 8));
	for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
		const ULONG size = sizes[i / 2];
		uint8_t *remote = i % 2 ? target : target + TARGET_SIZE - size;

		expect_writable(remote, size, token);
		expect_readable(remote, size, token);
	}
	NO_RESULT(&server);
}

TEST(lists_gather_and_scatter_and_may_be_empty, "DT-4 DT-6 DT-7 DT-10", &fixture)
{
	ND2_SGE sges[NODE_SGES + 1] = { node_sge(&client, 70000, 40000), node_sge(&client, 0, 0),
					node_sge(&client, 5, 1) };
	const ULONG count = client.info.MaxReadSge < 3 ? 1 : 3;

	fill_pattern(client.buffer + 70000, 40001, 1);
	client.buffer[5] = client.buffer[110000];
	OK(IND2QueuePair_Write(client.qp, CONTEXT(1), sges, 3, (uintptr_t)target, token, 0));
	WROTE(1, ND_SUCCESS);
	memset(client.buffer, 0, NODE_BUFFER_SIZE);
	OK(IND2QueuePair_Read(client.qp, CONTEXT(2), sges, count, (uintptr_t)target, token,
			      ND_OP_FLAG_INLINE));
	READ(2, ND_SUCCESS);
	ck_assert(has_pattern(target, 40001, 1) && has_pattern(client.buffer + 70000, 40000, 1));
	ck_assert_uint_eq(client.buffer[5], count == 3 ? target[40000] : 0);

	EXPECT(IND2QueuePair_Write(client.qp, NULL, sges, NODE_SGES + 1, 0, token, 0),
	       ND_DATA_OVERRUN);
	EXPECT(IND2QueuePair_Read(client.qp, NULL, sges, NODE_SGES + 1, 0, token, 0),
	       ND_DATA_OVERRUN);
	EXPECT(IND2QueuePair_Read(client.qp, NULL, NULL, 1, 0, token, 0), ND_INVALID_PARAMETER_2);
	EXPECT(write_to(0, target, 8, token, ND_OP_FLAG_ALLOW_WRITE), ND_INVALID_PARAMETER_6);
	OK(IND2QueuePair_Write(client.qp, CONTEXT(3), NULL, 0, 1, ~token, 0));
	OK(IND2QueuePair_Read(client.qp, CONTEXT(4), NULL, 0, 1, ~token, 0));
	WROTE(3, ND_SUCCESS);
	READ(4, ND_SUCCESS);
}

TEST(writes_take_effect_before_later_sends_and_reads, "DT-8 DT-10 DT-11 DT-12", &fixture,
     .place = ANYWHERE | NEEDS_INLINE)
{
	for (uint32_t lap = 0; lap < 20; lap++) {
		uint8_t data[NODE_INLINE];

		fill_pattern(data, sizeof(data), lap);
		fill_pattern(client.buffer, 100000, lap);
		OK(node_receive(&server, 1, 0, 8));
		OK(write_to(0, target + 1000, 100000, token, ND_OP_FLAG_SILENT_SUCCESS));
		OK(IND2QueuePair_Write(client.qp, CONTEXT(2), &(ND2_SGE){ data, sizeof(data), 0 },
				       1, (uintptr_t)target, token, ND_OP_FLAG_INLINE));
		memset(data, 0, sizeof(data));
		OK(IND2QueuePair_Read(
			client.qp, CONTEXT(3),
			&(ND2_SGE){ client.buffer + 200000, sizeof(data), client.token }, 1,
			(uintptr_t)target, token, 0));
		OK(node_send(&client, 4, 0, 0, 0));
		RECEIVED(&server, 1, ND_SUCCESS);
		ck_assert(has_pattern(target + 1000, 100000, lap));
		WROTE(2, ND_SUCCESS);
		READ(3, ND_SUCCESS);
		SENT(&client, 4, ND_SUCCESS);
		ck_assert(has_pattern(client.buffer + 200000, sizeof(data), lap));
	}
}

TEST(an_empty_read_owes_nothing_to_the_requests_before_it, "DT-4 DT-7", &fixture)
{
	/* Enough to go round the device's ring. */
	for (int i = 0; i < 4 * NODE_DEPTH; i++) {
		OK(read_from(1, target, 8, token, 0));
		READ(1, ND_SUCCESS);
	}
	OK(IND2QueuePair_Read(client.qp, CONTEXT(2), NULL, 0, 0, 0, 0));
	READ(2, ND_SUCCESS);
	expect_readable(target, 8, token);
}

TEST(a_fence_waits_for_the_reads_before_it, "DT-9", &fixture)
{
	for (uint32_t lap = 0; lap < 5; lap++) {
		fill_pattern(target, TARGET_SIZE, lap);
		OK(node_receive(&server, 1, 0, TARGET_SIZE));
		for (int i = 0; i < 8; i++)
			OK(read_from(0, target, TARGET_SIZE, token, ND_OP_FLAG_SILENT_SUCCESS));
		/* It sends on what the Reads bring. */
		OK(node_send(&client, 2, 0, TARGET_SIZE, ND_OP_FLAG_READ_FENCE));
		RECEIVED(&server, 1, ND_SUCCESS);
		SENT(&client, 2, ND_SUCCESS);
		ck_assert(has_pattern(server.buffer, TARGET_SIZE, lap));
	}
}

/* Each side's responses fill its ring, while it has to take the other's. */
TEST(reads_beyond_the_limit_wait_their_turn_in_both_directions, "DT-11 DT-13 DT-14", &v2_fixture)
{
	enum {
		COUNT = 300,
		SIZE = 10000
	};
	struct node *nodes[] = { &client, &server };
	IND2MemoryRegion *sources[2];

	for (int side = 0; side < 2; side++) {
		node_resize(nodes[side], 1, COUNT);
		sources[side] = make_region(nodes[side], nodes[side]->buffer, SIZE,
					    ND_MR_FLAG_ALLOW_REMOTE_READ);
		fill_pattern(nodes[side]->buffer, SIZE, (uint32_t)side);
	}
	fixture_reach(CONNECTED);
	for (int i = 0; i < 2 * COUNT; i++) {
		const ND2_SGE sge = node_sge(nodes[i % 2], SIZE, SIZE);

		OK(IND2QueuePair_Read(nodes[i % 2]->qp, CONTEXT(i / 2), &sge, 1,
				      (uintptr_t)nodes[!(i % 2)]->buffer,
				      IND2MemoryRegion_GetRemoteToken(sources[!(i % 2)]), 0));
	}
	for (int i = 0; i < COUNT; i++)
		expect_result(HERE, &server, Nd2RequestTypeRead, i, ND_SUCCESS);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	for (int i = 0; i < COUNT; i++)
		READ(i, ND_SUCCESS);
	for (int side = 0; side < 2; side++) {
		ck_assert(has_pattern(nodes[side]->buffer + SIZE, SIZE, !side));
		RELEASE(sources[side]);
	}
}

TEST(a_read_works_though_the_limits_are_zero, "CM-39 DT-13", &v2_fixture)
{
	IND2MemoryRegion *source =
		make_region(&server, server.buffer, 100, ND_MR_FLAG_ALLOW_REMOTE_READ);

	fixture_reach(REQUEST_HELD);
	PENDS(IND2Connector_Accept(server.connector, (IUnknown *)server.qp, 0, 0, NULL, 0,
				   &server.ov));
	fixture_reach(CONNECTED);
	expect_readable(server.buffer, 100, IND2MemoryRegion_GetRemoteToken(source));
	RELEASE(source);
}

enum {
	SPIN_LAPS = 100,
	SPIN_SIZE = 70001
};

/* Polls once, which claims the link, and then makes no call while it waits. */
static void *spin_on_last_byte(void *unused)
{
	for (int lap = 1; lap <= SPIN_LAPS; lap++) {
		ND2_RESULT result;

		IND2CompletionQueue_GetResults(server.cq, &result, 1);
		while (__atomic_load_n(&target[SPIN_SIZE - 1], __ATOMIC_ACQUIRE) != lap)
			sched_yield();
		for (int i = SPIN_SIZE - 2; i >= 0; i--) {
			if (target[i] != lap)
				ck_abort_msg("byte %d came after the last", i);
		}
		__atomic_store_n(&target[TARGET_SIZE - 1], (uint8_t)lap, __ATOMIC_RELEASE);
	}
	return unused;
}

TEST(the_last_byte_lands_last_while_the_target_makes_no_call, "DT-13 DT-17", &fixture)
{
	pthread_t thread;

	pthread_create(&thread, NULL, spin_on_last_byte, NULL);
	for (int lap = 1; lap <= SPIN_LAPS; lap++) {
		memset(client.buffer, lap, SPIN_SIZE);
		OK(write_to(1, target, SPIN_SIZE, token, 0));
		EVENTUALLY(__atomic_load_n(&target[TARGET_SIZE - 1], __ATOMIC_ACQUIRE) == lap)
			;
		WROTE(1, ND_SUCCESS);
	}
	ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

enum fault {
	WRONG_TOKEN,
	STALE_TOKEN,
	BEFORE_START,
	PAST_END,
	WRAPS_AROUND,
	NO_RIGHT,
	OTHER_ADAPTER,
	FAULTS
};

TEST(a_bad_access_fails_both_sides_and_touches_nothing, "DT-25 DT-26 DT-27 DT-38 OB-16", &fixture,
     .runs = 2 * FAULTS)
{
	const bool writes = run % 2;
	const ULONG other_right =
		writes ? ND_MR_FLAG_ALLOW_REMOTE_READ : ND_MR_FLAG_ALLOW_REMOTE_WRITE;
	const uint8_t *remote = target;
	struct node stranger = { 0 };
	IND2MemoryRegion *other = NULL;

	(writes ? expect_writable : expect_readable)(target, 8, token);
	switch (run / 2) {
	case WRONG_TOKEN:
		token ^= 0x01000000;
		break;
	case STALE_TOKEN:
		COMPLETES(IND2MemoryRegion_Deregister(target_region, &server.ov), &server.ov,
			  ND_SUCCESS);
		break;
	case BEFORE_START:
		remote = target - 1;
		break;
	case PAST_END:
		remote = target + TARGET_SIZE - 998;
		break;
	case WRAPS_AROUND:
		remote = CONTEXT(UINTPTR_MAX - 10);
		break;
	case NO_RIGHT:
		other = make_region(&server, target, TARGET_SIZE, other_right);
		break;
	default:
		node_open(&stranger, server.address);
		other = make_region(&stranger, target, TARGET_SIZE,
				    ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
	}
	expect_refused(writes ? Nd2RequestTypeWrite : Nd2RequestTypeRead, remote, 1000,
		       other ? IND2MemoryRegion_GetRemoteToken(other) : token);
	RELEASE(other);
	node_close(&stranger);
}

TEST(a_fault_is_reported_by_its_own_request, "DT-11 DT-25 DT-26", &fixture)
{
	OK(read_from(1, target, 8, token, 0));
	OK(write_to(2, target, 8, token, ND_OP_FLAG_READ_FENCE));
	OK(write_to(3, target - 8, 8, token, ND_OP_FLAG_SILENT_SUCCESS));
	OK(read_from(4, target, 8, token, 0));
	READ(1, ND_SUCCESS);
	WROTE(2, ND_SUCCESS);
	/*
	 * On an RNIC it has succeeded by leaving, or is flushed when the connection ends. siw gives
	 * another status to a request that is just leaving then.
	 */
	if (transport.completes_on_transmit) {
		const ND2_RESULT first = next_result(client.cq);

		ck_assert(first.RequestContext == CONTEXT(3) || first.RequestContext == CONTEXT(4));
		if (first.Status != ND_ACCESS_VIOLATION)
			EXPECT(first.Status, ND_CANCELED);
		return;
	}
	WROTE(3, ND_ACCESS_VIOLATION);
	READ(4, ND_CANCELED);
}

/* More than the ring holds, so that responses are still to come when the fault is found. */
TEST(reads_before_a_fault_succeed, "DT-11 DT-26", &fixture, .place = ON_SHM, .runs = 2)
{
	for (int i = 0; i < 40; i++)
		OK(read_from(i, target, TARGET_SIZE, token, 0));
	OK(run ? node_send(&client, 40, 0, 8, 0) : write_to(40, target - 8, 8, token, 0));
	for (int i = 0; i < 40; i++)
		READ(i, ND_SUCCESS);
	EXPECT(next_result(client.cq).Status, run ? ND_IO_TIMEOUT : ND_ACCESS_VIOLATION);
}

TEST(a_read_needs_local_write_and_a_write_a_valid_token, "DT-25 DT-37", &fixture, .runs = 2)
{
	IND2MemoryRegion *read_only = make_region(&client, client.buffer, 8, 0);
	const ND2_SGE sge = { client.buffer, run ? 9 : 8,
			      IND2MemoryRegion_GetLocalToken(read_only) };

	memset(target, 1, 8);
	OK((run ? client.qp->lpVtbl->Write : client.qp->lpVtbl->Read)(
		client.qp, CONTEXT(1), &sge, 1, (uintptr_t)target, token, 0));
	expect_result(HERE, &client, run ? Nd2RequestTypeWrite : Nd2RequestTypeRead, 1,
		      run ? BAD_TOKEN_STATUS : ND_ACCESS_VIOLATION);
	ck_assert_uint_eq(client.buffer[0], 0);
	RELEASE(read_only);
}

/* The Reads add up to 16 GiB, so most are still to come when the memory is freed. */
TEST(deregistering_stops_a_read_that_is_under_way, "DT-25 DT-38", &v2_fixture, .place = ON_SOFTWARE)
{
	const ULONG size = 256 << 20;
	uint8_t *from = calloc(1, size);
	uint8_t *to = calloc(1, size);
	IND2MemoryRegion *source = make_region(&server, from, size, ND_MR_FLAG_ALLOW_REMOTE_READ);
	IND2MemoryRegion *sink = make_region(&client, to, size, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	const ND2_SGE sge = { to, size, IND2MemoryRegion_GetLocalToken(sink) };

	fixture_reach(CONNECTED);
	from[0] = 1;
	for (int i = 0; i < NODE_DEPTH; i++)
		OK(IND2QueuePair_Read(client.qp, CONTEXT(i), &sge, 1, (uintptr_t)from,
				      IND2MemoryRegion_GetRemoteToken(source),
				      ND_OP_FLAG_SILENT_SUCCESS));
	EVENTUALLY(__atomic_load_n(to, __ATOMIC_RELAXED))
		;
	RELEASE(source);
	free(from);
	EXPECT(next_result(client.cq).Status, ND_ACCESS_VIOLATION);
	RELEASE(sink);
	free(to);
}
