/* Completion queues: polling and Notify. */
#include "support/node.h"

#include <pthread.h>

static OVERLAPPED waiters[3];

static void open_receiving(void)
{
	fixture_open();
	for (int i = 0; i < NODE_DEPTH; i++)
		OK(node_receive(&server, i, 0, 8));
	fixture_reach(CONNECTED);
}

static HRESULT notify(ULONG type, OVERLAPPED *overlapped)
{
	return IND2CompletionQueue_Notify(server.cq, type, overlapped);
}

/* Returns once the message is at the server. */
static void deliver(ULONG flags)
{
	OK(node_send(&client, 0, 0, 8, flags));
	SENT(&client, 0, ND_SUCCESS);
	node_await_arrival(&client);
}

static const struct fixture fixture = { open_receiving, fixture_close };

TEST(results_come_oldest_first_and_all_that_are_there, "DT-19", &fixture)
{
	ND2_RESULT results[NODE_DEPTH];

	for (int i = 0; i < 50; i++)
		deliver(0);
	ck_assert_uint_eq(IND2CompletionQueue_GetResults(server.cq, results, 0), 0);
	ck_assert_uint_eq(IND2CompletionQueue_GetResults(server.cq, NULL, 5), 0);
	ck_assert_uint_eq(IND2CompletionQueue_GetResults(server.cq, results, 3), 3);
	ck_assert_uint_eq(IND2CompletionQueue_GetResults(server.cq, results + 3, 60), 47);
	for (int i = 0; i < 50; i++)
		ck_assert_ptr_eq(results[i].RequestContext, CONTEXT(i));
}

TEST(any_waits_for_the_next_result_and_consumes_none, "DT-20 DT-22 OV-8", &fixture)
{
	PENDS(notify(ND_CQ_NOTIFY_ANY, &waiters[0]));
	STAYS_PENDING(&waiters[0]);
	deliver(0);
	AWAIT(&waiters[0], ND_SUCCESS);
	RECEIVED(&server, 0, ND_SUCCESS);
}

TEST(an_unread_result_fires_once, "DT-21", &fixture)
{
	deliver(0);
	PENDS(notify(ND_CQ_NOTIFY_ANY, &waiters[0]));
	OK(status_of(&waiters[0]));
	PENDS(notify(ND_CQ_NOTIFY_ANY, &waiters[0]));
	STAYS_PENDING(&waiters[0]);
	deliver(0);
	AWAIT(&waiters[0], ND_SUCCESS);
}

TEST(a_result_that_was_read_does_not_fire, "DT-21", &fixture)
{
	deliver(0);
	RECEIVED(&server, 0, ND_SUCCESS);
	PENDS(notify(ND_CQ_NOTIFY_ANY, &waiters[0]));
	STAYS_PENDING(&waiters[0]);
}

/* The program spins, so that it can take the result between its arrival and the wake-up. */
TEST(a_pending_notify_completes_though_its_result_is_read_first, "DT-20 DT-22", &fixture, .runs = 2)
{
	for (int lap = 0; lap < (transport.is_slow ? 100 : 2000); lap++) {
		ND2_RESULT result;

		PENDS(notify(run ? ND_CQ_NOTIFY_SOLICITED : ND_CQ_NOTIFY_ANY, &waiters[0]));
		OK(node_send(&client, 0, 0, 8, ND_OP_FLAG_SEND_AND_SOLICIT_EVENT));
		REPEAT_UNTIL(IND2CompletionQueue_GetResults(server.cq, &result, 1))
			continue;
		AWAIT(&waiters[0], ND_SUCCESS);
		OK(node_receive(&server, 0, 0, 8));
		SENT(&client, 0, ND_SUCCESS);
	}
}

