/* The software device's objects, and the functions that its two links, shm and tcp, share. */
#ifndef WV_SOFT_COMMON_SOFT_H
#define WV_SOFT_COMMON_SOFT_H

#include "compat/debug/trace.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"
#include "wv/soft/common/key_table.h"
#include "wv/soft/common/payload.h"

#define SOFT_MAX_READS 128U

/*
 * Requests to a peer that has failed wait this long before they fail. A card's retries take longer
 * than the disconnect that usually follows, so programs count on seeing such requests flushed.
 */
#define SOFT_PEER_GONE_MS 200

#define SOFT_POLL_TIMEOUT_US 4000U

/*
 * This is the starting value of soft_link.polls_with_rma_wakeups. A Write or a Read that nobody
 * polls for thus waits for the poll timer at most once in this many polls.
 */
#define SOFT_POLLS_WITH_RMA_WAKEUPS 32768

struct soft_qp;

/* A link implements these operations, which carry a QP's data. All run with the QP locked. */
struct soft_link_ops {
	wv_issue_fn *issue;
	/*
	 * Moves data both ways and completes requests. Returns whether anything moved. Unless
	 * `drains` is set it may leave work undone, which suits a poll that will be repeated.
	 */
	bool (*progress)(struct soft_qp *qp, bool drains);
	/*
	 * Sets whether arrivals must wake the progress thread. After passing true, the caller must
	 * call `progress` with `drains` set.
	 */
	void (*want_wakeups)(struct soft_qp *qp, bool wanted);
	/* Tells the link that the QP is in error, and takes no more data. */
	void (*failed)(struct soft_qp *qp);
	/* Poll mode ends between one and two of these periods after the last poll. */
	uint32_t poll_timeout_us;

	/* The rest are optional. */

	wv_post_fn *post_fast;

	/*
	 * Runs while a Notify is pending, to wake a peer that owes an answer but has stopped
	 * polling.
	 */
	void (*wake_absent_peer)(struct soft_qp *qp);

	/* The operations that end the peer's access never wait for the peer: see wv_qp_withhold. */

	/*
	 * Stops the peer from using the QP's keys and the memory of its requests, since the QP is
	 * about to fail.
	 */
	void (*end_peer_access)(struct soft_qp *qp);
	/*
	 * Ends the peer's use of a key that has been removed. Returns whether the peer may still be
	 * copying for requests that use other keys.
	 */
	bool (*revoke)(struct soft_qp *qp, uint32_t key);
	/* Tells the link that nothing polls it any more. The control lock is held too. */
	void (*on_idle)(struct soft_qp *qp);
	/* Ends all of the peer's access. This is the last call that the link gets. */
	void (*detach)(struct soft_qp *qp);
};

struct soft_link {
	const struct soft_link_ops *ops;
	/* The link sets this when it has moved a Write or a Read along. */
	bool served_rma;
	/* For this many more polls, a Write or a Read wakes the event loop even in poll mode. */
	uint32_t polls_with_rma_wakeups;
};

struct soft_device {
	struct wv_device base;
	/* These are under the control lock. The poll timer runs only while a QP is active. */
	LIST_HEAD(, soft_qp) active;
	struct wv_timer poll_timer;
	uint32_t poll_timeout_us; /* the period that poll_timer is running for */
};

struct soft_pd {
	struct wv_pd base;
	struct mutex mutex; /* covers changes to `keys`; taken before a QP's lock */
	struct key_table keys;
};

struct soft_cq_member {
	LIST_ENTRY(soft_cq_member) entry;
	struct soft_qp *qp;
};

struct soft_cq {
	struct wv_cq base;
	/* A poll drives these QPs. Changing the list takes both the control lock and poll_lock. */
	LIST_HEAD(, soft_cq_member) members;
	uint32_t linked_count; /* QPs with a link, members or not; under the control lock */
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

	/* These are under the QP's lock. */
	struct soft_link *link;
	bool in_poll_mode; /* the program's polls drive the link, and nothing else does */
	uint32_t inactive_polls;
	uint32_t received; /* bytes placed so far in the oldest receive */
	uint32_t read;	   /* bytes placed so far for the oldest Read */
	struct key_cache keys[KEY_USES];
	struct key_user key_user;
	_Atomic uint64_t rnr_deadline; /* when a message stops waiting for a receive; 0 if none */

	/* These record what has happened since the poll timer last checked the QP. */
	atomic_bool polled;
	atomic_bool moved_data;

