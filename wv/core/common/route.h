/* Looks up this host's addresses and routes. */
#ifndef WV_CORE_COMMON_ROUTE_H
#define WV_CORE_COMMON_ROUTE_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

struct wv_address_list;
union wv_address;

/* Lists the addresses of all interfaces that are up. */
enum wv_cause wv_host_addresses(struct wv_address_list *list);

/*
 * Succeeds if an interface that is up has the address, and then gives it that interface's scope.
 * All of 127.0.0.0/8 counts, as it does for the kernel.
 */
enum wv_cause wv_host_find(union wv_address *address);

/* Returns whether any TCP socket has the address's port, even one in TIME_WAIT. */
bool wv_host_uses_port(const union wv_address *address);

/* Finds the source address, with port 0, of the route to `remote`. It sends no packet. */
enum wv_cause wv_host_route(const union wv_address *remote, union wv_address *local);

#endif
