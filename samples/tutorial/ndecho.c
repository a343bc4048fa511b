/*
 * ndecho IPV4-ADDRESS PORT: echoes the messages of any number of clients, from one epoll loop,
 * until SIGINT or SIGTERM.
 *
 *     cc ndecho.c $(pkg-config --cflags --libs netdirect) -o ndecho
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netdirect.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define DEPTH 8 /* buffers of a client; each is posted for a receive or for a send */
#define SGES 1	/* buffers in a request */
#define MESSAGE_SIZE 4096

/* A client has one overlapped request pending at a time, and its state says which. */
struct client {
	OVERLAPPED ov; /* comes first, so that a packet's OVERLAPPED is the client */
	enum {
		AWAITING_REQUEST,
		REGISTERING,
		ACCEPTING,
		ECHOING
	} state;
	LIST_ENTRY(client) link;
	IND2Connector *connector;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2MemoryRegion *region;
	char buffers[DEPTH][MESSAGE_SIZE];
};

struct server {
	IND2Adapter *adapter;
	HANDLE file;
	HANDLE port;
	IND2Listener *listener;
	LIST_HEAD(, client) clients;
};

static HRESULT report(const char *call, HRESULT status)
{
	fprintf(stderr, "ndecho: %s: %s (%s)\n", call, netdirect_status_name(status),
		netdirect_status_meaning(status));
	return status;
}

static HRESULT report_errno(const char *call)
{
	perror(call);
	return ND_UNSUCCESSFUL;
}

static void release(IUnknown *object)
{
	if (object)
		IUnknown_Release(object);
}

static void drop(struct client *client)
{
	LIST_REMOVE(client, link);
	release((IUnknown *)client->connector);
	release((IUnknown *)client->qp);
	release((IUnknown *)client->region);
	release((IUnknown *)client->cq);
	free(client);
}

static ND2_SGE sge_of(const struct client *client, void *buffer, ULONG size)
{
	return (ND2_SGE){ buffer, size, IND2MemoryRegion_GetLocalToken(client->region) };
}

/* Each request has its buffer as its context, so that the result names the buffer. */
static HRESULT post_receive(const struct client *client, void *buffer)
{
	const ND2_SGE sge = sge_of(client, buffer, MESSAGE_SIZE);

	return IND2QueuePair_Receive(client->qp, buffer, &sge, 1);
}

static HRESULT post_send(const struct client *client, void *buffer, ULONG size)
{
	const ND2_SGE sge = sge_of(client, buffer, size);

	return IND2QueuePair_Send(client->qp, buffer, &sge, 1, 0);
}

/* A disconnect flushes the receives, so it shows here as a result with ND_CANCELED. */
static HRESULT echo(struct client *client)
{
	ND2_RESULT result;

	client->state = ECHOING;
	while (IND2CompletionQueue_GetResults(client->cq, &result, 1) == 1) {
		HRESULT status = result.Status;

		if (status == ND_SUCCESS && result.RequestType == Nd2RequestTypeReceive)
			status = post_send(client, result.RequestContext, result.BytesTransferred);
		else if (status == ND_SUCCESS)
			status = post_receive(client, result.RequestContext);
		if (status != ND_SUCCESS)
			return status;
	}
	return IND2CompletionQueue_Notify(client->cq, ND_CQ_NOTIFY_ANY, &client->ov);
}

static HRESULT accept_client(const struct server *server, struct client *client)
{
	HRESULT status;

	client->state = ACCEPTING;
	status = IND2Adapter_CreateCompletionQueue(server->adapter, &IID_IND2CompletionQueue,
						   server->file, DEPTH, 0, 0, (void **)&client->cq);
	if (status == ND_SUCCESS)
		status = IND2Adapter_CreateQueuePair(server->adapter, &IID_IND2QueuePair,
						     (IUnknown *)client->cq, (IUnknown *)client->cq,
						     NULL, DEPTH, DEPTH, SGES, SGES, 0,
						     (void **)&client->qp);
	for (int i = 0; i < DEPTH && status == ND_SUCCESS; i++)
		status = post_receive(client, client->buffers[i]);
	if (status != ND_SUCCESS)
		return status;
	return IND2Connector_Accept(client->connector, (IUnknown *)client->qp, 0, 0, NULL, 0,
				    &client->ov);
}

static HRESULT register_buffers(const struct server *server, struct client *client)
{
	HRESULT status;

	client->state = REGISTERING;
	status = IND2Adapter_CreateMemoryRegion(server->adapter, &IID_IND2MemoryRegion,
						server->file, (void **)&client->region);
	if (status != ND_SUCCESS)
		return status;
	return IND2MemoryRegion_Register(client->region, client->buffers, sizeof(client->buffers),
					 ND_MR_FLAG_ALLOW_LOCAL_WRITE, &client->ov);
}

