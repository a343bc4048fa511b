/* Which of the software device's links a connection takes, and whom a listener lets in. */
#include "tcp/peer.h"

#include <errno.h>
#include <unistd.h>

static void expect_link(const char *name)
{
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector), name);
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)server.connector), name);
	fixture_exchange();
}

static const struct {
	const char *of_listener, *of_client, *link;
} choices[] = {
	{ "auto", "auto", "shm" },   { "auto", "tcp", "tcp" }, { "auto", "shm", "shm" },
	{ "tcp", "auto", "tcp" },    { "shm", "auto", "shm" }, { "auto", "tcp,shm", "tcp" },
	{ "tcp,shm", "shm", "shm" }, { "shm", "tcp", NULL },   { "tcp", "shm", NULL },
};

TEST(each_side_uses_only_the_links_that_it_lists, "CM-57", &v2_fixture, .place = ON_TCP,
     .runs = COUNT_OF(choices))
{
	library_set("ND_TRANSPORT", choices[run].of_listener);
	fixture_reach(LISTENING);
	library_set("ND_TRANSPORT", choices[run].of_client);
	if (!choices[run].link) {
		COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov,
			  ND_CONNECTION_REFUSED);
		return;
	}
	fixture_reach(CONNECTED);
	expect_link(choices[run].link);
}

static void connect_as_nobody(void)
{
	struct node own;

	drop_privileges();
	node_open(&own, client.address);
	COMPLETES(node_connect(&own, &listener_address, NULL, 0), &own.ov, ND_CONNECTION_REFUSED);
}

/* Only root can become another user. */
TEST(another_user_of_this_host_comes_by_tcp, "", &v2_fixture, .place = ON_TCP)
{
	library_set("ND_TRANSPORT", "auto");
	fixture_reach(LISTENING);

	const pid_t child = spawn(connect_as_nobody);
	node_take_request(&server);
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)server.connector),
			 geteuid() ? "shm" : "tcp");
	OK(IND2Connector_Reject(server.connector, NULL, 0));
	expect_clean_exit(child);
}

static void connect_over(struct node *from, struct node *to, const char *link)
{
	library_set("ND_TRANSPORT", link);
	PENDS(node_connect(from, &listener_address, NULL, 0));
	node_take_request(to);
	PENDS(node_accept(to, NULL, 0));
	AWAIT(&from->ov, ND_SUCCESS);
	COMPLETES(node_complete(from), &from->ov, ND_SUCCESS);
	AWAIT(&to->ov, ND_SUCCESS);
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)to->connector), link);
}

TEST(one_cq_serves_both_links_at_once, "DT-1 DT-20", &v2_fixture, .place = ON_TCP)
{
	struct node second_server = server;
	struct node second_client;
	struct node *senders[] = { &client, &second_client };
	struct node *takers[] = { &server, &second_server };

	library_set("ND_TRANSPORT", "auto");
	fixture_reach(LISTENING);
	node_open(&second_client, client.address);
	second_server.connector = make_connector(&server);
	second_server.qp = make_qp(&second_server, NODE_DEPTH, 1);
	connect_over(&client, &server, "shm");
	connect_over(&second_client, &second_server, "tcp");

	/* Each link in turn, polled and then awaited. */
	for (int i = 0; i < 400; i++) {
		const bool awaits = i / 2 % 2;

		OK(node_receive(takers[i % 2], i, 0, 8));
		if (awaits)
			PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
		OK(node_send(senders[i % 2], i, 0, 8, 0));
		if (awaits)
			AWAIT(&server.ov, ND_SUCCESS);
		RECEIVED(takers[i % 2], i, ND_SUCCESS);
		SENT(senders[i % 2], i, ND_SUCCESS);
	}
	RELEASE(second_server.connector);
	RELEASE(second_server.qp);
	node_close(&second_client);
}

static int error_of_connecting(const char *host)
{
	union address address = address_of(host);
	const int fd = socket(address.any.sa_family, SOCK_STREAM, 0);

	address.v4.sin_port = listener_address.v4.sin_port;

	const int error = connect(fd, &address.any, sizeof(address)) ? errno : 0;
	close(fd);
	return error;
}

TEST(a_listener_is_only_where_it_was_bound, "CM-47", &started_fixture, .place = IN_TCP_NAMESPACE,
     .runs = 2)
{
	static const char *const hosts[] = { "127.0.0.1", "::1", "10.1.0.1" };

	shell("ip link set lo up && ip address add 10.1.0.1/32 dev lo");
	fixture_open_at(address_of(hosts[run]), address_of(hosts[run]));
	fixture_reach(LISTENING);
	for (int i = 0; i < COUNT_OF(hosts); i++)
		ck_assert_int_eq(error_of_connecting(hosts[i]), i == run ? 0 : ECONNREFUSED);
}
