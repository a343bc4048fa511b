/* IWVSharedReceiveQueue, on top of the core's SRQ. */
#include "wv/api/api.h"
#include "wv/api/qp.h"

static struct wv_srq *core_of(void *iface)
{
	return ((struct api_srq *)iface)->core;
}

static void srq_cancel(struct com_object *com)
{
	if (core_of(com))
		wv_srq_complete_waiters(core_of(com), CAUSE_CANCELLED);
}

API_DEFINE_OVERLAPPED(srq, IWVSharedReceiveQueue, srq_cancel)

static HRESULT srq_query(IWVSharedReceiveQueue *iface, SIZE_T *depth, SIZE_T *sges, SIZE_T *limit)
{
	const struct wv_srq_attr attr = wv_srq_query(core_of(iface));

	if (!depth || !sges || !limit)
		return WV_INVALID_PARAMETER;
	*depth = attr.depth;
	*sges = attr.sges;
	*limit = attr.threshold;
	return WV_SUCCESS;
}

static HRESULT srq_Query(IWVSharedReceiveQueue *iface, SIZE_T *depth, SIZE_T *sges, SIZE_T *limit)
{
	return COM_METHOD(iface, srq_query(iface, depth, sges, limit));
}

static HRESULT srq_Modify(IWVSharedReceiveQueue *iface, SIZE_T depth, SIZE_T limit)
{
	const uint32_t threshold = saturate_u32(limit);

	return COM_METHOD(
		iface,
		api_statuses[wv_srq_modify(core_of(iface), saturate_u32(depth), &threshold)]);
}

static hot_inline HRESULT srq_post_receive(IWVSharedReceiveQueue *iface, UINT64 id, WV_SGE *sges,
					   SIZE_T count)
{
	const struct wv_work work = api_work(OPCODE_RECEIVE, id, sges, count);

	if (unlikely(!sges && count))
		return WV_INVALID_PARAMETER;
	return api_statuses[wv_srq_post(core_of(iface), &work)];
}

static HRESULT srq_PostReceive(IWVSharedReceiveQueue *iface, UINT64 id, WV_SGE *sges, SIZE_T count)
{
	return COM_POST(iface, srq_post_receive(iface, id, sges, count));
}

static HRESULT srq_notify(IWVSharedReceiveQueue *iface, OVERLAPPED *overlapped)
{
	struct ov_call call;
	const HRESULT status = api_call_begin(&call, iface, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return api_call_end(&call, wv_srq_notify(core_of(iface), call.request));
}

static HRESULT srq_Notify(IWVSharedReceiveQueue *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, srq_notify(iface, overlapped));
}

static const IWVSharedReceiveQueueVtbl srq_vtbl = {
	COM_OVERLAPPED_SLOTS(srq),	.Query = srq_Query,   .Modify = srq_Modify,
	.PostReceive = srq_PostReceive, .Notify = srq_Notify,
};

static void srq_destroy(struct com_object *com)
{
	/*
	 * Cancel again: since the last Release, a QP's Query may have handed the SRQ out with no
	 * reference (WV-17).
	 */
	srq_cancel(com);
	if (core_of(com))
		wv_srq_put(core_of(com));
	api_object_destroy(com);
}

const struct com_class api_srq_class = {
	.vtbl = &srq_vtbl,
	.name = "IWVSharedReceiveQueue",
	.iid = &IID_IWVSharedReceiveQueue,
	.base_iids = { &IID_IWVOverlapped },
	.size = sizeof(struct api_srq),
	.cancel = srq_cancel,
	.destroy = srq_destroy,
};

HRESULT api_srq_create(struct api_pd *pd, struct wv_srq_attr attr, IWVSharedReceiveQueue **out)
{
	struct api_object *object;
	const HRESULT status = api_object_create(&api_srq_class, pd, out, &object);

	if (status != WV_SUCCESS)
		return status;
	return com_object_publish(object, out,
				  api_statuses[wv_srq_create(pd->memory.pd, &attr, api_statuses,
							     &((struct api_srq *)object)->core)]);
}
