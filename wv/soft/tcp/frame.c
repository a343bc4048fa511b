/* Encodes, checks and decodes iWARP frames. */
#include "wv/soft/tcp/frame.h"

#include "wv/soft/tcp/bytes.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <string.h>

#define DDP_AT 2
#define RDMAP_AT 3
#define KEY_AT 4
#define ADDRESS_AT 8
#define QUEUE_AT 8
#define SEQUENCE_AT 12
#define OFFSET_AT 16

/* The sizes of DDP's headers include MPA's length field. */
#define TAGGED_SIZE 16U
#define UNTAGGED_SIZE 20U
#define CRC_SIZE 4U

#define DDP_TAGGED 0x80U
#define DDP_LAST 0x40U
#define DDP_VERSION_MASK 0x03U
#define DDP_VERSION 0x01U
#define RDMAP_VERSION_MASK 0xc0U
#define RDMAP_VERSION 0x40U
#define RDMAP_OPCODE_MASK 0x0fU
#define ATOMIC_OPERATION_MASK 0x0fU

/* These are MPA's bounds on the MULPDU, as sizes of whole frames. */
#define SMALLEST_LIMIT 136U
#define LARGEST_LIMIT 64772U

#define TERMINATE_CONTROL_SIZE 4U
#define QUOTES_LENGTH 0x8000U
#define QUOTES_DDP 0x4000U
#define QUOTES_RDMAP 0x2000U

static const struct {
	enum frame_queue queue;
	uint32_t header_size;
} layouts[FRAME_OPCODES] = {
	[FRAME_WRITE] = { QUEUE_TAGGED, TAGGED_SIZE },
	[FRAME_READ] = { QUEUE_READS, UNTAGGED_SIZE + 28 },
	[FRAME_READ_RESPONSE] = { QUEUE_TAGGED, TAGGED_SIZE },
	[FRAME_SEND] = { QUEUE_SENDS, UNTAGGED_SIZE },
	[FRAME_SEND_INVALIDATE] = { QUEUE_SENDS, UNTAGGED_SIZE },
	[FRAME_SEND_SOLICITED] = { QUEUE_SENDS, UNTAGGED_SIZE },
	[FRAME_SEND_SOLICITED_INVALIDATE] = { QUEUE_SENDS, UNTAGGED_SIZE },
	[FRAME_TERMINATE] = { QUEUE_TERMINATES, UNTAGGED_SIZE },
	[FRAME_IMMEDIATE] = { QUEUE_SENDS, UNTAGGED_SIZE + 8 },
	[FRAME_IMMEDIATE_SOLICITED] = { QUEUE_SENDS, UNTAGGED_SIZE + 8 },
	[FRAME_ATOMIC] = { QUEUE_READS, UNTAGGED_SIZE + 52 },
	[FRAME_ATOMIC_RESPONSE] = { QUEUE_ATOMIC_RESPONSES, UNTAGGED_SIZE + 12 },
};

enum frame_queue frame_queue(enum frame_opcode opcode)
{
	return layouts[opcode].queue;
}

uint32_t frame_header_size(enum frame_opcode opcode)
{
	return layouts[opcode].header_size;
}

/* Every header is a multiple of four bytes, so the padding depends on the payload alone. */
uint32_t frame_trailer_size(uint32_t payload_size)
{
	return (-payload_size & 3) + CRC_SIZE;
}

static uint32_t size_before_trailer(const uint8_t *bytes)
{
	return FRAME_LENGTH_SIZE + get16(bytes);
}

uint32_t frame_measure(const uint8_t *bytes)
{
	return size_before_trailer(bytes) + frame_trailer_size(size_before_trailer(bytes));
}

uint32_t frame_limit(uint32_t segment_size)
{
	return MIN(MAX(segment_size & ~3U, SMALLEST_LIMIT), LARGEST_LIMIT);
}

uint32_t frame_capacity(enum frame_opcode opcode, uint32_t limit)
{
	return limit - frame_header_size(opcode) - CRC_SIZE;
}

static uint8_t *put_place(uint8_t *at, struct frame_place place)
{
	return put64(put32(at, place.key), place.address);
}

static struct frame_place get_place(const uint8_t *at)
{
	return (struct frame_place){ get32(at), get64(at + 4) };
}

