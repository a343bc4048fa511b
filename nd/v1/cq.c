/* INDCompletionQueue, which converts the core's results to v1's ND_RESULT. */
#include "nd/v1/v1.h"

#define POLL_BATCH 32

ND1_DEFINE_OVERLAPPED(cq, INDCompletionQueue)

static struct nd1_cq *to_cq(INDCompletionQueue *iface)
{
	return (struct nd1_cq *)iface;
}

static HRESULT cq_CancelOverlappedRequests(INDCompletionQueue *iface)
{
	return COM_VOID_METHOD(iface, wv_cq_cancel(to_cq(iface)->core));
}

static HRESULT cq_Resize(INDCompletionQueue *iface, SIZE_T depth)
{
	return COM_METHOD(iface,
			  nd1_statuses[wv_cq_resize(to_cq(iface)->core, saturate_u32(depth))]);
}

static HRESULT cq_notify(INDCompletionQueue *iface, DWORD type, OVERLAPPED *overlapped)
{
	const struct nd1_cq *cq = to_cq(iface);
	struct ov_call call;

	if (!nd_notify_type(type))
		return ND_INVALID_PARAMETER;

	const HRESULT status = nd1_call_begin(&call, cq->base.adapter, overlapped);
	if (status != ND_SUCCESS)
		return status;
	return ov_call_end(
		&call, nd1_statuses[wv_cq_notify(cq->core, nd_notify_type(type), call.request)]);
}

static HRESULT cq_Notify(INDCompletionQueue *iface, DWORD type, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, cq_notify(iface, type, overlapped));
}

/* A v1 request's context is the program's own ND_RESULT, which GetResults returns (DT-43). */
static ND_RESULT *fill_result(const struct wv_result *result)
{
	ND_RESULT *own = result->context;

	own->Status = result->status;
	own->BytesTransferred = wv_result_size(result);
	return own;
}

static SIZE_T cq_GetResults(INDCompletionQueue *iface, ND_RESULT **results, SIZE_T capacity)
{
	struct wv_result batch[POLL_BATCH];
	SIZE_T total = 0;

	if (com_object_refuses(iface, __func__))
		return 0;
	while (results && total < capacity) {
		const uint32_t count = wv_cq_poll(to_cq(iface)->core, batch,
						  (uint32_t)MIN(capacity - total, POLL_BATCH));

		for (uint32_t i = 0; i < count; i++)
			results[total++] = fill_result(&batch[i]);
		if (count < POLL_BATCH)
			break;
	}
	return total;
}

static const INDCompletionQueueVtbl cq_vtbl = {
	COM_OVERLAPPED_SLOTS(cq),
	.Resize = cq_Resize,
	.Notify = cq_Notify,
	.GetResults = cq_GetResults,
};

static void cq_destroy(struct com_object *com)
{
	struct wv_cq *core = ((struct nd1_cq *)com)->core;

	if (core) {
		wv_cq_cancel(core);
		wv_cq_put(core);
	}
	nd1_object_destroy(com);
}

const struct com_class nd1_cq_class = {
	.vtbl = &cq_vtbl,
	.name = "INDCompletionQueue",
	.iid = &IID_INDCompletionQueue,
	.base_iids = { &IID_INDOverlapped },
	.size = sizeof(struct nd1_cq),
	.destroy = cq_destroy,
};

HRESULT nd1_cq_create(struct nd1_adapter *adapter, SIZE_T depth, INDCompletionQueue **out)
{
	struct nd1_object *object;
	const HRESULT status = nd1_object_create(&nd1_cq_class, adapter, out, &object);

	if (status != ND_SUCCESS)
		return status;

	const enum wv_cause cause =
		wv_cq_create(adapter->memory.pd->device, saturate_u32(depth), WV_ANY_PROCESSOR,
			     nd1_statuses, &((struct nd1_cq *)object)->core);
	return com_object_publish(object, out, nd1_statuses[cause]);
}
