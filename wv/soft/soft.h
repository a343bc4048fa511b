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

enum key_use {
	KEYS_LOCAL_READ,
	KEYS_LOCAL_WRITE,
	KEYS_REMOTE_READ,
	KEYS_REMOTE_WRITE,
	KEY_USES
};

struct soft_qp {
	struct wv_qp base;
	LIST_ENTRY(soft_qp) pd_entry;

	/* Under the QP's lock */
	struct soft_link *link;
	bool leased;	   /* the application's polls drive the link, and nothing else does */
	uint32_t received; /* bytes of the oldest receive */
	uint32_t read;	   /* and of the oldest Read */
	struct key_cache keys[KEY_USES];
	atomic_bool is_starving; /* a message waits for its SRQ */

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

/* memory.c: the keys of a PD. */

enum wv_cause soft_init_pd(struct wv_pd *base);
void soft_destroy_pd(struct wv_pd *base);
enum wv_cause soft_init_qp(struct wv_qp *base);
void soft_destroy_qp(struct wv_qp *base);
enum wv_cause soft_register_region(struct wv_region *region);
void soft_deregister_region(struct wv_region *region);
enum wv_cause soft_open_window(struct wv_binding *binding);
void soft_close_window(struct wv_binding *binding);

/* lease.c: who drives a link. */

void soft_poll_cq(struct wv_cq *cq, struct wv_reader *reader);
void soft_arm_cq(struct wv_cq *cq);
void soft_arm_srq(struct wv_srq *srq);
void soft_feed_srq(struct wv_srq *srq);

/* These need the control lock. */
void soft_qp_attach(struct soft_qp *qp, struct soft_link *link);
void soft_qp_wake(struct soft_qp *qp);

/* Takes in what has already arrived, then lets go of the link. */
void soft_qp_detach(struct soft_qp *qp);

/* Data in and out of requests, with the QP locked. */

void soft_qp_fail(struct soft_qp *qp);

/* Fails the queue's oldest request, and with it the QP (DT-26). */
void soft_fail_request(struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));

/* Gives a QP that has no receive one from its SRQ, if it can. */
bool soft_draw_receive(struct soft_qp *qp);

/*
 * Places the next part of a message, which has `remaining` bytes to go, this part included, in the
 * queue's oldest request. *placed counts the bytes before. The last part completes the request.
 */
static inline enum wv_cause soft_place(struct soft_qp *qp, struct wv_queue *queue, uint32_t *placed,
				       uint8_t *data, uint32_t size, uint32_t remaining,
				       bool solicited)
{
	const uint32_t offset = *placed;

	if (unlikely(remaining > wv_queue_request(queue, queue->completed)->size - offset))
		return CAUSE_RECEIVE_TOO_SHORT;
	if (unlikely(!sges_copy(&qp->keys[KEYS_LOCAL_WRITE], COPY_TO_SGES,
				wv_queue_sges(queue, queue->completed), offset, data, size)))
		return CAUSE_LOCAL_PROTECTION;
	if (size == remaining)
		wv_queue_complete(queue, CAUSE_OK, offset + size, solicited);
	*placed = size == remaining ? 0 : offset + size;
	return CAUSE_OK;
}

/* memcpy stores in any order, and programs spin on the last byte (DT-17). */
static inline void soft_write(uint8_t *to, const uint8_t *data, uint32_t size)
{
	if (!size)
		return;
	memcpy(to, data, size - 1);
	__atomic_store_n(&to[size - 1], data[size - 1], __ATOMIC_RELEASE);
}

#endif
