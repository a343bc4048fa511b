/*
 * The peer-to-peer connect (CM-71 to CM-76) is an ordinary handshake, in which the side with the
 * lower address and port listens. Everything here needs the control lock.
 */
#ifndef WV_CORE_CM_P2P_H
#define WV_CORE_CM_P2P_H

#include "wv/core/cm/connection.h"
#include "wv/core/loop/timer.h"

/* A header of this size goes ahead of the program's private data. */
#define WV_P2P_HEADER_SIZE 8
#define WV_MAX_P2P_DATA (WV_MAX_REQUEST_DATA - WV_P2P_HEADER_SIZE)

struct wv_p2p_listener;

/* An endpoint has this state for its peer-to-peer connects. */
struct wv_p2p {
	struct wv_p2p_listener *listener; /* referenced until the endpoint frees its ports */
	LIST_ENTRY(wv_endpoint) entry;
	struct wv_timer timer; /* resumes the attempt: see wv_p2p_resume */
	uint32_t pause_ms;
};

bool wv_p2p_listens(const union wv_address *local, const union wv_address *peer);

/* Gives the endpoint a share in the listener on `local`, which the first such endpoint opens. */
enum wv_cause wv_p2p_listen(struct wv_endpoint *endpoint, struct wv_device *device,
			    const union wv_address *local);
void wv_p2p_stop_listening(struct wv_endpoint *endpoint);

/* Adds the header to the private data, which must have room for it. */
void wv_p2p_add_header(struct wv_conn_param *param, const union wv_address *local);

/* Returns whether a request or reply has the header that `peer` would send. */
bool wv_p2p_is_from(const struct wv_connection *connection, const union wv_address *peer);

/* Starts the timer for the next request, after a refusal. */
void wv_p2p_pause(struct wv_endpoint *endpoint);

/* Sends the request again after a pause, or accepts the peer's request if that has come. */
void wv_p2p_resume(struct wv_timer *timer);

#endif
