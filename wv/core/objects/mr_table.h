/* The MR table: a PD's regions by local key, for the APIs that have no object for a region. */
#ifndef WV_CORE_OBJECTS_MR_TABLE_H
#define WV_CORE_OBJECTS_MR_TABLE_H

#include "wv/core/objects/dmabuf.h"
#include "wv/core/objects/mw.h"

struct wv_mr_table {
	struct wv_pd *pd;	    /* referenced */
	struct mutex mutex;	    /* taken before any other lock of the core */
	void *regions;		    /* the root of a tsearch tree */
	atomic_uint device_regions; /* how many regions the processor cannot read */
};

/* Opening a table also creates its PD. */
enum wv_cause wv_mr_table_open(struct wv_mr_table *mr_table, struct wv_device *device);

/* Drops the remaining regions (OB-7) and the PD. It does nothing to a zeroed table. */
void wv_mr_table_close(struct wv_mr_table *mr_table);

enum wv_cause wv_mr_table_add(struct wv_mr_table *mr_table, const void *start, size_t size,
			      uint32_t access, struct wv_keys *keys);
enum wv_cause wv_mr_table_add_file(struct wv_mr_table *mr_table, const struct wv_file_range *range,
				   uint32_t access, struct wv_keys *keys);

static inline bool wv_mr_table_has_device_memory(const struct wv_mr_table *mr_table)
{
	return atomic_load_explicit(&mr_table->device_regions, memory_order_relaxed);
}

/* Returns whether the SGE starts in its key's region, and the processor cannot read that region. */
bool wv_mr_table_is_device_memory(struct wv_mr_table *mr_table, const struct wv_sge *sge);

/* Both return CAUSE_NOT_FOUND for an unknown key. wv_mr_table_bind fills in range.region itself. */
enum wv_cause wv_mr_table_remove(struct wv_mr_table *mr_table, uint32_t local_key);
enum wv_cause wv_mr_table_bind(struct wv_mr_table *mr_table, uint32_t local_key,
			       struct wv_window *window, struct wv_qp *qp,
			       struct wv_window_range range, struct wv_work work);

#endif
