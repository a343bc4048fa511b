/* Watches the library's descriptors in the event loop, and closes them in a forked child. */
#ifndef WV_CORE_LOOP_FD_H
#define WV_CORE_LOOP_FD_H

#include "wv/core/common/cause.h"
#include "wv/core/loop/lock.h"

struct wv_watch {
	/* The call is level-triggered and can be spurious, so the descriptor must not block. */
	void (*readable)(struct wv_watch *watch);
};

/* Sets the epoll events that call a watched descriptor's handler. Any lock may be held. */
void wv_fd_set_events(int fd, uint32_t events);

/* Everything below needs the control lock. */

/*
 * Makes a forked child close `fd`, so that the child cannot keep a port or a connection alive. Open
 * and track the descriptor without leaving the lock in between. This fails only for lack of memory.
 */
bool wv_fd_track(int fd);
void wv_fd_untrack(int fd);

/* Tracks the result of a call that opens a descriptor. Returns it, or -1 with errno. */
int wv_fd_adopt(int fd);

/* Stops watching `fd`, untracks it and closes it. A descriptor of -1 is ignored. */
void wv_fd_close(int fd);

/* Only a tracked descriptor can be watched. */
enum wv_cause wv_fd_watch(int fd, struct wv_watch *watch);
void wv_fd_unwatch(int fd);

/* The rest is internal to the event loop. wv_fds_open returns the epoll set, or -1 with errno. */
int wv_fds_open(void);
void wv_fds_close(void);

/* Tracks and watches the result of a call that opens a descriptor, and stores it in *out. */
enum wv_cause wv_fd_watch_new(int fd, struct wv_watch *watch, int *out);

/* Calls the handlers of the descriptors that are ready. Returns whether there were any. */
bool wv_fds_dispatch(void);
void wv_fds_close_in_child(void);

#endif
