/* Holds the texts that explain refused calls and failed results, and picks the one that fits. */
#include "wv/core/debug/explain.h"

#include "compat/debug/trace.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/common/settings.h"
#include "wv/core/debug/status.h"
#include "wv/core/objects/post.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const opcode_names[] = {
	[OPCODE_RECEIVE] = "Receive",	 [OPCODE_SEND] = "Send",
	[OPCODE_BIND] = "Bind",		 [OPCODE_INVALIDATE] = "Invalidate",
	[OPCODE_READ] = "Read",		 [OPCODE_WRITE] = "Write",
	[OPCODE_FETCH_ADD] = "FetchAdd", [OPCODE_COMPARE_SWAP] = "CompareExchange",
	[OPCODE_DATAGRAM] = "Send",
};

static const char *const result_texts[CAUSE_COUNT] = {
	[CAUSE_FLUSHED] = "the queue pair has failed, or was flushed or disconnected",
	[CAUSE_LOCAL_PROTECTION] =
		"its buffer is not within the region of its token, or that region does not allow it",
	[CAUSE_RECEIVE_TOO_SHORT] = "the message is longer than the receive",
	[CAUSE_PEER_RECEIVE_TOO_SHORT] =
		"the peer's receive is too short, or the request makes no sense to it",
	[CAUSE_REMOTE_ACCESS] =
		"the peer has no such token, or the token does not allow that range or access",
	[CAUSE_REMOTE_FAULT] = "it failed at the peer",
	[CAUSE_PEER_HAS_NO_RECEIVE] = "the peer had no receive posted",
	[CAUSE_PEER_GONE] = "the peer does not answer: it is gone, or its queue pair has failed",
	[CAUSE_WINDOW_NOT_BOUND] = "the window to invalidate is not bound",
	[CAUSE_BIND_REFUSED] = "the device refused to bind the window",
};

static const char *const state_texts[CM_STATE_COUNT] = {
	[CM_IDLE] = "it is not bound, and holds no request",
	[CM_BOUND] = "it is bound, and has neither listened nor connected",
	[CM_LISTENING] = "it is listening",
	[CM_QUEUED] = "it is waiting in a listener for a request",
	[CM_ROUTED] = "it is bound, with no attempt under way",
	[CM_WITHDRAWN] = "the reply that it held was cancelled",
	[CM_REQ_SENT] = "its Connect is pending",
	[CM_LOOKING_UP] = "its Lookup is pending",
	[CM_REP_RCVD] = "it holds a reply, which it must first accept or reject",
	[CM_ESTABLISHING] = "it is accepting a reply",
	[CM_REQ_RCVD] = "it holds a request, which it must first accept or reject",
	[CM_REP_SENT] = "its Accept is pending",
	[CM_P2P_REQ_SENT] = "its peer-to-peer connect is pending",
	[CM_P2P_PAUSED] = "its peer-to-peer connect is pending",
	[CM_P2P_WAITING] = "its peer-to-peer connect is pending",
	[CM_P2P_REP_SENT] = "its peer-to-peer connect is pending",
	[CM_CONNECTED] = "it is connected",
	[CM_CLOSING] = "it is disconnecting",
	[CM_PEER_CLOSED] =
		"the peer has disconnected, or a failed request has ended the connection",
	[CM_CLOSED] = "its connection is closed",
	[CM_FAILED] = "its handshake has failed",
	[CM_ABORTED] = "the peer gave up the handshake",
	[CM_REMOVED] = "the device is gone",
};

static const char *result_name(const struct wv_queue *queue, enum wv_cause cause)
{
	return wv_result_status_name(queue->cq->statuses[cause]);
}

/*
 * Explains a call after a failed Connect. The commonest mistake is to test the status with
 * FAILED(), which lets a timeout pass.
 */
static void explain_attempt(const char *what, const struct wv_qp *qp, HRESULT status)
{
	const char *name = wv_describe_status(status, trace_current()).name;

	if (qp->attempt_outcome == CAUSE_CONNECT_TIMEOUT && SUCCEEDED(status))
		trace_explain("%s after Connect timed out: %s is a success code", what, name);
	else
		trace_explain("%s after the attempt to connect ended with %s", what, name);
}

static void explain_closed_queue(const struct wv_queue *queue, const char *name)
{
	const struct wv_qp *qp = queue->qp;
	char what[32];

	snprintf(what, sizeof(what), "%s posted", name);
	if (queue == &qp->receives)
		trace_explain("%s to a queue pair in Reset; move it to Init first", what);
	else if (qp->attempt_outcome)
		explain_attempt(what, qp, queue->cq->statuses[qp->attempt_outcome]);
	else
		trace_explain("%s before the queue pair is connected", what);
}

