/* Which of the host's addresses the lists give to a program. */
#include "support/node.h"

#define MANAGEMENT "10.81.0.1"

/* Each of these gives a list. */
enum source {
	FRAMEWORK,
	V1_PROVIDER,
	V2_PROVIDER,
	SOURCE_COUNT
};

static union {
	SOCKET_ADDRESS_LIST list;
	char bytes[1 << 14];
} answer;

static void ask_v1_provider(void)
{
	SIZE_T size = sizeof(answer);
	IClassFactory *factory;
	INDProvider *provider;

	OK(DllGetClassObject(&IID_IUnknown, &IID_IClassFactory, (void **)&factory));
	OK(factory->lpVtbl->CreateInstance(factory, NULL, &IID_INDProvider, (void **)&provider));
	OK(INDProvider_QueryAddressList(provider, &answer.list, &size));
	RELEASE(provider);
	RELEASE(factory);
}

static void ask_v2_provider(void)
{
	ULONG size = sizeof(answer);
	IND2Provider *provider;

	OK(DllGetClassObject(&IID_IUnknown, &IID_IND2Provider, (void **)&provider));
	OK(IND2Provider_QueryAddressList(provider, &answer.list, &size));
	RELEASE(provider);
}

/* Each of the next three fills `answer`, and returns the number of addresses. */
static int ask_framework(DWORD flags)
{
	OK(NdQueryAddressList(flags | ND_QUERY_EXCLUDE_NDv1_ADDRESSES, &answer.list,
			      &(SIZE_T){ sizeof(answer) }));
	return answer.list.iAddressCount;
}

static int ask(int source)
{
	if (source == FRAMEWORK)
		return ask_framework(0);
	if (source == V1_PROVIDER)
		ask_v1_provider();
	else
		ask_v2_provider();
	return answer.list.iAddressCount;
}

static int ask_adapter_of(const char *host)
{
	const union address address = address_of(host);
	IND2Adapter *adapter;

	OK(NdOpenAdapter(&IID_IND2Adapter, &address.any, sizeof(address), (void **)&adapter));
	OK(IND2Adapter_QueryAddressList(adapter, &answer.list, &(ULONG){ sizeof(answer) }));
	RELEASE(adapter);
	return answer.list.iAddressCount;
}

static union address entry_at(int index)
{
	const SOCKET_ADDRESS *entries =
		(const void *)(answer.bytes + offsetof(SOCKET_ADDRESS_LIST, Address));
	union address address = { 0 };

	memcpy(&address, entries[index].lpSockaddr, (size_t)entries[index].iSockaddrLength);
	return address;
}

static bool answer_has(const char *host)
{
	const union address wanted = address_of(host);

	for (int i = 0; i < answer.list.iAddressCount; i++) {
		const union address address = entry_at(i);

		if (address_equal(&address, &wanted))
			return true;
	}
	return false;
}

static void add_management_network(void)
{
	shell("ip link add management type veth peer name switch && "
	      "ip link set management addrgenmode none up && "
	      "ip address add " MANAGEMENT "/24 dev management");
}

static void remove_management_network(void)
{
	shell("ip link delete management");
	fixture_close();
}

static void open_guest(void)
{
	/* A test that failed has skipped its tear-down. */
	shell("ip link delete management 2>/dev/null; true");
	add_management_network();
	library_start();
	library_set("ND_TRANSPORT", "auto");
}

TEST(loopback_is_listed_only_if_nothing_else_is, "OB-13 OB-23", &started_fixture,
     .place = IN_NAMESPACE, .runs = 2 * SOURCE_COUNT)
{
	if (run >= SOURCE_COUNT)
		library_set("ND_TRANSPORT", "auto");
	shell("ip link set lo up");
	ck_assert_int_eq(ask(run % SOURCE_COUNT), 2);
	ck_assert(answer_has("127.0.0.1") && answer_has("::1"));
	ck_assert_int_eq(ask_adapter_of("127.0.0.1"), 2);

	add_management_network();
	ck_assert_int_eq(ask(run % SOURCE_COUNT), 1);
	ck_assert(answer_has(MANAGEMENT));
	ck_assert_int_eq(ask_adapter_of("127.0.0.1"), 1);
	ck_assert(answer_has(MANAGEMENT));
	ck_assert_int_eq(ask_framework(NETDIRECT_QUERY_ALL_ADDRESSES), 3);
}

static const struct fixture fixture = { open_guest, remove_management_network };

TEST(beside_a_device_only_rdma_addresses_are_listed, "OB-13 OB-23", &fixture, .place = IN_GUEST,
     .runs = SOURCE_COUNT)
{
	const int count = ask(run);

	ck_assert(answer_has(getenv("GUEST_A")) && answer_has(getenv("GUEST_B6")));
	for (int i = 0; i < count; i++) {
		node_open(&server, entry_at(i));
		ck_assert_str_eq(netdirect_adapter_transport((IUnknown *)server.adapter), "verbs");
		node_close(&server);
	}
	ck_assert_int_eq(ask_framework(ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES), count);
	ck_assert_int_gt(ask_framework(NETDIRECT_QUERY_ALL_ADDRESSES), count);
	ck_assert(answer_has(MANAGEMENT) && answer_has("127.0.0.1"));
}

TEST(an_address_that_is_not_listed_works_when_named, "OB-13 OB-25", &fixture, .place = IN_GUEST,
     .runs = 2)
{
	const char *host = run ? MANAGEMENT : "127.0.0.1";

	ck_assert_int_eq(ask_adapter_of(host), 0);
	fixture_open_at(address_of(host), address_of(host));
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(naming_a_software_link_lists_its_addresses, "OB-13 OB-23", &fixture, .place = IN_GUEST,
     .runs = SOURCE_COUNT)
{
	static const char *const settings[] = { "verbs,tcp", "auto,shm", "tcp" };

	for (int i = 0; i < COUNT_OF(settings); i++) {
		library_set("ND_TRANSPORT", settings[i]);
		ask(run);
		ck_assert(answer_has(MANAGEMENT) && answer_has(getenv("GUEST_A")));
		ck_assert(!answer_has("127.0.0.1") && !answer_has("::1"));
		ask_adapter_of(MANAGEMENT);
		ck_assert(answer_has(MANAGEMENT) && !answer_has("127.0.0.1"));
	}
}

static void expect_tools_say(const char *host, bool is_listed)
{
	static const char *const tools[] = { "ndcat", "ndcheck" };

	for (int i = 0; i < COUNT_OF(tools); i++) {
		shell(TOOL_FOLDER
		      "/%s --json | jq -e '[.addresses[] | select(.address == \"%s\") | "
		      ".listed] == [%s]' >/dev/null",
		      tools[i], host, is_listed ? "true" : "false");
		shell(TOOL_FOLDER "/%s | grep -F '%s ' | grep -c 'not listed' | grep -qx %d",
		      tools[i], host, !is_listed);
	}
}

TEST(the_tools_show_every_address_and_which_are_listed, "OB-13", &started_fixture,
     .place = IN_NAMESPACE | NOT_EMULATED)
{
	ck_assert(isolate_network());
	add_management_network();
	shell("ip link set switch addrgenmode none up");
	expect_tools_say(MANAGEMENT, true);
	expect_tools_say("127.0.0.1", false);
}
