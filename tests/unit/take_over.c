/* A waiting thread that runs the event loop in the progress thread's place. */
#include "support/test.h"
#include "wv/core/loop/progress.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_t waiter;
static pthread_t runner;
static atomic_bool has_run;
static atomic_bool has_left_loop;

static void note_runner(struct wv_task *task)
{
	(void)task;
	runner = pthread_self();
	has_run = true;
}

static bool task_runs_on_waiter(void)
{
	static struct wv_task task = { .run = note_runner };

	has_run = false;
	wv_task_post(&task);
	while (!has_run)
		nap();
	return pthread_equal(runner, waiter);
}

static void make_progress(struct sync_source *source, struct sync_sleeper *sleeper)
{
	(void)source;
	sync_unlock();
	wv_progress_take_over(sleeper, 0);
	has_left_loop = true;
}

static void *wait_until_woken(void *unused)
{
	static struct sync_source source = { make_progress };
	struct sync_source_entry entry;

	sync_lock();
	sync_add_source(&entry, &waiter, &source);
	sync_sleep(&waiter, SYNC_FOREVER);
	sync_remove_source(&entry);
	sync_unlock();
	return unused;
}

static void start_loop(void)
{
	wv_lifecycle_lock();
	ck_assert_int_eq(wv_progress_get(), CAUSE_OK);
	wv_lifecycle_unlock();
}

static void stop_loop(void)
{
	wv_lifecycle_lock();
	wv_progress_put();
	wv_lifecycle_unlock();
}

static void start_waiter(void)
{
	start_loop();
	ck_assert(!pthread_create(&waiter, NULL, wait_until_woken, NULL));
	while (!task_runs_on_waiter())
		continue;
}

static void end_waiter(void)
{
	sync_lock();
	sync_wake(&waiter, 1);
	sync_unlock();
	pthread_join(waiter, NULL);
	ck_assert(!task_runs_on_waiter());
	stop_loop();
}

/* Its deadline has passed, so it hands the loop back at once. */
static bool can_take_over(void)
{
	return wv_progress_take_over(&(struct sync_sleeper){ 0 }, 0);
}

static const struct fixture fixture = { start_waiter, end_waiter };

TEST(the_waiter_does_the_work_in_the_threads_place, "", &fixture)
{
	for (int i = 0; i < 10; i++)
		ck_assert(task_runs_on_waiter());
	ck_assert(!has_left_loop);
}

TEST(a_waiter_does_not_serve_the_process_for_long, "", &fixture)
{
	for (int rounds = 0; task_runs_on_waiter(); rounds++)
		ck_assert_int_lt(rounds, 100);
}

TEST(a_waiter_that_works_for_others_makes_way_for_them, "", &fixture)
{
	ck_assert(!can_take_over());
	task_runs_on_waiter();
	while (!has_left_loop)
		nap();
	ck_assert(can_take_over());
}

TEST(the_loop_stops_and_starts_under_a_waiter, "", &fixture)
{
	stop_loop();
	ck_assert(!can_take_over());
	start_loop();
	ck_assert(!task_runs_on_waiter());
	ck_assert(can_take_over());
}

TEST(a_forked_child_leaves_the_waiter_alone, "", &fixture)
{
	const pid_t child = fork();
	int status;

	if (!child)
		_exit(can_take_over());
	ck_assert(waitpid(child, &status, 0) == child && !status);
	ck_assert(task_runs_on_waiter());
}

static atomic_bool is_in_handler;

static void block_in_handler(int number)
{
	is_in_handler = number;
	while (is_in_handler)
		continue;
}

TEST(a_signal_handler_that_blocks_leaves_the_loop_running, "", &fixture)
{
	signal(SIGUSR1, block_in_handler);
	pthread_kill(waiter, SIGUSR1);
	while (!is_in_handler)
		nap();
	ck_assert(!task_runs_on_waiter());
	is_in_handler = false;
}
