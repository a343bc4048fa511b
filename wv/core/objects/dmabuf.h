/* Regions of a dma-buf or a memfd. */
#ifndef WV_CORE_OBJECTS_DMABUF_H
#define WV_CORE_OBJECTS_DMABUF_H

#include "wv/core/objects/mr.h"

struct wv_file_range {
	int descriptor; /* stays the caller's */
	uint64_t offset;
	size_t size;
};

/* The library chooses the region's start. */
enum wv_cause wv_region_create_from_file(struct wv_pd *pd, const struct wv_file_range *range,
					 uint32_t access, struct wv_region **out);

/* Does nothing if it is zeroed. */
void wv_mapping_close(const struct wv_mapping *mapping);

#endif
