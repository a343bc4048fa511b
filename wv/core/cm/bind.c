/* Binds an endpoint: picks the devices that it covers, and claims its TCP or rdma_cm port. */
#include "wv/core/cm/bind.h"

#include "compat/util/random.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/cm/listener.h"
#include "wv/core/common/route.h"
#include "wv/core/transport.h"

#include <stdlib.h>

#define FIRST_DYNAMIC_PORT 49152
#define DYNAMIC_PORTS 16384

/* Ports in TIME_WAIT look taken, so after many short connections a full search would be long. */
#define MAX_PROBES 16

/* Returns the port at position `step` in the permutation of the dynamic ports that `seed` picks. */
static uint16_t dynamic_port(uint32_t seed, uint32_t step)
{
	/* Any odd stride visits every port. With 1, taken ports would grow into long runs. */
	const uint32_t stride = seed / DYNAMIC_PORTS | 1;

	return (uint16_t)(FIRST_DYNAMIC_PORT + (seed + step * stride) % DYNAMIC_PORTS);
}

/*
 * Returns the counter of this process's connectors that are bound to a dynamic port without
 * claiming it. A claim would cost each a descriptor, and would keep the program's own listener from
 * the port (CM-63).
 */
static uint32_t *connectors_on(uint16_t port)
{
	static uint32_t counts[DYNAMIC_PORTS];

	assert_control_held();
	return &counts[port - FIRST_DYNAMIC_PORT];
}

/* This many dynamic ports have a connector. */
static uint32_t counted_ports;

static struct wv_device *covered_device(const struct wv_endpoint *endpoint, uint64_t id)
{
	for (size_t i = 0; i < endpoint->covered.count; i++) {
		if (endpoint->covered.devices[i]->id == id)
			return endpoint->covered.devices[i];
	}
	return NULL;
}

bool wv_endpoint_covers(const struct wv_endpoint *endpoint, const struct wv_device *device)
{
	assert_control_held();
	return endpoint->device == device || covered_device(endpoint, device->id) == device;
}

static void close_ports(struct wv_endpoint *endpoint)
{
	while (!SLIST_EMPTY(&endpoint->ports)) {
		struct wv_bound_port *port = SLIST_FIRST(&endpoint->ports);

		SLIST_REMOVE_HEAD(&endpoint->ports, entry);
		port->device->transport->unbind_port(port);
	}
}

void wv_endpoint_free_ports(struct wv_endpoint *endpoint)
{
	assert_control_held();
	wv_timer_stop(&endpoint->address_timer);
	while (!TAILQ_EMPTY(&endpoint->waiting))
		wv_listener_drop_request(endpoint, TAILQ_FIRST(&endpoint->waiting));
	close_ports(endpoint);
	wv_p2p_stop_listening(endpoint);
	if (endpoint->counts_on_port && !--*connectors_on(wv_address_port(&endpoint->bound)))
		counted_ports--;
	endpoint->counts_on_port = false;
}

static enum wv_cause add_port(struct wv_endpoint *endpoint, struct wv_device *device,
			      const union wv_address *local)
{
	const struct wv_transport *transport = device->transport;
	enum wv_cause cause = CAUSE_NOT_SUPPORTED;
	struct wv_bound_port *port;

	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	if (!endpoint->policy->is_datagram)
		cause = transport->bind_port(device, local, &port);
	else if (device->limits.has_datagrams)
		cause = transport->datagrams->bind_port(device, local, &port);
	if (cause)
		return cause;
	port->listener = endpoint;
	port->device = device;
	port->local = *local;
	SLIST_INSERT_HEAD(&endpoint->ports, port, entry);
	return CAUSE_OK;
}

static bool has_port_at(const struct wv_endpoint *endpoint, const union wv_address *local)
{
	const struct wv_bound_port *port;

	SLIST_FOREACH(port, &endpoint->ports, entry)
	{
		if (wv_address_same_host(&port->local, local) &&
		    port->local.v6.sin6_scope_id == local->v6.sin6_scope_id)
			return true;
	}
	return false;
}

/* Returns the endpoint's device that serves an address of this host, or NULL if it has none. */
static struct wv_device *device_at(const struct wv_endpoint *endpoint,
				   const union wv_address *local)
{
	struct wv_location found;

	if (wv_device_locate(local, &found))
		return NULL;
	if (endpoint->device)
		return endpoint->device->id == found.id ? endpoint->device : NULL;
	return covered_device(endpoint, found.id);
}

