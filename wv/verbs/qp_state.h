/* Moves a QP through its states. All but verbs_qp_release_sends run under the control lock. */
#ifndef WV_VERBS_QP_STATE_H
#define WV_VERBS_QP_STATE_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <infiniband/verbs.h>
#include <netdirect/wv_types.h>
#include <rdma/rdma_cma.h>

struct verbs_qp;
struct wv_conn_param;
struct wv_qp;

/*
 * Moves the QP to INIT, RTR or RTS with the attributes that rdma_cm gives for the id. `agreed`
 * supplies IRD and ORD, and may be NULL for INIT.
 */
enum wv_cause verbs_qp_advance(struct verbs_qp *qp, struct rdma_cm_id *id, enum ibv_qp_state state,
			       const struct wv_conn_param *agreed);
void verbs_qp_start(struct verbs_qp *qp);

/*
 * With `hold`, this replaces verbs_qp_start: sends stay in the core until the first data arrives,
 * or until a call without `hold`.
 */
void verbs_qp_hold_sends(struct verbs_qp *qp, bool hold);

/* Lets the sends go that verbs_qp_hold_sends has held back. The QP must be locked. */
void verbs_qp_release_sends(struct verbs_qp *qp);

enum wv_cause verbs_modify_qp(struct wv_qp *base, WV_QP_STATE from, const WV_QP_ATTRIBUTES *wanted,
			      uint32_t options);
enum wv_cause verbs_reset_qp(struct wv_qp *base);
enum wv_cause verbs_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes);

#endif