static uint64_t total_size(const struct wv_work *work)
{
	uint64_t total = 0;

	for (uint32_t i = 0; i < work->sge_count; i++)
		total += work->sges[i].size;
	return total;
}

void wv_explain_post(const struct wv_queue *queue, const struct wv_work *work, enum wv_cause cause)
{
	const struct wv_qp *qp = queue->qp;
	const bool is_inline = work->flags & REQUEST_INLINE;

	if (!trace_is_on())
		return;
	if (cause == CAUSE_NOT_CONNECTED)
		explain_closed_queue(queue, opcode_names[work->opcode]);
	else if (cause == CAUSE_QUEUE_FULL)
		trace_explain(
			"all %u places of the queue are taken; only reading results frees them",
			queue->depth);
	else if (cause == CAUSE_TOO_MANY_SGES)
		trace_explain("it has %u SGEs, and the limit is %u", work->sge_count,
			      work->sge_count > queue->max_sges ? queue->max_sges
								: qp->device->limits.read_sges);
	else if (cause == CAUSE_TRANSFER_TOO_LONG)
		trace_explain("it has %" PRIu64 " bytes, and the %s is %u", total_size(work),
			      is_inline ? "queue pair's inline size" : "device's limit",
			      is_inline ? qp->inline_size : qp->transfer_size);
	else if (cause == CAUSE_INACCESSIBLE_BUFFER)
		trace_explain("its inline data is at address 0");
	else if (cause == CAUSE_INVALID_STATE)
		trace_explain("this queue pair takes its receives from a shared queue");
}

void wv_log_result(const struct wv_queue *queue, enum wv_cause cause)
{
	const struct wv_request *request = wv_queue_request(queue, queue->completed);

	log_warn("%s of %u bytes with context %p failed with %s: %s", opcode_names[request->opcode],
		 request->size, request->context, result_name(queue, cause),
		 trace_take_reason(result_texts[cause] ? result_texts[cause]
						       : "the device reports a fault"));
}

/* One line covers all the flushed requests, since a queue may have thousands. */
void wv_log_flush(const struct wv_queue *queue)
{
	const struct wv_request *oldest = wv_queue_request(queue, queue->completed);
	const uint32_t count = queue->posted - queue->completed;

	if (count && !queue->qp->is_resetting)
		log_warn("%s with context %p, and %u behind it, flushed with %s: %s",
			 opcode_names[oldest->opcode], oldest->context, count - 1,
			 result_name(queue, CAUSE_FLUSHED), result_texts[CAUSE_FLUSHED]);
}

void wv_explain_state(const struct wv_endpoint *endpoint)
{
	const struct wv_qp *qp = endpoint->qp;

	if (!trace_is_on())
		return;
	if (endpoint->state == CM_ROUTED && qp && qp->attempt_outcome)
		explain_attempt("called", qp, endpoint->policy->statuses[qp->attempt_outcome]);
	else
		trace_explain("%s", state_texts[endpoint->state]);
}

void wv_explain_outcome(const struct wv_endpoint *endpoint, enum wv_cause outcome)
{
	const union wv_address *peer = &endpoint->info.peer;
	const bool is_closing = outcome == CAUSE_DISCONNECT_TIMEOUT;

	if (outcome == CAUSE_CONNECT_TIMEOUT || outcome == CAUSE_ACCEPT_TIMEOUT || is_closing)
		trace_explain("%s did not answer; %s is %u%s", wv_address_text(peer).text,
			      is_closing ? "ND_DISCONNECT_TIMEOUT_MS" : "ND_CONNECT_TIMEOUT_MS",
			      is_closing ? wv_settings.disconnect_timeout_ms
					 : wv_settings.connect_timeout_ms,
			      SUCCEEDED(endpoint->policy->statuses[outcome])
				      ? ", and this is a success code"
				      : "");
	else if (outcome == CAUSE_REFUSED && endpoint->rejection_reason)
		trace_explain("%s rejected it: %s", wv_address_text(peer).text,
			      endpoint->rejection_reason);
	else if (outcome == CAUSE_REFUSED)
		trace_explain("%s rejected it%s", wv_address_text(peer).text,
			      endpoint->bound.any.sa_family ? ", or nothing listens there" : "");
	else if (outcome == CAUSE_CANNOT_ESTABLISH)
		trace_explain("the queue pair could not be made ready, and the peer is rejected");
}
