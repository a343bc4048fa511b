/* The addresses and ports that the two ends of a connection get. */
#include "support/pair.h"

#include <arpa/inet.h>
#include <errno.h>
#include <rdma/winverbs.h>
#include <unistd.h>

#define CROWD 1000

/* No other program takes ports in these places, so a test can name one. */
#define ALONE (IN_NAMESPACE | IN_GUEST)

static void start(void)
{
	if (!transport.is_device)
		shell("ip link set lo up");
	library_start();
}

static uint16_t port_of(union address address)
{
	return ntohs(address.v4.sin_port);
}

static union address with_port(union address address, uint16_t port)
{
	address.v4.sin_port = htons(port);
	return address;
}

static union address mapped(union address plain)
{
	union address address = with_port(address_of("::ffff:0.0.0.0"), port_of(plain));

	address.v6.sin6_addr.s6_addr32[3] = plain.v4.sin_addr.s_addr;
	return address;
}

static void expect_same(union address actual, union address expected)
{
	ck_assert_uint_eq(port_of(actual), port_of(expected));
	ck_assert(address_equal(&actual, &expected));
}

/* The address that a party's connector gives for itself, or for its peer. */
static union address address_seen(const struct node *node, bool of_peer)
{
	void *connector = node->end.connector;
	union address address = { 0 };

	if (api == &api_v2) {
		IND2Connector *v2 = connector;

		OK((of_peer ? v2->lpVtbl->GetPeerAddress : v2->lpVtbl->GetLocalAddress)(
			v2, &address.any, &(ULONG){ sizeof(address) }));
	} else if (api == &api_v1) {
		INDConnector *v1 = connector;

		OK((of_peer ? v1->lpVtbl->GetPeerAddress : v1->lpVtbl->GetLocalAddress)(
			v1, &address.any, &(SIZE_T){ sizeof(address) }));
	} else {
		WV_CONNECT_ATTRIBUTES attributes;

		OK(IWVConnectEndpoint_Query((IWVConnectEndpoint *)connector, &attributes));
		memcpy(&address, of_peer ? &attributes.PeerAddress : &attributes.LocalAddress,
		       sizeof(address));
	}
	return address;
}

static void open_at(struct node *node, union address address)
{
	node->site = (struct site){ .api = api,
				    .address = address,
				    .buffer = node->messages,
				    .size = sizeof(node->messages) };
	node->end.site = &node->site;
	OK(site_open(&node->site));
	pair_renew(node);
}

/* Leaves the server listening. */
static void open_pair_at(const struct api *chosen, union address from, union address to)
{
	api = chosen;
	open_at(&client, from);
	open_at(&server, to);
	OK(api->listen(&server.site, &listener_address, &any_listener));
}

/* Returns the caller's address, on which both ends must agree. */
static union address connect_pair(void)
{
	OK(pair_post(&client, Nd2RequestTypeReceive));
	pair_connect();
	pair_pass(&server, &client);
	expect_same(address_seen(&server, true), address_seen(&client, false));
	expect_same(address_seen(&server, false), address_seen(&client, true));
	return address_seen(&client, false);
}

static void listen_at(struct site *site, union address address, IUnknown **out)
{
	union address bound;

	if (api == &api_v1) {
		OK(INDAdapter_Listen((INDAdapter *)site->adapter, 0, 0, address.v4.sin_port, NULL,
				     (INDListen **)out));
		return;
	}
	site->address = address;
	OK(api->listen(site, &bound, out));
}

static const struct fixture fixture = { start, fixture_close };

TEST(connect_reaches_the_loopback_listener_that_it_named, "CM-48 OB-25", &fixture,
     .place = IN_NAMESPACE, .runs = API_COUNT)
{
	static struct node bystander;
	IUnknown *first;

	open_pair_at(apis[run], address_of("127.0.0.1"), address_of("127.0.0.2"));
	open_at(&bystander, address_of("127.0.0.1"));
	listen_at(&bystander.site, with_port(address_of("127.0.0.1"), port_of(listener_address)),
		  &first);
	PENDS(api->get_request(&bystander.end, first, &bystander.ov));

	expect_same(with_port(connect_pair(), 0), address_of("127.0.0.1"));
	expect_same(with_port(address_seen(&server, false), 0), address_of("127.0.0.2"));
	PENDS(status_of(&bystander.ov));
	RELEASE(first);
	end_close(&bystander.end);
	site_close(&bystander.site);
}

static const struct {
	const char *from;
	const char *to;
} crossings[] = {
	{ "10.9.0.1", "127.0.0.1" }, { "127.0.0.1", "10.9.0.1" }, { "fd09::1", "::1" },
	{ "::1", "fd09::1" },	     { "fe80::9%near", "::1" },
};