	/* These are under the control lock. */
	uint32_t number;
	atomic_bool active; /* checked by the poll timer; polls read this without the lock */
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

/* The id spells "ndsoft" in ASCII, and takes the place of a card's GUID. */
#define SOFT_DEVICE_ID UINT64_C(0x6e64736f6674)
#define SOFT_PORT 1
#define SOFT_PKEY 0xffff

/* attributes.c answers queries about the device, its port and its QPs. */

enum wv_cause soft_query_device(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes);
enum wv_cause soft_query_port(struct wv_device *device, uint8_t port,
			      WV_PORT_ATTRIBUTES *attributes);
enum wv_cause soft_query_gid(struct wv_device *device, uint8_t port, uint32_t index, WV_GID *gid);
enum wv_cause soft_query_pkey(struct wv_device *device, uint8_t port, uint16_t index, NET16 *pkey);
enum wv_cause soft_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes);

/* mr.c keeps the keys of a PD's regions and windows. */

enum wv_cause soft_init_pd(struct wv_pd *base);
void soft_destroy_pd(struct wv_pd *base);
enum wv_cause soft_register_region(struct wv_region *region);
void soft_deregister_region(struct wv_region *region);
enum wv_cause soft_open_window(struct wv_binding *binding);
void soft_close_window(struct wv_binding *binding);

/* Makes the window's key stop working, ahead of soft_close_window. Its QP must be locked. */
void soft_disable_window(const struct wv_binding *binding);

/* qp.c has the transport's entries for a QP. */

enum wv_cause soft_init_qp(struct wv_qp *base);
void soft_destroy_qp(struct wv_qp *base);
void soft_fail_qp(struct wv_qp *base);
void soft_flush_qp(struct wv_qp *base);
enum wv_cause soft_modify_qp(struct wv_qp *qp, WV_QP_STATE from, const WV_QP_ATTRIBUTES *attributes,
			     uint32_t options);
enum wv_cause soft_reset_qp(struct wv_qp *base);

/* poll.c decides whether the program's polls or the event loop drive a link. */

void soft_poll_cq(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);
void soft_arm_cq(struct wv_cq *cq);
void soft_arm_srq(struct wv_srq *srq);
void soft_feed_srq(struct wv_srq *srq);

static inline bool soft_has_pending_notify(const struct wv_qp *qp)
{
	return (wv_cq_awaited(qp->sends.cq) | wv_cq_awaited(qp->receives.cq)) & NOTIFY_RESULTS;
}

/* These need the control lock. */
void soft_qp_attach(struct soft_qp *qp, struct soft_link *link);
void soft_qp_wake(struct soft_qp *qp);

/* Takes in what has already arrived, and then parts the QP from its link. */
void soft_qp_detach(struct soft_qp *qp);

/* The following functions fail requests or copy their data. The QP must be locked. */

void soft_qp_fail(struct soft_qp *qp);

/* Fails the queue's oldest request, and with it the QP (DT-26). */
void soft_fail_request(struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));

static inline bool soft_is_oldest(const struct soft_qp *qp)
{
	return qp->base.sends.completed == qp->base.sends.issued;
}

/*
 * Fails the request being issued if it is the oldest. Otherwise the request stays queued, and fails
 * when it is issued again. Always returns false.
 */
static inline bool soft_fail_in_order(struct soft_qp *qp, enum wv_cause cause)
{
	if (soft_is_oldest(qp))
		soft_fail_request(&qp->base.sends, cause);
	/* Clear this thread's saved reason, or it is logged with the next, unrelated failure. */
	trace_take_reason(NULL);
	return false;
}

/*
 * Issues a Bind or an Invalidate. The window has changed already, so the request only keeps its
 * place among the results.
 */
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

/* responder.c carries out a peer's requests, whichever link brings them. The QP must be locked. */

enum soft_readiness {
	SOFT_READY,
	SOFT_WAIT, /* the link's progress is called again when that may have changed */
	SOFT_NO_RECEIVE,
};

/*
 * Handles a message for which the QP has no receive: draws one from the SRQ, or has the message
 * wait until the RNR timeout is over.
 */
enum soft_readiness soft_await_receive(struct soft_qp *qp);

static inline enum soft_readiness soft_find_receive(struct soft_qp *qp)
{
	return likely(qp->base.receives.completed != qp->base.receives.posted)
		       ? SOFT_READY
		       : soft_await_receive(qp);
}

/* A message carries these attributes beside its data. */
struct soft_message_attr {
	bool is_solicited;
	bool is_write; /* a Write with immediate data, rather than a Send */
	bool has_immediate;
	bool invalidates;
	uint32_t immediate; /* in network order */
	uint32_t key;
};

/* Completes the oldest receive, unless the message names a window that is not open (DT-47). */
enum wv_cause soft_finish_receive(struct soft_qp *qp, uint32_t size,
				  const struct soft_message_attr *attr);

/*
 * Carries out a peer's atomic operation. Returns CAUSE_REMOTE_ACCESS if the key does not allow it,
 * and CAUSE_INVALID_PARAMETER if the address is misaligned.
 */
enum wv_cause soft_do_atomic(struct soft_qp *qp, enum wv_opcode opcode,
			     const union wv_operand *operand, uint64_t *original);

#endif
