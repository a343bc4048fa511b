/* The verbs table: finding and opening a device, its limits and events. */
#include "compat/log.h"
#include "wv/core/monitor.h"
#include "wv/verbs/clash.h"
#include "wv/verbs/verbs.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIN_QUEUE_DEPTH 255

/* Of 32 bytes each, they take the first MiB of the device file's offsets. */
#define SPACER_DEPTH 32768

#define RXE_VENDOR_ID 0xffffff
#define SIW_VENDOR_ID 0x626d74
#define RDMAVT_VENDOR_ID 0x001175 /* hfi1 and qib */

uint64_t verbs_device_id(struct ibv_device *device)
{
	return be64toh(ibv_get_device_guid(device));
}

static const char *verbs_name(void)
{
	return "verbs";
}

bool verbs_is_infiniband(struct ibv_context *context, uint8_t port)
{
	struct ibv_port_attr attributes;

	return !ibv_query_port(context, port, &attributes) &&
	       attributes.link_layer == IBV_LINK_LAYER_INFINIBAND;
}

/* This is the P_Key as the port's table has it, so that FindPkey finds it (WV-5). */
static uint16_t pkey_of(const struct rdma_cm_id *id)
{
	const uint16_t pkey = id->route.addr.addr.ibaddr.pkey;

	/* Ethernet has no partitions, and there the id's P_Key is part of the broadcast address. */
	if (!verbs_is_infiniband(id->verbs, id->port_num))
		return UINT16_MAX;
	/* IPoIB always sets the bit of full membership, even if the port is a limited member. */
	return ibv_get_pkey_index(id->verbs, id->port_num, pkey) >= 0 ? pkey
								      : pkey & htons(INT16_MAX);
}

static const char *verbs_locate(const union wv_address *local, struct wv_location *location)
{
	union wv_address address = *local;
	struct rdma_cm_id *id;

	/* The kernel binds a loopback address to no device, and cannot route from it. */
	if (wv_address_is_loopback(local))
		return "no RDMA device serves loopback addresses";

	const char *clash = verbs_settle_clashes();
	if (clash)
		return clash;
	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP))
		return "no RDMA device has this address";

	wv_address_set_port(&address, 0);
	const bool found = !rdma_bind_addr(id, &address.any) && id->verbs;
	if (found) {
		location->id = verbs_device_id(id->verbs->device);
		location->pkey = pkey_of(id);
		location->port = id->port_num;
	}
	rdma_destroy_id(id);
	return found ? NULL : "no RDMA device has this address";
}

static size_t verbs_list_devices(uint64_t *ids, size_t capacity)
{
	struct ibv_device **list = verbs_settle_clashes() ? NULL : ibv_get_device_list(NULL);
	size_t count = 0;

	if (!list)
		return 0;
	for (; list[count] && count < capacity; count++)
		ids[count] = verbs_device_id(list[count]);
	ibv_free_device_list(list);
	return count;
}

static void survey_unless_clashing(netdirect_port_visitor *visit, void *context)
{
	wv_control_lock();
	const char *clash = verbs_settle_clashes();
	wv_control_unlock();
	if (!clash)
		verbs_survey(visit, context);
}

enum wv_cause verbs_pinning_cause(const char *action, int error)
{
	struct rlimit limit;

	if (error != ENOMEM && error != EPERM && error != EAGAIN)
		return wv_cause_from_errno(error);
	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur != RLIM_INFINITY)
		log_error("cannot %s: RLIMIT_MEMLOCK lets this process pin only %" PRIu64
			  " KiB; raise it with ulimit -l, memlock in limits.conf, or LimitMEMLOCK",
			  action, (uint64_t)limit.rlim_cur >> 10);
	return CAUSE_NO_RESOURCES;
}

static bool try_qp(struct verbs_device *device, struct ibv_pd *pd, struct ibv_cq *cq,
		   uint32_t depth)
{
	struct wv_limits *limits = &device->base.limits;
	struct ibv_qp_init_attr attributes = {
		.send_cq = cq,
		.recv_cq = cq,
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = verbs_send_slots(device, depth),
			 .max_recv_wr = depth,
			 .max_send_sge = limits->sges,
			 .max_recv_sge = limits->sges,
			 .max_inline_data = limits->inline_size },
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &attributes);

	if (!qp)
		return false;
	/* Only iWARP lets a card place a Write out of order. */
	limits->writes_in_order = !device->is_iwarp || device->is_software ||
				  ibv_query_qp_data_in_order(qp, IBV_WR_RDMA_WRITE, 0) == 1;
	return !ibv_destroy_qp(qp);
}

