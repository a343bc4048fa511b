/* Shared receive queues. The server's QP draws on one. */
#include "support/node.h"

#define DEPTH 8
#define THRESHOLD 3

static IND2SharedReceiveQueue *srq;
static OVERLAPPED waiters[2];

static HRESULT create_srq(ULONG depth, ULONG sges, ULONG threshold)
{
	return IND2Adapter_CreateSharedReceiveQueue(server.adapter, &IID_IND2SharedReceiveQueue,
						    server.file, depth, sges, threshold, 0, 0,
						    (void **)&srq);
}

static HRESULT create_sharer(struct node *node, void *queue, ULONG depth, ULONG sges,
			     ULONG inline_size)
{
	return IND2Adapter_CreateQueuePairWithSrq(
		node->adapter, &IID_IND2QueuePair, (IUnknown *)node->cq, (IUnknown *)node->cq,
		queue, node, depth, sges, inline_size, (void **)&node->qp);
}

static void connect_sharer(void)
{
	RELEASE(server.qp);
	OK(create_sharer(&server, srq, NODE_DEPTH, 1, 0));
	fixture_reach(CONNECTED);
}

static void open_all(void)
{
	fixture_open();
	OK(create_srq(DEPTH, 2, THRESHOLD));
	connect_sharer();
}

static void close_all(void)
{
	RELEASE(srq);
	fixture_close();
}

static HRESULT share(int context, ULONG size)
{
	const ND2_SGE sge = node_sge(&server, 0, size);

	return IND2SharedReceiveQueue_Receive(srq, CONTEXT(context), &sge, 1);
}

static void share_many(int first, int count)
{
	for (int i = 0; i < count; i++)
		OK(share(first + i, 8));
}

static void deliver(int count)
{
	while (count--) {
		OK(node_send(&client, 0, 0, 8, 0));
		SENT(&client, 0, ND_SUCCESS);
		node_await_arrival(&client);
	}
}

static const struct fixture fixture = { fixture_open, close_all };

TEST(sizes_above_the_limits_name_their_argument_too, "DT-1 DT-31 OB-8 OB-18 OB-20", &fixture,
     .place = ANYWHERE | NEEDS_SRQ)
{
	const ND2_ADAPTER_INFO *info = &server.info;
	KAFFINITY mask;
	USHORT group;

	EXPECT(create_srq(0, 1, 0), ND_INVALID_PARAMETER_3);
	EXPECT(create_srq(too_much_for(info->MaxSharedReceiveQueueDepth), 1, 0),
	       ND_INVALID_PARAMETER_3);
	EXPECT(create_srq(1, info->MaxReceiveSge + 1, 0), ND_INVALID_PARAMETER_4);
	OK(create_srq(info->MaxSharedReceiveQueueDepth, info->MaxReceiveSge, 0));
	OK(IND2SharedReceiveQueue_GetNotifyAffinity(srq, &group, &mask));
	share_many(0, (int)info->MaxSharedReceiveQueueDepth);
	EXPECT(share(0, 8), ND_NO_MORE_ENTRIES);

	RELEASE(server.qp);
	EXPECT(create_sharer(&server, server.cq, 1, 1, 0), ND_INVALID_PARAMETER_4);
	EXPECT(create_sharer(&server, NULL, 1, 1, 0), ND_INVALID_PARAMETER_4);
	EXPECT(create_sharer(&server, srq, too_much_for(info->MaxInitiatorQueueDepth), 1, 0),
	       ND_INVALID_PARAMETER_6);
	EXPECT(create_sharer(&server, srq, 1, info->MaxInitiatorSge + 1, 0),
	       ND_INVALID_PARAMETER_7);
	EXPECT(create_sharer(&server, srq, 1, 1, too_much_for(info->MaxInlineDataSize)),
	       ND_INVALID_PARAMETER_8);
}

static const struct fixture srq_fixture = { open_all, close_all };

