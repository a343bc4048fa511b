#include "adapter.h"

#include <stdlib.h>

#define BUFFER_ALIGNMENT 4096

struct adapter adapter_open(const union address *local)
{
	struct adapter adapter = { .limits.InfoVersion = ND_VERSION_2 };
	ULONG size = sizeof(adapter.limits);

	tool_check(NdOpenAdapter(&IID_IND2Adapter, &local->any, sizeof(*local),
				 (void **)&adapter.object),
		   "open an adapter");
	tool_check(IND2Adapter_Query(adapter.object, &adapter.limits, &size), "query the adapter");
	tool_check(IND2Adapter_CreateOverlappedFile(adapter.object, &adapter.file),
		   "create an overlapped file");
	return adapter;
}

void adapter_close(struct adapter *adapter)
{
	CloseHandle(adapter->file);
	IND2Adapter_Release(adapter->object);
}

IND2MemoryRegion *adapter_make_region(const struct adapter *adapter, HANDLE file)
{
	void *region;

	tool_check(IND2Adapter_CreateMemoryRegion(adapter->object, &IID_IND2MemoryRegion, file,
						  &region),
		   "create a memory region");
	return region;
}

uint8_t *buffer_alloc(size_t size)
{
	void *buffer;

	if (posix_memalign(&buffer, BUFFER_ALIGNMENT, size))
		tool_fail(ND_NO_MEMORY, "cannot allocate %zu bytes", size);
	return memset(buffer, 0, size);
}
