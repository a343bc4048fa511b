/* A service that may not use netlink, as under systemd's RestrictAddressFamilies. */
#include "support/pair.h"

#include <ifaddrs.h>
#include <sched.h>
#include <sys/mount.h>

union list {
	SOCKET_ADDRESS_LIST list;
	char bytes[4096];
};

static void forbid_netlink(void)
{
	struct ifaddrs *interfaces;

	forbid_family(AF_NETLINK);
	ck_assert_int_eq(getifaddrs(&interfaces), -1);
}

static HRESULT try_address(const char *text)
{
	const union address address = address_of(text);

	return NdCheckAddress(&address.any, sizeof(address));
}

TEST(each_api_connects, "CM-11", &unstarted_fixture, .place = NOT_ON_RNIC | NOT_EMULATED,
     .runs = API_COUNT)
{
	forbid_netlink();
	library_start();
	pair_open(apis[run]);
	OK(pair_post(&client, Nd2RequestTypeReceive));
	pair_connect();
	pair_pass(&server, &client);
	ck_assert_str_eq(netdirect_connection_transport(client.end.connector), transport.name);
}

TEST(siw_needs_netlink_and_the_log_says_so, "OB-25", NULL, .place = ON_SIW)
{
	const union address address = suite_address(AF_INET, false);
	void *adapter;

	capture_log("error");
	forbid_netlink();
	library_start();
	EXPECT(NdOpenAdapter(&IID_IND2Adapter, &address.any, sizeof(address), &adapter),
	       ND_INVALID_ADDRESS);
	ck_assert_int_eq(log_count("is not used: netlink is forbidden"), 1);
}

static const char *const own_addresses[] = { "127.0.0.1", "10.77.0.1", "10.77.0.2",   "10.77.1.1",
					     "::1",	  "fd77::1",   "fe80::7%near" };

/* 10.77.0.2 is a secondary address, 10.77.1.1 has a label, and 10.77.2.1 is down. */
static void make_addresses(void)
{
	shell("ip link set lo up && ip link add near type veth peer name far && "
	      "ip link set near addrgenmode none up && ip address add 10.77.2.1/24 dev far && "
	      "ip address add 10.77.0.1/24 dev near && ip address add 10.77.0.2/24 dev near && "
	      "ip address add 10.77.1.1/24 dev near label near:1 && "
	      "ip address add fd77::1/64 dev near nodad && ip address add fe80::7/64 dev near nodad");
}

static void query_addresses(union list *found)
{
	SIZE_T size = sizeof(*found);

	OK(NdQueryAddressList(NETDIRECT_QUERY_ALL_ADDRESSES | ND_QUERY_EXCLUDE_NDv1_ADDRESSES,
			      &found->list, &size));
}

TEST(the_addresses_are_the_same, "OB-13 OB-25", &started_fixture, .place = IN_NAMESPACE)
{
	static union list with;
	static union list without;

	make_addresses();
	query_addresses(&with);
	forbid_netlink();
	query_addresses(&without);
	ck_assert_int_eq(with.list.iAddressCount, COUNT_OF(own_addresses));
	ck_assert_int_eq(without.list.iAddressCount, with.list.iAddressCount);
	for (int i = 0; i < COUNT_OF(own_addresses); i++) {
		const union address own = address_of(own_addresses[i]);

		ck_assert_ptr_nonnull(
			memmem(&without, sizeof(without), &own,
			       own.any.sa_family == AF_INET ? sizeof(own.v4) : sizeof(own.v6)));
		OK(try_address(own_addresses[i]));
	}
	EXPECT(try_address("10.77.0.3"), ND_INVALID_ADDRESS);
	EXPECT(try_address("10.77.2.1"), ND_INVALID_ADDRESS);
	EXPECT(try_address("fd77::2"), ND_INVALID_ADDRESS);
}

TEST(other_local_addresses_connect, "CM-11", &started_fixture, .place = IN_NAMESPACE, .runs = 2)
{
	make_addresses();
	forbid_netlink();
	fixture_open_at(address_of(run ? "::1" : "10.77.0.2"),
			address_of(run ? "::1" : "10.77.1.1"));
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector),
			 transport.name);
}

TEST(ipv6_addresses_are_known_without_proc_too, "OB-13", NULL, .place = IN_NAMESPACE)
{
	make_addresses();
	ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
	ck_assert_int_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	library_start();
	forbid_netlink();
	ck_assert_int_eq(mount("none", "/proc", "tmpfs", 0, NULL), 0);
	OK(try_address("::1"));
	OK(try_address("10.77.0.2"));
	EXPECT(try_address("fd77::2"), ND_INVALID_ADDRESS);
	ck_assert_int_eq(umount("/proc"), 0);
}

TEST(the_log_names_netlink_if_nothing_else_is_allowed, "", NULL,
     .place = ON_SOFTWARE | NOT_EMULATED)
{
	const union address loopback = address_of("127.0.0.1");
	void *adapter;

	capture_log("error");
	library_start();
	forbid_netlink();
	forbid_family(AF_INET);
	forbid_family(AF_INET6);
	OK(try_address("127.0.0.1"));
	forbid_family(AF_UNIX);
	/* The library remembers an address for a millisecond. */
	sleep_ms(2);
	EXPECT(NdOpenAdapter(&IID_IND2Adapter, &loopback.any, sizeof(loopback), &adapter),
	       ND_NOT_SUPPORTED);
	ck_assert_int_eq(log_count("netlink is forbidden"), 1);
	ck_assert_int_eq(log_count("not an address of this host"), 0);
}

TEST(ndcheck_passes_its_self_test, "", NULL, .place = IN_SHM_NAMESPACE)
{
	ck_assert(isolate_network());
	forbid_netlink();
	shell("report=$(env -u ND_TRANSPORT " TOOL_FOLDER "/ndcheck) && "
	      "for line in 'shm,tcp +no RDMA device serves loopback' 'shm +passed' 'tcp +passed' "
	      "'netlink is forbidden'; do echo \"$report\" | grep -qE \"$line\" || exit; done");
}
