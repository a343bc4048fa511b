/* ND_FAULT, and through it the core of the contract, in each API and on each transport. */
#include "support/pair.h"

#include <rdma/winverbs.h>

#define FAULT_TEST_AT(name, rules, place) \
	TEST_WITH(name, rules, place, FACE_COUNT, NULL, pair_close)
#define FAULT_TEST(name, rules) FAULT_TEST_AT(name, rules, ANYWHERE)

#define RECEIVE Nd2RequestTypeReceive
#define SEND Nd2RequestTypeSend

/* The caller has a receive posted. */
static void begin(int face, const char *faults)
{
	setenv("ND_FAULT", faults, true);
	library_start();
	pair_open(faces[face]);
	OK(party_post(&caller, RECEIVE));
}

/* For the steps that begin from now on. */
static void be_patient(bool is_patient)
{
	const char *hasty = test_on_verbs() ? "1000" : "100";

	library_set("ND_CONNECT_TIMEOUT_MS", is_patient ? "60000" : hasty);
	library_set("ND_DISCONNECT_TIMEOUT_MS", is_patient ? "60000" : hasty);
}

static void expect_retry_works(void)
{
	be_patient(true);
	pair_connect();
	pair_pass(&callee, &caller);
}

static void hold_reply(void)
{
	pair_dial("");
	pair_take_request();
	pair_reply();
}

static void expect_peer_data(struct party *party, const char *expected)
{
	char data[FACE_DATA_SIZE];

	OK(api->peer_data(&party->end, data));
	ck_assert_str_eq(data, expected);
}

FAULT_TEST(lost_requests_time_out_and_the_retry_keeps_the_receives, "CM-8 CM-36 CM-50 CM-59")
{
	begin(run, "lose-request@1-2");
	be_patient(false);
	for (int i = 0; i < 2; i++) {
		pair_dial("");
		AWAIT(&caller.ov, api->connect_timed_out);
	}
	expect_retry_works();
}

FAULT_TEST(a_refusal_can_be_retried, "CM-9 CM-36 CM-59")
{
	begin(run, " Refuse ");
	pair_dial("");
	AWAIT(&caller.ov, ND_CONNECTION_REFUSED);
	expect_peer_data(&caller, "");
	expect_retry_works();
}

FAULT_TEST(a_cancelled_request_is_not_sent_after_all, "CM-10 CM-33")
{
	begin(run, "delay-request=30ms, lose-request@2");
	pair_dial("first");
	face_cancel(caller.end.connector);
	AWAIT(&caller.ov, ND_CANCELED);
	pair_dial("second");
	STAYS_PENDING(&caller.ov);
	face_cancel(caller.end.connector);
	pair_dial("third");
	pair_take_request();
	expect_peer_data(&callee, "third");
}

FAULT_TEST(late_messages_only_take_longer, "CM-11 CM-24 CM-34 CM-39")
{
	const uint64_t started = now_ms();

	begin(run, "delay-request=50,delay-reply=50,delay-ready=50,delay-disconnect=50");
	hold_reply();
	ck_assert_uint_ge(now_ms() - started, 100);
	OK(party_post(&callee, RECEIVE));
	pair_complete();
	pair_pass(&caller, &callee);
	PENDS(api->watch(&callee.end, &callee.watch));
	PENDS(api->disconnect(&caller.end, &caller.ov));
	AWAIT(&callee.watch, ND_SUCCESS);
	ck_assert_uint_ge(now_ms() - started, 200);
	COMPLETES(api->disconnect(&callee.end, &callee.ov), &callee.ov, ND_SUCCESS);
	AWAIT(&caller.ov, ND_SUCCESS);
	EXPECT(party_result(&caller, RECEIVE), ND_CANCELED);
}

FAULT_TEST(a_lost_reply_ends_both_sides, "CM-8 CM-33 CM-50")
{
	begin(run, "lose-reply");
	pair_dial("");
	pair_take_request();
	be_patient(false);
	COMPLETES(api->accept(&callee.end, &callee.ov), &callee.ov, api->accept_timed_out);
	AWAIT(&caller.ov, ND_CONNECTION_REFUSED);
	if (!test_on_rnic())
		expect_retry_works();
}

FAULT_TEST_AT(a_late_reply_finds_its_attempt_gone, "CM-10 CM-33 CM-36", NOT_ON_RNIC)
{
	begin(run, "delay-reply=300");
	pair_dial("");
	pair_take_request();
	PENDS(api->accept(&callee.end, &callee.ov));
	face_cancel(caller.end.connector);
	AWAIT(&caller.ov, ND_CANCELED);
	AWAIT(&callee.ov, ND_CONNECTION_ABORTED);
	expect_retry_works();
}

