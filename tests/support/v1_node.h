/* Helpers for nodes that are opened in ND v1. */
#ifndef TESTS_SUPPORT_V1_NODE_H
#define TESTS_SUPPORT_V1_NODE_H

#include "node.h"
#include "objects.h"

#define V1_INVALIDATION (V1_REQUESTS - 1)

/* For a request that may also finish within its call. */
#define V1_ENDS(call, overlapped, status) EXPECT(v1_outcome(call, overlapped), status)
HRESULT v1_outcome(HRESULT returned, const OVERLAPPED *overlapped);

void v1_replace_endpoint(struct node *node, SIZE_T inbound_reads, SIZE_T outbound_reads);
void v1_listen(void);

/* Each returns the call's status, and uses node->ov. */
HRESULT v1_connect(struct node *node, const union address *to, USHORT local_port);
HRESULT v1_get_request(struct node *node);
HRESULT v1_accept(struct node *node);
HRESULT v1_complete(struct node *node);
HRESULT v1_disconnect(struct node *node);

ND_RESULT *v1_result(struct node *node, int request);
ND_SGE v1_sge(const struct node *node, size_t offset, SIZE_T size);
HRESULT v1_receive(struct node *node, int request, size_t offset, SIZE_T size);
HRESULT v1_send(struct node *node, int request, size_t offset, SIZE_T size);

/* Opens a part of its buffer through its window, and waits for that. */
ND_MW_DESCRIPTOR v1_expose(struct node *node, size_t offset, SIZE_T size);

/* The node's next result is this request's. Returns its byte count. */
#define V1_RESULT(node, request, status) v1_expect_result(HERE, node, request, status)
#define V1_NO_RESULT(node) \
	(sleep_ms(QUIET_MS), \
	 EXPECT((HRESULT)INDCompletionQueue_GetResults((node)->v1.cq, (ND_RESULT *[1]){ 0 }, 1), \
		0))

SIZE_T v1_expect_result(const char *file, int line, struct node *node, int request, HRESULT status);

#endif
