/* Bind and Invalidate, and the life of a binding until the device is done with it. */
#include "wv/core/objects/mw.h"

#include "compat/debug/trace.h"
#include "wv/core/objects/post.h"
#include "wv/core/objects/withhold.h"
#include "wv/core/transport.h"

#include <stdlib.h>

bool wv_binding_is_idle(const struct wv_binding *binding)
{
	struct wv_qp *qp = binding->last_qp;

	wv_qp_lock(qp, NULL);
	/* last_position may be billions of requests ago, so a signed difference would not work. */
	const bool idle =
		qp->sends.posted - binding->last_position >= qp->sends.posted - qp->sends.completed;
	wv_qp_unlock(qp);
	return idle;
}

static void withdraw_from(struct wv_qp *qp, const struct wv_binding *binding)
{
	struct wv_queue *sends = &qp->sends;

	wv_qp_lock(qp, NULL);
	for (uint32_t position = sends->issued; position != sends->posted; position++) {
		const struct wv_request *request = wv_queue_request(sends, position);

		if (wv_opcode_is_for_window(request->opcode) &&
		    wv_qp_operand(qp, request)->binding == binding)
			wv_qp_operand(qp, request)->binding = NULL;
	}
	wv_queue_resume(sends);
	wv_qp_unlock(qp);
}

void wv_binding_withdraw(const struct wv_binding *binding)
{
	withdraw_from(binding->qp, binding);
	if (binding->last_qp != binding->qp)
		withdraw_from(binding->last_qp, binding);
}

static void close_binding(struct wv_binding *binding)
{
	binding->qp->device->transport->close_window(binding);
}

static void free_closed_binding(struct wv_binding *binding)
{
	wv_binding_withdraw(binding);
	wv_qp_put(binding->last_qp);
	wv_qp_put(binding->qp);
	free(binding);
}

static void free_binding(struct wv_binding *binding)
{
	close_binding(binding);
	free_closed_binding(binding);
}

/* Frees the closed bindings that the device is done with. */
static void reap_bindings(struct wv_region *region)
{
	struct wv_binding **link = &SLIST_FIRST(&region->closing);

	while (*link) {
		struct wv_binding *binding = *link;

		if (!wv_binding_is_idle(binding)) {
			link = &SLIST_NEXT(binding, entry);
			continue;
		}
		*link = SLIST_NEXT(binding, entry);
		/* If the Invalidate was flushed, the device's window may still be bound. */
		binding->is_invalidated = !wv_qp_has_failed(binding->last_qp);
		free_binding(binding);
	}
}

void wv_region_drop_bindings(struct wv_region *region)
{
	reap_bindings(region);
	while (!SLIST_EMPTY(&region->closing)) {
		struct wv_binding *binding = SLIST_FIRST(&region->closing);

		SLIST_REMOVE_HEAD(&region->closing, entry);
		free_binding(binding);
	}
}

struct wv_binding *wv_binding_find(struct wv_qp *qp, uint32_t key)
{
	struct wv_binding *binding;

	assert_spin_held(&qp->lock);
	TAILQ_FOREACH(binding, &qp->bindings, qp_entry) {
		if (binding->key == key)
			break;
	}
	return binding;
}

void wv_binding_revoke(struct wv_binding *binding)
{
	struct wv_qp *qp = binding->qp;
	const struct wv_result result = { .qp_context = qp->context,
					  .context = binding->window->revocation_context,
					  .opcode = OPCODE_INVALIDATE };

	assert_rank_held(RANK_QP);
	TAILQ_REMOVE(&qp->bindings, binding, qp_entry);
	binding->listing = BINDING_REVOKED;
	binding->is_invalidated = true;
	if (result.context)
		wv_queue_report(&qp->receives, qp->receives.completed, &result, NULL, false);
}

static void set_listed(struct wv_binding *binding, bool listed)
{
	wv_qp_lock(binding->qp, NULL);
	if (listed)
		TAILQ_INSERT_TAIL(&binding->qp->bindings, binding, qp_entry);
	else if (binding->listing == BINDING_LISTED)
		TAILQ_REMOVE(&binding->qp->bindings, binding, qp_entry);
	binding->listing = listed ? BINDING_LISTED : BINDING_UNLISTED;
	wv_qp_unlock(binding->qp);
}

