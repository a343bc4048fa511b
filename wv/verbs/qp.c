/*
 * Creates, completes, flushes and destroys a device's QPs. A QP belongs to the application, not to
 * an rdma_cm_id, and outlives connection attempts.
 */
#include "wv/verbs/qp.h"

#include "compat/util/clock.h"
#include "compat/util/log.h"
#include "wv/verbs/cq.h"
#include "wv/verbs/datagram.h"
#include "wv/verbs/device.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/mlx5.h"
#include "wv/verbs/mr.h"
#include "wv/verbs/post.h"
#include "wv/verbs/qp_state.h"
#include "wv/verbs/siw.h"
#include "wv/verbs/srq.h"

#include <errno.h>
#include <time.h>

/* A flush waits this long for the device to report which requests it had finished. */
#define FLUSH_PATIENCE_NS (500 * NS_PER_MS)
#define FLUSH_NAP_NS 50000

/*
 * Soft-RoCE reports an invalidation with the kernel's flag. In libibverbs that bit is
 * IBV_WC_IP_CSUM_OK, which a connected QP never has otherwise.
 */
#define INVALIDATED (IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK)

/*
 * A failed request must end the connection even if the program never polls again (DT-26). Soft-RoCE
 * raises no event for one, so a QP's CQs are polled for as long as it has sends outstanding. The
 * same is done on any device for a request that only the library knows to be wrong.
 */
void verbs_qp_watch_sends(struct verbs_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	if (qp->has_failure_recheck || qp->base.failed || qp->is_connected_manually ||
	    !(qp->expects_failure || verbs_is_rxe(to_verbs_device(qp->base.device))))
		return;
	qp->has_failure_recheck = true;
	verbs_recheck_set(&qp->failure_recheck);
}

static void poll_sends(struct wv_timer *timer)
{
	struct verbs_qp *qp = container_of(timer, struct verbs_qp, failure_recheck.timer);

	verbs_collect(&qp->base);
	wv_qp_lock(&qp->base, NULL);
	qp->has_failure_recheck = false;
	if (qp->base.sends.completed != qp->base.sends.issued)
		verbs_qp_watch_sends(qp);
	wv_qp_unlock(&qp->base);
}

enum wv_cause verbs_init_qp(struct wv_qp *base)
{
	static const enum ibv_qp_type types[] = {
		[WvQpTypeRc] = IBV_QPT_RC, [WvQpTypeUc] = IBV_QPT_UC, [WvQpTypeUd] = IBV_QPT_UD
	};
	const struct verbs_device *device = to_verbs_device(base->device);
	struct verbs_qp *qp = to_verbs_qp(base);
	struct ibv_qp_init_attr attributes = {
		.qp_context = qp,
		.send_cq = to_verbs_cq(base->sends.cq)->cq,
		.recv_cq = to_verbs_cq(base->receives.cq)->cq,
		.srq = base->srq ? to_verbs_srq(base->srq)->srq : NULL,
		.qp_type = types[base->type],
		.cap = { .max_send_wr = verbs_send_slots(device, base->sends.depth),
			 .max_recv_wr = base->srq ? 0 : MAX(base->receives.depth, 1),
			 .max_send_sge = base->sends.max_sges,
			 .max_recv_sge = base->srq ? 0 : base->receives.max_sges,
			 .max_inline_data = base->inline_size },
	};

	assert_may_lock(RANK_LIFECYCLE);
	qp->marker.queue = &base->sends;
	verbs_siw_init(qp);
	verbs_recheck_init(&qp->failure_recheck, VERBS_FAILURE_POLL_MS, poll_sends);
	for (size_t i = 0; i < ARRAY_SIZE(qp->unsplit_sizes); i++)
		qp->unsplit_sizes[i] = base->transfer_size;
	if (device->splits_writes)
		qp->unsplit_sizes[OPCODE_WRITE] = 1;
	if (base->type == WvQpTypeRc && !verbs_is_siw(device))
		base->sends.post_fast =
			device->quirks.posts_in_kernel || device->quirks.fences_only_sends
				? verbs_post_send_fast_with_quirks
				: verbs_post_send_fast;
	if (!base->srq)
		base->receives.post_fast = verbs_post_receive_fast;
	qp->qp = verbs_create_device_qp(to_verbs_pd(base->pd)->pd, &attributes);
	if (!qp->qp)
		return verbs_pinning_cause("create a queue pair", errno == E2BIG ? EINVAL : errno);
	if (base->srq)
		verbs_set_srq_qp(qp, true);
	return CAUSE_OK;
}

