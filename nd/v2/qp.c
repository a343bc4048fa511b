/* IND2QueuePair. A request with one SGE takes the fast path for posting. */
#include "nd/v2/v2.h"
#include "wv/core/objects/post.h"
#include "wv/core/objects/withhold.h"

#define SEND_FLAGS (ND_CORE_FLAGS | ND_OP_FLAG_INLINE)

_Static_assert(sizeof(ND2_SGE) == sizeof(struct wv_sge) &&
		       offsetof(ND2_SGE, BufferLength) == offsetof(struct wv_sge, size) &&
		       offsetof(ND2_SGE, MemoryRegionToken) == offsetof(struct wv_sge, key),
	       "lists of SGEs go to the core as they are");

COM_DEFINE_IUNKNOWN(qp, IND2QueuePair)

static struct wv_qp *core_of(IND2QueuePair *iface)
{
	return ((struct nd2_qp *)iface)->core;
}

static HRESULT qp_Flush(IND2QueuePair *iface)
{
	return COM_VOID_METHOD(iface, wv_qp_flush_and_wait(core_of(iface)));
}

static out_of_line HRESULT post_list(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
				     ULONG count, uint32_t opcode_flags,
				     const union wv_operand *operand)
{
	struct wv_work work = nd2_work(opcode_flags >> 8, context, sges, count, 0);

	if (!sges && count)
		return ND_INVALID_PARAMETER_2;
	work.flags = (uint8_t)opcode_flags;
	if (operand)
		work.operand = *operand;
	return nd2_statuses[wv_qp_post(core_of(iface), &work)];
}

static out_of_line HRESULT post_rma_list(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
					 ULONG count, uint32_t opcode_flags, UINT64 address,
					 uint32_t key)
{
	return post_list(iface, context, sges, count, opcode_flags,
			 &(union wv_operand){ .remote = { .key = key, .address = address } });
}

static hot_inline HRESULT post_request(IND2QueuePair *iface, enum wv_opcode opcode, void *context,
				       const ND2_SGE *sges, ULONG count, ULONG flags,
				       UINT64 address, UINT32 token)
{
	const uint32_t own_flags = nd2_request_flags(flags);

	if (likely(count == 1 && sges))
		return wv_qp_post_one(core_of(iface), context, (const struct wv_sge *)sges, opcode,
				      own_flags, address, ntohl(token));
	if (opcode <= OPCODE_SEND)
		return post_list(iface, context, sges, count, wv_opcode_flags(opcode, own_flags),
				 NULL);
	return post_rma_list(iface, context, sges, count, wv_opcode_flags(opcode, own_flags),
			     address, ntohl(token));
}

static hot_inline HRESULT qp_send(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
				  ULONG count, ULONG flags)
{
	if (unlikely(flags & ~(ULONG)SEND_FLAGS))
		return !sges && count ? ND_INVALID_PARAMETER_2 : ND_INVALID_PARAMETER_4;
	return post_request(iface, OPCODE_SEND, context, sges, count, flags, 0, 0);
}

COM_DEFINE_POST(qp_Send, qp_send,
		(IND2QueuePair * iface, void *context, const ND2_SGE *sges, ULONG count,
		 ULONG flags),
		(iface, context, sges, count, flags))

static hot_inline HRESULT qp_receive(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
				     ULONG count)
{
	return post_request(iface, OPCODE_RECEIVE, context, sges, count, 0, 0, 0);
}

COM_DEFINE_POST(qp_Receive, qp_receive,
		(IND2QueuePair * iface, void *context, const ND2_SGE *sges, ULONG count),
		(iface, context, sges, count))

static HRESULT qp_Bind(IND2QueuePair *iface, void *context, IUnknown *region, IUnknown *window,
		       const void *buffer, SIZE_T size, ULONG flags)
{
	return COM_METHOD(iface, nd2_region_bind(region, window, core_of(iface),
						 nd_window_range(buffer, size, flags),
						 nd2_work(OPCODE_BIND, context, NULL, 0,
							  flags & ND_ORDERING_FLAGS)));
}

static HRESULT qp_invalidate(IND2QueuePair *iface, void *context, IUnknown *argument, ULONG flags)
{
	struct wv_qp *qp = core_of(iface);
	struct nd2_window *window = nd2_object_argument(argument, &nd2_window_class, qp->pd);
	const struct wv_work work =
		nd2_work(OPCODE_INVALIDATE, context, NULL, 0, flags & ND_ORDERING_FLAGS);

	if (!window)
		return ND_INVALID_PARAMETER_2;
	return nd2_statuses[wv_window_invalidate(&window->core, qp, work)];
}

static HRESULT qp_Invalidate(IND2QueuePair *iface, void *context, IUnknown *argument, ULONG flags)
{
	return COM_METHOD(iface, qp_invalidate(iface, context, argument, flags));
}

/* Read ignores the flags that mean nothing to it, since programs leave them set (DT-10). */
static hot_inline HRESULT qp_read(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
				  ULONG count, UINT64 address, UINT32 token, ULONG flags)
{
	return post_request(iface, OPCODE_READ, context, sges, count, flags & ND_ORDERING_FLAGS,
			    address, token);
}

