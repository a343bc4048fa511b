/*
 * server IPV4-ADDRESS PORT: takes one client, sends its message back, and exits when it leaves.
 *
 *     cc server.c $(pkg-config --cflags --libs netdirect) -o server
 */
#include <arpa/inet.h>
#include <netdirect.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define DEPTH 1 /* requests that can be posted to each queue */
#define SGES 1	/* buffers in a request */
#define MESSAGE_SIZE 4096

struct server {
	IND2Adapter *adapter;
	HANDLE file;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2MemoryRegion *region;
	IND2Connector *connector;
	IND2Listener *listener;
	char buffer[MESSAGE_SIZE];
};

static HRESULT report(const char *call, HRESULT status)
{
	fprintf(stderr, "server: %s: %s (%s)\n", call, netdirect_status_name(status),
		netdirect_status_meaning(status));
	return status;
}

static HRESULT create_objects(struct server *server, const struct sockaddr_in *address)
{
	HRESULT status;

	status = NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)address, sizeof(*address),
			       (void **)&server->adapter);
	if (status != ND_SUCCESS)
		return report("NdOpenAdapter", status);
	status = IND2Adapter_CreateOverlappedFile(server->adapter, &server->file);
	if (status != ND_SUCCESS)
		return report("CreateOverlappedFile", status);

	/* The CQ has room for the results of one receive and one send. */
	status = IND2Adapter_CreateCompletionQueue(server->adapter, &IID_IND2CompletionQueue,
						   server->file, 2 * DEPTH, 0, 0,
						   (void **)&server->cq);
	if (status != ND_SUCCESS)
		return report("CreateCompletionQueue", status);
	status = IND2Adapter_CreateQueuePair(server->adapter, &IID_IND2QueuePair,
					     (IUnknown *)server->cq, (IUnknown *)server->cq, NULL,
					     DEPTH, DEPTH, SGES, SGES, 0, (void **)&server->qp);
	if (status != ND_SUCCESS)
		return report("CreateQueuePair", status);

	status = IND2Adapter_CreateMemoryRegion(server->adapter, &IID_IND2MemoryRegion,
						server->file, (void **)&server->region);
	if (status != ND_SUCCESS)
		return report("CreateMemoryRegion", status);
	status = IND2Adapter_CreateConnector(server->adapter, &IID_IND2Connector, server->file,
					     (void **)&server->connector);
	if (status != ND_SUCCESS)
		return report("CreateConnector", status);
	return ND_SUCCESS;
}

