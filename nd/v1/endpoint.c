/* Endpoints, which are v1's queue pairs, and the windows that they bind. */
#include "nd/v1/v1.h"
#include "wv/core/objects/post.h"
#include "wv/core/objects/withhold.h"

COM_DEFINE_IUNKNOWN(endpoint, INDEndpoint)
COM_DEFINE_IUNKNOWN(window, INDMemoryWindow)

static const INDMemoryWindowVtbl window_vtbl = { COM_IUNKNOWN_SLOTS(window) };

static void window_destroy(struct com_object *com)
{
	struct nd1_window *window = (struct nd1_window *)com;

	wv_window_destroy(&window->core, window->base.adapter->memory.pd);
	nd1_object_destroy(com);
}

static const struct com_class window_class = {
	.vtbl = &window_vtbl,
	.name = "INDMemoryWindow",
	.iid = &IID_INDMemoryWindow,
	.size = sizeof(struct nd1_window),
	.destroy = window_destroy,
};

HRESULT nd1_window_create(struct nd1_adapter *adapter, ND_RESULT *invalidation,
			  INDMemoryWindow **out)
{
	struct nd1_object *object;
	const HRESULT status = nd1_object_create(&window_class, adapter, out, &object);

	if (status != ND_SUCCESS)
		return status;
	((struct nd1_window *)object)->core.revocation_context = invalidation;
	return com_object_publish(object, out, ND_SUCCESS);
}

static struct nd1_endpoint *to_endpoint(INDEndpoint *iface)
{
	return (struct nd1_endpoint *)iface;
}

static HRESULT endpoint_Flush(INDEndpoint *iface)
{
	return COM_VOID_METHOD(iface, wv_qp_flush_and_wait(to_endpoint(iface)->core));
}

/*
 * StartRequestBatch and SubmitRequestBatch do nothing, since each request goes to the device as it
 * is posted (DT-46).
 */
static void endpoint_MarkBatch(INDEndpoint *iface)
{
	(void)iface;
}

static hot_inline struct wv_sge convert_sge(const ND_SGE *sge)
{
	/*
	 * volatile forces a load per field. A wide load of what the caller has just stored would
	 * stall.
	 */
	const volatile ND_SGE *own = sge;

	return (struct wv_sge){ own->pAddr, (uint32_t)own->Length, nd1_key_of(own->hMr) };
}

/* A short Send or Write goes inline, if the processor can read it (DT-46). */
static hot_inline uint8_t inline_flag(const struct wv_qp *qp, uint8_t opcode, SIZE_T size)
{
	return (opcode == OPCODE_SEND || opcode == OPCODE_WRITE) && size <= qp->inline_size
		       ? REQUEST_INLINE
		       : 0;
}

static struct wv_mr_table *memory_of(INDEndpoint *iface)
{
	return &to_endpoint(iface)->base.adapter->memory;
}

static out_of_line HRESULT post_work(INDEndpoint *iface, struct wv_work work, const ND_SGE *sges,
				     SIZE_T count)
{
	struct wv_qp *qp = to_endpoint(iface)->core;
	const bool is_receive = work.opcode == OPCODE_RECEIVE;
	struct wv_sge list[WV_MAX_SGES];
	bool is_device_memory = false;
	SIZE_T total = 0;

	if (!work.context)
		return ND_INVALID_PARAMETER_1;
	if (!sges && count)
		return ND_INVALID_PARAMETER_2;
	if (count > (is_receive ? &qp->receives : &qp->sends)->max_sges)
		return ND_DATA_OVERRUN;
	for (SIZE_T i = 0; i < count; i++) {
		if (sges[i].Length > UINT32_MAX)
			return ND_BUFFER_OVERFLOW;
		list[i] = convert_sge(&sges[i]);
		total += sges[i].Length;
		is_device_memory |= wv_mr_table_is_device_memory(memory_of(iface), &list[i]);
	}
	if (!is_device_memory)
		work.flags |= inline_flag(qp, work.opcode, total);
	work.sges = list;
	work.sge_count = (uint32_t)count;
	return nd1_statuses[wv_qp_post(qp, &work)];
}

static hot_inline struct wv_work work_of(enum wv_opcode opcode, ND_RESULT *result, DWORD flags)
{
	return (struct wv_work){ .context = result,
				 .opcode = (uint8_t)opcode,
				 .flags = (uint8_t)(flags &
						    (opcode == OPCODE_SEND ? ND_CORE_FLAGS
									   : ND_ORDERING_FLAGS)) };
}

