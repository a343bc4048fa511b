/*
 * Verified traffic from the fixture's client, for tests that break the network under it. A round
 * is a Write, a Read and a Send, each with a pattern of its own, so that a request that is lost or
 * repeated shows.
 */
#ifndef TESTS_SUPPORT_TRAFFIC_H
#define TESTS_SUPPORT_TRAFFIC_H

#include "node.h"

/* Connects the fixture, and gives the client access to the server's buffer. */
void traffic_open(void);

/* Checks that no result is left over, and that both sides can disconnect. */
void traffic_close(void);

/* Returns how many milliseconds the round took. */
uint64_t traffic_round(void);

/*
 * Runs rounds while a child process calls `change`, and some more after that. Returns the
 * milliseconds of the longest.
 */
uint64_t traffic_across(void (*change)(void));

#endif
