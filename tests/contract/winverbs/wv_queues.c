/* WinVerbs' completion queues, shared receive queues, and the states of a QP. */
#include "support/wv_node.h"

static void send_one(UINT64 id, DWORD flags)
{
	OK(wv_receive(&wv_server, id, 0, 8));
	OK(wv_send(&wv_client, id, 0, 8, flags));
}

WV_TEST(a_queue_says_its_real_size_and_holds_that_many, "DT-18 DT-24 WV-11 WV-12")
{
	SIZE_T depth = wv_client.limits.MaxCqEntries + 1;
	WV_COMPLETION results[2 * NODE_DEPTH];

	RELEASE(wv_client.cq);
	EXPECT(IWVDevice_CreateCompletionQueue(wv_client.device, &depth, &wv_client.cq),
	       WV_INVALID_PARAMETER);
	depth = 35;
	OK(IWVDevice_CreateCompletionQueue(wv_client.device, &depth, &wv_client.cq));
	ck_assert(depth >= 35 && depth <= NODE_DEPTH);
	wv_replace_qp(&wv_client, wv_qp_shape(&wv_client));
	OK(wv_move(&wv_client, WvQpStateError));
	for (UINT64 i = 0; i < depth; i++)
		OK(wv_receive(&wv_client, i, 0, 8));
	ck_assert_uint_eq(wv_unread(&wv_client), depth);

	SIZE_T smaller = depth - 1;
	EXPECT(IWVCompletionQueue_Resize(wv_client.cq, &smaller),
	       test_has(NEEDS_CQ_RESIZE) ? WV_BUFFER_OVERFLOW : WV_NOT_SUPPORTED);
	ck_assert_uint_eq(IWVCompletionQueue_Poll(wv_client.cq, results, COUNT_OF(results)), depth);
	for (UINT64 i = 0; i < depth; i++)
		ck_assert(results[i].WrId == i && results[i].Status == WvWcFlushed);
	smaller = 3;
	if (test_has(NEEDS_CQ_RESIZE)) {
		OK(IWVCompletionQueue_Resize(wv_client.cq, &smaller));
		ck_assert(smaller >= 3 && smaller < depth);
		depth = smaller;
	}

	WV_PENDS(IWVCompletionQueue_Notify(wv_client.cq, WvCqError, &wv_client.ov));
	for (UINT64 i = 0; i < depth; i++)
		OK(wv_receive(&wv_client, i, 0, 8));
	PENDS(status_of(&wv_client.ov));
	OK(wv_send(&wv_client, 0, 0, 8, 0));
	AWAIT(&wv_client.ov, STATUS_UNEXPECTED_IO_ERROR);
}

WV_TEST(batch_notify_waits_for_its_count, "WV-11")
{
	OVERLAPPED ovs[2] = { 0 };

	wv_reach(CONNECTED);
	EXPECT(IWVCompletionQueue_BatchNotify(wv_server.cq, SIZE_MAX, NULL), WV_INVALID_PARAMETER);
	WV_PENDS(IWVCompletionQueue_BatchNotify(wv_server.cq, 3, &ovs[0]));
	WV_PENDS(IWVCompletionQueue_BatchNotify(wv_server.cq, 2, &ovs[1]));
	send_one(1, 0);
	STAYS_PENDING(&ovs[1]);
	send_one(2, 0);
	AWAIT(&ovs[1], WV_SUCCESS);

	/* It counts what is unread, not what has come. */
	WV_RESULT(&wv_server, WvReceive, 1, WvWcSuccess);
	send_one(3, 0);
	STAYS_PENDING(&ovs[0]);
	send_one(4, 0);
	AWAIT(&ovs[0], WV_SUCCESS);
	OK(IWVCompletionQueue_BatchNotify(wv_server.cq, 3, &ovs[0]));
	ck_assert_uint_eq(wv_unread(&wv_server), 3);
}

