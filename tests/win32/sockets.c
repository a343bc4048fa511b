/* Winsock's addresses, names and catalogue. */
#include "kit.h"

#include <ws2tcpip.h>

static int parse(LPCWSTR text, int family, SOCKADDR_INET *address)
{
	INT size = sizeof(*address);

	return WSAStringToAddress((LPWSTR)text, family, NULL, (SOCKADDR *)address, &size);
}

TEST(startups_are_counted, "", NULL)
{
	WSADATA data;

	while (WSACleanup() == 0)
		continue;
	ck_assert_int_eq(WSAStartup(MAKEWORD(0, 9), &data), WSAVERNOTSUPPORTED);
	ck_assert_int_eq(WSAStartup(MAKEWORD(3, 0), &data), 0);
	ck_assert_uint_eq(data.wVersion, MAKEWORD(2, 2));
	ck_assert_int_eq(WSACleanup(), 0);
	expect_socket_error(WSACleanup(), WSANOTINITIALISED);
}

TEST(addresses_survive_the_way_to_text_and_back, "", NULL)
{
	static const LPCWSTR texts[] = { L"192.0.2.1",	     L"192.0.2.1:65535", L"::1",
					 L"fe80::1%3",	     L"[fe80::1%3]:80",	 L"2001:db8::1%3",
					 L"::ffff:192.0.2.1" };

	for (size_t i = 0; i < _countof(texts); i++) {
		SOCKADDR_INET address;
		WCHAR text[64];
		DWORD length = 3;

		ck_assert_int_eq(parse(texts[i], i < 2 ? AF_INET : AF_INET6, &address), 0);
		expect_socket_error(WSAAddressToString((SOCKADDR *)&address, sizeof(address), NULL,
						       text, &length),
				    WSAEFAULT);
		ck_assert_uint_eq(length, wcslen(texts[i]) + 1);
		ck_assert_int_eq(WSAAddressToString((SOCKADDR *)&address, sizeof(address), NULL,
						    text, &length),
				 0);
		expect_wide(text, texts[i]);
	}
}

TEST(an_address_has_the_members_of_both_systems, "", NULL)
{
	SOCKADDR_IN address;
	INT size = 1;

	expect_socket_error(
		WSAStringToAddressA("192.0.2.1:80", AF_INET, NULL, (SOCKADDR *)&address, &size),
		WSAEFAULT);
	ck_assert_int_eq(size, 16);
	ck_assert_int_eq(
		WSAStringToAddressA("192.0.2.1:80", AF_INET, NULL, (SOCKADDR *)&address, &size), 0);
	ck_assert_uint_eq(ntohs(address.sin_port), 80);
	ck_assert_uint_eq(address.sin_addr.S_un.S_addr, address.sin_addr.s_addr);
	ck_assert(address.sin_addr.s_net == 192 && address.sin_addr.s_host == 0);
	ck_assert(address.sin_addr.s_lh == 2 && address.sin_addr.s_impno == 1);
	ck_assert_str_eq(inet_ntoa(address.sin_addr), "192.0.2.1");
}

TEST(bad_addresses_are_refused, "", NULL)
{
	static const LPCWSTR texts[] = { NULL,		L"",	      L"-s",
					 L"1.2.3.256",	L"1.2.3.4:",  L"1.2.3.4:65536",
					 L"1.2.3.4:-1", L"1.2.3.4 x", L"[::1",
					 L"[::1]x",	L"::1%",      L"[::1]:1:2" };
	SOCKADDR_INET address;

	for (size_t i = 0; i < _countof(texts); i++) {
		expect_socket_error(parse(texts[i], AF_INET, &address), WSAEINVAL);
		expect_socket_error(parse(texts[i], AF_INET6, &address), WSAEINVAL);
	}
}

TEST(a_socket_tells_routes_and_errors, "", NULL)
{
	const SOCKET probe = socket(AF_INET, SOCK_DGRAM, 0);
	SOCKADDR_INET remote;
	SOCKADDR_IN local;
	DWORD size = 0;

	parse(L"127.0.0.1:9", AF_INET, &remote);
	ck_assert_int_eq(WSAIoctl(probe, SIO_ROUTING_INTERFACE_QUERY, &remote, sizeof(remote),
				  &local, sizeof(local), &size, NULL, NULL),
			 0);
	ck_assert(size == sizeof(local) &&
		  DIFFERS(WSAIoctl, local.sin_family == AF_INET,
			  local.sin_addr.s_addr == htonl(INADDR_LOOPBACK)));
	expect_socket_error(WSAIoctl(probe, 1, NULL, 0, NULL, 0, &size, NULL, NULL), WSAEOPNOTSUPP);
	ck_assert_int_eq(closesocket(probe), 0);
	expect_socket_error(closesocket(probe), WSAENOTSOCK);
}

