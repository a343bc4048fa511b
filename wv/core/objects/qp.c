/* Creates and frees QPs, reports their results, and fails and flushes them. */
#include "wv/core/objects/qp.h"

#include "compat/debug/trace.h"
#include "compat/util/alloc.h"
#include "wv/core/debug/explain.h"
#include "wv/core/loop/progress.h"
#include "wv/core/objects/post.h"
#include "wv/core/objects/qp_state.h"
#include "wv/core/objects/withhold.h"
#include "wv/core/transport.h"

#include <stdlib.h>

static size_t ring_size(const struct wv_queue *queue)
{
	return ((size_t)queue->mask + 1) *
	       (sizeof(struct wv_request) + queue->saved_stride * sizeof(struct wv_sge));
}

static bool init_queue(struct wv_qp *qp, struct wv_queue *queue, const struct wv_queue_attr *attr,
		       uint32_t inline_size)
{
	const uint32_t inline_stride = 1 + (uint32_t)howmany(inline_size, sizeof(struct wv_sge));

	queue->qp = qp;
	STAILQ_INIT(&queue->postponed);
	queue->post_fast = wv_post_general;
	queue->cq = attr->cq;
	queue->depth = attr->depth;
	queue->max_sges = MAX(attr->sges, 1);
	queue->mask = round_up_pow2(attr->depth) - 1;
	queue->saved_stride = MAX(attr->sges, inline_stride);
	queue->requests = lazy_alloc(ring_size(queue));
	if (!queue->requests)
		return false;
	queue->saved = (struct wv_sge *)(queue->requests + queue->mask + 1);
	return true;
}

static size_t operands_size(const struct wv_qp *qp)
{
	return ((size_t)qp->sends.mask + 1) * sizeof(*qp->operands);
}

static bool init_rings(struct wv_qp *qp, const struct wv_qp_init_attr *attr)
{
	struct wv_queue_attr receives = attr->receives;

	/* With an SRQ, the ring holds only the receive that a message is filling. */
	if (attr->srq)
		receives = (struct wv_queue_attr){ receives.cq, 1, attr->srq->max_sges };
	if (!init_queue(qp, &qp->sends, &attr->sends, attr->inline_size) ||
	    !init_queue(qp, &qp->receives, &receives, 0))
		return false;
	qp->operands = lazy_alloc(operands_size(qp));
	return qp->operands;
}

static void free_qp(struct wv_qp *qp)
{
	lazy_free(qp->operands, operands_size(qp));
	lazy_free(qp->sends.requests, ring_size(&qp->sends));
	lazy_free(qp->receives.requests, ring_size(&qp->receives));
	free(qp);
}

/* The log always names the advertised limit, since that is the one which programs can know. */
static enum wv_bad_init_attr find_bad_attr(const struct wv_qp_init_attr *attr,
					   const struct wv_limits *limits,
					   const struct wv_queue_limits *allowed)
{
	const struct wv_queue_limits *advertised = &limits->advertised;
	const struct {
		enum wv_bad_init_attr bad_attr;
		const char *name;
		uint32_t value;
		uint32_t allowed;
		uint32_t advertised;
	} sizes[] = {
		{ INIT_ATTR_RECEIVE_DEPTH, "receive depth", attr->receives.depth,
		  allowed->receive_depth, advertised->receive_depth },
		{ INIT_ATTR_SEND_DEPTH, "send depth", attr->sends.depth, allowed->send_depth,
		  advertised->send_depth },
		{ INIT_ATTR_RECEIVE_SGES, "count of receive SGEs", attr->receives.sges,
		  limits->sges, limits->sges },
		{ INIT_ATTR_SEND_SGES, "count of send SGEs", attr->sends.sges, limits->sges,
		  limits->sges },
		{ INIT_ATTR_INLINE_SIZE, "inline size", attr->inline_size, allowed->inline_size,
		  advertised->inline_size },
	};

	if (!attr->receives.cq || !attr->sends.cq)
		return EXPLAINED(attr->receives.cq ? INIT_ATTR_SEND_CQ : INIT_ATTR_RECEIVE_CQ,
				 "it needs completion queues of its own adapter");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (sizes[i].value > sizes[i].allowed)
			return EXPLAINED(sizes[i].bad_attr, "the %s is %u, and the limit is %u",
					 sizes[i].name, sizes[i].value, sizes[i].advertised);
	}
	return INIT_ATTR_NONE;
}

enum wv_cause wv_qp_create(struct wv_pd *pd, const struct wv_qp_init_attr *attr,
			   enum wv_bad_init_attr *bad_attr, struct wv_qp **out)
{
	struct wv_device *device = pd->device;
	enum wv_cause cause = CAUSE_NO_MEMORY;

