#include "node.h"

#include "shm_peer.h"

#include <stdio.h>
#include <stdlib.h>

#define EXCHANGE_CONTEXT 9000

bool address_equal(const union address *a, const union address *b)
{
	if (a->any.sa_family != b->any.sa_family || a->v4.sin_port != b->v4.sin_port)
		return false;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr) &&
	       a->v6.sin6_scope_id == b->v6.sin6_scope_id;
}

IND2CompletionQueue *make_cq(const struct node *node, ULONG depth)
{
	void *cq;

	OK(IND2Adapter_CreateCompletionQueue(node->adapter, &IID_IND2CompletionQueue, node->file,
					     depth, 0, 0, &cq));
	return cq;
}

IND2QueuePair *make_qp(struct node *node, ULONG receive_depth, ULONG send_depth)
{
	void *qp;

	OK(IND2Adapter_CreateQueuePair(node->adapter, &IID_IND2QueuePair, (IUnknown *)node->cq,
				       (IUnknown *)node->cq, node, receive_depth, send_depth,
				       NODE_SGES, NODE_SGES, node_inline_size(), &qp));
	return qp;
}

IND2Connector *make_connector(const struct node *node)
{
	void *connector;

	OK(IND2Adapter_CreateConnector(node->adapter, &IID_IND2Connector, node->file, &connector));
	return connector;
}

IND2Listener *make_listener(const struct node *node)
{
	void *made;

	OK(IND2Adapter_CreateListener(node->adapter, &IID_IND2Listener, node->file, &made));
	return made;
}

IND2MemoryRegion *make_region(const struct node *node, void *buffer, size_t size, ULONG flags)
{
	IND2MemoryRegion *region;
	OVERLAPPED ov = { 0 };

	OK(IND2Adapter_CreateMemoryRegion(node->adapter, &IID_IND2MemoryRegion, node->file,
					  (void **)&region));
	if (buffer)
		COMPLETES(IND2MemoryRegion_Register(region, buffer, size, flags, &ov), &ov,
			  ND_SUCCESS);
	return region;
}

void node_resize(struct node *node, ULONG receive_depth, ULONG send_depth)
{
	RELEASE(node->qp);
	RELEASE(node->cq);
	node->cq = make_cq(node, receive_depth + send_depth);
	node->qp = make_qp(node, receive_depth, send_depth);
}

void node_renew(struct node *node)
{
	RELEASE(node->connector);
	node->connector = make_connector(node);
	node->is_bound = false;
	node_resize(node, NODE_DEPTH, NODE_DEPTH);
}

