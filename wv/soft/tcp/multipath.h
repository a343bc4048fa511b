/*
 * The kernel's Multipath TCP, as far as its sockets differ from plain ones. A path is one of a
 * connection's subflows. In a process that has opened no such socket, no query makes a system call.
 */
#ifndef WV_SOFT_TCP_MULTIPATH_H
#define WV_SOFT_TCP_MULTIPATH_H

#include "wv/core/common/address.h"

struct tcp_info;

/*
 * Returns a new Multipath TCP socket that can be bound to `local`, if ND_MULTIPATH asks for one,
 * and otherwise -1. If there is none to be had, the reason is logged. Needs the control lock.
 */
int tcp_multipath_open(const union wv_address *local);

/* Returns whether the socket was opened for Multipath TCP, even if its peer has declined that. */
bool tcp_multipath_was_offered(int socket);

/*
 * Describes all open paths as if they were one socket: the state, the smallest MSS, the latest
 * signs of life, and the sum of incoming segments. Returns false for a plain connection.
 */
bool tcp_multipath_query(int socket, struct tcp_info *merged);

/* This follows the set of paths on which the peer answers. */
struct tcp_paths {
	bool is_multipath;
	uint32_t in_use;
	uint64_t changes;
	uint64_t fingerprint;
};

/* Starts with the path on which the connection was made, so that each further one is a change. */
void tcp_paths_init(struct tcp_paths *paths, int socket);

/* Looks at the paths again, and returns whether their set has changed. */
bool tcp_paths_update(struct tcp_paths *paths, int socket);

#endif
