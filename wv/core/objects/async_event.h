/* Waiting for the events of a device's ports (WV-6, WV-7). */
#ifndef WV_CORE_OBJECTS_ASYNC_EVENT_H
#define WV_CORE_OBJECTS_ASYNC_EVENT_H

#include "compat/object/overlapped.h"
#include "wv/core/objects/device.h"

#include <netdirect/wv_types.h>

/* One user's view of the events. Under the control lock. */
struct wv_monitor {
	struct wv_device *device; /* its owner holds it */
	const HRESULT *statuses;
	LIST_ENTRY(wv_monitor) entry;
	struct ov_request_list waiters; /* the kind of each is its port */
	uint8_t events[UINT8_MAX + 1];	/* undelivered, by port */
};

void wv_monitor_start(struct wv_monitor *monitor, struct wv_device *device,
		      wv_status_table statuses);
void wv_monitor_stop(struct wv_monitor *monitor);

/* Takes over the request, unless it fails. Stores WV_EVENT_ flags before it completes. */
enum wv_cause wv_monitor_notify(struct wv_monitor *monitor, uint8_t port, DWORD *events,
				struct ov_request *request);
void wv_monitor_cancel(struct wv_monitor *monitor);

/* Under the control lock. Port 0 means all. */
void wv_monitors_report(struct wv_device *device, uint8_t port, uint8_t events);
void wv_monitors_report_removal(struct wv_device *device);

#endif