TEST(solicited_waits_for_the_flag_or_a_failure, "DT-20 DT-21", &fixture)
{
	PENDS(notify(ND_CQ_NOTIFY_SOLICITED, &waiters[0]));
	deliver(0);
	expect_unsolicited_result_ignored(&waiters[0]);
	deliver(ND_OP_FLAG_SEND_AND_SOLICIT_EVENT);
	AWAIT(&waiters[0], ND_SUCCESS);

	deliver(ND_OP_FLAG_SEND_AND_SOLICIT_EVENT);
	COMPLETES(notify(ND_CQ_NOTIFY_SOLICITED, &waiters[0]), &waiters[0], ND_SUCCESS);

	PENDS(notify(ND_CQ_NOTIFY_SOLICITED, &waiters[0]));
	STAYS_PENDING(&waiters[0]);
	OK(IND2QueuePair_Flush(server.qp));
	AWAIT(&waiters[0], ND_SUCCESS);
}

TEST(any_widens_solicited_but_not_errors, "DT-20 DT-22 OV-21 OV-24", &fixture)
{
	PENDS(notify(ND_CQ_NOTIFY_SOLICITED, &waiters[0]));
	PENDS(notify(ND_CQ_NOTIFY_ANY, &waiters[1]));
	PENDS(notify(ND_CQ_NOTIFY_ERRORS, &waiters[2]));
	EXPECT(notify(3, &server.ov), ND_INVALID_PARAMETER);
	deliver(0);
	AWAIT(&waiters[0], ND_SUCCESS);
	AWAIT(&waiters[1], ND_SUCCESS);
	OK(IND2QueuePair_Flush(server.qp));
	STAYS_PENDING(&waiters[2]);
	RELEASE(server.cq);
	EXPECT(status_of(&waiters[2]), ND_CANCELED);
}

/* The peer refuses the Read some time after the Notify has begun to wait. */
TEST(a_failed_send_request_counts_as_solicited, "DT-20 DT-25", &v2_fixture)
{
	const ND2_SGE sge = node_sge(&server, 0, 8);

	fixture_reach(CONNECTED);
	PENDS(notify(ND_CQ_NOTIFY_SOLICITED, &waiters[0]));
	STAYS_PENDING(&waiters[0]);
	OK(IND2QueuePair_Read(server.qp, CONTEXT(1), &sge, 1, (uintptr_t)client.buffer, 0x1234, 0));
	AWAIT(&waiters[0], ND_SUCCESS);
	expect_result(HERE, &server, Nd2RequestTypeRead, 1,
		      transport.completes_on_transmit ? ND_CANCELED : ND_ACCESS_VIOLATION);
}

TEST(overflow_ends_the_waits_and_the_qp, "DT-23", &v2_fixture, .runs = 2)
{
	RELEASE(server.qp);
	RELEASE(server.cq);
	server.cq = make_cq(&server, 4);
	server.qp = make_qp(&server, 1000, 1);
	for (int i = 0; i < 1000; i++)
		OK(node_receive(&server, i, 0, 8));
	fixture_reach(CONNECTED);
	PENDS(notify(ND_CQ_NOTIFY_ERRORS, &waiters[0]));
	if (run)
		OK(IND2QueuePair_Flush(server.qp));
	/* Well before the receives run out, the server's QP fails and ends the connection. */
	for (int sent = 0; !run; sent++) {
		ck_assert_int_lt(sent, 900);
		OK(node_send(&client, 0, 0, 8, 0));
		if (next_result(client.cq).Status != ND_SUCCESS)
			break;
		/* There nothing else keeps the sender from running ahead. */
		if (transport.lacks_rnr_wait)
			sleep_ms(QUIET_MS / 10);
	}
	if (!run)
		node_await_disconnect(&client);
	AWAIT(&waiters[0], ND_BUFFER_OVERFLOW);
	COMPLETES(notify(ND_CQ_NOTIFY_ANY, &waiters[0]), &waiters[0], ND_BUFFER_OVERFLOW);
}

