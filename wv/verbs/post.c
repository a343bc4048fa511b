/* Turns the core's requests into work requests, and posts them to the device. */
#include "wv/verbs/post.h"

#include "compat/util/log.h"
#include "wv/core/objects/post.h"
#include "wv/verbs/device.h"
#include "wv/verbs/mr.h"
#include "wv/verbs/mw.h"
#include "wv/verbs/qp.h"
#include "wv/verbs/siw.h"

/* Leaves out empty SGEs, which some cards read as 2 GiB. */
static int convert_sges(const struct wv_request *request, const struct wv_sge *sges,
			struct ibv_sge *out)
{
	int count = 0;

	for (uint32_t i = 0; i < request->sge_count; i++) {
		if (sges[i].size)
			out[count++] = (struct ibv_sge){ (uintptr_t)sges[i].start, sges[i].size,
							 sges[i].key };
	}
	return count;
}

static bool check_post(struct verbs_qp *qp, int error)
{
	if (likely(!error))
		return true;
	/* iWARP refuses posts once the peer has closed. */
	log_info("the device refused a request (%d); failing its queue pair", error);
	verbs_qp_begin_failure(qp);
	return false;
}

static void describe_window_request(struct ibv_send_wr *work, const struct wv_request *request,
				    const struct wv_binding *binding)
{
	/* An empty Write does nothing, but keeps the request's place among the results. */
	work->opcode = IBV_WR_RDMA_WRITE;
	work->wr.rdma.rkey = VERBS_EMPTY_WRITE_KEY;
	if (binding && request->opcode == OPCODE_INVALIDATE) {
		work->opcode = IBV_WR_LOCAL_INV;
		work->invalidate_rkey = binding->key;
	} else if (binding) {
		work->opcode = IBV_WR_BIND_MW;
		work->bind_mw.mw = ((struct verbs_window *)binding->handle)->mw;
		work->bind_mw.rkey = binding->key;
		work->bind_mw.bind_info = (struct ibv_mw_bind_info){
			.mr = binding->registration ? binding->registration
						    : binding->region->registration,
			.addr = (uintptr_t)binding->start,
			.length = binding->size,
			.mw_access_flags = verbs_access(binding->access),
		};
	}
}

int verbs_post_send(struct verbs_qp *qp, struct ibv_send_wr *work)
{
	const struct verbs_device *device = to_verbs_device(qp->base.device);
	struct ibv_send_wr *refused;

	assert_spin_held(&qp->base.lock);
	verbs_qp_watch_sends(qp);
	if (verbs_is_siw(device))
		qp->trailing_reads =
			work->opcode == IBV_WR_RDMA_READ ? verbs_siw_reads_under_way(qp) + 1 : 0;

	const bool has_blocked_sigpipe = verbs_block_sigpipe(device);
	const int error = device->quirks.posts_in_kernel
				  ? uncancelled(ibv_post_send(qp->qp, work, &refused))
				  : ibv_post_send(qp->qp, work, &refused);
	verbs_unblock_sigpipe(has_blocked_sigpipe);
	return error;
}

static bool post_or_fail(struct verbs_qp *qp, struct ibv_send_wr *work)
{
	return check_post(qp, verbs_post_send(qp, work));
}

/*
 * Completes a request in the library, once all earlier sends have completed. This replaces an empty
 * Write, which the peer of a hand-connected QP need not allow.
 */
static bool complete_in_order(struct verbs_qp *qp)
{
	struct wv_queue *sends = &qp->base.sends;

	if (sends->completed != sends->issued) {
		verbs_recheck_set(&qp->retry_recheck);
		return false;
	}
	wv_queue_complete(sends, CAUSE_OK, 0, false);
	return true;
}

static bool post_for_window(struct verbs_qp *qp, const struct wv_request *request,
			    struct ibv_send_wr *work)
{
	const struct wv_binding *binding = wv_qp_operand(&qp->base, request)->binding;

