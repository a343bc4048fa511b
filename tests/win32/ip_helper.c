/* The lists of local addresses. */
#include "kit.h"

#include <iphlpapi.h>
#ifndef _WIN32
#include <net/if.h>
#endif

TEST(the_ipv4_table_is_sorted_and_has_the_loopback_address, "", NULL)
{
	ULONG size = 0;
	int found = 0;

	ck_assert_uint_eq(GetIpAddrTable(NULL, NULL, FALSE), ERROR_INVALID_PARAMETER);
	ck_assert_uint_eq(GetIpAddrTable(NULL, &size, FALSE), ERROR_INSUFFICIENT_BUFFER);

	MIB_IPADDRTABLE *table = malloc(size--);
	ck_assert_uint_eq(GetIpAddrTable(table, &size, TRUE), ERROR_INSUFFICIENT_BUFFER);
	ck_assert_uint_eq(GetIpAddrTable(table, &size, TRUE), NO_ERROR);

	const MIB_IPADDRROW *rows = table->table;
	for (DWORD i = 0; i < table->dwNumEntries; i++) {
		ck_assert(!i || ntohl(rows[i - 1].dwAddr) <= ntohl(rows[i].dwAddr));
		found += rows[i].dwAddr == htonl(INADDR_LOOPBACK) &&
			 rows[i].dwMask == htonl(IN_CLASSA_NET) && rows[i].dwIndex == 1;
	}
	ck_assert_int_eq(found, 1);
	free(table);
}

/* Checks the loopback adapter, and counts the addresses of all that are 127.0.0.1/8. */
static int count_loopback_addresses(ULONG family, ULONG flags)
{
	ULONG size = 0;
	int adapters = 0;
	int addresses = 0;

	ck_assert_uint_eq(GetAdaptersAddresses(family, flags, NULL, NULL, &size),
			  ERROR_BUFFER_OVERFLOW);

	IP_ADAPTER_ADDRESSES *list = malloc(size);
	ck_assert_uint_eq(GetAdaptersAddresses(family, flags, NULL, list, &size), NO_ERROR);
	for (const IP_ADAPTER_ADDRESSES *adapter = list; adapter; adapter = adapter->Next) {
		ck_assert(DIFFERS(GetAdaptersAddresses, adapter->AdapterName[0] == '{',
				  adapter->IfIndex == if_nametoindex(adapter->AdapterName)));
		if (adapter->IfType == IF_TYPE_SOFTWARE_LOOPBACK) {
			expect_wide(adapter->FriendlyName, L"lo");
			ck_assert(adapter->OperStatus == IfOperStatusUp && adapter->Mtu >= 1280);
			adapters++;
		}
		for (PIP_ADAPTER_UNICAST_ADDRESS it = adapter->FirstUnicastAddress; it;
		     it = it->Next) {
			char text[64];
			DWORD length = sizeof(text);

			ck_assert(!family || it->Address.lpSockaddr->sa_family == family);
			ck_assert(!WSAAddressToStringA(it->Address.lpSockaddr,
						       (DWORD)it->Address.iSockaddrLength, NULL,
						       text, &length));
			addresses += !strcmp(text, "127.0.0.1") && it->OnLinkPrefixLength == 8;
			ck_assert(strcmp(text, "::1") != 0 || it->OnLinkPrefixLength == 128);
		}
	}
	ck_assert_int_eq(adapters, 1);
	free(list);
	return addresses;
}

TEST(adapters_come_with_the_addresses_of_one_family, "", NULL)
{
	ck_assert_int_eq(count_loopback_addresses(AF_UNSPEC, 0), 1);
	ck_assert_int_eq(count_loopback_addresses(AF_INET, GAA_FLAG_SKIP_ANYCAST), 1);
	ck_assert_int_eq(count_loopback_addresses(AF_INET, GAA_FLAG_SKIP_UNICAST), 0);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32

/* Wine fails for AF_INET6 on a host that has no name server in that family. */
TEST(other_families_are_listed_or_refused, "", NULL)
{
	ULONG size = 0;

	ck_assert_int_eq(count_loopback_addresses(AF_INET6, 0), 0);
	ck_assert_uint_eq(GetAdaptersAddresses(AF_UNIX, 0, NULL, NULL, &size),
			  ERROR_INVALID_PARAMETER);
	ck_assert_uint_eq(GetAdaptersAddresses(AF_INET, 0, NULL, NULL, NULL),
			  ERROR_INVALID_PARAMETER);
}

TEST(addresses_are_listed_without_netlink, "", NULL, .place = ANYWHERE | NOT_EMULATED)
{
	ULONG with = 0;
	ULONG without = 0;

	ck_assert_uint_eq(GetIpAddrTable(NULL, &with, FALSE), ERROR_INSUFFICIENT_BUFFER);
	forbid_family(AF_NETLINK);
	ck_assert_uint_eq(GetIpAddrTable(NULL, &without, FALSE), ERROR_INSUFFICIENT_BUFFER);
	ck_assert_uint_eq(without, with);
	ck_assert_int_eq(count_loopback_addresses(AF_UNSPEC, 0), 1);
}
#endif