TEST(the_flag_says_whether_a_cq_can_be_resized, "DT-24 OB-19", &v2_fixture)
{
	const bool resizes = test_has(NEEDS_CQ_RESIZE);

	ck_assert(!(server.info.AdapterFlags & ND_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED) == !resizes);
	EXPECT(IND2CompletionQueue_Resize(server.cq, 1000),
	       resizes ? ND_SUCCESS : ND_NOT_SUPPORTED);
}

TEST(resize_keeps_the_results_and_refuses_to_drop_any, "DT-18 DT-24 OB-19", &fixture,
     .place = ANYWHERE | NEEDS_CQ_RESIZE)
{
	ck_assert(server.info.AdapterFlags & ND_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED);
	EXPECT(IND2CompletionQueue_Resize(server.cq, 0), ND_INVALID_PARAMETER);
	EXPECT(IND2CompletionQueue_Resize(server.cq,
					  too_much_for(server.info.MaxCompletionQueueDepth)),
	       ND_INVALID_PARAMETER);
	for (int i = 0; i < 6; i++)
		deliver(0);
	RECEIVED(&server, 0, ND_SUCCESS);
	EXPECT(IND2CompletionQueue_Resize(server.cq, 4), ND_BUFFER_OVERFLOW);
	OK(IND2CompletionQueue_Resize(server.cq, 5));
	OK(IND2CompletionQueue_Resize(server.cq, server.info.MaxCompletionQueueDepth));
	for (int i = 6; i < NODE_DEPTH; i++)
		deliver(0);
	for (int i = 1; i < NODE_DEPTH; i++)
		RECEIVED(&server, i, ND_SUCCESS);
}

static bool resizing;

static void *keep_resizing(void *unused)
{
	for (ULONG i = 0; __atomic_load_n(&resizing, __ATOMIC_RELAXED); i++) {
		OK(IND2CompletionQueue_Resize(server.cq, NODE_DEPTH + i * 37 % 3000));
		nap();
	}
	return unused;
}