/* The receive is posted before Accept, so that it is there when the client's message comes. */
static HRESULT prepare_receive(struct server *server)
{
	ND2_SGE sge = { server->buffer, MESSAGE_SIZE, 0 };
	OVERLAPPED ov = { 0 };
	HRESULT status;

	status = IND2MemoryRegion_Register(server->region, server->buffer, MESSAGE_SIZE,
					   ND_MR_FLAG_ALLOW_LOCAL_WRITE, &ov);
	if (status == ND_PENDING)
		status = IND2MemoryRegion_GetOverlappedResult(server->region, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Register", status);

	sge.MemoryRegionToken = IND2MemoryRegion_GetLocalToken(server->region);
	status = IND2QueuePair_Receive(server->qp, NULL, &sge, 1);
	if (status != ND_SUCCESS)
		return report("Receive", status);
	return ND_SUCCESS;
}

static HRESULT listen_on(struct server *server, struct sockaddr_in address)
{
	ULONG size = sizeof(address);
	HRESULT status;

	status = IND2Adapter_CreateListener(server->adapter, &IID_IND2Listener, server->file,
					    (void **)&server->listener);
	if (status != ND_SUCCESS)
		return report("CreateListener", status);
	status = IND2Listener_Bind(server->listener, (struct sockaddr *)&address, size);
	if (status != ND_SUCCESS)
		return report("Bind", status);
	status = IND2Listener_Listen(server->listener, 0);
	if (status != ND_SUCCESS)
		return report("Listen", status);

	/* If the port was 0, Bind has picked a free one. */
	status = IND2Listener_GetLocalAddress(server->listener, (struct sockaddr *)&address, &size);
	if (status != ND_SUCCESS)
		return report("GetLocalAddress", status);
	printf("listening on %s:%u\n", inet_ntoa(address.sin_addr), ntohs(address.sin_port));
	fflush(stdout);
	return ND_SUCCESS;
}

static HRESULT accept_client(struct server *server)
{
	IND2Connector *connector = server->connector;
	OVERLAPPED ov = { 0 };
	HRESULT status;

	status = IND2Listener_GetConnectionRequest(server->listener, (IUnknown *)connector, &ov);
	if (status == ND_PENDING)
		status = IND2Listener_GetOverlappedResult(server->listener, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("GetConnectionRequest", status);

	status = IND2Connector_Accept(connector, (IUnknown *)server->qp, 0, 0, NULL, 0, &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Accept", status);
	return ND_SUCCESS;
}

/* Takes the next result from the CQ, and sleeps while there is none. */
static HRESULT await_result(IND2CompletionQueue *cq, ND2_RESULT *result)
{
	OVERLAPPED ov = { 0 };

	while (IND2CompletionQueue_GetResults(cq, result, 1) == 0) {
		HRESULT status = IND2CompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY, &ov);

		if (status == ND_PENDING)
			status = IND2CompletionQueue_GetOverlappedResult(cq, &ov, TRUE);
		if (status != ND_SUCCESS)
			return status;
	}
	return result->Status;
}

static HRESULT echo(struct server *server)
{
	ND2_SGE sge = { server->buffer, 0, IND2MemoryRegion_GetLocalToken(server->region) };
	ND2_RESULT result;
	HRESULT status = await_result(server->cq, &result);

	if (status != ND_SUCCESS)
		return report("waiting for the message", status);
	printf("received %u bytes\n", result.BytesTransferred);
	fflush(stdout);

	sge.BufferLength = result.BytesTransferred;
	status = IND2QueuePair_Send(server->qp, NULL, &sge, 1, 0);
	if (status == ND_SUCCESS)
		status = await_result(server->cq, &result);
	if (status != ND_SUCCESS)
		return report("Send", status);
	return ND_SUCCESS;
}

static HRESULT await_disconnect(IND2Connector *connector)
{
	OVERLAPPED ov = { 0 };
	HRESULT status = IND2Connector_NotifyDisconnect(connector, &ov);

	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("NotifyDisconnect", status);

	/* The client has closed its side, so this Disconnect does not wait for it. */
	status = IND2Connector_Disconnect(connector, &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Disconnect", status);
	return ND_SUCCESS;
}

static HRESULT run(struct server *server, const struct sockaddr_in *address)
{
	HRESULT status = create_objects(server, address);

	if (status == ND_SUCCESS)
		status = prepare_receive(server);
	if (status == ND_SUCCESS)
		status = listen_on(server, *address);
	if (status == ND_SUCCESS)
		status = accept_client(server);
	if (status == ND_SUCCESS)
		status = echo(server);
	if (status == ND_SUCCESS)
		status = await_disconnect(server->connector);
	return status;
}

static void release(IUnknown *object)
{
	if (object)
		IUnknown_Release(object);
}

static void clean_up(struct server *server)
{
	release((IUnknown *)server->listener);
	release((IUnknown *)server->connector);
	release((IUnknown *)server->qp);
	release((IUnknown *)server->region);
	release((IUnknown *)server->cq);
	if (server->file)
		CloseHandle(server->file);
	release((IUnknown *)server->adapter);
}

static bool parse_address(const char *host, const char *port, struct sockaddr_in *address)
{
	char *end;
	const unsigned long number = strtoul(port, &end, 10);

	*address =
		(struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons((uint16_t)number) };
	return end != port && !*end && number <= UINT16_MAX &&
	       inet_pton(AF_INET, host, &address->sin_addr) == 1;
}

int main(int argc, char **argv)
{
	struct server server = { 0 };
	struct sockaddr_in address;
	HRESULT status;

	if (argc != 3 || !parse_address(argv[1], argv[2], &address)) {
		fputs("usage: server IPV4-ADDRESS PORT\n", stderr);
		return 2;
	}
	status = NdStartup();
	if (status != ND_SUCCESS) {
		report("NdStartup", status);
		return EXIT_FAILURE;
	}
	status = run(&server, &address);
	clean_up(&server);
	NdCleanup();
	return status == ND_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
