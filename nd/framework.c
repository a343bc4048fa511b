/* The ways into the library: the Nd* functions, and the provider's entry points. */
#include "nd/output.h"
#include "nd/v1/v1.h"
#include "nd/v2/v2.h"
#include "wv/core/config.h"

#include <ndsupport.h>

HRESULT NdStartup(void)
{
	return nd2_statuses[wv_config_keep()];
}

HRESULT NdCleanup(void)
{
	return wv_config_release() ? ND_SUCCESS : ND_DEVICE_NOT_READY;
}

void NdFlushProviders(void)
{
}

/* Both versions serve every address (OB-23). */
HRESULT NdQueryAddressList(DWORD flags, SOCKET_ADDRESS_LIST *pAddressList, SIZE_T *pcbAddressList)
{
	const size_t versions = (size_t) !(flags & ND_QUERY_EXCLUDE_NDv1_ADDRESSES) +
				!(flags & ND_QUERY_EXCLUDE_NDv2_ADDRESSES);

	if (!wv_config_is_kept())
		return ND_DEVICE_NOT_READY;
	return nd_output_address_list(NULL, !(flags & ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES),
				      versions, pAddressList, ND_WIDE(pcbAddressList));
}

HRESULT NdResolveAddress(const struct sockaddr *pRemoteAddress, SIZE_T cbRemoteAddress,
			 struct sockaddr *pLocalAddress, SIZE_T *pcbLocalAddress)
{
	union wv_address remote;
	union wv_address local;
	struct wv_location found;

	if (!wv_config_is_kept())
		return ND_DEVICE_NOT_READY;
	if (wv_address_import(&remote, pRemoteAddress, cbRemoteAddress))
		return ND_INVALID_ADDRESS;
	if (!pcbLocalAddress)
		return ND_INVALID_PARAMETER;

	enum wv_cause cause = wv_host_route(&remote, &local);
	if (!cause)
		cause = wv_device_resolve(&local, true, &found);
	if (cause)
		return cause == CAUSE_HOST_UNREACHABLE ? ND_NETWORK_UNREACHABLE
						       : nd2_statuses[cause];
	return nd_output_address(&local, pLocalAddress, ND_WIDE(pcbLocalAddress));
}

/* OB-24 */
static HRESULT import_local(union wv_address *local, const struct sockaddr *address, SIZE_T size)
{
	if (!wv_config_is_kept())
		return ND_DEVICE_NOT_READY;

	const enum wv_cause cause = wv_address_import(local, address, size);
	return cause == CAUSE_INVALID_PARAMETER ? ND_INVALID_PARAMETER_2 : nd2_statuses[cause];
}

HRESULT NdCheckAddress(const struct sockaddr *pAddress, SIZE_T cbAddress)
{
	union wv_address local;
	struct wv_location found;
	const HRESULT status = import_local(&local, pAddress, cbAddress);

	return status == ND_SUCCESS ? nd2_statuses[wv_device_resolve(&local, false, &found)]
				    : status;
}

HRESULT NdOpenAdapter(REFIID iid, const struct sockaddr *pAddress, SIZE_T cbAddress,
		      void **ppIAdapter)
{
	union wv_address local;
	struct wv_location found;
	const HRESULT status = import_local(&local, pAddress, cbAddress);

	if (ppIAdapter)
		*ppIAdapter = NULL;
	if (status != ND_SUCCESS)
		return status;
	if (iid && IsEqualIID(iid, &IID_INDAdapter))
		return nd1_adapter_open(&local, ppIAdapter);

	const enum wv_cause cause = wv_device_resolve(&local, true, &found);
	return cause ? nd2_statuses[cause] : nd2_adapter_open(iid, found.id, ppIAdapter);
}

HRESULT NdOpenV1Adapter(const struct sockaddr *pAddress, SIZE_T cbAddress, INDAdapter **ppIAdapter)
{
	return NdOpenAdapter(&IID_INDAdapter, pAddress, cbAddress, (void **)ppIAdapter);
}

HRESULT DllGetClassObject(REFCLSID rclsid, REFIID riid, void **ppv)
{
	const enum wv_cause cause = wv_config_load();

	(void)rclsid;
	if (ppv)
		*ppv = NULL;
	if (cause)
		return nd2_statuses[cause];
	return riid && IsEqualIID(riid, &IID_IClassFactory) ? nd1_factory_create(ppv)
							    : nd2_provider_create(riid, ppv);
}

HRESULT DllCanUnloadNow(void)
{
	return com_objects_alive() || nd1_is_locked() ? S_FALSE : S_OK;
}
