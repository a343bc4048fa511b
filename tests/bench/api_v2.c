#include "api.h"

static struct adapter adapter;
static IND2CompletionQueue *cq;
static IND2QueuePair *qp;
static IND2Connector *connector;
static IND2Listener *listener;
static ND2_SGE sge;

static void v2_open(const union address *local, void *buffer)
{
	adapter = adapter_open(local);
	cq = adapter_make_cq(&adapter, 2 * DEPTH);
	qp = adapter_make_qp(&adapter, cq, DEPTH, DEPTH, 1);
	connector = adapter_make_connector(&adapter);
	sge = (ND2_SGE){ buffer, MESSAGE_SIZE,
			 IND2MemoryRegion_GetLocalToken(
				 adapter_register(&adapter, buffer, MESSAGE_SIZE)) };
}

IND2Listener *listen_v2(const struct adapter *on, union address *local)
{
	ULONG size = sizeof(*local);
	IND2Listener *made;

	tool_check(
		IND2Adapter_CreateListener(on->object, &IID_IND2Listener, on->file, (void **)&made),
		"create a listener");
	tool_check(IND2Listener_Bind(made, &local->any, size), "bind");
	tool_check(IND2Listener_Listen(made, 0), "listen");
	IND2Listener_GetLocalAddress(made, &local->any, &size);
	return made;
}

static void v2_listen(union address *local)
{
	listener = listen_v2(&adapter, local);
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
	tally_v2(cq, finished);
}

static void v2_play(bool leads, uint32_t trips)
{
	play(leads, trips, v2_send, v2_receive, v2_poll);
}

const struct api api_v2 = { "v2", v2_open, v2_listen, v2_accept, v2_connect, v2_receive, v2_play };
