/* ND v1's requests, results and windows. */
#include "support/v1_node.h"

#define WINDOW_OFFSET 4096
#define WINDOW_SIZE 100000

static void open_connected(void)
{
	v1_fixture_open();
	v1_reach(CONNECTED);
}

#define CONNECTED_TEST(name, rules, runs) \
	TEST_WITH(name, rules, ANYWHERE, runs, open_connected, v1_fixture_close)

static HRESULT write_at(const ND_MW_DESCRIPTOR *window, ULONGLONG offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(&v1_client, 0, size);

	return INDEndpoint_Write(v1_client.endpoint, v1_result(&v1_client, 1), &sge, 1, window,
				 offset, 0);
}

static HRESULT read_at(const ND_MW_DESCRIPTOR *window, ULONGLONG offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(&v1_client, 0, size);

	return INDEndpoint_Read(v1_client.endpoint, v1_result(&v1_client, 1), &sge, 1, window,
				offset, 0);
}

static HRESULT send_and_invalidate(const ND_MW_DESCRIPTOR *window, SIZE_T size)
{
	const ND_SGE sge = v1_sge(&v1_client, 0, size);

	return INDEndpoint_SendAndInvalidate(v1_client.endpoint, v1_result(&v1_client, 2), &sge, 1,
					     window, 0);
}

CONNECTED_TEST(results_are_the_callers_own_in_order, "DT-11 DT-19 DT-43 DT-46", 1)
{
	ND_RESULT *results[NODE_DEPTH + 1];
	SIZE_T count = 0;

	INDEndpoint_StartRequestBatch(v1_client.endpoint);
	for (int i = 0; i < NODE_DEPTH; i++) {
		OK(v1_receive(&v1_server, i, 0, 1000));
		OK(v1_send(&v1_client, i, 0, 10 * (SIZE_T)i));
	}
	INDEndpoint_SubmitRequestBatch(v1_client.endpoint);
	EXPECT(v1_send(&v1_client, NODE_DEPTH, 0, 8), ND_NO_MORE_ENTRIES);
	for (int i = 0; i < NODE_DEPTH; i++)
		ck_assert_uint_eq(V1_RESULT(&v1_client, i, ND_SUCCESS), 10 * (SIZE_T)i);
	EVENTUALLY((count += INDCompletionQueue_GetResults(v1_server.cq, results + count,
							   NODE_DEPTH + 1 - count)) == NODE_DEPTH)
		;
	for (int i = 0; i < NODE_DEPTH; i++) {
		ck_assert_ptr_eq(results[i], v1_result(&v1_server, i));
		ck_assert(!results[i]->Status && results[i]->BytesTransferred == 10 * (SIZE_T)i);
	}
}

TEST_WITH(short_sends_go_inline_and_longer_ones_need_their_handle, "DT-25 DT-44 DT-46",
	  ANYWHERE | NEEDS_INLINE, 1, open_connected, v1_fixture_close)
{
	uint8_t unregistered[1024];
	ND_SGE sge = { unregistered, v1_client.inline_size, NULL };

	ck_assert_uint_ge(sge.Length, 64);
	fill_pattern(unregistered, sizeof(unregistered), 1);
	OK(v1_receive(&v1_server, 1, 0, 1024));
	OK(v1_receive(&v1_server, 2, 0, 1024));
	OK(INDEndpoint_Send(v1_client.endpoint, v1_result(&v1_client, 1), &sge, 1,
			    test_flushes_bad_sends() ? 0 : ND_OP_FLAG_SILENT_SUCCESS));
	memset(unregistered, 0, sizeof(unregistered));
	/*
	 * That driver would flush this Send along with the next, unless it has been acknowledged.
	 */
	if (test_flushes_bad_sends())
		V1_RESULT(&v1_client, 1, ND_SUCCESS);
	ck_assert_uint_eq(V1_RESULT(&v1_server, 1, ND_SUCCESS), sge.Length);
	ck_assert(has_pattern(v1_server.buffer, sge.Length, 1));

	sge.Length++;
	OK(INDEndpoint_Send(v1_client.endpoint, v1_result(&v1_client, 2), &sge, 1, 0));
	ck_assert_uint_eq(V1_RESULT(&v1_client, 2, BAD_TOKEN_STATUS), 0);
}