	if (binding && (!binding->is_ordered || binding->qp != &qp->base))
		return false;
	if (!binding && qp->is_connected_manually && !verbs_ends_in_silent_request(qp))
		return complete_in_order(qp);
	describe_window_request(work, request, binding);
	/*
	 * Closing the window waits for this request, so it is signalled even if it is silent. The
	 * core then drops the result.
	 */
	if (qp->is_connected_manually)
		work->send_flags |= IBV_SEND_SIGNALED;
	if (request->flags & REQUEST_NOT_BOUND) {
		work->send_flags |= IBV_SEND_SIGNALED;
		/* This request's result will fail the QP, so nothing may be issued after it. */
		qp->base.sends.issue = NULL;
		qp->expects_failure = true;
	}
	if (!post_or_fail(qp, work))
		return false;
	/* The window's next Bind needs its current rkey. */
	if (binding && request->opcode == OPCODE_BIND)
		work->bind_mw.mw->rkey = binding->key;
	return true;
}

/*
 * The device may place one Write's bytes in any order, but separate Writes take effect in order. So
 * the last byte goes in a Write of its own (DT-17).
 */
static bool post_in_two_parts(struct verbs_qp *qp, const struct wv_request *request,
			      struct ibv_send_wr *work)
{
	struct ibv_sge *last = &work->sg_list[work->num_sge - 1];
	struct ibv_sge tail_sges[2] = { { last->addr + last->length - 1, 1, last->lkey } };
	struct ibv_send_wr tail = *work;

	tail.sg_list = tail_sges;
	tail.num_sge = 1;
	tail.wr.rdma.remote_addr += request->size - 1;
	if (!--last->length)
		work->num_sge--;
	work->send_flags &= ~(unsigned int)IBV_SEND_SIGNALED;
	work->next = &tail;
	verbs_siw_add_empty_sge(qp, &tail);

	const bool posted = verbs_extras_add(qp, request, work) && post_or_fail(qp, work);
	work->next = NULL;
	return posted;
}

static void describe_operand(struct ibv_send_wr *work, const struct wv_request *request,
			     const union wv_operand *operand)
{
	const bool has_immediate = request->flags & REQUEST_IMMEDIATE;

	work->imm_data = operand->remote.immediate;
	if (request->opcode == OPCODE_READ || request->opcode == OPCODE_WRITE) {
		work->opcode = has_immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
		if (request->opcode == OPCODE_READ)
			work->opcode = IBV_WR_RDMA_READ;
		work->wr.rdma.remote_addr = operand->remote.address;
		work->wr.rdma.rkey = operand->remote.key;
	} else if (wv_opcode_is_atomic(request->opcode)) {
		work->opcode = request->opcode == OPCODE_FETCH_ADD ? IBV_WR_ATOMIC_FETCH_AND_ADD
								   : IBV_WR_ATOMIC_CMP_AND_SWP;
		work->wr.atomic.remote_addr = operand->remote.address;
		work->wr.atomic.compare_add = operand->remote.operand;
		work->wr.atomic.swap = operand->remote.swap;
		work->wr.atomic.rkey = operand->remote.key;
	} else if (request->flags & REQUEST_INVALIDATE) {
		work->opcode = IBV_WR_SEND_WITH_INV;
		work->invalidate_rkey = operand->remote.key;
	} else if (has_immediate) {
		work->opcode = IBV_WR_SEND_WITH_IMM;
	}
	if (request->opcode == OPCODE_DATAGRAM) {
		work->wr.ud.ah = operand->datagram.ah;
		work->wr.ud.remote_qpn = operand->datagram.qp_number;
		work->wr.ud.remote_qkey = operand->datagram.qkey;
	}
}

static hot_inline unsigned int send_flags_of(uint32_t flags)
{
	enum {
		SIGNALED = IBV_SEND_SIGNALED,
		FENCE = IBV_SEND_FENCE,
		SOLICITED = IBV_SEND_SOLICITED
	};
	/* The index is made of the bits REQUEST_SILENT, REQUEST_FENCE and REQUEST_SOLICIT. */
	static const uint8_t table[] = { SIGNALED,
					 0,
					 SIGNALED | FENCE,
					 FENCE,
					 SOLICITED | SIGNALED,
					 SOLICITED,
					 SOLICITED | SIGNALED | FENCE,
					 SOLICITED | FENCE };

	return table[flags % ARRAY_SIZE(table)] | (flags & REQUEST_INLINE ? IBV_SEND_INLINE : 0U);
}

