/*
 * The state of a tcp connection. The control lock covers it, except for the link, which is under
 * the QP's lock.
 */
#ifndef WV_SOFT_TCP_CONNECTION_H
#define WV_SOFT_TCP_CONNECTION_H

#include "wv/soft/common/listen.h"
#include "wv/soft/tcp/link.h"
#include "wv/soft/tcp/multipath.h"
#include "wv/soft/tcp/negotiate.h"
#include "wv/soft/tcp/socket.h"

struct tcp_linger;

enum tcp_phase {
	TCP_CONNECTING,
	TCP_AWAITING_REQUEST,
	TCP_AWAITING_REPLY,
	TCP_AWAITING_PROGRAM, /* The program has yet to answer the peer's request or reply. */
	TCP_AWAITING_READY,
	TCP_ESTABLISHED
};

struct tcp_connection {
	struct soft_connection soft;
	enum tcp_phase phase;
	bool restarts_if_late; /* see tcp_connect */
	bool is_active;
	int socket;
	struct wv_watch watch;
	/* The timer limits a handshake phase, and later a wait for a receive or for the peer. */
	struct wv_timer timer;
	struct soft_qp *qp;
	struct tcp_params params;
	struct wv_conn_param request;

	/* These hold the part of the next handshake frame that has been read so far. */
	uint32_t arrived;
	uint8_t arrival[MPA_MAX_SIZE];

	struct tcp_linger *linger;
	uint32_t peer_timeout_ms;
	struct wv_timer watchdog;
	struct wv_timer siw_timer; /* see WV_WAKE_SIW_MS */
	struct tcp_liveness liveness;
	struct tcp_paths paths;
	struct tcp_link link;
};

static inline struct tcp_connection *to_tcp(struct wv_connection *connection)
{
	return container_of(connection, struct tcp_connection, soft.base);
}

#endif
