/*
 * A program's own libibverbs and librdmacm, as WinOFED has them. One function works, over WinVerbs.
 * Every other name that rdma-core exports is a trap, since only a stray call can get there.
 */
#include "own_verbs.h"

#include <rdma/winverbs.h>
#include <stdio.h>
#include <stdlib.h>

const uint64_t *ibv_get_device_list(int *count)
{
	static NET64 guids[64];
	SIZE_T size = sizeof(guids);
	IWVProvider *provider;

	if (WvGetObject(&IID_IWVProvider, (void **)&provider) != WV_SUCCESS)
		return NULL;
	IWVProvider_QueryDeviceList(provider, guids, &size);
	IWVProvider_Release(provider);
	*count = (int)(size / sizeof(*guids));
	return guids;
}

void own_verbs_trap(void)
{
	fputs("a call that was meant for rdma-core has reached the program\n", stderr);
	abort();
}

#define TRAP(name) void name(void) __attribute__((alias("own_verbs_trap")));
#include "rdma_core_names.def"
