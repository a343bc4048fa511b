/* Sends that arrive before their receives are posted. An RNIC cannot wait for those. */
#include "support/pair.h"

#include <sys/param.h>

#define ND_APIS 2
#define LATE_MS 5

static const struct api *nd_api(int run)
{
	return run % ND_APIS ? &api_v1 : &api_v2;
}

static void connect_with_timeout(int run, const char *timeout)
{
	if (timeout)
		library_set("ND_RNR_TIMEOUT_MS", timeout);
	pair_open(nd_api(run));
	pair_connect();
}

TEST(a_send_waits_for_a_late_receive_in_either_direction, "DT-28", &started_fixture,
     .place = NOT_ON_RNIC, .runs = ND_APIS)
{
	connect_with_timeout(run, NULL);
	/* The waits add up to more than the timeout, which each message has for itself. */
	for (int round = 0; round < 6; round++) {
		struct node *from = round % 2 ? &server : &client;
		struct node *to = round % 2 ? &client : &server;

		OK(pair_post(from, Nd2RequestTypeSend));
		sleep_ms(round < 2 ? LATE_MS : 300);
		ck_assert_ptr_null(api->poll(&from->end));
		OK(pair_post(to, Nd2RequestTypeReceive));
		OK(pair_result(to, Nd2RequestTypeReceive));
		OK(pair_result(from, Nd2RequestTypeSend));
	}
}

static const struct {
	const char *timeout;
	uint64_t least_ms;
	uint64_t most_ms;
} waits[] = { { NULL, 900, 3000 }, { "0", 0, 900 }, { " 250 ", 200, 900 } };

TEST(a_send_that_finds_no_receive_fails_when_its_time_is_up, "DT-25 DT-28", &started_fixture,
     .place = NOT_ON_RNIC, .runs = ND_APIS * COUNT_OF(waits))
{
	connect_with_timeout(run, waits[run / ND_APIS].timeout);

	const uint64_t started = now_ms();
	OK(pair_post(&client, Nd2RequestTypeSend));
	EXPECT(pair_result(&client, Nd2RequestTypeSend),
	       api == &api_v1 ? ND_TIMEOUT : ND_IO_TIMEOUT);
	ck_assert_uint_ge(now_ms() - started, waits[run / ND_APIS].least_ms);
	ck_assert_uint_le(now_ms() - started, waits[run / ND_APIS].most_ms);
	ck_assert_ptr_null(api->poll(&server.end));
}

/* The receiver's QP is idle, and its Notify may meet the message before the event loop does. */
TEST(a_message_that_a_notify_finds_waiting_times_out_too, "DT-28", &v2_fixture,
     .place = ON_SOFTWARE, .runs = 8)
{
	library_set("ND_RNR_TIMEOUT_MS", "20");
	fixture_reach(CONNECTED);
	sleep_ms(QUIET_MS);
	OK(node_send(&client, 1, 0, 8, 0));
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	SENT(&client, 1, ND_IO_TIMEOUT);
}

TEST(the_wait_for_a_receive_can_be_endless, "DT-28", &started_fixture, .place = NOT_ON_RNIC)
{
	connect_with_timeout(run, "Infinite");
	OK(pair_post(&client, Nd2RequestTypeSend));
	sleep_ms(1500);
	ck_assert_ptr_null(api->poll(&client.end));
	OK(pair_post(&server, Nd2RequestTypeReceive));
	OK(pair_result(&server, Nd2RequestTypeReceive));
	OK(pair_result(&client, Nd2RequestTypeSend));
}

