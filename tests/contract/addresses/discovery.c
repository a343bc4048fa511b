/* The Nd* functions, the provider, and the variables. */
#include "support/node.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static SOCKET_ADDRESS_LIST *list_addresses(DWORD flags, SIZE_T *size)
{
	static union {
		SOCKET_ADDRESS_LIST list;
		char bytes[1 << 16];
	} buffer;

	*size = sizeof(buffer);
	OK(NdQueryAddressList(flags, &buffer.list, size));
	return &buffer.list;
}

static const SOCKET_ADDRESS *entries_of(const SOCKET_ADDRESS_LIST *list)
{
	return (const void *)((const char *)list + offsetof(SOCKET_ADDRESS_LIST, Address));
}

static bool is_listed(const SOCKET_ADDRESS_LIST *list, union address wanted)
{
	for (int i = 0; i < list->iAddressCount; i++) {
		union address address = { 0 };

		memcpy(&address, entries_of(list)[i].lpSockaddr,
		       (size_t)entries_of(list)[i].iSockaddrLength);
		if (address_equal(&address, &wanted))
			return true;
	}
	return false;
}

static HRESULT open_and_release(const void *address, SIZE_T size)
{
	IUnknown *adapter = (IUnknown *)&adapter;
	const HRESULT status = NdOpenAdapter(&IID_IND2Adapter, address, size, (void **)&adapter);

	ck_assert((status == ND_SUCCESS) == (adapter != NULL));
	RELEASE(adapter);
	return status;
}

static HRESULT resolve(const union address *remote, union address *local)
{
	SIZE_T size = sizeof(*local);

	return NdResolveAddress(&remote->any, sizeof(*remote), &local->any, &size);
}

TEST(startups_are_counted, "OB-21", NULL)
{
	union address address = suite_address(AF_INET, false);
	SIZE_T size = 0;

	for (int life = 0; life < 2; life++) {
		NdFlushProviders();
		EXPECT(NdCleanup(), ND_DEVICE_NOT_READY);
		EXPECT(NdQueryAddressList(0, NULL, &size), ND_DEVICE_NOT_READY);
		EXPECT(NdCheckAddress(&address.any, sizeof(address)), ND_DEVICE_NOT_READY);
		EXPECT(resolve(&address, &address), ND_DEVICE_NOT_READY);
		EXPECT(open_and_release(&address, sizeof(address)), ND_DEVICE_NOT_READY);
		library_start();
		OK(NdStartup());
		OK(NdCleanup());
		OK(NdCheckAddress(&address.any, sizeof(address)));
		OK(NdCleanup());
	}
}

