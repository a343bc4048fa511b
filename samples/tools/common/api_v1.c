/* A session through ND v1. It offers Send and Receive, and reports their results as v2 does. */
#include "api.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

/* A v1 request has no context. Its ND_RESULT comes back, so that is extended. */
struct request {
	ND_RESULT result;
	ND2_REQUEST_TYPE type;
	void *context;
	struct request *next_spare;
};

struct v1_state {
	INDAdapter *adapter;
	INDListen *listener;
	INDConnector *connector;
	INDCompletionQueue *cq;
	INDEndpoint *endpoint;
	ND_MR_HANDLE region;
	struct request *requests;
	struct request *spare;
	OVERLAPPED peer_left;
	pthread_t watcher;
};

static ULONG narrow(SIZE_T limit)
{
	return (ULONG)MIN(limit, UINT32_MAX);
}

static void v1_open(struct session *session)
{
	struct v1_state *v1 = session->v1 = tool_alloc(sizeof(*v1));
	ND_ADAPTER_INFO info;
	SIZE_T size = sizeof(info);

	tool_check(NdOpenV1Adapter(&session->local.any, sizeof(session->local), &v1->adapter),
		   "open an adapter");
	tool_check(INDAdapter_Query(v1->adapter, ND_VERSION_1, &info, &size), "query the adapter");
	session->adapter.limits = (ND2_ADAPTER_INFO){
		.MaxInitiatorSge = narrow(info.MaxOutboundSge),
		.MaxTransferLength = narrow(info.MaxOutboundLength),
		.MaxReceiveQueueDepth = narrow(info.MaxInboundRequests),
		.MaxInitiatorQueueDepth = narrow(info.MaxOutboundRequests),
		.MaxCompletionQueueDepth = narrow(info.MaxCqEntries),
	};
	tool_check(INDAdapter_CreateConnector(v1->adapter, &v1->connector), "create a connector");
}

static void v1_close(struct session *session)
{
	struct v1_state *v1 = session->v1;

	/* Disconnect has completed the request that it waits for. */
	if (v1->endpoint)
		pthread_join(v1->watcher, NULL);
	INDConnector_Release(v1->connector);
	if (v1->endpoint) {
		INDEndpoint_Release(v1->endpoint);
		INDCompletionQueue_Release(v1->cq);

		const HRESULT status =
			INDAdapter_DeregisterMemory(v1->adapter, v1->region, tool_overlapped());
		tool_check(tool_wait(v1->adapter, status), "deregister the buffer");
	}
	INDAdapter_Release(v1->adapter);
	free(v1->requests);
	free(v1);
}

static void put_back(struct v1_state *v1, struct request *request)
{
	request->next_spare = v1->spare;
	v1->spare = request;
}

static void v1_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		       size_t buffer_size)
{
	struct v1_state *v1 = session->v1;
	const uint32_t depth = receive_depth + send_depth;

	tool_check(INDAdapter_CreateCompletionQueue(v1->adapter, depth, &v1->cq),
		   "create a completion queue");
	tool_check(INDConnector_CreateEndpoint(v1->connector, v1->cq, v1->cq, receive_depth,
					       send_depth, session->options->sges,
					       session->options->sges, 0, 0, NULL, &v1->endpoint),
		   "create an endpoint");

	const HRESULT status = INDAdapter_RegisterMemory(v1->adapter, session->buffer, buffer_size,
							 tool_overlapped(), &v1->region);
	tool_check(tool_wait(v1->adapter, status), "register the buffer");
	v1->requests = tool_alloc(depth * sizeof(*v1->requests));
	for (uint32_t i = 0; i < depth; i++)
		put_back(v1, &v1->requests[i]);
}

/* Both families keep the port in the same place, and in the order that v1 takes. */
static HRESULT v1_listen(struct session *session)
{
	USHORT *port = &session->local.v4.sin_port;

	return INDAdapter_Listen(session->v1->adapter, 0, IPPROTO_TCP, *port, port,
				 &session->v1->listener);
}

static HRESULT v1_ask_for_request(struct session *session, OVERLAPPED *overlapped)
{
	return INDListen_GetConnectionRequest(session->v1->listener, session->v1->connector,
					      overlapped);
}

static void v1_stop_listening(struct session *session)
{
	if (session->v1->listener)
		INDListen_Release(session->v1->listener);
}

/* v2 flushes the requests when the peer leaves. v1 only reports it, so a thread does the rest. */
static void *flush_when_peer_leaves(void *state)
{
	struct v1_state *v1 = state;
	SIZE_T unused;

	if (INDConnector_GetOverlappedResult(v1->connector, &v1->peer_left, &unused, TRUE) !=
	    ND_CANCELED)
		INDEndpoint_Flush(v1->endpoint);
	return NULL;
}

