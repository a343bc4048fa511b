#include "story.h"

static struct {
	IND2Adapter *adapter;
	HANDLE file;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2Connector *connector;
	IND2MemoryRegion *region;
} sides[2];

static IND2Listener *door;

static bool make_objects(int side)
{
	IND2Adapter *adapter = sides[side].adapter;
	HANDLE file = sides[side].file;

	return made(IND2Adapter_CreateCompletionQueue(adapter, &IID_IND2CompletionQueue, file,
						      2 * STORY_DEPTH, 0, 0,
						      (void **)&sides[side].cq),
		    &sides[side].cq) &&
	       made(IND2Adapter_CreateQueuePair(adapter, &IID_IND2QueuePair,
						(IUnknown *)sides[side].cq,
						(IUnknown *)sides[side].cq, NULL, STORY_DEPTH,
						STORY_DEPTH, 1, 1, 0, (void **)&sides[side].qp),
		    &sides[side].qp) &&
	       made(IND2Adapter_CreateMemoryRegion(adapter, &IID_IND2MemoryRegion, file,
						   (void **)&sides[side].region),
		    &sides[side].region) &&
	       made(IND2Adapter_CreateConnector(adapter, &IID_IND2Connector, file,
						(void **)&sides[side].connector),
		    &sides[side].connector) &&
	       (!side ||
		made(IND2Adapter_CreateListener(adapter, &IID_IND2Listener, file, (void **)&door),
		     &door));
}

static bool open_side(int side)
{
	if (!made(NdOpenAdapter(&IID_IND2Adapter, &set.addresses[side].any, sizeof(union address),
				(void **)&sides[side].adapter),
		  &sides[side].adapter) ||
	    IND2Adapter_CreateOverlappedFile(sides[side].adapter, &sides[side].file) != ND_SUCCESS)
		return false;

	const bool has_objects = make_objects(side);
	CloseHandle(sides[side].file);
	return has_objects &&
	       succeeds(IND2MemoryRegion_Register(
				sides[side].region, set.buffers[side], MESSAGE_SIZE,
				ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE,
				&set.steps[side]),
			&set.steps[side]);
}

static bool open_door(void)
{
	ULONG size = sizeof(union address);

	return !IND2Connector_Bind(sides[0].connector, &set.addresses[0].any, size) &&
	       !IND2Listener_Bind(door, &set.addresses[1].any, size) &&
	       !IND2Listener_Listen(door, 0) &&
	       !IND2Listener_GetLocalAddress(door, &set.addresses[1].any, &size);
}

static HRESULT dial(void)
{
	return IND2Connector_Connect(sides[0].connector, (IUnknown *)sides[0].qp,
				     &set.addresses[1].any, sizeof(union address), 1, 1, NULL, 0,
				     &set.steps[0]);
}

static HRESULT get_request(void)
{
	return IND2Listener_GetConnectionRequest(door, (IUnknown *)sides[1].connector,
						 &set.steps[1]);
}

static HRESULT reply(void)
{
	return IND2Connector_Accept(sides[1].connector, (IUnknown *)sides[1].qp, 1, 1, NULL, 0,
				    &set.steps[1]);
}

static HRESULT complete(void)
{
	return IND2Connector_CompleteConnect(sides[0].connector, &set.steps[0]);
}

static HRESULT watch(void)
{
	return IND2Connector_NotifyDisconnect(sides[1].connector, &set.watch);
}

static HRESULT notify(int side)
{
	return IND2CompletionQueue_Notify(sides[side].cq, ND_CQ_NOTIFY_ANY, &set.notify);
}

static HRESULT disconnect(int side)
{
	return IND2Connector_Disconnect(sides[side].connector, &set.steps[side]);
}

static HRESULT post(ND2_REQUEST_TYPE type)
{
	const int side = type == Nd2RequestTypeReceive;
	const ND2_SGE sge = { set.buffers[side], MESSAGE_SIZE,
			      IND2MemoryRegion_GetLocalToken(sides[side].region) };
	IND2QueuePair *qp = sides[side].qp;

	if (type == Nd2RequestTypeReceive)
		return IND2QueuePair_Receive(qp, NULL, &sge, 1);
	if (type == Nd2RequestTypeSend)
		return IND2QueuePair_Send(qp, NULL, &sge, 1, 0);
	return (type == Nd2RequestTypeRead ? qp->lpVtbl->Read : qp->lpVtbl->Write)(
		qp, NULL, &sge, 1, (uintptr_t)set.buffers[1],
		IND2MemoryRegion_GetRemoteToken(sides[1].region), 0);
}

static HRESULT take_result(int side)
{
	ND2_RESULT result;

	return IND2CompletionQueue_GetResults(sides[side].cq, &result, 1) ? result.Status
									  : ND_PENDING;
}

const struct story story_v2 = { "v2",  open_side, open_door,  dial,   get_request,
				reply, complete,  watch,      notify, disconnect,
				NULL,  post,	  take_result };
