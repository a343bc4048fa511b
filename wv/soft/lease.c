/*
 * Who drives a link.
 *
 * A QP is active while its CQs' polls visit it. A poll leases it: its peer stops sending
 * wake-ups, and messages cost no system call. The lease ends when somebody waits in Notify, or
 * when the timer finds that polling has stopped. From then on a wake-up makes the progress thread
 * drive the link, and makes the QP active again.
 */
#include "wv/core/mishap.h"
#include "wv/soft/soft.h"

#define LEASE_MS 4

/* On a CQ with no more links than this, polling the idle ones costs less than their wake-ups. */
#define MAX_IDLE_PER_CQ 8

static struct soft_cq *to_soft_cq(struct wv_cq *cq)
{
	return container_of(cq, struct soft_cq, base);
}

static struct soft_device *device_of(const struct soft_qp *qp)
{
	return to_soft_device(qp->base.device);
}

static out_of_line void judge_polls(struct soft_qp *qp, bool by_thread)
{
	struct soft_link *link = qp->link;
	const bool was_trusted = trust_is_full(&link->trust);

	if (link->served_one_sided && by_thread)
		trust_note_thread(&link->trust, qp->leased);
	else if (link->served_one_sided)
		trust_note_poll(&link->trust);
	link->served_one_sided = false;
	if (qp->leased && trust_is_full(&link->trust) != was_trusted)
		link->ops->want_wakeups(qp, false);
	if (!by_thread && trust_times_polls(&link->trust))
		trust_end_poll(&link->trust, monotonic_ns());
}

static hot_inline void drive(struct soft_qp *qp, bool thorough)
{
	struct soft_link *link = qp->link;

	assert_spin_held(&qp->base.lock);
	if (unlikely(trust_times_polls(&link->trust)) && !thorough)
		trust_begin_poll(&link->trust, monotonic_ns());
	if (link->ops->progress(qp, thorough))
		atomic_store_explicit(&qp->moved_data, true, memory_order_relaxed);
	if (unlikely(link->served_one_sided || trust_times_polls(&link->trust)))
		judge_polls(qp, thorough);
}

static void end_lease(struct soft_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	qp->leased = false;
	qp->link->ops->want_wakeups(qp, true);
	drive(qp, true);
}

void soft_poll_cq(struct wv_cq *cq, struct wv_reader *reader)
{
	const struct soft_cq_member *member;

	assert_spin_held(&cq->poll_lock);
	atomic_store_explicit(&cq->wants_poll, false, memory_order_relaxed);
	LIST_FOREACH(member, &to_soft_cq(cq)->active, entry) {
		struct soft_qp *qp = member->qp;

		wv_qp_lock(&qp->base, reader);
		if (unlikely(!qp->leased) && reader && !soft_has_sleepers(&qp->base)) {
			qp->leased = true;
			qp->link->ops->want_wakeups(qp, false);
		}
		drive(qp, !reader || !qp->leased);
		if (likely(reader))
			atomic_store_explicit(&qp->polled, true, memory_order_relaxed);
		wv_qp_unlock(&qp->base);
	}
}

static void give_up_lease(struct soft_qp *qp)
{
	wv_qp_lock(&qp->base, NULL);
	if (qp->leased)
		end_lease(qp);
	wv_qp_unlock(&qp->base);
}

void soft_arm_cq(struct wv_cq *cq)
{
	const struct soft_cq_member *member;

	assert_spin_held(&cq->poll_lock);
	LIST_FOREACH(member, &to_soft_cq(cq)->active, entry)
		give_up_lease(member->qp);
	member = LIST_FIRST(&to_soft_cq(cq)->active);
	if (member)
		soft_bell_suggest(member->qp);
}

void soft_arm_srq(struct wv_srq *srq)
{
	const struct soft_device *device = to_soft_device(srq->pd->device);
	struct soft_qp *qp;

	wv_control_lock();
	LIST_FOREACH(qp, &device->active, device_entry) {
		if (qp->base.srq == srq)
			give_up_lease(qp);
	}
	wv_control_unlock();
}

void soft_feed_srq(struct wv_srq *srq)
{
	struct wv_qp *qp;

	wv_control_lock();
	while ((qp = wv_srq_take_starving(srq))) {
		if (to_soft_qp(qp)->link)
			soft_qp_wake(to_soft_qp(qp));
	}
	wv_control_unlock();
}

static void set_member(struct wv_cq *base, struct soft_cq_member *member, bool active)
{
	struct soft_cq *cq = to_soft_cq(base);

	spin_lock(&base->poll_lock);
	if (active)
		LIST_INSERT_HEAD(&cq->active, member, entry);
	else
		LIST_REMOVE(member, entry);
	spin_unlock(&base->poll_lock);
}

