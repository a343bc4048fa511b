/* An interface whose only address is link-local. */
#include "support/node.h"

#include <net/if.h>

static void connect_with_scope(const char *address_with_scope)
{
	const union address scoped = address_of(address_with_scope);
	union {
		SOCKET_ADDRESS_LIST list;
		char bytes[1024];
	} buffer;
	union address unscoped = scoped;
	union address resolved = { 0 };
	SIZE_T resolved_size = sizeof(resolved);
	ULONG list_size = sizeof(buffer);

	/* Opening ignores the scope. */
	unscoped.v6.sin6_scope_id = 0;
	fixture_open_at(unscoped, unscoped);
	OK(IND2Adapter_QueryAddressList(server.adapter, &buffer.list, &list_size));
	ck_assert_ptr_nonnull(memmem(&buffer, list_size, &scoped.v6, sizeof(scoped.v6)));
	OK(NdResolveAddress(&scoped.any, sizeof(scoped), &resolved.any, &resolved_size));
	ck_assert(address_equal(&resolved, &scoped));

	fixture_reach(LISTENING);
	ck_assert_uint_eq(listener_address.v6.sin6_scope_id, scoped.v6.sin6_scope_id);
	unscoped.v6.sin6_port = listener_address.v6.sin6_port;
	EXPECT(node_connect(&client, &unscoped, NULL, 0), ND_INVALID_ADDRESS);
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_uint_eq(node_peer_address(&server).v6.sin6_scope_id, scoped.v6.sin6_scope_id);
}

TEST(the_scope_survives_in_software, "OB-13 OB-25 OB-27 CM-57", &started_fixture,
     .place = IN_NAMESPACE)
{
	shell("ip link set lo up && ip address flush dev lo && "
	      "ip address add fe80::7/64 dev lo nodad");
	connect_with_scope("fe80::7%lo");
}

TEST(the_scope_survives_on_verbs, "OB-13 OB-25 OB-27 CM-57", &started_fixture, .place = IN_GUEST)
{
	shell("ip link add lonely address 02:00:00:00:00:07 type dummy && ip link set lonely up && "
	      "rdma link add lonely0 type $GUEST_DRIVER netdev lonely");
	connect_with_scope("fe80::ff:fe00:7%lonely");
}
