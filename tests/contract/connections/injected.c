/* ND_FAULT, and through it the core of the contract, in each API and on each transport. */
#include "support/pair.h"

#include <rdma/winverbs.h>

#define RECEIVE Nd2RequestTypeReceive
#define SEND Nd2RequestTypeSend

/* The caller has a receive posted. */
static void begin(int which, const char *faults)
{
	setenv("ND_FAULT", faults, true);
	library_start();
	pair_open(apis[which]);
	OK(pair_post(&client, RECEIVE));
}

/* For the steps that begin from now on. */
static void be_patient(bool is_patient)
{
	const char *hasty = transport.is_slow ? "1000" : "100";

	library_set("ND_CONNECT_TIMEOUT_MS", is_patient ? "60000" : hasty);
	library_set("ND_DISCONNECT_TIMEOUT_MS", is_patient ? "60000" : hasty);
}

static void expect_retry_works(void)
{
	be_patient(true);
	pair_connect();
	pair_pass(&server, &client);
}

static void hold_reply(void)
{
	pair_send_request("");
	pair_take_request();
	pair_reply();
}

static void expect_peer_data(struct node *node, const char *expected)
{
	char data[API_DATA_SIZE];

	OK(api->peer_data(&node->end, data));
	ck_assert_str_eq(data, expected);
}

TEST(lost_requests_time_out_and_the_retry_keeps_the_receives, "CM-8 CM-36 CM-50 CM-59",
     &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, "lose-request@1-2");
	be_patient(false);
	for (int i = 0; i < 2; i++) {
		pair_send_request("");
		AWAIT(&client.ov, api->connect_timed_out);
	}
	expect_retry_works();
}

TEST(a_refusal_can_be_retried, "CM-9 CM-36 CM-59", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, " Refuse ");
	pair_send_request("");
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	expect_peer_data(&client, "");
	expect_retry_works();
}

TEST(a_cancelled_request_is_not_sent_after_all, "CM-10 CM-33", &unstarted_fixture,
     .runs = API_COUNT)
{
	begin(run, "delay-request=30ms, lose-request@2");
	pair_send_request("first");
	api_cancel(client.end.connector);
	AWAIT(&client.ov, ND_CANCELED);
	pair_send_request("second");
	STAYS_PENDING(&client.ov);
	api_cancel(client.end.connector);
	pair_send_request("third");
	pair_take_request();
	expect_peer_data(&server, "third");
}

TEST(late_messages_only_take_longer, "CM-11 CM-24 CM-34 CM-39", &unstarted_fixture,
     .runs = API_COUNT)
{
	const uint64_t started = now_ms();

	begin(run, "delay-request=50,delay-reply=50,delay-ready=50,delay-disconnect=50");
	hold_reply();
	ck_assert_uint_ge(now_ms() - started, 100);
	OK(pair_post(&server, RECEIVE));
	pair_complete();
	pair_pass(&client, &server);
	PENDS(api->watch(&server.end, &server.watch));
	PENDS(api->disconnect(&client.end, &client.ov));
	AWAIT(&server.watch, ND_SUCCESS);
	ck_assert_uint_ge(now_ms() - started, 200);
	COMPLETES(api->disconnect(&server.end, &server.ov), &server.ov, ND_SUCCESS);
	AWAIT(&client.ov, ND_SUCCESS);
	EXPECT(pair_result(&client, RECEIVE), ND_CANCELED);
}

TEST(a_lost_reply_ends_both_sides, "CM-8 CM-33 CM-50", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, "lose-reply");
	pair_send_request("");
	pair_take_request();
	be_patient(false);
	COMPLETES(api->accept(&server.end, &server.ov), &server.ov, api->accept_timed_out);
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	if (!transport.lacks_ready_message)
		expect_retry_works();
}

TEST(a_late_reply_finds_its_attempt_gone, "CM-10 CM-33 CM-36", &unstarted_fixture,
     .place = NOT_ON_RNIC, .runs = API_COUNT)
{
	begin(run, "delay-reply=300");
	pair_send_request("");
	pair_take_request();
	PENDS(api->accept(&server.end, &server.ov));
	api_cancel(client.end.connector);
	AWAIT(&client.ov, ND_CANCELED);
	AWAIT(&server.ov, ND_CONNECTION_ABORTED);
	expect_retry_works();
}

TEST(holding_a_reply_outlasts_the_deadline, "CM-35", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, "delay-reply=1");
	library_set("ND_CONNECT_TIMEOUT_MS", transport.is_slow ? "3000" : "1000");
	pair_send_request("");
	be_patient(true);
	pair_take_request();
	pair_reply();
	sleep_ms(transport.is_slow ? 3100 : 1100);
	pair_complete();
	pair_pass(&server, &client);
}