TEST(loopback_and_other_local_addresses_reach_each_other, "CM-48", &fixture, .place = IN_NAMESPACE,
     .runs = API_COUNT * COUNT_OF(crossings))
{
	shell("ip link add near type veth peer name far && ip link set near up && ip link set far up && "
	      "ip address add 10.9.0.1/24 dev near && ip address add fd09::1/64 dev near nodad && "
	      "ip address add fe80::9/64 dev near nodad");
	open_pair_at(apis[run % API_COUNT], address_of(crossings[run / API_COUNT].from),
		     address_of(crossings[run / API_COUNT].to));
	connect_pair();
	expect_same(address_seen(&client, true), listener_address);
}

TEST(a_mapped_address_is_the_ipv4_address, "OB-25", &started_fixture, .runs = API_COUNT)
{
	const union address from = suite_address(AF_INET, false);
	const union address to = suite_address(AF_INET, true);

	open_pair_at(apis[run], mapped(from), mapped(to));

	const union address plain = with_port(to, port_of(listener_address));
	listener_address = mapped(plain);
	expect_same(with_port(connect_pair(), 0), from);
	expect_same(address_seen(&client, true), plain);
}

TEST(a_mapped_address_is_checked_and_resolved_as_ipv4, "OB-15 OB-25 OB-27", &v2_fixture)
{
	const union address own = mapped(client.address);
	const union address stranger = mapped(address_of("198.51.100.7"));
	union address source = { 0 };
	IND2Provider *provider;
	UINT64 id = 0;

	OK(NdCheckAddress(&own.any, sizeof(own)));
	EXPECT(NdCheckAddress(&own.any, sizeof(own.v4)), ND_INVALID_PARAMETER_2);
	EXPECT(NdCheckAddress(&stranger.any, sizeof(stranger)), ND_INVALID_ADDRESS);
	OK(NdResolveAddress(&own.any, sizeof(own), &source.any, &(SIZE_T){ sizeof(source) }));
	expect_same(source, client.address);
	OK(DllGetClassObject(&IID_IUnknown, &IID_IND2Provider, (void **)&provider));
	OK(IND2Provider_ResolveAddress(provider, &own.any, sizeof(own), &id));
	ck_assert_uint_eq(id, client.info.AdapterId);
	RELEASE(provider);
}

/* v1 names its port in Connect, and its own tests cover that. */
TEST(a_connector_keeps_a_free_port, "CM-63", &fixture, .place = ALONE, .runs = 2)
{
	const union address from = with_port(suite_address(AF_INET, false), (uint16_t)(5102 + run));

	open_pair_at(run ? &api_winverbs : &api_v2, from, suite_address(AF_INET, true));
	expect_same(connect_pair(), from);
}

static void open_fixture(void)
{
	fixture_open_at(suite_address(AF_INET, false), suite_address(AF_INET, true));
}

static union address bind_client(uint16_t port)
{
	const union address address = with_port(client.address, port);

	OK(IND2Connector_Bind(client.connector, &address.any, sizeof(address)));
	client.is_bound = true;
	return node_local_address(&client);
}

TEST(retries_keep_the_port, "CM-62 CM-63", &fixture, .place = ALONE, .runs = 2)
{
	open_fixture();

	const union address bound = bind_client(run ? 5104 : 0);
	listener_address = with_port(server.address, (uint16_t)(5105 + run));
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
		  ND_CONNECTION_REFUSED);
	for (int i = 0; i < 3; i++) {
		fixture_retry(REQUEST_HELD);
		expect_same(node_peer_address(&server), bound);
		OK(IND2Connector_Reject(server.connector, NULL, 0));
		AWAIT(&client.ov, ND_CONNECTION_REFUSED);
		fixture_replace_spent_qp();
	}
	fixture_retry(CONNECTED);
	expect_same(node_local_address(&client), bound);
	expect_same(node_peer_address(&server), bound);
}

static void expect_connection_from_one_address(void)
{
	fixture_reach(CONNECTED);
	expect_same(node_peer_address(&server), node_local_address(&client));
	fixture_exchange();
}

/* The listener binds before the connector in one run, and after it in the other. */
TEST(the_port_of_the_programs_listener_gives_way, "CM-63", &fixture, .place = ALONE, .runs = 2)
{
	open_fixture();

	const union address own = with_port(client.address, (uint16_t)(5107 + run));
	IND2Listener *own_listener = make_listener(&client);

	if (run)
		bind_client(port_of(own));
	OK(IND2Listener_Bind(own_listener, &own.any, sizeof(own)));
	if (!run)
		bind_client(port_of(own));
	OK(IND2Listener_Listen(own_listener, 0));
	expect_connection_from_one_address();
	RELEASE(own_listener);
}