CONNECTED_TEST(refused_posts_leave_the_endpoint_usable, "DT-4 DT-41 DT-44", 1)
{
	INDEndpoint *endpoint = v1_client.endpoint;
	ND_RESULT *result = v1_result(&v1_client, 1);
	ND_SGE sges[NODE_SGES + 1] = { v1_sge(&v1_client, 0, (SIZE_T)1 << 32 | 8) };
	ND_MW_DESCRIPTOR descriptor;

	EXPECT(INDEndpoint_Send(endpoint, result, sges, 1, 0), ND_BUFFER_OVERFLOW);
	EXPECT(INDEndpoint_Receive(endpoint, result, sges, 1), ND_BUFFER_OVERFLOW);
	EXPECT(INDEndpoint_Send(endpoint, result, sges, COUNT_OF(sges), 0), ND_DATA_OVERRUN);
	EXPECT(INDEndpoint_Receive(endpoint, result, sges, (SIZE_T)1 << 32), ND_DATA_OVERRUN);
	EXPECT(INDEndpoint_Send(endpoint, NULL, NULL, 0, 0), ND_INVALID_PARAMETER_1);
	EXPECT(INDEndpoint_Send(endpoint, result, NULL, 1, 0), ND_INVALID_PARAMETER_2);
	EXPECT(write_at(NULL, 0, 8), ND_INVALID_PARAMETER_4);
	EXPECT(INDEndpoint_Bind(endpoint, result, NULL, v1_client.window, v1_client.buffer, 8, 0,
				&descriptor),
	       ND_INVALID_PARAMETER_2);
	EXPECT(INDEndpoint_Bind(endpoint, result, v1_client.memory, v1_server.window,
				v1_client.buffer, 8, 0, &descriptor),
	       ND_INVALID_PARAMETER_3);
	EXPECT(INDEndpoint_Bind(endpoint, result, v1_client.memory, v1_client.window,
				v1_client.buffer + 1, NODE_BUFFER_SIZE, 0, &descriptor),
	       ND_INVALID_PARAMETER);
	v1_exchange();
}

CONNECTED_TEST(a_descriptor_is_big_endian_and_offsets_are_not, "DT-38 DT-42 DT-43 DT-45", 1)
{
	const ND_MW_DESCRIPTOR window = v1_expose(&v1_server, WINDOW_OFFSET, WINDOW_SIZE);
	uint8_t *remote = v1_server.buffer + WINDOW_OFFSET;

	ck_assert_uint_eq(be64toh(window.Base), (uintptr_t)remote);
	ck_assert_uint_eq(be64toh(window.Length), WINDOW_SIZE);
	fill_pattern(v1_client.buffer, 5000, 1);
	OK(write_at(&window, 258, 5000));
	ck_assert_uint_eq(V1_RESULT(&v1_client, 1, ND_SUCCESS), 5000);
	fill_pattern(remote + WINDOW_SIZE - 700, 700, 2);
	OK(read_at(&window, WINDOW_SIZE - 700, 700));
	ck_assert_uint_eq(V1_RESULT(&v1_client, 1, ND_SUCCESS), 700);
	ck_assert(has_pattern(remote + 258, 5000, 1) && has_pattern(v1_client.buffer, 700, 2));

	EXPECT(INDAdapter_DeregisterMemory(v1_server.adapter, v1_server.memory, &v1_server.ov),
	       ND_DEVICE_BUSY);
	OK(INDEndpoint_Invalidate(v1_server.endpoint, v1_result(&v1_server, 3), v1_server.window,
				  0));
	ck_assert_uint_eq(V1_RESULT(&v1_server, 3, ND_SUCCESS), 0);
	OK(read_at(&window, 0, 8));
	V1_RESULT(&v1_client, 1, test_on_rnic() ? ND_CANCELED : ND_REMOTE_ERROR);
}

