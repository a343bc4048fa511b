/* A device's queue pair. It belongs to the application, not to an id, and outlives attempts. */
#include "compat/log.h"
#include "wv/verbs/verbs.h"

#include <errno.h>
#include <time.h>

/* How long a flush waits for the device to say which requests it had finished. */
#define FLUSH_PATIENCE_NS (500 * NS_PER_MS)
#define FLUSH_NAP_NS 50000

enum wv_cause verbs_init_qp(struct wv_qp *base)
{
	struct verbs_qp *qp = to_verbs_qp(base);
	struct ibv_qp_init_attr attributes = {
		.qp_context = qp,
		.send_cq = to_verbs_cq(base->sends.cq)->cq,
		.recv_cq = to_verbs_cq(base->receives.cq)->cq,
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = base->sends.depth + VERBS_SPARE_SENDS,
			 .max_recv_wr = MAX(base->receives.depth, 1),
			 .max_send_sge = base->sends.max_sges,
			 .max_recv_sge = base->receives.max_sges,
			 .max_inline_data = base->inline_size },
	};

	qp->marker.queue = &base->sends;
	qp->qp = ibv_create_qp(to_verbs_pd(base->pd)->pd, &attributes);
	return qp->qp ? CAUSE_OK : verbs_pinning_cause("create a queue pair", errno);
}

void verbs_destroy_qp(struct wv_qp *base)
{
	wv_qp_lock(base, NULL);
	base->failed = true;
	base->sends.flushed = true;
	base->receives.flushed = true;
	wv_qp_unlock(base);

	ibv_destroy_qp(to_verbs_qp(base)->qp);
	/* Some drivers leave its completions behind, and those point into its rings. */
	verbs_collect(base);
}

/* Leaves out empty elements, which some cards read as 2 GiB. */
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

static bool issue_send(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct ibv_sge list[WV_MAX_SGES];
	struct ibv_send_wr *refused;
	struct ibv_send_wr work = {
		.wr_id = (uintptr_t)request,
		.sg_list = list,
		.num_sge = convert_sges(request, sges, list),
		.opcode = IBV_WR_SEND,
		.send_flags = (request->flags & REQUEST_SILENT ? 0U : IBV_SEND_SIGNALED) |
			      (request->flags & REQUEST_FENCE ? IBV_SEND_FENCE : 0U) |
			      (request->flags & REQUEST_SOLICIT ? IBV_SEND_SOLICITED : 0U) |
			      (request->flags & REQUEST_INLINE ? IBV_SEND_INLINE : 0U),
	};

	request->queue = &base->sends;
	return check_post(to_verbs_qp(base), ibv_post_send(to_verbs_qp(base)->qp, &work, &refused));
}

static bool issue_receive(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges)
{
	struct ibv_sge list[WV_MAX_SGES];
	struct ibv_recv_wr *refused;
	struct ibv_recv_wr work = {
		.wr_id = (uintptr_t)request,
		.sg_list = list,
		.num_sge = convert_sges(request, sges, list),
	};

	/* siw refuses a receive with no element. */
	if (unlikely(!work.num_sge) && to_verbs_device(base->device)->is_iwarp)
		list[work.num_sge++] = (struct ibv_sge){ 0 };
	request->queue = &base->receives;
	return check_post(to_verbs_qp(base), ibv_post_recv(to_verbs_qp(base)->qp, &work, &refused));
}

static void open_queue(struct wv_queue *queue, wv_issue_fn *issue)
{
	wv_qp_lock(queue->qp, NULL);
	if (!queue->qp->failed) {
		queue->issue = issue;
		wv_queue_resume(queue);
	}
	wv_qp_unlock(queue->qp);
}

static int modify(struct verbs_qp *qp, struct ibv_qp_attr *attributes, int mask)
{
	/* Under the lock, so that a QP that has just been flushed is not brought back. */
	wv_qp_lock(&qp->base, NULL);
	const int error = qp->base.failed ? 0 : ibv_modify_qp(qp->qp, attributes, mask);
	wv_qp_unlock(&qp->base);
	return error;
}

enum wv_cause verbs_qp_advance(struct verbs_qp *qp, struct rdma_cm_id *id, enum ibv_qp_state state,
			       const struct wv_offer *agreed)
{
	struct ibv_qp_attr attributes = { .qp_state = state };
	int mask;

	/* The kernel knows no path once the peer has withdrawn. */
	if (rdma_init_qp_attr(id, &attributes, &mask))
		return errno == EINVAL ? CAUSE_ABORTED : wv_cause_from_errno(errno);
	attributes.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
	if (agreed) {
		attributes.max_dest_rd_atomic = (uint8_t)agreed->inbound_reads;
		attributes.max_rd_atomic = (uint8_t)agreed->outbound_reads;
	}

	const int error = modify(qp, &attributes, mask);
	if (error)
		return wv_cause_from_errno(error);
	/* Receives have waited in the core, since INIT needs the port that only a path gives. */
	if (state == IBV_QPS_INIT)
		open_queue(&qp->base.receives, issue_receive);
	return CAUSE_OK;
}

void verbs_qp_start(struct verbs_qp *qp)
{
	open_queue(&qp->base.sends, issue_send);
}

void verbs_qp_await_ready(struct verbs_qp *qp, struct rdma_cm_id *id)
{
	wv_qp_lock(&qp->base, NULL);
	qp->awaiting_ready = id;
	wv_qp_unlock(&qp->base);
}

void verbs_qp_note_first_data(struct verbs_qp *qp)
{
	if (qp->awaiting_ready)
		rdma_notify(qp->awaiting_ready, IBV_EVENT_COMM_EST);
	qp->awaiting_ready = NULL;
}