TEST(the_port_of_a_tcp_socket_gives_way_on_iwarp, "CM-63", &fixture, .place = ALONE)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	open_fixture();

	const union address bound = bind_client(5109);
	ck_assert(!bind(fd, &bound.any, sizeof(bound.v4)) && !listen(fd, 1));
	expect_connection_from_one_address();
	ck_assert_int_eq(port_of(node_local_address(&client)) != port_of(bound),
			 transport.runs_over_tcp);
	close(fd);
}

TEST(a_privileged_port_does_not_keep_a_connector_from_connecting, "CM-63", &unstarted_fixture)
{
	/* The kernel refuses the RDMA descriptors of a process that has changed its user since. */
	drop_privileges();
	fixture_open();
	bind_client(1);
	expect_connection_from_one_address();
}

TEST(a_connector_is_not_its_own_peer, "CM-9 CM-63", &fixture, .place = ALONE)
{
	open_fixture();

	const union address bound = bind_client(5110);
	COMPLETES(node_connect(&client, &bound, NULL, 0), &client.ov, ND_CONNECTION_REFUSED);
	expect_connection_from_one_address();
}

static void note_new_port(union address address)
{
	static bool is_used[UINT16_MAX + 1];

	ck_assert_uint_ge(port_of(address), 49152);
	ck_assert_msg(!is_used[port_of(address)], "port %u was given twice", port_of(address));
	is_used[port_of(address)] = true;
}

/* Each connector is bound to port 0 of the client's address. */
static void bind_crowd(IND2Connector *crowd[CROWD], union address bound[CROWD])
{
	IND2Connector *own = client.connector;

	for (int i = 0; i < CROWD; i++) {
		client.connector = crowd[i] = make_connector(&client);
		bound[i] = bind_client(0);
		note_new_port(bound[i]);
	}
	client.connector = own;
}

/* Returns false if the port is taken already, as by an earlier test's socket in TIME_WAIT. */
static bool occupy_tcp_port(union address address, int *fd)
{
	*fd = socket(AF_INET, SOCK_STREAM, 0);
	if (!bind(*fd, &address.any, sizeof(address.v4)))
		return true;
	ck_assert_int_eq(errno, EADDRINUSE);
	return false;
}

TEST(port_0_gives_each_connector_its_own_port_and_costs_no_descriptor, "CM-47 CM-63", &v2_fixture)
{
	static IND2Connector *crowd[CROWD];
	static union address bound[CROWD];
	IND2Listener *listeners[100];
	const int descriptors = count_descriptors();

	bind_crowd(crowd, bound);
	ck_assert_int_eq(count_descriptors(), descriptors);
	for (int i = 0; i < COUNT_OF(listeners); i++) {
		union address address = client.address;

		listeners[i] = make_listener(&client);
		OK(IND2Listener_Bind(listeners[i], &address.any, sizeof(address)));
		OK(IND2Listener_GetLocalAddress(listeners[i], &address.any,
						&(ULONG){ sizeof(address) }));
		note_new_port(address);
	}
	for (int i = 0; i < COUNT_OF(listeners); i++)
		RELEASE(listeners[i]);
	for (int i = 0; i < CROWD; i++)
		RELEASE(crowd[i]);
}

/* TCP sockets have some of the ports, which Bind has to steer clear of. */
TEST(the_port_that_bind_picked_is_the_one_that_both_sides_see, "CM-47 CM-63", &fixture,
     .place = ALONE)
{
	static IND2Connector *crowd[CROWD];
	static union address bound[CROWD];
	int squatters[500];

	open_fixture();
	for (int i = 0; i < COUNT_OF(squatters); i++) {
		const union address address = with_port(client.address, (uint16_t)(62000 + i));

		if (occupy_tcp_port(address, &squatters[i]))
			note_new_port(address);
	}
	fixture_reach(LISTENING);
	bind_crowd(crowd, bound);
	for (int i = 0; i < CROWD; i++) {
		RELEASE(client.connector);
		client.connector = crowd[i];
		/* A handshake takes the guest tens of milliseconds. */
		if (test_in_guest() && i % 25)
			continue;
		node_resize(&client, 1, 1);
		fixture_retry(CONNECTED);
		expect_same(node_local_address(&client), bound[i]);
		expect_same(node_peer_address(&server), bound[i]);
	}
	for (int i = 0; i < COUNT_OF(squatters); i++)
		close(squatters[i]);
}

/*
 * An iWARP device binds the TCP port only in Listen. If Bind ignored TCP's ports, about 9 of the
 * 300 listeners would get one of the 500 that the test occupies.
 */
