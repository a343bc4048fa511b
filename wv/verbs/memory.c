/* Protection domains, regions and windows. */
#include "compat/checked.h"
#include "compat/log.h"
#include "wv/verbs/verbs.h"

#include <errno.h>
#include <stdlib.h>

enum wv_cause verbs_init_pd(struct wv_pd *pd)
{
	assert_may_lock(RANK_LIFECYCLE);
	to_verbs_pd(pd)->pd = ibv_alloc_pd(to_verbs_device(pd->device)->context);
	return to_verbs_pd(pd)->pd ? CAUSE_OK : wv_cause_from_errno(errno);
}

void verbs_destroy_pd(struct wv_pd *pd)
{
	assert_may_lock(RANK_LIFECYCLE);
	ibv_dealloc_pd(to_verbs_pd(pd)->pd);
}

unsigned int verbs_access(uint32_t access)
{
	return (access & ACCESS_LOCAL_WRITE ? IBV_ACCESS_LOCAL_WRITE : 0U) |
	       (access & ACCESS_REMOTE_READ ? IBV_ACCESS_REMOTE_READ : 0U) |
	       (access & ACCESS_REMOTE_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0U) |
	       (access & ACCESS_REMOTE_ATOMIC ? IBV_ACCESS_REMOTE_ATOMIC : 0U);
}

static struct ibv_mr *register_range(struct wv_pd *pd, void *start, size_t size,
				     unsigned int access)
{
	struct ibv_mr *mr =
		ibv_reg_mr_iova2(to_verbs_pd(pd)->pd, start, size, (uintptr_t)start, access);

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

/* The kernel pins for writing whatever may have windows, which would rule out constant memory. */
static bool takes_windows(const struct wv_region *region)
{
	return to_verbs_device(region->pd->device)->has_windows &&
	       (region->access & ACCESS_LOCAL_WRITE) && !(region->access & ACCESS_NO_WINDOWS);
}

/* The remote key of such a region must not carry the right that only its Reads need. */
static enum wv_cause separate_remote_key(struct wv_region *region)
{
	region->remote_key = 0;
	if (!(region->access & (ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC)))
		return CAUSE_OK;

	struct ibv_mr *mr = register_range(region->pd, region->start, region->size,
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
	/* To an iWARP card a Read's response is a Write, and programs do not say so (DT-37). */
	const bool needs_remote_write = device->is_iwarp && !device->is_software &&
					(region->access & ACCESS_LOCAL_WRITE) &&
					!(region->access & ACCESS_REMOTE_WRITE);
	unsigned int access = verbs_access(region->access);

	/*
	 * For reading, Linux 6.1 pins even a page that allows no access. A card is not checked,
	 * since it may be given a GPU's memory, which the processor cannot read either.
	 */
	if (device->is_software && !(region->access & ACCESS_LOCAL_WRITE) &&
	    !checked_populate(region->start, region->size, false))
		return verbs_pinning_cause("register memory", EFAULT);
	if (takes_windows(region))
		access |= IBV_ACCESS_MW_BIND;
	if (needs_remote_write)
		access |= IBV_ACCESS_REMOTE_WRITE;

	struct ibv_mr *mr = register_range(region->pd, region->start, region->size, access);
	if (!mr)
		return verbs_pinning_cause("register memory", errno);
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

/* The registration has the region's local write, if any, besides `access`. */
static struct ibv_mr *register_window(const struct wv_binding *binding, unsigned int access)
{
	return register_range(binding->qp->pd, binding->start, binding->size,
			      access | verbs_access(binding->region->access & ACCESS_LOCAL_WRITE));
}

static enum wv_cause open_as_registration(struct wv_binding *binding)
{
	struct ibv_mr *mr = register_window(binding, verbs_access(binding->access));

	if (!mr)
		return verbs_pinning_cause("bind a window", errno);
	binding->registration = mr;
	binding->key = mr->rkey;
	return CAUSE_OK;
}

enum wv_cause verbs_open_window(struct wv_binding *binding)
{
	const struct verbs_device *device = to_verbs_device(binding->qp->device);

	assert_may_lock(RANK_LIFECYCLE);
	/* Devices refuse an empty range. It opens nothing, so it needs no key. */
	if (!binding->size)
		return CAUSE_OK;
	if (!device->has_windows)
		return open_as_registration(binding);

	/* Soft-RoCE checks an access against the window's region, and not against its range. */
	if (device->is_software || !takes_windows(binding->region)) {
		binding->registration = register_window(binding, IBV_ACCESS_MW_BIND);
		/* EFAULT means constant memory, which the kernel lets have no window. */
		if (!binding->registration)
			return errno == EFAULT ? open_as_registration(binding)
					       : verbs_pinning_cause("bind a window", errno);
	}
	if (!binding->handle)
		binding->handle = ibv_alloc_mw(to_verbs_pd(binding->qp->pd)->pd, IBV_MW_TYPE_2);
	if (!binding->handle)
		return wv_cause_from_errno(errno);
	binding->key = ibv_inc_rkey(((struct ibv_mw *)binding->handle)->rkey);
	binding->is_ordered = true;
	return CAUSE_OK;
}

void verbs_close_window(struct wv_binding *binding)
{
	assert_may_lock(RANK_LIFECYCLE);
	/* A request that found the window gone would fail its QP. */
	if (binding->is_ordered) {
		verbs_await_binding(binding);
		wv_binding_withdraw(binding);
	}
	if (binding->handle)
		ibv_dealloc_mw(binding->handle);
	if (binding->registration)
		ibv_dereg_mr(binding->registration);
}
