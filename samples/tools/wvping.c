/*
 * wvping: a WinVerbs connection from start to end. The client sends numbered messages, and the
 * server echoes them until the client disconnects.
 *
 * Statuses are compared with WV_SUCCESS throughout. FAILED() would miss WV_TIMEOUT, and would take
 * WV_IO_PENDING for an error. Calls without an OVERLAPPED block, so those that may take long get
 * one, and tool_wait lets Ctrl-C end them.
 */
#include "common/report.h"

#include <sched.h>
#include <stdlib.h>

#define DEFAULT_PINGS 1000
#define QUEUE_DEPTH 16
#define MOST_TIMEOUTS 5
#define MOST_REFUSALS 100
#define REFUSAL_PAUSE_MS 50
#define MOST_RETRIES 7

static const struct tool_info tool = {
	.name = "wvping",
	.purpose = "Sends numbered messages through WinVerbs, and checks that each comes back.",
	.groups = OPTIONS_ROLES | OPTIONS_ITERATIONS,
	.port = 54328,
};

static IWVProvider *provider;
static IWVDevice *device;
static IWVProtectionDomain *domain;
static IWVCompletionQueue *cq;
static IWVConnectQueuePair *qp;
static IWVConnectEndpoint *endpoint;
static OVERLAPPED peer_left;
static WV_MEMORY_KEYS keys;
static WV_CONNECT_PARAM parameters = { .RetryCount = MOST_RETRIES, .RnrRetryCount = MOST_RETRIES };

static struct {
	uint8_t in[sizeof(uint32_t)];
	uint8_t out[sizeof(uint32_t)];
} buffers;

static void post_receive(void)
{
	WV_SGE sge = { buffers.in, sizeof(buffers.in), keys.Lkey };

	tool_check(IWVConnectQueuePair_PostReceive(qp, 0, &sge, 1), "post a receive");
}

static void create_objects(const union address *local)
{
	SIZE_T entries = (SIZE_T)2 * QUEUE_DEPTH;
	WV_DEVICE_ADDRESS place;

	tool_check(IWVProvider_TranslateAddress(provider, &local->any, &place), "find a device");
	tool_check(IWVProvider_OpenDevice(provider, place.DeviceGuid, &device), "open the device");
	tool_check(IWVDevice_AllocateProtectionDomain(device, &domain), "create a domain");
	tool_check(IWVDevice_CreateCompletionQueue(device, &entries, &cq), "create a queue");
	tool_check(IWVProtectionDomain_RegisterMemory(domain, &buffers, sizeof(buffers),
						      WV_ACCESS_LOCAL_WRITE, NULL, &keys),
		   "register the buffers");

	WV_QP_CREATE create = {
		.pSendCq = cq,
		.pReceiveCq = cq,
		.SendDepth = QUEUE_DEPTH,
		.SendSge = 1,
		.ReceiveDepth = QUEUE_DEPTH,
		.ReceiveSge = 1,
		.QpType = WvQpTypeRc,
	};
	tool_check(IWVProtectionDomain_CreateConnectQueuePair(domain, &create, &qp),
		   "create a queue pair");

	/* A new queue pair takes no receives. Accept moves it on from Init. */
	WV_QP_ATTRIBUTES init = { .QpState = WvQpStateInit,
				  .AddressVector.PortNumber = place.PortNumber };
	tool_check(IWVConnectQueuePair_Modify(qp, &init, WV_QP_ATTR_STATE, NULL),
		   "initialise the queue pair");
	post_receive();
}

static void accept_client(union address local)
{
	WV_CONNECT_ATTRIBUTES attributes;
	IWVConnectEndpoint *listener;

	tool_check(IWVProvider_CreateConnectEndpoint(provider, &listener), "create a listener");
	tool_check(IWVConnectEndpoint_BindAddress(listener, &local.any), "bind the listener");
	tool_check(IWVConnectEndpoint_Listen(listener, 1), "listen");
	IWVConnectEndpoint_Query(listener, &attributes);
	local.v6 = attributes.LocalAddress.Sin6;
	report_line("wvping: listening on %s", address_format(&local).text);

	HRESULT status = IWVConnectEndpoint_GetRequest(listener, endpoint, tool_overlapped());
	tool_check(tool_wait(listener, status), "get a connection request");
	IWVConnectEndpoint_Release(listener);

	/* With a wildcard, only the request tells which device is needed. */
	IWVConnectEndpoint_Query(endpoint, &attributes);
	local.v6 = attributes.LocalAddress.Sin6;
	create_objects(&local);
	status = IWVConnectEndpoint_Accept(endpoint, qp, &parameters, tool_overlapped());
	tool_check(tool_wait(endpoint, status), "accept the client");
}

