/* Ending a connection, with a peer that answers, one that does not, and one that dies. */
#include "support/node.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static HRESULT watch(const struct node *node, OVERLAPPED *overlapped)
{
	return IND2Connector_NotifyDisconnect(node->connector, overlapped);
}

TEST(disconnect_flushes_and_tells_both_sides, "CM-21 CM-22 CM-24 CM-25 CM-28 CM-66 CM-67",
     &v2_fixture, .runs = 2)
{
	struct node *closer = run ? &server : &client;
	struct node *other = run ? &client : &server;
	OVERLAPPED own = { 0 };
	OVERLAPPED others[2] = { 0 };

	fixture_reach(CONNECTED);
	OK(node_receive(closer, 1, 0, 8));
	OK(node_receive(other, 2, 0, 8));
	PENDS(watch(closer, &own));
	PENDS(watch(other, &others[0]));
	PENDS(watch(other, &others[1]));
	STAYS_PENDING(&others[0]);

	COMPLETES(node_disconnect(closer), &closer->ov, ND_SUCCESS);
	EXPECT(status_of(&own), STATUS_CONNECTION_DISCONNECTED);
	EXPECT(watch(closer, &own), STATUS_CONNECTION_DISCONNECTED);
	RECEIVED(closer, 1, ND_CANCELED);

	AWAIT(&others[0], ND_SUCCESS);
	AWAIT(&others[1], ND_SUCCESS);
	COMPLETES(watch(other, &others[0]), &others[0], ND_SUCCESS);
	PENDS(node_disconnect(other));
	OK(status_of(&other->ov));
	RECEIVED(other, 2, ND_CANCELED);
}

TEST(the_peers_disconnect_flushes_at_once_if_nobody_watches, "CM-66", &v2_fixture)
{
	library_set("ND_DISCONNECT_TIMEOUT_MS", "600000");
	fixture_reach(CONNECTED);
	OK(node_receive(&server, 1, 0, 8));
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	RECEIVED(&server, 1, ND_CANCELED);
}

