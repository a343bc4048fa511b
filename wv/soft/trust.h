/*
 * Whether a peer's Writes and Reads can be left to the application's polls.
 *
 * A program may poll, and then spin on its memory for a Write. So they wake the progress thread
 * even under a lease, until polls have shown that they come first, and for as long as they come
 * promptly.
 */
#ifndef WV_SOFT_TRUST_H
#define WV_SOFT_TRUST_H

#include "compat/base.h"

#include <sys/param.h>

#define TRUST_FULL_SCORE 1024

struct trust {
	uint32_t score;
	uint32_t polls_to_time;
	uint32_t prompt_reward;
	uint32_t served;     /* polls that found a Write or a Read */
	uint32_t late_polls; /* in a row, of those */
	uint64_t poll_ended_ns;
	uint64_t gap_ns; /* before the last poll that was timed */
};

void trust_init(struct trust *trust, uint32_t score);

static inline bool trust_is_full(const struct trust *trust)
{
	return trust->score == TRUST_FULL_SCORE;
}

static inline void trust_reward(struct trust *trust, uint32_t reward)
{
	trust->score = MIN(trust->score + reward, TRUST_FULL_SCORE);
}

/* The clock is too dear for every poll. While this holds, each makes the next two calls. */
static inline bool trust_times_polls(const struct trust *trust)
{
	return trust->polls_to_time;
}

static inline void trust_begin_poll(struct trust *trust, uint64_t now)
{
	trust->gap_ns = now - trust->poll_ended_ns;
}

static inline void trust_end_poll(struct trust *trust, uint64_t now)
{
	trust->poll_ended_ns = now;
	trust->polls_to_time--;
}

/* Who has served a Write or a Read. A poll says so ahead of trust_end_poll. */
void trust_note_poll(struct trust *trust);
void trust_note_thread(struct trust *trust, bool is_leased);

#endif
