/* Handshakes that fail: who learns of it, and what can be used again. */
#include "support/node.h"

#include <semaphore.h>

/* The port stays bound meanwhile, or another process might take it, and even listen there. */
static void fail_with_no_listener(void)
{
	ULONG size = sizeof(listener_address);
	IND2Listener *idle = make_listener(&server);

	OK(IND2Listener_Bind(idle, &server.address.any, size));
	OK(IND2Listener_GetLocalAddress(idle, &listener_address.any, &size));
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
		  ND_CONNECTION_REFUSED);
	RELEASE(idle);
	listener_address = server.address;
}

static void fail_by_rejection(void)
{
	fixture_reach(REQUEST_HELD);
	OK(IND2Connector_Reject(server.connector, NULL, 0));
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
}

static void fail_by_peer_release(void)
{
	fixture_reach(REQUEST_HELD);
	RELEASE(server.connector);
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
}

static void fail_by_timeout(void)
{
	fixture_reach(LISTENING);
	library_set("ND_CONNECT_TIMEOUT_MS", "300");

	const uint64_t started = now_ms();
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov, ND_IO_TIMEOUT);
	ck_assert_uint_ge(now_ms() - started, 299);
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	/* The next listener picks a port anew, since another process may take this one. */
	RELEASE(listener);
	listener_address = server.address;
}

static void fail_by_cancel(void)
{
	fixture_reach(REQUEST_HELD);
	OK(IND2Connector_CancelOverlappedRequests(client.connector));
	EXPECT(status_of(&client.ov), ND_CANCELED);
}

static void fail_by_rejecting_the_reply(void)
{
	fixture_reach(REPLY_HELD);
	OK(IND2Connector_Reject(client.connector, NULL, 0));
	fixture_expect_accept_fails(ND_CONNECTION_REFUSED);
}

static void fail_by_cancelling_the_reply(void)
{
	fixture_reach(REPLY_HELD);
	OK(IND2Connector_CancelOverlappedRequests(client.connector));
	fixture_expect_accept_fails(ND_CONNECTION_REFUSED);
	EXPECT(node_complete(&client), ND_CONNECTION_ABORTED);
	EXPECT(IND2Connector_Reject(client.connector, NULL, 0), ND_CANCELED);
}

static void (*const failures[])(void) = {
	fail_with_no_listener,
	fail_by_rejection,
	fail_by_peer_release,
	fail_by_timeout,
	fail_by_cancel,
	fail_by_rejecting_the_reply,
	fail_by_cancelling_the_reply,
};

TEST(a_failed_connect_is_retried_with_its_receives,
     "CM-8 CM-9 CM-10 CM-13 CM-14 CM-33 CM-36 CM-50 CM-52 CM-54 CM-57 CM-62", &v2_fixture,
     .runs = COUNT_OF(failures))
{
	OK(node_receive(&client, 1, 0, 100));
	OK(node_receive(&client, 2, 100, 100));
	failures[run]();
	if (transport.attempt_spends_qp && failures[run] != fail_with_no_listener) {
		RECEIVED(&client, 1, ND_CANCELED);
		RECEIVED(&client, 2, ND_CANCELED);
		fixture_replace_spent_qp();
		OK(node_receive(&client, 1, 0, 100));
		OK(node_receive(&client, 2, 100, 100));
	}
	NO_RESULT(&client);

	fixture_retry(CONNECTED);
	fill_pattern(server.buffer, 200, 7);
	for (int i = 0; i < 2; i++) {
		OK(node_send(&server, i, 100 * (size_t)i, 100, 0));
		RECEIVED(&client, i + 1, ND_SUCCESS);
		SENT(&server, i, ND_SUCCESS);
	}
	ck_assert(has_pattern(client.buffer, 200, 7));
	fixture_exchange();
}

TEST(release_returns_after_each_kind_of_failure, "CM-30 OB-1", &v2_fixture,
     .runs = COUNT_OF(failures))
{
	failures[run]();
	ck_assert_uint_eq(IND2Connector_Release(client.connector), 0);
	client.connector = make_connector(&client);
	client.is_bound = false;
	if (failures[run] != fail_with_no_listener)
		fixture_replace_spent_qp();
	fixture_retry(CONNECTED);
	fixture_exchange();
}

