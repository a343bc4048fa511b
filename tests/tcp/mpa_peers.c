/* The handshake with peers of other makes, and with what is no peer at all. */
#include "tcp/peer.h"

#include <poll.h>
#include <unistd.h>

#define MAX_PENDING 128
#define MAX_WAITING 256

static const uint32_t ready_kinds[] = { MPA_READY_WRITE, MPA_READY_READ, MPA_READY_SEND };
static const enum frame_opcode ready_opcodes[] = { FRAME_WRITE, FRAME_READ, FRAME_SEND };

static void expect_still_serving(void)
{
	fixture_retry(CONNECTED);
	fixture_exchange();
}

/* One Send each way, with these numbers. The node confirms its own, unless `read_number` is 0. */
static void trade(struct node *node, uint32_t peers_number, uint32_t own_number,
		  uint32_t read_number)
{
	OK(node_receive(node, 1, 0, 100));
	peer_send(&(struct frame){ FRAME_SEND, true, .size = 99, .sequence = peers_number });
	ck_assert_uint_eq(RECEIVED(node, 1, ND_SUCCESS), 99);
	OK(node_send(node, 2, 0, 99, 0));

	const struct frame frame = peer_take();
	ck_assert(frame.opcode == FRAME_SEND && frame.is_last && frame.size == 99);
	ck_assert_uint_eq(frame.sequence, own_number);
	ck_assert(has_pattern(peer_payload(&frame), 99, 1));
	if (read_number) {
		const struct frame read = peer_take_confirmation(read_number);

		peer_answer(&read);
	}
	SENT(node, 2, ND_SUCCESS);
	close(peer.socket);
}

TEST(a_requester_may_be_ready_with_any_empty_message, "CM-18", &v2_fixture, .place = ON_TCP,
     .runs = COUNT_OF(ready_kinds))
{
	struct mpa_frame request = usual_offer;

	request.ready = ready_kinds[run] | MPA_READY_SEND;

	const struct mpa_frame reply = peer_get_reply(&request);
	ck_assert(reply.revision == 2 && reply.peer_to_peer && reply.ready == ready_kinds[run]);
	STAYS_PENDING(&server.ov);
	peer_send(
		&(struct frame){ ready_opcodes[run], true, .sequence = 1, .read.sink = { 7, 8 } });
	AWAIT(&server.ov, ND_SUCCESS);
	if (ready_opcodes[run] == FRAME_READ) {
		const struct frame answer = peer_take();

		ck_assert(answer.opcode == FRAME_READ_RESPONSE && answer.key == 7 && !answer.size);
	}
	trade(&server, 1 + (ready_opcodes[run] == FRAME_SEND), 1, 1);
}

TEST(the_ready_message_is_of_the_kind_that_the_reply_picks, "CM-11", &v2_fixture, .place = ON_TCP,
     .runs = COUNT_OF(ready_kinds))
{
	const struct mpa_frame request = peer_take_request();
	struct mpa_frame reply = usual_offer;

	ck_assert(request.revision == 2 && request.peer_to_peer && !request.wants_markers);
	ck_assert(request.inbound_reads == 4096 + NODE_READS &&
		  request.outbound_reads == 1 + NODE_READS);
	ck_assert_str_eq((const char *)request.data, "hi");
	reply.ready = ready_kinds[run];
	peer_send_offer(MPA_REPLY, &reply);
	AWAIT(&client.ov, ND_SUCCESS);
	peer_expect_silence();
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);

	const struct frame ready = peer_take();
	ck_assert(ready.opcode == ready_opcodes[run] && ready.is_last && !ready.size);
	if (ready.opcode == FRAME_READ)
		peer_send(&(struct frame){ FRAME_READ_RESPONSE, true, .key = ready.read.sink.key });
	/* A reply that picks the Write may be siw's, which gets no empty Reads. */
	trade(&client, 1, 1 + (ready.opcode == FRAME_SEND),
	      ready.opcode == FRAME_WRITE ? 0 : 1 + (ready.opcode == FRAME_READ));
}

/* Revision 1, and revision 2 as siw speaks it; with a requester that sends first, or that waits. */
TEST(a_requester_needs_no_ready_message, "CM-18 CM-37 CM-40", &v2_fixture, .place = ON_TCP,
     .runs = 4)
{
	const struct mpa_frame request = { .revision = 1 + (uint8_t)(run % 2),
					   .is_enhanced = run % 2,
					   .inbound_reads = 2,
					   .outbound_reads = 3 };
	const struct mpa_frame reply = peer_get_reply(&request);

	ck_assert(reply.revision == request.revision && !reply.peer_to_peer && !reply.rejects);
	ck_assert(run % 2 ? reply.inbound_reads == 3 && reply.outbound_reads == 2
			  : !reply.is_enhanced);
	if (run / 2)
		AWAIT(&server.ov, ND_SUCCESS);
	trade(&server, 1, 1, !request.is_enhanced);
	OK(status_of(&server.ov));
}