TEST(bare_addresses_are_parsed_and_printed, "", NULL)
{
	IN6_ADDR address;
	WCHAR wide[16];
	char text[16];

	ck_assert_int_eq(InetPton(AF_INET6, L"fe80::102", &address), 1);
	ck_assert(address.u.Byte[0] == 0xFE && address.s6_addr[15] == 2 &&
		  address.u.Word[7] == htons(0x102));
	expect_wide(InetNtop(AF_INET6, &address, wide, 10), L"fe80::102");
	ck_assert_ptr_null(InetNtop(AF_INET6, &address, wide, 9));
	ck_assert_int_eq(InetPtonA(AF_INET, "127.0.0.1", &address), 1);
	ck_assert_str_eq(InetNtopA(AF_INET, &address, text, sizeof(text)), "127.0.0.1");
	ck_assert_int_eq(InetPtonA(AF_INET, "127.1.x", &address), 0);
	expect_socket_error(InetPtonA(AF_UNIX, "1", &address), WSAEAFNOSUPPORT);
}

/* The names are numeric, so that no resolver is asked. */
TEST(names_are_looked_up, "", NULL)
{
	const ADDRINFOT hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	const ADDRINFOA passive = { .ai_flags = AI_PASSIVE, .ai_family = AF_INET };
	ADDRINFOT *list;
	ADDRINFOA *narrow;

	ck_assert_int_eq(GetAddrInfo(L"127.0.0.1", L"80", &hints, &list), 0);
	ck_assert(list->ai_family == AF_INET && list->ai_addrlen == sizeof(SOCKADDR_IN) &&
		  !list->ai_next);
	ck_assert_uint_eq(((SOCKADDR_IN *)list->ai_addr)->sin_port, htons(80));
	FreeAddrInfo(list);
	ck_assert_int_eq(GetAddrInfo(L"no number", NULL, &hints, &list), WSAHOST_NOT_FOUND);
	ck_assert_int_eq(WSAGetLastError(), WSAHOST_NOT_FOUND);
	ck_assert_int_eq(GetAddrInfoA(NULL, "80", &passive, &narrow), 0);
	ck_assert_uint_eq(((SOCKADDR_IN *)narrow->ai_addr)->sin_addr.s_addr, INADDR_ANY);
	FreeAddrInfoA(narrow);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <nddef.h>

TEST(the_catalogue_has_v2_and_then_v1_for_each_family, "", NULL)
{
	WSAPROTOCOL_INFOW entries[4];
	DWORD size = sizeof(entries);

	ck_assert_int_eq(WSCEnumProtocols(NULL, entries, &size, NULL), 4);
	for (int i = 0; i < 4; i++) {
		ck_assert_int_eq(entries[i].iVersion, i < 2 ? ND_VERSION_2 : ND_VERSION_1);
		ck_assert_int_eq(entries[i].iAddressFamily, i % 2 ? AF_INET6 : AF_INET);
		ck_assert_int_eq(IsEqualGUID(&entries[i].ProviderId, &entries[0].ProviderId),
				 i < 2);
	}
}

TEST(the_catalogue_refuses_what_it_lacks, "", NULL)
{
	const INT only_tcp[] = { IPPROTO_TCP, 0 };
	const GUID unknown = { .Data1 = 1 };
	WCHAR path[MAX_PATH];
	DWORD size = 0;
	INT length = MAX_PATH;
	INT error = 0;

	ck_assert_int_eq(WSCEnumProtocols(only_tcp, NULL, &size, &error), 0);
	ck_assert_int_eq(WSCGetProviderPath(&unknown, path, &length, &error), SOCKET_ERROR);
	ck_assert_int_eq(error, WSAEINVAL);
}

TEST(long_integers_are_swapped, "", NULL)
{
	const UINT64 swapped = htonll(0x0102030405060708);
	ck_assert_mem_eq(&swapped, "\1\2\3\4\5\6\7\10", 8);
}
#endif
