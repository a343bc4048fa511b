/*
 * Posting to a QP. Nearly all requests have one element and nothing in their way. Those go from the
 * face straight to the queue's `express`, with their arguments still in registers.
 */
#ifndef WV_CORE_OBJECTS_POST_H
#define WV_CORE_OBJECTS_POST_H

#include "wv/core/objects/qp.h"

/* Any request. It also checks what atomics and datagrams need. */
enum wv_cause wv_qp_post(struct wv_qp *qp, const struct wv_work *work);

/* An express is a Receive, Send, Read or Write, with none of REQUEST_IMM_OR_INV. */
static inline uint32_t wv_opcode_flags(enum wv_opcode opcode, uint32_t flags)
{
	return (uint32_t)opcode << 8 | flags;
}

/* The express that takes anything. A transport's own passes on what it does not like. */
wv_post_fn wv_post_general;

/* For receives that wait in the core. */
wv_post_fn wv_post_receive_fast;

/* Takes the lock first. */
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

/* The parts of an express. */

static hot_inline bool wv_queue_has_room(const struct wv_queue *queue)
{
	return queue->posted - atomic_load_explicit(&queue->released, memory_order_relaxed) <
	       queue->depth;
}

/* A queue that has its `issue` is open, and has not failed. */
static hot_inline bool wv_queue_is_clear(const struct wv_queue *queue, wv_issue_fn *issue)
{
	return queue->issue == issue && queue->issued == queue->posted && wv_queue_has_room(queue);
}

static hot_inline struct wv_request *wv_queue_add(struct wv_queue *queue, void *context,
						  uint32_t size, uint32_t opcode_flags,
						  uint32_t sge_count)
{
	struct wv_request *request = wv_queue_request(queue, queue->posted++);

	request->context = context;
	request->size = size;
	request->opcode = (uint8_t)(opcode_flags >> 8);
	request->flags = (uint8_t)opcode_flags;
	request->sge_count = (uint8_t)sge_count;
	return request;
}

#endif
