/* A tcp connection, under the control lock. */
#ifndef WV_SOFT_TCP_CONNECTION_H
#define WV_SOFT_TCP_CONNECTION_H

#include "wv/soft/tcp/linger.h"
#include "wv/soft/tcp/link.h"
#include "wv/soft/tcp/socket.h"
#include "wv/soft/tcp/tcp.h"

enum tcp_phase {
	TCP_DIALLING,
	TCP_AWAITING_REQUEST,
	TCP_AWAITING_REPLY,
	TCP_HOLDING,
	TCP_AWAITING_READY,
	TCP_ESTABLISHED
};

struct tcp_connection {
	struct soft_connection soft;
	enum tcp_phase phase;
	bool is_active;
	int socket;
	struct wv_watch watch;
	struct wv_timer
		timer; /* of the phase; once started, of waiting for a receive or the peer */
	struct soft_qp *qp;
	struct tcp_params params;
	struct wv_conn_param request;

	/* The handshake's next frame, as far as it has come */
	uint32_t arrived;
	uint8_t arrival[MPA_MAX_SIZE];

	struct tcp_linger *linger;
	uint32_t peer_timeout_ms;
	struct wv_timer watchdog;
	struct tcp_hearing hearing;
	struct tcp_link link;
};

/* started.c */
void tcp_start(struct wv_connection *base);
void tcp_disconnect(struct wv_connection *base);

/* Lets go of the QP, and leaves the socket to linger. */
void tcp_stop(struct tcp_connection *connection);

static inline struct tcp_connection *to_tcp(struct wv_connection *connection)
{
	return container_of(connection, struct tcp_connection, soft.base);
}

#endif
