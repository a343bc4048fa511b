#include "network.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

static int hosts[SERVER_HOST + 1];

void move_to(enum host host)
{
	ck_assert_int_eq(setns(hosts[host], CLONE_NEWNET), 0);
}

void at_router(const char *command)
{
	move_to(ROUTER);
	shell("%s", command);
	move_to(CLIENT_HOST);
}

/* On the first path, the router's end is v0 for the client, and v1 for the server. */
static void attach_host(enum host host, int path)
{
	const int end = 2 * path + (host == SERVER_HOST);

	move_to(ROUTER);
	shell("ip link add v%d type veth peer name eth%d netns /proc/%d/fd/%d && "
	      "ip address add 10.77.%d.254/24 dev v%d && ip link set v%d up",
	      end, path, getpid(), hosts[host], end, end, end);
	move_to(host);
	shell("ip link set lo up && ip address add 10.77.%d.1/24 dev eth%d && "
	      "ip link set eth%d up && ip route add 10.77.%d.0/24 via 10.77.%d.254",
	      end, path, path, end ^ 1, end);
}

static void open_hosts(void)
{
	for (int host = 0; host < COUNT_OF(hosts); host++) {
		ck_assert_int_eq(unshare(CLONE_NEWNET), 0);
		hosts[host] = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	}
	move_to(ROUTER);
	shell("ip link set lo up && echo 1 >/proc/sys/net/ipv4/ip_forward");
	attach_host(CLIENT_HOST, 0);
	attach_host(SERVER_HOST, 0);

	library_start();
	fixture_open_at(address_of("127.0.0.1"), address_of("10.77.1.1"));
	fixture_reach(LISTENING);
	move_to(CLIENT_HOST);
	client.address = address_of("10.77.0.1");
}

void add_second_path(void)
{
	static const char limits[] = "ip mptcp limits set subflows 4 add_addr_accepted 4";

	attach_host(SERVER_HOST, 1);
	shell("%s && ip mptcp endpoint add 10.77.3.1 port 4000 signal", limits);
	attach_host(CLIENT_HOST, 1);
	shell("%s", limits);
}

void lose_packets_from(const struct node *node)
{
	if (transport.is_device) {
		shell("tc qdisc replace dev v%d root netem loss 100%%", node == &server);
		return;
	}
	move_to(ROUTER);
	shell("ip rule add priority 1 iif v%d blackhole", node == &server);
	move_to(CLIENT_HOST);
}

void delay_packets(uint32_t milliseconds)
{
	shell("for end in v0 v1; do tc qdisc replace dev $end root netem delay %ums limit 100000; done",
	      milliseconds);
}

void mend_network(void)
{
	if (transport.is_device) {
		const char *text = getenv("GUEST_DELAY_MS");
		const uint32_t usual_delay = text ? (uint32_t)strtoul(text, NULL, 10) : 0;

		shell("for end in v0 v1; do tc qdisc delete dev $end root; done 2>/dev/null; true");
		if (usual_delay)
			delay_packets(usual_delay);
		return;
	}
	move_to(ROUTER);
	shell("while ip rule delete priority 1; do :; done 2>/dev/null");
	move_to(CLIENT_HOST);
}

void network_open(void)
{
	if (transport.kind == KIND_TCP) {
		open_hosts();
		return;
	}
	/* A test that failed has skipped its tear-down. */
	mend_network();
	fixture_open();
	fixture_reach(LISTENING);
}

void network_close(void)
{
	mend_network();
	fixture_close();
}

const struct fixture network_fixture = { network_open, network_close };
