/* IND2Connector: either side of a connection, on top of an endpoint of the core. */
#include "nd/common/output.h"
#include "nd/v2/v2.h"
#include "wv/core/cm/bind.h"

ND2_DEFINE_OVERLAPPED(connector, IND2Connector)

static struct nd2_endpoint *to_connector(IND2Connector *iface)
{
	return (struct nd2_endpoint *)iface;
}

static HRESULT connector_CancelOverlappedRequests(IND2Connector *iface)
{
	return COM_VOID_METHOD(iface, wv_endpoint_cancel(to_connector(iface)->core));
}

static HRESULT connector_Bind(IND2Connector *iface, const struct sockaddr *address, ULONG size)
{
	return COM_METHOD(iface,
			  nd2_endpoint_bind(to_connector(iface), address, size, wv_endpoint_bind));
}

/* Starts a Connect, or an Accept if `peer` is NULL. */
static HRESULT start_handshake(const struct nd2_endpoint *connector, IUnknown *argument,
			       const union wv_address *peer, struct wv_conn_args *args,
			       OVERLAPPED *overlapped)
{
	const struct nd2_qp *qp = nd2_object_argument(argument, &nd2_qp_class, connector->base.pd);
	struct ov_request *request;

	if (!qp)
		return ND_INVALID_PARAMETER_1;
	nd_set_retries(args, qp->core);

	const HRESULT status = ov_request_create(connector->base.file, overlapped, &request);
	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(
		request, peer ? wv_endpoint_connect(connector->core, qp->core, peer, args, request)
			      : wv_endpoint_accept(connector->core, qp->core, args, request));
}

static HRESULT connector_connect(IND2Connector *iface, IUnknown *qp, const struct sockaddr *address,
				 ULONG address_size, ULONG inbound_reads, ULONG outbound_reads,
				 const void *data, ULONG data_size, OVERLAPPED *overlapped)
{
	struct wv_conn_args args = { inbound_reads, outbound_reads, data, data_size, 0, 0 };
	union wv_address peer;

	if (wv_address_import(&peer, address, address_size))
		return ND_INVALID_ADDRESS;
	return start_handshake(to_connector(iface), qp, &peer, &args, overlapped);
}

static HRESULT connector_Connect(IND2Connector *iface, IUnknown *qp, const struct sockaddr *address,
				 ULONG address_size, ULONG inbound_reads, ULONG outbound_reads,
				 const void *data, ULONG data_size, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, connector_connect(iface, qp, address, address_size, inbound_reads,
						   outbound_reads, data, data_size, overlapped));
}

static HRESULT connector_Accept(IND2Connector *iface, IUnknown *qp, ULONG inbound_reads,
				ULONG outbound_reads, const void *data, ULONG data_size,
				OVERLAPPED *overlapped)
{
	struct wv_conn_args args = { inbound_reads, outbound_reads, data, data_size, 0, 0 };

	return COM_METHOD(iface, start_handshake(to_connector(iface), qp, NULL, &args, overlapped));
}

HRESULT nd2_connect_peer(const struct nd2_endpoint *connector, IUnknown *argument,
			 struct wv_p2p_args *args, OVERLAPPED *overlapped)
{
	const struct nd2_qp *qp = nd2_object_argument(argument, &nd2_qp_class, connector->base.pd);
	struct ov_request *request;

	if (!qp)
		return ND_INVALID_PARAMETER_2;
	nd_set_retries(&args->message, qp->core);

	const HRESULT status = ov_request_create(connector->base.file, overlapped, &request);
	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(
		request, wv_endpoint_connect_peer(connector->core, qp->core, args, request));
}

static HRESULT submit_cm_input(IND2Connector *iface, enum cm_input input, OVERLAPPED *overlapped)
{
	const struct nd2_endpoint *connector = to_connector(iface);
	struct ov_request *request;
	const HRESULT status = ov_request_create(connector->base.file, overlapped, &request);

	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(request, wv_endpoint_call(connector->core, input, request));
}

static HRESULT connector_CompleteConnect(IND2Connector *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_COMPLETE, overlapped));
}

static HRESULT connector_NotifyDisconnect(IND2Connector *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_NOTIFY_DISCONNECT, overlapped));
}

static HRESULT connector_Disconnect(IND2Connector *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_DISCONNECT, overlapped));
}

static HRESULT connector_Reject(IND2Connector *iface, const void *data, ULONG data_size)
{
	return COM_METHOD(
		iface,
		nd2_statuses[wv_endpoint_reject(to_connector(iface)->core, data, data_size)]);
}

static HRESULT query_endpoint(IND2Connector *iface, struct wv_endpoint_info *info)
{
	return nd2_statuses[wv_endpoint_query(to_connector(iface)->core, info)];
}

static HRESULT connector_get_read_limits(IND2Connector *iface, ULONG *inbound, ULONG *outbound)
{
	struct wv_endpoint_info info;
	const HRESULT status = query_endpoint(iface, &info);

	if (status != ND_SUCCESS)
		return status;
	if (!info.has_limits)
		return ND_CONNECTION_INVALID;
	if (inbound)
		*inbound = info.received.inbound_reads;
	if (outbound)
		*outbound = info.received.outbound_reads;
	return ND_SUCCESS;
}

static HRESULT connector_GetReadLimits(IND2Connector *iface, ULONG *inbound, ULONG *outbound)
{
	return COM_METHOD(iface, connector_get_read_limits(iface, inbound, outbound));
}

static HRESULT connector_get_private_data(IND2Connector *iface, void *buffer, ULONG *size)
{
	struct wv_endpoint_info info;
	const HRESULT status = query_endpoint(iface, &info);

	if (status != ND_SUCCESS)
		return status;
	return nd_output_private_data(&info.received, buffer, ND_NARROW(size));
}

static HRESULT connector_GetPrivateData(IND2Connector *iface, void *buffer, ULONG *size)
{
	return COM_METHOD(iface, connector_get_private_data(iface, buffer, size));
}

static HRESULT connector_GetLocalAddress(IND2Connector *iface, struct sockaddr *buffer, ULONG *size)
{
	return COM_METHOD(iface, nd_output_connector_address(to_connector(iface)->core, false,
							     buffer, ND_NARROW(size)));
}

static HRESULT connector_GetPeerAddress(IND2Connector *iface, struct sockaddr *buffer, ULONG *size)
{
	return COM_METHOD(iface, nd_output_connector_address(to_connector(iface)->core, true,
							     buffer, ND_NARROW(size)));
}

static const IND2ConnectorVtbl connector_vtbl = {
	COM_OVERLAPPED_SLOTS(connector),
	.Bind = connector_Bind,
	.Connect = connector_Connect,
	.CompleteConnect = connector_CompleteConnect,
	.Accept = connector_Accept,
	.Reject = connector_Reject,
	.GetReadLimits = connector_GetReadLimits,
	.GetPrivateData = connector_GetPrivateData,
	.GetLocalAddress = connector_GetLocalAddress,
	.GetPeerAddress = connector_GetPeerAddress,
	.NotifyDisconnect = connector_NotifyDisconnect,
	.Disconnect = connector_Disconnect,
};

const struct com_class nd2_connector_class = {
	.vtbl = &connector_vtbl,
	.name = "IND2Connector",
	.iid = &IID_IND2Connector,
	.base_iids = { &IID_IND2Overlapped },
	.size = sizeof(struct nd2_endpoint),
	.destroy = nd2_endpoint_destroy,
};
