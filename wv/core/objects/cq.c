/* The CQ's ring of results, polling, and the rules by which a Notify completes. */
#include "wv/core/objects/cq.h"

#include "compat/debug/trace.h"
#include "compat/util/alloc.h"
#include "compat/util/starvation.h"
#include "wv/core/loop/progress.h"
#include "wv/core/objects/wait.h"
#include "wv/core/transport.h"

#include <stdlib.h>

#define ALL_WAITERS (NOTIFY_RESULTS | NOTIFY_ERRORS)

static void free_cq(struct wv_cq *cq)
{
	lazy_free(cq->ring, cq->capacity * sizeof(*cq->ring));
	free(cq);
}

static enum wv_cause refuse_depth(const struct wv_device *device)
{
	return EXPLAINED(CAUSE_INVALID_PARAMETER, "the depth must be from 1 to %u",
			 device->limits.advertised.cq_depth);
}

/*
 * A shallow CQ is rounded up to a power of two, as devices do. A deep one is not, since a card
 * needs the remaining entries for itself.
 */
static uint32_t granted_depth(uint32_t depth)
{
	return depth > WV_SHALLOW_CQ_DEPTH ? depth : round_up_pow2(depth);
}

enum wv_cause wv_cq_create(struct wv_device *device, uint32_t depth, struct wv_affinity affinity,
			   wv_status_table statuses, struct wv_cq **out)
{
	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	if (!depth || depth > device->limits.grantable.cq_depth)
		return refuse_depth(device);

	struct wv_cq *cq = calloc(1, device->transport->cq_size);
	if (!cq)
		return CAUSE_NO_MEMORY;
	cq->device = device;
	cq->statuses = statuses;
	cq->depth = granted_depth(depth);
	cq->capacity = round_up_pow2(depth);
	cq->refs = 1;
	cq->source.make_progress = wv_wait_for_results;
	spinlock_init(&cq->poll_lock, RANK_CQ_POLL);
	spinlock_init(&cq->lock, RANK_CQ);
	TAILQ_INIT(&cq->waiters);
	cq->ring = lazy_alloc(cq->capacity * sizeof(*cq->ring));

	enum wv_cause cause = cq->ring ? CAUSE_OK : CAUSE_NO_MEMORY;
	if (!cause && device->transport->init_cq)
		cause = device->transport->init_cq(cq, affinity);
	if (cause) {
		free_cq(cq);
		return cause;
	}
	wv_device_get(device);
	wv_control_lock();
	LIST_INSERT_HEAD(&device->cqs, cq, entry);
	wv_control_unlock();
	*out = cq;
	return CAUSE_OK;
}

struct wv_cq *wv_cq_get(struct wv_cq *cq)
{
	wv_ref(&cq->refs);
	return cq;
}

void wv_cq_put(struct wv_cq *cq)
{
	if (!wv_unref(&cq->refs))
		return;
	wv_control_lock();
	LIST_REMOVE(cq, entry);
	wv_control_unlock();
	if (cq->device->transport->destroy_cq)
		cq->device->transport->destroy_cq(cq);
	wv_device_put(cq->device);
	free_cq(cq);
}

static struct wv_cqe *cqe_at(const struct wv_cq *cq, uint32_t index)
{
	return &cq->ring[(cq->oldest + index) & (cq->capacity - 1)];
}

static void complete_waiters(struct wv_cq *cq, uint32_t types, enum wv_cause cause)
{
	assert_spin_held(&cq->lock);
	atomic_store_explicit(&cq->awaited, wv_cq_awaited(cq) & ~types, memory_order_relaxed);
	ov_requests_complete(&cq->waiters, types, cq->statuses[cause]);
}

static void notify_batch_waiters(struct wv_cq *cq)
{
	struct ov_request *next;
	bool any_left = false;

	assert_spin_held(&cq->lock);
	for (struct ov_request *request = TAILQ_FIRST(&cq->waiters); request; request = next) {
		next = TAILQ_NEXT(request, entry);
		if (request->kind != NOTIFY_BATCH)
			continue;
		if (request->count > wv_cq_unread(cq)) {
			any_left = true;
			continue;
		}
		TAILQ_REMOVE(&cq->waiters, request, entry);
		ov_request_complete(request, cq->statuses[CAUSE_OK]);
	}
	if (!any_left)
		complete_waiters(cq, NOTIFY_BATCH, CAUSE_OK);
}

