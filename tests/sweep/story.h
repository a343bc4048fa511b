/* A connection from start to end in each API, by a program that stops at the first failure. */
#ifndef TESTS_SWEEP_STORY_H
#define TESTS_SWEEP_STORY_H

#include "support/node.h"

#define MESSAGE_SIZE 70000
#define STORY_DEPTH 16

/* Enough for a loan. Writes and Reads take turns. */
#define ACCESSES 12

/* The client is side 0, and the server 1. */
struct stage_set {
	union address addresses[2];
	uint8_t *buffers[2]; /* of MESSAGE_SIZE */
	OVERLAPPED steps[2];
	OVERLAPPED watch; /* the server's NotifyDisconnect */
	OVERLAPPED notify;
};

extern struct stage_set set;

/* Each returns whether all of it worked. */
struct story {
	const char *name;
	bool (*open)(int side);
	bool (*listen)(void);

	/* These begin a request, on `steps`, `watch` or `notify`. */
	HRESULT (*connect)(void);
	HRESULT (*get_request)(void);
	HRESULT (*accept)(void);
	HRESULT (*complete)(void);
	HRESULT (*watch)(void);
	HRESULT (*notify)(int side);
	HRESULT (*disconnect)(int side);

	/* Binds a window on the server's buffer, which has a result. NULL if none is needed. */
	bool (*expose)(void);

	/* Only a Receive is the server's. */
	HRESULT (*post)(ND2_REQUEST_TYPE type);

	/* ND_PENDING if there is none. */
	HRESULT (*poll)(int side);
};

extern const struct story story_v1;
extern const struct story story_v2;
extern const struct story story_winverbs;

/* Whether a call has made an object, which is then released when the story ends. */
bool made(HRESULT status, void *out);

/* Waits for a request that a call has begun, and returns whether it succeeded. */
bool succeeds(HRESULT returned, OVERLAPPED *overlapped);

/* Tells one, and releases everything. The call is counted as for fail_call. */
bool story_tell(const struct story *story, int failing_call);

#endif
