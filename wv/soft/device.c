/* The software device's table of transport entries, its limits, and its opening and closing. */
#include "wv/soft/device.h"

#include "wv/soft/bind.h"
#include "wv/soft/common/attributes.h"
#include "wv/soft/common/mr.h"
#include "wv/soft/common/poll.h"
#include "wv/soft/common/qp.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/connect.h"
#include "wv/soft/shm/revocation.h"
#include "wv/soft/shm/wire.h"

static const char *soft_name(void)
{
	assert_control_held();
	if (soft_settings.uses_shm && soft_settings.uses_tcp)
		return soft_settings.prefers_shm ? "shm,tcp" : "tcp,shm";
	return soft_settings.uses_shm ? "shm" : "tcp";
}

static const char *soft_locate(const union wv_address *local, struct wv_location *found)
{
	assert_control_held();
	(void)local;
	found->id = SOFT_DEVICE_ID;
	found->pkey = SOFT_PKEY;
	found->port = SOFT_PORT;
	return NULL;
}

static size_t soft_list_devices(uint64_t *ids, size_t capacity)
{
	assert_control_held();
	if (capacity)
		*ids = SOFT_DEVICE_ID;
	return capacity != 0;
}

static enum wv_cause soft_open_device(struct wv_device *device, const union wv_address *local)
{
	static const struct wv_queue_limits queues = { .send_depth = WV_MAX_QUEUE_DEPTH,
						       .receive_depth = WV_MAX_QUEUE_DEPTH,
						       .cq_depth = WV_MAX_CQ_DEPTH,
						       .srq_depth = WV_MAX_SRQ_DEPTH,
						       .inline_size = 256 };

	assert_control_held();
	(void)local;
	shm_revocations_init(shm_revocations_of(device));
	device->limits = (struct wv_limits){
		.region_size = WV_MAX_REGION_SIZE,
		.transfer_size = UINT32_C(1) << 30,
		.advertised = queues,
		.grantable = queues,
		.sges = WV_MAX_SGES,
		.read_sges = WV_MAX_SGES,
		.inline_threshold = SHM_SLOT_DATA,
		.large_threshold = SHM_FRAGMENT_SIZE,
		.inbound_reads = SOFT_MAX_READS,
		.outbound_reads = SOFT_MAX_READS,
		.ports = 1,
		.has_atomics = true,
		.has_immediates = true,
		.has_remote_invalidation = true,
		.resets_qps = true,
		.resizes_cqs = true,
	};
	return CAUSE_OK;
}

static void soft_close_device(struct wv_device *device)
{
	shm_revocations_destroy(shm_revocations_of(device));
}

/* Deregistration must wait, since an shm peer may still be copying to or from the region. */
static void deregister_and_wait(struct wv_region *region)
{
	soft_deregister_region(region);
	shm_revocations_await(shm_revocations_of(region->pd->device), region->start, region->size);
}

const struct wv_transport wv_soft_transport = {
	.emulated = true,
	.device_size = sizeof(struct shm_device),
	.pd_size = sizeof(struct soft_pd),
	.cq_size = sizeof(struct soft_cq),
	.srq_size = sizeof(struct wv_srq),
	.qp_size = sizeof(struct soft_qp),

	.name = soft_name,
	.locate = soft_locate,
	.list_devices = soft_list_devices,
	.open_device = soft_open_device,
	.close_device = soft_close_device,
	.query_device = soft_query_device,
	.query_port = soft_query_port,
	.query_gid = soft_query_gid,
	.query_pkey = soft_query_pkey,
	.init_pd = soft_init_pd,
	.destroy_pd = soft_destroy_pd,
	.register_region = soft_register_region,
	.deregister_region = deregister_and_wait,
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
	.modify_qp = soft_modify_qp,
	.reset_qp = soft_reset_qp,
	.query_qp = soft_query_qp,

	.bind_port = soft_bind_port,
	.listen = soft_listen,
	.unbind_port = soft_unbind_port,
	.connect = soft_connect,
};
