/* What endpoints and transports share about a connection. The control lock covers it all. */
#ifndef WV_CORE_CM_CONNECTION_H
#define WV_CORE_CM_CONNECTION_H

#include "wv/core/cm/state.h"
#include "wv/core/common/address.h"
#include "wv/core/loop/timer.h"

#include <netdirect/wv_types.h>
#include <sys/queue.h>

struct wv_connection;
struct wv_device;
struct wv_endpoint;
struct wv_qp;

#define WV_MAX_REQUEST_DATA 56
#define WV_MAX_REPLY_DATA 148
#define WV_ROUTE_SIZE 64 /* an InfiniBand path record */

#define WV_RETRY_FOR_EVER 7
#define WV_RNR_PAUSE_MS 10

/*
 * Without iWARP's peer-to-peer mode, the active side cannot take data until it has processed the
 * reply, and its first message shows that it has. If it waits for the passive side to send first,
 * the passive side does so after this delay.
 */
#define WV_READY_GRACE_MS 250

/*
 * A passive siw starts to watch its socket only after it has sent the reply. What arrives in
 * between stays unread until more arrives. So an active side that has received no message after
 * this delay sends one empty Write, which the peer's program cannot see.
 */
#define WV_WAKE_SIW_MS 1000

/*
 * A request, reply or rejection carries these parameters. The read limits are the IRD and ORD of
 * the side that sent it.
 */
struct wv_conn_param {
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	uint16_t retries;     /* retries of a lost packet; only a request has them */
	uint16_t rnr_retries; /* retries of a message that finds no receive at that side */
	uint32_t data_size;
	uint8_t data[WV_MAX_REPLY_DATA]; /* zero beyond data_size */
};

/* A lookup or a multicast join finds this destination for datagrams. */
struct wv_destination {
	WV_ADDRESS_VECTOR vector;
	uint32_t qp_number;
	uint32_t qkey;
};

/* An attempt has what a transport needs for one connect, lookup or multicast join. */
struct wv_attempt {
	struct wv_device *device;
	struct wv_qp *qp; /* NULL for a lookup */
	union wv_address local;
	union wv_address peer;
	uint32_t fallback;	    /* 0, or what the transport passed to wv_connection_fall_back */
	struct wv_bound_port *port; /* the endpoint's claim on the local port, or NULL */
	const uint8_t *route;	    /* the program's path record, or NULL */
	const struct wv_conn_param *param;
};

/*
 * Returns whether an attempt names its own address and port as its peer. The port is then the
 * listener's, and if nothing listens there yet, TCP would connect the socket to itself.
 */
static inline bool wv_attempt_targets_own_port(const struct wv_attempt *attempt)
{
	return wv_address_same_host(&attempt->local, &attempt->peer) &&
	       wv_address_port(&attempt->local) == wv_address_port(&attempt->peer);
}

/*
 * A connection has these operations. They never call back into an endpoint: what happens later is
 * reported from the event loop.
 */
struct wv_connection_ops {
	/*
	 * Returns whether the sender of a connection request has given up, which the transport may
	 * not have reported.
	 */
	bool (*is_abandoned)(struct wv_connection *connection);
	/* Sends the reply to a connection request. The QP can receive from here on. */
	enum wv_cause (*accept)(struct wv_connection *connection, struct wv_qp *qp,
				const struct wv_conn_param *param);
	/*
	 * Answers a reply with the ready message (RTU). Only the IRD and ORD of `agreed` are used.
	 */
	enum wv_cause (*establish)(struct wv_connection *connection,
				   const struct wv_conn_param *agreed);
	/* Lets the QP's sends go. Both sides call it once the connection is established. */
	void (*start)(struct wv_connection *connection);
	void (*reject)(struct wv_connection *connection, const struct wv_conn_param *param);
	/* Asks the peer to close, behind the sends that are posted (DT-14). */
	void (*disconnect)(struct wv_connection *connection);
	/*
	 * Frees the connection without waiting. The peer sees an abandoned handshake, or a
	 * disconnect.
	 */
	void (*close)(struct wv_connection *connection);
	/*
	 * Tells how many paths an established connection uses, and how often one has come or gone.
	 * It is optional: NULL means one path, and no changes.
	 */
	void (*count_paths)(struct wv_connection *connection, uint32_t *in_use, uint64_t *changes);
};

/* A transport's connection starts with this struct. Each attempt gets a new one (CM-33). */
struct wv_connection {
	const struct wv_connection_ops *ops;
	const char *transport_name;
	union wv_address local;
	union wv_address peer;
	struct wv_conn_param received; /* set before a request, reply or rejection is reported */
	struct wv_destination found;   /* set before the reply to a lookup is reported */
	const char *rejection_reason;  /* static text, if the protocol gives one */

	/* The remaining fields belong to the core. */
	struct wv_device *device;
	struct wv_endpoint *endpoint; /* the listener, until the request is handed out */
	TAILQ_ENTRY(wv_connection) entry;
	struct wv_timer hold_timer; /* limits how long a peer-to-peer listener holds the request */
};

/* A transport's claim on a TCP or rdma_cm port starts with this struct, which the core fills in. */
struct wv_bound_port {
	struct wv_endpoint *listener;
	struct wv_device *device;
	union wv_address local;
	bool is_listening;
	SLIST_ENTRY(wv_bound_port) entry;
};

/* This may close the connection, so the transport must not touch it afterwards. */
void wv_connection_report(struct wv_connection *connection, enum cm_input event,
			  enum wv_cause error);

/*
 * Closes the connection, and calls the transport's connect again under the same deadline. This is
 * for an attempt that the transport can carry in another way, and that no listening program has
 * seen.
 */
void wv_connection_fall_back(struct wv_connection *connection, uint32_t fallback);

#endif
