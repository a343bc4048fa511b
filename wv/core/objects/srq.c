/* An SRQ's pool of receives, its Notify requests, and the QPs that wait for a receive (RNR). */
#include "wv/core/objects/srq.h"

#include "compat/debug/trace.h"
#include "compat/util/alloc.h"
#include "wv/core/loop/progress.h"
#include "wv/core/objects/withhold.h"
#include "wv/core/transport.h"

#include <stdlib.h>

#define ANY_KIND 1

static size_t receive_size(const struct wv_srq *srq)
{
	return sizeof(struct wv_shared_receive) + srq->max_sges * sizeof(struct wv_sge);
}

static size_t pool_size(const struct wv_srq *srq)
{
	return srq->pd->device->limits.grantable.srq_depth * receive_size(srq);
}

static void free_srq(struct wv_srq *srq)
{
	lazy_free(srq->pool, pool_size(srq));
	free(srq);
}

static enum wv_cause refuse_depth(const struct wv_device *device)
{
	return EXPLAINED(CAUSE_INVALID_PARAMETER, "the depth must be from 1 to %u",
			 device->limits.advertised.srq_depth);
}

enum wv_cause wv_srq_create(struct wv_pd *pd, const struct wv_srq_attr *attr,
			    wv_status_table statuses, struct wv_srq **out)
{
	const struct wv_transport *transport = pd->device->transport;
	const struct wv_limits *limits = &pd->device->limits;

	if (wv_device_is_removed(pd->device))
		return CAUSE_DEVICE_REMOVED;
	if (!limits->grantable.srq_depth)
		return EXPLAINED(CAUSE_NOT_SUPPORTED, "the device has no shared receive queues");
	if (!attr->depth || attr->depth > limits->grantable.srq_depth)
		return refuse_depth(pd->device);
	if (attr->sges > limits->sges)
		return EXPLAINED(CAUSE_INVALID_PARAMETER,
				 "the count of SGEs is %u, and the limit is %u", attr->sges,
				 limits->sges);

	struct wv_srq *srq = calloc(1, transport->srq_size);
	if (!srq)
		return CAUSE_NO_MEMORY;
	srq->pd = pd;
	srq->statuses = statuses;
	srq->max_sges = MAX(attr->sges, 1);
	srq->reports_drained_qps = attr->reports_drained_qps;
	srq->depth = attr->depth;
	srq->threshold = attr->threshold;
	srq->refs = 1;
	mutex_init(&srq->modify_mutex, RANK_SRQ_MODIFY);
	spinlock_init(&srq->lock, RANK_SRQ);
	TAILQ_INIT(&srq->rnr_qps);
	STAILQ_INIT(&srq->waiting);
	STAILQ_INIT(&srq->free);
	TAILQ_INIT(&srq->waiters);
	srq->pool = lazy_alloc(pool_size(srq));

	enum wv_cause cause = srq->pool ? CAUSE_OK : CAUSE_NO_MEMORY;
	if (!cause && transport->init_srq)
		cause = transport->init_srq(srq);
	if (cause) {
		free_srq(srq);
		return cause;
	}
	wv_pd_get(pd);
	wv_control_lock();
	LIST_INSERT_HEAD(&pd->device->srqs, srq, entry);
	wv_control_unlock();
	*out = srq;
	return CAUSE_OK;
}

struct wv_srq *wv_srq_get(struct wv_srq *srq)
{
	wv_ref(&srq->refs);
	return srq;
}

void wv_srq_put(struct wv_srq *srq)
{
	struct wv_pd *pd = srq->pd;

	if (!wv_unref(&srq->refs))
		return;
	wv_control_lock();
	LIST_REMOVE(srq, entry);
	wv_control_unlock();
	if (pd->device->transport->destroy_srq)
		pd->device->transport->destroy_srq(srq);
	free_srq(srq);
	wv_pd_put(pd);
}

static void notify_if_low(struct wv_srq *srq)
{
	if (srq->posted < srq->threshold)
		ov_requests_complete(&srq->waiters, ANY_KIND, srq->statuses[CAUSE_SRQ_LOW]);
}

