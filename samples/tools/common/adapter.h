/* Opening the adapter of a local address. */
#ifndef SAMPLES_ADAPTER_H
#define SAMPLES_ADAPTER_H

#include "address.h"

struct adapter {
	IND2Adapter *object;
	ND2_ADAPTER_INFO limits;
	HANDLE file;
};

struct adapter adapter_open(const union address *local);
void adapter_close(struct adapter *adapter);

/* With no buffer. */
IND2MemoryRegion *adapter_make_region(const struct adapter *adapter, HANDLE file);

/* With local write. */
IND2MemoryRegion *adapter_register(const struct adapter *adapter, void *buffer, size_t size);

IND2CompletionQueue *adapter_make_cq(const struct adapter *adapter, uint32_t depth);
IND2QueuePair *adapter_make_qp(const struct adapter *adapter, IND2CompletionQueue *cq,
			       uint32_t receive_depth, uint32_t send_depth, uint32_t sges);
IND2Connector *adapter_make_connector(const struct adapter *adapter);

/* Stores the port that it got. */
HRESULT adapter_listen(const struct adapter *adapter, union address *local,
		       IND2Listener **listener);

/* Zeroed, resident and aligned to a page. Free it. */
uint8_t *buffer_alloc(size_t size);

#endif
