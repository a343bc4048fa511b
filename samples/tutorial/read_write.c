/*
 * read_write target|initiator IPV4-ADDRESS PORT: the target opens a buffer to one peer. The
 * initiator reads the text in it, and writes that back in capitals. Both name the target's address.
 *
 *     cc read_write.c $(pkg-config --cflags --libs netdirect) -o read_write
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <netdirect.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 1 /* requests that can be posted to each queue */
#define SGES 1	/* buffers in a request */
#define READS 1 /* Reads that can be in flight */
#define BUFFER_SIZE 64

/* The private data of a reply is padded with zeros to this size, which is MaxCalleeData. */
#define PRIVATE_DATA_SIZE 148

/* The target sends this as the private data of its Accept. Both fields are in network order. */
struct remote_buffer {
	UINT64 address;
	UINT32 token;
	UINT32 padding;
};

struct side {
	IND2Adapter *adapter;
	HANDLE file;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2MemoryRegion *region;
	IND2Connector *connector;
	IND2Listener *listener; /* only the target has one */
	char buffer[BUFFER_SIZE];
};

static HRESULT report(const char *call, HRESULT status)
{
	fprintf(stderr, "read_write: %s: %s (%s)\n", call, netdirect_status_name(status),
		netdirect_status_meaning(status));
	return status;
}

static HRESULT create_objects(struct side *side, const struct sockaddr_in *local)
{
	HRESULT status;

	status = NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)local, sizeof(*local),
			       (void **)&side->adapter);
	if (status != ND_SUCCESS)
		return report("NdOpenAdapter", status);
	status = IND2Adapter_CreateOverlappedFile(side->adapter, &side->file);
	if (status != ND_SUCCESS)
		return report("CreateOverlappedFile", status);

	/* The CQ has room for the results of one receive and one send. */
	status = IND2Adapter_CreateCompletionQueue(side->adapter, &IID_IND2CompletionQueue,
						   side->file, 2 * DEPTH, 0, 0, (void **)&side->cq);
	if (status != ND_SUCCESS)
		return report("CreateCompletionQueue", status);
	status = IND2Adapter_CreateQueuePair(side->adapter, &IID_IND2QueuePair,
					     (IUnknown *)side->cq, (IUnknown *)side->cq, NULL,
					     DEPTH, DEPTH, SGES, SGES, 0, (void **)&side->qp);
	if (status != ND_SUCCESS)
		return report("CreateQueuePair", status);

	status = IND2Adapter_CreateMemoryRegion(side->adapter, &IID_IND2MemoryRegion, side->file,
						(void **)&side->region);
	if (status != ND_SUCCESS)
		return report("CreateMemoryRegion", status);
	status = IND2Adapter_CreateConnector(side->adapter, &IID_IND2Connector, side->file,
					     (void **)&side->connector);
	if (status != ND_SUCCESS)
		return report("CreateConnector", status);
	return ND_SUCCESS;
}

