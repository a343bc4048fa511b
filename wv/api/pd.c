/* Protection domains, with their registrations and windows. */
#include "wv/api/api.h"
#include "wv/api/qp.h"

API_DEFINE_OVERLAPPED(pd, IWVProtectionDomain, api_cancel_nothing)
COM_DEFINE_IUNKNOWN(window, IWVMemoryWindow)

static struct api_pd *to_pd(void *iface)
{
	return iface;
}

static const IWVMemoryWindowVtbl window_vtbl = { COM_IUNKNOWN_SLOTS(window) };

static void window_destroy(struct com_object *com)
{
	struct api_window *window = (struct api_window *)com;

	wv_window_destroy(&window->core, to_pd(window->base.parent)->memory.pd);
	api_object_destroy(com);
}

const struct com_class api_window_class = {
	.vtbl = &window_vtbl,
	.name = "IWVMemoryWindow",
	.iid = &IID_IWVMemoryWindow,
	.size = sizeof(struct api_window),
	.destroy = window_destroy,
};

static HRESULT pd_CreateSharedReceiveQueue(IWVProtectionDomain *iface, SIZE_T depth, SIZE_T sges,
					   SIZE_T limit, IWVSharedReceiveQueue **out)
{
	const struct wv_srq_attr attr = { saturate_u32(depth), saturate_u32(sges),
					  saturate_u32(limit), true };

	return COM_CREATE(iface, out, api_srq_create(to_pd(iface), attr, out));
}

static HRESULT pd_CreateConnectQueuePair(IWVProtectionDomain *iface, WV_QP_CREATE *attributes,
					 IWVConnectQueuePair **out)
{
	return COM_CREATE(iface, out,
			  api_qp_create(&api_connect_qp_class, to_pd(iface), attributes, out));
}

static HRESULT pd_CreateDatagramQueuePair(IWVProtectionDomain *iface, WV_QP_CREATE *attributes,
					  IWVDatagramQueuePair **out)
{
	return COM_CREATE(iface, out,
			  api_qp_create(&api_datagram_qp_class, to_pd(iface), attributes, out));
}

uint32_t api_region_access(DWORD flags)
{
	return api_access(flags) | (flags & WV_ACCESS_MW_BIND ? 0U : ACCESS_NO_WINDOWS);
}

static HRESULT pd_register_memory(IWVProtectionDomain *iface, const void *buffer, SIZE_T size,
				  DWORD flags, OVERLAPPED *overlapped, WV_MEMORY_KEYS *out)
{
	struct ov_call call;
	struct wv_keys keys;

	if (!out)
		return WV_INVALID_PARAMETER;

	const HRESULT status = api_call_begin(&call, iface, overlapped);
	if (status != WV_SUCCESS)
		return status;

	const enum wv_cause cause = wv_mr_table_add(&to_pd(iface)->memory, buffer, size,
						    api_region_access(flags), &keys);
	if (!cause)
		*out = (WV_MEMORY_KEYS){ keys.local, htonl(keys.remote) };
	return api_call_end_inline(&call, cause);
}

static HRESULT pd_RegisterMemory(IWVProtectionDomain *iface, const void *buffer, SIZE_T size,
				 DWORD flags, OVERLAPPED *overlapped, WV_MEMORY_KEYS *out)
{
	return COM_METHOD(iface, pd_register_memory(iface, buffer, size, flags, overlapped, out));
}

static HRESULT pd_deregister_memory(IWVProtectionDomain *iface, UINT32 key, OVERLAPPED *overlapped)
{
	struct ov_call call;
	const HRESULT status = api_call_begin(&call, iface, overlapped);

	if (status != WV_SUCCESS)
		return status;
	return api_call_end_inline(&call, wv_mr_table_remove(&to_pd(iface)->memory, key));
}

static HRESULT pd_DeregisterMemory(IWVProtectionDomain *iface, UINT32 key, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, pd_deregister_memory(iface, key, overlapped));
}

static HRESULT pd_allocate_memory_window(IWVProtectionDomain *iface, IWVMemoryWindow **out)
{
	const bool is_removed = wv_device_is_removed(to_pd(iface)->memory.pd->device);
	struct api_object *object;
	const HRESULT status = api_object_create(&api_window_class, iface, out, &object);

	if (status != WV_SUCCESS)
		return status;
	return com_object_publish(object, out, is_removed ? WV_DEVICE_REMOVED : WV_SUCCESS);
}

static HRESULT pd_AllocateMemoryWindow(IWVProtectionDomain *iface, IWVMemoryWindow **out)
{
	return COM_CREATE(iface, out, pd_allocate_memory_window(iface, out));
}

static HRESULT pd_CreateAddressHandle(IWVProtectionDomain *iface, WV_ADDRESS_VECTOR *vector,
				      IWVAddressHandle **out, ULONG_PTR *key)
{
	return COM_CREATE(iface, out, api_ah_create(to_pd(iface), vector, out, key));
}

static const IWVProtectionDomainVtbl pd_vtbl = {
	COM_OVERLAPPED_SLOTS(pd),
	.CreateSharedReceiveQueue = pd_CreateSharedReceiveQueue,
	.CreateConnectQueuePair = pd_CreateConnectQueuePair,
	.CreateDatagramQueuePair = pd_CreateDatagramQueuePair,
	.RegisterMemory = pd_RegisterMemory,
	.DeregisterMemory = pd_DeregisterMemory,
	.AllocateMemoryWindow = pd_AllocateMemoryWindow,
	.CreateAddressHandle = pd_CreateAddressHandle,
};

static void pd_destroy(struct com_object *com)
{
	wv_mr_table_close(&to_pd(com)->memory);
	api_object_destroy(com);
}

const struct com_class api_pd_class = {
	.vtbl = &pd_vtbl,
	.name = "IWVProtectionDomain",
	.iid = &IID_IWVProtectionDomain,
	.base_iids = { &IID_IWVOverlapped },
	.size = sizeof(struct api_pd),
	.destroy = pd_destroy,
};

HRESULT api_pd_create(struct api_device *device, IWVProtectionDomain **out)
{
	struct api_object *object;
	const HRESULT status = api_object_create(&api_pd_class, device, out, &object);

	if (status != WV_SUCCESS)
		return status;
	rwlock_init(&to_pd(object)->ah_lock, RANK_AHS);
	return com_object_publish(
		object, out, api_statuses[wv_mr_table_open(&to_pd(object)->memory, device->core)]);
}
