/* The order of NotifyDisconnect and cancelled results, and failures that end a connection. */
#include "support/pair.h"

#define RECEIVE Nd2RequestTypeReceive
#define SEND Nd2RequestTypeSend
#define READ Nd2RequestTypeRead

/* No deadline passes unless a test asks for that. Returns the variant of the run. */
static int begin(int run)
{
	setenv("ND_DISCONNECT_TIMEOUT_MS", "600000", true);
	setenv("ND_RNR_TIMEOUT_MS", "0", true);
	library_start();
	pair_open(apis[run % API_COUNT]);
	return run / API_COUNT;
}

/* The callee has that many receives posted, and waits in NotifyDisconnect. */
static void connect_and_watch(int receives)
{
	pair_connect();
	while (receives--)
		OK(pair_post(&server, RECEIVE));
	PENDS(api->watch(&server.end, &server.watch));
}

static void expect_no_result_for_a_while(struct node *node)
{
	for (const uint64_t until = now_ms() + QUIET_MS; now_ms() < until; nap())
		ck_assert_ptr_null(api->poll(&node->end));
}

/* It has no time to arrive, so it must be in the CQ already. */
static void expect_cancelled_now(struct node *node, ND2_REQUEST_TYPE type)
{
	const struct request *request = api->poll(&node->end);

	ck_assert_ptr_nonnull(request);
	ck_assert_int_eq(request->type, type);
	EXPECT(request->result.Status, ND_CANCELED);
}

static void disconnect(struct node *node)
{
	COMPLETES(api->disconnect(&node->end, &node->ov), &node->ov, ND_SUCCESS);
}

/* The peer refuses this Read, since its token means nothing there. */
static void post_bad_read(struct node *node)
{
	static struct request read;

	read = (struct request){ .type = READ,
				 .start = node->messages,
				 .size = PAIR_MESSAGE,
				 .remote = { (uintptr_t)node->messages, 0x7f7f7f7f } };
	OK(api->post(&node->end, &read));
}

enum closing {
	BY_DISCONNECT,
	BY_FLUSH,
	BY_CONNECTOR_RELEASE,
	BY_QP_RELEASE,
	CLOSINGS
};

/* Only v2 flushes by itself, so the others have no result yet when their QP is released. */
TEST(cancelled_results_wait_until_the_program_closes, "CM-22 CM-66 DT-20", &unstarted_fixture,
     .runs = API_COUNT * CLOSINGS)
{
	const enum closing closing = (enum closing)begin(run);
	OVERLAPPED notify = { 0 };

	connect_and_watch(2);
	PENDS(api->notify(&server.end, &notify));
	PENDS(api->disconnect(&client.end, &client.ov));
	AWAIT(&server.watch, ND_SUCCESS);
	if (api == &api_v2)
		AWAIT(&client.ov, ND_SUCCESS);
	expect_no_result_for_a_while(&server);
	PENDS(status_of(&notify));

	if (closing == BY_DISCONNECT)
		disconnect(&server);
	else if (closing == BY_FLUSH)
		OK(api->flush(&server.end));
	else if (closing == BY_QP_RELEASE)
		RELEASE(server.end.qp);
	if (closing == BY_CONNECTOR_RELEASE || (closing == BY_QP_RELEASE && api != &api_v2))
		RELEASE(server.end.connector);
	OK(status_of(&notify));
	expect_cancelled_now(&server, RECEIVE);
	expect_cancelled_now(&server, RECEIVE);
	ck_assert_ptr_null(api->poll(&server.end));
}

/* The refused Read fails the server's QP before any disconnect is reported, in every API. */
static void break_server(void)
{
	post_bad_read(&client);
	AWAIT(&server.watch, ND_SUCCESS);
}

TEST(a_qp_that_the_peer_has_failed_waits_too, "CM-66 DT-27", &unstarted_fixture,
     .runs = API_COUNT * 2)
{
	const bool releases_qp = begin(run);

	connect_and_watch(1);
	break_server();
	expect_no_result_for_a_while(&server);
	if (releases_qp)
		RELEASE(server.end.qp);
	else
		disconnect(&server);
	expect_cancelled_now(&server, RECEIVE);
}

