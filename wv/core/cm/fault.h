/* Injects ND_FAULT's connection faults. It works above the transports, and so alike on all. */
#ifndef WV_CORE_CM_FAULT_H
#define WV_CORE_CM_FAULT_H

#include "wv/core/cm/state.h"
#include "wv/core/loop/progress.h"
#include "wv/core/objects/qp.h"

/* A countdown lets `left` requests through a send queue, and breaks the connection at the next. */
struct wv_fault_countdown {
	/* The QP's lock covers these fields. */
	struct wv_issue_filter filter;
	uint32_t left;
	bool has_expired;

	/* The control lock covers these fields. */
	bool is_set;
	bool removes_device;
	struct wv_task task;
	struct wv_timer timer;
	uint64_t deadline;
};

/* Each endpoint has this state for injected faults. The control lock covers it. */
struct wv_fault_state {
	uint32_t held; /* the CM_SEND_ action whose message is lost or late, or 0 */
	struct wv_timer delay;
	struct wv_fault_countdown countdown;
};

struct wv_endpoint;

/* Without ND_FAULT, these two do no more than wv_endpoint_send and wv_endpoint_start_qp. */
struct cm_event wv_fault_send(struct wv_endpoint *endpoint, uint32_t action);
void wv_fault_start_qp(struct wv_endpoint *endpoint);

/* Drops the held message and the countdown. Call it when the attempt or the connection ends. */
void wv_fault_clear(struct wv_endpoint *endpoint);

#endif