static out_of_line HRESULT post_list(INDEndpoint *iface, enum wv_opcode opcode, ND_RESULT *result,
				     const ND_SGE *sges, SIZE_T count, DWORD flags)
{
	return post_work(iface, work_of(opcode, result, flags), sges, count);
}

/* Nearly all Sends and Receives have one SGE, and take a path with no loops. */
static hot_inline HRESULT post_message(INDEndpoint *iface, enum wv_opcode opcode, ND_RESULT *result,
				       const ND_SGE *sges, SIZE_T count, DWORD flags)
{
	struct wv_qp *qp = to_endpoint(iface)->core;

	if (unlikely(count != 1 || !result || !sges || sges->Length > UINT32_MAX) ||
	    (opcode == OPCODE_SEND && unlikely(wv_mr_table_has_device_memory(memory_of(iface)))))
		return post_list(iface, opcode, result, sges, count, flags);

	const struct wv_sge sge = convert_sge(sges);
	flags = work_of(opcode, result, flags).flags | inline_flag(qp, (uint8_t)opcode, sge.size);
	return wv_qp_post_one(qp, result, &sge, opcode, flags, 0, 0);
}

static HRESULT endpoint_Send(INDEndpoint *iface, ND_RESULT *result, const ND_SGE *sges,
			     SIZE_T count, DWORD flags)
{
	return COM_POST(iface, post_message(iface, OPCODE_SEND, result, sges, count, flags));
}

static HRESULT endpoint_Receive(INDEndpoint *iface, ND_RESULT *result, const ND_SGE *sges,
				SIZE_T count)
{
	return COM_POST(iface, post_message(iface, OPCODE_RECEIVE, result, sges, count, 0));
}

/* The descriptor's fields are big-endian, but `offset` is in host order (DT-45). */
static HRESULT post_on_window(INDEndpoint *iface, struct wv_work work, const ND_SGE *sges,
			      SIZE_T count, const ND_MW_DESCRIPTOR *descriptor, ULONGLONG offset)
{
	if (!descriptor)
		return ND_INVALID_PARAMETER_4;
	work.operand.remote.address = be64toh(descriptor->Base) + offset;
	work.operand.remote.key = ntohl(descriptor->Token);
	return post_work(iface, work, sges, count);
}

static HRESULT endpoint_SendAndInvalidate(INDEndpoint *iface, ND_RESULT *result, const ND_SGE *sges,
					  SIZE_T count, const ND_MW_DESCRIPTOR *descriptor,
					  DWORD flags)
{
	struct wv_work work = work_of(OPCODE_SEND, result, flags);

	work.flags |= REQUEST_INVALIDATE;
	return COM_POST(iface, post_on_window(iface, work, sges, count, descriptor, 0));
}

static HRESULT endpoint_Read(INDEndpoint *iface, ND_RESULT *result, const ND_SGE *sges,
			     SIZE_T count, const ND_MW_DESCRIPTOR *descriptor, ULONGLONG offset,
			     DWORD flags)
{
	return COM_POST(iface, post_on_window(iface, work_of(OPCODE_READ, result, flags), sges,
					      count, descriptor, offset));
}

static HRESULT endpoint_Write(INDEndpoint *iface, ND_RESULT *result, const ND_SGE *sges,
			      SIZE_T count, const ND_MW_DESCRIPTOR *descriptor, ULONGLONG offset,
			      DWORD flags)
{
	return COM_POST(iface, post_on_window(iface, work_of(OPCODE_WRITE, result, flags), sges,
					      count, descriptor, offset));
}

static HRESULT endpoint_bind(INDEndpoint *iface, ND_RESULT *result, ND_MR_HANDLE handle,
			     INDMemoryWindow *argument, const void *buffer, SIZE_T size,
			     DWORD flags, ND_MW_DESCRIPTOR *descriptor)
{
	const struct nd1_endpoint *endpoint = to_endpoint(iface);
	struct nd1_adapter *adapter = endpoint->base.adapter;
	struct nd1_window *window = nd1_object_argument(argument, &window_class, adapter);

	if (!result)
		return ND_INVALID_PARAMETER_1;
	if (!window)
		return ND_INVALID_PARAMETER_3;
	if (!descriptor)
		return ND_INVALID_PARAMETER_7;

	const enum wv_cause cause = wv_mr_table_bind(
		&adapter->memory, nd1_key_of(handle), &window->core, endpoint->core,
		nd_window_range(buffer, size, flags), work_of(OPCODE_BIND, result, flags));
	if (!cause)
		*descriptor = (ND_MW_DESCRIPTOR){ htobe64((uintptr_t)buffer), htobe64(size),
						  htonl(window->core.key) };
	return cause == CAUSE_NOT_FOUND ? ND_INVALID_PARAMETER_2 : nd1_statuses[cause];
}

