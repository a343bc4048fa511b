/* IND2CompletionQueue, whose polls write straight into the program's array. */
#include "nd/v2/v2.h"

#include <limits.h>
#include <sched.h>

#define SAME_PLACE(own, core) (offsetof(ND2_RESULT, own) == offsetof(struct wv_result, core))

_Static_assert(sizeof(ND2_RESULT) == sizeof(struct wv_result) && SAME_PLACE(Status, status) &&
		       SAME_PLACE(BytesTransferred, bytes) &&
		       SAME_PLACE(QueuePairContext, qp_context) &&
		       SAME_PLACE(RequestContext, context) && SAME_PLACE(RequestType, opcode),
	       "the core writes results as they are");

ND2_DEFINE_OVERLAPPED(cq, IND2CompletionQueue)

static struct nd2_cq *to_cq(IND2CompletionQueue *iface)
{
	return (struct nd2_cq *)iface;
}

static HRESULT cq_CancelOverlappedRequests(IND2CompletionQueue *iface)
{
	return COM_VOID_METHOD(iface, wv_cq_cancel(to_cq(iface)->core));
}

HRESULT nd2_notify_affinity(USHORT *group, KAFFINITY *affinity)
{
	KAFFINITY mask = 0;
	cpu_set_t allowed;

	if (!group || !affinity)
		return ND_INVALID_PARAMETER;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return ND_NOT_SUPPORTED;
	for (size_t cpu = 0; cpu < sizeof(mask) * CHAR_BIT; cpu++)
		mask |= (KAFFINITY)(CPU_ISSET(cpu, &allowed) != 0) << cpu;
	if (!mask)
		return ND_NOT_SUPPORTED;
	*group = 0;
	*affinity = mask;
	return ND_SUCCESS;
}

static HRESULT cq_GetNotifyAffinity(IND2CompletionQueue *iface, USHORT *group, KAFFINITY *affinity)
{
	return COM_METHOD(iface, nd2_notify_affinity(group, affinity));
}

static HRESULT cq_Resize(IND2CompletionQueue *iface, ULONG depth)
{
	return COM_METHOD(iface, nd2_statuses[wv_cq_resize(to_cq(iface)->core, depth)]);
}

static HRESULT cq_notify(IND2CompletionQueue *iface, ULONG type, OVERLAPPED *overlapped)
{
	const struct nd2_cq *cq = to_cq(iface);
	struct ov_request *request;

	if (!nd_notify_type(type))
		return ND_INVALID_PARAMETER;

	const HRESULT status = ov_request_create(cq->base.file, overlapped, &request);
	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(request, wv_cq_notify(cq->core, nd_notify_type(type), request));
}

static HRESULT cq_Notify(IND2CompletionQueue *iface, ULONG type, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, cq_notify(iface, type, overlapped));
}

static ULONG cq_GetResults(IND2CompletionQueue *iface, ND2_RESULT *results, ULONG capacity)
{
	if (!results || com_object_refuses(iface, __func__))
		return 0;
	return wv_cq_poll(to_cq(iface)->core, (struct wv_result *)results, capacity);
}

static const IND2CompletionQueueVtbl cq_vtbl = {
	COM_OVERLAPPED_SLOTS(cq),    .GetNotifyAffinity = cq_GetNotifyAffinity,
	.Resize = cq_Resize,	     .Notify = cq_Notify,
	.GetResults = cq_GetResults,
};

static void cq_destroy(struct com_object *com)
{
	const struct nd2_cq *cq = (struct nd2_cq *)com;

	if (cq->core) {
		wv_cq_cancel(cq->core);
		wv_cq_put(cq->core);
	}
	nd2_object_destroy(com);
}

const struct com_class nd2_cq_class = {
	.vtbl = &cq_vtbl,
	.name = "IND2CompletionQueue",
	.iid = &IID_IND2CompletionQueue,
	.base_iids = { &IID_IND2Overlapped },
	.size = sizeof(struct nd2_cq),
	.destroy = cq_destroy,
};

HRESULT nd2_cq_create(const struct nd2_create_args *create, ULONG depth,
		      struct wv_affinity affinity)
{
	struct wv_device *device = create->pd->device;
	struct nd2_object *object;
	HRESULT status = nd2_object_create(&nd2_cq_class, create, &object);

	if (status != ND_SUCCESS)
		return status;

	const enum wv_cause cause = wv_cq_create(device, depth, affinity, nd2_statuses,
						 &((struct nd2_cq *)object)->core);
	status = cause == CAUSE_INVALID_PARAMETER ? ND_INVALID_PARAMETER_3 : nd2_statuses[cause];
	return com_object_publish(object, create->out, status);
}
