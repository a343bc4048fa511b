#include "wv/core/qp.h"

#include "wv/core/progress.h"
#include "wv/core/transport.h"

#include <stdlib.h>
#include <string.h>

static size_t ring_size(const struct wv_queue *queue)
{
	return ((size_t)queue->mask + 1) *
	       (sizeof(struct wv_request) + queue->saved_stride * sizeof(struct wv_sge));
}

static bool init_queue(struct wv_qp *qp, struct wv_queue *queue, const struct wv_queue_shape *shape,
		       uint32_t inline_size)
{
	const uint32_t inline_stride = 1 + (uint32_t)howmany(inline_size, sizeof(struct wv_sge));

	queue->qp = qp;
	queue->cq = shape->cq;
	queue->depth = shape->depth;
	queue->max_sges = shape->sges;
	queue->mask = round_up_pow2(shape->depth) - 1;
	queue->saved_stride = MAX(shape->sges, inline_stride);
	queue->requests = lazy_alloc(ring_size(queue));
	if (!queue->requests)
		return false;
	queue->saved = (struct wv_sge *)(queue->requests + queue->mask + 1);
	return true;
}

static size_t operands_size(const struct wv_qp *qp)
{
	return ((size_t)qp->sends.mask + 1) * sizeof(*qp->operands);
}

static bool init_rings(struct wv_qp *qp, const struct wv_qp_shape *shape)
{
	struct wv_queue_shape receives = shape->receives;

	/* Room for the one that a message is filling. */
	if (shape->srq)
		receives = (struct wv_queue_shape){ receives.cq, 1, shape->srq->max_sges };
	if (!init_queue(qp, &qp->sends, &shape->sends, shape->inline_size) ||
	    !init_queue(qp, &qp->receives, &receives, 0))
		return false;
	qp->operands = lazy_alloc(operands_size(qp));
	return qp->operands;
}

static void free_qp(struct wv_qp *qp)
{
	lazy_free(qp->operands, operands_size(qp));
	lazy_free(qp->sends.requests, ring_size(&qp->sends));
	lazy_free(qp->receives.requests, ring_size(&qp->receives));
	free(qp);
}

enum wv_cause wv_qp_create(struct wv_pd *pd, const struct wv_qp_shape *shape, struct wv_qp **out)
{
	struct wv_device *device = pd->device;
	enum wv_cause cause = CAUSE_NO_MEMORY;

	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;

	struct wv_qp *qp = calloc(1, device->transport->qp_size);
	if (!qp)
		return CAUSE_NO_MEMORY;
	qp->pd = pd;
	qp->device = device;
	qp->srq = shape->srq;
	qp->context = shape->context;
	qp->inline_size = shape->inline_size;
	qp->holds = 1;
	spinlock_init(&qp->lock);
	if (init_rings(qp, shape))
		cause = device->transport->init_qp(qp);
	if (cause) {
		free_qp(qp);
		return cause;
	}

	wv_pd_get(pd);
	if (qp->srq)
		wv_srq_get(qp->srq);
	wv_cq_get(qp->sends.cq);
	wv_cq_get(qp->receives.cq);
	wv_control_lock();
	LIST_INSERT_HEAD(&device->qps, qp, entry);
	wv_control_unlock();
	*out = qp;
	return CAUSE_OK;
}

struct wv_qp *wv_qp_get(struct wv_qp *qp)
{
	wv_hold(&qp->holds);
	return qp;
}

void wv_qp_put(struct wv_qp *qp)
{
	if (!wv_unhold(&qp->holds))
		return;
	wv_control_lock();
	LIST_REMOVE(qp, entry);
	wv_control_unlock();
	qp->device->transport->destroy_qp(qp);

	wv_cq_forget(qp->sends.cq, &qp->sends);
	wv_cq_forget(qp->receives.cq, &qp->receives);
	wv_cq_put(qp->sends.cq);
	wv_cq_put(qp->receives.cq);
	if (qp->srq)
		wv_srq_put(qp->srq);
	wv_pd_put(qp->pd);
	free_qp(qp);
}

void wv_qp_unlock_and_signal(struct wv_qp *qp)
{
	/* A QP that has lost a result must not go on as if it had not (DT-23). */
	if (!qp->failed && (qp->sends.cq->fault == CAUSE_CQ_OVERFLOW ||
			    qp->receives.cq->fault == CAUSE_CQ_OVERFLOW))
		qp->device->transport->fail_qp(qp);

	const bool sends = qp->sends.needs_signal && !qp->flushes_under_way;
	const bool receives = qp->receives.needs_signal && !qp->flushes_under_way;

	qp->sends.needs_signal ^= sends;
	qp->receives.needs_signal ^= receives;
	spin_unlock(&qp->lock);
	if (sends)
		wv_cq_signal(qp->sends.cq);
	if (receives)
		wv_cq_signal(qp->receives.cq);
}

