/*
 * The tcp transport against rdma-core's rping on the kernel's siw. In each round rping's client
 * names a buffer, which the server reads, and then another, into which the server writes that text.
 * The server answers each naming with a Send.
 */
#include "support/node.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

#define ROUNDS 20
#define SIZE 60000

/* Places in the node's buffer */
#define NAMING_OUT 0
#define NAMING_IN 64
#define SOURCE 1000
#define SINK 100000

/* All in network order */
struct naming {
	uint64_t address;
	uint32_t token;
	uint32_t size;
};

static char command[256];

static void run_rping(void)
{
	execl("/bin/sh", "sh", "-c", command, NULL);
	_exit(EXIT_FAILURE);
}

/* With CRC and without, on IPv4 and on IPv6. */
static void open_on_tcp(int run)
{
	const int family = run / 2 ? AF_INET6 : AF_INET;

	library_set("ND_TRANSPORT", "tcp");
	library_set("ND_TCP_CRC", run % 2 ? "on" : "off");
	fixture_open_at(suite_address(family, false), suite_address(family, true));
	fixture_reach(LISTENING);
}

static pid_t start_rping(int run, const char *role)
{
	const char *suffix = run / 2 ? "6" : "";

	snprintf(command, sizeof(command),
		 "A=$GUEST_A%s; exec rping %s -a $GUEST_B%s -p %u -C %d -S %d -V", suffix, role,
		 suffix, ntohs(listener_address.v4.sin_port), ROUNDS, SIZE);
	return spawn(run_rping);
}

static void expect_naming(const struct node *node)
{
	OK(node_receive(node, 1, NAMING_IN, sizeof(struct naming)));
}

static void send_naming(const struct node *node)
{
	expect_naming(node);
	OK(node_send(node, 2, NAMING_OUT, sizeof(struct naming), 0));
	SENT(node, 2, ND_SUCCESS);
}

static void serve_naming(ND2_REQUEST_TYPE type)
{
	struct naming naming;

	ck_assert_uint_eq(RECEIVED(&server, 1, ND_SUCCESS), sizeof(naming));
	memcpy(&naming, server.buffer + NAMING_IN, sizeof(naming));
	ck_assert_uint_eq(ntohl(naming.size), SIZE);

	const ND2_SGE sge = node_sge(&server, SOURCE, SIZE);
	OK((type == Nd2RequestTypeRead ? server.qp->lpVtbl->Read : server.qp->lpVtbl->Write)(
		server.qp, CONTEXT(3), &sge, 1, be64toh(naming.address), naming.token, 0));
	expect_result(HERE, &server, type, 3, ND_SUCCESS);
	send_naming(&server);
}

TEST(rping_validates_what_this_side_reads_and_writes, "DT-7 DT-16", &started_fixture,
     .place = ON_SIW | NEEDS_GUEST, .runs = 4)
{
	open_on_tcp(run);

	const pid_t rping = start_rping(run, "-c -I $A");
	expect_naming(&server);
	node_take_request(&server);
	COMPLETES(node_accept(&server, NULL, 0), &server.ov, ND_SUCCESS);
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)server.connector), "tcp");
	for (int round = 0; round < ROUNDS; round++) {
		char start[32];

		serve_naming(Nd2RequestTypeRead);
		ck_assert_mem_eq(server.buffer + SOURCE, start,
				 (size_t)snprintf(start, sizeof(start), "rdma-ping-%d: ", round));
		serve_naming(Nd2RequestTypeWrite);
	}
	RECEIVED(&server, 1, ND_CANCELED);
	expect_clean_exit(rping);
}

static void name_buffer(size_t offset, UINT32 token)
{
	const struct naming naming = { htobe64((uintptr_t)client.buffer + offset), token,
				       htonl(SIZE) };

	memcpy(client.buffer + NAMING_OUT, &naming, sizeof(naming));
	send_naming(&client);
	RECEIVED(&client, 1, ND_SUCCESS);
}

static HRESULT try_to_connect(void)
{
	sleep_ms(QUIET_MS);
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	return await_status(&client.ov);
}

TEST(rping_reads_and_writes_this_side, "DT-13 DT-16", &started_fixture,
     .place = ON_SIW | NEEDS_GUEST, .runs = 4)
{
	/* The listener only finds a free port. */
	open_on_tcp(run);
	RELEASE(listener);

	const pid_t rping = start_rping(run, "-s");
	IND2MemoryRegion *region =
		make_region(&client, client.buffer, NODE_BUFFER_SIZE,
			    ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
	EVENTUALLY(try_to_connect() != ND_CONNECTION_REFUSED)
		;
	OK(status_of(&client.ov));
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < SIZE - 1; i++)
			client.buffer[SOURCE + i] = (uint8_t)(1 + (i + round) % 251);
		name_buffer(SOURCE, IND2MemoryRegion_GetRemoteToken(region));
		name_buffer(SINK, IND2MemoryRegion_GetRemoteToken(region));
		ck_assert(!memcmp(client.buffer + SOURCE, client.buffer + SINK, SIZE));
	}
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	expect_clean_exit(rping);
	RELEASE(region);
}