/* Devices do not report all that they can do, and their maxima need not hold together (OB-18). */
static enum wv_cause probe(struct verbs_device *device)
{
	struct wv_limits *limits = &device->base.limits;
	struct ibv_pd *pd = ibv_alloc_pd(device->context);
	struct ibv_cq *cq = pd ? ibv_create_cq(device->context, 1, NULL, NULL, 0) : NULL;
	const enum wv_cause cause = cq ? CAUSE_OK : verbs_pinning_cause("open the device", errno);

	if (cq) {
		while (!try_qp(device, pd, cq, 1) && limits->inline_size)
			limits->inline_size =
				limits->inline_size > 32 ? limits->inline_size / 2 : 0;
		/* A software device has no such trade-off, and would clear megabytes to say so. */
		while (!device->is_software && limits->queue_depth > MIN_QUEUE_DEPTH &&
		       !try_qp(device, pd, cq, limits->queue_depth))
			limits->queue_depth = limits->queue_depth / 2 | 1;
		limits->resizes_cqs = !ibv_resize_cq(cq, cq->cqe + 1);
		ibv_destroy_cq(cq);
	}
	if (pd)
		ibv_dealloc_pd(pd);
	limits->inline_threshold = MIN(limits->inline_size, 128);
	return cause;
}

static enum wv_cause query_limits(struct verbs_device *device)
{
	struct ibv_device_attr card;
	struct ibv_port_attr port;
	int error = ibv_query_device(device->context, &card);

	if (!error)
		error = ibv_query_port(device->context,
				       device->sentinel.id ? device->sentinel.id->port_num : 1,
				       &port);
	if (error)
		return wv_cause_from_errno(error);

	device->is_software = card.vendor_id == RXE_VENDOR_ID || card.vendor_id == SIW_VENDOR_ID;
	device->posts_in_kernel = device->is_software || card.vendor_id == RDMAVT_VENDOR_ID;
	device->has_windows =
		card.max_mw && (card.device_cap_flags &
				(IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B));

	const uint32_t cq_depth = (uint32_t)card.max_cqe;
	const uint32_t send_slots = (uint32_t)card.max_qp_wr - 1;
	const uint32_t depth = MIN(device->is_software ? send_slots / 2 : send_slots, cq_depth / 2);
	const int sges =
		MIN(MIN(card.max_sge, WV_MAX_SGES), card.max_srq ? card.max_srq_sge : INT_MAX);

	device->base.limits = (struct wv_limits){
		.vendor_id = (uint16_t)card.vendor_id,
		.part_id = (uint16_t)card.vendor_part_id,
		.region_size = MIN(card.max_mr_size, WV_MAX_REGION_SIZE),
		.transfer_size = MIN(port.max_msg_sz, UINT32_C(1) << 31),
		.queue_depth = MIN((depth - 1) | 1, WV_MAX_QUEUE_DEPTH),
		.cq_depth = MIN(cq_depth, UINT32_C(1) << 22),
		.srq_depth = card.max_srq ? (uint32_t)MIN(card.max_srq_wr, WV_MAX_SRQ_DEPTH) : 0,
		.sges = (uint32_t)sges,
		.read_sges = (uint32_t)MIN(sges, card.max_sge_rd ? card.max_sge_rd : sges),
		.inline_size = WV_MAX_INLINE,
		.large_threshold = UINT32_C(64) << 10,
		/* 255 asks librdmacm for the maximum, whatever that is. */
		.inbound_reads = (uint32_t)MIN(card.max_qp_rd_atom, RDMA_MAX_RESP_RES - 1),
		.outbound_reads = (uint32_t)MIN(card.max_qp_init_rd_atom, RDMA_MAX_INIT_DEPTH - 1),
		.ports = card.phys_port_cnt,
		.has_atomics = card.atomic_cap != IBV_ATOMIC_NONE,
		.has_immediates = !device->is_iwarp,
		/* siw does not tell the receiver which key has gone. */
		.has_remote_invalidation = !verbs_is_siw(device),
		.has_datagrams = !device->is_iwarp,
		.connects_by_hand = !device->is_iwarp,
		/* It takes the move, but never connects that QP again. */
		.resets_qps = !verbs_is_siw(device),
	};
	return probe(device);
}

static void lose_device(struct verbs_device *device)
{
	log_error("RDMA device %s is gone", ibv_get_device_name(device->context->device));
	wv_device_report_removal(&device->base);
	/* The kernel waits for every id to go. The descriptors may read as ready for ever. */
	verbs_id_close(&device->sentinel);
	wv_fd_unwatch(device->context->async_fd);
	wv_fd_unwatch(device->completions->fd);
}

