#include "api.h"

#include <endian.h>
#include <rdma/winverbs.h>

#define PROVIDER(site) ((IWVProvider *)(site)->adapter)
#define DEVICE(site) ((IWVDevice *)(site)->device)
#define PD(site) ((IWVProtectionDomain *)(site)->memory)
#define ENDPOINT(end) ((IWVConnectEndpoint *)(end)->connector)
#define QP(end) ((IWVConnectQueuePair *)(end)->qp)
#define CQ(end) ((IWVCompletionQueue *)(end)->cq)

#define REMOTE_RIGHTS (WV_ACCESS_REMOTE_READ | WV_ACCESS_REMOTE_WRITE)

static const WV_CONNECT_PARAM usual_param = { .ResponderResources = API_READS,
					      .InitiatorDepth = API_READS,
					      .RetryCount = 6,
					      .RnrRetryCount = 1 };

static HRESULT open_site(struct site *site)
{
	WV_DEVICE_ADDRESS place = { 0 };
	HRESULT status = WvGetObject(&IID_IWVProvider, (void **)&site->adapter);

	if (status)
		return status;
	site->file = IWVProvider_GetFileHandle(PROVIDER(site));
	status = IWVProvider_TranslateAddress(PROVIDER(site), &site->address.any, &place);
	site->port = place.PortNumber;
	if (!status)
		status = IWVProvider_OpenDevice(PROVIDER(site), place.DeviceGuid,
						(IWVDevice **)&site->device);
	return status ? status
		      : IWVDevice_AllocateProtectionDomain(DEVICE(site),
							   (IWVProtectionDomain **)&site->memory);
}

static HRESULT register_buffer(struct site *site)
{
	WV_MEMORY_KEYS keys = { 0 };
	const HRESULT status = IWVProtectionDomain_RegisterMemory(
		PD(site), site->buffer, site->size,
		REMOTE_RIGHTS | WV_ACCESS_REMOTE_ATOMIC | WV_ACCESS_MW_BIND, NULL, &keys);

	site->local_key = keys.Lkey;
	site->remote_key = keys.Rkey;
	return status;
}

static HRESULT open_listener(struct site *site, union address *local, IUnknown **listener)
{
	WV_CONNECT_ATTRIBUTES attributes = { 0 };
	HRESULT status =
		IWVProvider_CreateConnectEndpoint(PROVIDER(site), (IWVConnectEndpoint **)listener);
	IWVConnectEndpoint *any_listener = (IWVConnectEndpoint *)*listener;

	if (!status)
		status = IWVConnectEndpoint_BindAddress(any_listener, &site->address.any);
	if (!status)
		status = IWVConnectEndpoint_Listen(any_listener, 0);
	if (!status)
		status = IWVConnectEndpoint_Query(any_listener, &attributes);
	local->v6 = attributes.LocalAddress.Sin6;
	return status;
}

static HRESULT make_cq(struct end *end, uint32_t depth)
{
	return IWVDevice_CreateCompletionQueue(DEVICE(end->site), &(SIZE_T){ depth },
					       (IWVCompletionQueue **)&end->cq);
}

static HRESULT make_connector(struct end *end)
{
	return IWVProvider_CreateConnectEndpoint(PROVIDER(end->site),
						 (IWVConnectEndpoint **)&end->connector);
}

static HRESULT move(struct end *end, WV_QP_STATE state)
{
	WV_QP_ATTRIBUTES attributes = { .QpState = state,
					.AddressVector.PortNumber = end->site->port };

	return IWVConnectQueuePair_Modify(QP(end), &attributes, WV_QP_ATTR_STATE, NULL);
}

static HRESULT make_qp(struct end *end, uint32_t depth)
{
	WV_QP_CREATE attr = { .pSendCq = CQ(end),
			      .pReceiveCq = CQ(end),
			      .SendDepth = depth,
			      .SendSge = 1,
			      .ReceiveDepth = depth,
			      .ReceiveSge = 1 };
	const HRESULT status = IWVProtectionDomain_CreateConnectQueuePair(
		PD(end->site), &attr, (IWVConnectQueuePair **)&end->qp);

	return status ? status : move(end, WvQpStateInit);
}

static HRESULT make_window(struct end *end)
{
	return IWVProtectionDomain_AllocateMemoryWindow(PD(end->site),
							(IWVMemoryWindow **)&end->window);
}

