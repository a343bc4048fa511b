/*
 * Creates, polls and arms a device's completion queue.
 *
 * A completion does not say whether it was solicited; only an event does. So the CQ stays armed
 * for solicited results between Notify calls. After an event that nobody waited for, the CQ is left
 * unarmed for a while, to spare a polling program the interrupts. The next arming then counts all
 * queued results as solicited. The CQ must be armed again even with no Notify, because a failed
 * result counts as solicited, and has to end its connection even if nobody polls (DT-26).
 */
#include "wv/verbs/cq.h"

#include "wv/verbs/device.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/qp.h"
#include "wv/verbs/siw.h"
#include "wv/verbs/srq.h"

#include <errno.h>
#include <unistd.h>

#define POLL_BATCH 32
#define PROCESSORS_PER_GROUP 64U
#define ID_BITS (VERBS_SHARED_BIT | VERBS_EXTRA_BIT | VERBS_SILENT_BIT)

/*
 * Returns the size of the device's CQ for a depth. It includes room for completions that the core
 * drops, and for both parts of each split Write. A card rounds its CQ up to a power of two, which
 * has an entry to spare. So on a card the added room never reaches into the next power, which would
 * pin twice the memory.
 */
static int device_depth(const struct verbs_device *device, uint32_t depth)
{
	const uint32_t needed = device->splits_writes ? 2 * depth : depth;
	uint32_t entries = needed + POLL_BATCH + (verbs_is_siw(device) ? VERBS_EXTRAS_PER_CQ : 0);

	if (!device->quirks.is_software && depth > WV_SHALLOW_CQ_DEPTH)
		entries = MIN(entries, round_up_pow2(needed + 1) - 1);
	return (int)MIN(entries, device->most_cq_entries);
}

/*
 * Drivers assign completion vectors to processors in order. The round robin here starts at the
 * process ID, so that processes with one CQ each do not all take the same vector.
 */
static int pick_vector(const struct verbs_device *device, struct wv_affinity affinity)
{
	static atomic_uint cqs_made;
	uint32_t choice = (uint32_t)getpid() + cqs_made++;

	if (affinity.processors) {
		uint64_t left = affinity.processors;

		for (choice %= (uint32_t)__builtin_popcountll(left); choice; choice--)
			left &= left - 1;
		choice = affinity.group * PROCESSORS_PER_GROUP + (uint32_t)__builtin_ctzll(left);
	}
	return (int)(choice % (uint32_t)MAX(device->context->num_comp_vectors, 1));
}

/*
 * Soft-RoCE does not count a failed completion as solicited, so the CQ is polled while a Notify
 * waits for solicited results.
 */
static void watch_for_failures(struct verbs_cq *cq)
{
	if (verbs_is_rxe(to_verbs_device(cq->base.device)) &&
	    (wv_cq_awaited(&cq->base) & NOTIFY_SOLICITED))
		verbs_recheck_set(&cq->failure_recheck);
}

static void poll_for_failures(struct wv_timer *timer)
{
	struct verbs_cq *cq = container_of(timer, struct verbs_cq, failure_recheck.timer);

	spin_lock(&cq->base.poll_lock);
	verbs_poll_cq(&cq->base, NULL);
	verbs_arm_cq(&cq->base);
	spin_unlock(&cq->base.poll_lock);
}

/* A device that cannot tell solicited completions from others is armed for all of them. */
static int request_cq_event(struct verbs_cq *cq, bool solicited_only)
{
	const struct verbs_device *device = to_verbs_device(cq->base.device);

	return ibv_req_notify_cq(cq->cq, solicited_only && device->arms_for_solicited);
}

enum wv_cause verbs_init_cq(struct wv_cq *base, struct wv_affinity affinity)
{
	const struct verbs_device *device = to_verbs_device(base->device);
	struct verbs_cq *cq = to_verbs_cq(base);

	assert_may_lock(RANK_LIFECYCLE);
	cq->cq = ibv_create_cq(device->context, device_depth(device, base->depth), base,
			       device->completions, pick_vector(device, affinity));
	if (!cq->cq)
		return verbs_pinning_cause("create a completion queue", errno);

	verbs_recheck_init(&cq->failure_recheck, VERBS_FAILURE_POLL_MS, poll_for_failures);
	spin_lock(&base->poll_lock);
	cq->watches_solicited = !request_cq_event(cq, true);
	spin_unlock(&base->poll_lock);
	return CAUSE_OK;
}

enum wv_cause verbs_grow_cq(struct wv_cq *base, uint32_t depth)
{
	struct ibv_cq *cq = to_verbs_cq(base)->cq;
	const int entries = device_depth(to_verbs_device(base->device), depth);
	const int error = entries > cq->cqe ? ibv_resize_cq(cq, entries) : 0;

	assert_spin_held(&base->poll_lock);
	return error ? verbs_pinning_cause("resize a completion queue", error) : CAUSE_OK;
}

void verbs_destroy_cq(struct wv_cq *base)
{
	assert_may_lock(RANK_LIFECYCLE);
	verbs_recheck_cancel(&to_verbs_cq(base)->failure_recheck);
	ibv_destroy_cq(to_verbs_cq(base)->cq);
}

static struct verbs_qp_bucket *bucket_of(struct wv_cq *cq, uint32_t qp_number)
{
	return &to_verbs_cq(cq)->srq_qps[qp_number % VERBS_QP_BUCKETS];
}

