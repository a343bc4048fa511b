/* WinVerbs' connect endpoints: soft failures, retries, and the two steps of a close. */
#include "support/wv_node.h"

static HRESULT watch(const struct wv_node *node, OVERLAPPED *overlapped)
{
	return IWVConnectEndpoint_NotifyDisconnect(node->endpoint, overlapped);
}

static void find_no_listener(void)
{
	wv_reach(LISTENING);
	RELEASE(wv_listener);
	WV_ENDS(wv_connect(&wv_client, &listener_address), &wv_client.ov, WV_CONNECTION_REFUSED);
}

/* It blocks, and even so the timeout is not turned into plain success. */
static void time_out(void)
{
	wv_reach(LISTENING);
	library_set("ND_CONNECT_TIMEOUT_MS", "300");
	OK(IWVConnectEndpoint_BindAddress(wv_client.endpoint, &wv_client.address.any));
	EXPECT(IWVConnectEndpoint_Connect(wv_client.endpoint, wv_client.qp, &listener_address.any,
					  &wv_client.param, NULL),
	       WV_TIMEOUT);
	ck_assert(SUCCEEDED(WV_TIMEOUT));
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	RELEASE(wv_listener);
}

static void be_rejected(void)
{
	wv_reach(REQUEST_HELD);
	OK(IWVConnectEndpoint_Reject(wv_server.endpoint, "busy", 5));
	AWAIT(&wv_client.ov, WV_CONNECTION_REFUSED);

	const WV_CONNECT_PARAM param = wv_query(wv_client.endpoint).Param;
	ck_assert(param.DataLength == 56 && !strcmp((const char *)param.Data, "busy"));
}

static void cancel(void)
{
	wv_reach(REQUEST_HELD);
	OK(IWVConnectEndpoint_CancelOverlappedRequests(wv_client.endpoint));
	EXPECT(status_of(&wv_client.ov), WV_CANCELLED);
	sleep_ms(QUIET_MS);
	WV_ENDS(wv_accept(&wv_server), &wv_server.ov,
		test_on_rnic() ? WV_SUCCESS : WV_CONNECTION_ABORTED);
}

static void reject_the_reply(void)
{
	wv_reach(REPLY_HELD);
	OK(IWVConnectEndpoint_Reject(wv_client.endpoint, NULL, 0));
	wv_expect_accept_fails(WV_CONNECTION_REFUSED);
}

static void cancel_the_reply(void)
{
	wv_reach(REPLY_HELD);
	OK(IWVConnectEndpoint_CancelOverlappedRequests(wv_client.endpoint));
	wv_expect_accept_fails(WV_CONNECTION_REFUSED);
	EXPECT(wv_accept(&wv_client), WV_CANCELLED);
	EXPECT(IWVConnectEndpoint_Reject(wv_client.endpoint, NULL, 0), WV_CANCELLED);
}

static void (*const failures[])(void) = { find_no_listener, time_out,	      be_rejected,
					  cancel,	    reject_the_reply, cancel_the_reply };

WV_TEST_AT(the_same_endpoint_connects_after_a_failure,
	   "CM-8 CM-9 CM-10 CM-13 CM-14 CM-16 CM-17 CM-36 OV-16 WV-21", ANYWHERE,
	   COUNT_OF(failures))
{
	OK(wv_receive(&wv_client, 1, 0, 100));
	failures[run]();

	const bool is_spent = test_on_rnic() && failures[run] != find_no_listener;
	if (is_spent) {
		WV_RESULT(&wv_client, WvReceive, 1, WvWcFlushed);
		wv_replace_qp(&wv_client, wv_qp_shape(&wv_client));
		OK(wv_move(&wv_client, WvQpStateInit));
		OK(wv_receive(&wv_client, 1, 0, 100));
	}
	WV_NO_RESULT(&wv_client);
	ck_assert_int_eq(wv_query_qp(&wv_client).QpState, WvQpStateInit);

	const union address bound = wv_local_address(wv_client.endpoint);
	wv_retry(CONNECTED);
	ck_assert_uint_eq(wv_query(wv_server.endpoint).PeerAddress.Sin.sin_port, bound.v4.sin_port);
	OK(wv_send(&wv_server, 2, 0, 100, 0));
	WV_RESULT(&wv_client, WvReceive, 1, WvWcSuccess);
	wv_exchange();
}

