/* iWARP's frames, against bytes that are written out from the layouts of the RFCs. */
#include "support/test.h"
#include "wv/soft/tcp/frame.h"
#include "wv/soft/tcp/mpa.h"

#define REQUEST_KEY "4d504120494420526571204672616d65 "
#define REPLY_KEY "4d504120494420526570204672616d65 "

static uint8_t bytes[1024];

static uint32_t parse(const char *text)
{
	uint32_t size = 0;

	memset(bytes, 0, sizeof(bytes));
	for (; *text; text += *text == ' ' ? 1 : 2) {
		if (*text != ' ')
			bytes[size++] = (uint8_t)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	}
	return size;
}

static const struct {
	const char *text;
	enum mpa_kind kind;
	struct mpa_frame frame;
} openings[] = {
	/* As siw sends it */
	{ REQUEST_KEY "10 02 0006 0001 0002 6869",
	  MPA_REQUEST,
	  { .revision = 2,
	    .is_enhanced = true,
	    .inbound_reads = 1,
	    .outbound_reads = 2,
	    .data = (const uint8_t *)"hi",
	    .data_size = 2 } },
	{ REQUEST_KEY "50 02 0004 8080 c004",
	  MPA_REQUEST,
	  { .revision = 2,
	    .wants_crc = true,
	    .is_enhanced = true,
	    .peer_to_peer = true,
	    .ready = MPA_READY_WRITE | MPA_READY_READ,
	    .inbound_reads = 128,
	    .outbound_reads = 4 } },
	{ REPLY_KEY "10 02 0004 c000 0000",
	  MPA_REPLY,
	  { .revision = 2, .is_enhanced = true, .peer_to_peer = true, .ready = MPA_READY_SEND } },
	{ REPLY_KEY "a0 01 0002 6e6f",
	  MPA_REPLY,
	  { .revision = 1,
	    .wants_markers = true,
	    .rejects = true,
	    .inbound_reads = MPA_ANY_LIMIT,
	    .outbound_reads = MPA_ANY_LIMIT,
	    .data = (const uint8_t *)"no",
	    .data_size = 2 } },
};

TEST(requests_and_replies_match_their_bytes, "", NULL, .runs = COUNT_OF(openings))
{
	const enum mpa_kind kind = openings[run].kind;
	const uint32_t size = parse(openings[run].text);
	const struct mpa_frame decoded = mpa_decode(bytes);
	uint8_t encoded[MPA_MAX_SIZE];

	for (size_t known = 0; known <= size; known++)
		ck_assert_uint_eq(mpa_measure(kind, bytes, known), known < 20 ? 20 : size);
	ck_assert_uint_eq(mpa_measure(!kind, bytes, size), 0);
	ck_assert_uint_eq(mpa_encode(kind, &openings[run].frame, encoded), size);
	ck_assert_mem_eq(encoded, bytes, size);
	ck_assert_uint_eq(mpa_encode(kind, &decoded, encoded), size);
	ck_assert_mem_eq(encoded, bytes, size);
	ck_assert_uint_eq(decoded.inbound_reads, openings[run].frame.inbound_reads);
}

TEST(what_is_no_request_is_known_at_its_first_wrong_byte, "", NULL)
{
	ck_assert_uint_eq(mpa_measure(MPA_REQUEST, (const uint8_t *)"GET /", 1), 0);
	ck_assert_uint_eq(mpa_measure(MPA_REQUEST, bytes, parse(REQUEST_KEY "00 01 0200")), 532);
	ck_assert_uint_eq(mpa_measure(MPA_REQUEST, bytes, parse(REQUEST_KEY "00 01 0201")), 0);
	ck_assert_uint_eq(mpa_measure(MPA_REQUEST, bytes, parse(REQUEST_KEY "10 02 0003")), 0);
	ck_assert_uint_eq(mpa_measure(MPA_REQUEST, bytes, parse(REQUEST_KEY "10 01 0000")), 20);
}

