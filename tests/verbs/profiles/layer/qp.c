/* Queue pairs and shared receive queues: their shapes, their states, and their receives. */
#include "layer.h"

#include <infiniband/mlx5dv.h>
#include <string.h>

#define SCATTER_VARIABLE "MLX5_SCATTER_TO_CQE"

/* Soft-RoCE takes no more. */
#define MOST_DRIVER_RECEIVES 16384U

struct srq {
	struct receives receives;
	uint64_t pinned;
};

static LIST_HEAD(, qp) all_qps;

static uint64_t send_bytes(const struct ibv_qp_cap *attr)
{
	const uint64_t entry = profile->size_send_entry ? profile->size_send_entry(attr)
							: profile->send_entry_size;

	return power_of_two_from(entry * attr->max_send_wr + profile->spare_send_bytes);
}

static uint64_t receive_bytes(uint32_t depth, uint32_t sges)
{
	return power_of_two_from(depth) *
	       power_of_two_from((uint64_t)profile->receive_element_size * sges);
}

static int check_init_attr(const struct ibv_qp_init_attr *wanted)
{
	const struct ibv_qp_cap *attr = &wanted->cap;
	const bool has_type = wanted->qp_type == IBV_QPT_RC   ? !has_trouble("no-rc")
			      : wanted->qp_type == IBV_QPT_UC ? profile->has_uc
							      : profile->has_ud;

	if (!has_type)
		return EOPNOTSUPP;
	if (attr->max_send_wr > (uint32_t)profile->requests ||
	    attr->max_recv_wr > (uint32_t)MAX(profile->requests, profile->receives) ||
	    MAX(attr->max_send_sge, attr->max_recv_sge) > (uint32_t)profile->sges ||
	    (attr->max_inline_data > profile->inline_size && !profile->ignores_inline) ||
	    (profile->most_send_bytes && send_bytes(attr) > profile->most_send_bytes))
		return EINVAL;
	return 0;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted,
				bool may_scatter)
{
	LOCKED;
	WITH_REAL_ASYNC_FD(pd->context);
	const struct ibv_qp_cap *attr = &wanted->cap;
	const uint64_t pinned =
		send_bytes(attr) + receive_bytes(attr->max_recv_wr, attr->max_recv_sge);
	struct ibv_qp_init_attr attributes = *wanted;
	const int error = check_init_attr(wanted);

	if (error && profile->refuses_without_errno)
		return NULL;
	if (error || !pin(pinned))
		return refuse(error ? error : ENOMEM);
	attributes.cap.max_send_wr = 2 * MIN(MAX(attr->max_send_wr, 1), MOST_ISSUED) + 1;
	attributes.cap.max_recv_wr = MIN(attr->max_recv_wr, MOST_DRIVER_RECEIVES);
	if (profile->ignores_inline)
		attributes.cap.max_inline_data = 0;

	struct ibv_qp *real = REAL(ibv_create_qp)(pd, &attributes);
	if (!real) {
		unpin(pinned);
		return NULL;
	}

	struct qp *qp = malloc(sizeof(*qp));
	*qp = (struct qp){ .real = real,
			   .number = real->qp_num,
			   .card = recall(pd->context),
			   .send_cq = recall(wanted->send_cq),
			   .receive_cq = recall(wanted->recv_cq),
			   .attr = *attr,
			   .pinned = pinned,
			   .signals_all = wanted->sq_sig_all,
			   .scatters_to_cqe = may_scatter && profile->scatters_to_cqe &&
					      wanted->qp_type != IBV_QPT_UD };
	STAILQ_INIT(&qp->held);
	STAILQ_INIT(&qp->issued);
	LIST_INSERT_HEAD(&qp->card->qps, qp, entry);
	LIST_INSERT_HEAD(&all_qps, qp, process_entry);
	remember(real, qp);
	return real;
}

EXPORTED struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted)
{
	const char *setting = getenv(SCATTER_VARIABLE);

	return create_qp(pd, wanted, !setting || strcmp(setting, "0") != 0);
}

EXPORTED bool mlx5dv_is_supported(struct ibv_device *device)
{
	(void)device;
	return profile->scatters_to_cqe;
}

/* The extended attributes begin with the plain ones. */
EXPORTED struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context,
					 struct ibv_qp_init_attr_ex *wanted,
					 struct mlx5dv_qp_init_attr *options)
{
	if (!(wanted->comp_mask & IBV_QP_INIT_ATTR_PD) || wanted->pd->context != context)
		return refuse(EINVAL);
	return create_qp(
		wanted->pd, (struct ibv_qp_init_attr *)wanted,
		!options || !(options->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS) ||
			!(options->create_flags & MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE));
}

