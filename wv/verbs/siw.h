/*
 * Works around siw's faults. All functions but verbs_siw_init and verbs_siw_wake_peer need the QP's
 * lock.
 */
#ifndef WV_VERBS_SIW_H
#define WV_VERBS_SIW_H

#include "compat/util/base.h"

#include <infiniband/verbs.h>

struct verbs_qp;
struct wv_request;

/* These bits mark the wr_id of an "extra": a work request that is signalled only for siw. */
#define VERBS_EXTRA_BIT UINT64_C(2)
#define VERBS_SILENT_BIT UINT64_C(4) /* the extra counts in silent_extras */

#define VERBS_EXTRAS_PER_CQ 256

void verbs_siw_init(struct verbs_qp *qp);

/* Posts an empty Write if the peer may have missed the first requests. See WV_WAKE_SIW_MS. */
void verbs_siw_wake_peer(struct verbs_qp *qp);

/* Returns how many Reads are outstanding on siw, and 0 on any other device. */
uint32_t verbs_siw_reads_under_way(const struct verbs_qp *qp);

/* Returns false if the request has to wait for earlier Reads. */
bool verbs_siw_admits(struct verbs_qp *qp, const struct wv_request *request);

/* Gives a split Write's last byte a second SGE on siw. Its list must have room for two. */
void verbs_siw_add_empty_sge(const struct verbs_qp *qp, struct ibv_send_wr *work);

/*
 * Signals the work request if siw needs that. Returns false if the request has to wait, because its
 * QP or CQ has too many extras outstanding.
 */
bool verbs_extras_add(struct verbs_qp *qp, const struct wv_request *request,
		      struct ibv_send_wr *work);
void verbs_extras_complete(struct wv_request *request, const struct ibv_wc *completion);
void verbs_extras_release(struct verbs_qp *qp, uint32_t count);

#endif
