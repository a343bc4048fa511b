/* A QP's state, as the program queries and modifies it. */
#ifndef WV_CORE_OBJECTS_QP_STATE_H
#define WV_CORE_OBJECTS_QP_STATE_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <netdirect/wv_types.h>

struct wv_qp;

/* The caller deals with the objects and flags among the attributes. */
enum wv_cause wv_qp_modify(struct wv_qp *qp, const WV_QP_ATTRIBUTES *attributes, uint32_t options);
enum wv_cause wv_qp_query(struct wv_qp *qp, WV_QP_ATTRIBUTES *attributes);
WV_QP_STATE wv_qp_state(struct wv_qp *qp);

/* Sets the QP's state, and opens to posts the queues that this state allows. */
void wv_qp_set_state(struct wv_qp *qp, WV_QP_STATE state);

#endif
