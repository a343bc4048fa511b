/* ND v1's requests, results and windows. */
#include "support/v1_node.h"

#define WINDOW_OFFSET 4096
#define WINDOW_SIZE 100000

static void open_connected(void)
{
	v1_fixture_open();
	fixture_reach(CONNECTED);
}

static HRESULT write_at(const ND_MW_DESCRIPTOR *window, ULONGLONG offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(&client, 0, size);

	return INDEndpoint_Write(client.v1.endpoint, v1_result(&client, 1), &sge, 1, window, offset,
				 0);
}

static HRESULT read_at(const ND_MW_DESCRIPTOR *window, ULONGLONG offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(&client, 0, size);

	return INDEndpoint_Read(client.v1.endpoint, v1_result(&client, 1), &sge, 1, window, offset,
				0);
}

static HRESULT send_and_invalidate(const ND_MW_DESCRIPTOR *window, SIZE_T size)
{
	const ND_SGE sge = v1_sge(&client, 0, size);

	return INDEndpoint_SendAndInvalidate(client.v1.endpoint, v1_result(&client, 2), &sge, 1,
					     window, 0);
}

static const struct fixture fixture = { open_connected, fixture_close };

TEST(results_are_the_callers_own_in_order, "DT-11 DT-19 DT-43 DT-46", &fixture)
{
	ND_RESULT *results[NODE_DEPTH + 1];
	SIZE_T count = 0;

	INDEndpoint_StartRequestBatch(client.v1.endpoint);
	for (int i = 0; i < NODE_DEPTH; i++) {
		OK(v1_receive(&server, i, 0, 1000));
		OK(v1_send(&client, i, 0, 10 * (SIZE_T)i));
	}
	INDEndpoint_SubmitRequestBatch(client.v1.endpoint);
	EXPECT(v1_send(&client, NODE_DEPTH, 0, 8), ND_NO_MORE_ENTRIES);
	for (int i = 0; i < NODE_DEPTH; i++)
		ck_assert_uint_eq(V1_RESULT(&client, i, ND_SUCCESS), 10 * (SIZE_T)i);
	EVENTUALLY((count += INDCompletionQueue_GetResults(server.v1.cq, results + count,
							   NODE_DEPTH + 1 - count)) == NODE_DEPTH)
		;
	for (int i = 0; i < NODE_DEPTH; i++) {
		ck_assert_ptr_eq(results[i], v1_result(&server, i));
		ck_assert(!results[i]->Status && results[i]->BytesTransferred == 10 * (SIZE_T)i);
	}
}

TEST(short_sends_go_inline_and_longer_ones_need_their_handle, "DT-25 DT-44 DT-46", &fixture,
     .place = ANYWHERE | NEEDS_INLINE)
{
	uint8_t unregistered[1024];
	ND_SGE sge = { unregistered, client.v1.inline_size, NULL };

	ck_assert_uint_ge(sge.Length, 64);
	fill_pattern(unregistered, sizeof(unregistered), 1);
	OK(v1_receive(&server, 1, 0, 1024));
	OK(v1_receive(&server, 2, 0, 1024));
	OK(INDEndpoint_Send(client.v1.endpoint, v1_result(&client, 1), &sge, 1,
			    transport.flushes_bad_sends ? 0 : ND_OP_FLAG_SILENT_SUCCESS));
	memset(unregistered, 0, sizeof(unregistered));
	/*
	 * That driver would flush this Send along with the next, unless it has been acknowledged.
	 */
	if (transport.flushes_bad_sends)
		V1_RESULT(&client, 1, ND_SUCCESS);
	ck_assert_uint_eq(V1_RESULT(&server, 1, ND_SUCCESS), sge.Length);
	ck_assert(has_pattern(server.buffer, sge.Length, 1));

	sge.Length++;
	OK(INDEndpoint_Send(client.v1.endpoint, v1_result(&client, 2), &sge, 1, 0));
	ck_assert_uint_eq(V1_RESULT(&client, 2, BAD_TOKEN_STATUS), 0);
}