enum wv_cause wv_endpoint_claim_each_address(struct wv_endpoint *endpoint,
					     const union wv_address *wildcard)
{
	struct wv_address_list list;
	enum wv_cause cause = wv_host_addresses(&list);
	bool has_skipped = false;

	assert_control_held();
	for (size_t i = 0; i < list.count; i++) {
		union wv_address *local = &list.addresses[i];

		if (local->any.sa_family != wildcard->any.sa_family || has_port_at(endpoint, local))
			continue;
		wv_address_set_port(local, wv_address_port(wildcard));

		struct wv_device *device = device_at(endpoint, local);
		const enum wv_cause outcome = device ? add_port(endpoint, device, local) : CAUSE_OK;

		/* An IPv6 address cannot be bound while the kernel checks that it is unique. */
		if (outcome == CAUSE_INVALID_ADDRESS || outcome == CAUSE_NOT_SUPPORTED)
			has_skipped = true;
		else if (!cause)
			cause = outcome;
	}
	free(list.addresses);
	return !cause && has_skipped && SLIST_EMPTY(&endpoint->ports) ? CAUSE_INVALID_ADDRESS
								      : cause;
}

/*
 * The kernel's wildcard takes a port on all RDMA devices at once, and iWARP devices share the TCP
 * ports with the software device. So a wildcard is claimed address by address, unless it is the
 * software adapter's, or covers the only device there is (CM-47).
 */
static enum wv_cause claim_port(struct wv_endpoint *endpoint, const union wv_address *local)
{
	struct wv_device *device = endpoint->device;

	if (device && (device->transport->emulated || !wv_address_is_wildcard(local)))
		return add_port(endpoint, device, local);
	if (endpoint->covered.count == 1)
		return add_port(endpoint, endpoint->covered.devices[0], local);

	const enum wv_cause cause = wv_endpoint_claim_each_address(endpoint, local);
	if (cause)
		close_ports(endpoint);
	return cause;
}

/*
 * An iWARP device binds the TCP port only in rdma_listen, so claim_port succeeds even if a socket
 * has that port. The search therefore skips TCP's ports itself, except on the software device.
 */
static enum wv_cause claim_dynamic_port(struct wv_endpoint *endpoint, union wv_address *local)
{
	const bool claims_tcp_port = endpoint->device && endpoint->device->transport->emulated;
	const uint32_t seed = random_u32();

	for (uint32_t step = 0; step < DYNAMIC_PORTS; step++) {
		const uint16_t port = dynamic_port(seed, step);

		if (*connectors_on(port))
			continue;
		wv_address_set_port(local, port);
		if (!claims_tcp_port && step < MAX_PROBES && wv_host_uses_port(local))
			continue;

		const enum wv_cause cause = claim_port(endpoint, local);
		if (cause != CAUSE_ADDRESS_IN_USE)
			return cause;
	}
	return CAUSE_NO_FREE_PORT;
}

/* An RDMA device has ports of its own, and an iWARP one needs the TCP port as well. */
static bool is_port_taken(struct wv_device *device, const union wv_address *local)
{
	struct wv_bound_port *port;

	if (wv_host_uses_port(local))
		return true;
	if (device->transport->emulated)
		return false;

	const enum wv_cause cause = device->transport->bind_port(device, local, &port);
	if (!cause)
		device->transport->unbind_port(port);
	return cause == CAUSE_ADDRESS_IN_USE;
}

/* Returns a random dynamic port, if possible one that no connector of this process is bound to. */
static uint16_t draw_port(void)
{
	const uint32_t seed = random_u32();
	uint32_t step = 0;

	while (counted_ports < DYNAMIC_PORTS && *connectors_on(dynamic_port(seed, step)))
		step++;
	return dynamic_port(seed, step);
}

/* If no free port is found, the connector gets a taken one, which Connect may replace (CM-63). */
static void pick_port(struct wv_device *device, union wv_address *local)
{
	for (uint32_t probes = 0; probes < MAX_PROBES; probes++) {
		wv_address_set_port(local, draw_port());
		if (counted_ports == DYNAMIC_PORTS || !is_port_taken(device, local))
			return;
	}
}

