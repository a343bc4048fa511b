/* Addresses that come and go while an adapter is open. */
#include "support/node.h"

static bool adapter_lists(const union address *address)
{
	static union {
		SOCKET_ADDRESS_LIST list;
		char bytes[4096];
	} buffer;
	ULONG size = sizeof(buffer);

	OK(IND2Adapter_QueryAddressList(server.adapter, &buffer.list, &size));
	return memmem(&buffer, size, &address->v4, sizeof(address->v4));
}

static void follow_address_on(const char *interface)
{
	const union address fleeting = address_of("10.80.0.1");
	IND2Connector *late = make_connector(&server);

	fixture_reach(CONNECTED);
	ck_assert(!adapter_lists(&fleeting));
	shell("ip address add 10.80.0.1/24 dev %s", interface);
	/* The kernel tells a device in its own time. */
	EVENTUALLY(adapter_lists(&fleeting))
		;
	OK(NdCheckAddress(&fleeting.any, sizeof(fleeting)));
	RELEASE(listener);
	listener = make_listener(&server);
	OK(IND2Listener_Bind(listener, &fleeting.any, sizeof(fleeting)));

	shell("ip address delete 10.80.0.1/24 dev %s", interface);
	ck_assert(!adapter_lists(&fleeting));
	EXPECT(IND2Connector_Bind(late, &fleeting.any, sizeof(fleeting)), ND_INVALID_ADDRESS);
	fixture_exchange();
	RELEASE(late);
}

TEST(the_software_adapter_follows_its_addresses, "OB-13 OB-22 CM-62", &unstarted_fixture,
     .place = IN_NAMESPACE)
{
	shell("ip link set lo up");
	fixture_open();
	follow_address_on("lo");
}

TEST(a_device_follows_its_addresses, "OB-13 OB-22 CM-62", &v2_fixture, .place = IN_GUEST)
{
	follow_address_on("v1");
}
