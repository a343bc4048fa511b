/* WinVerbs' completion queues, shared receive queues, and the states of a QP. */
#include "support/wv_node.h"

static void send_one(UINT64 id, DWORD flags)
{
	OK(wv_receive(&server, id, 0, 8));
	OK(wv_send(&client, id, 0, 8, flags));
}

TEST(a_queue_says_its_real_size_and_holds_that_many, "DT-18 DT-24 WV-11 WV-12", &wv_fixture)
{
	SIZE_T depth = client.wv.limits.MaxCqEntries + 1;
	WV_COMPLETION results[2 * NODE_DEPTH];

	RELEASE(client.wv.cq);
	EXPECT(IWVDevice_CreateCompletionQueue(client.wv.device, &depth, &client.wv.cq),
	       WV_INVALID_PARAMETER);
	depth = 35;
	OK(IWVDevice_CreateCompletionQueue(client.wv.device, &depth, &client.wv.cq));
	ck_assert(depth >= 35 && depth <= NODE_DEPTH);
	wv_replace_qp(&client, wv_qp_init_attr(&client));
	OK(wv_move(&client, WvQpStateError));
	for (UINT64 i = 0; i < depth; i++)
		OK(wv_receive(&client, i, 0, 8));
	ck_assert_uint_eq(wv_unread(&client), depth);

	SIZE_T smaller = depth - 1;
	EXPECT(IWVCompletionQueue_Resize(client.wv.cq, &smaller),
	       test_has(NEEDS_CQ_RESIZE) ? WV_BUFFER_OVERFLOW : WV_NOT_SUPPORTED);
	ck_assert_uint_eq(IWVCompletionQueue_Poll(client.wv.cq, results, COUNT_OF(results)), depth);
	for (UINT64 i = 0; i < depth; i++)
		ck_assert(results[i].WrId == i && results[i].Status == WvWcFlushed);
	smaller = 3;
	if (test_has(NEEDS_CQ_RESIZE)) {
		OK(IWVCompletionQueue_Resize(client.wv.cq, &smaller));
		ck_assert(smaller >= 3 && smaller < depth);
		depth = smaller;
	}

	WV_PENDS(IWVCompletionQueue_Notify(client.wv.cq, WvCqError, &client.ov));
	for (UINT64 i = 0; i < depth; i++)
		OK(wv_receive(&client, i, 0, 8));
	PENDS(status_of(&client.ov));
	OK(wv_send(&client, 0, 0, 8, 0));
	AWAIT(&client.ov, STATUS_UNEXPECTED_IO_ERROR);
}

TEST(batch_notify_waits_for_its_count, "WV-11", &wv_fixture)
{
	OVERLAPPED ovs[2] = { 0 };

	fixture_reach(CONNECTED);
	EXPECT(IWVCompletionQueue_BatchNotify(server.wv.cq, SIZE_MAX, NULL), WV_INVALID_PARAMETER);
	WV_PENDS(IWVCompletionQueue_BatchNotify(server.wv.cq, 3, &ovs[0]));
	WV_PENDS(IWVCompletionQueue_BatchNotify(server.wv.cq, 2, &ovs[1]));
	send_one(1, 0);
	STAYS_PENDING(&ovs[1]);
	send_one(2, 0);
	AWAIT(&ovs[1], WV_SUCCESS);

	/* It counts what is unread, not what has come. */
	WV_RESULT(&server, WvReceive, 1, WvWcSuccess);
	send_one(3, 0);
	STAYS_PENDING(&ovs[0]);
	send_one(4, 0);
	AWAIT(&ovs[0], WV_SUCCESS);
	OK(IWVCompletionQueue_BatchNotify(server.wv.cq, 3, &ovs[0]));
	ck_assert_uint_eq(wv_unread(&server), 3);
}

