#include "api.h"

static INDAdapter *adapter;
static INDCompletionQueue *cq;
static INDEndpoint *endpoint;
static INDConnector *connector;
static INDListen *listener;
static ND_SGE sge;

/* A ring for the sends, and then one for the receives. */
static ND_RESULT requests[2 * DEPTH];
static uint32_t sends;
static uint32_t receives;

static void v1_open(const union address *local, void *buffer)
{
	tool_check(NdOpenV1Adapter(&local->any, sizeof(*local), &adapter), "open an adapter");
	tool_check(INDAdapter_CreateCompletionQueue(adapter, (SIZE_T)2 * DEPTH, &cq),
		   "create a completion queue");
	tool_check(INDAdapter_CreateConnector(adapter, &connector), "create a connector");
	tool_check(INDConnector_CreateEndpoint(connector, cq, cq, DEPTH, DEPTH, 1, 1, 0, 0, NULL,
					       &endpoint),
		   "create an endpoint");
	sge = (ND_SGE){ buffer, MESSAGE_SIZE, NULL };

	const HRESULT status = INDAdapter_RegisterMemory(adapter, buffer, MESSAGE_SIZE,
							 tool_overlapped(), &sge.hMr);
	tool_check(tool_wait(adapter, status), "register the buffer");
}

static void v1_listen(union address *local)
{
	tool_check(INDAdapter_Listen(adapter, 0, IPPROTO_TCP, 0, &local->v4.sin_port, &listener),
		   "listen");
}

static void v1_accept(void)
{
	HRESULT status = INDListen_GetConnectionRequest(listener, connector, tool_overlapped());

	tool_check(tool_wait(listener, status), "get a request");
	status = INDConnector_Accept(connector, endpoint, NULL, 0, tool_overlapped());
	tool_check(tool_wait(connector, status), "accept");
}

static HRESULT v1_connect(const union address *server)
{
	HRESULT status = INDConnector_Connect(connector, endpoint, &server->any, sizeof(*server),
					      IPPROTO_TCP, 0, NULL, 0, tool_overlapped());

	status = tool_wait(connector, status);
	if (status != ND_SUCCESS)
		return status;
	return tool_wait(connector, INDConnector_CompleteConnect(connector, tool_overlapped()));
}

static inline void v1_send(void)
{
	expect_success(INDEndpoint_Send(endpoint, &requests[sends++ % DEPTH], &sge, 1, 0));
}

static inline void v1_receive(void)
{
	expect_success(
		INDEndpoint_Receive(endpoint, &requests[DEPTH + receives++ % DEPTH], &sge, 1));
}

static inline void v1_poll(struct tally *finished)
{
	ND_RESULT *results[DEPTH];
	const SIZE_T count = INDCompletionQueue_GetResults(cq, results, DEPTH);

	for (SIZE_T i = 0; i < count; i++) {
		expect_success(results[i]->Status);
		tally_add(finished, results[i] >= &requests[DEPTH]);
	}
}

static void v1_play(bool leads, uint32_t trips)
{
	play(leads, trips, v1_send, v1_receive, v1_poll);
}

const struct api api_v1 = { "v1", v1_open, v1_listen, v1_accept, v1_connect, v1_receive, v1_play };
