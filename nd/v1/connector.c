/* INDConnector, and INDListen, which hands connection requests to connectors. */
#include "nd/common/output.h"
#include "nd/v1/v1.h"
#include "wv/core/cm/bind.h"
#include "wv/core/cm/listener.h"

static const struct wv_endpoint_policy policy = { .statuses = nd1_statuses };

ND1_DEFINE_OVERLAPPED(connector, INDConnector)
ND1_DEFINE_OVERLAPPED(listener, INDListen)

static struct nd1_connector *to_connector(void *iface)
{
	return iface;
}

static HRESULT connector_CancelOverlappedRequests(INDConnector *iface)
{
	return COM_VOID_METHOD(iface, wv_endpoint_cancel(to_connector(iface)->core));
}

static struct wv_queue_attr queue_attr(const struct nd1_adapter *adapter,
				       INDCompletionQueue *argument, SIZE_T depth, SIZE_T sges)
{
	const struct nd1_cq *cq = nd1_object_argument(argument, &nd1_cq_class, adapter);

	return (struct wv_queue_attr){ cq ? cq->core : NULL, saturate_u32(depth),
				       saturate_u32(sges) };
}

static HRESULT connector_create_endpoint(INDConnector *iface, INDCompletionQueue *inbound_cq,
					 INDCompletionQueue *outbound_cq, SIZE_T inbound_depth,
					 SIZE_T outbound_depth, SIZE_T inbound_sges,
					 SIZE_T outbound_sges, SIZE_T inbound_reads,
					 SIZE_T outbound_reads, SIZE_T *inline_size,
					 INDEndpoint **out)
{
	struct nd1_adapter *adapter = to_connector(iface)->base.adapter;
	const struct wv_qp_init_attr attr = {
		.receives = queue_attr(adapter, inbound_cq, inbound_depth, inbound_sges),
		.sends = queue_attr(adapter, outbound_cq, outbound_depth, outbound_sges),
		.inbound_reads = saturate_u32(inbound_reads),
		.outbound_reads = saturate_u32(outbound_reads),
	};
	const HRESULT status = nd1_endpoint_create(adapter, attr, out);

	if (status == ND_SUCCESS && inline_size)
		*inline_size = nd1_inline_size(&adapter->memory.pd->device->limits);
	return status;
}

static HRESULT connector_CreateEndpoint(INDConnector *iface, INDCompletionQueue *inbound_cq,
					INDCompletionQueue *outbound_cq, SIZE_T inbound_depth,
					SIZE_T outbound_depth, SIZE_T inbound_sges,
					SIZE_T outbound_sges, SIZE_T inbound_reads,
					SIZE_T outbound_reads, SIZE_T *inline_size,
					INDEndpoint **out)
{
	return COM_CREATE(iface, out,
			  connector_create_endpoint(iface, inbound_cq, outbound_cq, inbound_depth,
						    outbound_depth, inbound_sges, outbound_sges,
						    inbound_reads, outbound_reads, inline_size,
						    out));
}

struct route {
	union wv_address local;
	union wv_address peer;
};

/* Starts a Connect, or an Accept if `route` is NULL. */
static HRESULT start_handshake(const struct nd1_connector *connector, INDEndpoint *argument,
			       const struct route *route, struct wv_conn_args args,
			       OVERLAPPED *overlapped)
{
	const struct nd1_endpoint *endpoint =
		nd1_object_argument(argument, &nd1_endpoint_class, connector->base.adapter);
	struct ov_call call;

	if (!endpoint)
		return ND_INVALID_PARAMETER_1;
	args.inbound_reads = endpoint->inbound_reads;
	args.outbound_reads = endpoint->outbound_reads;
	nd_set_retries(&args, endpoint->core);

	const HRESULT status = nd1_call_begin(&call, connector->base.adapter, overlapped);
	if (status != ND_SUCCESS)
		return status;

	const enum wv_cause cause =
		route ? wv_endpoint_connect_from(connector->core, &route->local, endpoint->core,
						 &route->peer, &args, call.request)
		      : wv_endpoint_accept(connector->core, endpoint->core, &args, call.request);
	return ov_call_end(&call, nd1_statuses[cause]);
}

