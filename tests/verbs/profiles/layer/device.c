/* A device's attributes, and its asynchronous events. */
#include "layer.h"

#include <dlfcn.h>
#include <string.h>

struct async_event {
	struct ibv_async_event event;
	STAILQ_ENTRY(async_event) entry;
};

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes,
		      size_t size)
{
	LOCKED;
	const struct card *card = recall(context);
	const int error = card->query_port(context, port, attributes, size);

	attributes->max_msg_sz = profile->message_size;
	return error;
}

/* The header calls these operations inline, so they are replaced in the context itself. */
EXPORTED struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = REAL(ibv_open_device)(device);

	if (!context)
		return NULL;

	LOCKED;
	struct card *card = calloc(1, sizeof(*card));
	if (!doorbell_open(&card->doorbell, context->async_fd)) {
		free(card);
		REAL(ibv_close_device)(context);
		return refuse(EMFILE);
	}
	card->context = context;
	card->is_iwarp = device->transport_type == IBV_TRANSPORT_IWARP;
	card->real = context->ops;
	card->query_port = verbs_get_ctx(context)->query_port;
	STAILQ_INIT(&card->events);
	remember(context, card);

	context->async_fd = card->doorbell.descriptor;
	context->ops.post_send = post_send;
	context->ops.post_recv = post_receive;
	context->ops.post_srq_recv = post_shared_receive;
	context->ops.poll_cq = poll_cq;
	context->ops.req_notify_cq = arm_cq;
	context->ops.alloc_mw = allocate_window;
	context->ops.dealloc_mw = free_window;
	verbs_get_ctx(context)->query_port = query_port;
	return context;
}

EXPORTED int ibv_close_device(struct ibv_context *context)
{
	LOCKED;
	struct card *card = forget(context);

	context->async_fd = card->doorbell.real;
	doorbell_close(&card->doorbell);
	free(card);
	return REAL(ibv_close_device)(context);
}

/* librdmacm matches its devices with the kernel's by their GUIDs, so it has to see the true one. */
EXPORTED __be64 ibv_get_device_guid(struct ibv_device *device)
{
	Dl_info caller;

	if (has_trouble("zero-guid") && dladdr(__builtin_return_address(0), &caller) &&
	    !strstr(caller.dli_fname, "librdmacm"))
		return 0;
	return REAL(ibv_get_device_guid)(device);
}

EXPORTED int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *card)
{
	const unsigned int type_2 = IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B;
	const int error = REAL(ibv_query_device)(context, card);

	card->vendor_id = profile->vendor_id;
	card->max_qp_wr = profile->requests;
	card->max_cqe = profile->cq_entries;
	card->max_mr_size = MIN(card->max_mr_size, profile->region_size);
	card->max_sge = MIN(card->max_sge, profile->sges);
	card->max_sge_rd = MIN(card->max_sge_rd, profile->read_sges);
	card->max_qp_rd_atom = MIN(card->max_qp_rd_atom, profile->inbound_reads);
	card->max_qp_init_rd_atom = MIN(card->max_qp_init_rd_atom, profile->outbound_reads);
	card->max_srq_wr = MIN(card->max_srq_wr, profile->srq_requests);
	card->max_srq_sge = MIN(card->max_srq_sge, profile->sges);
	card->max_srq = profile->srq_requests ? card->max_srq : 0;
	card->max_mcast_grp = profile->has_multicast ? card->max_mcast_grp : 0;
	card->atomic_cap = profile->has_atomics ? card->atomic_cap : IBV_ATOMIC_NONE;
	card->device_cap_flags &= ~(type_2 | IBV_DEVICE_SRQ_RESIZE);
	if (profile->has_window_flag)
		card->device_cap_flags |= IBV_DEVICE_MEM_WINDOW_TYPE_2B;
	return error;
}

EXPORTED struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes)
{
	return profile->has_address_handles ? REAL(ibv_create_ah)(pd, attributes)
					    : refuse(EOPNOTSUPP);
}

struct card *restore_async_fd(struct ibv_context *context)
{
	struct card *card = recall(context);

	context->async_fd = card->doorbell.real;
	return card;
}

void replace_async_fd(struct card *const *card)
{
	(*card)->context->async_fd = (*card)->doorbell.descriptor;
}

void raise_async_event(struct card *card, struct ibv_async_event event)
{
	struct async_event *queued = malloc(sizeof(*queued));

	queued->event = event;
	STAILQ_INSERT_TAIL(&card->events, queued, entry);
	doorbell_set(&card->doorbell, 1);
}

/* The layer counts the acknowledgements of these events itself, since it raises some of them. */
static bool is_counted(const struct ibv_async_event *event)
{
	return event->event_type <= IBV_EVENT_PATH_MIG_ERR ||
	       event->event_type == IBV_EVENT_QP_LAST_WQE_REACHED;
}

static uint32_t *unacknowledged_of(const struct ibv_async_event *event)
{
	if (event->event_type == IBV_EVENT_CQ_ERR)
		return &((struct cq *)recall(event->element.cq))->unacknowledged;
	return &((struct qp *)recall(event->element.qp))->unacknowledged;
}

void settle_async_events(struct card *card, const void *object, const uint32_t *unacknowledged)
{
	while (*unacknowledged)
		layer_yield();
	for (struct async_event *queued = STAILQ_FIRST(&card->events), *next; queued;
	     queued = next) {
		next = STAILQ_NEXT(queued, entry);
		if ((const void *)queued->event.element.cq == object) {
			STAILQ_REMOVE(&card->events, queued, async_event, entry);
			free(queued);
		}
	}
}

static int take_real_event(struct card *card, struct ibv_async_event *event)
{
	WITH_REAL_ASYNC_FD(card->context);
	const int failed = REAL(ibv_get_async_event)(card->context, event);

	if (failed || !is_counted(event))
		return failed;
	REAL(ibv_ack_async_event)(event);
	/* Its QP is being destroyed. */
	if (!recall(event->element.qp)) {
		errno = EAGAIN;
		return -1;
	}
	/* A card fails the QP of a request that it refuses, and siw leaves it as it is. */
	if (event->event_type == IBV_EVENT_QP_REQ_ERR) {
		WITHOUT_SIGPIPE;

		REAL(ibv_modify_qp)
		(event->element.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE);
		qp_note_failure(recall(event->element.qp));
	}
	return 0;
}

static int take_event(struct ibv_context *context, struct ibv_async_event *event,
		      struct doorbell *doorbell)
{
	LOCKED;
	struct card *card = recall(context);
	struct async_event *queued = STAILQ_FIRST(&card->events);

	*doorbell = card->doorbell;
	if (queued) {
		STAILQ_REMOVE_HEAD(&card->events, entry);
		*event = queued->event;
		free(queued);
	}
	doorbell_set(doorbell, !STAILQ_EMPTY(&card->events));
	if (!queued && take_real_event(card, event))
		return -1;
	if (is_counted(event))
		++*unacknowledged_of(event);
	return 0;
}

EXPORTED int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct doorbell doorbell;

	while (take_event(context, event, &doorbell)) {
		if (errno != EAGAIN || !doorbell_await(&doorbell))
			return -1;
	}
	return 0;
}

EXPORTED void ibv_ack_async_event(struct ibv_async_event *event)
{
	LOCKED;

	if (is_counted(event))
		--*unacknowledged_of(event);
	else
		REAL(ibv_ack_async_event)(event);
}