TEST(posting_follows_the_rules_of_a_qp, "DT-4 DT-5 DT-6 DT-7 DT-31 OB-4", &srq_fixture,
     .place = ANYWHERE | NEEDS_SRQ)
{
	const ND2_SGE sges[] = { node_sge(&server, 0, 50000), node_sge(&server, 50000, 50000),
				 node_sge(&server, 0, 1) };

	EXPECT(node_receive(&server, 0, 0, 8), ND_INVALID_DEVICE_STATE);
	EXPECT(IND2SharedReceiveQueue_Receive(srq, NULL, sges, 3), ND_DATA_OVERRUN);
	EXPECT(IND2SharedReceiveQueue_Receive(srq, NULL, NULL, 1), ND_INVALID_PARAMETER_2);
	OK(IND2SharedReceiveQueue_Receive(srq, CONTEXT(0), NULL, 0));
	OK(IND2SharedReceiveQueue_Receive(srq, CONTEXT(1), sges, 2));
	share_many(2, DEPTH - 2);
	EXPECT(share(0, 8), ND_NO_MORE_ENTRIES);

	OK(node_send(&client, 0, 0, 0, 0));
	RECEIVED(&server, 0, ND_SUCCESS);
	OK(share(DEPTH, 8));
	ck_assert_uint_eq(IND2SharedReceiveQueue_Release(srq), 0);
	srq = NULL;
	fill_pattern(client.buffer, 99999, 1);
	OK(node_send(&client, 0, 0, 99999, 0));
	ck_assert_uint_eq(RECEIVED(&server, 1, ND_SUCCESS), 99999);
	ck_assert(has_pattern(server.buffer, 99999, 1));
}

TEST(a_sender_waits_for_a_receive, "DT-32", &srq_fixture, .place = ANYWHERE | NEEDS_SRQ)
{
	if (transport.lacks_rnr_wait) {
		OK(node_send(&client, 0, 0, 8, 0));
		SEND_REFUSED(&client, 0, ND_IO_TIMEOUT);
		return;
	}
	for (int i = 0; i < 3; i++)
		OK(node_send(&client, i, 0, 8, 0));
	NO_RESULT(&client);
	for (int i = 0; i < 3; i++) {
		OK(share(10 + i, 8));
		SENT(&client, i, ND_SUCCESS);
		RECEIVED(&server, 10 + i, ND_SUCCESS);
	}
}

TEST(on_tcp_a_close_waits_behind_such_a_send_but_not_for_ever, "DT-14 DT-32", &fixture,
     .place = ON_TCP, .runs = 2)
{
	library_set("ND_PEER_TIMEOUT_MS", run ? "3000" : "60000");
	library_set("ND_DISCONNECT_TIMEOUT_MS", "60000");
	OK(create_srq(DEPTH, 1, 0));
	connect_sharer();
	OK(node_send(&client, 0, 0, 8, 0));
	if (run) {
		RELEASE(client.connector);
		SENT(&client, 0, ND_CANCELED);
		node_await_disconnect(&server);
		return;
	}
	PENDS(node_disconnect(&client));
	STAYS_PENDING(&client.ov);
	OK(share(1, 8));
	RECEIVED(&server, 1, ND_SUCCESS);
	SENT(&client, 0, ND_SUCCESS);
	AWAIT(&client.ov, ND_SUCCESS);
}

TEST(qps_share_the_receives_and_report_on_their_own_cqs, "DT-15 DT-25 DT-29 DT-32", &srq_fixture,
     .place = ANYWHERE | NEEDS_SRQ)
{
	struct node first[2] = { client, server };

	client.connector = server.connector = NULL;
	client.qp = server.qp = NULL;
	client.cq = server.cq = NULL;
	node_renew(&client);
	fixture_retry(LISTENING);
	connect_sharer();
	share_many(0, 4);

	OK(node_send(&first[0], 0, 0, 8, 0));
	ck_assert_ptr_eq(next_result(first[1].cq).RequestContext, CONTEXT(0));
	deliver(1);
	RECEIVED(&server, 1, ND_SUCCESS);

	/* A failure costs only the receive that the message had taken. */
	OK(node_send(&first[0], 0, 0, 9, 0));
	EXPECT(next_result(first[1].cq).Status, ND_DATA_OVERRUN);
	OK(IND2QueuePair_Flush(first[1].qp));
	for (int side = 0; side < 2; side++) {
		RELEASE(first[side].connector);
		RELEASE(first[side].qp);
		RELEASE(first[side].cq);
	}
	deliver(1);
	RECEIVED(&server, 3, ND_SUCCESS);
}

