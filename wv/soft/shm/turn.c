/*
 * Polling a link whose sides take turns, with one short Send each. Every instruction from a message
 * to its answer is latency, so this path calls nothing that returns to it. It changes nothing until
 * it is sure, and leaves every other case to shm_progress_any.
 */
#include "wv/soft/shm/ring.h"

/* Whatever shm_progress_any would see to, besides the next slot and the receipt. */
static hot_inline bool has_chores(const struct soft_qp *qp)
{
	const struct shm_link *link = link_of(qp);

	return (link->own_reads | link->peer_reads | link->owed_wake_up | link->fault |
		link->deferred_count | link->polls_to_trial | qp->received |
		(qp->base.sends.issued ^ qp->base.sends.posted)) ||
	       (link->has_results_left | link->disconnect_pending | qp->base.failed);
}

/* All slots are acknowledged. False if that completes more than a Send, or on another CQ. */
static hot_inline bool complete_own_send(struct wv_qp *qp, struct wv_result **next)
{
	struct wv_queue *sends = &qp->sends;
	const struct wv_request *send = wv_queue_request(sends, sends->completed);
	const uint32_t issued = sends->issued;

	if (sends->completed == issued)
		return true;
	if (unlikely(sends->completed + 1 != issued || send->opcode != OPCODE_SEND ||
		     (sends->cq != qp->receives.cq && !(send->flags & REQUEST_SILENT))))
		return false;
	sends->completed = issued;
	if (!(send->flags & REQUEST_SILENT)) {
		*(*next)++ = wv_result_of(send, qp->context, 0, 0);
		wv_queue_release(sends, issued);
	}
	return true;
}

static out_of_line bool take_turn(struct soft_qp *qp, const struct shm_slot *slot)
{
	struct wv_queue *receives = &qp->base.receives;
	struct wv_reader *reader = wv_queue_reader(receives);
	struct shm_link *link = link_of(qp);

	if (unlikely(load_once(slot->flags) != (SHM_SLOT_SEND | SHM_SLOT_ALONE) ||
		     load_once(slot->consumed) != link->sent || !reader))
		return shm_progress_any(qp, false);
	claim_by_prefetch(link, link->sent);

	const uint32_t position = receives->completed;
	const struct wv_request *receive = wv_queue_request(receives, position);
	const struct wv_sge *sge = wv_queue_sges(receives, position);
	const uint32_t size = load_once(slot->remaining);
	struct wv_result *next = reader->next;

	if (unlikely(wv_reader_room(reader) < 2 || position == receives->posted ||
		     !fits_first_element(&qp->keys[KEYS_LOCAL_WRITE], receive, sge, size) ||
		     !complete_own_send(&qp->base, &next)))
		return shm_progress_any(qp, false);
	*next++ = wv_result_of(receive, qp->base.context, 0, size);
	wv_queue_end_run(receives, reader, next, position + 1);
	copy_short(sge->start, slot->data, size);

	link->acknowledged = link->sent;
	link->bulk_tail = link->bulk_head;
	link->polls_since_receipt = 0;
	link->streak = 1;
	link->consumed++;
	if (link->claims_by_store)
		claim_by_store(link, link->sent);
	publish_receipt(link, SHM_POLLING);
	return true;
}

bool shm_progress(struct soft_qp *qp, bool thorough)
{
	struct shm_link *link = link_of(qp);
	const uint32_t in_flight = link->sent - link->acknowledged;
	const struct shm_slot *slot = &link->in_slots[link->consumed % SHM_SLOTS];

	assert_spin_held(&qp->base.lock);
	if (thorough || in_flight > 1 || link->streak > 1 || has_chores(qp))
		return shm_progress_any(qp, thorough);
	if (atomic_load(&slot->sequence) == link->consumed + 1)
		return take_turn(qp, slot);
	return in_flight && wants_receipt(qp, in_flight) && shm_progress_any(qp, false);
}