static void drop_receives(struct receives *receives)
{
	for (struct request *request = LIST_FIRST(receives), *next; request; request = next) {
		next = LIST_NEXT(request, owner_entry);
		free(request);
	}
	LIST_INIT(receives);
}

static void drop_sends(struct request *request)
{
	for (struct request *next; request; request = next) {
		next = STAILQ_NEXT(request, entry);
		free(request);
	}
}

static void drop_held_sends(struct qp *qp)
{
	drop_sends(STAILQ_FIRST(&qp->held));
	STAILQ_INIT(&qp->held);
}

/* The driver has let go of the QP's requests. A card's provider also removes its completions. */
static void drop_requests(struct qp *qp)
{
	qp->is_dropping = true;
	cq_collect(qp->send_cq);
	cq_collect(qp->receive_cq);
	qp->is_dropping = false;
	cq_purge(qp->send_cq, qp);
	cq_purge(qp->receive_cq, qp);
	drop_receives(&qp->receives);
	drop_sends(STAILQ_FIRST(&qp->issued));
	STAILQ_INIT(&qp->issued);
	qp->issued_count = qp->reads_issued = qp->posted = qp->reclaimed = 0;
	qp->has_failed = qp->is_flushed_by_program = qp->sends_are_flushed = false;
}

/* On iWARP this waits for a connect that is under way, so it cannot have the lock meanwhile. */
EXPORTED int ibv_destroy_qp(struct ibv_qp *real)
{
	WITHOUT_SIGPIPE;
	struct qp *qp;

	{
		LOCKED;
		qp = recall(real);
		qp->is_dropping = true;
		drop_held_sends(qp);
		settle_async_events(qp->card, real, &qp->unacknowledged);
		forget(real);
	}

	const int error = REAL(ibv_destroy_qp)(real);
	LOCKED;
	drop_requests(qp);
	LIST_REMOVE(qp, entry);
	LIST_REMOVE(qp, process_entry);
	unpin(qp->pinned);
	free(qp);
	return error;
}

struct qp *qp_on_device(const struct ibv_device *device, uint32_t number)
{
	struct qp *qp;

	LIST_FOREACH(qp, &all_qps, process_entry) {
		if (qp->number == number && qp->card->context->device == device)
			break;
	}
	return qp;
}

void qp_note_failure(struct qp *qp)
{
	if (qp->has_failed || qp->is_dropping)
		return;
	qp->has_failed = true;
	cq_collect_soon(qp->send_cq);
	if (qp->real->srq && !profile->lacks_last_wqe_event)
		raise_async_event(qp->card,
				  (struct ibv_async_event){ { .qp = qp->real },
							    IBV_EVENT_QP_LAST_WQE_REACHED });
}

EXPORTED int ibv_modify_qp(struct ibv_qp *real, struct ibv_qp_attr *wanted, int mask)
{
	WITHOUT_SIGPIPE;
	LOCKED;
	struct qp *qp = recall(real);
	struct ibv_qp_attr attributes = *wanted;
	const bool moves = mask & IBV_QP_STATE;

	if (moves && wanted->qp_state == IBV_QPS_RESET && real->state == IBV_QPS_INIT &&
	    profile->refuses_reset_from_init)
		return EINVAL;
	if (moves && wanted->qp_state == IBV_QPS_RESET && profile->takes_reset_for_error &&
	    real->state != IBV_QPS_RESET)
		attributes.qp_state = IBV_QPS_ERR;
	/* Soft-RoCE takes 7 to mean for ever. */
	attributes.retry_cnt = MIN(attributes.retry_cnt, 6);

	const int error = REAL(ibv_modify_qp)(real, &attributes, mask);
	if (!error && moves && attributes.qp_state == IBV_QPS_ERR) {
		qp->is_flushed_by_program = !qp->has_failed;
		qp_note_failure(qp);
		cq_collect(qp->send_cq);
		cq_collect(qp->receive_cq);
	} else if (!error && moves && attributes.qp_state == IBV_QPS_RESET) {
		drop_held_sends(qp);
		drop_requests(qp);
	}
	return error;
}

/* siw in Linux 6.1 does not give the state. */
EXPORTED int ibv_query_qp(struct ibv_qp *real, struct ibv_qp_attr *attributes, int mask,
			  struct ibv_qp_init_attr *created)
{
	LOCKED;
	const struct qp *qp = recall(real);
	const int error = REAL(ibv_query_qp)(real, attributes, mask, created);

	if (qp->has_failed)
		attributes->qp_state = IBV_QPS_ERR;
	return error;
}

