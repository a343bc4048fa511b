#include "peer.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#define RESULTS_PER_POLL 16
#define CACHE_LINE 64

/* A pass through this much memory leaves none of its start in a cache. */
#define FRESH_SIZE ((size_t)64 << 20)

#define WAITS (WAITS_IN_NOTIFY | WAITS_ON_PORT | WAITS_IN_EPOLL)
#define MUST(call) check((call) == ND_SUCCESS, #call)

static OVERLAPPED overlapped;

void check(bool is_fine, const char *what)
{
	if (!is_fine) {
		fprintf(stderr, "bench_ordinary: failed: %s\n", what);
		exit(EXIT_FAILURE);
	}
}

void peer_tell(const struct peer *peer, uint64_t value)
{
	check(write(peer->side_channel, &value, sizeof(value)) == sizeof(value), "write");
}

uint64_t peer_hear(const struct peer *peer)
{
	uint64_t value;

	check(read(peer->side_channel, &value, sizeof(value)) == sizeof(value), "read");
	return value;
}

static HRESULT finish(void *object, HRESULT status)
{
	IND2Overlapped *owner = object;

	return status == ND_PENDING ? IND2Overlapped_GetOverlappedResult(owner, &overlapped, TRUE)
				    : status;
}

static struct buffer make_buffer(const struct peer *peer)
{
	const size_t size = peer->buffer_size;
	uint8_t *bytes = peer->habits & ALLOCATED ? netdirect_alloc(size) : malloc(size);
	IND2MemoryRegion *region;

	check(bytes, "allocating");
	memset(bytes, UINT8_MAX, size);
	MUST(IND2Adapter_CreateMemoryRegion(peer->adapter, &IID_IND2MemoryRegion, peer->file,
					    (void **)&region));
	MUST(finish(region, IND2MemoryRegion_Register(region, bytes, size,
						      ND_MR_FLAG_ALLOW_LOCAL_WRITE |
							      ND_MR_FLAG_ALLOW_REMOTE_READ |
							      ND_MR_FLAG_ALLOW_REMOTE_WRITE,
						      &overlapped)));
	return (struct buffer){ bytes, 0, IND2MemoryRegion_GetLocalToken(region),
				IND2MemoryRegion_GetRemoteToken(region) };
}

static uint8_t *next_place(const struct peer *peer, struct buffer *buffer)
{
	uint8_t *place = buffer->bytes + buffer->next;

	if (peer->habits & FRESH_BUFFERS) {
		buffer->next += roundup(peer->size, CACHE_LINE);
		if (buffer->next + peer->size > peer->buffer_size)
			buffer->next = 0;
	}
	return place;
}

static IND2CompletionQueue *make_cq(const struct peer *peer, HANDLE file)
{
	void *cq;

	MUST(IND2Adapter_CreateCompletionQueue(peer->adapter, &IID_IND2CompletionQueue, file,
					       2 * QUEUE_DEPTH, 0, 0, &cq));
	return cq;
}

static void make_queues(struct peer *peer)
{
	HANDLE file;

	MUST(IND2Adapter_CreateOverlappedFile(peer->adapter, &file));
	if (peer->habits & (WAITS_ON_PORT | WAITS_IN_EPOLL))
		peer->port = CreateIoCompletionPort(file, NULL, 0, 0);
	if (peer->habits & WAITS_IN_EPOLL) {
		peer->epoll = epoll_create1(0);
		check(!epoll_ctl(peer->epoll, EPOLL_CTL_ADD,
				 netdirect_handle_descriptor(peer->port),
				 &(struct epoll_event){ .events = EPOLLIN }),
		      "epoll_ctl");
	}
	peer->receive_cq = make_cq(peer, file);
	peer->send_cq = peer->habits & TWO_CQS ? make_cq(peer, file) : peer->receive_cq;
	MUST(IND2Adapter_CreateQueuePair(peer->adapter, &IID_IND2QueuePair,
					 (IUnknown *)peer->receive_cq, (IUnknown *)peer->send_cq,
					 NULL, QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0,
					 (void **)&peer->qp));
}

static void accept_client(const struct peer *peer, IND2Connector *connector,
			  struct sockaddr_in address)
{
	ULONG size = sizeof(address);
	IND2Listener *listener;

	MUST(IND2Adapter_CreateListener(peer->adapter, &IID_IND2Listener, peer->file,
					(void **)&listener));
	MUST(IND2Listener_Bind(listener, (struct sockaddr *)&address, size));
	MUST(IND2Listener_Listen(listener, 1));
	MUST(IND2Listener_GetLocalAddress(listener, (struct sockaddr *)&address, &size));
	peer_tell(peer, address.sin_port);
	MUST(finish(listener, IND2Listener_GetConnectionRequest(listener, (IUnknown *)connector,
								&overlapped)));
	MUST(finish(connector, IND2Connector_Accept(connector, (IUnknown *)peer->qp, QUEUE_DEPTH,
						    QUEUE_DEPTH, NULL, 0, &overlapped)));
}

