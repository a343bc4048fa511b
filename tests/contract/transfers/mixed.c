/* Every pairing of the three APIs, as client and server. */
#include "support/v1_node.h"
#include "support/wv_node.h"

#define SIZE 5000
#define OPEN_PART 8192
#define MAILBOX 16384

enum operation {
	RECEIVE,
	SEND,
	READ,
	WRITE
};

/* In each call, `serves` picks the server's node. Memory is named by a v1 descriptor. */
struct operations {
	const struct node_ops *node;
	ND_MW_DESCRIPTOR (*expose)(bool serves);
	void (*post)(bool serves, enum operation operation, size_t offset, uint32_t size,
		     const ND_MW_DESCRIPTOR *remote);
	void (*await)(bool serves, enum operation operation);
	void (*disconnect)(bool serves);
};

static struct node *node_of(bool serves)
{
	return serves ? &server : &client;
}

/* ND v1 */

static ND_MW_DESCRIPTOR expose_v1(bool serves)
{
	return v1_expose(node_of(serves), OPEN_PART, SIZE);
}

static void post_v1(bool serves, enum operation operation, size_t offset, uint32_t size,
		    const ND_MW_DESCRIPTOR *remote)
{
	struct node *node = node_of(serves);
	ND_RESULT *result = v1_result(node, (int)operation);
	const ND_SGE sge = v1_sge(node, offset, size);

	if (operation == READ)
		OK(INDEndpoint_Read(node->v1.endpoint, result, &sge, 1, remote, 0, 0));
	else if (operation == WRITE)
		OK(INDEndpoint_Write(node->v1.endpoint, result, &sge, 1, remote, 0, 0));
	else
		OK((operation == SEND ? v1_send : v1_receive)(node, (int)operation, offset, size));
}

static void await_v1(bool serves, enum operation operation)
{
	V1_RESULT(node_of(serves), (int)operation, ND_SUCCESS);
}

static void disconnect_v1(bool serves)
{
	ck_assert(SUCCEEDED(v1_disconnect(node_of(serves))));
}

/* ND v2 */

static IND2MemoryWindow *v2_windows[2];

static ND_MW_DESCRIPTOR expose_v2(bool serves)
{
	const struct node *node = node_of(serves);
	IND2MemoryWindow **window = &v2_windows[serves];

	OK(IND2Adapter_CreateMemoryWindow(node->adapter, &IID_IND2MemoryWindow, (void **)window));
	OK(IND2QueuePair_Bind(node->qp, NULL, (IUnknown *)node->region, (IUnknown *)*window,
			      node->buffer + OPEN_PART, SIZE,
			      ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE |
				      ND_OP_FLAG_SILENT_SUCCESS));
	return (ND_MW_DESCRIPTOR){ htobe64((uintptr_t)node->buffer + OPEN_PART), htobe64(SIZE),
				   IND2MemoryWindow_GetRemoteToken(*window) };
}

static void post_v2(bool serves, enum operation operation, size_t offset, uint32_t size,
		    const ND_MW_DESCRIPTOR *remote)
{
	const struct node *node = node_of(serves);
	const ND2_SGE sge = node_sge(node, offset, size);

	if (operation == RECEIVE)
		OK(node_receive(node, 0, offset, size));
	else if (operation == SEND)
		OK(node_send(node, 0, offset, size, 0));
	else
		OK((operation == READ ? node->qp->lpVtbl->Read : node->qp->lpVtbl->Write)(
			node->qp, NULL, &sge, 1, be64toh(remote->Base), remote->Token, 0));
}

static void await_v2(bool serves, enum operation operation)
{
	static const ND2_REQUEST_TYPE types[] = { Nd2RequestTypeReceive, Nd2RequestTypeSend,
						  Nd2RequestTypeRead, Nd2RequestTypeWrite };

	expect_result(HERE, node_of(serves), types[operation], 0, ND_SUCCESS);
}

static void disconnect_v2(bool serves)
{
	PENDS(node_disconnect(node_of(serves)));
}

/* WinVerbs */

static ND_MW_DESCRIPTOR expose_wv(bool serves)
{
	return (ND_MW_DESCRIPTOR){ wv_remote(node_of(serves), OPEN_PART), htobe64(SIZE),
				   node_of(serves)->wv.keys.Rkey };
}

static const WV_OPCODE wv_opcodes[] = { WvReceive, WvSend, WvRdmaRead, WvRdmaWrite };

static void post_wv(bool serves, enum operation operation, size_t offset, uint32_t size,
		    const ND_MW_DESCRIPTOR *remote)
{
	WV_SGE sge = wv_sge(node_of(serves), offset, size);
	WV_SEND_REQUEST request = {
		.pSgl = &sge, .nSge = 1, .Opcode = wv_opcodes[operation], .Flags = WV_SEND_SIGNALED
	};

	if (remote) {
		request.Wr.Rdma.RemoteAddress = remote->Base;
		request.Wr.Rdma.Rkey = remote->Token;
	}
	OK(operation == RECEIVE
		   ? wv_receive(node_of(serves), 0, offset, size)
		   : IWVConnectQueuePair_PostSend(node_of(serves)->wv.qp, &request, NULL));
}

static void await_wv(bool serves, enum operation operation)
{
	WV_RESULT(node_of(serves), wv_opcodes[operation], 0, WvWcSuccess);
}

