/* Endpoints: connectors and listeners, run by the table in cm_machine.c. */
#ifndef WV_CORE_CM_ENDPOINT_H
#define WV_CORE_CM_ENDPOINT_H

#include "compat/object/overlapped.h"
#include "wv/core/cm/connection.h"
#include "wv/core/cm/fault.h"
#include "wv/core/objects/device.h"

struct wv_endpoint_policy {
	struct cm_policy machine;
	const HRESULT *statuses;
	bool is_datagram;
};

/* What the application may ask about. Whatever is not known yet is zero. */
struct wv_endpoint_info {
	const char *transport_name;
	union wv_address local;
	union wv_address peer;
	bool has_limits;
	struct wv_conn_param
		received;	     /* with the limits lowered, and in this side's terms (CM-40) */
	struct wv_destination found; /* by the last lookup */
};

/* All under the control lock. */
struct wv_endpoint {
	/* NULL until an adapter, an address, a request or a QP names one. Held, or in `covered`. */
	struct wv_device *device;
	struct wv_device_set covered; /* by a wildcard that belongs to no adapter */
	const struct wv_endpoint_policy *policy;
	LIST_ENTRY(wv_endpoint) entry;
	enum cm_state state;
	struct wv_endpoint_info info;
	struct ov_request_list requests;
	/* These have their outcome, but must follow the results that the QP withholds (CM-25). */
	struct ov_request_list withheld;
	struct wv_timer withheld_timer;

	union wv_address bound;
	bool counts_on_port; /* it is one of the connectors that port.c counts on its port */
	SLIST_HEAD(, wv_port) ports;
	struct wv_timer address_timer; /* has a wildcard listener look for new addresses */
	bool has_route;
	uint8_t route[WV_ROUTE_SIZE];
	struct wv_qp *qp;   /* held until the endpoint goes, or another takes its place (OB-5) */
	uint32_t qp_resets; /* once the QP has had more, it is no longer this endpoint's to flush */
	bool owes_flush;    /* it has let the QP send */
	bool postpones;	    /* it has asked the QP to postpone its cancelled results */
	struct wv_task qp_error_task;
	struct wv_connection *connection;
	struct wv_conn_param param;   /* what this side last sent */
	const char *rejection_reason; /* of the latest attempt, or NULL */
	struct wv_timer deadline;
	TAILQ_HEAD(, wv_group) groups;
	struct wv_fault_state fault;

	/* While it is queued */
	struct wv_endpoint *listener;
	TAILQ_ENTRY(wv_endpoint) queue_entry;

	/* As a listener. One of the two queues is always empty. */
	TAILQ_HEAD(, wv_endpoint) queued;
	TAILQ_HEAD(, wv_connection) waiting;
	uint32_t waiting_count;
	uint32_t backlog;
};

/* The application's side of a handshake message. */
struct wv_conn_args {
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	const void *data;
	size_t data_size;
	uint8_t retries;
	int16_t rnr_retries; /* or WV_RNR_AS_CONFIGURED */
};

/* The API has no count of RNR retries, so ND_RNR_TIMEOUT_MS decides. */
#define WV_RNR_AS_CONFIGURED (-1)

/* With no device, it belongs to whichever serves the address that it is bound to. */
enum wv_cause wv_endpoint_create(struct wv_device *device, const struct wv_endpoint_policy *policy,
				 struct wv_endpoint **out);

/* Cancels its requests, tells the peer, and never waits for it (OV-24, CM-30). */
void wv_endpoint_shut(struct wv_endpoint *endpoint);

/* Shuts it first. */
void wv_endpoint_destroy(struct wv_endpoint *endpoint);

enum wv_cause wv_endpoint_query(struct wv_endpoint *endpoint, struct wv_endpoint_info *info);
uint64_t wv_endpoint_counter(struct wv_endpoint *endpoint, enum netdirect_counter counter);
void wv_endpoint_cancel(struct wv_endpoint *endpoint);

/* Calls that succeed take over their request. Calls that fail change nothing. */

enum wv_cause wv_endpoint_set_route(struct wv_endpoint *endpoint, const void *route);
enum wv_cause wv_endpoint_connect(struct wv_endpoint *endpoint, struct wv_qp *qp,
				  const union wv_address *peer, const struct wv_conn_args *args,
				  struct ov_request *request);

/* Starts from Idle, whatever went before, and claims the port unless it is 0 (CM-59). */
enum wv_cause wv_endpoint_connect_from(struct wv_endpoint *endpoint, const union wv_address *local,
				       struct wv_qp *qp, const union wv_address *peer,
				       const struct wv_conn_args *args, struct ov_request *request);
enum wv_cause wv_endpoint_accept(struct wv_endpoint *endpoint, struct wv_qp *qp,
				 const struct wv_conn_args *args, struct ov_request *request);

/* Whether it has been bound, and so can accept only a reply, with CM_COMPLETE. */
bool wv_endpoint_is_active(struct wv_endpoint *endpoint);

enum wv_cause wv_endpoint_look_up(struct wv_endpoint *endpoint, const union wv_address *peer,
				  const struct wv_conn_args *args, struct ov_request *request);
enum wv_cause wv_endpoint_answer(struct wv_endpoint *endpoint, const struct wv_destination *answer,
				 const struct wv_conn_args *args, struct ov_request *request);
enum wv_cause wv_endpoint_reject(struct wv_endpoint *endpoint, const void *data, size_t data_size);

/* CM_COMPLETE, CM_DISCONNECT or CM_WATCH, which take no arguments. */
enum wv_cause wv_endpoint_call(struct wv_endpoint *endpoint, enum cm_input call,
			       struct ov_request *request);

/* In port.c */

/* Records the source address for Connect, and picks a port for 0, but claims none (CM-63). */
enum wv_cause wv_endpoint_bind(struct wv_endpoint *endpoint, const union wv_address *local);

/* Also takes the port, or with 0 a free one. */
enum wv_cause wv_endpoint_claim(struct wv_endpoint *endpoint, const union wv_address *local);

/* The same for an endpoint that has no device. A wildcard covers all that have an address now. */
enum wv_cause wv_endpoint_open_and_claim(struct wv_endpoint *endpoint,
					 const union wv_address *local);

/* In listener.c */
enum wv_cause wv_listener_listen(struct wv_endpoint *listener, uint32_t backlog);
enum wv_cause wv_listener_get_request(struct wv_endpoint *listener, struct wv_endpoint *endpoint,
				      struct ov_request *request);

/* Within the core, under the control lock. */

enum wv_cause wv_endpoint_refusal(const struct wv_endpoint *endpoint, enum cm_input call);
void wv_endpoint_report(struct wv_endpoint *endpoint, enum cm_input input, enum wv_cause error);
void wv_endpoint_add_request(struct wv_endpoint *endpoint, enum cm_input call,
			     struct ov_request *request);
void wv_endpoint_take_request(struct wv_endpoint *endpoint, struct wv_connection *connection);
void wv_endpoint_send_held(struct wv_endpoint *endpoint);

enum wv_cause wv_endpoint_bind_locked(struct wv_endpoint *endpoint, const union wv_address *local,
				      bool claims_port);
void wv_endpoint_free_ports(struct wv_endpoint *endpoint);
bool wv_endpoint_covers(const struct wv_endpoint *endpoint, const struct wv_device *device);

/* Finds what an attempt lacks: its device, if it has no QP; its source; its port's claim. */
enum wv_cause wv_endpoint_route(const struct wv_endpoint *endpoint, struct wv_attempt *attempt);

void wv_listener_drop_request(struct wv_endpoint *listener, struct wv_connection *connection);

#endif