void verbs_set_srq_qp(struct verbs_qp *qp, bool present)
{
	struct wv_cq *cq = qp->base.receives.cq;

	spin_lock(&cq->poll_lock);
	if (present)
		LIST_INSERT_HEAD(bucket_of(cq, qp->qp->qp_num), qp, srq_qp_entry);
	else
		LIST_REMOVE(qp, srq_qp_entry);
	spin_unlock(&cq->poll_lock);
}

/* Returns NULL if the QP has been destroyed. */
static struct wv_qp *find_srq_qp(struct wv_cq *cq, uint32_t qp_number)
{
	struct verbs_qp *qp;

	LIST_FOREACH(qp, bucket_of(cq, qp_number), srq_qp_entry) {
		if (qp->qp->qp_num == qp_number)
			return &qp->base;
	}
	return NULL;
}

/* Hands completions to their QPs, and locks a QP only once for consecutive ones. */
static void dispatch_completions(struct wv_cq *cq, const struct ibv_wc *completions, int count,
				 struct wv_poll_ctx *poll_ctx)
{
	struct wv_qp *locked = NULL;

	for (int i = 0; i < count; i++) {
		const struct ibv_wc *completion = &completions[i];
		const bool is_shared = completion->wr_id & VERBS_SHARED_BIT;
		void *request = (void *)(uintptr_t)(completion->wr_id & ~ID_BITS);
		struct wv_qp *qp = is_shared ? find_srq_qp(cq, completion->qp_num)
					     : ((struct wv_request *)request)->queue->qp;

		if (qp && qp != locked) {
			if (locked)
				wv_qp_unlock(locked);
			wv_qp_lock(qp, poll_ctx);
			locked = qp;
		}
		if (!is_shared) {
			struct wv_queue *queue = ((struct wv_request *)request)->queue;
			const int run = verbs_qp_complete_run(queue, completion, count - i);

			if (run)
				i += run - 1;
			else if (completion->wr_id & VERBS_EXTRA_BIT)
				verbs_extras_complete(request, completion);
			else
				verbs_qp_complete(request, completion);
			/* On siw and Soft-RoCE a request may have waited for this completion. */
			if (unlikely(queue->issued != queue->posted))
				wv_queue_resume(queue);
			continue;
		}
		wv_srq_hand_over(request, qp);
		if (qp)
			verbs_qp_complete_shared(to_verbs_qp(qp), completion);
	}
	if (locked)
		wv_qp_unlock(locked);
}

void verbs_poll_cq(struct wv_cq *base, struct wv_poll_ctx *poll_ctx)
{
	struct ibv_wc completions[POLL_BATCH];
	int wanted;
	int count;

	assert_spin_held(&base->poll_lock);
	if (poll_ctx && unlikely(!wv_poll_room(poll_ctx)))
		poll_ctx = NULL;
	do {
		wanted = poll_ctx ? (int)MIN(wv_poll_room(poll_ctx), POLL_BATCH) : POLL_BATCH;
		count = ibv_poll_cq(to_verbs_cq(base)->cq, wanted, completions);
		dispatch_completions(base, completions, count, poll_ctx);
	} while (count == wanted && (!poll_ctx || wv_cq_unread(base) < wv_poll_room(poll_ctx)));

	if (unlikely(count < 0))
		wv_cq_report_error(base, CAUSE_QUEUE_FAULT);
}

static void collect_from(struct wv_cq *cq)
{
	spin_lock(&cq->poll_lock);
	verbs_poll_cq(cq, NULL);
	spin_unlock(&cq->poll_lock);
}

void verbs_collect(struct wv_qp *qp)
{
	collect_from(qp->sends.cq);
	if (qp->receives.cq != qp->sends.cq)
		collect_from(qp->receives.cq);
}

/* The device raises an event only for completions after the arming, so earlier ones are polled. */
static void arm_and_collect(struct verbs_cq *cq, bool solicited_only)
{
	if (request_cq_event(cq, solicited_only))
		wv_cq_report_error(&cq->base, CAUSE_QUEUE_FAULT);
	verbs_poll_cq(&cq->base, NULL);
}

void verbs_arm_cq(struct wv_cq *base)
{
	struct verbs_cq *cq = to_verbs_cq(base);

	assert_spin_held(&base->poll_lock);
	if (!cq->watches_solicited) {
		arm_and_collect(cq, true);
		cq->watches_solicited = true;
		wv_cq_mark_solicited(base);
	}
	if (wv_cq_awaited(base) & NOTIFY_EACH_RESULT)
		arm_and_collect(cq, false);
	watch_for_failures(cq);
}

void verbs_on_completion_event(struct wv_watch *watch)
{
	const struct verbs_device *device =
		container_of(watch, struct verbs_device, completion_watch);
	struct ibv_cq *source;
	void *context;

	if (ibv_get_cq_event(device->completions, &source, &context))
		return;

	struct wv_cq *base = context;
	spin_lock(&base->poll_lock);
	to_verbs_cq(base)->watches_solicited = false;
	if (wv_cq_awaited(base) & NOTIFY_RESULTS)
		verbs_arm_cq(base);
	else if (base->refs) /* A CQ that is being destroyed has cancelled its recheck. */
		verbs_recheck_set(&to_verbs_cq(base)->failure_recheck);
	spin_unlock(&base->poll_lock);
	/* The event is acknowledged last, since ibv_destroy_cq waits for that. */
	ibv_ack_cq_events(source, 1);
}