static void disconnect_wv(bool serves)
{
	const HRESULT status = wv_disconnect(node_of(serves));

	ck_assert(status == WV_SUCCESS || status == WV_IO_PENDING);
}

enum {
	V1,
	V2,
	WINVERBS,
	APIS
};

static const struct operations operations_of[APIS] = {
	{ &v1_ops, expose_v1, post_v1, await_v1, disconnect_v1 },
	{ &v2_ops, expose_v2, post_v2, await_v2, disconnect_v2 },
	{ &wv_ops, expose_wv, post_wv, await_wv, disconnect_wv },
};

static const struct operations *sides[2];

static void connect_sides(int client_api, int server_api)
{
	sides[false] = &operations_of[client_api];
	sides[true] = &operations_of[server_api];
	listener_address = suite_address(AF_INET, true);
	node_open_as(sides[false]->node, &client, suite_address(AF_INET, false));
	node_open_as(sides[true]->node, &server, listener_address);
	fixture_reach(CONNECTED);
}

static void close_sides(void)
{
	RELEASE(v2_windows[0]);
	RELEASE(v2_windows[1]);
	fixture_close();
}

static void run_to_end(bool serves, enum operation operation, size_t offset, uint32_t size,
		       const ND_MW_DESCRIPTOR *remote)
{
	sides[serves]->post(serves, operation, offset, size, remote);
	sides[serves]->await(serves, operation);
}

/* The descriptor goes over the connection, as it would between real programs. */
static ND_MW_DESCRIPTOR learn_of_memory(bool owner)
{
	ND_MW_DESCRIPTOR descriptor = sides[owner]->expose(owner);

	memcpy(node_of(owner)->buffer + MAILBOX, &descriptor, sizeof(descriptor));
	sides[!owner]->post(!owner, RECEIVE, MAILBOX, sizeof(descriptor), NULL);
	run_to_end(owner, SEND, MAILBOX, sizeof(descriptor), NULL);
	sides[!owner]->await(!owner, RECEIVE);
	memcpy(&descriptor, node_of(!owner)->buffer + MAILBOX, sizeof(descriptor));
	return descriptor;
}

static const struct fixture fixture = { library_start, close_sides };

TEST(each_pair_sends_reads_and_writes_both_ways, "DT-16 DT-45 WV-19", &fixture, .runs = APIS * APIS)
{
	connect_sides(run / APIS, run % APIS);
	for (int turn = 0; turn < 2; turn++) {
		const bool owner = turn;
		const ND_MW_DESCRIPTOR remote = learn_of_memory(owner);
		uint8_t *theirs = node_of(owner)->buffer + OPEN_PART;
		uint8_t *own = node_of(!owner)->buffer;

		fill_pattern(theirs, SIZE, 1);
		run_to_end(!owner, READ, 0, SIZE, &remote);
		ck_assert(has_pattern(own, SIZE, 1));

		fill_pattern(own, SIZE, 2);
		run_to_end(!owner, WRITE, 0, SIZE, &remote);
		sides[owner]->post(owner, RECEIVE, 0, SIZE, NULL);
		run_to_end(!owner, SEND, 0, SIZE, NULL);
		sides[owner]->await(owner, RECEIVE);
		ck_assert(has_pattern(theirs, SIZE, 2));
		ck_assert(has_pattern(node_of(owner)->buffer, SIZE, 2));
	}
	for (int serves = 0; serves < 2; serves++)
		sides[serves]->disconnect(serves);
	for (int serves = 0; serves < 2; serves++)
		AWAIT(&node_of(serves)->ov, ND_SUCCESS);
}

TEST(v1_invalidates_a_window_of_v2, "DT-47", &fixture, .place = ANYWHERE | NEEDS_WINDOWS)
{
	connect_sides(V1, V2);

	const ND_MW_DESCRIPTOR remote = learn_of_memory(true);
	post_v2(true, RECEIVE, 0, 8, NULL);
	OK(INDEndpoint_SendAndInvalidate(client.v1.endpoint, v1_result(&client, SEND), NULL, 0,
					 &remote, 0));
	await_v1(false, SEND);
	await_v2(true, RECEIVE);
	NO_RESULT(&server);
	COMPLETES(IND2MemoryRegion_Deregister(server.region, &server.ov), &server.ov, ND_SUCCESS);
}

TEST(nd_takes_immediate_data_as_a_plain_message, "DT-15 WV-19", &fixture, .place = NOT_ON_RNIC)
{
	connect_sides(WINVERBS, V2);

	WV_SGE sge = wv_sge(&client, 0, 8);
	post_v2(true, RECEIVE, 0, 8, NULL);
	OK(IWVConnectQueuePair_Send(client.wv.qp, 0, &sge, 1, WV_SEND_IMMEDIATE, 1));
	ck_assert_uint_eq(RECEIVED(&server, 0, ND_SUCCESS), 8);

	/* A Write puts nothing into the receive that it uses up. */
	const ND_MW_DESCRIPTOR remote = learn_of_memory(true);
	sge.Length = 100;
	post_v2(true, RECEIVE, 0, 8, NULL);
	OK(IWVConnectQueuePair_Write(client.wv.qp, 0, &sge, 1, WV_SEND_IMMEDIATE, 1, remote.Base,
				     remote.Token));
	ck_assert_uint_eq(RECEIVED(&server, 0, ND_SUCCESS), 0);
}