TEST(a_responder_may_speak_revision_1_and_send_at_once, "CM-7 CM-37", &v2_fixture, .place = ON_TCP)
{
	OK(node_receive(&client, 5, 0, 8));
	peer_take_request();
	peer_send_offer(MPA_REPLY, &(struct mpa_frame){ .revision = 1, .wants_crc = true });
	peer.has_crc = true;
	peer_send(&(struct frame){ FRAME_SEND, true, .size = 8, .sequence = 1 });
	AWAIT(&client.ov, ND_SUCCESS);
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
	RECEIVED(&client, 5, ND_SUCCESS);
	trade(&client, 2, 1, 1);
}

/* Answers the client's request as siw does. The client has yet to complete the connection. */
static void reply_like_siw(void)
{
	const struct mpa_frame request = peer_take_request();
	struct mpa_frame reply = usual_offer;

	reply.wants_crc = request.wants_crc;
	reply.peer_to_peer = request.peer_to_peer;
	reply.ready &= request.ready;
	peer_send_offer(MPA_REPLY, &reply);
	AWAIT(&client.ov, ND_SUCCESS);
}

static void take_empty_write(void)
{
	const struct frame frame = peer_take();

	ck_assert(frame.opcode == FRAME_WRITE && frame.is_last && !frame.size);
}

static void complete_towards_siw(void)
{
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
	if (transport.kind == KIND_TCP)
		take_empty_write();
}

/* The first request is a Send, or a Read that must still complete before the Send behind it. */
TEST(a_silent_siw_is_woken_by_one_empty_write, "CM-37 DT-11", &v2_fixture,
     .place = ON_TCP | ON_RNIC | NEEDS_GUEST, .runs = 2)
{
	const ND2_SGE sink = node_sge(&client, 0, 8);

	reply_like_siw();
	complete_towards_siw();
	OK(run ? IND2QueuePair_Read(client.qp, CONTEXT(1), &sink, 1, 0, 7, 0)
	       : node_send(&client, 1, 0, 8, 0));

	const struct frame first = peer_take();
	ck_assert_int_eq(first.opcode, run ? FRAME_READ : FRAME_SEND);
	take_empty_write();
	peer_expect_silence();
	OK(node_send(&client, 2, 8, 8, 0));
	if (run)
		peer_answer(&first);
	ck_assert_int_eq(peer_take().opcode, FRAME_SEND);
	expect_result(HERE, &client, run ? Nd2RequestTypeRead : Nd2RequestTypeSend, 1, ND_SUCCESS);
	SENT(&client, 2, ND_SUCCESS);
	close(peer.socket);
}

TEST(a_siw_that_has_sent_a_message_gets_no_empty_write, "CM-37", &v2_fixture,
     .place = ON_TCP | ON_RNIC | NEEDS_GUEST)
{
	OK(node_receive(&client, 1, 0, 8));
	reply_like_siw();
	peer_send(&(struct frame){ FRAME_SEND, true, .size = 8, .sequence = 1 });
	complete_towards_siw();
	RECEIVED(&client, 1, ND_SUCCESS);
	OK(node_send(&client, 2, 0, 8, 0));
	ck_assert_int_eq(peer_take().opcode, FRAME_SEND);
	sleep_ms(1200);
	peer_expect_silence();
	close(peer.socket);
}

/* cxgb4 offers only a Read as the ready message, and would lower its ORD to what is granted. */
TEST(a_reply_that_picks_a_read_grants_one, "CM-18 CM-39", &v2_fixture, .place = ON_TCP)
{
	struct mpa_frame request = usual_offer;

	request.ready = MPA_READY_READ;
	request.outbound_reads = 0;
	ck_assert_uint_eq(peer_get_reply(&request).inbound_reads, 1);
	peer_send(&(struct frame){ FRAME_READ, true, .sequence = 1 });
	AWAIT(&server.ov, ND_SUCCESS);
	close(peer.socket);
}

