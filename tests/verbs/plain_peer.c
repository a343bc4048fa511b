/* A peer that uses librdmacm alone, as any verbs program would. */
#include "support/node.h"

#include <errno.h>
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
	struct ibv_qp_init_attr attr = { .cap = { 2, 2, 1, 1, 0 }, .sq_sig_all = 1 };
	struct rdma_cm_id *id;

	ck_assert_int_eq(rdma_create_ep(&id, &place, NULL, &attr), 0);
	return id;
}

/*
 * Connects or accepts, sends one message back with each byte inverted, and closes when it is told
 * to. siw fails a Send that has arrived if its peer closes before the driver has completed it.
 */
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
	ck_assert_int_eq(read(port_pipe[0], data, 1), 1);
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

	/* rdma_cm picks a port with no regard to TCP's, which an iWARP device needs too. */
	REPEAT_UNTIL(!rdma_listen(port, 1)) {
		ck_assert_int_eq(errno, EADDRINUSE);
		rdma_destroy_ep(port);
		port = make_endpoint(&at, NULL);
	}
	at.v4.sin_port = rdma_get_src_port(port);
	ck_assert_int_eq(write(port_pipe[1], &at, sizeof(at)), sizeof(at));
	ck_assert_int_eq(rdma_get_request(port, &id), 0);

	const struct rdma_conn_param *request = &id->event->param.conn;
	ck_assert_str_eq(request->private_data, "nd");
	ck_assert(transport.hides_request_limits ||
		  (request->responder_resources == 5 && request->initiator_depth == 4));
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

static void take_peers_request(void)
{
	fixture_reach(LISTENING);
	ck_assert_int_eq(write(port_pipe[1], &listener_address, sizeof(listener_address)),
			 sizeof(listener_address));
	node_take_request(&server);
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
	if (transport.hides_request_limits && node == &server) {
		ck_assert_uint_eq(inbound, node->info.MaxInboundReadLimit);
		ck_assert_uint_eq(outbound, node->info.MaxOutboundReadLimit);
		return;
	}
	ck_assert_uint_eq(inbound, transport.hides_request_limits ? 4 : 3);
	/* siw grants all the Reads that a requester asks to make. */
	ck_assert_uint_eq(outbound, transport.grants_asked_reads && node == &client ? 5 : 2);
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
	ck_assert_int_eq(write(port_pipe[1], "", 1), 1);
	COMPLETES(IND2Connector_NotifyDisconnect(node->connector, &node->ov), &node->ov,
		  ND_SUCCESS);
	expect_clean_exit(peer);
}

TEST(a_plain_client_is_served, "CM-15 CM-22 CM-40 CM-42", &unstarted_fixture, .place = ON_VERBS)
{
	const pid_t peer = start_peer(be_plain_client);

	take_peers_request();
	expect_plain_offer(&server);
	COMPLETES(IND2Connector_Accept(server.connector, (IUnknown *)server.qp, 9, 9, "nd", 3,
				       &server.ov),
		  &server.ov, ND_SUCCESS);
	trade_with(&server, peer);
}

TEST(a_plain_server_is_reached, "CM-7 CM-22 CM-40 CM-42", &unstarted_fixture, .place = ON_VERBS)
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

/* As ND programs send it: the token in network order, the address in host order. */
struct grant {
	uint64_t address;
	uint32_t token;
};

static void complete_one(struct rdma_cm_id *id, int posted)
{
	struct ibv_wc done;

	ck_assert(!posted && rdma_get_send_comp(id, &done) == 1 && !done.status);
}

/* Inverts the bytes of the window that the reply grants, and offers its own with the request. */
static void be_plain_reader_and_writer(void)
{
	static uint8_t offered[SIZE];
	static uint8_t copy[SIZE];
	union address from = suite_address(AF_INET, false);
	struct rdma_conn_param param = make_param("");
	struct grant grant;
	struct ibv_wc done;
	union address to;

	ck_assert_int_eq(read(port_pipe[0], &to, sizeof(to)), sizeof(to));

	struct rdma_cm_id *id = make_endpoint(&from, &to);
	const struct ibv_mr *open = ibv_reg_mr(id->pd, offered, SIZE,
					       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
						       IBV_ACCESS_REMOTE_WRITE);
	const struct grant own = { (uintptr_t)offered, htonl(open->rkey) };
	/* To an iWARP card a Read's response is a Write. */
	struct ibv_mr *mr = rdma_reg_write(id, copy, SIZE);

	param.private_data = &own;
	param.private_data_len = sizeof(own);
	ck_assert(!rdma_post_recv(id, NULL, copy, SIZE, mr) && !rdma_connect(id, &param));
	ck_assert(rdma_get_recv_comp(id, &done) == 1 && !done.status);
	ck_assert(has_pattern(offered, SIZE, 2));
	memcpy(&grant, copy, sizeof(grant));

	complete_one(
		id, rdma_post_read(id, NULL, copy, SIZE, mr, 0, grant.address, ntohl(grant.token)));
	for (int i = 0; i < SIZE; i++)
		copy[i] ^= 0xFF;
	complete_one(id, rdma_post_write(id, NULL, copy, SIZE, mr, 0, grant.address,
					 ntohl(grant.token)));
	ck_assert_int_eq(rdma_disconnect(id), 0);
}

TEST(tokens_are_in_network_order_both_ways, "DT-16", &unstarted_fixture,
     .place = ON_VERBS | NEEDS_INLINE, .runs = 2)
{
	const pid_t peer = start_peer(be_plain_reader_and_writer);
	const ND2_SGE written = node_sge(&server, SIZE, SIZE);
	const ND2_SGE read_back = node_sge(&server, 2 * (size_t)SIZE, SIZE);
	IND2MemoryRegion *region =
		make_region(&server, server.buffer, SIZE,
			    ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE);
	IND2MemoryWindow *window;
	struct grant grant;
	ULONG size = sizeof(grant);

	take_peers_request();
	EXPECT(IND2Connector_GetPrivateData(server.connector, &grant, &size), ND_BUFFER_OVERFLOW);
	COMPLETES(node_accept(&server, NULL, 0), &server.ov, ND_SUCCESS);
	fill_pattern(server.buffer, SIZE, 1);
	fill_pattern(server.buffer + SIZE, SIZE, 2);
	OK(IND2QueuePair_Write(server.qp, NULL, &written, 1, grant.address, grant.token,
			       ND_OP_FLAG_SILENT_SUCCESS));
	OK(IND2QueuePair_Read(server.qp, NULL, &read_back, 1, grant.address, grant.token, 0));
	expect_result(HERE, &server, Nd2RequestTypeRead, 0, ND_SUCCESS);
	ck_assert(has_pattern(read_back.Buffer, SIZE, 2));

	OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IND2MemoryWindow, (void **)&window));
	OK(IND2QueuePair_Bind(
		server.qp, NULL, (IUnknown *)server.region, (IUnknown *)window, server.buffer, SIZE,
		ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE | ND_OP_FLAG_SILENT_SUCCESS));
	grant = (struct grant){ (uintptr_t)server.buffer,
				run ? IND2MemoryWindow_GetRemoteToken(window)
				    : IND2MemoryRegion_GetRemoteToken(region) };
	OK(IND2QueuePair_Send(server.qp, NULL, &(ND2_SGE){ &grant, sizeof(grant), 0 }, 1,
			      ND_OP_FLAG_INLINE));
	expect_clean_exit(peer);
	for (int i = 0; i < SIZE; i++)
		server.buffer[i] ^= 0xFF;
	ck_assert(has_pattern(server.buffer, SIZE, 1));
	RELEASE(window);
	RELEASE(region);
}