/* The protocol is ignored (CM-61). */
static HRESULT connector_connect(INDConnector *iface, INDEndpoint *endpoint,
				 const struct sockaddr *address, SIZE_T address_size, INT protocol,
				 USHORT local_port, const void *data, SIZE_T data_size,
				 OVERLAPPED *overlapped)
{
	struct route route = { .local = to_connector(iface)->base.adapter->address };

	(void)protocol;
	if (wv_address_import(&route.peer, address, address_size))
		return ND_INVALID_ADDRESS;
	wv_address_set_port(&route.local, ntohs(local_port));
	return start_handshake(to_connector(iface), endpoint, &route,
			       (struct wv_conn_args){ .data = data, .data_size = data_size },
			       overlapped);
}

static HRESULT connector_Connect(INDConnector *iface, INDEndpoint *endpoint,
				 const struct sockaddr *address, SIZE_T address_size, INT protocol,
				 USHORT local_port, const void *data, SIZE_T data_size,
				 OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, connector_connect(iface, endpoint, address, address_size, protocol,
						   local_port, data, data_size, overlapped));
}

static HRESULT connector_Accept(INDConnector *iface, INDEndpoint *endpoint, const void *data,
				SIZE_T data_size, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, start_handshake(to_connector(iface), endpoint, NULL,
						 (struct wv_conn_args){ .data = data,
									.data_size = data_size },
						 overlapped));
}

HRESULT nd1_connect_peer(const struct nd1_connector *connector, IUnknown *argument,
			 struct wv_p2p_args *args, OVERLAPPED *overlapped)
{
	const struct nd1_endpoint *endpoint =
		nd1_object_argument(argument, &nd1_endpoint_class, connector->base.adapter);
	struct ov_call call;

	if (!endpoint)
		return ND_INVALID_PARAMETER_2;
	nd_set_retries(&args->message, endpoint->core);
	args->renews = true;

	const HRESULT status = nd1_call_begin(&call, connector->base.adapter, overlapped);
	if (status != ND_SUCCESS)
		return status;
	return ov_call_end(&call, nd1_statuses[wv_endpoint_connect_peer(
					  connector->core, endpoint->core, args, call.request)]);
}

static HRESULT submit_cm_input(INDConnector *iface, enum cm_input input, OVERLAPPED *overlapped)
{
	const struct nd1_connector *connector = to_connector(iface);
	struct ov_call call;
	const HRESULT status = nd1_call_begin(&call, connector->base.adapter, overlapped);

	if (status != ND_SUCCESS)
		return status;
	return ov_call_end(&call,
			   nd1_statuses[wv_endpoint_call(connector->core, input, call.request)]);
}

static HRESULT connector_CompleteConnect(INDConnector *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_COMPLETE, overlapped));
}

static HRESULT connector_NotifyDisconnect(INDConnector *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_NOTIFY_DISCONNECT, overlapped));
}

static HRESULT connector_Disconnect(INDConnector *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, submit_cm_input(iface, CM_DISCONNECT, overlapped));
}

static HRESULT connector_Reject(INDConnector *iface, const void *data, SIZE_T data_size)
{
	return COM_METHOD(
		iface,
		nd1_statuses[wv_endpoint_reject(to_connector(iface)->core, data, data_size)]);
}

/*
 * The read limits are stored even if the buffer is too short (CM-43). After a rejection they are 0.
 */
static HRESULT connector_get_connection_data(INDConnector *iface, SIZE_T *inbound_reads,
					     SIZE_T *outbound_reads, void *buffer, SIZE_T *size)
{
	struct wv_endpoint_info info;
	const enum wv_cause cause = wv_endpoint_query(to_connector(iface)->core, &info);

	if (cause)
		return nd1_statuses[cause];
	if (!info.received.data_size)
		return ND_CONNECTION_INVALID;
	if (inbound_reads)
		*inbound_reads = info.received.inbound_reads;
	if (outbound_reads)
		*outbound_reads = info.received.outbound_reads;
	return size ? nd_output_private_data(&info.received, buffer, ND_WIDE(size)) : ND_SUCCESS;
}

static HRESULT connector_GetConnectionData(INDConnector *iface, SIZE_T *inbound_reads,
					   SIZE_T *outbound_reads, void *buffer, SIZE_T *size)
{
	return COM_METHOD(iface, connector_get_connection_data(iface, inbound_reads, outbound_reads,
							       buffer, size));
}

static HRESULT connector_GetLocalAddress(INDConnector *iface, struct sockaddr *buffer, SIZE_T *size)
{
	return COM_METHOD(iface, nd_output_connector_address(to_connector(iface)->core, false,
							     buffer, ND_WIDE(size)));
}

