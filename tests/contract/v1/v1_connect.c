/* ND v1's connections, where they differ from v2's. */
#include "support/v1_node.h"

static USHORT port_of(const struct v1_node *node, bool of_peer)
{
	union address address = { 0 };
	SIZE_T size = sizeof(address);

	OK(of_peer ? INDConnector_GetPeerAddress(node->connector, &address.any, &size)
		   : INDConnector_GetLocalAddress(node->connector, &address.any, &size));
	ck_assert_uint_eq(size, sizeof(address.v4));
	ck_assert_uint_eq(address.v4.sin_addr.s_addr,
			  ((node == &v1_client) == of_peer ? &v1_server : &v1_client)
				  ->address.v4.sin_addr.s_addr);
	return address.v4.sin_port;
}

static USHORT free_port(void)
{
	INDListen *finder;
	USHORT port;

	OK(INDAdapter_Listen(v1_client.adapter, 0, 0, 0, &port, &finder));
	RELEASE(finder);
	return port;
}

static void find_no_listener(void)
{
	AWAIT(&v1_client.ov, ND_CONNECTION_REFUSED);
}

static void time_out(void)
{
	AWAIT(&v1_client.ov, ND_TIMEOUT);
	ck_assert(SUCCEEDED(status_of(&v1_client.ov)));
	RELEASE(v1_listener);
}

static void be_rejected(void)
{
	V1_ENDS(v1_get_request(&v1_server), &v1_server.ov, ND_SUCCESS);
	OK(INDConnector_Reject(v1_server.connector, NULL, 0));
	AWAIT(&v1_client.ov, ND_CONNECTION_REFUSED);
}

static void cancel(void)
{
	V1_ENDS(v1_get_request(&v1_server), &v1_server.ov, ND_SUCCESS);
	OK(INDConnector_CancelOverlappedRequests(v1_client.connector));
	EXPECT(status_of(&v1_client.ov), ND_CANCELED);
}

static void reject_the_reply(void)
{
	v1_reach(REPLY_HELD);
	OK(INDConnector_Reject(v1_client.connector, NULL, 0));
	AWAIT(&v1_server.ov, test_on_rnic() ? ND_SUCCESS : ND_CONNECTION_REFUSED);
}

static void (*const failures[])(void) = { find_no_listener, time_out, be_rejected, cancel,
					  reject_the_reply };

V1_TEST_AT(each_connect_starts_afresh_with_the_same_port_and_receives, "CM-36 CM-50 CM-59 CM-60",
	   ANYWHERE, COUNT_OF(failures))
{
	v1_reach(LISTENING);
	USHORT local_port = free_port();

	if (failures[run] == find_no_listener)
		RELEASE(v1_listener);
	if (failures[run] == time_out)
		library_set("ND_CONNECT_TIMEOUT_MS", "300");
	OK(v1_receive(&v1_client, 1, 0, 100));
	PENDS(v1_connect(&v1_client, &listener_address, local_port));
	failures[run]();
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	if (test_on_rnic() && failures[run] != find_no_listener) {
		V1_RESULT(&v1_client, 1, ND_CANCELED);
		v1_replace_endpoint(&v1_client, NODE_READS, NODE_READS);
		OK(v1_receive(&v1_client, 1, 0, 100));
		/* The kernel keeps the port of an attempt that got a connection for a while. */
		local_port = free_port();
	}
	V1_NO_RESULT(&v1_client);

	v1_retry(LISTENING);
	PENDS(v1_connect(&v1_client, &listener_address, local_port));
	v1_reach(CONNECTED);
	ck_assert_uint_eq(port_of(&v1_client, false), local_port);
	ck_assert_uint_eq(port_of(&v1_server, true), local_port);
	OK(v1_send(&v1_server, 2, 0, 100));
	ck_assert_uint_eq(V1_RESULT(&v1_client, 1, ND_SUCCESS), 100);
}

