/* What the operator of a fabric sets, and what the log tells them of a rejection. */
#include "support/wv_node.h"

#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <unistd.h>

#define ROCE_PORT 4791
#define FIRST_OPCODE_BEYOND_RC 0x20

union packet {
	struct iphdr v4;
	struct ip6_hdr v6;
	uint8_t bytes[128];
};

static int start_capture(void)
{
	const int capture = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK, htons(ETH_P_ALL));

	ck_assert_int_ge(capture, 0);
	return capture;
}

/* A connection's own packets are TCP, or RoCE's of the RC transport. */
static bool is_of_connection(const union packet *packet)
{
	const bool is_v4 = packet->v4.version == 4;
	const uint8_t protocol = is_v4 ? packet->v4.protocol : packet->v6.ip6_nxt;
	const struct udphdr *udp =
		(const void *)(packet->bytes + (is_v4 ? sizeof(packet->v4) : sizeof(packet->v6)));

	return protocol == IPPROTO_TCP ||
	       (protocol == IPPROTO_UDP && udp->dest == htons(ROCE_PORT) &&
		*(const uint8_t *)(udp + 1) < FIRST_OPCODE_BEYOND_RC);
}

/* Every packet of a connection that the capture has so far carries that DSCP. */
static void expect_dscp(int capture, unsigned int dscp)
{
	struct sockaddr_ll source = { 0 };
	union packet packet;
	int count = 0;

	while (recvfrom(capture, &packet, sizeof(packet), 0, (struct sockaddr *)&source,
			&(socklen_t){ sizeof(source) }) > 0) {
		const bool is_v4 = source.sll_protocol == htons(ETH_P_IP);

		if ((!is_v4 && source.sll_protocol != htons(ETH_P_IPV6)) ||
		    !is_of_connection(&packet))
			continue;
		ck_assert_uint_eq(
			is_v4 ? packet.v4.tos >> 2U : ntohl(packet.v6.ip6_flow) >> 22 & 63, dscp);
		count++;
	}
	ck_assert_int_ge(count, 4);
	close(capture);
}

static const struct {
	const char *setting;
	int family;
	unsigned int dscp;
} classes[] = {
	{ "106", AF_INET, 26 },	  { "dscp=26", AF_INET6, 26 }, { " AF41", AF_INET, 34 },
	{ "0xb8", AF_INET6, 46 }, { "EF", AF_INET, 46 },       { "", AF_INET, 0 },
};

/* siw does not pass a class on to its socket. */
TEST(all_packets_of_both_sides_carry_the_traffic_class, "", &unstarted_fixture,
     .place = IN_TCP_NAMESPACE | ON_ROCE | NEEDS_GUEST, .runs = COUNT_OF(classes))
{
	shell("ip link set lo up");
	setenv("ND_TRAFFIC_CLASS", classes[run].setting, true);
	library_start();

	const int capture = start_capture();
	fixture_open_at(suite_address(classes[run].family, false),
			suite_address(classes[run].family, true));
	fixture_reach(CONNECTED);
	fixture_exchange();
	expect_dscp(capture, classes[run].dscp);
}

TEST(on_roce_a_listener_uses_its_class_whatever_the_request_has, "", &v2_fixture,
     .place = ON_ROCE | NEEDS_GUEST)
{
	fixture_reach(REQUEST_HELD);
	library_set("ND_TRAFFIC_CLASS", "cs3");

	const int capture = start_capture();
	fixture_reach(CONNECTED);
	fixture_exchange();
	expect_dscp(capture, 24);
}

/* The code 15 stands for 134 ms, and 14 for half of that. */
TEST(the_ack_timeout_is_rounded_up_and_holds_on_both_sides, "", &unstarted_fixture,
     .place = ON_ROCE, .runs = 2)
{
	setenv("ND_ACK_TIMEOUT_MS", run ? "67" : "68", true);
	wv_fixture_open();
	fixture_reach(CONNECTED);
	ck_assert_uint_eq(wv_query_qp(&client).LocalAckTimeout, run ? 14 : 15);
	ck_assert_uint_eq(wv_query_qp(&server).LocalAckTimeout, run ? 14 : 15);
}

TEST(the_log_names_the_reason_of_a_rejection, "", &unstarted_fixture, .place = ON_ROCE)
{
	capture_log("warn");
	fixture_open();
	fixture_reach(REQUEST_HELD);
	OK(IND2Connector_Reject(server.connector, NULL, 0));
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	EVENTUALLY(log_count("rejected it: consumer reject (REJ 28)") == 1)
		;
	RELEASE(listener);
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
		  ND_CONNECTION_REFUSED);
	EVENTUALLY(log_count("rejected it: invalid service ID (REJ 8)") == 1)
		;
}
