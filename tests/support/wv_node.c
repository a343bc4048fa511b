#include "wv_node.h"

#define EXCHANGE_OFFSET (NODE_BUFFER_SIZE - 1024)
#define EXCHANGE_SIZE 300
#define EXCHANGE_ID UINT64_C(0x9000000000000009)

struct wv_node wv_client;
struct wv_node wv_server;
IWVConnectEndpoint *wv_listener;

static enum stage reached;

HRESULT wv_outcome(HRESULT returned, const OVERLAPPED *overlapped)
{
	return returned == WV_IO_PENDING ? await_status(overlapped) : returned;
}

IWVCompletionQueue *wv_make_cq(const struct wv_node *node, SIZE_T depth)
{
	IWVCompletionQueue *cq;

	OK(IWVDevice_CreateCompletionQueue(node->device, &depth, &cq));
	return cq;
}

IWVConnectEndpoint *wv_make_endpoint(const struct wv_node *node)
{
	IWVConnectEndpoint *endpoint;

	OK(IWVProvider_CreateConnectEndpoint(node->provider, &endpoint));
	return endpoint;
}

WV_QP_CREATE wv_qp_shape(struct wv_node *node)
{
	return (WV_QP_CREATE){ .pSendCq = node->cq,
			       .pReceiveCq = node->cq,
			       .Context = node,
			       .SendDepth = NODE_DEPTH,
			       .SendSge = NODE_SGES,
			       .ReceiveDepth = NODE_DEPTH,
			       .ReceiveSge = NODE_SGES,
			       .MaxInlineSend = node_inline_size(),
			       .InitiatorDepth = NODE_READS,
			       .ResponderResources = NODE_READS };
}

void wv_replace_qp(struct wv_node *node, WV_QP_CREATE shape)
{
	RELEASE(node->qp);
	OK(IWVProtectionDomain_CreateConnectQueuePair(node->pd, &shape, &node->qp));
}

void wv_replace_endpoint(struct wv_node *node)
{
	RELEASE(node->endpoint);
	node->endpoint = wv_make_endpoint(node);
}

HRESULT wv_move(const struct wv_node *node, WV_QP_STATE state)
{
	WV_QP_ATTRIBUTES attributes = { .QpState = state,
					.AccessFlags = WV_ALL_ACCESS,
					.AddressVector.PortNumber = node->place.PortNumber };

	return IWVConnectQueuePair_Modify(node->qp, &attributes, WV_QP_ATTR_STATE, NULL);
}

WV_QP_ATTRIBUTES wv_query_qp(const struct wv_node *node)
{
	WV_QP_ATTRIBUTES attributes;

	OK(IWVConnectQueuePair_Query(node->qp, &attributes));
	return attributes;
}

WV_CONNECT_ATTRIBUTES wv_query(IWVConnectEndpoint *endpoint)
{
	WV_CONNECT_ATTRIBUTES attributes;

	memset(&attributes, 0xff, sizeof(attributes));
	OK(IWVConnectEndpoint_Query(endpoint, &attributes));
	return attributes;
}

union address wv_local_address(IWVConnectEndpoint *endpoint)
{
	return (union address){ .v6 = wv_query(endpoint).LocalAddress.Sin6 };
}

WV_GID wv_gid(const struct wv_node *node)
{
	WV_GID gid = { .Raw = { [10] = 0xff, 0xff } };

	memcpy(&gid.Raw[12], &node->address.v4.sin_addr, 4);
	return gid;
}

static void renew(struct wv_node *node)
{
	wv_replace_endpoint(node);
	RELEASE(node->cq);
	node->cq = wv_make_cq(node, (SIZE_T)2 * NODE_DEPTH);
	wv_replace_qp(node, wv_qp_shape(node));
	OK(wv_move(node, WvQpStateInit));
}

