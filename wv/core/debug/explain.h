/* What the log tells a porter about requests and endpoints. */
#ifndef WV_CORE_DEBUG_EXPLAIN_H
#define WV_CORE_DEBUG_EXPLAIN_H

#include "wv/core/common/cause.h"

struct wv_endpoint;
struct wv_queue;
struct wv_work;

/* These say in the log what is wrong with a post that is refused, and with results that fail. */
void wv_explain_post(const struct wv_queue *queue, const struct wv_work *work, enum wv_cause cause)
	__attribute__((cold));
void wv_log_result(const struct wv_queue *queue, enum wv_cause cause) __attribute__((cold));
void wv_log_flush(const struct wv_queue *queue) __attribute__((cold));

/* Why its state does not allow a call. */
void wv_explain_refusal(const struct wv_endpoint *endpoint);

/* Why its pending requests end so. */
void wv_explain_outcome(const struct wv_endpoint *endpoint, enum wv_cause outcome);

#endif
