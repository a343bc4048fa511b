/* Encodes and decodes MPA's request and reply. */
#include "wv/soft/tcp/mpa.h"

#include "wv/soft/tcp/bytes.h"

#include <string.h>

#define KEY_SIZE 16U
#define FLAGS_AT 16
#define REVISION_AT 17
#define LENGTH_AT 18
#define LIMITS_SIZE 4U

#define FLAG_MARKERS 0x80U
#define FLAG_CRC 0x40U
#define FLAG_REJECT 0x20U
#define FLAG_ENHANCED 0x10U

/* These flags lie in the IRD and ORD fields, taken together as one 32-bit word. */
#define PEER_TO_PEER 0x80000000U
#define READY_SEND 0x40000000U
#define READY_WRITE 0x8000U
#define READY_READ 0x4000U

static const char *const keys[] = {
	[MPA_REQUEST] = "MPA ID Req Frame",
	[MPA_REPLY] = "MPA ID Rep Frame",
};

/* In revision 1, FLAG_ENHANCED is a reserved bit. */
static bool is_enhanced(const uint8_t *bytes)
{
	return bytes[REVISION_AT] >= 2 && (bytes[FLAGS_AT] & FLAG_ENHANCED);
}

size_t mpa_measure(enum mpa_kind kind, const uint8_t *bytes, size_t size)
{
	if (memcmp(bytes, keys[kind], MIN(size, KEY_SIZE)) != 0)
		return 0;
	if (size < MPA_HEADER_SIZE)
		return MPA_HEADER_SIZE;

	const uint32_t length = get16(bytes + LENGTH_AT);
	if (length > MPA_MAX_DATA || (is_enhanced(bytes) && length < LIMITS_SIZE))
		return 0;
	return MPA_HEADER_SIZE + length;
}

static void decode_limits(struct mpa_frame *frame)
{
	const uint32_t word = get32(frame->data);

	frame->inbound_reads = word >> 16 & MPA_ANY_LIMIT;
	frame->outbound_reads = word & MPA_ANY_LIMIT;
	frame->peer_to_peer = word & PEER_TO_PEER;
	if (frame->peer_to_peer)
		frame->ready = (word & READY_WRITE ? MPA_READY_WRITE : 0U) |
			       (word & READY_READ ? MPA_READY_READ : 0U) |
			       (word & READY_SEND ? MPA_READY_SEND : 0U);
	frame->data += LIMITS_SIZE;
	frame->data_size -= LIMITS_SIZE;
}

struct mpa_frame mpa_decode(const uint8_t *bytes)
{
	struct mpa_frame frame = {
		.revision = bytes[REVISION_AT],
		.wants_markers = bytes[FLAGS_AT] & FLAG_MARKERS,
		.wants_crc = bytes[FLAGS_AT] & FLAG_CRC,
		.rejects = bytes[FLAGS_AT] & FLAG_REJECT,
		.is_enhanced = is_enhanced(bytes),
		.inbound_reads = MPA_ANY_LIMIT,
		.outbound_reads = MPA_ANY_LIMIT,
		.data = bytes + MPA_HEADER_SIZE,
		.data_size = get16(bytes + LENGTH_AT),
	};

	if (frame.is_enhanced)
		decode_limits(&frame);
	return frame;
}

static uint32_t limits_word(const struct mpa_frame *frame)
{
	return frame->inbound_reads << 16 | frame->outbound_reads |
	       (frame->peer_to_peer ? PEER_TO_PEER : 0) |
	       (frame->ready & MPA_READY_WRITE ? READY_WRITE : 0) |
	       (frame->ready & MPA_READY_READ ? READY_READ : 0) |
	       (frame->ready & MPA_READY_SEND ? READY_SEND : 0);
}

size_t mpa_encode(enum mpa_kind kind, const struct mpa_frame *frame, uint8_t bytes[MPA_MAX_SIZE])
{
	uint8_t *at = mempcpy(bytes, keys[kind], KEY_SIZE);

	*at++ = (uint8_t)((frame->wants_markers ? FLAG_MARKERS : 0) |
			  (frame->wants_crc ? FLAG_CRC : 0) | (frame->rejects ? FLAG_REJECT : 0) |
			  (frame->is_enhanced ? FLAG_ENHANCED : 0));
	*at++ = frame->revision;
	at = put16(at, frame->data_size + (frame->is_enhanced ? LIMITS_SIZE : 0));
	if (frame->is_enhanced)
		at = put32(at, limits_word(frame));
	if (frame->data_size)
		at = mempcpy(at, frame->data, frame->data_size);
	return (size_t)(at - bytes);
}
