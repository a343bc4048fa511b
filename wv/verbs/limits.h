/* Finds out what a device really grants. */
#ifndef WV_VERBS_LIMITS_H
#define WV_VERBS_LIMITS_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <errno.h>
#include <infiniband/verbs.h>

struct verbs_device;

/* Fills in the device's quirks, features and limits. */
enum wv_cause verbs_find_limits(struct verbs_device *device, uint8_t port);

/* Creates and destroys the smallest possible RC QP. Returns 0 or an errno. */
int verbs_try_rc(struct ibv_context *context);

/* Returns whether an errno means that the device lacks a capability, rather than a resource. */
static inline bool verbs_is_unsupported(int error)
{
	return error == EINVAL || error == E2BIG || error == EOPNOTSUPP || error == ENOSYS;
}

/*
 * Returns the cause for the errno of a call that pins memory, and logs RLIMIT_MEMLOCK if that may
 * be the reason.
 */
enum wv_cause verbs_pinning_cause(const char *action, int error);

#endif
