#include "wv/soft/trust.h"

#define THREAD_CAME_FIRST_PENALTY 8

/*
 * On the poller's own processor the woken thread nearly always comes first, by displacing it. So
 * prompt polls earn trust quickly, but less so each time that it has been lost.
 */
#define PROMPT_GAP_NS 10000
#define FIRST_PROMPT_REWARD 128
#define REWARD_DIVISOR 8

/* With no wake-up even a rare poll comes first, though the thread would have been far quicker. */
#define LATE_GAP_NS 100000
#define MAX_LATE_POLLS 4

#define SERVED_PER_SAMPLE 32
#define POLLS_PER_SAMPLE 256

void trust_init(struct trust *trust, uint32_t score)
{
	*trust = (struct trust){ .score = score, .prompt_reward = FIRST_PROMPT_REWARD };
}

static void lose(struct trust *trust)
{
	trust->score = 0;
	trust->prompt_reward = MAX(trust->prompt_reward / REWARD_DIVISOR, 1);
}

void trust_note_poll(struct trust *trust)
{
	trust->late_polls = trust->gap_ns > LATE_GAP_NS ? trust->late_polls + 1 : 0;
	if (!trust_is_full(trust))
		trust_reward(trust, trust->gap_ns <= PROMPT_GAP_NS ? trust->prompt_reward : 1);
	else if (trust->late_polls >= MAX_LATE_POLLS)
		lose(trust);

	const bool is_in_doubt = !trust_is_full(trust) || trust->late_polls;
	trust->polls_to_time =
		trust->served++ % SERVED_PER_SAMPLE == 0 || is_in_doubt ? POLLS_PER_SAMPLE : 0;
}

void trust_note_thread(struct trust *trust, bool is_leased)
{
	if (!trust_is_full(trust))
		trust->score -= MIN(trust->score, THREAD_CAME_FIRST_PENALTY);
	/* Under a lease it was awake anyway, and nothing has had to wait. */
	else if (!is_leased)
		lose(trust);
}