TEST(a_limit_that_is_left_to_the_programs_is_echoed, "CM-39", &v2_fixture, .place = ON_TCP,
     .runs = 2)
{
	struct mpa_frame request = usual_offer;

	*(run ? &request.inbound_reads : &request.outbound_reads) = MPA_ANY_LIMIT;

	const struct mpa_frame reply = peer_get_reply(&request);
	ck_assert_uint_eq(reply.inbound_reads, run ? NODE_READS : MPA_ANY_LIMIT);
	ck_assert_uint_eq(reply.outbound_reads, run ? MPA_ANY_LIMIT : NODE_READS);
	peer_send(&(struct frame){ FRAME_WRITE, true });
	AWAIT(&server.ov, ND_SUCCESS);
	trade(&server, 1, 1, 1);
}

static void drop_request_of_revision_2(int port, bool reads_it)
{
	peer.socket = accept(port, NULL, NULL);
	if (reads_it)
		ck_assert_uint_eq(peer_take_offer(MPA_REQUEST).revision, 2);
	else
		ck_assert_int_eq(recv(peer.socket, peer.bytes, 1, 0), 1);
	close(peer.socket);
}

/* A listener that is just opening or restarting resets the connections in its backlog. */
TEST(one_close_without_a_reply_does_not_cost_revision_2, "CM-7", &v2_fixture, .place = ON_TCP,
     .runs = 2)
{
	const int port = peer_await_connect();

	drop_request_of_revision_2(port, run);
	peer.socket = accept(port, NULL, NULL);

	const struct mpa_frame request = peer_take_offer(MPA_REQUEST);
	ck_assert(request.revision == 2 && request.is_enhanced);
	peer_send_offer(MPA_REPLY, &usual_offer);
	AWAIT(&client.ov, ND_SUCCESS);
}

/* The responder closes with the request read or unread, and in the last run on revision 1 too. */
TEST(a_responder_that_closes_on_revision_2_is_tried_with_revision_1, "CM-7 CM-9", &v2_fixture,
     .place = ON_TCP, .runs = 3)
{
	const int port = peer_await_connect();

	drop_request_of_revision_2(port, run);
	drop_request_of_revision_2(port, run);
	peer.socket = accept(port, NULL, NULL);

	const struct mpa_frame request = peer_take_offer(MPA_REQUEST);
	ck_assert(request.revision == 1 && !request.is_enhanced);
	ck_assert_str_eq((const char *)request.data, "hi");
	if (run == 2) {
		close(peer.socket);
		AWAIT(&client.ov, ND_CONNECTION_REFUSED);
		ck_assert_int_eq(poll(&(struct pollfd){ port, POLLIN, 0 }, 1, QUIET_MS), 0);
		return;
	}
	peer_send_offer(MPA_REPLY, &(struct mpa_frame){ .revision = 1 });
	AWAIT(&client.ov, ND_SUCCESS);
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
	trade(&client, 1, 1, 1);
}

static const struct {
	const char *setting;
	bool peer_asks, is_on;
} crc_cases[] = {
	{ "auto", false, false }, { "auto", true, true }, { " On", false, true },
	{ "off", false, false },  { "off", true, true },
};

TEST(crc_is_on_if_either_side_asks, "", &v2_fixture, .place = ON_TCP, .runs = COUNT_OF(crc_cases))
{
	library_set("ND_TCP_CRC", crc_cases[run].setting);
	peer_connect(crc_cases[run].peer_asks);
	ck_assert_int_eq(peer.has_crc, crc_cases[run].is_on);
	trade(&server, 1, 1, 1);
	ck_assert_int_eq(peer_take_request().wants_crc,
			 crc_cases[run].is_on && !strcmp(crc_cases[run].setting, " On"));
}

TEST(a_request_for_markers_or_revision_0_is_rejected, "CM-9", &v2_fixture, .place = ON_TCP,
     .runs = 2)
{
	peer.socket = connect_to_listener();
	peer_send_offer(MPA_REQUEST,
			&(struct mpa_frame){ .revision = (uint8_t)run, .wants_markers = run });

	const struct mpa_frame reply = peer_take_offer(MPA_REPLY);
	ck_assert(reply.rejects && !reply.wants_markers && reply.revision == 1);
	expect_end(peer.socket);
	expect_still_serving();
}

TEST(a_reply_that_cannot_be_met_refuses_the_connect, "CM-9 CM-36", &v2_fixture, .place = ON_TCP,
     .runs = 4)
{
	static const char *const logged[] = { "markers", "ready message", "does not speak MPA",
					      "exceeds the IRD" };
	struct mpa_frame reply = usual_offer;

	reply.outbound_reads = peer_take_request().inbound_reads + (run == 3);
	reply.wants_markers = run == 0;
	reply.ready = run == 1 ? 0 : reply.ready;
	peer_send_offer(run == 2 ? MPA_REQUEST : MPA_REPLY, &reply);
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	EXPECT_LOGGED(logged[run]);
	if (run % 2)
		peer_expect_terminate(run == 1 ? TERM_NO_READY_OPTION : TERM_INSUFFICIENT_IRD);
	else
		expect_end(peer.socket);
	expect_still_serving();
}

