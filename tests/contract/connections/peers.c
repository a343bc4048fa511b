/*
 * netdirect_connect_peer. The two nodes are equals here, but the client has the lower address or
 * port, and so is the one that listens.
 */
#include "support/pair.h"

#include <pthread.h>

#define RECEIVE Nd2RequestTypeReceive
#define CROWD 6

static union address low;
static union address high;

/* The side that does not listen never claims its port, so any number will do there. */
static union address high_address(int number)
{
	union address address = server.site.address;

	address.v4.sin_port = htons((uint16_t)(UINT16_MAX - number));
	return address;
}

/* Leaves an ordinary listener on `low`, whose port is below those of high_address. */
static void listen_on_low(void)
{
	do {
		RELEASE(any_listener);
		OK(api->listen(&client.site, &low, &any_listener));
	} while (ntohs(low.v4.sin_port) >= UINT16_MAX - CROWD);
}

/* Gives the node a new connector and QP, with a receive posted. */
static void renew(struct node *node)
{
	pair_renew(node);
	OK(pair_post(node, RECEIVE));
}

static void open_peer(struct node *node, const struct api *chosen)
{
	const union address near = suite_address(AF_INET, false);
	const union address far = suite_address(AF_INET, true);
	const bool near_is_lower = ntohl(near.v4.sin_addr.s_addr) < ntohl(far.v4.sin_addr.s_addr);

	node->site = (struct site){ .api = chosen,
				    .address = near_is_lower == (node == &client) ? near : far,
				    .buffer = node->messages,
				    .size = sizeof(node->messages) };
	node->end.site = &node->site;
	OK(site_open(&node->site));
	pair_renew(node);
}

static void open_peers(const struct api *chosen)
{
	api = chosen;
	open_peer(&client, api);
	open_peer(&server, api);
	listen_on_low();
	RELEASE(any_listener);
	high = high_address(0);
	OK(pair_post(&client, RECEIVE));
	OK(pair_post(&server, RECEIVE));
}

static HRESULT connect_end(const struct end *end, const union address *local,
			   const union address *peer, OVERLAPPED *ov)
{
	return api_begun(netdirect_connect_peer(end->connector, end->qp, &local->any, &peer->any,
						sizeof(*local), 2, 3, local, API_DATA_SIZE, ov));
}

/* Each side's private data is the start of its own address. */
static HRESULT call(struct node *node)
{
	return connect_end(&node->end, node == &client ? &low : &high,
			   node == &client ? &high : &low, &node->ov);
}

static void expect_peer(struct end *end, const union address *local, const union address *peer)
{
	struct netdirect_connection info;
	uint8_t data[API_DATA_SIZE];

	OK(end->site->api->peer_data(end, data));
	ck_assert_mem_eq(data, peer, sizeof(data));
	OK(netdirect_connection_info(end->connector, &info, sizeof(info)));
	ck_assert(info.is_connected);
	ck_assert(address_equal(&(union address){ .v6 = info.local.v6 }, local));
	ck_assert(address_equal(&(union address){ .v6 = info.peer.v6 }, peer));
}

