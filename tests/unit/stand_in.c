/* A waiting thread that does the progress thread's work. */
#include "wv/core/stand_in.h"
#include "compat/sync.h"
#include "support/test.h"
#include "wv/core/progress.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORT_SPIN_US 500
#define LONG_SPIN_US (PATIENCE_MS * 1000)

static pthread_t runner;
static atomic_bool has_run;

static void note_runner(struct wv_task *task)
{
	sync_lock();
	runner = pthread_self();
	has_run = true;
	sync_wake(task, 1);
	sync_unlock();
}

static struct wv_task task = { .run = note_runner };

static void start_thread(void)
{
	wv_lifecycle_lock();
	ck_assert_int_eq(wv_progress_get(), CAUSE_OK);
	wv_lifecycle_unlock();
}

static void stop_thread(void)
{
	wv_lifecycle_lock();
	wv_progress_put();
	wv_lifecycle_unlock();
}

static void post(void)
{
	has_run = false;
	wv_task_post(&task);
}

static bool wait_for_task(DWORD milliseconds)
{
	sync_lock();
	const bool in_time = has_run || sync_sleep(&task, sync_deadline(milliseconds));
	sync_unlock();
	return in_time;
}

static void expect_thread_at_work(void)
{
	ck_assert(wait_for_task(PATIENCE_MS));
	ck_assert(!pthread_equal(runner, pthread_self()));
}

BARE_TEST(work_waits_for_the_stand_in_until_it_hands_back, "")
{
	struct wv_stand_in self;
	struct wv_stand_in rival;

	ck_assert(!wv_progress_take_over(&self));
	start_thread();
	ck_assert(wv_progress_take_over(&self));
	ck_assert(!wv_progress_take_over(&rival));

	post();
	ck_assert(!wait_for_task(20));
	wv_progress_step(&self);
	ck_assert(has_run && pthread_equal(runner, pthread_self()));

	post();
	wv_progress_hand_back(&self);
	expect_thread_at_work();
	stop_thread();
}

BARE_TEST(the_thread_stops_and_starts_under_a_stand_in, "")
{
	struct wv_stand_in stale;
	struct wv_stand_in fresh;

	start_thread();
	ck_assert(wv_progress_take_over(&stale));
	stop_thread();
	wv_progress_step(&stale);
	start_thread();
	ck_assert(wv_progress_take_over(&fresh));

	post();
	wv_progress_step(&stale);
	wv_progress_hand_back(&stale);
	ck_assert(!wait_for_task(20));
	wv_progress_hand_back(&fresh);
	expect_thread_at_work();
	stop_thread();
}

BARE_TEST(a_forked_child_leaves_the_stand_in_alone, "")
{
	struct wv_stand_in self;
	int status;

	start_thread();
	ck_assert(wv_progress_take_over(&self));

	const pid_t child = fork();
	if (!child) {
		struct wv_stand_in own;

		wv_progress_hand_back(&self);
		_exit(wv_progress_take_over(&own));
	}
	ck_assert(waitpid(child, &status, 0) == child && !status);
	post();
	ck_assert(!wait_for_task(20));
	wv_progress_hand_back(&self);
	expect_thread_at_work();
	stop_thread();
}

/* Taking over is the only way to tell whether another thread has. */
static void *post_to_stand_in(void *unused)
{
	struct wv_stand_in probe;

	while (wv_progress_take_over(&probe)) {
		wv_progress_hand_back(&probe);
		usleep(1000);
	}
	wv_task_post(&task);
	return unused;
}

/* Its wait may meet the probe in its place, and so it waits in short turns. */
static void stand_in_for_one_task(void)
{
	pthread_t poster;

	has_run = false;
	ck_assert(!pthread_create(&poster, NULL, post_to_stand_in, NULL));
	while (!wait_for_task(100))
		;
	pthread_join(poster, NULL);
}

static void stand_in_until_it_pays(void)
{
	while (!wv_stand_in_offer(LONG_SPIN_US))
		;
	do
		stand_in_for_one_task();
	while (!pthread_equal(runner, pthread_self()));
}

BARE_TEST(spins_in_vain_grow_rare_until_one_pays, "")
{
	int taken = 0;

	start_thread();
	ck_assert(!wv_stand_in_offer(0));
	for (int i = 0; i < 300; i++) {
		if (!wv_stand_in_offer(SHORT_SPIN_US))
			continue;
		taken++;
		ck_assert(!wait_for_task(2));
	}
	/* 9, and one more whenever this thread is held up until its offer is over. */
	ck_assert(taken >= 9 && taken < 50);
	post();
	expect_thread_at_work();

	stand_in_until_it_pays();
	for (int i = 0; i < 10; i++)
		ck_assert(wv_stand_in_offer(SHORT_SPIN_US));
	stop_thread();
}

static atomic_bool has_heard;
static bool heard_early;

static void hear(int number)
{
	has_heard = number;
}

static void signal_self(struct wv_task *own)
{
	raise(SIGUSR1);
	heard_early |= has_heard;
	note_runner(own);
}

/* The progress thread may get the task first. It blocks the signal for good. */
BARE_TEST(a_signal_waits_until_the_stand_in_has_handed_back, "")
{
	signal(SIGUSR1, hear);
	task.run = signal_self;
	start_thread();
	stand_in_until_it_pays();
	ck_assert(has_heard && !heard_early);
	stop_thread();
}

BARE_TEST(a_wait_that_times_out_ends_the_spin_and_is_no_miss, "")
{
	start_thread();
	for (int i = 0; i < 5; i++) {
		ck_assert(wv_stand_in_offer(LONG_SPIN_US));
		ck_assert(!wait_for_task(1));
	}
	post();
	while (!has_run)
		usleep(1000);
	stop_thread();
}
