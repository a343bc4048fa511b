/* What endpoints and transports share about a connection. All under the control lock. */
#ifndef WV_CORE_CONNECTION_H
#define WV_CORE_CONNECTION_H

#include "wv/core/address.h"
#include "wv/core/cm_machine.h"

#include <sys/queue.h>

#define WV_MAX_REQUEST_DATA 56
#define WV_MAX_REPLY_DATA 148

struct wv_endpoint;
struct wv_qp;

/* What a request, reply or rejection carries. The limits are in its sender's terms. */
struct wv_offer {
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	uint32_t data_size;
	uint8_t data[WV_MAX_REPLY_DATA]; /* zero beyond data_size */
};

struct wv_attempt {
	struct wv_qp *qp;
	union wv_address local;
	union wv_address peer;
	bool port_is_private; /* the library picked the local port, so no listener wants it */
	const struct wv_offer *offer;
};

/* The start of a transport's connection. Each attempt has its own (CM-33). */
struct wv_connection {
	const char *transport_name;
	union wv_address local;
	union wv_address peer;
	struct wv_offer received; /* set before a request, reply or rejection is reported */

	/* The core's */
	struct wv_endpoint *endpoint; /* the listener, until the request is handed out */
	TAILQ_ENTRY(wv_connection) entry;
};

/* The start of a transport's claim on a port. */
struct wv_port {
	struct wv_endpoint *listener;
};

/* Both may close the connection, so the transport must not touch it afterwards. */
void wv_port_report_request(struct wv_port *port, struct wv_connection *connection);
void wv_connection_report(struct wv_connection *connection, enum cm_input event,
			  enum wv_cause error);

#endif
