/* Listeners and their ports. */
#include "support/node.h"

#include <arpa/inet.h>

#define CROWD 20

static HRESULT get_request(IND2Connector *connector, OVERLAPPED *overlapped)
{
	return IND2Listener_GetConnectionRequest(listener, (IUnknown *)connector, overlapped);
}

TEST(a_listener_is_bound_then_listens, "CM-3 CM-47 CM-55 CM-62 CM-64", &v2_fixture)
{
	const union address foreign = address_of("198.51.100.7");
	ULONG size = sizeof(listener_address);

	listener = make_listener(&server);
	EXPECT(IND2Listener_GetLocalAddress(listener, &listener_address.any, &size),
	       ND_INVALID_DEVICE_STATE);
	EXPECT(IND2Listener_Listen(listener, 0), ND_INVALID_DEVICE_STATE);
	EXPECT(IND2Listener_Bind(listener, &foreign.any, size), ND_INVALID_ADDRESS);
	EXPECT(IND2Listener_Bind(listener, NULL, size), ND_INVALID_ADDRESS);
	OK(IND2Listener_Bind(listener, &server.address.any, size));
	EXPECT(IND2Listener_Bind(listener, &server.address.any, size),
	       STATUS_ADDRESS_ALREADY_ASSOCIATED);
	OK(IND2Listener_GetLocalAddress(listener, &listener_address.any, &size));
	ck_assert_uint_ge(ntohs(listener_address.v4.sin_port), 49152);

	EXPECT(get_request(server.connector, &server.ov), ND_INVALID_DEVICE_STATE);
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
		  ND_CONNECTION_REFUSED);
	OK(IND2Listener_Listen(listener, 1));
	EXPECT(IND2Listener_Listen(listener, 1), ND_INVALID_DEVICE_STATE);
	fixture_retry(CONNECTED);
}

TEST(a_port_has_one_listener_until_it_is_released, "CM-46 CM-64", &v2_fixture)
{
	union address wildcard = address_of("0.0.0.0");
	IND2Listener *second = make_listener(&server);

	fixture_reach(CONNECTED);
	wildcard.v4.sin_port = listener_address.v4.sin_port;
	EXPECT(IND2Listener_Bind(second, &listener_address.any, sizeof(listener_address)),
	       ND_SHARING_VIOLATION);
	EXPECT(IND2Listener_Bind(second, &wildcard.any, sizeof(wildcard)), ND_SHARING_VIOLATION);
	RELEASE(listener);
	OK(IND2Listener_Bind(second, &listener_address.any, sizeof(listener_address)));
	OK(IND2Listener_Listen(second, 0));
	fixture_exchange();
	RELEASE(second);
}

TEST(a_wildcard_listener_reports_the_address_that_was_named, "CM-47 CM-48", &v2_fixture)
{
	listener_address = address_of("0.0.0.0");
	fixture_reach(LISTENING);
	listener_address.v4.sin_addr = server.address.v4.sin_addr;
	fixture_reach(CONNECTED);

	const union address local = node_local_address(&server);
	ck_assert(address_equal(&local, &listener_address));
	fixture_exchange();
}

TEST(a_wildcard_listener_covers_only_its_adapter, "CM-47", &v2_fixture, .place = IN_GUEST)
{
	listener_address = address_of("0.0.0.0");
	fixture_reach(LISTENING);
	listener_address.v4.sin_addr = client.address.v4.sin_addr;
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
		  ND_CONNECTION_REFUSED);
}

static void start_crowd(struct node crowd[CROWD])
{
	for (uint8_t i = 0; i < CROWD; i++) {
		crowd[i] = client;
		crowd[i].connector = make_connector(&client);
		crowd[i].qp = make_qp(&client, 1, 1);
		PENDS(node_connect(&crowd[i], &listener_address, &i, 1));
		/* A device resolves each address in its own time. */
		if (transport.reorders_requests)
			sleep_ms(QUIET_MS);
	}
}

static void end_crowd(struct node crowd[CROWD], HRESULT status)
{
	for (int i = 0; i < CROWD; i++) {
		AWAIT(&crowd[i].ov, status);
		RELEASE(crowd[i].connector);
		RELEASE(crowd[i].qp);
	}
}

TEST(requests_wait_in_order_of_arrival, "CM-45", &v2_fixture)
{
	struct node crowd[CROWD];

	fixture_reach(LISTENING);
	start_crowd(crowd);
	for (int i = 0; i < CROWD; i++) {
		IND2Connector *connector = make_connector(&server);
		uint8_t number = 0xFF;
		ULONG size = 1;

		COMPLETES(get_request(connector, &server.ov), &server.ov, ND_SUCCESS);
		EXPECT(IND2Connector_GetPrivateData(connector, &number, &size), ND_BUFFER_OVERFLOW);
		ck_assert_int_eq(number, i);
		RELEASE(connector);
	}
	end_crowd(crowd, ND_CONNECTION_REFUSED);
}

TEST(releasing_a_listener_refuses_only_those_that_wait, "CM-46 OB-6", &v2_fixture)
{
	struct node crowd[CROWD];

	fixture_reach(REQUEST_HELD);
	client.is_bound = false;
	start_crowd(crowd);
	ck_assert_uint_eq(IND2Listener_Release(listener), 0);
	listener = NULL;
	end_crowd(crowd, ND_CONNECTION_REFUSED);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_request_goes_to_the_connector_that_has_waited_longest, "CM-4 CM-55", &v2_fixture)
{
	IND2Connector *second = make_connector(&server);
	OVERLAPPED second_ov = { 0 };
	OVERLAPPED spare = { 0 };

	fixture_reach(LISTENING);
	PENDS(get_request(server.connector, &server.ov));
	PENDS(get_request(second, &second_ov));
	EXPECT(get_request(second, &spare), ND_CONNECTION_ACTIVE);
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	AWAIT(&server.ov, ND_SUCCESS);
	EXPECT(get_request(server.connector, &spare), ND_CONNECTION_ACTIVE);
	STAYS_PENDING(&second_ov);
	RELEASE(second);
	EXPECT(status_of(&second_ov), ND_CANCELED);
}

TEST(cancel_or_release_frees_the_waiting_connectors, "CM-5 OV-23 OV-24", &v2_fixture, .runs = 2)
{
	fixture_reach(LISTENING);
	PENDS(get_request(server.connector, &server.ov));
	if (run) {
		RELEASE(listener);
		listener = make_listener(&server);
		OK(IND2Listener_Bind(listener, &listener_address.any, sizeof(listener_address)));
		OK(IND2Listener_Listen(listener, 0));
	} else {
		OK(IND2Listener_CancelOverlappedRequests(listener));
	}
	EXPECT(status_of(&server.ov), ND_CANCELED);
	fixture_reach(CONNECTED);
	fixture_exchange();
}
