/* The calls on an endpoint that send a handshake message. */
#ifndef WV_CORE_CM_CONNECT_H
#define WV_CORE_CM_CONNECT_H

#include "wv/core/common/address.h"
#include "wv/core/common/cause.h"

struct ov_request;
struct wv_destination;
struct wv_endpoint;
struct wv_qp;

/* The program passes these arguments for a handshake message. The read limits are IRD and ORD. */
struct wv_conn_args {
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	const void *data;
	size_t data_size;
	uint8_t retries;
	int16_t rnr_retries; /* or WV_RNR_AS_CONFIGURED */
};

/* This value means that the API has no count of RNR retries, so ND_RNR_TIMEOUT_MS decides. */
#define WV_RNR_AS_CONFIGURED (-1)

/* The program passes these arguments for a peer-to-peer connect. */
struct wv_p2p_args {
	union wv_address local;
	union wv_address peer;
	struct wv_conn_args message;
	bool renews; /* the endpoint starts afresh, whatever it was bound to (CM-59) */
};

/* A call below that succeeds takes over its overlapped request. One that fails changes nothing. */

enum wv_cause wv_endpoint_set_route(struct wv_endpoint *endpoint, const void *route);
enum wv_cause wv_endpoint_connect(struct wv_endpoint *endpoint, struct wv_qp *qp,
				  const union wv_address *peer, const struct wv_conn_args *args,
				  struct ov_request *request);

/*
 * Resets the endpoint to Idle, binds it to `local` and connects. The port is claimed unless it is 0
 * (CM-59).
 */
enum wv_cause wv_endpoint_connect_from(struct wv_endpoint *endpoint, const union wv_address *local,
				       struct wv_qp *qp, const union wv_address *peer,
				       const struct wv_conn_args *args, struct ov_request *request);

/* Binds the endpoint unless it is bound to that address already, and connects (CM-71). */
enum wv_cause wv_endpoint_connect_peer(struct wv_endpoint *endpoint, struct wv_qp *qp,
				       const struct wv_p2p_args *args, struct ov_request *request);

enum wv_cause wv_endpoint_accept(struct wv_endpoint *endpoint, struct wv_qp *qp,
				 const struct wv_conn_args *args, struct ov_request *request);

/*
 * Returns whether the endpoint has been bound. If so it can accept only a reply, with CM_COMPLETE.
 */
bool wv_endpoint_is_active(struct wv_endpoint *endpoint);

enum wv_cause wv_endpoint_look_up(struct wv_endpoint *endpoint, const union wv_address *peer,
				  const struct wv_conn_args *args, struct ov_request *request);
enum wv_cause wv_endpoint_answer(struct wv_endpoint *endpoint, const struct wv_destination *answer,
				 const struct wv_conn_args *args, struct ov_request *request);
enum wv_cause wv_endpoint_reject(struct wv_endpoint *endpoint, const void *data, size_t data_size);

#endif
