/* The fixture: a client and a server in one process, each on its own adapter. */
#ifndef TESTS_SUPPORT_NODE_H
#define TESTS_SUPPORT_NODE_H

#include "expect.h"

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
	return test_on_card() ? 1 << 20 : (ULONG)advertised + 1;
}

struct node {
	union address address;
	IND2Adapter *adapter;
	ND2_ADAPTER_INFO info;
	HANDLE file;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp; /* its context is the node */
	IND2Connector *connector;
	bool is_bound;
	IND2MemoryRegion *region;
	uint8_t *buffer;
	UINT32 token;
	OVERLAPPED ov; /* of its Connect or Accept */
};

extern struct node client;
extern struct node server;
extern IND2Listener *listener;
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

void fixture_open(void);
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

/* The server's Accept fails so. On an RNIC it has succeeded with the reply, and a disconnect
 * follows.
 */
void fixture_expect_accept_fails(HRESULT status);

/* The two halves of a handshake between processes. The child runs `body`, which is to dial. */
pid_t fixture_accept_child(void (*body)(void));
void fixture_dial(const union address *address);

/* With a client that speaks shm by hand. Returns their shared file, and the client's socket. */
struct shm_segment *fixture_accept_shm_peer(int *socket);

/* One checked message each way. */
void fixture_exchange(void);

#define TEST_AT(name, rules, place, runs) \
	TEST_WITH(name, rules, place, runs, fixture_open, fixture_close)
#define TEST(name, rules) TEST_AT(name, rules, ANYWHERE, 1)

#define COUNTER(node, name) \
	netdirect_connection_counter((IUnknown *)(node)->connector, NETDIRECT_COUNTER_##name)

#define CONTEXT(number) ((void *)(uintptr_t)(number))

bool address_equal(const union address *a, const union address *b);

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

/* On an RNIC a result says only that a request has left. This waits until the peer has taken all.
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
