#include "nd/v2/v2.h"

#define SAME_BITS \
	(ND_OP_FLAG_SILENT_SUCCESS | ND_OP_FLAG_READ_FENCE | ND_OP_FLAG_SEND_AND_SOLICIT_EVENT)

_Static_assert(ND_OP_FLAG_SILENT_SUCCESS == REQUEST_SILENT &&
		       ND_OP_FLAG_READ_FENCE == REQUEST_FENCE &&
		       ND_OP_FLAG_SEND_AND_SOLICIT_EVENT == REQUEST_SOLICIT,
	       "these flags go to the core as they are");
_Static_assert(sizeof(ND2_SGE) == sizeof(struct wv_sge) &&
		       offsetof(ND2_SGE, BufferLength) == offsetof(struct wv_sge, size) &&
		       offsetof(ND2_SGE, MemoryRegionToken) == offsetof(struct wv_sge, key),
	       "and so do lists of elements");

COM_DEFINE_IUNKNOWN(qp, IND2QueuePair)

static struct wv_qp *core_of(IND2QueuePair *iface)
{
	return ((struct nd2_qp *)iface)->core;
}

static HRESULT qp_Flush(IND2QueuePair *iface)
{
	wv_qp_flush(core_of(iface));
	return ND_SUCCESS;
}

static HRESULT qp_Send(IND2QueuePair *iface, void *context, const ND2_SGE *sges, ULONG count,
		       ULONG flags)
{
	const struct wv_work work = {
		.context = context,
		.sges = (const struct wv_sge *)sges,
		.sge_count = count,
		.opcode = OPCODE_SEND,
		.flags = (uint8_t)((flags & SAME_BITS) |
				   (flags & ND_OP_FLAG_INLINE ? REQUEST_INLINE : 0U)),
	};

	if (unlikely(!sges && count))
		return ND_INVALID_PARAMETER_2;
	if (unlikely(flags & ~(ULONG)(SAME_BITS | ND_OP_FLAG_INLINE)))
		return ND_INVALID_PARAMETER_4;
	return nd2_statuses[wv_qp_post_send(core_of(iface), &work)];
}

static HRESULT qp_Receive(IND2QueuePair *iface, void *context, const ND2_SGE *sges, ULONG count)
{
	const struct wv_work work = {
		.context = context,
		.sges = (const struct wv_sge *)sges,
		.sge_count = count,
		.opcode = OPCODE_RECEIVE,
	};

	if (unlikely(!sges && count))
		return ND_INVALID_PARAMETER_2;
	return nd2_statuses[wv_qp_post_receive(core_of(iface), &work)];
}

/* Query reports no windows and no one-sided transfers. */

static HRESULT qp_Bind(IND2QueuePair *iface, void *context, IUnknown *region, IUnknown *window,
		       const void *buffer, SIZE_T size, ULONG flags)
{
	(void)iface, (void)context, (void)region, (void)window, (void)buffer, (void)size;
	(void)flags;
	return ND_NOT_SUPPORTED;
}

static HRESULT qp_Invalidate(IND2QueuePair *iface, void *context, IUnknown *window, ULONG flags)
{
	(void)iface, (void)context, (void)window, (void)flags;
	return ND_NOT_SUPPORTED;
}

static HRESULT refuse_one_sided(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
				ULONG count, UINT64 address, UINT32 token, ULONG flags)
{
	(void)iface, (void)context, (void)sges, (void)count, (void)address, (void)token;
	(void)flags;
	return ND_NOT_SUPPORTED;
}

static const IND2QueuePairVtbl qp_vtbl = {
	COM_IUNKNOWN_SLOTS(qp),	  .Flush = qp_Flush,	     .Send = qp_Send,
	.Receive = qp_Receive,	  .Bind = qp_Bind,	     .Invalidate = qp_Invalidate,
	.Read = refuse_one_sided, .Write = refuse_one_sided,
};

static void qp_destroy(struct com_object *com)
{
	const struct nd2_qp *qp = (struct nd2_qp *)com;

	if (qp->core)
		wv_qp_put(qp->core);
	nd2_object_destroy(com);
}

const struct com_class nd2_qp_class = {
	.vtbl = &qp_vtbl,
	.iid = &IID_IND2QueuePair,
	.size = sizeof(struct nd2_qp),
	.destroy = qp_destroy,
};

static struct wv_cq *cq_argument(IUnknown *argument, const struct wv_pd *pd)
{
	const struct nd2_cq *cq = nd2_object_argument(argument, &nd2_cq_class, pd);

	return cq ? cq->core : NULL;
}

/* Each status names the position of CreateQueuePair's argument (DT-1). */
static HRESULT check_shape(const struct wv_qp_shape *shape, const struct wv_limits *limits)
{
	if (!shape->receives.cq)
		return ND_INVALID_PARAMETER_2;
	if (!shape->sends.cq)
		return ND_INVALID_PARAMETER_3;
	if (shape->receives.depth > limits->queue_depth)
		return ND_INVALID_PARAMETER_5;
	if (shape->sends.depth > limits->queue_depth)
		return ND_INVALID_PARAMETER_6;
	if (shape->receives.sges > limits->sges)
		return ND_INVALID_PARAMETER_7;
	if (shape->sends.sges > limits->sges)
		return ND_INVALID_PARAMETER_8;
	return shape->inline_size > limits->inline_size ? ND_INVALID_PARAMETER_9 : ND_SUCCESS;
}

HRESULT nd2_qp_create(const struct nd2_order *order, IUnknown *receive_cq, IUnknown *initiator_cq,
		      struct wv_qp_shape shape)
{
	const struct wv_limits *limits = &order->pd->device->limits;
	struct nd2_object *object;
	HRESULT status = nd2_object_create(&nd2_qp_class, order, &object);

	if (status != ND_SUCCESS)
		return status;
	shape.receives.cq = cq_argument(receive_cq, order->pd);
	shape.sends.cq = cq_argument(initiator_cq, order->pd);
	/* Programs ask for one element and post two (DT-2). */
	shape.sends.sges = MAX(shape.sends.sges, MIN(2, limits->sges));
	shape.receives.sges = MAX(shape.receives.sges, 1);

	status = check_shape(&shape, limits);
	if (status == ND_SUCCESS)
		status = nd2_statuses[wv_qp_create(order->pd, &shape,
						   &((struct nd2_qp *)object)->core)];
	return nd2_object_publish(object, order, status);
}
