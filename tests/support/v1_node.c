#include "v1_node.h"

#define GUARD UINT64_C(0x6775617264656421)
#define EXCHANGE_OFFSET (NODE_BUFFER_SIZE - 1024)
#define EXCHANGE_SIZE 300
#define OWN_REQUEST (V1_REQUESTS - 2)

/* What MS-MPI passes. */
#define PROTOCOL 123

struct v1_node v1_client;
struct v1_node v1_server;
INDListen *v1_listener;

static enum stage reached;

HRESULT v1_outcome(HRESULT returned, const OVERLAPPED *overlapped)
{
	return returned == ND_PENDING ? await_status(overlapped) : returned;
}

void v1_replace_endpoint(struct v1_node *node, SIZE_T inbound_reads, SIZE_T outbound_reads)
{
	RELEASE(node->endpoint);
	OK(INDConnector_CreateEndpoint(node->connector, node->cq, node->cq, NODE_DEPTH, NODE_DEPTH,
				       NODE_SGES, NODE_SGES, inbound_reads, outbound_reads,
				       &node->inline_size, &node->endpoint));
}

static void renew(struct v1_node *node)
{
	RELEASE(node->connector);
	RELEASE(node->cq);
	OK(INDAdapter_CreateCompletionQueue(node->adapter, (SIZE_T)4 * NODE_DEPTH, &node->cq));
	OK(INDAdapter_CreateConnector(node->adapter, &node->connector));
	v1_replace_endpoint(node, NODE_READS, NODE_READS);
}

void v1_node_open(struct v1_node *node, union address address)
{
	SIZE_T size = sizeof(node->info);

	*node = (struct v1_node){ .address = address, .buffer = calloc(1, NODE_BUFFER_SIZE) };
	for (int i = 0; i < V1_REQUESTS; i++)
		node->requests[i].guard = GUARD;
	OK(NdOpenV1Adapter(&address.any, sizeof(address), &node->adapter));
	OK(INDAdapter_Query(node->adapter, ND_VERSION_1, &node->info, &size));
	OK(INDAdapter_RegisterMemory(node->adapter, node->buffer, NODE_BUFFER_SIZE, &node->ov,
				     &node->memory));
	OK(INDAdapter_CreateMemoryWindow(node->adapter, v1_result(node, V1_INVALIDATION),
					 &node->window));
	renew(node);
}

/* It leaves the registration to the adapter (OB-7). */
void v1_node_close(struct v1_node *node)
{
	RELEASE(node->adapter);
	RELEASE(node->cq);
	RELEASE(node->endpoint);
	RELEASE(node->connector);
	RELEASE(node->window);
	free(node->buffer);
	*node = (struct v1_node){ 0 };
}

void v1_fixture_open(void)
{
	library_start();
	v1_node_open(&v1_client, suite_address(AF_INET, false));
	v1_node_open(&v1_server, suite_address(AF_INET, true));
	listener_address = v1_server.address;
	reached = UNSTARTED;
}

void v1_fixture_close(void)
{
	RELEASE(v1_listener);
	v1_node_close(&v1_client);
	v1_node_close(&v1_server);
	fixture_close();
}

void v1_listen(void)
{
	OK(INDAdapter_Listen(v1_server.adapter, 0, PROTOCOL, listener_address.v4.sin_port,
			     &listener_address.v4.sin_port, &v1_listener));
}

HRESULT v1_connect(struct v1_node *node, const union address *to, USHORT local_port)
{
	return INDConnector_Connect(node->connector, node->endpoint, &to->any, sizeof(*to),
				    PROTOCOL, local_port, "client", sizeof("client"), &node->ov);
}

HRESULT v1_get_request(struct v1_node *node)
{
	return INDListen_GetConnectionRequest(v1_listener, node->connector, &node->ov);
}

HRESULT v1_accept(struct v1_node *node)
{
	return INDConnector_Accept(node->connector, node->endpoint, "server", sizeof("server"),
				   &node->ov);
}

HRESULT v1_complete(struct v1_node *node)
{
	return INDConnector_CompleteConnect(node->connector, &node->ov);
}

