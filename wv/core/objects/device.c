/* Maps local addresses to devices, and keeps the process's list of open devices. */
#include "wv/core/objects/device.h"

#include "compat/debug/trace.h"
#include "compat/util/sync.h"
#include "wv/core/common/route.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/progress.h"
#include "wv/core/objects/async_event.h"
#include "wv/core/objects/probe.h"
#include "wv/core/transport.h"

#include <stdlib.h>

static LIST_HEAD(, wv_device) open_devices;
static wv_removal_fn *removal_handler;

/* The first transport that can serve a local address owns it. */
const char *wv_device_locate(const union wv_address *local, struct wv_location *found)
{
	const char *reason = "no transport is enabled";

	assert_control_held();
	for (size_t i = 0; reason && wv_settings.transports[i]; i++) {
		found->transport = wv_settings.transports[i];
		reason = found->transport->locate(local, found);
	}
	return reason;
}

/* If the address is this host's but no device serves it, *reason says why. Otherwise it is NULL. */
static enum wv_cause locate_address(union wv_address *address, struct wv_location *found,
				    const char **reason)
{
	const enum wv_cause cause = wv_host_find(address);

	*reason = cause ? NULL : wv_device_locate(address, found);
	return *reason ? CAUSE_INVALID_ADDRESS : cause;
}

static void log_unserved(union wv_address host, const char *reason)
{
	trace_suppress();
	wv_address_set_port(&host, 0);
	if (!reason) {
		log_error("%s is not an address of this host", wv_address_text(&host).text);
		return;
	}

	const struct wv_probe_text problem = wv_probe_problem();
	log_error("no adapter serves %s: %s, and ND_TRANSPORT excludes the software adapter%s%s",
		  wv_address_text(&host).text, reason, *problem.text ? "; " : "", problem.text);
}

enum wv_cause wv_device_resolve(const union wv_address *local, bool explain,
				struct wv_location *found)
{
	union wv_address address = *local;
	const char *reason;

	wv_control_lock();
	const enum wv_cause cause = locate_address(&address, found, &reason);
	wv_control_unlock();
	if (explain && cause == CAUSE_INVALID_ADDRESS)
		log_unserved(*local, reason);
	return cause;
}

enum wv_cause wv_device_find_address(const struct wv_device *device, union wv_address *address)
{
	struct wv_location found;
	const char *reason;
	const enum wv_cause cause = locate_address(address, &found, &reason);

	assert_control_held();
	if (cause)
		return cause;
	return found.id == device->id ? CAUSE_OK : CAUSE_INVALID_ADDRESS;
}

/*
 * Only the host's addresses of the highest rank are listed (OB-13). Programs listen on all that
 * are listed, or publish the first or the last, and on Windows those are all RDMA addresses.
 */
enum address_rank {
	LOOPBACK_RANK,
	UNASKED_SOFTWARE_RANK,
	WANTED_RANK
};

static enum address_rank rank_of(const union wv_address *address,
				 const struct wv_location *location)
{
	if (wv_address_is_loopback(address))
		return LOOPBACK_RANK;
	return location->transport->emulated && !wv_settings.names_software ? UNASKED_SOFTWARE_RANK
									    : WANTED_RANK;
}

static enum wv_cause list_addresses(const uint64_t *id, uint32_t filters,
				    struct wv_address_list *list)
{
	const enum wv_cause cause = wv_host_addresses(list);
	enum address_rank highest = LOOPBACK_RANK;
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		const union wv_address *address = &list->addresses[i];
		struct wv_location found;

		if (wv_device_locate(address, &found))
			continue;

		const enum address_rank rank =
			filters & WV_ONLY_LISTED ? rank_of(address, &found) : highest;
		if (rank > highest) {
			highest = rank;
			kept = 0;
		}
		if (rank == highest && (!id || found.id == *id) &&
		    !((filters & WV_ONLY_RDMA) && found.transport->emulated))
			list->addresses[kept++] = *address;
	}
	list->count = kept;
	return cause;
}

