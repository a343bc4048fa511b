#include "api.h"

static IWVProvider *provider;
static IWVCompletionQueue *cq;
static IWVConnectQueuePair *qp;
static IWVConnectEndpoint *endpoint;
static IWVConnectEndpoint *listener;
static WV_CONNECT_PARAM parameters;
static WV_SGE sge;

static void wv_open(const union address *local, void *buffer)
{
	SIZE_T entries = (SIZE_T)2 * DEPTH;
	WV_QP_CREATE create = { .SendDepth = DEPTH,
				.SendSge = 1,
				.ReceiveDepth = DEPTH,
				.ReceiveSge = 1,
				.MaxInlineSend = MESSAGE_SIZE,
				.QpFlags = WV_QP_SIGNAL_SENDS };
	WV_QP_ATTRIBUTES init = { .QpState = WvQpStateInit };
	IWVProtectionDomain *domain;
	WV_DEVICE_ADDRESS place;
	WV_MEMORY_KEYS keys;
	IWVDevice *device;

	tool_check(WvGetObject(&IID_IWVProvider, (void **)&provider), "get the provider");
	tool_check(IWVProvider_CreateConnectEndpoint(provider, &endpoint), "create an endpoint");
	tool_check(IWVProvider_TranslateAddress(provider, &local->any, &place), "find a device");
	tool_check(IWVProvider_OpenDevice(provider, place.DeviceGuid, &device), "open the device");
	tool_check(IWVDevice_CreateCompletionQueue(device, &entries, &cq), "create a queue");
	tool_check(IWVDevice_AllocateProtectionDomain(device, &domain), "create a domain");
	create.pSendCq = create.pReceiveCq = cq;
	tool_check(IWVProtectionDomain_CreateConnectQueuePair(domain, &create, &qp),
		   "create a queue pair");
	init.AddressVector.PortNumber = place.PortNumber;
	tool_check(IWVConnectQueuePair_Modify(qp, &init, WV_QP_ATTR_STATE, NULL), "move to Init");
	tool_check(IWVProtectionDomain_RegisterMemory(domain, buffer, MESSAGE_SIZE,
						      WV_ACCESS_LOCAL_WRITE, NULL, &keys),
		   "register the buffer");
	sge = (WV_SGE){ buffer, MESSAGE_SIZE, keys.Lkey };
}

static void wv_listen(union address *local)
{
	WV_CONNECT_ATTRIBUTES attributes;

	tool_check(IWVProvider_CreateConnectEndpoint(provider, &listener), "create a listener");
	tool_check(IWVConnectEndpoint_BindAddress(listener, &local->any), "bind");
	tool_check(IWVConnectEndpoint_Listen(listener, 0), "listen");
	IWVConnectEndpoint_Query(listener, &attributes);
	local->v4 = attributes.LocalAddress.Sin;
}

static void wv_accept(void)
{
	tool_check(IWVConnectEndpoint_GetRequest(listener, endpoint, NULL), "get a request");
	tool_check(IWVConnectEndpoint_Accept(endpoint, qp, &parameters, NULL), "accept");
}

static HRESULT wv_connect(const union address *server)
{
	static union address local;

	if (!local.any.sa_family) {
		local = *server;
		local.v4.sin_port = 0;
		tool_check(IWVConnectEndpoint_BindAddress(endpoint, &local.any), "bind");
	}

	const HRESULT status =
		IWVConnectEndpoint_Connect(endpoint, qp, &server->any, &parameters, NULL);
	return status == WV_SUCCESS ? IWVConnectEndpoint_Accept(endpoint, NULL, &parameters, NULL)
				    : status;
}

static inline void wv_send(void)
{
	expect_success(IWVConnectQueuePair_Send(qp, 0, &sge, 1, WV_SEND_INLINE, 0));
}

static inline void wv_receive(void)
{
	expect_success(IWVConnectQueuePair_PostReceive(qp, 0, &sge, 1));
}

static inline void wv_poll(struct tally *finished)
{
	WV_COMPLETION results[DEPTH];
	const SIZE_T count = IWVCompletionQueue_Poll(cq, results, DEPTH);

	for (SIZE_T i = 0; i < count; i++) {
		expect_success(results[i].Status == WvWcSuccess ? WV_SUCCESS : WV_UNSUCCESSFUL);
		tally_add(finished, results[i].Opcode & WvReceive);
	}
}

static void wv_play(bool leads, uint32_t trips)
{
	play(leads, trips, wv_send, wv_receive, wv_poll);
}

const struct api api_winverbs = { "WinVerbs", wv_open,	  wv_listen, wv_accept,
				  wv_connect, wv_receive, wv_play };