WV_TEST_AT(on_iwarp_a_disconnect_flushes_both_sides_at_once, "CM-22 CM-26", ON_RNIC, 1)
{
	wv_reach(CONNECTED);
	OK(wv_receive(&wv_client, 1, 0, 8));
	OK(wv_receive(&wv_server, 2, 0, 8));
	OK(IWVConnectEndpoint_Disconnect(wv_client.endpoint, NULL));
	WV_RESULT(&wv_client, WvReceive, 1, WvWcFlushed);
	WV_RESULT(&wv_server, WvReceive, 2, WvWcFlushed);
}

WV_TEST_AT(an_unanswered_disconnect_times_out_and_a_second_forces_it,
	   "CM-21 CM-22 CM-24 CM-26 CM-27 CM-28 CM-32", NOT_ON_RNIC, 1)
{
	OVERLAPPED watchers[2] = { 0 };

	wv_reach(CONNECTED);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "500");
	OK(wv_receive(&wv_client, 1, 0, 8));
	OK(wv_receive(&wv_server, 2, 0, 8));
	WV_PENDS(watch(&wv_client, &watchers[0]));
	WV_PENDS(watch(&wv_server, &watchers[1]));

	EXPECT(IWVConnectEndpoint_Disconnect(wv_client.endpoint, NULL), WV_TIMEOUT);
	AWAIT(&watchers[0], WV_TIMEOUT);
	WV_RESULT(&wv_client, WvReceive, 1, WvWcFlushed);
	WV_PENDS(watch(&wv_client, &watchers[0]));
	OK(wv_disconnect(&wv_client));
	OK(status_of(&watchers[0]));
	ck_assert_int_eq(wv_query_qp(&wv_client).QpState, WvQpStateError);
	EXPECT(wv_disconnect(&wv_client), STATUS_INVALID_DEVICE_STATE);

	AWAIT(&watchers[1], WV_SUCCESS);
	WV_NO_RESULT(&wv_server);
	OK(watch(&wv_server, NULL));
	OK(wv_disconnect(&wv_server));
	WV_RESULT(&wv_server, WvReceive, 2, WvWcFlushed);
}

WV_TEST_AT(a_second_disconnect_need_not_wait_for_the_first, "CM-27", NOT_ON_RNIC, 1)
{
	OVERLAPPED first = { 0 };

	wv_reach(CONNECTED);
	OK(wv_receive(&wv_client, 1, 0, 8));
	WV_PENDS(IWVConnectEndpoint_Disconnect(wv_client.endpoint, &first));
	OK(wv_disconnect(&wv_client));
	OK(status_of(&first));
	ck_assert_uint_eq(wv_unread(&wv_client), 1);
}

WV_TEST(the_endpoint_holds_its_qp, "CM-11 CM-24 CM-25 OB-4 OB-5")
{
	OK(wv_receive(&wv_client, 1, 0, 8));
	OK(wv_receive(&wv_client, 2, 0, 8));
	wv_reach(REPLY_HELD);
	ck_assert_uint_eq(IWVConnectQueuePair_Release(wv_client.qp), 0);
	wv_client.qp = NULL;
	RELEASE(wv_client.pd);
	OK(IWVConnectEndpoint_Accept(wv_client.endpoint, NULL, NULL, NULL));
	AWAIT(&wv_server.ov, WV_SUCCESS);
	OK(wv_send(&wv_server, 3, 0, 8, 0));
	WV_RESULT(&wv_client, WvReceive, 1, WvWcSuccess);

	WV_PENDS(wv_disconnect(&wv_client));
	OK(watch(&wv_server, NULL));
	OK(wv_disconnect(&wv_server));
	AWAIT(&wv_client.ov, WV_SUCCESS);
	WV_RESULT(&wv_client, WvReceive, 2, WvWcFlushed);
}

