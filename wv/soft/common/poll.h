/* Decides whether the program's polls or the event loop drive a link. */
#ifndef WV_SOFT_COMMON_POLL_H
#define WV_SOFT_COMMON_POLL_H

#include "wv/soft/common/soft.h"

void soft_poll_cq(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);
void soft_arm_cq(struct wv_cq *cq);
void soft_arm_srq(struct wv_srq *srq);
void soft_feed_srq(struct wv_srq *srq);

static inline bool soft_has_pending_notify(const struct wv_qp *qp)
{
	return (wv_cq_awaited(qp->sends.cq) | wv_cq_awaited(qp->receives.cq)) & NOTIFY_RESULTS;
}

/* These need the control lock. */
void soft_qp_attach(struct soft_qp *qp, struct soft_link *link);
void soft_qp_wake(struct soft_qp *qp);

/* Takes in what has already arrived, and then parts the QP from its link. */
void soft_qp_detach(struct soft_qp *qp);

#endif
