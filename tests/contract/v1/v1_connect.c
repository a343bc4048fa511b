/* ND v1's connections, where they differ from v2's. */
#include "support/v1_node.h"

static USHORT port_of(const struct node *node, bool of_peer)
{
	union address address = { 0 };
	SIZE_T size = sizeof(address);

	OK(of_peer ? INDConnector_GetPeerAddress(node->v1.connector, &address.any, &size)
		   : INDConnector_GetLocalAddress(node->v1.connector, &address.any, &size));
	ck_assert_uint_eq(size, sizeof(address.v4));
	ck_assert_uint_eq(
		address.v4.sin_addr.s_addr,
		((node == &client) == of_peer ? &server : &client)->address.v4.sin_addr.s_addr);
	return address.v4.sin_port;
}

static USHORT free_port(void)
{
	INDListen *finder;
	USHORT port;

	OK(INDAdapter_Listen(client.v1.adapter, 0, 0, 0, &port, &finder));
	RELEASE(finder);
	return port;
}

static void find_no_listener(void)
{
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
}

static void time_out(void)
{
	AWAIT(&client.ov, ND_TIMEOUT);
	ck_assert(SUCCEEDED(status_of(&client.ov)));
	RELEASE(v1_listener);
}

static void be_rejected(void)
{
	V1_ENDS(v1_get_request(&server), &server.ov, ND_SUCCESS);
	OK(INDConnector_Reject(server.v1.connector, NULL, 0));
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
}

static void cancel(void)
{
	V1_ENDS(v1_get_request(&server), &server.ov, ND_SUCCESS);
	OK(INDConnector_CancelOverlappedRequests(client.v1.connector));
	EXPECT(status_of(&client.ov), ND_CANCELED);
}

static void reject_the_reply(void)
{
	fixture_reach(REPLY_HELD);
	OK(INDConnector_Reject(client.v1.connector, NULL, 0));
	AWAIT(&server.ov, transport.lacks_ready_message ? ND_SUCCESS : ND_CONNECTION_REFUSED);
}

static void (*const failures[])(void) = { find_no_listener, time_out, be_rejected, cancel,
					  reject_the_reply };

TEST(each_connect_starts_afresh_with_the_same_port_and_receives, "CM-36 CM-50 CM-59 CM-60",
     &v1_fixture, .runs = COUNT_OF(failures))
{
	fixture_reach(LISTENING);
	USHORT local_port = free_port();

	if (failures[run] == find_no_listener)
		RELEASE(v1_listener);
	if (failures[run] == time_out)
		library_set("ND_CONNECT_TIMEOUT_MS", "300");
	OK(v1_receive(&client, 1, 0, 100));
	PENDS(v1_connect(&client, &listener_address, local_port));
	failures[run]();
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	if (transport.attempt_spends_qp && failures[run] != find_no_listener) {
		V1_RESULT(&client, 1, ND_CANCELED);
		v1_replace_endpoint(&client, NODE_READS, NODE_READS);
		OK(v1_receive(&client, 1, 0, 100));
		/* The kernel keeps the port of an attempt that got a connection for a while. */
		local_port = free_port();
	}
	V1_NO_RESULT(&client);

	fixture_retry(LISTENING);
	PENDS(v1_connect(&client, &listener_address, local_port));
	fixture_reach(CONNECTED);
	ck_assert_uint_eq(port_of(&client, false), local_port);
	ck_assert_uint_eq(port_of(&server, true), local_port);
	OK(v1_send(&server, 2, 0, 100));
	ck_assert_uint_eq(V1_RESULT(&client, 1, ND_SUCCESS), 100);
}

