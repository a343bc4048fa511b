/* IND2Provider, which lists and resolves local addresses, and opens v2 adapters. */
#include "nd/common/output.h"
#include "nd/v2/v2.h"

COM_DEFINE_IUNKNOWN(provider, IND2Provider)

static HRESULT provider_QueryAddressList(IND2Provider *iface, SOCKET_ADDRESS_LIST *list,
					 ULONG *size)
{
	return COM_METHOD(iface, nd_output_address_list(NULL, list, ND_NARROW(size)));
}

static HRESULT provider_resolve_address(const struct sockaddr *address, ULONG size,
					UINT64 *adapter_id)
{
	union wv_address local;
	struct wv_location found;

	if (wv_address_import(&local, address, size))
		return ND_INVALID_ADDRESS;
	if (!adapter_id)
		return ND_INVALID_PARAMETER;

	const enum wv_cause cause = wv_device_resolve(&local, false, &found);
	if (!cause)
		*adapter_id = found.id;
	return nd2_statuses[cause];
}

static HRESULT provider_ResolveAddress(IND2Provider *iface, const struct sockaddr *address,
				       ULONG size, UINT64 *adapter_id)
{
	return COM_METHOD(iface, provider_resolve_address(address, size, adapter_id));
}

static HRESULT provider_open_adapter(IND2Provider *iface, REFIID iid, UINT64 adapter_id, void **out)
{
	const HRESULT status = nd2_adapter_open(iid, adapter_id, out);

	if (status == ND_SUCCESS)
		((struct nd2_adapter *)*out)->provider = com_object_hold_counted(iface);
	return status;
}

static HRESULT provider_OpenAdapter(IND2Provider *iface, REFIID iid, UINT64 adapter_id, void **out)
{
	return COM_CREATE(iface, out, provider_open_adapter(iface, iid, adapter_id, out));
}

static const IND2ProviderVtbl provider_vtbl = {
	COM_IUNKNOWN_SLOTS(provider),
	.QueryAddressList = provider_QueryAddressList,
	.ResolveAddress = provider_ResolveAddress,
	.OpenAdapter = provider_OpenAdapter,
};

static const struct com_class provider_class = {
	.vtbl = &provider_vtbl,
	.name = "IND2Provider",
	.iid = &IID_IND2Provider,
	.size = sizeof(struct com_object),
	.survives_fork = true,
	.is_never_freed = true,
};

HRESULT nd2_provider_create(REFIID iid, void **out)
{
	return com_object_create_plain(&provider_class, iid, out);
}
