/*
 * Queue pairs. The core keeps every posted request in a ring, because verbs does not say what a
 * failed request was, and may never flush a late one. The ring is also the software device's
 * work queue.
 */
#ifndef WV_CORE_OBJECTS_QP_H
#define WV_CORE_OBJECTS_QP_H

#include "wv/core/objects/cq.h"
#include "wv/core/objects/wr.h"

#include <netdirect/counters.h>
#include <netdirect/wv_types.h>
#include <sys/queue.h>

struct wv_endpoint;
struct wv_pd;
struct wv_srq;
struct wv_task;

#define WV_COUNTERS (NETDIRECT_COUNTER_CORKED_REQUESTS + 1)

/*
 * Hands a request to the device, under the QP's lock. If it returns false, the core saves the SGEs
 * and tries the request again at wv_queue_resume. It may complete the queue's oldest request at
 * once.
 */
typedef bool wv_issue_fn(struct wv_qp *qp, struct wv_request *request, const struct wv_sge *sges);

/*
 * Posts a request with one SGE, and returns its status. It is entered with the QP's spin lock held
 * but qp->poll_ctx not set, and it releases the lock. See post.h.
 */
typedef HRESULT wv_post_fn(struct wv_qp *qp, void *context, const struct wv_sge *sge,
			   uint32_t opcode_flags, uint64_t address, uint32_t key);

/* A filter stands between a send queue and its transport, and sees each request first. */
struct wv_issue_filter {
	wv_issue_fn *issue;
	wv_issue_fn *next; /* the transport's */
};

struct wv_queue {
	struct wv_qp *qp;
	struct wv_cq *cq;   /* referenced */
	wv_issue_fn *issue; /* NULL while requests have to wait in the core */
	wv_post_fn *post_fast;
	struct wv_request *requests;
	struct wv_sge *saved; /* for each request its SGEs, or one SGE and the inline data */
	uint32_t saved_stride;
	uint32_t mask;
	uint32_t depth;
	uint32_t max_sges;

	/* Free-running positions: released <= completed <= issued <= posted. */
	union {
		uint64_t total_posted; /* a post advances this, and so counts at no further cost */
		struct {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
			uint32_t wraps;
#endif
			uint32_t posted;
		};
	};
	uint32_t issued;
	uint32_t completed;
	atomic_uint released; /* advanced by whoever reads a result, without the QP's lock */

	bool is_open; /* posts are accepted */
	bool flushed;
	bool needs_signal;

	/* This is cq->queued as of the queue's latest CQE, or 0. The CQ's lock covers it. */
	uint64_t last_queued;

	STAILQ_HEAD(, wv_withheld) postponed; /* see wv_qp_postpone_cancelled */

	/* traffic.c reads these counts. */
	uint64_t result_bytes; /* what the successes transferred, which only receives need */
	uint64_t request_bytes[OPCODE_COUNT]; /* the lengths with which they were posted */
	uint64_t uncounted; /* requests that failed, or came before the last reset */
};

struct wv_qp_failures {
	uint64_t errors;
	uint64_t flushed;
	uint64_t receive_waits;
	uint64_t awaited_receive; /* the number of the receive that the last wait was for */
};

struct wv_qp {
	struct wv_pd *pd; /* referenced */
	struct wv_device *device;
	struct wv_srq *srq; /* referenced; NULL if the QP has receives of its own */
	void *context;
	WV_QP_TYPE type;
	uint32_t inline_size;
	uint32_t transfer_size; /* a copy of the device's limit */
	wv_refcount refs;

	/* The control lock covers this group. */
	LIST_ENTRY(wv_qp) entry;
	struct wv_endpoint *endpoint; /* set during an attempt or a connection */
	/* A reset calls this to end the connection. */
	void (*abort_endpoint)(struct wv_endpoint *endpoint);
	uint32_t resets;
	uint32_t inbound_reads; /* IRD: as created, and then as negotiated */
	uint32_t outbound_reads;
	/* A message waits this long for a receive. The value is fixed while there is a link. */
	uint32_t rnr_timeout_ms;
	uint32_t rnr_retries; /* the peer's retries, to be spread over that time */

