/* Starts, disconnects and stops an established tcp connection, under the control lock. */
#ifndef WV_SOFT_TCP_ESTABLISHED_H
#define WV_SOFT_TCP_ESTABLISHED_H

#include "compat/util/base.h"

struct tcp_connection;
struct wv_connection;

void tcp_start(struct wv_connection *base);
void tcp_disconnect(struct wv_connection *base);
void tcp_count_paths(struct wv_connection *base, uint32_t *in_use, uint64_t *changes);

/* Detaches the link from its QP, and stops its task and watchdog. The socket stays open. */
void tcp_stop(struct tcp_connection *connection);

#endif
