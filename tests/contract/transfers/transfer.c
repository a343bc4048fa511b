/* Send and Receive. */
#include "support/node.h"

#include <pthread.h>
#include <stdlib.h>

static void open_connected(void)
{
	fixture_open();
	fixture_reach(CONNECTED);
}

static HRESULT send_list(const ND2_SGE *sges, ULONG count, ULONG flags)
{
	return IND2QueuePair_Send(client.qp, CONTEXT(1), sges, count, flags);
}

static const struct fixture fixture = { open_connected, fixture_close };

TEST(sizes_around_every_boundary_arrive_whole, "DT-7 DT-15", &fixture)
{
	static const ULONG boundaries[] = { 1,	  48,	 64,	     1024,  2048,
					    4096, 32768, 32768 + 48, 65536, 200000 };

	for (int i = 0; i < 3 * COUNT_OF(boundaries); i++) {
		const ULONG size = boundaries[i / 3] + (ULONG)i % 3 - 1;

		fill_pattern(client.buffer + 3, size, size);
		memset(server.buffer, 0xEE, size + 2);
		OK(node_receive(&server, i, 1, size + 1));
		OK(node_send(&client, i, 3, size, 0));
		ck_assert_uint_eq(RECEIVED(&server, i, ND_SUCCESS), size);
		SENT(&client, i, ND_SUCCESS);
		ck_assert(has_pattern(server.buffer + 1, size, size));
		ck_assert(server.buffer[0] == 0xEE && server.buffer[size + 1] == 0xEE);
	}
}