TEST(refused_posts_leave_the_endpoint_usable, "DT-4 DT-41 DT-44", &fixture)
{
	INDEndpoint *endpoint = client.v1.endpoint;
	ND_RESULT *result = v1_result(&client, 1);
	ND_SGE sges[NODE_SGES + 1] = { v1_sge(&client, 0, (SIZE_T)1 << 32 | 8) };
	ND_MW_DESCRIPTOR descriptor;

	EXPECT(INDEndpoint_Send(endpoint, result, sges, 1, 0), ND_BUFFER_OVERFLOW);
	EXPECT(INDEndpoint_Receive(endpoint, result, sges, 1), ND_BUFFER_OVERFLOW);
	EXPECT(INDEndpoint_Send(endpoint, result, sges, COUNT_OF(sges), 0), ND_DATA_OVERRUN);
	EXPECT(INDEndpoint_Receive(endpoint, result, sges, (SIZE_T)1 << 32), ND_DATA_OVERRUN);
	EXPECT(INDEndpoint_Send(endpoint, NULL, NULL, 0, 0), ND_INVALID_PARAMETER_1);
	EXPECT(INDEndpoint_Send(endpoint, result, NULL, 1, 0), ND_INVALID_PARAMETER_2);
	EXPECT(write_at(NULL, 0, 8), ND_INVALID_PARAMETER_4);
	EXPECT(INDEndpoint_Bind(endpoint, result, NULL, client.v1.window, client.buffer, 8, 0,
				&descriptor),
	       ND_INVALID_PARAMETER_2);
	EXPECT(INDEndpoint_Bind(endpoint, result, client.v1.memory, server.v1.window, client.buffer,
				8, 0, &descriptor),
	       ND_INVALID_PARAMETER_3);
	EXPECT(INDEndpoint_Bind(endpoint, result, client.v1.memory, client.v1.window,
				client.buffer + 1, NODE_BUFFER_SIZE, 0, &descriptor),
	       ND_INVALID_PARAMETER);
	fixture_exchange();
}

TEST(a_descriptor_is_big_endian_and_offsets_are_not, "DT-38 DT-42 DT-43 DT-45", &fixture)
{
	const ND_MW_DESCRIPTOR window = v1_expose(&server, WINDOW_OFFSET, WINDOW_SIZE);
	uint8_t *remote = server.buffer + WINDOW_OFFSET;

	ck_assert_uint_eq(be64toh(window.Base), (uintptr_t)remote);
	ck_assert_uint_eq(be64toh(window.Length), WINDOW_SIZE);
	fill_pattern(client.buffer, 5000, 1);
	OK(write_at(&window, 258, 5000));
	ck_assert_uint_eq(V1_RESULT(&client, 1, ND_SUCCESS), 5000);
	fill_pattern(remote + WINDOW_SIZE - 700, 700, 2);
	OK(read_at(&window, WINDOW_SIZE - 700, 700));
	ck_assert_uint_eq(V1_RESULT(&client, 1, ND_SUCCESS), 700);
	ck_assert(has_pattern(remote + 258, 5000, 1) && has_pattern(client.buffer, 700, 2));

	EXPECT(INDAdapter_DeregisterMemory(server.v1.adapter, server.v1.memory, &server.ov),
	       ND_DEVICE_BUSY);
	OK(INDEndpoint_Invalidate(server.v1.endpoint, v1_result(&server, 3), server.v1.window, 0));
	ck_assert_uint_eq(V1_RESULT(&server, 3, ND_SUCCESS), 0);
	OK(read_at(&window, 0, 8));
	V1_RESULT(&client, 1, transport.completes_on_transmit ? ND_CANCELED : ND_REMOTE_ERROR);
}

