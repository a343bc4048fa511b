/* WvGetObject and IWVProvider, which lists and opens devices, and creates endpoints. */
#include "compat/debug/trace.h"
#include "wv/api/api.h"
#include "wv/api/endpoint.h"
#include "wv/config.h"
#include "wv/core/objects/query.h"

struct api_provider {
	struct api_object base;
	HANDLE file_handle;
};

COM_DEFINE_IUNKNOWN(provider, IWVProvider)

static HANDLE provider_GetFileHandle(IWVProvider *iface)
{
	return ((struct api_provider *)iface)->file_handle;
}

/* *size counts bytes. A short buffer gets the GUIDs that fit, and the call succeeds (WV-2). */
static HRESULT provider_query_device_list(NET64 *guids, SIZE_T *size)
{
	uint64_t ids[WV_MAX_DEVICES];

	if (!size)
		return WV_INVALID_PARAMETER;

	const size_t count = wv_device_list(ids);
	for (size_t i = 0; guids && i < MIN(count, *size / sizeof(*guids)); i++)
		guids[i] = htobe64(ids[i]);
	*size = count * sizeof(*guids);
	return WV_SUCCESS;
}

static HRESULT provider_QueryDeviceList(IWVProvider *iface, NET64 *guids, SIZE_T *size)
{
	return COM_METHOD(iface, provider_query_device_list(guids, size));
}

static HRESULT provider_query_device(NET64 guid, WV_DEVICE_ATTRIBUTES *attributes)
{
	struct wv_device *device;

	if (!attributes)
		return WV_INVALID_PARAMETER;

	enum wv_cause cause = wv_device_open(be64toh(guid), &device);
	if (!cause) {
		cause = wv_device_query(device, attributes);
		wv_device_put(device);
	}
	return api_statuses[cause];
}

static HRESULT provider_QueryDevice(IWVProvider *iface, NET64 guid,
				    WV_DEVICE_ATTRIBUTES *attributes)
{
	return COM_METHOD(iface, provider_query_device(guid, attributes));
}

static HRESULT provider_translate_address(const SOCKADDR *address, WV_DEVICE_ADDRESS *device)
{
	union wv_address local;
	const enum wv_cause cause = api_import_address(&local, address);

	if (!device)
		return WV_INVALID_PARAMETER;
	return api_statuses[cause ? cause : api_locate(&local, device)];
}

static HRESULT provider_TranslateAddress(IWVProvider *iface, const SOCKADDR *address,
					 WV_DEVICE_ADDRESS *device)
{
	return COM_METHOD(iface, provider_translate_address(address, device));
}

static HRESULT provider_OpenDevice(IWVProvider *iface, NET64 guid, IWVDevice **out)
{
	return COM_CREATE(iface, out, api_device_open((struct api_object *)iface, guid, out));
}

static HRESULT provider_CreateConnectEndpoint(IWVProvider *iface, IWVConnectEndpoint **out)
{
	return COM_CREATE(
		iface, out,
		api_endpoint_create(&api_connect_endpoint_class, (struct api_object *)iface, out));
}

static HRESULT provider_CreateDatagramEndpoint(IWVProvider *iface, IWVDatagramEndpoint **out)
{
	return COM_CREATE(
		iface, out,
		api_endpoint_create(&api_datagram_endpoint_class, (struct api_object *)iface, out));
}

static const IWVProviderVtbl provider_vtbl = {
	COM_IUNKNOWN_SLOTS(provider),
	.GetFileHandle = provider_GetFileHandle,
	.QueryDeviceList = provider_QueryDeviceList,
	.QueryDevice = provider_QueryDevice,
	.TranslateAddress = provider_TranslateAddress,
	.OpenDevice = provider_OpenDevice,
	.CreateConnectEndpoint = provider_CreateConnectEndpoint,
	.CreateDatagramEndpoint = provider_CreateDatagramEndpoint,
};

static void provider_destroy(struct com_object *com)
{
	const struct api_provider *provider = (struct api_provider *)com;

	ov_file_close(provider->base.file, provider->file_handle);
}

static const struct com_class provider_class = {
	.vtbl = &provider_vtbl,
	.name = "IWVProvider",
	.iid = &IID_IWVProvider,
	.size = sizeof(struct api_provider),
	.survives_fork = true,
	.destroy = provider_destroy,
};

/* WvGetObject needs no startup call, and makes a new provider each time (WV-1). */
static HRESULT get_object(REFIID iid, void **out)
{
	const enum wv_cause cause = wv_config_load();
	const HRESULT status = com_clear_output(out);

	if (status != S_OK)
		return status;
	if (!iid || !IsEqualIID(iid, &IID_IWVProvider))
		return E_NOINTERFACE;
	if (cause) {
		trace_suppress();
		return api_statuses[cause];
	}

	struct api_provider *provider = com_object_create(&provider_class);
	if (!provider)
		return WV_NO_MEMORY;
	provider->base.file = ov_file_open(&provider->file_handle);
	return com_object_publish(provider, out, provider->base.file ? WV_SUCCESS : WV_NO_MEMORY);
}

HRESULT WvGetObject(REFIID riid, void **ppvObj)
{
	return TRACED(get_object(riid, ppvObj));
}
