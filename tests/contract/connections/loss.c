/* Real packets lost between the client and the server. */
#include "support/network.h"

#include <arpa/inet.h>

TEST(a_lost_request_or_reply_times_out_and_is_retried, "CM-8 CM-33 CM-36 CM-50", &network_fixture,
     .place = ON_NETWORK, .runs = 2)
{
	OK(node_receive(&client, 1, 0, 8));
	fixture_reach(LISTENING);
	library_set("ND_CONNECT_TIMEOUT_MS", "1500");
	/* TCP has a handshake of its own before the request. */
	if (run && transport.runs_over_tcp)
		fixture_reach(REQUEST_HELD);
	lose_packets_from(run ? &server : &client);
	fixture_reach(run ? REQUEST_HELD : REQUEST_SENT);
	if (run)
		PENDS(node_accept(&server, NULL, 0));
	AWAIT(&client.ov, ND_IO_TIMEOUT);
	if (transport.attempt_spends_qp) {
		RECEIVED(&client, 1, ND_CANCELED);
		fixture_replace_spent_qp();
		OK(node_receive(&client, 1, 0, 8));
		/* The kernel goes on with the old attempt, which must not find the new listener. */
		RELEASE(listener);
		listener_address.v4.sin_port = 0;
	}

	mend_network();
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	fixture_retry(CONNECTED);
	OK(node_send(&server, 2, 0, 8, 0));
	RECEIVED(&client, 1, ND_SUCCESS);
}

TEST(a_lost_request_is_repeated_silently, "CM-34", &network_fixture, .place = ON_NETWORK)
{
	lose_packets_from(&client);
	fixture_reach(REQUEST_SENT);
	STAYS_PENDING(&client.ov);
	mend_network();
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_retry_gets_through_though_the_peer_missed_the_cancel, "CM-10 CM-33 CM-34", &network_fixture,
     .place = ON_NETWORK)
{
	fixture_reach(REQUEST_HELD);
	lose_packets_from(&client);
	OK(IND2Connector_CancelOverlappedRequests(client.connector));
	mend_network();
	fixture_replace_spent_qp();
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	STAYS_PENDING(&client.ov);
	fixture_retry(CONNECTED);
	fixture_exchange();
}

static void lose_the_ready_message(void)
{
	fixture_reach(REPLY_HELD);
	lose_packets_from(&client);
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
}

TEST(on_iwarp_a_lost_disconnect_succeeds, "CM-26 CM-51", &network_fixture,
     .place = ON_RNIC | NEEDS_GUEST)
{
	OK(node_receive(&client, 1, 0, 8));
	fixture_reach(CONNECTED);
	lose_packets_from(&client);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	RECEIVED(&client, 1, ND_CANCELED);
}

/* An RNIC waits neither for a ready message nor for the answer to a disconnect. */
TEST(a_lost_ready_message_times_the_accept_out, "CM-20 CM-23 CM-53 CM-66", &network_fixture,
     .place = ON_NETWORK & ~ON_RNIC)
{
	OK(node_receive(&client, 1, 0, 8));
	OK(node_receive(&server, 2, 0, 8));
	fixture_reach(REQUEST_HELD);
	library_set("ND_CONNECT_TIMEOUT_MS", "3000");
	lose_the_ready_message();
	AWAIT(&server.ov, ND_IO_TIMEOUT);
	RECEIVED(&server, 2, ND_CANCELED);
	COMPLETES(IND2Connector_NotifyDisconnect(client.connector, &client.ov), &client.ov,
		  ND_SUCCESS);
	RECEIVED(&client, 1, ND_CANCELED);
}

TEST(first_data_stands_in_for_a_lost_ready_message, "CM-18 CM-37", &network_fixture,
     .place = ON_NETWORK)
{
	OK(node_receive(&server, 1, 0, 8));
	lose_the_ready_message();
	mend_network();
	OK(node_send(&client, 2, 0, 8, 0));
	RECEIVED(&server, 1, ND_SUCCESS);
	SENT(&client, 2, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
	fixture_exchange();
}

TEST(a_disconnect_stands_in_for_a_lost_ready_message, "CM-19", &network_fixture,
     .place = ON_NETWORK)
{
	lose_the_ready_message();
	mend_network();
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
	COMPLETES(IND2Connector_NotifyDisconnect(server.connector, &server.ov), &server.ov,
		  ND_SUCCESS);
}

TEST(a_lost_disconnect_or_answer_times_out_softly, "CM-26 CM-27 CM-51", &network_fixture,
     .place = ON_NETWORK & ~ON_RNIC, .runs = 2)
{
	OK(node_receive(&client, 1, 0, 8));
	fixture_reach(CONNECTED);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "500");
	lose_packets_from(run ? &server : &client);
	COMPLETES(node_disconnect(&client), &client.ov, ND_TIMEOUT);
	RECEIVED(&client, 1, ND_CANCELED);
	PENDS(node_disconnect(&client));
	OK(status_of(&client.ov));
}

TEST(a_disconnect_behind_a_lost_send_keeps_its_deadline, "CM-26 DT-14", &network_fixture,
     .place = ON_NETWORK & ~ON_RNIC)
{
	fixture_reach(CONNECTED);
	library_set("ND_DISCONNECT_TIMEOUT_MS", "500");
	lose_packets_from(&client);
	OK(node_send(&client, 1, 0, 8, 0));
	COMPLETES(node_disconnect(&client), &client.ov, ND_TIMEOUT);
	SENT(&client, 1, ND_CANCELED);
}

TEST(an_absent_host_is_unreachable_and_the_connect_can_be_retried, "CM-57", &network_fixture,
     .place = ON_NETWORK)
{
	union address absent = address_of("10.77.0.99");
	union address unrouted = address_of("10.99.0.1");

	absent.v4.sin_port = unrouted.v4.sin_port = htons(5000);
	COMPLETES(node_connect(&client, &absent, NULL, 0), &client.ov, ND_HOST_UNREACHABLE);
	/* With no route, the kernel looks for the host on a device's own link. */
	COMPLETES(node_connect(&client, &unrouted, NULL, 0), &client.ov, transport.no_route_status);
	fixture_reach(CONNECTED);
	fixture_exchange();
}
