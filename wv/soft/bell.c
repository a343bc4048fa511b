/*
 * A thread that has called Notify will probably go to sleep for it. If it listens to a link's bell
 * meanwhile, the peer wakes it directly, and it does what the progress thread would have done.
 * That is one wake-up in place of two.
 */
#include "compat/sync.h"
#include "wv/soft/soft.h"

struct soft_listener {
	struct sync_bell base;
	struct soft_qp *qp;
	uint64_t links_gone; /* as of when `qp` was known to have its link */
};

static _Atomic uint64_t links_gone;

static atomic_uint *listen_to_link(struct sync_bell *bell)
{
	assert_no_lock_held();

	struct soft_listener *listener = container_of(bell, struct soft_listener, base);
	atomic_uint *word = NULL;

	wv_control_lock();
	struct soft_qp *qp = listener->qp;
	if (listener->links_gone == links_gone && !qp->listener && soft_has_sleepers(&qp->base)) {
		qp->listener = listener;
		word = qp->link->bell;
		atomic_store(word, SYNC_BELL_LISTENING);
	}
	wv_control_unlock();
	return word;
}

static void answer(struct sync_bell *bell)
{
	const struct soft_listener *listener = container_of(bell, struct soft_listener, base);

	assert_no_lock_held();
	wv_control_lock();
	struct soft_qp *qp = listener->qp;
	if (qp) {
		qp->listener = NULL;
		if (atomic_exchange(qp->link->bell, 0) != SYNC_BELL_LISTENING)
			soft_qp_wake(qp);
	}
	wv_control_unlock();
}

void soft_bell_suggest(struct soft_qp *qp)
{
	static _Thread_local struct soft_listener listener;

	assert_rank_held(RANK_CQ_POLL);
	if (!qp->link->bell)
		return;
	listener = (struct soft_listener){ { listen_to_link, answer }, qp, links_gone };
	sync_set_bell(&listener.base);
}

void soft_bell_forget(struct soft_qp *qp)
{
	assert_control_held();
	links_gone++;
	if (qp->listener)
		qp->listener->qp = NULL;
	qp->listener = NULL;
}