static void notify_if_drained(struct wv_srq *srq)
{
	if (!srq->has_drained_qp || TAILQ_EMPTY(&srq->waiters))
		return;
	srq->has_drained_qp = false;
	ov_requests_complete(&srq->waiters, ANY_KIND, srq->statuses[CAUSE_SRQ_DRAINED]);
}

/* Completes the Notify requests that are due. Returns whether any still waits for a threshold. */
static bool check_waiters(struct wv_srq *srq)
{
	spin_lock(&srq->lock);
	notify_if_drained(srq);
	notify_if_low(srq);
	const bool waits = srq->threshold && !TAILQ_EMPTY(&srq->waiters);
	spin_unlock(&srq->lock);
	return waits;
}

static void arm_if_awaited(struct wv_srq *srq)
{
	if (check_waiters(srq))
		srq->pd->device->transport->arm_srq(srq);
}

static enum wv_cause change_depth(struct wv_srq *srq, uint32_t depth)
{
	const struct wv_device *device = srq->pd->device;
	enum wv_cause cause = CAUSE_OK;

	if (depth > device->limits.grantable.srq_depth)
		return refuse_depth(device);
	if (device->transport->grow_srq)
		cause = device->transport->grow_srq(srq, depth);

	spin_lock(&srq->lock);
	if (!cause && depth < srq->posted)
		cause = CAUSE_TOO_SHALLOW;
	if (!cause)
		srq->depth = depth;
	spin_unlock(&srq->lock);
	return cause;
}

enum wv_cause wv_srq_modify(struct wv_srq *srq, uint32_t depth, const uint32_t *threshold)
{
	if (wv_device_is_removed(srq->pd->device))
		return CAUSE_DEVICE_REMOVED;

	mutex_lock(&srq->modify_mutex);
	const enum wv_cause cause = depth ? change_depth(srq, depth) : CAUSE_OK;
	if (!cause && threshold) {
		spin_lock(&srq->lock);
		srq->threshold = *threshold;
		spin_unlock(&srq->lock);
		arm_if_awaited(srq);
	}
	mutex_unlock(&srq->modify_mutex);
	return cause;
}

struct wv_srq_attr wv_srq_query(struct wv_srq *srq)
{
	spin_lock(&srq->lock);
	const struct wv_srq_attr attr = { srq->depth, srq->max_sges, srq->threshold,
					  srq->reports_drained_qps };
	spin_unlock(&srq->lock);
	return attr;
}

enum wv_cause wv_srq_notify(struct wv_srq *srq, struct ov_request *request)
{
	enum wv_cause cause = CAUSE_DEVICE_REMOVED;

	/* The request's callback may make the last Release (OV-7). */
	wv_srq_get(srq);
	mutex_lock(&srq->modify_mutex);
	spin_lock(&srq->lock);
	if (!wv_device_is_removed(srq->pd->device)) {
		request->kind = ANY_KIND;
		ov_request_start(request);
		TAILQ_INSERT_TAIL(&srq->waiters, request, entry);
		cause = CAUSE_OK;
	}
	spin_unlock(&srq->lock);
	if (!cause)
		arm_if_awaited(srq);
	mutex_unlock(&srq->modify_mutex);
	wv_srq_put(srq);
	return cause;
}

void wv_srq_complete_waiters(struct wv_srq *srq, enum wv_cause cause)
{
	spin_lock(&srq->lock);
	ov_requests_complete(&srq->waiters, ANY_KIND, srq->statuses[cause]);
	spin_unlock(&srq->lock);
}

static enum wv_cause enqueue_receive(struct wv_srq *srq, const struct wv_work *work, uint32_t size)
{
	const struct wv_transport *transport = srq->pd->device->transport;
	struct wv_shared_receive *receive = STAILQ_FIRST(&srq->free);
	enum wv_cause cause = CAUSE_OK;

	if (srq->posted >= srq->depth)
		return CAUSE_QUEUE_FULL;
	if (receive)
		STAILQ_REMOVE_HEAD(&srq->free, entry);
	else
		receive = (void *)(srq->pool + srq->pool_used++ * receive_size(srq));

	receive->srq = srq;
	receive->request = (struct wv_request){ .context = work->context,
						.size = size,
						.opcode = OPCODE_RECEIVE,
						.sge_count = (uint8_t)work->sge_count };
	wv_sges_copy(receive->sges, work->sges, work->sge_count);

