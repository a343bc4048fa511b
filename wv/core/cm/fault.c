/* Loses, delays or fails handshake messages, and breaks connections after a countdown. */
#include "wv/core/cm/fault.h"

#include "compat/util/clock.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/common/settings.h"
#include "wv/core/debug/faults.h"

#define LOOK_AGAIN_MS 1

/* The machine has taken a ready message that is held for sent, but the QP has yet to start. */
static struct cm_event send_held(struct wv_endpoint *endpoint)
{
	const uint32_t action = endpoint->fault.held;

	endpoint->fault.held = 0;
	wv_timer_stop(&endpoint->fault.delay);

	const struct cm_event event = wv_endpoint_send(endpoint, action);
	if (event.input != CM_ON_READY)
		return event;
	wv_fault_start_qp(endpoint);
	return CM_NO_EVENT;
}

static void end_delay(struct wv_timer *timer)
{
	struct wv_endpoint *endpoint = container_of(timer, struct wv_endpoint, fault.delay);
	const struct cm_event event = send_held(endpoint);

	wv_endpoint_report(endpoint, event.input, event.error);
}

/* A lookup from a wildcard has neither a device nor a QP yet. */
static struct wv_device *device_of(const struct wv_endpoint *endpoint)
{
	if (endpoint->qp)
		return endpoint->qp->device;
	return endpoint->device ? endpoint->device : endpoint->covered.devices[0];
}

static struct cm_event send_or_inject(struct wv_endpoint *endpoint, uint32_t action)
{
	struct injection *faults = &wv_faults[action == CM_SEND_REQUEST ? INJECT_LOSE_REQUEST
					      : action == CM_SEND_REPLY ? INJECT_LOSE_REPLY
					      : action == CM_SEND_READY ? INJECT_LOSE_READY
									: INJECT_LOSE_DISCONNECT];
	uint32_t delay_ms = 0;
	/* Each fault must count this occasion, even if another one is injected. */
	const bool is_lost = injection_fires(&faults[0], NULL);
	const bool is_late = injection_fires(&faults[1], &delay_ms);
	const bool removes = injection_fires(&faults[2], NULL);
	const bool is_refused =
		action == CM_SEND_REQUEST && injection_fires(&wv_faults[INJECT_REFUSE], NULL);
	const bool fails =
		action == CM_SEND_READY && injection_fires(&wv_faults[INJECT_FAIL_ACCEPT], NULL);

	if (removes) {
		wv_device_report_removal(device_of(endpoint));
		return CM_NO_EVENT;
	}
	if (is_refused)
		return (struct cm_event){ .input = CM_ON_REJECTED };
	if (fails)
		return (struct cm_event){ CM_ON_ERROR, CAUSE_NO_RESOURCES };
	if (!is_lost && !is_late)
		return wv_endpoint_send(endpoint, action);
	endpoint->fault.held = action;
	endpoint->fault.delay.expired = end_delay;
	if (!is_lost)
		wv_timer_start(&endpoint->fault.delay, delay_ms);
	return action == CM_SEND_READY ? (struct cm_event){ .input = CM_ON_READY } : CM_NO_EVENT;
}

/* A message that is held goes first, since a disconnect implies the ready message (CM-19). */
struct cm_event wv_fault_send(struct wv_endpoint *endpoint, uint32_t action)
{
	const struct cm_event event = endpoint->fault.held ? send_held(endpoint) : CM_NO_EVENT;

	assert_control_held();
	return event.input == CM_NO_INPUT ? send_or_inject(endpoint, action) : event;
}

/*
 * A fast path for posting runs only if `queue->issue` is its own function, so installing this one
 * sends every request through it.
 */
static bool issue_with_countdown(struct wv_qp *qp, struct wv_request *request,
				 const struct wv_sge *sges)
{
	struct wv_fault_countdown *countdown =
		container_of(qp->send_filter, struct wv_fault_countdown, filter);
	const bool counts = !wv_opcode_is_for_window(request->opcode);

	if (counts && !countdown->left) {
		if (!countdown->has_expired)
			wv_task_post(&countdown->task);
		countdown->has_expired = true;
		return false;
	}
	if (!countdown->filter.next(qp, request, sges))
		return false;
	countdown->left -= counts;
	return true;
}

static bool owes_results(struct wv_qp *qp)
{
	const struct wv_queue *sends = &qp->sends;
	bool owes = false;

	wv_cq_collect(sends->cq);
	wv_qp_lock(qp, NULL);
	for (uint32_t position = sends->completed; !owes && position != sends->issued; position++)
		owes = !(wv_queue_request(sends, position)->flags & REQUEST_SILENT);
	wv_qp_unlock(qp);
	return owes;
}

/* Waits for the requests that were issued to complete, so that each run has the same results. */
static void break_connection(struct wv_timer *timer)
{
	struct wv_endpoint *endpoint =
		container_of(timer, struct wv_endpoint, fault.countdown.timer);
	const struct wv_fault_countdown *countdown = &endpoint->fault.countdown;

	if (owes_results(endpoint->qp) && monotonic_ns() < countdown->deadline) {
		wv_timer_start(timer, LOOK_AGAIN_MS);
	} else if (countdown->removes_device) {
		wv_device_report_removal(endpoint->qp->device);
	} else {
		wv_qp_flush_unasked(endpoint->qp);
		wv_endpoint_report(endpoint, CM_ON_ERROR, CAUSE_ABORTED);
	}
}

static void begin_to_break(struct wv_task *task)
{
	struct wv_fault_countdown *countdown = container_of(task, struct wv_fault_countdown, task);

	countdown->deadline = monotonic_ns() + wv_settings.disconnect_timeout_ms * NS_PER_MS;
	break_connection(&countdown->timer);
}

static void start_countdown(struct wv_endpoint *endpoint)
{
	uint32_t to_break = UINT32_MAX;
	uint32_t to_removal = UINT32_MAX;
	const bool breaks = injection_fires(&wv_faults[INJECT_BREAK], &to_break);
	const bool removes = injection_fires(&wv_faults[INJECT_REMOVE], &to_removal);

	assert_control_held();
	if (!breaks && !removes)
		return;
	endpoint->fault.countdown =
		(struct wv_fault_countdown){ .filter.issue = issue_with_countdown,
					     .left = MIN(to_break, to_removal),
					     .is_set = true,
					     .removes_device = to_removal <= to_break,
					     .task.run = begin_to_break,
					     .timer.expired = break_connection };
	wv_qp_lock(endpoint->qp, NULL);
	endpoint->qp->send_filter = &endpoint->fault.countdown.filter;
	wv_qp_unlock(endpoint->qp);
}

void wv_fault_start_qp(struct wv_endpoint *endpoint)
{
	if (endpoint->fault.held == CM_SEND_READY)
		return;
	start_countdown(endpoint);
	wv_endpoint_start_qp(endpoint);
}

void wv_fault_clear(struct wv_endpoint *endpoint)
{
	struct wv_fault_countdown *countdown = &endpoint->fault.countdown;
	struct wv_qp *qp = endpoint->qp;

	assert_control_held();
	endpoint->fault.held = 0;
	wv_timer_stop(&endpoint->fault.delay);
	if (!countdown->is_set)
		return;
	countdown->is_set = false;
	wv_qp_lock(qp, NULL);
	if (qp->sends.issue == issue_with_countdown)
		qp->sends.issue = NULL;
	qp->send_filter = NULL;
	wv_qp_unlock(qp);
	wv_task_cancel(&countdown->task);
	wv_timer_stop(&countdown->timer);
}
