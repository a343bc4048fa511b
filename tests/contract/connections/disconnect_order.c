/* The order of NotifyDisconnect and cancelled results, and failures that end a connection. */
#include "support/pair.h"

#define ORDER_TEST(name, rules, variants) \
	TEST_WITH(name, rules, ANYWHERE, FACE_COUNT *(variants), NULL, pair_close)

#define RECEIVE Nd2RequestTypeReceive
#define SEND Nd2RequestTypeSend
#define READ Nd2RequestTypeRead

/* No deadline passes unless a test asks for that. Returns the variant of the run. */
static int begin(int run)
{
	setenv("ND_DISCONNECT_TIMEOUT_MS", "600000", true);
	setenv("ND_RNR_TIMEOUT_MS", "0", true);
	library_start();
	pair_open(faces[run % FACE_COUNT]);
	return run / FACE_COUNT;
}

/* The callee has that many receives posted, and waits in NotifyDisconnect. */
static void connect_and_watch(int receives)
{
	pair_connect();
	while (receives--)
		OK(party_post(&callee, RECEIVE));
	PENDS(api->watch(&callee.end, &callee.watch));
}

static void expect_no_result_for_a_while(struct party *party)
{
	for (const uint64_t until = now_ms() + QUIET_MS; now_ms() < until; nap())
		ck_assert_ptr_null(api->poll(&party->end));
}

/* It has no time to arrive, so it must be in the CQ already. */
static void expect_cancelled_now(struct party *party, ND2_REQUEST_TYPE type)
{
	const struct request *request = api->poll(&party->end);

	ck_assert_ptr_nonnull(request);
	ck_assert_int_eq(request->type, type);
	EXPECT(request->result.Status, ND_CANCELED);
}

static void disconnect(struct party *party)
{
	COMPLETES(api->disconnect(&party->end, &party->ov), &party->ov, ND_SUCCESS);
}

/* The peer refuses this Read, since its token means nothing there. */
static void post_bad_read(struct party *party)
{
	static struct request read;

	read = (struct request){ .type = READ,
				 .start = party->buffer,
				 .size = PAIR_MESSAGE,
				 .remote = { (uintptr_t)party->buffer, 0x7f7f7f7f } };
	OK(api->post(&party->end, &read));
}

enum closing {
	BY_DISCONNECT,
	BY_FLUSH,
	BY_CONNECTOR_RELEASE,
	BY_QP_RELEASE,
	CLOSINGS
};

/* Only v2 flushes by itself, so the others have no result yet when their QP is released. */
ORDER_TEST(cancelled_results_wait_until_the_program_closes, "CM-22 CM-66 DT-20", CLOSINGS)
{
	const enum closing closing = (enum closing)begin(run);
	OVERLAPPED notify = { 0 };

	connect_and_watch(2);
	PENDS(api->notify(&callee.end, &notify));
	PENDS(api->disconnect(&caller.end, &caller.ov));
	AWAIT(&callee.watch, ND_SUCCESS);
	if (api == &face_of_v2)
		AWAIT(&caller.ov, ND_SUCCESS);
	expect_no_result_for_a_while(&callee);
	PENDS(status_of(&notify));

	if (closing == BY_DISCONNECT)
		disconnect(&callee);
	else if (closing == BY_FLUSH)
		OK(api->flush(&callee.end));
	else if (closing == BY_QP_RELEASE)
		RELEASE(callee.end.qp);
	if (closing == BY_CONNECTOR_RELEASE || (closing == BY_QP_RELEASE && api != &face_of_v2))
		RELEASE(callee.end.connector);
	OK(status_of(&notify));
	expect_cancelled_now(&callee, RECEIVE);
	expect_cancelled_now(&callee, RECEIVE);
	ck_assert_ptr_null(api->poll(&callee.end));
}

/* The refused Read fails the callee's QP before any disconnect is reported, in every API. */
static void break_callee(void)
{
	post_bad_read(&caller);
	AWAIT(&callee.watch, ND_SUCCESS);
}

ORDER_TEST(a_qp_that_the_peer_has_failed_waits_too, "CM-66 DT-27", 2)
{
	const bool releases_qp = begin(run);

	connect_and_watch(1);
	break_callee();
	expect_no_result_for_a_while(&callee);
	if (releases_qp)
		RELEASE(callee.end.qp);
	else
		disconnect(&callee);
	expect_cancelled_now(&callee, RECEIVE);
}

ORDER_TEST(the_deadline_ends_the_wait, "CM-66 DT-30", 1)
{
	begin(run);
	connect_and_watch(1);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "300");

	const uint64_t start = now_ms();
	break_callee();
	EXPECT(party_result(&callee, RECEIVE), ND_CANCELED);
	ck_assert_uint_ge(now_ms() - start, 299);
	OK(party_post(&callee, SEND));
	expect_cancelled_now(&callee, SEND);
	disconnect(&callee);
}

