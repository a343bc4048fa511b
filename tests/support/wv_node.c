#include "wv_node.h"

#define EXCHANGE_ID UINT64_C(0x9000000000000009)

HRESULT wv_outcome(HRESULT returned, const OVERLAPPED *overlapped)
{
	return returned == WV_IO_PENDING ? await_status(overlapped) : returned;
}

IWVCompletionQueue *wv_make_cq(const struct node *node, SIZE_T depth)
{
	IWVCompletionQueue *cq;

	OK(IWVDevice_CreateCompletionQueue(node->wv.device, &depth, &cq));
	return cq;
}

IWVConnectEndpoint *wv_make_endpoint(const struct node *node)
{
	IWVConnectEndpoint *endpoint;

	OK(IWVProvider_CreateConnectEndpoint(node->wv.provider, &endpoint));
	return endpoint;
}

WV_QP_CREATE wv_qp_init_attr(struct node *node)
{
	return (WV_QP_CREATE){ .pSendCq = node->wv.cq,
			       .pReceiveCq = node->wv.cq,
			       .Context = node,
			       .SendDepth = NODE_DEPTH,
			       .SendSge = NODE_SGES,
			       .ReceiveDepth = NODE_DEPTH,
			       .ReceiveSge = NODE_SGES,
			       .MaxInlineSend = node_inline_size(),
			       .InitiatorDepth = NODE_READS,
			       .ResponderResources = NODE_READS };
}

void wv_replace_qp(struct node *node, WV_QP_CREATE attr)
{
	RELEASE(node->wv.qp);
	OK(IWVProtectionDomain_CreateConnectQueuePair(node->wv.pd, &attr, &node->wv.qp));
}

void wv_replace_endpoint(struct node *node)
{
	RELEASE(node->wv.endpoint);
	node->wv.endpoint = wv_make_endpoint(node);
}

HRESULT wv_move(const struct node *node, WV_QP_STATE state)
{
	WV_QP_ATTRIBUTES attributes = { .QpState = state,
					.AccessFlags = WV_ALL_ACCESS,
					.AddressVector.PortNumber = node->wv.place.PortNumber };

	return IWVConnectQueuePair_Modify(node->wv.qp, &attributes, WV_QP_ATTR_STATE, NULL);
}

