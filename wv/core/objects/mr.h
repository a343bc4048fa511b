/* Protection domains and registered memory. */
#ifndef WV_CORE_OBJECTS_MR_H
#define WV_CORE_OBJECTS_MR_H

#include "compat/util/lock.h"
#include "compat/util/registered.h"
#include "wv/core/common/ranks.h"
#include "wv/core/common/refcount.h"
#include "wv/core/objects/device.h"

enum wv_access {
	ACCESS_LOCAL_WRITE = 1 << 0,
	ACCESS_REMOTE_READ = 1 << 1,
	ACCESS_REMOTE_WRITE = 1 << 2,
	ACCESS_LOCAL_READ = 1 << 3, /* every region has it, and no window */
	ACCESS_REMOTE_ATOMIC = 1 << 4,
	ACCESS_NO_WINDOWS = 1 << 5,
};

#define ACCESS_REMOTE_CHANGE (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC)

struct wv_pd {
	struct wv_device *device; /* referenced */
	wv_refcount refs;
	struct mutex window_mutex; /* covers its windows; taken before the lifecycle lock */
};

/*
 * A mapping is the range of addresses that the library has set aside for a file's region. It is
 * zeroed for other regions.
 */
struct wv_mapping {
	void *start;
	size_t size;
	uint64_t offset; /* of `start` in the file */
	bool is_dmabuf;	 /* the device reads the file itself, and nothing is mapped */
	int dmabuf;
};

struct wv_region {
	struct wv_pd *pd; /* referenced */
	void *start;
	size_t size;
	uint32_t access;
	uint32_t local_key;
	uint32_t remote_key;
	void *registration;	   /* the transport's handle */
	void *remote_registration; /* a second handle, if the remote key needs one */
	bool is_device_memory;	   /* set by the transport if the processor cannot read it */
	struct wv_mapping mapping;
	struct registered_range range;
	wv_refcount refs;

	/* The PD's window_mutex covers these two lists. */
	LIST_HEAD(, wv_binding) bound;
	SLIST_HEAD(, wv_binding) closing;
};

/* A program gets these values in the APIs that have no object for a region. */
struct wv_keys {
	void *start;
	uint32_t local;
	uint32_t remote;
};

static inline struct wv_keys wv_keys_of(const struct wv_region *region)
{
	return (struct wv_keys){ region->start, region->local_key, region->remote_key };
}

enum wv_cause wv_pd_create(struct wv_device *device, struct wv_pd **out);
struct wv_pd *wv_pd_get(struct wv_pd *pd);
void wv_pd_put(struct wv_pd *pd);

enum wv_cause wv_region_create(struct wv_pd *pd, const void *start, size_t size, uint32_t access,
			       struct wv_region **out);

/* This variant is for dmabuf.c. On success the region takes over the mapping. */
enum wv_cause wv_region_create_in(struct wv_pd *pd, const struct wv_mapping *mapping,
				  const void *start, size_t size, uint32_t access,
				  struct wv_region **out);

struct wv_region *wv_region_get(struct wv_region *region);

/* Dropping the last reference deregisters the region. */
void wv_region_put(struct wv_region *region);

#endif
