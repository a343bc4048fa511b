/* Implements windows as the device's type 2 memory windows where possible, and otherwise as MRs. */
#include "wv/verbs/mw.h"

#include "wv/verbs/device.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/mr.h"
#include "wv/verbs/qp.h"

#include <errno.h>
#include <stdlib.h>

/* mlx5 refuses a longer bind at the post, which would fail the QP. */
#define MAX_WINDOW_SIZE (UINT64_C(1) << 31)

static void free_window(struct verbs_window *window)
{
	ibv_dealloc_mw(window->mw);
	free(window);
}

static struct verbs_window *take_spare(struct verbs_pd *pd)
{
	mutex_lock(&pd->spare_mutex);
	struct verbs_window *window = SLIST_FIRST(&pd->spare_windows);
	if (window)
		SLIST_REMOVE_HEAD(&pd->spare_windows, entry);
	mutex_unlock(&pd->spare_mutex);
	return window;
}

/* Allocating a window is a call into the kernel and the firmware, which a Bind should not need. */
static void keep_spare(struct verbs_pd *pd, struct verbs_window *window)
{
	mutex_lock(&pd->spare_mutex);
	SLIST_INSERT_HEAD(&pd->spare_windows, window, entry);
	mutex_unlock(&pd->spare_mutex);
}

void verbs_free_spare_windows(struct verbs_pd *pd)
{
	for (struct verbs_window *window; (window = take_spare(pd));)
		free_window(window);
}

/* Returns a spare window or a new one. Returns NULL and sets errno on failure. */
static struct verbs_window *get_window(struct verbs_pd *pd)
{
	struct verbs_window *window = take_spare(pd);

	if (window)
		return window;
	window = malloc(sizeof(*window));
	if (!window)
		return NULL;
	window->mw = ibv_alloc_mw(pd->pd, IBV_MW_TYPE_2);
	if (window->mw)
		return window;
	free(window);
	return NULL;
}

/* Registers the window's range with `access`, plus local write if the region has that. */
static struct ibv_mr *register_window(const struct wv_binding *binding, unsigned int access)
{
	const struct wv_region *region = binding->region;

	return verbs_register_part(region, binding->start, binding->size,
				   access | verbs_access(region->access & ACCESS_LOCAL_WRITE));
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
	/* Devices refuse an empty range. An empty window grants no access, so it needs no key. */
	if (!binding->size)
		return CAUSE_OK;
	if (!device->has_windows || binding->size > MAX_WINDOW_SIZE ||
	    binding->region->mapping.is_dmabuf)
		return open_as_registration(binding);

	/*
	 * The window gets an MR of its own if the region allows no windows. So it does on
	 * Soft-RoCE, which checks an access against the window's MR and not against its range.
	 */
	if (device->quirks.is_software || !verbs_region_takes_windows(binding->region)) {
		binding->registration = register_window(binding, IBV_ACCESS_MW_BIND);
		/* EFAULT means read-only memory, on which the kernel allows no window. */
		if (!binding->registration)
			return errno == EFAULT ? open_as_registration(binding)
					       : verbs_pinning_cause("bind a window", errno);
	}

	struct verbs_window *window = get_window(to_verbs_pd(binding->qp->pd));
	if (!window)
		return wv_cause_from_errno(errno);
	binding->handle = window;
	binding->key = ibv_inc_rkey(window->mw->rkey);
	binding->is_ordered = true;
	return CAUSE_OK;
}

void verbs_close_window(struct wv_binding *binding)
{
	assert_may_lock(RANK_LIFECYCLE);
	/* A Bind or Invalidate that found the window gone would fail its QP. */
	if (binding->is_ordered) {
		verbs_await_binding(binding);
		wv_binding_withdraw(binding);
	}
	if (binding->handle && binding->is_invalidated)
		keep_spare(to_verbs_pd(binding->qp->pd), binding->handle);
	else if (binding->handle)
		free_window(binding->handle);
	if (binding->registration)
		ibv_dereg_mr(binding->registration);
}
