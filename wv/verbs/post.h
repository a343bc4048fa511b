/* Hands requests to the device. The caller holds the QP's lock. */
#ifndef WV_VERBS_POST_H
#define WV_VERBS_POST_H

#include "wv/core/objects/qp.h"

#include <infiniband/verbs.h>

struct verbs_device;
struct verbs_qp;

/*
 * The library's own zero-length Writes carry this rkey. It grants no access, and is not 0 only
 * because iWARP reserves 0.
 */
#define VERBS_EMPTY_WRITE_KEY 1

int verbs_post_send(struct verbs_qp *qp, struct ibv_send_wr *work);
bool verbs_issue_send(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);
bool verbs_issue_receive(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);

wv_post_fn verbs_post_send_fast;
wv_post_fn verbs_post_send_fast_with_quirks;
wv_post_fn verbs_post_receive_fast;

/* Builds a receive work request whose SGEs go in `list`, which must have room for WV_MAX_SGES. */
struct ibv_recv_wr verbs_make_receive(const struct verbs_device *device,
				      const struct wv_request *request, const struct wv_sge *sges,
				      struct ibv_sge *list);

#endif
