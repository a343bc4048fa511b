/*
 * A device's completion queue.
 *
 * A completion does not say whether it was solicited; only an event does. So the queue stays
 * armed for solicited results between Notify calls. After an event that nobody waited for it is
 * left unarmed, to spare a polling program the interrupts, and the next Notify assumes the worst.
 */
#include "wv/verbs/verbs.h"

#include <errno.h>

#define POLL_BATCH 32

enum wv_cause verbs_init_cq(struct wv_cq *base)
{
	const struct verbs_device *device = to_verbs_device(base->device);
	struct verbs_cq *cq = to_verbs_cq(base);
	/* As deep as the core's ring, with some room for results that the core drops. */
	const uint32_t depth = MIN(base->capacity + POLL_BATCH, base->device->limits.cq_depth);

	cq->cq = ibv_create_cq(device->context, (int)depth, base, device->completions, 0);
	if (!cq->cq)
		return verbs_pinning_cause("create a completion queue", errno);

	spin_lock(&base->poll_lock);
	cq->watches_solicited = !ibv_req_notify_cq(cq->cq, true);
	spin_unlock(&base->poll_lock);
	return CAUSE_OK;
}

void verbs_destroy_cq(struct wv_cq *base)
{
	ibv_destroy_cq(to_verbs_cq(base)->cq);
}

/* Takes each QP's lock once for a run of its completions. */
static void dispatch(const struct ibv_wc *completions, int count, struct wv_reader *reader)
{
	struct wv_qp *locked = NULL;

	for (int i = 0; i < count; i++) {
		struct wv_request *request = (struct wv_request *)(uintptr_t)completions[i].wr_id;
		struct wv_qp *qp = request->queue->qp;

		if (qp != locked) {
			if (locked)
				wv_qp_unlock(locked);
			wv_qp_lock(qp, reader);
			locked = qp;
		}
		verbs_qp_complete(request, &completions[i]);
	}
	if (locked)
		wv_qp_unlock(locked);
}

void verbs_poll_cq(struct wv_cq *base, struct wv_reader *reader)
{
	struct ibv_wc completions[POLL_BATCH];
	int wanted;
	int count;

	do {
		wanted = reader ? (int)MIN(wv_reader_room(reader), POLL_BATCH) : POLL_BATCH;
		count = ibv_poll_cq(to_verbs_cq(base)->cq, wanted, completions);
		dispatch(completions, count, reader);
	} while (count == wanted && (!reader || wv_cq_unread(base) < wv_reader_room(reader)));

	if (unlikely(count < 0))
		wv_cq_report_fault(base, CAUSE_INTERNAL);
}

static void collect_from(struct wv_cq *cq)
{
	spin_lock(&cq->poll_lock);
	verbs_poll_cq(cq, NULL);
	spin_unlock(&cq->poll_lock);
}

void verbs_collect(struct wv_qp *qp)
{
	collect_from(qp->sends.cq);
	if (qp->receives.cq != qp->sends.cq)
		collect_from(qp->receives.cq);
}

/* The device reports only what comes after the arming, so what came before is collected. */
static void arm_and_collect(struct verbs_cq *cq, bool solicited_only)
{
	if (ibv_req_notify_cq(cq->cq, solicited_only))
		wv_cq_report_fault(&cq->base, CAUSE_INTERNAL);
	verbs_poll_cq(&cq->base, NULL);
}

void verbs_arm_cq(struct wv_cq *base)
{
	struct verbs_cq *cq = to_verbs_cq(base);

	if (!cq->watches_solicited) {
		arm_and_collect(cq, true);
		cq->watches_solicited = true;
		wv_cq_mark_solicited(base);
	}
	if (wv_cq_awaited(base) & NOTIFY_ANY)
		arm_and_collect(cq, false);
}

void verbs_on_completion_event(struct wv_watch *watch)
{
	const struct verbs_device *device =
		container_of(watch, struct verbs_device, completion_watch);
	struct ibv_cq *source;
	void *context;

	if (ibv_get_cq_event(device->completions, &source, &context))
		return;

	struct wv_cq *base = context;
	spin_lock(&base->poll_lock);
	to_verbs_cq(base)->watches_solicited = false;
	if (wv_cq_awaited(base) & (NOTIFY_ANY | NOTIFY_SOLICITED))
		verbs_arm_cq(base);
	spin_unlock(&base->poll_lock);
	/* Last, since destroying the queue waits for it. */
	ibv_ack_cq_events(source, 1);
}