#define BYTES(text) text, sizeof(text) - 1
static const struct {
	const char *bytes;
	size_t size;
	bool is_cut_short;
} non_requests[] = {
	{ BYTES("G"), false },
	{ BYTES("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"), false },
	{ BYTES("MPA ID Rep Frame\x00\x01\x00\x00"), false },
	{ BYTES("MPA ID Req Frame\x00\x01\xff\xff"), false },
	{ BYTES("MPA ID Req Frame\x10\x02\x00\x01x"), false },
	{ BYTES("MPA ID Req"), true },
	{ BYTES("MPA ID Req Frame\x00\x01\x00\x09short"), true },
};

TEST(what_is_no_request_ends_only_its_own_socket, "", &v2_fixture, .place = ON_TCP,
     .runs = COUNT_OF(non_requests))
{
	peer.socket = connect_to_listener();
	peer_write(non_requests[run].bytes, non_requests[run].size);
	if (non_requests[run].is_cut_short)
		shutdown(peer.socket, SHUT_WR);
	expect_end(peer.socket);
	expect_still_serving();
}

TEST(a_first_frame_that_is_not_the_ready_message_aborts_the_accept, "CM-20", &v2_fixture,
     .place = ON_TCP, .runs = 3)
{
	struct mpa_frame request = usual_offer;

	request.wants_crc = true;
	OK(node_receive(&server, 1, 0, 2000));
	peer_get_reply(&request);
	peer.has_crc = run != 2;
	peer_send(&(struct frame){ FRAME_SEND, true, .size = run ? 8 : 2000, .sequence = 1 });
	peer.has_crc = true;
	peer_expect_terminate(run == 2 ? TERM_CRC : TERM_NO_READY_OPTION);
	AWAIT(&server.ov, ND_CONNECTION_ABORTED);
	RECEIVED(&server, 1, ND_CANCELED);
	expect_still_serving();
}

TEST(a_socket_that_sends_no_request_is_dropped_at_its_deadline, "", &v2_fixture, .place = ON_TCP,
     .runs = 2)
{
	library_set("ND_CONNECT_TIMEOUT_MS", "300");
	peer.socket = connect_to_listener();
	if (run)
		peer_write("MPA", 3);
	expect_end(peer.socket);
}

TEST(idle_sockets_are_capped_and_keep_no_client_out, "", &v2_fixture, .place = ON_TCP)
{
	int idle[3 * MAX_PENDING];

	fixture_reach(LISTENING);

	const int descriptors = count_entries("/proc/self/fd");
	for (int i = 0; i < COUNT_OF(idle); i++) {
		peer.socket = idle[i] = connect_to_listener();
		peer_write("M", 1);
	}
	for (int i = 0; i < COUNT_OF(idle) - MAX_PENDING; i++)
		expect_end(idle[i]);
	ck_assert_int_le(count_entries("/proc/self/fd"), descriptors + 2 * MAX_PENDING);
	expect_still_serving();
}

TEST(requests_that_nobody_takes_wait_in_order_and_take_few_descriptors, "CM-45", &v2_fixture,
     .place = ON_TCP)
{
	int crowd[MAX_WAITING + 100];
	struct mpa_frame request = usual_offer;

	fixture_reach(LISTENING);

	const int descriptors = count_entries("/proc/self/fd") + COUNT_OF(crowd) + MAX_WAITING;
	for (int i = 0; i < COUNT_OF(crowd); i++) {
		const int number = i;

		request.data = (const uint8_t *)&number;
		request.data_size = sizeof(number);
		peer.socket = crowd[i] = connect_to_listener();
		peer_send_offer(MPA_REQUEST, &request);
	}
	EVENTUALLY(count_entries("/proc/self/fd") >= descriptors)
		;
	sleep_ms(QUIET_MS);
	ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
	for (int i = 0; i < COUNT_OF(crowd); i++) {
		ULONG size = sizeof(int);
		int number;

		node_take_request(&server);
		EXPECT(IND2Connector_GetPrivateData(server.connector, &number, &size),
		       ND_BUFFER_OVERFLOW);
		ck_assert_int_eq(number, i);
		node_renew(&server);
		close(crowd[i]);
	}
}