ORDER_TEST(posts_succeed_meanwhile_and_keep_their_order, "CM-66 DT-11 DT-30", 1)
{
	begin(run);
	connect_and_watch(1);
	break_callee();
	for (int i = 1; i < PAIR_DEPTH; i++)
		OK(party_post(&callee, RECEIVE));
	OK(party_post(&callee, SEND));
	expect_no_result_for_a_while(&callee);
	disconnect(&callee);

	int receives = 0;
	int sends = 0;
	for (const struct request *request; (request = api->poll(&callee.end));) {
		EXPECT(request->result.Status, ND_CANCELED);
		ck_assert_ptr_eq(request,
				 &callee.requests[request->type == SEND ? PAIR_DEPTH + sends++
									: receives++]);
	}
	ck_assert_int_eq(receives, PAIR_DEPTH);
	ck_assert_int_eq(sends, 1);
}

ORDER_TEST(data_that_came_before_the_disconnect_does_not_wait, "CM-66 DT-14", 1)
{
	enum {
		MESSAGES = 5
	};

	begin(run);
	connect_and_watch(MESSAGES + 1);
	for (int i = 0; i < MESSAGES; i++)
		OK(party_post(&caller, SEND));
	PENDS(api->disconnect(&caller.end, &caller.ov));
	AWAIT(&callee.watch, ND_SUCCESS);
	for (int i = 0; i < MESSAGES; i++) {
		const struct request *request = api->poll(&callee.end);

		ck_assert_ptr_eq(request, &callee.requests[i]);
		OK(request->result.Status);
		ck_assert(has_pattern(request->start, PAIR_MESSAGE, 1));
	}
	expect_no_result_for_a_while(&callee);
}

/* An RNIC cannot wait for a receive, and WinVerbs chooses its own wait. */
TEST_WITH(a_disconnect_does_not_overtake_a_send_that_waits_for_its_receive, "DT-14 DT-28",
	  NOT_ON_RNIC, 2, NULL, pair_close)
{
	setenv("ND_DISCONNECT_TIMEOUT_MS", "600000", true);
	setenv("ND_RNR_TIMEOUT_MS", "infinite", true);
	library_start();
	pair_open(run ? &face_of_v1 : &face_of_v2);
	connect_and_watch(0);
	OK(party_post(&caller, SEND));
	PENDS(api->disconnect(&caller.end, &caller.ov));
	STAYS_PENDING(&callee.watch);
	OK(party_post(&callee, RECEIVE));
	OK(party_result(&callee, RECEIVE));
	AWAIT(&callee.watch, ND_SUCCESS);
	disconnect(&callee);
	AWAIT(&caller.ov, ND_SUCCESS);
	OK(party_result(&caller, SEND));
}

ORDER_TEST(with_no_notify_disconnect_pending_nothing_waits, "CM-29 CM-66", 2)
{
	const bool was_pending = begin(run);

	pair_connect();
	OK(party_post(&callee, RECEIVE));
	if (was_pending) {
		PENDS(api->watch(&callee.end, &callee.watch));
		face_cancel(callee.end.connector);
		EXPECT(status_of(&callee.watch), ND_CANCELED);
	}
	post_bad_read(&caller);
	EXPECT(party_result(&callee, RECEIVE), ND_CANCELED);
	COMPLETES(api->watch(&callee.end, &callee.watch), &callee.watch, ND_SUCCESS);
	OK(party_post(&callee, RECEIVE));
	expect_cancelled_now(&callee, RECEIVE);
}

ORDER_TEST(the_programs_own_flush_does_not_wait, "CM-66 DT-29 DT-30", 1)
{
	OVERLAPPED later = { 0 };

	begin(run);
	connect_and_watch(1);
	OK(api->flush(&callee.end));
	expect_cancelled_now(&callee, RECEIVE);
	PENDS(api->watch(&callee.end, &later));
	OK(party_post(&callee, RECEIVE));
	expect_cancelled_now(&callee, RECEIVE);
	RELEASE(callee.end.connector);
}

ORDER_TEST(other_connections_of_the_cq_are_not_held_up, "CM-66 DT-1", 1)
{
	begin(run);
	connect_and_watch(1);
	break_callee();

	struct end ended = callee.end;
	callee.end = (struct end){ .site = ended.site, .cq = ended.cq };
	OK(end_open(&callee.end, PAIR_DEPTH));
	party_renew(&caller);
	pair_dial("");
	pair_take_request();
	pair_reply();
	pair_complete();
	OK(party_post(&callee, RECEIVE));
	pair_pass(&caller, &callee);
	ck_assert_ptr_null(api->poll(&callee.end));

	RELEASE(ended.connector);
	ck_assert_ptr_eq(api->poll(&callee.end), &callee.requests[0]);
	RELEASE(ended.qp);
}

