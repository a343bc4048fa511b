/*
 * Decides who drives a link: the program's polls (poll mode), or the event loop (event mode).
 *
 * A poll puts the link into poll mode. Its peer then sends no wake-ups, and on shm a message costs
 * no system call. Poll mode ends when somebody waits in Notify, when a wake-up comes all the same,
 * or when the poll timer finds that polling has stopped. From then on the event loop drives the
 * link as wake-ups arrive. Poll mode saves a quarter of a polling program's latency on shm, and
 * three quarters on tcp.
 *
 * Only an active QP, which is one that the poll timer checks, can be in poll mode. So an idle QP
 * costs nothing.
 */
#include "wv/soft/common/poll.h"

#include "wv/core/objects/post.h"
#include "wv/soft/common/soft.h"

/* On a CQ with no more links than this, polling the idle ones costs less than their wake-ups. */
#define MAX_IDLE_PER_CQ 8

/* A program that polls an idle link this often has come back to it. */
#define POLLS_TO_ACTIVATE 1024

static struct soft_cq *to_soft_cq(struct wv_cq *cq)
{
	return container_of(cq, struct soft_cq, base);
}

static hot_inline bool drive_link(struct soft_qp *qp, bool drains)
{
	const bool has_moved = qp->link->ops->progress(qp, drains);

	assert_spin_held(&qp->base.lock);
	if (has_moved)
		atomic_store_explicit(&qp->moved_data, true, memory_order_relaxed);
	return has_moved;
}

static void set_poll_mode(struct soft_qp *qp, bool in_poll_mode)
{
	qp->in_poll_mode = in_poll_mode;
	qp->link->ops->want_wakeups(qp, !in_poll_mode);
}

/*
 * A Write gives its target no result, so a program may poll, and then spin on its memory. Once the
 * event loop has had to serve a Write or a Read, the peer therefore wakes it for those even in poll
 * mode, for SOFT_POLLS_WITH_RMA_WAKEUPS polls. On shm, a ping-pong of Writes then takes 2 us
 * instead of 75.
 */
static void drive_for_event(struct soft_qp *qp)
{
	struct soft_link *link = qp->link;

	wv_qp_lock(&qp->base, NULL);
	qp->base.counters[NETDIRECT_COUNTER_EVENTS]++;
	link->served_rma = false;
	set_poll_mode(qp, false);
	drive_link(qp, true);
	if (link->served_rma && !link->polls_with_rma_wakeups)
		link->polls_with_rma_wakeups = SOFT_POLLS_WITH_RMA_WAKEUPS;
	if (link->ops->wake_absent_peer && soft_has_pending_notify(&qp->base))
		link->ops->wake_absent_peer(qp);
	wv_qp_unlock(&qp->base);
}

static out_of_line void poll_in_event_mode(struct soft_qp *qp, const struct wv_cq *cq)
{
	if (qp->active) {
		if (!soft_has_pending_notify(&qp->base) || cq->spinner == lock_self())
			set_poll_mode(qp, true);
		drive_link(qp, !qp->in_poll_mode);
	} else if (drive_link(qp, true) || qp->rnr_deadline ||
		   ++qp->inactive_polls % POLLS_TO_ACTIVATE == 0) {
		wv_task_post(&qp->activation);
	}
}

/* A QP with an RNR deadline must become active, since only the poll timer checks that deadline. */
static out_of_line void collect_in_event_mode(struct soft_qp *qp)
{
	drive_link(qp, true);
	if (qp->rnr_deadline && !qp->active)
		wv_task_post(&qp->activation);
}

