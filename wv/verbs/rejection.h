/* The reasons of a REJ, as text. */
#ifndef WV_VERBS_REJECTION_H
#define WV_VERBS_REJECTION_H

#include "compat/util/base.h"

/* Describes the status of RDMA_CM_EVENT_REJECTED. Returns NULL on iWARP, which has no reasons. */
const char *verbs_rejection_reason(int status);

#endif
