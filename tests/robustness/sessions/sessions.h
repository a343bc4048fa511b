/*
 * A program in the manner of a library that streams an instrument's data over ND v2. In each run a
 * client process and a server process hold several sessions. One end of a session, the consumer,
 * sends a credit for each receive, and the other, the producer, answers each credit with data.
 */
#ifndef TESTS_SESSIONS_SESSIONS_H
#define TESTS_SESSIONS_SESSIONS_H

#include "support/system.h"

#include <stdatomic.h>

#define SESSIONS 6
#define MAX_WINDOW 8

/* A session's first overrun is among this many messages. */
#define FIRST_OVERRUN_WITHIN 4

#define EXPECT(call, wanted) expect_status(call, wanted, __FILE__, __LINE__, #call)

enum side {
	CLIENT,
	SERVER,
	SIDES
};

enum closing {
	STILL_OPEN,
	BY_DISCONNECT,
	BY_RELEASE,
	AFTER_THE_PEER,
	CLOSINGS
};

/* What the seed decides about one session. */
struct plan {
	uint32_t seed;
	enum side producer;
	uint32_t window; /* The consumer has at most this many credits out. */
	uint32_t largest_message;
	uint32_t lifetime; /* An end that closes first waits for this many messages. */
	enum closing closing[SIDES];
	bool polls[SIDES];
	bool targets_loopback;
};

struct tally {
	_Atomic uint32_t posted;
	_Atomic uint32_t succeeded;
	_Atomic uint32_t cancelled;
};

/* What happened at one end of a session. Only that end writes it. */
struct record {
	struct tally sends;
	struct tally receives;
	_Atomic uint32_t overruns;
	_Atomic enum closing closing;
};

/* This is in memory that the two ends share with the process that judges them. */
struct run {
	uint32_t seed;
	bool publishes_last;
	struct plan plans[SESSIONS];
	struct record records[SESSIONS][SIDES];
	union address published;
	atomic_bool is_published;
};

struct session;

/* The transport that every connection must use: "shm", "tcp" or "verbs". */
const char *expected_transport(void);

void expect_status(HRESULT status, HRESULT wanted, const char *file, int line, const char *what);

/* Gives the final status of a call that was made with this OVERLAPPED. */
HRESULT finish(void *object, HRESULT status, OVERLAPPED *overlapped);

/* Does all that one of the two processes does in a run. */
void run_host(struct run *run, enum side side);

/* Makes the queues of a session and posts its first receives. It takes over the connector. */
struct session *session_create(struct run *run, int number, enum side side, IND2Adapter *adapter,
			       HANDLE file, IND2Connector *connector);

IUnknown *session_queue_pair(const struct session *session);

/* Starts the threads of a session that is connected. */
void session_start(struct session *session);

/* Waits until the session has closed and every request has its result, and then frees it. */
void session_join(struct session *session);

#endif
