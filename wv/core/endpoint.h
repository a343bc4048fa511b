/* Endpoints: connectors and listeners, run by the table in cm_machine.c. */
#ifndef WV_CORE_ENDPOINT_H
#define WV_CORE_ENDPOINT_H

#include "compat/overlapped.h"
#include "wv/core/connection.h"
#include "wv/core/progress.h"

struct wv_endpoint_policy {
	struct cm_policy machine;
	const HRESULT *statuses;
};

/* What the application may ask about. Whatever is not known yet is zero. */
struct wv_endpoint_info {
	const char *transport_name;
	union wv_address local;
	union wv_address peer;
	bool has_limits;
	struct wv_offer received; /* with the limits lowered, and in this side's terms (CM-40) */
};

/* All under the control lock. */
struct wv_endpoint {
	struct wv_device *device; /* held */
	const struct wv_endpoint_policy *policy;
	LIST_ENTRY(wv_endpoint) device_entry;
	enum cm_state state;
	struct wv_endpoint_info info;
	struct ov_request_list requests;

	union wv_address bound;
	bool port_is_private;
	struct wv_qp *qp; /* held until the endpoint goes, or another takes its place (OB-5) */
	bool uses_qp;
	struct wv_connection *connection;
	struct wv_offer offer; /* what this side last sent */
	struct wv_timer deadline;

	/* While it is queued */
	struct wv_endpoint *listener;
	TAILQ_ENTRY(wv_endpoint) queue_entry;

	/* As a listener. One of the two queues is always empty. */
	struct wv_port *port;
	TAILQ_HEAD(, wv_endpoint) queued;
	TAILQ_HEAD(, wv_connection) waiting;
	uint32_t waiting_count;
	uint32_t backlog;
};

/* The application's side of a handshake message. */
struct wv_proposal {
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	const void *data;
	size_t data_size;
};

enum wv_cause wv_endpoint_create(struct wv_device *device, const struct wv_endpoint_policy *policy,
				 struct wv_endpoint **out);

/* Cancels its requests, tells the peer, and never waits for it (OV-24, CM-30). */
void wv_endpoint_destroy(struct wv_endpoint *endpoint);

enum wv_cause wv_endpoint_query(struct wv_endpoint *endpoint, struct wv_endpoint_info *info);
void wv_endpoint_cancel(struct wv_endpoint *endpoint);

/* Calls that succeed take over their request. Calls that fail change nothing. */

/* Only records the source address for Connect (CM-63). */
enum wv_cause wv_endpoint_bind(struct wv_endpoint *endpoint, const union wv_address *local);
enum wv_cause wv_endpoint_connect(struct wv_endpoint *endpoint, struct wv_qp *qp,
				  const union wv_address *peer, const struct wv_proposal *proposal,
				  struct ov_request *request);
enum wv_cause wv_endpoint_accept(struct wv_endpoint *endpoint, struct wv_qp *qp,
				 const struct wv_proposal *proposal, struct ov_request *request);
enum wv_cause wv_endpoint_reject(struct wv_endpoint *endpoint, const void *data, size_t data_size);

/* CM_COMPLETE, CM_DISCONNECT or CM_WATCH, which take no arguments. */
enum wv_cause wv_endpoint_call(struct wv_endpoint *endpoint, enum cm_input call,
			       struct ov_request *request);

/* In listener.c */
enum wv_cause wv_listener_bind(struct wv_endpoint *listener, const union wv_address *local);
enum wv_cause wv_listener_listen(struct wv_endpoint *listener, uint32_t backlog);
enum wv_cause wv_listener_get_request(struct wv_endpoint *listener, struct wv_endpoint *endpoint,
				      struct ov_request *request);

/* Within the core, under the control lock. */

#define WV_FIRST_DYNAMIC_PORT 49152
#define WV_DYNAMIC_PORTS 16384

enum wv_cause wv_endpoint_refusal(const struct wv_endpoint *endpoint, enum cm_input call);
void wv_endpoint_report(struct wv_endpoint *endpoint, enum cm_input input, enum wv_cause error);
void wv_endpoint_add_request(struct wv_endpoint *endpoint, enum cm_input call,
			     struct ov_request *request);
void wv_endpoint_take_request(struct wv_endpoint *endpoint, struct wv_connection *connection);
enum wv_cause wv_endpoint_check_bind(const struct wv_endpoint *endpoint, union wv_address *local);
void wv_listener_drop_request(struct wv_endpoint *listener, struct wv_connection *connection);
void wv_listener_stop(struct wv_endpoint *listener);

#endif
