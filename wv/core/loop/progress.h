/*
 * The progress thread, its descriptors and timers, and the control lock.
 *
 * docs/architecture.md has the order of all locks.
 *
 * The control lock covers every endpoint, connection, watch and timer. Handlers run with it held,
 * on the progress thread or on a waiting thread that has taken over its event loop.
 */
#ifndef WV_CORE_LOOP_PROGRESS_H
#define WV_CORE_LOOP_PROGRESS_H

#include "compat/util/sync.h"
#include "wv/core/common/cause.h"

#include <signal.h>
#include <sys/queue.h>

struct wv_watch {
	/* Level-triggered, and now and then spurious: the descriptor must not block. */
	void (*readable)(struct wv_watch *watch);
};

struct wv_timer {
	void (*expired)(struct wv_timer *timer);
	TAILQ_ENTRY(wv_timer) entry;
	uint64_t deadline; /* 0 while it is not running */
	uint32_t lane;
};

/* Work that a thread with no control lock leaves to the progress thread. */
struct wv_task {
	void (*run)(struct wv_task *task);
	TAILQ_ENTRY(wv_task) entry;
	bool is_posted;
};

/* Serialises opening and closing devices, and so starting and joining the thread. */
void wv_lifecycle_lock(void);
void wv_lifecycle_unlock(void);
void wv_control_lock(void);
void wv_control_unlock(void);

/* Whether this thread holds the control lock. It works in all builds, and costs one load. */
static inline bool wv_holds_control(void)
{
	return holds_rank(RANK_CONTROL);
}

#define assert_control_held() assert_rank_held(RANK_CONTROL)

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

/* These two may be called under any lock, while the thread runs. */

/* Runs the task once, however often it is posted until then. */
void wv_task_post(struct wv_task *task);

/* Changes the epoll events for which a watched descriptor's handler is called. */
void wv_fd_await(int fd, uint32_t events);

/* Everything below needs the control lock. */

/*
 * Has a forked child close `fd`, so that the child cannot keep a port or a connection alive.
 * Open the descriptor under the same hold of the lock. Fails only for lack of memory.
 */
bool wv_fd_track(int fd);
void wv_fd_untrack(int fd);

/* Tracks the result of a call that opens a descriptor. Returns it, or -1 with errno. */
int wv_fd_adopt(int fd);

/* Stops watching, untracks and closes. Ignores -1. */
void wv_fd_close(int fd);

/* For a tracked descriptor. */
enum wv_cause wv_fd_watch(int fd, struct wv_watch *watch);
void wv_fd_unwatch(int fd);

void wv_task_cancel(struct wv_task *task);

void wv_timer_start(struct wv_timer *timer, uint32_t milliseconds);
void wv_timer_start_us(struct wv_timer *timer, uint64_t microseconds);
void wv_timer_stop(struct wv_timer *timer);

#endif