static void encode_fields(const struct frame *frame, uint8_t *at)
{
	const struct frame_atomic *atomic = &frame->atomic;

	switch (frame->opcode) {
	case FRAME_READ:
		at = put32(put_place(at, frame->read.sink), frame->read.size);
		put_place(at, frame->read.source);
		break;
	case FRAME_ATOMIC:
		at = put_place(put32(put32(at, atomic->operation), atomic->id), atomic->target);
		at = put64(put64(at, atomic->operand), atomic->operand_mask);
		put64(put64(at, atomic->compare), atomic->compare_mask);
		break;
	case FRAME_ATOMIC_RESPONSE:
		put64(put32(at, frame->original.id), frame->original.value);
		break;
	default:
		memcpy(at, frame->immediate, sizeof(frame->immediate));
	}
}

uint32_t frame_encode(const struct frame *frame, uint8_t *bytes)
{
	const enum frame_queue queue = frame_queue(frame->opcode);
	const uint32_t size = frame_header_size(frame->opcode);
	uint8_t *at = put16(bytes, size - FRAME_LENGTH_SIZE + frame->size);

	*at++ = (uint8_t)((queue == QUEUE_TAGGED ? DDP_TAGGED : 0) |
			  (frame->is_last ? DDP_LAST : 0) | DDP_VERSION);
	*at++ = (uint8_t)(RDMAP_VERSION | frame->opcode);
	at = put32(at, frame->key);
	if (queue == QUEUE_TAGGED)
		at = put64(at, frame->offset);
	else
		at = put32(put32(put32(at, queue), frame->sequence), (uint32_t)frame->offset);
	if (size > UNTAGGED_SIZE)
		encode_fields(frame, at);
	return size;
}

/* Unlike every other field, the CRC is sent with its low byte first. */
static uint32_t crc_of(const uint8_t *bytes, uint32_t size)
{
	return htole32(~crc32_iscsi((uint8_t *)bytes, (int)size, UINT32_MAX));
}

uint32_t frame_seal(uint8_t *bytes, bool with_crc)
{
	const uint32_t covered = frame_measure(bytes) - CRC_SIZE;

	memset(bytes + size_before_trailer(bytes), 0, CRC_SIZE);

	const uint32_t crc = with_crc ? crc_of(bytes, covered) : 0;
	memcpy(bytes + covered, &crc, CRC_SIZE);
	return covered + CRC_SIZE;
}

bool frame_has_good_crc(const uint8_t *bytes)
{
	const uint32_t covered = frame_measure(bytes) - CRC_SIZE;
	const uint32_t crc = crc_of(bytes, covered);

	return !memcmp(bytes + covered, &crc, CRC_SIZE);
}

static struct frame_atomic get_atomic(const uint8_t *at)
{
	return (struct frame_atomic){
		.operation = get32(at) & ATOMIC_OPERATION_MASK,
		.id = get32(at + 4),
		.target = get_place(at + 8),
		.operand = get64(at + 20),
		.operand_mask = get64(at + 28),
		.compare = get64(at + 36),
		.compare_mask = get64(at + 44),
	};
}

/*
 * Decodes a Read request, an atomic, an atomic's response or immediate data. Each has no payload
 * and is far smaller than any frame limit, so it must come as one frame.
 */
static enum tcp_term_code decode_fields(const uint8_t *at, struct frame *frame)
{
	if (frame->offset)
		return TERM_OFFSET;
	if (frame->size || !frame->is_last)
		return TERM_TOO_LONG;

	switch (frame->opcode) {
	case FRAME_READ:
		frame->read.sink = get_place(at);
		frame->read.size = get32(at + 12);
		frame->read.source = get_place(at + 16);
		break;
	case FRAME_ATOMIC:
		frame->atomic = get_atomic(at);
		if (frame->atomic.operation != ATOMIC_FETCH_ADD &&
		    frame->atomic.operation != ATOMIC_COMPARE_SWAP)
			return TERM_OPCODE;
		break;
	case FRAME_ATOMIC_RESPONSE:
		frame->original.id = get32(at);
		frame->original.value = get64(at + 4);
		break;
	default:
		memcpy(frame->immediate, at, sizeof(frame->immediate));
	}
	return TERM_NONE;
}

static uint32_t ddp_header_size(const uint8_t *bytes)
{
	return bytes[DDP_AT] & DDP_TAGGED ? TAGGED_SIZE : UNTAGGED_SIZE;
}

static enum tcp_term_code check_kind(const uint8_t *bytes)
{
	const bool is_tagged = bytes[DDP_AT] & DDP_TAGGED;
	const uint32_t opcode = bytes[RDMAP_AT] & RDMAP_OPCODE_MASK;

