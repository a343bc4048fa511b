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
	NOTIFY_BATCH = 1 << 3, /* waits for request->count unread results */
};

/* Every result can trigger the Notify types of the first mask. The second adds NOTIFY_SOLICITED. */
#define NOTIFY_EACH_RESULT (NOTIFY_ANY | NOTIFY_BATCH)
#define NOTIFY_RESULTS (NOTIFY_EACH_RESULT | NOTIFY_SOLICITED)

/* A result has ND v2's layout, so that a poll writes straight into the application's array. */
struct __attribute__((may_alias)) wv_result {
	HRESULT status;
	uint32_t bytes;
	void *qp_context;
	void *context;
	uint32_t opcode;
	uint32_t posted_size; /* the request's length; padding in ND v2's struct */
};

enum wv_result_ext_flag {
	RESULT_EXT_PRESENT = 1 << 0,
	RESULT_EXT_IMMEDIATE = 1 << 1,
	RESULT_EXT_WRITTEN = 1 << 2, /* a Write with immediate data consumed the receive */
	RESULT_EXT_ROUTE_HEADER = 1 << 3,
};

/*
 * A result extension has the fields that few results need. It is passed separately, so that the
 * other results do not pay for it.
 */
struct wv_result_ext {
	uint32_t immediate; /* in network order */
	uint32_t vendor_code;
	uint32_t source_qp;
	uint16_t source_lid;
	uint16_t pkey_index;
	uint8_t service_level;
	uint8_t path_bits;
	uint8_t flags;
	uint8_t free_slots; /* wv_poll_room before the result was added, which gives its index */
};

/* A CQE is a result that waits in the CQ's ring. */
struct wv_cqe {
	struct wv_result result;
	/*
	 * Reading the CQE frees this queue's slots before `position`. It is NULL if the QP has been
	 * freed or reset.
	 */
	struct wv_queue *queue;
	uint32_t position;
	struct wv_result_ext ext;
	/*
	 * The CQ sets this to the distance back to the same queue's previous CQE, at most
	 * UINT32_MAX.
	 */
	uint32_t previous;
};

/* A poll context is the output of one poll. Results can go straight into it, past the CQ's ring. */
struct wv_poll_ctx {
	const struct wv_cq *cq;
	struct wv_result *next;
	struct wv_result *end;
	/*
	 * This is the next free entry of the output array of result extensions, or NULL to discard
	 * them. The array has one entry per result, and such a poll takes at most UINT8_MAX
	 * results.
	 */
	struct wv_result_ext *exts;
};

/* A CQ of up to this depth pins so little memory that its entries need not be used sparingly. */
#define WV_SHALLOW_CQ_DEPTH 256

struct wv_cq {
	struct wv_device *device; /* referenced */
	const HRESULT *statuses;
	wv_refcount refs;
	LIST_ENTRY(wv_cq) entry;

	/* The transport looks for results under this lock, which keeps the CQ's QPs alive. */
	struct spinlock poll_lock;
	/* The transport sets this to have poll_cq called even if the ring alone fills a poll. */
	atomic_bool wants_poll;

	struct sync_source source; /* makes progress for threads that wait on a Notify */
	/*
	 * This is the thread that polls the CQ while it waits, or NULL. A thread needs the sync
	 * lock to put itself here.
	 */
	_Atomic(const void *) spinner;

	/* This lock covers all fields that follow. The atomics are also read without it. */
	struct spinlock lock;
	atomic_uint unread;
	atomic_uint awaited; /* the enum wv_notify bits of the waiters */
	_Atomic(enum wv_cause) error;
	struct wv_cqe *ring;
	uint32_t depth;	   /* as promised to the program */
	uint32_t capacity; /* of the ring: the depth, rounded up to a power of two */
	uint32_t oldest;
	struct ov_request_list waiters;
	/*
	 * These count the results queued since the CQ's creation: up to now, up to the last
	 * notification, and up to the last solicited result.
	 */
	uint64_t queued;
	uint64_t notified;
	uint64_t solicited;
	/* These count the results that had been read when the present wait of each type began. */
	uint64_t read_before_any;
	uint64_t read_before_solicited;
};

/*
 * An affinity names the processors on which a program wants a CQ's interrupts. A group has 64
 * processors, as on Windows.
 */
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

/* Returns how many results the CQ can hold, which may be more than was asked for. */
uint32_t wv_cq_depth(struct wv_cq *cq);
uint32_t wv_cq_peek(struct wv_cq *cq);
void wv_cq_read(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);

/* Arms the CQ, and takes over the overlapped request unless it fails. */
enum wv_cause wv_cq_notify(struct wv_cq *cq, enum wv_notify type, struct ov_request *request);
void wv_cq_cancel(struct wv_cq *cq);

/* The following functions are for QPs and transports. */

/* Moves the transport's finished results into the ring. The control lock may be held. */
void wv_cq_collect(struct wv_cq *cq);

/* Queues a result, but wakes nobody until wv_cq_signal. */
void wv_cq_push(struct wv_cq *cq, const struct wv_cqe *entry, bool solicited);
void wv_cq_signal(struct wv_cq *cq);

/* Counts all queued results as solicited, for a device that does not say which ones were. */
void wv_cq_mark_solicited(struct wv_cq *cq);

/* Puts the CQ in error: present and future Notify requests complete with the cause (DT-23). */
void wv_cq_report_error(struct wv_cq *cq, enum wv_cause cause);

/* Clears the CQEs' pointers to a queue that is about to be freed or reset. */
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
		poll_ctx->exts++->free_slots = (uint8_t)wv_poll_room(poll_ctx);
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a CQ always has its ring */
	*poll_ctx->next = *result;
	/* Without the extension, the caller would take the Write's length for bytes received. */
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
	/*
	 * The acquire pairs with read_from_ring, so that its release of a queue's slots precedes
	 * any later result that bypasses the ring.
	 */
	return atomic_load_explicit(&cq->unread, memory_order_acquire);
}

#endif
