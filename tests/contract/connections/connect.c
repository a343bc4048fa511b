/* The handshake, when it goes well and when it is misused. */
#include "support/node.h"

#include <arpa/inet.h>

#define REQUEST_DATA 56
#define REPLY_DATA 148

static void expect_private_data(const struct node *node, const void *start, size_t size, ULONG full)
{
	uint8_t expected[REPLY_DATA] = { 0 };
	uint8_t data[2 * REPLY_DATA];
	ULONG got = sizeof(data);

	memcpy(expected, start, size);
	memset(data, 0xEE, sizeof(data));
	OK(IND2Connector_GetPrivateData(node->connector, data, &got));
	ck_assert_uint_eq(got, full);
	ck_assert_mem_eq(data, expected, full);
	ck_assert_uint_eq(data[full], 0xEE);
}

static void expect_limits(const struct node *node, ULONG inbound, ULONG outbound)
{
	ULONG got[2];

	OK(IND2Connector_GetReadLimits(node->connector, &got[0], &got[1]));
	ck_assert_uint_eq(got[0], inbound);
	ck_assert_uint_eq(got[1], outbound);
}

TEST(three_steps_make_a_connection, "CM-6 CM-7 CM-11 CM-15 CM-18 DT-3", &v2_fixture)
{
	EXPECT(node_send(&client, 1, 0, 8, 0), ND_CONNECTION_INVALID);
	fixture_reach(REQUEST_HELD);
	STAYS_PENDING(&client.ov);
	EXPECT(node_send(&server, 1, 0, 8, 0), ND_CONNECTION_INVALID);
	fixture_reach(REPLY_HELD);
	if (transport.lacks_ready_message)
		AWAIT(&server.ov, ND_SUCCESS);
	else
		STAYS_PENDING(&server.ov);
	EXPECT(node_send(&client, 1, 0, 8, 0), ND_CONNECTION_INVALID);
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector),
			 transport.name);
}

TEST(the_passive_side_may_send_right_after_accept, "CM-37", &v2_fixture)
{
	OK(node_receive(&client, 1, 0, 100));
	fixture_reach(REQUEST_HELD);
	PENDS(node_accept(&server, NULL, 0));
	fill_pattern(server.buffer, 100, 5);
	OK(node_send(&server, 2, 0, 100, 0));
	fixture_reach(CONNECTED);
	ck_assert_uint_eq(RECEIVED(&client, 1, ND_SUCCESS), 100);
	ck_assert(has_pattern(client.buffer, 100, 5));
	SENT(&server, 2, ND_SUCCESS);
}

