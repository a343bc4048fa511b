/*
 * Works around faults of siw's send queue. A request that cannot be posted yet waits in the core.
 *
 * siw sends nothing, not even responses, while a request waits in the driver for earlier Reads.
 * Two peers that both did so would wait for ever. So the library does that waiting itself, and
 * signals every Read in order to learn when it has finished.
 *
 * siw also passes the data of an unsignalled work request to TCP without a copy, if it is a page or
 * more. A later request completes as soon as it is queued, so the program would reuse a buffer that
 * TCP has yet to send. Such a work request is therefore signalled too.
 *
 * The program has sized its CQ without these extra completions ("extras"), and siw cannot grow a
 * CQ. So only a fixed number of silent requests may have an extra outstanding.
 */
#include "wv/verbs/siw.h"

#include "wv/verbs/cq.h"
#include "wv/verbs/device.h"
#include "wv/verbs/post.h"
#include "wv/verbs/qp.h"

/* siw copies any data shorter than a page, and no architecture has smaller pages than this. */
#define ZERO_COPY_SIZE 4096

/* A QP whose peer is cut off must leave some extras for the other QPs of its CQ. */
#define EXTRAS_PER_QP 16

#define RETRY_MS 1

/* Requests that wait in the core must go out even if the program neither polls nor waits. */
static void retry_sends(struct wv_timer *timer)
{
	struct verbs_qp *qp = container_of(timer, struct verbs_qp, retry_recheck.timer);

	verbs_collect(&qp->base);
	wv_qp_lock(&qp->base, NULL);
	wv_queue_resume(&qp->base.sends);
	wv_qp_unlock(&qp->base);
}

void verbs_siw_init(struct verbs_qp *qp)
{
	verbs_recheck_init(&qp->retry_recheck, RETRY_MS, retry_sends);
}

/* The Write is unsignalled, so that it may follow a Read. It has a completion only if it fails. */
void verbs_siw_wake_peer(struct verbs_qp *qp)
{
	struct ibv_send_wr work = { .wr_id = (uintptr_t)&qp->marker | VERBS_EXTRA_BIT,
				    .opcode = IBV_WR_RDMA_WRITE,
				    .wr.rdma.rkey = VERBS_EMPTY_WRITE_KEY };

	verbs_collect(&qp->base);
	wv_qp_lock(&qp->base, NULL);
	if (!qp->base.failed && qp->base.sends.issued && !qp->base.receives.completed) {
		/* The program's next request must still wait for the Reads before this Write. */
		const uint32_t trailing_reads = qp->trailing_reads;

		verbs_post_send(qp, &work);
		qp->trailing_reads = trailing_reads;
	}
	wv_qp_unlock(&qp->base);
}

static bool reserve_extra(struct verbs_qp *qp)
{
	struct verbs_cq *cq = to_verbs_cq(qp->base.sends.cq);
	unsigned int taken = atomic_load(&cq->silent_extras);

	do {
		if (qp->silent_extras == EXTRAS_PER_QP || taken == VERBS_EXTRAS_PER_CQ)
			return false;
	} while (!atomic_compare_exchange_weak(&cq->silent_extras, &taken, taken + 1));
	qp->silent_extras++;
	return true;
}

void verbs_extras_release(struct verbs_qp *qp, uint32_t count)
{
	assert_spin_held(&qp->base.lock);
	qp->silent_extras -= count;
	atomic_fetch_sub(&to_verbs_cq(qp->base.sends.cq)->silent_extras, count);
}

uint32_t verbs_siw_reads_under_way(const struct verbs_qp *qp)
{
	return MIN(qp->trailing_reads, qp->base.sends.issued - qp->base.sends.completed);
}

bool verbs_siw_admits(struct verbs_qp *qp, const struct wv_request *request)
{
	/*
	 * Only an unfenced Read may overlap Reads. Any other request would complete as soon as it
	 * is sent, ahead of them (DT-11).
	 */
	const bool may_overlap =
		request->opcode == OPCODE_READ && !(request->flags & REQUEST_FENCE);

	if (verbs_siw_reads_under_way(qp) < (may_overlap ? qp->read_limit : 1))
		return true;
	verbs_recheck_set(&qp->retry_recheck);
	return false;
}

/*
 * siw reads a short payload of one SGE by its virtual address if any thread is posting to the QP.
 * Its own sending thread then does so too, and reads whichever process ran last on its processor.
 * That hits the second work request of a chain. With two SGEs, siw always reads the pinned pages.
 * Other requests keep one, since siw can fail a longer list whose peer closes as soon as it
 * arrives.
 */
void verbs_siw_add_empty_sge(const struct verbs_qp *qp, struct ibv_send_wr *work)
{
	if (verbs_is_siw(to_verbs_device(qp->base.device)) && !(work->send_flags & IBV_SEND_INLINE))
		work->sg_list[work->num_sge++] = (struct ibv_sge){ 0 };
}

bool verbs_extras_add(struct verbs_qp *qp, const struct wv_request *request,
		      struct ibv_send_wr *work)
{
	assert_spin_held(&qp->base.lock);
	if (!verbs_is_siw(to_verbs_device(qp->base.device)) ||
	    (work->send_flags & IBV_SEND_SIGNALED) ||
	    (request->size < ZERO_COPY_SIZE && request->opcode != OPCODE_READ))
		return true;
	if (request->flags & REQUEST_SILENT) {
		if (!reserve_extra(qp)) {
			verbs_recheck_set(&qp->retry_recheck);
			return false;
		}
		work->wr_id |= VERBS_SILENT_BIT;
	}
	work->wr_id |= VERBS_EXTRA_BIT;
	work->send_flags |= IBV_SEND_SIGNALED;
	return true;
}

void verbs_extras_complete(struct wv_request *request, const struct ibv_wc *completion)
{
	struct verbs_qp *qp = to_verbs_qp(request->queue->qp);

	assert_rank_held(RANK_QP);
	/* The Write of verbs_siw_wake_peer fails only with the connection, which flushes the QP. */
	if (request == &qp->marker)
		return;
	if (completion->wr_id & VERBS_SILENT_BIT)
		verbs_extras_release(qp, 1);
	/* The success of a split Write's first part says nothing of its last byte. */
	if (completion->status || completion->opcode != IBV_WC_RDMA_WRITE)
		verbs_qp_complete(request, completion);
}
