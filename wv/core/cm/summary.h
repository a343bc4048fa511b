/* The summary of an endpoint's connection, for the program and for the log (CM-69, CM-70). */
#ifndef WV_CORE_CM_SUMMARY_H
#define WV_CORE_CM_SUMMARY_H

#include "wv/core/common/cause.h"

#include <netdirect/connection.h>

struct wv_endpoint;

/* Fails with CAUSE_NOT_CONNECTED unless the latest attempt has made a connection. */
enum wv_cause wv_endpoint_summarize(struct wv_endpoint *endpoint, struct netdirect_connection *out);

/* The remaining functions need the control lock. */

void wv_summary_open(struct wv_endpoint *endpoint);

/* Asks the transport about its paths, which it cannot tell once the connection is closed. */
void wv_summary_update_paths(struct wv_endpoint *endpoint);

/* Call this after the flush, which finds the last results. */
void wv_summary_close(struct wv_endpoint *endpoint);

#endif