/* A card's pause between two retries is what a receive that is only just late costs. */
TEST(a_receive_that_is_just_late_costs_far_less_than_the_timeout, "DT-28", &v2_fixture,
     .place = NOT_ON_RNIC)
{
	uint64_t shortest_ms = UINT64_MAX;

	fixture_reach(CONNECTED);
	for (int round = 0; round < 5; round++) {
		const uint64_t started = now_ms();

		OK(node_send(&client, round, 0, 8, 0));
		sleep_ms(LATE_MS);
		OK(node_receive(&server, round, 0, 8));
		SENT(&client, round, ND_SUCCESS);
		RECEIVED(&server, round, ND_SUCCESS);
		shortest_ms = MIN(shortest_ms, now_ms() - started);
	}
	ck_assert_uint_lt(shortest_ms, 500);
}

/* Such a program has one buffer, and can post its receive only when its own Send has ended. */
TEST(a_message_that_waits_does_not_hold_up_the_receivers_own_sends, "DT-28", &v2_fixture,
     .place = NOT_ON_RNIC, .runs = 3)
{
	const ULONG size = (ULONG[]){ 8, 100000, transport.is_slow ? 1 << 20 : 40 << 20 }[run];
	uint8_t *from = malloc(size);
	uint8_t *to = calloc(1, size);
	IND2MemoryRegion *source = make_region(&server, from, size, 0);
	IND2MemoryRegion *sink = make_region(&client, to, size, ND_MR_FLAG_ALLOW_LOCAL_WRITE);

	library_set("ND_RNR_TIMEOUT_MS", "infinite");
	fixture_reach(CONNECTED);
	fill_pattern(from, size, 3);
	OK(node_receive(&server, 1, 0, 8));
	OK(IND2QueuePair_Send(server.qp, CONTEXT(2),
			      &(ND2_SGE){ from, size, IND2MemoryRegion_GetLocalToken(source) }, 1,
			      0));
	sleep_ms(LATE_MS);
	OK(node_send(&client, 3, 0, 8, 0));
	SENT(&client, 3, ND_SUCCESS);
	OK(IND2QueuePair_Receive(client.qp, CONTEXT(4),
				 &(ND2_SGE){ to, size, IND2MemoryRegion_GetLocalToken(sink) }, 1));
	ck_assert_uint_eq(RECEIVED(&client, 4, ND_SUCCESS), size);
	ck_assert(has_pattern(to, size, 3));
	RECEIVED(&server, 1, ND_SUCCESS);
	SENT(&server, 2, ND_SUCCESS);
	RELEASE(source);
	RELEASE(sink);
	free(from);
	free(to);
}

/* On tcp, a long burst shares confirmations, and these lie behind the message that waits. */
TEST(a_message_that_waits_does_not_hold_up_the_sends_before_it, "DT-25 DT-28", &v2_fixture,
     .place = NOT_ON_RNIC)
{
	library_set("ND_RNR_TIMEOUT_MS", "infinite");
	fixture_reach(CONNECTED);
	for (int i = 0; i < NODE_DEPTH; i++)
		OK(node_send(&client, i, 0, 8, 0));
	for (int i = 0; i < NODE_DEPTH; i++) {
		OK(node_receive(&server, i, 0, 8));
		RECEIVED(&server, i, ND_SUCCESS);
		SENT(&client, i, ND_SUCCESS);
	}
	fixture_exchange();
}

TEST(a_message_that_waits_does_not_hide_a_refusal, "DT-25 DT-28", &v2_fixture, .place = ON_SOFTWARE)
{
	const ULONG size = 100 << 20;
	uint8_t *data = calloc(1, size);
	IND2MemoryRegion *region = make_region(&client, data, size, 0);
	const ND2_SGE sge = { data, size, IND2MemoryRegion_GetLocalToken(region) };

	library_set("ND_RNR_TIMEOUT_MS", "infinite");
	fixture_reach(CONNECTED);
	OK(node_send(&server, 1, 0, 8, 0));
	sleep_ms(LATE_MS);
	OK(IND2QueuePair_Write(client.qp, CONTEXT(2), &sge, 1, (uintptr_t)server.buffer, 0, 0));
	expect_result(HERE, &client, Nd2RequestTypeWrite, 2, ND_ACCESS_VIOLATION);
	RELEASE(region);
	free(data);
}