static const struct {
	const char *header;
	struct frame frame;
} frames[] = {
	{ "0013 8140 11223344 0102030405060708",
	  { FRAME_WRITE, .size = 5, .key = 0x11223344, .offset = 0x0102030405060708 } },
	{ "000e c142 00000001 0000000000000010",
	  { FRAME_READ_RESPONSE, true, .key = 1, .offset = 16 } },
	{ "0018 0143 00000000 00000000 00000007 00010000",
	  { FRAME_SEND, .size = 6, .sequence = 7, .offset = 65536 } },
	{ "0019 4146 aabbccdd 00000000 00000001 00000000",
	  { FRAME_SEND_SOLICITED_INVALIDATE, true, .size = 7, .key = 0xaabbccdd, .sequence = 1 } },
	{ "002e 4141 00000000 00000001 00000002 00000000 "
	  "00000003 0000000000000004 00000005 00000006 0000000000000007",
	  { FRAME_READ, true, .sequence = 2, .read = { { 3, 4 }, 5, { 6, 7 } } } },
	{ "001a 4149 00000000 00000000 00000002 00000000 0102030405060708",
	  { FRAME_IMMEDIATE_SOLICITED, true, .sequence = 2,
	    .immediate = { 1, 2, 3, 4, 5, 6, 7, 8 } } },
	{ "0046 414a 00000000 00000001 00000001 00000000 00000002 00000003 00000004 "
	  "0000000000000005 0000000000000006 0000000000000007 0000000000000008 0000000000000009",
	  { FRAME_ATOMIC, true, .sequence = 1,
	    .atomic = { ATOMIC_COMPARE_SWAP, 3, { 4, 5 }, 6, 7, 8, 9 } } },
	{ "001e 414b 00000000 00000003 00000001 00000000 00000002 0000000000000003",
	  { FRAME_ATOMIC_RESPONSE, true, .sequence = 1, .original = { 2, 3 } } },
	{ "0016 4147 00000000 00000002 00000001 00000000",
	  { FRAME_TERMINATE, true, .size = 4, .sequence = 1 } },
};

TEST(headers_match_their_bytes, "", NULL, .runs = COUNT_OF(frames))
{
	const struct frame *frame = &frames[run].frame;
	const uint32_t size = parse(frames[run].header);
	uint8_t encoded[FRAME_MAX_HEADER];
	struct frame decoded;

	ck_assert_uint_eq(frame_encode(frame, encoded), size);
	ck_assert_mem_eq(encoded, bytes, size);
	ck_assert_uint_eq(frame_measure(bytes), roundup(size + frame->size, 4) + 4);
	ck_assert_int_eq(frame_decode(bytes, &decoded), TERM_NONE);
	ck_assert_uint_eq(frame_encode(&decoded, encoded), size);
	ck_assert_mem_eq(encoded, bytes, size);
}

/* CRC32C by its definition, a bit at a time. */
static uint32_t slow_crc(const uint8_t *data, size_t size)
{
	uint32_t crc = UINT32_MAX;

	for (size_t bit = 0; bit < 8 * size; bit++)
		crc = crc >> 1 ^ ((crc ^ data[bit / 8] >> bit % 8) & 1 ? 0x82f63b78 : 0);
	return ~crc;
}

TEST(the_crc_covers_the_padding_and_has_its_low_byte_first, "", NULL, .runs = 8)
{
	const struct frame frame = { FRAME_SEND, true, .size = 500 + (uint32_t)run, .sequence = 1 };

	ck_assert_uint_eq(slow_crc((const uint8_t *)"123456789", 9), 0xe3069283);
	memset(bytes, 0x5a, sizeof(bytes));

	const uint32_t end = frame_encode(&frame, bytes) + frame.size;
	const uint32_t covered = frame_seal(bytes, true) - 4;
	const uint32_t crc = slow_crc(bytes, covered);

	ck_assert_uint_eq(covered, roundup(end, 4));
	ck_assert(!memchr(bytes + end, 0x5a, covered - end));
	for (uint32_t i = 0; i < 4; i++)
		ck_assert_uint_eq(bytes[covered + i], (uint8_t)(crc >> 8 * i));
	ck_assert(frame_has_good_crc(bytes));
	bytes[100] ^= 1;
	ck_assert(!frame_has_good_crc(bytes));
	frame_seal(bytes, false);
	ck_assert_mem_eq(bytes + covered, "\0\0\0\0\x5a", 5);
}

