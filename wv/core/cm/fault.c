#include "wv/core/cm/fault.h"

#include "compat/util/clock.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/common/settings.h"
#include "wv/core/debug/faults.h"

#define LOOK_AGAIN_MS 1

static void end_delay(struct wv_timer *timer)
{
	wv_endpoint_send_held(container_of(timer, struct wv_endpoint, mishap.delay));
}

/* A lookup from a wildcard has neither a device nor a QP yet. */
static struct wv_device *device_of(const struct wv_endpoint *endpoint)
{
	if (endpoint->qp)
		return endpoint->qp->device;
	return endpoint->device ? endpoint->device : endpoint->covered.devices[0];
}

enum wv_fate wv_mishap_befall(struct wv_endpoint *endpoint, uint32_t action)
{
	struct injection *faults = &wv_mishaps[action == CM_SEND_REQUEST ? MISHAP_LOSE_REQUEST
					       : action == CM_SEND_REPLY ? MISHAP_LOSE_REPLY
					       : action == CM_SEND_READY ? MISHAP_LOSE_READY
									 : MISHAP_LOSE_DISCONNECT];
	uint32_t delay_ms = 0;
	/* Every fault counts the occasion, whichever strikes. */
	const bool is_lost = injection_strikes(&faults[0], NULL);
	const bool is_late = injection_strikes(&faults[1], &delay_ms);
	const bool removes = injection_strikes(&faults[2], NULL);
	const bool is_refused =
		action == CM_SEND_REQUEST && injection_strikes(&wv_mishaps[MISHAP_REFUSE], NULL);
	const bool fails =
		action == CM_SEND_READY && injection_strikes(&wv_mishaps[MISHAP_FAIL_ACCEPT], NULL);

	assert_control_held();
	if (removes) {
		wv_device_report_removal(device_of(endpoint));
		return FATE_REMOVED;
	}
	if (is_refused || fails)
		return fails ? FATE_FAILED : FATE_REFUSED;
	if (!is_lost && !is_late)
		return FATE_SENT;
	endpoint->mishap.held = action;
	endpoint->mishap.delay.expired = end_delay;
	if (!is_lost)
		wv_timer_start(&endpoint->mishap.delay, delay_ms);
	return FATE_HELD;
}

/* No express knows this function, so every request comes through it. */
static bool issue_through_fuse(struct wv_qp *qp, struct wv_request *request,
			       const struct wv_sge *sges)
{
	struct wv_fuse *fuse = container_of(qp->send_filter, struct wv_fuse, filter);
	const bool counts = !wv_opcode_is_for_window(request->opcode);

	if (counts && !fuse->left) {
		if (!fuse->has_blown)
			wv_task_post(&fuse->task);
		fuse->has_blown = true;
		return false;
	}
	if (!fuse->filter.next(qp, request, sges))
		return false;
	fuse->left -= counts;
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

/* The requests that got through end first, so that each run has the same results. */
static void blow(struct wv_timer *timer)
{
	struct wv_endpoint *endpoint = container_of(timer, struct wv_endpoint, mishap.fuse.timer);
	const struct wv_fuse *fuse = &endpoint->mishap.fuse;

	if (owes_results(endpoint->qp) && monotonic_ns() < fuse->deadline) {
		wv_timer_start(timer, LOOK_AGAIN_MS);
	} else if (fuse->removes_device) {
		wv_device_report_removal(endpoint->qp->device);
	} else {
		wv_qp_flush_unasked(endpoint->qp);
		wv_endpoint_report(endpoint, CM_ON_ERROR, CAUSE_ABORTED);
	}
}

static void begin_to_blow(struct wv_task *task)
{
	struct wv_fuse *fuse = container_of(task, struct wv_fuse, task);

	fuse->deadline = monotonic_ns() + wv_settings.disconnect_timeout_ms * NS_PER_MS;
	blow(&fuse->timer);
}

void wv_mishap_set_fuse(struct wv_endpoint *endpoint)
{
	uint32_t to_break = UINT32_MAX;
	uint32_t to_removal = UINT32_MAX;
	const bool breaks = injection_strikes(&wv_mishaps[MISHAP_BREAK], &to_break);
	const bool removes = injection_strikes(&wv_mishaps[MISHAP_REMOVE], &to_removal);

	assert_control_held();
	if (!breaks && !removes)
		return;
	endpoint->mishap.fuse = (struct wv_fuse){ .filter.issue = issue_through_fuse,
						  .left = MIN(to_break, to_removal),
						  .is_set = true,
						  .removes_device = to_removal <= to_break,
						  .task.run = begin_to_blow,
						  .timer.expired = blow };
	wv_qp_lock(endpoint->qp, NULL);
	endpoint->qp->send_filter = &endpoint->mishap.fuse.filter;
	wv_qp_unlock(endpoint->qp);
}

void wv_mishap_clear(struct wv_endpoint *endpoint)
{
	struct wv_fuse *fuse = &endpoint->mishap.fuse;
	struct wv_qp *qp = endpoint->qp;

	assert_control_held();
	endpoint->mishap.held = 0;
	wv_timer_stop(&endpoint->mishap.delay);
	if (!fuse->is_set)
		return;
	fuse->is_set = false;
	wv_qp_lock(qp, NULL);
	if (qp->sends.issue == issue_through_fuse)
		qp->sends.issue = NULL;
	qp->send_filter = NULL;
	wv_qp_unlock(qp);
	wv_task_cancel(&fuse->task);
	wv_timer_stop(&fuse->timer);
}
