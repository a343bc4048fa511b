/* The entry points for programs that load a provider themselves, and the class factory (OB-14). */
#include "compat/debug/trace.h"
#include "nd/v1/v1.h"
#include "nd/v2/v2.h"
#include "wv/config.h"

COM_DEFINE_IUNKNOWN(factory, IClassFactory)

static atomic_uint server_locks;

static bool asks_for(REFIID iid, REFIID interface_id)
{
	return iid && IsEqualIID(iid, interface_id);
}

static HRESULT factory_create_instance(IUnknown *outer, REFIID iid, void **out)
{
	const HRESULT status = com_clear_output(out);

	if (status != S_OK)
		return status;
	if (outer)
		return CLASS_E_NOAGGREGATION;
	return asks_for(iid, &IID_IND2Provider) ? nd2_provider_create(iid, out)
						: nd1_provider_create(iid, out);
}

static HRESULT factory_CreateInstance(IClassFactory *iface, IUnknown *outer, REFIID iid, void **out)
{
	return COM_CREATE(iface, out, factory_create_instance(outer, iid, out));
}

static HRESULT factory_lock_server(BOOL lock)
{
	unsigned int count = server_locks;

	do {
		if (!lock && !count)
			return E_UNEXPECTED;
	} while (
		!atomic_compare_exchange_weak(&server_locks, &count, lock ? count + 1 : count - 1));
	return S_OK;
}

static HRESULT factory_LockServer(IClassFactory *iface, BOOL lock)
{
	return COM_METHOD(iface, factory_lock_server(lock));
}

static const IClassFactoryVtbl factory_vtbl = {
	COM_IUNKNOWN_SLOTS(factory),
	.CreateInstance = factory_CreateInstance,
	.LockServer = factory_LockServer,
};

static const struct com_class factory_class = {
	.vtbl = &factory_vtbl,
	.name = "IClassFactory",
	.iid = &IID_IClassFactory,
	.size = sizeof(struct com_object),
	.survives_fork = true,
};

static HRESULT get_class_object(REFIID iid, void **out)
{
	if (asks_for(iid, &IID_IClassFactory))
		return com_object_create_plain(&factory_class, iid, out);
	return asks_for(iid, &IID_INDProvider) ? nd1_provider_create(iid, out)
					       : nd2_provider_create(iid, out);
}

HRESULT DllGetClassObject(REFCLSID rclsid, REFIID riid, void **ppv)
{
	const enum wv_cause cause = wv_config_load();

	(void)rclsid;
	if (ppv)
		*ppv = NULL;
	return cause ? nd2_statuses[cause] : TRACED(get_class_object(riid, ppv));
}

HRESULT DllCanUnloadNow(void)
{
	return com_objects_alive() || server_locks ? S_FALSE : S_OK;
}
