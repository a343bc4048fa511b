/*
 * Extra completions, which make siw copy the data that it sends.
 *
 * siw lends TCP the pages of an unsignalled work request of a page or more. A later request
 * completes as soon as it is queued, so the program would reuse a buffer that TCP has yet to send.
 * Such a work request is therefore signalled, and its completion is dropped.
 *
 * The program has sized its CQ without its silent requests, and siw cannot grow a CQ. So only a
 * fixed number of them have a completion outstanding, and the others wait in the core.
 */
#include "wv/verbs/verbs.h"

/* siw copies anything below a page, and no architecture has smaller pages than this. */
#define LENDING_SIZE 4096

/* A QP whose peer is cut off must leave room for the other QPs of its CQ. */
#define EXTRAS_PER_QP 16

#define RETRY_MS 1

/* The program may neither poll nor wait, and its requests must go out all the same. */
static void retry(struct wv_timer *timer)
{
	struct verbs_qp *qp = container_of(timer, struct verbs_qp, extras_reminder.timer);

	verbs_collect(&qp->base);
	wv_qp_lock(&qp->base, NULL);
	wv_queue_resume(&qp->base.sends);
	wv_qp_unlock(&qp->base);
}

void verbs_extras_init(struct verbs_qp *qp)
{
	verbs_reminder_init(&qp->extras_reminder, RETRY_MS, retry);
}

static bool take_room(struct verbs_qp *qp)
{
	struct verbs_cq *cq = to_verbs_cq(qp->base.sends.cq);
	unsigned int taken = atomic_load(&cq->silent_extras);

	do {
		if (qp->silent_extras == EXTRAS_PER_QP || taken == VERBS_EXTRAS_PER_CQ)
			return false;
	} while (!atomic_compare_exchange_weak(&cq->silent_extras, &taken, taken + 1));
	qp->silent_extras++;
	return true;
}

void verbs_extras_release(struct verbs_qp *qp, uint32_t count)
{
	qp->silent_extras -= count;
	atomic_fetch_sub(&to_verbs_cq(qp->base.sends.cq)->silent_extras, count);
}

bool verbs_extras_add(struct verbs_qp *qp, const struct wv_request *request,
		      struct ibv_send_wr *work)
{
	if (!verbs_is_siw(to_verbs_device(qp->base.device)) || request->size < LENDING_SIZE ||
	    request->opcode == OPCODE_READ || (work->send_flags & IBV_SEND_SIGNALED))
		return true;
	if (request->flags & REQUEST_SILENT) {
		if (!take_room(qp)) {
			verbs_reminder_set(&qp->extras_reminder);
			return false;
		}
		work->wr_id |= VERBS_SILENT_BIT;
	}
	work->wr_id |= VERBS_EXTRA_BIT;
	work->send_flags |= IBV_SEND_SIGNALED;
	return true;
}

void verbs_extras_complete(struct wv_request *request, const struct ibv_wc *completion)
{
	struct verbs_qp *qp = to_verbs_qp(request->queue->qp);

	/* A failure would have been reported without the signal too. */
	if (completion->status)
		verbs_qp_complete(request, completion);
	if (completion->wr_id & VERBS_SILENT_BIT) {
		verbs_extras_release(qp, 1);
		wv_queue_resume(&qp->base.sends);
	}
}
