/* A QP's states, and the Modify and Query with which a program manages them (WV-15 to WV-17). */
#include "wv/core/objects/qp_state.h"

#include "wv/core/loop/lock.h"
#include "wv/core/objects/traffic.h"
#include "wv/core/objects/withhold.h"
#include "wv/core/transport.h"

WV_QP_STATE wv_qp_state(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	const WV_QP_STATE state = qp->failed ? WvQpStateError : qp->state;
	wv_qp_unlock(qp);
	return state;
}

void wv_qp_set_state(struct wv_qp *qp, WV_QP_STATE state)
{
	wv_qp_lock(qp, NULL);
	qp->state = state;
	qp->receives.is_open = true;
	qp->sends.is_open |= state == WvQpStateRts;
	wv_qp_unlock(qp);
}

static void reopen_queue(struct wv_queue *queue)
{
	/* Otherwise, reading an old result would take back the slots that are freed here. */
	wv_cq_forget(queue->cq, queue);
	wv_queue_release(queue, queue->posted);
	queue->is_open = false;
	queue->flushed = false;
}

static enum wv_cause reset_to_new(struct wv_qp *qp)
{
	if (!qp->device->limits.resets_qps)
		return wv_qp_state(qp) == WvQpStateReset ? CAUSE_OK : CAUSE_NOT_SUPPORTED;
	wv_qp_drop_requests(qp);
	if (qp->endpoint)
		qp->abort_endpoint(qp->endpoint);
	qp->resets++;

	const enum wv_cause cause = qp->device->transport->reset_qp(qp);
	wv_qp_lock(qp, NULL);
	qp->is_resetting = false;
	if (!cause) {
		wv_qp_forget_withheld(qp);
		reopen_queue(&qp->sends);
		reopen_queue(&qp->receives);
		wv_qp_clear_traffic(qp);
		qp->state = WvQpStateReset;
		qp->failed = false;
		qp->has_error = false;
		qp->is_drained = false;
	}
	wv_qp_unlock(qp);
	return cause;
}

static bool is_legal(const struct wv_qp *qp, WV_QP_STATE from, WV_QP_STATE to)
{
	if (from > WvQpStateRts || to > WvQpStateRts)
		return false;
	if (to == from)
		return to != WvQpStateRtr;
	/* If an endpoint is using the QP, only that endpoint moves it beyond Init. */
	return to == from + 1 && (to == WvQpStateInit || !qp->endpoint);
}

static bool would_grow(const struct wv_qp *qp, const WV_QP_ATTRIBUTES *wanted)
{
	return wanted->SendDepth > qp->sends.depth || wanted->SendSge > qp->sends.max_sges ||
	       wanted->MaxInlineSend > qp->inline_size ||
	       (!qp->srq && (wanted->ReceiveDepth > qp->receives.depth ||
			     wanted->ReceiveSge > qp->receives.max_sges));
}

static enum wv_cause apply_attributes(struct wv_qp *qp, const WV_QP_ATTRIBUTES *given,
				      uint32_t options)
{
	const WV_QP_STATE from = wv_qp_state(qp);
	WV_QP_ATTRIBUTES attributes = *given;

	if ((options & WV_QP_ATTR_CAPABILITIES) && would_grow(qp, given))
		return CAUSE_NOT_SUPPORTED;
	/* Reset is 0, so a caller that changes only other attributes also leaves it in QpState. */
	const bool stays =
		options && !(options & WV_QP_ATTR_STATE) && attributes.QpState == WvQpStateReset;
	if (stays)
		attributes.QpState = from;
	if (attributes.QpState == WvQpStateReset)
		return stays ? CAUSE_OK : reset_to_new(qp);
	if (attributes.QpState == WvQpStateError) {
		wv_qp_flush(qp);
		return CAUSE_OK;
	}
	if (!is_legal(qp, from, attributes.QpState))
		return CAUSE_ILLEGAL_TRANSITION;
	if (attributes.QpState != from && from != WvQpStateReset &&
	    !qp->device->limits.allows_manual_connect)
		return CAUSE_NOT_SUPPORTED;

	const uint8_t port = attributes.AddressVector.PortNumber;
	if ((from == WvQpStateReset || (options & WV_QP_ATTR_PORT_NUMBER)) &&
	    (!port || port > qp->device->limits.ports))
		return CAUSE_NO_SUCH_PORT;

	const enum wv_cause cause =
		qp->device->transport->modify_qp(qp, from, &attributes, options);
	if (cause)
		return cause;
	if (attributes.QpState == WvQpStateRtr)
		qp->inbound_reads = (uint32_t)MIN(attributes.ResponderResources,
						  qp->device->limits.inbound_reads);
	if (from == WvQpStateRtr)
		qp->outbound_reads =
			(uint32_t)MIN(attributes.InitiatorDepth, qp->device->limits.outbound_reads);
	wv_qp_set_state(qp, attributes.QpState);
	return CAUSE_OK;
}

enum wv_cause wv_qp_modify(struct wv_qp *qp, const WV_QP_ATTRIBUTES *attributes, uint32_t options)
{
	wv_control_lock();
	const enum wv_cause cause = wv_device_is_removed(qp->device)
					    ? CAUSE_DEVICE_REMOVED
					    : apply_attributes(qp, attributes, options);
	wv_control_unlock();
	wv_qp_await_memory(qp);
	return cause;
}

enum wv_cause wv_qp_query(struct wv_qp *qp, WV_QP_ATTRIBUTES *attributes)
{
	enum wv_cause cause = CAUSE_DEVICE_REMOVED;

	wv_control_lock();
	*attributes = (WV_QP_ATTRIBUTES){
		.SendDepth = qp->sends.depth,
		.SendSge = qp->sends.max_sges,
		.ReceiveDepth = qp->srq ? 0 : qp->receives.depth,
		.ReceiveSge = qp->srq ? 0 : qp->receives.max_sges,
		.MaxInlineSend = qp->inline_size,
		.InitiatorDepth = qp->outbound_reads,
		.ResponderResources = qp->inbound_reads,
		.QpType = qp->type,
		.ApmState = WvApmMigrated,
	};
	if (!wv_device_is_removed(qp->device))
		cause = qp->device->transport->query_qp(qp, attributes);
	attributes->QpState = wv_qp_state(qp);
	attributes->CurrentQpState = attributes->QpState;
	wv_control_unlock();
	return cause;
}
