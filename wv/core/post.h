/* Posting to a QP. It is inline, so that each method gets a copy made for its own opcode. */
#ifndef WV_CORE_POST_H
#define WV_CORE_POST_H

#include "wv/core/qp.h"

void wv_save_inline(struct wv_request *request, const struct wv_sge *sges, uint32_t count,
		    struct wv_sge *saved);

/* Copies what the caller may change once the post returns. */
static hot_inline void wv_post_save(struct wv_queue *queue, uint32_t position,
				    const struct wv_work *work)
{
	struct wv_sge *saved = wv_queue_sges(queue, position);

	if (unlikely(work->flags & REQUEST_INLINE))
		wv_save_inline(wv_queue_request(queue, position), work->sges, work->sge_count,
			       saved);
	else
		wv_sges_copy(saved, work->sges, work->sge_count);
}

static hot_inline enum wv_cause wv_post_enqueue(struct wv_queue *queue, const struct wv_work *work,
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
	if (work->opcode > OPCODE_SEND || (work->flags & REQUEST_MARKS))
		*wv_qp_operand(queue->qp, request) = work->operand;
	queue->posted++;

	if (unlikely(queue->flushed)) {
		wv_queue_flush(queue);
	} else if (unlikely(work->sge_count > queue->max_sges)) {
		/* Inline, and in more pieces than the device takes. */
		wv_post_save(queue, position, work);
		wv_queue_resume(queue);
	} else if (queue->issue && queue->issued == position &&
		   queue->issue(queue->qp, request, work->sges)) {
		queue->issued = position + 1;
	} else {
		wv_post_save(queue, position, work);
	}
	return CAUSE_OK;
}

static hot_inline enum wv_cause wv_post_checked(struct wv_qp *qp, struct wv_queue *queue,
						const struct wv_work *work)
{
	uint32_t size;
	enum wv_cause cause =
		wv_work_measure(work, qp->device, queue->max_sges, qp->inline_size, &size);

	if (unlikely(cause))
		return cause;
	wv_qp_lock(qp, NULL);
	if (likely(queue->is_open))
		cause = wv_post_enqueue(queue, work, size);
	else
		cause = CAUSE_NOT_CONNECTED;
	wv_qp_unlock(qp);
	return cause;
}

/* Nearly all lists have one element. Told so, the compiler makes a copy with no loops. */
static hot_inline enum wv_cause wv_post(struct wv_qp *qp, struct wv_queue *queue,
					const struct wv_work *work)
{
	struct wv_work single = *work;

	single.sge_count = 1;
	return likely(work->sge_count == 1) ? wv_post_checked(qp, queue, &single)
					    : wv_post_checked(qp, queue, work);
}

static hot_inline enum wv_cause wv_qp_post_send(struct wv_qp *qp, const struct wv_work *work)
{
	return wv_post(qp, &qp->sends, work);
}

/* Out of line, for all but the commonest. Also checks what atomics and datagrams need. */
enum wv_cause wv_qp_post_any(struct wv_qp *qp, const struct wv_work *work);

static hot_inline enum wv_cause wv_qp_post_receive(struct wv_qp *qp, const struct wv_work *work)
{
	return unlikely(qp->srq) ? CAUSE_INVALID_STATE : wv_post(qp, &qp->receives, work);
}

#endif
