#include "story.h"

static struct {
	INDAdapter *adapter;
	INDCompletionQueue *cq;
	INDConnector *connector;
	INDEndpoint *endpoint;
	ND_MR_HANDLE memory;
	ND_RESULT result;
} sides[2];

static INDListen *door;
static ND_MW_DESCRIPTOR descriptor;

static bool open_side(int side)
{
	SIZE_T inline_size;

	return made(NdOpenV1Adapter(&set.addresses[side].any, sizeof(union address),
				    &sides[side].adapter),
		    &sides[side].adapter) &&
	       succeeds(INDAdapter_RegisterMemory(sides[side].adapter, set.buffers[side],
						  MESSAGE_SIZE, &set.steps[side],
						  &sides[side].memory),
			&set.steps[side]) &&
	       made(INDAdapter_CreateCompletionQueue(sides[side].adapter, (SIZE_T)2 * STORY_DEPTH,
						     &sides[side].cq),
		    &sides[side].cq) &&
	       made(INDAdapter_CreateConnector(sides[side].adapter, &sides[side].connector),
		    &sides[side].connector) &&
	       made(INDConnector_CreateEndpoint(sides[side].connector, sides[side].cq,
						sides[side].cq, STORY_DEPTH, STORY_DEPTH, 1, 1, 1,
						1, &inline_size, &sides[side].endpoint),
		    &sides[side].endpoint);
}

static bool open_door(void)
{
	return made(
		INDAdapter_Listen(sides[1].adapter, 0, 0, 0, &set.addresses[1].v4.sin_port, &door),
		&door);
}

static HRESULT dial(void)
{
	return INDConnector_Connect(sides[0].connector, sides[0].endpoint, &set.addresses[1].any,
				    sizeof(union address), 0, 0, NULL, 0, &set.steps[0]);
}

static HRESULT get_request(void)
{
	return INDListen_GetConnectionRequest(door, sides[1].connector, &set.steps[1]);
}

static HRESULT reply(void)
{
	return INDConnector_Accept(sides[1].connector, sides[1].endpoint, NULL, 0, &set.steps[1]);
}

static HRESULT complete(void)
{
	return INDConnector_CompleteConnect(sides[0].connector, &set.steps[0]);
}

static HRESULT watch(void)
{
	return INDConnector_NotifyDisconnect(sides[1].connector, &set.watch);
}

static HRESULT notify(int side)
{
	return INDCompletionQueue_Notify(sides[side].cq, ND_CQ_NOTIFY_ANY, &set.notify);
}

static HRESULT disconnect(int side)
{
	return INDConnector_Disconnect(sides[side].connector, &set.steps[side]);
}

static bool expose(void)
{
	static ND_RESULT invalidation;
	INDMemoryWindow *window;

	return made(INDAdapter_CreateMemoryWindow(sides[1].adapter, &invalidation, &window),
		    &window) &&
	       !INDEndpoint_Bind(sides[1].endpoint, &sides[1].result, sides[1].memory, window,
				 set.buffers[1], MESSAGE_SIZE,
				 ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE, &descriptor);
}

static HRESULT post(ND2_REQUEST_TYPE type)
{
	const int side = type == Nd2RequestTypeReceive;
	const ND_SGE sge = { set.buffers[side], MESSAGE_SIZE, sides[side].memory };
	INDEndpoint *endpoint = sides[side].endpoint;

	if (type == Nd2RequestTypeReceive)
		return INDEndpoint_Receive(endpoint, &sides[side].result, &sge, 1);
	if (type == Nd2RequestTypeSend)
		return INDEndpoint_Send(endpoint, &sides[side].result, &sge, 1, 0);
	return (type == Nd2RequestTypeRead ? endpoint->lpVtbl->Read : endpoint->lpVtbl->Write)(
		endpoint, &sides[side].result, &sge, 1, &descriptor, 0, 0);
}

static HRESULT take_result(int side)
{
	ND_RESULT *result;

	return INDCompletionQueue_GetResults(sides[side].cq, &result, 1) ? result->Status
									 : ND_PENDING;
}

const struct story story_v1 = { "v1",	open_side, open_door,  dial,   get_request,
				reply,	complete,  watch,      notify, disconnect,
				expose, post,	   take_result };
