/*
 * When this side's requests complete, and with which status.
 *
 * iWARP acknowledges nothing, but a peer answers a Read only after it has placed all that came
 * before. So Sends and Writes are followed by an empty Read, a confirmation, and complete when a
 * later Read of either kind is answered.
 */
#include "wv/soft/tcp/completion.h"

#include "wv/soft/tcp/link.h"
#include "wv/soft/tcp/rx.h"

static struct wv_request *oldest_request(const struct soft_qp *qp)
{
	return wv_queue_request(&qp->base.sends, qp->base.sends.completed);
}

/* Immediate data is a message of its own, which is numbered with the Sends. */
static uint32_t untagged_messages_of(const struct wv_request *request)
{
	return (request->opcode == OPCODE_SEND ? 1U : 0U) +
	       (request->flags & REQUEST_IMMEDIATE ? 1U : 0U);
}

static uint32_t messages_of(const struct wv_request *request)
{
	return untagged_messages_of(request) + (request->opcode == OPCODE_WRITE ? 1U : 0U);
}

/* Completes the oldest request, which must have been issued, and be no Read or atomic. */
static void complete_oldest(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);
	const struct wv_request *request = oldest_request(qp);

	link->completed_messages += messages_of(request);
	link->oldest_send_number += untagged_messages_of(request);
	link->stale_confirmations += tcp_has_confirmation(request);
	if (link->unconfirmed == request)
		link->unconfirmed = NULL;
	wv_queue_complete(&qp->base.sends, CAUSE_OK, 0, false);
}

/*
 * Completes the requests before `position`, but stops at a Read or an atomic, which only its
 * response completes.
 */
static void complete_before(struct soft_qp *qp, uint32_t position)
{
	while ((int32_t)(position - qp->base.sends.completed) > 0 &&
	       !wv_opcode_has_response(oldest_request(qp)->opcode))
		complete_oldest(qp);
}

static bool can_complete(const struct tcp_link *link, const struct wv_request *request)
{
	return wv_opcode_is_for_window(request->opcode) ||
	       (!wv_opcode_has_response(request->opcode) &&
		link->completed_messages + messages_of(request) <= link->acknowledged_messages);
}

void tcp_complete_ready(struct soft_qp *qp)
{
	const struct tcp_link *link = tcp_link_of(qp);

	assert_spin_held(&qp->base.lock);
	if (!link->confirmation_limit)
		complete_before(qp, link->handed_over);
	while (qp->base.sends.completed != qp->base.sends.issued &&
	       can_complete(link, oldest_request(qp)))
		complete_oldest(qp);
}

const struct wv_request *tcp_complete_up_to_response(struct soft_qp *qp)
{
	const struct tcp_link *link = tcp_link_of(qp);

	assert_spin_held(&qp->base.lock);
	if (link->stale_confirmations || !tcp_reads_outstanding(link))
		return NULL;
	while (!tcp_has_confirmation(oldest_request(qp)) &&
	       !wv_opcode_has_response(oldest_request(qp)->opcode))
		complete_oldest(qp);
	return oldest_request(qp);
}

void tcp_complete_answered(struct soft_qp *qp)
{
	struct tcp_link *link = tcp_link_of(qp);

	assert_spin_held(&qp->base.lock);
	if (!link->stale_confirmations && tcp_has_confirmation(oldest_request(qp)))
		complete_oldest(qp);
	if (link->stale_confirmations) {
		link->stale_confirmations--;
		link->confirmations--;
	} else {
		qp->read = 0;
		link->own_reads--;
		wv_queue_complete(&qp->base.sends, CAUSE_OK, oldest_request(qp)->size, false);
	}
	tcp_complete_ready(qp);
}

static enum wv_cause cause_of(const struct frame_terminate *terminate)
{
	if (tcp_term_is_of_access(terminate->term))
		return CAUSE_REMOTE_ACCESS;
	if (terminate->term == TERM_NO_BUFFER && terminate->queue == QUEUE_SENDS)
		return CAUSE_PEER_HAS_NO_RECEIVE;
	/* Like a Send that is too long, a misaligned atomic is an invalid request. */
	if (terminate->term == TERM_TOO_LONG || terminate->term == TERM_STREAM)
		return CAUSE_PEER_RECEIVE_TOO_SHORT;
	return CAUSE_REMOTE_FAULT;
}

/*
 * A Write has no sequence number, so the oldest one that covers the quoted token and address counts
 * as refused. That never reports a false success, and is exact if an acknowledgement came before
 * the Terminate.
 */
static bool is_quoted_write(const struct soft_qp *qp, const struct wv_request *request,
			    const struct frame_place *target)
{
	const union wv_operand *operand = wv_qp_operand(&qp->base, request);

	return request->opcode == OPCODE_WRITE && operand->remote.key == target->key &&
	       target->address - operand->remote.address < request->size;
}

/*
 * Finds the request that a Terminate quotes. The one that is being sent counts too, since its first
 * frames may have been refused.
 */
static bool find_culprit(const struct soft_qp *qp, const struct frame_terminate *terminate,
			 uint32_t *position)
{
	const struct tcp_link *link = tcp_link_of(qp);
	const struct wv_queue *sends = &qp->base.sends;
	const uint32_t end = sends->issued + (link->request_offset || link->sent_first_message);
	uint32_t send_number = link->oldest_send_number;
	uint32_t read_number = tcp_oldest_read_number(link) + link->stale_confirmations;

	for (*position = sends->completed; *position != end; ++*position) {
		const struct wv_request *request = wv_queue_request(sends, *position);
		const bool has_response = wv_opcode_has_response(request->opcode);

		if (terminate->queue == QUEUE_SENDS
			    ? terminate->sequence - send_number < untagged_messages_of(request)
		    : terminate->queue == QUEUE_READS
			    ? has_response && terminate->sequence == read_number
			    : is_quoted_write(qp, request, &terminate->target))
			return true;
		send_number += untagged_messages_of(request);
		read_number += has_response || tcp_has_confirmation(request);
	}
	return false;
}

void tcp_complete_refused(struct soft_qp *qp, const struct frame_terminate *terminate)
{
	struct wv_queue *sends = &qp->base.sends;
	uint32_t position;

	assert_spin_held(&qp->base.lock);
	if (terminate->quotes_request && find_culprit(qp, terminate, &position)) {
		complete_before(qp, position);
		/* A Read that the peer has not answered never will be. */
		while (sends->completed != position)
			wv_queue_complete(sends, CAUSE_FLUSHED, 0, false);
		wv_queue_complete(sends, cause_of(terminate), 0, false);
	} else if (terminate->term == TERM_LOCAL && !terminate->quotes_frame &&
		   sends->completed != sends->posted) {
		wv_queue_complete(sends, CAUSE_PEER_GONE, 0, false);
	}
}
