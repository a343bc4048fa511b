/* These one-shot timers share one timerfd. Everything here needs the control lock. */
#ifndef WV_CORE_LOOP_TIMER_H
#define WV_CORE_LOOP_TIMER_H

#include "wv/core/loop/fd.h"

#include <sys/queue.h>

struct wv_timer {
	void (*expired)(struct wv_timer *timer);
	TAILQ_ENTRY(wv_timer) entry;
	uint64_t deadline; /* 0 while it is not running */
	uint32_t lane;
};

void wv_timer_start(struct wv_timer *timer, uint32_t milliseconds);
void wv_timer_start_us(struct wv_timer *timer, uint64_t microseconds);
void wv_timer_stop(struct wv_timer *timer);

/* The rest is for progress.c. */
enum wv_cause wv_timers_open(void);
void wv_timers_close(void);
void wv_timers_forget_in_child(void);

/* Sets the timerfd for the soonest timer. */
void wv_timers_update_alarm(void);

/* Makes the timerfd expire at once, which wakes the event loop. */
void wv_timers_wake_loop(void);

#endif
