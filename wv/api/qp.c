/* What connected and datagram queue pairs share. */
#include "wv/api/qp.h"

#include "wv/api/api.h"
#include "wv/core/objects/post.h"
#include "wv/core/objects/qp_state.h"
#include "wv/core/objects/withhold.h"

_Static_assert(sizeof(WV_SGE) == sizeof(struct wv_sge) &&
		       offsetof(WV_SGE, Length) == offsetof(struct wv_sge, size) &&
		       offsetof(WV_SGE, Lkey) == offsetof(struct wv_sge, key),
	       "lists of SGEs go to the core as they are");

/* The CQ may come from another IWVDevice than the PD, as long as both are the same device. */
static struct api_cq *cq_argument(IWVCompletionQueue *argument, const struct api_pd *pd)
{
	struct api_cq *cq = com_object_cast(argument, &api_cq_class);

	return cq && cq->core->device == pd->memory.pd->device ? cq : NULL;
}

static struct wv_queue_attr queue_attr(const struct api_cq *cq, SIZE_T depth, SIZE_T sges)
{
	return (struct wv_queue_attr){ cq ? cq->core : NULL, saturate_u32(depth),
				       saturate_u32(sges) };
}

static enum wv_cause open_core(struct api_qp *qp, struct api_pd *pd, const WV_QP_CREATE *attributes)
{
	const bool is_datagram = qp->base.com.class == &api_datagram_qp_class;

	qp->flags = attributes->QpFlags;
	qp->unsignalled = qp->flags & WV_QP_SIGNAL_SENDS ? 0 : REQUEST_SILENT;
	qp->send_cq = com_object_hold(cq_argument(attributes->pSendCq, pd));
	qp->receive_cq = com_object_hold(cq_argument(attributes->pReceiveCq, pd));
	qp->srq = com_object_hold(
		api_object_argument(attributes->pSharedReceiveQueue, &api_srq_class, pd));

	const struct wv_qp_init_attr attr = {
		.context = attributes->Context,
		.sends = queue_attr(qp->send_cq, attributes->SendDepth, attributes->SendSge),
		.receives = qp->srq ? queue_attr(qp->receive_cq, 0, 0)
				    : queue_attr(qp->receive_cq, attributes->ReceiveDepth,
						 attributes->ReceiveSge),
		.srq = qp->srq ? qp->srq->core : NULL,
		.inline_size = saturate_u32(attributes->MaxInlineSend),
		.inbound_reads = saturate_u32(attributes->ResponderResources),
		.outbound_reads = saturate_u32(attributes->InitiatorDepth),
		.type = attributes->QpType,
		.starts_in_reset = true,
	};
	const bool type_fits = is_datagram ? attr.type == WvQpTypeUd
					   : attr.type == WvQpTypeRc || attr.type == WvQpTypeUc;
	enum wv_bad_init_attr bad_attr;

	if (!type_fits || (attributes->pSharedReceiveQueue && !qp->srq))
		return CAUSE_INVALID_PARAMETER;
	return wv_qp_create(pd->memory.pd, &attr, &bad_attr, &qp->core);
}

HRESULT api_qp_create(const struct com_class *class, struct api_pd *pd,
		      const WV_QP_CREATE *attributes, void *out)
{
	struct api_object *object;
	const HRESULT status = api_object_create(class, pd, out, &object);

	if (status != WV_SUCCESS)
		return status;

	const enum wv_cause cause = attributes ? open_core((struct api_qp *)object, pd, attributes)
					       : CAUSE_INVALID_PARAMETER;
	return com_object_publish(object, out, api_statuses[cause]);
}

void api_qp_destroy(struct com_object *com)
{
	const struct api_qp *qp = (struct api_qp *)com;

	/*
	 * A window that the QP has bound keeps the core QP alive, but the QP must stop working now.
	 */
	if (qp->core && qp->core->refs > 1) {
		wv_qp_drop_requests(qp->core);
		wv_qp_await_memory(qp->core);
	}
	if (qp->core)
		wv_qp_put(qp->core);
	com_object_unhold(qp->send_cq);
	com_object_unhold(qp->receive_cq);
	com_object_unhold(qp->srq);
	api_object_destroy(com);
}

HRESULT api_qp_query(struct api_qp *qp, WV_QP_ATTRIBUTES *attributes)
{
	if (!attributes)
		return WV_INVALID_PARAMETER;

	const enum wv_cause cause = wv_qp_query(qp->core, attributes);
	attributes->pPd = (IWVProtectionDomain *)qp->base.parent;
	attributes->pSendCq = (IWVCompletionQueue *)qp->send_cq;
	attributes->pReceiveCq = (IWVCompletionQueue *)qp->receive_cq;
	attributes->pSharedReceiveQueue = (IWVSharedReceiveQueue *)qp->srq;
	attributes->QpFlags = qp->flags;
	return api_statuses[cause];
}

HRESULT api_qp_modify(struct api_qp *qp, const WV_QP_ATTRIBUTES *attributes, DWORD options,
		      OVERLAPPED *overlapped)
{
	struct ov_call call;

	if (!attributes)
		return WV_INVALID_PARAMETER;

	const HRESULT status = api_call_begin(&call, qp, overlapped);
	if (status != WV_SUCCESS)
		return status;
	return api_call_end_inline(&call, wv_qp_modify(qp->core, attributes, options));
}

static out_of_line HRESULT receive_list(const struct api_qp *qp, UINT64 id, const WV_SGE *sges,
					SIZE_T count)
{
	const struct wv_work work = api_work(OPCODE_RECEIVE, id, sges, count);

	if (unlikely(!sges && count))
		return WV_INVALID_PARAMETER;
	return api_statuses[wv_qp_post(qp->core, &work)];
}

HRESULT api_qp_receive(const struct api_qp *qp, UINT64 id, const WV_SGE *sges, SIZE_T count)
{
	if (unlikely(count != 1 || !sges))
		return receive_list(qp, id, sges, count);
	return wv_qp_post_one(qp->core, (void *)(uintptr_t)id, (const struct wv_sge *)sges,
			      OPCODE_RECEIVE, 0, 0, 0);
}

HRESULT api_qp_post_chain(struct api_qp *qp, WV_SEND_REQUEST **request,
			  HRESULT (*post)(struct api_qp *qp, const WV_SEND_REQUEST *request))
{
	HRESULT status = *request ? WV_SUCCESS : WV_INVALID_PARAMETER;

	while (*request && (status = post(qp, *request)) == WV_SUCCESS)
		*request = (*request)->pNext;
	return status;
}