V1_TEST(a_closed_connector_connects_again_but_a_live_one_does_not, "CM-55 CM-59")
{
	v1_reach(CONNECTED);
	EXPECT(v1_connect(&v1_client, &listener_address, 0), ND_CONNECTION_ACTIVE);
	v1_exchange();
	PENDS(v1_disconnect(&v1_client));
	V1_ENDS(v1_disconnect(&v1_server), &v1_server.ov, ND_SUCCESS);
	AWAIT(&v1_client.ov, ND_SUCCESS);

	EXPECT(v1_connect(&v1_client, &listener_address, 0), ND_INVALID_DEVICE_STATE);
	v1_replace_endpoint(&v1_client, 1, 1);
	v1_retry(CONNECTED);
	v1_exchange();
}

V1_TEST(many_failures_on_one_connector_cost_no_descriptor, "CM-59")
{
	v1_reach(LISTENING);
	const USHORT local_port = free_port();
	int descriptors = 0;

	RELEASE(v1_listener);
	for (int i = 0; i < 50; i++) {
		COMPLETES(v1_connect(&v1_client, &listener_address, local_port), &v1_client.ov,
			  ND_CONNECTION_REFUSED);
		descriptors = i ? descriptors : count_entries("/proc/self/fd");
	}
	ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
}

V1_TEST_AT(a_connect_that_cannot_start_keeps_the_last_rejection, "CM-59", ON_SOFTWARE, 1)
{
	uint8_t data[256];
	SIZE_T size = sizeof(data);

	v1_reach(REQUEST_SENT);
	be_rejected();
	EXPECT(v1_connect(&v1_client, &listener_address, listener_address.v4.sin_port),
	       ND_ADDRESS_ALREADY_EXISTS);
	OK(INDConnector_GetConnectionData(v1_client.connector, NULL, NULL, data, &size));
}

V1_TEST(a_port_has_one_owner, "CM-47 CM-49 CM-61")
{
	INDListen *second;
	USHORT port;

	EXPECT(INDAdapter_Listen(v1_client.adapter, 0, 0, 0, NULL, &second),
	       ND_INVALID_PARAMETER_MIX);
	EXPECT(INDAdapter_Listen(v1_client.adapter, 0, IPPROTO_UDP, 0, &port, &second),
	       ND_NOT_SUPPORTED);
	v1_reach(LISTENING);
	EXPECT(INDAdapter_Listen(v1_server.adapter, 0, 0, listener_address.v4.sin_port, NULL,
				 &second),
	       ND_ADDRESS_ALREADY_EXISTS);
	ck_assert_ptr_null(second);

	OK(INDAdapter_Listen(v1_client.adapter, 0, 0, 0, &port, &second));
	ck_assert_uint_ge(ntohs(port), 49152);
	EXPECT(v1_connect(&v1_client, &listener_address, port), ND_ADDRESS_ALREADY_EXISTS);
	RELEASE(second);
	PENDS(v1_connect(&v1_client, &listener_address, port));
	v1_reach(CONNECTED);
	ck_assert_uint_eq(port_of(&v1_server, false), listener_address.v4.sin_port);
}

V1_TEST(connection_data_has_the_endpoints_limits, "CM-39 CM-40 CM-41 CM-42 CM-43 CM-44 CM-56 CM-60")
{
	char data[149] = { 0 };
	SIZE_T size = 3;
	SIZE_T inbound = 0;
	SIZE_T outbound = 0;

	EXPECT(INDConnector_GetConnectionData(v1_client.connector, NULL, NULL, NULL, NULL),
	       ND_CONNECTION_INVALID);
	EXPECT(INDConnector_GetLocalAddress(v1_client.connector, NULL, &size),
	       ND_CONNECTION_INVALID);
	v1_replace_endpoint(&v1_client, 2, 3);
	v1_replace_endpoint(&v1_server, 1, SIZE_MAX);
	v1_reach(REQUEST_HELD);
	EXPECT(INDConnector_GetConnectionData(v1_server.connector, &inbound, &outbound, data,
					      &size),
	       ND_BUFFER_OVERFLOW);
	ck_assert(size == 56 && (test_on_irdma_rnic() || (inbound == 3 && outbound == 2)));
	ck_assert_str_eq(data, "cli");

	EXPECT(INDConnector_Accept(v1_server.connector, v1_server.endpoint, data, sizeof(data),
				   &v1_server.ov),
	       ND_INVALID_BUFFER_SIZE);
	v1_reach(REPLY_HELD);
	OK(INDConnector_GetConnectionData(v1_client.connector, &inbound, &outbound, NULL, NULL));
	ck_assert(inbound == 2 && outbound == (test_on_rnic() ? 3 : 1));
	size = sizeof(data);
	OK(INDConnector_GetConnectionData(v1_client.connector, NULL, NULL, data, &size));
	ck_assert(size == 148 && !strcmp(data, "server"));
}