enum unbinding {
	UNBIND_AND_FREE,
	UNBIND_AND_CLOSE, /* the caller then calls free_once_unused */
	UNBIND_IN_ORDER,  /* the device closes it, in the order of its QP's requests */
};

static void unbind_window(struct wv_window *window, enum unbinding how)
{
	struct wv_binding *binding = window->binding;
	struct wv_region *region = binding->region;

	set_listed(binding, false);
	LIST_REMOVE(binding, region_entry);
	window->binding = NULL;
	if (how == UNBIND_IN_ORDER)
		SLIST_INSERT_HEAD(&region->closing, binding, entry);
	else if (how == UNBIND_AND_CLOSE)
		close_binding(binding);
	else
		free_binding(binding);
	wv_region_put(region);
}

/* This must run with no lock held, since it waits for a peer that is in the middle of a copy. */
static void free_once_unused(struct wv_binding *binding)
{
	wv_qp_await_memory(binding->qp);
	free_closed_binding(binding);
}

static void unbind_if_revoked(struct wv_window *window)
{
	struct wv_binding *binding = window->binding;

	if (!binding)
		return;
	wv_qp_lock(binding->qp, NULL);
	const bool is_revoked = binding->listing == BINDING_REVOKED;
	wv_qp_unlock(binding->qp);
	if (is_revoked)
		unbind_window(window, UNBIND_AND_FREE);
}

/* Records that the QP's latest request names the binding. */
static void note_request(struct wv_binding *binding, struct wv_qp *qp)
{
	wv_qp_get(qp);
	wv_qp_put(binding->last_qp);
	binding->last_qp = qp;
	wv_qp_lock(qp, NULL);
	binding->last_position = qp->sends.posted;
	wv_qp_unlock(qp);
}

/* Checks a Bind against the rules DT-40 and DT-41. */
static enum wv_cause check_bind(const struct wv_window *window, const struct wv_window_range *range)
{
	const struct wv_region *region = range->region;
	const uintptr_t offset = (uintptr_t)range->start - (uintptr_t)region->start;

	if (wv_device_is_removed(region->pd->device))
		return CAUSE_DEVICE_REMOVED;
	if (offset > region->size || range->size > region->size - offset)
		return EXPLAINED(CAUSE_INVALID_PARAMETER, "the range is not within region 0x%x",
				 region->local_key);
	if ((region->access & ACCESS_NO_WINDOWS) ||
	    ((range->access & ACCESS_REMOTE_CHANGE) && !(region->access & ACCESS_LOCAL_WRITE)))
		return EXPLAINED(CAUSE_INACCESSIBLE_BUFFER,
				 "region 0x%x allows no windows, or no local write",
				 region->local_key);
	return window->binding ? EXPLAINED(CAUSE_INVALID_STATE, "the window is bound already")
			       : CAUSE_OK;
}

static enum wv_cause open_binding(struct wv_window *window, struct wv_qp *qp,
				  const struct wv_window_range *range, struct wv_work *work)
{
	struct wv_binding *binding = malloc(sizeof(*binding));

	if (!binding)
		return CAUSE_NO_MEMORY;
	reap_bindings(range->region);
	*binding = (struct wv_binding){
		.region = wv_region_get(range->region),
		.qp = wv_qp_get(qp),
		.start = (void *)range->start,
		.size = range->size,
		.access = range->access,
		.window = window,
		.last_qp = wv_qp_get(qp),
	};
	wv_qp_lock(qp, NULL);
	binding->last_position = qp->sends.completed;
	const bool is_doomed = qp->failed;
	wv_qp_unlock(qp);
	window->binding = binding;
	LIST_INSERT_HEAD(&range->region->bound, binding, region_entry);

	enum wv_cause cause = qp->device->transport->open_window(binding);
	if (!cause) {
		const uint32_t earlier_key = atomic_exchange(&window->key, binding->key);

		set_listed(binding, true);
		work->operand.binding = binding->is_ordered ? binding : NULL;
		cause = wv_qp_post(qp, work);
		if (cause)
			window->key = earlier_key;
		else
			note_request(binding, qp);
	}
	if (cause || is_doomed)
		unbind_window(window, UNBIND_AND_FREE);
	return cause;
}

