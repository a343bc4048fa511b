/* netdirect_connection_info, and the lines that ND_LOG=info gives for a connection. */
#include "support/pair.h"
#include "support/target.h"

static struct netdirect_connection info_of(void *connector)
{
	struct netdirect_connection info;

	OK(netdirect_connection_info(connector, &info, sizeof(info)));
	ck_assert_uint_eq(info.size, sizeof(info));
	return info;
}

static void expect_traffic(void *connector, struct netdirect_traffic expected)
{
	const struct netdirect_traffic traffic = info_of(connector).traffic;

	ck_assert_mem_eq(&traffic, &expected, sizeof(traffic));
}

static bool is_address(const union netdirect_address *given, const union address *expected)
{
	return address_equal(&(union address){ .v6 = given->v6 }, expected);
}

TEST(both_sides_describe_their_connection, "CM-69", &started_fixture, .runs = API_COUNT)
{
	pair_open(apis[run]);
	pair_connect();

	const struct netdirect_connection near = info_of(client.end.connector);
	const struct netdirect_connection far = info_of(server.end.connector);
	ck_assert_str_eq(near.transport, transport.name);
	ck_assert(near.device[0] && !strcmp(near.device, "software") == !transport.is_device);
	ck_assert(is_address(&near.peer, &listener_address));
	ck_assert(is_address(&far.local, &listener_address));
	ck_assert(is_address(&far.peer, &(union address){ .v6 = near.local.v6 }));
	ck_assert(near.inbound_reads && far.outbound_reads);
	if (!transport.hides_request_limits)
		ck_assert_uint_eq(near.inbound_reads, far.outbound_reads);
	ck_assert(near.is_connected && near.paths == 1 && !near.path_changes);

	for (int i = 0; i < 3; i++)
		OK(pair_post(&server, Nd2RequestTypeReceive));
	pair_pass(&client, &server);
	pair_pass(&client, &server);
	expect_traffic(client.end.connector,
		       (struct netdirect_traffic){ .requests = 2,
						   .bytes_sent = UINT64_C(2) * PAIR_MESSAGE });

	PENDS(api->disconnect(&client.end, &client.ov));
	EVENTUALLY(!info_of(server.end.connector).is_connected)
		;
	COMPLETES(api->disconnect(&server.end, &server.ov), &server.ov, ND_SUCCESS);
	AWAIT(&client.ov, ND_SUCCESS);
	ck_assert_uint_eq(info_of(server.end.connector).paths, 1);
	expect_traffic(server.end.connector,
		       (struct netdirect_traffic){ .receives = 2,
						   .bytes_received = UINT64_C(2) * PAIR_MESSAGE,
						   .flushed = 1 });
}

TEST(each_kind_of_request_counts_its_own_bytes, "CM-69", &unstarted_fixture)
{
	target_open(ALL_RIGHTS);

	const UINT32 token = IND2MemoryRegion_GetRemoteToken(target_region);
	OK(node_receive(&server, 1, 0, 1000));
	OK(write_to(2, target, 100000, token, ND_OP_FLAG_SILENT_SUCCESS));
	OK(node_send(&client, 3, 0, 7, 0));
	OK(read_from(4, target, 300, token, 0));
	SENT(&client, 3, ND_SUCCESS);
	READ(4, ND_SUCCESS);
	RECEIVED(&server, 1, ND_SUCCESS);
	expect_traffic(client.connector, (struct netdirect_traffic){ .requests = 3,
								     .bytes_sent = 7,
								     .bytes_written = 100000,
								     .bytes_read = 300 });
	expect_traffic(server.connector,
		       (struct netdirect_traffic){ .receives = 1, .bytes_received = 7 });
	target_close();
}

TEST(a_failed_request_counts_as_an_error_and_adds_no_bytes, "CM-69", &v2_fixture,
     .place = NOT_ON_RNIC)
{
	fixture_reach(CONNECTED);
	OK(node_receive(&server, 1, 0, 8));
	OK(read_from(2, server.buffer, 8, 0, 0));
	READ(2, ND_ACCESS_VIOLATION);
	OK(node_send(&client, 3, 0, 8, 0));
	SENT(&client, 3, ND_CANCELED);
	expect_traffic(client.connector, (struct netdirect_traffic){ .errors = 1, .flushed = 1 });
	ck_assert(!info_of(client.connector).is_connected);
}