	/* The SRQ's lock covers these two. */
	bool awaits_srq;
	TAILQ_ENTRY(wv_qp) rnr_entry;

	/* This lock covers all fields that follow. Take it with wv_qp_lock. */
	struct spinlock lock;
	struct wv_poll_ctx *poll_ctx; /* the lock holder's, if results may bypass the CQ's ring */
	WV_QP_STATE state;	      /* the QP's state, unless it has `failed` */
	bool failed;
	bool is_drained;	    /* the QP has failed, and its SRQ has been told */
	bool is_resetting;	    /* flushed requests give no results */
	uint32_t flushes_under_way; /* Notify waits for them (DT-29) */
	atomic_uint withholds;	    /* see wv_qp_withhold; also read without the lock */
	struct wv_queue sends;
	struct wv_queue receives;
	STAILQ_HEAD(, wv_withheld) withheld;
	union wv_operand *operands;		/* one for each entry of sends.requests */
	TAILQ_HEAD(, wv_binding) bindings;	/* those the peer may invalidate, oldest first */
	atomic_uint datagram_size;		/* the longest that fits the device port's MTU */
	struct wv_issue_filter *send_filter;	/* NULL unless ND_FAULT is to end its connection */
	_Atomic(enum wv_cause) attempt_outcome; /* of its last Connect or Accept, for the log */
	bool postpones_cancelled;
	bool has_error;		       /* the QP has failed, and not just through a flush */
	struct wv_task *qp_error_task; /* posted on error, to end the connection; or NULL */
	uint64_t counters[WV_COUNTERS];
	struct wv_qp_failures failures;
};

struct wv_queue_attr {
	struct wv_cq *cq;
	uint32_t depth;
	uint32_t sges;
};

struct wv_qp_init_attr {
	void *context;
	struct wv_queue_attr sends;
	struct wv_queue_attr receives; /* with an SRQ, only the CQ counts */
	struct wv_srq *srq;
	uint32_t inline_size;
	uint32_t inbound_reads; /* IRD and ORD, which are lowered to the device's limits */
	uint32_t outbound_reads;
	WV_QP_TYPE type;
	bool starts_in_reset; /* the QP takes no receives until it leaves Reset */
};

/* This names the first init attribute that is missing, or above the device's limit. */
enum wv_bad_init_attr {
	INIT_ATTR_NONE,
	INIT_ATTR_RECEIVE_CQ,
	INIT_ATTR_SEND_CQ,
	INIT_ATTR_RECEIVE_DEPTH,
	INIT_ATTR_SEND_DEPTH,
	INIT_ATTR_RECEIVE_SGES,
	INIT_ATTR_SEND_SGES,
	INIT_ATTR_INLINE_SIZE,
	INIT_ATTR_COUNT
};

/* If an init attribute causes CAUSE_INVALID_PARAMETER, `bad_attr` says which one. */
enum wv_cause wv_qp_create(struct wv_pd *pd, const struct wv_qp_init_attr *attr,
			   enum wv_bad_init_attr *bad_attr, struct wv_qp **out);
struct wv_qp *wv_qp_get(struct wv_qp *qp);

/* The caller must not hold the control lock. */
void wv_qp_put(struct wv_qp *qp);

/* A flush never waits for the peer, so its results may be withheld for a while. */
void wv_qp_flush(struct wv_qp *qp);

/* This is the flush for a connection that ends unasked, whose results may be postponed. */
void wv_qp_flush_unasked(struct wv_qp *qp);

/*
 * Arranges for the task to be posted once the QP is in error, or now if it is. NULL cancels that.
 */
void wv_qp_set_error_task(struct wv_qp *qp, struct wv_task *task);

/*
 * This is the program's own Flush, which returns once its results can be read. The caller must hold
 * no lock.
 */
void wv_qp_flush_and_wait(struct wv_qp *qp);

/* Flushes the QP without giving any results. */
void wv_qp_drop_requests(struct wv_qp *qp);

bool wv_qp_has_failed(struct wv_qp *qp);

/* Transports call the following functions with the QP locked. */

/* Installs the function that hands the queue's requests to the device, behind any filter. */
void wv_queue_connect(struct wv_queue *queue, wv_issue_fn *issue);

