/* An open connection with a peer that sends its frames by hand, good ones and bad. */
#include "tcp/peer.h"

#include <arpa/inet.h>
#include <unistd.h>

#define RECEIVE_SIZE 50000
#define OPEN_AT 100000
#define OPEN_SIZE 60000

static IND2MemoryRegion *open_region;
static struct frame_place open_place;

/*
 * The server's buffer has pattern 2: a receive at its start, and a part that is open to the peer.
 */
static void open_server(void)
{
	fixture_open();
	library_set("ND_TCP_CRC", "off");
	fill_pattern(server.buffer, NODE_BUFFER_SIZE, 2);
	open_region = make_region(&server, server.buffer + OPEN_AT, OPEN_SIZE,
				  ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
	open_place = (struct frame_place){ ntohl(IND2MemoryRegion_GetRemoteToken(open_region)),
					   (uintptr_t)server.buffer + OPEN_AT };
	OK(node_receive(&server, 1, 0, RECEIVE_SIZE));
}

static void close_server(void)
{
	RELEASE(open_region);
	fixture_close();
}

static struct frame make_send(uint32_t size)
{
	return (struct frame){ FRAME_SEND, true, .size = size, .sequence = 1 };
}

static struct frame make_write(uint32_t size)
{
	return (struct frame){ FRAME_WRITE, true, size, open_place.key,
			       .offset = open_place.address };
}

static struct frame make_read(uint32_t sequence, uint32_t size)
{
	return (struct frame){ FRAME_READ, true, .sequence = sequence,
			       .read = { { 7, 1000 }, size, open_place } };
}

static void expect_no_harm(HRESULT of_receive)
{
	node_await_disconnect(&server);
	RECEIVED(&server, 1, of_receive);
	ck_assert(has_pattern(server.buffer, NODE_BUFFER_SIZE, 2));
	fixture_retry(CONNECTED);
	fixture_exchange();
}

enum spoiler {
	SKIPS_A_NUMBER,
	REPEATS_A_NUMBER,
	STARTS_IN_THE_MIDDLE,
	OUTGROWS_ITS_RECEIVE,
	WRITES_WITH_A_BAD_KEY,
	WRITES_PAST_THE_END,
	WRITES_AROUND_THE_TOP,
	READS_WITH_A_BAD_KEY,
	READS_PAST_THE_END,
	READS_OUT_OF_TURN,
	ADDS_WITH_NO_RIGHT,
	ADDS_MISALIGNED,
	ANSWERS_NO_READ,
	ANSWERS_NO_ATOMIC,
	SPOILERS
};

static enum tcp_term_code spoil(enum spoiler spoiler, struct frame *frame)
{
	*frame = spoiler < WRITES_WITH_A_BAD_KEY  ? make_send(100)
		 : spoiler < READS_WITH_A_BAD_KEY ? make_write(100)
						  : make_read(1, 100);
	switch (spoiler) {
	case SKIPS_A_NUMBER:
	case READS_OUT_OF_TURN:
		frame->sequence++;
		return TERM_SEQUENCE;
	case REPEATS_A_NUMBER:
		frame->sequence--;
		return TERM_SEQUENCE;
	case STARTS_IN_THE_MIDDLE:
		frame->offset = 4;
		return TERM_OFFSET;
	case OUTGROWS_ITS_RECEIVE:
		frame->size = RECEIVE_SIZE + 1;
		return TERM_TOO_LONG;
	case WRITES_WITH_A_BAD_KEY:
		frame->key++;
		return TERM_SINK_KEY;
	case WRITES_PAST_THE_END:
		frame->size = OPEN_SIZE + 1;
		return TERM_SINK_BOUNDS;
	case WRITES_AROUND_THE_TOP:
		frame->offset = UINT64_MAX - 10;
		return TERM_SINK_BOUNDS;
	case READS_WITH_A_BAD_KEY:
		frame->read.source.key = 0;
		return TERM_SOURCE_KEY;
	case READS_PAST_THE_END:
		frame->read.size = UINT32_MAX;
		return TERM_SOURCE_BOUNDS;
	case ADDS_WITH_NO_RIGHT:
	case ADDS_MISALIGNED:
		frame->opcode = FRAME_ATOMIC;
		frame->atomic =
			(struct frame_atomic){ ATOMIC_FETCH_ADD, 1, open_place, .operand = 1 };
		frame->atomic.target.address += spoiler == ADDS_MISALIGNED;
		return spoiler == ADDS_MISALIGNED ? TERM_STREAM : TERM_SOURCE_KEY;
	case ANSWERS_NO_READ:
		*frame = make_write(100);
		frame->opcode = FRAME_READ_RESPONSE;
		return TERM_OPCODE;
	default:
		frame->opcode = FRAME_ATOMIC_RESPONSE;
		return TERM_OPCODE;
	}
}

static const struct fixture fixture = { open_server, close_server };

TEST(a_bad_frame_gets_its_terminate_and_touches_nothing, "DT-27", &fixture, .place = ON_TCP,
     .runs = 2 * SPOILERS)
{
	struct frame frame;
	const enum tcp_term_code term = spoil(run / 2, &frame);

	peer_connect(run % 2);
	peer_send(&frame);
	peer_expect_terminate(term);
	EXPECT_LOGGED("terminating the connection with 127.0.0.1");
	expect_no_harm(term == TERM_TOO_LONG ? ND_DATA_OVERRUN : ND_CANCELED);
}

static const struct {
	size_t at;
	uint8_t flip;
	enum tcp_term_code term;
} flips[] = {
	{ 1, 118, TERM_LENGTH },	 { 2, 0x03, TERM_UNTAGGED_VERSION },
	{ 3, 0xc0, TERM_RDMAP_VERSION }, { 3, 0x0c, TERM_OPCODE },
	{ 11, 0x04, TERM_QUEUE },
};

TEST(so_does_a_bad_header, "DT-27", &fixture, .place = ON_TCP, .runs = COUNT_OF(flips))
{
	const struct frame frame = make_send(100);

	peer_connect(false);

	const uint32_t size = peer_build(&frame);
	peer.bytes[flips[run].at] ^= flips[run].flip;
	peer_write(peer.bytes, size);
	peer_expect_terminate(flips[run].term);
	expect_no_harm(ND_CANCELED);
}

/* A Send and a Write, each short and long. */
static struct frame make_data(int run)
{
	return (run % 2 ? make_write : make_send)(run / 2 % 2 ? RECEIVE_SIZE : 100);
}

TEST(and_a_bad_crc, "DT-27", &fixture, .place = ON_TCP, .runs = 4)
{
	const struct frame frame = make_data(run);

	peer_connect(true);

	const uint32_t size = peer_build(&frame);
	peer.bytes[size - 10] ^= 1;
	peer_write(peer.bytes, size);
	peer_expect_terminate(TERM_CRC);
	expect_no_harm(ND_CANCELED);
}

TEST(a_frame_that_is_cut_short_touches_nothing, "DT-27 CM-38", &fixture, .place = ON_TCP, .runs = 8)
{
	const struct frame frame = make_data(run);

	peer_connect(run / 4);
	peer_write(peer.bytes, peer_build(&frame) - 1);
	NO_RESULT(&server);
	shutdown(peer.socket, SHUT_WR);
	expect_end(peer.socket);
	expect_no_harm(ND_CANCELED);
}

TEST(the_frames_before_a_fault_are_placed, "DT-27", &fixture, .place = ON_TCP)
{
	struct frame frame = make_write(OPEN_SIZE);

	peer_connect(false);
	frame.is_last = false;
	peer_send(&frame);
	frame.offset += OPEN_SIZE;
	peer_send(&frame);
	peer_expect_terminate(TERM_SINK_BOUNDS);
	ck_assert(has_pattern(server.buffer + OPEN_AT, OPEN_SIZE, 1));
	fill_pattern(server.buffer, OPEN_AT + OPEN_SIZE, 2);
	expect_no_harm(ND_CANCELED);
}

TEST(as_many_reads_as_agreed_are_answered_and_one_more_is_not, "CM-39 DT-13", &fixture,
     .place = ON_TCP, .runs = 2)
{
	uint8_t burst[(NODE_READS + 1) * FRAME_MAX_HEADER];
	size_t size = 0;

	peer_connect(false);
	for (int i = 1; i <= NODE_READS + run; i++) {
		const struct frame read = make_read((uint32_t)i, 100);
		const uint32_t part = peer_build(&read);

		memcpy(burst + size, peer.bytes, part);
		size += part;
	}
	peer_write(burst, size);
	for (int i = 0; i < NODE_READS && !run; i++) {
		const struct frame frame = peer_take();

		ck_assert(frame.opcode == FRAME_READ_RESPONSE && frame.is_last && frame.key == 7);
		ck_assert(frame.offset == 1000 && frame.size == 100);
		ck_assert_mem_eq(peer_payload(&frame), server.buffer + OPEN_AT, 100);
	}
	if (run)
		peer_expect_terminate(TERM_NO_BUFFER);
	else
		close(peer.socket);
	expect_no_harm(ND_CANCELED);
}

/* The first answer fills the socket, so only a later Read shows that the token is gone. */
TEST(the_oldest_read_that_has_lost_its_token_is_refused, "DT-26 DT-38", &fixture, .place = ON_TCP,
     .runs = 2)
{
	const uint32_t size = 256 << 20;
	uint8_t *memory = calloc(1, size);
	IND2MemoryRegion *region = make_region(&server, memory, size, ND_MR_FLAG_ALLOW_REMOTE_READ);
	struct frame read = make_read(1, size);

	read.read.source = (struct frame_place){ ntohl(IND2MemoryRegion_GetRemoteToken(region)),
						 (uintptr_t)memory };
	peer_connect(run);
	/* Each also brings news of TCP's window, which lets a little more out. */
	for (; read.sequence < NODE_READS; read.sequence++) {
		peer_send(&read);
		NO_RESULT(&server);
	}
	RELEASE(region);
	free(memory);
	peer_send(&read);
	expect_result(HERE, &server, Nd2RequestTypeReceive, 1, ND_CANCELED);

	const struct frame_terminate terminate = peer_expect_terminate(TERM_SOURCE_KEY);
	ck_assert(terminate.quotes_request && terminate.queue == QUEUE_READS);
	ck_assert_uint_eq(terminate.sequence, 1);
}

TEST(a_response_must_be_just_what_was_asked_for, "DT-27", &fixture, .place = ON_TCP, .runs = 4)
{
	const ND2_SGE sge = node_sge(&server, 0, 100);

	peer_connect(false);
	OK(IND2QueuePair_Read(server.qp, CONTEXT(2), &sge, 1, 0x1234, htonl(9), 0));

	const struct frame read = peer_take();
	ck_assert(read.opcode == FRAME_READ && read.sequence == 1 && read.read.size == 100);
	ck_assert(read.read.source.key == 9 && read.read.source.address == 0x1234);
	peer_send(&(struct frame){ FRAME_READ_RESPONSE, true, 100U + (run == 0) - (run == 1),
				   read.read.sink.key + (run == 2),
				   .offset = read.read.sink.address + (run == 3) });
	peer_expect_terminate(run == 2 ? TERM_SINK_KEY : TERM_SINK_BOUNDS);
	expect_result(HERE, &server, Nd2RequestTypeRead, 2, ND_CANCELED);
	expect_no_harm(ND_CANCELED);
}

/* Both while the server polls, and while its progress thread has to do the work. */
TEST(frames_may_arrive_in_any_pieces, "DT-7 DT-17", &fixture, .place = ON_TCP, .runs = 4)
{
	const struct frame frames[] = { make_write(OPEN_SIZE - 1), make_send(RECEIVE_SIZE - 3) };
	unsigned int seed = (unsigned int)run;
	ND2_RESULT result;

	peer_connect(run % 2);
	for (int i = 0; i < COUNT_OF(frames); i++) {
		const uint32_t size = peer_build(&frames[i]);

		for (uint32_t at = 0, piece; at < size; at += piece) {
			piece = at < 30 || size - at < 10
					? 1
					: 1 + (uint32_t)rand_r(&seed) % (size - at - 9);
			if (run / 2)
				ck_assert(!IND2CompletionQueue_GetResults(server.cq, &result, 1));
			peer_write(peer.bytes + at, piece);
			nap();
		}
	}
	ck_assert_uint_eq(RECEIVED(&server, 1, ND_SUCCESS), RECEIVE_SIZE - 3);
	ck_assert(has_pattern(server.buffer, RECEIVE_SIZE - 3, 1));
	ck_assert(has_pattern(server.buffer + OPEN_AT, OPEN_SIZE - 1, 1));
	close(peer.socket);
}

/* Whatever they come to mean, only the receive and the open part may change. */
TEST(frames_with_random_damage_stay_within_bounds, "DT-27", &fixture, .place = ON_TCP)
{
	static uint8_t before[NODE_BUFFER_SIZE];
	unsigned int seed = 5040;

	memcpy(before, server.buffer, sizeof(before));
	for (int round = 0; round < 1000; round++) {
		const struct frame frame = round % 5 == 4 ? make_read(1, 1000) : make_data(round);

		peer_connect(false);

		const uint32_t size = peer_build(&frame);
		for (int hits = 1 + rand_r(&seed) % 3; hits; hits--)
			peer.bytes[(uint32_t)rand_r(&seed) % frame_header_size(frame.opcode)] ^=
				(uint8_t)(1 << rand_r(&seed) % 8);
		send(peer.socket, peer.bytes, size, MSG_NOSIGNAL);
		shutdown(peer.socket, SHUT_WR);
		node_await_disconnect(&server);
		close(peer.socket);
		node_renew(&server);
		OK(node_receive(&server, 1, 0, RECEIVE_SIZE));
	}
	memcpy(before, server.buffer, RECEIVE_SIZE);
	memcpy(before + OPEN_AT, server.buffer + OPEN_AT, OPEN_SIZE);
	ck_assert(!memcmp(before, server.buffer, sizeof(before)));
}
