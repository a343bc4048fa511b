#include "wv/soft/tcp/terms.h"

#include <string.h>

#define REVISION 2

struct tcp_terms tcp_terms_of_request(bool wants_crc)
{
	return (struct tcp_terms){ .revision = REVISION,
				   .is_enhanced = true,
				   .has_crc = wants_crc,
				   .ready = MPA_READY_WRITE | MPA_READY_READ };
}

/* The kinds are numbered from the cheapest up. */
static uint32_t best_of(uint32_t kinds)
{
	return kinds & -kinds;
}

static const char *take_frame(struct tcp_terms *terms, const struct mpa_frame *frame)
{
	terms->has_crc |= frame->wants_crc;
	if (!frame->revision)
		return "it speaks MPA revision 0";
	terms->revision = MIN(frame->revision, REVISION);
	terms->is_enhanced = frame->is_enhanced;
	return frame->wants_markers ? "it asks for MPA markers, which are not supported" : NULL;
}

const char *tcp_terms_take_request(struct tcp_terms *terms, const struct mpa_frame *request)
{
	/* If it offers no kind, the reply names one of its own (RFC 6581). */
	terms->ready = request->peer_to_peer && !request->ready ? MPA_READY_WRITE
								: best_of(request->ready);
	return take_frame(terms, request);
}

const char *tcp_terms_take_reply(struct tcp_terms *terms, const struct mpa_frame *reply)
{
	terms->ready = best_of(reply->ready);
	terms->inbound_reads = reply->outbound_reads;
	if (reply->peer_to_peer && !reply->ready)
		return "it takes no kind of ready message";
	return take_frame(terms, reply);
}

struct mpa_frame tcp_terms_frame(const struct tcp_terms *terms, const struct wv_offer *offer)
{
	return (struct mpa_frame){
		.revision = terms->revision,
		.wants_crc = terms->has_crc,
		.is_enhanced = terms->is_enhanced,
		.peer_to_peer = terms->ready,
		.ready = terms->ready,
		.inbound_reads = offer->inbound_reads,
		.outbound_reads = offer->outbound_reads,
		.data = offer->data,
		.data_size = offer->data_size,
	};
}

struct wv_offer tcp_offer_of(const struct mpa_frame *frame)
{
	struct wv_offer offer = {
		.inbound_reads = frame->inbound_reads,
		.outbound_reads = frame->outbound_reads,
		.data_size = MIN(frame->data_size, WV_MAX_REPLY_DATA),
	};

	memcpy(offer.data, frame->data, offer.data_size);
	return offer;
}

struct frame tcp_ready_frame(const struct tcp_terms *terms)
{
	struct frame frame = { .opcode = FRAME_SEND, .is_last = true, .sequence = 1 };

	if (terms->ready == MPA_READY_WRITE) {
		frame.opcode = FRAME_WRITE;
		frame.key = TCP_SINK_KEY;
	} else if (terms->ready == MPA_READY_READ) {
		frame.opcode = FRAME_READ;
		frame.read.sink.key = TCP_SINK_KEY;
		frame.read.source.key = TCP_SINK_KEY;
	}
	return frame;
}

bool tcp_is_ready_frame(const struct tcp_terms *terms, const struct frame *frame)
{
	return frame->opcode == tcp_ready_frame(terms).opcode && frame->is_last && !frame->size &&
	       (frame->opcode == FRAME_WRITE || (frame->sequence == 1 && !frame->offset)) &&
	       (frame->opcode != FRAME_READ || !frame->read.size);
}