TEST(the_deadline_ends_the_wait, "CM-66 DT-30", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run);
	connect_and_watch(1);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "300");

	const uint64_t start = now_ms();
	break_server();
	EXPECT(pair_result(&server, RECEIVE), ND_CANCELED);
	ck_assert_uint_ge(now_ms() - start, 299);
	OK(pair_post(&server, SEND));
	expect_cancelled_now(&server, SEND);
	disconnect(&server);
}

TEST(posts_succeed_meanwhile_and_keep_their_order, "CM-66 DT-11 DT-30", &unstarted_fixture,
     .runs = API_COUNT)
{
	begin(run);
	connect_and_watch(1);
	break_server();
	for (int i = 1; i < PAIR_DEPTH; i++)
		OK(pair_post(&server, RECEIVE));
	OK(pair_post(&server, SEND));
	expect_no_result_for_a_while(&server);
	disconnect(&server);

	int receives = 0;
	int sends = 0;
	for (const struct request *request; (request = api->poll(&server.end));) {
		EXPECT(request->result.Status, ND_CANCELED);
		ck_assert_ptr_eq(request,
				 &server.requests[request->type == SEND ? PAIR_DEPTH + sends++
									: receives++]);
	}
	ck_assert_int_eq(receives, PAIR_DEPTH);
	ck_assert_int_eq(sends, 1);
}

TEST(data_that_came_before_the_disconnect_does_not_wait, "CM-66 DT-14", &unstarted_fixture,
     .runs = API_COUNT)
{
	enum {
		MESSAGES = 5
	};

	begin(run);
	connect_and_watch(MESSAGES + 1);
	for (int i = 0; i < MESSAGES; i++)
		OK(pair_post(&client, SEND));
	PENDS(api->disconnect(&client.end, &client.ov));
	AWAIT(&server.watch, ND_SUCCESS);
	for (int i = 0; i < MESSAGES; i++) {
		const struct request *request = api->poll(&server.end);

		ck_assert_ptr_eq(request, &server.requests[i]);
		OK(request->result.Status);
		ck_assert(has_pattern(request->start, PAIR_MESSAGE, 1));
	}
	expect_no_result_for_a_while(&server);
}

/* An RNIC cannot wait for a receive, and WinVerbs chooses its own wait. */
TEST(a_disconnect_does_not_overtake_a_send_that_waits_for_its_receive, "DT-14 DT-28",
     &unstarted_fixture, .place = NOT_ON_RNIC, .runs = 2)
{
	setenv("ND_DISCONNECT_TIMEOUT_MS", "600000", true);
	setenv("ND_RNR_TIMEOUT_MS", "infinite", true);
	library_start();
	pair_open(run ? &api_v1 : &api_v2);
	connect_and_watch(0);
	OK(pair_post(&client, SEND));
	PENDS(api->disconnect(&client.end, &client.ov));
	STAYS_PENDING(&server.watch);
	OK(pair_post(&server, RECEIVE));
	OK(pair_result(&server, RECEIVE));
	AWAIT(&server.watch, ND_SUCCESS);
	disconnect(&server);
	AWAIT(&client.ov, ND_SUCCESS);
	OK(pair_result(&client, SEND));
}

TEST(with_no_notify_disconnect_pending_nothing_waits, "CM-29 CM-66", &unstarted_fixture,
     .runs = API_COUNT * 2)
{
	const bool was_pending = begin(run);

	pair_connect();
	OK(pair_post(&server, RECEIVE));
	if (was_pending) {
		PENDS(api->watch(&server.end, &server.watch));
		api_cancel(server.end.connector);
		EXPECT(status_of(&server.watch), ND_CANCELED);
	}
	post_bad_read(&client);
	EXPECT(pair_result(&server, RECEIVE), ND_CANCELED);
	COMPLETES(api->watch(&server.end, &server.watch), &server.watch, ND_SUCCESS);
	OK(pair_post(&server, RECEIVE));
	expect_cancelled_now(&server, RECEIVE);
}