TEST(send_and_invalidate_takes_real_windows, "DT-47", &fixture, .place = ON_VERBS)
{
	const ND_MW_DESCRIPTOR window = v1_expose(&server, 0, 8);

	if (test_has(NEEDS_WINDOWS)) {
		OK(v1_receive(&server, 2, 0, 8));
		OK(send_and_invalidate(&window, 8));
		V1_RESULT(&server, 2, ND_SUCCESS);
		return;
	}
	EXPECT(send_and_invalidate(&window, 8), ND_NOT_SUPPORTED);
	fixture_exchange();
}

TEST(send_and_invalidate_closes_the_peers_window, "DT-47", &fixture,
     .place = ANYWHERE | NEEDS_WINDOWS, .runs = 3)
{
	static const SIZE_T sizes[] = { 0, 40, 70000 };
	ND_MW_DESCRIPTOR window;

	/* A window that the peer has closed can be bound anew. */
	for (uint32_t round = 1; round <= 3; round++) {
		window = v1_expose(&server, NODE_BUFFER_SIZE - 8, 8);
		OK(read_at(&window, 0, 8));
		V1_RESULT(&client, 1, ND_SUCCESS);
		fill_pattern(client.buffer, sizes[run], round);
		OK(v1_receive(&server, 1, 0, sizes[run]));
		OK(send_and_invalidate(&window, sizes[run]));
		ck_assert_uint_eq(V1_RESULT(&server, 1, ND_SUCCESS), sizes[run]);
		ck_assert(has_pattern(server.buffer, sizes[run], round));
		ck_assert_uint_eq(V1_RESULT(&server, V1_INVALIDATION, ND_SUCCESS), 0);
		V1_RESULT(&client, 2, ND_SUCCESS);
	}
	OK(read_at(&window, 0, 8));
	V1_RESULT(&client, 1, ND_REMOTE_ERROR);
	OK(INDAdapter_DeregisterMemory(server.v1.adapter, server.v1.memory, &server.ov));
}

TEST(send_and_invalidate_of_an_unknown_token_fails_the_receive, "DT-47", &fixture,
     .place = ANYWHERE | NEEDS_WINDOWS)
{
	ND_MW_DESCRIPTOR window = v1_expose(&server, 0, 8);

	window.Token ^= htonl(0x5500);
	OK(v1_receive(&server, 1, 0, 8));
	OK(send_and_invalidate(&window, 8));
	V1_RESULT(&server, 1, ND_INVALIDATION_ERROR);
	V1_NO_RESULT(&server);
}

TEST(a_send_that_is_too_long_fails_both_sides, "DT-25 DT-26", &fixture)
{
	OK(v1_receive(&server, 1, 0, 8));
	OK(v1_receive(&server, 2, 0, 8));
	OK(v1_send(&client, 3, 0, 1000));
	V1_RESULT(&client, 3, transport.completes_on_transmit ? ND_SUCCESS : ND_REMOTE_ERROR);
	V1_RESULT(&server, 1, ND_LOCAL_LENGTH);
	V1_RESULT(&server, 2, ND_CANCELED);
}

TEST(a_send_with_no_receive_fails_with_a_success_code, "DT-20 DT-25 DT-28 DT-30", &fixture)
{
	OK(v1_receive(&client, 3, 0, 8));
	PENDS(INDCompletionQueue_Notify(client.v1.cq, ND_CQ_NOTIFY_SOLICITED, &client.ov));
	OK(v1_send(&client, 1, 0, 8));
	/* Soft-RoCE raises no event for it, so there it takes a poll. */
	if (!transport.lacks_error_events)
		AWAIT(&client.ov, ND_SUCCESS);
	V1_RESULT(&client, 1, transport.completes_on_transmit ? ND_SUCCESS : ND_TIMEOUT);
	V1_RESULT(&client, 3, ND_CANCELED);
	OK(status_of(&client.ov));
	OK(v1_send(&client, 2, 0, 8));
	V1_RESULT(&client, 2, ND_CANCELED);
}
