/* The tcp link's dealings with the kernel, apart from moving frames. */
#ifndef WV_SOFT_TCP_SOCKET_H
#define WV_SOFT_TCP_SOCKET_H

#include "wv/core/cm/connection.h"

/* Under the control lock. Starts to connect, and updates the port of `local`. */
enum wv_cause tcp_socket_connect(const struct wv_attempt *attempt, union wv_address *local,
				 int *out);

/* The cause of an errno from connecting. */
enum wv_cause tcp_connect_cause(int error);

/* Turns Nagle's delay off, and times the kernel's probes to find a silent peer in that time. */
void tcp_socket_prepare(int socket, uint32_t peer_timeout_ms);
void tcp_socket_start_probing(int socket);

/* Has a listening socket keep a connection to itself until its first bytes, or for a second. */
void tcp_socket_defer_accept(int socket);

/* Drops the connection at once, and keeps the descriptor. */
void tcp_socket_abort(int socket);

void tcp_socket_discard_input(int socket);
bool tcp_socket_unacknowledged(int socket);
bool tcp_socket_is_dead(int socket);

/* Whether a live socket has more unacknowledged than its end, which the kernel sees to alone. */
bool tcp_socket_owes_data(int socket);

/* What a socket has heard from its peer. Zeroed, nothing is known. */
struct tcp_hearing {
	uint32_t segments;
	uint64_t last_ns;
};

/* How long no segment has come, judging by this and the calls before. */
uint64_t tcp_socket_silence_ms(int socket, struct tcp_hearing *hearing);

#endif