/* Offers the waiting requests to the device, until it declines one. */
void wv_queue_resume(struct wv_queue *queue);

/* Completes the queue's outstanding requests as flushed, and has all later posts end that way. */
void wv_queue_flush(struct wv_queue *queue);

/* Sets `failed`. Unless a flush is the reason, the QP's connection then ends (DT-26). */
void wv_qp_mark_failed(struct wv_qp *qp);

/* Marks the QP as failed, and flushes both queues. */
void wv_qp_fail(struct wv_qp *qp);

void wv_qp_unlock_and_signal(struct wv_qp *qp);

static inline uint32_t wv_qp_withholds(const struct wv_qp *qp)
{
	return atomic_load_explicit(&qp->withholds, memory_order_relaxed);
}

static inline void wv_qp_lock(struct wv_qp *qp, struct wv_poll_ctx *poll_ctx)
{
	spin_lock(&qp->lock);
	/* Results may skip the CQ's ring only if they overtake nothing and have nobody to wake. */
	if (poll_ctx &&
	    unlikely(wv_cq_unread(poll_ctx->cq) | poll_ctx->cq->error | wv_qp_withholds(qp) |
		     (wv_cq_awaited(poll_ctx->cq) & ~(uint32_t)NOTIFY_ERRORS)))
		poll_ctx = NULL;
	qp->poll_ctx = poll_ctx;
}

/*
 * Unlocks the QP, and only then wakes the waiters for new results, so that they find it unlocked.
 */
static inline void wv_qp_unlock(struct wv_qp *qp)
{
	if (unlikely(qp->sends.needs_signal || qp->receives.needs_signal))
		wv_qp_unlock_and_signal(qp);
	else
		spin_unlock(&qp->lock);
}

static inline struct wv_request *wv_queue_request(const struct wv_queue *queue, uint32_t position)
{
	return &queue->requests[position & queue->mask];
}

static inline struct wv_sge *wv_queue_sges(const struct wv_queue *queue, uint32_t position)
{
	return &queue->saved[(size_t)(position & queue->mask) * queue->saved_stride];
}

static inline union wv_operand *wv_qp_operand(const struct wv_qp *qp,
					      const struct wv_request *request)
{
	return &qp->operands[request - qp->sends.requests];
}

/* Saves an issued request's SGEs in the ring, for a transport that needs them later. */
static inline void wv_queue_keep_sges(struct wv_queue *queue, const struct wv_request *request,
				      const struct wv_sge *sges)
{
	wv_sges_copy(wv_queue_sges(queue, (uint32_t)(request - queue->requests)), sges,
		     request->sge_count);
}

/* Returns how many bytes a request transferred, which is none if it failed. */
static inline uint32_t wv_result_size(const struct wv_result *result)
{
	return result->opcode == OPCODE_RECEIVE || result->status ? result->bytes
								  : result->posted_size;
}

/* Checks a request's SGEs against the limits (DT-4, DT-10), and stores their total in *size. */
static hot_inline enum wv_cause wv_work_measure(const struct wv_work *work,
						const struct wv_device *device, uint32_t max_sges,
						uint32_t inline_size, uint32_t *size)
{
	const bool is_inline = work->flags & REQUEST_INLINE;
	uint64_t total = 0;

	if (unlikely(wv_device_is_removed(device)))
		return CAUSE_DEVICE_REMOVED;
	if (unlikely(work->sge_count > max_sges && !is_inline) ||
	    unlikely(work->opcode == OPCODE_READ && work->sge_count > device->limits.read_sges))
		return CAUSE_TOO_MANY_SGES;
	for (uint32_t i = 0; i < work->sge_count; i++) {
		/* No key guards inline data, so at least a NULL pointer is caught here. */
		if (unlikely(is_inline && !work->sges[i].start && work->sges[i].size))
			return CAUSE_INACCESSIBLE_BUFFER;
		total += work->sges[i].size;
	}
	if (unlikely(total > (is_inline ? inline_size : device->limits.transfer_size)))
		return CAUSE_TRANSFER_TOO_LONG;
	*size = (uint32_t)total;
	return CAUSE_OK;
}

