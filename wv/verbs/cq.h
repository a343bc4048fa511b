/* Completion queues. */
#ifndef WV_VERBS_CQ_H
#define WV_VERBS_CQ_H

#include "wv/core/objects/cq.h"
#include "wv/verbs/recheck.h"

#include <infiniband/verbs.h>
#include <sys/queue.h>

struct verbs_qp;
struct wv_qp;

#define VERBS_QP_BUCKETS 64

/* This is how late the library may learn of a failed result that the program does not poll. */
#define VERBS_FAILURE_POLL_MS 100

struct verbs_cq {
	struct wv_cq base;
	struct ibv_cq *cq;
	atomic_uint silent_extras; /* the sum of its QPs' silent_extras */
	struct verbs_recheck failure_recheck;

	/* The CQ's poll_lock covers the remaining fields. */
	bool watches_solicited; /* no solicited result can have passed unseen */
	/* This table holds the QPs with an SRQ whose receives complete here, by QP number. */
	LIST_HEAD(verbs_qp_bucket, verbs_qp) srq_qps[VERBS_QP_BUCKETS];
};

enum wv_cause verbs_init_cq(struct wv_cq *base, struct wv_affinity affinity);
enum wv_cause verbs_grow_cq(struct wv_cq *base, uint32_t depth);
void verbs_destroy_cq(struct wv_cq *base);
void verbs_poll_cq(struct wv_cq *base, struct wv_poll_ctx *poll_ctx);
void verbs_arm_cq(struct wv_cq *base);
void verbs_on_completion_event(struct wv_watch *watch);

/* Polls both CQs of the QP until they are empty, and hands the completions to the core. */
void verbs_collect(struct wv_qp *qp);

/* Adds a QP with an SRQ to its receive CQ's `srq_qps`, or removes it. */
void verbs_set_srq_qp(struct verbs_qp *qp, bool present);

static inline struct verbs_cq *to_verbs_cq(struct wv_cq *cq)
{
	return container_of(cq, struct verbs_cq, base);
}

#endif
