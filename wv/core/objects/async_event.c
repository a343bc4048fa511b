/* Collects the events of a device's ports, and completes the Notify requests that await them. */
#include "wv/core/objects/async_event.h"

#include "wv/core/loop/progress.h"
#include "wv/core/objects/query.h"

/*
 * Completes the requests that wait on a device's port, or on any if `port` is 0. Returns whether
 * there were any.
 */
static bool complete_waiters(struct wv_monitor *monitor, uint32_t port, uint8_t events,
			     enum wv_cause cause)
{
	struct ov_request *next;
	bool any = false;

	for (struct ov_request *request = TAILQ_FIRST(&monitor->waiters); request; request = next) {
		next = TAILQ_NEXT(request, entry);
		if (port && request->kind != port)
			continue;
		TAILQ_REMOVE(&monitor->waiters, request, entry);
		*request->output = events;
		ov_request_complete(request, monitor->statuses[cause]);
		any = true;
	}
	return any;
}

static void deliver_events(struct wv_monitor *monitor, uint32_t port)
{
	if (monitor->events[port] &&
	    complete_waiters(monitor, port, monitor->events[port], CAUSE_OK))
		monitor->events[port] = 0;
}

void wv_monitor_start(struct wv_monitor *monitor, struct wv_device *device,
		      wv_status_table statuses)
{
	*monitor = (struct wv_monitor){ .device = device, .statuses = statuses };
	TAILQ_INIT(&monitor->waiters);
	wv_control_lock();
	LIST_INSERT_HEAD(&device->monitors, monitor, entry);
	wv_control_unlock();
}

void wv_monitor_stop(struct wv_monitor *monitor)
{
	wv_control_lock();
	LIST_REMOVE(monitor, entry);
	wv_control_unlock();
}

enum wv_cause wv_monitor_notify(struct wv_monitor *monitor, uint8_t port, DWORD *events,
				struct ov_request *request)
{
	wv_control_lock();
	const enum wv_cause cause = wv_device_check_port(monitor->device, port);
	if (!cause) {
		request->kind = port;
		request->output = events;
		ov_request_start(request);
		TAILQ_INSERT_TAIL(&monitor->waiters, request, entry);
		deliver_events(monitor, port);
	}
	wv_control_unlock();
	return cause;
}

void wv_monitor_cancel(struct wv_monitor *monitor)
{
	wv_control_lock();
	complete_waiters(monitor, 0, 0, CAUSE_CANCELLED);
	wv_control_unlock();
}

void wv_monitors_report(struct wv_device *device, uint8_t port, uint8_t events)
{
	struct wv_monitor *monitor;

	assert_control_held();
	LIST_FOREACH(monitor, &device->monitors, entry) {
		for (uint32_t each = 1; each <= device->limits.ports; each++) {
			if (!port || each == port)
				monitor->events[each] |= events;
			deliver_events(monitor, each);
		}
	}
}

void wv_monitors_report_removal(struct wv_device *device)
{
	struct wv_monitor *monitor;

	assert_control_held();
	LIST_FOREACH(monitor, &device->monitors, entry)
		complete_waiters(monitor, 0, WV_EVENT_ERROR, CAUSE_DEVICE_REMOVED);
}