TEST(a_closed_connector_connects_again_but_a_live_one_does_not, "CM-55 CM-59", &v1_fixture)
{
	fixture_reach(CONNECTED);
	EXPECT(v1_connect(&client, &listener_address, 0), ND_CONNECTION_ACTIVE);
	fixture_exchange();
	PENDS(v1_disconnect(&client));
	V1_ENDS(v1_disconnect(&server), &server.ov, ND_SUCCESS);
	AWAIT(&client.ov, ND_SUCCESS);

	EXPECT(v1_connect(&client, &listener_address, 0), ND_INVALID_DEVICE_STATE);
	v1_replace_endpoint(&client, 1, 1);
	fixture_retry(CONNECTED);
	fixture_exchange();
}

TEST(many_failures_on_one_connector_cost_no_descriptor, "CM-59", &v1_fixture)
{
	fixture_reach(LISTENING);
	const USHORT local_port = free_port();
	int descriptors = 0;

	RELEASE(v1_listener);
	for (int i = 0; i < 50; i++) {
		COMPLETES(v1_connect(&client, &listener_address, local_port), &client.ov,
			  ND_CONNECTION_REFUSED);
		descriptors = i ? descriptors : count_entries("/proc/self/fd");
	}
	ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
}

TEST(a_connect_that_cannot_start_keeps_the_last_rejection, "CM-59", &v1_fixture,
     .place = ON_SOFTWARE)
{
	uint8_t data[256];
	SIZE_T size = sizeof(data);

	fixture_reach(REQUEST_SENT);
	be_rejected();
	EXPECT(v1_connect(&client, &listener_address, listener_address.v4.sin_port),
	       ND_ADDRESS_ALREADY_EXISTS);
	OK(INDConnector_GetConnectionData(client.v1.connector, NULL, NULL, data, &size));
}

TEST(a_port_has_one_owner, "CM-47 CM-49 CM-61", &v1_fixture)
{
	INDListen *second;
	USHORT port;

	EXPECT(INDAdapter_Listen(client.v1.adapter, 0, 0, 0, NULL, &second),
	       ND_INVALID_PARAMETER_MIX);
	EXPECT(INDAdapter_Listen(client.v1.adapter, 0, IPPROTO_UDP, 0, &port, &second),
	       ND_NOT_SUPPORTED);
	fixture_reach(LISTENING);
	EXPECT(INDAdapter_Listen(server.v1.adapter, 0, 0, listener_address.v4.sin_port, NULL,
				 &second),
	       ND_ADDRESS_ALREADY_EXISTS);
	ck_assert_ptr_null(second);

	OK(INDAdapter_Listen(client.v1.adapter, 0, 0, 0, &port, &second));
	ck_assert_uint_ge(ntohs(port), 49152);
	EXPECT(v1_connect(&client, &listener_address, port), ND_ADDRESS_ALREADY_EXISTS);
	RELEASE(second);
	PENDS(v1_connect(&client, &listener_address, port));
	fixture_reach(CONNECTED);
	ck_assert_uint_eq(port_of(&server, false), listener_address.v4.sin_port);
}

TEST(connection_data_has_the_endpoints_limits, "CM-39 CM-40 CM-41 CM-42 CM-43 CM-44 CM-56 CM-60",
     &v1_fixture)
{
	char data[149] = { 0 };
	SIZE_T size = 3;
	SIZE_T inbound = 0;
	SIZE_T outbound = 0;

	EXPECT(INDConnector_GetConnectionData(client.v1.connector, NULL, NULL, NULL, NULL),
	       ND_CONNECTION_INVALID);
	EXPECT(INDConnector_GetLocalAddress(client.v1.connector, NULL, &size),
	       ND_CONNECTION_INVALID);
	v1_replace_endpoint(&client, 2, 3);
	v1_replace_endpoint(&server, 1, SIZE_MAX);
	fixture_reach(REQUEST_HELD);
	EXPECT(INDConnector_GetConnectionData(server.v1.connector, &inbound, &outbound, data,
					      &size),
	       ND_BUFFER_OVERFLOW);
	ck_assert(size == 56 &&
		  (transport.hides_request_limits || (inbound == 3 && outbound == 2)));
	ck_assert_str_eq(data, "cli");

	EXPECT(INDConnector_Accept(server.v1.connector, server.v1.endpoint, data, sizeof(data),
				   &server.ov),
	       ND_INVALID_BUFFER_SIZE);
	fixture_reach(REPLY_HELD);
	OK(INDConnector_GetConnectionData(client.v1.connector, &inbound, &outbound, NULL, NULL));
	ck_assert(inbound == 2 && outbound == (transport.grants_asked_reads ? 3 : 1));
	size = sizeof(data);
	OK(INDConnector_GetConnectionData(client.v1.connector, NULL, NULL, data, &size));
	ck_assert(size == 148 && !strcmp(data, "server"));
}

