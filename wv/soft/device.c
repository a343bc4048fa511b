/* The software device's table, its limits, and the objects that need no link. */
#include "wv/soft/shm/shm.h"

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
		.srq_depth = WV_MAX_SRQ_DEPTH,
		.sges = WV_MAX_SGES,
		.read_sges = WV_MAX_SGES,
		.inline_size = 256,
		.inline_threshold = SHM_SLOT_DATA,
		.large_threshold = SHM_FRAGMENT_SIZE,
		.inbound_reads = SHM_MAX_READS,
		.outbound_reads = SHM_MAX_READS,
		.resizes_cqs = true,
		.writes_in_order = true,
	};
	return CAUSE_OK;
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

bool soft_draw_receive(struct soft_qp *qp)
{
	if (!qp->base.srq)
		return false;
	/* Before the draw, since the next post may come at once. */
	atomic_store_explicit(&qp->is_starving, true, memory_order_relaxed);
	if (!wv_srq_draw(&qp->base))
		return false;
	atomic_store_explicit(&qp->is_starving, false, memory_order_relaxed);
	return true;
}

static void soft_fail_qp(struct wv_qp *base)
{
	soft_qp_fail(to_soft_qp(base));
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
	.srq_size = sizeof(struct wv_srq),
	.qp_size = sizeof(struct soft_qp),

	.locate = soft_locate,
	.open_device = soft_open_device,
	.init_pd = soft_init_pd,
	.destroy_pd = soft_destroy_pd,
	.register_region = soft_register_region,
	.deregister_region = soft_deregister_region,
	.open_window = soft_open_window,
	.close_window = soft_close_window,
	.arm_srq = soft_arm_srq,
	.feed_srq = soft_feed_srq,
	.init_qp = soft_init_qp,
	.destroy_qp = soft_destroy_qp,
	.poll_cq = soft_poll_cq,
	.arm_cq = soft_arm_cq,
	.flush_qp = soft_flush_qp,
	.fail_qp = soft_fail_qp,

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
