/* Keeping a QP's results from its CQs, while its peer may still touch the program's memory. */
#include "compat/sync.h"
#include "wv/core/srq.h"

#include <stdlib.h>

#define POLL_NS 50000

struct wv_withheld {
	struct wv_unread entry;
	struct wv_queue *queue;
	bool is_solicited;
	STAILQ_ENTRY(wv_withheld) link;
};

void wv_qp_withhold(struct wv_qp *qp)
{
	assert_spin_held(&qp->lock);
	qp->withholds++;
	qp->reader = NULL;
}

void wv_queue_withhold(struct wv_queue *queue, const struct wv_unread *entry, bool solicited)
{
	struct wv_withheld *withheld = malloc(sizeof(*withheld));

	assert_spin_held(&queue->qp->lock);
	/* A result that cannot be kept is lost, as it is when its CQ overflows (DT-23). */
	if (!withheld) {
		wv_cq_report_fault(queue->cq, CAUSE_CQ_OVERFLOW);
		return;
	}
	*withheld =
		(struct wv_withheld){ .entry = *entry, .queue = queue, .is_solicited = solicited };
	STAILQ_INSERT_TAIL(&queue->qp->withheld, withheld, link);
}

void wv_qp_end_withholding(struct wv_qp *qp)
{
	assert_spin_held(&qp->lock);
	while (qp->withholds == 1 && !STAILQ_EMPTY(&qp->withheld)) {
		struct wv_withheld *withheld = STAILQ_FIRST(&qp->withheld);

		STAILQ_REMOVE_HEAD(&qp->withheld, link);
		wv_cq_push(withheld->queue->cq, &withheld->entry, withheld->is_solicited);
		withheld->queue->needs_signal = true;
		free(withheld);
	}
	/* The count falls last, so that whoever awaits it finds the results in their CQs. */
	qp->withholds--;
	if (qp->failed)
		wv_srq_note_drained(qp);
}

void wv_qp_forget_withheld(struct wv_qp *qp)
{
	struct wv_withheld *withheld;

	assert_spin_held(&qp->lock);
	STAILQ_FOREACH(withheld, &qp->withheld, link)
	withheld->entry.queue = NULL;
}

void wv_qp_await_memory(struct wv_qp *qp)
{
	assert_may_lock(RANK_CONTROL);
	while (qp->withholds && qp->device->fork_depth == sync_fork_depth()) {
		assert_no_lock_held();
		nap_ns(POLL_NS);
	}
}
