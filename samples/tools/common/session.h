/* One ND connection from start to end. Any call that fails ends the tool. */
#ifndef SAMPLES_SESSION_H
#define SAMPLES_SESSION_H

#include "adapter.h"
#include "options.h"

#define SESSION_POLL_BATCH 32

struct session {
	struct options *options;
	const struct api *api;
	struct v1_state *v1;	/* with --api v1, in place of every v2 object here */
	struct adapter adapter; /* its limits serve both versions */
	union address local;
	IND2Listener *listener;
	IND2Connector *connector;
	bool is_bound;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	uint32_t inbound_reads; /* both may be set before connecting */
	uint32_t outbound_reads;

	uint8_t *buffer;
	size_t buffer_size;
	IND2MemoryRegion *region;
	UINT32 token;
	IND2MemoryWindow *window;
	uint8_t *outgoing_grant; /* registered, just past the buffer */

	ND2_RESULT results[SESSION_POLL_BATCH];
	const ND2_RESULT *next_result;
	const ND2_RESULT *results_end;
	bool is_plain;
	uint32_t spins_before_yield;
};

/* Where a peer's window is. */
struct grant {
	uint64_t address;
	UINT32 token;
	uint32_t read_limit;
};

#define GRANT_SIZE 16

/* Opens the adapter. A server also waits for a client, and takes over its schedule. */
void session_open(struct session *session, struct options *options);

/* Makes the CQ and the QP, and registers a buffer. Post receives next, and only then connect. */
void session_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		     size_t buffer_size);

/* The server's reply carries one number, the `greeting`, which session_connect returns. */
void session_accept(struct session *session, uint32_t greeting);
uint32_t session_connect(struct session *session, bool server_needs_schedule);

/* The timed calls are inline as far as they are plain: through v2, and in one piece. */

void session_post_in_pieces(struct session *session, ND2_REQUEST_TYPE type, void *context,
			    uint8_t *data, uint32_t size);

static inline ULONG session_flags_for(const struct session *session, uint32_t size)
{
	return size < session->adapter.limits.InlineRequestThreshold ? ND_OP_FLAG_INLINE : 0;
}

static inline void session_send(struct session *session, void *context, uint8_t *data,
				uint32_t size)
{
	if (session->is_plain && size)
		tool_check(IND2QueuePair_Send(session->qp, context,
					      (&(ND2_SGE){ data, size, session->token }), 1,
					      session_flags_for(session, size)),
			   "post a send");
	else
		session_post_in_pieces(session, Nd2RequestTypeSend, context, data, size);
}

/* The result's context is `data`. The size is not 0. */
static inline void session_receive(struct session *session, uint8_t *data, uint32_t size)
{
	if (session->is_plain)
		tool_check(IND2QueuePair_Receive(session->qp, data,
						 (&(ND2_SGE){ data, size, session->token }), 1),
			   "post a receive");
	else
		session_post_in_pieces(session, Nd2RequestTypeReceive, data, data, size);
}

/*
 * Binds a window and sends its grant; each has a result. The window opens the whole buffer for
 * reading and writing, since an shm peer can map nothing less. v2 only.
 */
void session_grant(struct session *session);
struct grant session_take_grant(const ND2_RESULT *receive);

/* A Write or a Read, between the starts of the buffer and of the peer's window. v2 only. */
void session_access(struct session *session, ND2_REQUEST_TYPE type, void *context, uint32_t size,
		    const struct grant *grant);

/* For each turn of a busy wait, counted from 1. */
void session_spin(const struct session *session, uint32_t count);

/* The next result, or NULL if there is none yet. */
const ND2_RESULT *session_poll_result(struct session *session);

void session_await_results(struct session *session);
_Noreturn void session_fail(const ND2_RESULT *result);

/* Waits for the next result, good or bad. It stays valid until the next call. */
static inline const ND2_RESULT *session_next_result(struct session *session)
{
	if (session->next_result == session->results_end)
		session_await_results(session);
	return session->next_result++;
}

/* Likewise, but a bad one ends the tool. */
static inline const ND2_RESULT *session_next_success(struct session *session)
{
	const ND2_RESULT *result = session_next_result(session);

	/* Not FAILED(): some statuses that mean trouble are success codes. */
	if (result->Status != ND_SUCCESS)
		session_fail(result);
	return result;
}

/* Disconnects, releases everything, and finishes the report. */
void session_close(struct session *session);

#endif
