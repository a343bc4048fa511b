/* The ways into the library: the Nd* functions, and the provider's entry points. */
#include "compat/log.h"
#include "nd/output.h"
#include "nd/v2/v2.h"
#include "wv/core/config.h"
#include "wv/core/progress.h"

#include <ndsupport.h>

/* Changed under the lifecycle lock. */
static atomic_uint startups;

static HRESULT configure(uint32_t more_startups)
{
	wv_lifecycle_lock();
	const enum wv_cause cause = startups ? CAUSE_OK : wv_config_load();
	if (!cause)
		startups += more_startups;
	wv_lifecycle_unlock();
	return nd2_statuses[cause];
}

HRESULT NdStartup(void)
{
	return configure(1);
}

HRESULT NdCleanup(void)
{
	wv_lifecycle_lock();
	const bool started = startups;
	if (started)
		startups--;
	wv_lifecycle_unlock();
	return started ? ND_SUCCESS : ND_DEVICE_NOT_READY;
}

void NdFlushProviders(void)
{
}

static ULONG narrow(SIZE_T size)
{
	return (ULONG)MIN(size, UINT32_MAX);
}

HRESULT NdQueryAddressList(DWORD flags, SOCKET_ADDRESS_LIST *pAddressList, SIZE_T *pcbAddressList)
{
	const bool with_emulated = !(flags & ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES);
	struct wv_address_list list = { 0 };

	if (!startups)
		return ND_DEVICE_NOT_READY;
	if (!pcbAddressList)
		return ND_INVALID_PARAMETER;
	if (!(flags & ND_QUERY_EXCLUDE_NDv2_ADDRESSES)) {
		const enum wv_cause cause = wv_device_addresses(NULL, with_emulated, &list);

		if (cause)
			return nd2_statuses[cause];
	}

	ULONG size = narrow(*pcbAddressList);
	const HRESULT status = nd_output_address_list(&list, pAddressList, &size);
	*pcbAddressList = size;
	return status;
}

HRESULT NdResolveAddress(const struct sockaddr *pRemoteAddress, SIZE_T cbRemoteAddress,
			 struct sockaddr *pLocalAddress, SIZE_T *pcbLocalAddress)
{
	union wv_address remote;
	union wv_address local;
	uint64_t device_id;

	if (!startups)
		return ND_DEVICE_NOT_READY;
	if (wv_address_import(&remote, pRemoteAddress, cbRemoteAddress))
		return ND_INVALID_ADDRESS;
	if (!pcbLocalAddress)
		return ND_INVALID_PARAMETER;

	enum wv_cause cause = wv_host_route(&remote, &local);
	if (!cause)
		cause = wv_device_resolve(&local, true, &device_id);
	if (cause)
		return cause == CAUSE_HOST_UNREACHABLE ? ND_NETWORK_UNREACHABLE
						       : nd2_statuses[cause];

	ULONG size = narrow(*pcbLocalAddress);
	const HRESULT status = nd_output_address(&local, pLocalAddress, &size);
	*pcbLocalAddress = size;
	return status;
}

/* OB-24, OB-25 */
static HRESULT find_device(const struct sockaddr *address, SIZE_T size, bool explain, uint64_t *id)
{
	union wv_address local;

	if (!startups)
		return ND_DEVICE_NOT_READY;

	const enum wv_cause cause = wv_address_import(&local, address, size);
	if (cause == CAUSE_INVALID_PARAMETER)
		return ND_INVALID_PARAMETER_2;
	return nd2_statuses[cause ? cause : wv_device_resolve(&local, explain, id)];
}

HRESULT NdCheckAddress(const struct sockaddr *pAddress, SIZE_T cbAddress)
{
	uint64_t device_id;

	return find_device(pAddress, cbAddress, false, &device_id);
}

HRESULT NdOpenAdapter(REFIID iid, const struct sockaddr *pAddress, SIZE_T cbAddress,
		      void **ppIAdapter)
{
	uint64_t device_id = 0;
	const HRESULT status = find_device(pAddress, cbAddress, true, &device_id);

	if (ppIAdapter)
		*ppIAdapter = NULL;
	if (status != ND_SUCCESS)
		return status;
	if (iid && IsEqualIID(iid, &IID_INDAdapter)) {
		log_error("this release has no ND v1 provider; use IID_IND2Adapter");
		return ND_NOT_SUPPORTED;
	}
	return nd2_adapter_open(iid, device_id, ppIAdapter);
}

HRESULT NdOpenV1Adapter(const struct sockaddr *pAddress, SIZE_T cbAddress, INDAdapter **ppIAdapter)
{
	return NdOpenAdapter(&IID_INDAdapter, pAddress, cbAddress, (void **)ppIAdapter);
}

HRESULT DllGetClassObject(REFCLSID rclsid, REFIID riid, void **ppv)
{
	const HRESULT status = configure(0);

	(void)rclsid;
	if (ppv)
		*ppv = NULL;
	return status == ND_SUCCESS ? nd2_provider_create(riid, ppv) : status;
}

HRESULT DllCanUnloadNow(void)
{
	return com_objects_alive() ? S_FALSE : S_OK;
}
