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

IND2MemoryRegion *adapter_register(const struct adapter *adapter, void *buffer, size_t size)
{
	IND2MemoryRegion *region = adapter_make_region(adapter, adapter->file);
	const HRESULT status = IND2MemoryRegion_Register(
		region, buffer, size, ND_MR_FLAG_ALLOW_LOCAL_WRITE, tool_overlapped());

	tool_check(tool_wait(region, status), "register the buffer");
	return region;
}

IND2CompletionQueue *adapter_make_cq(const struct adapter *adapter, uint32_t depth)
{
	void *cq;

	tool_check(IND2Adapter_CreateCompletionQueue(adapter->object, &IID_IND2CompletionQueue,
						     adapter->file, depth, 0, 0, &cq),
		   "create a completion queue");
	return cq;
}

IND2QueuePair *adapter_make_qp(const struct adapter *adapter, IND2CompletionQueue *cq,
			       uint32_t receive_depth, uint32_t send_depth, uint32_t sges)
{
	void *qp;

	tool_check(IND2Adapter_CreateQueuePair(adapter->object, &IID_IND2QueuePair, (IUnknown *)cq,
					       (IUnknown *)cq, NULL, receive_depth, send_depth,
					       sges, sges, adapter->limits.InlineRequestThreshold,
					       &qp),
		   "create a queue pair");
	return qp;
}

IND2Connector *adapter_make_connector(const struct adapter *adapter)
{
	void *connector;

	tool_check(IND2Adapter_CreateConnector(adapter->object, &IID_IND2Connector, adapter->file,
					       &connector),
		   "create a connector");
	return connector;
}

HRESULT adapter_listen(const struct adapter *adapter, union address *local, IND2Listener **listener)
{
	ULONG size = sizeof(*local);

	tool_check(IND2Adapter_CreateListener(adapter->object, &IID_IND2Listener, adapter->file,
					      (void **)listener),
		   "create a listener");

	HRESULT status = IND2Listener_Bind(*listener, &local->any, size);
	if (status == ND_SUCCESS)
		status = IND2Listener_Listen(*listener, 0);
	if (status == ND_SUCCESS)
		status = IND2Listener_GetLocalAddress(*listener, &local->any, &size);
	return status;
}

uint8_t *buffer_alloc(size_t size)
{
	void *buffer;

	if (posix_memalign(&buffer, BUFFER_ALIGNMENT, size))
		tool_fail(ND_NO_MEMORY, "cannot allocate %zu bytes", size);
	return memset(buffer, 0, size);
}
