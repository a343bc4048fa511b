/* The software device's link to any host: iWARP over a TCP socket. All under the control lock. */
#ifndef WV_SOFT_TCP_TCP_H
#define WV_SOFT_TCP_TCP_H

#include "wv/soft/common/listen.h"

/* Of one listener's sockets whose request has yet to come: how many, and for how long. */
#define TCP_MAX_PENDING 128
#define TCP_REQUEST_TIMEOUT_MS 10000U

/* With this many requests that wait for its application, a listener takes no more sockets. */
#define TCP_MAX_WAITING 256

enum wv_cause tcp_connect(const struct wv_attempt *attempt, struct wv_connection **out);

/* Takes over an accepted socket. */
void tcp_on_accept(struct soft_listener *listener, int socket);

#endif
