/*
 * Whether long messages arrive sooner through the ring or through the kernel. That depends on the
 * processor, on where the two ends run, and on what is in their caches, so the ways take turns
 * against the clock. A lap is a fixed number of bytes.
 */
#ifndef WV_SOFT_SHM_CHOICE_H
#define WV_SOFT_SHM_CHOICE_H

#include "compat/base.h"

#define CHOICE_LAP_SIZE (UINT32_C(1) << 20)
#define CHOICE_TIMED_LAPS 7

/* All zeros is a link that begins on the ring. */
struct choice {
	bool is_kernel;
	uint32_t laps_to_skip; /* before any is timed again */
	uint32_t wins;	       /* in a row, of the way in use */
	uint32_t rematches;
	uint32_t timed;
	uint64_t time_to_beat_ns; /* 0 unless the way in use is on trial */
	uint64_t lap_began_ns;
	uint64_t laps_ns[CHOICE_TIMED_LAPS]; /* in ascending order */
};

void choice_end_lap(struct choice *choice, uint64_t now);

#endif
