/* IND2SharedReceiveQueue, on top of the core's SRQ. */
#include "nd/v2/v2.h"

ND2_DEFINE_OVERLAPPED(srq, IND2SharedReceiveQueue)

static struct nd2_srq *to_srq(IND2SharedReceiveQueue *iface)
{
	return (struct nd2_srq *)iface;
}

static HRESULT srq_CancelOverlappedRequests(IND2SharedReceiveQueue *iface)
{
	return COM_VOID_METHOD(iface,
			       wv_srq_complete_waiters(to_srq(iface)->core, CAUSE_CANCELLED));
}

static HRESULT srq_GetNotifyAffinity(IND2SharedReceiveQueue *iface, USHORT *group,
				     KAFFINITY *affinity)
{
	return COM_METHOD(iface, nd2_notify_affinity(group, affinity));
}

static HRESULT srq_Modify(IND2SharedReceiveQueue *iface, ULONG depth, ULONG threshold)
{
	return COM_METHOD(iface, nd2_statuses[wv_srq_modify(to_srq(iface)->core, depth,
							    threshold ? &threshold : NULL)]);
}

static HRESULT srq_notify(IND2SharedReceiveQueue *iface, OVERLAPPED *overlapped)
{
	const struct nd2_srq *srq = to_srq(iface);
	struct ov_request *request;
	const HRESULT status = ov_request_create(srq->base.file, overlapped, &request);

	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(request, wv_srq_notify(srq->core, request));
}

static HRESULT srq_Notify(IND2SharedReceiveQueue *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, srq_notify(iface, overlapped));
}

static hot_inline HRESULT srq_receive(IND2SharedReceiveQueue *iface, void *context,
				      const ND2_SGE *sges, ULONG count)
{
	const struct wv_work work = nd2_work(OPCODE_RECEIVE, context, sges, count, 0);

	if (unlikely(!sges && count))
		return ND_INVALID_PARAMETER_2;
	return nd2_statuses[wv_srq_post(to_srq(iface)->core, &work)];
}

static HRESULT srq_Receive(IND2SharedReceiveQueue *iface, void *context, const ND2_SGE *sges,
			   ULONG count)
{
	return COM_POST(iface, srq_receive(iface, context, sges, count));
}

static const IND2SharedReceiveQueueVtbl srq_vtbl = {
	COM_OVERLAPPED_SLOTS(srq), .GetNotifyAffinity = srq_GetNotifyAffinity,
	.Modify = srq_Modify,	   .Notify = srq_Notify,
	.Receive = srq_Receive,
};

static void srq_destroy(struct com_object *com)
{
	const struct nd2_srq *srq = (struct nd2_srq *)com;

	if (srq->core) {
		wv_srq_complete_waiters(srq->core, CAUSE_CANCELLED);
		wv_srq_put(srq->core);
	}
	nd2_object_destroy(com);
}

const struct com_class nd2_srq_class = {
	.vtbl = &srq_vtbl,
	.name = "IND2SharedReceiveQueue",
	.iid = &IID_IND2SharedReceiveQueue,
	.base_iids = { &IID_IND2Overlapped },
	.size = sizeof(struct nd2_srq),
	.destroy = srq_destroy,
};

HRESULT nd2_srq_create(const struct nd2_create_args *create, struct wv_srq_attr attr)
{
	struct nd2_object *object;
	HRESULT status = nd2_object_create(&nd2_srq_class, create, &object);

	if (status != ND_SUCCESS)
		return status;

	const enum wv_cause cause =
		wv_srq_create(create->pd, &attr, nd2_statuses, &((struct nd2_srq *)object)->core);
	status = nd2_statuses[cause];
	/* The status tells a bad depth (argument 3) from a bad SGE count (argument 4) (DT-31). */
	if (cause == CAUSE_INVALID_PARAMETER)
		status = attr.depth && attr.depth <= create->pd->device->limits.advertised.srq_depth
				 ? ND_INVALID_PARAMETER_4
				 : ND_INVALID_PARAMETER_3;
	return com_object_publish(object, create->out, status);
}
