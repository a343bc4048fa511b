/* Looks up this host's addresses, TCP ports and routes. address.h declares the functions. */
#include "wv/core/common/route.h"

#include "compat/util/clock.h"
#include "compat/util/netif.h"
#include "wv/core/common/address.h"

#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <unistd.h>

static enum wv_cause list_addresses(struct wv_address_list *list, bool *lacks_ipv6)
{
	struct interfaces interfaces;
	const int error = interfaces_list(&interfaces);
	size_t capacity = 1;

	*list = (struct wv_address_list){ 0 };
	if (error)
		return wv_cause_from_errno(error);
	*lacks_ipv6 = interfaces.lacks_ipv6;
	for (const struct ifaddrs *it = interfaces.list; it; it = it->ifa_next)
		capacity++;

	list->addresses = calloc(capacity, sizeof(*list->addresses));
	for (const struct ifaddrs *it = interfaces.list; it && list->addresses; it = it->ifa_next) {
		if ((it->ifa_flags & IFF_UP) &&
		    !wv_address_import(&list->addresses[list->count], it->ifa_addr,
				       sizeof(union wv_address)))
			list->count++;
	}
	interfaces_free(&interfaces);
	return list->addresses ? CAUSE_OK : CAUSE_NO_MEMORY;
}

enum wv_cause wv_host_addresses(struct wv_address_list *list)
{
	return list_addresses(list, &(bool){ false });
}

/* An IPv6 address of this host is the source of the route to itself. */
static bool routes_to_itself(const union wv_address *address)
{
	union wv_address source = { 0 };

	return !wv_host_route(address, &source) && wv_address_same_host(&source, address);
}

/* An interface that has one loopback address of a family has them all. */
static bool covers_address(const union wv_address *local, const union wv_address *address)
{
	return wv_address_same_host(local, address) ||
	       (local->any.sa_family == address->any.sa_family && wv_address_is_loopback(local) &&
		wv_address_is_loopback(address));
}

static enum wv_cause find_host_address(union wv_address *address)
{
	bool has_match = false;
	uint32_t scope = 0;
	struct wv_address_list list;
	bool lacks_ipv6 = false;
	const enum wv_cause cause = list_addresses(&list, &lacks_ipv6);

	if (cause)
		return cause;
	/* Interfaces can share a link-local address; then the scope, if any, decides. */
	for (size_t i = 0; i < list.count; i++) {
		const union wv_address *local = &list.addresses[i];

		if (covers_address(local, address) &&
		    (!has_match || local->v6.sin6_scope_id == address->v6.sin6_scope_id)) {
			has_match = true;
			scope = local->v6.sin6_scope_id;
		}
	}
	if (has_match && address->any.sa_family == AF_INET6)
		address->v6.sin6_scope_id = scope;
	free(list.addresses);
	if (lacks_ipv6 && address->any.sa_family == AF_INET6)
		return routes_to_itself(address) ? CAUSE_OK : CAUSE_INVALID_ADDRESS;
	return has_match ? CAUSE_OK : CAUSE_INVALID_ADDRESS;
}

/*
 * Listing the addresses takes tens of microseconds, so each thread caches its last match for 1 ms,
 * which helps a burst of connections.
 */
enum wv_cause wv_host_find(union wv_address *address)
{
	static _Thread_local union wv_address found;
	static _Thread_local uint64_t fresh_until;
	const uint64_t now = monotonic_ns();

	if (now < fresh_until && wv_address_same_host(&found, address) &&
	    found.v6.sin6_scope_id == address->v6.sin6_scope_id)
		return CAUSE_OK;

	const enum wv_cause cause = find_host_address(address);
	found = *address;
	fresh_until = cause ? 0 : now + NS_PER_MS;
	return cause;
}

bool wv_host_uses_port(const union wv_address *address)
{
	const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return false;

	const bool is_used =
		bind(fd, &address->any, wv_address_size(address)) && errno == EADDRINUSE;
	close(fd);
	return is_used;
}

static enum wv_cause cause_of_missing_route(int error)
{
	switch (error) {
	case EINVAL: /* a blackhole route */
	case EACCES: /* a prohibited route, or a broadcast address */
	case EADDRNOTAVAIL:
	case EAFNOSUPPORT:
	case ENODEV:
		return CAUSE_NETWORK_UNREACHABLE;
	default:
		return wv_cause_from_errno(error);
	}
}

enum wv_cause wv_host_route(const union wv_address *remote, union wv_address *local)
{
	socklen_t size = sizeof(*local);
	int error = 0;

	if (wv_address_needs_scope(remote) && !remote->v6.sin6_scope_id)
		return CAUSE_INVALID_ADDRESS;

	/* Connecting a datagram socket only looks up the route. */
	const int fd = socket(remote->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	*local = (union wv_address){ 0 };
	if (fd < 0 || connect(fd, &remote->any, wv_address_size(remote)) ||
	    getsockname(fd, &local->any, &size))
		error = errno;
	if (fd >= 0)
		close(fd);
	wv_address_set_port(local, 0);
	return error ? cause_of_missing_route(error) : CAUSE_OK;
}