V1_TEST_AT(an_accept_with_no_ready_message_is_aborted, "CM-20 CM-53", NOT_ON_RNIC, 1)
{
	OK(v1_receive(&v1_server, 1, 0, 8));
	v1_reach(REQUEST_HELD);
	library_set("ND_CONNECT_TIMEOUT_MS", "1000");
	v1_reach(REPLY_HELD);
	AWAIT(&v1_server.ov, ND_CONNECTION_ABORTED);
	V1_NO_RESULT(&v1_server);
	OK(INDEndpoint_Flush(v1_server.endpoint));
	V1_RESULT(&v1_server, 1, ND_CANCELED);
}

V1_TEST_AT(a_disconnect_waits_for_the_peers_application, "CM-22 CM-26 CM-27 CM-28 CM-51",
	   NOT_ON_RNIC, 1)
{
	OVERLAPPED watchers[2] = { 0 };

	v1_reach(CONNECTED);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "500");
	OK(v1_receive(&v1_client, 1, 0, 8));
	OK(v1_receive(&v1_server, 2, 0, 8));
	PENDS(INDConnector_NotifyDisconnect(v1_client.connector, &watchers[0]));
	PENDS(INDConnector_NotifyDisconnect(v1_server.connector, &watchers[1]));

	COMPLETES(v1_disconnect(&v1_client), &v1_client.ov, ND_TIMEOUT);
	AWAIT(&watchers[0], ND_TIMEOUT);
	V1_RESULT(&v1_client, 1, ND_CANCELED);
	OK(v1_disconnect(&v1_client));

	AWAIT(&watchers[1], ND_SUCCESS);
	V1_NO_RESULT(&v1_server);
	OK(v1_disconnect(&v1_server));
	V1_RESULT(&v1_server, 2, ND_CANCELED);
}

V1_TEST(bad_arguments_leave_the_connector_usable, "CM-54 CM-55 CM-57")
{
	INDConnector *connector = v1_client.connector;
	const struct sockaddr *to = &listener_address.any;
	OVERLAPPED *ov = &v1_client.ov;

	v1_reach(LISTENING);
	EXPECT(INDConnector_Connect(connector, v1_server.endpoint, to, 16, 0, 0, NULL, 0, ov),
	       ND_INVALID_PARAMETER_1);
	EXPECT(INDConnector_Connect(connector, v1_client.endpoint, to, 15, 0, 0, NULL, 0, ov),
	       ND_INVALID_ADDRESS);
	EXPECT(INDConnector_Connect(connector, v1_client.endpoint, to, 16, 0, 0, NULL, 1, ov),
	       ND_INVALID_PARAMETER);
	EXPECT(INDConnector_Connect(connector, v1_client.endpoint, to, 16, 0, 0, v1_client.buffer,
				    57, ov),
	       ND_INVALID_BUFFER_SIZE);
	EXPECT(INDListen_GetConnectionRequest(v1_listener, connector, ov), ND_INVALID_PARAMETER_1);
	EXPECT(v1_complete(&v1_client), ND_CONNECTION_INVALID);
	EXPECT(v1_disconnect(&v1_client), ND_CONNECTION_INVALID);
	EXPECT(v1_accept(&v1_client), ND_INVALID_DEVICE_STATE);
	v1_reach(CONNECTED);
	ck_assert_ptr_nonnull(netdirect_connection_transport((IUnknown *)connector));
}
