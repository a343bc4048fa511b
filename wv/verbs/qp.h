/* Queue pairs, and the completion of their requests. */
#ifndef WV_VERBS_QP_H
#define WV_VERBS_QP_H

#include "wv/verbs/device.h"
#include "wv/verbs/recheck.h"

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <sys/queue.h>

struct verbs_qp;

/*
 * Returns whether a fenced request may be posted. While a Read, an atomic or the marker is
 * outstanding it returns false, and schedules a retry. The QP must be locked.
 */
bool verbs_qp_admits_fence(struct verbs_qp *qp);

/*
 * Returns max_send_wr for a send depth. A split Write takes two entries. The marker takes one, and
 * on siw so does the empty Write of verbs_siw_wake_peer.
 */
static inline uint32_t verbs_send_slots(const struct verbs_device *device, uint32_t depth)
{
	return (device->splits_writes ? 2 * depth : depth) + 1 + verbs_is_siw(device);
}

struct verbs_qp {
	struct wv_qp base;
	struct ibv_qp *qp;
	uint32_t unsplit_sizes[OPCODE_WRITE + 1]; /* by opcode, most bytes per work request */
	LIST_ENTRY(verbs_qp) srq_qp_entry;
	LIST_HEAD(, verbs_attachment) groups; /* multicast groups; under the control lock */
	struct verbs_recheck retry_recheck;
	struct verbs_recheck failure_recheck;

	/* The QP's lock covers the remaining fields. */
	uint32_t silent_extras;	 /* extra CQEs of silent requests, yet to be polled */
	uint32_t trailing_reads; /* on siw, how many of the latest requests were Reads */
	uint32_t read_limit;
	struct rdma_cm_id *awaiting_ready; /* gets rdma_notify if data precedes RTU (CM-18) */
	bool holds_sends;		   /* sends wait for the first data or the grace timer */
	struct wv_request marker;	   /* an empty Write that confirms earlier silent sends */
	uint32_t marker_position;
	bool marker_posted;
	bool is_connected_manually; /* connected without rdma_cm; the peer may forbid Writes */
	bool silent_tail_is_final;  /* the marker was refused, so the device has flushed already */
	bool expects_failure;	    /* a request must fail, though the device will succeed */
	bool has_failure_recheck;   /* failure_recheck is set */
};

static inline bool verbs_ends_in_silent_request(const struct verbs_qp *qp)
{
	const struct wv_queue *sends = &qp->base.sends;

	return sends->completed != sends->issued &&
	       (wv_queue_request(sends, sends->issued - 1)->flags & REQUEST_SILENT);
}

enum wv_cause verbs_init_qp(struct wv_qp *base);
void verbs_destroy_qp(struct wv_qp *base);
void verbs_flush_qp(struct wv_qp *base);

/* Sets `awaiting_ready`, or clears it if `id` is NULL. */
void verbs_qp_await_ready(struct verbs_qp *qp, struct rdma_cm_id *id);

/* Returns whether every posted send has finished. The caller repeats the call until it has. */
bool verbs_qp_drain_sends(struct verbs_qp *qp);

/* Waits for the requests that name the binding to finish, for at most FLUSH_PATIENCE_NS. */
void verbs_await_binding(const struct wv_binding *binding);

/* Completes a receive that the QP took from its SRQ. The QP must be locked. */
void verbs_qp_complete_shared(struct verbs_qp *qp, const struct ibv_wc *completion);

/*
 * Writes the leading completions straight into the poll's array, for as long as they are plain
 * successes of `queue` in posting order. Returns how many it has consumed.
 */
int verbs_qp_complete_run(struct wv_queue *queue, const struct ibv_wc *completions, int count);
void verbs_qp_complete(struct wv_request *request, const struct ibv_wc *completion);
void verbs_qp_note_first_data(struct verbs_qp *qp);
void verbs_qp_watch_sends(struct verbs_qp *qp);
void verbs_qp_begin_failure(struct verbs_qp *qp);

static inline struct verbs_qp *to_verbs_qp(struct wv_qp *qp)
{
	return container_of(qp, struct verbs_qp, base);
}

#endif
