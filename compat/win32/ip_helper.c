/* IP Helper's lists of addresses, from getifaddrs. */
#include "compat/util/netif.h"
#include "compat/win32/error.h"
#include "compat/win32/text.h"
#include "include/win32/iphlpapi.h"

#include <net/if.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The caller's buffer holds each entry together with what it points to. */
struct adapter_block {
	IP_ADAPTER_ADDRESSES entry;
	char name[IF_NAMESIZE];
	WCHAR wide_name[IF_NAMESIZE];
};

struct address_block {
	IP_ADAPTER_UNICAST_ADDRESS entry;
	SOCKADDR_INET address;
};

/* getifaddrs lists an interface as AF_PACKET, or with no address if it has no hardware address. */
static bool is_link(const struct ifaddrs *item)
{
	return !item->ifa_addr || item->ifa_addr->sa_family == AF_PACKET;
}

static bool is_address(const struct ifaddrs *item, ULONG family)
{
	const ULONG own = item->ifa_addr ? item->ifa_addr->sa_family : AF_UNSPEC;

	return (own == AF_INET || own == AF_INET6) && (family == AF_UNSPEC || family == own);
}

static size_t count_addresses(const struct ifaddrs *list, ULONG family)
{
	size_t count = 0;

	for (; list; list = list->ifa_next)
		count += is_address(list, family);
	return count;
}

/* Returns whether the buffer has `needed` bytes. If not, it stores that number in *size. */
static bool check_buffer_size(const void *buffer, ULONG *size, size_t needed)
{
	if (buffer && *size >= needed)
		return true;
	*size = (ULONG)needed;
	return false;
}

static DWORD ipv4_of(const struct sockaddr *address)
{
	return ((const SOCKADDR_IN *)address)->sin_addr.s_addr;
}

/* A row starts with its address, which is in network order and so sorts as bytes. */
static int compare_rows(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(DWORD));
}

static void fill_table(MIB_IPADDRTABLE *table, const struct ifaddrs *list, BOOL sorted)
{
	MIB_IPADDRROW *rows = (MIB_IPADDRROW *)((char *)table + offsetof(MIB_IPADDRTABLE, table));
	DWORD count = 0;

	for (; list; list = list->ifa_next) {
		if (is_address(list, AF_INET))
			rows[count++] = (MIB_IPADDRROW){ ipv4_of(list->ifa_addr),
							 if_nametoindex(list->ifa_name),
							 ipv4_of(list->ifa_netmask) };
	}
	table->dwNumEntries = count;
	if (sorted)
		qsort(rows, count, sizeof(*rows), compare_rows);
}

DWORD GetIpAddrTable(MIB_IPADDRTABLE *table, ULONG *size, BOOL sorted)
{
	struct interfaces interfaces;

	if (!size)
		return ERROR_INVALID_PARAMETER;

	const int error = interfaces_list(&interfaces);
	if (error)
		return error_from_errno(error);

	const struct ifaddrs *list = interfaces.list;
	const bool has_room =
		check_buffer_size(table, size,
				  offsetof(MIB_IPADDRTABLE, table) +
					  count_addresses(list, AF_INET) * sizeof(MIB_IPADDRROW));
	if (has_room)
		fill_table(table, list, sorted);
	interfaces_free(&interfaces);
	return has_room ? ERROR_SUCCESS : ERROR_INSUFFICIENT_BUFFER;
}

/* Returns 0 if the interface has gone. */
static ULONG mtu_of(const char name[IF_NAMESIZE])
{
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { 0 };

	if (fd < 0)
		return 0;
	memcpy(request.ifr_name, name, IF_NAMESIZE);
	ioctl(fd, SIOCGIFMTU, &request);
	close(fd);
	return (ULONG)request.ifr_mtu;
}

static void describe_hardware(IP_ADAPTER_ADDRESSES *entry, const struct sockaddr_ll *link)
{
	/* An InfiniBand address has 20 bytes, runs past the structure, and ends with the GUID. */
	const char *end =
		(const char *)link + offsetof(struct sockaddr_ll, sll_addr) + link->sll_halen;
	const ULONG length = MIN(link->sll_halen, MAX_ADAPTER_ADDRESS_LENGTH);

	if (link->sll_hatype == ARPHRD_LOOPBACK) {
		entry->IfType = IF_TYPE_SOFTWARE_LOOPBACK;
		return;
	}
	/* Windows presents IP over InfiniBand as Ethernet. */
	if (link->sll_hatype == ARPHRD_ETHER || link->sll_hatype == ARPHRD_INFINIBAND)
		entry->IfType = IF_TYPE_ETHERNET_CSMACD;
	memcpy(entry->PhysicalAddress, end - length, length);
	entry->PhysicalAddressLength = length;
}

