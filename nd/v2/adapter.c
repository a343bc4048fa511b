/* IND2Adapter, which has one PD, and creates the other v2 objects. */
#include "nd/common/output.h"
#include "nd/v2/v2.h"

COM_DEFINE_IUNKNOWN(adapter, IND2Adapter)

static struct wv_pd *pd_of(IND2Adapter *iface)
{
	return ((struct nd2_object *)iface)->pd;
}

static HRESULT adapter_create_overlapped_file(IND2Adapter *iface, HANDLE *file)
{
	if (!file)
		return ND_INVALID_PARAMETER;
	if (wv_device_is_removed(pd_of(iface)->device))
		return ND_DEVICE_REMOVED;
	*file = ov_file_create();
	return *file ? ND_SUCCESS : ND_NO_MEMORY;
}

static HRESULT adapter_CreateOverlappedFile(IND2Adapter *iface, HANDLE *file)
{
	return COM_METHOD(iface, adapter_create_overlapped_file(iface, file));
}

static HRESULT adapter_query(IND2Adapter *iface, ND2_ADAPTER_INFO *info, ULONG *size)
{
	const struct wv_device *device = pd_of(iface)->device;
	const struct wv_limits *limits = &device->limits;

	if (wv_device_is_removed(device))
		return ND_DEVICE_REMOVED;

	const HRESULT status = nd_output_reserve(info, ND_NARROW(size), sizeof(*info));
	if (status != ND_SUCCESS)
		return status;
	if (info->InfoVersion != ND_VERSION_2 && info->InfoVersion != 1)
		return ND_NOT_SUPPORTED;

	*info = (ND2_ADAPTER_INFO){
		.InfoVersion = info->InfoVersion,
		.VendorId = limits->vendor_id,
		.DeviceId = limits->part_id,
		.AdapterId = device->id,
		.MaxRegistrationSize = limits->region_size,
		.MaxWindowSize = limits->region_size,
		.MaxInitiatorSge = limits->sges,
		.MaxReceiveSge = limits->sges,
		.MaxReadSge = limits->read_sges,
		.MaxTransferLength = limits->transfer_size,
		.MaxInlineDataSize = limits->advertised.inline_size,
		.MaxInboundReadLimit = limits->inbound_reads,
		.MaxOutboundReadLimit = limits->outbound_reads,
		.MaxReceiveQueueDepth = limits->advertised.receive_depth,
		.MaxInitiatorQueueDepth = limits->advertised.send_depth,
		.MaxSharedReceiveQueueDepth = limits->advertised.srq_depth,
		.MaxCompletionQueueDepth = limits->advertised.cq_depth,
		.InlineRequestThreshold = limits->inline_threshold,
		.LargeRequestThreshold = limits->large_threshold,
		.MaxCallerData = WV_MAX_REQUEST_DATA,
		.MaxCalleeData = WV_MAX_REPLY_DATA,
		.AdapterFlags = ND_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED |
				ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED |
				(limits->resizes_cqs ? ND_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED : 0U),
	};
	return ND_SUCCESS;
}

static HRESULT adapter_Query(IND2Adapter *iface, ND2_ADAPTER_INFO *info, ULONG *size)
{
	return COM_METHOD(iface, adapter_query(iface, info, size));
}

static HRESULT adapter_QueryAddressList(IND2Adapter *iface, SOCKET_ADDRESS_LIST *list, ULONG *size)
{
	return COM_METHOD(iface,
			  nd_output_address_list(pd_of(iface)->device, list, ND_NARROW(size)));
}

static HRESULT adapter_CreateCompletionQueue(IND2Adapter *iface, REFIID iid, HANDLE file,
					     ULONG depth, USHORT group, KAFFINITY affinity,
					     void **out)
{
	return COM_CREATE(iface, out,
			  nd2_cq_create(&(struct nd2_create_args){ pd_of(iface), iid, file, out },
					depth, (struct wv_affinity){ group, affinity }));
}

static HRESULT adapter_CreateMemoryRegion(IND2Adapter *iface, REFIID iid, HANDLE file, void **out)
{
	return COM_CREATE(
		iface, out,
		nd2_region_create(&(struct nd2_create_args){ pd_of(iface), iid, file, out }));
}

static HRESULT adapter_CreateMemoryWindow(IND2Adapter *iface, REFIID iid, void **out)
{
	return COM_CREATE(
		iface, out,
		nd2_window_create(&(struct nd2_create_args){ pd_of(iface), iid, NULL, out }));
}