EXPORTED struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted)
{
	LOCKED;
	WITH_REAL_ASYNC_FD(pd->context);
	const uint64_t pinned = receive_bytes(wanted->attr.max_wr + 1, wanted->attr.max_sge + 1);

	if (wanted->attr.max_wr > (uint32_t)profile->srq_requests)
		return refuse(profile->srq_requests ? EINVAL : EOPNOTSUPP);
	if (!pin(pinned))
		return refuse(ENOMEM);

	struct ibv_srq *real = REAL(ibv_create_srq)(pd, wanted);
	if (!real) {
		unpin(pinned);
		return NULL;
	}

	struct srq *srq = calloc(1, sizeof(*srq));
	srq->pinned = pinned;
	remember(real, srq);
	return real;
}

/* None of the families can grow one. */
EXPORTED int ibv_modify_srq(struct ibv_srq *real, struct ibv_srq_attr *attributes, int mask)
{
	return mask & IBV_SRQ_MAX_WR ? EINVAL : REAL(ibv_modify_srq)(real, attributes, mask);
}

EXPORTED int ibv_destroy_srq(struct ibv_srq *real)
{
	struct srq *srq;

	{
		LOCKED;
		srq = forget(real);
		drop_receives(&srq->receives);
		unpin(srq->pinned);
	}
	free(srq);
	return REAL(ibv_destroy_srq)(real);
}

/* It goes to the QP, or without one to the shared queue. */
static int post_one(struct ibv_qp *qp, struct ibv_srq *srq, const struct ibv_recv_wr *wanted)
{
	const struct card *card = recall(qp ? qp->context : srq->context);
	struct qp *owner = qp ? recall(qp) : NULL;
	struct ibv_recv_wr *refused;

	if (wanted->num_sge > profile->sges ||
	    (owner && owner->has_failed && profile->refuses_posts_in_error))
		return EINVAL;

	struct request *request = calloc(1, sizeof(*request));
	struct ibv_recv_wr work = { (uintptr_t)request, NULL, request->sges, wanted->num_sge };
	request->is_receive = true;
	request->work = (struct ibv_send_wr){ .wr_id = wanted->wr_id, .num_sge = wanted->num_sge };
	for (int i = 0; i < wanted->num_sge; i++)
		request->sges[i] = wanted->sg_list[i];

	const int error = qp ? card->real.post_recv(qp, &work, &refused)
			     : card->real.post_srq_recv(srq, &work, &refused);
	if (error) {
		free(request);
		return error;
	}

	struct receives *receives =
		owner ? &owner->receives : &((struct srq *)recall(srq))->receives;
	LIST_INSERT_HEAD(receives, request, owner_entry);
	return 0;
}

static int post_all(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_recv_wr *work,
		    struct ibv_recv_wr **refused)
{
	LOCKED;
	int error = 0;

	for (; work && !error; work = work->next) {
		*refused = work;
		error = post_one(qp, srq, work);
	}
	return error;
}

int post_receive(struct ibv_qp *real, struct ibv_recv_wr *work, struct ibv_recv_wr **refused)
{
	return post_all(real, NULL, work, refused);
}

int post_shared_receive(struct ibv_srq *real, struct ibv_recv_wr *work,
			struct ibv_recv_wr **refused)
{
	return post_all(NULL, real, work, refused);
}

void complete_receive(struct card *card, struct request *request, const struct ibv_wc *completion)
{
	/* Soft-RoCE passes on the kernel's bit for an invalidation, which here has another name. */
	const unsigned int invalidated = IBV_WC_IP_CSUM_OK;
	struct qp *qp = qp_on_device(card->context->device, completion->qp_num);
	struct ibv_wc *shown = &request->completion;

	LIST_REMOVE(request, owner_entry);
	if (!qp || qp->is_dropping) {
		free(request);
		return;
	}
	request->qp = qp;
	*shown = *completion;
	shown->wr_id = request->work.wr_id;
	if (qp->real->qp_type == IBV_QPT_RC && (shown->wc_flags & invalidated))
		shown->wc_flags = (shown->wc_flags & ~invalidated) | IBV_WC_WITH_INV;
	/* The drivers have one status for a bad key and for a buffer that is too short. */
	if (shown->status == IBV_WC_LOC_QP_OP_ERR || shown->status == IBV_WC_GENERAL_ERR)
		shown->status = are_keys_good(qp->real->pd, request->sges, request->work.num_sge,
					      IBV_ACCESS_LOCAL_WRITE)
					? IBV_WC_LOC_LEN_ERR
					: IBV_WC_LOC_PROT_ERR;
	if (shown->status)
		qp_note_failure(qp);
	qp->held_until_ns = 0;
	qp->skips_wakeup = true;
	cq_add(qp->receive_cq, request);
}
