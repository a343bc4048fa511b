/* Keeps the running timers in sorted lists, and sets the timerfd (the alarm) for the soonest. */
#include "wv/core/loop/timer.h"

#include "compat/util/clock.h"

#include <sys/timerfd.h>

#define NEAR_ALARM_NS (5 * NS_PER_MS)

static int timer_fd = -1;
static uint64_t alarm_ns; /* what timer_fd is set to */

/*
 * Each lane has the timers whose durations in milliseconds have the same number of bits, soonest
 * first. A new timer therefore nearly always goes last in its lane.
 */
static TAILQ_HEAD(timer_list, wv_timer) lanes[32];
static uint32_t busy_lanes;

/* A deadline of 0 disarms the timerfd. Setting it also clears an expiry, so it is never read. */
static void set_alarm(uint64_t deadline)
{
	const struct itimerspec when = { .it_value = timespec_from_ns(deadline) };

	alarm_ns = deadline;
	timerfd_settime(timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static struct wv_timer *soonest_timer(void)
{
	struct wv_timer *soonest = NULL;

	for (uint32_t left = busy_lanes; left; left &= left - 1) {
		struct wv_timer *first = TAILQ_FIRST(&lanes[__builtin_ctz(left)]);

		if (!soonest || first->deadline < soonest->deadline)
			soonest = first;
	}
	return soonest;
}

static bool is_alarm_near(void)
{
	const uint64_t now = monotonic_ns();

	return alarm_ns > now && alarm_ns - now <= NEAR_ALARM_NS;
}

/* This runs once as the control lock is left, however many timers were started and stopped. */
void wv_timers_update_alarm(void)
{
	const struct wv_timer *first = soonest_timer();
	const uint64_t deadline = first ? first->deadline : 0;

	assert_control_held();
	if (deadline == alarm_ns)
		return;
	/*
	 * One needless expiry costs less than resetting the timerfd at each step of each
	 * connection.
	 */
	if ((!deadline || deadline > alarm_ns) && is_alarm_near())
		return;
	set_alarm(deadline);
}

void wv_timer_stop(struct wv_timer *timer)
{
	assert_control_held();
	if (!timer->deadline)
		return;
	timer->deadline = 0;
	TAILQ_REMOVE(&lanes[timer->lane], timer, entry);
	if (TAILQ_EMPTY(&lanes[timer->lane]))
		busy_lanes &= ~(UINT32_C(1) << timer->lane);
}

void wv_timer_start(struct wv_timer *timer, uint32_t milliseconds)
{
	wv_timer_start_us(timer, milliseconds * UINT64_C(1000));
}

void wv_timer_start_us(struct wv_timer *timer, uint64_t microseconds)
{
	assert_control_held();
	wv_timer_stop(timer);
	timer->deadline = monotonic_ns() + microseconds * NS_PER_US;
	timer->lane = (uint32_t)__builtin_clz((uint32_t)(microseconds / 1000) | 1);

	struct timer_list *lane = &lanes[timer->lane];
	if (!(busy_lanes & UINT32_C(1) << timer->lane))
		TAILQ_INIT(lane);
	busy_lanes |= UINT32_C(1) << timer->lane;

	struct wv_timer *earlier = TAILQ_LAST(lane, timer_list);
	while (earlier && earlier->deadline > timer->deadline)
		earlier = TAILQ_PREV(earlier, timer_list, entry);
	if (earlier)
		TAILQ_INSERT_AFTER(lane, earlier, timer, entry);
	else
		TAILQ_INSERT_HEAD(lane, timer, entry);
}

static void run_timers(struct wv_watch *watch)
{
	const uint64_t now = monotonic_ns();
	struct wv_timer *timer;

	(void)watch;
	while ((timer = soonest_timer()) && timer->deadline <= now) {
		wv_timer_stop(timer);
		timer->expired(timer);
	}
}

void wv_timers_wake_loop(void)
{
	set_alarm(1);
}

enum wv_cause wv_timers_open(void)
{
	static struct wv_watch watch = { run_timers };

	alarm_ns = 0;
	return wv_fd_watch_new(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), &watch,
			       &timer_fd);
}

void wv_timers_close(void)
{
	wv_fd_close(timer_fd);
	timer_fd = -1;
}

void wv_timers_forget_in_child(void)
{
	timer_fd = -1;
	busy_lanes = 0;
}
