/* What endpoints and transports share about a connection. All under the control lock. */
#ifndef WV_CORE_CM_CONNECTION_H
#define WV_CORE_CM_CONNECTION_H

#include "wv/core/cm/state.h"
#include "wv/core/common/address.h"

#include <netdirect/wv_types.h>
#include <sys/queue.h>

#define WV_MAX_REQUEST_DATA 56
#define WV_MAX_REPLY_DATA 148
#define WV_ROUTE_SIZE 64 /* an InfiniBand path record */

#define WV_RETRY_FOR_EVER 7
#define WV_RNR_PAUSE_MS 10

/*
 * Without iWARP's peer-to-peer mode, a requester cannot take data until it has dealt with the
 * reply, and its own first message says that it has. One that waits for this side to speak gets
 * this long instead.
 */
#define WV_READY_GRACE_MS 250

struct wv_device;
struct wv_endpoint;
struct wv_qp;

/* What a request, reply or rejection carries. The limits are in its sender's terms. */
struct wv_conn_param {
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	uint16_t retries;     /* of a packet that is lost; only a request has them */
	uint16_t rnr_retries; /* of a message that finds no receive at this offer's sender */
	uint32_t data_size;
	uint8_t data[WV_MAX_REPLY_DATA]; /* zero beyond data_size */
};

/* Where datagrams go: what a lookup or a multicast join finds. */
struct wv_destination {
	WV_ADDRESS_VECTOR path;
	uint32_t qp_number;
	uint32_t qkey;
};

struct wv_attempt {
	struct wv_device *device;
	struct wv_qp *qp; /* NULL for a lookup */
	union wv_address local;
	union wv_address peer;
	uint32_t fallback;    /* 0, or what the transport passed to wv_connection_fall_back */
	struct wv_port *port; /* its claim on that port, if it has one */
	const uint8_t *route; /* the application's, or NULL */
	const struct wv_conn_param *param;
};

/*
 * Whether an attempt names its own address and port as its peer. The port is then the listener's,
 * and if that is not there yet, TCP would connect the socket to itself.
 */
static inline bool wv_attempt_targets_own_port(const struct wv_attempt *attempt)
{
	return wv_address_same_host(&attempt->local, &attempt->peer) &&
	       wv_address_port(&attempt->local) == wv_address_port(&attempt->peer);
}

/* The start of a transport's connection. Each attempt has its own (CM-33). */
struct wv_connection {
	const char *transport_name;
	union wv_address local;
	union wv_address peer;
	struct wv_conn_param received; /* set before a request, reply or rejection is reported */
	struct wv_destination found;   /* and before the reply to a lookup */
	const char *rejection_reason;  /* static text, if the protocol gives one */

	/* The core's */
	struct wv_device *device;
	struct wv_endpoint *endpoint; /* the listener, until the request is handed out */
	TAILQ_ENTRY(wv_connection) entry;
};

/* The start of a transport's claim on a port. The core fills it in. */
struct wv_port {
	struct wv_endpoint *listener;
	struct wv_device *device;
	union wv_address local;
	bool is_listening;
	SLIST_ENTRY(wv_port) entry;
};

/* Claims the wildcard's port on each address of the endpoint's devices where it has none yet. */
enum wv_cause wv_endpoint_claim_each_address(struct wv_endpoint *endpoint,
					     const union wv_address *wildcard);

/* The requests that its listener has yet to hand out. */
uint32_t wv_port_waiting_requests(const struct wv_port *port);

/* Both may close the connection, so the transport must not touch it afterwards. */
void wv_port_report_request(struct wv_port *port, struct wv_connection *connection);
void wv_connection_report(struct wv_connection *connection, enum cm_input event,
			  enum wv_cause error);

/*
 * For an attempt that the transport can carry in another way, and of which no listening program
 * has heard. Closes the connection, and calls the transport's connect again under the same
 * deadline.
 */
void wv_connection_fall_back(struct wv_connection *connection, uint32_t fallback);

#endif
