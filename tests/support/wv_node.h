/* Helpers for nodes that are opened in WinVerbs, each with its own provider. */
#ifndef TESTS_SUPPORT_WV_NODE_H
#define TESTS_SUPPORT_WV_NODE_H

#include "node.h"
#include "objects.h"

#define WV_ALL_ACCESS \
	(WV_ACCESS_REMOTE_READ | WV_ACCESS_REMOTE_WRITE | WV_ACCESS_REMOTE_ATOMIC | \
	 WV_ACCESS_MW_BIND)

#define WV_PENDS(call) EXPECT(call, WV_IO_PENDING)

/* For a request that may also finish within its call. */
#define WV_ENDS(call, overlapped, status) EXPECT(wv_outcome(call, overlapped), status)
HRESULT wv_outcome(HRESULT returned, const OVERLAPPED *overlapped);

IWVCompletionQueue *wv_make_cq(const struct node *node, SIZE_T depth);
IWVConnectEndpoint *wv_make_endpoint(const struct node *node);

/* Each replaces the node's own. The QP is left in Reset. */
WV_QP_CREATE wv_qp_init_attr(struct node *node);
void wv_replace_qp(struct node *node, WV_QP_CREATE attr);
void wv_replace_endpoint(struct node *node);

/* With no attributes but the port and all rights. */
HRESULT wv_move(const struct node *node, WV_QP_STATE state);
WV_QP_ATTRIBUTES wv_query_qp(const struct node *node);
WV_CONNECT_ATTRIBUTES wv_query(IWVConnectEndpoint *endpoint);
union address wv_local_address(IWVConnectEndpoint *endpoint);

/* The GID of the node's own address. */
WV_GID wv_gid(const struct node *node);

void wv_listen(void);

/* As fixture_expect_accept_fails. */
void wv_expect_accept_fails(HRESULT status);

/* Each returns the call's status, and uses node->ov. Connect binds first, if need be. */
HRESULT wv_connect(struct node *node, const union address *to);
HRESULT wv_get_request(struct node *node);
HRESULT wv_accept(struct node *node);
HRESULT wv_disconnect(struct node *node);

WV_SGE wv_sge(const struct node *node, size_t offset, UINT32 size);
NET64 wv_remote(const struct node *node, size_t offset);
HRESULT wv_receive(const struct node *node, UINT64 id, size_t offset, UINT32 size);
HRESULT wv_send(const struct node *node, UINT64 id, size_t offset, UINT32 size, DWORD flags);

/* The node's next result is this one. */
#define WV_RESULT(node, opcode, id, status) wv_expect_result(HERE, node, opcode, id, status)
#define WV_NO_RESULT(node) (sleep_ms(QUIET_MS), wv_expect_unread(HERE, node, 0))

WV_COMPLETION wv_expect_result(const char *file, int line, const struct node *node,
			       WV_OPCODE opcode, UINT64 id, WV_WC_STATUS status);

/* As expect_refusal, of a signalled request. */
#define WV_REFUSED(node, opcode, id, status) wv_expect_refusal(HERE, node, opcode, id, status)
void wv_expect_refusal(const char *file, int line, const struct node *node, WV_OPCODE opcode,
		       UINT64 id, WV_WC_STATUS status);

void wv_expect_unread(const char *file, int line, const struct node *node, SIZE_T count);
SIZE_T wv_unread(const struct node *node);

#endif
