/* Connections and lookups through rdma_cm. */
#ifndef WV_VERBS_CM_H
#define WV_VERBS_CM_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <rdma/rdma_cma.h>

struct verbs_device;
struct wv_attempt;
struct wv_conn_param;
struct wv_connection;
struct wv_destination;

/* Wraps the id of a connection request. Without memory it returns NULL, and leaves the id. */
struct wv_connection *verbs_take_request(struct verbs_device *device,
					 const struct rdma_cm_event *event);
enum wv_cause verbs_answer(struct wv_connection *base, const struct wv_destination *answer,
			   const struct wv_conn_param *param);
enum wv_cause verbs_connect(const struct wv_attempt *attempt, struct wv_connection **out);

#endif
