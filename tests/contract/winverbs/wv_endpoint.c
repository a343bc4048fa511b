/* WinVerbs' connect endpoints: soft failures, retries, and the two steps of a close. */
#include "support/wv_node.h"

static HRESULT watch(const struct node *node, OVERLAPPED *overlapped)
{
	return IWVConnectEndpoint_NotifyDisconnect(node->wv.endpoint, overlapped);
}

static void find_no_listener(void)
{
	fixture_reach(LISTENING);
	RELEASE(wv_listener);
	WV_ENDS(wv_connect(&client, &listener_address), &client.ov, WV_CONNECTION_REFUSED);
}

/* It blocks, and even so the timeout is not turned into plain success. */
static void time_out(void)
{
	fixture_reach(LISTENING);
	library_set("ND_CONNECT_TIMEOUT_MS", "300");
	OK(IWVConnectEndpoint_BindAddress(client.wv.endpoint, &client.address.any));
	EXPECT(IWVConnectEndpoint_Connect(client.wv.endpoint, client.wv.qp, &listener_address.any,
					  &client.wv.param, NULL),
	       WV_TIMEOUT);
	ck_assert(SUCCEEDED(WV_TIMEOUT));
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	RELEASE(wv_listener);
}

static void be_rejected(void)
{
	fixture_reach(REQUEST_HELD);
	OK(IWVConnectEndpoint_Reject(server.wv.endpoint, "busy", 5));
	AWAIT(&client.ov, WV_CONNECTION_REFUSED);

	const WV_CONNECT_PARAM param = wv_query(client.wv.endpoint).Param;
	ck_assert(param.DataLength == 56 && !strcmp((const char *)param.Data, "busy"));
}

static void cancel(void)
{
	fixture_reach(REQUEST_HELD);
	OK(IWVConnectEndpoint_CancelOverlappedRequests(client.wv.endpoint));
	EXPECT(status_of(&client.ov), WV_CANCELLED);
	sleep_ms(QUIET_MS);
	WV_ENDS(wv_accept(&server), &server.ov,
		transport.lacks_ready_message ? WV_SUCCESS : WV_CONNECTION_ABORTED);
}

static void reject_the_reply(void)
{
	fixture_reach(REPLY_HELD);
	OK(IWVConnectEndpoint_Reject(client.wv.endpoint, NULL, 0));
	wv_expect_accept_fails(WV_CONNECTION_REFUSED);
}

static void cancel_the_reply(void)
{
	fixture_reach(REPLY_HELD);
	OK(IWVConnectEndpoint_CancelOverlappedRequests(client.wv.endpoint));
	wv_expect_accept_fails(WV_CONNECTION_REFUSED);
	EXPECT(wv_accept(&client), WV_CANCELLED);
	EXPECT(IWVConnectEndpoint_Reject(client.wv.endpoint, NULL, 0), WV_CANCELLED);
}

static void (*const failures[])(void) = { find_no_listener, time_out,	      be_rejected,
					  cancel,	    reject_the_reply, cancel_the_reply };

TEST(the_same_endpoint_connects_after_a_failure,
     "CM-8 CM-9 CM-10 CM-13 CM-14 CM-16 CM-17 CM-36 OV-16 WV-21", &wv_fixture,
     .runs = COUNT_OF(failures))
{
	OK(wv_receive(&client, 1, 0, 100));
	failures[run]();

	const bool is_spent = transport.attempt_spends_qp && failures[run] != find_no_listener;
	if (is_spent) {
		WV_RESULT(&client, WvReceive, 1, WvWcFlushed);
		wv_replace_qp(&client, wv_qp_init_attr(&client));
		OK(wv_move(&client, WvQpStateInit));
		OK(wv_receive(&client, 1, 0, 100));
	}
	WV_NO_RESULT(&client);
	ck_assert_int_eq(wv_query_qp(&client).QpState, WvQpStateInit);

	const union address bound = wv_local_address(client.wv.endpoint);
	fixture_retry(CONNECTED);
	ck_assert_uint_eq(wv_query(server.wv.endpoint).PeerAddress.Sin.sin_port, bound.v4.sin_port);
	OK(wv_send(&server, 2, 0, 100, 0));
	WV_RESULT(&client, WvReceive, 1, WvWcSuccess);
	fixture_exchange();
}