/*
 * A device says nothing of a silent send that succeeded. If one is the last, an empty Write,
 * which the peer's application cannot see, gives it a reason to speak.
 */
static void confirm_silent_tail(struct verbs_qp *qp)
{
	const struct wv_queue *sends = &qp->base.sends;
	struct ibv_send_wr *refused;
	struct ibv_send_wr work = { .wr_id = (uintptr_t)&qp->marker,
				    .opcode = IBV_WR_RDMA_WRITE,
				    .send_flags = IBV_SEND_SIGNALED };

	if (qp->marker_posted || sends->completed == sends->issued ||
	    !(wv_queue_request(sends, sends->issued - 1)->flags & REQUEST_SILENT))
		return;
	qp->marker_position = sends->issued;
	qp->marker_posted = true;
	qp->silent_tail_is_final = ibv_post_send(qp->qp, &work, &refused) != 0;
}

static void flush_if_idle(struct wv_queue *queue)
{
	if (queue->completed == queue->issued)
		wv_queue_flush(queue);
}

/* A queue with requests at the device is flushed when its first failed result says how far it got.
 */
void verbs_qp_begin_failure(struct verbs_qp *qp)
{
	struct ibv_qp_attr attributes = { .qp_state = IBV_QPS_ERR };

	if (qp->base.failed)
		return;
	qp->base.failed = true;
	qp->base.sends.issue = NULL;
	qp->base.receives.issue = NULL;
	confirm_silent_tail(qp);
	/* Also if it is in error already: that makes Soft-RoCE flush a receive that came late. */
	ibv_modify_qp(qp->qp, &attributes, IBV_QP_STATE);
	flush_if_idle(&qp->base.sends);
	flush_if_idle(&qp->base.receives);
}

static enum wv_cause cause_of(enum ibv_wc_status status, bool is_receive)
{
	switch (status) {
	case IBV_WC_WR_FLUSH_ERR:
		return CAUSE_FLUSHED;
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
		return CAUSE_LOCAL_PROTECTION;
	case IBV_WC_LOC_LEN_ERR:
		return CAUSE_RECEIVE_TOO_SHORT;
	case IBV_WC_LOC_QP_OP_ERR:
		/* Soft-RoCE's word for a short receive, and for a send with an unknown key */
		return is_receive ? CAUSE_RECEIVE_TOO_SHORT : CAUSE_LOCAL_PROTECTION;
	case IBV_WC_REM_INV_REQ_ERR:
		return is_receive ? CAUSE_RECEIVE_TOO_SHORT : CAUSE_PEER_RECEIVE_TOO_SHORT;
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
		return CAUSE_INTERNAL;
	}
}

/* Whatever the device passed over was silent, and succeeded. */
static void complete_silent(struct wv_queue *queue, uint32_t count)
{
	while (count--)
		wv_queue_complete(queue, CAUSE_OK, 0, false);
}

void verbs_qp_complete(struct wv_request *request, const struct ibv_wc *completion)
{
	struct wv_queue *queue = request->queue;
	struct verbs_qp *qp = to_verbs_qp(queue->qp);
	const bool is_receive = queue == &qp->base.receives;

	if (unlikely(queue->flushed))
		return;
	if (unlikely(request == &qp->marker)) {
		qp->marker_posted = false;
		complete_silent(queue, qp->marker_position - queue->completed);
	} else {
		complete_silent(queue, ((uint32_t)(request - queue->requests) - queue->completed) &
					       queue->mask);
		wv_queue_complete(
			queue,
			completion->status ? cause_of(completion->status, is_receive) : CAUSE_OK,
			is_receive && !completion->status ? completion->byte_len : 0, false);
	}

	if (unlikely(completion->status)) {
		wv_queue_flush(queue);
		verbs_qp_begin_failure(qp);
	} else if (unlikely(qp->base.failed)) {
		flush_if_idle(queue);
	} else if (unlikely(qp->awaiting_ready)) {
		verbs_qp_note_first_data(qp);
	}
}

/* Returns whether the device has nothing more to say of the sends, and maybe of the receives. */
static bool settle(struct verbs_qp *qp, bool with_receives)
{
	struct wv_queue *sends = &qp->base.sends;
	const struct wv_queue *receives = &qp->base.receives;

	wv_qp_lock(&qp->base, NULL);
	if (!qp->base.failed)
		confirm_silent_tail(qp);
	const bool is_final = qp->silent_tail_is_final;
	wv_qp_unlock(&qp->base);

	verbs_collect(&qp->base);

	wv_qp_lock(&qp->base, NULL);
	while (is_final && sends->completed != sends->issued &&
	       (wv_queue_request(sends, sends->completed)->flags & REQUEST_SILENT))
		complete_silent(sends, 1);
	const bool settled = sends->completed == sends->issued &&
			     (!with_receives || receives->completed == receives->issued);
	wv_qp_unlock(&qp->base);
	return settled;
}

bool verbs_qp_drain_sends(struct verbs_qp *qp)
{
	return settle(qp, false);
}

void verbs_flush_qp(struct wv_qp *base)
{
	static const struct timespec nap = { .tv_nsec = FLUSH_NAP_NS };
	struct verbs_qp *qp = to_verbs_qp(base);

	wv_qp_lock(base, NULL);
	verbs_qp_begin_failure(qp);
	wv_qp_unlock(base);

	const uint64_t deadline = monotonic_ns() + FLUSH_PATIENCE_NS;
	while (!settle(qp, true) && !wv_device_is_removed(base->device) &&
	       monotonic_ns() < deadline)
		nanosleep(&nap, NULL);

	wv_qp_lock(base, NULL);
	wv_qp_fail(base);
	wv_qp_unlock(base);
}
