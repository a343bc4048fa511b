/* Keeps a QP's results from the program for a while, for either of two reasons. */
#ifndef WV_CORE_OBJECTS_WITHHOLD_H
#define WV_CORE_OBJECTS_WITHHOLD_H

#include "wv/core/objects/qp.h"

#include <sys/queue.h>

/*
 * Withholding: a result gives memory back to the program. So while a peer may
 * still be in the middle of a copy whose permission has ended, its transport has the QP withhold
 * all results. Only the calls that need the memory back then wait, and they hold no lock meanwhile.
 */

/*
 * These three need the QP's lock. Each wv_qp_withhold must be matched by a wv_qp_end_withholding,
 * from any thread.
 */
void wv_qp_withhold(struct wv_qp *qp);
void wv_qp_end_withholding(struct wv_qp *qp);
void wv_queue_withhold(struct wv_queue *queue, const struct wv_cqe *entry, bool solicited)
	__attribute__((cold));

/* Does for the withheld results what wv_cq_forget does for CQEs. It needs the QP's lock. */
void wv_qp_forget_withheld(struct wv_qp *qp);

/* Returns once the QP withholds nothing. */
void wv_qp_await_memory(struct wv_qp *qp);

/*
 * Postponing: a program that waits in NotifyDisconnect must hear of the
 * disconnect before it sees a cancelled result (CM-66). A device may flush the QP before it reports
 * the disconnect, so the postponing starts with the wait. The requests end as usual, and only their
 * results are kept back.
 */

/* These two take the QP's lock. The first does nothing to a QP that has been flushed. */
void wv_qp_postpone_cancelled(struct wv_qp *qp);
void wv_qp_stop_postponing(struct wv_qp *qp);

/* These two need the QP's lock. The first returns false if the result has to be reported now. */
bool wv_queue_postpone(struct wv_queue *queue, const struct wv_cqe *entry);
void wv_queue_report_postponed(struct wv_queue *queue);

static inline bool wv_qp_has_postponed(const struct wv_qp *qp)
{
	return !STAILQ_EMPTY(&qp->sends.postponed) || !STAILQ_EMPTY(&qp->receives.postponed);
}

#endif
