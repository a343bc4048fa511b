/*
 * The fixture: a client and a server in one process, each on its own adapter. A node is opened in
 * one of the three APIs, and this header also has the helpers for ND v2. v1_node.h and wv_node.h
 * have those for the other two, and pair.h those for tests that hold for all three.
 */
#ifndef TESTS_SUPPORT_NODE_H
#define TESTS_SUPPORT_NODE_H

#include "api.h"
#include "expect.h"

#include <rdma/winverbs.h>

#define NODE_BUFFER_SIZE (256 << 10)
#define NODE_DEPTH 64
#define NODE_SGES 4
#define NODE_INLINE 64
#define NODE_READS 4

/* The inline size of the fixture's QPs. */
static inline ULONG node_inline_size(void)
{
	return test_has(NEEDS_INLINE) ? NODE_INLINE : 0;
}

/* The least size that is sure to be refused. A card may grant more than is advertised (OB-18). */
static inline ULONG too_much_for(SIZE_T advertised)
{
	return transport.is_card ? 1 << 20 : (ULONG)advertised + 1;
}

#define V1_REQUESTS 80
#define PAIR_DEPTH 16
#define PAIR_MESSAGE 64

/* fixture_exchange uses this part of a node's buffer. */
#define EXCHANGE_OFFSET (NODE_BUFFER_SIZE - 1024)
#define EXCHANGE_SIZE 300

/* This extends ND_RESULT, as programs do. */
struct v1_request {
	ND_RESULT result;
	uint64_t guard;
};

struct node {
	const struct node_ops *ops;
	union address address;
	uint8_t *buffer;
	OVERLAPPED ov; /* of its latest step in the handshake */

	IND2Adapter *adapter;
	ND2_ADAPTER_INFO info;
	HANDLE file;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp; /* its context is the node */
	IND2Connector *connector;
	bool is_bound;
	IND2MemoryRegion *region;
	UINT32 token;

	struct {
		INDAdapter *adapter;
		ND_ADAPTER_INFO info;
		INDCompletionQueue *cq;
		INDConnector *connector;
		INDEndpoint *endpoint;
		SIZE_T inline_size;
		ND_MR_HANDLE memory;
		INDMemoryWindow *window; /* reports to request V1_INVALIDATION */
		struct v1_request requests[V1_REQUESTS];
	} v1;

	struct {
		IWVProvider *provider;
		WV_DEVICE_ADDRESS place;
		IWVDevice *device;
		WV_DEVICE_ATTRIBUTES limits;
		IWVProtectionDomain *pd;
		IWVCompletionQueue *cq;
		IWVConnectQueuePair *qp; /* in Init; its context is the node */
		IWVConnectEndpoint *endpoint;
		WV_CONNECT_PARAM param; /* of its Connect or Accept */
		WV_MEMORY_KEYS keys;	/* with all rights */
	} wv;

	/* pair.h reaches any API through these. */
	struct site site;
	struct end end;
	OVERLAPPED watch; /* of its NotifyDisconnect */
	struct request requests[2 * PAIR_DEPTH];
	uint32_t posted;
	uint8_t messages[2 * PAIR_DEPTH * PAIR_MESSAGE];
};

/* The fixture drives a node through these. Each asserts that its call goes as it should. */
struct node_ops {
	void (*open)(struct node *node);
	void (*renew)(struct node *node);
	void (*listen)(void);
	void (*connect)(void);
	void (*take_request)(struct node *node);
	void (*accept)(void);
	void (*complete)(void);
	/* Passes a message between the buffers of two nodes of the same API. */
	void (*pass_message)(struct node *from, struct node *to);
};

extern const struct node_ops v1_ops, v2_ops, wv_ops;
extern const struct fixture v1_fixture, v2_fixture, wv_fixture;

/* These two open no node. The second starts the library. */
extern const struct fixture unstarted_fixture, started_fixture;

extern struct node client;
extern struct node server;

/* The server's API decides which of these listens on listener_address. */
extern IND2Listener *listener;
extern INDListen *v1_listener;
extern IWVConnectEndpoint *wv_listener;
extern IUnknown *any_listener;
extern union address listener_address;

/* How far the fixture's handshake has come. Each stage implies those before. */
enum stage {
	UNSTARTED,
	LISTENING,
	REQUEST_SENT, /* Connect pends */
	REQUEST_HELD, /* and the server's connector has the request */
	REPLY_HELD,   /* Connect has completed, and Accept pends */
	CONNECTED,
};

/* Counts the library as started, with the suite's transport. */
void library_start(void);

/* Starts it again, so that it reads the variable. Open objects keep working. */
void library_set(const char *variable, const char *value);

