/* The software device: what its links share. */
#ifndef WV_SOFT_COMMON_SOFT_H
#define WV_SOFT_COMMON_SOFT_H

#include "compat/debug/trace.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"
#include "wv/soft/common/key_table.h"
#include "wv/soft/common/payload.h"

#define SOFT_MAX_READS 128U

/*
 * How long requests to a peer that has failed wait before they fail. A card's retries take longer
 * than the disconnect that usually follows, and programs count on seeing them flushed instead.
 */
#define SOFT_PEER_GONE_MS 200

#define SOFT_POLL_TIMEOUT_US 4000U

/* See polls_with_rma_wakeups. A wrong guess costs a lease at most once in this many polls. */
#define SOFT_POLLS_WITH_RMA_WAKEUPS 32768

struct soft_qp;

/* How a QP reaches its peer. All calls are made with the QP locked. */
struct soft_link_ops {
	wv_issue_fn *issue;
	/*
	 * Moves data both ways and completes requests. Returns whether anything moved. A poll,
	 * which will be repeated, need not be `thorough`.
	 */
	bool (*progress)(struct soft_qp *qp, bool drains);
	/* Whether arrivals must wake the progress thread. Follow `true` with a thorough progress.
	 */
	void (*want_wakeups)(struct soft_qp *qp, bool wanted);
	/* The QP has failed, and takes no more data. */
	void (*failed)(struct soft_qp *qp);
	/* A lease ends between one and two of these periods after the last poll. */
	uint32_t poll_timeout_us;

	/* The rest are optional. */

	wv_post_fn *post_fast;

	/* A Notify is pending: this wakes a peer that has stopped polling, and owes an answer. */
	void (*wake_absent_peer)(struct soft_qp *qp);

	/* Those that end the peer's access never wait for it: see wv_qp_withhold. */

	/* The QP is about to fail, so the peer must stop using its keys and its requests' memory.
	 */
	void (*end_peer_access)(struct soft_qp *qp);
	/* The key is gone. Returns whether the peer may still be copying for requests with others.
	 */
	bool (*revoke)(struct soft_qp *qp, uint32_t key);
	/* With the control lock too: nothing polls the link any more. */
	void (*on_idle)(struct soft_qp *qp);
	/* The last call, which ends all of the peer's access. */
	void (*detach)(struct soft_qp *qp);
};

struct soft_link {
	const struct soft_link_ops *ops;
	/* The link sets this when it has moved a Write or a Read along. */
	bool served_one_sided;
	/* For this many more polls, a Write or a Read wakes the event loop even under a lease.
	 */
	uint32_t polls_with_rma_wakeups;
};

struct soft_device {
	struct wv_device base;
	/* Under the control lock. The timer runs only while a QP is active. */
	LIST_HEAD(, soft_qp) active;
	struct wv_timer poll_timer;
	uint32_t poll_timeout_us; /* that the timer is running for */
};

struct soft_pd {
	struct wv_pd base;
	struct mutex mutex; /* over changes to the keys; taken before a QP's lock */
	struct key_table keys;
};

struct soft_cq_member {
	LIST_ENTRY(soft_cq_member) entry;
	struct soft_qp *qp;
};

struct soft_cq {
	struct wv_cq base;
	/* The QPs that a poll drives. Changed under both the control lock and poll_lock. */
	LIST_HEAD(, soft_cq_member) members;
	uint32_t linked_count; /* members or not; under the control lock */
};

enum key_use {
	KEYS_LOCAL_READ,
	KEYS_LOCAL_WRITE,
	KEYS_REMOTE_READ,
	KEYS_REMOTE_WRITE,
	KEYS_REMOTE_ATOMIC,
	KEY_USES
};

struct soft_qp {
	struct wv_qp base;

	/* Under the QP's lock */
	struct soft_link *link;
	bool in_poll_mode; /* the application's polls drive the link, and nothing else does */
	uint32_t inactive_polls;
	uint32_t received; /* bytes of the oldest receive */
	uint32_t read;	   /* and of the oldest Read */
	struct key_cache keys[KEY_USES];
	struct key_user key_user;
	_Atomic uint64_t rnr_deadline; /* when a message stops waiting for a receive; 0 if none */

	/* Since the lease timer last looked */
	atomic_bool polled;
	atomic_bool moved_data;

	/* Under the control lock */
	uint32_t number;
	atomic_bool active; /* The lease timer looks at it. Polls read this without the lock. */
	bool is_member;
	uint32_t idle_us;
	struct wv_task activation;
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

static inline struct soft_device *to_soft_device(struct wv_device *device)
{
	return container_of(device, struct soft_device, base);
}

/* "ndsoft", where a card has its GUID. */
#define SOFT_DEVICE_ID UINT64_C(0x6e64736f6674)
#define SOFT_PORT 1
#define SOFT_PKEY 0xffff

/* attributes.c: what the device says of itself. */

enum wv_cause soft_query_device(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes);
enum wv_cause soft_query_port(struct wv_device *device, uint8_t port,
			      WV_PORT_ATTRIBUTES *attributes);
enum wv_cause soft_query_gid(struct wv_device *device, uint8_t port, uint32_t index, WV_GID *gid);
enum wv_cause soft_query_pkey(struct wv_device *device, uint8_t port, uint16_t index, NET16 *pkey);
enum wv_cause soft_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes);

