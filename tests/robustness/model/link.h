/*
 * A transport whose network only remembers what was sent. Any of that may be delivered at any
 * time, any number of times, or never: so it loses, repeats and reorders.
 */
#ifndef TESTS_MODEL_LINK_H
#define TESTS_MODEL_LINK_H

#include "wv/core/transport.h"

#define ATTEMPTS 2
#define LISTENER_PORT 1

enum side {
	ACTIVE,
	PASSIVE,
	SIDES
};

enum message {
	OPENING, /* the request, or the reply */
	READY,
	REJECTION,
	DISCONNECT,
	CLOSE,
	MESSAGES
};

/* A message is numbered by its attempt, its receiver and its kind. */
#define ALL_MESSAGES (ATTEMPTS * SIDES * MESSAGES)

struct link_end {
	struct wv_connection base;
	bool is_open;
	bool is_started;
	bool has_replied;
};

extern struct network {
	uint32_t sent; /* a bit for each message */
	uint32_t attempts;
	struct link_end ends[ATTEMPTS][SIDES];
	struct wv_conn_param openings[ATTEMPTS][SIDES]; /* what each side has sent */
	union wv_address host;
	struct wv_bound_port port;
	bool is_listening;
	const char *misuse; /* what the core did that a real transport would not survive */
} network;

extern const struct wv_transport model_transport;

void link_deliver(uint32_t number);

#endif