WV_TEST(a_local_failure_in_the_active_accept_rejects_the_peer, "CM-12 CM-21 CM-32")
{
	wv_reach(REPLY_HELD);
	OK(wv_move(&wv_client, WvQpStateError));
	/* On an RNIC that ends the connection, which may be known first. */
	const HRESULT status = wv_outcome(wv_accept(&wv_client), &wv_client.ov);
	if (!test_on_rnic() || status != WV_CONNECTION_ABORTED)
		EXPECT(status, WV_INSUFFICIENT_RESOURCES);
	wv_expect_accept_fails(WV_CONNECTION_REFUSED);
	EXPECT(wv_connect(&wv_client, &listener_address), WV_NOT_SUPPORTED);
	OK(watch(&wv_client, NULL));
}

WV_TEST_AT(an_accept_with_no_ready_message_fails, "CM-20", NOT_ON_RNIC, 1)
{
	wv_reach(REQUEST_HELD);
	library_set("ND_CONNECT_TIMEOUT_MS", "1000");
	wv_reach(REPLY_HELD);
	AWAIT(&wv_server.ov, WV_IO_TIMEOUT);
}

WV_TEST_AT(release_flushes_what_was_sent_before_an_accept_failed, "CM-30 CM-37", NOT_ON_RNIC, 1)
{
	wv_reach(REPLY_HELD);
	OK(wv_send(&wv_server, 1, 0, 8, WV_SEND_SIGNALED));
	OK(IWVConnectEndpoint_Reject(wv_client.endpoint, NULL, 0));
	AWAIT(&wv_server.ov, WV_CONNECTION_REFUSED);
	RELEASE(wv_server.endpoint);
	WV_RESULT(&wv_server, WvSend, 1, WvWcFlushed);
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
WV_TEST_AT(a_callback_may_make_the_last_release, "CM-49 OV-7 OV-24", ON_SHM, 2)
{
	OK(IWVConnectEndpoint_BindAddress(wv_server.endpoint, &wv_server.address.any));

	const union address mute = wv_local_address(wv_server.endpoint);
	ck_assert(BindIoCompletionCallback(IWVProvider_GetFileHandle(wv_client.provider),
					   release_in_callback, 0));
	for (int i = 0; i < 1000; i++) {
		leaving.status = WV_IO_PENDING;
		if (run) {
			IWVCompletionQueue *cq = wv_make_cq(&wv_client, 4);

			leaving.object = (IUnknown *)cq;
			IWVCompletionQueue_BatchNotify(cq, 0, &leaving.ov);
		} else {
			IWVConnectEndpoint *endpoint = wv_make_endpoint(&wv_client);

			OK(IWVConnectEndpoint_BindAddress(endpoint, &wv_client.address.any));
			leaving.object = (IUnknown *)endpoint;
			leaving.address = wv_local_address(endpoint);
			leaving.successor = wv_make_endpoint(&wv_client);
			WV_PENDS(IWVConnectEndpoint_Connect(endpoint, wv_client.qp, &mute.any,
							    &wv_client.param, &leaving.ov));
		}
		EVENTUALLY(leaving.status != WV_IO_PENDING)
			;
		OK(leaving.status);
		RELEASE(leaving.successor);
	}
}

WV_TEST(establishment_is_reported_before_the_disconnect, "CM-19 OV-5")
{
	OVERLAPPED watcher = { 0 };

	wv_reach(REQUEST_HELD);
	HANDLE port =
		CreateIoCompletionPort(IWVProvider_GetFileHandle(wv_server.provider), NULL, 0, 0);

	wv_reach(REPLY_HELD);
	OK(wv_accept(&wv_client));
	RELEASE(wv_client.endpoint);
	ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &wv_server.ov);
	OK(status_of(&wv_server.ov));
	WV_ENDS(watch(&wv_server, &watcher), &watcher, WV_SUCCESS);
	ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &watcher);
	CloseHandle(port);
}

