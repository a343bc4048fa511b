/* Creates and frees PDs and regions, which the transport then sets up on its device. */
#include "wv/core/objects/mr.h"

#include "compat/debug/trace.h"
#include "wv/core/debug/faults.h"
#include "wv/core/objects/dmabuf.h"
#include "wv/core/transport.h"

#include <stdlib.h>

enum wv_cause wv_pd_create(struct wv_device *device, struct wv_pd **out)
{
	struct wv_pd *pd = calloc(1, device->transport->pd_size);

	if (!pd)
		return CAUSE_NO_MEMORY;
	pd->device = device;
	pd->refs = 1;
	mutex_init(&pd->window_mutex, RANK_WINDOWS);

	const enum wv_cause cause = device->transport->init_pd(pd);
	if (cause) {
		free(pd);
		return cause;
	}
	wv_device_get(device);
	*out = pd;
	return CAUSE_OK;
}

struct wv_pd *wv_pd_get(struct wv_pd *pd)
{
	wv_ref(&pd->refs);
	return pd;
}

void wv_pd_put(struct wv_pd *pd)
{
	if (!wv_unref(&pd->refs))
		return;
	pd->device->transport->destroy_pd(pd);
	wv_device_put(pd->device);
	free(pd);
}

/* These checks run in the order that DT-35 requires. */
static enum wv_cause check_range(const struct wv_device *device, const void *start, size_t size)
{
	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	if (!start)
		return EXPLAINED(CAUSE_INVALID_PARAMETER, "the buffer is NULL");
	if (!size)
		return EXPLAINED(CAUSE_EMPTY_BUFFER, "the buffer is empty");
	if (size > device->limits.region_size)
		return EXPLAINED(CAUSE_INVALID_PARAMETER,
				 "the buffer has %zu bytes, and the limit is %zu", size,
				 device->limits.region_size);
	return (uintptr_t)start > UINTPTR_MAX - size ? CAUSE_INACCESSIBLE_BUFFER : CAUSE_OK;
}

enum wv_cause wv_region_create_in(struct wv_pd *pd, const struct wv_mapping *mapping,
				  const void *start, size_t size, uint32_t access,
				  struct wv_region **out)
{
	enum wv_cause cause = check_range(pd->device, start, size);

	if (cause)
		return cause;
	if (injection_fires(&wv_faults[INJECT_FAIL_REGISTER], NULL))
		return CAUSE_NO_RESOURCES;

	struct wv_region *region = malloc(sizeof(*region));
	if (!region)
		return CAUSE_NO_MEMORY;
	if (access & ACCESS_REMOTE_CHANGE)
		access |= ACCESS_LOCAL_WRITE;
	*region = (struct wv_region){ .pd = pd,
				      .start = (void *)start,
				      .size = size,
				      .access = access | ACCESS_LOCAL_READ,
				      .mapping = *mapping,
				      .refs = 1 };

	registered_add(&region->range, start, size, access & ACCESS_LOCAL_WRITE);
	cause = pd->device->transport->register_region(region);
	if (cause) {
		registered_remove(&region->range);
		free(region);
		return cause;
	}
	wv_pd_get(pd);
	*out = region;
	return CAUSE_OK;
}

enum wv_cause wv_region_create(struct wv_pd *pd, const void *start, size_t size, uint32_t access,
			       struct wv_region **out)
{
	return wv_region_create_in(pd, &(struct wv_mapping){ 0 }, start, size, access, out);
}

struct wv_region *wv_region_get(struct wv_region *region)
{
	wv_ref(&region->refs);
	return region;
}

void wv_region_put(struct wv_region *region)
{
	if (!wv_unref(&region->refs))
		return;
	wv_region_drop_bindings(region);
	region->pd->device->transport->deregister_region(region);
	registered_remove(&region->range);
	wv_mapping_close(&region->mapping);
	wv_pd_put(region->pd);
	free(region);
}
