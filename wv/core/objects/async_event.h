/* Waiting for the events of a device's ports (WV-6, WV-7). */
#ifndef WV_CORE_OBJECTS_ASYNC_EVENT_H
#define WV_CORE_OBJECTS_ASYNC_EVENT_H

#include "compat/object/overlapped.h"
#include "wv/core/objects/device.h"

#include <netdirect/wv_types.h>

/* A monitor gives one user its own view of the events. The control lock covers it. */
struct wv_monitor {
	struct wv_device *device; /* the monitor's owner has a reference to it */
	const HRESULT *statuses;
	LIST_ENTRY(wv_monitor) entry;
	struct ov_request_list waiters; /* each request's `kind` is its port number */
	uint8_t events[UINT8_MAX + 1];	/* undelivered events, by port number */
};

void wv_monitor_start(struct wv_monitor *monitor, struct wv_device *device,
		      wv_status_table statuses);
void wv_monitor_stop(struct wv_monitor *monitor);

/*
 * Waits for events of a device's port, and stores their WV_EVENT_ flags in *events before the
 * request completes. It takes over the request, unless it fails.
 */
enum wv_cause wv_monitor_notify(struct wv_monitor *monitor, uint8_t port, DWORD *events,
				struct ov_request *request);
void wv_monitor_cancel(struct wv_monitor *monitor);

/* These two need the control lock. A `port` of 0 means all of the device's ports. */
void wv_monitors_report(struct wv_device *device, uint8_t port, uint8_t events);
void wv_monitors_report_removal(struct wv_device *device);

#endif
