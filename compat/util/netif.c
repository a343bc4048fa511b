/*
 * Lists interfaces and addresses. getifaddrs needs a netlink socket, which systemd's
 * RestrictAddressFamilies and some containers forbid. The fallback gets the same facts from ioctl
 * for IPv4, and from /proc for IPv6.
 */
#include "compat/util/netif.h"

#include "compat/util/log.h"

#include <errno.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

union any_address {
	struct sockaddr_in6 v6; /* first, so that an initialiser covers every byte */
	struct sockaddr_in v4;
	struct sockaddr_ll link;
	struct sockaddr any;
};

struct entry {
	struct ifaddrs base;
	char name[IF_NAMESIZE];
	union any_address address;
	union any_address mask;
};

struct lister {
	int fd;
	struct ifaddrs **first;
	struct ifaddrs **end;
};

/* The answer is zeroed if the interface has gone, which makes it count as down. */
static struct ifreq query_interface(const struct lister *lister, unsigned long question,
				    struct ifreq request)
{
	return ioctl(lister->fd, question, &request) ? (struct ifreq){ 0 } : request;
}

static int append_entry(struct lister *lister, const struct ifreq *named,
			const union any_address *address, const union any_address *mask)
{
	struct entry *entry = calloc(1, sizeof(*entry));

	if (!entry)
		return ENOMEM;
	memcpy(entry->name, named->ifr_name, sizeof(entry->name) - 1);
	entry->address = *address;
	entry->mask = *mask;
	entry->base = (struct ifaddrs){
		.ifa_name = entry->name,
		.ifa_flags = (uint16_t)query_interface(lister, SIOCGIFFLAGS, *named).ifr_flags,
		.ifa_addr = &entry->address.any,
		.ifa_netmask = &entry->mask.any,
	};
	*lister->end = &entry->base;
	lister->end = &entry->base.ifa_next;
	return 0;
}

static int append_link_once(struct lister *lister, struct ifreq named)
{
	/* An IPv4 address may carry a label, as in eth0:1. */
	named.ifr_name[strcspn(named.ifr_name, ":")] = '\0';
	for (const struct ifaddrs *it = *lister->first; it; it = it->ifa_next) {
		if (it->ifa_addr->sa_family == AF_PACKET && !strcmp(it->ifa_name, named.ifr_name))
			return 0;
	}

	const struct sockaddr hardware = query_interface(lister, SIOCGIFHWADDR, named).ifr_hwaddr;
	union any_address link = { 0 };

	link.link.sll_family = AF_PACKET;
	link.link.sll_hatype = hardware.sa_family;
	/* SIOCGIFHWADDR gives no length, and truncates an InfiniBand address. */
	link.link.sll_halen = hardware.sa_family == ARPHRD_ETHER ? ETH_ALEN : 0;
	memcpy(link.link.sll_addr, hardware.sa_data, link.link.sll_halen);
	return append_entry(lister, &named, &link, &(union any_address){ 0 });
}

static int append_address(struct lister *lister, const struct ifreq *named,
			  const union any_address *address, const union any_address *mask)
{
	const int error = append_link_once(lister, *named);

	return error ? error : append_entry(lister, named, address, mask);
}

static int list_ipv4(struct lister *lister)
{
	struct ifconf all = { 0 };

	if (ioctl(lister->fd, SIOCGIFCONF, &all))
		return errno;
	all.ifc_req = calloc(1, (size_t)all.ifc_len + sizeof(struct ifreq));
	if (!all.ifc_req)
		return ENOMEM;

	int error = ioctl(lister->fd, SIOCGIFCONF, &all) ? errno : 0;
	for (size_t i = 0; !error && i < (size_t)all.ifc_len / sizeof(struct ifreq); i++) {
		union any_address address = { 0 };
		union any_address mask = { 0 };

		address.any = all.ifc_req[i].ifr_addr;
		mask.any = query_interface(lister, SIOCGIFNETMASK, all.ifc_req[i]).ifr_netmask;
		error = append_address(lister, &all.ifc_req[i], &address, &mask);
	}
	free(all.ifc_req);
	return error;
}

