/*
 * Keeps a real-time poller from starving the progress thread. Such a poller never gives its
 * processor to a thread of lower priority. If the progress thread has no other processor, the
 * poller must do that thread's work, or it would poll for ever.
 */
#ifndef COMPAT_UTIL_STARVATION_H
#define COMPAT_UTIL_STARVATION_H

#include "compat/util/base.h"

#include <stdatomic.h>

#define POLLS_PER_STARVATION_CHECK 64

extern _Thread_local uint32_t starvation_polls __attribute__((tls_model("initial-exec")));

/* `work` does one round of the progress thread's work, and returns whether there was any. */
void starvation_set_work(bool (*work)(void));

/* The progress thread calls this each time that it runs. */
void starvation_note_progress(void);

void starvation_check(void);

/* Each function that checks for a completion without waiting calls this, with no lock held. */
static inline void starvation_note_poll(void)
{
	if (unlikely(!(++starvation_polls % POLLS_PER_STARVATION_CHECK)))
		starvation_check();
}

#endif
