/* The fixture in any API: a client and a listening server in one process. */
#ifndef TESTS_SUPPORT_PAIR_H
#define TESTS_SUPPORT_PAIR_H

#include "api.h"
#include "node.h"

#define PAIR_DEPTH 16
#define PAIR_MESSAGE 64

struct party {
	struct site site;
	struct end end;
	OVERLAPPED ov; /* of its latest step */
	OVERLAPPED watch;
	struct request requests[2 * PAIR_DEPTH];
	uint32_t posted;
	uint8_t buffer[2 * PAIR_DEPTH * PAIR_MESSAGE];
};

extern const struct face *api;
extern struct party caller;
extern struct party callee;
extern IUnknown *door; /* on listener_address */

/* The library has been started. */
void pair_open(const struct face *face);
void pair_close(void);

/* Replaces the party's connector, its QP and its CQ. */
void party_renew(struct party *party);

/* The handshake, step by step. The last three need the one before. */
void pair_dial(const char *data);
void pair_take_request(void);
void pair_reply(void);
void pair_complete(void);

/* All of it, with a fresh end for the callee. */
void pair_connect(void);

/* A Send has pattern 1. */
HRESULT party_post(struct party *party, ND2_REQUEST_TYPE type);

/* The status of its next result, which must be of that type. */
HRESULT party_result(struct party *party, ND2_REQUEST_TYPE type);

/* Waits for the CQ's next result. NULL if patience runs out. */
struct request *end_await(struct end *end);

/* A message from the caller to the callee, or back, into a receive that has been posted. */
void pair_pass(struct party *from, struct party *to);

#endif