static void connect_to_server(const struct peer *peer, IND2Connector *connector,
			      struct sockaddr_in address)
{
	MUST(IND2Connector_Bind(connector, (struct sockaddr *)&address, sizeof(address)));
	address.sin_port = (in_port_t)peer_hear(peer);
	MUST(finish(connector,
		    IND2Connector_Connect(connector, (IUnknown *)peer->qp,
					  (struct sockaddr *)&address, sizeof(address), QUEUE_DEPTH,
					  QUEUE_DEPTH, NULL, 0, &overlapped)));
	MUST(finish(connector, IND2Connector_CompleteConnect(connector, &overlapped)));
}

void peer_open(struct peer *peer)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	IND2Connector *connector;

	MUST(NdStartup());
	MUST(NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)&address, sizeof(address),
			   (void **)&peer->adapter));
	MUST(IND2Adapter_CreateOverlappedFile(peer->adapter, &peer->file));
	MUST(IND2Adapter_CreateConnector(peer->adapter, &IID_IND2Connector, peer->file,
					 (void **)&connector));
	make_queues(peer);
	peer->buffer_size =
		peer->habits & FRESH_BUFFERS ? FRESH_SIZE : MAX(peer->size, NETDIRECT_DIRECT_SIZE);
	peer->outbox = make_buffer(peer);
	peer->inbox = make_buffer(peer);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		peer_receive(peer);
	(peer->is_client ? connect_to_server : accept_client)(peer, connector, address);

	peer_tell(peer, (uintptr_t)peer->inbox.bytes);
	peer_tell(peer, peer->inbox.remote_token);
	peer->remote_inbox.bytes = (uint8_t *)(uintptr_t)peer_hear(peer);
	peer->remote_inbox.remote_token = (UINT32)peer_hear(peer);
}

void peer_receive(struct peer *peer)
{
	const ND2_SGE sge = { next_place(peer, &peer->inbox), peer->size, peer->inbox.local_token };

	MUST(IND2QueuePair_Receive(peer->qp, sge.Buffer, &sge, 1));
}

void peer_post(struct peer *peer, ND2_REQUEST_TYPE type, uint64_t number)
{
	uint8_t *place = next_place(peer, &peer->outbox);
	const ND2_SGE sge = { place, peer->size, peer->outbox.local_token };

	if (type == Nd2RequestTypeSend) {
		memcpy(place, &number, sizeof(number));
		MUST(IND2QueuePair_Send(peer->qp, NULL, &sge, 1, 0));
		return;
	}

	const UINT64 address = (uintptr_t)next_place(peer, &peer->remote_inbox);
	const UINT32 token = peer->remote_inbox.remote_token;
	place[peer->size - 1] = (uint8_t)number;
	MUST(type == Nd2RequestTypeWrite
		     ? IND2QueuePair_Write(peer->qp, NULL, &sge, 1, address, token, 0)
		     : IND2QueuePair_Read(peer->qp, NULL, &sge, 1, address, token, 0));
}

bool peer_poll(struct peer *peer, IND2CompletionQueue *cq)
{
	ND2_RESULT results[RESULTS_PER_POLL];
	const ULONG count = IND2CompletionQueue_GetResults(
		cq, results, peer->habits & MANY_RESULTS ? RESULTS_PER_POLL : 1);

	for (ULONG i = 0; i < count; i++) {
		MUST(results[i].Status);
		if (results[i].RequestType == Nd2RequestTypeReceive) {
			peer->message = results[i].RequestContext;
			peer->receives++;
		} else {
			peer->sends++;
		}
	}
	return count;
}

static void await_notification(const struct peer *peer, IND2CompletionQueue *cq)
{
	const HRESULT status = IND2CompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY, &overlapped);
	OVERLAPPED *completed;
	ULONG_PTR key;
	DWORD bytes;

	if (peer->habits & WAITS_IN_NOTIFY) {
		MUST(finish(cq, status));
		return;
	}
	if (peer->habits & WAITS_IN_EPOLL)
		check(epoll_wait(peer->epoll, &(struct epoll_event){ 0 }, 1, -1) == 1,
		      "epoll_wait");
	check(GetQueuedCompletionStatus(peer->port, &bytes, &key, &completed,
					peer->habits & WAITS_IN_EPOLL ? 0 : INFINITE),
	      "GetQueuedCompletionStatus");
}

static void await_count(struct peer *peer, IND2CompletionQueue *cq, const uint64_t *taken,
			uint64_t count)
{
	while (*taken < count) {
		if (!peer_poll(peer, cq) && (peer->habits & WAITS))
			await_notification(peer, cq);
	}
}

void peer_await_receives(struct peer *peer, uint64_t count)
{
	await_count(peer, peer->receive_cq, &peer->receives, count);
}

void peer_await_sends(struct peer *peer, uint64_t count)
{
	await_count(peer, peer->send_cq, &peer->sends, count);
}
