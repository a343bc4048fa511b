/* IWVConnectQueuePair. Remote addresses, keys and operands come in network order (WV-19). */
#include "wv/api/api.h"
#include "wv/api/qp.h"
#include "wv/core/objects/post.h"
#include "wv/core/objects/withhold.h"

API_DEFINE_QUEUE_PAIR(qp, IWVConnectQueuePair)

static struct api_qp *to_qp(IWVConnectQueuePair *iface)
{
	return (struct api_qp *)iface;
}

/* `meaningful` has the flags that apply to the opcode. Other known flags are ignored. */
static HRESULT post_work(const struct api_qp *qp, struct wv_work work, DWORD flags,
			 DWORD meaningful)
{
	if ((!work.sges && work.sge_count) || (flags & ~(DWORD)API_SEND_FLAGS))
		return WV_INVALID_PARAMETER;
	work.flags = api_request_flags(qp, flags & meaningful);
	return api_statuses[wv_qp_post(qp->core, &work)];
}

static struct wv_work set_remote(struct wv_work work, NET64 address, NET32 key)
{
	work.operand.remote.address = be64toh(address);
	work.operand.remote.key = ntohl(key);
	return work;
}

static out_of_line HRESULT post_any_send(const struct api_qp *qp, UINT64 id, const WV_SGE *sges,
					 SIZE_T count, DWORD flags, NET32 immediate)
{
	struct wv_work work = api_work(OPCODE_SEND, id, sges, count);

	work.operand.remote.immediate = immediate;
	return post_work(qp, work, flags, API_SEND_FLAGS);
}

static hot_inline HRESULT qp_send(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sges, SIZE_T count,
				  DWORD flags, NET32 immediate)
{
	const DWORD plain_flags = WV_SEND_SIGNALED | WV_SEND_INLINE;

	if (unlikely(!sges || count != 1 || (flags & ~plain_flags)))
		return post_any_send(to_qp(iface), id, sges, count, flags, immediate);
	return wv_qp_post_one(to_qp(iface)->core, (void *)(uintptr_t)id,
			      (const struct wv_sge *)sges, OPCODE_SEND,
			      api_request_flags(to_qp(iface), flags & plain_flags), 0, 0);
}

static HRESULT qp_Send(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sges, SIZE_T count,
		       DWORD flags, NET32 immediate)
{
	return COM_POST(iface, qp_send(iface, id, sges, count, flags, immediate));
}

static hot_inline HRESULT qp_read(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sges, SIZE_T count,
				  DWORD flags, NET64 address, NET32 key)
{
	return post_work(to_qp(iface),
			 set_remote(api_work(OPCODE_READ, id, sges, count), address, key), flags,
			 API_ORDERING_FLAGS);
}

static HRESULT qp_Read(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sges, SIZE_T count,
		       DWORD flags, NET64 address, NET32 key)
{
	return COM_POST(iface, qp_read(iface, id, sges, count, flags, address, key));
}

static hot_inline HRESULT qp_write(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sges,
				   SIZE_T count, DWORD flags, NET32 immediate, NET64 address,
				   NET32 key)
{
	struct wv_work work = set_remote(api_work(OPCODE_WRITE, id, sges, count), address, key);

	work.operand.remote.immediate = immediate;
	return post_work(to_qp(iface), work, flags,
			 flags & WV_SEND_IMMEDIATE ? API_SEND_FLAGS
						   : API_ORDERING_FLAGS | WV_SEND_INLINE);
}

static HRESULT qp_Write(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sges, SIZE_T count,
			DWORD flags, NET32 immediate, NET64 address, NET32 key)
{
	return COM_POST(iface, qp_write(iface, id, sges, count, flags, immediate, address, key));
}

static hot_inline HRESULT qp_compare_exchange(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sge,
					      DWORD flags, NET64 compare, NET64 exchange,
					      NET64 address, NET32 key)
{
	struct wv_work work = set_remote(api_work(OPCODE_COMPARE_SWAP, id, sge, 1), address, key);

	work.operand.remote.operand = be64toh(compare);
	work.operand.remote.swap = be64toh(exchange);
	return post_work(to_qp(iface), work, flags, API_ORDERING_FLAGS);
}

static HRESULT qp_CompareExchange(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sge, DWORD flags,
				  NET64 compare, NET64 exchange, NET64 address, NET32 key)
{
	return COM_POST(
		iface, qp_compare_exchange(iface, id, sge, flags, compare, exchange, address, key));
}

static hot_inline HRESULT qp_fetch_add(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sge,
				       DWORD flags, NET64 value, NET64 address, NET32 key)
{
	struct wv_work work = set_remote(api_work(OPCODE_FETCH_ADD, id, sge, 1), address, key);

	work.operand.remote.operand = be64toh(value);
	return post_work(to_qp(iface), work, flags, API_ORDERING_FLAGS);
}