static void save_inline(struct wv_request *request, const struct wv_sge *sges, uint32_t count,
			struct wv_sge *saved)
{
	void *data = saved + 1;

	*saved = (struct wv_sge){ .start = data, .size = request->size };
	request->sge_count = 1;
	for (uint32_t i = 0; i < count; i++) {
		if (sges[i].size)
			data = mempcpy(data, sges[i].start, sges[i].size);
	}
}

/* Copies what the caller may change once the post returns. */
static hot_inline void save(struct wv_queue *queue, uint32_t position, const struct wv_work *work)
{
	struct wv_sge *saved = wv_queue_sges(queue, position);

	if (unlikely(work->flags & REQUEST_INLINE)) {
		save_inline(wv_queue_request(queue, position), work->sges, work->sge_count, saved);
		return;
	}
	/* Field by field: a wide load of what the caller has just stored would stall. */
	for (uint32_t i = 0; i < work->sge_count; i++) {
		const volatile struct wv_sge *sge = &work->sges[i];

		saved[i] = (struct wv_sge){ sge->start, sge->size, sge->key };
	}
}

static hot_inline enum wv_cause enqueue(struct wv_queue *queue, const struct wv_work *work,
					uint32_t size)
{
	const uint32_t position = queue->posted;
	struct wv_request *request = wv_queue_request(queue, position);

	if (unlikely(position - atomic_load_explicit(&queue->released, memory_order_relaxed) >=
		     queue->depth))
		return CAUSE_QUEUE_FULL;

	request->context = work->context;
	request->size = size;
	request->opcode = work->opcode;
	request->flags = work->flags;
	request->sge_count = (uint8_t)work->sge_count;
	if (work->opcode > OPCODE_SEND)
		*wv_qp_operand(queue->qp, request) = work->operand;
	queue->posted++;

	if (unlikely(queue->flushed)) {
		wv_queue_flush(queue);
	} else if (unlikely(work->sge_count > queue->max_sges)) {
		/* Inline, and in more pieces than the device takes. */
		save(queue, position, work);
		wv_queue_resume(queue);
	} else if (queue->issue && queue->issued == position &&
		   queue->issue(queue->qp, request, work->sges)) {
		queue->issued = position + 1;
	} else {
		save(queue, position, work);
	}
	return CAUSE_OK;
}

static hot_inline enum wv_cause post(struct wv_qp *qp, struct wv_queue *queue,
				     const struct wv_work *work)
{
	uint32_t size;
	enum wv_cause cause =
		wv_work_measure(work, qp->device, queue->max_sges, qp->inline_size, &size);

	if (unlikely(cause))
		return cause;
	wv_qp_lock(qp, NULL);
	if (likely(queue == &qp->receives || qp->accepts_sends || qp->failed))
		cause = enqueue(queue, work, size);
	else
		cause = CAUSE_NOT_CONNECTED;
	wv_qp_unlock(qp);
	return cause;
}

/* Nearly all lists have one element. Told so, the compiler makes a copy with no loops. */
static hot_inline enum wv_cause post_any(struct wv_qp *qp, struct wv_queue *queue,
					 const struct wv_work *work)
{
	struct wv_work single = *work;

	single.sge_count = 1;
	return likely(work->sge_count == 1) ? post(qp, queue, &single) : post(qp, queue, work);
}

enum wv_cause wv_qp_post_send(struct wv_qp *qp, const struct wv_work *work)
{
	return post_any(qp, &qp->sends, work);
}

enum wv_cause wv_qp_post_receive(struct wv_qp *qp, const struct wv_work *work)
{
	return unlikely(qp->srq) ? CAUSE_INVALID_STATE : post_any(qp, &qp->receives, work);
}

void wv_queue_resume(struct wv_queue *queue)
{
	for (uint32_t position = queue->issued;
	     queue->issue && position != queue->posted &&
	     queue->issue(queue->qp, wv_queue_request(queue, position),
			  wv_queue_sges(queue, position));)
		queue->issued = ++position;
}

void wv_queue_flush(struct wv_queue *queue)
{
	queue->issue = NULL;
	queue->flushed = true;
	while (queue->completed != queue->posted)
		wv_queue_complete(queue, CAUSE_FLUSHED, 0, false);
}

void wv_qp_fail(struct wv_qp *qp)
{
	qp->failed = true;
	wv_queue_flush(&qp->sends);
	wv_queue_flush(&qp->receives);
}

void wv_qp_flush(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	qp->flushes_under_way++;
	wv_qp_unlock(qp);

	qp->device->transport->flush_qp(qp);

	wv_qp_lock(qp, NULL);
	qp->flushes_under_way--;
	wv_qp_unlock(qp);
}

void wv_qp_accept_sends(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	qp->accepts_sends = true;
	wv_qp_unlock(qp);
}

bool wv_qp_has_failed(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	const bool failed = qp->failed;
	wv_qp_unlock(qp);
	return failed;
}
