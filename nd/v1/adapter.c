/* INDAdapter, which owns a PD, its registrations, and the file for overlapped requests. */
#include "nd/common/output.h"
#include "nd/v1/v1.h"

ND1_DEFINE_OVERLAPPED(adapter, INDAdapter)

static struct nd1_adapter *to_adapter(INDAdapter *iface)
{
	return (struct nd1_adapter *)iface;
}

/* An adapter's requests complete within their calls, so there is nothing to cancel. */
static HRESULT adapter_CancelOverlappedRequests(INDAdapter *iface)
{
	return COM_METHOD(iface, ND_SUCCESS);
}

static HANDLE adapter_GetFileHandle(INDAdapter *iface)
{
	return to_adapter(iface)->file_handle;
}

static HRESULT adapter_query(INDAdapter *iface, DWORD version, ND_ADAPTER_INFO *info, SIZE_T *size)
{
	const struct wv_device *device = to_adapter(iface)->memory.pd->device;
	const struct wv_limits *limits = &device->limits;
	SIZE_T enough = sizeof(*info);

	if (wv_device_is_removed(device))
		return ND_DEVICE_REMOVED;
	if (version != ND_VERSION_1)
		return ND_NOT_SUPPORTED;

	const HRESULT status = nd_output_reserve(info, ND_WIDE(size ? size : &enough), enough);
	if (status != ND_SUCCESS)
		return status;
	*info = (ND_ADAPTER_INFO){
		.VendorId = limits->vendor_id,
		.DeviceId = limits->part_id,
		.MaxInboundSge = limits->sges,
		.MaxInboundRequests = limits->advertised.receive_depth,
		.MaxInboundLength = limits->transfer_size,
		.MaxOutboundSge = limits->sges,
		.MaxOutboundRequests = limits->advertised.send_depth,
		.MaxOutboundLength = limits->transfer_size,
		.MaxInlineData = nd1_inline_size(limits),
		.MaxInboundReadLimit = limits->inbound_reads,
		.MaxOutboundReadLimit = limits->outbound_reads,
		.MaxCqEntries = limits->advertised.cq_depth,
		.MaxRegistrationSize = limits->region_size,
		.MaxWindowSize = limits->region_size,
		.LargeRequestThreshold = limits->large_threshold,
		.MaxCallerData = WV_MAX_REQUEST_DATA,
		.MaxCalleeData = WV_MAX_REPLY_DATA,
	};
	return ND_SUCCESS;
}

static HRESULT adapter_Query(INDAdapter *iface, DWORD version, ND_ADAPTER_INFO *info, SIZE_T *size)
{
	return COM_METHOD(iface, adapter_query(iface, version, info, size));
}

/* No vendor-specific control codes are supported (OB-20). */
static HRESULT adapter_control(INDAdapter *iface, DWORD code, const void *input, SIZE_T input_size,
			       void *output, SIZE_T output_size, SIZE_T *returned,
			       OVERLAPPED *overlapped)
{
	(void)iface, (void)code, (void)input, (void)input_size, (void)output, (void)output_size;
	(void)overlapped;
	if (returned)
		*returned = 0;
	return ND_NOT_SUPPORTED;
}

static HRESULT adapter_Control(INDAdapter *iface, DWORD code, const void *input, SIZE_T input_size,
			       void *output, SIZE_T output_size, SIZE_T *returned,
			       OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, adapter_control(iface, code, input, input_size, output,
						 output_size, returned, overlapped));
}

static HRESULT adapter_CreateCompletionQueue(INDAdapter *iface, SIZE_T depth,
					     INDCompletionQueue **out)
{
	return COM_CREATE(iface, out, nd1_cq_create(to_adapter(iface), depth, out));
}

static HRESULT adapter_register_memory(INDAdapter *iface, const void *buffer, SIZE_T size,
				       OVERLAPPED *overlapped, ND_MR_HANDLE *handle)
{
	struct nd1_adapter *adapter = to_adapter(iface);
	struct ov_call call;
	struct wv_keys keys;

	if (!handle)
		return ND_INVALID_PARAMETER_4;

	const HRESULT status = nd1_call_begin(&call, adapter, overlapped);
	if (status != ND_SUCCESS)
		return status;

	const enum wv_cause cause =
		wv_mr_table_add(&adapter->memory, buffer, size, ACCESS_LOCAL_WRITE, &keys);
	if (!cause)
		*handle = nd1_handle_of(keys.local);
	return ov_call_end_inline(&call, nd1_statuses[cause]);
}

