/*
 * mesh RANK PORT IPV4-ADDRESS...: connects one process for each address to all the others, with no
 * clients and no servers. Process number RANK, from 0, uses its address and the port PORT + RANK.
 *
 *     cc mesh.c $(pkg-config --cflags --libs netdirect) -o mesh
 *     for rank in 0 1 2; do ./mesh $rank 20000 127.0.0.1 127.0.0.1 127.0.0.1 & done; wait
 */
#include <arpa/inet.h>
#include <netdirect.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_RANKS 256

static struct peer {
	struct sockaddr_in address;
	IND2Connector *connector;
	IND2QueuePair *qp;
	OVERLAPPED ov;
} peers[MAX_RANKS];

static UINT32 rank;
static UINT32 rank_count;
static UINT32 messages[MAX_RANKS]; /* one from each peer, and at this rank its own */

static IND2Adapter *adapter;
static HANDLE file;
static IND2CompletionQueue *cq;
static IND2MemoryRegion *region;

static void must(HRESULT status, const char *what)
{
	if (status == ND_SUCCESS || status == ND_PENDING)
		return;
	fprintf(stderr, "mesh: rank %u cannot %s: %s\n", rank, what, netdirect_status_name(status));
	exit(EXIT_FAILURE);
}

static bool read_number(const char *text, unsigned long bound, UINT32 *number)
{
	char *rest;
	const unsigned long value = strtoul(text, &rest, 10);

	*number = (UINT32)value;
	return *text && !*rest && value < bound;
}

static bool read_arguments(int argc, char **argv)
{
	UINT32 port;

	rank_count = (UINT32)argc - 3;
	if (argc < 4 || rank_count > MAX_RANKS || !read_number(argv[1], rank_count, &rank) ||
	    !read_number(argv[2], UINT16_MAX - rank_count, &port))
		return false;
	for (UINT32 i = 0; i < rank_count; i++) {
		peers[i].address.sin_family = AF_INET;
		peers[i].address.sin_port = htons((uint16_t)(port + i));
		if (inet_pton(AF_INET, argv[3 + i], &peers[i].address.sin_addr) != 1)
			return false;
	}
	return true;
}

static void open_adapter(void)
{
	OVERLAPPED ov = { 0 };

	must(NdStartup(), "start");
	must(NdOpenAdapter(&IID_IND2Adapter, (struct sockaddr *)&peers[rank].address,
			   sizeof(struct sockaddr_in), (void **)&adapter),
	     "open its adapter");
	must(IND2Adapter_CreateOverlappedFile(adapter, &file), "make a file");
	must(IND2Adapter_CreateCompletionQueue(adapter, &IID_IND2CompletionQueue, file,
					       2 * rank_count, 0, 0, (void **)&cq),
	     "make a completion queue");
	must(IND2Adapter_CreateMemoryRegion(adapter, &IID_IND2MemoryRegion, file, (void **)&region),
	     "make a region");
	must(IND2MemoryRegion_Register(region, messages, sizeof(messages),
				       ND_MR_FLAG_ALLOW_LOCAL_WRITE, &ov),
	     "register");
	must(IND2MemoryRegion_GetOverlappedResult(region, &ov, TRUE), "register");
}

static ND2_SGE message_of(UINT32 sender)
{
	return (ND2_SGE){ &messages[sender], sizeof(UINT32),
			  IND2MemoryRegion_GetLocalToken(region) };
}

/* The other process makes just the same call, sooner or later. */
static void start_connecting(UINT32 other)
{
	struct peer *peer = &peers[other];
	const ND2_SGE sge = message_of(other);

	must(IND2Adapter_CreateConnector(adapter, &IID_IND2Connector, file,
					 (void **)&peer->connector),
	     "make a connector");
	must(IND2Adapter_CreateQueuePair(adapter, &IID_IND2QueuePair, (IUnknown *)cq,
					 (IUnknown *)cq, NULL, 1, 1, 1, 1, 0, (void **)&peer->qp),
	     "make a queue pair");
	must(IND2QueuePair_Receive(peer->qp, NULL, &sge, 1), "post a receive");
	must(netdirect_connect_peer((IUnknown *)peer->connector, (IUnknown *)peer->qp,
				    (struct sockaddr *)&peers[rank].address,
				    (struct sockaddr *)&peer->address, sizeof(peer->address), 0, 0,
				    NULL, 0, &peer->ov),
	     "connect");
}

static void greet(UINT32 other)
{
	struct peer *peer = &peers[other];
	const ND2_SGE sge = message_of(rank);

	must(IND2Connector_GetOverlappedResult(peer->connector, &peer->ov, TRUE), "connect");
	must(IND2QueuePair_Send(peer->qp, NULL, &sge, 1, ND_OP_FLAG_SILENT_SUCCESS), "send");
}

/* A peer that has all its messages leaves, which may cancel a Send that it has received. */
static void await_greetings(void)
{
	OVERLAPPED ov = { 0 };
	ND2_RESULT result;

	for (UINT32 heard = 1; heard < rank_count;) {
		if (!IND2CompletionQueue_GetResults(cq, &result, 1)) {
			must(IND2CompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY, &ov), "wait");
			must(IND2CompletionQueue_GetOverlappedResult(cq, &ov, TRUE), "wait");
		} else if (result.RequestType == Nd2RequestTypeReceive) {
			must(result.Status, "receive");
			heard++;
		}
	}
}

/* Disconnect delivers the Send first. The Release then closes, even if the peer has not answered.
 */
static void leave(UINT32 other)
{
	struct peer *peer = &peers[other];

	must(ntohl(messages[other]) == other ? ND_SUCCESS : ND_UNSUCCESSFUL, "tell who sent");
	must(IND2Connector_Disconnect(peer->connector, &peer->ov), "disconnect");
	IND2Connector_GetOverlappedResult(peer->connector, &peer->ov, TRUE);
	IND2Connector_Release(peer->connector);
	IND2QueuePair_Release(peer->qp);
}

static void for_each_peer(void (*step)(UINT32 other))
{
	for (UINT32 other = 0; other < rank_count; other++) {
		if (other != rank)
			step(other);
	}
}

int main(int argc, char **argv)
{
	if (!read_arguments(argc, argv)) {
		fputs("usage: mesh RANK PORT IPV4-ADDRESS...\n", stderr);
		return 2;
	}
	messages[rank] = htonl(rank);
	open_adapter();
	for_each_peer(start_connecting);
	for_each_peer(greet);
	await_greetings();
	for_each_peer(leave);
	printf("rank %u has heard from %u peers\n", rank, rank_count - 1);

	IND2MemoryRegion_Release(region);
	IND2CompletionQueue_Release(cq);
	CloseHandle(file);
	IND2Adapter_Release(adapter);
	NdCleanup();
	return EXIT_SUCCESS;
}
