/* The library's descriptors: closing them in a forked child, and watching them in the event loop.
 */
#ifndef WV_CORE_LOOP_FD_H
#define WV_CORE_LOOP_FD_H

#include "wv/core/common/cause.h"
#include "wv/core/loop/lock.h"

struct wv_watch {
	/* Level-triggered, and now and then spurious: the descriptor must not block. */
	void (*readable)(struct wv_watch *watch);
};

/* Changes the epoll events for which a watched descriptor's handler is called, under any lock. */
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

/* The rest is for progress.c. The first returns the epoll set, or -1 with errno. */
int wv_fds_open(void);
void wv_fds_close(void);

/* Tracks and watches the result of a call that opens a descriptor, and stores it in *out. */
enum wv_cause wv_fd_watch_new(int fd, struct wv_watch *watch, int *out);

/* Calls the handlers of the descriptors that are ready. Returns whether there were any. */
bool wv_fds_dispatch(void);
void wv_fds_close_in_child(void);

#endif
