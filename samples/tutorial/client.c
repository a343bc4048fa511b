/*
 * client IPV4-ADDRESS PORT TEXT: sends the text to server.c or ndecho.c, and prints the answer.
 *
 *     cc client.c $(pkg-config --cflags --libs netdirect) -o client
 */
#include <arpa/inet.h>
#include <netdirect.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEPTH 1 /* requests that can be posted to each queue */
#define SGES 1	/* buffers in a request */
#define MESSAGE_SIZE 4096
#define ATTEMPTS 10

struct client {
	IND2Adapter *adapter;
	HANDLE file;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2MemoryRegion *region;
	IND2Connector *connector;
	struct {
		char text[MESSAGE_SIZE];
		char answer[MESSAGE_SIZE];
	} buffers;
};

static HRESULT report(const char *call, HRESULT status)
{
	fprintf(stderr, "client: %s: %s (%s)\n", call, netdirect_status_name(status),
		netdirect_status_meaning(status));
	return status;
}

/* Opens the adapter from which the route to the server starts. */
static HRESULT open_adapter(struct client *client, const struct sockaddr_in *server,
			    struct sockaddr_in *local)
{
	SIZE_T size = sizeof(*local);
	HRESULT status;

	status = NdResolveAddress((const struct sockaddr *)server, sizeof(*server),
				  (struct sockaddr *)local, &size);
	if (status != ND_SUCCESS)
		return report("NdResolveAddress", status);
	status = NdOpenAdapter(&IID_IND2Adapter, (struct sockaddr *)local, size,
			       (void **)&client->adapter);
	if (status != ND_SUCCESS)
		return report("NdOpenAdapter", status);
	return ND_SUCCESS;
}

static HRESULT create_objects(struct client *client)
{
	HRESULT status;

	status = IND2Adapter_CreateOverlappedFile(client->adapter, &client->file);
	if (status != ND_SUCCESS)
		return report("CreateOverlappedFile", status);

	/* The CQ has room for the results of one receive and one send. */
	status = IND2Adapter_CreateCompletionQueue(client->adapter, &IID_IND2CompletionQueue,
						   client->file, 2 * DEPTH, 0, 0,
						   (void **)&client->cq);
	if (status != ND_SUCCESS)
		return report("CreateCompletionQueue", status);
	status = IND2Adapter_CreateQueuePair(client->adapter, &IID_IND2QueuePair,
					     (IUnknown *)client->cq, (IUnknown *)client->cq, NULL,
					     DEPTH, DEPTH, SGES, SGES, 0, (void **)&client->qp);
	if (status != ND_SUCCESS)
		return report("CreateQueuePair", status);

	status = IND2Adapter_CreateMemoryRegion(client->adapter, &IID_IND2MemoryRegion,
						client->file, (void **)&client->region);
	if (status != ND_SUCCESS)
		return report("CreateMemoryRegion", status);
	status = IND2Adapter_CreateConnector(client->adapter, &IID_IND2Connector, client->file,
					     (void **)&client->connector);
	if (status != ND_SUCCESS)
		return report("CreateConnector", status);
	return ND_SUCCESS;
}

