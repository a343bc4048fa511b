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
struct api {
	void (*open)(bool serves, union address address);
	void (*listen)(void);
	void (*connect)(void);
	void (*accept)(void);
	void (*complete)(void);
	OVERLAPPED *(*overlapped)(bool serves);
	uint8_t *(*buffer)(bool serves);
	ND_MW_DESCRIPTOR (*expose)(bool serves);
	void (*post)(bool serves, enum operation operation, size_t offset, uint32_t size,
		     const ND_MW_DESCRIPTOR *remote);
	void (*await)(bool serves, enum operation operation);
	void (*disconnect)(bool serves);
};

/* ND v1 */

static struct v1_node *v1_node(bool serves)
{
	return serves ? &v1_server : &v1_client;
}

static void open_v1(bool serves, union address address)
{
	v1_node_open(v1_node(serves), address);
}

static void connect_v1(void)
{
	PENDS(v1_connect(&v1_client, &listener_address, 0));
}

static void accept_v1(void)
{
	V1_ENDS(v1_get_request(&v1_server), &v1_server.ov, ND_SUCCESS);
	PENDS(v1_accept(&v1_server));
}

static void complete_v1(void)
{
	OK(v1_complete(&v1_client));
}

static OVERLAPPED *overlapped_v1(bool serves)
{
	return &v1_node(serves)->ov;
}

static uint8_t *buffer_v1(bool serves)
{
	return v1_node(serves)->buffer;
}

static ND_MW_DESCRIPTOR expose_v1(bool serves)
{
	return v1_expose(v1_node(serves), OPEN_PART, SIZE);
}

static void post_v1(bool serves, enum operation operation, size_t offset, uint32_t size,
		    const ND_MW_DESCRIPTOR *remote)
{
	struct v1_node *node = v1_node(serves);
	ND_RESULT *result = v1_result(node, (int)operation);
	const ND_SGE sge = v1_sge(node, offset, size);

	if (operation == READ)
		OK(INDEndpoint_Read(node->endpoint, result, &sge, 1, remote, 0, 0));
	else if (operation == WRITE)
		OK(INDEndpoint_Write(node->endpoint, result, &sge, 1, remote, 0, 0));
	else
		OK((operation == SEND ? v1_send : v1_receive)(node, (int)operation, offset, size));
}

static void await_v1(bool serves, enum operation operation)
{
	V1_RESULT(v1_node(serves), (int)operation, ND_SUCCESS);
}

static void disconnect_v1(bool serves)
{
	ck_assert(SUCCEEDED(v1_disconnect(v1_node(serves))));
}

/* ND v2 */

static IND2MemoryWindow *v2_windows[2];

static struct node *v2_node(bool serves)
{
	return serves ? &server : &client;
}

static void open_v2(bool serves, union address address)
{
	node_open(v2_node(serves), address);
}

static void listen_v2(void)
{
	fixture_reach(LISTENING);
}

static void connect_v2(void)
{
	PENDS(node_connect(&client, &listener_address, NULL, 0));
}

static void accept_v2(void)
{
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
}

static void complete_v2(void)
{
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
}

static OVERLAPPED *overlapped_v2(bool serves)
{
	return &v2_node(serves)->ov;
}

static uint8_t *buffer_v2(bool serves)
{
	return v2_node(serves)->buffer;
}

static ND_MW_DESCRIPTOR expose_v2(bool serves)
{
	const struct node *node = v2_node(serves);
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
	const struct node *node = v2_node(serves);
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

	expect_result(HERE, v2_node(serves), types[operation], 0, ND_SUCCESS);
}

static void disconnect_v2(bool serves)
{
	PENDS(node_disconnect(v2_node(serves)));
}

/* WinVerbs */

static struct wv_node *wv_node(bool serves)
{
	return serves ? &wv_server : &wv_client;
}

static void open_wv(bool serves, union address address)
{
	wv_node_open(wv_node(serves), address);
}

static void connect_wv(void)
{
	WV_PENDS(wv_connect(&wv_client, &listener_address));
}

static void accept_wv(void)
{
	WV_ENDS(wv_get_request(&wv_server), &wv_server.ov, WV_SUCCESS);
	WV_PENDS(wv_accept(&wv_server));
}

static void complete_wv(void)
{
	OK(wv_accept(&wv_client));
}

static OVERLAPPED *overlapped_wv(bool serves)
{
	return &wv_node(serves)->ov;
}

static uint8_t *buffer_wv(bool serves)
{
	return wv_node(serves)->buffer;
}

static ND_MW_DESCRIPTOR expose_wv(bool serves)
{
	return (ND_MW_DESCRIPTOR){ wv_remote(wv_node(serves), OPEN_PART), htobe64(SIZE),
				   wv_node(serves)->keys.Rkey };
}

static const WV_OPCODE wv_opcodes[] = { WvReceive, WvSend, WvRdmaRead, WvRdmaWrite };

static void post_wv(bool serves, enum operation operation, size_t offset, uint32_t size,
		    const ND_MW_DESCRIPTOR *remote)
{
	WV_SGE sge = wv_sge(wv_node(serves), offset, size);
	WV_SEND_REQUEST request = {
		.pSgl = &sge, .nSge = 1, .Opcode = wv_opcodes[operation], .Flags = WV_SEND_SIGNALED
	};

	if (remote) {
		request.Wr.Rdma.RemoteAddress = remote->Base;
		request.Wr.Rdma.Rkey = remote->Token;
	}
	OK(operation == RECEIVE
		   ? wv_receive(wv_node(serves), 0, offset, size)
		   : IWVConnectQueuePair_PostSend(wv_node(serves)->qp, &request, NULL));
}

static void await_wv(bool serves, enum operation operation)
{
	WV_RESULT(wv_node(serves), wv_opcodes[operation], 0, WvWcSuccess);
}

