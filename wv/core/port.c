/* An endpoint's local address: the devices that it covers, and its claims on a port. */
#include "wv/core/endpoint.h"
#include "wv/core/transport.h"

#include <stdlib.h>

#define FIRST_DYNAMIC_PORT 49152
#define DYNAMIC_PORTS 16384

static uint16_t dynamic_port(uint32_t number)
{
	return (uint16_t)(FIRST_DYNAMIC_PORT + number % DYNAMIC_PORTS);
}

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

void wv_endpoint_free_ports(struct wv_endpoint *endpoint)
{
	assert_control_held();
	while (!TAILQ_EMPTY(&endpoint->waiting))
		wv_listener_drop_request(endpoint, TAILQ_FIRST(&endpoint->waiting));
	while (!SLIST_EMPTY(&endpoint->ports)) {
		struct wv_port *port = SLIST_FIRST(&endpoint->ports);

		SLIST_REMOVE_HEAD(&endpoint->ports, entry);
		port->device->transport->close_port(port);
	}
}

static enum wv_cause add_port(struct wv_endpoint *endpoint, struct wv_device *device,
			      const union wv_address *local)
{
	const struct wv_transport *transport = device->transport;
	enum wv_cause cause = CAUSE_NOT_SUPPORTED;
	struct wv_port *port;

	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	if (!endpoint->policy->is_datagram)
		cause = transport->open_port(device, local, &port);
	else if (device->limits.has_datagrams)
		cause = transport->datagrams->open_port(device, local, &port);
	if (cause)
		return cause;
	port->listener = endpoint;
	port->device = device;
	port->local = *local;
	SLIST_INSERT_HEAD(&endpoint->ports, port, entry);
	return CAUSE_OK;
}

/* Address by address, because an iWARP device and the software one share the TCP ports. */
static enum wv_cause add_port_on_each_address(struct wv_endpoint *endpoint,
					      const union wv_address *wildcard)
{
	struct wv_address_list list;
	enum wv_cause cause = wv_host_addresses(&list);

	for (size_t i = 0; !cause && i < list.count; i++) {
		union wv_address *local = &list.addresses[i];
		struct wv_location found;

		if (local->any.sa_family != wildcard->any.sa_family ||
		    wv_device_locate(local, &found) || !covered_device(endpoint, found.id))
			continue;
		wv_address_set_port(local, wv_address_port(wildcard));
		cause = add_port(endpoint, covered_device(endpoint, found.id), local);
		/* An IPv6 address cannot be bound while the kernel checks that it is unique. */
		if (cause == CAUSE_INVALID_ADDRESS || cause == CAUSE_NOT_SUPPORTED)
			cause = CAUSE_OK;
	}
	free(list.addresses);
	if (!cause && SLIST_EMPTY(&endpoint->ports))
		cause = CAUSE_INVALID_ADDRESS;
	if (cause)
		wv_endpoint_free_ports(endpoint);
	return cause;
}

static enum wv_cause claim(struct wv_endpoint *endpoint, const union wv_address *local)
{
	if (endpoint->device)
		return add_port(endpoint, endpoint->device, local);
	if (endpoint->covered.count == 1)
		return add_port(endpoint, endpoint->covered.devices[0], local);
	return add_port_on_each_address(endpoint, local);
}

static enum wv_cause claim_any(struct wv_endpoint *endpoint, union wv_address *local)
{
	const uint32_t first = random_u32();
	/* Any odd stride visits every port. With 1, taken ports would grow into long runs. */
	const uint32_t stride = first / DYNAMIC_PORTS | 1;

	for (uint32_t i = 0; i < DYNAMIC_PORTS; i++) {
		wv_address_set_port(local, dynamic_port(first + i * stride));

		const enum wv_cause cause = claim(endpoint, local);
		if (cause != CAUSE_ADDRESS_IN_USE)
			return cause;
	}
	return CAUSE_NO_FREE_PORT;
}

enum wv_cause wv_endpoint_bind_locked(struct wv_endpoint *endpoint, const union wv_address *local,
				      bool claims_port)
{
	union wv_address address = *local;
	enum wv_cause cause = wv_endpoint_refusal(endpoint, CM_BIND);

	assert_control_held();
	if (!cause && !wv_address_is_wildcard(local))
		cause = wv_device_find_address(endpoint->device, &address);
	if (!cause && claims_port)
		cause = wv_address_port(local) ? claim(endpoint, &address)
					       : claim_any(endpoint, &address);
	if (cause)
		return cause;

	endpoint->port_is_private = claims_port || !wv_address_port(local);
	if (!wv_address_port(&address))
		wv_address_set_port(&address, dynamic_port(random_u32()));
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

/* Takes over the devices, unless it fails. */
static enum wv_cause claim_on(struct wv_endpoint *endpoint, const union wv_address *local,
			      const struct wv_device_set *set)
{
	enum wv_cause cause = wv_endpoint_refusal(endpoint, CM_BIND);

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

	/* Opening comes before the control lock, so the state is checked twice. */
	wv_control_lock();
	enum wv_cause cause = wv_endpoint_refusal(endpoint, CM_BIND);
	wv_control_unlock();
	if (!cause)
		cause = wv_device_set_open(local, endpoint->policy->is_datagram, &set);
	if (cause)
		return cause;

	wv_control_lock();
	cause = claim_on(endpoint, local, &set);
	wv_control_unlock();
	if (cause)
		wv_device_set_close(&set);
	return cause;
}

/* The covered device that the host would route through, or failing that the first. */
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

enum wv_cause wv_endpoint_route(const struct wv_endpoint *endpoint, struct wv_attempt *attempt)
{
	enum wv_cause cause = CAUSE_OK;
	struct wv_port *port;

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

	/* A loopback destination means this adapter (CM-48). */
	if (wv_address_is_loopback(&attempt->peer)) {
		attempt->peer = attempt->local;
		wv_address_set_port(&attempt->peer, wv_address_port(&endpoint->info.peer));
	}
	return cause;
}
