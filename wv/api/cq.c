/* IWVCompletionQueue, which converts the core's results to WV_COMPLETION. */
#include "wv/api/api.h"

#define POLL_BATCH 32

static struct wv_cq *core_of(void *iface)
{
	return ((struct api_cq *)iface)->core;
}

static void cq_cancel(struct com_object *com)
{
	if (core_of(com))
		wv_cq_cancel(core_of(com));
}

API_DEFINE_OVERLAPPED(cq, IWVCompletionQueue, cq_cancel)

static HRESULT cq_resize(IWVCompletionQueue *iface, SIZE_T *depth)
{
	if (!depth)
		return WV_INVALID_PARAMETER;

	const enum wv_cause cause = wv_cq_resize(core_of(iface), saturate_u32(*depth));
	if (!cause)
		*depth = wv_cq_depth(core_of(iface));
	return api_statuses[cause];
}

static HRESULT cq_Resize(IWVCompletionQueue *iface, SIZE_T *depth)
{
	return COM_METHOD(iface, cq_resize(iface, depth));
}

static HRESULT cq_peek(IWVCompletionQueue *iface, SIZE_T *count)
{
	if (!count)
		return WV_INVALID_PARAMETER;
	*count = wv_cq_peek(core_of(iface));
	return WV_SUCCESS;
}

static HRESULT cq_Peek(IWVCompletionQueue *iface, SIZE_T *count)
{
	return COM_METHOD(iface, cq_peek(iface, count));
}

static HRESULT request_notify(IWVCompletionQueue *iface, enum wv_notify type, uint32_t count,
			      OVERLAPPED *overlapped)
{
	struct ov_call call;
	const HRESULT status = api_call_begin(&call, iface, overlapped);

	if (status != WV_SUCCESS)
		return status;
	call.request->count = count;
	return api_call_end(&call, wv_cq_notify(core_of(iface), type, call.request));
}

static HRESULT cq_notify(IWVCompletionQueue *iface, WV_CQ_NOTIFY_TYPE type, OVERLAPPED *overlapped)
{
	static const enum wv_notify types[] = {
		[WvCqError] = NOTIFY_ERRORS,
		[WvCqNextCompletion] = NOTIFY_ANY,
		[WvCqSolicited] = NOTIFY_SOLICITED,
	};

	if ((size_t)type >= ARRAY_SIZE(types))
		return WV_INVALID_PARAMETER;
	return request_notify(iface, types[type], 0, overlapped);
}

static HRESULT cq_Notify(IWVCompletionQueue *iface, WV_CQ_NOTIFY_TYPE type, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, cq_notify(iface, type, overlapped));
}

static HRESULT cq_batch_notify(IWVCompletionQueue *iface, SIZE_T count, OVERLAPPED *overlapped)
{
	if (count > wv_cq_depth(core_of(iface)))
		return WV_INVALID_PARAMETER;
	return request_notify(iface, NOTIFY_BATCH, (uint32_t)count, overlapped);
}

static HRESULT cq_BatchNotify(IWVCompletionQueue *iface, SIZE_T count, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, cq_batch_notify(iface, count, overlapped));
}

/*
 * The fields are stored one by one. A whole struct would be built on the stack, and copying it from
 * there would stall.
 */
static hot_inline void convert_result(WV_COMPLETION *completion, const struct wv_result *result)
{
	static const uint8_t opcodes[] = {
		[OPCODE_RECEIVE] = WvReceive,	 [OPCODE_SEND] = WvSend,
		[OPCODE_BIND] = WvBindWindow,	 [OPCODE_READ] = WvRdmaRead,
		[OPCODE_WRITE] = WvRdmaWrite,	 [OPCODE_COMPARE_SWAP] = WvCompareExchange,
		[OPCODE_FETCH_ADD] = WvFetchAdd, [OPCODE_DATAGRAM] = WvSend,
	};

	completion->QpContext = result->qp_context;
	completion->WrId = (uintptr_t)result->context;
	completion->Opcode = (WV_OPCODE)opcodes[result->opcode];
	completion->Length = wv_result_size(result);
	memset(&completion->VendorCode, 0,
	       sizeof(*completion) - offsetof(WV_COMPLETION, VendorCode));
	completion->Status = (WV_WC_STATUS)result->status;
}

