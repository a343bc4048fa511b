/* The event loop, and the threads that run it: the progress thread, or a waiter in its place. */
#ifndef WV_CORE_LOOP_PROGRESS_H
#define WV_CORE_LOOP_PROGRESS_H

#include "compat/util/sync.h"
#include "wv/core/loop/task.h"
#include "wv/core/loop/timer.h"

#include <signal.h>

/* With the lifecycle lock only. The thread runs while it has a user. */
enum wv_cause wv_progress_get(void);
void wv_progress_put(void);

/*
 * With no lock held: runs the event loop in this thread, and leaves the progress thread asleep. The
 * loop spins until that time, and then sleeps. This returns once the sleeper is woken or its
 * deadline has passed, or sooner for a signal or once it finds itself working for others. Returns
 * false at once if another thread has the loop, or if no device is open.
 */
bool wv_progress_take_over(struct sync_sleeper *sleeper, uint64_t spin_until);

/*
 * Blocks the signals whose handlers must not run while a waiter makes progress, since a handler may
 * block or exit. Returns the earlier mask.
 */
sigset_t wv_defer_signals(void);

#endif