	if (size_before_trailer(bytes) < ddp_header_size(bytes))
		return TERM_LENGTH;
	if ((bytes[DDP_AT] & DDP_VERSION_MASK) != DDP_VERSION)
		return is_tagged ? TERM_TAGGED_VERSION : TERM_UNTAGGED_VERSION;
	if ((bytes[RDMAP_AT] & RDMAP_VERSION_MASK) != RDMAP_VERSION)
		return TERM_RDMAP_VERSION;
	if (opcode >= FRAME_OPCODES || is_tagged != (layouts[opcode].queue == QUEUE_TAGGED))
		return TERM_OPCODE;
	if (!is_tagged && get32(bytes + QUEUE_AT) != layouts[opcode].queue)
		return TERM_QUEUE;
	return size_before_trailer(bytes) < layouts[opcode].header_size ? TERM_STREAM : TERM_NONE;
}

enum tcp_term_code frame_decode(const uint8_t *bytes, struct frame *frame)
{
	const enum tcp_term_code term = check_kind(bytes);

	if (term)
		return term;
	frame->opcode = bytes[RDMAP_AT] & RDMAP_OPCODE_MASK;
	frame->is_last = bytes[DDP_AT] & DDP_LAST;
	frame->size = size_before_trailer(bytes) - frame_header_size(frame->opcode);
	frame->key = get32(bytes + KEY_AT);
	if (frame_queue(frame->opcode) == QUEUE_TAGGED) {
		frame->sequence = 0;
		frame->offset = get64(bytes + ADDRESS_AT);
		return TERM_NONE;
	}
	frame->sequence = get32(bytes + SEQUENCE_AT);
	frame->offset = get32(bytes + OFFSET_AT);
	return frame_header_size(frame->opcode) > UNTAGGED_SIZE
		       ? decode_fields(bytes + UNTAGGED_SIZE, frame)
		       : TERM_NONE;
}

uint32_t frame_encode_terminate(enum tcp_term_code term, const uint8_t *culprit,
				uint8_t payload[FRAME_MAX_TERMINATE])
{
	uint32_t quotes = 0;
	uint32_t size = 0;

	/* After an MPA error the frame's header cannot be trusted, so it is not quoted. */
	if (culprit && term < TERM_CRC &&
	    size_before_trailer(culprit) >= ddp_header_size(culprit)) {
		const bool is_read = !check_kind(culprit) &&
				     (culprit[RDMAP_AT] & RDMAP_OPCODE_MASK) == FRAME_READ;

		quotes = QUOTES_LENGTH | QUOTES_DDP | (is_read ? QUOTES_RDMAP : 0);
		size = is_read ? frame_header_size(FRAME_READ) : ddp_header_size(culprit);
		memcpy(payload + TERMINATE_CONTROL_SIZE, culprit, size);
	}
	put16(put16(payload, term), quotes);
	return TERMINATE_CONTROL_SIZE + size;
}

struct frame_terminate frame_decode_terminate(const uint8_t *payload, uint32_t size)
{
	struct frame_terminate terminate = { .term = TERM_LOCAL, .size = size };

	if (size < TERMINATE_CONTROL_SIZE)
		return terminate;
	terminate.term |= get16(payload);
	/* Any flag counts as a quoted header, since siw puts its flags in the wrong bits. */
	if (!get16(payload + 2))
		terminate.size = TERMINATE_CONTROL_SIZE;

	const uint8_t *culprit = payload + TERMINATE_CONTROL_SIZE;
	terminate.quotes_frame =
		terminate.size >= TERMINATE_CONTROL_SIZE + TAGGED_SIZE &&
		terminate.size >= TERMINATE_CONTROL_SIZE + ddp_header_size(culprit);
	if (!terminate.quotes_frame)
		return terminate;
	if (culprit[DDP_AT] & DDP_TAGGED) {
		terminate.quotes_request = (culprit[RDMAP_AT] & RDMAP_OPCODE_MASK) == FRAME_WRITE;
		terminate.queue = QUEUE_TAGGED;
		terminate.target = get_place(culprit + KEY_AT);
	} else if (get32(culprit + QUEUE_AT) <= QUEUE_READS) {
		terminate.quotes_request = true;
		terminate.queue = (enum frame_queue)get32(culprit + QUEUE_AT);
		terminate.sequence = get32(culprit + SEQUENCE_AT);
	}
	return terminate;
}

uint64_t frame_atomic_result(const struct frame_atomic *atomic, uint64_t old)
{
	const uint64_t mask = atomic->operand_mask;

	/* The mask has the top bit of each field, out of which nothing is carried. */
	if (atomic->operation == ATOMIC_FETCH_ADD)
		return ((old & ~mask) + (atomic->operand & ~mask)) ^
		       ((old ^ atomic->operand) & mask);
	if ((old ^ atomic->compare) & atomic->compare_mask)
		return old;
	return (old & ~mask) | (atomic->operand & mask);
}