static void disconnect_wv(bool serves)
{
	const HRESULT status = wv_disconnect(wv_node(serves));

	ck_assert(status == WV_SUCCESS || status == WV_IO_PENDING);
}

enum {
	V1,
	V2,
	WINVERBS,
	APIS
};

static const struct api apis[APIS] = {
	{ open_v1, v1_listen, connect_v1, accept_v1, complete_v1, overlapped_v1, buffer_v1,
	  expose_v1, post_v1, await_v1, disconnect_v1 },
	{ open_v2, listen_v2, connect_v2, accept_v2, complete_v2, overlapped_v2, buffer_v2,
	  expose_v2, post_v2, await_v2, disconnect_v2 },
	{ open_wv, wv_listen, connect_wv, accept_wv, complete_wv, overlapped_wv, buffer_wv,
	  expose_wv, post_wv, await_wv, disconnect_wv },
};

static const struct api *sides[2];

static void connect_sides(int client_api, int server_api)
{
	sides[false] = &apis[client_api];
	sides[true] = &apis[server_api];
	listener_address = suite_address(AF_INET, true);
	sides[false]->open(false, suite_address(AF_INET, false));
	sides[true]->open(true, listener_address);

	sides[true]->listen();
	sides[false]->connect();
	sides[true]->accept();
	AWAIT(sides[false]->overlapped(false), ND_SUCCESS);
	sides[false]->complete();
	AWAIT(sides[true]->overlapped(true), ND_SUCCESS);
}

static void close_sides(void)
{
	RELEASE(v2_windows[0]);
	RELEASE(v2_windows[1]);
	RELEASE(v1_listener);
	v1_node_close(&v1_client);
	v1_node_close(&v1_server);
	wv_fixture_close();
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

	memcpy(sides[owner]->buffer(owner) + MAILBOX, &descriptor, sizeof(descriptor));
	sides[!owner]->post(!owner, RECEIVE, MAILBOX, sizeof(descriptor), NULL);
	run_to_end(owner, SEND, MAILBOX, sizeof(descriptor), NULL);
	sides[!owner]->await(!owner, RECEIVE);
	memcpy(&descriptor, sides[!owner]->buffer(!owner) + MAILBOX, sizeof(descriptor));
	return descriptor;
}

#define MIXED_TEST(name, rules, runs) \
	TEST_WITH(name, rules, ANYWHERE, runs, library_start, close_sides)

MIXED_TEST(each_pair_sends_reads_and_writes_both_ways, "DT-16 DT-45 WV-19", APIS *APIS)
{
	connect_sides(run / APIS, run % APIS);
	for (int turn = 0; turn < 2; turn++) {
		const bool owner = turn;
		const ND_MW_DESCRIPTOR remote = learn_of_memory(owner);
		uint8_t *theirs = sides[owner]->buffer(owner) + OPEN_PART;
		uint8_t *own = sides[!owner]->buffer(!owner);

		fill_pattern(theirs, SIZE, 1);
		run_to_end(!owner, READ, 0, SIZE, &remote);
		ck_assert(has_pattern(own, SIZE, 1));

		fill_pattern(own, SIZE, 2);
		run_to_end(!owner, WRITE, 0, SIZE, &remote);
		sides[owner]->post(owner, RECEIVE, 0, SIZE, NULL);
		run_to_end(!owner, SEND, 0, SIZE, NULL);
		sides[owner]->await(owner, RECEIVE);
		ck_assert(has_pattern(theirs, SIZE, 2));
		ck_assert(has_pattern(sides[owner]->buffer(owner), SIZE, 2));
	}
	for (int serves = 0; serves < 2; serves++)
		sides[serves]->disconnect(serves);
	for (int serves = 0; serves < 2; serves++)
		AWAIT(sides[serves]->overlapped(serves), ND_SUCCESS);
}

TEST_WITH(v1_invalidates_a_window_of_v2, "DT-47", ANYWHERE | NEEDS_WINDOWS, 1, library_start,
	  close_sides)
{
	connect_sides(V1, V2);

	const ND_MW_DESCRIPTOR remote = learn_of_memory(true);
	post_v2(true, RECEIVE, 0, 8, NULL);
	OK(INDEndpoint_SendAndInvalidate(v1_client.endpoint, v1_result(&v1_client, SEND), NULL, 0,
					 &remote, 0));
	await_v1(false, SEND);
	await_v2(true, RECEIVE);
	NO_RESULT(&server);
	COMPLETES(IND2MemoryRegion_Deregister(server.region, &server.ov), &server.ov, ND_SUCCESS);
}

TEST_WITH(nd_takes_immediate_data_as_a_plain_message, "DT-15 WV-19", NOT_ON_RNIC, 1, library_start,
	  close_sides)
{
	connect_sides(WINVERBS, V2);

	WV_SGE sge = wv_sge(&wv_client, 0, 8);
	post_v2(true, RECEIVE, 0, 8, NULL);
	OK(IWVConnectQueuePair_Send(wv_client.qp, 0, &sge, 1, WV_SEND_IMMEDIATE, 1));
	ck_assert_uint_eq(RECEIVED(&server, 0, ND_SUCCESS), 8);

	/* A Write puts nothing into the receive that it uses up. */
	const ND_MW_DESCRIPTOR remote = learn_of_memory(true);
	sge.Length = 100;
	post_v2(true, RECEIVE, 0, 8, NULL);
	OK(IWVConnectQueuePair_Write(wv_client.qp, 0, &sge, 1, WV_SEND_IMMEDIATE, 1, remote.Base,
				     remote.Token));
	ck_assert_uint_eq(RECEIVED(&server, 0, ND_SUCCESS), 0);
}
