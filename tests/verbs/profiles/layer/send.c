/*
 * Send queues. The driver gets every request signalled, since siw lends TCP the pages of any other.
 * A request waits in the layer wherever the driver would stall on it, or complete it out of turn.
 */
#include "layer.h"

#include <string.h>
#include <time.h>

/* siw drops a connection whose first data comes together with the reply. */
#define FIRST_SEND_DELAY_NS 250000000

/* siw may leave data that closely follows its reply unread, until more arrives. */
#define WAKE_PEER_DELAY_NS 1000000000

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void hold_first_sends(struct qp *qp)
{
	qp->held_until_ns = now_ns() + FIRST_SEND_DELAY_NS;
	qp->skips_wakeup = true;
}

void wake_peer_if_due(struct qp *qp)
{
	struct ibv_send_wr work = { .opcode = IBV_WR_RDMA_WRITE, .wr.rdma.rkey = 1 };
	struct ibv_send_wr *refused;

	if (qp->skips_wakeup || !qp->wakeup_due_ns || now_ns() < qp->wakeup_due_ns ||
	    qp->has_failed || qp->is_dropping)
		return;
	qp->skips_wakeup = true;

	WITHOUT_SIGPIPE;
	qp->card->real.post_send(qp->real, &work, &refused);
}

static bool is_atomic(const struct ibv_send_wr *work)
{
	return work->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	       work->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static bool has_response(const struct ibv_send_wr *work)
{
	return work->opcode == IBV_WR_RDMA_READ || is_atomic(work);
}

static uint64_t size_of(const struct ibv_send_wr *work)
{
	uint64_t size = 0;

	for (int i = 0; i < work->num_sge; i++)
		size += work->sg_list[i].length;
	return size;
}

/* siw sends nothing, not even responses, while a request waits in the driver for a Read. */
static uint32_t read_limit(struct qp *qp)
{
	struct ibv_qp_attr attributes;
	struct ibv_qp_init_attr created;

	if (!qp->card->is_iwarp)
		return UINT32_MAX;
	if (!qp->read_limit &&
	    !REAL(ibv_query_qp)(qp->real, &attributes, IBV_QP_MAX_QP_RD_ATOMIC, &created))
		qp->read_limit = attributes.max_rd_atomic;
	return MAX(qp->read_limit, 1);
}

static bool must_wait(struct qp *qp, const struct ibv_send_wr *work)
{
	const bool may_overlap = !(work->send_flags & IBV_SEND_FENCE) &&
				 (!qp->card->is_iwarp || work->opcode == IBV_WR_RDMA_READ);

	return qp->issued_count == MOST_ISSUED ||
	       (qp->reads_issued && (!may_overlap || qp->reads_issued >= read_limit(qp))) ||
	       (qp->held_until_ns && now_ns() < qp->held_until_ns);
}

static void show_completion(struct qp *qp, struct request *request)
{
	request->completion.wr_id = request->work.wr_id;
	if (request->completion.status) {
		qp->sends_are_flushed = true;
		qp_note_failure(qp);
	}
	if (request->is_signalled || request->completion.status)
		cq_add(qp->send_cq, request);
	else
		free(request);
}

/* A card places a Write in order. The drivers do that only for one Write after another. */
static int issue(struct qp *qp, struct request *request)
{
	struct ibv_sge sges[MOST_SGES] = { 0 };
	struct ibv_send_wr work = request->work;
	struct ibv_send_wr *refused;
	struct ibv_sge last_byte[2] = { 0 };

	work.wr_id = (uintptr_t)request;
	work.send_flags = (work.send_flags | IBV_SEND_SIGNALED) & ~(unsigned int)IBV_SEND_FENCE;
	work.sg_list = memcpy(sges, request->sges, sizeof(sges));
	/* siw reads a Read's first element whatever the count. */
	if (work.opcode == IBV_WR_RDMA_READ && qp->card->is_iwarp)
		work.num_sge = MAX(work.num_sge, 1);

	struct ibv_send_wr tail = work;
	request->parts = 1;
	if (work.opcode == IBV_WR_RDMA_WRITE && size_of(&work) > 1 && !request->is_split) {
		struct ibv_sge *last = &sges[work.num_sge - 1];

		last_byte[0] = (struct ibv_sge){ last->addr + last->length - 1, 1, last->lkey };
		tail.sg_list = last_byte;
		tail.num_sge = 1;
		tail.wr.rdma.remote_addr += size_of(&work) - 1;
		work.num_sge -= !--last->length;
		work.next = &tail;
		request->parts = 2;
	}
	if (!qp->card->is_iwarp)
		return qp->card->real.post_send(qp->real, &work, &refused);
	/* siw can read a chained payload from the wrong process, unless it has two elements. */
	if (work.next && !(tail.send_flags & IBV_SEND_INLINE))
		tail.num_sge = 2;
	if (!qp->wakeup_due_ns)
		qp->wakeup_due_ns = now_ns() + WAKE_PEER_DELAY_NS;

	WITHOUT_SIGPIPE;
	return qp->card->real.post_send(qp->real, &work, &refused);
}

void issue_sends(struct qp *qp)
{
	for (struct request *request; (request = STAILQ_FIRST(&qp->held));) {
		if (qp->has_failed ? qp->issued_count : must_wait(qp, &request->work)) {
			cq_collect_soon(qp->send_cq);
			return;
		}

		/* The driver may refuse it because the peer has closed, which fails the QP. */
		const bool is_flushed = qp->has_failed || issue(qp, request);
		if (is_flushed && qp->issued_count) {
			qp_note_failure(qp);
			return;
		}
		STAILQ_REMOVE_HEAD(&qp->held, entry);
		if (is_flushed) {
			request->completion = (struct ibv_wc){ .status = IBV_WC_WR_FLUSH_ERR,
							       .qp_num = qp->number };
			show_completion(qp, request);
			continue;
		}
		STAILQ_INSERT_TAIL(&qp->issued, request, entry);
		qp->issued_count++;
		qp->reads_issued += has_response(&request->work);
	}
}

static bool has_bad_key(const struct qp *qp, const struct request *request)
{
	return !(request->work.send_flags & IBV_SEND_INLINE) &&
	       !are_keys_good(qp->real->pd, request->sges, request->work.num_sge,
			      has_response(&request->work) ? IBV_ACCESS_LOCAL_WRITE : 0);
}

static enum ibv_wc_status status_on_a_card(const struct qp *qp, const struct request *request)
{
	const enum ibv_wc_status status = request->completion.status;

	if (status && qp->sends_are_flushed)
		return IBV_WC_WR_FLUSH_ERR;
	/* Soft-RoCE in Linux 6.12 flushes a request whose key is bad. */
	if (status && !qp->is_flushed_by_program && has_bad_key(qp, request))
		return IBV_WC_LOC_PROT_ERR;
	/* Soft-RoCE says this of a Send that is longer than its receive. */
	return status == IBV_WC_REM_OP_ERR ? IBV_WC_REM_INV_REQ_ERR : status;
}

void complete_send(struct request *request, const struct ibv_wc *completion)
{
	struct qp *qp = request->qp;

	if (qp->is_dropping)
		return;
	if (!request->completion.status)
		request->completion = *completion;
	request->parts--;
	/* siw may complete a request that it flushes ahead of older ones. */
	while ((request = STAILQ_FIRST(&qp->issued)) && !request->parts) {
		STAILQ_REMOVE_HEAD(&qp->issued, entry);
		qp->issued_count--;
		qp->reads_issued -= has_response(&request->work);
		request->completion.status = status_on_a_card(qp, request);
		show_completion(qp, request);
	}
}

static int check_request(const struct qp *qp, const struct ibv_send_wr *work)
{
	const bool is_inline = (work->send_flags & IBV_SEND_INLINE) && !profile->ignores_inline;

	if ((qp->has_failed && profile->refuses_posts_in_error) ||
	    (is_atomic(work) && !profile->has_atomics) ||
	    (is_inline ? size_of(work) > qp->attr.max_inline_data
		       : (uint32_t)work->num_sge > qp->attr.max_send_sge) ||
	    (work->opcode == IBV_WR_RDMA_READ && work->num_sge > profile->read_sges))
		return EINVAL;
	return qp->posted - qp->reclaimed >= qp->attr.max_send_wr ? ENOMEM : 0;
}

static struct request *copy_request(struct qp *qp, const struct ibv_send_wr *work)
{
	const bool is_inline = (work->send_flags & IBV_SEND_INLINE) && !profile->ignores_inline;
	struct request *request = calloc(1, sizeof(*request) + (is_inline ? size_of(work) : 0));
	uint8_t *end = request->inline_data;

	request->qp = qp;
	request->is_signalled = qp->signals_all || (work->send_flags & IBV_SEND_SIGNALED);
	request->is_split =
		work->opcode == IBV_WR_RDMA_WRITE && work->next && size_of(work->next) == 1;
	request->work = *work;
	request->work.next = NULL;
	request->work.sg_list = request->sges;
	for (int i = 0; i < work->num_sge; i++) {
		const struct ibv_sge *sge = &work->sg_list[i];

		if (is_inline)
			end = mempcpy(end, (const void *)(uintptr_t)sge->addr, sge->length);
		else
			request->sges[i] = *sge;
	}
	if (is_inline) {
		request->sges[0] = (struct ibv_sge){ (uintptr_t)request->inline_data,
						     (uint32_t)size_of(work), 0 };
		request->work.num_sge = MIN(work->num_sge, 1);
	} else {
		request->work.send_flags &= ~(unsigned int)IBV_SEND_INLINE;
	}
	return request;
}

static void count_request(const struct qp *qp, const struct ibv_send_wr *work)
{
	const bool is_send = work->opcode == IBV_WR_SEND || work->opcode == IBV_WR_SEND_WITH_INV;

	profile_counts.dropped_fences += profile->fences_only_sends && !is_send &&
					 (work->send_flags & IBV_SEND_FENCE) && qp->reads_issued;
	profile_counts.empty_writes_with_key_0 +=
		work->opcode == IBV_WR_RDMA_WRITE && !size_of(work) && !work->wr.rdma.rkey;
}

static int post_one(struct qp *qp, const struct ibv_send_wr *work)
{
	int error = check_request(qp, work);

	if (error)
		return error;

	struct request *request = copy_request(qp, work);
	if (work->opcode == IBV_WR_BIND_MW || work->opcode == IBV_WR_LOCAL_INV)
		error = prepare_window_request(qp->real, &request->work);
	if (error) {
		free(request);
		return error;
	}
	/* To an iWARP card a Read's response is a Write, so the sink must allow one. */
	if (qp->card->is_iwarp && work->opcode == IBV_WR_RDMA_READ &&
	    !are_keys_good(qp->real->pd, work->sg_list, work->num_sge, IBV_ACCESS_REMOTE_WRITE))
		request->sges[0].lkey = 0;
	count_request(qp, work);
	profile_counts.split_writes += request->is_split;
	request->position = qp->posted++;
	STAILQ_INSERT_TAIL(&qp->held, request, entry);
	return 0;
}

int post_send(struct ibv_qp *real, struct ibv_send_wr *work, struct ibv_send_wr **refused)
{
	LOCKED;
	struct qp *qp = recall(real);
	int error = 0;

	for (; work && !error; work = work->next) {
		*refused = work;
		error = post_one(qp, work);
	}
	cq_collect(qp->send_cq);
	return error;
}
