/* What ND_FAULT does to connections. It acts above the transports, and so alike on all. */
#ifndef WV_CORE_CM_FAULT_H
#define WV_CORE_CM_FAULT_H

#include "wv/core/loop/progress.h"
#include "wv/core/objects/qp.h"

/* Lets a number of requests through a QP's send queue, and ends its connection at the next. */
struct wv_fuse {
	/* Under the QP's lock */
	struct wv_issue_filter filter;
	uint32_t left;
	bool has_blown;

	/* Under the control lock */
	bool is_set;
	bool removes_device;
	struct wv_task task;
	struct wv_timer timer;
	uint64_t deadline;
};

/* An endpoint's, under the control lock. */
struct wv_mishap {
	uint32_t held; /* the CM_SEND_ action whose message is lost or late, or 0 */
	struct wv_timer delay;
	struct wv_fuse fuse;
};

enum wv_fate {
	FATE_SENT,
	FATE_HELD,
	FATE_REFUSED,
	FATE_FAILED,
	FATE_REMOVED /* the endpoint has been told */
};

struct wv_endpoint;

/* Decides what becomes of the message of a CM_SEND_ action. */
enum wv_fate wv_mishap_befall(struct wv_endpoint *endpoint, uint32_t action);

/* Before the transport starts the endpoint's QP. */
void wv_mishap_set_fuse(struct wv_endpoint *endpoint);

/* As the attempt or the connection ends. */
void wv_mishap_clear(struct wv_endpoint *endpoint);

#endif
