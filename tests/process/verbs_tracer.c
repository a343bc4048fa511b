/* A library for LD_PRELOAD that reports one call of libibverbs, and passes it on. */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	__typeof__(ibv_get_device_list) *next = dlsym(RTLD_NEXT, __func__);

	puts("traced ibv_get_device_list");
	return next(num_devices);
}
