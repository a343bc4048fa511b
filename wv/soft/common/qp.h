/* The software device's QPs: the transport's entries, and what the links do to their requests. */
#ifndef WV_SOFT_COMMON_QP_H
#define WV_SOFT_COMMON_QP_H

#include "wv/soft/common/soft.h"

#include <netdirect/wv_types.h>

enum wv_cause soft_init_qp(struct wv_qp *base);
void soft_destroy_qp(struct wv_qp *base);
void soft_fail_qp(struct wv_qp *base);
void soft_flush_qp(struct wv_qp *base);
enum wv_cause soft_modify_qp(struct wv_qp *qp, WV_QP_STATE from, const WV_QP_ATTRIBUTES *attributes,
			     uint32_t options);
enum wv_cause soft_reset_qp(struct wv_qp *base);

/* The remaining functions fail requests or copy their data. The QP must be locked. */

void soft_qp_enter_error(struct soft_qp *qp);

/* Fails the queue's oldest request, and with it the QP (DT-26). */
void soft_fail_request(struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));

static inline bool soft_is_oldest(const struct soft_qp *qp)
{
	return qp->base.sends.completed == qp->base.sends.issued;
}

/*
 * Fails the request being issued if it is the oldest. Otherwise the request stays queued, and fails
 * when it is issued again. Always returns false.
 */
static inline bool soft_fail_in_order(struct soft_qp *qp, enum wv_cause cause)
{
	if (soft_is_oldest(qp))
		soft_fail_request(&qp->base.sends, cause);
	/* Clear this thread's saved reason, or it is logged with the next, unrelated failure. */
	trace_take_reason(NULL);
	return false;
}

/*
 * Issues a Bind or an Invalidate. The window has changed already, so the request only keeps its
 * place among the results.
 */
static inline bool soft_issue_for_window(struct soft_qp *qp, const struct wv_request *request)
{
	if (request->flags & REQUEST_NOT_BOUND)
		return soft_fail_in_order(qp, CAUSE_WINDOW_NOT_BOUND);
	if (wv_qp_operand(&qp->base, request)->binding)
		return false;
	if (soft_is_oldest(qp))
		wv_queue_complete(&qp->base.sends, CAUSE_OK, 0, false);
	return true;
}

/*
 * Copies the next part of a message, which has `remaining` bytes to go, this part included, into
 * the queue's oldest request. `offset` bytes came before.
 */
static inline enum wv_cause soft_copy_in(struct soft_qp *qp, const struct wv_queue *queue,
					 uint32_t offset, uint8_t *data, uint32_t size,
					 uint32_t remaining)
{
	if (unlikely(remaining > wv_queue_request(queue, queue->completed)->size - offset))
		return CAUSE_RECEIVE_TOO_SHORT;
	return sges_copy(&qp->keys[KEYS_LOCAL_WRITE], COPY_TO_SGES,
			 wv_queue_sges(queue, queue->completed), offset, data, size)
		       ? CAUSE_OK
		       : CAUSE_LOCAL_PROTECTION;
}

#endif