/*
 * The library enforces a fence itself if the device would drop it, and on Soft-RoCE, which can
 * stall for ever on a fenced request that it has to retransmit. That may take an empty Write, which
 * the peer of a hand-connected QP need not allow, so such a QP leaves fences to the device.
 */
static bool fences_in_library(const struct verbs_qp *qp, const struct wv_request *request)
{
	const struct verbs_device *device = to_verbs_device(qp->base.device);

	return (request->flags & REQUEST_FENCE) && !qp->is_connected_manually &&
	       (verbs_is_rxe(device) ||
		(device->quirks.fences_only_sends && request->opcode != OPCODE_SEND));
}

bool verbs_issue_send(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct verbs_qp *qp = to_verbs_qp(base);
	struct ibv_sge list[WV_MAX_SGES];
	struct ibv_send_wr work = {
		.wr_id = (uintptr_t)request,
		.sg_list = list,
		.num_sge = convert_sges(request, sges, list),
		.opcode = IBV_WR_SEND,
		.send_flags = send_flags_of(request->flags),
	};
	const bool is_siw = verbs_is_siw(to_verbs_device(base->device));

	assert_spin_held(&base->lock);
	request->queue = &base->sends;
	if (is_siw && !verbs_siw_admits(qp, request))
		return false;
	if (fences_in_library(qp, request) && !verbs_qp_admits_fence(qp))
		return false;
	if (is_siw || fences_in_library(qp, request) || base->type != WvQpTypeRc)
		work.send_flags &= ~(unsigned int)IBV_SEND_FENCE;
	/* siw uses a Read's first SGE even if num_sge is 0, and would find a stale one. */
	if (!work.num_sge && request->opcode == OPCODE_READ && is_siw)
		list[work.num_sge++] = (struct ibv_sge){ 0 };
	if (wv_opcode_is_for_window(request->opcode))
		return post_for_window(qp, request, &work);
	if (request->opcode != OPCODE_SEND || (request->flags & REQUEST_IMM_OR_INV))
		describe_operand(&work, request, wv_qp_operand(base, request));
	/* A Write with immediate data is never split: its receive must report the whole length. */
	if (work.opcode == IBV_WR_RDMA_WRITE && request->size > qp->unsplit_sizes[OPCODE_WRITE])
		return post_in_two_parts(qp, request, &work);
	return verbs_extras_add(qp, request, &work) && post_or_fail(qp, &work);
}

struct ibv_recv_wr verbs_make_receive(const struct verbs_device *device,
				      const struct wv_request *request, const struct wv_sge *sges,
				      struct ibv_sge *list)
{
	struct ibv_recv_wr work = {
		.wr_id = (uintptr_t)request,
		.sg_list = list,
		.num_sge = convert_sges(request, sges, list),
	};

	/* siw refuses a receive with no SGE. */
	if (unlikely(!work.num_sge) && device->is_iwarp)
		list[work.num_sge++] = (struct ibv_sge){ 0 };
	return work;
}

bool verbs_issue_receive(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct ibv_sge list[WV_MAX_SGES];
	struct ibv_recv_wr *refused;
	struct ibv_recv_wr work =
		verbs_make_receive(to_verbs_device(base->device), request, sges, list);

	assert_spin_held(&base->lock);
	request->queue = &base->receives;
	return check_post(to_verbs_qp(base), ibv_post_recv(to_verbs_qp(base)->qp, &work, &refused));
}

static out_of_line __attribute__((cold)) HRESULT end_refused_fast_post(struct wv_queue *queue,
								       int error)
{
	queue->qp->poll_ctx = NULL;
	check_post(to_verbs_qp(queue->qp), error);
	wv_qp_unlock(queue->qp);
	return 0;
}