TEST(a_message_that_waits_for_its_receive_counts_once, "CM-69", &v2_fixture, .place = ON_SOFTWARE)
{
	library_set("ND_RNR_TIMEOUT_MS", "infinite");
	fixture_reach(CONNECTED);
	for (UINT64 waits = 1; waits <= 2; waits++) {
		OK(node_send(&client, 1, 0, 8, 0));
		EVENTUALLY(info_of(server.connector).traffic.receive_waits >= waits)
			;
		NO_RESULT(&server);
		ck_assert_uint_eq(info_of(client.connector).traffic.bytes_sent, 8 * (waits - 1));
		OK(node_receive(&server, 2, 0, 8));
		RECEIVED(&server, 2, ND_SUCCESS);
		SENT(&client, 1, ND_SUCCESS);
	}
	fixture_exchange();
	ck_assert_uint_eq(info_of(server.connector).traffic.receive_waits, 2);
}

TEST(a_reset_qp_counts_for_its_next_connection_alone, "CM-69", &wv_fixture,
     .place = ANYWHERE | NEEDS_RESET)
{
	fixture_reach(CONNECTED);
	fixture_exchange();

	IWVConnectEndpoint *first = client.wv.endpoint;
	WV_QP_ATTRIBUTES attributes = { .AddressVector.PortNumber = client.wv.place.PortNumber };
	for (; attributes.QpState <= WvQpStateInit; attributes.QpState++)
		OK(IWVConnectQueuePair_Modify(client.wv.qp, &attributes, WV_QP_ATTR_STATE, NULL));
	OK(IWVProvider_CreateConnectEndpoint(client.wv.provider, &client.wv.endpoint));
	fixture_retry(CONNECTED);
	expect_traffic(client.wv.endpoint, (struct netdirect_traffic){ 0 });
	ck_assert_uint_eq(info_of(first).traffic.bytes_received, EXCHANGE_SIZE);
	RELEASE(first);
}

TEST(info_checks_its_arguments_and_serves_a_longer_struct, "CM-69", &v2_fixture)
{
	IUnknown *connector = (IUnknown *)client.connector;
	struct {
		struct netdirect_connection known;
		UINT64 later;
	} info = { .later = 1 };

	fixture_reach(REPLY_HELD);
	EXPECT(netdirect_connection_info(connector, &info.known, sizeof(info)),
	       ND_CONNECTION_INVALID);
	fixture_reach(CONNECTED);
	EXPECT(netdirect_connection_info(NULL, &info.known, sizeof(info)), ND_INVALID_PARAMETER_1);
	EXPECT(netdirect_connection_info((IUnknown *)listener, &info.known, sizeof(info)),
	       ND_INVALID_PARAMETER_1);
	EXPECT(netdirect_connection_info(connector, NULL, sizeof(info)), ND_INVALID_PARAMETER_2);
	EXPECT(netdirect_connection_info(connector, &info.known, sizeof(info.known) - 1),
	       ND_INVALID_BUFFER_SIZE);
	ck_assert(!info.known.size && info.later);
	OK(netdirect_connection_info(connector, &info.known, sizeof(info)));
	ck_assert(info.known.size == sizeof(info.known) && !info.later);
	fixture_exchange();
}

TEST(the_log_has_a_line_as_a_connection_opens_and_one_as_it_closes, "CM-70", &unstarted_fixture,
     .runs = API_COUNT)
{
	capture_log("info");
	library_start();
	pair_open(apis[run]);
	pair_connect();
	ck_assert_int_eq(log_count(" opened over "), 2);
	ck_assert_int_eq(
		log_count(transport.is_device ? "verbs (RDMA device " : "(no RDMA device)"), 2);
	OK(pair_post(&server, Nd2RequestTypeReceive));
	pair_pass(&client, &server);
	ck_assert_int_eq(log_count(" closed over "), 0);
	end_close(&client.end);
	end_close(&server.end);
	ck_assert_int_eq(log_count(" closed over "), 2);
	ck_assert_int_eq(log_count("requests: 1, receives: 0; bytes: 64 sent, 0 received"), 1);
	ck_assert_int_eq(log_count("requests: 0, receives: 1; bytes: 0 sent, 64 received"), 1);
}
