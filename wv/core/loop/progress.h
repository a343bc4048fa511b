/* Runs the event loop, on the progress thread or on a waiting thread in its place. */
#ifndef WV_CORE_LOOP_PROGRESS_H
#define WV_CORE_LOOP_PROGRESS_H

#include "compat/util/sync.h"
#include "wv/core/loop/task.h"
#include "wv/core/loop/timer.h"

#include <signal.h>

/* The progress thread runs while it has a user. Call these with the lifecycle lock and no other. */
enum wv_cause wv_progress_get(void);
void wv_progress_put(void);

/*
 * Runs the event loop in this thread, and leaves the progress thread asleep. No lock may be held.
 * The loop spins until `spin_until`, and then sleeps. This returns once the sleeper is woken or its
 * deadline has passed, or sooner for a signal or once the thread finds itself working for others.
 * It returns false at once if another thread has the loop, or if no device is open.
 */
bool wv_progress_take_over(struct sync_sleeper *sleeper, uint64_t spin_until);

/*
 * Blocks the signals whose handlers must not run while a waiter makes progress, since a handler may
 * block or exit. Returns the earlier mask.
 */
sigset_t wv_defer_signals(void);

#endif