/* The program spins, so that it can take the result between its arrival and the wake-up. */
TEST(batch_notify_completes_though_its_result_is_read_first, "WV-11", &wv_fixture)
{
	fixture_reach(CONNECTED);
	for (int lap = 0; lap < (transport.is_slow ? 100 : 2000); lap++) {
		WV_COMPLETION result;

		WV_PENDS(IWVCompletionQueue_BatchNotify(server.wv.cq, 1, &server.ov));
		send_one(1, WV_SEND_SIGNALED);
		REPEAT_UNTIL(IWVCompletionQueue_Poll(server.wv.cq, &result, 1))
			continue;
		AWAIT(&server.ov, WV_SUCCESS);
		WV_RESULT(&client, WvSend, 1, WvWcSuccess);
	}
}

TEST(notify_waits_for_any_or_a_solicited_result, "DT-20 DT-21 WV-12", &wv_fixture)
{
	fixture_reach(CONNECTED);
	EXPECT(IWVCompletionQueue_Notify(server.wv.cq, 3, NULL), WV_INVALID_PARAMETER);
	WV_PENDS(IWVCompletionQueue_Notify(server.wv.cq, WvCqSolicited, &server.ov));
	send_one(1, 0);
	expect_unsolicited_result_ignored(&server.ov);
	send_one(2, WV_SEND_SOLICITED | WV_SEND_SIGNALED);
	AWAIT(&server.ov, WV_SUCCESS);
	OK(IWVCompletionQueue_Notify(client.wv.cq, WvCqNextCompletion, NULL));
	WV_RESULT(&client, WvSend, 2, WvWcSuccess);
}

static IWVSharedReceiveQueue *share_receives(SIZE_T depth, SIZE_T limit)
{
	WV_QP_CREATE attr = wv_qp_init_attr(&server);

	OK(IWVProtectionDomain_CreateSharedReceiveQueue(server.wv.pd, depth, 2, limit,
							&attr.pSharedReceiveQueue));
	wv_replace_qp(&server, attr);
	return attr.pSharedReceiveQueue;
}

static HRESULT post_shared(IWVSharedReceiveQueue *srq, UINT64 id)
{
	WV_SGE sge = wv_sge(&server, 0, 8);

	return IWVSharedReceiveQueue_PostReceive(srq, id, &sge, 1);
}

TEST(a_shared_queue_alerts_at_its_limit_and_when_a_qp_is_done, "DT-31 DT-32 DT-33 WV-14",
     &wv_fixture, .place = ANYWHERE | NEEDS_SRQ)
{
	IWVSharedReceiveQueue *srq = share_receives(4, 3);
	OVERLAPPED ov = { 0 };
	SIZE_T depth;
	SIZE_T sges;
	SIZE_T limit;

	for (UINT64 i = 0; i < 4; i++)
		OK(post_shared(srq, i));
	EXPECT(post_shared(srq, 4), WV_INSUFFICIENT_RESOURCES);
	fixture_reach(CONNECTED);
	WV_PENDS(IWVSharedReceiveQueue_Notify(srq, &ov));
	OK(wv_send(&client, 0, 0, 8, 0));
	WV_RESULT(&server, WvReceive, 0, WvWcSuccess);
	STAYS_PENDING(&ov);
	OK(wv_send(&client, 0, 0, 8, 0));
	AWAIT(&ov, STATUS_ALERTED);
	WV_RESULT(&server, WvReceive, 1, WvWcSuccess);
	EXPECT(IWVSharedReceiveQueue_Notify(srq, NULL), STATUS_ALERTED);

	/* Here a limit of 0 is a limit. */
	OK(IWVSharedReceiveQueue_Modify(srq, 3, 0));
	OK(IWVSharedReceiveQueue_Query(srq, &depth, &sges, &limit));
	ck_assert(depth == 3 && sges == 2 && limit == 0);
	sleep_ms(QUIET_MS);
	WV_PENDS(IWVSharedReceiveQueue_Notify(srq, &ov));
	STAYS_PENDING(&ov);
	OK(wv_move(&server, WvQpStateError));
	AWAIT(&ov, STATUS_NOTIFY_CLEANUP);
	WV_PENDS(IWVSharedReceiveQueue_Notify(srq, &ov));
	ck_assert_ptr_eq(wv_query_qp(&server).pSharedReceiveQueue, srq);
	RELEASE(srq);
	EXPECT(status_of(&ov), WV_CANCELLED);
}

