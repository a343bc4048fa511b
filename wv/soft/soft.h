/* The software device: what its links share. */
#ifndef WV_SOFT_SOFT_H
#define WV_SOFT_SOFT_H

#include "wv/core/progress.h"
#include "wv/core/transport.h"
#include "wv/soft/keys.h"

struct soft_qp;

/* How a QP reaches its peer. All calls are made with the QP locked. */
struct soft_link_ops {
	wv_issue_fn *issue;
	/*
	 * Moves data both ways and completes requests. Returns whether anything moved. A poll,
	 * which will be repeated, need not be `thorough`.
	 */
	bool (*progress)(struct soft_qp *qp, bool thorough);
	/* Whether arrivals must wake the progress thread. Follow `true` with a thorough progress.
	 */
	void (*want_wakeups)(struct soft_qp *qp, bool wanted);
	/* The QP has failed, and takes no more data. */
	void (*failed)(struct soft_qp *qp);
};

struct soft_link {
	const struct soft_link_ops *ops;
};

struct soft_device {
	struct wv_device base;
	/* Under the control lock. The timer runs only while a QP is active. */
	LIST_HEAD(, soft_qp) active;
	struct wv_timer lease_timer;
};

struct soft_pd {
	struct wv_pd base;
	pthread_mutex_t mutex; /* over changes to both; taken before a QP's lock */
	LIST_HEAD(, soft_qp) qps;
	struct key_table keys;
};

struct soft_cq_member {
	LIST_ENTRY(soft_cq_member) entry;
	struct soft_qp *qp;
};

struct soft_cq {
	struct wv_cq base;
	/* The QPs that a poll drives. Changed under both the control lock and poll_lock. */
	LIST_HEAD(, soft_cq_member) active;
	uint32_t active_count;
};

struct soft_qp {
	struct wv_qp base;
	LIST_ENTRY(soft_qp) pd_entry;

	/* Under the QP's lock */
	struct soft_link *link;
	bool leased; /* the application's polls drive the link, and nothing else does */
	struct key_cache readable;
	struct key_cache writable;
	uint32_t placed; /* of the oldest receive */

	/* Since the lease timer last looked */
	atomic_bool polled;
	atomic_bool moved_data;

	/* Under the control lock */
	bool active;
	LIST_ENTRY(soft_qp) device_entry;
	struct soft_cq_member members[2];
};

static inline struct soft_qp *to_soft_qp(struct wv_qp *qp)
{
	return container_of(qp, struct soft_qp, base);
}

static inline struct soft_pd *to_soft_pd(struct wv_pd *pd)
{
	return container_of(pd, struct soft_pd, base);
}

/* lease.c: who drives a link. */

void soft_poll_cq(struct wv_cq *cq, struct wv_reader *reader);
void soft_arm_cq(struct wv_cq *cq);

/* These need the control lock. */
void soft_qp_attach(struct soft_qp *qp, struct soft_link *link);
void soft_qp_wake(struct soft_qp *qp);

/* Takes in what has already arrived, then lets go of the link. */
void soft_qp_detach(struct soft_qp *qp);

/* Data in and out of requests, with the QP locked. */

void soft_qp_fail(struct soft_qp *qp);

/* Fails the queue's oldest request, and with it the QP (DT-26). */
void soft_fail_request(struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));

/*
 * Reads part of the request that is being issued. On a bad key it returns false, and fails the
 * request if it is the oldest; if not, that happens when it is offered again.
 */
static hot_inline bool soft_gather(struct soft_qp *qp, const struct wv_request *request,
				   const struct wv_sge *sges, uint32_t offset, uint8_t *buffer,
				   uint32_t size)
{
	struct key_cache *keys = request->flags & REQUEST_INLINE ? NULL : &qp->readable;

	if (likely(sges_copy(keys, COPY_FROM_SGES, sges, offset, buffer, size)))
		return true;
	if (qp->base.sends.completed == qp->base.sends.issued)
		soft_fail_request(&qp->base.sends, CAUSE_LOCAL_PROTECTION);
	return false;
}

/*
 * Places the next part of a message that has `remaining` bytes to go, this part included.
 * Returns the cause for the sender's result.
 */
static inline enum wv_cause soft_receive(struct soft_qp *qp, uint8_t *data, uint32_t size,
					 uint32_t remaining, bool solicited)
{
	struct wv_queue *queue = &qp->base.receives;
	const uint32_t placed = qp->placed;

	if (unlikely(queue->completed == queue->posted))
		return CAUSE_PEER_HAS_NO_RECEIVE;
	if (unlikely(remaining > wv_queue_request(queue, queue->completed)->size - placed)) {
		soft_fail_request(queue, CAUSE_RECEIVE_TOO_SHORT);
		return CAUSE_PEER_RECEIVE_TOO_SHORT;
	}
	if (unlikely(!sges_copy(&qp->writable, COPY_TO_SGES, wv_queue_sges(queue, queue->completed),
				placed, data, size))) {
		soft_fail_request(queue, CAUSE_LOCAL_PROTECTION);
		return CAUSE_REMOTE_FAULT;
	}
	if (size == remaining)
		wv_queue_complete(queue, CAUSE_OK, placed + size, solicited);
	qp->placed = size == remaining ? 0 : placed + size;
	return CAUSE_OK;
}

#endif