void verbs_destroy_qp(struct wv_qp *base)
{
	assert_may_lock(RANK_LIFECYCLE);
	verbs_detach_all(to_verbs_qp(base));
	/*
	 * Other QPs need the SRQ entries that this one has taken, and a driver may drop their
	 * completions when the QP is destroyed.
	 */
	if (base->srq) {
		verbs_flush_qp(base);
		verbs_set_srq_qp(to_verbs_qp(base), false);
	}
	wv_qp_lock(base, NULL);
	base->failed = true;
	base->sends.issue = NULL;
	base->sends.flushed = true;
	base->receives.flushed = true;
	wv_qp_unlock(base);
	verbs_recheck_cancel(&to_verbs_qp(base)->retry_recheck);
	verbs_recheck_cancel(&to_verbs_qp(base)->failure_recheck);

	const bool has_blocked_sigpipe = verbs_block_sigpipe(to_verbs_device(base->device));
	ibv_destroy_qp(to_verbs_qp(base)->qp);
	verbs_unblock_sigpipe(has_blocked_sigpipe);
	/* Some drivers leave the QP's CQEs behind, and their wr_ids point into its rings. */
	verbs_collect(base);

	wv_qp_lock(base, NULL);
	verbs_extras_release(to_verbs_qp(base), to_verbs_qp(base)->silent_extras);
	wv_qp_unlock(base);
}

void verbs_qp_await_ready(struct verbs_qp *qp, struct rdma_cm_id *id)
{
	wv_qp_lock(&qp->base, NULL);
	qp->awaiting_ready = id;
	wv_qp_unlock(&qp->base);
}

void verbs_qp_note_first_data(struct verbs_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	if (qp->awaiting_ready)
		rdma_notify(qp->awaiting_ready, IBV_EVENT_COMM_EST);
	qp->awaiting_ready = NULL;
	verbs_qp_release_sends(qp);
}

static bool awaits_first_data(const struct verbs_qp *qp)
{
	return qp->awaiting_ready || qp->holds_sends;
}

/*
 * A device reports nothing for a silent send that succeeded. If the last send is silent, this posts
 * the marker: a signalled empty Write, which the peer's application cannot see. The marker's
 * completion confirms the sends before it.
 */
static void confirm_silent_tail(struct verbs_qp *qp)
{
	const struct wv_queue *sends = &qp->base.sends;
	struct ibv_send_wr work = { .wr_id = (uintptr_t)&qp->marker,
				    .opcode = IBV_WR_RDMA_WRITE,
				    .send_flags = IBV_SEND_SIGNALED,
				    .wr.rdma.rkey = VERBS_EMPTY_WRITE_KEY };

	if (qp->marker_posted || verbs_siw_reads_under_way(qp) || !verbs_ends_in_silent_request(qp))
		return;
	/* A datagram QP has no Write, and nothing to wait for either. */
	if (qp->base.type == WvQpTypeUd) {
		qp->silent_tail_is_final = qp->base.failed;
		return;
	}
	qp->marker_position = sends->issued;
	qp->marker_posted = true;
	qp->silent_tail_is_final = verbs_post_send(qp, &work) != 0;
}

bool verbs_qp_admits_fence(struct verbs_qp *qp)
{
	const struct wv_queue *sends = &qp->base.sends;
	uint32_t end = sends->issued;

	assert_spin_held(&qp->base.lock);
	while (end != sends->completed &&
	       !wv_opcode_has_response(wv_queue_request(sends, end - 1)->opcode))
		end--;
	if (end == sends->completed && !qp->marker_posted)
		return true;
	confirm_silent_tail(qp);
	verbs_recheck_set(&qp->retry_recheck);
	return false;
}

