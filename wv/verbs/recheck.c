/* A recheck has the progress thread look at a queue later, where the device raises no event. */
#include "wv/verbs/recheck.h"

static void start_timer(struct wv_task *task)
{
	struct verbs_recheck *recheck = container_of(task, struct verbs_recheck, task);

	if (!recheck->timer.deadline)
		wv_timer_start(&recheck->timer, recheck->delay_ms);
}

void verbs_recheck_init(struct verbs_recheck *recheck, uint32_t delay_ms,
			void (*expired)(struct wv_timer *timer))
{
	*recheck = (struct verbs_recheck){ .task.run = start_timer,
					   .timer.expired = expired,
					   .delay_ms = delay_ms };
}

/*
 * Starting a timer needs the control lock, which must not be taken under a lock of the data path.
 * So a task starts it.
 */
void verbs_recheck_set(struct verbs_recheck *recheck)
{
	wv_task_post(&recheck->task);
}

void verbs_recheck_cancel(struct verbs_recheck *recheck)
{
	wv_control_lock();
	wv_task_cancel(&recheck->task);
	wv_timer_stop(&recheck->timer);
	wv_control_unlock();
}
