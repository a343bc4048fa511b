/*
 * A real-time thread that polls never lets a thread of lower priority have its processor. If the
 * progress thread has no other, the poller has to do its work, or else polls for ever.
 */
#ifndef COMPAT_UTIL_STARVATION_H
#define COMPAT_UTIL_STARVATION_H

#include "compat/util/base.h"

#include <stdatomic.h>

#define POLLS_PER_STARVATION_CHECK 64

extern _Thread_local uint32_t starvation_polls __attribute__((tls_model("initial-exec")));

/* `work` does one round of the progress thread's work, and returns whether there was any. */
void starvation_set_work(bool (*work)(void));

/* For the progress thread, each time that it runs. */
void starvation_note_progress(void);

void starvation_check(void);

/* For each call that looks for an outcome without waiting, with no lock held. */
static inline void starvation_note_poll(void)
{
	if (unlikely(!(++starvation_polls % POLLS_PER_STARVATION_CHECK)))
		starvation_check();
}

#endif