TEST(on_iwarp_a_disconnect_flushes_both_sides_at_once, "CM-22 CM-26", &wv_fixture, .place = ON_RNIC)
{
	fixture_reach(CONNECTED);
	OK(wv_receive(&client, 1, 0, 8));
	OK(wv_receive(&server, 2, 0, 8));
	OK(IWVConnectEndpoint_Disconnect(client.wv.endpoint, NULL));
	WV_RESULT(&client, WvReceive, 1, WvWcFlushed);
	WV_RESULT(&server, WvReceive, 2, WvWcFlushed);
}

TEST(an_unanswered_disconnect_times_out_and_a_second_forces_it,
     "CM-21 CM-22 CM-24 CM-26 CM-27 CM-28 CM-32", &wv_fixture, .place = NOT_ON_RNIC)
{
	OVERLAPPED watchers[2] = { 0 };

	fixture_reach(CONNECTED);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "500");
	OK(wv_receive(&client, 1, 0, 8));
	OK(wv_receive(&server, 2, 0, 8));
	WV_PENDS(watch(&client, &watchers[0]));
	WV_PENDS(watch(&server, &watchers[1]));

	EXPECT(IWVConnectEndpoint_Disconnect(client.wv.endpoint, NULL), WV_TIMEOUT);
	AWAIT(&watchers[0], WV_TIMEOUT);
	WV_RESULT(&client, WvReceive, 1, WvWcFlushed);
	WV_PENDS(watch(&client, &watchers[0]));
	OK(wv_disconnect(&client));
	OK(status_of(&watchers[0]));
	ck_assert_int_eq(wv_query_qp(&client).QpState, WvQpStateError);
	EXPECT(wv_disconnect(&client), STATUS_INVALID_DEVICE_STATE);

	AWAIT(&watchers[1], WV_SUCCESS);
	WV_NO_RESULT(&server);
	OK(watch(&server, NULL));
	OK(wv_disconnect(&server));
	WV_RESULT(&server, WvReceive, 2, WvWcFlushed);
}

TEST(a_second_disconnect_need_not_wait_for_the_first, "CM-27", &wv_fixture, .place = NOT_ON_RNIC)
{
	OVERLAPPED first = { 0 };

	fixture_reach(CONNECTED);
	OK(wv_receive(&client, 1, 0, 8));
	WV_PENDS(IWVConnectEndpoint_Disconnect(client.wv.endpoint, &first));
	OK(wv_disconnect(&client));
	OK(status_of(&first));
	ck_assert_uint_eq(wv_unread(&client), 1);
}

TEST(the_endpoint_holds_its_qp, "CM-11 CM-24 CM-25 OB-4 OB-5", &wv_fixture)
{
	OK(wv_receive(&client, 1, 0, 8));
	OK(wv_receive(&client, 2, 0, 8));
	fixture_reach(REPLY_HELD);
	ck_assert_uint_eq(IWVConnectQueuePair_Release(client.wv.qp), 0);
	client.wv.qp = NULL;
	RELEASE(client.wv.pd);
	OK(IWVConnectEndpoint_Accept(client.wv.endpoint, NULL, NULL, NULL));
	AWAIT(&server.ov, WV_SUCCESS);
	OK(wv_send(&server, 3, 0, 8, 0));
	WV_RESULT(&client, WvReceive, 1, WvWcSuccess);

	WV_PENDS(wv_disconnect(&client));
	OK(watch(&server, NULL));
	OK(wv_disconnect(&server));
	AWAIT(&client.ov, WV_SUCCESS);
	WV_RESULT(&client, WvReceive, 2, WvWcFlushed);
}

TEST(a_local_failure_in_the_active_accept_rejects_the_peer, "CM-12 CM-21 CM-32", &wv_fixture)
{
	fixture_reach(REPLY_HELD);
	OK(wv_move(&client, WvQpStateError));
	/* On an RNIC that ends the connection, which may be known first. */
	const HRESULT status = wv_outcome(wv_accept(&client), &client.ov);
	if (!transport.flush_disconnects || status != WV_CONNECTION_ABORTED)
		EXPECT(status, WV_INSUFFICIENT_RESOURCES);
	wv_expect_accept_fails(WV_CONNECTION_REFUSED);
	EXPECT(wv_connect(&client, &listener_address), WV_NOT_SUPPORTED);
	OK(watch(&client, NULL));
}

