/* Allocates protection domains, and registers memory regions. */
#include "wv/verbs/mr.h"

#include "compat/util/checked_copy.h"
#include "compat/util/log.h"
#include "wv/verbs/device.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/mw.h"

#include <errno.h>
#include <stdlib.h>

enum wv_cause verbs_init_pd(struct wv_pd *pd)
{
	assert_may_lock(RANK_LIFECYCLE);
	mutex_init(&to_verbs_pd(pd)->spare_mutex, RANK_LEAF);
	to_verbs_pd(pd)->pd = ibv_alloc_pd(to_verbs_device(pd->device)->context);
	return to_verbs_pd(pd)->pd ? CAUSE_OK : wv_cause_from_errno(errno);
}

void verbs_destroy_pd(struct wv_pd *pd)
{
	assert_may_lock(RANK_LIFECYCLE);
	verbs_free_spare_windows(to_verbs_pd(pd));
	ibv_dealloc_pd(to_verbs_pd(pd)->pd);
}

unsigned int verbs_access(uint32_t access)
{
	return (access & ACCESS_LOCAL_WRITE ? IBV_ACCESS_LOCAL_WRITE : 0U) |
	       (access & ACCESS_REMOTE_READ ? IBV_ACCESS_REMOTE_READ : 0U) |
	       (access & ACCESS_REMOTE_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0U) |
	       (access & ACCESS_REMOTE_ATOMIC ? IBV_ACCESS_REMOTE_ATOMIC : 0U);
}

struct ibv_mr *verbs_register_part(const struct wv_region *region, void *start, size_t size,
				   unsigned int access)
{
	const struct wv_mapping *mapping = &region->mapping;
	struct ibv_pd *pd = to_verbs_pd(region->pd)->pd;
	const uintptr_t address = (uintptr_t)start;

	if (mapping->is_dmabuf)
		return ibv_reg_dmabuf_mr(pd, mapping->offset + address - (uintptr_t)mapping->start,
					 size, address, mapping->dmabuf, (int)access);

	struct ibv_mr *mr = ibv_reg_mr_iova2(pd, start, size, address, access);
	/*
	 * libibverbs' fork protection calls madvise on small pages, which cannot split a huge one.
	 * ibv_is_fork_initialized does not tell whether it is on: since Linux 5.12 it always says
	 * that none is needed.
	 */
	if (!mr && errno == EINVAL && !getenv("RDMAV_HUGEPAGES_SAFE"))
		log_error("libibverbs refuses to register %zu bytes at %p; with RDMAV_FORK_SAFE, "
			  "IBV_FORK_SAFE or ibv_fork_init, part of a huge page needs "
			  "RDMAV_HUGEPAGES_SAFE=1",
			  size, start);
	return mr;
}

/*
 * The kernel pins an MR with IBV_ACCESS_MW_BIND for writing, which would rule out read-only memory.
 * It does not allow that flag for a dma-buf.
 */
bool verbs_region_takes_windows(const struct wv_region *region)
{
	return to_verbs_device(region->pd->device)->has_windows && !region->mapping.is_dmabuf &&
	       (region->access & ACCESS_LOCAL_WRITE) && !(region->access & ACCESS_NO_WINDOWS);
}

/*
 * A region may have been given remote write access only for the responses to its own Reads. The
 * rkey that the program sees must not carry that right, so it comes from a second MR, or is 0.
 */
static enum wv_cause separate_remote_key(struct wv_region *region)
{
	region->remote_key = 0;
	if (!(region->access & (ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC)))
		return CAUSE_OK;

	struct ibv_mr *mr = verbs_register_part(region, region->start, region->size,
						verbs_access(region->access));
	if (!mr) {
		const enum wv_cause cause = verbs_pinning_cause("register memory", errno);

		ibv_dereg_mr(region->registration);
		return cause;
	}
	region->remote_registration = mr;
	region->remote_key = mr->rkey;
	return CAUSE_OK;
}

enum wv_cause verbs_register_region(struct wv_region *region)
{
	assert_may_lock(RANK_LIFECYCLE);

	const struct verbs_device *device = to_verbs_device(region->pd->device);
	/*
	 * An iWARP card places a Read response as a Write, so the target buffer needs remote write
	 * access, which programs do not ask for (DT-37).
	 */
	const bool needs_remote_write = device->is_iwarp && !device->quirks.is_software &&
					(region->access & ACCESS_LOCAL_WRITE) &&
					!(region->access & ACCESS_REMOTE_WRITE);
	unsigned int access = verbs_access(region->access);

	/*
	 * For a read-only MR, Linux 6.1 pins even a page that allows no access, so the pages are
	 * checked here. They are not checked for a card, since it may be given a GPU's memory,
	 * which the processor cannot read either.
	 */
	if (device->quirks.is_software && !region->mapping.is_dmabuf &&
	    !(region->access & ACCESS_LOCAL_WRITE) &&
	    !checked_populate(region->start, region->size, false))
		return verbs_pinning_cause("register memory", EFAULT);
	if (verbs_region_takes_windows(region))
		access |= IBV_ACCESS_MW_BIND;
	if (needs_remote_write)
		access |= IBV_ACCESS_REMOTE_WRITE;

	struct ibv_mr *mr = verbs_register_part(region, region->start, region->size, access);
	if (!mr && region->mapping.is_dmabuf &&
	    (verbs_is_unsupported(errno) || errno == EPROTONOSUPPORT))
		return CAUSE_NOT_SUPPORTED;
	if (!mr)
		return verbs_pinning_cause("register memory", errno);
	region->is_device_memory = !checked_populate(region->start, 1, false);
	region->registration = mr;
	region->local_key = mr->lkey;
	region->remote_key = mr->rkey;
	return needs_remote_write ? separate_remote_key(region) : CAUSE_OK;
}

void verbs_deregister_region(struct wv_region *region)
{
	assert_may_lock(RANK_LIFECYCLE);
	if (region->remote_registration)
		ibv_dereg_mr(region->remote_registration);
	ibv_dereg_mr(region->registration);
}
