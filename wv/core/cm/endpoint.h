/* An endpoint is a connector or a listener, like an rdma_cm_id. state.c decides what it does. */
#ifndef WV_CORE_CM_ENDPOINT_H
#define WV_CORE_CM_ENDPOINT_H

#include "wv/core/cm/connection.h"
#include "wv/core/cm/fault.h"
#include "wv/core/cm/p2p.h"

#include <netdirect/connection.h>
#include <sys/queue.h>

struct wv_endpoint_policy {
	struct cm_policy machine;
	const HRESULT *statuses;
	bool is_datagram;
};

/* The program can query these facts about an endpoint. Whatever is not known yet is zero. */
struct wv_endpoint_info {
	const char *transport_name;
	union wv_address local;
	union wv_address peer;
	bool has_limits;
	/* The peer sent these. IRD and ORD are lowered, and as this side sees them (CM-40). */
	struct wv_conn_param received;
	struct wv_destination found; /* the last lookup's answer */
};

/* The control lock covers every field of an endpoint. */
struct wv_endpoint {
	/*
	 * The device is NULL until an adapter, an address, a connection request or a QP names one.
	 * The endpoint has a reference to it, either directly or through `covered`.
	 */
	struct wv_device *device;
	struct wv_device_set covered; /* the devices opened for Bind, if it has no adapter */
	const struct wv_endpoint_policy *policy;
	LIST_ENTRY(wv_endpoint) entry;
	enum cm_state state;
	struct wv_endpoint_info info;
	struct ov_request_list requests;
	/*
	 * These requests have their status, but must complete after the results that the QP
	 * withholds (CM-25).
	 */
	struct ov_request_list withheld;
	struct wv_timer withheld_timer;

	union wv_address bound;
	bool counts_on_port; /* bind.c counts it among the connectors on its port */
	SLIST_HEAD(, wv_bound_port) ports;
	struct wv_timer address_timer; /* makes a wildcard listener look for new addresses */
	bool has_route;
	uint8_t route[WV_ROUTE_SIZE];
	struct wv_qp *qp;   /* referenced until the endpoint goes or takes another QP (OB-5) */
	uint32_t qp_resets; /* qp->resets when taken; a later reset ends the right to flush */
	bool owes_flush;    /* it has let the QP send, and not flushed it since */
	bool postpones;	    /* it has asked the QP to postpone its cancelled results */
	struct wv_task qp_error_task;
	struct wv_connection *connection;
	struct wv_conn_param param;   /* what this side last sent */
	const char *rejection_reason; /* why the latest attempt was rejected, or NULL */
	struct wv_timer deadline;
	TAILQ_HEAD(, wv_group) groups;
	struct wv_fault_state fault;
	struct wv_p2p p2p;
	struct netdirect_connection summary; /* its size is 0 until the attempt has connected */
	bool summary_is_open;		     /* its connection has yet to be closed */

	/* These fields are used while the endpoint waits in a listener for a request. */
	struct wv_endpoint *listener;
	TAILQ_ENTRY(wv_endpoint) queue_entry;

	/*
	 * These fields are a listener's. `queued` has the endpoints that wait for a connection
	 * request, and `waiting` the requests that wait for an endpoint. One is always empty.
	 */
	TAILQ_HEAD(, wv_endpoint) queued;
	TAILQ_HEAD(, wv_connection) waiting;
	uint32_t waiting_count;
	uint32_t backlog;
	/* If this is set, it is shown each new request of `waiting`, and none is handed out. */
	void (*screen_request)(struct wv_endpoint *listener, struct wv_connection *connection);
};

/*
 * If `device` is NULL, the endpoint belongs to whichever device serves the address it is bound to.
 */
enum wv_cause wv_endpoint_create(struct wv_device *device, const struct wv_endpoint_policy *policy,
				 struct wv_endpoint **out);

/*
 * Cancels the endpoint's requests and tells the peer, without waiting for an answer (OV-24, CM-30).
 */
void wv_endpoint_shut(struct wv_endpoint *endpoint);

/* Shuts the endpoint, and then frees it. */
void wv_endpoint_destroy(struct wv_endpoint *endpoint);

enum wv_cause wv_endpoint_query(struct wv_endpoint *endpoint, struct wv_endpoint_info *info);
uint64_t wv_endpoint_counter(struct wv_endpoint *endpoint, enum netdirect_counter counter);
void wv_endpoint_cancel(struct wv_endpoint *endpoint);

/*
 * Makes one of the calls that take no arguments: CM_COMPLETE, CM_DISCONNECT or
 * CM_NOTIFY_DISCONNECT.
 */
enum wv_cause wv_endpoint_call(struct wv_endpoint *endpoint, enum cm_input call,
			       struct ov_request *request);

/* The remaining functions are internal to the core, and need the control lock. */

/* Prepares a zeroed endpoint, without a reference to the device or news of its removal. */
void wv_endpoint_init(struct wv_endpoint *endpoint, struct wv_device *device,
		      const struct wv_endpoint_policy *policy);

/* Returns why the endpoint's state does not allow `call`, or CAUSE_OK if it does. */
enum wv_cause wv_endpoint_check_state(const struct wv_endpoint *endpoint, enum cm_input call);
void wv_endpoint_report(struct wv_endpoint *endpoint, enum cm_input input, enum wv_cause error);
void wv_endpoint_add_request(struct wv_endpoint *endpoint, enum cm_input call,
			     struct ov_request *request);
void wv_endpoint_take_connection(struct wv_endpoint *endpoint, struct wv_connection *connection);

/* A QP that has been reset may be in another endpoint's connection by now. */
bool wv_endpoint_still_has_qp(const struct wv_endpoint *endpoint);

/* These carry out a CM_SEND_ action and CM_START_QP, with no fault injected. */
struct cm_event wv_endpoint_send(struct wv_endpoint *endpoint, uint32_t action);
void wv_endpoint_start_qp(struct wv_endpoint *endpoint);

#endif