static void flush_if_idle(struct wv_queue *queue)
{
	if (queue->completed == queue->issued)
		wv_queue_flush(queue);
}

/*
 * Moves the QP to the error state. A queue that has requests at the device is flushed only later,
 * when its first failed completion shows how far the device got.
 */
void verbs_qp_begin_failure(struct verbs_qp *qp)
{
	struct ibv_qp_attr attributes = { .qp_state = IBV_QPS_ERR };

	assert_spin_held(&qp->base.lock);
	if (qp->base.failed)
		return;
	wv_qp_mark_failed(&qp->base);
	qp->base.sends.issue = NULL;
	qp->base.receives.issue = NULL;
	confirm_silent_tail(qp);

	const bool has_blocked_sigpipe = verbs_block_sigpipe(to_verbs_device(qp->base.device));
	/* Even a QP in error is moved again, which makes Soft-RoCE flush a late receive. */
	uncancelled(ibv_modify_qp(qp->qp, &attributes, IBV_QP_STATE));
	verbs_unblock_sigpipe(has_blocked_sigpipe);
	flush_if_idle(&qp->base.sends);
	flush_if_idle(&qp->base.receives);
	/* Other devices raise the last-WQE event once the QP takes no more SRQ receives. */
	if (to_verbs_device(qp->base.device)->quirks.lacks_last_wqe_event)
		wv_srq_note_drained(&qp->base);
}

static enum wv_cause cause_of(enum ibv_wc_status status, bool is_receive)
{
	switch (status) {
	case IBV_WC_WR_FLUSH_ERR:
		return CAUSE_FLUSHED;
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
		return CAUSE_LOCAL_PROTECTION;
	case IBV_WC_MW_BIND_ERR:
		return CAUSE_BIND_REFUSED;
	case IBV_WC_LOC_LEN_ERR:
		return CAUSE_RECEIVE_TOO_SHORT;
	case IBV_WC_LOC_QP_OP_ERR:
		/*
		 * Soft-RoCE reports this for a short receive, and for a send with an unknown key.
		 */
		return is_receive ? CAUSE_RECEIVE_TOO_SHORT : CAUSE_LOCAL_PROTECTION;
	case IBV_WC_REM_INV_REQ_ERR:
		return is_receive ? CAUSE_WINDOW_NOT_BOUND : CAUSE_PEER_RECEIVE_TOO_SHORT;
	case IBV_WC_REM_ACCESS_ERR:
		return CAUSE_REMOTE_ACCESS;
	case IBV_WC_REM_OP_ERR:
	case IBV_WC_BAD_RESP_ERR:
		return CAUSE_REMOTE_FAULT;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return CAUSE_PEER_HAS_NO_RECEIVE;
	case IBV_WC_RETRY_EXC_ERR:
		return CAUSE_PEER_GONE;
	default:
		return CAUSE_OTHER_FAULT;
	}
}

/* Requests that the device skipped in its completions were silent, and have succeeded. */
static void complete_silent(struct wv_queue *queue, uint32_t count)
{
	while (count--)
		wv_queue_complete(queue, CAUSE_OK, 0, false);
}

static uint32_t vendor_code_of(const struct wv_qp *qp, const struct ibv_wc *completion)
{
	return to_verbs_device(qp->device)->quirks.lacks_vendor_codes ? 0 : completion->vendor_err;
}

static out_of_line void complete_with_ext(struct wv_queue *queue, enum wv_cause cause,
					  const struct ibv_wc *completion)
{
	const bool is_receive = queue == &queue->qp->receives && !cause;
	/* In a failed completion, only the status and the vendor's code are defined. */
	const unsigned int flags = is_receive ? completion->wc_flags : 0;
	struct wv_result_ext ext = {
		.immediate = flags & IBV_WC_WITH_IMM ? completion->imm_data : 0,
		.vendor_code = cause ? vendor_code_of(queue->qp, completion) : 0,
		.flags = RESULT_EXT_PRESENT | (flags & IBV_WC_WITH_IMM ? RESULT_EXT_IMMEDIATE : 0) |
			 (is_receive && completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM
				  ? RESULT_EXT_WRITTEN
				  : 0),
	};

	if (is_receive && queue->qp->type == WvQpTypeUd) {
		ext.flags |= flags & IBV_WC_GRH ? RESULT_EXT_ROUTE_HEADER : 0;
		ext.source_qp = completion->src_qp;
		ext.source_lid = completion->slid;
		ext.pkey_index = completion->pkey_index;
		ext.service_level = completion->sl;
		ext.path_bits = completion->dlid_path_bits;
	}
	wv_queue_complete_with(queue, cause, is_receive ? completion->byte_len : 0, false, &ext);

	struct wv_binding *binding =
		flags & INVALIDATED ? wv_binding_find(queue->qp, completion->invalidated_rkey)
				    : NULL;
	if (binding)
		wv_binding_revoke(binding);
}