void wv_node_open(struct wv_node *node, union address address)
{
	*node = (struct wv_node){ .address = address,
				  .param = { .ResponderResources = NODE_READS,
					     .InitiatorDepth = NODE_READS,
					     .RetryCount = 6 },
				  .buffer = calloc(1, NODE_BUFFER_SIZE) };
	OK(WvGetObject(&IID_IWVProvider, (void **)&node->provider));
	OK(IWVProvider_TranslateAddress(node->provider, &address.any, &node->place));
	OK(IWVProvider_OpenDevice(node->provider, node->place.DeviceGuid, &node->device));
	OK(IWVDevice_Query(node->device, &node->limits));
	OK(IWVDevice_AllocateProtectionDomain(node->device, &node->pd));
	OK(IWVProtectionDomain_RegisterMemory(node->pd, node->buffer, NODE_BUFFER_SIZE,
					      WV_ALL_ACCESS, NULL, &node->keys));
	renew(node);
}

/* It leaves the registration to the PD (OB-7). */
void wv_node_close(struct wv_node *node)
{
	RELEASE(node->provider);
	RELEASE(node->device);
	RELEASE(node->pd);
	RELEASE(node->cq);
	RELEASE(node->qp);
	RELEASE(node->endpoint);
	free(node->buffer);
	*node = (struct wv_node){ 0 };
}

void wv_fixture_open(void)
{
	library_start();
	wv_node_open(&wv_client, suite_address(AF_INET, false));
	wv_node_open(&wv_server, suite_address(AF_INET, true));
	listener_address = wv_server.address;
	reached = UNSTARTED;
}

void wv_fixture_close(void)
{
	RELEASE(wv_listener);
	wv_node_close(&wv_client);
	wv_node_close(&wv_server);
	fixture_close();
}

void wv_listen(void)
{
	wv_listener = wv_make_endpoint(&wv_server);
	OK(IWVConnectEndpoint_BindAddress(wv_listener, &listener_address.any));
	OK(IWVConnectEndpoint_Listen(wv_listener, 0));
	listener_address.v4.sin_port = wv_local_address(wv_listener).v4.sin_port;
}

HRESULT wv_connect(struct wv_node *node, const union address *to)
{
	if (!wv_local_address(node->endpoint).any.sa_family)
		OK(IWVConnectEndpoint_BindAddress(node->endpoint, &node->address.any));
	return IWVConnectEndpoint_Connect(node->endpoint, node->qp, &to->any, &node->param,
					  &node->ov);
}

HRESULT wv_get_request(struct wv_node *node)
{
	return IWVConnectEndpoint_GetRequest(wv_listener, node->endpoint, &node->ov);
}

HRESULT wv_accept(struct wv_node *node)
{
	return IWVConnectEndpoint_Accept(node->endpoint, node == &wv_client ? NULL : node->qp,
					 &node->param, &node->ov);
}

HRESULT wv_disconnect(struct wv_node *node)
{
	return IWVConnectEndpoint_Disconnect(node->endpoint, &node->ov);
}

static void enter(enum stage stage)
{
	switch (stage) {
	case LISTENING:
		wv_listen();
		break;
	case REQUEST_SENT:
		WV_PENDS(wv_connect(&wv_client, &listener_address));
		break;
	case REQUEST_HELD:
		WV_ENDS(wv_get_request(&wv_server), &wv_server.ov, WV_SUCCESS);
		break;
	case REPLY_HELD:
		WV_PENDS(wv_accept(&wv_server));
		AWAIT(&wv_client.ov, WV_SUCCESS);
		break;
	default:
		OK(wv_accept(&wv_client));
		AWAIT(&wv_server.ov, WV_SUCCESS);
	}
}

void wv_reach(enum stage stage)
{
	while (reached < stage)
		enter(++reached);
}

void wv_retry(enum stage stage)
{
	renew(&wv_server);
	reached = wv_listener ? LISTENING : UNSTARTED;
	wv_reach(stage);
}

void wv_expect_accept_fails(HRESULT status)
{
	AWAIT(&wv_server.ov, test_on_rnic() ? WV_SUCCESS : status);
	if (test_on_rnic())
		OK(IWVConnectEndpoint_NotifyDisconnect(wv_server.endpoint, NULL));
}