TEST(adapters_outlive_the_last_cleanup, "OB-22", &v2_fixture)
{
	NdFlushProviders();
	OK(NdCleanup());
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(the_address_list_is_self_contained_and_every_entry_opens, "OB-11 OB-12 OB-13 OB-23",
     &started_fixture)
{
	SIZE_T size;
	SOCKET_ADDRESS_LIST *list = list_addresses(NETDIRECT_QUERY_ALL_ADDRESSES, &size);
	const char *next = (const char *)(entries_of(list) + list->iAddressCount);

	ck_assert(is_listed(list, suite_address(AF_INET, false)));
	for (int i = 0; i < list->iAddressCount; i++) {
		const SOCKET_ADDRESS entry = entries_of(list)[i];

		ck_assert_ptr_eq(entry.lpSockaddr, next);
		ck_assert_int_eq(entry.iSockaddrLength, entry.lpSockaddr->sa_family == AF_INET
								? sizeof(struct sockaddr_in)
								: sizeof(struct sockaddr_in6));
		OK(NdCheckAddress(entry.lpSockaddr, (SIZE_T)entry.iSockaddrLength));
		OK(open_and_release(entry.lpSockaddr, (SIZE_T)entry.iSockaddrLength));
		next += entry.iSockaddrLength;
	}
	ck_assert_uint_eq(size, (size_t)(next - (const char *)list));

	SIZE_T too_small = size - 1;
	list->iAddressCount = -1;
	EXPECT(NdQueryAddressList(NETDIRECT_QUERY_ALL_ADDRESSES, list, &too_small),
	       ND_BUFFER_OVERFLOW);
	ck_assert(too_small == size && list->iAddressCount == -1);
	EXPECT(NdQueryAddressList(0, list, NULL), ND_INVALID_PARAMETER);
}

TEST(flags_drop_groups_of_addresses, "OB-12 OB-23", &started_fixture)
{
	const DWORD not_v1 = ND_QUERY_EXCLUDE_NDv1_ADDRESSES;
	const DWORD not_v2 = ND_QUERY_EXCLUDE_NDv2_ADDRESSES;
	SIZE_T size;
	const int both = list_addresses(0, &size)->iAddressCount;

	ck_assert_int_eq(2L * list_addresses(not_v1, &size)->iAddressCount, both);
	ck_assert_int_eq(2L * list_addresses(not_v2, &size)->iAddressCount, both);
	ck_assert(is_listed(list_addresses(not_v2 | NETDIRECT_QUERY_ALL_ADDRESSES, &size),
			    suite_address(AF_INET, false)));
	ck_assert_int_eq(list_addresses(not_v1 | not_v2, &size)->iAddressCount, 0);
	ck_assert_uint_eq(size, 0);
	ck_assert_int_eq(is_listed(list_addresses(ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES, &size),
				   suite_address(AF_INET, false)),
			 transport.is_device);
}

TEST(only_the_address_bytes_count, "OB-24 OB-25 OB-26", &started_fixture)
{
	union address address = suite_address(AF_INET, false);
	const union address v6 = address_of("::1");
	const union address strangers[] = { address_of("198.51.100.7"), address_of("0.0.0.0"),
					    address_of("::") };
	INDAdapter *v1;

	address.v4.sin_port = 0x1234;
	OK(open_and_release(&address, sizeof(address.v4)));
	OK(NdOpenV1Adapter(&address.any, sizeof(address), &v1));
	ck_assert_uint_eq(INDAdapter_Release(v1), 0);
	EXPECT(open_and_release(&address, sizeof(address.v4) - 1), ND_INVALID_PARAMETER_2);
	EXPECT(open_and_release(&v6, sizeof(v6.v6) - 1), ND_INVALID_PARAMETER_2);
	EXPECT(NdCheckAddress(NULL, sizeof(address)), ND_INVALID_PARAMETER_2);
	address.any.sa_family = AF_UNIX;
	EXPECT(NdCheckAddress(&address.any, sizeof(address)), ND_INVALID_ADDRESS);
	for (int i = 0; i < COUNT_OF(strangers); i++) {
		EXPECT(NdCheckAddress(&strangers[i].any, sizeof(strangers[i])), ND_INVALID_ADDRESS);
		EXPECT(open_and_release(&strangers[i], sizeof(strangers[i])), ND_INVALID_ADDRESS);
		EXPECT_LOGGED("is not an address of this host");
	}
}

TEST(an_excluded_transport_serves_nothing, "OB-25", &started_fixture)
{
	const union address loopback = address_of("127.0.0.1");

	library_set("ND_TRANSPORT", "verbs");
	EXPECT(open_and_release(&loopback, sizeof(loopback)), ND_INVALID_ADDRESS);
	EXPECT_LOGGED("ND_TRANSPORT excludes the software adapter");
}

TEST(loopback_works_whatever_devices_there_are, "CM-48", &started_fixture)
{
	library_set("ND_TRANSPORT", "auto");
	fixture_open_at(address_of("127.0.0.1"), address_of("127.0.0.1"));
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)server.connector), "shm");
}

