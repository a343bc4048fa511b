/*
 * ndecho IPV4-ADDRESS PORT: echoes the messages of any number of clients, from one epoll loop.
 *
 *     cc ndecho.c $(pkg-config --cflags --libs netdirect) -o ndecho
 */
#include <arpa/inet.h>
#include <netdirect.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#define DEPTH 8
#define MESSAGE_SIZE 4096

/* It has one request out at a time, whose completion calls `next`. */
struct client {
	OVERLAPPED ov;
	HRESULT (*next)(struct client *client);
	IND2Connector *connector;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2MemoryRegion *region;
	char buffers[DEPTH][MESSAGE_SIZE];
};

static IND2Adapter *adapter;
static IND2Listener *listener;
static HANDLE file;
static struct client *awaited; /* the one that is with the listener */

static void must(HRESULT status)
{
	if (status == ND_SUCCESS || status == ND_PENDING)
		return;
	fprintf(stderr, "ndecho: %s: %s\n", netdirect_status_name(status),
		netdirect_status_meaning(status));
	exit(EXIT_FAILURE);
}

static ND2_SGE sge_of(const struct client *client, void *buffer, ULONG size)
{
	return (ND2_SGE){ buffer, size, IND2MemoryRegion_GetLocalToken(client->region) };
}

static HRESULT receive(const struct client *client, void *buffer)
{
	const ND2_SGE sge = sge_of(client, buffer, MESSAGE_SIZE);

	return IND2QueuePair_Receive(client->qp, buffer, &sge, 1);
}

/* A disconnect flushes the receives, so it ends here too. */
static HRESULT echo(struct client *client)
{
	ND2_RESULT results[DEPTH];
	ULONG count;

	while ((count = IND2CompletionQueue_GetResults(client->cq, results, DEPTH))) {
		for (const ND2_RESULT *result = results; result < results + count; result++) {
			const ND2_SGE sge =
				sge_of(client, result->RequestContext, result->BytesTransferred);
			HRESULT status = result->Status;

			if (status == ND_SUCCESS && result->RequestType == Nd2RequestTypeReceive)
				status = IND2QueuePair_Send(client->qp, sge.Buffer, &sge, 1, 0);
			else if (status == ND_SUCCESS)
				status = receive(client, sge.Buffer);
			if (status != ND_SUCCESS)
				return status;
		}
	}
	return IND2CompletionQueue_Notify(client->cq, ND_CQ_NOTIFY_ANY, &client->ov);
}

static HRESULT accept_client(struct client *client)
{
	HRESULT status = IND2Adapter_CreateCompletionQueue(adapter, &IID_IND2CompletionQueue, file,
							   DEPTH, 0, 0, (void **)&client->cq);

	if (status == ND_SUCCESS)
		status = IND2Adapter_CreateQueuePair(
			adapter, &IID_IND2QueuePair, (IUnknown *)client->cq, (IUnknown *)client->cq,
			NULL, DEPTH, DEPTH, 1, 1, 0, (void **)&client->qp);
	for (int i = 0; i < DEPTH && status == ND_SUCCESS; i++)
		status = receive(client, client->buffers[i]);
	client->next = echo;
	if (status != ND_SUCCESS)
		return status;
	return IND2Connector_Accept(client->connector, (IUnknown *)client->qp, 0, 0, NULL, 0,
				    &client->ov);
}

static HRESULT register_buffers(struct client *client)
{
	const HRESULT status = IND2Adapter_CreateMemoryRegion(adapter, &IID_IND2MemoryRegion, file,
							      (void **)&client->region);

	client->next = accept_client;
	if (status != ND_SUCCESS)
		return status;
	return IND2MemoryRegion_Register(client->region, client->buffers, sizeof(client->buffers),
					 ND_MR_FLAG_ALLOW_LOCAL_WRITE, &client->ov);
}

static void await_client(void)
{
	awaited = calloc(1, sizeof(*awaited));
	must(awaited ? ND_SUCCESS : ND_NO_MEMORY);
	awaited->next = register_buffers;
	must(IND2Adapter_CreateConnector(adapter, &IID_IND2Connector, file,
					 (void **)&awaited->connector));
	must(IND2Listener_GetConnectionRequest(listener, (IUnknown *)awaited->connector,
					       &awaited->ov));
}

static void drop(struct client *client)
{
	IUnknown *const objects[] = { (IUnknown *)client->connector, (IUnknown *)client->qp,
				      (IUnknown *)client->cq, (IUnknown *)client->region };

	for (size_t i = 0; i < sizeof(objects) / sizeof(objects[0]); i++) {
		if (objects[i])
			IUnknown_Release(objects[i]);
	}
	free(client);
}

static void take_packet(HANDLE port)
{
	OVERLAPPED *ov;
	ULONG_PTR key;
	DWORD bytes;
	const BOOL succeeded = GetQueuedCompletionStatus(port, &bytes, &key, &ov, 0);
	struct client *client = (struct client *)ov;

	if (client == awaited)
		await_client();
	if (client && (!succeeded || client->next(client) != ND_PENDING))
		drop(client);
}

static HANDLE start_listening(struct sockaddr_in address)
{
	ULONG size = sizeof(address);

	must(NdStartup());
	must(NdOpenAdapter(&IID_IND2Adapter, (struct sockaddr *)&address, size, (void **)&adapter));
	must(IND2Adapter_CreateOverlappedFile(adapter, &file));
	must(IND2Adapter_CreateListener(adapter, &IID_IND2Listener, file, (void **)&listener));
	must(IND2Listener_Bind(listener, (struct sockaddr *)&address, size));
	must(IND2Listener_Listen(listener, 0));
	must(IND2Listener_GetLocalAddress(listener, (struct sockaddr *)&address, &size));
	printf("listening on %s:%u\n", inet_ntoa(address.sin_addr), ntohs(address.sin_port));
	fflush(stdout);
	return CreateIoCompletionPort(file, NULL, 0, 0);
}

static void watch(int loop, int descriptor)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = descriptor };

	must(epoll_ctl(loop, EPOLL_CTL_ADD, descriptor, &event) ? ND_INSUFFICIENT_RESOURCES
								: ND_SUCCESS);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	char *rest = NULL;
	const unsigned long number = argc == 3 ? strtoul(argv[2], &rest, 10) : 0;
	sigset_t stops;

	if (!rest || *rest || number > UINT16_MAX ||
	    inet_pton(AF_INET, argv[1], &address.sin_addr) != 1) {
		fputs("usage: ndecho IPV4-ADDRESS PORT\n", stderr);
		return 2;
	}
	address.sin_port = htons((uint16_t)number);
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);

	HANDLE port = start_listening(address);
	const int signals = signalfd(-1, &stops, 0);
	const int loop = epoll_create1(0);

	/* The completion port is one more descriptor among the program's own. */
	watch(loop, netdirect_handle_descriptor(port));
	watch(loop, signals);
	await_client();
	for (struct epoll_event event = { .data.fd = -1 }; event.data.fd != signals;) {
		if (epoll_wait(loop, &event, 1, -1) == 1 && event.data.fd != signals)
			take_packet(port);
	}
	return EXIT_SUCCESS;
}
