/* A device's PDs and memory regions. */
#ifndef WV_VERBS_MR_H
#define WV_VERBS_MR_H

#include "wv/core/objects/mr.h"

#include <infiniband/verbs.h>
#include <sys/queue.h>

struct verbs_pd {
	struct wv_pd base;
	struct ibv_pd *pd;
	struct mutex spare_mutex;
	SLIST_HEAD(, verbs_window) spare_windows;
};

enum wv_cause verbs_init_pd(struct wv_pd *pd);
void verbs_destroy_pd(struct wv_pd *pd);
enum wv_cause verbs_register_region(struct wv_region *region);
void verbs_deregister_region(struct wv_region *region);
unsigned int verbs_access(uint32_t access);

/* Registers a part of the region's memory. Returns NULL and sets errno on failure. */
struct ibv_mr *verbs_register_part(const struct wv_region *region, void *start, size_t size,
				   unsigned int access);
bool verbs_region_takes_windows(const struct wv_region *region);

static inline struct verbs_pd *to_verbs_pd(struct wv_pd *pd)
{
	return container_of(pd, struct verbs_pd, base);
}

#endif