WV_TEST(notify_waits_for_any_or_a_solicited_result, "DT-20 DT-21 WV-12")
{
	wv_reach(CONNECTED);
	EXPECT(IWVCompletionQueue_Notify(wv_server.cq, 3, NULL), WV_INVALID_PARAMETER);
	WV_PENDS(IWVCompletionQueue_Notify(wv_server.cq, WvCqSolicited, &wv_server.ov));
	send_one(1, 0);
	expect_unsolicited_result_ignored(&wv_server.ov);
	send_one(2, WV_SEND_SOLICITED | WV_SEND_SIGNALED);
	AWAIT(&wv_server.ov, WV_SUCCESS);
	OK(IWVCompletionQueue_Notify(wv_client.cq, WvCqNextCompletion, NULL));
	WV_RESULT(&wv_client, WvSend, 2, WvWcSuccess);
}

static IWVSharedReceiveQueue *share_receives(SIZE_T depth, SIZE_T limit)
{
	WV_QP_CREATE shape = wv_qp_shape(&wv_server);

	OK(IWVProtectionDomain_CreateSharedReceiveQueue(wv_server.pd, depth, 2, limit,
							&shape.pSharedReceiveQueue));
	wv_replace_qp(&wv_server, shape);
	return shape.pSharedReceiveQueue;
}

static HRESULT post_shared(IWVSharedReceiveQueue *srq, UINT64 id)
{
	WV_SGE sge = wv_sge(&wv_server, 0, 8);

	return IWVSharedReceiveQueue_PostReceive(srq, id, &sge, 1);
}

WV_TEST_AT(a_shared_queue_alerts_at_its_limit_and_when_a_qp_is_done, "DT-31 DT-32 DT-33 WV-14",
	   ANYWHERE | NEEDS_SRQ, 1)
{
	IWVSharedReceiveQueue *srq = share_receives(4, 3);
	OVERLAPPED ov = { 0 };
	SIZE_T depth;
	SIZE_T sges;
	SIZE_T limit;

	for (UINT64 i = 0; i < 4; i++)
		OK(post_shared(srq, i));
	EXPECT(post_shared(srq, 4), WV_INSUFFICIENT_RESOURCES);
	wv_reach(CONNECTED);
	WV_PENDS(IWVSharedReceiveQueue_Notify(srq, &ov));
	OK(wv_send(&wv_client, 0, 0, 8, 0));
	WV_RESULT(&wv_server, WvReceive, 0, WvWcSuccess);
	STAYS_PENDING(&ov);
	OK(wv_send(&wv_client, 0, 0, 8, 0));
	AWAIT(&ov, STATUS_ALERTED);
	WV_RESULT(&wv_server, WvReceive, 1, WvWcSuccess);
	EXPECT(IWVSharedReceiveQueue_Notify(srq, NULL), STATUS_ALERTED);

	/* Here a limit of 0 is a limit. */
	OK(IWVSharedReceiveQueue_Modify(srq, 3, 0));
	OK(IWVSharedReceiveQueue_Query(srq, &depth, &sges, &limit));
	ck_assert(depth == 3 && sges == 2 && limit == 0);
	sleep_ms(QUIET_MS);
	WV_PENDS(IWVSharedReceiveQueue_Notify(srq, &ov));
	STAYS_PENDING(&ov);
	OK(wv_move(&wv_server, WvQpStateError));
	AWAIT(&ov, STATUS_NOTIFY_CLEANUP);
	WV_PENDS(IWVSharedReceiveQueue_Notify(srq, &ov));
	ck_assert_ptr_eq(wv_query_qp(&wv_server).pSharedReceiveQueue, srq);
	RELEASE(srq);
	EXPECT(status_of(&ov), WV_CANCELLED);
}

static const UINT8 retries[] = { 0, 2, 7 };

