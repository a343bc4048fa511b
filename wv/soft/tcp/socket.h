/* The tcp link's socket calls, other than those that move frames. */
#ifndef WV_SOFT_TCP_SOCKET_H
#define WV_SOFT_TCP_SOCKET_H

#include "wv/core/cm/connection.h"

/* Starts to connect a new socket, and stores its address in `local`. Needs the control lock. */
enum wv_cause tcp_socket_connect(const struct wv_attempt *attempt, union wv_address *local,
				 int *out);

/* Returns the cause for an errno from connecting. */
enum wv_cause tcp_connect_cause(int error);

/* Turns Nagle's delay off, and times the keepalive to find a silent peer within the timeout. */
void tcp_socket_prepare(int socket, uint32_t peer_timeout_ms);
void tcp_socket_start_keepalive(int socket);

/*
 * Has the keepalive probe a silent path for as long as the kernel allows, since a path that it
 * closes is not opened again. The caller must then watch for a silent peer itself.
 */
void tcp_socket_keep_silent_paths(int socket);

/*
 * Makes a listening socket hold each connection back until its first bytes come, or for a second.
 */
void tcp_socket_defer_accept(int socket);

/* Drops the connection at once, and keeps the descriptor. */
void tcp_socket_abort(int socket);

void tcp_socket_discard_input(int socket);
bool tcp_socket_unacknowledged(int socket);
bool tcp_socket_is_dead(int socket);

/* Returns the MSS, or 0 if it is not known. */
uint32_t tcp_socket_segment_size(int socket);

/*
 * Returns whether a live socket has unacknowledged data. A FIN does not count, since the kernel
 * delivers that even after the close.
 */
bool tcp_socket_owes_data(int socket);

/* This records when a socket last heard from its peer. Zeroed, it knows nothing. */
struct tcp_liveness {
	uint32_t segments;
	uint64_t last_ns;
};

/* Returns how long no segment has come, judging by this call and earlier ones with `liveness`. */
uint64_t tcp_socket_silence_ms(int socket, struct tcp_liveness *liveness);

#endif
