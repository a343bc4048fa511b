/* Queues tasks, and wakes the event loop for them through an eventfd. */
#include "wv/core/loop/task.h"

#include <sys/eventfd.h>

/* The mutex covers the list. */
static struct mutex task_mutex = MUTEX_INITIALIZER(RANK_TASKS);
static TAILQ_HEAD(, wv_task) tasks = TAILQ_HEAD_INITIALIZER(tasks);
static int task_fd = -1;
static _Thread_local bool has_posted_task;

void wv_task_post(struct wv_task *task)
{
	mutex_lock(&task_mutex);
	if (wv_holds_control())
		has_posted_task = true;
	else if (TAILQ_EMPTY(&tasks))
		eventfd_write(task_fd, 1);
	if (!task->is_posted)
		TAILQ_INSERT_TAIL(&tasks, task, entry);
	task->is_posted = true;
	mutex_unlock(&task_mutex);
}

void wv_task_cancel(struct wv_task *task)
{
	assert_control_held();
	mutex_lock(&task_mutex);
	if (task->is_posted)
		TAILQ_REMOVE(&tasks, task, entry);
	task->is_posted = false;
	mutex_unlock(&task_mutex);
}

/* Runs one task. The eventfd stays readable until none is left. */
static void run_task(struct wv_watch *watch)
{
	eventfd_t posts;

	(void)watch;
	mutex_lock(&task_mutex);
	struct wv_task *task = TAILQ_FIRST(&tasks);
	if (!task || !TAILQ_NEXT(task, entry))
		eventfd_read(task_fd, &posts);
	if (task) {
		TAILQ_REMOVE(&tasks, task, entry);
		task->is_posted = false;
	}
	mutex_unlock(&task_mutex);
	if (task)
		task->run(task);
}

/*
 * The wake-up is put off until the control lock is free. The progress thread would otherwise wake
 * only to wait for the lock, and a close often cancels the task first.
 */
void wv_tasks_announce(void)
{
	if (!has_posted_task)
		return;
	has_posted_task = false;
	mutex_lock(&task_mutex);
	if (!TAILQ_EMPTY(&tasks))
		eventfd_write(task_fd, 1);
	mutex_unlock(&task_mutex);
}

enum wv_cause wv_tasks_open(void)
{
	static struct wv_watch watch = { run_task };

	return wv_fd_watch_new(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), &watch, &task_fd);
}

void wv_tasks_close(void)
{
	wv_fd_close(task_fd);
	task_fd = -1;
}

void wv_tasks_forget_in_child(void)
{
	task_fd = -1;
	TAILQ_INIT(&tasks);
	mutex_init(&task_mutex, RANK_TASKS);
}
