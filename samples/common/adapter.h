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

/* Zeroed, resident and aligned to a page. Free it. */
uint8_t *buffer_alloc(size_t size);

#endif
