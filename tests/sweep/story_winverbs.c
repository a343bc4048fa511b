#include "story.h"

#include <endian.h>
#include <rdma/winverbs.h>

static struct side {
	IWVProvider *provider;
	IWVProtectionDomain *pd;
	IWVCompletionQueue *cq;
	IWVConnectQueuePair *qp;
	IWVConnectEndpoint *endpoint;
	WV_MEMORY_KEYS keys;
} sides[2];

static IWVConnectEndpoint *door;
static WV_CONNECT_PARAM param = { .ResponderResources = 1, .InitiatorDepth = 1, .RetryCount = 6 };

static bool make_qp_in_init(struct side *own, UINT8 port)
{
	WV_QP_ATTRIBUTES attributes = { .QpState = WvQpStateInit,
					.AddressVector.PortNumber = port };
	WV_QP_CREATE shape = { .pSendCq = own->cq,
			       .pReceiveCq = own->cq,
			       .SendDepth = STORY_DEPTH,
			       .SendSge = 1,
			       .ReceiveDepth = STORY_DEPTH,
			       .ReceiveSge = 1 };

	return made(IWVProtectionDomain_CreateConnectQueuePair(own->pd, &shape, &own->qp),
		    &own->qp) &&
	       !IWVConnectQueuePair_Modify(own->qp, &attributes, WV_QP_ATTR_STATE, NULL);
}

static bool open_side(int side)
{
	struct side *own = &sides[side];
	SIZE_T depth = (SIZE_T)2 * STORY_DEPTH;
	WV_DEVICE_ADDRESS place;
	IWVDevice *device;

	return made(WvGetObject(&IID_IWVProvider, (void **)&own->provider), &own->provider) &&
	       !IWVProvider_TranslateAddress(own->provider, &set.addresses[side].any, &place) &&
	       made(IWVProvider_OpenDevice(own->provider, place.DeviceGuid, &device), &device) &&
	       made(IWVDevice_AllocateProtectionDomain(device, &own->pd), &own->pd) &&
	       !IWVProtectionDomain_RegisterMemory(own->pd, set.buffers[side], MESSAGE_SIZE,
						   WV_ACCESS_REMOTE_READ | WV_ACCESS_REMOTE_WRITE,
						   NULL, &own->keys) &&
	       made(IWVDevice_CreateCompletionQueue(device, &depth, &own->cq), &own->cq) &&
	       make_qp_in_init(own, place.PortNumber) &&
	       made(IWVProvider_CreateConnectEndpoint(own->provider, &own->endpoint),
		    &own->endpoint);
}

static bool open_door(void)
{
	WV_CONNECT_ATTRIBUTES attributes;

	if (IWVConnectEndpoint_BindAddress(sides[0].endpoint, &set.addresses[0].any) ||
	    !made(IWVProvider_CreateConnectEndpoint(sides[1].provider, &door), &door) ||
	    IWVConnectEndpoint_BindAddress(door, &set.addresses[1].any) ||
	    IWVConnectEndpoint_Listen(door, 0) || IWVConnectEndpoint_Query(door, &attributes))
		return false;
	set.addresses[1].v6 = attributes.LocalAddress.Sin6;
	return true;
}

static HRESULT dial(void)
{
	return IWVConnectEndpoint_Connect(sides[0].endpoint, sides[0].qp, &set.addresses[1].any,
					  &param, &set.steps[0]);
}

static HRESULT get_request(void)
{
	return IWVConnectEndpoint_GetRequest(door, sides[1].endpoint, &set.steps[1]);
}

static HRESULT reply(void)
{
	return IWVConnectEndpoint_Accept(sides[1].endpoint, sides[1].qp, &param, &set.steps[1]);
}

static HRESULT complete(void)
{
	return IWVConnectEndpoint_Accept(sides[0].endpoint, NULL, &param, &set.steps[0]);
}

static HRESULT watch(void)
{
	return IWVConnectEndpoint_NotifyDisconnect(sides[1].endpoint, &set.watch);
}

static HRESULT notify(int side)
{
	return IWVCompletionQueue_Notify(sides[side].cq, WvCqNextCompletion, &set.notify);
}

static HRESULT disconnect(int side)
{
	return IWVConnectEndpoint_Disconnect(sides[side].endpoint, &set.steps[side]);
}

static HRESULT post(ND2_REQUEST_TYPE type)
{
	const int side = type == Nd2RequestTypeReceive;
	const NET64 address = htobe64((uintptr_t)set.buffers[1]);
	WV_SGE sge = { set.buffers[side], MESSAGE_SIZE, sides[side].keys.Lkey };
	IWVConnectQueuePair *qp = sides[side].qp;

	if (type == Nd2RequestTypeReceive)
		return IWVConnectQueuePair_PostReceive(qp, 0, &sge, 1);
	if (type == Nd2RequestTypeSend)
		return IWVConnectQueuePair_Send(qp, 0, &sge, 1, WV_SEND_SIGNALED, 0);
	if (type == Nd2RequestTypeRead)
		return IWVConnectQueuePair_Read(qp, 0, &sge, 1, WV_SEND_SIGNALED, address,
						sides[1].keys.Rkey);
	return IWVConnectQueuePair_Write(qp, 0, &sge, 1, WV_SEND_SIGNALED, 0, address,
					 sides[1].keys.Rkey);
}

static HRESULT take_result(int side)
{
	WV_COMPLETION completion;

	return IWVCompletionQueue_Poll(sides[side].cq, &completion, 1) ? (HRESULT)completion.Status
								       : ND_PENDING;
}

const struct story story_winverbs = { "WinVerbs", open_side, open_door,	 dial,	 get_request,
				      reply,	  complete,  watch,	 notify, disconnect,
				      NULL,	  post,	     take_result };
