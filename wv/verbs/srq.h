/* Shared receive queues. */
#ifndef WV_VERBS_SRQ_H
#define WV_VERBS_SRQ_H

#include "wv/core/objects/srq.h"

#include <infiniband/verbs.h>

struct verbs_srq {
	struct wv_srq base;
	struct ibv_srq *srq;
	uint32_t capacity;
};

/* This bit marks a wr_id as pointing to a struct wv_shared_receive, not a struct wv_request. */
#define VERBS_SHARED_BIT UINT64_C(1)

enum wv_cause verbs_init_srq(struct wv_srq *base);
enum wv_cause verbs_grow_srq(struct wv_srq *base, uint32_t depth);
void verbs_destroy_srq(struct wv_srq *base);
void verbs_arm_srq(struct wv_srq *base);
enum wv_cause verbs_issue_shared(struct wv_shared_receive *receive);

static inline struct verbs_srq *to_verbs_srq(struct wv_srq *srq)
{
	return container_of(srq, struct verbs_srq, base);
}

#endif