TEST(disconnects_may_cross, "CM-25", &v2_fixture)
{
	fixture_reach(CONNECTED);
	PENDS(node_disconnect(&client));
	PENDS(node_disconnect(&server));
	AWAIT(&client.ov, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
}

TEST(nothing_is_reusable_after_the_close, "CM-55 CM-68", &v2_fixture)
{
	fixture_reach(CONNECTED);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	EXPECT(node_disconnect(&client), ND_CONNECTION_INVALID);
	EXPECT(IND2Connector_Reject(client.connector, NULL, 0), ND_CONNECTION_INVALID);
	EXPECT(node_connect(&client, &listener_address, NULL, 0), ND_INVALID_DEVICE_STATE);

	RELEASE(client.connector);
	client.connector = make_connector(&client);
	client.is_bound = false;
	EXPECT(node_connect(&client, &listener_address, NULL, 0), ND_INVALID_DEVICE_STATE);
	node_renew(&client);
	fixture_retry(CONNECTED);
	fixture_exchange();
}

TEST(accept_succeeds_before_a_prompt_disconnect_is_reported, "CM-19", &v2_fixture)
{
	fixture_reach(REPLY_HELD);
	PENDS(node_complete(&client));
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
	COMPLETES(watch(&server, &server.ov), &server.ov, ND_SUCCESS);
}

TEST(cancel_leaves_the_connection_alone, "CM-29 OV-21 OV-23", &v2_fixture)
{
	fixture_reach(CONNECTED);
	OK(node_receive(&client, 1, 0, 8));
	PENDS(watch(&client, &client.ov));
	OK(IND2Connector_CancelOverlappedRequests(client.connector));
	EXPECT(status_of(&client.ov), ND_CANCELED);
	OK(node_send(&server, 2, 0, 8, 0));
	RECEIVED(&client, 1, ND_SUCCESS);
}

TEST(release_disconnects_and_flushes, "CM-30 CM-68 OV-24", &v2_fixture)
{
	fixture_reach(CONNECTED);
	OK(node_receive(&client, 1, 0, 8));
	PENDS(watch(&client, &client.ov));
	PENDS(watch(&server, &server.ov));
	RELEASE(client.connector);
	EXPECT(status_of(&client.ov), ND_CANCELED);
	RECEIVED(&client, 1, ND_CANCELED);
	AWAIT(&server.ov, ND_SUCCESS);
}

TEST(disconnect_works_after_a_flush_which_itself_tells_nobody, "CM-38 DT-29", &v2_fixture)
{
	OVERLAPPED watcher = { 0 };

	fixture_reach(CONNECTED);
	PENDS(watch(&server, &watcher));
	OK(IND2QueuePair_Flush(client.qp));
	if (transport.flush_disconnects)
		AWAIT(&watcher, ND_SUCCESS);
	else
		STAYS_PENDING(&watcher);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	AWAIT(&watcher, ND_SUCCESS);
}

TEST(sends_precede_the_close_though_the_peer_makes_no_call, "DT-14 CM-25", &v2_fixture, .runs = 2)
{
	enum {
		COUNT = 16
	};
	const ULONG flags = run ? ND_OP_FLAG_SILENT_SUCCESS : 0;

	fixture_reach(CONNECTED);
	fill_pattern(client.buffer, NODE_BUFFER_SIZE, 9);
	for (int i = 0; i < COUNT; i++) {
		OK(node_receive(&server, i, 0, NODE_BUFFER_SIZE));
		OK(node_send(&client, i, 0, NODE_BUFFER_SIZE, flags));
	}
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	for (int i = 0; i < COUNT; i++) {
		ck_assert_uint_eq(RECEIVED(&server, i, ND_SUCCESS), NODE_BUFFER_SIZE);
		if (!flags)
			SENT(&client, i, ND_SUCCESS);
	}
	NO_RESULT(&client);
	ck_assert(has_pattern(server.buffer, NODE_BUFFER_SIZE, 9));
}

TEST(a_send_succeeds_though_its_receiver_closes_at_once, "DT-14", &v2_fixture)
{
	fixture_reach(CONNECTED);
	OK(node_receive(&server, 1, 0, 8));
	OK(node_send(&client, 2, 0, 8, 0));
	RECEIVED(&server, 1, ND_SUCCESS);
	COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
	SENT(&client, 2, ND_SUCCESS);
}

static enum stage child_stage;

static void be_client(void)
{
	struct node own;

	node_open(&own, client.address);
	PENDS(node_connect(&own, &listener_address, NULL, 0));
	if (child_stage == CONNECTED) {
		AWAIT(&own.ov, ND_SUCCESS);
		PENDS(node_complete(&own));
	}
	for (;;)
		pause();
}

/* Brings the server to the stage, with a client in another process. */
static pid_t serve_child(enum stage stage)
{
	child_stage = stage;
	fixture_reach(LISTENING);

	const pid_t child = spawn(be_client);
	OK(node_receive(&server, 1, 0, 8));
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	if (stage == CONNECTED)
		AWAIT(&server.ov, ND_SUCCESS);
	return child;
}

static pid_t serve_frozen_child(void)
{
	const pid_t child = serve_child(CONNECTED);

	stop_child(child);
	return child;
}

TEST(on_iwarp_a_disconnect_awaits_no_answer, "CM-26", &v2_fixture, .place = ON_RNIC)
{
	const pid_t child = serve_frozen_child();

	library_set("ND_DISCONNECT_TIMEOUT_MS", "600000");
	COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
	RECEIVED(&server, 1, ND_CANCELED);
	kill_and_reap(child);
}

TEST(an_unanswered_disconnect_times_out_softly_and_a_second_forces_it, "CM-26 CM-27 CM-51 OV-6",
     &v2_fixture, .place = NOT_ON_RNIC)
{
	const pid_t child = serve_frozen_child();
	HANDLE port = CreateIoCompletionPort(server.file, NULL, 0, 0);
	OVERLAPPED *dequeued;
	ULONG_PTR key;
	DWORD bytes;

	library_set("ND_DISCONNECT_TIMEOUT_MS", "200");
	PENDS(node_disconnect(&server));
	ck_assert(GetQueuedCompletionStatus(port, &bytes, &key, &dequeued, PATIENCE_MS));
	EXPECT(status_of(dequeued), ND_TIMEOUT);
	ck_assert(SUCCEEDED(ND_TIMEOUT));
	RECEIVED(&server, 1, ND_CANCELED);

	PENDS(node_disconnect(&server));
	OK(status_of(&server.ov));
	EXPECT(node_disconnect(&server), ND_CONNECTION_INVALID);
	kill_and_reap(child);
	CloseHandle(port);
}

TEST(a_second_disconnect_need_not_wait_for_the_first, "CM-27", &v2_fixture, .place = NOT_ON_RNIC)
{
	const pid_t child = serve_frozen_child();
	OVERLAPPED first = { 0 };

	library_set("ND_DISCONNECT_TIMEOUT_MS", "60000");
	PENDS(IND2Connector_Disconnect(server.connector, &first));
	STAYS_PENDING(&first);
	PENDS(node_disconnect(&server));
	OK(status_of(&server.ov));
	OK(status_of(&first));
	RECEIVED(&server, 1, ND_CANCELED);
	kill_and_reap(child);
}

TEST(cancelling_a_disconnect_does_not_stop_the_close, "CM-29 CM-25", &v2_fixture,
     .place = NOT_ON_RNIC)
{
	const pid_t child = serve_frozen_child();

	library_set("ND_DISCONNECT_TIMEOUT_MS", "60000");
	PENDS(node_disconnect(&server));
	OK(IND2Connector_CancelOverlappedRequests(server.connector));
	EXPECT(status_of(&server.ov), ND_CANCELED);
	NO_RESULT(&server);
	kill(child, SIGCONT);
	RECEIVED(&server, 1, ND_CANCELED);
	kill_and_reap(child);
}

TEST(release_never_waits_for_the_peer, "CM-30 OV-24", &v2_fixture, .place = NOT_ON_RNIC)
{
	const pid_t child = serve_frozen_child();

	library_set("ND_DISCONNECT_TIMEOUT_MS", "600000");
	PENDS(node_disconnect(&server));
	RELEASE(server.connector);
	EXPECT(status_of(&server.ov), ND_CANCELED);
	kill_and_reap(child);
}

TEST(a_killed_peer_is_a_disconnect, "CM-38 CM-66", &v2_fixture)
{
	const pid_t child = serve_child(CONNECTED);

	library_set("ND_DISCONNECT_TIMEOUT_MS", "600000");
	PENDS(watch(&server, &server.ov));
	kill_and_reap(child);
	AWAIT(&server.ov, ND_SUCCESS);
	NO_RESULT(&server);
	COMPLETES(node_disconnect(&server), &server.ov, ND_SUCCESS);
	RECEIVED(&server, 1, ND_CANCELED);
}

TEST(a_peer_killed_in_the_handshake_fails_the_accept, "CM-38 CM-66", &v2_fixture)
{
	kill_and_reap(serve_child(REPLY_HELD));

	/* Which one depends on whether the reply had reached it. */
	const bool was_refused = await_status(&server.ov) == ND_CONNECTION_REFUSED;
	fixture_expect_accept_fails(was_refused ? ND_CONNECTION_REFUSED : ND_CONNECTION_ABORTED);
	RECEIVED(&server, 1, ND_CANCELED);
}

/* siw never reads a connection that ends before the call of Accept has returned. */
static int accept_has_returned[2];

static void send_and_leave(void)
{
	struct node own;
	char byte;

	node_open(&own, client.address);
	COMPLETES(node_connect(&own, &listener_address, NULL, 0), &own.ov, ND_SUCCESS);
	ck_assert_int_eq(read(accept_has_returned[0], &byte, 1), 1);
	PENDS(node_complete(&own));
	fill_pattern(own.buffer, 5000, 4);
	OK(node_send(&own, 1, 0, 5000, 0));
	SENT(&own, 1, ND_SUCCESS);
	PENDS(node_disconnect(&own));
}

TEST(a_completed_send_outlives_its_process, "DT-14", &v2_fixture)
{
	fixture_reach(LISTENING);
	ck_assert_int_eq(pipe(accept_has_returned), 0);

	const pid_t child = spawn(send_and_leave);
	OK(node_receive(&server, 1, 0, 5000));
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	ck_assert_int_eq(write(accept_has_returned[1], "", 1), 1);
	expect_clean_exit(child);
	AWAIT(&server.ov, ND_SUCCESS);
	RECEIVED(&server, 1, ND_SUCCESS);
	ck_assert(has_pattern(server.buffer, 5000, 4));
}

static int child_is_up[2];

static void release_inherited_and_linger(void)
{
	RELEASE(client.connector);
	RELEASE(listener);
	close(child_is_up[1]);
	for (;;)
		pause();
}

TEST(a_forked_child_neither_disturbs_nor_prolongs_a_connection, "CM-46 OB-28", &v2_fixture)
{
	char nothing;

	fixture_reach(CONNECTED);
	ck_assert_int_eq(pipe(child_is_up), 0);

	const pid_t child = spawn(release_inherited_and_linger);
	close(child_is_up[1]);
	ck_assert_int_eq(read(child_is_up[0], &nothing, 1), 0);
	fixture_exchange();

	PENDS(watch(&server, &server.ov));
	node_renew(&client);
	AWAIT(&server.ov, ND_SUCCESS);
	RELEASE(listener);
	fixture_retry(CONNECTED);
	kill_and_reap(child);
}

/* siw writes to its socket within the caller's post, and the kernel would raise SIGPIPE. */
TEST(posting_to_a_peer_that_has_just_closed_raises_no_signal, "", &v2_fixture,
     .place = ON_RNIC | ON_TCP)
{
	for (int round = 0; round < 20; round++) {
		node_renew(&client);
		fixture_retry(CONNECTED);
		for (int i = 0; i < NODE_DEPTH; i++) {
			if (i == round % 2)
				RELEASE(server.connector);
			OK(node_send(&client, i, 0, 4096, 0));
		}
		node_await_disconnect(&client);
	}
}