static HRESULT connector_GetPeerAddress(INDConnector *iface, struct sockaddr *buffer, SIZE_T *size)
{
	return COM_METHOD(iface, nd_output_connector_address(to_connector(iface)->core, true,
							     buffer, ND_WIDE(size)));
}

static const INDConnectorVtbl connector_vtbl = {
	COM_OVERLAPPED_SLOTS(connector),
	.CreateEndpoint = connector_CreateEndpoint,
	.Connect = connector_Connect,
	.CompleteConnect = connector_CompleteConnect,
	.Accept = connector_Accept,
	.Reject = connector_Reject,
	.GetConnectionData = connector_GetConnectionData,
	.GetLocalAddress = connector_GetLocalAddress,
	.GetPeerAddress = connector_GetPeerAddress,
	.NotifyDisconnect = connector_NotifyDisconnect,
	.Disconnect = connector_Disconnect,
};

static void connector_destroy(struct com_object *com)
{
	if (to_connector(com)->core)
		wv_endpoint_destroy(to_connector(com)->core);
	nd1_object_destroy(com);
}

const struct com_class nd1_connector_class = {
	.vtbl = &connector_vtbl,
	.name = "INDConnector",
	.iid = &IID_INDConnector,
	.base_iids = { &IID_INDOverlapped },
	.size = sizeof(struct nd1_connector),
	.destroy = connector_destroy,
};

static enum wv_cause open_core(struct nd1_object *object)
{
	return wv_endpoint_create(object->adapter->memory.pd->device, &policy,
				  &to_connector(object)->core);
}

HRESULT nd1_connector_create(struct nd1_adapter *adapter, INDConnector **out)
{
	struct nd1_object *object;
	const HRESULT status = nd1_object_create(&nd1_connector_class, adapter, out, &object);

	if (status != ND_SUCCESS)
		return status;
	return com_object_publish(object, out, nd1_statuses[open_core(object)]);
}

static HRESULT listener_CancelOverlappedRequests(INDListen *iface)
{
	return COM_VOID_METHOD(iface, wv_endpoint_cancel(to_connector(iface)->core));
}

static HRESULT listener_get_connection_request(INDListen *iface, INDConnector *argument,
					       OVERLAPPED *overlapped)
{
	const struct nd1_connector *listener = to_connector(iface);
	const struct nd1_connector *connector =
		nd1_object_argument(argument, &nd1_connector_class, listener->base.adapter);
	struct ov_call call;

	if (!connector)
		return ND_INVALID_PARAMETER_1;

	const HRESULT status = nd1_call_begin(&call, listener->base.adapter, overlapped);
	if (status != ND_SUCCESS)
		return status;
	return ov_call_end(&call, nd1_statuses[wv_listener_get_request(
					  listener->core, connector->core, call.request)]);
}

static HRESULT listener_GetConnectionRequest(INDListen *iface, INDConnector *argument,
					     OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, listener_get_connection_request(iface, argument, overlapped));
}

static const INDListenVtbl listener_vtbl = {
	COM_OVERLAPPED_SLOTS(listener),
	.GetConnectionRequest = listener_GetConnectionRequest,
};

static const struct com_class listener_class = {
	.vtbl = &listener_vtbl,
	.name = "INDListen",
	.iid = &IID_INDListen,
	.base_iids = { &IID_INDOverlapped },
	.size = sizeof(struct nd1_connector),
	.destroy = connector_destroy,
};

HRESULT nd1_listener_create(struct nd1_adapter *adapter, SIZE_T backlog, USHORT *port,
			    INDListen **out)
{
	union wv_address local = adapter->address;
	struct wv_endpoint_info info;
	struct nd1_object *object;
	const HRESULT status = nd1_object_create(&listener_class, adapter, out, &object);

	if (status != ND_SUCCESS)
		return status;
	wv_address_set_port(&local, ntohs(*port));

	enum wv_cause cause = open_core(object);
	struct wv_endpoint *core = to_connector(object)->core;
	if (!cause)
		cause = wv_endpoint_claim(core, &local);
	if (!cause)
		cause = wv_listener_listen(core, saturate_u32(backlog));
	if (!cause)
		cause = wv_endpoint_query(core, &info);
	if (!cause)
		*port = htons(wv_address_port(&info.local));
	return com_object_publish(object, out, nd1_statuses[cause]);
}
