/* Shared receive queues. A receive that a message takes moves into the ring of that QP. */
#ifndef WV_CORE_OBJECTS_SRQ_H
#define WV_CORE_OBJECTS_SRQ_H

#include "wv/core/objects/qp.h"

struct wv_shared_receive {
	/* It waits for a message, or is free. While the device has it, it is in no list. */
	STAILQ_ENTRY(wv_shared_receive) entry;
	struct wv_srq *srq;
	struct wv_request request;
	struct wv_sge sges[];
};

struct wv_srq {
	struct wv_pd *pd; /* held */
	const HRESULT *statuses;
	uint32_t max_sges;
	bool reports_drained_qps;
	wv_refcount refs;
	LIST_ENTRY(wv_srq) entry; /* under the control lock */
	struct mutex modify_mutex;

	/* Covers all that follows. Taken after a QP's lock. */
	struct spinlock lock;
	uint32_t depth;
	uint32_t threshold;
	uint32_t posted;
	TAILQ_HEAD(, wv_qp) rnr_qps; /* that have found no receive, oldest first */
	bool has_drained_qp;	     /* of which no waiter has heard */
	STAILQ_HEAD(, wv_shared_receive) waiting;
	STAILQ_HEAD(, wv_shared_receive) free;
	uint8_t *pool; /* room for the device's greatest depth */
	uint32_t pool_used;
	struct ov_request_list waiters;
};

struct wv_srq_attr {
	uint32_t depth;
	uint32_t sges;
	uint32_t threshold;
	bool reports_drained_qps; /* WV-14 */
};

/* It gets at least one element. */
enum wv_cause wv_srq_create(struct wv_pd *pd, const struct wv_srq_attr *attr,
			    wv_status_table statuses, struct wv_srq **out);
struct wv_srq *wv_srq_get(struct wv_srq *srq);
void wv_srq_put(struct wv_srq *srq);

/* A depth of 0, or no threshold, leaves the value alone. */
enum wv_cause wv_srq_modify(struct wv_srq *srq, uint32_t depth, const uint32_t *threshold);
struct wv_srq_attr wv_srq_query(struct wv_srq *srq);
enum wv_cause wv_srq_post(struct wv_srq *srq, const struct wv_work *work);

/* Takes over the request, unless it fails. */
enum wv_cause wv_srq_notify(struct wv_srq *srq, struct ov_request *request);
void wv_srq_complete_waiters(struct wv_srq *srq, enum wv_cause cause);

/*
 * Under the control lock, which keeps the QP alive. The first takes the oldest QP that found no
 * receive, if there is one for it now. The second is for a QP that is about to be freed.
 */
struct wv_qp *wv_srq_take_rnr_qp(struct wv_srq *srq);
void wv_srq_forget(struct wv_srq *srq, struct wv_qp *qp);

/* For transports, with the QP locked. */

/* Moves the oldest receive to the QP. If there is none, the next post calls feed_srq. */
bool wv_srq_draw(struct wv_qp *qp);

/* Moves a receive that the device has used to its QP, or with no QP drops it. */
void wv_srq_hand_over(struct wv_shared_receive *receive, struct wv_qp *qp);

/* The QP has failed, and takes no more receives. It need not have an SRQ. */
void wv_srq_note_drained(struct wv_qp *qp);

#endif