COM_DEFINE_POST(qp_Read, qp_read,
		(IND2QueuePair * iface, void *context, const ND2_SGE *sges, ULONG count,
		 UINT64 address, UINT32 token, ULONG flags),
		(iface, context, sges, count, address, token, flags))

static hot_inline HRESULT qp_write(IND2QueuePair *iface, void *context, const ND2_SGE *sges,
				   ULONG count, UINT64 address, UINT32 token, ULONG flags)
{
	if (unlikely(flags & ~(ULONG)SEND_FLAGS))
		return ND_INVALID_PARAMETER_6;
	return post_request(iface, OPCODE_WRITE, context, sges, count,
			    flags & (ND_ORDERING_FLAGS | ND_OP_FLAG_INLINE), address, token);
}

COM_DEFINE_POST(qp_Write, qp_write,
		(IND2QueuePair * iface, void *context, const ND2_SGE *sges, ULONG count,
		 UINT64 address, UINT32 token, ULONG flags),
		(iface, context, sges, count, address, token, flags))

static const IND2QueuePairVtbl qp_vtbl = {
	COM_IUNKNOWN_SLOTS(qp), .Flush = qp_Flush,	     .Send = qp_Send, .Receive = qp_Receive,
	.Bind = qp_Bind,	.Invalidate = qp_Invalidate, .Read = qp_Read, .Write = qp_Write,
};

/*
 * The connector may keep the QP alive after the program's last Release, but the program expects the
 * postponed results now (CM-66).
 */
static void qp_cancel(struct com_object *com)
{
	struct wv_qp *core = ((struct nd2_qp *)com)->core;

	if (core)
		wv_qp_stop_postponing(core);
}

static void qp_destroy(struct com_object *com)
{
	const struct nd2_qp *qp = (struct nd2_qp *)com;

	if (qp->core)
		wv_qp_put(qp->core);
	nd2_object_destroy(com);
}

const struct com_class nd2_qp_class = {
	.vtbl = &qp_vtbl,
	.name = "IND2QueuePair",
	.iid = &IID_IND2QueuePair,
	.size = sizeof(struct nd2_qp),
	.cancel = qp_cancel,
	.destroy = qp_destroy,
};

static struct wv_cq *cq_argument(IUnknown *argument, const struct wv_pd *pd)
{
	const struct nd2_cq *cq = nd2_object_argument(argument, &nd2_cq_class, pd);

	return cq ? cq->core : NULL;
}

/* Each status gives the position of the bad argument of the Create method (DT-1). */
static HRESULT open_core(struct nd2_qp *qp, struct wv_pd *pd, const struct wv_qp_init_attr *attr,
			 bool wants_srq)
{
	const HRESULT statuses[INIT_ATTR_COUNT] = {
		[INIT_ATTR_RECEIVE_CQ] = ND_INVALID_PARAMETER_2,
		[INIT_ATTR_SEND_CQ] = ND_INVALID_PARAMETER_3,
		[INIT_ATTR_RECEIVE_DEPTH] = ND_INVALID_PARAMETER_5,
		[INIT_ATTR_SEND_DEPTH] = ND_INVALID_PARAMETER_6,
		[INIT_ATTR_RECEIVE_SGES] = ND_INVALID_PARAMETER_7,
		[INIT_ATTR_SEND_SGES] = wants_srq ? ND_INVALID_PARAMETER_7 : ND_INVALID_PARAMETER_8,
		[INIT_ATTR_INLINE_SIZE] =
			wants_srq ? ND_INVALID_PARAMETER_8 : ND_INVALID_PARAMETER_9,
	};
	enum wv_bad_init_attr bad_attr;

	if (wants_srq && !attr->srq && attr->receives.cq && attr->sends.cq)
		return ND_INVALID_PARAMETER_4;

	const enum wv_cause cause = wv_qp_create(pd, attr, &bad_attr, &qp->core);
	return bad_attr ? statuses[bad_attr] : nd2_statuses[cause];
}

HRESULT nd2_qp_create(const struct nd2_create_args *create, IUnknown *receive_cq,
		      IUnknown *initiator_cq, IUnknown *const *srq, struct wv_qp_init_attr attr)
{
	const struct nd2_srq *shared =
		srq ? nd2_object_argument(*srq, &nd2_srq_class, create->pd) : NULL;
	const struct wv_limits *limits = &create->pd->device->limits;
	struct nd2_object *object;
	HRESULT status = nd2_object_create(&nd2_qp_class, create, &object);

	if (status != ND_SUCCESS)
		return status;
	attr.receives.cq = cq_argument(receive_cq, create->pd);
	attr.sends.cq = cq_argument(initiator_cq, create->pd);
	attr.srq = shared ? shared->core : NULL;
	/* The send queue gets at least two SGEs, since programs ask for one and post two (DT-2). */
	attr.sends.sges = MAX(attr.sends.sges, MIN(2, limits->sges));

	status = open_core((struct nd2_qp *)object, create->pd, &attr, srq);
	return com_object_publish(object, create->out, status);
}
