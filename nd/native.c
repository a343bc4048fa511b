/* What <netdirect.h> adds to the Windows interfaces. */
#include "compat/debug/trace.h"
#include "compat/object/pollable.h"
#include "nd/v1/v1.h"
#include "nd/v2/v2.h"
#include "wv/api/api.h"
#include "wv/config.h"
#include "wv/core/cm/summary.h"
#include "wv/core/debug/status.h"

#include <netdirect.h>
#include <string.h>

/* The struct ended here in the first release that had it. */
#define LEAST_CONNECTION_SIZE (offsetof(struct netdirect_connection, paths) + sizeof(UINT64))

_Static_assert(NETDIRECT_PEER_DATA_SIZE == WV_MAX_P2P_DATA, "the header must tell the limit");

const char *netdirect_version(void)
{
	return NETDIRECT_VERSION;
}

const char *netdirect_status_name(HRESULT status)
{
	return wv_status_name(status);
}

const char *netdirect_status_meaning(HRESULT status)
{
	return wv_status_meaning(status);
}

int netdirect_handle_descriptor(HANDLE handle)
{
	return pollable_descriptor(handle);
}

void netdirect_visit_ports(netdirect_port_visitor *visit, void *context)
{
	if (visit)
		uncancelled(wv_visit_ports(visit, context));
}

const char *netdirect_adapter_transport(IUnknown *adapter)
{
	const struct nd2_object *v2 = com_object_cast(adapter, &nd2_adapter_class);
	const struct nd1_adapter *v1 = com_object_cast(adapter, &nd1_adapter_class);
	const struct api_device *wv = com_object_cast(adapter, &api_device_class);

	if (v2 || v1)
		return wv_device_transport_name((v2 ? v2->pd : v1->memory.pd)->device);
	return wv ? wv_device_transport_name(wv->core) : NULL;
}

static struct wv_endpoint *endpoint_of(IUnknown *connector)
{
	const struct nd2_endpoint *v2 = com_object_cast(connector, &nd2_connector_class);
	const struct nd1_connector *v1 = com_object_cast(connector, &nd1_connector_class);
	const struct api_endpoint *wv = com_object_cast(connector, &api_connect_endpoint_class);

	if (v2)
		return v2->core;
	if (v1)
		return v1->core;
	return wv ? wv->core : NULL;
}

const char *netdirect_connection_transport(IUnknown *connector)
{
	struct wv_endpoint *endpoint = endpoint_of(connector);
	struct wv_endpoint_info info = { 0 };

	if (endpoint)
		wv_endpoint_query(endpoint, &info);
	return info.transport_name;
}

static HRESULT refuse_connector(void)
{
	return EXPLAINED(ND_INVALID_PARAMETER_1,
			 "it takes an IND2Connector, an INDConnector or an IWVConnectEndpoint");
}

static HRESULT connect_peer(IUnknown *connector, IUnknown *qp, struct wv_p2p_args *args,
			    OVERLAPPED *overlapped)
{
	const struct nd2_endpoint *v2 = com_object_cast(connector, &nd2_connector_class);
	const struct nd1_connector *v1 = com_object_cast(connector, &nd1_connector_class);
	struct api_endpoint *wv = com_object_cast(connector, &api_connect_endpoint_class);
	struct api_qp *wv_qp = com_object_cast(qp, &api_connect_qp_class);

	if (v2)
		return nd2_connect_peer(v2, qp, args, overlapped);
	if (v1)
		return nd1_connect_peer(v1, qp, args, overlapped);
	if (!wv)
		return refuse_connector();
	if (!wv_qp)
		return ND_INVALID_PARAMETER_2;
	nd_set_retries(&args->message, wv_qp->core);
	return api_connect_peer(wv, wv_qp, args, overlapped);
}

HRESULT netdirect_connect_peer(IUnknown *connector, IUnknown *qp, const struct sockaddr *local,
			       const struct sockaddr *peer, ULONG address_size, ULONG inbound_reads,
			       ULONG outbound_reads, const void *data, ULONG data_size,
			       OVERLAPPED *overlapped)
{
	struct wv_p2p_args args = { .message = { inbound_reads, outbound_reads, data, data_size, 0,
						 0 } };
	const bool is_malformed = wv_address_import(&args.local, local, address_size) ||
				  wv_address_import(&args.peer, peer, address_size);

	return TRACED(is_malformed ? ND_INVALID_ADDRESS
				   : connect_peer(connector, qp, &args, overlapped));
}

static HRESULT describe_connection(struct wv_endpoint *endpoint, struct netdirect_connection *info,
				   SIZE_T size)
{
	struct netdirect_connection whole;

	if (!info)
		return ND_INVALID_PARAMETER_2;
	if (size < LEAST_CONNECTION_SIZE)
		return EXPLAINED(ND_INVALID_BUFFER_SIZE, "the size must be that of the struct");
	if (wv_endpoint_summarize(endpoint, &whole))
		return EXPLAINED(ND_CONNECTION_INVALID, "it has not connected");
	whole.size = (UINT32)MIN(size, sizeof(whole));
	memset(info, 0, size);
	memcpy(info, &whole, whole.size);
	return ND_SUCCESS;
}

HRESULT netdirect_connection_info(IUnknown *connector, struct netdirect_connection *info,
				  SIZE_T size)
{
	struct wv_endpoint *endpoint = endpoint_of(connector);

	return TRACED(endpoint ? describe_connection(endpoint, info, size) : refuse_connector());
}

UINT64 netdirect_connection_counter(IUnknown *connector, enum netdirect_counter counter)
{
	struct wv_endpoint *endpoint = endpoint_of(connector);

	return endpoint ? wv_endpoint_counter(endpoint, counter) : 0;
}

static HRESULT register_file(IUnknown *owner, const struct wv_file_range *range, ULONG flags,
			     struct wv_keys *keys)
{
	struct nd1_adapter *v1 = com_object_cast(owner, &nd1_adapter_class);
	struct api_pd *pd = com_object_cast(owner, &api_pd_class);

	if (com_object_cast(owner, &nd2_region_class))
		return nd2_region_register_file(owner, range, flags, keys);
	if (v1)
		return nd1_statuses[wv_mr_table_add_file(&v1->memory, range, ACCESS_LOCAL_WRITE,
							 keys)];
	if (pd)
		return api_statuses[wv_mr_table_add_file(&pd->memory, range,
							 api_region_access(flags), keys)];
	return EXPLAINED(ND_INVALID_PARAMETER_1,
			 "it takes an IND2MemoryRegion, an INDAdapter or an IWVProtectionDomain");
}

HRESULT netdirect_register_dmabuf(IUnknown *owner, int descriptor, UINT64 offset, SIZE_T size,
				  ULONG flags, struct netdirect_registration *registration)
{
	const struct wv_file_range range = { descriptor, offset, size };
	struct wv_keys keys = { 0 };
	const HRESULT status = TRACED(registration ? register_file(owner, &range, flags, &keys)
						   : ND_INVALID_PARAMETER_6);

	if (status == ND_SUCCESS)
		*registration =
			(struct netdirect_registration){ keys.start, keys.local, htonl(keys.remote),
							 nd1_handle_of(keys.local) };
	return status;
}

size_t netdirect_last_logged_error(char *buffer, size_t size)
{
	return log_last_error(buffer, size);
}
