/* Creates, fails, resets and destroys the software device's QPs. */
#include "wv/soft/common/qp.h"

#include "wv/core/objects/post.h"
#include "wv/soft/common/soft.h"

/* QP numbers have 24 bits, and leave out the values that InfiniBand reserves. */
#define FIRST_QP_NUMBER 2
#define QP_NUMBERS ((1 << 24) - 3)

enum wv_cause soft_init_qp(struct wv_qp *base)
{
	static atomic_uint qps_made;
	static const enum wv_access needs[KEY_USES] = {
		[KEYS_LOCAL_READ] = ACCESS_LOCAL_READ,
		[KEYS_LOCAL_WRITE] = ACCESS_LOCAL_WRITE,
		[KEYS_REMOTE_READ] = ACCESS_REMOTE_READ,
		[KEYS_REMOTE_WRITE] = ACCESS_REMOTE_WRITE,
		[KEYS_REMOTE_ATOMIC] = ACCESS_REMOTE_ATOMIC,
	};
	struct soft_pd *pd = to_soft_pd(base->pd);
	struct soft_qp *qp = to_soft_qp(base);

	assert_may_lock(RANK_LIFECYCLE);
	if (!base->srq)
		base->receives.post_fast = wv_post_receive_fast;
	qp->number = FIRST_QP_NUMBER + qps_made++ % QP_NUMBERS;
	qp->key_user = (struct key_user){ .table = &pd->keys, .qp = base };
	for (size_t i = 0; i < KEY_USES; i++)
		qp->keys[i] = (struct key_cache){ .user = &qp->key_user,
						  .key = KEY_NONE,
						  .access = needs[i] };
	return CAUSE_OK;
}

/* The QP's link is gone already, since a connection has a reference to its QP. */
void soft_destroy_qp(struct wv_qp *base)
{
	struct soft_pd *pd = to_soft_pd(base->pd);

	assert_may_lock(RANK_LIFECYCLE);
	mutex_lock(&pd->mutex);
	key_unlist_user(&to_soft_qp(base)->key_user);
	mutex_unlock(&pd->mutex);
}

static void end_peer_access(struct soft_qp *qp)
{
	if (qp->link && qp->link->ops->end_peer_access)
		qp->link->ops->end_peer_access(qp);
}

void soft_qp_enter_error(struct soft_qp *qp)
{
	const bool first = !qp->base.failed;

	assert_spin_held(&qp->base.lock);
	end_peer_access(qp);
	qp->rnr_deadline = 0;
	wv_qp_fail(&qp->base);
	wv_srq_note_drained(&qp->base);
	if (first && qp->link)
		qp->link->ops->failed(qp);
}

void soft_fail_request(struct wv_queue *queue, enum wv_cause cause)
{
	assert_spin_held(&queue->qp->lock);
	end_peer_access(to_soft_qp(queue->qp));
	wv_queue_complete(queue, cause, 0, false);
	soft_qp_enter_error(to_soft_qp(queue->qp));
}

void soft_fail_qp(struct wv_qp *base)
{
	soft_qp_enter_error(to_soft_qp(base));
}

void soft_flush_qp(struct wv_qp *base)
{
	struct soft_qp *qp = to_soft_qp(base);
	/*
	 * The program may have freed its buffers already. Under the control lock the kernel checks
	 * every copy: see payload.h.
	 */
	const bool takes_control = !wv_holds_control();

	if (takes_control)
		wv_control_lock();
	wv_qp_lock(base, NULL);
	/* On a card, what has reached the QP would have completed by now. */
	base->sends.issue = NULL;
	if (qp->link)
		qp->link->ops->progress(qp, true);
	soft_qp_enter_error(qp);
	wv_qp_unlock(base);
	if (takes_control)
		wv_control_unlock();
}

/* The software device has no paths to set or migrate, so a state change needs no work. */
enum wv_cause soft_modify_qp(struct wv_qp *qp, WV_QP_STATE from, const WV_QP_ATTRIBUTES *attributes,
			     uint32_t options)
{
	assert_control_held();
	(void)qp, (void)from, (void)attributes;
	return options & (WV_QP_ATTR_ALTERNATE_AV | WV_QP_ATTR_PATH_MIG_STATE) ? CAUSE_NOT_SUPPORTED
									       : CAUSE_OK;
}

enum wv_cause soft_reset_qp(struct wv_qp *base)
{
	struct soft_qp *qp = to_soft_qp(base);

	assert_control_held();
	wv_qp_lock(base, NULL);
	qp->received = 0;
	qp->read = 0;
	wv_qp_unlock(base);
	return CAUSE_OK;
}