static HRESULT endpoint_Bind(INDEndpoint *iface, ND_RESULT *result, ND_MR_HANDLE handle,
			     INDMemoryWindow *argument, const void *buffer, SIZE_T size,
			     DWORD flags, ND_MW_DESCRIPTOR *descriptor)
{
	return COM_METHOD(iface, endpoint_bind(iface, result, handle, argument, buffer, size, flags,
					       descriptor));
}

static HRESULT endpoint_invalidate(INDEndpoint *iface, ND_RESULT *result, INDMemoryWindow *argument,
				   DWORD flags)
{
	const struct nd1_endpoint *endpoint = to_endpoint(iface);
	struct nd1_window *window =
		nd1_object_argument(argument, &window_class, endpoint->base.adapter);

	if (!result)
		return ND_INVALID_PARAMETER_1;
	if (!window)
		return ND_INVALID_PARAMETER_2;
	return nd1_statuses[wv_window_invalidate(&window->core, endpoint->core,
						 work_of(OPCODE_INVALIDATE, result, flags))];
}

static HRESULT endpoint_Invalidate(INDEndpoint *iface, ND_RESULT *result, INDMemoryWindow *argument,
				   DWORD flags)
{
	return COM_METHOD(iface, endpoint_invalidate(iface, result, argument, flags));
}

static const INDEndpointVtbl endpoint_vtbl = {
	COM_IUNKNOWN_SLOTS(endpoint),
	.Flush = endpoint_Flush,
	.StartRequestBatch = endpoint_MarkBatch,
	.SubmitRequestBatch = endpoint_MarkBatch,
	.Send = endpoint_Send,
	.SendAndInvalidate = endpoint_SendAndInvalidate,
	.Receive = endpoint_Receive,
	.Bind = endpoint_Bind,
	.Invalidate = endpoint_Invalidate,
	.Read = endpoint_Read,
	.Write = endpoint_Write,
};

/*
 * The connector may keep the QP alive after the program's last Release, but the program expects the
 * postponed results now (CM-66).
 */
static void endpoint_cancel(struct com_object *com)
{
	struct wv_qp *core = ((struct nd1_endpoint *)com)->core;

	if (core)
		wv_qp_stop_postponing(core);
}

static void endpoint_destroy(struct com_object *com)
{
	struct wv_qp *core = ((struct nd1_endpoint *)com)->core;

	if (core)
		wv_qp_put(core);
	nd1_object_destroy(com);
}

const struct com_class nd1_endpoint_class = {
	.vtbl = &endpoint_vtbl,
	.name = "INDEndpoint",
	.iid = &IID_INDEndpoint,
	.size = sizeof(struct nd1_endpoint),
	.cancel = endpoint_cancel,
	.destroy = endpoint_destroy,
};

HRESULT nd1_endpoint_create(struct nd1_adapter *adapter, struct wv_qp_init_attr attr,
			    INDEndpoint **out)
{
	/* Each status gives the position of the bad argument of CreateEndpoint. */
	static const HRESULT statuses[INIT_ATTR_COUNT] = {
		[INIT_ATTR_RECEIVE_CQ] = ND_INVALID_PARAMETER_1,
		[INIT_ATTR_SEND_CQ] = ND_INVALID_PARAMETER_2,
		[INIT_ATTR_RECEIVE_DEPTH] = ND_INVALID_PARAMETER_3,
		[INIT_ATTR_SEND_DEPTH] = ND_INVALID_PARAMETER_4,
		[INIT_ATTR_RECEIVE_SGES] = ND_INVALID_PARAMETER_5,
		[INIT_ATTR_SEND_SGES] = ND_INVALID_PARAMETER_6,
	};
	struct wv_pd *pd = adapter->memory.pd;
	struct nd1_object *object;
	enum wv_bad_init_attr bad_attr;
	const HRESULT status = nd1_object_create(&nd1_endpoint_class, adapter, out, &object);

	if (status != ND_SUCCESS)
		return status;

	struct nd1_endpoint *endpoint = (struct nd1_endpoint *)object;
	endpoint->inbound_reads = attr.inbound_reads;
	endpoint->outbound_reads = attr.outbound_reads;
	attr.inline_size = nd1_inline_size(&pd->device->limits);

	const enum wv_cause cause = wv_qp_create(pd, &attr, &bad_attr, &endpoint->core);
	return com_object_publish(object, out,
				  statuses[bad_attr] ? statuses[bad_attr] : nd1_statuses[cause]);
}
