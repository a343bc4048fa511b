/* Shared receive queues. A receive that a message takes moves into the ring of that QP. */
#ifndef WV_CORE_OBJECTS_SRQ_H
#define WV_CORE_OBJECTS_SRQ_H

#include "wv/core/objects/mr.h"
#include "wv/core/objects/qp.h"

struct wv_shared_receive {
	/*
	 * A receive is in the SRQ's `waiting` or `free` list, or in none while the device has it.
	 */
	STAILQ_ENTRY(wv_shared_receive) entry;
	struct wv_srq *srq;
	struct wv_request request;
	struct wv_sge sges[];
};

struct wv_srq {
	struct wv_pd *pd; /* referenced */
	const HRESULT *statuses;
	uint32_t max_sges;
	bool reports_drained_qps;
	wv_refcount refs;
	LIST_ENTRY(wv_srq) entry; /* under the control lock */
	struct mutex modify_mutex;

	/* This lock covers all fields that follow. It is taken after a QP's lock. */
	struct spinlock lock;
	uint32_t depth;
	uint32_t threshold;
	uint32_t posted;
	TAILQ_HEAD(, wv_qp) rnr_qps; /* QPs that wait for a receive, oldest first */
	bool has_drained_qp;	     /* a QP has failed, and no Notify has reported that yet */
	STAILQ_HEAD(, wv_shared_receive) waiting;
	STAILQ_HEAD(, wv_shared_receive) free;
	uint8_t *pool; /* sized for the device's greatest SRQ depth */
	uint32_t pool_used;
	struct ov_request_list waiters;
};

struct wv_srq_attr {
	uint32_t depth;
	uint32_t sges;
	uint32_t threshold;
	bool reports_drained_qps; /* Notify also completes when a QP has failed (WV-14) */
};

/* The SRQ allows at least one SGE per receive, even if attr->sges is 0. */
enum wv_cause wv_srq_create(struct wv_pd *pd, const struct wv_srq_attr *attr,
			    wv_status_table statuses, struct wv_srq **out);
struct wv_srq *wv_srq_get(struct wv_srq *srq);
void wv_srq_put(struct wv_srq *srq);

/* A depth of 0, or a NULL threshold, leaves that value unchanged. */
enum wv_cause wv_srq_modify(struct wv_srq *srq, uint32_t depth, const uint32_t *threshold);
struct wv_srq_attr wv_srq_query(struct wv_srq *srq);
enum wv_cause wv_srq_post(struct wv_srq *srq, const struct wv_work *work);

/* Arms the SRQ, and takes over the overlapped request unless it fails. */
enum wv_cause wv_srq_notify(struct wv_srq *srq, struct ov_request *request);
void wv_srq_complete_waiters(struct wv_srq *srq, enum wv_cause cause);

/*
 * These two need the control lock, which keeps the QP alive. The first takes the QP that has waited
 * longest for a receive, if the SRQ has one now. The second is for a QP that is about to be freed.
 */
struct wv_qp *wv_srq_take_rnr_qp(struct wv_srq *srq);
void wv_srq_forget(struct wv_srq *srq, struct wv_qp *qp);

/* Transports call the following functions with the QP locked. */

/*
 * Moves the oldest receive to the QP. If there is none it returns false, and the next post calls
 * the transport's feed_srq.
 */
bool wv_srq_take_receive(struct wv_qp *qp);

/* Moves a receive that the device has used to its QP, or drops it if `qp` is NULL. */
void wv_srq_hand_over(struct wv_shared_receive *receive, struct wv_qp *qp);

/* Tells the QP's SRQ, if it has one, that the QP has failed and takes no more receives. */
void wv_srq_note_drained(struct wv_qp *qp);

#endif
