/* Creates, grows, arms and posts to a device's shared receive queue. */
#include "wv/verbs/srq.h"

#include "wv/verbs/cq.h"
#include "wv/verbs/device.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/mr.h"
#include "wv/verbs/post.h"

#include <errno.h>

enum wv_cause verbs_init_srq(struct wv_srq *base)
{
	struct verbs_srq *srq = to_verbs_srq(base);
	struct ibv_srq_init_attr attributes = {
		.srq_context = base,
		.attr = { .max_wr = base->depth, .max_sge = base->max_sges },
	};

	assert_may_lock(RANK_LIFECYCLE);
	srq->srq = ibv_create_srq(to_verbs_pd(base->pd)->pd, &attributes);
	srq->capacity = attributes.attr.max_wr;
	return srq->srq ? CAUSE_OK : verbs_pinning_cause("create a shared receive queue", errno);
}

enum wv_cause verbs_grow_srq(struct wv_srq *base, uint32_t depth)
{
	struct verbs_srq *srq = to_verbs_srq(base);
	struct ibv_srq_attr attributes = { .max_wr = depth };

	assert_may_lock(RANK_LIFECYCLE);
	if (depth <= srq->capacity)
		return CAUSE_OK;

	spin_lock(&base->lock);
	const int error = ibv_modify_srq(srq->srq, &attributes, IBV_SRQ_MAX_WR);
	spin_unlock(&base->lock);
	if (!error)
		srq->capacity = depth;
	/* Cards that cannot resize an SRQ return either of these errors. */
	if (error == EINVAL || error == EOPNOTSUPP)
		return CAUSE_NOT_SUPPORTED;
	return error ? verbs_pinning_cause("grow a shared receive queue", error) : CAUSE_OK;
}

void verbs_destroy_srq(struct wv_srq *base)
{
	assert_may_lock(RANK_LIFECYCLE);
	ibv_destroy_srq(to_verbs_srq(base)->srq);
}

/* The device raises the limit event only after the arming, so earlier completions are polled. */
void verbs_arm_srq(struct wv_srq *base)
{
	struct verbs_srq *srq = to_verbs_srq(base);
	struct ibv_srq_attr attributes = { .srq_limit = MIN(base->threshold, srq->capacity) };
	struct wv_qp *qp;

	if (ibv_modify_srq(srq->srq, &attributes, IBV_SRQ_LIMIT))
		wv_srq_complete_waiters(base, CAUSE_NOT_SUPPORTED);
	wv_control_lock();
	LIST_FOREACH(qp, &base->pd->device->qps, entry) {
		if (qp->srq == base)
			verbs_collect(qp);
	}
	wv_control_unlock();
}

enum wv_cause verbs_issue_shared(struct wv_shared_receive *receive)
{
	struct ibv_sge list[WV_MAX_SGES];
	struct ibv_recv_wr *refused;
	struct ibv_recv_wr work = verbs_make_receive(to_verbs_device(receive->srq->pd->device),
						     &receive->request, receive->sges, list);

	assert_spin_held(&receive->srq->lock);
	work.wr_id = (uintptr_t)receive | VERBS_SHARED_BIT;
	return ibv_post_srq_recv(to_verbs_srq(receive->srq)->srq, &work, &refused)
		       ? CAUSE_QUEUE_FULL
		       : CAUSE_OK;
}
