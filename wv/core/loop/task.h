/* A task lets a thread without the control lock have the event loop do something. */
#ifndef WV_CORE_LOOP_TASK_H
#define WV_CORE_LOOP_TASK_H

#include "wv/core/loop/fd.h"

#include <sys/queue.h>

/* The event loop calls `run` with the control lock held. */
struct wv_task {
	void (*run)(struct wv_task *task);
	TAILQ_ENTRY(wv_task) entry;
	bool is_posted;
};

/* Queues the task. It runs once, however often it is posted until then. Any lock may be held. */
void wv_task_post(struct wv_task *task);

/* Everything below needs the control lock, unless it says otherwise. */
void wv_task_cancel(struct wv_task *task);

/* The rest is for progress.c. */
enum wv_cause wv_tasks_open(void);
void wv_tasks_close(void);
void wv_tasks_forget_in_child(void);

/*
 * Wakes the loop for tasks that this thread posted under the control lock. Call it after unlocking.
 */
void wv_tasks_announce(void);

#endif