static const UINT8 retries[] = { 0, 2, 7 };

static void send_before_the_receive(int run, IWVSharedReceiveQueue *srq)
{
	server.wv.param.RnrRetryCount = retries[run];
	fixture_reach(CONNECTED);
	fill_pattern(client.buffer, 16, 1);
	OK(wv_send(&client, 1, 0, 8, WV_SEND_SIGNALED));
	if (retries[run] != 7 || transport.lacks_rnr_wait) {
		/* With nobody polling. */
		OK(IWVCompletionQueue_Notify(client.wv.cq, WvCqNextCompletion, NULL));
		WV_REFUSED(&client, WvSend, 1, WvWcRnrRetryError);
		WV_NO_RESULT(&server);
	} else {
		OK(wv_send(&client, 2, 0, 8, WV_SEND_SIGNALED));
		for (UINT64 id = 1; id <= 2; id++) {
			WV_NO_RESULT(&client);
			OK(srq ? post_shared(srq, id) : wv_receive(&server, id, 0, 8));
			WV_RESULT(&client, WvSend, id, WvWcSuccess);
			WV_RESULT(&server, WvReceive, id, WvWcSuccess);
		}
		ck_assert(has_pattern(server.buffer, 8, 1));
	}
	RELEASE(srq);
}

TEST(rnr_retries_say_how_long_the_peer_waits_for_a_receive, "DT-28 WV-22", &wv_fixture,
     .runs = COUNT_OF(retries))
{
	send_before_the_receive(run, NULL);
}

TEST(rnr_retries_hold_for_a_shared_queue_too, "DT-28 WV-22", &wv_fixture,
     .place = ANYWHERE | NEEDS_SRQ, .runs = COUNT_OF(retries))
{
	send_before_the_receive(run, share_receives(4, 0));
}

TEST(a_qp_starts_in_reset_and_moves_in_order, "WV-15 WV-16 WV-17", &wv_fixture)
{
	WV_QP_ATTRIBUTES no_port = { .QpState = WvQpStateInit };

	wv_replace_qp(&client, wv_qp_init_attr(&client));
	const WV_QP_ATTRIBUTES fresh = wv_query_qp(&client);
	ck_assert(fresh.QpState == WvQpStateReset && fresh.QpType == WvQpTypeRc && fresh.Qpn);
	ck_assert(fresh.SendDepth == NODE_DEPTH && fresh.ReceiveSge == NODE_SGES &&
		  fresh.MaxInlineSend == node_inline_size());
	EXPECT(wv_receive(&client, 1, 0, 8), WV_INVALID_PARAMETER);
	EXPECT(wv_move(&client, WvQpStateRtr), WV_UNSUCCESSFUL);
	EXPECT(IWVConnectQueuePair_Modify(client.wv.qp, &no_port, 0, NULL),
	       STATUS_INVALID_PORT_HANDLE);

	OK(wv_move(&client, WvQpStateInit));
	OK(wv_receive(&client, 1, 0, 8));
	EXPECT(wv_send(&client, 2, 0, 8, 0), WV_INVALID_PARAMETER);
	EXPECT(wv_move(&client, WvQpStateRts), WV_UNSUCCESSFUL);

	/* A change of something else is no reset. */
	OK(IWVConnectQueuePair_Modify(client.wv.qp, &(WV_QP_ATTRIBUTES){ 0 },
				      WV_QP_ATTR_ACCESS_FLAGS, NULL));
	EXPECT(IWVConnectQueuePair_Modify(client.wv.qp, &(WV_QP_ATTRIBUTES){ .SendDepth = 999 },
					  WV_QP_ATTR_CAPABILITIES, NULL),
	       WV_NOT_SUPPORTED);
	OK(wv_move(&client, WvQpStateError));
	WV_RESULT(&client, WvReceive, 1, WvWcFlushed);
	EXPECT(wv_move(&client, WvQpStateInit), WV_UNSUCCESSFUL);

	/* Accept needs no more than Reset. */
	EXPECT(wv_move(&client, WvQpStateReset),
	       test_has(NEEDS_RESET) ? WV_SUCCESS : WV_NOT_SUPPORTED);
	if (!test_has(NEEDS_RESET))
		wv_replace_qp(&client, wv_qp_init_attr(&client));
	wv_replace_qp(&server, wv_qp_init_attr(&server));
	fixture_reach(REQUEST_HELD);
	OK(IWVConnectQueuePair_Modify(client.wv.qp, &(WV_QP_ATTRIBUTES){ 0 },
				      WV_QP_ATTR_ACCESS_FLAGS, NULL));
	fixture_reach(CONNECTED);
	ck_assert_int_eq(wv_query_qp(&client).QpState, WvQpStateRts);
	ck_assert(wv_query_qp(&server).AccessFlags & WV_ACCESS_REMOTE_READ);
	fixture_exchange();
}