TEST(a_late_reply_can_still_be_rejected_or_cancelled, "CM-13 CM-14", &unstarted_fixture,
     .place = NOT_ON_RNIC, .runs = API_COUNT)
{
	begin(run, "delay-reply=10@all");
	hold_reply();
	OK(api->reject(&client.end, "not you"));
	AWAIT(&server.ov, ND_CONNECTION_REFUSED);
	expect_peer_data(&server, "not you");

	pair_renew(&server);
	hold_reply();
	api_cancel(client.end.connector);
	AWAIT(&server.ov, ND_CONNECTION_REFUSED);
	EXPECT(api->complete(&client.end, &client.ov), api->reply_withdrawn);
	expect_retry_works();
}

TEST(a_failed_accept_tells_the_peer, "CM-12", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, "fail-accept");
	hold_reply();
	COMPLETES(api->complete(&client.end, &client.ov), &client.ov, api->could_not_establish);
	EXPECT(pair_result(&client, RECEIVE), ND_CANCELED);
	AWAIT(&server.ov, transport.lacks_ready_message ? ND_SUCCESS : ND_CONNECTION_REFUSED);
}

TEST(a_lost_ready_message_ends_as_a_disconnect, "CM-11 CM-23", &unstarted_fixture,
     .place = NOT_ON_RNIC, .runs = API_COUNT)
{
	begin(run, "lose-ready");
	hold_reply();
	COMPLETES(api->complete(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	OK(pair_post(&client, SEND));
	PENDS(api->watch(&client.end, &client.watch));
	STAYS_PENDING(&server.ov);
	api_cancel(server.end.connector);
	AWAIT(&client.watch, ND_SUCCESS);
	COMPLETES(api->disconnect(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	EXPECT(pair_result(&client, SEND), ND_CANCELED);
}

TEST(a_disconnect_stands_in_for_a_lost_ready_message, "CM-19", &unstarted_fixture,
     .runs = API_COUNT)
{
	begin(run, "lose-ready");
	hold_reply();
	COMPLETES(api->complete(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	PENDS(api->disconnect(&client.end, &client.ov));
	AWAIT(&server.ov, ND_SUCCESS);
	COMPLETES(api->watch(&server.end, &server.watch), &server.watch, ND_SUCCESS);
}

/* On an RNIC the flush at the deadline ends the connection. */
TEST(a_lost_disconnect_times_out_and_a_second_forces_it, "CM-26 CM-27 CM-51 OB-5",
     &unstarted_fixture, .place = NOT_ON_RNIC, .runs = API_COUNT)
{
	begin(run, "lose-disconnect");
	pair_connect();
	PENDS(api->watch(&server.end, &server.watch));
	be_patient(false);
	RELEASE(client.end.qp);
	COMPLETES(api->disconnect(&client.end, &client.ov), &client.ov, ND_TIMEOUT);
	EXPECT(pair_result(&client, RECEIVE), ND_CANCELED);
	PENDS(status_of(&server.watch));
	COMPLETES(api->disconnect(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	AWAIT(&server.watch, ND_SUCCESS);
}

static void send_past_the_fuse(int transfers, HRESULT ending)
{
	PENDS(api->watch(&client.end, &client.watch));
	for (int i = 0; i < transfers; i++)
		OK(pair_post(&server, RECEIVE));
	for (int i = 0; i <= transfers; i++)
		OK(pair_post(&client, SEND));
	AWAIT(&client.watch, ending);
	for (int i = 0; i < transfers; i++)
		OK(pair_result(&client, SEND));
	if (ending == ND_SUCCESS)
		COMPLETES(api->disconnect(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	for (int i = 0; i < 2; i++)
		EXPECT(end_await(&client.end)->result.Status, ND_CANCELED);
}

/* Both ends count as connections. */
TEST(a_connection_breaks_after_its_transfers, "CM-23 DT-29", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, "break=3@1-2, remove=100");
	pair_connect();
	send_past_the_fuse(3, ND_SUCCESS);
	COMPLETES(api->watch(&server.end, &server.watch), &server.watch, ND_SUCCESS);

	pair_renew(&client);
	pair_connect();
	for (int i = 0; i < 5; i++) {
		OK(pair_post(&server, RECEIVE));
		pair_pass(&client, &server);
	}
}

static void expect_device_comes_back(void)
{
	struct end spare = { .site = &client.site };

	EXPECT(api->make_cq(&spare, 1), ND_DEVICE_REMOVED);
	fixture_close();
	pair_open(api);
	OK(pair_post(&client, RECEIVE));
	expect_retry_works();
}

TEST(the_device_goes_after_some_transfers, "CM-31 OB-10", &unstarted_fixture, .runs = API_COUNT)
{
	begin(run, "remove=2@1-2");
	pair_connect();
	send_past_the_fuse(2, ND_DEVICE_REMOVED);
	expect_device_comes_back();
}

TEST(the_device_goes_at_any_step, "CM-31 OB-10", &unstarted_fixture, .runs = 4 * API_COUNT)
{
	static const char *const faults[] = { "remove-at-request", "remove-at-reply",
					      "remove-at-ready", "remove-at-disconnect" };
	const int step = run / API_COUNT;

	begin(run % API_COUNT, faults[step]);
	pair_send_request("");
	if (step == 1) {
		pair_take_request();
		COMPLETES(api->accept(&server.end, &server.ov), &server.ov, ND_DEVICE_REMOVED);
		EXPECT(api->reject(&server.end, "too late"), ND_DEVICE_REMOVED);
		return;
	}
	if (step) {
		pair_take_request();
		pair_reply();
		PENDS(api->complete(&client.end, &client.ov));
	}
	if (step == 3)
		PENDS(api->disconnect(&client.end, &client.ov));
	AWAIT(&client.ov, ND_DEVICE_REMOVED);
	EXPECT(pair_result(&client, RECEIVE), ND_CANCELED);
	expect_device_comes_back();
}

TEST(an_allocation_or_a_registration_fails_and_loses_nothing, "CM-59", &unstarted_fixture,
     .runs = API_COUNT)
{
	struct site spare;

	begin(run, "none");
	library_set("ND_FAULT", "fail-alloc@1-2, fail-register@2");
	EXPECT(api->make_window(&client.end), ND_NO_MEMORY);
	EXPECT(api->connect(&client.end, &listener_address, "nothing", &client.ov), ND_NO_MEMORY);
	for (int i = 1; i <= 3; i++) {
		spare = (struct site){ api, client.site.address, client.messages, 1, .port = 0 };
		EXPECT(site_open(&spare), i == 2 ? ND_INSUFFICIENT_RESOURCES : ND_SUCCESS);
		site_close(&spare);
	}
	expect_retry_works();
}

TEST(a_lookup_has_one_outcome_whatever_is_injected, "WV-28", &unstarted_fixture,
     .place = ON_ROCE | NEEDS_GUEST | NEEDS_DATAGRAMS)
{
	static const HRESULT outcomes[] = { WV_TIMEOUT, WV_CONNECTION_REFUSED, WV_DEVICE_REMOVED };
	IWVDatagramEndpoint *endpoint;

	begin(2, "lose-request, refuse@2, remove-at-request@3");
	be_patient(false);
	OK(IWVProvider_CreateDatagramEndpoint((IWVProvider *)client.site.adapter, &endpoint));
	OK(IWVDatagramEndpoint_BindAddress(endpoint, &client.site.address.any));
	for (int i = 0; i < COUNT_OF(outcomes); i++)
		EXPECT(IWVDatagramEndpoint_Lookup(endpoint, &listener_address.any, NULL, 0, NULL),
		       outcomes[i]);
	RELEASE(endpoint);
}

TEST(a_rule_picks_its_occasions, "", &unstarted_fixture, .place = ON_SHM, .runs = 7)
{
	static const char *const cases[][2] = {
		{ "fail-alloc", "x......" },
		{ "fail-alloc@3", "..x...." },
		{ "FAIL-ALLOC @ 2 - 4", ".xxx..." },
		{ "fail-alloc@5-", "....xxx" },
		{ "fail-alloc@/3", "..x..x." },
		{ "fail-alloc@all,", "xxxxxxx" },
		{ "fail-alloc@7,fail-alloc@2", ".x....x" },
	};

	begin(0, "");
	library_set("ND_FAULT", cases[run][0]);
	for (const char *mark = cases[run][1]; *mark; mark++) {
		EXPECT(api->make_window(&client.end), *mark == 'x' ? ND_NO_MEMORY : ND_SUCCESS);
		RELEASE(client.end.window);
		/* The same value goes on counting. */
		library_set("ND_FAULT", cases[run][0]);
	}
}

TEST(nonsense_is_refused_at_start_up, "", NULL, .place = ON_SHM)
{
	static const char *const values[] = {
		"lose",	     "refuse=2",   "refuse@0",	  "refuse@3-2",	       "refuse@",
		"refuse@/0", "refuse@1/2", "delay-reply", "delay-reply=1x",    "break=-1",
		",refuse",   "refuse@x",   "refuse@-2",	  "break=99999999999",
	};

	setenv("ND_LOG", "off", true);
	for (int i = 0; i < COUNT_OF(values); i++) {
		setenv("ND_FAULT", values[i], true);
		EXPECT(NdStartup(), ND_INVALID_PARAMETER);
		EXPECT_LOGGED("ND_FAULT");
		EXPECT_LOGGED(values[i]);
	}
}
