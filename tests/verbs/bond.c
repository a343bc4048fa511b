/* A connection between two active-backup bonds, set up as docs/cards.md says. */
#include "support/traffic.h"

/*
 * bond0 has the links a0 and b0, and bond1 their other ends. The RDMA device sits on a bridge,
 * since the kernel replaces the GIDs of a device on the bond itself at each failover. The rules are
 * those of the guest's own pair: without them the kernel would pass the traffic through lo.
 */
static void add_bond(int end)
{
	shell("e=%d o=%d; ip -batch - <<END\n"
	      "link add bond$e type bond mode active-backup miimon 100\n"
	      "link set a$e master bond$e\n"
	      "link set b$e master bond$e\n"
	      "link set bond$e up\n"
	      "link add top$e address 02:80:00:00:00:0$e type bridge\n"
	      "link set bond$e master top$e\n"
	      "link set top$e up\n"
	      "address add 10.80.$e.1/24 dev top$e\n"
	      "route add 10.80.$o.1 dev top$e table 3$e\n"
	      "rule add priority 3$e iif lo from 10.80.$e.1 to 10.80.$o.1 table 3$e\n"
	      "rule add priority 4$e oif top$e from 10.80.$e.1 to 10.80.$o.1 table 3$e\n"
	      "neighbour add 10.80.$o.1 lladdr 02:80:00:00:00:0$o dev top$e\n"
	      "END",
	      end, !end);
	shell("rdma link add top%d0 type $GUEST_DRIVER netdev top%d", end, end);
}

static void await_active_link(char link)
{
	shell("for end in 0 1; do timeout 30 sh -c \"until grep -qx %c$end "
	      "/sys/class/net/bond$end/bonding/active_slave; do sleep 0.05; done\" || exit; done",
	      link);
}

static void open_bonds(void)
{
	shell("modprobe bonding max_bonds=0 && ip link add a0 type veth peer name a1 && "
	      "ip link add b0 type veth peer name b1");
	add_bond(0);
	add_bond(1);
	shell("for end in 0 1; do timeout 30 sh -c \"until ip link set bond$end type bond "
	      "active_slave a$end; do sleep 0.05; done\" || exit; done");
	library_start();
	fixture_open_at(address_of("10.80.0.1"), address_of("10.80.1.1"));
}

static const struct fixture bond_fixture = { open_bonds, fixture_close };

static void cut_first_link(void)
{
	shell("ip link set a0 down");
	await_active_link('b');
}

static void cut_second_link(void)
{
	shell("ip link set a0 up && timeout 30 sh -c 'while grep -q \"MII Status: down\" "
	      "/proc/net/bonding/*; do sleep 0.05; done' && ip link set b0 down");
	await_active_link('a');
}

/* The rounds after the first cut put more than a megabyte on the backup link. */
TEST(a_connection_over_a_bond_outlives_its_active_link, "DT-7", &bond_fixture, .place = IN_GUEST)
{
	OVERLAPPED ended = { 0 };

	traffic_open();
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector), "verbs");
	PENDS(IND2Connector_NotifyDisconnect(client.connector, &ended));
	traffic_round();
	shell("[ $(cat /sys/class/net/b0/statistics/tx_bytes) -lt 10000 ]");
	traffic_across(cut_first_link);
	shell("[ $(cat /sys/class/net/b0/statistics/tx_bytes) -gt 1000000 ]");
	traffic_across(cut_second_link);
	PENDS(status_of(&ended));

	/* The listener too must have come through the changes of link. */
	traffic_close();
	node_renew(&client);
	fixture_retry(CONNECTED);
	fixture_exchange();
}