TEST(notify_fires_below_the_threshold_with_nobody_polling, "DT-33 OV-21 OV-24", &srq_fixture,
     .place = ANYWHERE | NEEDS_SRQ)
{
	share_many(0, THRESHOLD + 1);
	for (int i = 0; i < 2; i++)
		PENDS(IND2SharedReceiveQueue_Notify(srq, &waiters[i]));
	deliver(1);
	STAYS_PENDING(&waiters[0]);
	deliver(1);
	AWAIT(&waiters[0], ND_SUCCESS);
	AWAIT(&waiters[1], ND_SUCCESS);
	COMPLETES(IND2SharedReceiveQueue_Notify(srq, &waiters[0]), &waiters[0], ND_SUCCESS);

	for (int i = 0; i < 2; i++)
		RECEIVED(&server, i, ND_SUCCESS);
	share_many(0, 2);
	PENDS(IND2SharedReceiveQueue_Notify(srq, &waiters[0]));
	STAYS_PENDING(&waiters[0]);
	OK(IND2SharedReceiveQueue_CancelOverlappedRequests(srq));
	EXPECT(IND2SharedReceiveQueue_GetOverlappedResult(srq, &waiters[0], FALSE), ND_CANCELED);
	PENDS(IND2SharedReceiveQueue_Notify(srq, &waiters[0]));
	RELEASE(srq);
	EXPECT(status_of(&waiters[0]), ND_CANCELED);
}

TEST(modify_changes_only_what_is_not_zero, "DT-33 DT-34", &fixture, .place = ANYWHERE | NEEDS_SRQ)
{
	OK(create_srq(DEPTH, 1, 0));
	connect_sharer();
	PENDS(IND2SharedReceiveQueue_Notify(srq, &waiters[0]));
	share_many(0, 4);
	EXPECT(IND2SharedReceiveQueue_Modify(srq, 3, 100), ND_BUFFER_OVERFLOW);
	EXPECT(IND2SharedReceiveQueue_Modify(
		       srq, too_much_for(server.info.MaxSharedReceiveQueueDepth), 0),
	       ND_INVALID_PARAMETER);
	OK(IND2SharedReceiveQueue_Modify(srq, 4, 0));
	EXPECT(share(4, 8), ND_NO_MORE_ENTRIES);

	/* Of devices, only Soft-RoCE is known to grow one. */
	const HRESULT grown = IND2SharedReceiveQueue_Modify(srq, 100, 0);
	if (transport.lacks_srq_growth || (transport.is_card && grown != ND_SUCCESS)) {
		EXPECT(grown, ND_NOT_SUPPORTED);
		RELEASE(srq);
		return;
	}
	OK(grown);
	share_many(4, 96);
	STAYS_PENDING(&waiters[0]);

	OK(IND2SharedReceiveQueue_Modify(srq, 0, 100));
	EXPECT(share(100, 8), ND_NO_MORE_ENTRIES);
	deliver(1);
	AWAIT(&waiters[0], ND_SUCCESS);
	for (int i = 0; i < 100; i++) {
		RECEIVED(&server, i, ND_SUCCESS);
		deliver(i < 99);
	}
}

TEST(a_device_has_shared_queues_or_says_that_it_has_none, "DT-31 OB-18", &fixture,
     .place = ON_VERBS)
{
	ck_assert(!server.info.MaxSharedReceiveQueueDepth == !test_has(NEEDS_SRQ));
	EXPECT(create_srq(1, 1, 0), test_has(NEEDS_SRQ) ? ND_SUCCESS : ND_NOT_SUPPORTED);
}