WV_TEST(calls_out_of_turn_are_refused, "CM-1 CM-3 CM-4 CM-5 CM-15 CM-32 CM-36 CM-41")
{
	IWVConnectEndpoint *idle = wv_make_endpoint(&wv_client);
	WV_CONNECT_PARAM too_long = { .DataLength = 57 };
	const SOCKADDR *to = &listener_address.any;

	wv_reach(LISTENING);
	EXPECT(IWVConnectEndpoint_Connect(idle, wv_client.qp, to, &wv_client.param, NULL),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Listen(idle, 0), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Reject(idle, NULL, 0), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_NotifyDisconnect(idle, NULL), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_GetRequest(idle, wv_client.endpoint, NULL), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Disconnect(idle, NULL), STATUS_INVALID_DEVICE_STATE);

	WV_PENDS(IWVConnectEndpoint_GetRequest(wv_listener, idle, &wv_server.ov));
	EXPECT(IWVConnectEndpoint_GetRequest(wv_listener, idle, NULL), STATUS_CONNECTION_IN_USE);
	OK(IWVConnectEndpoint_CancelOverlappedRequests(wv_listener));
	EXPECT(status_of(&wv_server.ov), WV_CANCELLED);
	OK(IWVConnectEndpoint_BindAddress(idle, &wv_client.address.any));
	EXPECT(IWVConnectEndpoint_BindAddress(idle, &wv_client.address.any), WV_NOT_SUPPORTED);
	EXPECT(IWVConnectEndpoint_Connect(idle, NULL, to, &wv_client.param, NULL),
	       WV_INVALID_PARAMETER);

	wv_reach(REQUEST_HELD);
	EXPECT(IWVConnectEndpoint_Connect(idle, wv_client.qp, to, &wv_client.param, NULL),
	       WV_CONNECTION_ACTIVE);
	EXPECT(IWVConnectEndpoint_Accept(wv_server.endpoint, NULL, &wv_server.param, NULL),
	       WV_INVALID_PARAMETER);
	EXPECT(IWVConnectEndpoint_Accept(wv_server.endpoint, wv_server.qp, &too_long, NULL),
	       STATUS_INVALID_BUFFER_SIZE);
	EXPECT(IWVConnectEndpoint_Reject(wv_server.endpoint, wv_server.buffer, 57),
	       STATUS_INVALID_BUFFER_SIZE);
	wv_reach(CONNECTED);
	EXPECT(wv_accept(&wv_server), WV_NOT_SUPPORTED);
	wv_exchange();
	RELEASE(idle);
}

WV_TEST(binding_claims_a_local_port, "CM-1 CM-47 CM-49 WV-21")
{
	union address stranger = address_of("198.51.100.7");
	IWVConnectEndpoint *second = wv_make_endpoint(&wv_client);

	EXPECT(IWVConnectEndpoint_BindAddress(second, &stranger.any), WV_INVALID_ADDRESS);
	ck_assert_uint_eq(wv_query(second).Device.DeviceGuid, 0);
	OK(IWVConnectEndpoint_BindAddress(wv_client.endpoint, &wv_client.address.any));

	union address bound = wv_local_address(wv_client.endpoint);
	ck_assert_uint_ne(bound.v4.sin_port, 0);
	ck_assert_uint_eq(wv_query(wv_client.endpoint).Device.DeviceGuid,
			  wv_client.place.DeviceGuid);
	EXPECT(IWVConnectEndpoint_BindAddress(second, &bound.any), WV_ADDRESS_ALREADY_EXISTS);

	/* It keeps the port between attempts. */
	find_no_listener();
	EXPECT(IWVConnectEndpoint_BindAddress(second, &bound.any), WV_ADDRESS_ALREADY_EXISTS);
	RELEASE(wv_client.endpoint);
	OK(IWVConnectEndpoint_BindAddress(second, &bound.any));
	RELEASE(second);
}

