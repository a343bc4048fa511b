/* Datagram queue pairs, and the address handles that their sends name. */
#include "wv/api/api.h"
#include "wv/api/qp.h"
#include "wv/core/objects/ah.h"
#include "wv/core/objects/post.h"

#include <search.h>

struct api_ah {
	struct api_object base;
	ULONG_PTR key; /* never reused, so that a stale key finds nothing */
	void *core;
};

API_DEFINE_QUEUE_PAIR(qp, IWVDatagramQueuePair)
COM_DEFINE_IUNKNOWN(ah, IWVAddressHandle)

static int compare_ah_keys(const void *first, const void *second)
{
	const ULONG_PTR a = ((const struct api_ah *)first)->key;
	const ULONG_PTR b = ((const struct api_ah *)second)->key;

	return (a > b) - (a < b);
}

static void ah_destroy(struct com_object *com)
{
	const struct api_ah *ah = (struct api_ah *)com;
	struct api_pd *pd = (struct api_pd *)ah->base.parent;

	rwlock_write(&pd->ah_lock);
	tdelete(ah, &pd->ahs, compare_ah_keys);
	rwlock_unlock(&pd->ah_lock);
	if (ah->core)
		wv_ah_destroy(pd->memory.pd, ah->core);
	api_object_destroy(com);
}

static const IWVAddressHandleVtbl ah_vtbl = { COM_IUNKNOWN_SLOTS(ah) };

static const struct com_class ah_class = {
	.vtbl = &ah_vtbl,
	.name = "IWVAddressHandle",
	.iid = &IID_IWVAddressHandle,
	.size = sizeof(struct api_ah),
	.destroy = ah_destroy,
};

static enum wv_cause open_ah(struct api_ah *ah, struct api_pd *pd, const WV_ADDRESS_VECTOR *vector,
			     ULONG_PTR *key)
{
	static _Atomic ULONG_PTR last_key;
	const enum wv_cause cause = wv_ah_create(pd->memory.pd, vector, &ah->core);

	if (cause)
		return cause;
	ah->key = ++last_key;
	rwlock_write(&pd->ah_lock);
	const bool added = tsearch(ah, &pd->ahs, compare_ah_keys);
	rwlock_unlock(&pd->ah_lock);
	*key = ah->key;
	return added ? CAUSE_OK : CAUSE_NO_MEMORY;
}

HRESULT api_ah_create(struct api_pd *pd, const WV_ADDRESS_VECTOR *vector, IWVAddressHandle **out,
		      ULONG_PTR *key)
{
	struct api_object *object;
	const HRESULT status = api_object_create(&ah_class, pd, out, &object);

	if (status != WV_SUCCESS)
		return status;

	const enum wv_cause cause = vector && key
					    ? open_ah((struct api_ah *)object, pd, vector, key)
					    : CAUSE_INVALID_PARAMETER;
	return com_object_publish(object, out, api_statuses[cause]);
}

static HRESULT send_datagram(const struct api_qp *qp, const WV_SEND_DATAGRAM *datagram)
{
	struct api_pd *pd = (struct api_pd *)qp->base.parent;
	const struct api_ah wanted = { .key = datagram->AhKey };
	struct wv_work work =
		api_work(OPCODE_DATAGRAM, datagram->WrId, datagram->pSgl, datagram->nSge);
	HRESULT status = WV_INVALID_HANDLE;

	if ((!work.sges && work.sge_count) || (datagram->Flags & ~(DWORD)API_SEND_FLAGS))
		return WV_INVALID_PARAMETER;
	work.flags = api_request_flags(qp, datagram->Flags & ~(DWORD)WV_SEND_FENCE);
	work.operand.datagram.immediate = datagram->ImmediateData;
	work.operand.datagram.qkey = ntohl(datagram->DestinationQkey);
	work.operand.datagram.qp_number = ntohl(datagram->DestinationQpn);

	rwlock_read(&pd->ah_lock);
	const struct api_ah *const *node = tfind(&wanted, &pd->ahs, compare_ah_keys);
	if (node) {
		work.operand.datagram.ah = (*node)->core;
		status = api_statuses[wv_qp_post(qp->core, &work)];
	}
	rwlock_unlock(&pd->ah_lock);
	return status;
}

static HRESULT post_request(struct api_qp *qp, const WV_SEND_REQUEST *request)
{
	const WV_SEND_DATAGRAM datagram = {
		.WrId = request->WrId,
		.AhKey = request->Wr.Datagram.AhKey,
		.pSgl = request->pSgl,
		.nSge = request->nSge,
		.Flags = request->Flags,
		.ImmediateData = request->ImmediateData,
		.DestinationQpn = request->Wr.Datagram.DestinationQpn,
		.DestinationQkey = request->Wr.Datagram.DestinationQkey,
	};

	return request->Opcode == WvSend ? send_datagram(qp, &datagram) : WV_INVALID_PARAMETER;
}

static HRESULT qp_PostSend(IWVDatagramQueuePair *iface, WV_SEND_REQUEST *request,
			   WV_SEND_REQUEST **failed)
{
	const HRESULT status =
		COM_POST(iface, api_qp_post_chain((struct api_qp *)iface, &request, post_request));

	if (failed && status != WV_SUCCESS)
		*failed = request;
	return status;
}

/* If `sge` is NULL, Send sends an empty datagram. */
static HRESULT qp_Send(IWVDatagramQueuePair *iface, UINT64 id, ULONG_PTR ah_key, WV_SGE *sge,
		       DWORD flags, NET32 qp_number, NET32 qkey)
{
	const WV_SEND_DATAGRAM datagram = {
		id, ah_key, sge, sge != NULL, flags, 0, qp_number, qkey
	};

	return COM_POST(iface, send_datagram((struct api_qp *)iface, &datagram));
}

static HRESULT qp_SendMessage(IWVDatagramQueuePair *iface, WV_SEND_DATAGRAM *datagram)
{
	return COM_POST(iface, datagram ? send_datagram((struct api_qp *)iface, datagram)
					: WV_INVALID_PARAMETER);
}

static HRESULT set_attached(IWVDatagramQueuePair *iface, const WV_GID *gid, NET16 lid,
			    bool attached, OVERLAPPED *overlapped)
{
	struct ov_call call;

	if (!gid)
		return WV_INVALID_PARAMETER;

	const HRESULT status = api_call_begin(&call, iface, overlapped);
	if (status != WV_SUCCESS)
		return status;
	return api_call_end_inline(
		&call, wv_qp_set_attached(((struct api_qp *)iface)->core, gid, lid, attached));
}

static HRESULT qp_AttachMulticast(IWVDatagramQueuePair *iface, WV_GID *gid, NET16 lid,
				  OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, set_attached(iface, gid, lid, true, overlapped));
}

static HRESULT qp_DetachMulticast(IWVDatagramQueuePair *iface, WV_GID *gid, NET16 lid,
				  OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, set_attached(iface, gid, lid, false, overlapped));
}

static const IWVDatagramQueuePairVtbl qp_vtbl = {
	API_QUEUE_PAIR_SLOTS(qp),
	.Send = qp_Send,
	.SendMessage = qp_SendMessage,
	.AttachMulticast = qp_AttachMulticast,
	.DetachMulticast = qp_DetachMulticast,
};

const struct com_class api_datagram_qp_class = {
	.vtbl = &qp_vtbl,
	.name = "IWVDatagramQueuePair",
	.iid = &IID_IWVDatagramQueuePair,
	.base_iids = { &IID_IWVOverlapped, &IID_IWVQueuePair },
	.size = sizeof(struct api_qp),
	.destroy = api_qp_destroy,
};
