/* The software device's table, its limits, and the objects that need no link. */
#include "wv/soft/shm/shm.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* "ndsoft", where a card has its GUID. */
#define SOFT_DEVICE_ID UINT64_C(0x6e64736f6674)

static const char *soft_locate(const union wv_address *local, uint64_t *device_id)
{
	(void)local;
	*device_id = SOFT_DEVICE_ID;
	return NULL;
}

static enum wv_cause soft_open_device(struct wv_device *device, const union wv_address *local)
{
	(void)local;
	device->limits = (struct wv_limits){
		.region_size = WV_MAX_REGION_SIZE,
		.transfer_size = UINT32_C(1) << 30,
		.queue_depth = WV_MAX_QUEUE_DEPTH,
		.cq_depth = UINT32_C(1) << 18,
		.sges = WV_MAX_SGES,
		.inline_size = 256,
		.inline_threshold = SHM_SLOT_DATA,
		.large_threshold = SHM_FRAGMENT_SIZE,
		.inbound_reads = 128,
		.outbound_reads = 128,
	};
	return CAUSE_OK;
}

static enum wv_cause soft_init_pd(struct wv_pd *base)
{
	struct soft_pd *pd = to_soft_pd(base);

	pthread_mutex_init(&pd->mutex, NULL);
	key_table_init(&pd->keys);
	return CAUSE_OK;
}

static void soft_destroy_pd(struct wv_pd *base)
{
	key_table_destroy(&to_soft_pd(base)->keys);
	pthread_mutex_destroy(&to_soft_pd(base)->mutex);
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

static enum wv_cause soft_register_region(struct wv_region *region)
{
	struct soft_pd *pd = to_soft_pd(region->pd);

	if (!is_accessible(region))
		return CAUSE_INACCESSIBLE_BUFFER;

	pthread_mutex_lock(&pd->mutex);
	struct key_entry *entry = key_add(&pd->keys, region->start, region->size, region->access);
	pthread_mutex_unlock(&pd->mutex);
	if (!entry)
		return CAUSE_NO_RESOURCES;
	region->registration = entry;
	region->local_key = entry->key;
	region->remote_key = entry->key;
	return CAUSE_OK;
}

static void soft_deregister_region(struct wv_region *region)
{
	struct soft_pd *pd = to_soft_pd(region->pd);
	struct soft_qp *qp;

	pthread_mutex_lock(&pd->mutex);
	key_revoke(region->registration);
	/* Waits out any copy that checked the key before (DT-38). */
	LIST_FOREACH(qp, &pd->qps, pd_entry) {
		spin_lock(&qp->base.lock);
		qp->readable.key = KEY_NONE;
		qp->writable.key = KEY_NONE;
		spin_unlock(&qp->base.lock);
	}
	key_recycle(&pd->keys, region->registration);
	pthread_mutex_unlock(&pd->mutex);
}

static enum wv_cause soft_init_qp(struct wv_qp *qp)
{
	struct soft_pd *pd = to_soft_pd(qp->pd);

	to_soft_qp(qp)->readable = (struct key_cache){ .table = &pd->keys, .key = KEY_NONE };
	to_soft_qp(qp)->writable = (struct key_cache){ .table = &pd->keys,
						       .key = KEY_NONE,
						       .access = ACCESS_LOCAL_WRITE };
	pthread_mutex_lock(&pd->mutex);
	LIST_INSERT_HEAD(&pd->qps, to_soft_qp(qp), pd_entry);
	pthread_mutex_unlock(&pd->mutex);
	return CAUSE_OK;
}

/* Its link is gone already: a connection holds its QP. */
static void soft_destroy_qp(struct wv_qp *qp)
{
	struct soft_pd *pd = to_soft_pd(qp->pd);

	pthread_mutex_lock(&pd->mutex);
	LIST_REMOVE(to_soft_qp(qp), pd_entry);
	pthread_mutex_unlock(&pd->mutex);
}

void soft_qp_fail(struct soft_qp *qp)
{
	const bool first = !qp->base.failed;

	wv_qp_fail(&qp->base);
	if (first && qp->link)
		qp->link->ops->failed(qp);
}

void soft_fail_request(struct wv_queue *queue, enum wv_cause cause)
{
	wv_queue_complete(queue, cause, 0, false);
	soft_qp_fail(to_soft_qp(queue->qp));
}

static void soft_flush_qp(struct wv_qp *base)
{
	struct soft_qp *qp = to_soft_qp(base);

	wv_qp_lock(base, NULL);
	/* On a card, what has reached the QP would have completed by now. */
	base->sends.issue = NULL;
	if (qp->link)
		qp->link->ops->progress(qp, true);
	soft_qp_fail(qp);
	wv_qp_unlock(base);
}

const struct wv_transport wv_soft_transport = {
	.name = "shm",
	.emulated = true,
	.device_size = sizeof(struct soft_device),
	.pd_size = sizeof(struct soft_pd),
	.cq_size = sizeof(struct soft_cq),
	.qp_size = sizeof(struct soft_qp),

	.locate = soft_locate,
	.open_device = soft_open_device,
	.init_pd = soft_init_pd,
	.destroy_pd = soft_destroy_pd,
	.register_region = soft_register_region,
	.deregister_region = soft_deregister_region,
	.init_qp = soft_init_qp,
	.destroy_qp = soft_destroy_qp,
	.poll_cq = soft_poll_cq,
	.arm_cq = soft_arm_cq,
	.flush_qp = soft_flush_qp,

	.open_port = shm_open_port,
	.listen = shm_listen,
	.close_port = shm_close_port,
	.connect = shm_connect,
	.is_abandoned = shm_is_abandoned,
	.accept = shm_accept,
	.establish = shm_establish,
	.start = shm_start,
	.reject = shm_reject,
	.disconnect = shm_disconnect,
	.close = shm_close,
};