static const struct {
	const char *text;
	enum tcp_term_code term;
} bad_frames[] = {
	{ "0000", TERM_LENGTH },
	{ "000d c140", TERM_LENGTH },
	{ "0011 4143", TERM_LENGTH },
	{ "000e c240", TERM_TAGGED_VERSION },
	{ "0012 4043", TERM_UNTAGGED_VERSION },
	{ "0012 4183", TERM_RDMAP_VERSION },
	{ "0012 414c", TERM_OPCODE },
	{ "0012 4140", TERM_OPCODE },
	{ "0012 c143", TERM_OPCODE },
	{ "0012 4143 00000000 00000001", TERM_QUEUE },
	{ "002d 4141 00000000 00000001", TERM_STREAM },
	{ "002f 4141 00000000 00000001", TERM_TOO_LONG },
	{ "002e 0141 00000000 00000001", TERM_TOO_LONG },
	{ "002e 4141 00000000 00000001 00000001 00000004", TERM_OFFSET },
	{ "0046 414a 00000000 00000001 00000001 00000000 00000001", TERM_OPCODE },
};

TEST(a_bad_header_has_its_own_fault, "", NULL, .runs = COUNT_OF(bad_frames))
{
	struct frame frame;

	parse(bad_frames[run].text);
	ck_assert_int_eq(frame_decode(bytes, &frame), bad_frames[run].term);
}

TEST(a_terminate_quotes_what_can_be_believed, "", NULL)
{
	uint8_t payload[FRAME_MAX_TERMINATE];

	parse(frames[2].header);
	ck_assert_uint_eq(frame_encode_terminate(TERM_NO_BUFFER, bytes, payload), 24);
	ck_assert_mem_eq(payload, "\x12\x02\xc0\x00", 4);
	ck_assert_mem_eq(payload + 4, bytes, 20);
	ck_assert(frame_decode_terminate(payload, 24).queue == QUEUE_SENDS);
	ck_assert(frame_decode_terminate(payload, 24).quotes_request);
	ck_assert_uint_eq(frame_encode_terminate(TERM_CRC, bytes, payload), 4);
	ck_assert_mem_eq(payload, "\x20\x02\x00\x00", 4);

	parse(frames[4].header);
	ck_assert_uint_eq(frame_encode_terminate(TERM_SOURCE_BOUNDS, bytes, payload), 52);
	ck_assert_mem_eq(payload, "\x01\x01\xe0\x00", 4);

	const struct frame_terminate terminate = frame_decode_terminate(payload, 52);
	ck_assert(terminate.term == TERM_SOURCE_BOUNDS && terminate.queue == QUEUE_READS);
	ck_assert_uint_eq(terminate.sequence, 2);
	ck_assert(!frame_decode_terminate(payload, 23).quotes_request);
}

TEST(frames_fit_their_segments_within_the_bounds_of_mpa, "", NULL)
{
	/* siw's figure at an MTU of 1500 */
	ck_assert_uint_eq(frame_capacity(FRAME_WRITE, frame_limit(1448)), 1428);
	ck_assert_uint_eq(frame_limit(1451), 1448);
	ck_assert_uint_ge(frame_limit(1) - 6, 128);
	ck_assert_uint_le(frame_limit(65535) - 6, 64768);
	ck_assert_uint_eq(frame_measure((const uint8_t *)"\xff\xff"), FRAME_MAX_SIZE);
}

TEST(masks_split_an_addition_and_narrow_a_swap, "", NULL)
{
	struct frame_atomic add = { ATOMIC_FETCH_ADD, .operand = 0x0101 };
	struct frame_atomic swap = { ATOMIC_COMPARE_SWAP, .operand = 0xabcd, .operand_mask = 0xff00,
				     .compare = 0x0034, .compare_mask = 0x00ff };

	ck_assert_uint_eq(frame_atomic_result(&add, 0xffff), 0x10100);
	add.operand_mask = 0x8080;
	ck_assert_uint_eq(frame_atomic_result(&add, 0xffff), 0);
	ck_assert_uint_eq(frame_atomic_result(&swap, 0x1234), 0xab34);
	ck_assert_uint_eq(frame_atomic_result(&swap, 0x1235), 0x1235);
}
