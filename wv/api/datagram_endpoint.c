/* IWVDatagramEndpoint: lookups of a remote datagram QP, answers to them, and multicast groups. */
#include "wv/api/api.h"
#include "wv/api/endpoint.h"
#include "wv/core/cm/connect.h"
#include "wv/core/cm/multicast.h"

#include <string.h>

API_DEFINE_ENDPOINT(endpoint, IWVDatagramEndpoint)

static struct wv_endpoint *core_of(IWVDatagramEndpoint *iface)
{
	return ((struct api_endpoint *)iface)->core;
}

static HRESULT begin_address_call(struct ov_call *call, IWVDatagramEndpoint *iface,
				  union wv_address *out, const SOCKADDR *address,
				  OVERLAPPED *overlapped)
{
	return api_import_address(out, address) ? WV_INVALID_ADDRESS
						: api_call_begin(call, iface, overlapped);
}

static HRESULT endpoint_lookup(IWVDatagramEndpoint *iface, const SOCKADDR *address,
			       const void *data, SIZE_T size, OVERLAPPED *overlapped)
{
	const struct wv_conn_args args = { .data = data, .data_size = size };
	union wv_address peer;
	struct ov_call call;
	const HRESULT status = begin_address_call(&call, iface, &peer, address, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return api_call_end(&call, wv_endpoint_look_up(core_of(iface), &peer, &args, call.request));
}

static HRESULT endpoint_Lookup(IWVDatagramEndpoint *iface, const SOCKADDR *address,
			       const void *data, SIZE_T size, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, endpoint_lookup(iface, address, data, size, overlapped));
}

static HRESULT endpoint_accept(IWVDatagramEndpoint *iface, WV_DATAGRAM_PARAM *param,
			       OVERLAPPED *overlapped)
{
	struct ov_call call;

	if (!param)
		return WV_INVALID_PARAMETER;
	if (param->DataLength > API_MAX_DATA)
		return STATUS_INVALID_BUFFER_SIZE;

	const struct wv_conn_args args = { .data = param->Data, .data_size = param->DataLength };
	const struct wv_destination answer = {
		.qp_number = ntohl(param->Qpn),
		.qkey = param->Qkey ? ntohl(param->Qkey) : WV_CM_UDP_QKEY,
	};
	const HRESULT status = api_call_begin(&call, iface, overlapped);
	if (status != WV_SUCCESS)
		return status;
	return api_call_end(&call,
			    wv_endpoint_answer(core_of(iface), &answer, &args, call.request));
}

static HRESULT endpoint_Accept(IWVDatagramEndpoint *iface, WV_DATAGRAM_PARAM *param,
			       OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, endpoint_accept(iface, param, overlapped));
}

static HRESULT endpoint_join_multicast(IWVDatagramEndpoint *iface, const SOCKADDR *address,
				       OVERLAPPED *overlapped)
{
	union wv_address group;
	struct ov_call call;
	const HRESULT status = begin_address_call(&call, iface, &group, address, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return api_call_end(&call, wv_group_join(core_of(iface), &group, call.request));
}

static HRESULT endpoint_JoinMulticast(IWVDatagramEndpoint *iface, const SOCKADDR *address,
				      OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, endpoint_join_multicast(iface, address, overlapped));
}

static HRESULT endpoint_leave_multicast(IWVDatagramEndpoint *iface, const SOCKADDR *address,
					OVERLAPPED *overlapped)
{
	union wv_address group;
	struct ov_call call;
	const HRESULT status = begin_address_call(&call, iface, &group, address, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return api_call_end_inline(&call, wv_group_leave(core_of(iface), &group));
}

static HRESULT endpoint_LeaveMulticast(IWVDatagramEndpoint *iface, const SOCKADDR *address,
				       OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, endpoint_leave_multicast(iface, address, overlapped));
}

/*
 * If PeerAddress is multicast on entry, Query describes that group. Otherwise it describes the last
 * lookup or request (WV-29).
 */
static HRESULT endpoint_query(IWVDatagramEndpoint *iface, WV_DATAGRAM_ATTRIBUTES *attributes)
{
	struct wv_endpoint_info info;
	union wv_address named;

	if (!attributes)
		return WV_INVALID_PARAMETER;
	wv_endpoint_query(core_of(iface), &info);
	if (!api_import_address(&named, &attributes->PeerAddress.Sa) &&
	    wv_address_is_multicast(&named)) {
		info = (struct wv_endpoint_info){ .local = info.local, .peer = named };
		if (wv_group_query(core_of(iface), &named, &info.found))
			return WV_NOT_FOUND;
	}
	*attributes = (WV_DATAGRAM_ATTRIBUTES){
		.Param = { .DataLength = MIN(info.received.data_size, API_MAX_DATA),
			   .AddressVector = info.found.vector,
			   .Qpn = htonl(info.found.qp_number),
			   .Qkey = htonl(info.found.qkey) },
	};
	memcpy(attributes->Param.Data, info.received.data, API_MAX_DATA);
	api_endpoint_describe(&info, &attributes->LocalAddress, &attributes->PeerAddress,
			      &attributes->Device);
	return WV_SUCCESS;
}

static HRESULT endpoint_Query(IWVDatagramEndpoint *iface, WV_DATAGRAM_ATTRIBUTES *attributes)
{
	return COM_METHOD(iface, endpoint_query(iface, attributes));
}

static const IWVDatagramEndpointVtbl endpoint_vtbl = {
	API_ENDPOINT_SLOTS(endpoint),
	.Lookup = endpoint_Lookup,
	.Accept = endpoint_Accept,
	.JoinMulticast = endpoint_JoinMulticast,
	.LeaveMulticast = endpoint_LeaveMulticast,
	.Query = endpoint_Query,
};

const struct com_class api_datagram_endpoint_class = {
	.vtbl = &endpoint_vtbl,
	.name = "IWVDatagramEndpoint",
	.iid = &IID_IWVDatagramEndpoint,
	.base_iids = { &IID_IWVOverlapped, &IID_IWVEndpoint },
	.size = sizeof(struct api_endpoint),
	.cancel = api_endpoint_shut,
	.destroy = api_endpoint_destroy,
};
