/* Registering a range of a dma-buf or a memfd as a region. */
#ifndef WV_CORE_OBJECTS_DMABUF_H
#define WV_CORE_OBJECTS_DMABUF_H

#include "wv/core/objects/mr.h"

struct wv_file_range {
	int descriptor; /* the caller still owns it */
	uint64_t offset;
	size_t size;
};

/* Registers the range. The library chooses the address at which the region starts. */
enum wv_cause wv_region_create_from_file(struct wv_pd *pd, const struct wv_file_range *range,
					 uint32_t access, struct wv_region **out);

/* Unmaps the addresses and closes the dma-buf. It does nothing to a zeroed mapping. */
void wv_mapping_close(const struct wv_mapping *mapping);

#endif
