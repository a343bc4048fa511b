#include "api.h"

#include <endian.h>

#define ADAPTER(site) ((INDAdapter *)(site)->adapter)
#define CONNECTOR(end) ((INDConnector *)(end)->connector)
#define ENDPOINT(end) ((INDEndpoint *)(end)->qp)
#define CQ(end) ((INDCompletionQueue *)(end)->cq)

static HRESULT open_site(struct site *site)
{
	const HRESULT status = NdOpenV1Adapter(&site->address.any, sizeof(site->address),
					       (INDAdapter **)&site->adapter);

	site->file = status ? NULL : INDAdapter_GetFileHandle(ADAPTER(site));
	return status;
}

static HRESULT register_buffer(struct site *site)
{
	ND_MR_HANDLE handle = NULL;
	OVERLAPPED ov = { 0 };
	const HRESULT status =
		INDAdapter_RegisterMemory(ADAPTER(site), site->buffer, site->size, &ov, &handle);

	site->local_key = (uintptr_t)handle;
	return status;
}

static HRESULT open_listener(struct site *site, union address *local, IUnknown **listener)
{
	*local = site->address;
	return INDAdapter_Listen(ADAPTER(site), 0, 0, 0, &local->v4.sin_port,
				 (INDListen **)listener);
}

static HRESULT make_cq(struct end *end, uint32_t depth)
{
	return INDAdapter_CreateCompletionQueue(ADAPTER(end->site), depth,
						(INDCompletionQueue **)&end->cq);
}

static HRESULT make_connector(struct end *end)
{
	return INDAdapter_CreateConnector(ADAPTER(end->site), (INDConnector **)&end->connector);
}

static HRESULT make_qp(struct end *end, uint32_t depth)
{
	return INDConnector_CreateEndpoint(CONNECTOR(end), CQ(end), CQ(end), depth, depth, 1, 1,
					   API_READS, API_READS, NULL, (INDEndpoint **)&end->qp);
}

static HRESULT make_window(struct end *end)
{
	return INDAdapter_CreateMemoryWindow(ADAPTER(end->site), NULL,
					     (INDMemoryWindow **)&end->window);
}

static HRESULT start_connect(struct end *end, const union address *to, const void *data,
			     OVERLAPPED *ov)
{
	return api_begun(INDConnector_Connect(CONNECTOR(end), ENDPOINT(end), &to->any, sizeof(*to),
					      0, 0, data, API_DATA_SIZE, ov));
}

static HRESULT get_request(struct end *end, IUnknown *listener, OVERLAPPED *ov)
{
	return api_begun(INDListen_GetConnectionRequest((INDListen *)listener, CONNECTOR(end), ov));
}

static HRESULT reply(struct end *end, OVERLAPPED *ov)
{
	return api_begun(INDConnector_Accept(CONNECTOR(end), ENDPOINT(end), NULL, 0, ov));
}

static HRESULT complete(struct end *end, OVERLAPPED *ov)
{
	return api_begun(INDConnector_CompleteConnect(CONNECTOR(end), ov));
}

static HRESULT reject(struct end *end, const void *data)
{
	return INDConnector_Reject(CONNECTOR(end), data, API_DATA_SIZE);
}

static HRESULT peer_data(struct end *end, void *data)
{
	const HRESULT status = INDConnector_GetConnectionData(CONNECTOR(end), NULL, NULL, data,
							      &(SIZE_T){ API_DATA_SIZE });

	return status == ND_BUFFER_OVERFLOW ? ND_SUCCESS : status;
}

static HRESULT watch(struct end *end, OVERLAPPED *ov)
{
	return api_begun(INDConnector_NotifyDisconnect(CONNECTOR(end), ov));
}

static HRESULT disconnect(struct end *end, OVERLAPPED *ov)
{
	return api_begun(INDConnector_Disconnect(CONNECTOR(end), ov));
}

static HRESULT post(struct end *end, struct request *request)
{
	const ND_SGE sge = { request->start, request->size, (ND_MR_HANDLE)end->site->local_key };
	ND_MW_DESCRIPTOR descriptor = { htobe64(request->remote.address), 0, request->remote.key };
	INDMemoryWindow *window = (INDMemoryWindow *)end->window;
	const DWORD flags = request->is_silent ? ND_OP_FLAG_SILENT_SUCCESS : 0;
	ND_RESULT *result = &request->result;
	HRESULT status;

	switch (request->type) {
	case Nd2RequestTypeReceive:
		return INDEndpoint_Receive(ENDPOINT(end), result, &sge, 1);
	case Nd2RequestTypeSend:
		return INDEndpoint_Send(ENDPOINT(end), result, &sge, 1, flags);
	case Nd2RequestTypeRead:
		return INDEndpoint_Read(ENDPOINT(end), result, &sge, 1, &descriptor, 0, 0);
	case Nd2RequestTypeWrite:
		return INDEndpoint_Write(ENDPOINT(end), result, &sge, 1, &descriptor, 0, flags);
	case Nd2RequestTypeBind:
		status = INDEndpoint_Bind(
			ENDPOINT(end), result, sge.hMr, window, sge.pAddr, sge.Length,
			ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE, &descriptor);
		request->remote = (struct remote){ be64toh(descriptor.Base), descriptor.Token };
		return status;
	default:
		return INDEndpoint_Invalidate(ENDPOINT(end), result, window, 0);
	}
}

static HRESULT flush(struct end *end)
{
	return INDEndpoint_Flush(ENDPOINT(end));
}

static HRESULT notify(struct end *end, OVERLAPPED *ov)
{
	return api_begun(INDCompletionQueue_Notify(CQ(end), ND_CQ_NOTIFY_ANY, ov));
}

static struct request *take_result(struct end *end)
{
	ND_RESULT *result;

	return INDCompletionQueue_GetResults(CQ(end), &result, 1) ? (struct request *)result : NULL;
}

const struct api api_v1 = {
	.name = "v1",
	.connect_timed_out = ND_TIMEOUT,
	.accept_timed_out = ND_CONNECTION_ABORTED,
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