static HRESULT qp_FetchAdd(IWVConnectQueuePair *iface, UINT64 id, WV_SGE *sge, DWORD flags,
			   NET64 value, NET64 address, NET32 key)
{
	return COM_POST(iface, qp_fetch_add(iface, id, sge, flags, value, address, key));
}

static HRESULT post_request(struct api_qp *qp, const WV_SEND_REQUEST *request)
{
	IWVConnectQueuePair *iface = (IWVConnectQueuePair *)qp;
	WV_SGE *only_sge = request->nSge == 1 ? request->pSgl : NULL;

	switch (request->Opcode) {
	case WvSend:
		return qp_send(iface, request->WrId, request->pSgl, request->nSge, request->Flags,
			       request->ImmediateData);
	case WvRdmaWrite:
		return qp_write(iface, request->WrId, request->pSgl, request->nSge, request->Flags,
				request->ImmediateData, request->Wr.Rdma.RemoteAddress,
				request->Wr.Rdma.Rkey);
	case WvRdmaRead:
		return qp_read(iface, request->WrId, request->pSgl, request->nSge, request->Flags,
			       request->Wr.Rdma.RemoteAddress, request->Wr.Rdma.Rkey);
	case WvCompareExchange:
		return qp_compare_exchange(iface, request->WrId, only_sge, request->Flags,
					   request->Wr.CompareExchange.Compare,
					   request->Wr.CompareExchange.Exchange,
					   request->Wr.CompareExchange.RemoteAddress,
					   request->Wr.CompareExchange.Rkey);
	case WvFetchAdd:
		return qp_fetch_add(iface, request->WrId, only_sge, request->Flags,
				    request->Wr.FetchAdd.Add, request->Wr.FetchAdd.RemoteAddress,
				    request->Wr.FetchAdd.Rkey);
	default:
		return WV_INVALID_PARAMETER;
	}
}

static HRESULT qp_PostSend(IWVConnectQueuePair *iface, WV_SEND_REQUEST *request,
			   WV_SEND_REQUEST **failed)
{
	const HRESULT status =
		COM_POST(iface, api_qp_post_chain(to_qp(iface), &request, post_request));

	if (failed && status != WV_SUCCESS)
		*failed = request;
	return status;
}

/* The region needs WV_ACCESS_MW_BIND, and only a Release closes the window (WV-10). */
static HRESULT qp_bind_memory_window(IWVConnectQueuePair *iface, IWVMemoryWindow *argument,
				     UINT64 id, UINT32 local_key, DWORD access, DWORD flags,
				     const void *buffer, SIZE_T size, NET32 *remote_key)
{
	const struct api_qp *qp = to_qp(iface);
	struct api_pd *pd = (struct api_pd *)qp->base.parent;
	struct api_window *window = api_object_argument(argument, &api_window_class, pd);
	const struct wv_window_range range = {
		.start = buffer,
		.size = size,
		.access = api_access(access) & ~(uint32_t)ACCESS_LOCAL_WRITE,
	};
	struct wv_work work = api_work(OPCODE_BIND, id, NULL, 0);

	if (!window || !remote_key || (flags & ~(DWORD)API_SEND_FLAGS))
		return WV_INVALID_PARAMETER;
	work.flags = api_request_flags(qp, flags & API_ORDERING_FLAGS);

	const enum wv_cause cause =
		wv_mr_table_bind(&pd->memory, local_key, &window->core, qp->core, range, work);
	if (!cause)
		*remote_key = htonl(window->core.key);
	return api_statuses[cause];
}

static HRESULT qp_BindMemoryWindow(IWVConnectQueuePair *iface, IWVMemoryWindow *argument, UINT64 id,
				   UINT32 local_key, DWORD access, DWORD flags, const void *buffer,
				   SIZE_T size, NET32 *remote_key)
{
	return COM_METHOD(iface, qp_bind_memory_window(iface, argument, id, local_key, access,
						       flags, buffer, size, remote_key));
}

static const IWVConnectQueuePairVtbl qp_vtbl = {
	API_QUEUE_PAIR_SLOTS(qp),
	.Send = qp_Send,
	.Read = qp_Read,
	.Write = qp_Write,
	.CompareExchange = qp_CompareExchange,
	.FetchAdd = qp_FetchAdd,
	.BindMemoryWindow = qp_BindMemoryWindow,
};

/*
 * The endpoint may keep the QP alive after the program's last Release, but the program expects the
 * postponed results now (CM-66).
 */
static void qp_cancel(struct com_object *com)
{
	struct wv_qp *core = ((struct api_qp *)com)->core;

	if (core)
		wv_qp_stop_postponing(core);
}

const struct com_class api_connect_qp_class = {
	.vtbl = &qp_vtbl,
	.name = "IWVConnectQueuePair",
	.iid = &IID_IWVConnectQueuePair,
	.base_iids = { &IID_IWVOverlapped, &IID_IWVQueuePair },
	.size = sizeof(struct api_qp),
	.cancel = qp_cancel,
	.destroy = api_qp_destroy,
};