/* Starts the request that follows the one that has completed, and returns ND_PENDING if it did. */
static HRESULT advance(const struct server *server, struct client *client)
{
	if (client->state == AWAITING_REQUEST)
		return register_buffers(server, client);
	if (client->state == REGISTERING)
		return accept_client(server, client);
	return echo(client);
}

/* Gives the listener a new connector, for the next connection request. */
static HRESULT await_client(struct server *server)
{
	struct client *client = calloc(1, sizeof(*client));
	HRESULT status;

	if (!client)
		return report_errno("ndecho: calloc");
	client->state = AWAITING_REQUEST;
	LIST_INSERT_HEAD(&server->clients, client, link);
	status = IND2Adapter_CreateConnector(server->adapter, &IID_IND2Connector, server->file,
					     (void **)&client->connector);
	if (status != ND_SUCCESS)
		return report("CreateConnector", status);
	status = IND2Listener_GetConnectionRequest(server->listener, (IUnknown *)client->connector,
						   &client->ov);
	if (status != ND_PENDING)
		return report("GetConnectionRequest", status);
	return ND_SUCCESS;
}

/* A client's failure drops that client. Only the listener's failure ends the server. */
static HRESULT take_packet(struct server *server)
{
	struct client *client;
	OVERLAPPED *ov;
	ULONG_PTR key;
	DWORD bytes;
	HRESULT status;

	/* FALSE with an OVERLAPPED is a request that failed, and FALSE with none an empty port. */
	if (!GetQueuedCompletionStatus(server->port, &bytes, &key, &ov, 0) && !ov)
		return ND_SUCCESS;
	client = (struct client *)ov;
	status = IND2Connector_GetOverlappedResult(client->connector, ov, FALSE);

	if (client->state == AWAITING_REQUEST) {
		if (status != ND_SUCCESS)
			return report("GetConnectionRequest", status);
		status = await_client(server);
		if (status != ND_SUCCESS)
			return status;
	}
	if (status == ND_SUCCESS)
		status = advance(server, client);
	if (status != ND_PENDING) {
		if (status != ND_CANCELED)
			report("dropping a client", status);
		drop(client);
	}
	return ND_SUCCESS;
}

static HRESULT open_adapter(struct server *server, const struct sockaddr_in *address)
{
	HRESULT status;

	status = NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)address, sizeof(*address),
			       (void **)&server->adapter);
	if (status != ND_SUCCESS)
		return report("NdOpenAdapter", status);
	status = IND2Adapter_CreateOverlappedFile(server->adapter, &server->file);
	if (status != ND_SUCCESS)
		return report("CreateOverlappedFile", status);
	server->port = CreateIoCompletionPort(server->file, NULL, 0, 0);
	if (!server->port)
		return report("CreateIoCompletionPort", ND_UNSUCCESSFUL);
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

static bool watch(int loop, int descriptor)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = descriptor };

	return epoll_ctl(loop, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

static HRESULT serve(struct server *server, int signals)
{
	const int loop = epoll_create1(EPOLL_CLOEXEC);
	HRESULT status = ND_SUCCESS;
	struct epoll_event event;

	if (loop < 0)
		return report_errno("ndecho: epoll_create1");
	/* The completion port is one more descriptor among the program's own. */
	if (!watch(loop, netdirect_handle_descriptor(server->port)) || !watch(loop, signals))
		status = report_errno("ndecho: epoll_ctl");
	while (status == ND_SUCCESS) {
		const int count = epoll_wait(loop, &event, 1, -1);

		if (count == 1 && event.data.fd == signals)
			break;
		if (count == 1)
			status = take_packet(server);
		else if (errno != EINTR)
			status = report_errno("ndecho: epoll_wait");
	}
	close(loop);
	return status;
}

static HRESULT run(struct server *server, const struct sockaddr_in *address)
{
	sigset_t stops;
	HRESULT status;
	int signals;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	signals = signalfd(-1, &stops, SFD_CLOEXEC);
	if (signals < 0)
		return report_errno("ndecho: signalfd");

	status = open_adapter(server, address);
	if (status == ND_SUCCESS)
		status = listen_on(server, *address);
	if (status == ND_SUCCESS)
		status = await_client(server);
	if (status == ND_SUCCESS)
		status = serve(server, signals);
	close(signals);
	return status;
}

/* Release cancels an object's pending requests. Their packets stay in the port, unread. */
static void clean_up(struct server *server)
{
	release((IUnknown *)server->listener);
	for (struct client *client = LIST_FIRST(&server->clients), *next; client; client = next) {
		next = LIST_NEXT(client, link);
		drop(client);
	}
	if (server->port)
		CloseHandle(server->port);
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
		fputs("usage: ndecho IPV4-ADDRESS PORT\n", stderr);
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