/*
 * Takes the window_mutex, and returns a new reference to the window's region, or NULL. Unbinding
 * may drop the region's last other reference, and deregistering may wait for a peer. So the caller
 * keeps this reference until the mutex is free again.
 */
static struct wv_region *lock_window(const struct wv_window *window, struct wv_pd *pd)
{
	mutex_lock(&pd->window_mutex);
	return window->binding ? wv_region_get(window->binding->region) : NULL;
}

enum wv_cause wv_window_bind(struct wv_window *window, struct wv_qp *qp,
			     const struct wv_window_range *range, struct wv_work work,
			     struct wv_region **earlier)
{
	work.opcode = OPCODE_BIND;
	*earlier = lock_window(window, qp->pd);
	unbind_if_revoked(window);
	enum wv_cause cause = check_bind(window, range);
	if (!cause)
		cause = open_binding(window, qp, range, &work);
	mutex_unlock(&qp->pd->window_mutex);
	return cause;
}

/*
 * A device may refuse to close a window from another QP than the one that bound it, and only that
 * one withholds results. So an Invalidate on another QP waits while the window is closed outright.
 */
static enum unbinding unbinding_by(const struct wv_binding *binding, struct wv_qp *qp)
{
	if (binding->qp != qp)
		return UNBIND_AND_CLOSE;
	return binding->is_ordered && !wv_qp_has_failed(qp) ? UNBIND_IN_ORDER : UNBIND_AND_FREE;
}

enum wv_cause wv_window_invalidate(struct wv_window *window, struct wv_qp *qp, struct wv_work work)
{
	struct wv_region *earlier = lock_window(window, qp->pd);
	enum unbinding how = UNBIND_AND_FREE;
	enum wv_cause cause;

	unbind_if_revoked(window);
	struct wv_binding *binding = window->binding;
	work.opcode = OPCODE_INVALIDATE;
	work.operand.binding = binding;
	if (binding) {
		/*
		 * Unless the device closes the binding in order, the request waits in the queue
		 * until wv_binding_withdraw takes the binding out of it.
		 */
		cause = wv_qp_post(qp, &work);
		if (!cause) {
			how = unbinding_by(binding, qp);
			if (how != UNBIND_AND_CLOSE)
				note_request(binding, qp);
			unbind_window(window, how);
			if (how == UNBIND_AND_CLOSE)
				note_request(binding, qp);
		}
	} else {
		work.flags |= REQUEST_NOT_BOUND;
		cause = wv_qp_post(qp, &work);
	}
	mutex_unlock(&qp->pd->window_mutex);
	if (how == UNBIND_AND_CLOSE)
		free_once_unused(binding);
	if (earlier)
		wv_region_put(earlier);
	return cause;
}

void wv_window_destroy(struct wv_window *window, struct wv_pd *pd)
{
	struct wv_region *region = lock_window(window, pd);
	struct wv_binding *binding = window->binding;

	if (binding)
		unbind_window(window, UNBIND_AND_CLOSE);
	mutex_unlock(&pd->window_mutex);
	if (binding) {
		free_once_unused(binding);
		wv_region_put(region);
	}
}

bool wv_region_has_windows(struct wv_region *region)
{
	struct wv_binding *next;

	mutex_lock(&region->pd->window_mutex);
	for (struct wv_binding *binding = LIST_FIRST(&region->bound); binding; binding = next) {
		next = LIST_NEXT(binding, region_entry);
		unbind_if_revoked(binding->window);
	}
	const bool has_windows = !LIST_EMPTY(&region->bound);
	mutex_unlock(&region->pd->window_mutex);
	return has_windows;
}