static void send_before_the_receive(int run, IWVSharedReceiveQueue *srq)
{
	wv_server.param.RnrRetryCount = retries[run];
	wv_reach(CONNECTED);
	fill_pattern(wv_client.buffer, 16, 1);
	OK(wv_send(&wv_client, 1, 0, 8, WV_SEND_SIGNALED));
	if (retries[run] != 7 || test_on_rnic()) {
		/* With nobody polling. */
		OK(IWVCompletionQueue_Notify(wv_client.cq, WvCqNextCompletion, NULL));
		WV_REFUSED(&wv_client, WvSend, 1, WvWcRnrRetryError);
		WV_NO_RESULT(&wv_server);
	} else {
		OK(wv_send(&wv_client, 2, 0, 8, WV_SEND_SIGNALED));
		for (UINT64 id = 1; id <= 2; id++) {
			WV_NO_RESULT(&wv_client);
			OK(srq ? post_shared(srq, id) : wv_receive(&wv_server, id, 0, 8));
			WV_RESULT(&wv_client, WvSend, id, WvWcSuccess);
			WV_RESULT(&wv_server, WvReceive, id, WvWcSuccess);
		}
		ck_assert(has_pattern(wv_server.buffer, 8, 1));
	}
	RELEASE(srq);
}

WV_TEST_AT(rnr_retries_say_how_long_the_peer_waits_for_a_receive, "DT-28 WV-22", ANYWHERE,
	   COUNT_OF(retries))
{
	send_before_the_receive(run, NULL);
}

WV_TEST_AT(rnr_retries_hold_for_a_shared_queue_too, "DT-28 WV-22", ANYWHERE | NEEDS_SRQ,
	   COUNT_OF(retries))
{
	send_before_the_receive(run, share_receives(4, 0));
}

WV_TEST(a_qp_starts_in_reset_and_moves_in_order, "WV-15 WV-16 WV-17")
{
	WV_QP_ATTRIBUTES no_port = { .QpState = WvQpStateInit };

	wv_replace_qp(&wv_client, wv_qp_shape(&wv_client));
	const WV_QP_ATTRIBUTES fresh = wv_query_qp(&wv_client);
	ck_assert(fresh.QpState == WvQpStateReset && fresh.QpType == WvQpTypeRc && fresh.Qpn);
	ck_assert(fresh.SendDepth == NODE_DEPTH && fresh.ReceiveSge == NODE_SGES &&
		  fresh.MaxInlineSend == node_inline_size());
	EXPECT(wv_receive(&wv_client, 1, 0, 8), WV_INVALID_PARAMETER);
	EXPECT(wv_move(&wv_client, WvQpStateRtr), WV_UNSUCCESSFUL);
	EXPECT(IWVConnectQueuePair_Modify(wv_client.qp, &no_port, 0, NULL),
	       STATUS_INVALID_PORT_HANDLE);

	OK(wv_move(&wv_client, WvQpStateInit));
	OK(wv_receive(&wv_client, 1, 0, 8));
	EXPECT(wv_send(&wv_client, 2, 0, 8, 0), WV_INVALID_PARAMETER);
	EXPECT(wv_move(&wv_client, WvQpStateRts), WV_UNSUCCESSFUL);

	/* A change of something else is no reset. */
	OK(IWVConnectQueuePair_Modify(wv_client.qp, &(WV_QP_ATTRIBUTES){ 0 },
				      WV_QP_ATTR_ACCESS_FLAGS, NULL));
	EXPECT(IWVConnectQueuePair_Modify(wv_client.qp, &(WV_QP_ATTRIBUTES){ .SendDepth = 999 },
					  WV_QP_ATTR_CAPABILITIES, NULL),
	       WV_NOT_SUPPORTED);
	OK(wv_move(&wv_client, WvQpStateError));
	WV_RESULT(&wv_client, WvReceive, 1, WvWcFlushed);
	EXPECT(wv_move(&wv_client, WvQpStateInit), WV_UNSUCCESSFUL);

	/* Accept needs no more than Reset. */
	EXPECT(wv_move(&wv_client, WvQpStateReset),
	       test_has(NEEDS_RESET) ? WV_SUCCESS : WV_NOT_SUPPORTED);
	if (!test_has(NEEDS_RESET))
		wv_replace_qp(&wv_client, wv_qp_shape(&wv_client));
	wv_replace_qp(&wv_server, wv_qp_shape(&wv_server));
	wv_reach(REQUEST_HELD);
	OK(IWVConnectQueuePair_Modify(wv_client.qp, &(WV_QP_ATTRIBUTES){ 0 },
				      WV_QP_ATTR_ACCESS_FLAGS, NULL));
	wv_reach(CONNECTED);
	ck_assert_int_eq(wv_query_qp(&wv_client).QpState, WvQpStateRts);
	ck_assert(wv_query_qp(&wv_server).AccessFlags & WV_ACCESS_REMOTE_READ);
	wv_exchange();
}

