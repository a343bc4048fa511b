#include "api.h"

#define ADAPTER(site) ((IND2Adapter *)(site)->adapter)
#define CONNECTOR(end) ((IND2Connector *)(end)->connector)
#define QP(end) ((IND2QueuePair *)(end)->qp)
#define CQ(end) ((IND2CompletionQueue *)(end)->cq)

static HRESULT open_site(struct site *site)
{
	const HRESULT status = NdOpenAdapter(&IID_IND2Adapter, &site->address.any,
					     sizeof(site->address), (void **)&site->adapter);

	return status ? status : IND2Adapter_CreateOverlappedFile(ADAPTER(site), &site->file);
}

static HRESULT register_buffer(struct site *site)
{
	OVERLAPPED ov = { 0 };
	HRESULT status =
		site->memory ? ND_SUCCESS
			     : IND2Adapter_CreateMemoryRegion(ADAPTER(site), &IID_IND2MemoryRegion,
							      site->file, (void **)&site->memory);
	IND2MemoryRegion *region = (IND2MemoryRegion *)site->memory;

	if (!status)
		status = IND2MemoryRegion_Register(
			region, site->buffer, site->size,
			ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE, &ov);
	if (status != ND_PENDING)
		return status;
	site->local_key = IND2MemoryRegion_GetLocalToken(region);
	site->remote_key = IND2MemoryRegion_GetRemoteToken(region);
	return await_status(&ov);
}

static HRESULT open_listener(struct site *site, union address *local, IUnknown **listener)
{
	ULONG size = sizeof(*local);
	HRESULT status = IND2Adapter_CreateListener(ADAPTER(site), &IID_IND2Listener, site->file,
						    (void **)listener);
	IND2Listener *any_listener = (IND2Listener *)*listener;

	if (!status)
		status = IND2Listener_Bind(any_listener, &site->address.any, size);
	if (!status)
		status = IND2Listener_Listen(any_listener, 0);
	return status ? status : IND2Listener_GetLocalAddress(any_listener, &local->any, &size);
}

static HRESULT make_cq(struct end *end, uint32_t depth)
{
	return IND2Adapter_CreateCompletionQueue(ADAPTER(end->site), &IID_IND2CompletionQueue,
						 end->site->file, depth, 0, 0, (void **)&end->cq);
}

static HRESULT make_connector(struct end *end)
{
	return IND2Adapter_CreateConnector(ADAPTER(end->site), &IID_IND2Connector, end->site->file,
					   (void **)&end->connector);
}

static HRESULT make_qp(struct end *end, uint32_t depth)
{
	return IND2Adapter_CreateQueuePair(ADAPTER(end->site), &IID_IND2QueuePair, end->cq, end->cq,
					   NULL, depth, depth, 1, 1, 0, (void **)&end->qp);
}

static HRESULT make_window(struct end *end)
{
	return IND2Adapter_CreateMemoryWindow(ADAPTER(end->site), &IID_IND2MemoryWindow,
					      (void **)&end->window);
}

static HRESULT start_connect(struct end *end, const union address *to, const void *data,
			     OVERLAPPED *ov)
{
	const HRESULT status =
		IND2Connector_Bind(CONNECTOR(end), &end->site->address.any, sizeof(*to));

	if (status && status != STATUS_ADDRESS_ALREADY_ASSOCIATED)
		return status;
	return IND2Connector_Connect(CONNECTOR(end), end->qp, &to->any, sizeof(*to), API_READS,
				     API_READS, data, API_DATA_SIZE, ov);
}

static HRESULT get_request(struct end *end, IUnknown *listener, OVERLAPPED *ov)
{
	return IND2Listener_GetConnectionRequest((IND2Listener *)listener, end->connector, ov);
}

static HRESULT reply(struct end *end, OVERLAPPED *ov)
{
	return IND2Connector_Accept(CONNECTOR(end), end->qp, API_READS, API_READS, NULL, 0, ov);
}

