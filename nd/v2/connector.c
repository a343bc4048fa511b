#include "nd/output.h"
#include "nd/v2/v2.h"

#include <string.h>

ND2_DEFINE_OVERLAPPED(connector, IND2Connector)

static struct nd2_endpoint *to_connector(IND2Connector *iface)
{
	return (struct nd2_endpoint *)iface;
}

static HRESULT connector_CancelOverlappedRequests(IND2Connector *iface)
{
	wv_endpoint_cancel(to_connector(iface)->core);
	return ND_SUCCESS;
}

static HRESULT connector_Bind(IND2Connector *iface, const struct sockaddr *address, ULONG size)
{
	return nd2_endpoint_bind(to_connector(iface), address, size, wv_endpoint_bind);
}

/* Connect, or with no `peer`, Accept. */
static HRESULT propose(const struct nd2_endpoint *connector, IUnknown *argument,
		       const union wv_address *peer, const struct wv_proposal *proposal,
		       OVERLAPPED *overlapped)
{
	const struct nd2_qp *qp = nd2_object_argument(argument, &nd2_qp_class, connector->base.pd);
	struct ov_request *request;

	if (!qp)
		return ND_INVALID_PARAMETER_1;
	if (!proposal->data && proposal->data_size)
		return ND_INVALID_PARAMETER;

	const HRESULT status = ov_request_create(connector->base.file, overlapped, &request);
	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(
		request,
		peer ? wv_endpoint_connect(connector->core, qp->core, peer, proposal, request)
		     : wv_endpoint_accept(connector->core, qp->core, proposal, request));
}

static HRESULT connector_Connect(IND2Connector *iface, IUnknown *qp, const struct sockaddr *address,
				 ULONG address_size, ULONG inbound_reads, ULONG outbound_reads,
				 const void *data, ULONG data_size, OVERLAPPED *overlapped)
{
	const struct wv_proposal proposal = { inbound_reads, outbound_reads, data, data_size };
	union wv_address peer;

	if (wv_address_import(&peer, address, address_size))
		return ND_INVALID_ADDRESS;
	return propose(to_connector(iface), qp, &peer, &proposal, overlapped);
}

static HRESULT connector_Accept(IND2Connector *iface, IUnknown *qp, ULONG inbound_reads,
				ULONG outbound_reads, const void *data, ULONG data_size,
				OVERLAPPED *overlapped)
{
	const struct wv_proposal proposal = { inbound_reads, outbound_reads, data, data_size };

	return propose(to_connector(iface), qp, NULL, &proposal, overlapped);
}

static HRESULT call(IND2Connector *iface, enum cm_input input, OVERLAPPED *overlapped)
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
	return call(iface, CM_COMPLETE, overlapped);
}

static HRESULT connector_NotifyDisconnect(IND2Connector *iface, OVERLAPPED *overlapped)
{
	return call(iface, CM_WATCH, overlapped);
}

static HRESULT connector_Disconnect(IND2Connector *iface, OVERLAPPED *overlapped)
{
	return call(iface, CM_DISCONNECT, overlapped);
}

static HRESULT connector_Reject(IND2Connector *iface, const void *data, ULONG data_size)
{
	if (!data && data_size)
		return ND_INVALID_PARAMETER;
	return nd2_statuses[wv_endpoint_reject(to_connector(iface)->core, data, data_size)];
}

static HRESULT query(IND2Connector *iface, struct wv_endpoint_info *info)
{
	return nd2_statuses[wv_endpoint_query(to_connector(iface)->core, info)];
}

static HRESULT connector_GetReadLimits(IND2Connector *iface, ULONG *inbound, ULONG *outbound)
{
	struct wv_endpoint_info info;
	const HRESULT status = query(iface, &info);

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

/* Unlike the other queries, it fills a short buffer as far as it goes (CM-43). */
static HRESULT connector_GetPrivateData(IND2Connector *iface, void *buffer, ULONG *size)
{
	struct wv_endpoint_info info;
	const HRESULT status = query(iface, &info);

	if (status != ND_SUCCESS)
		return status;
	if (!info.received.data_size)
		return ND_CONNECTION_INVALID;
	if (buffer && size)
		memcpy(buffer, info.received.data, MIN(*size, info.received.data_size));
	return nd_output_reserve(buffer, size, info.received.data_size);
}

static HRESULT get_address(IND2Connector *iface, bool of_peer, struct sockaddr *buffer, ULONG *size)
{
	struct wv_endpoint_info info;
	const HRESULT status = query(iface, &info);
	const union wv_address *address = of_peer ? &info.peer : &info.local;

	if (status != ND_SUCCESS)
		return status;
	if (!address->any.sa_family)
		return ND_CONNECTION_INVALID;
	return nd_output_address(address, buffer, size);
}

static HRESULT connector_GetLocalAddress(IND2Connector *iface, struct sockaddr *buffer, ULONG *size)
{
	return get_address(iface, false, buffer, size);
}

static HRESULT connector_GetPeerAddress(IND2Connector *iface, struct sockaddr *buffer, ULONG *size)
{
	return get_address(iface, true, buffer, size);
}

static const IND2ConnectorVtbl connector_vtbl = {
	ND2_OVERLAPPED_SLOTS(connector),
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
	.iid = &IID_IND2Connector,
	.base_iid = &IID_IND2Overlapped,
	.size = sizeof(struct nd2_endpoint),
	.destroy = nd2_endpoint_destroy,
};