static HRESULT register_buffer(struct side *side, ULONG rights)
{
	OVERLAPPED ov = { 0 };
	HRESULT status;

	status = IND2MemoryRegion_Register(side->region, side->buffer, BUFFER_SIZE, rights, &ov);
	if (status == ND_PENDING)
		status = IND2MemoryRegion_GetOverlappedResult(side->region, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Register", status);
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

static HRESULT listen_on(struct side *side, struct sockaddr_in address)
{
	ULONG size = sizeof(address);
	HRESULT status;

	status = IND2Adapter_CreateListener(side->adapter, &IID_IND2Listener, side->file,
					    (void **)&side->listener);
	if (status != ND_SUCCESS)
		return report("CreateListener", status);
	status = IND2Listener_Bind(side->listener, (struct sockaddr *)&address, size);
	if (status != ND_SUCCESS)
		return report("Bind", status);
	status = IND2Listener_Listen(side->listener, 0);
	if (status != ND_SUCCESS)
		return report("Listen", status);

	/* If the port was 0, Bind has picked a free one. */
	status = IND2Listener_GetLocalAddress(side->listener, (struct sockaddr *)&address, &size);
	if (status != ND_SUCCESS)
		return report("GetLocalAddress", status);
	printf("listening on %s:%u\n", inet_ntoa(address.sin_addr), ntohs(address.sin_port));
	fflush(stdout);
	return ND_SUCCESS;
}

static HRESULT accept_initiator(struct side *side)
{
	const struct remote_buffer remote = {
		.address = htobe64((uintptr_t)side->buffer),
		.token = IND2MemoryRegion_GetRemoteToken(side->region),
	};
	IND2Connector *connector = side->connector;
	OVERLAPPED ov = { 0 };
	HRESULT status;

	/* This receive has no buffer, since the message that says "done" is empty. */
	status = IND2QueuePair_Receive(side->qp, NULL, NULL, 0);
	if (status != ND_SUCCESS)
		return report("Receive", status);

	status = IND2Listener_GetConnectionRequest(side->listener, (IUnknown *)connector, &ov);
	if (status == ND_PENDING)
		status = IND2Listener_GetOverlappedResult(side->listener, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("GetConnectionRequest", status);

	status = IND2Connector_Accept(connector, (IUnknown *)side->qp, READS, 0, &remote,
				      sizeof(remote), &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Accept", status);
	return ND_SUCCESS;
}

static HRESULT await_initiator(struct side *side)
{
	OVERLAPPED ov = { 0 };
	ND2_RESULT result;
	HRESULT status = await_result(side->cq, &result);

	if (status != ND_SUCCESS)
		return report("waiting for the initiator", status);
	printf("the target now has: %.*s\n", BUFFER_SIZE, side->buffer);

	status = IND2Connector_NotifyDisconnect(side->connector, &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(side->connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("NotifyDisconnect", status);
	return ND_SUCCESS;
}

static HRESULT run_target(struct side *side, const struct sockaddr_in *address)
{
	const ULONG rights = ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE;
	HRESULT status = create_objects(side, address);

	snprintf(side->buffer, BUFFER_SIZE, "one-sided transfers");
	if (status == ND_SUCCESS)
		status = register_buffer(side, rights);
	if (status == ND_SUCCESS)
		status = listen_on(side, *address);
	if (status == ND_SUCCESS)
		status = accept_initiator(side);
	if (status == ND_SUCCESS)
		status = await_initiator(side);
	return status;
}

static HRESULT connect_to(struct side *side, const struct sockaddr_in *target,
			  const struct sockaddr_in *local, struct remote_buffer *remote)
{
	char reply[PRIVATE_DATA_SIZE];
	ULONG size = sizeof(reply);
	OVERLAPPED ov = { 0 };
	HRESULT status;

	status =
		IND2Connector_Bind(side->connector, (const struct sockaddr *)local, sizeof(*local));
	if (status != ND_SUCCESS)
		return report("Bind", status);
	status = IND2Connector_Connect(side->connector, (IUnknown *)side->qp,
				       (const struct sockaddr *)target, sizeof(*target), 0, READS,
				       NULL, 0, &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(side->connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("Connect", status);

	status = IND2Connector_GetPrivateData(side->connector, reply, &size);
	if (status != ND_SUCCESS)
		return report("GetPrivateData", status);
	memcpy(remote, reply, sizeof(*remote));

	status = IND2Connector_CompleteConnect(side->connector, &ov);
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(side->connector, &ov, TRUE);
	if (status != ND_SUCCESS)
		return report("CompleteConnect", status);
	return ND_SUCCESS;
}

static HRESULT capitalise(struct side *side, const struct remote_buffer *remote)
{
	const ND2_SGE sge = { side->buffer, BUFFER_SIZE,
			      IND2MemoryRegion_GetLocalToken(side->region) };
	const UINT64 address = be64toh(remote->address);
	ND2_RESULT result;
	HRESULT status;

	status = IND2QueuePair_Read(side->qp, NULL, &sge, 1, address, remote->token, 0);
	if (status == ND_SUCCESS)
		status = await_result(side->cq, &result);
	if (status != ND_SUCCESS)
		return report("Read", status);
	printf("the initiator has read: %.*s\n", BUFFER_SIZE, side->buffer);
	fflush(stdout);

	for (size_t i = 0; i < BUFFER_SIZE; i++)
		side->buffer[i] = (char)toupper((unsigned char)side->buffer[i]);
	status = IND2QueuePair_Write(side->qp, NULL, &sge, 1, address, remote->token, 0);
	if (status == ND_SUCCESS)
		status = await_result(side->cq, &result);
	if (status != ND_SUCCESS)
		return report("Write", status);

	/* A Write gives the target no result, so an empty Send tells it to look. */
	status = IND2QueuePair_Send(side->qp, NULL, NULL, 0, 0);
	if (status == ND_SUCCESS)
		status = await_result(side->cq, &result);
	if (status != ND_SUCCESS)
		return report("Send", status);
	return ND_SUCCESS;
}

static HRESULT run_initiator(struct side *side, const struct sockaddr_in *target)
{
	struct remote_buffer remote;
	struct sockaddr_in local;
	SIZE_T size = sizeof(local);
	HRESULT status;

	status = NdResolveAddress((const struct sockaddr *)target, sizeof(*target),
				  (struct sockaddr *)&local, &size);
	if (status != ND_SUCCESS)
		return report("NdResolveAddress", status);
	status = create_objects(side, &local);
	if (status == ND_SUCCESS)
		status = register_buffer(side,
					 ND_MR_FLAG_ALLOW_LOCAL_WRITE | ND_MR_FLAG_RDMA_READ_SINK);
	if (status == ND_SUCCESS)
		status = connect_to(side, target, &local, &remote);
	if (status == ND_SUCCESS)
		status = capitalise(side, &remote);
	return status;
}

static HRESULT disconnect(IND2Connector *connector)
{
	OVERLAPPED ov = { 0 };
	HRESULT status = IND2Connector_Disconnect(connector, &ov);

	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connector, &ov, TRUE);
	/* After ND_TIMEOUT the connector's Release stops the wait for the peer. */
	if (status != ND_SUCCESS && status != ND_TIMEOUT)
		return report("Disconnect", status);
	return ND_SUCCESS;
}

static void release(IUnknown *object)
{
	if (object)
		IUnknown_Release(object);
}

static void clean_up(struct side *side)
{
	release((IUnknown *)side->listener);
	release((IUnknown *)side->connector);
	release((IUnknown *)side->qp);
	release((IUnknown *)side->region);
	release((IUnknown *)side->cq);
	if (side->file)
		CloseHandle(side->file);
	release((IUnknown *)side->adapter);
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
	const bool is_target = argc == 4 && strcmp(argv[1], "target") == 0;
	const bool is_initiator = argc == 4 && strcmp(argv[1], "initiator") == 0;
	struct sockaddr_in address;
	struct side side = { 0 };
	HRESULT status;

	if (!(is_target || is_initiator) || !parse_address(argv[2], argv[3], &address)) {
		fputs("usage: read_write target|initiator IPV4-ADDRESS PORT\n", stderr);
		return 2;
	}
	status = NdStartup();
	if (status != ND_SUCCESS) {
		report("NdStartup", status);
		return EXIT_FAILURE;
	}
	status = is_target ? run_target(&side, &address) : run_initiator(&side, &address);
	if (status == ND_SUCCESS)
		status = disconnect(side.connector);
	clean_up(&side);
	NdCleanup();
	return status == ND_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