static HRESULT complete(struct end *end, OVERLAPPED *ov)
{
	return IND2Connector_CompleteConnect(CONNECTOR(end), ov);
}

static HRESULT reject(struct end *end, const void *data)
{
	return IND2Connector_Reject(CONNECTOR(end), data, API_DATA_SIZE);
}

static HRESULT peer_data(struct end *end, void *data)
{
	const HRESULT status =
		IND2Connector_GetPrivateData(CONNECTOR(end), data, &(ULONG){ API_DATA_SIZE });

	return status == ND_BUFFER_OVERFLOW ? ND_SUCCESS : status;
}

static HRESULT watch(struct end *end, OVERLAPPED *ov)
{
	return IND2Connector_NotifyDisconnect(CONNECTOR(end), ov);
}

static HRESULT disconnect(struct end *end, OVERLAPPED *ov)
{
	return IND2Connector_Disconnect(CONNECTOR(end), ov);
}

static HRESULT bind_window(struct end *end, struct request *request)
{
	const HRESULT status =
		IND2QueuePair_Bind(QP(end), request, end->site->memory, end->window, request->start,
				   request->size, ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE);

	request->remote =
		(struct remote){ (uintptr_t)request->start,
				 IND2MemoryWindow_GetRemoteToken((IND2MemoryWindow *)end->window) };
	return status;
}

static HRESULT post(struct end *end, struct request *request)
{
	const ND2_SGE sge = { request->start, request->size, (UINT32)end->site->local_key };
	const struct remote remote = request->remote;
	const ULONG flags = request->is_silent ? ND_OP_FLAG_SILENT_SUCCESS : 0;

	switch (request->type) {
	case Nd2RequestTypeReceive:
		return IND2QueuePair_Receive(QP(end), request, &sge, 1);
	case Nd2RequestTypeSend:
		return IND2QueuePair_Send(QP(end), request, &sge, 1, flags);
	case Nd2RequestTypeRead:
		return IND2QueuePair_Read(QP(end), request, &sge, 1, remote.address, remote.key, 0);
	case Nd2RequestTypeWrite:
		return IND2QueuePair_Write(QP(end), request, &sge, 1, remote.address, remote.key,
					   flags);
	case Nd2RequestTypeBind:
		return bind_window(end, request);
	default:
		return IND2QueuePair_Invalidate(QP(end), request, end->window, 0);
	}
}

static HRESULT flush(struct end *end)
{
	return IND2QueuePair_Flush(QP(end));
}

static HRESULT notify(struct end *end, OVERLAPPED *ov)
{
	return IND2CompletionQueue_Notify(CQ(end), ND_CQ_NOTIFY_ANY, ov);
}

static struct request *take_result(struct end *end)
{
	ND2_RESULT result;

	if (!IND2CompletionQueue_GetResults(CQ(end), &result, 1))
		return NULL;

	struct request *request = result.RequestContext;
	request->result = (ND_RESULT){ result.Status, result.BytesTransferred };
	return request;
}

const struct api api_v2 = {
	.name = "v2",
	.connect_timed_out = ND_IO_TIMEOUT,
	.accept_timed_out = ND_IO_TIMEOUT,
	.could_not_establish = ND_CONNECTION_ABORTED,
	.reply_withdrawn = ND_CONNECTION_ABORTED,
	.open = open_site,
	.register_buffer = register_buffer,
	.listen = open_listener,
	.make_cq = make_cq,
	.make_connector = make_connector,
	.make_qp = make_qp,
	.make_window = make_window,
	.connect = start_connect,
	.get_request = get_request,
	.accept = reply,
	.complete = complete,
	.reject = reject,
	.peer_data = peer_data,
	.watch = watch,
	.disconnect = disconnect,
	.post = post,
	.flush = flush,
	.notify = notify,
	.poll = take_result,
};