HRESULT v1_disconnect(struct v1_node *node)
{
	return INDConnector_Disconnect(node->connector, &node->ov);
}

void v1_reach(enum stage stage)
{
	while (reached < stage) {
		reached++;
		if (reached == LISTENING) {
			v1_listen();
		} else if (reached == REQUEST_SENT) {
			/* A test may have sent its own. */
			if (status_of(&v1_client.ov) != ND_PENDING)
				PENDS(v1_connect(&v1_client, &listener_address, 0));
		} else if (reached == REQUEST_HELD) {
			V1_ENDS(v1_get_request(&v1_server), &v1_server.ov, ND_SUCCESS);
		} else if (reached == REPLY_HELD) {
			PENDS(v1_accept(&v1_server));
			AWAIT(&v1_client.ov, ND_SUCCESS);
		} else {
			OK(v1_complete(&v1_client));
			AWAIT(&v1_server.ov, ND_SUCCESS);
		}
	}
}

void v1_retry(enum stage stage)
{
	renew(&v1_server);
	reached = v1_listener ? LISTENING : UNSTARTED;
	v1_reach(stage);
}

void v1_exchange(void)
{
	static uint32_t seed;

	for (int turn = 0; turn < 2; turn++) {
		struct v1_node *from = turn ? &v1_server : &v1_client;
		struct v1_node *to = turn ? &v1_client : &v1_server;

		fill_pattern(from->buffer + EXCHANGE_OFFSET, EXCHANGE_SIZE, ++seed);
		OK(v1_receive(to, OWN_REQUEST, EXCHANGE_OFFSET, EXCHANGE_SIZE));
		OK(v1_send(from, OWN_REQUEST, EXCHANGE_OFFSET, EXCHANGE_SIZE));
		ck_assert_uint_eq(V1_RESULT(to, OWN_REQUEST, ND_SUCCESS), EXCHANGE_SIZE);
		ck_assert_uint_eq(V1_RESULT(from, OWN_REQUEST, ND_SUCCESS), EXCHANGE_SIZE);
		ck_assert(has_pattern(to->buffer + EXCHANGE_OFFSET, EXCHANGE_SIZE, seed));
	}
}

ND_RESULT *v1_result(struct v1_node *node, int request)
{
	return &node->requests[request].result;
}

ND_SGE v1_sge(const struct v1_node *node, size_t offset, SIZE_T size)
{
	return (ND_SGE){ node->buffer + offset, size, node->memory };
}

HRESULT v1_receive(struct v1_node *node, int request, size_t offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(node, offset, size);

	return INDEndpoint_Receive(node->endpoint, v1_result(node, request), &sge, 1);
}

HRESULT v1_send(struct v1_node *node, int request, size_t offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(node, offset, size);

	return INDEndpoint_Send(node->endpoint, v1_result(node, request), &sge, 1, 0);
}

ND_MW_DESCRIPTOR v1_expose(struct v1_node *node, size_t offset, SIZE_T size)
{
	ND_MW_DESCRIPTOR descriptor;

	OK(INDEndpoint_Bind(node->endpoint, v1_result(node, OWN_REQUEST), node->memory,
			    node->window, node->buffer + offset, size,
			    ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE, &descriptor));
	ck_assert_uint_eq(V1_RESULT(node, OWN_REQUEST, ND_SUCCESS), 0);
	return descriptor;
}

SIZE_T v1_expect_result(const char *file, int line, struct v1_node *node, int request,
			HRESULT status)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	ND_RESULT *result;

	for (; !INDCompletionQueue_GetResults(node->cq, &result, 1); nap())
		expect_in_time(file, line, "a result", until);
	if (result != v1_result(node, request) || node->requests[request].guard != GUARD)
		_ck_assert_failed(
			file, line, "", "the result is of request %td, with status 0x%08X",
			(struct v1_request *)result - node->requests, (unsigned int)result->Status);
	expect_status(file, line, "the result", result->Status, status);
	return result->BytesTransferred;
}