TEST(an_accept_with_no_ready_message_is_aborted, "CM-20 CM-53", &v1_fixture, .place = NOT_ON_RNIC)
{
	OK(v1_receive(&server, 1, 0, 8));
	fixture_reach(REQUEST_HELD);
	library_set("ND_CONNECT_TIMEOUT_MS", "1000");
	fixture_reach(REPLY_HELD);
	AWAIT(&server.ov, ND_CONNECTION_ABORTED);
	V1_NO_RESULT(&server);
	OK(INDEndpoint_Flush(server.v1.endpoint));
	V1_RESULT(&server, 1, ND_CANCELED);
}

TEST(a_disconnect_waits_for_the_peers_application, "CM-22 CM-26 CM-27 CM-28 CM-51", &v1_fixture,
     .place = NOT_ON_RNIC)
{
	OVERLAPPED watchers[2] = { 0 };

	fixture_reach(CONNECTED);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "500");
	OK(v1_receive(&client, 1, 0, 8));
	OK(v1_receive(&server, 2, 0, 8));
	PENDS(INDConnector_NotifyDisconnect(client.v1.connector, &watchers[0]));
	PENDS(INDConnector_NotifyDisconnect(server.v1.connector, &watchers[1]));

	COMPLETES(v1_disconnect(&client), &client.ov, ND_TIMEOUT);
	AWAIT(&watchers[0], ND_TIMEOUT);
	V1_RESULT(&client, 1, ND_CANCELED);
	OK(v1_disconnect(&client));

	AWAIT(&watchers[1], ND_SUCCESS);
	V1_NO_RESULT(&server);
	OK(v1_disconnect(&server));
	V1_RESULT(&server, 2, ND_CANCELED);
}

TEST(bad_arguments_leave_the_connector_usable, "CM-54 CM-55 CM-57", &v1_fixture)
{
	INDConnector *connector = client.v1.connector;
	const struct sockaddr *to = &listener_address.any;
	OVERLAPPED *ov = &client.ov;

	fixture_reach(LISTENING);
	EXPECT(INDConnector_Connect(connector, server.v1.endpoint, to, 16, 0, 0, NULL, 0, ov),
	       ND_INVALID_PARAMETER_1);
	EXPECT(INDConnector_Connect(connector, client.v1.endpoint, to, 15, 0, 0, NULL, 0, ov),
	       ND_INVALID_ADDRESS);
	EXPECT(INDConnector_Connect(connector, client.v1.endpoint, to, 16, 0, 0, NULL, 1, ov),
	       ND_INVALID_PARAMETER);
	EXPECT(INDConnector_Connect(connector, client.v1.endpoint, to, 16, 0, 0, client.buffer, 57,
				    ov),
	       ND_INVALID_BUFFER_SIZE);
	EXPECT(INDListen_GetConnectionRequest(v1_listener, connector, ov), ND_INVALID_PARAMETER_1);
	EXPECT(v1_complete(&client), ND_CONNECTION_INVALID);
	EXPECT(v1_disconnect(&client), ND_CONNECTION_INVALID);
	EXPECT(v1_accept(&client), ND_INVALID_DEVICE_STATE);
	fixture_reach(CONNECTED);
	ck_assert_ptr_nonnull(netdirect_connection_transport((IUnknown *)connector));
}