WV_TEST_AT(a_wildcard_covers_every_device, "CM-48 WV-21", ANYWHERE, 2)
{
	union address wildcard = address_of("0.0.0.0");

	/* Also the software device, beside those of the guest. */
	if (run)
		library_set("ND_TRANSPORT", "auto");
	listener_address = wildcard;
	wv_reach(LISTENING);
	ck_assert_uint_eq(wv_query(wv_listener).Device.DeviceGuid, 0);
	listener_address.v4.sin_addr = wv_server.address.v4.sin_addr;
	OK(IWVConnectEndpoint_BindAddress(wv_client.endpoint, &wildcard.any));
	wv_reach(REQUEST_HELD);

	const union address dialled = wv_local_address(wv_server.endpoint);
	ck_assert(address_equal(&dialled, &listener_address));
	ck_assert_uint_eq(wv_query(wv_server.endpoint).Device.DeviceGuid,
			  wv_server.place.DeviceGuid);
	wv_reach(CONNECTED);
	wv_exchange();

	/* The same listener, through loopback. */
	if (run) {
		const in_port_t port = listener_address.v4.sin_port;

		wv_node_close(&wv_client);
		wv_node_close(&wv_server);
		listener_address = address_of("127.0.0.1");
		wv_node_open(&wv_client, listener_address);
		wv_node_open(&wv_server, listener_address);
		listener_address.v4.sin_port = port;
		wv_retry(CONNECTED);
		wv_exchange();
	}
}

WV_TEST(query_gives_the_peers_parameters_in_this_sides_terms, "CM-39 CM-40 CM-42 WV-21 WV-22")
{
	wv_client.param = (WV_CONNECT_PARAM){ .DataLength = 56,
					      .ResponderResources = 2,
					      .InitiatorDepth = SIZE_MAX,
					      .RetryCount = 5,
					      .RnrRetryCount = 3 };
	wv_server.param = (WV_CONNECT_PARAM){
		.DataLength = 2, .ResponderResources = 3, .InitiatorDepth = 9, .Data = "abc"
	};
	fill_pattern(wv_client.param.Data, 56, 1);
	wv_reach(REQUEST_HELD);

	WV_CONNECT_PARAM param = wv_query(wv_server.endpoint).Param;
	ck_assert(param.DataLength == 56 && has_pattern(param.Data, 56, 1));
	ck_assert_uint_eq(param.ResponderResources, wv_server.limits.MaxQpResponderResources);
	ck_assert_uint_eq(param.InitiatorDepth,
			  test_on_irdma_rnic() ? wv_server.limits.MaxQpInitiatorDepth : 2);
	/* MPA has no place for them. */
	ck_assert_uint_eq(param.RetryCount, test_on_iwarp() ? 0 : 5);
	ck_assert_uint_eq(param.RnrRetryCount, test_on_iwarp() ? 0 : 3);

	wv_reach(REPLY_HELD);
	wv_client.param.InitiatorDepth = 1;
	wv_reach(CONNECTED);
	param = wv_query(wv_client.endpoint).Param;
	ck_assert(param.DataLength == 56 && !strcmp((const char *)param.Data, "ab"));
	ck_assert_uint_eq(param.ResponderResources, 2);
	ck_assert_uint_eq(param.InitiatorDepth,
			  test_on_rnic() ? wv_client.limits.MaxQpInitiatorDepth : 3);
	ck_assert_uint_eq(wv_query_qp(&wv_client).InitiatorDepth, param.InitiatorDepth);
}

WV_TEST(the_only_option_is_the_route_and_no_alternate_is_offered, "CM-2 CM-6 WV-20 WV-23 WV-24")
{
	IWVConnectEndpoint *endpoint = wv_client.endpoint;
	const uint8_t route[64] = { 0 };

	EXPECT(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 64),
	       WV_NOT_SUPPORTED);
	OK(IWVConnectEndpoint_BindAddress(endpoint, &wv_client.address.any));
	EXPECT(IWVConnectEndpoint_Modify(endpoint, 2, route, 64), WV_INVALID_PARAMETER);
	EXPECT(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 63),
	       STATUS_BUFFER_TOO_SMALL);
	OK(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 64));
	EXPECT(IWVConnectEndpoint_Listen(endpoint, 0), WV_NOT_SUPPORTED);
	wv_reach(CONNECTED);

	EXPECT(IWVConnectEndpoint_Modify(endpoint, WV_EP_OPTION_ROUTE, route, 64),
	       WV_NOT_SUPPORTED);
	const WV_QP_ATTRIBUTES attributes = wv_query_qp(&wv_client);
	ck_assert(attributes.ApmState == WvApmMigrated && !attributes.AlternatePathMtu);
	wv_exchange();
}