/* A Send with a bad token goes nowhere, so only the failing side's library can tell the peer. */
static void post_bad_send(struct party *party)
{
	static uint8_t unregistered[4096];
	static struct request send;

	send = (struct request){ .type = SEND,
				 .start = unregistered,
				 .size = sizeof(unregistered) };
	OK(api->post(&party->end, &send));
}

enum failure {
	BAD_LOCAL_BUFFER,
	BAD_REMOTE_TOKEN,
	NO_RECEIVE,
	FAILURES
};

ORDER_TEST(a_failure_ends_the_connection_though_nobody_polls, "CM-38 DT-26 DT-27 DT-28", FAILURES)
{
	const enum failure failure = (enum failure)begin(run);

	connect_and_watch(0);
	if (failure == BAD_LOCAL_BUFFER)
		post_bad_send(&caller);
	else if (failure == BAD_REMOTE_TOKEN)
		post_bad_read(&caller);
	else
		OK(party_post(&caller, SEND));
	AWAIT(&callee.watch, ND_SUCCESS);
	COMPLETES(api->watch(&caller.end, &caller.watch), &caller.watch, ND_SUCCESS);
	disconnect(&caller);
	disconnect(&callee);
}

/* By then a device's CQ has raised the event of a Notify, and the poll mode of a link has begun. */
ORDER_TEST(a_failure_ends_the_connection_after_polling_has_stopped, "DT-26", 1)
{
	OVERLAPPED notify = { 0 };

	begin(run);
	connect_and_watch(2);
	PENDS(api->notify(&caller.end, &notify));
	pair_pass(&caller, &callee);
	AWAIT(&notify, ND_SUCCESS);
	pair_pass(&caller, &callee);
	post_bad_read(&caller);
	AWAIT(&callee.watch, ND_SUCCESS);
}

/* An RNIC flushes a request that is refused, so there it has no status of its own. */
TEST_WITH(a_real_failure_does_not_wait_but_what_it_flushes_does, "CM-66 DT-26", NOT_ON_RNIC,
	  FACE_COUNT, NULL, pair_close)
{
	begin(run);
	connect_and_watch(1);
	post_bad_read(&callee);

	const HRESULT status = party_result(&callee, READ);
	ck_assert(status != ND_SUCCESS && status != ND_CANCELED);
	AWAIT(&callee.watch, ND_SUCCESS);
	expect_no_result_for_a_while(&callee);
	disconnect(&callee);
	expect_cancelled_now(&callee, RECEIVE);
}

/* An Invalidate of an unbound window fails only once the library sees its completion. */
TEST_AT(a_failure_that_the_device_does_not_see_ends_the_connection, "DT-26 DT-42", ANYWHERE, 1)
{
	IND2MemoryWindow *window;
	OVERLAPPED watcher = { 0 };

	fixture_reach(CONNECTED);
	OK(IND2Adapter_CreateMemoryWindow(client.adapter, &IID_IND2MemoryWindow, (void **)&window));
	PENDS(IND2Connector_NotifyDisconnect(server.connector, &watcher));
	OK(IND2QueuePair_Invalidate(client.qp, NULL, (IUnknown *)window, 0));
	AWAIT(&watcher, ND_SUCCESS);
	EXPECT(next_result(client.cq).Status, ND_INVALID_DEVICE_REQUEST);
	RELEASE(window);
}

TEST_AT(a_shared_receive_queue_keeps_its_receives, "CM-66 DT-32", ANYWHERE | NEEDS_SRQ, 1)
{
	IND2SharedReceiveQueue *srq;
	OVERLAPPED watcher = { 0 };
	const ND2_SGE sge = node_sge(&server, 0, 8);

	library_set("ND_DISCONNECT_TIMEOUT_MS", "600000");
	OK(IND2Adapter_CreateSharedReceiveQueue(server.adapter, &IID_IND2SharedReceiveQueue,
						server.file, 4, 1, 0, 0, 0, (void **)&srq));
	for (int context = 1; context <= 2; context++)
		OK(IND2SharedReceiveQueue_Receive(srq, CONTEXT(context), &sge, 1));
	RELEASE(server.qp);
	OK(IND2Adapter_CreateQueuePairWithSrq(
		server.adapter, &IID_IND2QueuePair, (IUnknown *)server.cq, (IUnknown *)server.cq,
		(IUnknown *)srq, &server, 4, 1, 0, (void **)&server.qp));
	fixture_reach(CONNECTED);
	PENDS(IND2Connector_NotifyDisconnect(server.connector, &watcher));
	OK(node_send(&client, 3, 0, 8, 0));
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	AWAIT(&watcher, ND_SUCCESS);
	RECEIVED(&server, 1, ND_SUCCESS);
	OK(node_send(&server, 4, 0, 8, 0));
	NO_RESULT(&server);
	COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
	SENT(&server, 4, ND_CANCELED);
	NO_RESULT(&server);
	RELEASE(srq);
}
