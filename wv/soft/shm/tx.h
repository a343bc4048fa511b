/* Puts requests and responses into the outgoing ring. The caller holds the QP's lock. */
#ifndef WV_SOFT_SHM_TX_H
#define WV_SOFT_SHM_TX_H

#include "wv/core/objects/qp.h"

struct soft_qp;

/* This is the fast path for posting. It stays installed when the link has gone. */
wv_post_fn shm_post_fast;

bool shm_issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);

/* Answers the peer's Reads, as far as there is room. */
void shm_respond(struct soft_qp *qp);

#endif
