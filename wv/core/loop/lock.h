/*
 * Declares the two global locks. docs/architecture.md has the order of all locks.
 *
 * The control lock covers every endpoint, connection, watch and timer. Handlers run with it held,
 * on the progress thread or on a waiting thread that has taken over its event loop.
 */
#ifndef WV_CORE_LOOP_LOCK_H
#define WV_CORE_LOOP_LOCK_H

#include "compat/util/lock.h"
#include "wv/core/common/ranks.h"

/*
 * The lifecycle lock serialises opening and closing devices, and so starting and joining the
 * progress thread.
 */
void wv_lifecycle_lock(void);
void wv_lifecycle_unlock(void);
void wv_control_lock(void);
void wv_control_unlock(void);

/*
 * Returns whether this thread holds the control lock. It works in all builds, and costs one load.
 */
static inline bool wv_holds_control(void)
{
	return holds_rank(RANK_CONTROL);
}

#define assert_control_held() assert_rank_held(RANK_CONTROL)

#endif