TEST(an_accept_with_no_ready_message_fails, "CM-20", &wv_fixture, .place = NOT_ON_RNIC)
{
	fixture_reach(REQUEST_HELD);
	library_set("ND_CONNECT_TIMEOUT_MS", "1000");
	fixture_reach(REPLY_HELD);
	AWAIT(&server.ov, WV_IO_TIMEOUT);
}

TEST(release_flushes_what_was_sent_before_an_accept_failed, "CM-30 CM-37", &wv_fixture,
     .place = NOT_ON_RNIC)
{
	fixture_reach(REPLY_HELD);
	OK(wv_send(&server, 1, 0, 8, WV_SEND_SIGNALED));
	OK(IWVConnectEndpoint_Reject(client.wv.endpoint, NULL, 0));
	AWAIT(&server.ov, WV_CONNECTION_REFUSED);
	RELEASE(server.wv.endpoint);
	WV_RESULT(&server, WvSend, 1, WvWcFlushed);
}

static struct {
	OVERLAPPED ov;
	IUnknown *object;
	IWVConnectEndpoint *successor;
	union address address;
	_Atomic HRESULT status;
} leaving;

static void release_in_callback(DWORD status, DWORD bytes, OVERLAPPED *overlapped)
{
	(void)status, (void)bytes;
	if (overlapped != &leaving.ov)
		return;
	RELEASE(leaving.object);
	leaving.status = leaving.successor ? IWVConnectEndpoint_BindAddress(leaving.successor,
									    &leaving.address.any)
					   : WV_SUCCESS;
}

/* The request completes within its call, so the callback races with the rest of that. */
TEST(a_callback_may_make_the_last_release, "CM-49 OV-7 OV-24", &wv_fixture, .place = ON_SHM,
     .runs = 2)
{
	OK(IWVConnectEndpoint_BindAddress(server.wv.endpoint, &server.address.any));

	const union address mute = wv_local_address(server.wv.endpoint);
	ck_assert(BindIoCompletionCallback(IWVProvider_GetFileHandle(client.wv.provider),
					   release_in_callback, 0));
	for (int i = 0; i < 1000; i++) {
		leaving.status = WV_IO_PENDING;
		if (run) {
			IWVCompletionQueue *cq = wv_make_cq(&client, 4);

			leaving.object = (IUnknown *)cq;
			IWVCompletionQueue_BatchNotify(cq, 0, &leaving.ov);
		} else {
			IWVConnectEndpoint *endpoint = wv_make_endpoint(&client);

			OK(IWVConnectEndpoint_BindAddress(endpoint, &client.address.any));
			leaving.object = (IUnknown *)endpoint;
			leaving.address = wv_local_address(endpoint);
			leaving.successor = wv_make_endpoint(&client);
			WV_PENDS(IWVConnectEndpoint_Connect(endpoint, client.wv.qp, &mute.any,
							    &client.wv.param, &leaving.ov));
		}
		EVENTUALLY(leaving.status != WV_IO_PENDING)
			;
		OK(leaving.status);
		RELEASE(leaving.successor);
	}
}

TEST(establishment_is_reported_before_the_disconnect, "CM-19 OV-5", &wv_fixture)
{
	OVERLAPPED watcher = { 0 };

	fixture_reach(REQUEST_HELD);
	HANDLE port =
		CreateIoCompletionPort(IWVProvider_GetFileHandle(server.wv.provider), NULL, 0, 0);

	fixture_reach(REPLY_HELD);
	OK(wv_accept(&client));
	RELEASE(client.wv.endpoint);
	ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &server.ov);
	OK(status_of(&server.ov));
	WV_ENDS(watch(&server, &watcher), &watcher, WV_SUCCESS);
	ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &watcher);
	CloseHandle(port);
}

