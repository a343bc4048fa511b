/*
 * The software device's link to any host: iWARP over a TCP socket. These functions need the control
 * lock.
 */
#ifndef WV_SOFT_TCP_TCP_H
#define WV_SOFT_TCP_TCP_H

#include "wv/soft/common/listen.h"

/*
 * These limit a listener's pending connections, whose request has yet to come, in number and time.
 */
#define TCP_MAX_PENDING 128
#define TCP_REQUEST_TIMEOUT_MS 10000U

/* A listener accepts no more sockets while this many requests wait for its program. */
#define TCP_MAX_WAITING 256

/*
 * Takes over a socket from tcp_socket_connect, and sends the request once it has connected. With
 * `restarts_if_late`, a socket that connects only later starts the whole attempt again instead,
 * since the listener may have opened meanwhile, and can then be reached over shm.
 */
enum wv_cause tcp_connect(const struct wv_attempt *attempt, int socket,
			  const union wv_address *local, bool restarts_if_late,
			  struct wv_connection **out);

/* Takes over an accepted socket. */
void tcp_on_accept(struct soft_listener *listener, int socket);

#endif