TEST(a_listener_on_port_0_avoids_the_ports_of_tcp, "CM-47", &v2_fixture)
{
	int sockets[500];

	for (int i = 0; i < COUNT_OF(sockets); i++) {
		const union address address = with_port(server.address, (uint16_t)(63000 + i));

		occupy_tcp_port(address, &sockets[i]);
	}
	for (int i = 0; i < 300; i++) {
		listener = make_listener(&server);
		OK(IND2Listener_Bind(listener, &server.address.any, sizeof(server.address)));
		OK(IND2Listener_Listen(listener, 0));
		RELEASE(listener);
	}
	for (int i = 0; i < COUNT_OF(sockets); i++)
		close(sockets[i]);
}

/* There are 16,384 dynamic ports, and a listener takes none that a connector has. */
TEST(connectors_outnumber_the_ports_and_give_them_back, "CM-47 CM-63", &v2_fixture,
     .place = ON_SOFTWARE)
{
	static IND2Connector *crowd[16400];

	listener = make_listener(&server);
	for (int i = 0; i < COUNT_OF(crowd); i++) {
		const union address address =
			with_port(client.address, i < 16384 ? (uint16_t)(49152 + i) : 0);

		crowd[i] = make_connector(&client);
		OK(IND2Connector_Bind(crowd[i], &address.any, sizeof(address)));
	}
	EXPECT(IND2Listener_Bind(listener, &server.address.any, sizeof(server.address)),
	       ND_TOO_MANY_ADDRESSES);
	for (int i = 0; i < COUNT_OF(crowd); i++)
		RELEASE(crowd[i]);
	OK(IND2Listener_Bind(listener, &server.address.any, sizeof(server.address)));
}

static IND2Listener *listen_on_wildcard(const struct node *node, union address wildcard)
{
	IND2Listener *made = make_listener(node);

	OK(IND2Listener_Bind(made, &wildcard.any, sizeof(wildcard)));
	OK(IND2Listener_Listen(made, 0));
	return made;
}

/* The request must come to that listener, whose adapter is the receiver's. */
static void expect_request(struct node *sender, struct node *receiver, IND2Listener *at,
			   union address destination)
{
	node_renew(sender);
	node_renew(receiver);
	PENDS(node_connect(sender, &destination, NULL, 0));
	COMPLETES(IND2Listener_GetConnectionRequest(at, (IUnknown *)receiver->connector,
						    &receiver->ov),
		  &receiver->ov, ND_SUCCESS);
	expect_same(node_local_address(receiver), destination);
	PENDS(node_accept(receiver, NULL, 0));
	AWAIT(&sender->ov, ND_SUCCESS);
	COMPLETES(node_complete(sender), &sender->ov, ND_SUCCESS);
	AWAIT(&receiver->ov, ND_SUCCESS);
	fixture_exchange();
}

TEST(two_devices_each_have_a_wildcard_listener_on_one_port, "CM-47 CM-64", &fixture,
     .place = IN_GUEST, .runs = 2)
{
	const int family = run ? AF_INET6 : AF_INET;
	const uint16_t port = (uint16_t)(5111 + run);
	const union address wildcard = with_port(address_of(run ? "::" : "0.0.0.0"), port);

	fixture_open_at(suite_address(family, false), suite_address(family, true));

	IND2Listener *near = listen_on_wildcard(&client, wildcard);
	IND2Listener *far = listen_on_wildcard(&server, wildcard);

	listener = make_listener(&server);
	EXPECT(IND2Listener_Bind(listener, &wildcard.any, sizeof(wildcard)), ND_SHARING_VIOLATION);
	expect_request(&client, &server, far, with_port(server.address, port));
	expect_request(&server, &client, near, with_port(client.address, port));
	RELEASE(near);
	RELEASE(far);
}

/* Whether a listener has the address and its port. */
static bool is_claimed(union address address)
{
	IND2Listener *rival = make_listener(&server);
	const HRESULT status = IND2Listener_Bind(rival, &address.any, sizeof(address));

	RELEASE(rival);
	return status == ND_SHARING_VIOLATION;
}

TEST(a_wildcard_listener_covers_an_address_that_comes_later, "CM-47", &fixture, .place = ALONE)
{
	const char *interface = test_in_guest() ? "v1" : "lo";
	const union address late = with_port(address_of("10.82.0.1"), 5113);

	fixture_open_at(suite_address(AF_INET, true), suite_address(AF_INET, true));
	listener = listen_on_wildcard(&server, with_port(address_of("0.0.0.0"), port_of(late)));
	shell("ip address replace 10.82.0.1/24 dev %s", interface);
	EVENTUALLY(is_claimed(late))
		;
	expect_request(&client, &server, listener, late);
	shell("ip address delete 10.82.0.1/24 dev %s", interface);
}
