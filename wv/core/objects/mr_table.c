/* The MR table is a tsearch tree of regions, ordered by local key. */
#include "wv/core/objects/mr_table.h"

#include <search.h>

static int compare_keys(const void *first, const void *second)
{
	const uint32_t a = ((const struct wv_region *)first)->local_key;
	const uint32_t b = ((const struct wv_region *)second)->local_key;

	return (a > b) - (a < b);
}

static struct wv_region *find_region(const struct wv_mr_table *mr_table, uint32_t local_key)
{
	const struct wv_region wanted = { .local_key = local_key };
	struct wv_region *const *node = tfind(&wanted, &mr_table->regions, compare_keys);

	return node ? *node : NULL;
}

static void drop_region(void *region)
{
	wv_region_put(region);
}

enum wv_cause wv_mr_table_open(struct wv_mr_table *mr_table, struct wv_device *device)
{
	mutex_init(&mr_table->mutex, RANK_REGION);
	return wv_device_is_removed(device) ? CAUSE_DEVICE_REMOVED
					    : wv_pd_create(device, &mr_table->pd);
}

void wv_mr_table_close(struct wv_mr_table *mr_table)
{
	if (!mr_table->pd)
		return;
	tdestroy(mr_table->regions, drop_region);
	wv_pd_put(mr_table->pd);
}

static enum wv_cause insert_region(struct wv_mr_table *mr_table, struct wv_region *region,
				   struct wv_keys *keys)
{
	*keys = wv_keys_of(region);
	mutex_lock(&mr_table->mutex);
	const bool added = tsearch(region, &mr_table->regions, compare_keys);
	if (added && region->is_device_memory)
		mr_table->device_regions++;
	mutex_unlock(&mr_table->mutex);
	if (!added)
		wv_region_put(region);
	return added ? CAUSE_OK : CAUSE_NO_MEMORY;
}

enum wv_cause wv_mr_table_add(struct wv_mr_table *mr_table, const void *start, size_t size,
			      uint32_t access, struct wv_keys *keys)
{
	struct wv_region *region;
	const enum wv_cause cause = wv_region_create(mr_table->pd, start, size, access, &region);

	return cause ? cause : insert_region(mr_table, region, keys);
}

enum wv_cause wv_mr_table_add_file(struct wv_mr_table *mr_table, const struct wv_file_range *range,
				   uint32_t access, struct wv_keys *keys)
{
	struct wv_region *region;
	const enum wv_cause cause =
		wv_region_create_from_file(mr_table->pd, range, access, &region);

	return cause ? cause : insert_region(mr_table, region, keys);
}

bool wv_mr_table_is_device_memory(struct wv_mr_table *mr_table, const struct wv_sge *sge)
{
	if (!wv_mr_table_has_device_memory(mr_table))
		return false;
	mutex_lock(&mr_table->mutex);
	const struct wv_region *region = find_region(mr_table, sge->key);
	const bool is_device_memory =
		region && region->is_device_memory &&
		(uintptr_t)sge->start - (uintptr_t)region->start < region->size;
	mutex_unlock(&mr_table->mutex);
	return is_device_memory;
}

enum wv_cause wv_mr_table_remove(struct wv_mr_table *mr_table, uint32_t local_key)
{
	mutex_lock(&mr_table->mutex);
	struct wv_region *region = find_region(mr_table, local_key);
	enum wv_cause cause = region ? CAUSE_OK : CAUSE_NOT_FOUND;

	if (region && wv_region_has_windows(region))
		cause = CAUSE_REGION_BUSY;
	if (!cause) {
		tdelete(region, &mr_table->regions, compare_keys);
		mr_table->device_regions -= region->is_device_memory;
	}
	mutex_unlock(&mr_table->mutex);
	if (!cause)
		wv_region_put(region);
	return cause;
}

enum wv_cause wv_mr_table_bind(struct wv_mr_table *mr_table, uint32_t local_key,
			       struct wv_window *window, struct wv_qp *qp,
			       struct wv_window_range range, struct wv_work work)
{
	struct wv_region *earlier = NULL;

	mutex_lock(&mr_table->mutex);
	range.region = find_region(mr_table, local_key);
	const enum wv_cause cause =
		range.region ? wv_window_bind(window, qp, &range, work, &earlier) : CAUSE_NOT_FOUND;
	mutex_unlock(&mr_table->mutex);
	if (earlier)
		wv_region_put(earlier);
	return cause;
}