TEST(the_programs_own_flush_does_not_wait, "CM-66 DT-29 DT-30", &unstarted_fixture,
     .runs = API_COUNT)
{
	OVERLAPPED later = { 0 };

	begin(run);
	connect_and_watch(1);
	OK(api->flush(&server.end));
	expect_cancelled_now(&server, RECEIVE);
	PENDS(api->watch(&server.end, &later));
	OK(pair_post(&server, RECEIVE));
	expect_cancelled_now(&server, RECEIVE);
	RELEASE(server.end.connector);
}

TEST(other_connections_of_the_cq_are_not_held_up, "CM-66 DT-1", &unstarted_fixture,
     .runs = API_COUNT)
{
	begin(run);
	connect_and_watch(1);
	break_server();

	struct end ended = server.end;
	server.end = (struct end){ .site = ended.site, .cq = ended.cq };
	OK(end_open(&server.end, PAIR_DEPTH));
	pair_renew(&client);
	pair_send_request("");
	pair_take_request();
	pair_reply();
	pair_complete();
	OK(pair_post(&server, RECEIVE));
	pair_pass(&client, &server);
	ck_assert_ptr_null(api->poll(&server.end));

	RELEASE(ended.connector);
	ck_assert_ptr_eq(api->poll(&server.end), &server.requests[0]);
	RELEASE(ended.qp);
}

/* A Send with a bad token goes nowhere, so only the failing side's library can tell the peer. */
static void post_bad_send(struct node *node)
{
	static uint8_t unregistered[4096];
	static struct request send;

	send = (struct request){ .type = SEND,
				 .start = unregistered,
				 .size = sizeof(unregistered) };
	OK(api->post(&node->end, &send));
}

enum failure {
	BAD_LOCAL_BUFFER,
	BAD_REMOTE_TOKEN,
	NO_RECEIVE,
	FAILURES
};

TEST(a_failure_ends_the_connection_though_nobody_polls, "CM-38 DT-26 DT-27 DT-28",
     &unstarted_fixture, .runs = API_COUNT * FAILURES)
{
	const enum failure failure = (enum failure)begin(run);

	connect_and_watch(0);
	if (failure == BAD_LOCAL_BUFFER)
		post_bad_send(&client);
	else if (failure == BAD_REMOTE_TOKEN)
		post_bad_read(&client);
	else
		OK(pair_post(&client, SEND));
	AWAIT(&server.watch, ND_SUCCESS);
	COMPLETES(api->watch(&client.end, &client.watch), &client.watch, ND_SUCCESS);
	disconnect(&client);
	disconnect(&server);
}

/* By then a device's CQ has raised the event of a Notify, and the poll mode of a link has begun. */
TEST(a_failure_ends_the_connection_after_polling_has_stopped, "DT-26", &unstarted_fixture,
     .runs = API_COUNT)
{
	OVERLAPPED notify = { 0 };

	begin(run);
	connect_and_watch(2);
	PENDS(api->notify(&client.end, &notify));
	pair_pass(&client, &server);
	AWAIT(&notify, ND_SUCCESS);
	pair_pass(&client, &server);
	post_bad_read(&client);
	AWAIT(&server.watch, ND_SUCCESS);
}

/* An RNIC flushes a request that is refused, so there it has no status of its own. */
TEST(a_real_failure_does_not_wait_but_what_it_flushes_does, "CM-66 DT-26", &unstarted_fixture,
     .place = NOT_ON_RNIC, .runs = API_COUNT)
{
	begin(run);
	connect_and_watch(1);
	post_bad_read(&server);

	const HRESULT status = pair_result(&server, READ);
	ck_assert(status != ND_SUCCESS && status != ND_CANCELED);
	AWAIT(&server.watch, ND_SUCCESS);
	expect_no_result_for_a_while(&server);
	disconnect(&server);
	expect_cancelled_now(&server, RECEIVE);
}

/* An Invalidate of an unbound window fails only once the library sees its completion. */
TEST(a_failure_that_the_device_does_not_see_ends_the_connection, "DT-26 DT-42", &v2_fixture)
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

TEST(a_shared_receive_queue_keeps_its_receives, "CM-66 DT-32", &v2_fixture,
     .place = ANYWHERE | NEEDS_SRQ)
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