static out_of_line void read_from_ring(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx)
{
	spin_lock(&cq->lock);
	/* A batch may be complete but not yet signalled, and taking results would hide that. */
	if (unlikely(wv_cq_awaited(cq) & NOTIFY_BATCH))
		notify_batch_waiters(cq);

	const uint32_t unread = wv_cq_unread(cq);
	const uint32_t count = MIN(unread, wv_poll_room(poll_ctx));

	for (uint32_t i = 0; i < count; i++) {
		const struct wv_cqe *entry = cqe_at(cq, i);

		wv_poll_add(poll_ctx, &entry->result, &entry->ext);
		if (entry->queue)
			wv_queue_release(entry->queue, entry->position);
	}
	/*
	 * Restarting at slot 0 whenever the ring is empty keeps a deep ring from becoming resident.
	 */
	cq->oldest = count == unread ? 0 : cq->oldest + count;
	atomic_store_explicit(&cq->unread, unread - count, memory_order_release);
	spin_unlock(&cq->lock);
}

/*
 * Moves the unread results to *ring, and hands the old ring back through `ring` and `capacity`. It
 * changes nothing if there are more than `depth` results.
 */
static enum wv_cause change_ring(struct wv_cq *cq, uint32_t depth, struct wv_cqe **ring,
				 uint32_t *capacity)
{
	spin_lock(&cq->lock);
	const uint32_t unread = wv_cq_unread(cq);

	if (unread <= depth) {
		struct wv_cqe *old_ring = cq->ring;
		const uint32_t old_capacity = cq->capacity;

		for (uint32_t i = 0; i < unread; i++)
			(*ring)[i] = *cqe_at(cq, i);
		cq->ring = *ring;
		cq->depth = granted_depth(depth);
		cq->capacity = *capacity;
		cq->oldest = 0;
		*ring = old_ring;
		*capacity = old_capacity;
	}
	spin_unlock(&cq->lock);
	return unread <= depth ? CAUSE_OK
			       : EXPLAINED(CAUSE_TOO_SHALLOW, "%u results are unread", unread);
}

enum wv_cause wv_cq_resize(struct wv_cq *cq, uint32_t depth)
{
	const struct wv_device *device = cq->device;
	enum wv_cause cause = CAUSE_OK;

	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	if (!device->limits.resizes_cqs)
		return CAUSE_NOT_SUPPORTED;
	if (!depth || depth > device->limits.grantable.cq_depth)
		return refuse_depth(device);

	uint32_t capacity = round_up_pow2(depth);
	struct wv_cqe *ring = lazy_alloc(capacity * sizeof(*ring));
	if (!ring)
		return CAUSE_NO_MEMORY;

	spin_lock(&cq->poll_lock);
	device->transport->poll_cq(cq, NULL);
	if (device->transport->grow_cq)
		cause = device->transport->grow_cq(cq, granted_depth(depth));
	if (!cause)
		cause = change_ring(cq, depth, &ring, &capacity);
	spin_unlock(&cq->poll_lock);
	lazy_free(ring, capacity * sizeof(*ring));
	return cause;
}

uint32_t wv_cq_depth(struct wv_cq *cq)
{
	spin_lock(&cq->lock);
	const uint32_t depth = cq->depth;
	spin_unlock(&cq->lock);
	return depth;
}

void wv_cq_collect(struct wv_cq *cq)
{
	spin_lock(&cq->poll_lock);
	cq->device->transport->poll_cq(cq, NULL);
	spin_unlock(&cq->poll_lock);
}

uint32_t wv_cq_peek(struct wv_cq *cq)
{
	assert_no_lock_held();
	wv_cq_collect(cq);
	starvation_note_poll();
	return wv_cq_unread(cq);
}

hot_inline void wv_cq_read(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx)
{
	if (unlikely(wv_cq_unread(cq))) {
		read_from_ring(cq, poll_ctx);
		if (!wv_poll_room(poll_ctx) &&
		    !atomic_load_explicit(&cq->wants_poll, memory_order_relaxed))
			return;
	}
	spin_lock(&cq->poll_lock);
	cq->device->transport->poll_cq(cq, poll_ctx);
	spin_unlock(&cq->poll_lock);
	if (unlikely(wv_cq_unread(cq)) && wv_poll_room(poll_ctx))
		read_from_ring(cq, poll_ctx);
	starvation_note_poll();
}

/* Links the CQ's newest result to the one that its queue had before, for wv_cq_forget. */
static void chain_cqe(const struct wv_cq *cq, struct wv_cqe *newest)
{
	newest->previous = (uint32_t)MIN(cq->queued - newest->queue->last_queued, UINT32_MAX);
	newest->queue->last_queued = cq->queued;
}

