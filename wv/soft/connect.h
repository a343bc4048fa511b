/* The software device's transport entries for connections. All run under the control lock. */
#ifndef WV_SOFT_CONNECT_H
#define WV_SOFT_CONNECT_H

#include "wv/soft/common/listen.h"

enum wv_cause soft_connect(const struct wv_attempt *attempt, struct wv_connection **out);
bool soft_is_abandoned(struct wv_connection *connection);
enum wv_cause soft_accept(struct wv_connection *connection, struct wv_qp *qp,
			  const struct wv_conn_param *param);
enum wv_cause soft_establish(struct wv_connection *connection, const struct wv_conn_param *agreed);
void soft_start(struct wv_connection *connection);
void soft_reject(struct wv_connection *connection, const struct wv_conn_param *param);
void soft_disconnect(struct wv_connection *connection);
void soft_close(struct wv_connection *connection);

#endif