enum wv_cause wv_device_addresses(const struct wv_device *device, uint32_t filters,
				  struct wv_address_list *list)
{
	if (device && wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;

	wv_control_lock();
	const enum wv_cause cause = list_addresses(device ? &device->id : NULL, filters, list);
	wv_control_unlock();
	return cause;
}

static enum wv_cause first_address_like(const struct wv_device *device,
					const union wv_address *peer, union wv_address *source)
{
	struct wv_address_list list;
	enum wv_cause cause = list_addresses(&device->id, 0, &list);

	if (cause)
		return cause;
	cause = CAUSE_NETWORK_UNREACHABLE;
	for (size_t i = 0; cause && i < list.count; i++) {
		*source = list.addresses[i];
		if (source->any.sa_family == peer->any.sa_family &&
		    wv_address_needs_scope(source) == wv_address_needs_scope(peer))
			cause = CAUSE_OK;
	}
	free(list.addresses);
	return cause;
}

enum wv_cause wv_device_pick_source(const struct wv_device *device, const union wv_address *peer,
				    union wv_address *source)
{
	union wv_address picked;
	enum wv_cause cause = wv_host_route(peer, &picked);

	assert_control_held();
	if (!cause && wv_device_find_address(device, &picked))
		cause = first_address_like(device, peer, &picked);
	if (cause)
		return cause;
	wv_address_set_port(&picked, wv_address_port(source));
	*source = picked;
	return CAUSE_OK;
}

size_t wv_device_list(uint64_t ids[WV_MAX_DEVICES])
{
	size_t count = 0;

	wv_control_lock();
	for (size_t i = 0; wv_settings.transports[i]; i++) {
		const struct wv_transport *transport = wv_settings.transports[i];
		const size_t end =
			count + transport->list_devices(ids + count, WV_MAX_DEVICES - count);

		for (size_t next = count; next < end; next++) {
			if (!transport->is_usable || transport->is_usable(ids[next]))
				ids[count++] = ids[next];
		}
	}
	wv_control_unlock();
	return count;
}

static const struct wv_transport *transport_of(uint64_t id)
{
	uint64_t ids[WV_MAX_DEVICES];

	for (size_t i = 0; wv_settings.transports[i]; i++) {
		size_t count = wv_settings.transports[i]->list_devices(ids, WV_MAX_DEVICES);

		while (count--) {
			if (ids[count] == id)
				return wv_settings.transports[i];
		}
	}
	return NULL;
}

static enum wv_cause open_device_at(uint64_t id, const union wv_address *address,
				    struct wv_device **out)
{
	const struct wv_transport *transport = transport_of(id);

	if (!transport)
		return CAUSE_NO_SUCH_DEVICE;

	struct wv_device *device = calloc(1, transport->device_size);
	if (!device)
		return CAUSE_NO_MEMORY;
	device->transport = transport;
	device->id = id;
	device->refs = 1;
	device->fork_depth = sync_fork_depth();

	const enum wv_cause cause = transport->open_device(device, address);
	if (cause) {
		free(device);
		return cause;
	}
	LIST_INSERT_HEAD(&open_devices, device, entry);
	*out = device;
	return CAUSE_OK;
}

static enum wv_cause open_new_device(uint64_t id, struct wv_device **out)
{
	struct wv_address_list list;
	enum wv_cause cause = wv_progress_get();

	if (cause)
		return cause;
	wv_control_lock();
	cause = list_addresses(&id, 0, &list);
	if (!cause)
		cause = open_device_at(id, list.count ? &list.addresses[0] : NULL, out);
	wv_control_unlock();
	free(list.addresses);
	if (cause)
		wv_progress_put();
	return cause;
}

enum wv_cause wv_device_open(uint64_t id, struct wv_device **out)
{
	enum wv_cause cause = CAUSE_OK;
	struct wv_device *device;