static HRESULT start_connect(struct end *end, const union address *to, const void *data,
			     OVERLAPPED *ov)
{
	const HRESULT status =
		IWVConnectEndpoint_BindAddress(ENDPOINT(end), &end->site->address.any);
	WV_CONNECT_PARAM param = usual_param;

	/* It may be bound already. */
	if (status && status != WV_NOT_SUPPORTED)
		return status;
	param.DataLength = API_DATA_SIZE;
	memcpy(param.Data, data, API_DATA_SIZE);
	return api_begun(IWVConnectEndpoint_Connect(ENDPOINT(end), QP(end), &to->any, &param, ov));
}

static HRESULT get_request(struct end *end, IUnknown *listener, OVERLAPPED *ov)
{
	return api_begun(
		IWVConnectEndpoint_GetRequest((IWVConnectEndpoint *)listener, ENDPOINT(end), ov));
}

static HRESULT reply(struct end *end, OVERLAPPED *ov)
{
	WV_CONNECT_PARAM param = usual_param;

	return api_begun(IWVConnectEndpoint_Accept(ENDPOINT(end), QP(end), &param, ov));
}

static HRESULT complete(struct end *end, OVERLAPPED *ov)
{
	return api_begun(IWVConnectEndpoint_Accept(ENDPOINT(end), NULL, NULL, ov));
}

static HRESULT reject(struct end *end, const void *data)
{
	return IWVConnectEndpoint_Reject(ENDPOINT(end), data, API_DATA_SIZE);
}

static HRESULT peer_data(struct end *end, void *data)
{
	WV_CONNECT_ATTRIBUTES attributes;
	const HRESULT status = IWVConnectEndpoint_Query(ENDPOINT(end), &attributes);

	memcpy(data, attributes.Param.Data, API_DATA_SIZE);
	return status;
}

static HRESULT watch(struct end *end, OVERLAPPED *ov)
{
	return api_begun(IWVConnectEndpoint_NotifyDisconnect(ENDPOINT(end), ov));
}

static HRESULT disconnect(struct end *end, OVERLAPPED *ov)
{
	return api_begun(IWVConnectEndpoint_Disconnect(ENDPOINT(end), ov));
}

static HRESULT post(struct end *end, struct request *request)
{
	WV_SGE sge = { request->start, request->size, (UINT32)end->site->local_key };
	const NET64 address = htobe64(request->remote.address);
	const UINT64 id = (uintptr_t)request;
	const DWORD flags = request->is_silent ? 0 : WV_SEND_SIGNALED;

	switch (request->type) {
	case Nd2RequestTypeReceive:
		return IWVConnectQueuePair_PostReceive(QP(end), id, &sge, 1);
	case Nd2RequestTypeSend:
		return IWVConnectQueuePair_Send(QP(end), id, &sge, 1, flags, 0);
	case Nd2RequestTypeRead:
		return IWVConnectQueuePair_Read(QP(end), id, &sge, 1, flags, address,
						request->remote.key);
	case Nd2RequestTypeWrite:
		return IWVConnectQueuePair_Write(QP(end), id, &sge, 1, flags, 0, address,
						 request->remote.key);
	case Nd2RequestTypeBind:
		request->remote.address = (uintptr_t)request->start;
		return IWVConnectQueuePair_BindMemoryWindow(
			QP(end), (IWVMemoryWindow *)end->window, id, sge.Lkey, REMOTE_RIGHTS, flags,
			request->start, request->size, &request->remote.key);
	default:
		return WV_NOT_SUPPORTED;
	}
}

static HRESULT flush(struct end *end)
{
	return move(end, WvQpStateError);
}

static HRESULT notify(struct end *end, OVERLAPPED *ov)
{
	return api_begun(IWVCompletionQueue_Notify(CQ(end), WvCqNextCompletion, ov));
}

static struct request *take_result(struct end *end)
{
	WV_COMPLETION completion;

	if (!IWVCompletionQueue_Poll(CQ(end), &completion, 1))
		return NULL;

	struct request *request = (struct request *)(uintptr_t)completion.WrId;
	request->result.BytesTransferred = completion.Length;
	request->result.Status = completion.Status == WvWcFlushed ? ND_CANCELED
				 : completion.Status		  ? ND_UNSUCCESSFUL
								  : ND_SUCCESS;
	return request;
}

const struct api api_winverbs = {
	.name = "WinVerbs",
	.connect_timed_out = WV_TIMEOUT,
	.accept_timed_out = WV_IO_TIMEOUT,
	.could_not_establish = WV_INSUFFICIENT_RESOURCES,
	.reply_withdrawn = WV_CANCELLED,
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
