#include "face.h"
#include "samples/common/adapter.h"

static struct adapter adapter;
static IND2CompletionQueue *cq;
static IND2QueuePair *qp;
static IND2Connector *connector;
static IND2Listener *listener;
static ND2_SGE sge;

static void v2_open(const union address *local, void *buffer)
{
	adapter = adapter_open(local);
	tool_check(IND2Adapter_CreateCompletionQueue(adapter.object, &IID_IND2CompletionQueue,
						     adapter.file, 2 * DEPTH, 0, 0, (void **)&cq),
		   "create a completion queue");
	tool_check(IND2Adapter_CreateQueuePair(adapter.object, &IID_IND2QueuePair, (IUnknown *)cq,
					       (IUnknown *)cq, NULL, DEPTH, DEPTH, 1, 1,
					       MESSAGE_SIZE, (void **)&qp),
		   "create a queue pair");
	tool_check(IND2Adapter_CreateConnector(adapter.object, &IID_IND2Connector, adapter.file,
					       (void **)&connector),
		   "create a connector");

	IND2MemoryRegion *region = adapter_make_region(&adapter, adapter.file);
	const HRESULT status = IND2MemoryRegion_Register(
		region, buffer, MESSAGE_SIZE, ND_MR_FLAG_ALLOW_LOCAL_WRITE, tool_overlapped());
	tool_check(tool_wait(region, status), "register the buffer");
	sge = (ND2_SGE){ buffer, MESSAGE_SIZE, IND2MemoryRegion_GetLocalToken(region) };
}

static void v2_listen(union address *local)
{
	ULONG size = sizeof(*local);

	tool_check(IND2Adapter_CreateListener(adapter.object, &IID_IND2Listener, adapter.file,
					      (void **)&listener),
		   "create a listener");
	tool_check(IND2Listener_Bind(listener, &local->any, size), "bind");
	tool_check(IND2Listener_Listen(listener, 0), "listen");
	IND2Listener_GetLocalAddress(listener, &local->any, &size);
}

static void v2_accept(void)
{
	HRESULT status = IND2Listener_GetConnectionRequest(listener, (IUnknown *)connector,
							   tool_overlapped());

	tool_check(tool_wait(listener, status), "get a request");
	status = IND2Connector_Accept(connector, (IUnknown *)qp, 0, 0, NULL, 0, tool_overlapped());
	tool_check(tool_wait(connector, status), "accept");
}

static HRESULT v2_connect(const union address *server)
{
	static union address local;

	if (!local.any.sa_family) {
		local = *server;
		local.v4.sin_port = 0;
		tool_check(IND2Connector_Bind(connector, &local.any, sizeof(local)), "bind");
	}

	HRESULT status = IND2Connector_Connect(connector, (IUnknown *)qp, &server->any,
					       sizeof(*server), 0, 0, NULL, 0, tool_overlapped());
	status = tool_wait(connector, status);
	if (status != ND_SUCCESS)
		return status;
	return tool_wait(connector, IND2Connector_CompleteConnect(connector, tool_overlapped()));
}

static inline void v2_send(void)
{
	expect_success(IND2QueuePair_Send(qp, NULL, &sge, 1, ND_OP_FLAG_INLINE));
}

static inline void v2_receive(void)
{
	expect_success(IND2QueuePair_Receive(qp, NULL, &sge, 1));
}

static inline void v2_poll(struct tally *finished)
{
	ND2_RESULT results[DEPTH];
	const ULONG count = IND2CompletionQueue_GetResults(cq, results, DEPTH);

	for (ULONG i = 0; i < count; i++) {
		expect_success(results[i].Status);
		tally_add(finished, results[i].RequestType == Nd2RequestTypeReceive);
	}
}

static void v2_play(bool leads, uint32_t trips)
{
	play(leads, trips, v2_send, v2_receive, v2_poll);
}

const struct face face_v2 = {
	"v2", v2_open, v2_listen, v2_accept, v2_connect, v2_receive, v2_play
};
