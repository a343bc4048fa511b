/* How Sends and Writes complete when the peer is of another make, and answers by hand. */
#include "tcp/peer.h"

#include <arpa/inet.h>
#include <unistd.h>

#define KEY 0x1234
#define ADDRESS 0x10000

static void open_with_log(void)
{
	capture_log("warn");
	fixture_open();
}

/* Returns how many Reads the server says that it will make. */
static uint32_t connect_granting(uint32_t reads)
{
	struct mpa_frame request = usual_offer;

	request.inbound_reads = reads;

	const struct mpa_frame reply = peer_get_reply(&request);
	peer_send(&(struct frame){ FRAME_WRITE, true });
	AWAIT(&server.ov, ND_SUCCESS);
	return reply.outbound_reads;
}

static void post(ND2_REQUEST_TYPE type, int context, uint64_t offset)
{
	const ND2_SGE sge = node_sge(&server, 0, 8);
	const UINT32 token = htonl(KEY);

	OK(type == Nd2RequestTypeSend	 ? node_send(&server, context, 0, 8, 0)
	   : type == Nd2RequestTypeWrite ? IND2QueuePair_Write(server.qp, CONTEXT(context), &sge, 1,
							       ADDRESS + offset, token, 0)
					 : IND2QueuePair_Read(server.qp, CONTEXT(context), &sge, 1,
							      ADDRESS + offset, token, 0));
}

static struct frame take(enum frame_opcode opcode)
{
	const struct frame frame = peer_take();

	ck_assert_int_eq(frame.opcode, opcode);
	return frame;
}

static const struct fixture fixture = { open_with_log, fixture_close };

TEST(requests_succeed_only_when_a_later_read_is_answered, "DT-14 DT-25", &fixture, .place = ON_TCP)
{
	connect_granting(1);
	post(Nd2RequestTypeSend, 1, 0);
	post(Nd2RequestTypeWrite, 2, 0);
	post(Nd2RequestTypeSend, 3, 0);
	take(FRAME_SEND);

	const struct frame first = peer_take_confirmation(1);
	take(FRAME_WRITE);
	take(FRAME_SEND);
	/* The peer has granted one Read, and that is outstanding. */
	peer_expect_silence();
	NO_RESULT(&server);
	peer_answer(&first);
	SENT(&server, 1, ND_SUCCESS);

	const struct frame second = peer_take_confirmation(2);
	NO_RESULT(&server);
	peer_answer(&second);
	expect_result(HERE, &server, Nd2RequestTypeWrite, 2, ND_SUCCESS);
	SENT(&server, 3, ND_SUCCESS);
	ck_assert_int_eq(log_count("once they have left"), 0);
	close(peer.socket);
}

TEST(a_confirmation_leaves_the_program_all_of_its_reads, "CM-39 DT-13", &fixture, .place = ON_TCP)
{
	ck_assert_uint_eq(connect_granting(100), NODE_READS + 1);
	post(Nd2RequestTypeSend, 0, 0);
	for (int i = 1; i <= NODE_READS + 1; i++)
		post(Nd2RequestTypeRead, i, 0);
	take(FRAME_SEND);

	const struct frame confirmation = peer_take_confirmation(1);
	for (int i = 0; i < NODE_READS; i++)
		ck_assert_uint_eq(take(FRAME_READ).read.size, 8);
	peer_answer(&confirmation);
	SENT(&server, 0, ND_SUCCESS);
	peer_expect_silence();
	close(peer.socket);
}

/* The second peer makes the request of siw. */
TEST(a_peer_that_takes_no_empty_read_gets_the_weaker_meaning_and_a_line, "DT-25", &fixture,
     .place = ON_TCP, .runs = 2)
{
	if (run) {
		peer_get_reply(&(struct mpa_frame){
			.revision = 2, .is_enhanced = true, .inbound_reads = 9 });
		AWAIT(&server.ov, ND_SUCCESS);
	} else {
		ck_assert_uint_eq(connect_granting(0), 0);
	}
	post(Nd2RequestTypeSend, 1, 0);
	SENT(&server, 1, ND_SUCCESS);
	take(FRAME_SEND);
	peer_expect_silence();
	ck_assert_int_eq(log_count(run ? "it may be siw" : "it grants no Reads"), 1);
	close(peer.socket);
}

static const struct {
	ND2_REQUEST_TYPE type;
	enum tcp_term_code term;
	HRESULT status;
} refusals[] = {
	{ Nd2RequestTypeSend, TERM_NO_BUFFER, ND_IO_TIMEOUT },
	{ Nd2RequestTypeSend, TERM_TOO_LONG, STATUS_DATA_ERROR },
	{ Nd2RequestTypeWrite, TERM_SINK_BOUNDS, ND_ACCESS_VIOLATION },
	{ Nd2RequestTypeRead, TERM_SOURCE_KEY, ND_ACCESS_VIOLATION },
};

/* The Terminate quotes the frame that was taken last. */
static void terminate(enum tcp_term_code term)
{
	uint8_t payload[FRAME_MAX_TERMINATE];
	const struct frame frame = { FRAME_TERMINATE, true,
				     frame_encode_terminate(term, peer.bytes, payload),
				     .sequence = 1 };

	memcpy(peer.bytes + frame_encode(&frame, peer.bytes), payload, frame.size);
	peer_write(peer.bytes, frame_seal(peer.bytes, peer.has_crc));
}

TEST(a_terminate_fails_the_request_that_it_quotes, "DT-25 DT-26", &fixture, .place = ON_TCP,
     .runs = COUNT_OF(refusals))
{
	connect_granting(100);
	post(Nd2RequestTypeSend, 1, 0);
	post(Nd2RequestTypeWrite, 2, 0);
	post(refusals[run].type, 3, 8);
	take(FRAME_SEND);
	peer_take_confirmation(1);
	take(FRAME_WRITE);
	peer_take();
	post(Nd2RequestTypeSend, 4, 0);
	terminate(refusals[run].term);

	SENT(&server, 1, ND_SUCCESS);
	expect_result(HERE, &server, Nd2RequestTypeWrite, 2, ND_SUCCESS);
	expect_result(HERE, &server, refusals[run].type, 3, refusals[run].status);
	SENT(&server, 4, ND_CANCELED);
	close(peer.socket);
}

TEST(an_answer_with_data_confirms_nothing, "DT-25", &fixture, .place = ON_TCP)
{
	connect_granting(1);
	post(Nd2RequestTypeSend, 1, 0);
	take(FRAME_SEND);

	struct frame read = peer_take_confirmation(1);
	read.read.size = 8;
	peer_answer(&read);
	peer_expect_terminate(TERM_SINK_BOUNDS);
	SENT(&server, 1, ND_CANCELED);
}

/* Only this library acknowledges so, and another peer's empty Write may have any key. */
TEST(an_empty_write_of_another_make_confirms_nothing, "", &fixture, .place = ON_TCP)
{
	connect_granting(1);
	post(Nd2RequestTypeSend, 1, 0);
	for (uint32_t key = 0; key < 8; key++)
		peer_send(&(struct frame){ FRAME_WRITE, true, .key = key, .offset = 1 });
	NO_RESULT(&server);
	close(peer.socket);
}