static void expect_connected(void)
{
	AWAIT(&client.ov, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
	expect_peer(&client.end, &low, &high);
	expect_peer(&server.end, &high, &low);
	pair_pass(&server, &client);
	pair_pass(&client, &server);
}

static void connect_both(void)
{
	PENDS(call(&client));
	PENDS(call(&server));
	expect_connected();
}

static void hurry(bool hurries)
{
	library_set("ND_CONNECT_TIMEOUT_MS", !hurries		 ? "60000"
					     : transport.is_slow ? "1000"
								 : "200");
}

static struct node *side(int run)
{
	return run / API_COUNT ? &server : &client;
}

TEST(peers_connect_whichever_calls_first, "CM-71 CM-74", &started_fixture, .runs = 2 * API_COUNT)
{
	struct node *first = side(run);

	open_peers(apis[run % API_COUNT]);
	PENDS(call(first));
	STAYS_PENDING(&first->ov);
	PENDS(call(first == &client ? &server : &client));
	expect_connected();
	PENDS(api->watch(&server.end, &server.watch));
	PENDS(api->disconnect(&client.end, &client.ov));
	AWAIT(&server.watch, ND_SUCCESS);
}

static void *call_from_thread(void *barrier)
{
	pthread_barrier_wait(barrier);
	return (void *)(intptr_t)call(&server);
}

TEST(peers_that_call_at_once_get_one_connection, "CM-71", &unstarted_fixture, .runs = API_COUNT)
{
	const int rounds = transport.is_slow ? 3 : 50;
	pthread_barrier_t barrier;
	pthread_t thread;
	void *status;

	capture_log("info");
	library_start();
	open_peers(apis[run]);
	pthread_barrier_init(&barrier, NULL, 2);
	for (int round = 0; round < rounds; round++) {
		ck_assert(!pthread_create(&thread, NULL, call_from_thread, &barrier));
		pthread_barrier_wait(&barrier);
		PENDS(call(&client));
		pthread_join(thread, &status);
		PENDS((HRESULT)(intptr_t)status);
		expect_connected();
		renew(&server);
		renew(&client);
	}
	ck_assert_int_eq(log_count(" opened over "), 2L * rounds);
}

TEST(peers_of_two_apis_connect, "CM-71", &started_fixture, .runs = API_COUNT)
{
	open_peers(apis[run]);
	end_close(&server.end);
	site_close(&server.site);
	open_peer(&server, apis[(run + 1) % API_COUNT]);
	PENDS(call(&client));
	COMPLETES(call(&server), &server.ov, ND_SUCCESS);
	AWAIT(&client.ov, ND_SUCCESS);
	expect_peer(&client.end, &low, &high);
	expect_peer(&server.end, &high, &low);
}

TEST(peers_get_all_the_data_and_agree_on_read_limits, "CM-71", &started_fixture)
{
	uint8_t sent[NETDIRECT_PEER_DATA_SIZE];
	uint8_t received[2 * NETDIRECT_PEER_DATA_SIZE];

	open_peers(&api_v2);
	fill_pattern(sent, sizeof(sent), 5);
	PENDS(netdirect_connect_peer(client.end.connector, client.end.qp, &low.any, &high.any,
				     sizeof(low), 4, 1, sent, sizeof(sent), &client.ov));
	PENDS(netdirect_connect_peer(server.end.connector, server.end.qp, &high.any, &low.any,
				     sizeof(low), 3, 2, sent, sizeof(sent), &server.ov));
	for (int i = 0; i < 2; i++) {
		const struct node *node = i ? &server : &client;
		IND2Connector *connector = (IND2Connector *)node->end.connector;
		ULONG size = sizeof(received);
		ULONG inbound;
		ULONG outbound;

		AWAIT(&node->ov, ND_SUCCESS);
		OK(IND2Connector_GetPrivateData(connector, received, &size));
		ck_assert(size == sizeof(sent) && has_pattern(received, size, 5));
		OK(IND2Connector_GetReadLimits(connector, &inbound, &outbound));
		if (!transport.hides_request_limits)
			ck_assert(inbound == (i ? 1 : 2) && outbound == (i ? 2 : 1));
	}
}

/* On an RNIC, a call that ends while one of its requests is on its way has spent the QP. */
static void replace_spent_qp(struct node *node)
{
	if (node == &server && transport.attempt_spends_qp)
		renew(node);
}

TEST(a_call_that_times_out_or_is_cancelled_can_be_made_again, "CM-74", &started_fixture,
     .runs = 2 * API_COUNT)
{
	struct node *node = side(run);

	open_peers(apis[run % API_COUNT]);
	hurry(true);
	COMPLETES(call(node), &node->ov, api->connect_timed_out);
	replace_spent_qp(node);
	hurry(false);
	PENDS(call(node));
	STAYS_PENDING(&node->ov);
	api_cancel(node->end.connector);
	AWAIT(&node->ov, ND_CANCELED);
	replace_spent_qp(node);
	connect_both();
}

TEST(a_release_ends_the_call_and_frees_the_port, "CM-72 CM-74", &started_fixture,
     .runs = 2 * API_COUNT)
{
	struct node *node = side(run);

	open_peers(apis[run % API_COUNT]);
	PENDS(call(node));
	RELEASE(node->end.connector);
	AWAIT(&node->ov, ND_CANCELED);

	IWVProvider *provider;
	IWVConnectEndpoint *claimant;
	OK(WvGetObject(&IID_IWVProvider, (void **)&provider));
	OK(IWVProvider_CreateConnectEndpoint(provider, &claimant));
	OK(IWVConnectEndpoint_BindAddress(claimant, &low.any));
	RELEASE(claimant);
	RELEASE(provider);
}

TEST(one_port_serves_many_peers_in_any_order, "CM-72 CM-73", &started_fixture, .runs = API_COUNT)
{
	struct end ends[CROWD][2] = { 0 };
	OVERLAPPED ovs[CROWD][2] = { 0 };
	union address peers[CROWD];

	open_peers(apis[run]);
	/* The first call opens the port, so the other requests come before their calls. */
	PENDS(call(&client));
	for (int i = 0; i < CROWD; i++) {
		peers[i] = high_address(1 + i);
		ends[i][0].site = &client.site;
		ends[i][1].site = &server.site;
		OK(end_open(&ends[i][0], 1));
		OK(end_open(&ends[i][1], 1));
		PENDS(connect_end(&ends[i][1], &peers[i], &low, &ovs[i][1]));
	}
	STAYS_PENDING(&client.ov);
	for (int i = CROWD - 1; i >= 0; i--) {
		PENDS(status_of(&ovs[i][1]));
		COMPLETES(connect_end(&ends[i][0], &low, &peers[i], &ovs[i][0]), &ovs[i][0],
			  ND_SUCCESS);
		AWAIT(&ovs[i][1], ND_SUCCESS);
		expect_peer(&ends[i][0], &low, &peers[i]);
		expect_peer(&ends[i][1], &peers[i], &low);
		end_close(&ends[i][0]);
		end_close(&ends[i][1]);
	}
	PENDS(call(&server));
	expect_connected();
}

TEST(a_request_from_anyone_else_is_refused, "CM-73", &started_fixture, .runs = API_COUNT)
{
	struct end stranger = { .site = &server.site };

	open_peers(apis[run]);
	PENDS(call(&client));
	OK(end_open(&stranger, 1));
	COMPLETES(api->connect(&stranger, &low, &high, &server.ov), &server.ov,
		  ND_CONNECTION_REFUSED);
	end_close(&stranger);

	const union address unnamed = high_address(1);
	OK(end_open(&stranger, 1));
	hurry(true);
	PENDS(connect_end(&stranger, &unnamed, &low, &server.ov));

	const HRESULT status = await_status(&server.ov);
	ck_assert(status == api->connect_timed_out ||
		  (transport.attempt_spends_qp && status == ND_CONNECTION_REFUSED));
	end_close(&stranger);
	hurry(false);
	PENDS(status_of(&client.ov));
	PENDS(call(&server));
	expect_connected();
}

TEST(the_named_port_on_another_host_is_not_the_peer, "CM-73", &started_fixture,
     .place = ON_SOFTWARE)
{
	open_peers(&api_v2);

	union address elsewhere = address_of("127.0.0.2");
	elsewhere.v4.sin_port = high.v4.sin_port;
	PENDS(call(&client));
	hurry(true);
	COMPLETES(connect_end(&server.end, &elsewhere, &low, &server.ov), &server.ov,
		  ND_IO_TIMEOUT);
	PENDS(status_of(&client.ov));
}

TEST(an_early_request_is_refused_in_the_end_and_sent_again, "CM-73 CM-74", &unstarted_fixture,
     .place = NOT_ON_RNIC)
{
	struct end other = { .site = &client.site };
	OVERLAPPED ov = { 0 };

	capture_log("debug");
	library_start();
	open_peers(&api_v2);
	PENDS(call(&server));
	hurry(true);

	/* This connector keeps the port listening, even after its call has timed out. */
	const union address absent = high_address(1);
	OK(end_open(&other, 1));
	COMPLETES(connect_end(&other, &low, &absent, &ov), &ov, ND_IO_TIMEOUT);

	const int refusals = log_count("-> P2pPaused");
	EVENTUALLY(log_count("-> P2pPaused") > refusals)
		;
	hurry(false);
	PENDS(call(&client));
	expect_connected();
	end_close(&other);
}

TEST(an_ordinary_listener_is_not_taken_for_the_peer, "CM-73", &started_fixture, .runs = API_COUNT)
{
	open_peers(apis[run]);
	listen_on_low();
	PENDS(call(&server));
	COMPLETES(api->get_request(&client.end, any_listener, &client.ov), &client.ov, ND_SUCCESS);
	PENDS(api->accept(&client.end, &client.ov));
	AWAIT(&server.ov, ND_CONNECTION_REFUSED);
	AWAIT(&client.ov, transport.lacks_ready_message ? ND_SUCCESS : ND_CONNECTION_REFUSED);
}

TEST(a_cancel_after_the_reply_is_not_reported_as_one_to_retry, "CM-75", &unstarted_fixture,
     .runs = API_COUNT)
{
	setenv("ND_FAULT", "lose-reply", true);
	capture_log("debug");
	library_start();
	open_peers(apis[run]);
	PENDS(call(&client));
	PENDS(call(&server));
	EVENTUALLY(log_count("-> P2pRepSent"))
		;
	api_cancel(client.end.connector);
	AWAIT(&client.ov, ND_CONNECTION_ABORTED);

	/* The peer takes the rejection as any other, and goes on asking if its QP allows. */
	if (transport.attempt_spends_qp) {
		AWAIT(&server.ov, ND_CONNECTION_REFUSED);
		renew(&server);
	}
	renew(&client);
	PENDS(call(&client));
	if (transport.attempt_spends_qp)
		PENDS(call(&server));
	expect_connected();
}

TEST(wrong_arguments_and_states_leave_the_objects_usable, "CM-76", &started_fixture,
     .runs = API_COUNT)
{
	static const uint8_t data[NETDIRECT_PEER_DATA_SIZE + 1];

	open_peers(apis[run]);

	const struct end *end = &client.end;
	OVERLAPPED ov = { 0 };
	union address bad[] = { low, high, high, address_of("::1"), { .any.sa_family = AF_UNIX } };

	bad[1].v4.sin_port = 0;
	bad[2].v4.sin_addr.s_addr = INADDR_ANY;
	bad[3].v6.sin6_port = high.v4.sin_port;
	for (int i = 0; i < COUNT_OF(bad); i++) {
		EXPECT(connect_end(end, &low, &bad[i], &ov), ND_INVALID_ADDRESS);
		EXPECT(connect_end(end, &bad[i], &low, &ov), ND_INVALID_ADDRESS);
	}
	EXPECT(netdirect_connect_peer(end->connector, end->qp, NULL, &high.any, sizeof(high), 0, 0,
				      NULL, 0, &ov),
	       ND_INVALID_ADDRESS);
	EXPECT(connect_end(&(struct end){ .connector = end->cq, .qp = end->qp }, &low, &high, &ov),
	       ND_INVALID_PARAMETER_1);
	EXPECT(connect_end(&(struct end){ .connector = end->connector }, &low, &high, &ov),
	       ND_INVALID_PARAMETER_2);
	EXPECT(netdirect_connect_peer(end->connector, end->qp, &low.any, &high.any, sizeof(high), 0,
				      0, data, sizeof(data), &ov),
	       ND_INVALID_BUFFER_SIZE);
	EXPECT(netdirect_connect_peer(end->connector, end->qp, &low.any, &high.any, sizeof(high), 0,
				      0, NULL, 1, &ov),
	       ND_INVALID_PARAMETER);

	PENDS(call(&client));
	EXPECT(connect_end(end, &low, &high, &ov),
	       api == &api_winverbs ? WV_NOT_SUPPORTED : ND_CONNECTION_ACTIVE);
	PENDS(call(&server));
	expect_connected();
}

TEST(the_call_needs_its_port_and_keeps_its_binding, "CM-76", &started_fixture, .runs = API_COUNT)
{
	open_peers(apis[run]);

	listen_on_low();
	EXPECT(call(&client), api == &api_v2 ? ND_SHARING_VIOLATION : ND_ADDRESS_ALREADY_EXISTS);
	RELEASE(any_listener);

	union address other = low;
	other.v4.sin_port = high_address(1).v4.sin_port;
	PENDS(call(&client));
	api_cancel(client.end.connector);
	AWAIT(&client.ov, ND_CANCELED);
	EXPECT(connect_end(&client.end, &other, &low, &client.ov),
	       api == &api_v1	? ND_PENDING
	       : api == &api_v2 ? STATUS_ADDRESS_ALREADY_ASSOCIATED
				: WV_NOT_SUPPORTED);
	/* A v1 connector has started afresh, and may have sent a request. */
	if (api == &api_v1)
		renew(&client);
	connect_both();
}

TEST(a_removal_at_the_reply_ends_every_call_on_the_port, "CM-31 CM-72", &unstarted_fixture,
     .runs = API_COUNT)
{
	struct end other = { .site = &client.site };
	OVERLAPPED ov = { 0 };

	setenv("ND_FAULT", "remove-at-reply", true);
	library_start();
	open_peers(apis[run]);

	const union address absent = high_address(1);
	OK(end_open(&other, 1));
	PENDS(connect_end(&other, &low, &absent, &ov));
	PENDS(call(&client));
	PENDS(call(&server));
	AWAIT(&client.ov, ND_DEVICE_REMOVED);
	AWAIT(&ov, ND_DEVICE_REMOVED);
	end_close(&other);
}
