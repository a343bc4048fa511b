/* One end of a connection, as an ordinary ND v2 program would write it. */
#ifndef TESTS_BENCH_ORDINARY_PEER_H
#define TESTS_BENCH_ORDINARY_PEER_H

#include <netdirect.h>
#include <stdbool.h>

#define QUEUE_DEPTH 128

/* These are the ways in which programs differ. With none, a program polls for one result. */
enum habit {
	MANY_RESULTS = 1 << 0,
	LATE_RECEIVE = 1 << 1, /* It replaces a receive after it has answered. */
	TWO_CQS = 1 << 2,
	WAITS_IN_NOTIFY = 1 << 3,
	WAITS_ON_PORT = 1 << 4,
	WAITS_IN_EPOLL = 1 << 5,
	POSTING_THREAD = 1 << 6,
	FRESH_BUFFERS = 1 << 7,
	ALLOCATED = 1 << 8, /* Its memory is from netdirect_alloc, and not from malloc. */
	ONE_CORE = 1 << 9,
};

struct buffer {
	uint8_t *bytes;
	size_t next;
	UINT32 local_token;
	UINT32 remote_token;
};

struct peer {
	bool is_client;
	uint32_t habits;
	uint32_t size;
	int side_channel; /* a socket to the other process */

	IND2Adapter *adapter;
	IND2QueuePair *qp;
	IND2CompletionQueue *receive_cq;
	IND2CompletionQueue *send_cq;
	HANDLE file;
	HANDLE port;
	int epoll;
	size_t buffer_size;
	struct buffer outbox;
	struct buffer inbox;
	struct buffer remote_inbox;

	/* These count the results that it has taken. */
	uint64_t receives;
	uint64_t sends;
	const uint8_t *message; /* of the latest receive */
};

void check(bool is_fine, const char *what);

/* The two processes pass values, and wait for each other, outside the library. */
void peer_tell(const struct peer *peer, uint64_t value);
uint64_t peer_hear(const struct peer *peer);

/* Connects, with all receives posted. */
void peer_open(struct peer *peer);

void peer_receive(struct peer *peer);

/* A message begins with its number, and a Write ends with it. */
void peer_post(struct peer *peer, ND2_REQUEST_TYPE type, uint64_t number);

/* Polls once, and returns whether there was a result. */
bool peer_poll(struct peer *peer, IND2CompletionQueue *cq);

/* Both return once that many results have been taken in all. */
void peer_await_receives(struct peer *peer, uint64_t count);
void peer_await_sends(struct peer *peer, uint64_t count);

#endif
