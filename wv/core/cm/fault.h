/* What ND_FAULT does to connections. It acts above the transports, and so alike on all. */
#ifndef WV_CORE_CM_FAULT_H
#define WV_CORE_CM_FAULT_H

#include "wv/core/loop/progress.h"
#include "wv/core/objects/qp.h"

/* Lets a number of requests through a QP's send queue, and ends its connection at the next. */
struct wv_fault_countdown {
	/* Under the QP's lock */
	struct wv_issue_filter filter;
	uint32_t left;
	bool has_expired;

	/* Under the control lock */
	bool is_set;
	bool removes_device;
	struct wv_task task;
	struct wv_timer timer;
	uint64_t deadline;
};

/* An endpoint's, under the control lock. */
struct wv_fault_state {
	uint32_t held; /* the CM_SEND_ action whose message is lost or late, or 0 */
	struct wv_timer delay;
	struct wv_fault_countdown countdown;
};

enum wv_fault_action {
	FAULT_ACTION_SENT,
	FAULT_ACTION_HELD,
	FAULT_ACTION_REFUSED,
	FAULT_ACTION_FAILED,
	FAULT_ACTION_REMOVED /* the endpoint has been told */
};

struct wv_endpoint;

/* Decides what becomes of the message of a CM_SEND_ action. */
enum wv_fault_action wv_fault_inject(struct wv_endpoint *endpoint, uint32_t action);

/* Before the transport starts the endpoint's QP. */
void wv_fault_start_countdown(struct wv_endpoint *endpoint);

/* As the attempt or the connection ends. */
void wv_fault_clear(struct wv_endpoint *endpoint);

#endif
