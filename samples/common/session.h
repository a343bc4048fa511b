/* One ND connection from start to end. Any call that fails ends the tool. */
#ifndef SAMPLES_SESSION_H
#define SAMPLES_SESSION_H

#include "options.h"

#define SESSION_POLL_BATCH 32

struct session {
	struct options *options;
	IND2Adapter *adapter;
	ND2_ADAPTER_INFO limits;
	HANDLE file;
	union address local;
	IND2Connector *connector;
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;

	uint8_t *buffer;
	IND2MemoryRegion *region;
	UINT32 token;

	ND2_RESULT results[SESSION_POLL_BATCH];
	uint32_t result_count;
	uint32_t results_taken;
};

/* Opens the adapter. A server also waits for a client, and takes over its schedule. */
void session_open(struct session *session, struct options *options);

/* Makes the CQ and the QP, and registers a buffer. Post receives next, and only then connect. */
void session_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		     size_t buffer_size);

/* The server's reply carries one number, the `greeting`, which session_connect returns. */
void session_accept(struct session *session, uint32_t greeting);
uint32_t session_connect(struct session *session, bool server_needs_schedule);

void session_send(struct session *session, void *context, uint8_t *data, uint32_t size);

/* The result's context is `data`. */
void session_receive(struct session *session, uint8_t *data, uint32_t size);

/* Waits for the next result, good or bad. It stays valid until the next call. */
const ND2_RESULT *session_next_result(struct session *session);

/* Likewise, but a bad one ends the tool. */
const ND2_RESULT *session_next_success(struct session *session);
_Noreturn void session_fail(const ND2_RESULT *result);

/* Disconnects, releases everything, and finishes the report. */
void session_close(struct session *session);

#endif
