/*
 * Keeping a QP's results from its CQs: all of them while its peer may still touch the program's
 * memory, and the cancelled ones while the program has yet to act on a disconnect.
 */
#include "wv/core/objects/withhold.h"

#include "compat/util/clock.h"
#include "compat/util/sync.h"
#include "wv/core/objects/srq.h"

#include <stdlib.h>

#define POLL_NS 50000

struct wv_withheld {
	struct wv_cqe entry;
	struct wv_queue *queue;
	bool is_solicited;
	STAILQ_ENTRY(wv_withheld) link;
};

void wv_qp_withhold(struct wv_qp *qp)
{
	assert_spin_held(&qp->lock);
	qp->withholds++;
	qp->poll_ctx = NULL;
}

void wv_queue_withhold(struct wv_queue *queue, const struct wv_cqe *entry, bool solicited)
{
	struct wv_withheld *withheld = malloc(sizeof(*withheld));

	assert_spin_held(&queue->qp->lock);
	/* A result that cannot be kept is lost, as it is when its CQ overflows (DT-23). */
	if (!withheld) {
		wv_cq_report_error(queue->cq, CAUSE_CQ_OVERFLOW);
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

void wv_qp_postpone_cancelled(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	/*
	 * No disconnect need follow the program's own Flush, so nothing would end the postponing.
	 */
	if (!qp->failed && !qp->flushes_under_way)
		qp->postpones_cancelled = true;
	wv_qp_unlock(qp);
}

bool wv_queue_postpone(struct wv_queue *queue, const struct wv_cqe *entry)
{
	assert_spin_held(&queue->qp->lock);
	if (!queue->qp->postpones_cancelled)
		return false;

	struct wv_withheld *postponed = malloc(sizeof(*postponed));
	/* A result that comes early does less harm than one that is lost. */
	if (!postponed)
		return false;
	*postponed = (struct wv_withheld){ .entry = *entry };
	STAILQ_INSERT_TAIL(&queue->postponed, postponed, link);
	return true;
}

void wv_queue_report_postponed(struct wv_queue *queue)
{
	assert_spin_held(&queue->qp->lock);
	while (!STAILQ_EMPTY(&queue->postponed)) {
		struct wv_withheld *postponed = STAILQ_FIRST(&queue->postponed);
		const struct wv_cqe *entry = &postponed->entry;

		STAILQ_REMOVE_HEAD(&queue->postponed, link);
		wv_queue_report(queue, entry->position, &entry->result, &entry->ext, true);
		free(postponed);
	}
}

void wv_qp_stop_postponing(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	qp->postpones_cancelled = false;
	if (wv_qp_has_postponed(qp)) {
		wv_queue_report_postponed(&qp->sends);
		wv_queue_report_postponed(&qp->receives);
		wv_srq_note_drained(qp);
	}
	wv_qp_unlock(qp);
}

void wv_qp_await_memory(struct wv_qp *qp)
{
	assert_may_lock(RANK_CONTROL);
	while (qp->withholds && qp->device->fork_depth == sync_fork_depth()) {
		assert_no_lock_held();
		nap_ns(POLL_NS);
	}
}