TEST(reset_drops_requests_and_frees_the_qp_of_its_connection, "WV-15", &wv_fixture,
     .place = ANYWHERE | NEEDS_RESET)
{
	fixture_reach(CONNECTED);
	for (UINT64 i = 0; i < NODE_DEPTH; i++)
		OK(wv_receive(&client, i, 0, 8));
	OK(wv_send(&server, 0, 0, 8, 0));
	EVENTUALLY(wv_unread(&client))
		;
	OK(wv_move(&client, WvQpStateReset));
	OK(IWVConnectEndpoint_NotifyDisconnect(server.wv.endpoint, NULL));
	OK(wv_move(&client, WvQpStateInit));
	WV_RESULT(&client, WvReceive, 0, WvWcSuccess);
	WV_NO_RESULT(&client);

	IWVConnectEndpoint *old = client.wv.endpoint;
	client.wv.endpoint = wv_make_endpoint(&client);
	fixture_retry(CONNECTED);
	OK(IWVConnectEndpoint_Disconnect(old, NULL));
	RELEASE(old);
	fixture_exchange();
	for (UINT64 i = 0; i < NODE_DEPTH; i++)
		OK(wv_receive(&client, i, 0, 8));
	EXPECT(wv_receive(&client, 0, 0, 8), WV_INSUFFICIENT_RESOURCES);
}

TEST(a_queue_that_only_its_qp_holds_cancels_as_it_goes, "OV-24 WV-17", &wv_fixture)
{
	RELEASE(client.wv.cq);
	WV_PENDS(IWVCompletionQueue_Notify(wv_query_qp(&client).pSendCq, WvCqNextCompletion,
					   &client.ov));
	RELEASE(client.wv.qp);
	EXPECT(status_of(&client.ov), WV_CANCELLED);
}

TEST(a_qp_needs_attributes_that_the_device_has, "DT-1 OB-18", &wv_fixture)
{
	WV_QP_CREATE most = wv_qp_init_attr(&client);
	IWVConnectQueuePair *qp;

	most.SendDepth = most.ReceiveDepth = client.wv.limits.MaxQpWr;
	most.SendSge = most.ReceiveSge = client.wv.limits.MaxSge;
	most.MaxInlineSend = client.wv.limits.MaxInlineSend;

	WV_QP_CREATE attrs[] = { most, most, most, most, most, most };
	attrs[0].SendDepth = too_much_for(most.SendDepth);
	attrs[1].ReceiveSge++;
	attrs[2].MaxInlineSend = too_much_for(most.MaxInlineSend);
	attrs[3].pSendCq = NULL;
	attrs[4].QpType = WvQpTypeUd;
	attrs[5].pSharedReceiveQueue = (IWVSharedReceiveQueue *)client.wv.cq;
	for (int i = 0; i < COUNT_OF(attrs); i++)
		EXPECT(IWVProtectionDomain_CreateConnectQueuePair(client.wv.pd, &attrs[i], &qp),
		       WV_INVALID_PARAMETER);
	wv_replace_qp(&client, most);
}