static void complete_oldest(struct wv_queue *queue, enum wv_cause cause,
			    const struct ibv_wc *completion)
{
	const bool is_receive = queue == &queue->qp->receives;

	if (unlikely(cause ||
		     (is_receive && ((completion->wc_flags & (IBV_WC_WITH_IMM | INVALIDATED)) ||
				     queue->qp->type == WvQpTypeUd))))
		complete_with_ext(queue, cause, completion);
	else
		wv_queue_complete(queue, CAUSE_OK, is_receive ? completion->byte_len : 0, false);
}

int verbs_qp_complete_run(struct wv_queue *queue, const struct ibv_wc *completions, int count)
{
	const struct verbs_qp *qp = to_verbs_qp(queue->qp);
	struct wv_poll_ctx *poll_ctx = wv_queue_poll_ctx(queue);

	assert_spin_held(&queue->qp->lock);
	if (!poll_ctx || qp->base.failed || awaits_first_data(qp) || qp->base.type == WvQpTypeUd)
		return 0;

	const uint32_t receive_mask = queue == &qp->base.receives ? UINT32_MAX : 0;
	const uint32_t first = queue->completed;
	const uint32_t end =
		first + MIN(MIN(queue->issued - first, (uint32_t)count), wv_poll_room(poll_ctx));
	struct wv_result *next = poll_ctx->next;
	uint32_t position = first;

	for (; position != end; position++, completions++) {
		const struct wv_request *request = wv_queue_request(queue, position);

		if (completions->wr_id != (uintptr_t)request || completions->status ||
		    (completions->wc_flags & receive_mask & (IBV_WC_WITH_IMM | INVALIDATED)) ||
		    (request->flags & (REQUEST_SILENT | REQUEST_NOT_BOUND)))
			break;

		const struct wv_result result = wv_result_of(request, qp->base.context, 0,
							     completions->byte_len & receive_mask);
		*next++ = result;
		wv_queue_count_bytes(queue, result.opcode, result.posted_size, result.bytes);
	}
	wv_queue_end_run(queue, poll_ctx, next, position);
	return (int)(position - first);
}

/* Soft-RoCE in Linux 6.12 fails the QP of a bad send, and flushes that send with the others. */
static void explain_flush(const struct verbs_qp *qp, const struct wv_queue *queue)
{
	if (queue == &qp->base.sends && !qp->base.failed &&
	    verbs_is_rxe(to_verbs_device(qp->base.device)))
		log_warn("Soft-RoCE failed a queue pair and gave no reason: a request may have a "
			 "bad local token, or one of the peer's was refused");
}