static void on_sentinel_event(struct verbs_id *owner, const struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		lose_device(container_of(owner, struct verbs_device, sentinel));
}

static void on_qp_event(struct verbs_qp *qp, void (*react)(struct verbs_qp *))
{
	wv_qp_lock(&qp->base, NULL);
	react(qp);
	wv_qp_unlock(&qp->base);
}

/* The event may be from before a reset, so the device is asked again. */
static void note_last_receive(struct verbs_qp *qp)
{
	struct ibv_qp_attr attributes;
	struct ibv_qp_init_attr created;

	if (ibv_query_qp(qp->qp, &attributes, IBV_QP_STATE, &created) ||
	    attributes.qp_state != IBV_QPS_ERR)
		return;
	verbs_qp_begin_failure(qp);
	wv_srq_note_drained(&qp->base);
}

static void on_overflow(struct wv_cq *cq)
{
	struct wv_qp *qp;

	wv_cq_report_fault(cq, CAUSE_CQ_OVERFLOW);
	LIST_FOREACH(qp, &cq->device->qps, entry) {
		if (qp->sends.cq == cq || qp->receives.cq == cq)
			on_qp_event(to_verbs_qp(qp), verbs_qp_begin_failure);
	}
}

static void on_async_event(struct wv_watch *watch)
{
	struct verbs_device *device = container_of(watch, struct verbs_device, async_watch);
	struct ibv_async_event event;

	if (ibv_get_async_event(device->context, &event)) {
		if (errno == EIO)
			lose_device(device);
		return;
	}
	log_debug("device event: %s", ibv_event_type_str(event.event_type));
	switch (event.event_type) {
	case IBV_EVENT_CQ_ERR:
		on_overflow(event.element.cq->cq_context);
		break;
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		wv_srq_complete_waiters(event.element.srq->srq_context, CAUSE_SRQ_LOW);
		break;
	case IBV_EVENT_SRQ_ERR:
		wv_srq_complete_waiters(event.element.srq->srq_context, CAUSE_QUEUE_FAULT);
		break;
	case IBV_EVENT_COMM_EST:
		on_qp_event(event.element.qp->qp_context, verbs_qp_note_first_data);
		break;
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		on_qp_event(event.element.qp->qp_context, note_last_receive);
		break;
	case IBV_EVENT_QP_REQ_ERR:
		/* siw drops the connection of a Read that it refuses, but leaves the QP as it is.
		 */
		if (verbs_is_siw(device))
			on_qp_event(event.element.qp->qp_context, verbs_qp_begin_failure);
		break;
	case IBV_EVENT_DEVICE_FATAL:
		wv_monitors_report(&device->base, 0, WV_EVENT_ERROR);
		lose_device(device);
		break;
	default:
		/* A QP's errors also arrive as failed results. */
		if (verbs_port_event(event.event_type))
			wv_monitors_report(&device->base, (uint8_t)event.element.port_num,
					   verbs_port_event(event.event_type));
		break;
	}
	/* Last, since destroying the object waits for it. */
	ibv_ack_async_event(&event);
}

/* Not librdmacm's context, which a forked child would share with its parent. */
static enum wv_cause open_context(struct verbs_device *device)
{
	const struct rdma_cm_id *id = device->sentinel.id;
	struct ibv_device **list = ibv_get_device_list(NULL);
	int error = ENODEV;

	for (size_t i = 0; list && list[i] && !device->context; i++) {
		if (verbs_device_id(list[i]) != device->base.id ||
		    (id && strcmp(list[i]->name, id->verbs->device->name) != 0))
			continue;
		device->context = ibv_open_device(list[i]);
		error = errno;
	}
	if (list)
		ibv_free_device_list(list);
	if (!device->context)
		return verbs_pinning_cause("open the device", error);
	device->is_iwarp = device->context->device->transport_type == IBV_TRANSPORT_IWARP;
	return wv_fd_track(device->context->cmd_fd) ? CAUSE_OK : CAUSE_NO_MEMORY;
}

/*
 * siw's library takes offset 0x90000 for "none", and the kernel hands that out like any other. The
 * 70th QP would fail, and all after it. So a queue that is never used lies across that offset.
 */