static void pass_message(const struct wv_node *from, const struct wv_node *to, uint32_t seed)
{
	fill_pattern(from->buffer + EXCHANGE_OFFSET, EXCHANGE_SIZE, seed);
	OK(wv_receive(to, EXCHANGE_ID, EXCHANGE_OFFSET, EXCHANGE_SIZE));
	OK(wv_send(from, EXCHANGE_ID, EXCHANGE_OFFSET, EXCHANGE_SIZE, WV_SEND_SIGNALED));
	ck_assert_uint_eq(WV_RESULT(to, WvReceive, EXCHANGE_ID, WvWcSuccess).Length, EXCHANGE_SIZE);
	WV_RESULT(from, WvSend, EXCHANGE_ID, WvWcSuccess);
	ck_assert(has_pattern(to->buffer + EXCHANGE_OFFSET, EXCHANGE_SIZE, seed));
}

void wv_exchange(void)
{
	static uint32_t seed;

	pass_message(&wv_client, &wv_server, ++seed);
	pass_message(&wv_server, &wv_client, ++seed);
}

WV_SGE wv_sge(const struct wv_node *node, size_t offset, UINT32 size)
{
	return (WV_SGE){ node->buffer + offset, size, node->keys.Lkey };
}

NET64 wv_remote(const struct wv_node *node, size_t offset)
{
	return htobe64((uintptr_t)node->buffer + offset);
}

HRESULT wv_receive(const struct wv_node *node, UINT64 id, size_t offset, UINT32 size)
{
	WV_SGE sge = wv_sge(node, offset, size);

	return IWVConnectQueuePair_PostReceive(node->qp, id, &sge, 1);
}

HRESULT wv_send(const struct wv_node *node, UINT64 id, size_t offset, UINT32 size, DWORD flags)
{
	WV_SGE sge = wv_sge(node, offset, size);

	return IWVConnectQueuePair_Send(node->qp, id, &sge, 1, flags, 0);
}

WV_COMPLETION wv_expect_result(const char *file, int line, const struct wv_node *node,
			       WV_OPCODE opcode, UINT64 id, WV_WC_STATUS status)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	WV_COMPLETION result;

	for (; !IWVCompletionQueue_Poll(node->cq, &result, 1); nap())
		expect_in_time(file, line, "a result", until);
	if (result.Opcode != opcode || result.WrId != id || result.Status != status ||
	    result.QpContext != node)
		_ck_assert_failed(file, line, "",
				  "the result has opcode %d, ID %lu, status %d, QP %p",
				  result.Opcode, result.WrId, result.Status, result.QpContext);
	return result;
}

void wv_expect_refusal(const char *file, int line, const struct wv_node *node, WV_OPCODE opcode,
		       UINT64 id, WV_WC_STATUS status)
{
	WV_COMPLETION result;

	if (!test_on_rnic()) {
		wv_expect_result(file, line, node, opcode, id, status);
		return;
	}
	if (opcode == WvRdmaWrite) {
		/* It goes in two parts, and the second may be too late. */
		EVENTUALLY(IWVCompletionQueue_Poll(node->cq, &result, 1))
			;
		ck_assert(result.WrId == id && (!result.Status || result.Status == WvWcFlushed ||
						result.Status == WvWcLocalProtectionError));
	} else {
		wv_expect_result(file, line, node, opcode, id,
				 opcode == WvSend ? WvWcSuccess : WvWcFlushed);
	}
	/* This comes last, since a pending NotifyDisconnect holds flushed results back (CM-66). */
	OK(IWVConnectEndpoint_NotifyDisconnect(node->endpoint, NULL));
}

SIZE_T wv_unread(const struct wv_node *node)
{
	SIZE_T count;

	OK(IWVCompletionQueue_Peek(node->cq, &count));
	return count;
}

void wv_expect_unread(const char *file, int line, const struct wv_node *node, SIZE_T count)
{
	if (wv_unread(node) != count)
		_ck_assert_failed(file, line, "", "%zu results are unread", wv_unread(node));
}