static inline void wv_queue_release(struct wv_queue *queue, uint32_t position)
{
	atomic_store_explicit(&queue->released, position, memory_order_relaxed);
}

/* Returns the poll context if the queue's results may go straight into it, or else NULL. */
static hot_inline struct wv_poll_ctx *wv_queue_poll_ctx(const struct wv_queue *queue)
{
	struct wv_poll_ctx *poll_ctx = queue->qp->poll_ctx;

	return poll_ctx && poll_ctx->cq == queue->cq ? poll_ctx : NULL;
}

/* Returns whether a result of the queue can go straight into a poll context, which has room. */
static hot_inline bool wv_queue_poll_has_room(const struct wv_queue *queue)
{
	const struct wv_poll_ctx *poll_ctx = wv_queue_poll_ctx(queue);

	return poll_ctx && poll_ctx->next != poll_ctx->end;
}

static hot_inline struct wv_result wv_result_of(const struct wv_request *request, void *qp_context,
						HRESULT status, uint32_t bytes)
{
	return (struct wv_result){ .status = status,
				   .bytes = bytes,
				   .qp_context = qp_context,
				   .context = request->context,
				   .opcode = request->opcode,
				   .posted_size = request->size };
}

/* Counts a request that has succeeded. Two additions cost less than telling the queues apart. */
static hot_inline void wv_queue_count_bytes(struct wv_queue *queue, uint32_t opcode,
					    uint32_t posted_size, uint32_t bytes)
{
	queue->request_bytes[opcode] += posted_size;
	queue->result_bytes += bytes;
}

/*
 * Ends a run of results that a transport has written straight into the poll context, up to `next`.
 * The requests before `position` are then complete, and their slots are free.
 */
static hot_inline void wv_queue_end_run(struct wv_queue *queue, struct wv_poll_ctx *poll_ctx,
					struct wv_result *next, uint32_t position)
{
	if (next == poll_ctx->next)
		return;
	poll_ctx->next = next;
	if ((int32_t)(position - queue->issued) > 0)
		queue->issued = position;
	queue->completed = position;
	wv_queue_release(queue, position);
}

/* Gives the queue's CQ a result. Reading the result frees the queue's slots before `position`. */
void wv_queue_report(struct wv_queue *queue, uint32_t position, const struct wv_result *result,
		     const struct wv_result_ext *ext, bool solicited);

/* Reports the success of the request that has just been retired, through wv_queue_report. */
void wv_queue_report_success(struct wv_queue *queue, uint32_t bytes,
			     const struct wv_result_ext *ext, bool solicited);

/* Takes the oldest request off the queue, and returns it. */
static hot_inline const struct wv_request *wv_queue_retire_oldest(struct wv_queue *queue)
{
	const uint32_t position = queue->completed;

	if (queue->issued == position)
		queue->issued = position + 1;
	queue->completed = position + 1;
	return wv_queue_request(queue, position);
}

void wv_queue_fail_oldest(struct wv_queue *queue, enum wv_cause cause, uint32_t bytes,
			  const struct wv_result_ext *ext) __attribute__((cold));

/* Completes the queue's oldest request. `ext` may be NULL. */
static hot_inline void wv_queue_complete_with(struct wv_queue *queue, enum wv_cause cause,
					      uint32_t bytes, bool solicited,
					      const struct wv_result_ext *ext)
{
	if (unlikely(cause)) {
		wv_queue_fail_oldest(queue, cause, bytes, ext);
		return;
	}

	const struct wv_request *request = wv_queue_retire_oldest(queue);

	wv_queue_count_bytes(queue, request->opcode, request->size, bytes);
	if (request->flags & REQUEST_SILENT)
		return;
	if (ext || unlikely(!wv_queue_poll_has_room(queue))) {
		wv_queue_report_success(queue, bytes, ext, solicited);
		return;
	}
	*queue->qp->poll_ctx->next++ = wv_result_of(request, queue->qp->context, 0, bytes);
	wv_queue_release(queue, queue->completed);
}

static hot_inline void wv_queue_complete(struct wv_queue *queue, enum wv_cause cause,
					 uint32_t bytes, bool solicited)
{
	wv_queue_complete_with(queue, cause, bytes, solicited, NULL);
}

#endif