static HRESULT adapter_RegisterMemory(INDAdapter *iface, const void *buffer, SIZE_T size,
				      OVERLAPPED *overlapped, ND_MR_HANDLE *handle)
{
	return COM_METHOD(iface, adapter_register_memory(iface, buffer, size, overlapped, handle));
}

static HRESULT adapter_deregister_memory(INDAdapter *iface, ND_MR_HANDLE handle,
					 OVERLAPPED *overlapped)
{
	struct nd1_adapter *adapter = to_adapter(iface);
	struct ov_call call;
	const HRESULT status = nd1_call_begin(&call, adapter, overlapped);

	if (status != ND_SUCCESS)
		return status;
	return ov_call_end_inline(
		&call, nd1_statuses[wv_mr_table_remove(&adapter->memory, nd1_key_of(handle))]);
}

static HRESULT adapter_DeregisterMemory(INDAdapter *iface, ND_MR_HANDLE handle,
					OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, adapter_deregister_memory(iface, handle, overlapped));
}

static HRESULT adapter_CreateMemoryWindow(INDAdapter *iface, ND_RESULT *invalidation,
					  INDMemoryWindow **out)
{
	return COM_CREATE(iface, out, nd1_window_create(to_adapter(iface), invalidation, out));
}

static HRESULT adapter_CreateConnector(INDAdapter *iface, INDConnector **out)
{
	return COM_CREATE(iface, out, nd1_connector_create(to_adapter(iface), out));
}

/* Listen both binds and listens. It ignores the protocol, except to refuse UDP (CM-61). */
static HRESULT adapter_listen(INDAdapter *iface, SIZE_T backlog, INT protocol, USHORT port,
			      USHORT *assigned_port, INDListen **out)
{
	HRESULT status = com_clear_output(out);

	if (status != S_OK)
		return status;
	if (protocol == IPPROTO_UDP)
		return ND_NOT_SUPPORTED;
	if (!port && !assigned_port)
		return ND_INVALID_PARAMETER_MIX;
	status = nd1_listener_create(to_adapter(iface), backlog, &port, out);
	if (status == ND_SUCCESS && assigned_port)
		*assigned_port = port;
	return status;
}

static HRESULT adapter_Listen(INDAdapter *iface, SIZE_T backlog, INT protocol, USHORT port,
			      USHORT *assigned_port, INDListen **out)
{
	return COM_CREATE(iface, out,
			  adapter_listen(iface, backlog, protocol, port, assigned_port, out));
}

static const INDAdapterVtbl adapter_vtbl = {
	COM_OVERLAPPED_SLOTS(adapter),
	.GetFileHandle = adapter_GetFileHandle,
	.Query = adapter_Query,
	.Control = adapter_Control,
	.CreateCompletionQueue = adapter_CreateCompletionQueue,
	.RegisterMemory = adapter_RegisterMemory,
	.DeregisterMemory = adapter_DeregisterMemory,
	.CreateMemoryWindow = adapter_CreateMemoryWindow,
	.CreateConnector = adapter_CreateConnector,
	.Listen = adapter_Listen,
};

static void adapter_cancel(struct com_object *com)
{
	com_object_unhold_counted(((struct nd1_adapter *)com)->provider);
}

static void adapter_destroy(struct com_object *com)
{
	struct nd1_adapter *adapter = (struct nd1_adapter *)com;

	wv_mr_table_close(&adapter->memory);
	ov_file_close(adapter->file, adapter->file_handle);
}

const struct com_class nd1_adapter_class = {
	.vtbl = &adapter_vtbl,
	.name = "INDAdapter",
	.iid = &IID_INDAdapter,
	.base_iids = { &IID_INDOverlapped },
	.size = sizeof(struct nd1_adapter),
	.cancel = adapter_cancel,
	.destroy = adapter_destroy,
};

static enum wv_cause open_device(struct nd1_adapter *adapter)
{
	struct wv_location found;
	struct wv_device *device;
	enum wv_cause cause = wv_device_resolve(&adapter->address, true, &found);

	if (!cause)
		cause = wv_device_open(found.id, &device);
	if (cause)
		return cause;
	cause = wv_mr_table_open(&adapter->memory, device);
	wv_device_put(device);
	return cause;
}

HRESULT nd1_adapter_open(const union wv_address *local, void **out)
{
	const HRESULT status = com_clear_output(out);

	if (status != S_OK)
		return status;

	struct nd1_adapter *adapter = com_object_create(&nd1_adapter_class);
	if (!adapter)
		return ND_NO_MEMORY;
	adapter->address = *local;
	adapter->file = ov_file_open(&adapter->file_handle);
	return com_object_publish(
		adapter, out, adapter->file ? nd1_statuses[open_device(adapter)] : ND_NO_MEMORY);
}