	wv_lifecycle_lock();
	LIST_FOREACH(device, &open_devices, entry) {
		if (device->id == id && !device->removed && device->fork_depth == sync_fork_depth())
			break;
	}
	if (device)
		*out = wv_device_get(device);
	else
		cause = open_new_device(id, out);
	wv_lifecycle_unlock();
	if (!cause && !device && (*out)->transport->emulated)
		wv_probe_warn_once();
	return cause;
}

const char *wv_device_transport_name(const struct wv_device *device)
{
	wv_control_lock();
	const char *name = device->transport->name();
	wv_control_unlock();
	return name;
}

struct wv_device *wv_device_get(struct wv_device *device)
{
	wv_ref(&device->refs);
	return device;
}

void wv_device_put(struct wv_device *device)
{
	wv_lifecycle_lock();
	if (wv_unref(&device->refs)) {
		LIST_REMOVE(device, entry);
		wv_control_lock();
		if (device->transport->close_device)
			device->transport->close_device(device);
		wv_control_unlock();
		free(device);
		wv_progress_put();
	}
	wv_lifecycle_unlock();
}

static enum wv_cause add_to_set(struct wv_device_set *set, const union wv_address *local,
				bool explain, bool for_datagrams)
{
	struct wv_location found;
	struct wv_device *device;
	enum wv_cause cause = wv_device_resolve(local, explain, &found);

	if (!cause)
		cause = wv_device_open(found.id, &device);
	if (cause)
		return cause;

	bool is_new = true;
	for (size_t i = 0; i < set->count; i++)
		is_new &= set->devices[i] != device;
	if (for_datagrams && !device->limits.has_datagrams)
		cause = CAUSE_NOT_SUPPORTED;
	if (is_new && !cause)
		set->devices[set->count++] = device;
	else
		wv_device_put(device);
	return cause;
}

enum wv_cause wv_device_set_open(const union wv_address *local, bool for_datagrams,
				 struct wv_device_set *set)
{
	const bool is_wildcard = wv_address_is_wildcard(local);
	struct wv_address_list list = { 0 };
	enum wv_cause cause = is_wildcard ? wv_device_addresses(NULL, 0, &list) : CAUSE_OK;

	if (cause)
		return cause;
	*set = (struct wv_device_set){ .devices = calloc(list.count + 1, sizeof(void *)) };
	cause = set->devices ? CAUSE_INVALID_ADDRESS : CAUSE_NO_MEMORY;
	if (set->devices && !is_wildcard)
		cause = add_to_set(set, local, true, for_datagrams);
	/* A wildcard skips a device that cannot be opened, and still uses the others. */
	for (size_t i = 0; set->devices && i < list.count; i++) {
		if (list.addresses[i].any.sa_family == local->any.sa_family)
			cause = add_to_set(set, &list.addresses[i], false, for_datagrams);
	}
	free(list.addresses);
	if (set->count)
		return CAUSE_OK;
	free(set->devices);
	return cause;
}

void wv_device_set_close(struct wv_device_set *set)
{
	while (set->count)
		wv_device_put(set->devices[--set->count]);
	free(set->devices);
}

void wv_device_set_removal_handler(wv_removal_fn *handler)
{
	assert_control_held();
	removal_handler = handler;
}

void wv_device_report_removal(struct wv_device *device)
{
	struct wv_cq *cq;
	struct wv_srq *srq;
	struct wv_qp *qp;

	assert_control_held();
	if (atomic_exchange(&device->removed, true))
		return;

	/*
	 * The CQs fail first, or the QPs' flush would complete their Notify requests with success.
	 */
	LIST_FOREACH(cq, &device->cqs, entry)
		wv_cq_report_error(cq, CAUSE_DEVICE_REMOVED);
	LIST_FOREACH(srq, &device->srqs, entry)
		wv_srq_complete_waiters(srq, CAUSE_DEVICE_REMOVED);
	LIST_FOREACH(qp, &device->qps, entry)
		wv_qp_flush(qp);
	if (removal_handler)
		removal_handler(device);
	wv_monitors_report_removal(device);
}
