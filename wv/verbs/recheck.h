/* One-shot timers that the data path can set. */
#ifndef WV_VERBS_RECHECK_H
#define WV_VERBS_RECHECK_H

#include "wv/core/loop/task.h"
#include "wv/core/loop/timer.h"

struct verbs_recheck {
	struct wv_task task;
	struct wv_timer timer;
	uint32_t delay_ms;
};

void verbs_recheck_init(struct verbs_recheck *recheck, uint32_t delay_ms,
			void (*expired)(struct wv_timer *timer));

/*
 * Schedules the recheck, and may be called under any lock. The recheck expires once, however often
 * it is set until then.
 */
void verbs_recheck_set(struct verbs_recheck *recheck);

/* Cancels the recheck. It takes the control lock, so a running handler has finished on return. */
void verbs_recheck_cancel(struct verbs_recheck *recheck);

#endif