void verbs_qp_complete(struct wv_request *request, const struct ibv_wc *completion)
{
	struct wv_queue *queue = request->queue;
	struct verbs_qp *qp = to_verbs_qp(queue->qp);
	enum wv_cause cause = CAUSE_OK;

	assert_rank_held(RANK_QP);
	if (unlikely(queue->flushed))
		return;
	if (unlikely(completion->status))
		cause = cause_of(completion->status, queue == &qp->base.receives);
	else if (unlikely(request->flags & REQUEST_NOT_BOUND))
		cause = CAUSE_WINDOW_NOT_BOUND;

	if (unlikely(cause == CAUSE_FLUSHED))
		explain_flush(qp, queue);

	const bool is_marker = request == &qp->marker;
	const uint32_t passed_over =
		is_marker
			? qp->marker_position - queue->completed
			: ((uint32_t)(request - queue->requests) - queue->completed) & queue->mask;

	if (unlikely(passed_over + !is_marker > queue->issued - queue->completed)) {
		log_error("the device completed a request out of order; failing its queue pair");
		cause = CAUSE_OTHER_FAULT;
	} else {
		complete_silent(queue, passed_over);
		if (is_marker)
			qp->marker_posted = false;
		else if (cause != CAUSE_FLUSHED || vendor_code_of(&qp->base, completion))
			complete_oldest(queue, cause, completion);
	}

	if (unlikely(cause)) {
		wv_queue_flush(queue);
		verbs_qp_begin_failure(qp);
	} else if (unlikely(qp->base.failed)) {
		flush_if_idle(queue);
	} else if (unlikely(awaits_first_data(qp))) {
		verbs_qp_note_first_data(qp);
	}
}

/* Even a QP in error reports an SRQ receive, or the application would lose the buffer. */
void verbs_qp_complete_shared(struct verbs_qp *qp, const struct ibv_wc *completion)
{
	assert_spin_held(&qp->base.lock);
	complete_oldest(&qp->base.receives,
			completion->status ? cause_of(completion->status, true) : CAUSE_OK,
			completion);
	if (unlikely(completion->status))
		verbs_qp_begin_failure(qp);
	else if (unlikely(awaits_first_data(qp)))
		verbs_qp_note_first_data(qp);
}

/*
 * Polls the QP's CQs, and returns whether all issued sends have completed. With `with_receives`,
 * all issued receives must have completed too.
 */
static bool poll_and_check_idle(struct verbs_qp *qp, bool with_receives)
{
	struct wv_queue *sends = &qp->base.sends;
	const struct wv_queue *receives = &qp->base.receives;

	wv_qp_lock(&qp->base, NULL);
	if (!qp->base.failed && !qp->is_connected_manually)
		confirm_silent_tail(qp);
	const bool is_final = qp->silent_tail_is_final;
	wv_qp_unlock(&qp->base);

	verbs_collect(&qp->base);

	wv_qp_lock(&qp->base, NULL);
	while (is_final && sends->completed != sends->issued &&
	       (wv_queue_request(sends, sends->completed)->flags & REQUEST_SILENT))
		complete_silent(sends, 1);
	const bool is_idle = sends->completed == sends->issued &&
			     (!with_receives || receives->completed == receives->issued);
	wv_qp_unlock(&qp->base);
	return is_idle;
}

bool verbs_qp_drain_sends(struct verbs_qp *qp)
{
	const struct wv_queue *sends = &qp->base.sends;

	wv_qp_lock(&qp->base, NULL);
	const bool are_held = (qp->holds_sends || sends->issue) && sends->issued != sends->posted;
	wv_qp_unlock(&qp->base);
	return poll_and_check_idle(qp, false) && !are_held;
}

static bool nap_until(uint64_t deadline, const struct wv_device *device)
{
	static const struct timespec nap = { .tv_nsec = FLUSH_NAP_NS };

	if (wv_device_is_removed(device) || monotonic_ns() >= deadline)
		return false;
	nanosleep(&nap, NULL);
	return true;
}

void verbs_await_binding(const struct wv_binding *binding)
{
	const uint64_t deadline = monotonic_ns() + FLUSH_PATIENCE_NS;

	while (!wv_binding_is_idle(binding) &&
	       !poll_and_check_idle(to_verbs_qp(binding->last_qp), false) &&
	       nap_until(deadline, binding->qp->device))
		continue;
}

void verbs_flush_qp(struct wv_qp *base)
{
	struct verbs_qp *qp = to_verbs_qp(base);

	wv_qp_lock(base, NULL);
	verbs_qp_begin_failure(qp);
	wv_qp_unlock(base);

	const uint64_t deadline = monotonic_ns() + FLUSH_PATIENCE_NS;
	while (!poll_and_check_idle(qp, true) && nap_until(deadline, base->device))
		continue;

	wv_qp_lock(base, NULL);
	wv_qp_fail(base);
	wv_qp_unlock(base);
}