enum wv_cause wv_endpoint_bind_locked(struct wv_endpoint *endpoint, const union wv_address *local,
				      bool claims_port)
{
	union wv_address address = *local;
	enum wv_cause cause = wv_endpoint_check_state(endpoint, CM_BIND);

	assert_control_held();
	if (!cause && !wv_address_is_wildcard(local))
		cause = wv_device_find_address(endpoint->device, &address);
	if (!cause && claims_port)
		cause = wv_address_port(local) ? claim_port(endpoint, &address)
					       : claim_dynamic_port(endpoint, &address);
	if (cause)
		return cause;

	if (!wv_address_port(&address))
		pick_port(endpoint->device, &address);
	endpoint->counts_on_port = !claims_port && wv_address_port(&address) >= FIRST_DYNAMIC_PORT;
	if (endpoint->counts_on_port && !(*connectors_on(wv_address_port(&address)))++)
		counted_ports++;
	endpoint->bound = address;
	endpoint->info.local = address;
	wv_endpoint_report(endpoint, CM_BIND, CAUSE_OK);
	return CAUSE_OK;
}

static enum wv_cause lock_and_bind(struct wv_endpoint *endpoint, const union wv_address *local,
				   bool claims_port)
{
	wv_control_lock();
	const enum wv_cause cause = wv_endpoint_bind_locked(endpoint, local, claims_port);
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_endpoint_bind(struct wv_endpoint *endpoint, const union wv_address *local)
{
	return lock_and_bind(endpoint, local, false);
}

enum wv_cause wv_endpoint_claim(struct wv_endpoint *endpoint, const union wv_address *local)
{
	return lock_and_bind(endpoint, local, true);
}

/* On success the endpoint takes over the set's references to the devices. */
static enum wv_cause claim_on_devices(struct wv_endpoint *endpoint, const union wv_address *local,
				      const struct wv_device_set *set)
{
	enum wv_cause cause = wv_endpoint_check_state(endpoint, CM_BIND);

	if (cause)
		return cause;
	endpoint->covered = *set;
	endpoint->device = wv_address_is_wildcard(local) ? NULL : set->devices[0];
	cause = wv_endpoint_bind_locked(endpoint, local, true);
	if (cause) {
		endpoint->covered = (struct wv_device_set){ 0 };
		endpoint->device = NULL;
	}
	return cause;
}

enum wv_cause wv_endpoint_open_and_claim(struct wv_endpoint *endpoint,
					 const union wv_address *local)
{
	struct wv_device_set set;

	/* Devices must be opened without the control lock, so the state is checked twice. */
	wv_control_lock();
	enum wv_cause cause = wv_endpoint_check_state(endpoint, CM_BIND);
	wv_control_unlock();
	if (!cause)
		cause = wv_device_set_open(local, endpoint->policy->is_datagram, &set);
	if (cause)
		return cause;

	wv_control_lock();
	cause = claim_on_devices(endpoint, local, &set);
	wv_control_unlock();
	if (cause)
		wv_device_set_close(&set);
	return cause;
}

/* Returns the covered device that the host would route through, or failing that the first. */
static struct wv_device *pick_device(const struct wv_endpoint *endpoint,
				     const union wv_address *peer)
{
	union wv_address source;
	struct wv_location found;

	if (!wv_host_route(peer, &source) && !wv_device_locate(&source, &found) &&
	    covered_device(endpoint, found.id))
		return covered_device(endpoint, found.id);
	return endpoint->covered.devices[0];
}

static void replace_host(union wv_address *address, const union wv_address *host)
{
	const uint16_t port = wv_address_port(address);

	*address = *host;
	wv_address_set_port(address, port);
}

/*
 * An RDMA device cannot reach loopback, so there a loopback peer means the connector's own address.
 * On the software device only a link-local source cannot reach it, being tied to its interface, so
 * such a source is replaced (CM-48).
 */
static void route_to_loopback(struct wv_attempt *attempt)
{
	if (!attempt->device->transport->emulated)
		replace_host(&attempt->peer, &attempt->local);
	else if (wv_address_needs_scope(&attempt->local))
		replace_host(&attempt->local, &attempt->peer);
}

enum wv_cause wv_endpoint_route(const struct wv_endpoint *endpoint, struct wv_attempt *attempt)
{
	enum wv_cause cause = CAUSE_OK;
	struct wv_bound_port *port;

	assert_control_held();
	if (!attempt->device)
		attempt->device = pick_device(endpoint, &attempt->peer);
	if (wv_address_is_wildcard(&attempt->local))
		cause = wv_device_pick_source(attempt->device, &attempt->peer, &attempt->local);
	SLIST_FOREACH(port, &endpoint->ports, entry)
	{
		if (port->device == attempt->device &&
		    (wv_address_is_wildcard(&port->local) ||
		     wv_address_same_host(&port->local, &attempt->local)))
			attempt->port = port;
	}

	if (wv_address_is_loopback(&attempt->peer))
		route_to_loopback(attempt);
	return cause;
}
