/* The general path for posting, and the fast path for receives that wait in the core. */
#include "wv/core/objects/post.h"

#include "compat/debug/trace.h"
#include "wv/core/debug/explain.h"

#include <string.h>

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
static void save_sges(struct wv_queue *queue, uint32_t position, const struct wv_work *work)
{
	struct wv_sge *saved = wv_queue_sges(queue, position);

	if (work->flags & REQUEST_INLINE)
		save_inline(wv_queue_request(queue, position), work->sges, work->sge_count, saved);
	else
		wv_sges_copy(saved, work->sges, work->sge_count);
}

static hot_inline enum wv_cause enqueue_request(struct wv_queue *queue, const struct wv_work *work,
						uint32_t size)
{
	const uint32_t position = queue->posted;

	if (unlikely(!queue->is_open))
		return CAUSE_NOT_CONNECTED;
	if (unlikely(!wv_queue_has_room(queue)))
		return CAUSE_QUEUE_FULL;

	struct wv_request *request =
		wv_queue_add(queue, work->context, size, wv_opcode_flags(work->opcode, work->flags),
			     work->sge_count);
	if (work->opcode > OPCODE_SEND || (work->flags & REQUEST_IMM_OR_INV))
		*wv_qp_operand(queue->qp, request) = work->operand;

	if (unlikely(queue->flushed)) {
		wv_queue_flush(queue);
	} else if (unlikely(work->sge_count > queue->max_sges)) {
		/*
		 * The request is inline, with more SGEs than the device takes. Saving joins them.
		 */
		save_sges(queue, position, work);
		wv_queue_resume(queue);
	} else if (queue->issue && queue->issued == position &&
		   queue->issue(queue->qp, request, work->sges)) {
		queue->issued = position + 1;
	} else {
		save_sges(queue, position, work);
	}
	return CAUSE_OK;
}

static struct wv_queue *queue_for(struct wv_qp *qp, uint32_t opcode)
{
	return opcode == OPCODE_RECEIVE ? &qp->receives : &qp->sends;
}

static hot_inline enum wv_cause post_and_unlock(struct wv_qp *qp, const struct wv_work *work)
{
	struct wv_queue *queue = queue_for(qp, work->opcode);
	enum wv_cause cause = CAUSE_INVALID_STATE;
	uint32_t size = 0;

	qp->poll_ctx = NULL;
	if (likely(work->opcode != OPCODE_RECEIVE || !qp->srq))
		cause = wv_work_measure(work, qp->device, queue->max_sges, qp->inline_size, &size);
	if (likely(!cause))
		cause = enqueue_request(queue, work, size);
	if (unlikely(cause))
		wv_explain_post(queue, work, cause);
	wv_qp_unlock(qp);
	return cause;
}

static enum wv_cause check_unusual(const struct wv_qp *qp, const struct wv_work *work)
{
	const bool is_atomic = wv_opcode_is_atomic(work->opcode);
	uint32_t size;

	if (qp->type == WvQpTypeUc && wv_opcode_has_response(work->opcode))
		return CAUSE_NOT_SUPPORTED;
	if ((is_atomic && !qp->device->limits.has_atomics) ||
	    ((work->flags & REQUEST_IMMEDIATE) && !qp->device->limits.has_immediates) ||
	    ((work->flags & REQUEST_INVALIDATE) && !qp->device->limits.has_remote_invalidation))
		return CAUSE_NOT_SUPPORTED;
	if (is_atomic && (work->sge_count != 1 || work->sges[0].size != WV_ATOMIC_SIZE ||
			  work->operand.remote.address % WV_ATOMIC_SIZE))
		return EXPLAINED(CAUSE_INVALID_PARAMETER,
				 "an atomic takes one SGE of 8 bytes, and an aligned target");
	/*
	 * Some devices drop a datagram that exceeds the MTU, and report success. Before Init the QP
	 * has no MTU, but cannot send either.
	 */
	if (work->opcode == OPCODE_DATAGRAM && qp->datagram_size &&
	    !wv_work_measure(work, qp->device, qp->sends.max_sges, qp->inline_size, &size) &&
	    size > qp->datagram_size)
		return EXPLAINED(CAUSE_TRANSFER_TOO_LONG, "%u bytes do not fit the port's MTU",
				 size);
	return CAUSE_OK;
}

enum wv_cause wv_qp_post(struct wv_qp *qp, const struct wv_work *work)
{
	const enum wv_cause cause = check_unusual(qp, work);

	if (cause)
		return cause;
	spin_lock(&qp->lock);
	return post_and_unlock(qp, work);
}

out_of_line HRESULT wv_post_general(struct wv_qp *qp, void *context, const struct wv_sge *sge,
				    uint32_t opcode_flags, uint64_t address, uint32_t key)
{
	const HRESULT *statuses = qp->sends.cq->statuses;
	const struct wv_work work = { .context = context,
				      .sges = sge,
				      .sge_count = 1,
				      .opcode = (uint8_t)(opcode_flags >> 8),
				      .flags = (uint8_t)opcode_flags,
				      .operand.remote = { .address = address, .key = key } };

	assert_spin_held(&qp->lock);
	return statuses[post_and_unlock(qp, &work)];
}

HRESULT wv_post_receive_fast(struct wv_qp *qp, void *context, const struct wv_sge *sge,
			     uint32_t opcode_flags, uint64_t address, uint32_t key)
{
	struct wv_queue *queue = &qp->receives;

	assert_spin_held(&qp->lock);
	(void)opcode_flags, (void)address, (void)key;
	if (unlikely(queue->issue || !queue->is_open || queue->flushed ||
		     !wv_queue_has_room(queue) || sge->size > qp->transfer_size))
		return wv_post_general(qp, context, sge, wv_opcode_flags(OPCODE_RECEIVE, 0), 0, 0);
	wv_sges_copy(wv_queue_sges(queue, queue->posted), sge, 1);
	wv_queue_add(queue, context, sge->size, wv_opcode_flags(OPCODE_RECEIVE, 0), 1);
	spin_unlock(&qp->lock);
	return 0;
}

out_of_line HRESULT wv_post_contended(struct wv_qp *qp, void *context, const struct wv_sge *sge,
				      uint32_t opcode_flags, uint64_t address, uint32_t key)
{
	spin_lock_unbiased(&qp->lock);
	return queue_for(qp, opcode_flags >> 8)
		->post_fast(qp, context, sge, opcode_flags, address, key);
}
