/* IP addresses. */
#ifndef WV_CORE_COMMON_ADDRESS_H
#define WV_CORE_COMMON_ADDRESS_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

/* A zeroed union stands for no address. */
union wv_address {
	struct sockaddr_in6 v6; /* first, so that an initialiser covers every byte */
	struct sockaddr_in v4;
	struct sockaddr any;
};

/* The text is in a struct so that wv_address_text(...).text can be passed as an argument. */
struct wv_address_text {
	char text[INET6_ADDRSTRLEN + sizeof("[%4294967295]:65535")];
};

struct wv_address_list {
	union wv_address *addresses; /* from malloc */
	size_t count;
};

/*
 * Copies a program's address. One that is too short gives CAUSE_INVALID_PARAMETER, and one that is
 * not IP gives CAUSE_INVALID_ADDRESS. An IPv4-mapped IPv6 address becomes the IPv4 address (OB-25).
 */
enum wv_cause wv_address_import(union wv_address *out, const void *address, size_t size);

socklen_t wv_address_size(const union wv_address *address);
uint16_t wv_address_port(const union wv_address *address);
void wv_address_set_port(union wv_address *address, uint16_t port);
union wv_address wv_address_wildcard(const union wv_address *address);
bool wv_address_is_wildcard(const union wv_address *address);
bool wv_address_is_loopback(const union wv_address *address);
bool wv_address_is_multicast(const union wv_address *address);
bool wv_address_needs_scope(const union wv_address *address);

/* Compares the address bytes alone, not port or scope. */
bool wv_address_same_host(const union wv_address *a, const union wv_address *b);

/* Compares the address bytes, the port and the scope. */
bool wv_address_equal(const union wv_address *a, const union wv_address *b);

/* Formats an address, and leaves out the port if it is 0. */
struct wv_address_text wv_address_text(const union wv_address *address);

/* Returns the cause for an errno from binding a port, and logs a lack of privileges. */
enum wv_cause wv_bind_cause(const union wv_address *address, int error);

#endif
