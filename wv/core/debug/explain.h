/* What the log tells a porter about endpoints. qp.h has the same for requests. */
#ifndef WV_CORE_DEBUG_EXPLAIN_H
#define WV_CORE_DEBUG_EXPLAIN_H

#include "wv/core/cm/endpoint.h"

/* Why its state does not allow a call. */
void wv_explain_refusal(const struct wv_endpoint *endpoint);

/* Why its pending requests end so. */
void wv_explain_outcome(const struct wv_endpoint *endpoint, enum wv_cause outcome);

#endif