void wv_cq_push(struct wv_cq *cq, const struct wv_cqe *entry, bool solicited)
{
	spin_lock(&cq->lock);
	const uint32_t unread = wv_cq_unread(cq);

	if (likely(unread < cq->capacity && cq->error != CAUSE_CQ_OVERFLOW)) {
		struct wv_cqe *place = cqe_at(cq, unread);

		*place = *entry;
		atomic_store_explicit(&cq->unread, unread + 1, memory_order_relaxed);
		cq->queued++;
		if (entry->queue)
			chain_cqe(cq, place);
		if (solicited)
			cq->solicited = cq->queued;
	} else if (!cq->error) {
		cq->error = CAUSE_CQ_OVERFLOW;
		log_warn("a completion queue overflowed at %u results", cq->capacity);
	}
	spin_unlock(&cq->lock);
}

/*
 * A result completes a Notify if it arrived after the last notification, and had not been read when
 * the wait began (DT-20 to DT-22). It may have been read since, because a poll can come between a
 * result and its signal, or the device's event.
 */
static void notify_waiters(struct wv_cq *cq)
{
	const bool has_any = cq->queued > MAX(cq->notified, cq->read_before_any);
	const bool has_solicited = cq->solicited > MAX(cq->notified, cq->read_before_solicited);
	const uint32_t awaited = wv_cq_awaited(cq);

	assert_spin_held(&cq->lock);
	if (cq->error) {
		complete_waiters(cq, ALL_WAITERS, cq->error);
	} else if (((awaited & NOTIFY_ANY) && has_any) ||
		   ((awaited & NOTIFY_SOLICITED) && has_solicited)) {
		cq->notified = cq->queued;
		complete_waiters(cq, NOTIFY_ANY | NOTIFY_SOLICITED, CAUSE_OK);
	}
	if (wv_cq_awaited(cq) & NOTIFY_BATCH)
		notify_batch_waiters(cq);
}

void wv_cq_signal(struct wv_cq *cq)
{
	spin_lock(&cq->lock);
	notify_waiters(cq);
	spin_unlock(&cq->lock);
}

void wv_cq_mark_solicited(struct wv_cq *cq)
{
	spin_lock(&cq->lock);
	cq->solicited = cq->queued;
	notify_waiters(cq);
	spin_unlock(&cq->lock);
}

void wv_cq_report_error(struct wv_cq *cq, enum wv_cause cause)
{
	spin_lock(&cq->lock);
	if (!cq->error)
		cq->error = cause;
	notify_waiters(cq);
	spin_unlock(&cq->lock);
}

static void add_waiter(struct wv_cq *cq, enum wv_notify type, struct ov_request *request)
{
	const uint32_t awaited = wv_cq_awaited(cq);
	const uint64_t read = cq->queued - wv_cq_unread(cq);

	assert_spin_held(&cq->lock);
	if (!(awaited & NOTIFY_ANY))
		cq->read_before_any = read;
	if (!(awaited & NOTIFY_SOLICITED))
		cq->read_before_solicited = read;
	TAILQ_INSERT_TAIL(&cq->waiters, request, entry);
	atomic_store_explicit(&cq->awaited, awaited | type, memory_order_relaxed);
}

enum wv_cause wv_cq_notify(struct wv_cq *cq, enum wv_notify type, struct ov_request *request)
{
	if (wv_device_is_removed(cq->device))
		return CAUSE_DEVICE_REMOVED;

	request->kind = type;
	request->source = type & NOTIFY_RESULTS ? &cq->source : NULL;
	ov_request_start(request);
	/* The request's callback may make the last Release (OV-7). */
	wv_cq_get(cq);

	spin_lock(&cq->poll_lock);
	/* Finished results must be in the ring before this request is checked against it. */
	cq->device->transport->poll_cq(cq, NULL);

	spin_lock(&cq->lock);
	add_waiter(cq, type, request);
	notify_waiters(cq);
	spin_unlock(&cq->lock);

	if (wv_cq_awaited(cq) & NOTIFY_RESULTS)
		cq->device->transport->arm_cq(cq);
	spin_unlock(&cq->poll_lock);
	wv_cq_put(cq);
	return CAUSE_OK;
}

void wv_cq_cancel(struct wv_cq *cq)
{
	spin_lock(&cq->lock);
	complete_waiters(cq, ALL_WAITERS, CAUSE_CANCELLED);
	spin_unlock(&cq->lock);
}

/*
 * This follows the queue's own chain of CQEs, since the ring may hold the results of thousands of
 * other queues.
 */
void wv_cq_forget(struct wv_cq *cq, struct wv_queue *queue)
{
	spin_lock(&cq->lock);
	const uint32_t unread = wv_cq_unread(cq);

	for (uint64_t newer = cq->queued - queue->last_queued; newer < unread;) {
		struct wv_cqe *entry = cqe_at(cq, unread - 1 - (uint32_t)newer);

		entry->queue = NULL;
		newer += entry->previous;
	}
	queue->last_queued = 0;
	spin_unlock(&cq->lock);
}
