/* INDProvider, which lists local addresses and opens v1 adapters. */
#include "nd/common/output.h"
#include "nd/v1/v1.h"

COM_DEFINE_IUNKNOWN(provider, INDProvider)

static HRESULT provider_QueryAddressList(INDProvider *iface, SOCKET_ADDRESS_LIST *list,
					 SIZE_T *size)
{
	return COM_METHOD(iface, nd_output_address_list(NULL, list, ND_WIDE(size)));
}

static HRESULT provider_open_adapter(INDProvider *iface, const struct sockaddr *address,
				     SIZE_T size, INDAdapter **out)
{
	HRESULT status = com_clear_output(out);
	union wv_address local;

	if (status != S_OK)
		return status;
	if (wv_address_import(&local, address, size))
		return ND_INVALID_ADDRESS;
	status = nd1_adapter_open(&local, (void **)out);
	if (status == ND_SUCCESS)
		((struct nd1_adapter *)*out)->provider = com_object_hold_counted(iface);
	return status;
}

static HRESULT provider_OpenAdapter(INDProvider *iface, const struct sockaddr *address, SIZE_T size,
				    INDAdapter **out)
{
	return COM_CREATE(iface, out, provider_open_adapter(iface, address, size, out));
}

static const INDProviderVtbl provider_vtbl = {
	COM_IUNKNOWN_SLOTS(provider),
	.QueryAddressList = provider_QueryAddressList,
	.OpenAdapter = provider_OpenAdapter,
};

static const struct com_class provider_class = {
	.vtbl = &provider_vtbl,
	.name = "INDProvider",
	.iid = &IID_INDProvider,
	.size = sizeof(struct com_object),
	.survives_fork = true,
	.is_never_freed = true,
};

HRESULT nd1_provider_create(REFIID iid, void **out)
{
	return com_object_create_plain(&provider_class, iid, out);
}