TEST(calls_out_of_sequence_are_refused, "CM-1 CM-3 CM-4 CM-5 CM-15 CM-32 CM-36 CM-41", &wv_fixture)
{
	IWVConnectEndpoint *idle = wv_make_endpoint(&client);
	WV_CONNECT_PARAM too_long = { .DataLength = 57 };
	const SOCKADDR *to = &listener_address.any;

	fixture_reach(LISTENING);
	EXPECT(IWVConnectEndpoint_Connect(idle, client.wv.qp, to, &client.wv.param, NULL),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Listen(idle, 0), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Reject(idle, NULL, 0), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_NotifyDisconnect(idle, NULL), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_GetRequest(idle, client.wv.endpoint, NULL), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Disconnect(idle, NULL), STATUS_INVALID_DEVICE_STATE);

	WV_PENDS(IWVConnectEndpoint_GetRequest(wv_listener, idle, &server.ov));
	EXPECT(IWVConnectEndpoint_GetRequest(wv_listener, idle, NULL), STATUS_CONNECTION_IN_USE);
	OK(IWVConnectEndpoint_CancelOverlappedRequests(wv_listener));
	EXPECT(status_of(&server.ov), WV_CANCELLED);
	OK(IWVConnectEndpoint_BindAddress(idle, &client.address.any));
	EXPECT(IWVConnectEndpoint_BindAddress(idle, &client.address.any), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Connect(idle, NULL, to, &client.wv.param, NULL),
	       WV_INVALID_PARAMETER);

	fixture_reach(REQUEST_HELD);
	EXPECT(IWVConnectEndpoint_Connect(idle, client.wv.qp, to, &client.wv.param, NULL),
	       WV_CONNECTION_ACTIVE);
	EXPECT(IWVConnectEndpoint_Accept(server.wv.endpoint, NULL, &server.wv.param, NULL),
	       WV_INVALID_PARAMETER);
	EXPECT(IWVConnectEndpoint_Accept(server.wv.endpoint, server.wv.qp, &too_long, NULL),
	       STATUS_INVALID_BUFFER_SIZE);
	EXPECT(IWVConnectEndpoint_Reject(server.wv.endpoint, server.buffer, 57),
	       STATUS_INVALID_BUFFER_SIZE);
	fixture_reach(CONNECTED);
	EXPECT(wv_accept(&server), WV_NOT_SUPPORTED);
	fixture_exchange();
	RELEASE(idle);
}

TEST(binding_claims_a_local_port, "CM-1 CM-47 CM-49 WV-21", &wv_fixture)
{
	union address stranger = address_of("198.51.100.7");
	IWVConnectEndpoint *second = wv_make_endpoint(&client);

	EXPECT(IWVConnectEndpoint_BindAddress(second, &stranger.any), WV_INVALID_ADDRESS);
	ck_assert_uint_eq(wv_query(second).Device.DeviceGuid, 0);
	OK(IWVConnectEndpoint_BindAddress(client.wv.endpoint, &client.address.any));

	union address bound = wv_local_address(client.wv.endpoint);
	ck_assert_uint_ne(bound.v4.sin_port, 0);
	ck_assert_uint_eq(wv_query(client.wv.endpoint).Device.DeviceGuid,
			  client.wv.place.DeviceGuid);
	EXPECT(IWVConnectEndpoint_BindAddress(second, &bound.any), WV_ADDRESS_ALREADY_EXISTS);

	/* It keeps the port between attempts. */
	find_no_listener();
	EXPECT(IWVConnectEndpoint_BindAddress(second, &bound.any), WV_ADDRESS_ALREADY_EXISTS);
	RELEASE(client.wv.endpoint);
	OK(IWVConnectEndpoint_BindAddress(second, &bound.any));
	RELEASE(second);
}

