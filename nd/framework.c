/* The Nd* functions, through which most programs reach an adapter. */
#include "compat/com/leaks.h"
#include "nd/common/output.h"
#include "nd/v1/v1.h"
#include "nd/v2/v2.h"
#include "wv/config.h"
#include "wv/core/common/route.h"

#include <netdirect.h>

HRESULT NdStartup(void)
{
	return nd2_statuses[wv_config_freeze()];
}

/*
 * Fails a call made without NdStartup. It still reads the ND_* variables, so that ND_LOG can report
 * the failure.
 */
static HRESULT refuse_unstarted(void)
{
	wv_config_load();
	return ND_DEVICE_NOT_READY;
}

HRESULT NdCleanup(void)
{
	if (!wv_config_thaw())
		return TRACED(refuse_unstarted());
	if (!wv_config_is_frozen())
		com_leaks_report("IND", "the last NdCleanup");
	return ND_SUCCESS;
}

void NdFlushProviders(void)
{
}

/* v1 and v2 both serve every address, so the list is given once for each version (OB-23). */
static HRESULT query_address_list(DWORD flags, SOCKET_ADDRESS_LIST *list, SIZE_T *size)
{
	const size_t versions = (size_t) !(flags & ND_QUERY_EXCLUDE_NDv1_ADDRESSES) +
				!(flags & ND_QUERY_EXCLUDE_NDv2_ADDRESSES);
	const uint32_t filters = (flags & NETDIRECT_QUERY_ALL_ADDRESSES ? 0 : WV_ONLY_LISTED) |
				 (flags & ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES ? WV_ONLY_RDMA : 0);

	if (!wv_config_is_frozen())
		return refuse_unstarted();
	return nd_output_filtered_list(NULL, filters, versions, list, ND_WIDE(size));
}

HRESULT NdQueryAddressList(DWORD flags, SOCKET_ADDRESS_LIST *pAddressList, SIZE_T *pcbAddressList)
{
	return TRACED(query_address_list(flags, pAddressList, pcbAddressList));
}

static HRESULT resolve_address(const struct sockaddr *address, SIZE_T size, struct sockaddr *out,
			       SIZE_T *out_size)
{
	union wv_address remote;
	union wv_address local;
	struct wv_location found;

	if (!wv_config_is_frozen())
		return refuse_unstarted();
	if (wv_address_import(&remote, address, size))
		return ND_INVALID_ADDRESS;
	if (!out_size)
		return ND_INVALID_PARAMETER;

	enum wv_cause cause = wv_host_route(&remote, &local);
	if (!cause)
		cause = wv_device_resolve(&local, true, &found);
	if (cause)
		return cause == CAUSE_HOST_UNREACHABLE ? ND_NETWORK_UNREACHABLE
						       : nd2_statuses[cause];
	return nd_output_address(&local, out, ND_WIDE(out_size));
}

HRESULT NdResolveAddress(const struct sockaddr *pRemoteAddress, SIZE_T cbRemoteAddress,
			 struct sockaddr *pLocalAddress, SIZE_T *pcbLocalAddress)
{
	return TRACED(
		resolve_address(pRemoteAddress, cbRemoteAddress, pLocalAddress, pcbLocalAddress));
}

/*
 * A short address fails with ND_INVALID_PARAMETER_2, and one of another family with
 * ND_INVALID_ADDRESS (OB-24).
 */
static HRESULT import_local(union wv_address *local, const struct sockaddr *address, SIZE_T size)
{
	if (!wv_config_is_frozen())
		return refuse_unstarted();

	const enum wv_cause cause = wv_address_import(local, address, size);
	return cause == CAUSE_INVALID_PARAMETER ? ND_INVALID_PARAMETER_2 : nd2_statuses[cause];
}

static HRESULT check_address(const struct sockaddr *address, SIZE_T size)
{
	union wv_address local;
	struct wv_location found;
	const HRESULT status = import_local(&local, address, size);

	return status == ND_SUCCESS ? nd2_statuses[wv_device_resolve(&local, false, &found)]
				    : status;
}

HRESULT NdCheckAddress(const struct sockaddr *pAddress, SIZE_T cbAddress)
{
	return TRACED(check_address(pAddress, cbAddress));
}

static HRESULT open_adapter(REFIID iid, const struct sockaddr *address, SIZE_T size, void **out)
{
	union wv_address local;
	struct wv_location found;
	const HRESULT status = import_local(&local, address, size);

	if (out)
		*out = NULL;
	if (status != ND_SUCCESS)
		return status;
	if (iid && IsEqualIID(iid, &IID_INDAdapter))
		return nd1_adapter_open(&local, out);

	const enum wv_cause cause = wv_device_resolve(&local, true, &found);
	return cause ? nd2_statuses[cause] : nd2_adapter_open(iid, found.id, out);
}

HRESULT NdOpenAdapter(REFIID iid, const struct sockaddr *pAddress, SIZE_T cbAddress,
		      void **ppIAdapter)
{
	return TRACED(open_adapter(iid, pAddress, cbAddress, ppIAdapter));
}

HRESULT NdOpenV1Adapter(const struct sockaddr *pAddress, SIZE_T cbAddress, INDAdapter **ppIAdapter)
{
	return TRACED(open_adapter(&IID_INDAdapter, pAddress, cbAddress, (void **)ppIAdapter));
}
