/* Having the progress thread look at a queue later, where the device raises no event. */
#include "wv/verbs/verbs.h"

static void start_timer(struct wv_task *task)
{
	struct verbs_reminder *reminder = container_of(task, struct verbs_reminder, task);

	if (!reminder->timer.deadline)
		wv_timer_start(&reminder->timer, reminder->delay_ms);
}

void verbs_reminder_init(struct verbs_reminder *reminder, uint32_t delay_ms,
			 void (*expired)(struct wv_timer *timer))
{
	*reminder = (struct verbs_reminder){ .task.run = start_timer,
					     .timer.expired = expired,
					     .delay_ms = delay_ms };
}

/* A timer needs the control lock, which ranks above the locks of the data path. */
void verbs_reminder_set(struct verbs_reminder *reminder)
{
	wv_task_post(&reminder->task);
}

void verbs_reminder_cancel(struct verbs_reminder *reminder)
{
	wv_control_lock();
	wv_task_cancel(&reminder->task);
	wv_timer_stop(&reminder->timer);
	wv_control_unlock();
}
