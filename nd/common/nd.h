/* What the two versions of ND share. */
#ifndef ND_COMMON_ND_H
#define ND_COMMON_ND_H

#include "wv/core/cm/connect.h"
#include "wv/core/cm/connection.h"
#include "wv/core/objects/mr.h"
#include "wv/core/objects/mw.h"

#include <ndspi.h>

extern wv_status_table nd1_statuses;
extern wv_status_table nd2_statuses;

#define ND_ORDERING_FLAGS (ND_OP_FLAG_SILENT_SUCCESS | ND_OP_FLAG_READ_FENCE)
#define ND_CORE_FLAGS (ND_ORDERING_FLAGS | ND_OP_FLAG_SEND_AND_SOLICIT_EVENT)

_Static_assert(ND_OP_FLAG_SILENT_SUCCESS == REQUEST_SILENT &&
		       ND_OP_FLAG_READ_FENCE == REQUEST_FENCE &&
		       ND_OP_FLAG_SEND_AND_SOLICIT_EVENT == REQUEST_SOLICIT &&
		       ND_OP_FLAG_INLINE == REQUEST_INLINE,
	       "these flags go to the core as they are");

/* Returns 0 if `type` is not an ND_CQ_NOTIFY_* value. */
static inline enum wv_notify nd_notify_type(ULONG type)
{
	static const enum wv_notify types[] = {
		[ND_CQ_NOTIFY_ERRORS] = NOTIFY_ERRORS,
		[ND_CQ_NOTIFY_ANY] = NOTIFY_ANY,
		[ND_CQ_NOTIFY_SOLICITED] = NOTIFY_SOLICITED,
	};

	return type < ARRAY_SIZE(types) ? types[type] : 0;
}

static inline struct wv_window_range nd_window_range(const void *buffer, SIZE_T size, ULONG flags)
{
	return (struct wv_window_range){
		.start = buffer,
		.size = size,
		.access = (flags & ND_OP_FLAG_ALLOW_READ ? ACCESS_REMOTE_READ : 0U) |
			  (flags & ND_OP_FLAG_ALLOW_WRITE ? ACCESS_REMOTE_WRITE : 0U),
	};
}

/*
 * After an RNR, a Send waits a limited time for a late receive (DT-28). If the QP has an SRQ, the
 * RNR retries have no limit (DT-32).
 */
static inline void nd_set_retries(struct wv_conn_args *args, const struct wv_qp *qp)
{
	args->retries = 6;
	args->rnr_retries = qp->srq ? WV_RETRY_FOR_EVER : WV_RNR_AS_CONFIGURED;
}

#endif
