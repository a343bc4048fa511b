/* Opens and closes devices, handles their asynchronous events, and fills in the transport table. */
#include "wv/verbs/device.h"

#include "compat/util/log.h"
#include "wv/core/objects/async_event.h"
#include "wv/verbs/attributes.h"
#include "wv/verbs/bind.h"
#include "wv/verbs/cm.h"
#include "wv/verbs/cq.h"
#include "wv/verbs/datagram.h"
#include "wv/verbs/discovery.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/mr.h"
#include "wv/verbs/mw.h"
#include "wv/verbs/probe.h"
#include "wv/verbs/qp.h"
#include "wv/verbs/qp_state.h"
#include "wv/verbs/srq.h"
#include "wv/verbs/symbol_clash.h"
#include "wv/verbs/verbs.h"

#include <errno.h>
#include <string.h>

/* At 32 bytes for each CQE, the spacer CQ covers the first MiB of the device file's offsets. */
#define SPACER_DEPTH 32768

static const char *verbs_name(void)
{
	return "verbs";
}

static void probe_unless_clashing(netdirect_port_visitor *visit, void *context)
{
	wv_control_lock();
	const char *clash = verbs_resolve_clashes();
	wv_control_unlock();
	if (!clash)
		verbs_probe_ports(visit, context);
}

static void lose_device(struct verbs_device *device)
{
	log_error("RDMA device %s is gone", ibv_get_device_name(device->context->device));
	wv_device_report_removal(&device->base);
	/*
	 * The kernel's removal waits until every id is destroyed. The descriptors may stay readable
	 * for ever, so they are no longer watched.
	 */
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

/* The last-WQE event may date from before a reset, so the QP's state is queried first. */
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

	wv_cq_report_error(cq, CAUSE_CQ_OVERFLOW);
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
		/* When siw refuses a Read, it drops the connection but does not fail the QP. */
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
	/* The event is acknowledged last, since destroying its QP, CQ or SRQ waits for that. */
	ibv_ack_async_event(&event);
}

/*
 * The library opens its own context, since a forked child would share librdmacm's with its parent.
 */
static enum wv_cause open_context(struct verbs_device *device)
{
	device->context = verbs_open_context(device->base.id);
	if (!device->context)
		return verbs_pinning_cause("open the device", errno);
	device->is_iwarp = device->context->device->transport_type == IBV_TRANSPORT_IWARP;
	return wv_fd_track(device->context->cmd_fd) ? CAUSE_OK : CAUSE_NO_MEMORY;
}

/*
 * siw's provider library takes mmap offset 0x90000 to mean "none", but the kernel hands that offset
 * out like any other. The 70th QP would fail, and all after it. So the spacer, a CQ that is never
 * used, lies across that offset.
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

	/* The removal waits for librdmacm's own context, which rdma_get_devices closes. */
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
		cause = verbs_find_limits(device,
					  device->sentinel.id ? device->sentinel.id->port_num : 1);
	if (!cause)
		cause = make_spacer(device);
	if (!cause)
		cause = watch_events(device);
	if (cause)
		verbs_close_device(base);
	else
		memccpy(base->name, ibv_get_device_name(device->context->device), 0,
			sizeof(base->name) - 1);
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
	.probe_ports = probe_unless_clashing,
	.locate = verbs_locate,
	.list_devices = verbs_list_devices,
	.is_usable = verbs_is_usable,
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
	.modify_qp = verbs_modify_qp,
	.reset_qp = verbs_reset_qp,
	.query_qp = verbs_query_qp,

	.bind_port = verbs_bind_port,
	.listen = verbs_listen,
	.unbind_port = verbs_unbind_port,
	.connect = verbs_connect,
};