static hot_inline HRESULT end_fast_post(struct wv_qp *base, struct wv_queue *queue, int error)
{
	if (unlikely(error))
		return end_refused_fast_post(queue, error);
	queue->issued++;
	spin_unlock(&base->lock);
	return 0;
}

static hot_inline uint64_t begin_fast_post(struct wv_queue *queue, void *context,
					   const struct wv_sge *sge, uint32_t opcode_flags,
					   struct ibv_sge *ibv_sge)
{
	struct wv_request *request = wv_queue_add(queue, context, sge->size, opcode_flags, 1);

	request->queue = queue;
	*ibv_sge = (struct ibv_sge){ (uintptr_t)sge->start, sge->size, sge->key };
	return (uintptr_t)request;
}

HRESULT verbs_post_send_fast(struct wv_qp *base, void *context, const struct wv_sge *sge,
			     uint32_t opcode_flags, uint64_t address, uint32_t key)
{
	static const uint8_t opcodes[] = { [OPCODE_SEND] = IBV_WR_SEND,
					   [OPCODE_READ] = IBV_WR_RDMA_READ,
					   [OPCODE_WRITE] = IBV_WR_RDMA_WRITE };
	const struct verbs_qp *qp = to_verbs_qp(base);
	const uint32_t size = sge->size;
	struct ibv_send_wr *refused;
	struct ibv_sge ibv_sge;
	/* `work` is not zeroed, since a device reads only the fields that the opcode uses. */
	struct ibv_send_wr work;

	assert_spin_held(&base->lock);
	if (unlikely(!wv_queue_is_clear(&base->sends, verbs_issue_send) ||
		     size - 1 >= qp->unsplit_sizes[opcode_flags >> 8]) ||
	    (unlikely(opcode_flags & REQUEST_INLINE) &&
	     unlikely(size > base->inline_size || !sge->start)))
		return wv_post_general(base, context, sge, opcode_flags, address, key);
	work.wr.rdma.remote_addr = address;
	work.wr.rdma.rkey = key;
	work.wr_id = begin_fast_post(&base->sends, context, sge, opcode_flags, &ibv_sge);
	work.next = NULL;
	work.sg_list = &ibv_sge;
	work.num_sge = 1;
	work.opcode = opcodes[opcode_flags >> 8];
	work.send_flags = send_flags_of(opcode_flags);
	return end_fast_post(base, &base->sends, ibv_post_send(qp->qp, &work, &refused));
}

HRESULT verbs_post_send_fast_with_quirks(struct wv_qp *base, void *context,
					 const struct wv_sge *sge, uint32_t opcode_flags,
					 uint64_t address, uint32_t key)
{
	assert_spin_held(&base->lock);
	if (unlikely(opcode_flags & REQUEST_FENCE))
		return wv_post_general(base, context, sge, opcode_flags, address, key);
	verbs_qp_watch_sends(to_verbs_qp(base));
	return uncancelled(verbs_post_send_fast(base, context, sge, opcode_flags, address, key));
}

HRESULT verbs_post_receive_fast(struct wv_qp *base, void *context, const struct wv_sge *sge,
				uint32_t opcode_flags, uint64_t address, uint32_t key)
{
	struct wv_queue *queue = &base->receives;
	struct ibv_recv_wr *refused;
	struct ibv_sge ibv_sge;

	assert_spin_held(&base->lock);
	if (unlikely(!wv_queue_is_clear(queue, verbs_issue_receive) ||
		     sge->size - 1 >= base->transfer_size))
		return wv_post_general(base, context, sge, opcode_flags, address, key);

	struct ibv_recv_wr work = {
		.wr_id = begin_fast_post(queue, context, sge, wv_opcode_flags(OPCODE_RECEIVE, 0),
					 &ibv_sge),
		.sg_list = &ibv_sge,
		.num_sge = 1,
	};
	return end_fast_post(base, queue, ibv_post_recv(to_verbs_qp(base)->qp, &work, &refused));
}
