/* A peer that uses librdmacm alone, as any verbs program would. */
#include "support/node.h"

#include <rdma/rdma_verbs.h>
#include <unistd.h>

#define SIZE 1000

static int port_pipe[2];

static struct rdma_conn_param make_param(const char *greeting)
{
	return (struct rdma_conn_param){ .private_data = greeting,
					 .private_data_len = (uint8_t)(strlen(greeting) + 1),
					 .responder_resources = 2,
					 .initiator_depth = 3,
					 .retry_count = 6 };
}

static struct rdma_cm_id *make_endpoint(union address *from, union address *to)
{
	struct rdma_addrinfo place = { .ai_flags = to ? 0 : RAI_PASSIVE,
				       .ai_family = AF_INET,
				       .ai_qp_type = IBV_QPT_RC,
				       .ai_port_space = RDMA_PS_TCP,
				       .ai_src_len = sizeof(from->v4),
				       .ai_src_addr = &from->any,
				       .ai_dst_len = to ? sizeof(to->v4) : 0,
				       .ai_dst_addr = to ? &to->any : NULL };
	struct ibv_qp_init_attr shape = { .cap = { 2, 2, 1, 1, 0 }, .sq_sig_all = 1 };
	struct rdma_cm_id *id;

	ck_assert_int_eq(rdma_create_ep(&id, &place, NULL, &shape), 0);
	return id;
}

/* Connects or accepts, sends one message back with each byte inverted, and closes. */
static void invert_one(struct rdma_cm_id *id,
		       int (*join)(struct rdma_cm_id *, struct rdma_conn_param *))
{
	static uint8_t data[SIZE];
	struct ibv_mr *mr = rdma_reg_msgs(id, data, SIZE);
	struct rdma_conn_param param = make_param("plain");
	struct ibv_wc done;

	ck_assert_int_eq(rdma_post_recv(id, NULL, data, SIZE, mr), 0);
	ck_assert_int_eq(join(id, &param), 0);
	if (join == rdma_connect)
		ck_assert_str_eq(id->event->param.conn.private_data, "nd");
	ck_assert(rdma_get_recv_comp(id, &done) == 1 && !done.status && done.byte_len == SIZE);
	for (int i = 0; i < SIZE; i++)
		data[i] ^= 0xFF;
	ck_assert_int_eq(rdma_post_send(id, NULL, data, SIZE, mr, 0), 0);
	ck_assert(rdma_get_send_comp(id, &done) == 1 && !done.status);
	ck_assert_int_eq(rdma_disconnect(id), 0);
}

static void be_plain_client(void)
{
	union address from = suite_address(AF_INET, false);
	union address to;

	ck_assert_int_eq(read(port_pipe[0], &to, sizeof(to)), sizeof(to));
	invert_one(make_endpoint(&from, &to), rdma_connect);
}

static void be_plain_server(void)
{
	union address at = suite_address(AF_INET, true);
	struct rdma_cm_id *port = make_endpoint(&at, NULL);
	struct rdma_cm_id *id;

	ck_assert_int_eq(rdma_listen(port, 1), 0);
	at.v4.sin_port = rdma_get_src_port(port);
	ck_assert_int_eq(write(port_pipe[1], &at, sizeof(at)), sizeof(at));
	ck_assert_int_eq(rdma_get_request(port, &id), 0);

	const struct rdma_conn_param *request = &id->event->param.conn;
	ck_assert_str_eq(request->private_data, "nd");
	ck_assert(request->responder_resources == 5 && request->initiator_depth == 4);
	invert_one(id, rdma_accept);
}

/* Before the library is used, so that the peer shares no device context with it. */
static pid_t start_peer(void (*role)(void))
{
	ck_assert_int_eq(pipe(port_pipe), 0);

	const pid_t peer = spawn(role);
	fixture_open();
	return peer;
}

static void expect_plain_offer(const struct node *node)
{
	char greeting[6];
	ULONG size = sizeof(greeting);
	ULONG inbound;
	ULONG outbound;

	EXPECT(IND2Connector_GetPrivateData(node->connector, greeting, &size), ND_BUFFER_OVERFLOW);
	ck_assert_str_eq(greeting, "plain");
	OK(IND2Connector_GetReadLimits(node->connector, &inbound, &outbound));
	ck_assert(inbound == 3 && outbound == 2);
}

static void trade_with(struct node *node, pid_t peer)
{
	ND2_RESULT results[2];

	fill_pattern(node->buffer, SIZE, 1);
	OK(node_receive(node, 1, SIZE, SIZE));
	OK(node_send(node, 2, 0, SIZE, 0));
	for (int i = 0; i < 2; i++) {
		results[i] = next_result(node->cq);
		OK(results[i].Status);
	}
	for (int i = 0; i < SIZE; i++)
		node->buffer[SIZE + i] ^= 0xFF;
	ck_assert(has_pattern(node->buffer + SIZE, SIZE, 1));
	COMPLETES(IND2Connector_NotifyDisconnect(node->connector, &node->ov), &node->ov,
		  ND_SUCCESS);
	expect_clean_exit(peer);
}

TEST_WITH(a_plain_client_is_served, "CM-15 CM-22 CM-40 CM-42", ON_VERBS, 1, NULL, fixture_close)
{
	const pid_t peer = start_peer(be_plain_client);

	fixture_reach(LISTENING);
	ck_assert_int_eq(write(port_pipe[1], &listener_address, sizeof(listener_address)),
			 sizeof(listener_address));
	COMPLETES(IND2Listener_GetConnectionRequest(listener, (IUnknown *)server.connector,
						    &server.ov),
		  &server.ov, ND_SUCCESS);
	expect_plain_offer(&server);
	COMPLETES(IND2Connector_Accept(server.connector, (IUnknown *)server.qp, 9, 9, "nd", 3,
				       &server.ov),
		  &server.ov, ND_SUCCESS);
	trade_with(&server, peer);
}

TEST_WITH(a_plain_server_is_reached, "CM-7 CM-22 CM-40 CM-42", ON_VERBS, 1, NULL, fixture_close)
{
	const pid_t peer = start_peer(be_plain_server);
	union address to;

	ck_assert_int_eq(read(port_pipe[0], &to, sizeof(to)), sizeof(to));
	OK(IND2Connector_Bind(client.connector, &client.address.any, sizeof(client.address)));
	COMPLETES(IND2Connector_Connect(client.connector, (IUnknown *)client.qp, &to.any,
					sizeof(to), 4, 5, "nd", 3, &client.ov),
		  &client.ov, ND_SUCCESS);
	expect_plain_offer(&client);
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
	trade_with(&client, peer);
}
