/* The ND v1 fixture: a client and a server in one process, each on its own adapter. */
#ifndef TESTS_SUPPORT_V1_NODE_H
#define TESTS_SUPPORT_V1_NODE_H

#include "node.h"
#include "objects.h"

#define V1_REQUESTS 80

/* Extended, as programs extend it. */
struct v1_request {
	ND_RESULT result;
	uint64_t guard;
};

struct v1_node {
	union address address;
	INDAdapter *adapter;
	ND_ADAPTER_INFO info;
	INDCompletionQueue *cq;
	INDConnector *connector;
	INDEndpoint *endpoint;
	SIZE_T inline_size;
	uint8_t *buffer;
	ND_MR_HANDLE memory;
	INDMemoryWindow *window; /* reports to request V1_INVALIDATION */
	struct v1_request requests[V1_REQUESTS];
	OVERLAPPED ov;
};

#define V1_INVALIDATION (V1_REQUESTS - 1)

extern struct v1_node v1_client;
extern struct v1_node v1_server;
extern INDListen *v1_listener; /* on listener_address */

void v1_fixture_open(void);
void v1_fixture_close(void);

/* As fixture_reach and fixture_retry. */
void v1_reach(enum stage stage);
void v1_retry(enum stage stage);
void v1_exchange(void);

#define V1_TEST_AT(name, rules, place, runs) \
	TEST_WITH(name, rules, place, runs, v1_fixture_open, v1_fixture_close)
#define V1_TEST(name, rules) V1_TEST_AT(name, rules, ANYWHERE, 1)

/* For a request that may also finish within its call. */
#define V1_ENDS(call, overlapped, status) EXPECT(v1_outcome(call, overlapped), status)
HRESULT v1_outcome(HRESULT returned, const OVERLAPPED *overlapped);

void v1_node_open(struct v1_node *node, union address address);
void v1_node_close(struct v1_node *node);
void v1_replace_endpoint(struct v1_node *node, SIZE_T inbound_reads, SIZE_T outbound_reads);
void v1_listen(void);

/* Each returns the call's status, and uses node->ov. */
HRESULT v1_connect(struct v1_node *node, const union address *to, USHORT local_port);
HRESULT v1_get_request(struct v1_node *node);
HRESULT v1_accept(struct v1_node *node);
HRESULT v1_complete(struct v1_node *node);
HRESULT v1_disconnect(struct v1_node *node);

ND_RESULT *v1_result(struct v1_node *node, int request);
ND_SGE v1_sge(const struct v1_node *node, size_t offset, SIZE_T size);
HRESULT v1_receive(struct v1_node *node, int request, size_t offset, SIZE_T size);
HRESULT v1_send(struct v1_node *node, int request, size_t offset, SIZE_T size);

/* Opens a part of its buffer through its window, and waits for that. */
ND_MW_DESCRIPTOR v1_expose(struct v1_node *node, size_t offset, SIZE_T size);

/* The node's next result is this request's. Returns its byte count. */
#define V1_RESULT(node, request, status) v1_expect_result(HERE, node, request, status)
#define V1_NO_RESULT(node) \
	(sleep_ms(QUIET_MS), \
	 EXPECT((HRESULT)INDCompletionQueue_GetResults((node)->cq, (ND_RESULT *[1]){ 0 }, 1), 0))

SIZE_T v1_expect_result(const char *file, int line, struct v1_node *node, int request,
			HRESULT status);

#endif
