/* A session through ND v2. */
#include "api.h"

static void v2_open(struct session *session)
{
	session->adapter = adapter_open(&session->local);
	session->connector = adapter_make_connector(&session->adapter);
}

static void v2_close(struct session *session)
{
	IND2Connector_Release(session->connector);
	if (session->qp) {
		IND2QueuePair_Release(session->qp);
		IND2CompletionQueue_Release(session->cq);
		if (session->window)
			IND2MemoryWindow_Release(session->window);
		IND2MemoryRegion_Release(session->region);
	}
	adapter_close(&session->adapter);
}

static void v2_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		       size_t buffer_size)
{
	session->cq = adapter_make_cq(&session->adapter, receive_depth + send_depth);
	session->qp = adapter_make_qp(&session->adapter, session->cq, receive_depth, send_depth,
				      session->options->sges);
	session->region = adapter_register(&session->adapter, session->buffer, buffer_size);
	session->token = IND2MemoryRegion_GetLocalToken(session->region);
}

static HRESULT v2_listen(struct session *session)
{
	return adapter_listen(&session->adapter, &session->local, &session->listener);
}

static HRESULT v2_ask_for_request(struct session *session, OVERLAPPED *overlapped)
{
	return IND2Listener_GetConnectionRequest(session->listener, (IUnknown *)session->connector,
						 overlapped);
}

static void v2_stop_listening(struct session *session)
{
	IND2Listener_Release(session->listener);
}

static HRESULT v2_accept(struct session *session, const void *data, ULONG size)
{
	return tool_wait(session->connector,
			 IND2Connector_Accept(session->connector, (IUnknown *)session->qp,
					      session->inbound_reads, session->outbound_reads, data,
					      size, tool_overlapped()));
}

static HRESULT v2_connect(struct session *session, const void *data, ULONG size)
{
	const union address *server = &session->options->address;
	HRESULT status = ND_SUCCESS;

	/* The binding outlasts a failed attempt. */
	if (!session->is_bound)
		status = IND2Connector_Bind(session->connector, &session->local.any,
					    sizeof(session->local));
	session->is_bound = status == ND_SUCCESS;
	if (session->is_bound)
		status = IND2Connector_Connect(session->connector, (IUnknown *)session->qp,
					       &server->any, sizeof(*server),
					       session->inbound_reads, session->outbound_reads,
					       data, size, tool_overlapped());
	return tool_wait(session->connector, status);
}

static HRESULT v2_complete_connect(struct session *session)
{
	return tool_wait(session->connector,
			 IND2Connector_CompleteConnect(session->connector, tool_overlapped()));
}

static void v2_reject(struct session *session, const void *data, ULONG size)
{
	IND2Connector_Reject(session->connector, data, size);
}

static HRESULT v2_disconnect(struct session *session)
{
	return tool_wait(session->connector,
			 IND2Connector_Disconnect(session->connector, tool_overlapped()));
}

static void v2_get_private_data(struct session *session, void *data, ULONG size)
{
	IND2Connector_GetPrivateData(session->connector, data, &size);
}

static IUnknown *v2_get_addresses(struct session *session, union address *peer)
{
	ULONG local_size = sizeof(session->local);
	ULONG peer_size = sizeof(*peer);

	IND2Connector_GetLocalAddress(session->connector, &session->local.any, &local_size);
	IND2Connector_GetPeerAddress(session->connector, &peer->any, &peer_size);
	return (IUnknown *)session->connector;
}

static HRESULT v2_await_result(struct session *session)
{
	return tool_wait(session->cq, IND2CompletionQueue_Notify(session->cq, ND_CQ_NOTIFY_ANY,
								 tool_overlapped()));
}

const struct api api_v2 = {
	.open = v2_open,
	.close = v2_close,
	.prepare = v2_prepare,
	.listen = v2_listen,
	.ask_for_request = v2_ask_for_request,
	.stop_listening = v2_stop_listening,
	.accept = v2_accept,
	.connect = v2_connect,
	.complete_connect = v2_complete_connect,
	.reject = v2_reject,
	.disconnect = v2_disconnect,
	.get_private_data = v2_get_private_data,
	.get_addresses = v2_get_addresses,
	.await_result = v2_await_result,
};
