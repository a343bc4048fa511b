/* When a peer's Writes and Reads are left to polls. */
#include "wv/soft/trust.h"

#include "support/test.h"

#define PROMPT_NS 100
#define SLOW_NS 50000
#define LATE_NS 1000000

static struct trust trust;
static uint64_t now = NS_PER_S;

static void serve_by_poll(uint64_t gap_ns)
{
	now += gap_ns;
	if (trust_times_polls(&trust))
		trust_begin_poll(&trust, now);
	/* The copy, which is no gap */
	now += LATE_NS;
	trust_note_poll(&trust);
	if (trust_times_polls(&trust))
		trust_end_poll(&trust, now);
}

/* Gives up at 10,000. */
static int polls_until(bool is_full, uint64_t gap_ns)
{
	int polls = 0;

	for (; trust_is_full(&trust) != is_full && polls < 10000; polls++)
		serve_by_poll(gap_ns);
	return polls;
}

BARE_TEST(prompt_polls_earn_trust_more_slowly_each_time_that_it_is_lost, "")
{
	static const int polls[] = { 8, 64, 512, 1024, 1024 };

	trust_init(&trust, 0);
	for (size_t i = 0; i < ARRAY_SIZE(polls); i++) {
		ck_assert_int_eq(polls_until(true, PROMPT_NS), polls[i]);
		trust_note_thread(&trust, true);
		ck_assert(trust_is_full(&trust));
		trust_note_thread(&trust, false);
	}
}

BARE_TEST(only_prompt_polls_outweigh_a_thread_that_mostly_comes_first, "")
{
	for (int is_prompt = 0; is_prompt < 2; is_prompt++) {
		trust_init(&trust, 0);
		for (int i = 0; i < 1000; i++) {
			serve_by_poll(is_prompt ? PROMPT_NS : SLOW_NS);
			for (int j = 0; j < 4; j++)
				trust_note_thread(&trust, true);
		}
		ck_assert_int_eq(trust_is_full(&trust), is_prompt);
	}
}

BARE_TEST(polls_that_stay_late_lose_trust, "")
{
	trust_init(&trust, TRUST_FULL_SCORE);
	ck_assert_int_eq(polls_until(false, SLOW_NS), 10000);
	for (int i = 0; i < 1000; i++) {
		serve_by_poll(i % 3 ? LATE_NS : PROMPT_NS);
		ck_assert(trust_is_full(&trust));
	}
	ck_assert_int_le(polls_until(false, LATE_NS), 36);
}
