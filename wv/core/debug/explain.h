/* Explains in the log why a request or a call on an endpoint failed. */
#ifndef WV_CORE_DEBUG_EXPLAIN_H
#define WV_CORE_DEBUG_EXPLAIN_H

#include "wv/core/common/cause.h"

struct wv_endpoint;
struct wv_queue;
struct wv_work;

/* These functions explain a refused post, a failed result, and the flush of a queue. */
void wv_explain_post(const struct wv_queue *queue, const struct wv_work *work, enum wv_cause cause)
	__attribute__((cold));
void wv_log_result(const struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));
void wv_log_flush(const struct wv_queue *queue) __attribute__((cold));

/* Gives the trace the reason why the endpoint's state does not allow a call. */
void wv_explain_state(const struct wv_endpoint *endpoint);

/* Gives the trace the reason why the endpoint's pending requests end with `outcome`. */
void wv_explain_outcome(const struct wv_endpoint *endpoint, enum wv_cause outcome);

#endif
