/* What ND_FAULT does to connections. It acts above the transports, and so alike on all. */
#ifndef WV_CORE_CM_FAULT_H
#define WV_CORE_CM_FAULT_H

#include "compat/debug/injection.h"
#include "wv/core/loop/progress.h"
#include "wv/core/objects/qp.h"

/* Each message has the same three, in the same order. */
enum wv_mishap_kind {
	MISHAP_LOSE_REQUEST,
	MISHAP_DELAY_REQUEST,
	MISHAP_REMOVE_AT_REQUEST,
	MISHAP_LOSE_REPLY,
	MISHAP_DELAY_REPLY,
	MISHAP_REMOVE_AT_REPLY,
	MISHAP_LOSE_READY,
	MISHAP_DELAY_READY,
	MISHAP_REMOVE_AT_READY,
	MISHAP_LOSE_DISCONNECT,
	MISHAP_DELAY_DISCONNECT,
	MISHAP_REMOVE_AT_DISCONNECT,
	MISHAP_REFUSE,
	MISHAP_FAIL_ACCEPT,
	MISHAP_BREAK,
	MISHAP_REMOVE,
	MISHAP_FAIL_REGISTER,
	MISHAP_COUNT
};

extern struct injection wv_mishaps[MISHAP_COUNT];

/* Lets a number of requests through a QP's send queue, and ends its connection at the next. */
struct wv_fuse {
	/* Under the QP's lock */
	wv_issue_fn *issue; /* the transport's */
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

/* For transports, with the QP locked: gives a queue its way to the device. */
void wv_queue_connect(struct wv_queue *queue, wv_issue_fn *issue);

#endif
