#include "v1_node.h"

#define GUARD UINT64_C(0x6775617264656421)
#define OWN_REQUEST (V1_REQUESTS - 2)

/* What MS-MPI passes. */
#define PROTOCOL 123

HRESULT v1_outcome(HRESULT returned, const OVERLAPPED *overlapped)
{
	return returned == ND_PENDING ? await_status(overlapped) : returned;
}

void v1_replace_endpoint(struct node *node, SIZE_T inbound_reads, SIZE_T outbound_reads)
{
	RELEASE(node->v1.endpoint);
	OK(INDConnector_CreateEndpoint(node->v1.connector, node->v1.cq, node->v1.cq, NODE_DEPTH,
				       NODE_DEPTH, NODE_SGES, NODE_SGES, inbound_reads,
				       outbound_reads, &node->v1.inline_size, &node->v1.endpoint));
}

static void renew(struct node *node)
{
	RELEASE(node->v1.connector);
	RELEASE(node->v1.cq);
	OK(INDAdapter_CreateCompletionQueue(node->v1.adapter, (SIZE_T)4 * NODE_DEPTH,
					    &node->v1.cq));
	OK(INDAdapter_CreateConnector(node->v1.adapter, &node->v1.connector));
	v1_replace_endpoint(node, NODE_READS, NODE_READS);
}

static void open_node(struct node *node)
{
	SIZE_T size = sizeof(node->v1.info);

	for (int i = 0; i < V1_REQUESTS; i++)
		node->v1.requests[i].guard = GUARD;
	OK(NdOpenV1Adapter(&node->address.any, sizeof(node->address), &node->v1.adapter));
	OK(INDAdapter_Query(node->v1.adapter, ND_VERSION_1, &node->v1.info, &size));
	OK(INDAdapter_RegisterMemory(node->v1.adapter, node->buffer, NODE_BUFFER_SIZE, &node->ov,
				     &node->v1.memory));
	OK(INDAdapter_CreateMemoryWindow(node->v1.adapter, v1_result(node, V1_INVALIDATION),
					 &node->v1.window));
	renew(node);
}

void v1_listen(void)
{
	OK(INDAdapter_Listen(server.v1.adapter, 0, PROTOCOL, listener_address.v4.sin_port,
			     &listener_address.v4.sin_port, &v1_listener));
}

HRESULT v1_connect(struct node *node, const union address *to, USHORT local_port)
{
	return INDConnector_Connect(node->v1.connector, node->v1.endpoint, &to->any, sizeof(*to),
				    PROTOCOL, local_port, "client", sizeof("client"), &node->ov);
}

HRESULT v1_get_request(struct node *node)
{
	return INDListen_GetConnectionRequest(v1_listener, node->v1.connector, &node->ov);
}

HRESULT v1_accept(struct node *node)
{
	return INDConnector_Accept(node->v1.connector, node->v1.endpoint, "server",
				   sizeof("server"), &node->ov);
}

HRESULT v1_complete(struct node *node)
{
	return INDConnector_CompleteConnect(node->v1.connector, &node->ov);
}

HRESULT v1_disconnect(struct node *node)
{
	return INDConnector_Disconnect(node->v1.connector, &node->ov);
}

static void send_request(void)
{
	PENDS(v1_connect(&client, &listener_address, 0));
}

static void take_request(struct node *node)
{
	V1_ENDS(v1_get_request(node), &node->ov, ND_SUCCESS);
}

static void send_reply(void)
{
	PENDS(v1_accept(&server));
}

static void send_ready(void)
{
	OK(v1_complete(&client));
}

static void pass_message(struct node *from, struct node *to)
{
	OK(v1_receive(to, OWN_REQUEST, EXCHANGE_OFFSET, EXCHANGE_SIZE));
	OK(v1_send(from, OWN_REQUEST, EXCHANGE_OFFSET, EXCHANGE_SIZE));
	ck_assert_uint_eq(V1_RESULT(to, OWN_REQUEST, ND_SUCCESS), EXCHANGE_SIZE);
	ck_assert_uint_eq(V1_RESULT(from, OWN_REQUEST, ND_SUCCESS), EXCHANGE_SIZE);
}

const struct node_ops v1_ops = { open_node,    renew,	   v1_listen,  send_request,
				 take_request, send_reply, send_ready, pass_message };

ND_RESULT *v1_result(struct node *node, int request)
{
	return &node->v1.requests[request].result;
}

ND_SGE v1_sge(const struct node *node, size_t offset, SIZE_T size)
{
	return (ND_SGE){ node->buffer + offset, size, node->v1.memory };
}

HRESULT v1_receive(struct node *node, int request, size_t offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(node, offset, size);

	return INDEndpoint_Receive(node->v1.endpoint, v1_result(node, request), &sge, 1);
}

HRESULT v1_send(struct node *node, int request, size_t offset, SIZE_T size)
{
	const ND_SGE sge = v1_sge(node, offset, size);

	return INDEndpoint_Send(node->v1.endpoint, v1_result(node, request), &sge, 1, 0);
}

ND_MW_DESCRIPTOR v1_expose(struct node *node, size_t offset, SIZE_T size)
{
	ND_MW_DESCRIPTOR descriptor;

	OK(INDEndpoint_Bind(node->v1.endpoint, v1_result(node, OWN_REQUEST), node->v1.memory,
			    node->v1.window, node->buffer + offset, size,
			    ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE, &descriptor));
	ck_assert_uint_eq(V1_RESULT(node, OWN_REQUEST, ND_SUCCESS), 0);
	return descriptor;
}

SIZE_T v1_expect_result(const char *file, int line, struct node *node, int request, HRESULT status)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	ND_RESULT *result;

	for (; !INDCompletionQueue_GetResults(node->v1.cq, &result, 1); nap())
		expect_in_time(file, line, "a result", until);
	if (result != v1_result(node, request) || node->v1.requests[request].guard != GUARD)
		_ck_assert_failed(file, line, "",
				  "the result is of request %td, with status 0x%08X",
				  (struct v1_request *)result - node->v1.requests,
				  (unsigned int)result->Status);
	expect_status(file, line, "the result", result->Status, status);
	return result->BytesTransferred;
}
