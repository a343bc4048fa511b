/* IWVDevice: queries of a device and its ports, port events, and the creation of CQs and PDs. */
#include "wv/api/api.h"
#include "wv/core/objects/query.h"

static struct api_device *to_device(void *iface)
{
	return iface;
}

static void device_cancel(struct com_object *com)
{
	if (to_device(com)->core)
		wv_monitor_cancel(&to_device(com)->monitor);
}

API_DEFINE_OVERLAPPED(device, IWVDevice, device_cancel)

static HRESULT device_Query(IWVDevice *iface, WV_DEVICE_ATTRIBUTES *attributes)
{
	return COM_METHOD(
		iface, attributes
			       ? api_statuses[wv_device_query(to_device(iface)->core, attributes)]
			       : WV_INVALID_PARAMETER);
}

static HRESULT device_QueryPort(IWVDevice *iface, UINT8 port, WV_PORT_ATTRIBUTES *attributes)
{
	return COM_METHOD(iface, attributes ? api_statuses[wv_device_query_port(
						      to_device(iface)->core, port, attributes)]
					    : WV_INVALID_PARAMETER);
}

static HRESULT device_QueryGid(IWVDevice *iface, UINT8 port, DWORD index, WV_GID *gid)
{
	return COM_METHOD(
		iface,
		gid ? api_statuses[wv_device_query_gid(to_device(iface)->core, port, index, gid)]
		    : WV_INVALID_PARAMETER);
}

static HRESULT device_find_gid(IWVDevice *iface, UINT8 port, WV_GID *gid, DWORD *index)
{
	if (!gid || !index)
		return WV_INVALID_PARAMETER;
	return api_statuses[wv_device_find_gid(to_device(iface)->core, port, gid, index)];
}

static HRESULT device_FindGid(IWVDevice *iface, UINT8 port, WV_GID *gid, DWORD *index)
{
	return COM_METHOD(iface, device_find_gid(iface, port, gid, index));
}

static HRESULT device_QueryPkey(IWVDevice *iface, UINT8 port, UINT16 index, NET16 *pkey)
{
	return COM_METHOD(
		iface,
		pkey ? api_statuses[wv_device_query_pkey(to_device(iface)->core, port, index, pkey)]
		     : WV_INVALID_PARAMETER);
}

static HRESULT device_FindPkey(IWVDevice *iface, UINT8 port, NET16 pkey, UINT16 *index)
{
	return COM_METHOD(
		iface,
		index ? api_statuses[wv_device_find_pkey(to_device(iface)->core, port, pkey, index)]
		      : WV_INVALID_PARAMETER);
}

static HRESULT device_CreateCompletionQueue(IWVDevice *iface, SIZE_T *depth,
					    IWVCompletionQueue **out)
{
	return COM_CREATE(iface, out, api_cq_create(to_device(iface), depth, out));
}

static HRESULT device_AllocateProtectionDomain(IWVDevice *iface, IWVProtectionDomain **out)
{
	return COM_CREATE(iface, out, api_pd_create(to_device(iface), out));
}

static HRESULT device_notify(IWVDevice *iface, UINT8 port, OVERLAPPED *overlapped, DWORD *events)
{
	struct ov_call call;

	if (!events)
		return WV_INVALID_PARAMETER;

	const HRESULT status = api_call_begin(&call, iface, overlapped);
	if (status != WV_SUCCESS)
		return status;
	return api_call_end(
		&call, wv_monitor_notify(&to_device(iface)->monitor, port, events, call.request));
}

static HRESULT device_Notify(IWVDevice *iface, UINT8 port, OVERLAPPED *overlapped, DWORD *events)
{
	return COM_METHOD(iface, device_notify(iface, port, overlapped, events));
}

static const IWVDeviceVtbl device_vtbl = {
	COM_OVERLAPPED_SLOTS(device),
	.Query = device_Query,
	.QueryPort = device_QueryPort,
	.QueryGid = device_QueryGid,
	.FindGid = device_FindGid,
	.QueryPkey = device_QueryPkey,
	.FindPkey = device_FindPkey,
	.CreateCompletionQueue = device_CreateCompletionQueue,
	.AllocateProtectionDomain = device_AllocateProtectionDomain,
	.Notify = device_Notify,
};

static void device_destroy(struct com_object *com)
{
	struct api_device *device = to_device(com);

	if (device->core) {
		wv_monitor_stop(&device->monitor);
		wv_device_put(device->core);
	}
	api_object_destroy(com);
}

const struct com_class api_device_class = {
	.vtbl = &device_vtbl,
	.name = "IWVDevice",
	.iid = &IID_IWVDevice,
	.base_iids = { &IID_IWVOverlapped },
	.size = sizeof(struct api_device),
	.cancel = device_cancel,
	.destroy = device_destroy,
};

HRESULT api_device_open(struct api_object *provider, NET64 guid, IWVDevice **out)
{
	struct api_object *object;
	const HRESULT status = api_object_create(&api_device_class, provider, out, &object);

	if (status != WV_SUCCESS)
		return status;

	struct api_device *device = to_device(object);
	const enum wv_cause cause = wv_device_open(be64toh(guid), &device->core);
	if (!cause)
		wv_monitor_start(&device->monitor, device->core, api_statuses);
	return com_object_publish(device, out, api_statuses[cause]);
}