static enum wv_cause make_spacer(struct verbs_device *device)
{
	if (!verbs_is_siw(device))
		return CAUSE_OK;
	device->spacer = ibv_create_cq(device->context, SPACER_DEPTH, NULL, NULL, 0);
	return device->spacer ? CAUSE_OK : verbs_pinning_cause("open the device", errno);
}

static enum wv_cause watch_events(struct verbs_device *device)
{
	device->async_watch.readable = on_async_event;
	device->completion_watch.readable = verbs_on_completion_event;
	device->completions = ibv_create_comp_channel(device->context);
	if (!device->completions)
		return wv_cause_from_errno(errno);

	const enum wv_cause cause = verbs_watch(device->completions->fd, &device->completion_watch);
	return cause ? cause : verbs_watch(device->context->async_fd, &device->async_watch);
}

static void verbs_close_device(struct wv_device *base)
{
	struct verbs_device *device = to_verbs_device(base);

	if (device->spacer)
		ibv_destroy_cq(device->spacer);
	if (device->completions) {
		wv_fd_untrack(device->completions->fd);
		ibv_destroy_comp_channel(device->completions);
	}
	if (device->context) {
		wv_fd_untrack(device->context->async_fd);
		wv_fd_untrack(device->context->cmd_fd);
		ibv_close_device(device->context);
	}
	verbs_id_close(&device->sentinel);
	verbs_channel_close(device->channel);

	/* The removal waits for librdmacm's own context, which it closes when it lists devices. */
	if (base->removed) {
		struct ibv_context **remaining = rdma_get_devices(NULL);

		if (remaining)
			rdma_free_devices(remaining);
	}
}

static enum wv_cause verbs_open_device(struct wv_device *base, const union wv_address *local)
{
	struct verbs_device *device = to_verbs_device(base);
	enum wv_cause cause = verbs_channel_open(&device->channel);

	if (cause)
		return cause;
	device->sentinel.handle = on_sentinel_event;

	const int error = local ? verbs_id_open(&device->sentinel, device->channel, local, 0) : 0;
	cause = error ? wv_cause_from_errno(error) : open_context(device);
	if (!cause)
		cause = query_limits(device);
	if (!cause)
		cause = make_spacer(device);
	if (!cause)
		cause = watch_events(device);
	if (cause)
		verbs_close_device(base);
	return cause;
}

static void verbs_fail_qp(struct wv_qp *qp)
{
	verbs_qp_begin_failure(to_verbs_qp(qp));
}

const struct wv_transport wv_verbs_transport = {
	.device_size = sizeof(struct verbs_device),
	.pd_size = sizeof(struct verbs_pd),
	.cq_size = sizeof(struct verbs_cq),
	.srq_size = sizeof(struct verbs_srq),
	.qp_size = sizeof(struct verbs_qp),
	.datagrams = &verbs_datagram_ops,

	.name = verbs_name,
	.survey = survey_unless_clashing,
	.locate = verbs_locate,
	.list_devices = verbs_list_devices,
	.open_device = verbs_open_device,
	.close_device = verbs_close_device,
	.query_device = verbs_query_device,
	.query_port = verbs_query_port,
	.query_gid = verbs_query_gid,
	.query_pkey = verbs_query_pkey,
	.init_pd = verbs_init_pd,
	.destroy_pd = verbs_destroy_pd,
	.register_region = verbs_register_region,
	.deregister_region = verbs_deregister_region,
	.open_window = verbs_open_window,
	.close_window = verbs_close_window,
	.init_cq = verbs_init_cq,
	.grow_cq = verbs_grow_cq,
	.destroy_cq = verbs_destroy_cq,
	.init_srq = verbs_init_srq,
	.grow_srq = verbs_grow_srq,
	.destroy_srq = verbs_destroy_srq,
	.arm_srq = verbs_arm_srq,
	.issue_shared = verbs_issue_shared,
	.init_qp = verbs_init_qp,
	.destroy_qp = verbs_destroy_qp,
	.poll_cq = verbs_poll_cq,
	.arm_cq = verbs_arm_cq,
	.flush_qp = verbs_flush_qp,
	.fail_qp = verbs_fail_qp,
	.move_qp = verbs_move_qp,
	.reset_qp = verbs_reset_qp,
	.query_qp = verbs_query_qp,

	.open_port = verbs_open_port,
	.listen = verbs_listen,
	.close_port = verbs_close_port,
	.connect = verbs_connect,
	.is_abandoned = verbs_is_abandoned,
	.accept = verbs_accept,
	.establish = verbs_establish,
	.start = verbs_start,
	.reject = verbs_reject,
	.disconnect = verbs_disconnect,
	.close = verbs_close,
};
