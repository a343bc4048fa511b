/* Tasks, through which a thread without the control lock has the event loop do something. */
#ifndef WV_CORE_LOOP_TASK_H
#define WV_CORE_LOOP_TASK_H

#include "wv/core/loop/fd.h"

#include <sys/queue.h>

/* Work that a thread with no control lock leaves to the progress thread. */
struct wv_task {
	void (*run)(struct wv_task *task);
	TAILQ_ENTRY(wv_task) entry;
	bool is_posted;
};

/* Runs the task once, however often it is posted until then. Any lock may be held. */
void wv_task_post(struct wv_task *task);

/* Everything below needs the control lock, unless it says otherwise. */
void wv_task_cancel(struct wv_task *task);

/* The rest is for progress.c. */
enum wv_cause wv_tasks_open(void);
void wv_tasks_close(void);
void wv_tasks_forget_in_child(void);

/* Once the control lock is free, this wakes the loop for the tasks that were posted under it. */
void wv_tasks_announce(void);

#endif
