#include "wv/soft/tcp/negotiate.h"

#include <string.h>
#include <sys/param.h>

#define REVISION 2

/*
 * A request says that it takes this many Reads more than its program does, and that it makes one
 * more. Any peer may then grant a Read for confirmations. No card comes near that number, so this
 * library knows itself by it: it replies in kind, and shows programs only their own limits.
 */
#define EXTRA_INBOUND_READS 4096U
#define EXTRA_OUTBOUND_READS 1U

struct tcp_terms tcp_terms_of_request(bool wants_crc, bool is_revision_1)
{
	if (is_revision_1)
		return (struct tcp_terms){ .revision = 1, .has_crc = wants_crc };
	return (struct tcp_terms){ .revision = REVISION,
				   .is_enhanced = true,
				   .has_crc = wants_crc,
				   .ready = MPA_READY_WRITE | MPA_READY_READ,
				   .peer = TCP_PEER_THIS_LIBRARY };
}

static bool has_extra_reads(const struct mpa_frame *frame)
{
	return frame->inbound_reads - EXTRA_INBOUND_READS <= UINT8_MAX &&
	       frame->outbound_reads >= EXTRA_OUTBOUND_READS;
}

/* The kinds are numbered from the cheapest up. */
static uint32_t best_of(uint32_t kinds)
{
	return kinds & -kinds;
}

static const char *take_frame(struct tcp_terms *terms, const struct mpa_frame *frame,
			      bool is_like_siw)
{
	terms->peer = has_extra_reads(frame)		  ? TCP_PEER_THIS_LIBRARY
		      : frame->is_enhanced && is_like_siw ? TCP_PEER_LIKE_SIW
							  : TCP_PEER_STANDARD;
	terms->peer_grant = frame->inbound_reads;
	terms->peer_ord = frame->outbound_reads;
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
	/* Cards ask for the CRC, and siw asks neither for that nor for peer-to-peer mode. */
	return take_frame(terms, request, !request->wants_crc && !request->peer_to_peer);
}

const char *tcp_terms_take_reply(struct tcp_terms *terms, const struct mpa_frame *reply)
{
	terms->ready = best_of(reply->ready);
	/* The request's IRD exceeds the program's limit, and the peer's ORD may use that room. */
	terms->inbound_reads = reply->outbound_reads == MPA_ANY_LIMIT
				       ? UINT8_MAX
				       : tcp_offer_of(reply).outbound_reads;
	/* siw picks the Write as the ready message, and gives the CRC flag back as it got it. */
	return take_frame(terms, reply,
			  reply->ready == MPA_READY_WRITE && reply->wants_crc == terms->has_crc);
}

enum tcp_fault tcp_fault_of_reply(const struct mpa_frame *reply, const struct wv_offer *request)
{
	if (reply->peer_to_peer && !reply->ready)
		return FAULT_NO_READY_OPTION;
	if (reply->outbound_reads != MPA_ANY_LIMIT &&
	    reply->outbound_reads > request->inbound_reads + EXTRA_INBOUND_READS)
		return FAULT_INSUFFICIENT_IRD;
	return FAULT_NONE;
}

/* A peer that states no limit has only the one that the programs agreed on. */
static uint32_t standard_read_slots(const struct tcp_terms *terms, uint32_t outbound_reads)
{
	return terms->peer_grant == MPA_ANY_LIMIT
		       ? outbound_reads
		       : MIN(outbound_reads + EXTRA_OUTBOUND_READS, terms->peer_grant);
}

/* Programs that agree on no Reads make do with one (DT-13). */
uint32_t tcp_terms_read_slots(const struct tcp_terms *terms)
{
	return terms->peer == TCP_PEER_THIS_LIBRARY
		       ? MAX(terms->outbound_reads, 1) + TCP_MAX_CONFIRMATIONS
		       : MAX(standard_read_slots(terms, terms->outbound_reads), 1);
}

uint32_t tcp_terms_confirmation_limit(const struct tcp_terms *terms)
{
	if (terms->peer == TCP_PEER_THIS_LIBRARY)
		return TCP_MAX_CONFIRMATIONS;
	return terms->peer == TCP_PEER_STANDARD &&
	       standard_read_slots(terms, terms->outbound_reads);
}

struct mpa_frame tcp_terms_frame(const struct tcp_terms *terms, const struct wv_offer *offer)
{
	uint32_t inbound_reads = offer->inbound_reads;
	uint32_t outbound_reads = offer->outbound_reads;

	if (terms->peer == TCP_PEER_THIS_LIBRARY) {
		inbound_reads += EXTRA_INBOUND_READS;
		outbound_reads += EXTRA_OUTBOUND_READS;
	} else if (terms->peer == TCP_PEER_STANDARD) {
		outbound_reads = standard_read_slots(terms, outbound_reads);
	}
	/* A requester that is granted no Read could not send that ready message. */
	if (terms->ready == MPA_READY_READ)
		inbound_reads = MAX(inbound_reads, 1);
	/* A limit that the request leaves to the programs is answered in kind (RFC 6581, 9.1). */
	if (terms->peer_ord == MPA_ANY_LIMIT)
		inbound_reads = MPA_ANY_LIMIT;
	if (terms->peer_grant == MPA_ANY_LIMIT)
		outbound_reads = MPA_ANY_LIMIT;
	return (struct mpa_frame){
		.revision = terms->revision,
		.wants_crc = terms->has_crc,
		.is_enhanced = terms->is_enhanced,
		.peer_to_peer = terms->ready,
		.ready = terms->ready,
		.inbound_reads = inbound_reads,
		.outbound_reads = outbound_reads,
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

	if (has_extra_reads(frame)) {
		offer.inbound_reads -= EXTRA_INBOUND_READS;
		offer.outbound_reads -= EXTRA_OUTBOUND_READS;
	}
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