/* `status` is that of the call which establishes the connection. */
static HRESULT establish(struct v1_state *v1, HRESULT status)
{
	status = tool_wait(v1->connector, status);
	if (status != ND_SUCCESS)
		return status;
	status = INDConnector_NotifyDisconnect(v1->connector, &v1->peer_left);
	if (FAILED(status))
		return status;
	return pthread_create(&v1->watcher, NULL, flush_when_peer_leaves, v1)
		       ? ND_INSUFFICIENT_RESOURCES
		       : ND_SUCCESS;
}

static HRESULT v1_accept(struct session *session, const void *data, ULONG size)
{
	struct v1_state *v1 = session->v1;

	return establish(v1, INDConnector_Accept(v1->connector, v1->endpoint, data, size,
						 tool_overlapped()));
}

static HRESULT v1_connect(struct session *session, const void *data, ULONG size)
{
	const union address *server = &session->options->address;
	struct v1_state *v1 = session->v1;

	return tool_wait(v1->connector,
			 INDConnector_Connect(v1->connector, v1->endpoint, &server->any,
					      sizeof(*server), IPPROTO_TCP,
					      session->local.v4.sin_port, data, size,
					      tool_overlapped()));
}

static HRESULT v1_complete_connect(struct session *session)
{
	return establish(session->v1,
			 INDConnector_CompleteConnect(session->v1->connector, tool_overlapped()));
}

static void v1_reject(struct session *session, const void *data, ULONG size)
{
	INDConnector_Reject(session->v1->connector, data, size);
}

static HRESULT v1_disconnect(struct session *session)
{
	INDConnector *connector = session->v1->connector;

	return tool_wait(connector, INDConnector_Disconnect(connector, tool_overlapped()));
}

static void v1_get_private_data(struct session *session, void *data, ULONG size)
{
	INDConnector_GetConnectionData(session->v1->connector, NULL, NULL, data, &(SIZE_T){ size });
}

static IUnknown *v1_get_addresses(struct session *session, union address *peer)
{
	INDConnector *connector = session->v1->connector;

	INDConnector_GetLocalAddress(connector, &session->local.any,
				     &(SIZE_T){ sizeof(session->local) });
	INDConnector_GetPeerAddress(connector, &peer->any, &(SIZE_T){ sizeof(*peer) });
	return (IUnknown *)connector;
}

static HRESULT v1_await_result(struct session *session)
{
	INDCompletionQueue *cq = session->v1->cq;

	return tool_wait(cq, INDCompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY, tool_overlapped()));
}

const struct api api_v1 = {
	.open = v1_open,
	.close = v1_close,
	.prepare = v1_prepare,
	.listen = v1_listen,
	.ask_for_request = v1_ask_for_request,
	.stop_listening = v1_stop_listening,
	.accept = v1_accept,
	.connect = v1_connect,
	.complete_connect = v1_complete_connect,
	.reject = v1_reject,
	.disconnect = v1_disconnect,
	.get_private_data = v1_get_private_data,
	.get_addresses = v1_get_addresses,
	.await_result = v1_await_result,
};

/* Not inlined, so that v2's timed loops do not carry it. */
__attribute__((noinline)) HRESULT v1_post(struct v1_state *v1, ND2_REQUEST_TYPE type, void *context,
					  const ND2_SGE *sges, ULONG count)
{
	struct request *request = v1->spare;
	ND_SGE list[OPTIONS_MAX_SGES];

	if (!request)
		return ND_NO_MORE_ENTRIES;
	v1->spare = request->next_spare;
	request->type = type;
	request->context = context;
	for (ULONG i = 0; i < count; i++)
		list[i] = (ND_SGE){ sges[i].Buffer, sges[i].BufferLength, v1->region };
	/* v1 decides by itself what goes inline. */
	return type == Nd2RequestTypeSend
		       ? INDEndpoint_Send(v1->endpoint, &request->result, list, count, 0)
		       : INDEndpoint_Receive(v1->endpoint, &request->result, list, count);
}

__attribute__((noinline)) ULONG v1_get_results(struct v1_state *v1,
					       ND2_RESULT results[SESSION_POLL_BATCH])
{
	ND_RESULT *finished[SESSION_POLL_BATCH];
	const ULONG count =
		(ULONG)INDCompletionQueue_GetResults(v1->cq, finished, SESSION_POLL_BATCH);

	for (ULONG i = 0; i < count; i++) {
		struct request *request = (struct request *)finished[i];

		results[i] = (ND2_RESULT){
			.Status = request->result.Status,
			.BytesTransferred = (ULONG)request->result.BytesTransferred,
			.RequestContext = request->context,
			.RequestType = request->type,
		};
		put_back(v1, request);
	}
	return count;
}
