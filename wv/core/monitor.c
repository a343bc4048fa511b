#include "wv/core/monitor.h"

#include "wv/core/progress.h"
#include "wv/core/transport.h"

#include <string.h>

static enum wv_cause check_port(const struct wv_device *device, uint8_t port)
{
	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	return port && port <= device->limits.ports ? CAUSE_OK : CAUSE_NO_SUCH_PORT;
}

enum wv_cause wv_device_query(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes)
{
	const struct wv_limits *limits = &device->limits;

	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	*attributes = (WV_DEVICE_ATTRIBUTES){
		.NodeGuid = htobe64(device->id),
		.CapabilityFlags = WV_DEVICE_BATCH_NOTIFY_CQ,
		.MaxMrSize = limits->region_size,
		.MaxQpWr = limits->queue_depth,
		.MaxSge = limits->sges,
		.MaxCqEntries = limits->cq_depth,
		.MaxQpResponderResources = limits->inbound_reads,
		.MaxQpInitiatorDepth = limits->outbound_reads,
		.MaxInlineSend = limits->inline_size,
		.MaxSrqWr = limits->srq_depth,
		.MaxSrqSge = limits->srq_depth ? limits->sges : 0,
		.PhysPortCount = limits->ports,
	};
	return device->transport->query_device(device, attributes);
}

enum wv_cause wv_device_query_port(struct wv_device *device, uint8_t port,
				   WV_PORT_ATTRIBUTES *attributes)
{
	const enum wv_cause cause = check_port(device, port);

	return cause ? cause : device->transport->query_port(device, port, attributes);
}

enum wv_cause wv_device_query_gid(struct wv_device *device, uint8_t port, uint32_t index,
				  WV_GID *gid)
{
	WV_PORT_ATTRIBUTES attributes;
	const enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	if (cause)
		return cause;
	if (index >= attributes.GidTableLength)
		return CAUSE_NO_SUCH_ENTRY;
	return device->transport->query_gid(device, port, index, gid);
}

enum wv_cause wv_device_find_gid(struct wv_device *device, uint8_t port, const WV_GID *gid,
				 uint32_t *index)
{
	static const WV_GID unused;
	WV_PORT_ATTRIBUTES attributes;
	enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	if (!cause && !memcmp(gid, &unused, sizeof(unused)))
		return CAUSE_INVALID_ADDRESS;
	for (uint32_t i = 0; !cause && i < attributes.GidTableLength; i++) {
		WV_GID entry;

		cause = device->transport->query_gid(device, port, i, &entry);
		if (!cause && !memcmp(gid, &entry, sizeof(entry))) {
			*index = i;
			return CAUSE_OK;
		}
	}
	return cause ? cause : CAUSE_INVALID_ADDRESS;
}

enum wv_cause wv_device_query_pkey(struct wv_device *device, uint8_t port, uint16_t index,
				   NET16 *pkey)
{
	WV_PORT_ATTRIBUTES attributes;
	const enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	if (cause)
		return cause;
	if (index >= attributes.PkeyTableLength)
		return CAUSE_NO_SUCH_ENTRY;
	return device->transport->query_pkey(device, port, index, pkey);
}

enum wv_cause wv_device_find_pkey(struct wv_device *device, uint8_t port, NET16 pkey,
				  uint16_t *index)
{
	WV_PORT_ATTRIBUTES attributes;
	enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	for (uint16_t i = 0; !cause && i < attributes.PkeyTableLength; i++) {
		NET16 entry;

		cause = device->transport->query_pkey(device, port, i, &entry);
		if (!cause && entry == pkey) {
			*index = i;
			return CAUSE_OK;
		}
	}
	return cause ? cause : CAUSE_INVALID_ADDRESS;
}

/* Port 0 means all. Returns whether anybody was waiting. */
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

static void deliver(struct wv_monitor *monitor, uint32_t port)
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
	const enum wv_cause cause = check_port(monitor->device, port);
	if (!cause) {
		request->kind = port;
		request->output = events;
		ov_request_start(request);
		TAILQ_INSERT_TAIL(&monitor->waiters, request, entry);
		deliver(monitor, port);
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

	LIST_FOREACH(monitor, &device->monitors, entry) {
		for (uint32_t each = 1; each <= device->limits.ports; each++) {
			if (!port || each == port)
				monitor->events[each] |= events;
			deliver(monitor, each);
		}
	}
}

void wv_monitors_report_removal(struct wv_device *device)
{
	struct wv_monitor *monitor;

	LIST_FOREACH(monitor, &device->monitors, entry)
		complete_waiters(monitor, 0, WV_EVENT_ERROR, CAUSE_DEVICE_REMOVED);
}