void soft_poll_cq(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx)
{
	const struct soft_cq_member *member;

	assert_spin_held(&cq->poll_lock);
	atomic_store_explicit(&cq->wants_poll, false, memory_order_relaxed);
	LIST_FOREACH(member, &to_soft_cq(cq)->members, entry) {
		struct soft_qp *qp = member->qp;
		struct soft_link *link = qp->link;

		/*
		 * Once the poll context is full, results go to the CQ's ring, so that no QP starves
		 * the others.
		 */
		wv_qp_lock(&qp->base, poll_ctx && wv_poll_room(poll_ctx) ? poll_ctx : NULL);
		if (likely(poll_ctx)) {
			atomic_store_explicit(&qp->polled, true, memory_order_relaxed);
			if (unlikely(link->polls_with_rma_wakeups) &&
			    !--link->polls_with_rma_wakeups)
				link->ops->want_wakeups(qp, !qp->in_poll_mode);
		}
		if (likely(qp->in_poll_mode))
			drive_link(qp, !poll_ctx);
		else if (poll_ctx)
			poll_in_event_mode(qp, cq);
		else
			collect_in_event_mode(qp);
		wv_qp_unlock(&qp->base);
	}
}

static void leave_poll_mode(struct soft_qp *qp)
{
	wv_qp_lock(&qp->base, NULL);
	if (qp->in_poll_mode) {
		set_poll_mode(qp, false);
		drive_link(qp, true);
	}
	wv_qp_unlock(&qp->base);
}

void soft_arm_cq(struct wv_cq *cq)
{
	const struct soft_cq_member *member;

	assert_spin_held(&cq->poll_lock);
	LIST_FOREACH(member, &to_soft_cq(cq)->members, entry) {
		struct soft_qp *qp = member->qp;

		/* A prompt answer completes the Notify here, and poll mode can then go on. */
		if (qp->link->ops->wake_absent_peer && soft_has_pending_notify(&qp->base)) {
			wv_qp_lock(&qp->base, NULL);
			qp->link->ops->wake_absent_peer(qp);
			drive_link(qp, true);
			wv_qp_unlock(&qp->base);
		}
		if (soft_has_pending_notify(&qp->base))
			leave_poll_mode(qp);
	}
}

void soft_arm_srq(struct wv_srq *srq)
{
	const struct soft_device *device = to_soft_device(srq->pd->device);
	struct soft_qp *qp;

	wv_control_lock();
	LIST_FOREACH(qp, &device->active, device_entry) {
		if (qp->base.srq == srq)
			leave_poll_mode(qp);
	}
	wv_control_unlock();
}

void soft_feed_srq(struct wv_srq *srq)
{
	struct wv_qp *qp;

	wv_control_lock();
	while ((qp = wv_srq_take_rnr_qp(srq))) {
		if (to_soft_qp(qp)->link)
			soft_qp_wake(to_soft_qp(qp));
	}
	wv_control_unlock();
}

static void change_members(struct wv_cq *base, struct soft_cq_member *member, bool adds)
{
	spin_lock(&base->poll_lock);
	if (adds)
		LIST_INSERT_HEAD(&to_soft_cq(base)->members, member, entry);
	else
		LIST_REMOVE(member, entry);
	spin_unlock(&base->poll_lock);
}

static void set_member(struct soft_qp *qp, bool is_member)
{
	if (qp->is_member == is_member)
		return;
	qp->is_member = is_member;
	change_members(qp->base.sends.cq, &qp->members[0], is_member);
	if (qp->base.receives.cq != qp->base.sends.cq)
		change_members(qp->base.receives.cq, &qp->members[1], is_member);
}

static void check_poll_modes(struct wv_timer *timer);

/* A device has one poll timer, which runs at the shortest period among its active links. */
static void start_poll_timer(const struct soft_qp *qp)
{
	struct soft_device *device = to_soft_device(qp->base.device);

	if (device->poll_timer.deadline &&
	    device->poll_timeout_us <= qp->link->ops->poll_timeout_us)
		return;
	device->poll_timeout_us = qp->link->ops->poll_timeout_us;
	device->poll_timer.expired = check_poll_modes;
	wv_timer_start_us(&device->poll_timer, device->poll_timeout_us);
}

static void set_active(struct soft_qp *qp, bool active)
{
	struct soft_device *device = to_soft_device(qp->base.device);

	assert_control_held();
	if (qp->active == active)
		return;
	qp->active = active;
	if (active) {
		/* The program gets one full period to start polling. */
		qp->polled = true;
		qp->idle_us = 0;
		LIST_INSERT_HEAD(&device->active, qp, device_entry);
		start_poll_timer(qp);
		return;
	}
	LIST_REMOVE(qp, device_entry);
	if (LIST_EMPTY(&device->active))
		wv_timer_stop(&device->poll_timer);
}

