/* The software device's objects, and the operations that its two links, shm and tcp, implement. */
#ifndef WV_SOFT_COMMON_SOFT_H
#define WV_SOFT_COMMON_SOFT_H

#include "wv/core/loop/task.h"
#include "wv/core/loop/timer.h"
#include "wv/core/transport.h"
#include "wv/soft/common/key_table.h"

#include <sys/queue.h>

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

#endif