static void check_leases(struct wv_timer *timer);

static void set_active(struct soft_qp *qp, bool active)
{
	struct soft_device *device = device_of(qp);

	assert_control_held();
	if (qp->active == active)
		return;
	qp->active = active;
	set_member(qp->base.sends.cq, &qp->members[0], active);
	if (qp->base.receives.cq != qp->base.sends.cq)
		set_member(qp->base.receives.cq, &qp->members[1], active);

	if (active)
		LIST_INSERT_HEAD(&device->active, qp, device_entry);
	else
		LIST_REMOVE(qp, device_entry);

	device->lease_timer.expired = check_leases;
	if (LIST_EMPTY(&device->active))
		wv_timer_stop(&device->lease_timer);
	else if (!device->lease_timer.deadline)
		wv_timer_start(&device->lease_timer, LEASE_MS);
}

/* Takes no lock: the poller may be the very thread that this one has displaced. */
static bool deserves_polling(struct soft_qp *qp)
{
	const bool polled = atomic_exchange_explicit(&qp->polled, false, memory_order_relaxed);
	const bool moved = atomic_exchange_explicit(&qp->moved_data, false, memory_order_relaxed);
	const uint32_t crowd = MAX(to_soft_cq(qp->base.sends.cq)->linked_count,
				   to_soft_cq(qp->base.receives.cq)->linked_count);

	return polled && (moved || crowd <= MAX_IDLE_PER_CQ);
}

static void check_leases(struct wv_timer *timer)
{
	struct soft_device *device = container_of(timer, struct soft_device, lease_timer);
	struct soft_qp *next;

	assert_control_held();
	wv_timer_start(timer, LEASE_MS);
	for (struct soft_qp *qp = LIST_FIRST(&device->active); qp; qp = next) {
		next = LIST_NEXT(qp, device_entry);
		if (deserves_polling(qp))
			continue;
		/* In this order, so that no poll takes the lease again. */
		set_active(qp, false);
		wv_qp_lock(&qp->base, NULL);
		end_lease(qp);
		if (qp->link->ops->rest)
			qp->link->ops->rest(qp);

		const bool has_waiting_message = qp->rnr_deadline;
		wv_qp_unlock(&qp->base);
		/* Only this timer notices that a message has waited long enough for a receive. */
		if (has_waiting_message)
			set_active(qp, true);
	}
}

static void count_link(const struct soft_qp *qp, uint32_t change)
{
	to_soft_cq(qp->base.sends.cq)->linked_count += change;
	if (qp->base.receives.cq != qp->base.sends.cq)
		to_soft_cq(qp->base.receives.cq)->linked_count += change;
}

void soft_qp_attach(struct soft_qp *qp, struct soft_link *link)
{
	assert_control_held();
	count_link(qp, 1);
	qp->members[0].qp = qp;
	qp->members[1].qp = qp;
	wv_qp_lock(&qp->base, NULL);
	qp->link = link;
	if (qp->base.failed)
		link->ops->failed(qp);
	else
		wv_queue_connect(&qp->base.sends, link->ops->issue);
	wv_qp_unlock(&qp->base);
	soft_qp_wake(qp);
}

void soft_qp_wake(struct soft_qp *qp)
{
	assert_control_held();
	/* Gives the application one full period to start polling. */
	if (!qp->active)
		atomic_store_explicit(&qp->polled, true, memory_order_relaxed);
	set_active(qp, true);

	wv_qp_lock(&qp->base, NULL);
	qp->link->ops->want_wakeups(qp, !qp->leased);
	drive(qp, true);
	/* Or a poller that always finds this thread's results would never take the lease. */
	atomic_store_explicit(&qp->base.sends.cq->wants_poll, true, memory_order_relaxed);
	atomic_store_explicit(&qp->base.receives.cq->wants_poll, true, memory_order_relaxed);
	wv_qp_unlock(&qp->base);
}

void soft_qp_detach(struct soft_qp *qp)
{
	assert_control_held();
	set_active(qp, false);
	count_link(qp, -1U);
	soft_bell_forget(qp);
	wv_qp_lock(&qp->base, NULL);
	qp->base.sends.issue = NULL;
	drive(qp, true);
	if (qp->link->ops->detach)
		qp->link->ops->detach(qp);
	qp->link = NULL;
	qp->leased = false;
	qp->rnr_deadline = 0;
	wv_qp_unlock(&qp->base);
}
