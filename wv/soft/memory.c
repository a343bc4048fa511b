/* The software device's protection domains: their keys, and the QPs that cache them. */
#include "compat/diagnosis.h"
#include "wv/core/post.h"
#include "wv/soft/shm/shm.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* 24 bits, without those that InfiniBand reserves. */
#define FIRST_QP_NUMBER 2
#define QP_NUMBERS ((1 << 24) - 3)

enum wv_cause soft_init_pd(struct wv_pd *base)
{
	struct soft_pd *pd = to_soft_pd(base);

	mutex_init(&pd->mutex, RANK_SOFT_PD);
	key_table_init(&pd->keys);
	return CAUSE_OK;
}

void soft_destroy_pd(struct wv_pd *base)
{
	key_table_destroy(&to_soft_pd(base)->keys);
}

/* Kernels before 5.14 cannot tell, and say EINVAL even to an empty range. */
static bool page_allows(uintptr_t page, int advice)
{
	return !madvise((void *)page, 1, advice) ||
	       (errno == EINVAL && madvise((void *)page, 0, advice));
}

/* Every page must be mapped. Probing rights makes a page resident, so only the ends are tried. */
static bool is_accessible(const struct wv_region *region)
{
	const uintptr_t mask = ~((uintptr_t)getpagesize() - 1);
	const uintptr_t first = (uintptr_t)region->start & mask;
	const uintptr_t last = ((uintptr_t)region->start + region->size - 1) & mask;
	const int advice =
		region->access & ACCESS_LOCAL_WRITE ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	return !msync((void *)first, last - first + 1, MS_ASYNC) && page_allows(first, advice) &&
	       (last == first || page_allows(last, advice));
}

static struct key_entry *add_key(struct wv_pd *base, const struct key_grant *grant)
{
	struct soft_pd *pd = to_soft_pd(base);

	mutex_lock(&pd->mutex);
	struct key_entry *entry = key_add(&pd->keys, grant);
	mutex_unlock(&pd->mutex);
	return entry;
}

static void forget_key_locked(struct soft_qp *qp, uint32_t key)
{
	for (size_t i = 0; i < KEY_USES; i++)
		qp->keys[i].key = KEY_NONE;
	if (qp->link && qp->link->ops->revoke)
		qp->link->ops->revoke(qp, key);
}

/* Taking the lock also waits out any copy that checked the key before (DT-38). */
static void forget_key(struct soft_qp *qp, uint32_t key)
{
	spin_lock(&qp->base.lock);
	forget_key_locked(qp, key);
	spin_unlock(&qp->base.lock);
}

enum wv_cause soft_register_region(struct wv_region *region)
{
	const struct key_grant grant = { (uintptr_t)region->start, region->size, region->access,
					 NULL };

	if (!is_accessible(region))
		return EXPLAINED(CAUSE_INACCESSIBLE_BUFFER,
				 "part of the buffer is not mapped, or lacks the rights asked for");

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
	struct soft_qp *qp;

	mutex_lock(&pd->mutex);
	key_remove(&pd->keys, region->registration);
	LIST_FOREACH(qp, &pd->qps, pd_entry)
		forget_key(qp, region->remote_key);
	mutex_unlock(&pd->mutex);
}

enum wv_cause soft_open_window(struct wv_binding *binding)
{
	const struct key_grant grant = { (uintptr_t)binding->start, binding->size, binding->access,
					 binding->qp };
	struct key_entry *entry = add_key(binding->qp->pd, &grant);

	if (!entry)
		return CAUSE_NO_RESOURCES;
	binding->registration = entry;
	binding->key = entry->key;
	return CAUSE_OK;
}

void soft_close_window(struct wv_binding *binding)
{
	struct soft_pd *pd = to_soft_pd(binding->qp->pd);

	if (!binding->registration)
		return;
	mutex_lock(&pd->mutex);
	key_remove(&pd->keys, binding->registration);
	mutex_unlock(&pd->mutex);
	forget_key(to_soft_qp(binding->qp), binding->key);
}

void soft_disable_window(const struct wv_binding *binding)
{
	((struct key_entry *)binding->registration)->key = 0;
	forget_key_locked(to_soft_qp(binding->qp), binding->key);
}

enum wv_cause soft_init_qp(struct wv_qp *base)
{
	static atomic_uint qps_made;
	static const enum wv_access needs[KEY_USES] = {
		[KEYS_LOCAL_READ] = ACCESS_LOCAL_READ,
		[KEYS_LOCAL_WRITE] = ACCESS_LOCAL_WRITE,
		[KEYS_REMOTE_READ] = ACCESS_REMOTE_READ,
		[KEYS_REMOTE_WRITE] = ACCESS_REMOTE_WRITE,
		[KEYS_REMOTE_ATOMIC] = ACCESS_REMOTE_ATOMIC,
	};
	struct soft_pd *pd = to_soft_pd(base->pd);
	struct soft_qp *qp = to_soft_qp(base);

	base->sends.express = shm_express;
	if (!base->srq)
		base->receives.express = wv_express_keep;
	qp->number = FIRST_QP_NUMBER + qps_made++ % QP_NUMBERS;
	for (size_t i = 0; i < KEY_USES; i++)
		qp->keys[i] = (struct key_cache){
			.table = &pd->keys, .qp = base, .key = KEY_NONE, .access = needs[i]
		};
	mutex_lock(&pd->mutex);
	LIST_INSERT_HEAD(&pd->qps, qp, pd_entry);
	mutex_unlock(&pd->mutex);
	return CAUSE_OK;
}

/* Its link is gone already: a connection holds its QP. */
void soft_destroy_qp(struct wv_qp *base)
{
	struct soft_pd *pd = to_soft_pd(base->pd);

	mutex_lock(&pd->mutex);
	LIST_REMOVE(to_soft_qp(base), pd_entry);
	mutex_unlock(&pd->mutex);
}
