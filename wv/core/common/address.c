/* Converts, compares and prints IPv4 and IPv6 socket addresses. */
#include "wv/core/common/address.h"

#include "compat/util/log.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool is_v6(const union wv_address *address)
{
	return address->any.sa_family == AF_INET6;
}

static union wv_address unmap_ipv4(const struct sockaddr_in6 *mapped)
{
	union wv_address address = { 0 };

	address.v4.sin_family = AF_INET;
	address.v4.sin_port = mapped->sin6_port;
	address.v4.sin_addr.s_addr = mapped->sin6_addr.s6_addr32[3];
	return address;
}

enum wv_cause wv_address_import(union wv_address *out, const void *address, size_t size)
{
	union wv_address copy = { 0 };

	if (!address || size < sizeof(struct sockaddr))
		return CAUSE_INVALID_PARAMETER;
	memcpy(&copy, address, offsetof(struct sockaddr_in, sin_zero));
	if (is_v6(&copy)) {
		if (size < sizeof(copy.v6))
			return CAUSE_INVALID_PARAMETER;
		memcpy(&copy, address, sizeof(copy.v6));
		copy.v6.sin6_flowinfo = 0;
		if (!wv_address_needs_scope(&copy))
			copy.v6.sin6_scope_id = 0;
		if (IN6_IS_ADDR_V4MAPPED(&copy.v6.sin6_addr))
			copy = unmap_ipv4(&copy.v6);
	} else if (copy.any.sa_family != AF_INET) {
		return CAUSE_INVALID_ADDRESS;
	}
	*out = copy;
	return CAUSE_OK;
}

socklen_t wv_address_size(const union wv_address *address)
{
	return is_v6(address) ? sizeof(address->v6) : sizeof(address->v4);
}

uint16_t wv_address_port(const union wv_address *address)
{
	return ntohs(is_v6(address) ? address->v6.sin6_port : address->v4.sin_port);
}

void wv_address_set_port(union wv_address *address, uint16_t port)
{
	if (is_v6(address))
		address->v6.sin6_port = htons(port);
	else
		address->v4.sin_port = htons(port);
}

union wv_address wv_address_wildcard(const union wv_address *address)
{
	union wv_address wildcard = { .v6.sin6_family = address->any.sa_family };

	wv_address_set_port(&wildcard, wv_address_port(address));
	return wildcard;
}

bool wv_address_is_wildcard(const union wv_address *address)
{
	const union wv_address wildcard = wv_address_wildcard(address);

	return wv_address_same_host(address, &wildcard);
}

bool wv_address_is_loopback(const union wv_address *address)
{
	if (is_v6(address))
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool wv_address_is_multicast(const union wv_address *address)
{
	if (is_v6(address))
		return IN6_IS_ADDR_MULTICAST(&address->v6.sin6_addr);
	return IN_MULTICAST(ntohl(address->v4.sin_addr.s_addr));
}

bool wv_address_needs_scope(const union wv_address *address)
{
	return is_v6(address) && IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
}

bool wv_address_same_host(const union wv_address *a, const union wv_address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (is_v6(a))
		return IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
	return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
}

bool wv_address_equal(const union wv_address *a, const union wv_address *b)
{
	return wv_address_same_host(a, b) && wv_address_port(a) == wv_address_port(b) &&
	       (!wv_address_needs_scope(a) || a->v6.sin6_scope_id == b->v6.sin6_scope_id);
}

struct wv_address_text wv_address_text(const union wv_address *address)
{
	const bool bracket = is_v6(address) && wv_address_port(address);
	char host[INET6_ADDRSTRLEN] = "?";
	char scope[sizeof("%4294967295")] = "";
	char port[sizeof(":65535")] = "";
	struct wv_address_text out;

	if (is_v6(address))
		inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host));
	else
		inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host));
	if (is_v6(address) && address->v6.sin6_scope_id)
		snprintf(scope, sizeof(scope), "%%%u", address->v6.sin6_scope_id);
	if (wv_address_port(address))
		snprintf(port, sizeof(port), ":%u", wv_address_port(address));
	snprintf(out.text, sizeof(out.text), "%s%s%s%s%s", bracket ? "[" : "", host, scope,
		 bracket ? "]" : "", port);
	return out;
}

enum wv_cause wv_bind_cause(const union wv_address *address, int error)
{
	if (error != EACCES)
		return wv_cause_from_errno(error);
	log_error("binding %s takes privileges that this process lacks",
		  wv_address_text(address).text);
	return CAUSE_INVALID_ADDRESS;
}