TEST(resolving_follows_the_routes_as_they_change, "OB-22 OB-27", &started_fixture,
     .place = IN_NAMESPACE)
{
	const union address near = address_of("10.1.0.1");
	union address remote = address_of("10.1.0.2");
	union address local = { 0 };
	SIZE_T size = 0;

	OK(NdQueryAddressList(0, NULL, &size));
	EXPECT(resolve(&remote, &local), ND_NETWORK_UNREACHABLE);
	EXPECT(NdCheckAddress(&near.any, sizeof(near)), ND_INVALID_ADDRESS);

	shell("ip link set lo up && ip address add 10.1.0.1/32 dev lo && "
	      "ip route add 10.1.0.0/24 dev lo src 10.1.0.1");
	remote.v4.sin_port = 0x1234;
	OK(resolve(&remote, &local));
	ck_assert(address_equal(&local, &near));
	EXPECT(NdResolveAddress(&remote.any, sizeof(remote), NULL, &size), ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(size, sizeof(local.v4));
	EXPECT(NdResolveAddress(&remote.any, 3, &local.any, &size), ND_INVALID_ADDRESS);
	library_set("ND_TRANSPORT", "verbs");
	EXPECT(resolve(&remote, &local), ND_INVALID_ADDRESS);
}

TEST(the_provider_finds_and_opens_adapters, "OB-13 OB-14 OB-15", &v2_fixture)
{
	const union address stranger = address_of("198.51.100.7");
	IND2Provider *provider;
	IND2Adapter *adapter;
	UINT64 id = 0;
	SIZE_T size;

	EXPECT(DllGetClassObject(&IID_IUnknown, &IID_IND2Adapter, (void **)&provider),
	       E_NOINTERFACE);
	OK(DllGetClassObject(&IID_IUnknown, &IID_IND2Provider, (void **)&provider));
	EXPECT(DllCanUnloadNow(), S_FALSE);
	EXPECT(IND2Provider_ResolveAddress(provider, &stranger.any, sizeof(stranger), &id),
	       ND_INVALID_ADDRESS);
	client.address.v4.sin_port = 0x1234;
	OK(IND2Provider_ResolveAddress(provider, &client.address.any, sizeof(client.address), &id));
	ck_assert_uint_eq(id, client.info.AdapterId);
	EXPECT(IND2Provider_OpenAdapter(provider, &IID_IND2Adapter, ~id, (void **)&adapter),
	       ND_INVALID_PARAMETER);
	OK(IND2Provider_OpenAdapter(provider, &IID_IND2Adapter, id, (void **)&adapter));

	SOCKET_ADDRESS_LIST *list = list_addresses(ND_QUERY_EXCLUDE_NDv1_ADDRESSES, &size);
	ULONG needed = 0;
	EXPECT(IND2Provider_QueryAddressList(provider, NULL, &needed), ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(needed, size);

	const bool lists_client = is_listed(list, suite_address(AF_INET, false));
	const bool lists_server = is_listed(list, server.address);
	OK(IND2Adapter_QueryAddressList(adapter, list, &needed));
	ck_assert_int_gt(list->iAddressCount, 0);
	ck_assert_int_eq(is_listed(list, suite_address(AF_INET, false)), lists_client);
	ck_assert_int_eq(is_listed(list, server.address),
			 lists_server && server.info.AdapterId == id);
	RELEASE(adapter);
	RELEASE(provider);
}

static const struct {
	const char *name;
	const char *value;
	bool is_valid;
} settings[] = {
	{ "ND_TRANSPORT", " SHM\r", true },
	{ "ND_TRANSPORT", "Verbs , shm,shm", true },
	{ "ND_TRANSPORT", "TCP,auto", true },
	{ "ND_TRANSPORT", "", true },
	{ "ND_TRANSPORT", "shm,", false },
	{ "ND_TRANSPORT", "rdma\nforged line", false },
	{ "ND_CONNECT_TIMEOUT_MS", " 0250 ", true },
	{ "ND_CONNECT_TIMEOUT_MS", "5 parsecs", false },
	{ "ND_CONNECT_TIMEOUT_MS", "0", false },
	{ "ND_DISCONNECT_TIMEOUT_MS", "-1", false },
	{ "ND_DISCONNECT_TIMEOUT_MS", "1,000", false },
	{ "ND_DISCONNECT_TIMEOUT_MS", "99999999999999999999999", false },
	{ "ND_PEER_TIMEOUT_MS", "3000", true },
	{ "ND_PEER_TIMEOUT_MS", "2999", false },
	{ "ND_CONNECT_SPIN_US", "0", true },
	{ "ND_CONNECT_SPIN_US", " 1000000", true },
	{ "ND_CONNECT_SPIN_US", "1000001", false },
	{ "ND_CONNECT_SPIN_US", "50ns", false },
	{ "ND_TCP_CRC", "Off ", true },
	{ "ND_TCP_CRC", "2", false },
	{ "ND_MULTIPATH", " Yes", true },
	{ "ND_MULTIPATH", "auto", false },
	{ "ND_SHM_DIRECT", " ON", true },
	{ "ND_SHM_DIRECT", "Always ", true },
	{ "ND_SHM_DIRECT", "o", false },
	{ "ND_LOG", "Debug ", true },
	{ "ND_LOG", "loud", false },
	{ "ND_LOG_FILE", "/no/such/folder/log", false },
};

TEST(a_senseless_variable_fails_startup_with_one_line, "OB-30", NULL, .runs = COUNT_OF(settings))
{
	FILE *log = tmpfile();
	const int saved = dup(STDERR_FILENO);
	char lines[2][600] = { "", "" };

	unsetenv("ND_LOG");
	unsetenv("ND_LOG_FILE");
	setenv(settings[run].name, settings[run].value, true);
	dup2(fileno(log), STDERR_FILENO);
	const HRESULT status = NdStartup();
	dup2(saved, STDERR_FILENO);

	rewind(log);
	ck_assert_int_eq(!fgets(lines[0], sizeof(lines[0]), log), settings[run].is_valid);
	ck_assert_ptr_null(fgets(lines[1], sizeof(lines[1]), log));
	fclose(log);
	EXPECT(status, settings[run].is_valid ? ND_SUCCESS : ND_INVALID_PARAMETER);
	EXPECT(NdCleanup(), settings[run].is_valid ? ND_SUCCESS : ND_DEVICE_NOT_READY);
	ck_assert(settings[run].is_valid || strstr(lines[0], settings[run].name));
}

TEST(the_log_can_go_to_a_file, "", NULL)
{
	const union address stranger = address_of("198.51.100.7");
	char path[] = "/tmp/netdirect-log-XXXXXX";
	const int fd = mkstemp(path);
	char text[200] = "";

	setenv("ND_LOG", "error", true);
	setenv("ND_LOG_FILE", path, true);
	OK(NdStartup());
	EXPECT(open_and_release(&stranger, sizeof(stranger)), ND_INVALID_ADDRESS);
	unlink(path);
	ck_assert_int_gt(read(fd, text, sizeof(text) - 1), 0);
	ck_assert_ptr_nonnull(strstr(text, "error: 198.51.100.7 is not an address of this host\n"));
}