TEST(a_wildcard_covers_every_device, "CM-48 WV-21", &wv_fixture, .runs = 2)
{
	union address wildcard = address_of("0.0.0.0");

	/* Also the software device, beside those of the guest. */
	if (run)
		library_set("ND_TRANSPORT", "auto");
	listener_address = wildcard;
	fixture_reach(LISTENING);
	ck_assert_uint_eq(wv_query(wv_listener).Device.DeviceGuid, 0);
	listener_address.v4.sin_addr = server.address.v4.sin_addr;
	OK(IWVConnectEndpoint_BindAddress(client.wv.endpoint, &wildcard.any));
	fixture_reach(REQUEST_HELD);

	const union address destination = wv_local_address(server.wv.endpoint);
	ck_assert(address_equal(&destination, &listener_address));
	ck_assert_uint_eq(wv_query(server.wv.endpoint).Device.DeviceGuid,
			  server.wv.place.DeviceGuid);
	fixture_reach(CONNECTED);
	fixture_exchange();

	/* The same listener, through loopback. */
	if (run) {
		const in_port_t port = listener_address.v4.sin_port;

		node_close(&client);
		node_close(&server);
		listener_address = address_of("127.0.0.1");
		node_open_as(&wv_ops, &client, listener_address);
		node_open_as(&wv_ops, &server, listener_address);
		listener_address.v4.sin_port = port;
		fixture_retry(CONNECTED);
		fixture_exchange();
	}
}

TEST(query_gives_the_peers_parameters_in_this_sides_terms, "CM-39 CM-40 CM-42 WV-21 WV-22",
     &wv_fixture)
{
	client.wv.param = (WV_CONNECT_PARAM){ .DataLength = 56,
					      .ResponderResources = 2,
					      .InitiatorDepth = SIZE_MAX,
					      .RetryCount = 5,
					      .RnrRetryCount = 3 };
	server.wv.param = (WV_CONNECT_PARAM){
		.DataLength = 2, .ResponderResources = 3, .InitiatorDepth = 9, .Data = "abc"
	};
	fill_pattern(client.wv.param.Data, 56, 1);
	fixture_reach(REQUEST_HELD);

	WV_CONNECT_PARAM param = wv_query(server.wv.endpoint).Param;
	ck_assert(param.DataLength == 56 && has_pattern(param.Data, 56, 1));
	ck_assert_uint_eq(param.ResponderResources, server.wv.limits.MaxQpResponderResources);
	ck_assert_uint_eq(param.InitiatorDepth, transport.hides_request_limits
							? server.wv.limits.MaxQpInitiatorDepth
							: 2);
	/* MPA has no place for them. */
	ck_assert_uint_eq(param.RetryCount, transport.drops_retry_counts ? 0 : 5);
	ck_assert_uint_eq(param.RnrRetryCount, transport.drops_retry_counts ? 0 : 3);

	fixture_reach(REPLY_HELD);
	client.wv.param.InitiatorDepth = 1;
	fixture_reach(CONNECTED);
	param = wv_query(client.wv.endpoint).Param;
	ck_assert(param.DataLength == 56 && !strcmp((const char *)param.Data, "ab"));
	ck_assert_uint_eq(param.ResponderResources, 2);
	ck_assert_uint_eq(param.InitiatorDepth,
			  transport.grants_asked_reads ? client.wv.limits.MaxQpInitiatorDepth : 3);
	ck_assert_uint_eq(wv_query_qp(&client).InitiatorDepth, param.InitiatorDepth);
}

TEST(the_only_option_is_the_route_and_no_alternate_is_offered, "CM-2 CM-6 WV-20 WV-23 WV-24",
     &wv_fixture)
{
	IWVConnectEndpoint *endpoint = client.wv.endpoint;
	const uint8_t route[64] = { 0 };

	EXPECT(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 64),
	       WV_NOT_SUPPORTED);
	OK(IWVConnectEndpoint_BindAddress(endpoint, &client.address.any));
	EXPECT(IWVConnectEndpoint_Modify(endpoint, 2, route, 64), WV_INVALID_PARAMETER);
	EXPECT(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 63),
	       STATUS_BUFFER_TOO_SMALL);
	OK(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 64));
	EXPECT(IWVConnectEndpoint_Listen(endpoint, 0), WV_NOT_SUPPORTED);
	fixture_reach(CONNECTED);

	EXPECT(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 64),
	       WV_NOT_SUPPORTED);
	const WV_QP_ATTRIBUTES attributes = wv_query_qp(&client);
	ck_assert(attributes.ApmState == WvApmMigrated && !attributes.AlternatePathMtu);
	fixture_exchange();
}