FAULT_TEST(holding_a_reply_outlasts_the_deadline, "CM-35")
{
	begin(run, "delay-reply=1");
	library_set("ND_CONNECT_TIMEOUT_MS", test_on_verbs() ? "3000" : "1000");
	pair_dial("");
	be_patient(true);
	pair_take_request();
	pair_reply();
	sleep_ms(test_on_verbs() ? 3100 : 1100);
	pair_complete();
	pair_pass(&callee, &caller);
}

FAULT_TEST_AT(a_late_reply_can_still_be_rejected_or_cancelled, "CM-13 CM-14", NOT_ON_RNIC)
{
	begin(run, "delay-reply=10@all");
	hold_reply();
	OK(api->reject(&caller.end, "not you"));
	AWAIT(&callee.ov, ND_CONNECTION_REFUSED);
	expect_peer_data(&callee, "not you");

	party_renew(&callee);
	hold_reply();
	face_cancel(caller.end.connector);
	AWAIT(&callee.ov, ND_CONNECTION_REFUSED);
	EXPECT(api->complete(&caller.end, &caller.ov), api->reply_withdrawn);
	expect_retry_works();
}

FAULT_TEST(a_failed_accept_tells_the_peer, "CM-12")
{
	begin(run, "fail-accept");
	hold_reply();
	COMPLETES(api->complete(&caller.end, &caller.ov), &caller.ov, api->could_not_establish);
	EXPECT(party_result(&caller, RECEIVE), ND_CANCELED);
	AWAIT(&callee.ov, test_on_rnic() ? ND_SUCCESS : ND_CONNECTION_REFUSED);
}

FAULT_TEST_AT(a_lost_ready_message_ends_as_a_disconnect, "CM-11 CM-23", NOT_ON_RNIC)
{
	begin(run, "lose-ready");
	hold_reply();
	COMPLETES(api->complete(&caller.end, &caller.ov), &caller.ov, ND_SUCCESS);
	OK(party_post(&caller, SEND));
	PENDS(api->watch(&caller.end, &caller.watch));
	STAYS_PENDING(&callee.ov);
	face_cancel(callee.end.connector);
	AWAIT(&caller.watch, ND_SUCCESS);
	COMPLETES(api->disconnect(&caller.end, &caller.ov), &caller.ov, ND_SUCCESS);
	EXPECT(party_result(&caller, SEND), ND_CANCELED);
}

FAULT_TEST(a_disconnect_stands_in_for_a_lost_ready_message, "CM-19")
{
	begin(run, "lose-ready");
	hold_reply();
	COMPLETES(api->complete(&caller.end, &caller.ov), &caller.ov, ND_SUCCESS);
	PENDS(api->disconnect(&caller.end, &caller.ov));
	AWAIT(&callee.ov, ND_SUCCESS);
	COMPLETES(api->watch(&callee.end, &callee.watch), &callee.watch, ND_SUCCESS);
}

/* On an RNIC the flush at the deadline ends the connection. */
FAULT_TEST_AT(a_lost_disconnect_times_out_and_a_second_forces_it, "CM-26 CM-27 CM-51 OB-5",
	      NOT_ON_RNIC)
{
	begin(run, "lose-disconnect");
	pair_connect();
	PENDS(api->watch(&callee.end, &callee.watch));
	be_patient(false);
	RELEASE(caller.end.qp);
	COMPLETES(api->disconnect(&caller.end, &caller.ov), &caller.ov, ND_TIMEOUT);
	EXPECT(party_result(&caller, RECEIVE), ND_CANCELED);
	PENDS(status_of(&callee.watch));
	COMPLETES(api->disconnect(&caller.end, &caller.ov), &caller.ov, ND_SUCCESS);
	AWAIT(&callee.watch, ND_SUCCESS);
}

static void send_past_the_fuse(int transfers, HRESULT ending)
{
	PENDS(api->watch(&caller.end, &caller.watch));
	for (int i = 0; i < transfers; i++)
		OK(party_post(&callee, RECEIVE));
	for (int i = 0; i <= transfers; i++)
		OK(party_post(&caller, SEND));
	AWAIT(&caller.watch, ending);
	for (int i = 0; i < transfers; i++)
		OK(party_result(&caller, SEND));
	if (ending == ND_SUCCESS)
		COMPLETES(api->disconnect(&caller.end, &caller.ov), &caller.ov, ND_SUCCESS);
	for (int i = 0; i < 2; i++)
		EXPECT(end_await(&caller.end)->result.Status, ND_CANCELED);
}

