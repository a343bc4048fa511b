#include "nd/output.h"
#include "nd/v2/v2.h"

COM_DEFINE_IUNKNOWN(provider, IND2Provider)

HRESULT nd2_list_addresses(const struct wv_device *device, SOCKET_ADDRESS_LIST *buffer, ULONG *size)
{
	struct wv_address_list list;
	const enum wv_cause cause = wv_device_addresses(device, true, &list);

	return cause ? nd2_statuses[cause] : nd_output_address_list(&list, buffer, size);
}

static HRESULT provider_QueryAddressList(IND2Provider *iface, SOCKET_ADDRESS_LIST *list,
					 ULONG *size)
{
	(void)iface;
	return nd2_list_addresses(NULL, list, size);
}

static HRESULT provider_ResolveAddress(IND2Provider *iface, const struct sockaddr *address,
				       ULONG size, UINT64 *adapter_id)
{
	union wv_address local;
	uint64_t device_id;

	(void)iface;
	if (wv_address_import(&local, address, size))
		return ND_INVALID_ADDRESS;
	if (!adapter_id)
		return ND_INVALID_PARAMETER;

	const enum wv_cause cause = wv_device_resolve(&local, false, &device_id);
	if (!cause)
		*adapter_id = device_id;
	return nd2_statuses[cause];
}

static HRESULT provider_OpenAdapter(IND2Provider *iface, REFIID iid, UINT64 adapter_id, void **out)
{
	(void)iface;
	return nd2_adapter_open(iid, adapter_id, out);
}

static const IND2ProviderVtbl provider_vtbl = {
	COM_IUNKNOWN_SLOTS(provider),
	.QueryAddressList = provider_QueryAddressList,
	.ResolveAddress = provider_ResolveAddress,
	.OpenAdapter = provider_OpenAdapter,
};

static const struct com_class provider_class = {
	.vtbl = &provider_vtbl,
	.iid = &IID_IND2Provider,
	.size = sizeof(struct com_object),
};

HRESULT nd2_provider_create(REFIID iid, void **out)
{
	const HRESULT status = com_class_check(&provider_class, iid, out);

	if (status != S_OK)
		return status;
	*out = com_object_create(&provider_class);
	return *out ? ND_SUCCESS : ND_NO_MEMORY;
}
