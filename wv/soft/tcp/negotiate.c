/* Agrees on the CRC, the IRD and ORD and the ready message, and tells what kind of peer it is. */
#include "wv/soft/tcp/negotiate.h"

#include <string.h>
#include <sys/param.h>

#define REVISION 2

/*
 * A request adds these to the program's IRD and ORD, so that any peer may grant a Read for
 * confirmations. No card comes near such an IRD, so this library recognises itself by it. It then
 * replies in kind, and shows programs the limits without the extras.
 */
#define EXTRA_INBOUND_READS 4096U
#define EXTRA_OUTBOUND_READS 1U

struct tcp_params tcp_params_of_request(bool wants_crc, bool is_revision_1)
{
	if (is_revision_1)
		return (struct tcp_params){ .revision = 1, .has_crc = wants_crc };
	return (struct tcp_params){ .revision = REVISION,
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

/* The kinds are numbered from the cheapest up, so the lowest bit wins. */
static uint32_t pick_cheapest(uint32_t kinds)
{
	return kinds & -kinds;
}

static const char *apply_peer_frame(struct tcp_params *params, const struct mpa_frame *frame,
				    bool is_like_siw)
{
	params->peer = has_extra_reads(frame)		   ? TCP_PEER_THIS_LIBRARY
		       : frame->is_enhanced && is_like_siw ? TCP_PEER_LIKE_SIW
							   : TCP_PEER_STANDARD;
	params->peer_ird = frame->inbound_reads;
	params->peer_ord = frame->outbound_reads;
	params->has_crc |= frame->wants_crc;
	if (!frame->revision)
		return "it speaks MPA revision 0";
	params->revision = MIN(frame->revision, REVISION);
	params->is_enhanced = frame->is_enhanced;
	return frame->wants_markers ? "it asks for MPA markers, which are not supported" : NULL;
}

const char *tcp_params_take_request(struct tcp_params *params, const struct mpa_frame *request)
{
	/* If a peer-to-peer request offers no ready message, the reply names one (RFC 6581). */
	params->ready = request->peer_to_peer && !request->ready ? MPA_READY_WRITE
								 : pick_cheapest(request->ready);
	/* Cards ask for the CRC, and siw asks neither for that nor for peer-to-peer mode. */
	return apply_peer_frame(params, request, !request->wants_crc && !request->peer_to_peer);
}

const char *tcp_params_take_reply(struct tcp_params *params, const struct mpa_frame *reply)
{
	params->ready = pick_cheapest(reply->ready);
	/* The request's IRD exceeds the program's limit, and the peer's ORD may use that room. */
	params->inbound_reads = reply->outbound_reads == MPA_ANY_LIMIT
					? UINT8_MAX
					: tcp_conn_param_of(reply).outbound_reads;
	/* siw picks the Write as the ready message, and gives the CRC flag back as it got it. */
	return apply_peer_frame(params, reply,
				reply->ready == MPA_READY_WRITE &&
					reply->wants_crc == params->has_crc);
}

enum tcp_term_code tcp_fault_of_reply(const struct mpa_frame *reply,
				      const struct wv_conn_param *request)
{
	if (reply->peer_to_peer && !reply->ready)
		return TERM_NO_READY_OPTION;
	if (reply->outbound_reads != MPA_ANY_LIMIT &&
	    reply->outbound_reads > request->inbound_reads + EXTRA_INBOUND_READS)
		return TERM_INSUFFICIENT_IRD;
	return TERM_NONE;
}

/* A peer that states no limit has only the one that the programs agreed on. */
static uint32_t standard_read_slots(const struct tcp_params *params, uint32_t outbound_reads)
{
	return params->peer_ird == MPA_ANY_LIMIT
		       ? outbound_reads
		       : MIN(outbound_reads + EXTRA_OUTBOUND_READS, params->peer_ird);
}

/* Programs that agree on an ORD of 0 still get one Read (DT-13). */
uint32_t tcp_params_read_slots(const struct tcp_params *params)
{
	return params->peer == TCP_PEER_THIS_LIBRARY
		       ? MAX(params->outbound_reads, 1) + TCP_MAX_CONFIRMATIONS
		       : MAX(standard_read_slots(params, params->outbound_reads), 1);
}

uint32_t tcp_params_confirmation_limit(const struct tcp_params *params)
{
	if (params->peer == TCP_PEER_THIS_LIBRARY)
		return TCP_MAX_CONFIRMATIONS;
	return params->peer == TCP_PEER_STANDARD &&
	       standard_read_slots(params, params->outbound_reads);
}

struct mpa_frame tcp_params_frame(const struct tcp_params *params,
				  const struct wv_conn_param *param)
{
	uint32_t inbound_reads = param->inbound_reads;
	uint32_t outbound_reads = param->outbound_reads;

	if (params->peer == TCP_PEER_THIS_LIBRARY) {
		inbound_reads += EXTRA_INBOUND_READS;
		outbound_reads += EXTRA_OUTBOUND_READS;
	} else if (params->peer == TCP_PEER_STANDARD) {
		outbound_reads = standard_read_slots(params, outbound_reads);
	}
	/* A Read as the ready message needs an IRD of at least 1. */
	if (params->ready == MPA_READY_READ)
		inbound_reads = MAX(inbound_reads, 1);
	/* A limit that the request leaves to the programs is answered in kind (RFC 6581, 9.1). */
	if (params->peer_ord == MPA_ANY_LIMIT)
		inbound_reads = MPA_ANY_LIMIT;
	if (params->peer_ird == MPA_ANY_LIMIT)
		outbound_reads = MPA_ANY_LIMIT;
	return (struct mpa_frame){
		.revision = params->revision,
		.wants_crc = params->has_crc,
		.is_enhanced = params->is_enhanced,
		.peer_to_peer = params->ready,
		.ready = params->ready,
		.inbound_reads = inbound_reads,
		.outbound_reads = outbound_reads,
		.data = param->data,
		.data_size = param->data_size,
	};
}

struct wv_conn_param tcp_conn_param_of(const struct mpa_frame *frame)
{
	struct wv_conn_param param = {
		.inbound_reads = frame->inbound_reads,
		.outbound_reads = frame->outbound_reads,
		.data_size = MIN(frame->data_size, WV_MAX_REPLY_DATA),
	};

	if (has_extra_reads(frame)) {
		param.inbound_reads -= EXTRA_INBOUND_READS;
		param.outbound_reads -= EXTRA_OUTBOUND_READS;
	}
	memcpy(param.data, frame->data, param.data_size);
	return param;
}

struct frame tcp_ready_frame(const struct tcp_params *params)
{
	struct frame frame = { .opcode = FRAME_SEND, .is_last = true, .sequence = 1 };

	if (params->ready == MPA_READY_WRITE) {
		frame.opcode = FRAME_WRITE;
		frame.key = TCP_SINK_KEY;
	} else if (params->ready == MPA_READY_READ) {
		frame.opcode = FRAME_READ;
		frame.read.sink.key = TCP_SINK_KEY;
		frame.read.source.key = TCP_SINK_KEY;
	}
	return frame;
}

bool tcp_is_ready_frame(const struct tcp_params *params, const struct frame *frame)
{
	return frame->opcode == tcp_ready_frame(params).opcode && frame->is_last && !frame->size &&
	       (frame->opcode == FRAME_WRITE || (frame->sequence == 1 && !frame->offset)) &&
	       (frame->opcode != FRAME_READ || !frame->read.size);
}