	if (transport->issue_shared)
		cause = transport->issue_shared(receive);
	else
		STAILQ_INSERT_TAIL(&srq->waiting, receive, entry);
	if (cause)
		STAILQ_INSERT_HEAD(&srq->free, receive, entry);
	else
		srq->posted++;
	return cause;
}

enum wv_cause wv_srq_post(struct wv_srq *srq, const struct wv_work *work)
{
	const struct wv_device *device = srq->pd->device;
	uint32_t size;
	enum wv_cause cause = wv_work_measure(work, device, srq->max_sges, 0, &size);

	if (cause)
		return cause;
	spin_lock(&srq->lock);
	cause = enqueue_receive(srq, work, size);
	const bool feeds = !TAILQ_EMPTY(&srq->rnr_qps) && !cause;
	spin_unlock(&srq->lock);

	if (unlikely(feeds))
		device->transport->feed_srq(srq);
	return cause;
}

static void consume_receive(struct wv_shared_receive *receive, struct wv_qp *qp)
{
	struct wv_srq *srq = receive->srq;

	if (qp) {
		struct wv_queue *queue = &qp->receives;

		*wv_queue_request(queue, queue->posted) = receive->request;
		wv_sges_copy(wv_queue_sges(queue, queue->posted), receive->sges,
			     receive->request.sge_count);
		queue->total_posted++;
	}
	STAILQ_INSERT_HEAD(&srq->free, receive, entry);
	srq->posted--;
	notify_if_low(srq);
}

bool wv_srq_take_receive(struct wv_qp *qp)
{
	struct wv_srq *srq = qp->srq;

	assert_spin_held(&qp->lock);
	spin_lock(&srq->lock);
	struct wv_shared_receive *receive = STAILQ_FIRST(&srq->waiting);
	if (receive) {
		STAILQ_REMOVE_HEAD(&srq->waiting, entry);
		consume_receive(receive, qp);
	} else if (!qp->awaits_srq) {
		qp->awaits_srq = true;
		TAILQ_INSERT_TAIL(&srq->rnr_qps, qp, rnr_entry);
	}
	spin_unlock(&srq->lock);
	return receive;
}

static void remove_rnr_qp(struct wv_srq *srq, struct wv_qp *qp)
{
	assert_control_held();
	if (qp->awaits_srq)
		TAILQ_REMOVE(&srq->rnr_qps, qp, rnr_entry);
	qp->awaits_srq = false;
}

struct wv_qp *wv_srq_take_rnr_qp(struct wv_srq *srq)
{
	spin_lock(&srq->lock);
	struct wv_qp *qp = STAILQ_EMPTY(&srq->waiting) ? NULL : TAILQ_FIRST(&srq->rnr_qps);
	if (qp)
		remove_rnr_qp(srq, qp);
	spin_unlock(&srq->lock);
	return qp;
}

void wv_srq_forget(struct wv_srq *srq, struct wv_qp *qp)
{
	spin_lock(&srq->lock);
	remove_rnr_qp(srq, qp);
	spin_unlock(&srq->lock);
}

void wv_srq_hand_over(struct wv_shared_receive *receive, struct wv_qp *qp)
{
	struct wv_srq *srq = receive->srq;

	if (qp)
		assert_spin_held(&qp->lock);
	spin_lock(&srq->lock);
	consume_receive(receive, qp);
	spin_unlock(&srq->lock);
}

void wv_srq_note_drained(struct wv_qp *qp)
{
	struct wv_srq *srq = qp->srq;

	assert_spin_held(&qp->lock);
	/* A QP that is being reset or released is flushed too, but does not count as in error. */
	if (!srq || !srq->reports_drained_qps || qp->is_drained || qp->is_resetting || !qp->refs)
		return;
	/*
	 * The notification must follow the QP's last result, so withhold.c calls this again once
	 * that has been reported.
	 */
	if (wv_qp_withholds(qp) || wv_qp_has_postponed(qp))
		return;
	qp->is_drained = true;
	spin_lock(&srq->lock);
	srq->has_drained_qp = true;
	notify_if_drained(srq);
	spin_unlock(&srq->lock);
}