WV_TEST_AT(reset_drops_requests_and_frees_the_qp_of_its_connection, "WV-15", ANYWHERE | NEEDS_RESET,
	   1)
{
	wv_reach(CONNECTED);
	for (UINT64 i = 0; i < NODE_DEPTH; i++)
		OK(wv_receive(&wv_client, i, 0, 8));
	OK(wv_send(&wv_server, 0, 0, 8, 0));
	EVENTUALLY(wv_unread(&wv_client))
		;
	OK(wv_move(&wv_client, WvQpStateReset));
	OK(IWVConnectEndpoint_NotifyDisconnect(wv_server.endpoint, NULL));
	OK(wv_move(&wv_client, WvQpStateInit));
	WV_RESULT(&wv_client, WvReceive, 0, WvWcSuccess);
	WV_NO_RESULT(&wv_client);

	IWVConnectEndpoint *old = wv_client.endpoint;
	wv_client.endpoint = wv_make_endpoint(&wv_client);
	wv_retry(CONNECTED);
	OK(IWVConnectEndpoint_Disconnect(old, NULL));
	RELEASE(old);
	wv_exchange();
	for (UINT64 i = 0; i < NODE_DEPTH; i++)
		OK(wv_receive(&wv_client, i, 0, 8));
	EXPECT(wv_receive(&wv_client, 0, 0, 8), WV_INSUFFICIENT_RESOURCES);
}

WV_TEST(a_queue_that_only_its_qp_holds_cancels_as_it_goes, "OV-24 WV-17")
{
	RELEASE(wv_client.cq);
	WV_PENDS(IWVCompletionQueue_Notify(wv_query_qp(&wv_client).pSendCq, WvCqNextCompletion,
					   &wv_client.ov));
	RELEASE(wv_client.qp);
	EXPECT(status_of(&wv_client.ov), WV_CANCELLED);
}

WV_TEST(a_qp_needs_a_shape_that_the_device_has, "DT-1 OB-18")
{
	WV_QP_CREATE most = wv_qp_shape(&wv_client);
	IWVConnectQueuePair *qp;

	most.SendDepth = most.ReceiveDepth = wv_client.limits.MaxQpWr;
	most.SendSge = most.ReceiveSge = wv_client.limits.MaxSge;
	most.MaxInlineSend = wv_client.limits.MaxInlineSend;

	WV_QP_CREATE shapes[] = { most, most, most, most, most, most };
	shapes[0].SendDepth = too_much_for(most.SendDepth);
	shapes[1].ReceiveSge++;
	shapes[2].MaxInlineSend = too_much_for(most.MaxInlineSend);
	shapes[3].pSendCq = NULL;
	shapes[4].QpType = WvQpTypeUd;
	shapes[5].pSharedReceiveQueue = (IWVSharedReceiveQueue *)wv_client.cq;
	for (int i = 0; i < COUNT_OF(shapes); i++)
		EXPECT(IWVProtectionDomain_CreateConnectQueuePair(wv_client.pd, &shapes[i], &qp),
		       WV_INVALID_PARAMETER);
	wv_replace_qp(&wv_client, most);
}