/* Silence and refusal both leave the endpoint, the queue pair and its receive ready for more. */
static void connect_to_server(union address local, const union address *server)
{
	uint32_t refusals = 0;
	uint32_t timeouts = 0;

	create_objects(&local);
	tool_check(IWVConnectEndpoint_BindAddress(endpoint, &local.any), "bind the endpoint");
	for (;;) {
		HRESULT status = IWVConnectEndpoint_Connect(endpoint, qp, &server->any, &parameters,
							    tool_overlapped());

		status = tool_wait(endpoint, status);
		if (status == WV_SUCCESS)
			break;
		if (status == WV_TIMEOUT && ++timeouts < MOST_TIMEOUTS)
			report_line("wvping: no answer to Connect, so trying again");
		else if (status == WV_CONNECTION_REFUSED && ++refusals < MOST_REFUSALS)
			tool_sleep(REFUSAL_PAUSE_MS);
		else
			tool_fail(status, "cannot connect to %s", address_format(server).text);
	}
	/* The endpoint has kept the queue pair. */
	tool_check(IWVConnectEndpoint_Accept(endpoint, NULL, &parameters, NULL),
		   "complete the connection");
}

/* A peer that leaves flushes nothing, so only NotifyDisconnect tells of it. */
static void watch_peer(void)
{
	const char *transport = netdirect_connection_transport((IUnknown *)endpoint);
	const HRESULT status = IWVConnectEndpoint_NotifyDisconnect(endpoint, &peer_left);

	if (status != WV_IO_PENDING)
		tool_check(status, "watch the connection");
	report_line("wvping: connected over %s", transport);
	report_field("transport", json_string(transport));
	report_connection((IUnknown *)endpoint);
}

static void send_number(uint32_t number)
{
	WV_SGE sge = { buffers.out, sizeof(buffers.out), keys.Lkey };

	wire_put32(buffers.out, number);
	tool_check(IWVConnectQueuePair_Send(qp, 0, &sge, 1, WV_SEND_SIGNALED, 0), "post a send");
}

/* Returns false once the connection has ended, and after Ctrl-C. */
static bool receive_number(uint32_t *number)
{
	WV_COMPLETION completion;
	DWORD unused;

	while (!tool_signal) {
		/* Asked before the poll, so that the peer's last message is not missed. */
		const bool has_left = IWVConnectEndpoint_GetOverlappedResult(
					      endpoint, &peer_left, &unused, FALSE) != WV_PENDING;

		if (!IWVCompletionQueue_Poll(cq, &completion, 1)) {
			if (has_left)
				break;
			sched_yield();
		} else if (completion.Status != WvWcSuccess) {
			break;
		} else if (completion.Opcode & WvReceive) {
			*number = wire_get32(buffers.in);
			post_receive();
			return true;
		}
	}
	return false;
}

/* Both return how many messages went there and back. */
static uint32_t echo(void)
{
	uint32_t count = 0;

	for (uint32_t number; receive_number(&number); count++)
		send_number(number);
	return count;
}

static uint32_t ping(uint32_t wanted)
{
	uint32_t count = 0;

	for (uint32_t number; count < wanted; count++) {
		send_number(count);
		if (!receive_number(&number))
			break;
		if (number != count)
			tool_fail(STATUS_DATA_ERROR, "message %u came back as %u", count, number);
	}
	return count;
}

/* The first call waits for the peer. If that stays silent, a second closes without it. */
static void disconnect(void)
{
	HRESULT status = IWVConnectEndpoint_Disconnect(endpoint, NULL);

	if (status == WV_TIMEOUT) {
		report_line("wvping: no answer to Disconnect, so forcing it");
		status = IWVConnectEndpoint_Disconnect(endpoint, NULL);
	}
	tool_check(status, "disconnect");
}

static void release_objects(void)
{
	IWVConnectEndpoint_Release(endpoint);
	IWVConnectQueuePair_Release(qp);
	IWVCompletionQueue_Release(cq);
	IWVProtectionDomain_DeregisterMemory(domain, keys.Lkey, NULL);
	IWVProtectionDomain_Release(domain);
	IWVDevice_Release(device);
	IWVProvider_Release(provider);
}

int main(int argc, char **argv)
{
	const struct options options = options_parse(&tool, argc, argv);
	const uint32_t wanted =
		options.schedule.iterations ? options.schedule.iterations : DEFAULT_PINGS;

	report_open(&options);

	const union address local = options_local_address(&options);
	tool_check(WvGetObject(&IID_IWVProvider, (void **)&provider), "get the provider");
	tool_check(IWVProvider_CreateConnectEndpoint(provider, &endpoint), "create an endpoint");
	if (options.is_server)
		accept_client(local);
	else
		connect_to_server(local, &options.address);
	watch_peer();

	const uint32_t count = options.is_server ? echo() : ping(wanted);
	report_end_connection();
	disconnect();
	release_objects();
	report_line("wvping: disconnected after %u round trips", count);
	report_field("round_trips", json_integer(count));
	if (tool_signal)
		tool_fail_interrupted();
	if (!options.is_server && count < wanted)
		tool_fail(WV_CANCELLED, "the server stopped answering");
	report_close(NULL, WV_SUCCESS);
	return EXIT_SUCCESS;
}