static out_of_line void add_result_ext(WV_COMPLETION *completion, const struct wv_result_ext *ext)
{
	if (ext->flags & RESULT_EXT_WRITTEN)
		completion->Opcode = WvReceiveRdmaWrite;
	completion->VendorCode = ext->vendor_code;
	completion->Flags = (ext->flags & RESULT_EXT_IMMEDIATE ? WV_WC_IMMEDIATE : 0U) |
			    (ext->flags & RESULT_EXT_ROUTE_HEADER ? WV_WC_GRH_VALID : 0U);
	completion->ImmediateData = ext->immediate;
	completion->SourceQpn = htonl(ext->source_qp);
	completion->PkeyIndex = ext->pkey_index;
	completion->SLid = htons(ext->source_lid);
	completion->SL = ext->service_level;
	completion->DLidPathBits = ext->path_bits;
}

static hot_inline uint32_t poll_batch(struct wv_cq *cq, WV_COMPLETION *completions,
				      uint32_t capacity)
{
	struct wv_result results[POLL_BATCH];
	struct wv_result_ext exts[POLL_BATCH];
	struct wv_poll_ctx poll_ctx = { cq, results, results + capacity, exts };

	wv_cq_read(cq, &poll_ctx);
	for (const struct wv_result *result = results; result != poll_ctx.next; result++)
		convert_result(&completions[result - results], result);
	for (const struct wv_result_ext *ext = exts; ext != poll_ctx.exts; ext++)
		add_result_ext(&completions[capacity - ext->free_slots], ext);
	return (uint32_t)(poll_ctx.next - results);
}

static SIZE_T cq_Poll(IWVCompletionQueue *iface, WV_COMPLETION *completions, SIZE_T capacity)
{
	uint32_t count = POLL_BATCH;
	SIZE_T total = 0;

	if (com_object_refuses(iface, __func__))
		return 0;
	for (; completions && total < capacity && count == POLL_BATCH; total += count)
		count = poll_batch(core_of(iface), completions + total,
				   (uint32_t)MIN(capacity - total, POLL_BATCH));
	return total;
}

static const IWVCompletionQueueVtbl cq_vtbl = {
	COM_OVERLAPPED_SLOTS(cq), .Resize = cq_Resize,		 .Peek = cq_Peek,
	.Notify = cq_Notify,	  .BatchNotify = cq_BatchNotify, .Poll = cq_Poll,
};

static void cq_destroy(struct com_object *com)
{
	/*
	 * Cancel again: since the last Release, a QP's Query may have handed the CQ out with no
	 * reference (WV-17).
	 */
	cq_cancel(com);
	if (core_of(com))
		wv_cq_put(core_of(com));
	api_object_destroy(com);
}

const struct com_class api_cq_class = {
	.vtbl = &cq_vtbl,
	.name = "IWVCompletionQueue",
	.iid = &IID_IWVCompletionQueue,
	.base_iids = { &IID_IWVOverlapped },
	.size = sizeof(struct api_cq),
	.cancel = cq_cancel,
	.destroy = cq_destroy,
};

HRESULT api_cq_create(struct api_device *device, SIZE_T *depth, IWVCompletionQueue **out)
{
	struct api_object *object;
	const HRESULT status = api_object_create(&api_cq_class, device, out, &object);

	if (status != WV_SUCCESS)
		return status;

	struct api_cq *cq = (struct api_cq *)object;
	const enum wv_cause cause = depth ? wv_cq_create(device->core, saturate_u32(*depth),
							 WV_ANY_PROCESSOR, api_statuses, &cq->core)
					  : CAUSE_INVALID_PARAMETER;
	if (!cause)
		*depth = wv_cq_depth(cq->core);
	return com_object_publish(cq, out, api_statuses[cause]);
}