	*bad_attr = find_bad_attr(attr, &device->limits, &device->limits.grantable);
	if (*bad_attr)
		return CAUSE_INVALID_PARAMETER;
	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	if ((attr->type == WvQpTypeUd && !device->limits.has_datagrams) ||
	    (attr->type == WvQpTypeUc && !device->limits.has_uc))
		return EXPLAINED(CAUSE_NOT_SUPPORTED, "the device has no queue pairs of that type");

	struct wv_qp *qp = calloc(1, device->transport->qp_size);
	if (!qp)
		return CAUSE_NO_MEMORY;
	qp->pd = pd;
	qp->device = device;
	qp->srq = attr->srq;
	qp->context = attr->context;
	qp->inline_size = attr->inline_size;
	qp->transfer_size = device->limits.transfer_size;
	qp->type = attr->type;
	qp->inbound_reads = MIN(attr->inbound_reads, device->limits.inbound_reads);
	qp->outbound_reads = MIN(attr->outbound_reads, device->limits.outbound_reads);
	qp->receives.is_open = !attr->starts_in_reset;
	qp->refs = 1;
	spinlock_init(&qp->lock, RANK_QP);
	TAILQ_INIT(&qp->bindings);
	STAILQ_INIT(&qp->withheld);
	if (init_rings(qp, attr))
		cause = device->transport->init_qp(qp);
	if (cause == CAUSE_INVALID_PARAMETER)
		*bad_attr = find_bad_attr(attr, &device->limits, &device->limits.advertised);
	if (cause) {
		free_qp(qp);
		return cause;
	}

	wv_pd_get(pd);
	if (qp->srq)
		wv_srq_get(qp->srq);
	wv_cq_get(qp->sends.cq);
	wv_cq_get(qp->receives.cq);
	wv_control_lock();
	LIST_INSERT_HEAD(&device->qps, qp, entry);
	wv_control_unlock();
	*out = qp;
	return CAUSE_OK;
}

struct wv_qp *wv_qp_get(struct wv_qp *qp)
{
	wv_ref(&qp->refs);
	return qp;
}

void wv_qp_put(struct wv_qp *qp)
{
	assert_may_lock(RANK_CONTROL);
	if (!wv_unref(&qp->refs))
		return;
	wv_qp_await_memory(qp);
	wv_control_lock();
	LIST_REMOVE(qp, entry);
	if (qp->srq)
		wv_srq_forget(qp->srq, qp);
	wv_control_unlock();
	qp->device->transport->destroy_qp(qp);

	wv_cq_forget(qp->sends.cq, &qp->sends);
	wv_cq_forget(qp->receives.cq, &qp->receives);
	wv_cq_put(qp->sends.cq);
	wv_cq_put(qp->receives.cq);
	if (qp->srq)
		wv_srq_put(qp->srq);
	wv_pd_put(qp->pd);
	free_qp(qp);
}

/*
 * Returns a reference to the queue's CQ if it must be signalled now, or NULL. A Notify that arrives
 * after wv_cq_push needs no signal, since it finds the result by itself.
 */
static struct wv_cq *get_cq_to_signal(struct wv_queue *queue)
{
	if (!queue->needs_signal || queue->qp->flushes_under_way)
		return NULL;
	queue->needs_signal = false;
	return wv_cq_awaited(queue->cq) ? wv_cq_get(queue->cq) : NULL;
}

void wv_qp_unlock_and_signal(struct wv_qp *qp)
{
	assert_spin_held(&qp->lock);
	/* A QP that has lost a result must not go on as if it had not (DT-23). */
	if (!qp->failed && (qp->sends.cq->error == CAUSE_CQ_OVERFLOW ||
			    qp->receives.cq->error == CAUSE_CQ_OVERFLOW))
		qp->device->transport->fail_qp(qp);

	/*
	 * A woken thread may release the QP and its CQs, so the CQs are referenced here. If the
	 * caller holds any other lock, the QP outlives that release.
	 */
	struct wv_cq *cqs[] = { get_cq_to_signal(&qp->sends), get_cq_to_signal(&qp->receives) };

	spin_unlock(&qp->lock);
	for (size_t i = 0; i < ARRAY_SIZE(cqs); i++) {
		if (cqs[i]) {
			wv_cq_signal(cqs[i]);
			wv_cq_put(cqs[i]);
		}
	}
}

void wv_queue_connect(struct wv_queue *queue, wv_issue_fn *issue)
{
	struct wv_issue_filter *filter = queue == &queue->qp->sends ? queue->qp->send_filter : NULL;

	assert_spin_held(&queue->qp->lock);
	if (filter)
		filter->next = issue;
	queue->issue = filter ? filter->issue : issue;
}

void wv_queue_resume(struct wv_queue *queue)
{
	assert_spin_held(&queue->qp->lock);
	for (uint32_t position = queue->issued;
	     queue->issue && position != queue->posted &&
	     queue->issue(queue->qp, wv_queue_request(queue, position),
			  wv_queue_sges(queue, position));)
		queue->issued = ++position;
}