/* Both ends count as connections. */
FAULT_TEST(a_connection_breaks_after_its_transfers, "CM-23 DT-29")
{
	begin(run, "break=3@1-2, remove=100");
	pair_connect();
	send_past_the_fuse(3, ND_SUCCESS);
	COMPLETES(api->watch(&callee.end, &callee.watch), &callee.watch, ND_SUCCESS);

	party_renew(&caller);
	pair_connect();
	for (int i = 0; i < 5; i++) {
		OK(party_post(&callee, RECEIVE));
		pair_pass(&caller, &callee);
	}
}

static void expect_device_comes_back(void)
{
	struct end spare = { .site = &caller.site };

	EXPECT(api->make_cq(&spare, 1), ND_DEVICE_REMOVED);
	pair_close();
	pair_open(api);
	OK(party_post(&caller, RECEIVE));
	expect_retry_works();
}

FAULT_TEST(the_device_goes_after_some_transfers, "CM-31 OB-10")
{
	begin(run, "remove=2@1-2");
	pair_connect();
	send_past_the_fuse(2, ND_DEVICE_REMOVED);
	expect_device_comes_back();
}

TEST_WITH(the_device_goes_at_any_step, "CM-31 OB-10", ANYWHERE, 4 * FACE_COUNT, NULL, pair_close)
{
	static const char *const faults[] = { "remove-at-request", "remove-at-reply",
					      "remove-at-ready", "remove-at-disconnect" };
	const int step = run / FACE_COUNT;

	begin(run % FACE_COUNT, faults[step]);
	pair_dial("");
	if (step == 1) {
		pair_take_request();
		COMPLETES(api->accept(&callee.end, &callee.ov), &callee.ov, ND_DEVICE_REMOVED);
		EXPECT(api->reject(&callee.end, "too late"), ND_DEVICE_REMOVED);
		return;
	}
	if (step) {
		pair_take_request();
		pair_reply();
		PENDS(api->complete(&caller.end, &caller.ov));
	}
	if (step == 3)
		PENDS(api->disconnect(&caller.end, &caller.ov));
	AWAIT(&caller.ov, ND_DEVICE_REMOVED);
	EXPECT(party_result(&caller, RECEIVE), ND_CANCELED);
	expect_device_comes_back();
}

FAULT_TEST(an_allocation_or_a_registration_fails_and_loses_nothing, "CM-59")
{
	struct site spare;

	begin(run, "none");
	library_set("ND_FAULT", "fail-alloc@1-2, fail-register@2");
	EXPECT(api->make_window(&caller.end), ND_NO_MEMORY);
	EXPECT(api->connect(&caller.end, &listener_address, "nothing", &caller.ov), ND_NO_MEMORY);
	for (int i = 1; i <= 3; i++) {
		spare = (struct site){ api, caller.site.address, caller.buffer, 1, .port = 0 };
		EXPECT(site_open(&spare), i == 2 ? ND_INSUFFICIENT_RESOURCES : ND_SUCCESS);
		site_close(&spare);
	}
	expect_retry_works();
}

TEST_WITH(a_lookup_has_one_outcome_whatever_befalls_it, "WV-28",
	  ON_ROCE | NEEDS_GUEST | NEEDS_DATAGRAMS, 1, NULL, pair_close)
{
	static const HRESULT outcomes[] = { WV_TIMEOUT, WV_CONNECTION_REFUSED, WV_DEVICE_REMOVED };
	IWVDatagramEndpoint *endpoint;

	begin(2, "lose-request, refuse@2, remove-at-request@3");
	be_patient(false);
	OK(IWVProvider_CreateDatagramEndpoint((IWVProvider *)caller.site.adapter, &endpoint));
	OK(IWVDatagramEndpoint_BindAddress(endpoint, &caller.site.address.any));
	for (int i = 0; i < COUNT_OF(outcomes); i++)
		EXPECT(IWVDatagramEndpoint_Lookup(endpoint, &listener_address.any, NULL, 0, NULL),
		       outcomes[i]);
	RELEASE(endpoint);
}

TEST_WITH(a_rule_picks_its_occasions, "", ON_SHM, 7, NULL, pair_close)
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
		EXPECT(api->make_window(&caller.end), *mark == 'x' ? ND_NO_MEMORY : ND_SUCCESS);
		RELEASE(caller.end.window);
		/* The same value goes on counting. */
		library_set("ND_FAULT", cases[run][0]);
	}
}

TEST_WITH(nonsense_is_refused_at_start_up, "", ON_SHM, 1, NULL, NULL)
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
