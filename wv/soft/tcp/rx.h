/* Takes the frames that arrive on a tcp link. The caller holds the QP's lock. */
#ifndef WV_SOFT_TCP_RX_H
#define WV_SOFT_TCP_RX_H

#include "wv/soft/tcp/link.h"

/* Processes the frames that have arrived. Returns whether it consumed any. */
bool tcp_receive(struct soft_qp *qp, bool drains);

static inline struct tcp_link *tcp_link_of(const struct soft_qp *qp)
{
	return container_of(qp->link, struct tcp_link, base);
}

/* Index 0 is the oldest pending answer. */
static inline struct tcp_answer *tcp_answer_at(const struct tcp_link *link, uint32_t index)
{
	return &link->answers[(link->oldest_answer + index) % link->inbound_reads];
}

static inline uint32_t tcp_reads_outstanding(const struct tcp_link *link)
{
	return link->own_reads + link->confirmations;
}

/* The peer may refuse a long request before its end, and so before its confirmation, has left. */
static inline bool tcp_awaits_response(const struct tcp_link *link)
{
	return tcp_reads_outstanding(link) || link->request_offset;
}

static inline bool tcp_may_acknowledge(const struct tcp_link *link)
{
	return link->peer_is_this_library && link->placed_messages != link->reported_messages &&
	       !link->has_stopped_answering;
}

static inline struct frame tcp_acknowledgement(const struct tcp_link *link)
{
	return (struct frame){ .opcode = FRAME_WRITE,
			       .is_last = true,
			       .key = TCP_ACKNOWLEDGEMENT_KEY,
			       .offset = link->placed_messages };
}

static inline uint32_t tcp_oldest_read_number(const struct tcp_link *link)
{
	return link->next_out[QUEUE_READS] - tcp_reads_outstanding(link);
}

/* Returns whether no more frames will be consumed. */
static inline bool tcp_link_has_ended(const struct tcp_link *link)
{
	return link->is_terminated ||
	       (link->input.has_ended && !tcp_unexpected_has_frames(&link->unexpected));
}

#endif
