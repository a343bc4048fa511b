/* Carries out a peer's requests on a QP, whichever link brings them. */
#include "wv/soft/common/responder.h"

#include "compat/util/clock.h"
#include "wv/core/common/settings.h"
#include "wv/core/objects/traffic.h"
#include "wv/soft/common/mr.h"
#include "wv/soft/common/payload.h"
#include "wv/soft/common/soft.h"

static bool resume_with_receive(struct wv_qp *base, struct wv_request *request,
				const struct wv_sge *sges)
{
	struct soft_qp *qp = to_soft_qp(base);

	base->receives.issue = NULL;
	qp->rnr_deadline = 0;
	wv_queue_keep_sges(&base->receives, request, sges);
	if (qp->link)
		qp->link->ops->progress(qp, true);
	return true;
}

static bool draw_srq_receive(struct soft_qp *qp)
{
	if (!wv_srq_take_receive(&qp->base))
		return false;
	atomic_store_explicit(&qp->rnr_deadline, 0, memory_order_relaxed);
	return true;
}

enum soft_readiness soft_await_receive(struct soft_qp *qp)
{
	const uint32_t timeout_ms = qp->base.rnr_timeout_ms;

	assert_spin_held(&qp->base.lock);
	if (qp->base.srq && draw_srq_receive(qp))
		return SOFT_READY;
	wv_qp_count_receive_wait(&qp->base);
	if (timeout_ms != WV_NO_TIMEOUT) {
		const uint64_t now = monotonic_ns();

		if (!qp->rnr_deadline)
			qp->rnr_deadline = now + timeout_ms * NS_PER_MS;
		if (now >= qp->rnr_deadline) {
			qp->rnr_deadline = 0;
			return SOFT_NO_RECEIVE;
		}
	}
	if (!qp->base.srq)
		qp->base.receives.issue = resume_with_receive;
	return SOFT_WAIT;
}

enum wv_cause soft_finish_receive(struct soft_qp *qp, uint32_t size,
				  const struct soft_message_attr *attr)
{
	struct wv_binding *binding = NULL;
	const struct wv_result_ext ext = {
		.immediate = attr->immediate,
		.flags = RESULT_EXT_PRESENT | RESULT_EXT_IMMEDIATE |
			 (attr->is_write ? RESULT_EXT_WRITTEN : 0),
	};

	assert_spin_held(&qp->base.lock);
	if (attr->invalidates) {
		binding = wv_binding_find(&qp->base, attr->key);
		if (!binding)
			return CAUSE_WINDOW_NOT_BOUND;
		soft_disable_window(binding);
	}
	wv_queue_complete_with(&qp->base.receives, CAUSE_OK, size, attr->is_solicited,
			       attr->has_immediate ? &ext : NULL);
	if (binding)
		wv_binding_revoke(binding);
	return CAUSE_OK;
}

enum wv_cause soft_do_atomic(struct soft_qp *qp, enum wv_opcode opcode,
			     const union wv_operand *operand, uint64_t *original)
{
	uint64_t *word = (uint64_t *)(uintptr_t)operand->remote.address;
	const struct wv_sge range = { word, WV_ATOMIC_SIZE, operand->remote.key };

	assert_spin_held(&qp->base.lock);
	if (operand->remote.address % WV_ATOMIC_SIZE)
		return CAUSE_INVALID_PARAMETER;
	if (!key_allows(&qp->keys[KEYS_REMOTE_ATOMIC], &range))
		return CAUSE_REMOTE_ACCESS;
	/* The kernel has no atomic operation on 64 bits to offer, so it only checks the page. */
	if (payload_is_checked() && !checked_populate(word, WV_ATOMIC_SIZE, true)) {
		payload_explain_fault();
		return CAUSE_REMOTE_ACCESS;
	}
	*original = operand->remote.operand;
	if (opcode == OPCODE_FETCH_ADD)
		*original = __atomic_fetch_add(word, operand->remote.operand, __ATOMIC_SEQ_CST);
	else
		__atomic_compare_exchange_n(word, original, operand->remote.swap, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	return CAUSE_OK;
}
