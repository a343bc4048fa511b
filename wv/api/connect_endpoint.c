/* IWVConnectEndpoint, which serves as a listener or as either side of a connection. */
#include "wv/api/api.h"
#include "wv/api/endpoint.h"
#include "wv/core/cm/connect.h"
#include "wv/core/cm/endpoint.h"

#include <string.h>

API_DEFINE_ENDPOINT(endpoint, IWVConnectEndpoint)

static struct api_endpoint *to_endpoint(IWVConnectEndpoint *iface)
{
	return (struct api_endpoint *)iface;
}

static struct wv_conn_args conn_args_of(const WV_CONNECT_PARAM *param)
{
	return (struct wv_conn_args){
		.inbound_reads = saturate_u32(param->ResponderResources),
		.outbound_reads = saturate_u32(param->InitiatorDepth),
		.data = param->Data,
		.data_size = param->DataLength,
		.retries = param->RetryCount,
		.rnr_retries = param->RnrRetryCount,
	};
}

/* Another thread may release the endpoint and the QP as soon as the request completes. */
static HRESULT begin_handshake(struct ov_call *call, struct api_endpoint *endpoint,
			       struct api_qp *qp, OVERLAPPED *overlapped)
{
	const HRESULT status = api_call_begin(call, endpoint, overlapped);

	if (status == WV_SUCCESS) {
		com_object_hold(endpoint);
		com_object_hold(qp);
	}
	return status;
}

static HRESULT end_handshake(struct ov_call *call, struct api_endpoint *endpoint, struct api_qp *qp,
			     enum wv_cause cause)
{
	com_object_unhold(cause ? qp : atomic_exchange(&endpoint->qp, qp));
	com_object_unhold(endpoint);
	return api_call_end(call, cause);
}

/*
 * Starts a Connect, or the passive Accept if `peer` is NULL. A missing QP is left for the core to
 * refuse, so that its checks come in order.
 */
static HRESULT start_handshake(struct api_endpoint *endpoint, IWVConnectQueuePair *argument,
			       const union wv_address *peer, const WV_CONNECT_PARAM *param,
			       OVERLAPPED *overlapped)
{
	struct api_qp *qp = com_object_cast(argument, &api_connect_qp_class);
	struct wv_qp *core = qp ? qp->core : NULL;
	struct ov_call call;

	if (!param)
		return WV_INVALID_PARAMETER;
	if (param->DataLength > API_MAX_DATA)
		return STATUS_INVALID_BUFFER_SIZE;

	const HRESULT status = begin_handshake(&call, endpoint, qp, overlapped);
	if (status != WV_SUCCESS)
		return status;

	const struct wv_conn_args args = conn_args_of(param);
	const enum wv_cause cause =
		peer ? wv_endpoint_connect(endpoint->core, core, peer, &args, call.request)
		     : wv_endpoint_accept(endpoint->core, core, &args, call.request);
	return end_handshake(&call, endpoint, qp, cause);
}

HRESULT api_connect_peer(struct api_endpoint *endpoint, struct api_qp *qp,
			 const struct wv_p2p_args *args, OVERLAPPED *overlapped)
{
	struct ov_call call;
	const HRESULT status = begin_handshake(&call, endpoint, qp, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return end_handshake(
		&call, endpoint, qp,
		wv_endpoint_connect_peer(endpoint->core, qp->core, args, call.request));
}

static HRESULT submit_cm_input(IWVConnectEndpoint *iface, enum cm_input input,
			       OVERLAPPED *overlapped)
{
	struct ov_call call;
	const HRESULT status = api_call_begin(&call, iface, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return api_call_end(&call, wv_endpoint_call(to_endpoint(iface)->core, input, call.request));
}

static HRESULT endpoint_connect(IWVConnectEndpoint *iface, IWVConnectQueuePair *qp,
				const SOCKADDR *address, WV_CONNECT_PARAM *param,
				OVERLAPPED *overlapped)
{
	union wv_address peer;

	if (api_import_address(&peer, address))
		return WV_INVALID_ADDRESS;
	return start_handshake(to_endpoint(iface), qp, &peer, param, overlapped);
}

static HRESULT endpoint_Connect(IWVConnectEndpoint *iface, IWVConnectQueuePair *qp,
				const SOCKADDR *address, WV_CONNECT_PARAM *param,
				OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, endpoint_connect(iface, qp, address, param, overlapped));
}

/*
 * On the active side Accept only completes the connection, since Connect has already given the QP
 * and the read limits (CM-11, WV-22).
 */
static HRESULT endpoint_accept(IWVConnectEndpoint *iface, IWVConnectQueuePair *qp,
			       WV_CONNECT_PARAM *param, OVERLAPPED *overlapped)
{
	if (wv_endpoint_is_active(to_endpoint(iface)->core))
		return submit_cm_input(iface, CM_COMPLETE, overlapped);
	return start_handshake(to_endpoint(iface), qp, NULL, param, overlapped);
}

static HRESULT endpoint_Accept(IWVConnectEndpoint *iface, IWVConnectQueuePair *qp,
			       WV_CONNECT_PARAM *param, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, endpoint_accept(iface, qp, param, overlapped));
}

static HRESULT endpoint_Disconnect(IWVConnectEndpoint *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_DISCONNECT, overlapped));
}

static HRESULT endpoint_NotifyDisconnect(IWVConnectEndpoint *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_NOTIFY_DISCONNECT, overlapped));
}

/* Query succeeds in any state, even once the device is gone (CM-32). */
static HRESULT endpoint_query(IWVConnectEndpoint *iface, WV_CONNECT_ATTRIBUTES *attributes)
{
	struct wv_endpoint_info info;

	if (!attributes)
		return WV_INVALID_PARAMETER;
	wv_endpoint_query(to_endpoint(iface)->core, &info);
	*attributes = (WV_CONNECT_ATTRIBUTES){
		.Param = { .DataLength = MIN(info.received.data_size, API_MAX_DATA),
			   .ResponderResources = info.received.inbound_reads,
			   .InitiatorDepth = info.received.outbound_reads,
			   .RetryCount = (UINT8)info.received.retries,
			   .RnrRetryCount = (UINT8)info.received.rnr_retries },
	};
	memcpy(attributes->Param.Data, info.received.data, API_MAX_DATA);
	api_endpoint_describe(&info, &attributes->LocalAddress, &attributes->PeerAddress,
			      &attributes->Device);
	return WV_SUCCESS;
}

static HRESULT endpoint_Query(IWVConnectEndpoint *iface, WV_CONNECT_ATTRIBUTES *attributes)
{
	return COM_METHOD(iface, endpoint_query(iface, attributes));
}

static const IWVConnectEndpointVtbl endpoint_vtbl = {
	API_ENDPOINT_SLOTS(endpoint),
	.Connect = endpoint_Connect,
	.Accept = endpoint_Accept,
	.Disconnect = endpoint_Disconnect,
	.NotifyDisconnect = endpoint_NotifyDisconnect,
	.Query = endpoint_Query,
};

const struct com_class api_connect_endpoint_class = {
	.vtbl = &endpoint_vtbl,
	.name = "IWVConnectEndpoint",
	.iid = &IID_IWVConnectEndpoint,
	.base_iids = { &IID_IWVOverlapped, &IID_IWVEndpoint },
	.size = sizeof(struct api_endpoint),
	.cancel = api_endpoint_shut,
	.destroy = api_endpoint_destroy,
};