static HRESULT adapter_CreateSharedReceiveQueue(IND2Adapter *iface, REFIID iid, HANDLE file,
						ULONG depth, ULONG sges, ULONG threshold,
						USHORT group, KAFFINITY affinity, void **out)
{
	/* The affinity is ignored, since an SRQ has no completion vector to choose (OB-20). */
	(void)group, (void)affinity;
	return COM_CREATE(iface, out,
			  nd2_srq_create(&(struct nd2_create_args){ pd_of(iface), iid, file, out },
					 (struct wv_srq_attr){ depth, sges, threshold, false }));
}

static HRESULT adapter_CreateQueuePair(IND2Adapter *iface, REFIID iid, IUnknown *receive_cq,
				       IUnknown *initiator_cq, void *context, ULONG receive_depth,
				       ULONG initiator_depth, ULONG receive_sges,
				       ULONG initiator_sges, ULONG inline_size, void **out)
{
	const struct wv_qp_init_attr attr = {
		.context = context,
		.sends = { .depth = initiator_depth, .sges = initiator_sges },
		.receives = { .depth = receive_depth, .sges = receive_sges },
		.inline_size = inline_size,
	};

	return COM_CREATE(iface, out,
			  nd2_qp_create(&(struct nd2_create_args){ pd_of(iface), iid, NULL, out },
					receive_cq, initiator_cq, NULL, attr));
}

static HRESULT adapter_CreateQueuePairWithSrq(IND2Adapter *iface, REFIID iid, IUnknown *receive_cq,
					      IUnknown *initiator_cq, IUnknown *srq, void *context,
					      ULONG depth, ULONG sges, ULONG inline_size,
					      void **out)
{
	const struct wv_qp_init_attr attr = {
		.context = context,
		.sends = { .depth = depth, .sges = sges },
		.inline_size = inline_size,
	};

	return COM_CREATE(iface, out,
			  nd2_qp_create(&(struct nd2_create_args){ pd_of(iface), iid, NULL, out },
					receive_cq, initiator_cq, &srq, attr));
}

static HRESULT adapter_CreateConnector(IND2Adapter *iface, REFIID iid, HANDLE file, void **out)
{
	return COM_CREATE(
		iface, out,
		nd2_endpoint_create(&nd2_connector_class,
				    &(struct nd2_create_args){ pd_of(iface), iid, file, out }));
}

static HRESULT adapter_CreateListener(IND2Adapter *iface, REFIID iid, HANDLE file, void **out)
{
	return COM_CREATE(
		iface, out,
		nd2_endpoint_create(&nd2_listener_class,
				    &(struct nd2_create_args){ pd_of(iface), iid, file, out }));
}

static const IND2AdapterVtbl adapter_vtbl = {
	COM_IUNKNOWN_SLOTS(adapter),
	.CreateOverlappedFile = adapter_CreateOverlappedFile,
	.Query = adapter_Query,
	.QueryAddressList = adapter_QueryAddressList,
	.CreateCompletionQueue = adapter_CreateCompletionQueue,
	.CreateMemoryRegion = adapter_CreateMemoryRegion,
	.CreateMemoryWindow = adapter_CreateMemoryWindow,
	.CreateSharedReceiveQueue = adapter_CreateSharedReceiveQueue,
	.CreateQueuePair = adapter_CreateQueuePair,
	.CreateQueuePairWithSrq = adapter_CreateQueuePairWithSrq,
	.CreateConnector = adapter_CreateConnector,
	.CreateListener = adapter_CreateListener,
};

static void adapter_cancel(struct com_object *com)
{
	com_object_unhold_counted(((struct nd2_adapter *)com)->provider);
}

const struct com_class nd2_adapter_class = {
	.vtbl = &adapter_vtbl,
	.name = "IND2Adapter",
	.iid = &IID_IND2Adapter,
	.size = sizeof(struct nd2_adapter),
	.cancel = adapter_cancel,
	.destroy = nd2_object_destroy,
};

HRESULT nd2_adapter_open(REFIID iid, uint64_t device_id, void **out)
{
	const HRESULT status = com_class_check(&nd2_adapter_class, iid, out);
	struct wv_device *device;

	if (status != S_OK)
		return status;

	struct nd2_object *adapter = com_object_create(&nd2_adapter_class);
	if (!adapter)
		return ND_NO_MEMORY;

	enum wv_cause cause = wv_device_open(device_id, &device);
	if (!cause) {
		cause = wv_pd_create(device, &adapter->pd);
		wv_device_put(device);
	}
	return com_object_publish(adapter, out, nd2_statuses[cause]);
}