static void open_node(struct node *node)
{
	ULONG size = sizeof(node->info);

	node->info.InfoVersion = ND_VERSION_2;
	OK(NdOpenAdapter(&IID_IND2Adapter, &node->address.any, sizeof(node->address),
			 (void **)&node->adapter));
	OK(IND2Adapter_Query(node->adapter, &node->info, &size));
	OK(IND2Adapter_CreateOverlappedFile(node->adapter, &node->file));
	node->region =
		make_region(node, node->buffer, NODE_BUFFER_SIZE, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	node->token = IND2MemoryRegion_GetLocalToken(node->region);
	node_renew(node);
}

HRESULT node_connect(struct node *node, const union address *to, const void *data, ULONG size)
{
	if (!node->is_bound)
		OK(IND2Connector_Bind(node->connector, &node->address.any, sizeof(node->address)));
	node->is_bound = true;
	return IND2Connector_Connect(node->connector, (IUnknown *)node->qp, &to->any, sizeof(*to),
				     NODE_READS, NODE_READS, data, size, &node->ov);
}

void node_take_request(struct node *node)
{
	COMPLETES(
		IND2Listener_GetConnectionRequest(listener, (IUnknown *)node->connector, &node->ov),
		&node->ov, ND_SUCCESS);
}

HRESULT node_accept(struct node *node, const void *data, ULONG size)
{
	return IND2Connector_Accept(node->connector, (IUnknown *)node->qp, NODE_READS, NODE_READS,
				    data, size, &node->ov);
}

HRESULT node_complete(struct node *node)
{
	return IND2Connector_CompleteConnect(node->connector, &node->ov);
}

HRESULT node_disconnect(struct node *node)
{
	return IND2Connector_Disconnect(node->connector, &node->ov);
}

union address node_local_address(const struct node *node)
{
	union address address = { 0 };
	ULONG size = sizeof(address);

	OK(IND2Connector_GetLocalAddress(node->connector, &address.any, &size));
	return address;
}

union address node_peer_address(const struct node *node)
{
	union address address = { 0 };
	ULONG size = sizeof(address);

	OK(IND2Connector_GetPeerAddress(node->connector, &address.any, &size));
	return address;
}

static void start_listening(void)
{
	ULONG size = sizeof(listener_address);

	listener = make_listener(&server);
	OK(IND2Listener_Bind(listener, &listener_address.any, size));
	OK(IND2Listener_Listen(listener, 0));
	OK(IND2Listener_GetLocalAddress(listener, &listener_address.any, &size));
}

static void send_request(void)
{
	PENDS(node_connect(&client, &listener_address, NULL, 0));
}

/* A test may have accepted already, and on iWARP that may even have completed. */
static void send_reply(void)
{
	const HRESULT accepted = node_accept(&server, NULL, 0);

	if (accepted != ND_CONNECTION_ACTIVE)
		PENDS(accepted);
}

static void send_ready(void)
{
	COMPLETES(node_complete(&client), &client.ov, ND_SUCCESS);
}

void fixture_replace_spent_qp(void)
{
	if (!transport.attempt_spends_qp)
		return;
	EXPECT(node_connect(&client, &listener_address, NULL, 0), ND_INVALID_DEVICE_STATE);
	node_resize(&client, NODE_DEPTH, NODE_DEPTH);
}

void fixture_expect_accept_fails(HRESULT status)
{
	AWAIT(&server.ov, transport.lacks_ready_message ? ND_SUCCESS : status);
	if (transport.lacks_ready_message)
		node_await_disconnect(&server);
}

static void pass_message(struct node *from, struct node *to)
{
	OK(node_receive(to, EXCHANGE_CONTEXT, EXCHANGE_OFFSET, EXCHANGE_SIZE));
	OK(node_send(from, EXCHANGE_CONTEXT, EXCHANGE_OFFSET, EXCHANGE_SIZE, 0));
	ck_assert_uint_eq(RECEIVED(to, EXCHANGE_CONTEXT, ND_SUCCESS), EXCHANGE_SIZE);
	SENT(from, EXCHANGE_CONTEXT, ND_SUCCESS);
}

const struct node_ops v2_ops = { open_node,	    node_renew, start_listening, send_request,
				 node_take_request, send_reply, send_ready,	 pass_message };

ND2_SGE node_sge(const struct node *node, size_t offset, ULONG size)
{
	return (ND2_SGE){ node->buffer + offset, size, node->token };
}

HRESULT node_receive(const struct node *node, int context, size_t offset, ULONG size)
{
	const ND2_SGE sge = node_sge(node, offset, size);

	return IND2QueuePair_Receive(node->qp, CONTEXT(context), &sge, 1);
}

HRESULT node_send(const struct node *node, int context, size_t offset, ULONG size, ULONG flags)
{
	const ND2_SGE sge = node_sge(node, offset, size);

	return IND2QueuePair_Send(node->qp, CONTEXT(context), &sge, 1, flags);
}

ND2_RESULT next_result(IND2CompletionQueue *cq)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	ND2_RESULT result = { .Status = ND_PENDING };

	while (!IND2CompletionQueue_GetResults(cq, &result, 1) && now_ms() < until)
		nap_before(until);
	return result;
}