/* Each of these three starts the library, and opens both nodes. */
void fixture_open(void);
void v1_fixture_open(void);
void wv_fixture_open(void);

void fixture_open_at(union address client_address, union address server_address);

/* Releases what is left, and checks that no object or thread stays behind. */
void fixture_close(void);

/* Goes on from the stage reached last. After a failed attempt, use fixture_retry. */
void fixture_reach(enum stage stage);

/* With the client as it is, and a fresh connector and QP on the server. */
void fixture_retry(enum stage stage);

/* With the connectors and QPs that the test has put into both nodes. */
void fixture_connect_again(void);

/*
 * The client's attempt has failed, after its request went out. On an RNIC that has spent its QP,
 * which refuses the next Connect: this gives it another.
 */
void fixture_replace_spent_qp(void);

/*
 * The server's Accept fails so. On an RNIC it has succeeded with the reply, and a disconnect
 * follows.
 */
void fixture_expect_accept_fails(HRESULT status);

/* The two halves of a handshake between processes. The child runs `body`, which is to connect. */
pid_t fixture_accept_child(void (*body)(void));
void fixture_connect_to(const union address *address);

/* With a client that speaks shm by hand. Returns their shared file, and the client's socket. */
struct shm_segment *fixture_accept_shm_peer(int *socket);

/* One checked message each way. */
void fixture_exchange(void);

#define COUNTER(node, name) \
	netdirect_connection_counter((IUnknown *)(node)->connector, NETDIRECT_COUNTER_##name)

#define CONTEXT(number) ((void *)(uintptr_t)(number))

bool address_equal(const union address *a, const union address *b);

void node_open_as(const struct node_ops *ops, struct node *node, union address address);
void node_open(struct node *node, union address address);
void node_close(struct node *node);

IND2CompletionQueue *make_cq(const struct node *node, ULONG depth);
IND2QueuePair *make_qp(struct node *node, ULONG receive_depth, ULONG send_depth);
IND2Connector *make_connector(const struct node *node);
IND2Listener *make_listener(const struct node *node);
IND2MemoryRegion *make_region(const struct node *node, void *buffer, size_t size, ULONG flags);

/* Replaces its connector, its QP and its CQ. */
void node_renew(struct node *node);
void node_resize(struct node *node, ULONG receive_depth, ULONG send_depth);

/* Each returns the call's status, and uses node->ov. Connect binds first, if need be. */
HRESULT node_connect(struct node *node, const union address *to, const void *data, ULONG size);
HRESULT node_accept(struct node *node, const void *data, ULONG size);
HRESULT node_complete(struct node *node);
HRESULT node_disconnect(struct node *node);

/* Waits until the listener has handed its connector a request. */
void node_take_request(struct node *node);

union address node_local_address(const struct node *node);
union address node_peer_address(const struct node *node);

/* A part of the node's buffer. */
ND2_SGE node_sge(const struct node *node, size_t offset, ULONG size);
HRESULT node_receive(const struct node *node, int context, size_t offset, ULONG size);
HRESULT node_send(const struct node *node, int context, size_t offset, ULONG size, ULONG flags);

/* The status is ND_PENDING if patience runs out. */
ND2_RESULT next_result(IND2CompletionQueue *cq);

/* The node's next result is this one. Returns its byte count. */
#define RECEIVED(node, context, status) \
	expect_result(HERE, node, Nd2RequestTypeReceive, context, status)
#define SENT(node, context, status) expect_result(HERE, node, Nd2RequestTypeSend, context, status)
#define NO_RESULT(node) expect_no_result(HERE, node)

ULONG expect_result(const char *file, int line, const struct node *node, ND2_REQUEST_TYPE type,
		    int context, HRESULT status);
void expect_no_result(const char *file, int line, const struct node *node);

/*
 * On an RNIC a result says only that a request has left. This waits until the peer has taken all.
 */
void node_await_arrival(const struct node *node);

/*
 * An unsolicited result has come to a SOLICITED Notify. That goes on waiting, unless the device
 * cannot tell the two kinds apart. The suite does not know whether an iWARP card can.
 */
void expect_unsolicited_result_ignored(const OVERLAPPED *notify);

void node_await_disconnect(const struct node *node);

/*
 * The peer refuses the node's next request, which gets that status. On an RNIC a Send or a Write
 * has succeeded by then, and the connection ends.
 */
#define SEND_REFUSED(node, context, status) \
	expect_refusal(HERE, node, Nd2RequestTypeSend, context, status)

void expect_refusal(const char *file, int line, const struct node *node, ND2_REQUEST_TYPE type,
		    int context, HRESULT status);

/* The node's next request is behind one that was refused. On an RNIC it may have left before. */
void expect_flushed_behind(const struct node *node, int context);

#endif
