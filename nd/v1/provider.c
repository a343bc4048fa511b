/* The provider, and the class factory that makes it. */
#include "nd/output.h"
#include "nd/v1/v1.h"

COM_DEFINE_IUNKNOWN(provider, INDProvider)
COM_DEFINE_IUNKNOWN(factory, IClassFactory)

static atomic_uint server_locks;

static HRESULT provider_QueryAddressList(INDProvider *iface, SOCKET_ADDRESS_LIST *list,
					 SIZE_T *size)
{
	(void)iface;
	return nd_output_address_list(NULL, true, 1, list, ND_WIDE(size));
}

static HRESULT provider_OpenAdapter(INDProvider *iface, const struct sockaddr *address, SIZE_T size,
				    INDAdapter **out)
{
	const HRESULT status = com_clear_output(out);
	union wv_address local;

	(void)iface;
	if (status != S_OK)
		return status;
	if (wv_address_import(&local, address, size))
		return ND_INVALID_ADDRESS;
	return nd1_adapter_open(&local, (void **)out);
}

static const INDProviderVtbl provider_vtbl = {
	COM_IUNKNOWN_SLOTS(provider),
	.QueryAddressList = provider_QueryAddressList,
	.OpenAdapter = provider_OpenAdapter,
};

static const struct com_class provider_class = {
	.vtbl = &provider_vtbl,
	.audit = &audit_INDProvider,
	.iid = &IID_INDProvider,
	.size = sizeof(struct com_object),
	.survives_fork = true,
};

static HRESULT factory_CreateInstance(IClassFactory *iface, IUnknown *outer, REFIID iid, void **out)
{
	const HRESULT status = com_clear_output(out);

	(void)iface;
	if (status != S_OK)
		return status;
	return outer ? CLASS_E_NOAGGREGATION : com_object_create_plain(&provider_class, iid, out);
}

static HRESULT factory_LockServer(IClassFactory *iface, BOOL lock)
{
	unsigned int count = server_locks;

	(void)iface;
	do {
		if (!lock && !count)
			return E_UNEXPECTED;
	} while (
		!atomic_compare_exchange_weak(&server_locks, &count, lock ? count + 1 : count - 1));
	return S_OK;
}

static const IClassFactoryVtbl factory_vtbl = {
	COM_IUNKNOWN_SLOTS(factory),
	.CreateInstance = factory_CreateInstance,
	.LockServer = factory_LockServer,
};

static const struct com_class factory_class = {
	.vtbl = &factory_vtbl,
	.audit = &audit_IClassFactory,
	.iid = &IID_IClassFactory,
	.size = sizeof(struct com_object),
	.survives_fork = true,
};

HRESULT nd1_factory_create(void **out)
{
	return com_object_create_plain(&factory_class, &IID_IClassFactory, out);
}

bool nd1_is_locked(void)
{
	return server_locks != 0;
}