static void describe_link(struct adapter_block *block, const struct ifaddrs *link)
{
	const size_t length = strnlen(link->ifa_name, IF_NAMESIZE - 1);
	const DWORD index = if_nametoindex(link->ifa_name);

	*block = (struct adapter_block){ 0 };
	memcpy(block->name, link->ifa_name, length);
	text_widen_into(block->wide_name, length, block->name, length);
	block->entry = (IP_ADAPTER_ADDRESSES){
		.IfIndex = index,
		.AdapterName = block->name,
		.Description = block->wide_name,
		.FriendlyName = block->wide_name,
		.Mtu = mtu_of(block->name),
		.IfType = IF_TYPE_OTHER,
		.OperStatus = link->ifa_flags & IFF_RUNNING ? IfOperStatusUp : IfOperStatusDown,
		.Ipv6IfIndex = index,
	};
	if (link->ifa_addr)
		describe_hardware(&block->entry, (const struct sockaddr_ll *)link->ifa_addr);
}

static void describe_address(struct address_block *block, const struct ifaddrs *item)
{
	const bool is_ipv4 = item->ifa_addr->sa_family == AF_INET;
	const size_t size = is_ipv4 ? sizeof(SOCKADDR_IN) : sizeof(SOCKADDR_IN6);
	const SOCKADDR_IN6 *mask = (const SOCKADDR_IN6 *)item->ifa_netmask;
	int prefix = is_ipv4 ? __builtin_popcount(ipv4_of(item->ifa_netmask)) : 0;

	for (size_t i = 0; !is_ipv4 && i < sizeof(mask->sin6_addr); i++)
		prefix += __builtin_popcount(mask->sin6_addr.s6_addr[i]);
	*block = (struct address_block){
		.entry.Address = { (SOCKADDR *)&block->address, (INT)size },
		.entry.OnLinkPrefixLength = (UINT8)prefix,
	};
	memcpy(&block->address, item->ifa_addr, size);
}

/* The interface name of an IPv4 address may carry a label, as in eth0:1. */
static bool is_on_interface(const struct ifaddrs *item, const char *link)
{
	const size_t length = strcspn(item->ifa_name, ":");

	return !strncmp(item->ifa_name, link, length) && !link[length];
}

static void fill_adapters(void *buffer, const struct ifaddrs *list, ULONG family, ULONG flags)
{
	IP_ADAPTER_ADDRESSES *previous = NULL;
	/*
	 * `room` bounds the addresses, since a list made during a renaming can have a name twice.
	 */
	size_t room = flags & GAA_FLAG_SKIP_UNICAST ? 0 : count_addresses(list, family);

	for (const struct ifaddrs *link = list; link; link = link->ifa_next) {
		if (!is_link(link))
			continue;

		struct adapter_block *adapter = buffer;
		struct address_block *address = (struct address_block *)(adapter + 1);
		IP_ADAPTER_UNICAST_ADDRESS **end = &adapter->entry.FirstUnicastAddress;

		describe_link(adapter, link);
		for (const struct ifaddrs *item = list; item && room; item = item->ifa_next) {
			if (!is_address(item, family) || !is_on_interface(item, link->ifa_name))
				continue;
			room--;
			describe_address(address, item);
			*end = &address->entry;
			end = &address++->entry.Next;
		}
		if (previous)
			previous->Next = &adapter->entry;
		previous = &adapter->entry;
		buffer = address;
	}
}

ULONG GetAdaptersAddresses(ULONG family, ULONG flags, void *reserved,
			   IP_ADAPTER_ADDRESSES *adapters, ULONG *size)
{
	struct interfaces interfaces;

	(void)reserved;
	if (!size || (family != AF_UNSPEC && family != AF_INET && family != AF_INET6))
		return ERROR_INVALID_PARAMETER;

	const int error = interfaces_list(&interfaces);
	if (error)
		return error_from_errno(error);

	const struct ifaddrs *list = interfaces.list;
	/*
	 * The list can be empty: every network namespace has a loopback interface, but only netlink
	 * shows one that is down.
	 */
	if (!list)
		return ERROR_NO_DATA;

	size_t needed = count_addresses(list, family) * sizeof(struct address_block);
	for (const struct ifaddrs *item = list; item; item = item->ifa_next)
		needed += is_link(item) ? sizeof(struct adapter_block) : 0;

	const bool has_room = check_buffer_size(adapters, size, needed);
	if (has_room)
		fill_adapters(adapters, list, family, flags);
	interfaces_free(&interfaces);
	return has_room ? ERROR_SUCCESS : ERROR_BUFFER_OVERFLOW;
}