TEST_WITH(send_and_invalidate_takes_real_windows, "DT-47", ON_VERBS, 1, open_connected,
	  v1_fixture_close)
{
	const ND_MW_DESCRIPTOR window = v1_expose(&v1_server, 0, 8);

	if (test_has(NEEDS_WINDOWS)) {
		OK(v1_receive(&v1_server, 2, 0, 8));
		OK(send_and_invalidate(&window, 8));
		V1_RESULT(&v1_server, 2, ND_SUCCESS);
		return;
	}
	EXPECT(send_and_invalidate(&window, 8), ND_NOT_SUPPORTED);
	v1_exchange();
}

#define INVALIDATING_TEST(name, runs) \
	TEST_WITH(name, "DT-47", ANYWHERE | NEEDS_WINDOWS, runs, open_connected, v1_fixture_close)

INVALIDATING_TEST(send_and_invalidate_closes_the_peers_window, 3)
{
	static const SIZE_T sizes[] = { 0, 40, 70000 };
	ND_MW_DESCRIPTOR window;

	/* A window that the peer has closed can be bound anew. */
	for (uint32_t round = 1; round <= 3; round++) {
		window = v1_expose(&v1_server, NODE_BUFFER_SIZE - 8, 8);
		OK(read_at(&window, 0, 8));
		V1_RESULT(&v1_client, 1, ND_SUCCESS);
		fill_pattern(v1_client.buffer, sizes[run], round);
		OK(v1_receive(&v1_server, 1, 0, sizes[run]));
		OK(send_and_invalidate(&window, sizes[run]));
		ck_assert_uint_eq(V1_RESULT(&v1_server, 1, ND_SUCCESS), sizes[run]);
		ck_assert(has_pattern(v1_server.buffer, sizes[run], round));
		ck_assert_uint_eq(V1_RESULT(&v1_server, V1_INVALIDATION, ND_SUCCESS), 0);
		V1_RESULT(&v1_client, 2, ND_SUCCESS);
	}
	OK(read_at(&window, 0, 8));
	V1_RESULT(&v1_client, 1, ND_REMOTE_ERROR);
	OK(INDAdapter_DeregisterMemory(v1_server.adapter, v1_server.memory, &v1_server.ov));
}

INVALIDATING_TEST(send_and_invalidate_of_an_unknown_token_fails_the_receive, 1)
{
	ND_MW_DESCRIPTOR window = v1_expose(&v1_server, 0, 8);

	window.Token ^= htonl(0x5500);
	OK(v1_receive(&v1_server, 1, 0, 8));
	OK(send_and_invalidate(&window, 8));
	V1_RESULT(&v1_server, 1, ND_INVALIDATION_ERROR);
	V1_NO_RESULT(&v1_server);
}

CONNECTED_TEST(a_send_that_is_too_long_fails_both_sides, "DT-25 DT-26", 1)
{
	OK(v1_receive(&v1_server, 1, 0, 8));
	OK(v1_receive(&v1_server, 2, 0, 8));
	OK(v1_send(&v1_client, 3, 0, 1000));
	V1_RESULT(&v1_client, 3, test_on_rnic() ? ND_SUCCESS : ND_REMOTE_ERROR);
	V1_RESULT(&v1_server, 1, ND_LOCAL_LENGTH);
	V1_RESULT(&v1_server, 2, ND_CANCELED);
}

CONNECTED_TEST(a_send_with_no_receive_fails_with_a_success_code, "DT-20 DT-25 DT-28 DT-30", 1)
{
	OK(v1_receive(&v1_client, 3, 0, 8));
	PENDS(INDCompletionQueue_Notify(v1_client.cq, ND_CQ_NOTIFY_SOLICITED, &v1_client.ov));
	OK(v1_send(&v1_client, 1, 0, 8));
	/* Soft-RoCE raises no event for it, so there it takes a poll. */
	if (!test_on_rxe())
		AWAIT(&v1_client.ov, ND_SUCCESS);
	V1_RESULT(&v1_client, 1, test_on_rnic() ? ND_SUCCESS : ND_TIMEOUT);
	V1_RESULT(&v1_client, 3, ND_CANCELED);
	OK(status_of(&v1_client.ov));
	OK(v1_send(&v1_client, 2, 0, 8));
	V1_RESULT(&v1_client, 2, ND_CANCELED);
}