/*
 * Parses a line of if_inet6: the address, index, prefix length, scope and flags in hex, and then
 * the interface's name.
 */
static int append_ipv6(struct lister *lister, char *line)
{
	union any_address address = { .v6.sin6_family = AF_INET6 };
	union any_address mask = address;
	struct ifreq named = { 0 };
	char *rest = line + 2 * sizeof(struct in6_addr);

	if (strlen(line) < 2 * sizeof(struct in6_addr))
		return 0;
	for (size_t i = 0; i < sizeof(struct in6_addr); i++)
		address.v6.sin6_addr.s6_addr[i] =
			(uint8_t)strtoul((char[]){ line[2 * i], line[2 * i + 1], '\0' }, NULL, 16);

	const uint32_t index = (uint32_t)strtoul(rest, &rest, 16);
	const size_t prefix = strtoul(rest, &rest, 16);
	if (sscanf(rest, "%*s %*s %15s", named.ifr_name) != 1)
		return 0;
	for (size_t bit = 0; bit < MIN(prefix, 8 * sizeof(struct in6_addr)); bit++)
		mask.v6.sin6_addr.s6_addr[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
	if (IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr))
		address.v6.sin6_scope_id = index;
	return append_address(lister, &named, &address, &mask);
}

static bool is_shortage(int error)
{
	return error == ENOMEM || error == ENOBUFS || error == EMFILE || error == ENFILE;
}

static int list_ipv6(struct lister *lister, bool *is_missing)
{
	/* Each thread can be in a network namespace of its own. */
	FILE *file = fopen("/proc/thread-self/net/if_inet6", "re");
	char line[128];
	int error = 0;

	if (!file) {
		if (is_shortage(errno))
			return errno;
		*is_missing = true;
		log_info("IPv6 addresses are not listed: netlink is forbidden, and /proc has none");
		return 0;
	}
	while (!error && fgets(line, sizeof(line), file))
		error = append_ipv6(lister, line);
	fclose(file);
	return error;
}

static int list_without_netlink(struct interfaces *interfaces)
{
	/* Any socket serves for the ioctls, though only an AF_INET one can report netmasks. */
	static const int families[] = { AF_INET, AF_UNIX, AF_INET6 };
	struct lister lister = { -1, &interfaces->list, &interfaces->list };

	*interfaces = (struct interfaces){ .is_without_netlink = true };
	for (size_t i = 0; lister.fd < 0 && i < ARRAY_SIZE(families); i++)
		lister.fd = socket(families[i], SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (lister.fd < 0)
		return errno;

	int error = list_ipv4(&lister);
	if (!error)
		error = list_ipv6(&lister, &interfaces->lacks_ipv6);
	close(lister.fd);
	if (error)
		interfaces_free(interfaces);
	return error;
}

int interfaces_list(struct interfaces *interfaces)
{
	*interfaces = (struct interfaces){ 0 };
	if (!getifaddrs(&interfaces->list))
		return 0;
	if (is_shortage(errno))
		return errno;

	const int error = list_without_netlink(interfaces);
	if (!error || is_shortage(error))
		return error;
	log_error("cannot list this host's addresses: netlink is forbidden, and so is SIOCGIFCONF "
		  "(%s); allow AF_NETLINK, as in systemd's RestrictAddressFamilies",
		  strerror(error));
	return EOPNOTSUPP;
}

void interfaces_free(struct interfaces *interfaces)
{
	if (!interfaces->is_without_netlink) {
		freeifaddrs(interfaces->list);
		return;
	}
	while (interfaces->list) {
		struct ifaddrs *entry = interfaces->list;

		interfaces->list = entry->ifa_next;
		free(entry);
	}
}
