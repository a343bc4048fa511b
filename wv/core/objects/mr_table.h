/* A PD's regions by local key, for the APIs in which a region is no object. */
#ifndef WV_CORE_OBJECTS_MR_TABLE_H
#define WV_CORE_OBJECTS_MR_TABLE_H

#include "wv/core/objects/dmabuf.h"
#include "wv/core/objects/mw.h"

struct wv_mr_table {
	struct wv_pd *pd;	    /* held */
	struct mutex mutex;	    /* taken before any other lock of the core */
	void *regions;		    /* a tree of tsearch */
	atomic_uint device_regions; /* how many of them the processor cannot read */
};

/* Makes the PD too. */
enum wv_cause wv_mr_table_open(struct wv_mr_table *mr_table, struct wv_device *device);

/* Drops what is left (OB-7). Does nothing if it is zeroed. */
void wv_mr_table_close(struct wv_mr_table *mr_table);

enum wv_cause wv_mr_table_add(struct wv_mr_table *mr_table, const void *start, size_t size,
			      uint32_t access, struct wv_keys *keys);
enum wv_cause wv_mr_table_add_file(struct wv_mr_table *mr_table, const struct wv_file_range *range,
				   uint32_t access, struct wv_keys *keys);

static inline bool wv_mr_table_has_device_memory(const struct wv_mr_table *mr_table)
{
	return atomic_load_explicit(&mr_table->device_regions, memory_order_relaxed);
}

/* Whether the element lies in the region of its key, and the processor cannot read that. */
bool wv_mr_table_is_device_memory(struct wv_mr_table *mr_table, const struct wv_sge *sge);

/* For both, an unknown key is CAUSE_NOT_FOUND. The second fills in range.region. */
enum wv_cause wv_mr_table_remove(struct wv_mr_table *mr_table, uint32_t local_key);
enum wv_cause wv_mr_table_bind(struct wv_mr_table *mr_table, uint32_t local_key,
			       struct wv_window *window, struct wv_qp *qp,
			       struct wv_window_range range, struct wv_work work);

#endif
