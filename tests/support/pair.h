/*
 * Helpers that drive the fixture's nodes through the table of api.h, for tests of all three APIs.
 */
#ifndef TESTS_SUPPORT_PAIR_H
#define TESTS_SUPPORT_PAIR_H

#include "node.h"

extern const struct api *api;

/* Opens both nodes, and leaves the server listening. The library must have been started. */
void pair_open(const struct api *chosen);

/* Replaces the node's connector, its QP and its CQ. */
void pair_renew(struct node *node);

/* The handshake, step by step. The last three need the one before. */
void pair_send_request(const char *data);
void pair_take_request(void);
void pair_reply(void);
void pair_complete(void);

/* All of it, with a fresh end for the server. */
void pair_connect(void);

/* A Send has pattern 1. */
HRESULT pair_post(struct node *node, ND2_REQUEST_TYPE type);

/* The status of its next result, which must be of that type. */
HRESULT pair_result(struct node *node, ND2_REQUEST_TYPE type);

/* Waits for the CQ's next result. NULL if patience runs out. */
struct request *end_await(struct end *end);

/* A message from the client to the server, or back, into a receive that has been posted. */
void pair_pass(struct node *from, struct node *to);

#endif
