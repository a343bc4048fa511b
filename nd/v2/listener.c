/* IND2Listener, which hands connection requests to connectors. */
#include "wv/core/cm/listener.h"
#include "nd/common/output.h"
#include "nd/v2/v2.h"
#include "wv/core/cm/bind.h"

ND2_DEFINE_OVERLAPPED(listener, IND2Listener)

static struct nd2_endpoint *to_listener(IND2Listener *iface)
{
	return (struct nd2_endpoint *)iface;
}

static HRESULT listener_CancelOverlappedRequests(IND2Listener *iface)
{
	return COM_VOID_METHOD(iface, wv_endpoint_cancel(to_listener(iface)->core));
}

static HRESULT listener_Bind(IND2Listener *iface, const struct sockaddr *address, ULONG size)
{
	return COM_METHOD(iface,
			  nd2_endpoint_bind(to_listener(iface), address, size, wv_endpoint_claim));
}

static HRESULT listener_Listen(IND2Listener *iface, ULONG backlog)
{
	return COM_METHOD(iface,
			  nd2_statuses[wv_listener_listen(to_listener(iface)->core, backlog)]);
}

static HRESULT listener_get_local_address(IND2Listener *iface, struct sockaddr *address,
					  ULONG *size)
{
	struct wv_endpoint_info info;
	const enum wv_cause cause = wv_endpoint_query(to_listener(iface)->core, &info);

	if (cause)
		return nd2_statuses[cause];
	if (!info.local.any.sa_family)
		return ND_INVALID_DEVICE_STATE;
	return nd_output_address(&info.local, address, ND_NARROW(size));
}

static HRESULT listener_GetLocalAddress(IND2Listener *iface, struct sockaddr *address, ULONG *size)
{
	return COM_METHOD(iface, listener_get_local_address(iface, address, size));
}

static HRESULT listener_get_connection_request(IND2Listener *iface, IUnknown *argument,
					       OVERLAPPED *overlapped)
{
	const struct nd2_endpoint *listener = to_listener(iface);
	const struct nd2_endpoint *connector =
		nd2_object_argument(argument, &nd2_connector_class, listener->base.pd);
	struct ov_request *request;

	if (!connector)
		return ND_INVALID_PARAMETER_1;

	const HRESULT status = ov_request_create(listener->base.file, overlapped, &request);
	if (status != ND_SUCCESS)
		return status;
	return nd2_request_status(
		request, wv_listener_get_request(listener->core, connector->core, request));
}

static HRESULT listener_GetConnectionRequest(IND2Listener *iface, IUnknown *argument,
					     OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, listener_get_connection_request(iface, argument, overlapped));
}

static const IND2ListenerVtbl listener_vtbl = {
	COM_OVERLAPPED_SLOTS(listener),
	.Bind = listener_Bind,
	.Listen = listener_Listen,
	.GetLocalAddress = listener_GetLocalAddress,
	.GetConnectionRequest = listener_GetConnectionRequest,
};

const struct com_class nd2_listener_class = {
	.vtbl = &listener_vtbl,
	.name = "IND2Listener",
	.iid = &IID_IND2Listener,
	.base_iids = { &IID_IND2Overlapped },
	.size = sizeof(struct nd2_endpoint),
	.destroy = nd2_endpoint_destroy,
};