ULONG expect_result(const char *file, int line, const struct node *node, ND2_REQUEST_TYPE type,
		    int context, HRESULT status)
{
	const ND2_RESULT result = next_result(node->cq);

	expect_status(file, line, "the result", result.Status, status);
	if (result.RequestType != type || result.RequestContext != CONTEXT(context) ||
	    result.QueuePairContext != node)
		_ck_assert_failed(file, line, "", "the result has type %d, context %p and QP %p",
				  result.RequestType, result.RequestContext,
				  result.QueuePairContext);
	return result.BytesTransferred;
}

void expect_no_result(const char *file, int line, const struct node *node)
{
	ND2_RESULT result;

	sleep_ms(QUIET_MS);
	if (IND2CompletionQueue_GetResults(node->cq, &result, 1))
		_ck_assert_failed(file, line, "", "an unexpected result: context %p, status 0x%08X",
				  result.RequestContext, (unsigned int)result.Status);
}

/* The Read has a byte, since siw may answer an empty one wrongly: see docs/transports.md. */
void node_await_arrival(const struct node *node)
{
	static uint8_t bytes[2];

	if (!transport.completes_on_transmit)
		return;

	IND2MemoryRegion *sink = make_region(node, &bytes[0], 1, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	IND2MemoryRegion *source = make_region(node == &client ? &server : &client, &bytes[1], 1,
					       ND_MR_FLAG_ALLOW_REMOTE_READ);
	const ND2_SGE sge = { &bytes[0], 1, IND2MemoryRegion_GetLocalToken(sink) };

	OK(IND2QueuePair_Read(node->qp, CONTEXT(EXCHANGE_CONTEXT), &sge, 1, (uintptr_t)&bytes[1],
			      IND2MemoryRegion_GetRemoteToken(source), 0));
	expect_result(HERE, node, Nd2RequestTypeRead, EXCHANGE_CONTEXT, ND_SUCCESS);
	RELEASE(sink);
	RELEASE(source);
}

void expect_unsolicited_result_ignored(const OVERLAPPED *notify)
{
	if (!test_has(NEEDS_SOLICITED))
		AWAIT(notify, ND_SUCCESS);
	else if (!transport.may_ignore_solicited)
		STAYS_PENDING(notify);
}

void node_await_disconnect(const struct node *node)
{
	OVERLAPPED watcher = { 0 };

	COMPLETES(IND2Connector_NotifyDisconnect(node->connector, &watcher), &watcher, ND_SUCCESS);
}

void expect_refusal(const char *file, int line, const struct node *node, ND2_REQUEST_TYPE type,
		    int context, HRESULT status)
{
	if (transport.completes_on_transmit && type != Nd2RequestTypeRead)
		expect_flushed_behind(node, context);
	else
		expect_result(file, line, node, type, context,
			      transport.completes_on_transmit ? ND_CANCELED : status);
	if (transport.completes_on_transmit)
		node_await_disconnect(node);
}

void expect_flushed_behind(const struct node *node, int context)
{
	const ND2_RESULT result = next_result(node->cq);
	const bool had_left = transport.completes_on_transmit && result.Status == ND_SUCCESS;
	const bool was_leaving =
		transport.completes_on_transmit && result.Status == ND_ACCESS_VIOLATION;

	ck_assert(result.RequestContext == CONTEXT(context));
	if (!had_left && !was_leaving)
		EXPECT(result.Status, ND_CANCELED);
}

pid_t fixture_accept_child(void (*body)(void))
{
	fixture_reach(LISTENING);

	const pid_t child = spawn(body);
	node_take_request(&server);
	COMPLETES(node_accept(&server, NULL, 0), &server.ov, ND_SUCCESS);
	return child;
}

void fixture_connect_to(const union address *address)
{
	COMPLETES(node_connect(&client, address, NULL, 0), &client.ov, ND_SUCCESS);
	PENDS(node_complete(&client));
}

struct shm_segment *fixture_accept_shm_peer(int *socket)
{
	fixture_reach(LISTENING);
	*socket = shm_peer_connect(&listener_address);

	struct shm_segment *segment = shm_peer_request(*socket);
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	shm_peer_complete(*socket);
	AWAIT(&server.ov, ND_SUCCESS);
	return segment;
}
