/* The software device's protection domains: their keys, and the QPs that cache them. */
#include "wv/soft/common/mr.h"

#include "compat/debug/trace.h"
#include "compat/util/checked_copy.h"
#include "wv/soft/common/soft.h"

#include <unistd.h>

enum wv_cause soft_init_pd(struct wv_pd *base)
{
	struct soft_pd *pd = to_soft_pd(base);

	assert_may_lock(RANK_LIFECYCLE);
	mutex_init(&pd->mutex, RANK_SOFT_PD);
	key_table_init(&pd->keys);
	return CAUSE_OK;
}

void soft_destroy_pd(struct wv_pd *base)
{
	assert_may_lock(RANK_LIFECYCLE);
	key_table_destroy(&to_soft_pd(base)->keys);
}

/* Makes each page resident, as a card does, since nothing else tests a page's access rights. */
static enum wv_cause check_pages(const struct wv_region *region)
{
	const size_t most = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
	const bool is_too_large = region->size > most;

	/*
	 * A mapping that the library made is skipped: it has the rights, and the kernel populates
	 * no page of a dma-buf.
	 */
	if (!region->mapping.start &&
	    !checked_populate(region->start, is_too_large ? 1 : region->size,
			      region->access & ACCESS_LOCAL_WRITE))
		return EXPLAINED(CAUSE_INACCESSIBLE_BUFFER,
				 "part of the buffer is not mapped, or lacks the rights asked for");
	if (is_too_large)
		log_error("cannot register %zu bytes: this host has only %zu of memory",
			  region->size, most);
	return is_too_large ? CAUSE_NO_RESOURCES : CAUSE_OK;
}

static struct key_entry *add_key(struct wv_pd *base, const struct key_grant *grant)
{
	struct soft_pd *pd = to_soft_pd(base);

	mutex_lock(&pd->mutex);
	struct key_entry *entry = key_add(&pd->keys, grant);
	mutex_unlock(&pd->mutex);
	return entry;
}

/* Returns whether the QP may still act on another key without looking it up. */
static bool forget_key_locked(struct soft_qp *qp, uint32_t key)
{
	for (size_t i = 0; i < KEY_USES; i++)
		qp->keys[i].key = KEY_NONE;
	return qp->link && qp->link->ops->revoke && qp->link->ops->revoke(qp, key);
}

/* Taking the QP's lock also waits out any copy of its own that checked the key before (DT-38). */
static void forget_key(struct key_user *user, uint32_t key)
{
	assert_mutex_held(&to_soft_pd(user->qp->pd)->mutex);
	spin_lock(&user->qp->lock);
	if (!forget_key_locked(to_soft_qp(user->qp), key))
		key_unlist_user(user);
	spin_unlock(&user->qp->lock);
}

enum wv_cause soft_register_region(struct wv_region *region)
{
	const struct key_grant grant = { (uintptr_t)region->start, region->size, region->access,
					 NULL };

	assert_may_lock(RANK_LIFECYCLE);
	if (region->mapping.is_dmabuf)
		return CAUSE_NOT_SUPPORTED;

	const enum wv_cause cause = check_pages(region);
	if (cause)
		return cause;

	struct key_entry *entry = add_key(region->pd, &grant);
	if (!entry)
		return CAUSE_NO_RESOURCES;
	region->registration = entry;
	region->local_key = entry->key;
	region->remote_key = entry->key;
	return CAUSE_OK;
}

void soft_deregister_region(struct wv_region *region)
{
	struct soft_pd *pd = to_soft_pd(region->pd);
	struct key_user *user;
	struct key_user *next;

	assert_may_lock(RANK_LIFECYCLE);
	mutex_lock(&pd->mutex);
	key_remove(&pd->keys, region->registration);
	for (user = key_first_user(&pd->keys); user; user = next) {
		next = LIST_NEXT(user, entry);
		forget_key(user, region->remote_key);
	}
	while ((user = key_find_exporter(&pd->keys, region->registration)))
		forget_key(user, region->remote_key);
	mutex_unlock(&pd->mutex);
}

enum wv_cause soft_open_window(struct wv_binding *binding)
{
	const struct key_grant grant = { (uintptr_t)binding->start, binding->size, binding->access,
					 binding->qp };
	struct key_entry *entry = add_key(binding->qp->pd, &grant);

	assert_may_lock(RANK_LIFECYCLE);
	if (!entry)
		return CAUSE_NO_RESOURCES;
	binding->registration = entry;
	binding->key = entry->key;
	return CAUSE_OK;
}

void soft_close_window(struct wv_binding *binding)
{
	struct soft_pd *pd = to_soft_pd(binding->qp->pd);

	assert_may_lock(RANK_LIFECYCLE);
	if (!binding->registration)
		return;
	mutex_lock(&pd->mutex);
	key_remove(&pd->keys, binding->registration);
	forget_key(&to_soft_qp(binding->qp)->key_user, binding->key);
	mutex_unlock(&pd->mutex);
}

void soft_disable_window(const struct wv_binding *binding)
{
	assert_rank_held(RANK_QP);
	((struct key_entry *)binding->registration)->key = 0;
	forget_key_locked(to_soft_qp(binding->qp), binding->key);
}
