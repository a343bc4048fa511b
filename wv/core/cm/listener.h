/* Matches connection requests to the endpoints that wait for one. */
#ifndef WV_CORE_CM_LISTENER_H
#define WV_CORE_CM_LISTENER_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

struct ov_request;
struct wv_bound_port;
struct wv_connection;
struct wv_endpoint;

enum wv_cause wv_listener_listen(struct wv_endpoint *listener, uint32_t backlog);
enum wv_cause wv_listener_get_request(struct wv_endpoint *listener, struct wv_endpoint *endpoint,
				      struct ov_request *request);

/* The remaining functions need the control lock. */

enum wv_cause wv_listener_listen_locked(struct wv_endpoint *listener, uint32_t backlog);

/* Both take a connection request off the listener's list. The second also rejects it. */
void wv_listener_remove_request(struct wv_endpoint *listener, struct wv_connection *connection);
void wv_listener_drop_request(struct wv_endpoint *listener, struct wv_connection *connection);

/* Returns the number of connection requests that the port's listener has yet to hand out. */
uint32_t wv_port_waiting_requests(const struct wv_bound_port *port);

/* This may close the connection, so the transport must not touch it afterwards. */
void wv_port_report_request(struct wv_bound_port *port, struct wv_connection *connection);

#endif