TEST(a_message_larger_than_any_ring_arrives, "DT-7", &fixture)
{
	const ULONG size = 3000001;
	uint8_t *from = malloc(size);
	uint8_t *to = calloc(1, size);
	IND2MemoryRegion *source = make_region(&client, from, size, 0);
	IND2MemoryRegion *sink = make_region(&server, to, size, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	const ND2_SGE out = { from, size, IND2MemoryRegion_GetLocalToken(source) };
	const ND2_SGE in = { to, size, IND2MemoryRegion_GetLocalToken(sink) };

	fill_pattern(from, size, 1);
	OK(IND2QueuePair_Receive(server.qp, CONTEXT(2), &in, 1));
	OK(send_list(&out, 1, 0));
	ck_assert_uint_eq(RECEIVED(&server, 2, ND_SUCCESS), size);
	SENT(&client, 1, ND_SUCCESS);
	ck_assert(has_pattern(to, size, 1));
	RELEASE(source);
	RELEASE(sink);
	free(from);
	free(to);
}

/* Cuts `size` bytes into SGEs that lie in the buffer in reverse order. */
static ULONG cut(const struct node *node, ULONG size, ND2_SGE sges[NODE_SGES], unsigned int *seed)
{
	const ULONG count = 1 + (ULONG)rand_r(seed) % NODE_SGES;

	for (ULONG i = 0; i < count; i++) {
		const ULONG part = i + 1 == count ? size : (ULONG)rand_r(seed) % (size + 1);

		sges[i] = node_sge(
			node, (size_t)(NODE_SGES - 1 - i) * (NODE_BUFFER_SIZE / NODE_SGES), part);
		size -= part;
	}
	return count;
}

TEST(any_split_gathers_and_scatters_in_order, "DT-5 DT-7", &fixture)
{
	static uint8_t message[NODE_BUFFER_SIZE / NODE_SGES];
	unsigned int seed = 20261225;

	for (uint32_t round = 0; round < 150; round++) {
		const ULONG size = (ULONG)rand_r(&seed) % (round % 3 ? 200 : sizeof(message));
		ND2_SGE out[NODE_SGES];
		ND2_SGE in[NODE_SGES];
		const ULONG out_count = cut(&client, size, out, &seed);
		const ULONG in_count = cut(&server, size, in, &seed);

		fill_pattern(message, size, round);
		for (ULONG i = 0, at = 0; i < out_count; at += out[i++].BufferLength)
			memcpy(out[i].Buffer, message + at, out[i].BufferLength);
		OK(IND2QueuePair_Receive(server.qp, CONTEXT(2), in, in_count));
		OK(send_list(out, out_count, 0));
		memset(out, 0xFF, sizeof(out));
		ck_assert_uint_eq(RECEIVED(&server, 2, ND_SUCCESS), size);
		SENT(&client, 1, ND_SUCCESS);

		memset(message, 0, size);
		for (ULONG i = 0, at = 0; i < in_count; at += in[i++].BufferLength)
			memcpy(message + at, in[i].Buffer, in[i].BufferLength);
		ck_assert_msg(has_pattern(message, size, round), "round %u", round);
	}
}

TEST(empty_lists_are_legal, "DT-6", &fixture)
{
	OK(IND2QueuePair_Receive(server.qp, CONTEXT(2), NULL, 0));
	OK(node_receive(&server, 3, 0, 8));
	for (int context = 2; context <= 3; context++) {
		OK(send_list(NULL, 0, 0));
		ck_assert_uint_eq(RECEIVED(&server, context, ND_SUCCESS), 0);
		SENT(&client, 1, ND_SUCCESS);
	}
}

TEST(inline_data_is_copied_during_the_call, "DT-10", &v2_fixture, .place = ANYWHERE | NEEDS_INLINE)
{
	fixture_reach(CONNECTED);

	uint8_t data[NODE_INLINE + 1];
	ND2_SGE pieces[NODE_INLINE + 1];

	for (int i = 0; i < COUNT_OF(pieces); i++)
		pieces[i] = (ND2_SGE){ &data[i], 1, 0xBAD };
	EXPECT(send_list(pieces, NODE_INLINE + 1, ND_OP_FLAG_INLINE), ND_BUFFER_OVERFLOW);
	EXPECT(send_list(&(ND2_SGE){ NULL, 8, 0 }, 1, ND_OP_FLAG_INLINE), ND_ACCESS_VIOLATION);

	for (int whole = 0; whole < 2; whole++) {
		fill_pattern(data, NODE_INLINE, (uint32_t)whole);
		OK(node_receive(&server, 2, 0, NODE_INLINE));
		OK(whole ? send_list(&(ND2_SGE){ data, NODE_INLINE, 0 }, 1, ND_OP_FLAG_INLINE)
			 : send_list(pieces, NODE_INLINE, ND_OP_FLAG_INLINE));
		memset(data, 0, sizeof(data));
		ck_assert_uint_eq(RECEIVED(&server, 2, ND_SUCCESS), NODE_INLINE);
		SENT(&client, 1, ND_SUCCESS);
		ck_assert(has_pattern(server.buffer, NODE_INLINE, (uint32_t)whole));
	}
}

TEST(silent_sends_free_their_slots_behind_a_loud_one, "DT-5 DT-8 DT-9", &fixture)
{
	for (int lap = 0; lap < 3; lap++) {
		for (int i = 0; i < NODE_DEPTH; i++) {
			OK(node_receive(&server, i, 0, 8));
			OK(node_send(&client, i, 0, 8,
				     i < NODE_DEPTH - 1 ? ND_OP_FLAG_SILENT_SUCCESS
							: ND_OP_FLAG_READ_FENCE));
		}
		SENT(&client, NODE_DEPTH - 1, ND_SUCCESS);
		for (int i = 0; i < NODE_DEPTH; i++)
			RECEIVED(&server, i, ND_SUCCESS);
	}
	NO_RESULT(&client);
}

TEST(a_refused_post_has_no_result_and_does_no_harm, "DT-4", &fixture)
{
	ND2_SGE sges[NODE_SGES + 1];
	const ND2_SGE halves[] = { node_sge(&client, 0, client.info.MaxTransferLength),
				   node_sge(&client, 0, 1) };

	for (int i = 0; i < COUNT_OF(sges); i++)
		sges[i] = node_sge(&client, 0, 1);
	EXPECT(send_list(sges, NODE_SGES + 1, 0), ND_DATA_OVERRUN);
	EXPECT(IND2QueuePair_Receive(client.qp, NULL, sges, NODE_SGES + 1), ND_DATA_OVERRUN);
	EXPECT(send_list(halves, 2, 0), ND_BUFFER_OVERFLOW);
	EXPECT(send_list(sges, 1, ND_OP_FLAG_ALLOW_READ), ND_INVALID_PARAMETER_4);
	EXPECT(send_list(sges, 1, 0x100), ND_INVALID_PARAMETER_4);
	EXPECT(send_list(NULL, 1, 0), ND_INVALID_PARAMETER_2);
	EXPECT(IND2QueuePair_Receive(client.qp, NULL, NULL, 1), ND_INVALID_PARAMETER_2);
	NO_RESULT(&client);
	fixture_exchange();
}

TEST(a_full_queue_has_room_once_a_result_is_read, "DT-4 DT-5 DT-11", &fixture)
{
	for (int i = 0; i < NODE_DEPTH; i++) {
		OK(node_receive(&server, i, 0, 8));
		OK(node_send(&client, i, 0, 8, 0));
	}
	EXPECT(node_receive(&server, 0, 0, 8), ND_NO_MORE_ENTRIES);
	EXPECT(node_send(&client, 0, 0, 8, 0), ND_NO_MORE_ENTRIES);
	for (int i = 0; i < 10 * NODE_DEPTH; i++) {
		RECEIVED(&server, i, ND_SUCCESS);
		OK(node_receive(&server, i + NODE_DEPTH, 0, 8));
		SENT(&client, i, ND_SUCCESS);
		OK(node_send(&client, i + NODE_DEPTH, 0, 8, 0));
	}
}

TEST(a_send_with_no_receive_fails_and_the_receiver_sees_nothing, "DT-8 DT-25 DT-26 DT-28", &fixture)
{
	OK(node_receive(&client, 3, 0, 8));
	OK(node_send(&client, 1, 0, 8, ND_OP_FLAG_SILENT_SUCCESS));
	if (transport.completes_on_transmit)
		node_await_disconnect(&server);
	else
		SENT(&client, 1, ND_IO_TIMEOUT);
	RECEIVED(&client, 3, ND_CANCELED);
	NO_RESULT(&server);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
}

TEST(an_oversized_send_fails_both_sides, "DT-25 DT-26 DT-27", &fixture)
{
	memset(client.buffer, 1, 100);
	OK(node_receive(&server, 1, 0, 99));
	OK(node_receive(&server, 2, 200, 100));
	OK(node_send(&client, 3, 0, 100, 0));
	OK(node_send(&client, 4, 0, 1, 0));
	/*
	 * The sender comes first: Soft-RoCE sends no NAK if the receiver is quick to fail its QP.
	 */
	SEND_REFUSED(&client, 3, STATUS_DATA_ERROR);
	expect_flushed_behind(&client, 4);
	RECEIVED(&server, 1, ND_DATA_OVERRUN);
	RECEIVED(&server, 2, ND_CANCELED);
	ck_assert_uint_eq(server.buffer[99], 0);
}

TEST(a_bad_token_or_range_fails_the_send, "DT-25 DT-26 DT-37 OB-16", &fixture, .runs = 3)
{
	struct node stranger;

	node_open(&stranger, client.address);

	const ND2_SGE bad[] = { { client.buffer, 8, client.token ^ 0x55 },
				node_sge(&client, NODE_BUFFER_SIZE - 7, 8),
				node_sge(&stranger, 0, 8) };
	OK(node_receive(&server, 2, 0, 8));
	OK(node_receive(&server, 3, 0, 8));
	OK(node_send(&client, 0, 0, 8, 0));
	SENT(&client, 0, ND_SUCCESS);
	OK(send_list(&bad[run], 1, 0));
	OK(node_send(&client, 4, 0, 8, 0));
	SENT(&client, 1, BAD_TOKEN_STATUS);
	SENT(&client, 4, ND_CANCELED);
	RECEIVED(&server, 2, ND_SUCCESS);
	RECEIVED(&server, 3, ND_CANCELED);
	NO_RESULT(&server);
	node_close(&stranger);
}

TEST(a_receive_needs_local_write, "DT-25 DT-37", &fixture)
{
	IND2MemoryRegion *read_only = make_region(&server, server.buffer, 8, 0);
	const ND2_SGE sge = { server.buffer, 8, IND2MemoryRegion_GetLocalToken(read_only) };

	memset(client.buffer, 1, 8);
	OK(IND2QueuePair_Receive(server.qp, CONTEXT(2), &sge, 1));
	OK(node_send(&client, 1, 0, 8, 0));
	SEND_REFUSED(&client, 1, STATUS_DATA_ERROR);
	/* Soft-RoCE has one status for this and for a short receive. */
	const HRESULT status = next_result(server.cq).Status;
	if (status != ND_DATA_OVERRUN || !transport.blurs_length_errors)
		EXPECT(status, transport.bad_receive_status);
	ck_assert_uint_eq(server.buffer[0], 0);
	RELEASE(read_only);
}

TEST(a_send_to_a_flushed_peer_times_out, "DT-25", &fixture)
{
	OK(node_receive(&server, 2, 0, 8));
	OK(IND2QueuePair_Flush(server.qp));
	if (transport.flush_disconnects)
		node_await_disconnect(&client);
	OK(node_send(&client, 1, 0, 8, 0));
	if (transport.flush_disconnects)
		SENT(&client, 1, ND_CANCELED);
	else
		SEND_REFUSED(&client, 1, ND_IO_TIMEOUT);
	RECEIVED(&server, 2, ND_CANCELED);
}

TEST(flush_cancels_everything_in_order_and_later_posts_too, "DT-15 DT-29 DT-30", &v2_fixture,
     .runs = 2)
{
	ND2_RESULT results[NODE_DEPTH];

	fixture_reach(run ? CONNECTED : UNSTARTED);
	for (int i = 0; i < 10; i++)
		OK(node_receive(&client, i, 0, 8));
	PENDS(IND2CompletionQueue_Notify(client.cq, ND_CQ_NOTIFY_ANY, &client.ov));
	OK(IND2QueuePair_Flush(client.qp));
	AWAIT(&client.ov, ND_SUCCESS);
	ck_assert_uint_eq(IND2CompletionQueue_GetResults(client.cq, results, NODE_DEPTH), 10);
	for (int i = 0; i < 10; i++) {
		EXPECT(results[i].Status, ND_CANCELED);
		ck_assert(results[i].RequestContext == CONTEXT(i) &&
			  results[i].RequestType == Nd2RequestTypeReceive);
	}

	OK(IND2QueuePair_Flush(client.qp));
	OK(node_receive(&client, 20, 0, 8));
	RECEIVED(&client, 20, ND_CANCELED);
	OK(node_send(&client, 21, 0, 8, ND_OP_FLAG_SILENT_SUCCESS));
	SENT(&client, 21, ND_CANCELED);
}

TEST(flush_does_not_report_a_silent_send_that_had_succeeded, "DT-8 DT-29", &fixture)
{
	OK(node_receive(&server, 2, 0, 8));
	OK(node_send(&client, 1, 0, 8, ND_OP_FLAG_SILENT_SUCCESS));
	RECEIVED(&server, 2, ND_SUCCESS);
	sleep_ms(QUIET_MS);
	OK(IND2QueuePair_Flush(client.qp));
	NO_RESULT(&client);
}

TEST(the_advertised_maxima_hold_together, "OB-18 DT-18", &v2_fixture)
{
	const ULONG depth = client.info.MaxInitiatorQueueDepth;
	struct node *nodes[] = { &client, &server };

	ck_assert_uint_eq(depth % 2, 1);
	ck_assert_uint_eq(client.info.MaxReceiveQueueDepth % 2, 1);
	ck_assert_uint_ge(client.info.MaxReceiveQueueDepth, depth);
	for (int i = 0; i < 2; i++) {
		const ND2_ADAPTER_INFO *info = &nodes[i]->info;

		RELEASE(nodes[i]->qp);
		RELEASE(nodes[i]->cq);
		nodes[i]->cq = make_cq(nodes[i], info->MaxCompletionQueueDepth);
		OK(IND2Adapter_CreateQueuePair(
			nodes[i]->adapter, &IID_IND2QueuePair, (IUnknown *)nodes[i]->cq,
			(IUnknown *)nodes[i]->cq, nodes[i], info->MaxReceiveQueueDepth,
			info->MaxInitiatorQueueDepth, info->MaxReceiveSge, info->MaxInitiatorSge,
			info->MaxInlineDataSize, (void **)&nodes[i]->qp));
	}
	for (ULONG i = 0; i < depth; i++)
		OK(node_receive(&server, (int)i, 0, client.info.MaxInlineDataSize));
	fixture_reach(CONNECTED);
	for (ULONG i = 0; i < depth; i++)
		OK(node_send(&client, (int)i, 0, client.info.MaxInlineDataSize, ND_OP_FLAG_INLINE));
	for (ULONG i = 0; i < depth; i++)
		SENT(&client, (int)i, ND_SUCCESS);
	for (ULONG i = 0; i < depth; i++)
		RECEIVED(&server, (int)i, ND_SUCCESS);
}

enum {
	THREADS = 3,
	MESSAGES_EACH = 1000,
	MESSAGES = THREADS * MESSAGES_EACH
};

static int arrivals[MESSAGES];
static int arrival_count;

static void *post_share(void *first)
{
	for (uint32_t i = 0; i < MESSAGES_EACH; i++) {
		uint32_t number = (uint32_t)(uintptr_t)first + i;

		OK(send_list(&(ND2_SGE){ &number, sizeof(number), 0 }, 1, ND_OP_FLAG_INLINE));
	}
	return NULL;
}

static void *poll_share(void *unused)
{
	while (__atomic_load_n(&arrival_count, __ATOMIC_RELAXED) < MESSAGES) {
		ND2_RESULT results[7];
		const ULONG count = IND2CompletionQueue_GetResults(server.cq, results, 7);

		for (ULONG i = 0; i < count; i++) {
			const uint32_t *slots = (const uint32_t *)server.buffer;

			OK(results[i].Status);
			__atomic_add_fetch(&arrivals[slots[(uintptr_t)results[i].RequestContext]],
					   1, __ATOMIC_RELAXED);
			__atomic_add_fetch(&arrival_count, 1, __ATOMIC_RELAXED);
		}
		if (!count)
			nap();
	}
	return unused;
}

TEST(threads_share_a_qp_and_a_cq, "OB-9", &v2_fixture, .place = ANYWHERE | NEEDS_INLINE)
{
	pthread_t threads[2][THREADS];

	node_resize(&client, 1, MESSAGES);
	node_resize(&server, MESSAGES, 1);
	for (int i = 0; i < MESSAGES; i++)
		OK(node_receive(&server, i, (size_t)i * sizeof(uint32_t), sizeof(uint32_t)));
	fixture_reach(CONNECTED);
	for (int i = 0; i < THREADS; i++) {
		pthread_create(&threads[0][i], NULL, poll_share, NULL);
		pthread_create(&threads[1][i], NULL, post_share, CONTEXT(i * MESSAGES_EACH));
	}
	for (int i = 0; i < MESSAGES; i++)
		SENT(&client, 1, ND_SUCCESS);
	for (int i = 0; i < 2 * THREADS; i++)
		pthread_join(threads[i % 2][i / 2], NULL);
	for (int i = 0; i < MESSAGES; i++)
		ck_assert_int_eq(arrivals[i], 1);
}

#define BURST 24
#define PLACE 64

struct burst {
	ULONG sizes[BURST];
	ULONG flags[BURST];
};

/* Mostly alike, since runs of plain requests and results have paths of their own. */
static struct burst post_burst(uint32_t round)
{
	static unsigned int seed = 1;
	struct burst burst;

	for (int i = 0; i < BURST; i++)
		OK(node_receive(&server, i, (size_t)i * PLACE, PLACE));
	for (int i = 0; i < BURST; i++) {
		const int dice = rand_r(&seed);

		burst.sizes[i] = dice % 8 ? 8 : (ULONG)dice / 8 % (PLACE + 1);
		burst.flags[i] = (round % 2 && test_has(NEEDS_INLINE) ? ND_OP_FLAG_INLINE : 0) |
				 (dice % 11 || i == BURST - 1 ? 0 : ND_OP_FLAG_SILENT_SUCCESS);
		fill_pattern(client.buffer + (size_t)i * PLACE, PLACE, round * BURST + (uint32_t)i);
	}
	for (int i = 0; i < BURST; i++)
		OK(node_send(&client, i, (size_t)i * PLACE, burst.sizes[i], burst.flags[i]));
	return burst;
}

/* Returns how far the burst's results have come. */
static int take_results(const struct node *node, const struct burst *burst, uint32_t round, int at)
{
	ND2_RESULT results[BURST];
	const ULONG count = IND2CompletionQueue_GetResults(node->cq, results, 1 + round % BURST);

	for (const ND2_RESULT *result = results; result < results + count; result++, at++) {
		while (node == &client && (burst->flags[at] & ND_OP_FLAG_SILENT_SUCCESS))
			at++;
		OK(result->Status);
		ck_assert(result->RequestContext == CONTEXT(at) &&
			  result->QueuePairContext == node);
		ck_assert_int_eq(result->RequestType,
				 node == &client ? Nd2RequestTypeSend : Nd2RequestTypeReceive);
		ck_assert_uint_eq(result->BytesTransferred, node == &client ? 0 : burst->sizes[at]);
		ck_assert(node == &client ||
			  has_pattern(server.buffer + (size_t)at * PLACE, burst->sizes[at],
				      round * BURST + (uint32_t)at));
	}
	return at;
}

/* In the last round the sender makes no call until all has arrived. */
TEST(bursts_keep_their_order_and_need_no_poll_to_leave, "DT-8 DT-11 DT-15", &v2_fixture)
{
	const uint32_t rounds = 120;

	fixture_reach(CONNECTED);
	for (uint32_t round = 0; round < rounds; round++) {
		const struct burst burst = post_burst(round);
		const uint64_t until = now_ms() + PATIENCE_MS;

		for (int sent = 0, received = 0; sent < BURST || received < BURST;) {
			if (round < rounds - 1 || received == BURST)
				sent = take_results(&client, &burst, round, sent);
			received = take_results(&server, &burst, round, received);
			if (now_ms() > until)
				ck_abort_msg("round %u never ended", round);
		}
	}
}