static sem_t released;

static void release_in_callback(DWORD status, DWORD bytes, OVERLAPPED *overlapped)
{
	(void)bytes, (void)overlapped;
	if ((HRESULT)status == ND_SUCCESS)
		return;
	RELEASE(client.connector);
	RELEASE(client.qp);
	RELEASE(client.cq);
	RELEASE(client.region);
	RELEASE(client.adapter);
	sem_post(&released);
}

/* Those in which the Connect itself fails. */
TEST(a_callback_may_release_everything_after_a_failure, "CM-30 OV-7", &v2_fixture, .runs = 5)
{
	sem_init(&released, 0, 0);
	ck_assert(BindIoCompletionCallback(client.file, release_in_callback, 0));
	failures[run]();
	ck_assert_int_eq(sem_wait(&released), 0);
	ck_assert_ptr_null(client.adapter);
}

TEST(many_failures_on_one_connector_cost_no_descriptor, "CM-9 CM-33", &v2_fixture)
{
	fail_with_no_listener();

	const int descriptors = count_entries("/proc/self/fd");
	for (int i = 0; i < 100; i++)
		COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
			  ND_CONNECTION_REFUSED);
	ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
	fixture_retry(CONNECTED);
	fixture_exchange();
}

TEST(a_retry_may_bring_another_qp, "OB-5 CM-36", &v2_fixture)
{
	fail_by_rejection();
	node_resize(&client, NODE_DEPTH, NODE_DEPTH);
	fixture_retry(CONNECTED);
	fixture_exchange();
}

TEST(a_request_that_timed_out_does_not_shadow_its_retry, "CM-8 CM-33 CM-45", &v2_fixture)
{
	char data[4];
	ULONG size = sizeof(data);

	fixture_reach(LISTENING);
	library_set("ND_CONNECT_TIMEOUT_MS", "300");
	COMPLETES(node_connect(&client, &listener_address, "old", 4), &client.ov, ND_IO_TIMEOUT);
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	fixture_replace_spent_qp();
	/* An RNIC cannot take a request back. */
	if (transport.keeps_requests) {
		node_take_request(&server);
		node_renew(&server);
	}
	PENDS(node_connect(&client, &listener_address, "new", 4));
	sleep_ms(QUIET_MS);
	fixture_reach(CONNECTED);
	EXPECT(IND2Connector_GetPrivateData(server.connector, data, &size), ND_BUFFER_OVERFLOW);
	ck_assert_str_eq(data, "new");
}

static HRESULT final_status(HRESULT status, const OVERLAPPED *overlapped)
{
	return status == ND_PENDING ? await_status(overlapped) : status;
}

TEST(accept_is_aborted_if_the_requester_gave_up_first, "CM-10 CM-17 CM-30 CM-52", &v2_fixture,
     .runs = 2)
{
	fixture_reach(REQUEST_HELD);
	if (run)
		RELEASE(client.connector);
	else
		OK(IND2Connector_CancelOverlappedRequests(client.connector));
	EXPECT(status_of(&client.ov), ND_CANCELED);
	sleep_ms(QUIET_MS);
	if (transport.lacks_ready_message) {
		PENDS(node_accept(&server, NULL, 0));
		fixture_expect_accept_fails(ND_CONNECTION_ABORTED);
		return;
	}
	EXPECT(final_status(node_accept(&server, NULL, 0), &server.ov), ND_CONNECTION_ABORTED);
	EXPECT(IND2Connector_Reject(server.connector, NULL, 0), ND_CONNECTION_INVALID);
}

TEST(releasing_a_held_reply_refuses_it, "CM-30 CM-52 CM-66", &v2_fixture)
{
	OK(node_receive(&server, 1, 0, 8));
	fixture_reach(REPLY_HELD);
	RELEASE(client.connector);
	fixture_expect_accept_fails(ND_CONNECTION_REFUSED);
	RECEIVED(&server, 1, ND_CANCELED);
}