/*
 * Ends poll mode if the program has stopped polling the QP. It does not lock a QP that is in use,
 * whose poller may be the very thread that this one has preempted.
 */
static void check_poll_mode(struct soft_qp *qp, uint32_t elapsed_us)
{
	/* One poll or one run of posts may outlast the period. */
	const bool polled = atomic_exchange_explicit(&qp->polled, false, memory_order_relaxed) ||
			    spin_is_busy(&qp->base.lock);
	const bool moved = atomic_exchange_explicit(&qp->moved_data, false, memory_order_relaxed);
	const bool is_crowded =
		MAX(to_soft_cq(qp->base.sends.cq)->linked_count,
		    to_soft_cq(qp->base.receives.cq)->linked_count) > MAX_IDLE_PER_CQ;

	qp->idle_us = moved ? 0 : qp->idle_us + elapsed_us;

	const bool stays_active = is_crowded ? qp->idle_us < SOFT_POLL_TIMEOUT_US : polled;
	if (stays_active && polled)
		return;
	/* The QP is deactivated first, so that no poll puts it back into poll mode. */
	set_active(qp, stays_active);
	drive_for_event(qp);
	/* Only this timer notices that a message has waited long enough for a receive. */
	if (qp->rnr_deadline)
		set_active(qp, true);
	if (qp->active)
		return;
	set_member(qp, !is_crowded);
	if (qp->link->ops->on_idle) {
		wv_qp_lock(&qp->base, NULL);
		qp->link->ops->on_idle(qp);
		wv_qp_unlock(&qp->base);
	}
}

static void check_poll_modes(struct wv_timer *timer)
{
	const struct soft_device *device = container_of(timer, struct soft_device, poll_timer);
	const uint32_t elapsed_us = device->poll_timeout_us;
	struct soft_qp *next;

	assert_control_held();
	for (struct soft_qp *qp = LIST_FIRST(&device->active); qp; qp = next) {
		next = LIST_NEXT(qp, device_entry);
		check_poll_mode(qp, elapsed_us);
		if (qp->active)
			start_poll_timer(qp);
	}
}

static void count_link(const struct soft_qp *qp, uint32_t change)
{
	to_soft_cq(qp->base.sends.cq)->linked_count += change;
	if (qp->base.receives.cq != qp->base.sends.cq)
		to_soft_cq(qp->base.receives.cq)->linked_count += change;
}

static void activate_qp(struct wv_task *task)
{
	struct soft_qp *qp = container_of(task, struct soft_qp, activation);

	set_active(qp, true);
	set_member(qp, true);
}

void soft_qp_attach(struct soft_qp *qp, struct soft_link *link)
{
	assert_control_held();
	count_link(qp, 1);
	qp->members[0].qp = qp;
	qp->members[1].qp = qp;
	qp->activation.run = activate_qp;
	wv_qp_lock(&qp->base, NULL);
	qp->link = link;
	qp->base.sends.post_fast = link->ops->post_fast ? link->ops->post_fast : wv_post_general;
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
	activate_qp(&qp->activation);
	/*
	 * Have the next poll reach the link. Otherwise a poller that always finds this thread's
	 * results in the CQ would never enter poll mode.
	 */
	atomic_store_explicit(&qp->base.sends.cq->wants_poll, true, memory_order_relaxed);
	atomic_store_explicit(&qp->base.receives.cq->wants_poll, true, memory_order_relaxed);
	drive_for_event(qp);
}

void soft_qp_detach(struct soft_qp *qp)
{
	assert_control_held();
	set_member(qp, false);
	set_active(qp, false);
	wv_task_cancel(&qp->activation);
	count_link(qp, -1U);
	wv_qp_lock(&qp->base, NULL);
	qp->base.sends.issue = NULL;
	drive_link(qp, true);
	if (qp->link->ops->detach)
		qp->link->ops->detach(qp);
	qp->link = NULL;
	qp->in_poll_mode = false;
	qp->rnr_deadline = 0;
	wv_qp_unlock(&qp->base);
}