/* memory.c: the keys of a PD. */

enum wv_cause soft_init_pd(struct wv_pd *base);
void soft_destroy_pd(struct wv_pd *base);
enum wv_cause soft_register_region(struct wv_region *region);
void soft_deregister_region(struct wv_region *region);
enum wv_cause soft_open_window(struct wv_binding *binding);
void soft_close_window(struct wv_binding *binding);

/* With its QP locked: the window's key stops working, ahead of soft_close_window. */
void soft_disable_window(const struct wv_binding *binding);

/* qp.c: the transport's entries for a QP. */

enum wv_cause soft_init_qp(struct wv_qp *base);
void soft_destroy_qp(struct wv_qp *base);
void soft_fail_qp(struct wv_qp *base);
void soft_flush_qp(struct wv_qp *base);
enum wv_cause soft_move_qp(struct wv_qp *qp, WV_QP_STATE from, const WV_QP_ATTRIBUTES *attributes,
			   uint32_t options);
enum wv_cause soft_reset_qp(struct wv_qp *base);

/* lease.c: who drives a link. */

void soft_poll_cq(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);
void soft_arm_cq(struct wv_cq *cq);
void soft_arm_srq(struct wv_srq *srq);
void soft_feed_srq(struct wv_srq *srq);

static inline bool soft_has_sleepers(const struct wv_qp *qp)
{
	return (wv_cq_awaited(qp->sends.cq) | wv_cq_awaited(qp->receives.cq)) & NOTIFY_RESULTS;
}

/* These need the control lock. */
void soft_qp_attach(struct soft_qp *qp, struct soft_link *link);
void soft_qp_wake(struct soft_qp *qp);

/* Takes in what has already arrived, then lets go of the link. */
void soft_qp_detach(struct soft_qp *qp);

/* Data in and out of requests, with the QP locked. */

void soft_qp_fail(struct soft_qp *qp);

/* Fails the queue's oldest request, and with it the QP (DT-26). */
void soft_fail_request(struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));

static inline bool soft_is_oldest(const struct soft_qp *qp)
{
	return qp->base.sends.completed == qp->base.sends.issued;
}

/* A request that is not yet the oldest fails when it is offered again. */
static inline bool soft_fail_in_order(struct soft_qp *qp, enum wv_cause cause)
{
	if (soft_is_oldest(qp))
		soft_fail_request(&qp->base.sends, cause);
	/* Or the log would give it for whatever fails next. */
	trace_take_reason(NULL);
	return false;
}

/* The window has changed already, so the request only keeps its place among the results. */
static inline bool soft_issue_for_window(struct soft_qp *qp, const struct wv_request *request)
{
	if (request->flags & REQUEST_NOT_BOUND)
		return soft_fail_in_order(qp, CAUSE_WINDOW_NOT_BOUND);
	if (wv_qp_operand(&qp->base, request)->binding)
		return false;
	if (soft_is_oldest(qp))
		wv_queue_complete(&qp->base.sends, CAUSE_OK, 0, false);
	return true;
}

/*
 * Copies the next part of a message, which has `remaining` bytes to go, this part included, into
 * the queue's oldest request. `offset` bytes came before.
 */
static inline enum wv_cause soft_copy_in(struct soft_qp *qp, const struct wv_queue *queue,
					 uint32_t offset, uint8_t *data, uint32_t size,
					 uint32_t remaining)
{
	if (unlikely(remaining > wv_queue_request(queue, queue->completed)->size - offset))
		return CAUSE_RECEIVE_TOO_SHORT;
	return sges_copy(&qp->keys[KEYS_LOCAL_WRITE], COPY_TO_SGES,
			 wv_queue_sges(queue, queue->completed), offset, data, size)
		       ? CAUSE_OK
		       : CAUSE_LOCAL_PROTECTION;
}

/* target.c: what a peer's requests do here, whichever link brings them. With the QP locked. */

enum soft_readiness {
	SOFT_READY,
	SOFT_WAIT, /* the link's progress is called again when that may have changed */
	SOFT_NO_RECEIVE,
};

/* For a QP that has no receive: draws one from its SRQ, or waits out its RNR timeout. */
enum soft_readiness soft_await_receive(struct soft_qp *qp);

static inline enum soft_readiness soft_find_receive(struct soft_qp *qp)
{
	return likely(qp->base.receives.completed != qp->base.receives.posted)
		       ? SOFT_READY
		       : soft_await_receive(qp);
}

/* What a message brings beside its data. */
struct soft_message_attr {
	bool is_solicited;
	bool is_write; /* with immediate data */
	bool has_immediate;
	bool invalidates;
	uint32_t immediate; /* in network order */
	uint32_t key;
};

/* Completes the oldest receive, unless the message names a window that is not open (DT-47). */
enum wv_cause soft_finish_receive(struct soft_qp *qp, uint32_t size,
				  const struct soft_message_attr *attr);

/* CAUSE_REMOTE_ACCESS for a key that does not allow it, CAUSE_INVALID_PARAMETER if misaligned. */
enum wv_cause soft_do_atomic(struct soft_qp *qp, enum wv_opcode opcode,
			     const union wv_operand *operand, uint64_t *original);

#endif