static HRESULT register_buffers(struct client *client)
{
	const SIZE_T size = sizeof(client->buffers);
	OVERLAPPED ov = { 0 };
	HRESULT status;

	status = IND2MemoryRegion_Register(client->region, &client->buffers, size,
					   ND_MR_FLAG_ALLOW_LOCAL_WRITE, &ov);
	if (status == ND_PENDING)
		status = IND2MemoryRegion_GetOverlappedResult(client->region, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Register", status);
	return ND_SUCCESS;
}

static HRESULT post_receive(struct client *client)
{
	const UINT32 token = IND2MemoryRegion_GetLocalToken(client->region);
	const ND2_SGE sge = { client->buffers.answer, MESSAGE_SIZE, token };
	const HRESULT status = IND2QueuePair_Receive(client->qp, NULL, &sge, 1);

	if (status != ND_SUCCESS)
		return report("Receive", status);
	return ND_SUCCESS;
}

static HRESULT connect_to(struct client *client, const struct sockaddr_in *server,
			  const struct sockaddr_in *local)
{
	IND2Connector *connector = client->connector;
	const struct sockaddr *peer = (const struct sockaddr *)server;
	OVERLAPPED ov = { 0 };
	HRESULT status;

	status = IND2Connector_Bind(connector, (const struct sockaddr *)local, sizeof(*local));
	if (status != ND_SUCCESS)
		return report("Bind", status);

	for (int attempt = 1;; attempt++) {
		status = IND2Connector_Connect(connector, (IUnknown *)client->qp, peer,
					       sizeof(*server), 0, 0, NULL, 0, &ov);
		if (status == ND_PENDING)
			status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
		if (status == ND_SUCCESS)
			break;
		report("Connect", status);
		if (attempt == ATTEMPTS ||
		    (status != ND_CONNECTION_REFUSED && status != ND_IO_TIMEOUT))
			return status;
		sleep(1);
	}

	status = IND2Connector_CompleteConnect(connector, &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("CompleteConnect", status);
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

static HRESULT exchange(struct client *client, ULONG size)
{
	const UINT32 token = IND2MemoryRegion_GetLocalToken(client->region);
	const ND2_SGE sge = { client->buffers.text, size, token };
	HRESULT status = IND2QueuePair_Send(client->qp, NULL, &sge, 1, 0);
	ND2_RESULT result;

	if (status != ND_SUCCESS)
		return report("Send", status);
	/* The Send and the Receive each have a result, and either may come first. */
	for (int i = 0; i < 2; i++) {
		status = await_result(client->cq, &result);
		if (status != ND_SUCCESS)
			return report("waiting for the answer", status);
		if (result.RequestType == Nd2RequestTypeReceive)
			printf("%.*s\n", (int)result.BytesTransferred, client->buffers.answer);
	}
	return ND_SUCCESS;
}

static HRESULT disconnect(IND2Connector *connector)
{
	OVERLAPPED ov = { 0 };
	HRESULT status = IND2Connector_Disconnect(connector, &ov);

	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	if (status == ND_TIMEOUT) {
		fputs("client: the server does not answer; closing without it\n", stderr);
		status = IND2Connector_Disconnect(connector, &ov);
		if (status == ND_PENDING)
			status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	}
	if (status != ND_SUCCESS)
		return report("Disconnect", status);
	return ND_SUCCESS;
}

static HRESULT run(struct client *client, const struct sockaddr_in *server, ULONG size)
{
	struct sockaddr_in local;
	HRESULT status = open_adapter(client, server, &local);

	if (status == ND_SUCCESS)
		status = create_objects(client);
	if (status == ND_SUCCESS)
		status = register_buffers(client);
	if (status == ND_SUCCESS)
		status = post_receive(client);
	if (status == ND_SUCCESS)
		status = connect_to(client, server, &local);
	if (status == ND_SUCCESS)
		status = exchange(client, size);
	if (status == ND_SUCCESS)
		status = disconnect(client->connector);
	return status;
}

static void release(IUnknown *object)
{
	if (object)
		IUnknown_Release(object);
}

static void clean_up(struct client *client)
{
	release((IUnknown *)client->connector);
	release((IUnknown *)client->qp);
	release((IUnknown *)client->region);
	release((IUnknown *)client->cq);
	if (client->file)
		CloseHandle(client->file);
	release((IUnknown *)client->adapter);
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
	struct client client = { 0 };
	struct sockaddr_in server;
	HRESULT status;
	size_t size;

	if (argc != 4 || !parse_address(argv[1], argv[2], &server)) {
		fputs("usage: client IPV4-ADDRESS PORT TEXT\n", stderr);
		return 2;
	}
	size = strlen(argv[3]);
	if (size > MESSAGE_SIZE) {
		fprintf(stderr, "client: the text is longer than %d bytes\n", MESSAGE_SIZE);
		return 2;
	}
	memcpy(client.buffers.text, argv[3], size);

	status = NdStartup();
	if (status != ND_SUCCESS) {
		report("NdStartup", status);
		return EXIT_FAILURE;
	}
	status = run(&client, &server, (ULONG)size);
	clean_up(&client);
	NdCleanup();
	return status == ND_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