TEST(holding_a_request_or_a_reply_runs_no_timer, "CM-35", &v2_fixture)
{
	fixture_reach(LISTENING);
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	/* The deadline of each side's own pending call is fixed when the call is made. */
	library_set("ND_CONNECT_TIMEOUT_MS", "20");
	fixture_reach(REQUEST_HELD);
	sleep_ms(200);
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	PENDS(node_accept(&server, NULL, 0));
	library_set("ND_CONNECT_TIMEOUT_MS", "20");
	fixture_reach(REPLY_HELD);
	sleep_ms(5000);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(private_data_arrives_padded_to_full_size, "CM-41 CM-42 CM-44 OV-1", &v2_fixture)
{
	char request[] = "hello";
	ULONG size = 0;

	fixture_reach(LISTENING);
	EXPECT(IND2Connector_GetPrivateData(server.connector, NULL, &size), ND_CONNECTION_INVALID);
	PENDS(node_connect(&client, &listener_address, request, 5));
	memset(request, 'x', 5);
	EXPECT(IND2Connector_GetPrivateData(client.connector, NULL, &size), ND_CONNECTION_INVALID);
	fixture_reach(REQUEST_HELD);
	expect_private_data(&server, "hello", 5, REQUEST_DATA);
	fixture_reach(CONNECTED);
	expect_private_data(&client, "", 0, REPLY_DATA);
	expect_private_data(&server, "hello", 5, REQUEST_DATA);
}

TEST(one_byte_too_much_private_data_fails_and_can_be_repeated, "CM-41", &v2_fixture)
{
	uint8_t data[REPLY_DATA + 1];

	fill_pattern(data, sizeof(data), 3);
	ck_assert_uint_eq(client.info.MaxCallerData, REQUEST_DATA);
	ck_assert_uint_eq(client.info.MaxCalleeData, REPLY_DATA);
	fixture_reach(LISTENING);
	EXPECT(node_connect(&client, &listener_address, data, REQUEST_DATA + 1),
	       ND_INVALID_BUFFER_SIZE);
	EXPECT(node_connect(&client, &listener_address, NULL, 1), ND_INVALID_PARAMETER);
	PENDS(node_connect(&client, &listener_address, data, REQUEST_DATA));
	fixture_reach(REQUEST_HELD);
	expect_private_data(&server, data, REQUEST_DATA, REQUEST_DATA);
	EXPECT(IND2Connector_Reject(server.connector, data, REPLY_DATA + 1),
	       ND_INVALID_BUFFER_SIZE);
	EXPECT(IND2Connector_Reject(server.connector, NULL, 1), ND_INVALID_PARAMETER);
	EXPECT(node_accept(&server, data, REPLY_DATA + 1), ND_INVALID_BUFFER_SIZE);
	PENDS(node_accept(&server, data, REPLY_DATA));
	fixture_reach(CONNECTED);
	expect_private_data(&client, data, REPLY_DATA, REPLY_DATA);
}

TEST(a_short_buffer_gets_the_start_of_the_private_data, "CM-43", &v2_fixture)
{
	char data[8] = "........";
	ULONG size = 0;

	fixture_reach(LISTENING);
	PENDS(node_connect(&client, &listener_address, "abcdef", 6));
	fixture_reach(REQUEST_HELD);
	EXPECT(IND2Connector_GetPrivateData(server.connector, NULL, &size), ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(size, REQUEST_DATA);
	size = 4;
	EXPECT(IND2Connector_GetPrivateData(server.connector, data, &size), ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(size, REQUEST_DATA);
	ck_assert_mem_eq(data, "abcd....", 8);
	EXPECT(IND2Connector_GetPrivateData(server.connector, data, NULL), ND_INVALID_PARAMETER);
}

TEST(a_rejection_carries_data_until_the_next_connect, "CM-9 CM-16 CM-44", &v2_fixture)
{
	ULONG size = 0;

	fixture_reach(REQUEST_HELD);
	OK(IND2Connector_Reject(server.connector, "busy", 4));
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	expect_private_data(&client, "busy", 4, REPLY_DATA);
	EXPECT(IND2Connector_GetReadLimits(client.connector, NULL, NULL), ND_CONNECTION_INVALID);
	fixture_replace_spent_qp();
	fixture_retry(REQUEST_SENT);
	EXPECT(IND2Connector_GetPrivateData(client.connector, NULL, &size), ND_CONNECTION_INVALID);
}

TEST(the_requester_can_reject_the_reply_with_data, "CM-13 CM-20 CM-52", &v2_fixture)
{
	fixture_reach(REPLY_HELD);
	OK(IND2Connector_Reject(client.connector, "no thanks", 9));
	fixture_expect_accept_fails(ND_CONNECTION_REFUSED);
	if (transport.lacks_ready_message)
		expect_private_data(&server, "", 0, REQUEST_DATA);
	else
		expect_private_data(&server, "no thanks", 9, REPLY_DATA);
}

/* Inbound, then outbound. MOST is the device's limit. */
#define MOST UINT32_MAX
static const struct {
	ULONG connect[2], request_shows[2], accept[2], agreed_by_server[2];
} limit_cases[] = {
	{ { 2, 5 }, { 5, 2 }, { 5, 2 }, { 5, 2 } },
	{ { 2, 5 }, { 5, 2 }, { 3, 1 }, { 3, 1 } },
	{ { 2, 5 }, { 5, 2 }, { 9, 9 }, { 5, 2 } },
	{ { 0, 0 }, { 0, 0 }, { 4, 4 }, { 0, 0 } },
	{ { 1000, 256 }, { MOST, MOST }, { 70000, 255 }, { MOST, MOST } },
};

static ULONG lowered(ULONG limit, ULONG most)
{
	return limit == MOST ? most : limit;
}

/* A limit of 0 counts as 1, and an RNIC tells its peer so. */
static ULONG as_sent(ULONG limit)
{
	return transport.raises_zero_limits && !limit ? 1 : limit;
}

static ULONG least(ULONG first, ULONG second)
{
	return first < second ? first : second;
}

static void request_limits(const ULONG limits[2])
{
	fixture_reach(LISTENING);
	OK(IND2Connector_Bind(client.connector, &client.address.any, sizeof(client.address)));
	PENDS(IND2Connector_Connect(client.connector, (IUnknown *)client.qp, &listener_address.any,
				    sizeof(listener_address), limits[0], limits[1], NULL, 0,
				    &client.ov));
	fixture_reach(REQUEST_HELD);
	OK(IND2Connector_GetReadLimits(server.connector, NULL, NULL));
}

TEST(read_limits_are_lowered_silently, "CM-39 CM-40", &v2_fixture, .runs = COUNT_OF(limit_cases))
{
	const __typeof__(limit_cases[0]) *row = &limit_cases[run];
	const ULONG most[] = { client.info.MaxInboundReadLimit, client.info.MaxOutboundReadLimit };
	const ULONG both = least(most[0], most[1]);
	ULONG asked[2];
	ULONG shown[2];
	ULONG agreed[2];

	for (int i = 0; i < 2; i++) {
		asked[i] = lowered(row->request_shows[i], both);
		shown[i] = transport.hides_request_limits ? most[i] : as_sent(asked[i]);
		agreed[i] = transport.grants_asked_reads ? least(row->accept[i], shown[i])
							 : lowered(row->agreed_by_server[i], both);
	}
	request_limits(row->connect);
	expect_limits(&server, shown[0], shown[1]);
	PENDS(IND2Connector_Accept(server.connector, (IUnknown *)server.qp, row->accept[0],
				   row->accept[1], NULL, 0, &server.ov));
	fixture_reach(CONNECTED);
	expect_limits(&server, agreed[0], agreed[1]);
	/* In the other side's terms. siw grants all the Reads that a requester asks to make. */
	expect_limits(&client,
		      transport.hides_request_limits ? asked[1] : least(agreed[1], asked[1]),
		      transport.grants_asked_reads ? least(row->connect[1], most[1]) : agreed[0]);
	fixture_exchange();
}

static void expect_matching_addresses(void)
{
	const union address client_local = node_local_address(&client);
	const union address client_peer = node_peer_address(&client);
	const union address server_local = node_local_address(&server);
	const union address server_peer = node_peer_address(&server);

	ck_assert(address_equal(&client_peer, &listener_address));
	ck_assert(address_equal(&server_local, &listener_address));
	ck_assert(address_equal(&server_peer, &client_local));
	ck_assert_uint_ne(client_local.v4.sin_port, 0);
}

TEST(each_side_knows_both_addresses, "CM-48 CM-56 OB-11", &v2_fixture)
{
	union address address = { 0 };
	ULONG size = sizeof(address);

	EXPECT(IND2Connector_GetLocalAddress(client.connector, &address.any, &size),
	       ND_CONNECTION_INVALID);
	EXPECT(IND2Connector_GetPeerAddress(client.connector, &address.any, &size),
	       ND_CONNECTION_INVALID);
	fixture_reach(REQUEST_HELD);
	expect_matching_addresses();

	size = sizeof(address.v4) - 1;
	EXPECT(IND2Connector_GetPeerAddress(server.connector, &address.any, &size),
	       ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(size, sizeof(address.v4));
	ck_assert_int_eq(address.any.sa_family, 0);
	EXPECT(IND2Connector_GetLocalAddress(server.connector, &address.any, NULL),
	       ND_INVALID_PARAMETER);
}

static void connect_over(union address from, union address to)
{
	fixture_open_at(from, to);
	fixture_reach(CONNECTED);
	expect_matching_addresses();
	fixture_exchange();
}

TEST(ipv6_on_the_guest_devices, "CM-48", &started_fixture, .place = IN_GUEST)
{
	connect_over(suite_address(AF_INET6, false), suite_address(AF_INET6, true));
}

TEST(ipv6_on_loopback, "CM-48", &started_fixture, .place = IN_NAMESPACE)
{
	shell("ip link set lo up");
	connect_over(address_of("::1"), address_of("::1"));
}

TEST(a_loopback_destination_means_the_own_device, "CM-48", &started_fixture, .place = ON_VERBS)
{
	union address loopback = address_of("127.0.0.1");

	fixture_open_at(suite_address(AF_INET, false), suite_address(AF_INET, false));
	fixture_reach(LISTENING);
	loopback.v4.sin_port = listener_address.v4.sin_port;
	PENDS(node_connect(&client, &loopback, NULL, 0));
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_connector_is_bound_once_and_before_connect, "CM-1 CM-62", &v2_fixture)
{
	const union address foreign = address_of("198.51.100.7");
	const ULONG size = sizeof(client.address);

	fixture_reach(LISTENING);
	client.is_bound = true;
	EXPECT(node_connect(&client, &listener_address, NULL, 0), STATUS_ADDRESS_NOT_ASSOCIATED);
	EXPECT(IND2Connector_Bind(client.connector, &foreign.any, size), ND_INVALID_ADDRESS);
	EXPECT(IND2Connector_Bind(client.connector, NULL, size), ND_INVALID_ADDRESS);
	EXPECT(IND2Connector_Bind(client.connector, &client.address.any, 4), ND_INVALID_ADDRESS);
	OK(IND2Connector_Bind(client.connector, &client.address.any, size));
	EXPECT(IND2Connector_Bind(client.connector, &client.address.any, size),
	       STATUS_ADDRESS_ALREADY_ASSOCIATED);
	fixture_reach(CONNECTED);
}

TEST(connectors_may_share_a_listeners_port, "CM-63", &started_fixture)
{
	fixture_open_at(suite_address(AF_INET, false), suite_address(AF_INET, false));
	fixture_reach(LISTENING);
	client.address = listener_address;

	IND2Connector *other = make_connector(&client);
	OK(IND2Connector_Bind(other, &listener_address.any, sizeof(listener_address)));
	fixture_reach(CONNECTED);
	fixture_exchange();
	RELEASE(other);
}

TEST(a_wildcard_source_is_filled_in, "CM-62", &started_fixture)
{
	fixture_open_at(suite_address(AF_INET, false), suite_address(AF_INET, false));
	client.address = address_of("0.0.0.0");
	fixture_reach(CONNECTED);
	expect_matching_addresses();
	ck_assert_uint_eq(node_local_address(&client).v4.sin_addr.s_addr,
			  server.address.v4.sin_addr.s_addr);
}

TEST(bad_destinations_leave_the_connector_usable, "CM-57 CM-65", &v2_fixture)
{
	const union address other_family = address_of("::1");
	union address bad = address_of("0.0.0.0");

	bad.v4.sin_port = htons(5000);
	COMPLETES(node_connect(&client, &bad, NULL, 0), &client.ov, STATUS_BAD_NETWORK_NAME);
	EXPECT(node_connect(&client, &other_family, NULL, 0), ND_INVALID_ADDRESS);
	bad.any.sa_family = AF_UNIX;
	EXPECT(node_connect(&client, &bad, NULL, 0), ND_INVALID_ADDRESS);
	EXPECT(IND2Connector_Connect(client.connector, (IUnknown *)client.qp, NULL, 16, 0, 0, NULL,
				     0, &client.ov),
	       ND_INVALID_ADDRESS);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_qp_serves_one_attempt_at_a_time, "CM-36", &v2_fixture)
{
	struct node second = client;

	fixture_reach(REQUEST_HELD);
	second.connector = make_connector(&client);
	second.is_bound = false;
	EXPECT(node_connect(&second, &listener_address, NULL, 0), ND_CONNECTION_ACTIVE);
	fixture_reach(CONNECTED);
	EXPECT(node_connect(&second, &listener_address, NULL, 0), ND_CONNECTION_ACTIVE);
	fixture_exchange();
	RELEASE(second.connector);
}

/* What the client's connector says to each call that does not belong to the stage. */
static const struct {
	enum stage stage;
	HRESULT connect, accept, complete, reject, disconnect;
} misuses[] = {
	{ LISTENING, STATUS_ADDRESS_NOT_ASSOCIATED, ND_INVALID_DEVICE_STATE, ND_CONNECTION_INVALID,
	  ND_INVALID_DEVICE_STATE, ND_CONNECTION_INVALID },
	{ REQUEST_HELD, ND_CONNECTION_ACTIVE, ND_CONNECTION_ACTIVE, ND_CONNECTION_INVALID,
	  ND_INVALID_DEVICE_STATE, ND_CONNECTION_INVALID },
	{ REPLY_HELD, ND_CONNECTION_ACTIVE, ND_CONNECTION_ACTIVE, 0, 0, ND_CONNECTION_INVALID },
	{ CONNECTED, ND_CONNECTION_ACTIVE, ND_CONNECTION_ACTIVE, ND_CONNECTION_INVALID,
	  ND_INVALID_DEVICE_STATE, 0 },
};

TEST(calls_in_the_wrong_state_change_nothing, "CM-32 CM-54 CM-55 OV-8", &v2_fixture,
     .runs = COUNT_OF(misuses))
{
	fixture_reach(misuses[run].stage);

	struct node same = client;
	same.is_bound = true;
	same.ov.Internal = 42;
	EXPECT(node_connect(&same, &listener_address, NULL, 0), misuses[run].connect);
	EXPECT(node_accept(&same, NULL, 0), misuses[run].accept);
	if (misuses[run].complete) {
		EXPECT(node_complete(&same), misuses[run].complete);
		EXPECT(IND2Connector_Reject(same.connector, NULL, 0), misuses[run].reject);
	}
	if (misuses[run].disconnect) {
		EXPECT(node_disconnect(&same), misuses[run].disconnect);
		EXPECT(IND2Connector_NotifyDisconnect(same.connector, &same.ov),
		       ND_CONNECTION_INVALID);
	}
	ck_assert_uint_eq(same.ov.Internal, 42);
	fixture_reach(CONNECTED);
	fixture_exchange();
}
