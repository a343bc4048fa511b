/* Carries out a peer's requests, whichever link brings them. The caller holds the QP's lock. */
#ifndef WV_SOFT_COMMON_RESPONDER_H
#define WV_SOFT_COMMON_RESPONDER_H

#include "wv/soft/common/soft.h"

enum soft_readiness {
	SOFT_READY,
	SOFT_WAIT, /* the link's progress is called again when that may have changed */
	SOFT_NO_RECEIVE,
};

/*
 * Handles a message for which the QP has no receive: draws one from the SRQ, or has the message
 * wait until the RNR timeout is over.
 */
enum soft_readiness soft_await_receive(struct soft_qp *qp);

static inline enum soft_readiness soft_find_receive(struct soft_qp *qp)
{
	return likely(qp->base.receives.completed != qp->base.receives.posted)
		       ? SOFT_READY
		       : soft_await_receive(qp);
}

/* A message carries these attributes beside its data. */
struct soft_message_attr {
	bool is_solicited;
	bool is_write; /* a Write with immediate data, rather than a Send */
	bool has_immediate;
	bool invalidates;
	uint32_t immediate; /* in network order */
	uint32_t key;
};

/* Completes the oldest receive, unless the message names a window that is not open (DT-47). */
enum wv_cause soft_finish_receive(struct soft_qp *qp, uint32_t size,
				  const struct soft_message_attr *attr);

/*
 * Carries out a peer's atomic operation. Returns CAUSE_REMOTE_ACCESS if the key does not allow it,
 * and CAUSE_INVALID_PARAMETER if the address is misaligned.
 */
enum wv_cause soft_do_atomic(struct soft_qp *qp, enum wv_opcode opcode,
			     const union wv_operand *operand, uint64_t *original);

#endif
