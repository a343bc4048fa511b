/* Completion queues: the results that wait to be read, and the requests that wait for them. */
#ifndef WV_CORE_OBJECTS_CQ_H
#define WV_CORE_OBJECTS_CQ_H

#include "compat/object/overlapped.h"
#include "compat/util/spinlock.h"
#include "wv/core/common/refcount.h"
#include "wv/core/objects/device.h"

struct wv_queue;

enum wv_notify {
	NOTIFY_ERRORS = 1 << 0,
	NOTIFY_SOLICITED = 1 << 1,
	NOTIFY_ANY = 1 << 2,
	NOTIFY_BATCH = 1 << 3, /* for as many unread results as the request's `count` */
};

/* The waiters that any result may concern, and that some result may. */
#define NOTIFY_EACH_RESULT (NOTIFY_ANY | NOTIFY_BATCH)
#define NOTIFY_RESULTS (NOTIFY_EACH_RESULT | NOTIFY_SOLICITED)

/* Laid out as ND v2's own, so that a poll writes straight into the application's array. */
struct __attribute__((may_alias)) wv_result {
	HRESULT status;
	uint32_t bytes;
	void *qp_context;
	void *context;
	uint32_t opcode;
	uint32_t posted_size; /* in what is padding to ND v2 */
};

enum wv_result_ext_flag {
	RESULT_EXT_PRESENT = 1 << 0,
	RESULT_EXT_IMMEDIATE = 1 << 1,
	RESULT_EXT_WRITTEN = 1 << 2, /* a Write used the receive */
	RESULT_EXT_ROUTE_HEADER = 1 << 3,
};

/* What few results have. It travels apart, so that the others do not pay for it. */
struct wv_result_ext {
	uint32_t immediate; /* in network order */
	uint32_t vendor_code;
	uint32_t source_qp;
	uint16_t source_lid;
	uint16_t pkey_index;
	uint8_t service_level;
	uint8_t path_bits;
	uint8_t flags;
	uint8_t room; /* that the reader had for the result, which tells its place */
};

/* A result that waits in the CQ's ring. */
struct wv_cqe {
	struct wv_result result;
	/* Reading it frees this queue's slots up to `position`. NULL if the QP is gone. */
	struct wv_queue *queue;
	uint32_t position;
	struct wv_result_ext ext;
	/* The CQ sets this: how many results ago the queue had its previous one, or UINT32_MAX. */
	uint32_t previous;
};

/* A poll in progress. Results can go straight into it, past the CQ's ring. */
struct wv_poll_ctx {
	const struct wv_cq *cq;
	struct wv_result *next;
	struct wv_result *end;
	/* The next free one, with room for one a result, and at most UINT8_MAX. NULL drops them. */
	struct wv_result_ext *exts;
};

/* A CQ of no more than this pins so little that no entry needs to be saved. */
#define WV_SHALLOW_CQ_DEPTH 256

struct wv_cq {
	struct wv_device *device; /* held */
	const HRESULT *statuses;
	wv_refcount refs;
	LIST_ENTRY(wv_cq) entry;

	/* Held while the transport looks for results. A QP cannot vanish under it. */
	struct spinlock poll_lock;
	/* The transport wants to hear of the next poll, even if the ring alone satisfies it. */
	atomic_bool wants_poll;

	struct sync_source source; /* of its Notify requests */
	/* This thread polls it while it waits. The sync lock is needed to become that thread. */
	_Atomic(const void *) spinner;

	/* Covers all that follows. The atomics are also read without it. */
	struct spinlock lock;
	atomic_uint unread;
	atomic_uint awaited; /* the enum wv_notify bits of the waiters */
	_Atomic(enum wv_cause) fault;
	struct wv_cqe *ring;
	uint32_t depth;	   /* that the program is promised */
	uint32_t capacity; /* of the ring: the depth, rounded up to a power of two */
	uint32_t oldest;
	struct ov_request_list waiters;
	/* Results counted since creation, up to: now, the last notification, the last solicited. */
	uint64_t queued;
	uint64_t notified;
	uint64_t solicited;
};

/* The processors on which a program wants a CQ's interrupts. A group has 64, as on Windows. */
struct wv_affinity {
	uint16_t group;
	uint64_t processors;
};

#define WV_ANY_PROCESSOR ((struct wv_affinity){ 0, 0 })

enum wv_cause wv_cq_create(struct wv_device *device, uint32_t depth, struct wv_affinity affinity,
			   wv_status_table statuses, struct wv_cq **out);
struct wv_cq *wv_cq_get(struct wv_cq *cq);
void wv_cq_put(struct wv_cq *cq);

enum wv_cause wv_cq_resize(struct wv_cq *cq, uint32_t depth);

/* How many results it holds, which may be more than was asked for. */
uint32_t wv_cq_depth(struct wv_cq *cq);
uint32_t wv_cq_peek(struct wv_cq *cq);
void wv_cq_read(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);

/* Takes over the request, unless it fails. */
enum wv_cause wv_cq_notify(struct wv_cq *cq, enum wv_notify type, struct ov_request *request);
void wv_cq_cancel(struct wv_cq *cq);

/* For QPs and transports. */

/* Moves what the transport has finished into the ring. The control lock may be held. */
void wv_cq_collect(struct wv_cq *cq);

/* Queues a result, but wakes nobody until wv_cq_signal. */
void wv_cq_push(struct wv_cq *cq, const struct wv_cqe *entry, bool solicited);
void wv_cq_signal(struct wv_cq *cq);

/* For a device that does not say which results were solicited: counts all that are queued. */
void wv_cq_mark_solicited(struct wv_cq *cq);

/* Kills the CQ: present and future Notify requests complete with the cause (DT-23). */
void wv_cq_report_fault(struct wv_cq *cq, enum wv_cause cause);

/* Cuts unread results loose from a queue that is about to be freed. */
void wv_cq_forget(struct wv_cq *cq, struct wv_queue *queue);

static inline uint32_t wv_poll_room(const struct wv_poll_ctx *poll_ctx)
{
	return (uint32_t)(poll_ctx->end - poll_ctx->next);
}

static inline uint32_t wv_cq_poll(struct wv_cq *cq, struct wv_result *results, uint32_t capacity)
{
	struct wv_poll_ctx poll_ctx = { cq, results, results + capacity, NULL };

	wv_cq_read(cq, &poll_ctx);
	return (uint32_t)(poll_ctx.next - results);
}

static hot_inline void wv_poll_add(struct wv_poll_ctx *poll_ctx, const struct wv_result *result,
				   const struct wv_result_ext *ext)
{
	if (ext && unlikely(ext->flags) && poll_ctx->exts) {
		*poll_ctx->exts = *ext;
		poll_ctx->exts++->room = (uint8_t)wv_poll_room(poll_ctx);
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a CQ always has its ring */
	*poll_ctx->next = *result;
	/* A reader that cannot learn of the Write would take its length for the receive's. */
	if (ext && unlikely(ext->flags & RESULT_EXT_WRITTEN) && !poll_ctx->exts)
		poll_ctx->next->bytes = 0;
	poll_ctx->next++;
}

static inline uint32_t wv_cq_awaited(const struct wv_cq *cq)
{
	return atomic_load_explicit(&cq->awaited, memory_order_relaxed);
}

static inline uint32_t wv_cq_unread(const struct wv_cq *cq)
{
	/* Pairs with take(): a reader's release of slots precedes any later direct delivery. */
	return atomic_load_explicit(&cq->unread, memory_order_acquire);
}

#endif
