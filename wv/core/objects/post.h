/*
 * Posting to a QP. Nearly all requests have one SGE and nothing in their way. Those go from the API
 * layer straight to the queue's fast path, `post_fast`, with their arguments still in registers.
 */
#ifndef WV_CORE_OBJECTS_POST_H
#define WV_CORE_OBJECTS_POST_H

#include "wv/core/objects/qp.h"

/* Posts a request of any kind. It also checks what atomics and datagrams need. */
enum wv_cause wv_qp_post(struct wv_qp *qp, const struct wv_work *work);

/*
 * Packs an opcode and its flags into one argument. A fast path gets only a Receive, Send, Read or
 * Write, with none of REQUEST_IMM_OR_INV.
 */
static inline uint32_t wv_opcode_flags(enum wv_opcode opcode, uint32_t flags)
{
	return (uint32_t)opcode << 8 | flags;
}

/* This is the default post_fast. A transport's fast path passes it whatever it cannot handle. */
wv_post_fn wv_post_general;

/* This is the fast path for receives that wait in the core. */
wv_post_fn wv_post_receive_fast;

/* Takes the QP's lock when it is not biased to this thread, and then calls post_fast. */
wv_post_fn wv_post_contended;

static hot_inline HRESULT wv_qp_post_one(struct wv_qp *qp, void *context, const struct wv_sge *sge,
					 enum wv_opcode opcode, uint32_t flags, uint64_t address,
					 uint32_t key)
{
	const struct wv_queue *queue = opcode == OPCODE_RECEIVE ? &qp->receives : &qp->sends;

	if (unlikely(!spin_lock_biased(&qp->lock)))
		return wv_post_contended(qp, context, sge, wv_opcode_flags(opcode, flags), address,
					 key);
	return queue->post_fast(qp, context, sge, wv_opcode_flags(opcode, flags), address, key);
}

/* Fast paths are built from the following functions. */

static hot_inline bool wv_queue_has_room(const struct wv_queue *queue)
{
	return queue->posted - atomic_load_explicit(&queue->released, memory_order_relaxed) <
	       queue->depth;
}

/*
 * Returns whether a request can go straight to the transport's `issue`. A queue that has that
 * function is open and has not failed, so neither needs a check.
 */
static hot_inline bool wv_queue_is_clear(const struct wv_queue *queue, wv_issue_fn *issue)
{
	return queue->issue == issue && queue->issued == queue->posted && wv_queue_has_room(queue);
}

static hot_inline struct wv_request *wv_queue_add(struct wv_queue *queue, void *context,
						  uint32_t size, uint32_t opcode_flags,
						  uint32_t sge_count)
{
	struct wv_request *request = wv_queue_request(queue, (uint32_t)queue->total_posted++);

	request->context = context;
	request->size = size;
	request->opcode = (uint8_t)(opcode_flags >> 8);
	request->flags = (uint8_t)opcode_flags;
	request->sge_count = (uint8_t)sge_count;
	return request;
}

#endif