TEST(resize_loses_nothing_under_traffic, "DT-24", &fixture, .place = ANYWHERE | NEEDS_CQ_RESIZE)
{
	pthread_t thread;

	resizing = true;
	pthread_create(&thread, NULL, keep_resizing, NULL);
	for (int lap = 0; lap < 40; lap++) {
		for (int i = 0; i < NODE_DEPTH; i++)
			OK(node_send(&client, i, 0, 8, 0));
		for (int i = 0; i < NODE_DEPTH; i++) {
			SENT(&client, i, ND_SUCCESS);
			RECEIVED(&server, i, ND_SUCCESS);
			OK(node_receive(&server, i, 0, 8));
		}
	}
	__atomic_store_n(&resizing, false, __ATOMIC_RELAXED);
	ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

TEST(each_queue_reports_to_its_own_cq, "DT-1 DT-2", &v2_fixture)
{
	struct node receiving = client;
	const ND2_SGE two[] = { node_sge(&client, 0, 4), node_sge(&client, 8, 4) };

	receiving.cq = make_cq(&client, 1);
	RELEASE(client.qp);
	OK(IND2Adapter_CreateQueuePair(client.adapter, &IID_IND2QueuePair, (IUnknown *)receiving.cq,
				       (IUnknown *)client.cq, &client, 1, 1, 1, 1, 0,
				       (void **)&client.qp));
	OK(node_receive(&client, 1, 0, 8));
	OK(node_receive(&server, 2, 0, 8));
	fixture_reach(CONNECTED);
	OK(IND2QueuePair_Send(client.qp, CONTEXT(3), two, 2, 0));
	OK(node_send(&server, 4, 0, 8, 0));
	SENT(&client, 3, ND_SUCCESS);
	NO_RESULT(&client);
	ck_assert_ptr_eq(next_result(receiving.cq).RequestContext, CONTEXT(1));
	RELEASE(receiving.cq);
}

TEST(one_cq_serves_many_qps_after_they_have_been_idle, "DT-1 DT-19", &v2_fixture)
{
	enum {
		PAIRS = 12
	};
	struct node pairs[PAIRS][2];

	fixture_reach(LISTENING);
	for (int i = 0; i < PAIRS; i++) {
		struct node *pair = pairs[i];

		pair[0] = client;
		pair[1] = server;
		for (int side = 0; side < 2; side++) {
			pair[side].connector = make_connector(&pair[side]);
			pair[side].qp = make_qp(&pair[side], 1, 1);
		}
		OK(node_receive(&pair[1], i, 0, 8));
		PENDS(node_connect(&pair[0], &listener_address, NULL, 0));
		node_take_request(&pair[1]);
		PENDS(node_accept(&pair[1], NULL, 0));
		AWAIT(&pair[0].ov, ND_SUCCESS);
		PENDS(node_complete(&pair[0]));
		AWAIT(&pair[1].ov, ND_SUCCESS);
	}
	for (int i = 0; i < PAIRS; i++) {
		OK(node_send(&pairs[i][0], i, 0, 8, 0));
		RECEIVED(&pairs[i][1], i, ND_SUCCESS);
		SENT(&pairs[i][0], i, ND_SUCCESS);
		sleep_ms(10);
	}
	for (int i = 0; i < 2 * PAIRS; i++) {
		RELEASE(pairs[i / 2][i % 2].connector);
		RELEASE(pairs[i / 2][i % 2].qp);
	}
}

TEST(results_outlive_their_qp, "DT-19 OB-4", &v2_fixture)
{
	OK(node_receive(&client, 1, 0, 8));
	OK(IND2QueuePair_Flush(client.qp));
	RELEASE(client.qp);
	RECEIVED(&client, 1, ND_CANCELED);
}

/* Polls, and sleeps whenever that finds nothing. A lost wake-up would hang it. */
static void *volley(void *argument)
{
	struct node *node = argument;
	const int rounds = transport.is_slow ? 1000 : 10000;
	int received = 0;

	while (received < rounds) {
		ND2_RESULT result;

		if (!IND2CompletionQueue_GetResults(node->cq, &result, 1)) {
			PENDS(IND2CompletionQueue_Notify(node->cq, ND_CQ_NOTIFY_ANY, &node->ov));
			OK(IND2CompletionQueue_GetOverlappedResult(node->cq, &node->ov, TRUE));
			continue;
		}
		OK(result.Status);
		if (result.RequestType != Nd2RequestTypeReceive)
			continue;
		OK(node_receive(node, 0, 0, 8));
		if (++received < rounds || node == &server)
			OK(node_send(node, 0, 8, 8, 0));
	}
	return NULL;
}

TEST(no_wake_up_is_lost, "DT-21 OV-19", &fixture)
{
	pthread_t thread;

	OK(node_receive(&client, 0, 0, 8));
	pthread_create(&thread, NULL, volley, &server);
	OK(node_send(&client, 0, 8, 8, 0));
	volley(&client);
	ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

/* A burst may put its fence off, so the library has to finish what the sender leaves. */
TEST(the_tail_of_a_burst_wakes_a_sleeper_though_the_sender_makes_no_call, "DT-21 OV-8", &fixture)
{
	for (int lap = 0; lap < 50; lap++) {
		ND2_RESULT result;

		ck_assert_uint_eq(IND2CompletionQueue_GetResults(client.cq, &result, 1), 0);
		PENDS(notify(ND_CQ_NOTIFY_SOLICITED, &waiters[0]));
		for (int i = 1; i <= NODE_DEPTH; i++)
			OK(node_send(&client, 0, 0, 8,
				     i < NODE_DEPTH ? ND_OP_FLAG_SILENT_SUCCESS
						    : ND_OP_FLAG_SEND_AND_SOLICIT_EVENT));
		AWAIT(&waiters[0], ND_SUCCESS);
		for (int i = 0; i < NODE_DEPTH; i++) {
			RECEIVED(&server, i, ND_SUCCESS);
			OK(node_receive(&server, i, 0, 8));
		}
		SENT(&client, 0, ND_SUCCESS);
	}
}