void wv_queue_report(struct wv_queue *queue, uint32_t position, const struct wv_result *result,
		     const struct wv_result_ext *ext, bool solicited)
{
	if (wv_queue_poll_has_room(queue)) {
		wv_poll_add(queue->qp->poll_ctx, result, ext);
		wv_queue_release(queue, position);
		return;
	}

	const struct wv_cqe entry = { *result, queue, position,
				      ext ? *ext : (struct wv_result_ext){ 0 }, 0 };
	if (unlikely(wv_qp_withholds(queue->qp)))
		wv_queue_withhold(queue, &entry, solicited);
	else
		wv_cq_push(queue->cq, &entry, solicited);
	queue->needs_signal = true;
}

out_of_line void wv_queue_report_success(struct wv_queue *queue, uint32_t bytes,
					 const struct wv_result_ext *ext, bool solicited)
{
	const struct wv_result result = wv_result_of(wv_queue_request(queue, queue->completed - 1),
						     queue->qp->context, 0, bytes);

	wv_queue_report(queue, queue->completed, &result, ext, solicited);
}

static void mark_error(struct wv_qp *qp)
{
	if (!qp->has_error && qp->qp_error_task)
		wv_task_post(qp->qp_error_task);
	qp->has_error = true;
}

void wv_qp_set_error_task(struct wv_qp *qp, struct wv_task *task)
{
	wv_qp_lock(qp, NULL);
	qp->qp_error_task = task;
	if (task && qp->has_error)
		wv_task_post(task);
	wv_qp_unlock(qp);
}

static void end_oldest_with(struct wv_queue *queue, enum wv_cause cause, uint32_t bytes,
			    const struct wv_result_ext *ext)
{
	const struct wv_request *request = wv_queue_retire_oldest(queue);
	const struct wv_cqe entry = {
		.result = wv_result_of(request, queue->qp->context, queue->cq->statuses[cause],
				       bytes),
		.queue = queue,
		.position = queue->completed,
		.ext = ext ? *ext : (struct wv_result_ext){ 0 },
	};

	queue->uncounted++;
	if (cause == CAUSE_FLUSHED)
		queue->qp->failures.flushed++;
	else
		queue->qp->failures.errors++;
	if (queue->qp->is_resetting || (cause == CAUSE_FLUSHED && wv_queue_postpone(queue, &entry)))
		return;
	/* A real failure is never postponed, and must not overtake its queue's results (DT-11). */
	wv_queue_report_postponed(queue);
	wv_queue_report(queue, entry.position, &entry.result, &entry.ext, true);
}

void wv_queue_fail_oldest(struct wv_queue *queue, enum wv_cause cause, uint32_t bytes,
			  const struct wv_result_ext *ext)
{
	assert_spin_held(&queue->qp->lock);
	if (!queue->qp->is_resetting)
		wv_log_result(queue, cause);
	/* A real failure puts the QP in error even if it is found during a flush. */
	if (cause != CAUSE_FLUSHED)
		mark_error(queue->qp);
	end_oldest_with(queue, cause, bytes, ext);
}

void wv_queue_flush(struct wv_queue *queue)
{
	assert_spin_held(&queue->qp->lock);
	queue->issue = NULL;
	queue->is_open = true;
	queue->flushed = true;
	wv_log_flush(queue);
	while (queue->completed != queue->posted)
		end_oldest_with(queue, CAUSE_FLUSHED, 0, NULL);
}

void wv_qp_mark_failed(struct wv_qp *qp)
{
	assert_spin_held(&qp->lock);
	if (!qp->failed && !qp->flushes_under_way)
		mark_error(qp);
	qp->failed = true;
}

void wv_qp_fail(struct wv_qp *qp)
{
	wv_qp_mark_failed(qp);
	wv_queue_flush(&qp->sends);
	wv_queue_flush(&qp->receives);
}

static void flush_queues(struct wv_qp *qp, bool may_postpone)
{
	wv_qp_lock(qp, NULL);
	qp->flushes_under_way++;
	wv_qp_unlock(qp);

	if (!may_postpone)
		wv_qp_stop_postponing(qp);
	qp->device->transport->flush_qp(qp);

	wv_qp_lock(qp, NULL);
	qp->flushes_under_way--;
	wv_qp_unlock(qp);
}

void wv_qp_flush(struct wv_qp *qp)
{
	flush_queues(qp, false);
}

void wv_qp_flush_unasked(struct wv_qp *qp)
{
	flush_queues(qp, true);
}

void wv_qp_flush_and_wait(struct wv_qp *qp)
{
	assert_no_lock_held();
	wv_qp_flush(qp);
	wv_qp_await_memory(qp);
}

void wv_qp_drop_requests(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	qp->is_resetting = true;
	wv_qp_unlock(qp);
	wv_qp_flush(qp);
}

bool wv_qp_has_failed(struct wv_qp *qp)
{
	return wv_qp_state(qp) == WvQpStateError;
}