TEST(a_local_failure_over_the_reply_rejects_the_peer_at_once, "CM-12 CM-54", &v2_fixture)
{
	fixture_reach(REPLY_HELD);
	OK(IND2QueuePair_Flush(client.qp));
	/* On an RNIC the flush ends the connection, and the call itself may know that. */
	if (transport.flush_disconnects)
		EXPECT(final_status(node_complete(&client), &client.ov), ND_CONNECTION_ABORTED);
	else
		COMPLETES(node_complete(&client), &client.ov, ND_CONNECTION_ABORTED);
	/* The server's own deadline is further off than the test's patience. */
	fixture_expect_accept_fails(ND_CONNECTION_REFUSED);
	EXPECT(node_connect(&client, &listener_address, NULL, 0), ND_INVALID_DEVICE_STATE);
}

static void time_out(void)
{
	AWAIT(&server.ov, ND_IO_TIMEOUT);
}

static void cancel(void)
{
	OK(IND2Connector_CancelOverlappedRequests(server.connector));
	EXPECT(status_of(&server.ov), ND_CANCELED);
}

static void release(void)
{
	RELEASE(server.connector);
	EXPECT(status_of(&server.ov), ND_CANCELED);
}

/* On an RNIC no Accept waits. */
TEST(an_accept_that_ends_early_tells_the_peer_and_flushes,
     "CM-17 CM-20 CM-23 CM-30 CM-53 CM-54 CM-66", &v2_fixture, .place = NOT_ON_RNIC, .runs = 3)
{
	static void (*const endings[])(void) = { time_out, cancel, release };

	OK(node_receive(&server, 1, 0, 8));
	fixture_reach(REQUEST_HELD);
	if (endings[run] == time_out)
		library_set("ND_CONNECT_TIMEOUT_MS", "1000");
	fixture_reach(REPLY_HELD);
	endings[run]();
	RECEIVED(&server, 1, ND_CANCELED);

	/* If the news is still on its way, the client gets it as a disconnect. */
	sleep_ms(QUIET_MS);
	const HRESULT status = final_status(node_complete(&client), &client.ov);
	if (status == ND_SUCCESS)
		COMPLETES(IND2Connector_NotifyDisconnect(client.connector, &client.ov), &client.ov,
			  ND_SUCCESS);
	else
		EXPECT(status, ND_CONNECTION_ABORTED);
}

TEST(flush_then_cancel_ends_a_connect, "CM-58 CM-68", &v2_fixture)
{
	OK(node_receive(&client, 1, 0, 8));
	fixture_reach(REQUEST_HELD);
	OK(IND2QueuePair_Flush(client.qp));
	OK(IND2Connector_CancelOverlappedRequests(client.connector));
	EXPECT(status_of(&client.ov), ND_CANCELED);
	RECEIVED(&client, 1, ND_CANCELED);
	EXPECT(node_connect(&client, &listener_address, NULL, 0), ND_INVALID_DEVICE_STATE);
}

TEST(cancel_at_any_moment_leaves_a_connector_that_can_retry, "CM-10 CM-14 CM-33 OV-23", &v2_fixture)
{
	fixture_reach(LISTENING);
	OK(node_receive(&client, 1, 0, 8));
	for (uint32_t delay = 0; delay < 30; delay++) {
		PENDS(node_connect(&client, &listener_address, NULL, 0));
		for (uint32_t i = 0; i < delay; i += 3)
			nap();
		OK(IND2Connector_CancelOverlappedRequests(client.connector));
		EXPECT(status_of(&client.ov), ND_CANCELED);
		/* Its QP is spent if the request had gone out. */
		if (transport.attempt_spends_qp) {
			node_resize(&client, NODE_DEPTH, NODE_DEPTH);
			OK(node_receive(&client, 1, 0, 8));
		}
	}
	RELEASE(listener);
	listener_address.v4.sin_port = 0;
	fixture_retry(CONNECTED);
	OK(node_send(&server, 2, 0, 8, 0));
	RECEIVED(&client, 1, ND_SUCCESS);
}

TEST(cancel_with_nothing_pending_is_harmless, "CM-29 CM-32 OV-21", &v2_fixture, .runs = 3)
{
	static const enum stage stages[] = { LISTENING, REQUEST_HELD, CONNECTED };

	fixture_reach(stages[run]);
	OK(IND2Connector_CancelOverlappedRequests(server.connector));
	OK(IND2Listener_CancelOverlappedRequests(listener));
	fixture_reach(CONNECTED);
	fixture_exchange();
}
