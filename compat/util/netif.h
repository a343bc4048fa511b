/* The host's interfaces and addresses, also for a process that may not use netlink. */
#ifndef COMPAT_UTIL_NETIF_H
#define COMPAT_UTIL_NETIF_H

#include <ifaddrs.h>
#include <stdbool.h>

struct interfaces {
	/* The list is as from getifaddrs. Without netlink it omits interfaces with no address. */
	struct ifaddrs *list;
	bool is_without_netlink;
	bool lacks_ipv6; /* neither netlink nor /proc could be asked */
};

/* Returns 0 or an errno. If every method is forbidden, it logs that and returns EOPNOTSUPP. */
int interfaces_list(struct interfaces *interfaces);
void interfaces_free(struct interfaces *interfaces);

#endif
