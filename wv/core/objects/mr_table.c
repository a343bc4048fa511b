#include "wv/core/objects/mr_table.h"

#include <search.h>

static int compare_keys(const void *first, const void *second)
{
	const uint32_t a = ((const struct wv_region *)first)->local_key;
	const uint32_t b = ((const struct wv_region *)second)->local_key;

	return (a > b) - (a < b);
}

static struct wv_region *find(const struct wv_registry *registry, uint32_t local_key)
{
	const struct wv_region wanted = { .local_key = local_key };
	struct wv_region *const *node = tfind(&wanted, &registry->regions, compare_keys);

	return node ? *node : NULL;
}

static void drop_region(void *region)
{
	wv_region_put(region);
}

enum wv_cause wv_registry_open(struct wv_registry *registry, struct wv_device *device)
{
	mutex_init(&registry->mutex, RANK_REGION);
	return wv_device_is_removed(device) ? CAUSE_DEVICE_REMOVED
					    : wv_pd_create(device, &registry->pd);
}

void wv_registry_close(struct wv_registry *registry)
{
	if (!registry->pd)
		return;
	tdestroy(registry->regions, drop_region);
	wv_pd_put(registry->pd);
}

static enum wv_cause insert(struct wv_registry *registry, struct wv_region *region,
			    struct wv_keys *keys)
{
	*keys = wv_keys_of(region);
	mutex_lock(&registry->mutex);
	const bool added = tsearch(region, &registry->regions, compare_keys);
	if (added && region->is_device_memory)
		registry->device_regions++;
	mutex_unlock(&registry->mutex);
	if (!added)
		wv_region_put(region);
	return added ? CAUSE_OK : CAUSE_NO_MEMORY;
}

enum wv_cause wv_registry_add(struct wv_registry *registry, const void *start, size_t size,
			      uint32_t access, struct wv_keys *keys)
{
	struct wv_region *region;
	const enum wv_cause cause = wv_region_create(registry->pd, start, size, access, &region);

	return cause ? cause : insert(registry, region, keys);
}

enum wv_cause wv_registry_add_file(struct wv_registry *registry, const struct wv_file_range *range,
				   uint32_t access, struct wv_keys *keys)
{
	struct wv_region *region;
	const enum wv_cause cause =
		wv_region_create_from_file(registry->pd, range, access, &region);

	return cause ? cause : insert(registry, region, keys);
}

bool wv_registry_is_device_memory(struct wv_registry *registry, const struct wv_sge *element)
{
	if (!wv_registry_has_device_memory(registry))
		return false;
	mutex_lock(&registry->mutex);
	const struct wv_region *region = find(registry, element->key);
	const bool is_device_memory =
		region && region->is_device_memory &&
		(uintptr_t)element->start - (uintptr_t)region->start < region->size;
	mutex_unlock(&registry->mutex);
	return is_device_memory;
}

enum wv_cause wv_registry_remove(struct wv_registry *registry, uint32_t local_key)
{
	mutex_lock(&registry->mutex);
	struct wv_region *region = find(registry, local_key);
	enum wv_cause cause = region ? CAUSE_OK : CAUSE_NOT_FOUND;

	if (region && wv_region_has_windows(region))
		cause = CAUSE_REGION_BUSY;
	if (!cause) {
		tdelete(region, &registry->regions, compare_keys);
		registry->device_regions -= region->is_device_memory;
	}
	mutex_unlock(&registry->mutex);
	if (!cause)
		wv_region_put(region);
	return cause;
}

enum wv_cause wv_registry_bind(struct wv_registry *registry, uint32_t local_key,
			       struct wv_window *window, struct wv_qp *qp,
			       struct wv_window_range range, struct wv_work work)
{
	struct wv_region *earlier = NULL;

	mutex_lock(&registry->mutex);
	range.region = find(registry, local_key);
	const enum wv_cause cause =
		range.region ? wv_window_bind(window, qp, &range, work, &earlier) : CAUSE_NOT_FOUND;
	mutex_unlock(&registry->mutex);
	if (earlier)
		wv_region_put(earlier);
	return cause;
}