WV_QP_ATTRIBUTES wv_query_qp(const struct node *node)
{
	WV_QP_ATTRIBUTES attributes;

	OK(IWVConnectQueuePair_Query(node->wv.qp, &attributes));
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

WV_GID wv_gid(const struct node *node)
{
	WV_GID gid = { .Raw = { [10] = 0xff, 0xff } };

	memcpy(&gid.Raw[12], &node->address.v4.sin_addr, 4);
	return gid;
}

static void renew(struct node *node)
{
	wv_replace_endpoint(node);
	RELEASE(node->wv.cq);
	node->wv.cq = wv_make_cq(node, (SIZE_T)2 * NODE_DEPTH);
	wv_replace_qp(node, wv_qp_init_attr(node));
	OK(wv_move(node, WvQpStateInit));
}

static void open_node(struct node *node)
{
	node->wv.param = (WV_CONNECT_PARAM){ .ResponderResources = NODE_READS,
					     .InitiatorDepth = NODE_READS,
					     .RetryCount = 6 };
	OK(WvGetObject(&IID_IWVProvider, (void **)&node->wv.provider));
	OK(IWVProvider_TranslateAddress(node->wv.provider, &node->address.any, &node->wv.place));
	OK(IWVProvider_OpenDevice(node->wv.provider, node->wv.place.DeviceGuid, &node->wv.device));
	OK(IWVDevice_Query(node->wv.device, &node->wv.limits));
	OK(IWVDevice_AllocateProtectionDomain(node->wv.device, &node->wv.pd));
	OK(IWVProtectionDomain_RegisterMemory(node->wv.pd, node->buffer, NODE_BUFFER_SIZE,
					      WV_ALL_ACCESS, NULL, &node->wv.keys));
	renew(node);
}

void wv_listen(void)
{
	wv_listener = wv_make_endpoint(&server);
	OK(IWVConnectEndpoint_BindAddress(wv_listener, &listener_address.any));
	OK(IWVConnectEndpoint_Listen(wv_listener, 0));
	listener_address.v4.sin_port = wv_local_address(wv_listener).v4.sin_port;
}

HRESULT wv_connect(struct node *node, const union address *to)
{
	if (!wv_local_address(node->wv.endpoint).any.sa_family)
		OK(IWVConnectEndpoint_BindAddress(node->wv.endpoint, &node->address.any));
	return IWVConnectEndpoint_Connect(node->wv.endpoint, node->wv.qp, &to->any, &node->wv.param,
					  &node->ov);
}

HRESULT wv_get_request(struct node *node)
{
	return IWVConnectEndpoint_GetRequest(wv_listener, node->wv.endpoint, &node->ov);
}

HRESULT wv_accept(struct node *node)
{
	return IWVConnectEndpoint_Accept(node->wv.endpoint, node == &client ? NULL : node->wv.qp,
					 &node->wv.param, &node->ov);
}

HRESULT wv_disconnect(struct node *node)
{
	return IWVConnectEndpoint_Disconnect(node->wv.endpoint, &node->ov);
}

static void send_request(void)
{
	WV_PENDS(wv_connect(&client, &listener_address));
}

static void take_request(struct node *node)
{
	WV_ENDS(wv_get_request(node), &node->ov, WV_SUCCESS);
}

static void send_reply(void)
{
	WV_PENDS(wv_accept(&server));
}

static void send_ready(void)
{
	OK(wv_accept(&client));
}

void wv_expect_accept_fails(HRESULT status)
{
	AWAIT(&server.ov, transport.lacks_ready_message ? WV_SUCCESS : status);
	if (transport.lacks_ready_message)
		OK(IWVConnectEndpoint_NotifyDisconnect(server.wv.endpoint, NULL));
}

static void pass_message(struct node *from, struct node *to)
{
	OK(wv_receive(to, EXCHANGE_ID, EXCHANGE_OFFSET, EXCHANGE_SIZE));
	OK(wv_send(from, EXCHANGE_ID, EXCHANGE_OFFSET, EXCHANGE_SIZE, WV_SEND_SIGNALED));
	ck_assert_uint_eq(WV_RESULT(to, WvReceive, EXCHANGE_ID, WvWcSuccess).Length, EXCHANGE_SIZE);
	WV_RESULT(from, WvSend, EXCHANGE_ID, WvWcSuccess);
}

const struct node_ops wv_ops = { open_node,    renew,	   wv_listen,  send_request,
				 take_request, send_reply, send_ready, pass_message };

WV_SGE wv_sge(const struct node *node, size_t offset, UINT32 size)
{
	return (WV_SGE){ node->buffer + offset, size, node->wv.keys.Lkey };
}

NET64 wv_remote(const struct node *node, size_t offset)
{
	return htobe64((uintptr_t)node->buffer + offset);
}

HRESULT wv_receive(const struct node *node, UINT64 id, size_t offset, UINT32 size)
{
	WV_SGE sge = wv_sge(node, offset, size);

	return IWVConnectQueuePair_PostReceive(node->wv.qp, id, &sge, 1);
}

HRESULT wv_send(const struct node *node, UINT64 id, size_t offset, UINT32 size, DWORD flags)
{
	WV_SGE sge = wv_sge(node, offset, size);

	return IWVConnectQueuePair_Send(node->wv.qp, id, &sge, 1, flags, 0);
}

WV_COMPLETION wv_expect_result(const char *file, int line, const struct node *node,
			       WV_OPCODE opcode, UINT64 id, WV_WC_STATUS status)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	WV_COMPLETION result;

	for (; !IWVCompletionQueue_Poll(node->wv.cq, &result, 1); nap())
		expect_in_time(file, line, "a result", until);
	if (result.Opcode != opcode || result.WrId != id || result.Status != status ||
	    result.QpContext != node)
		_ck_assert_failed(file, line, "",
				  "the result has opcode %d, ID %lu, status %d, QP %p",
				  result.Opcode, result.WrId, result.Status, result.QpContext);
	return result;
}

void wv_expect_refusal(const char *file, int line, const struct node *node, WV_OPCODE opcode,
		       UINT64 id, WV_WC_STATUS status)
{
	WV_COMPLETION result;

	if (!transport.completes_on_transmit) {
		wv_expect_result(file, line, node, opcode, id, status);
		return;
	}
	if (opcode == WvRdmaWrite) {
		/* It goes in two parts, and the second may be too late. */
		EVENTUALLY(IWVCompletionQueue_Poll(node->wv.cq, &result, 1))
			;
		ck_assert(result.WrId == id && (!result.Status || result.Status == WvWcFlushed ||
						result.Status == WvWcLocalProtectionError));
	} else {
		wv_expect_result(file, line, node, opcode, id,
				 opcode == WvSend ? WvWcSuccess : WvWcFlushed);
	}
	/* This comes last, since a pending NotifyDisconnect holds flushed results back (CM-66). */
	OK(IWVConnectEndpoint_NotifyDisconnect(node->wv.endpoint, NULL));
}

SIZE_T wv_unread(const struct node *node)
{
	SIZE_T count;

	OK(IWVCompletionQueue_Peek(node->wv.cq, &count));
	return count;
}

void wv_expect_unread(const char *file, int line, const struct node *node, SIZE_T count)
{
	if (wv_unread(node) != count)
		_ck_assert_failed(file, line, "", "%zu results are unread", wv_unread(node));
}
