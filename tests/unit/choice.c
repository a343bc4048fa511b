/* Choosing between the ring and the kernel for long messages. */
#include "wv/soft/shm/choice.h"

#include "support/test.h"

#define FAST_NS 40000
#define SLOW_NS 80000
#define CLOSE_START_LAPS (4L * CHOICE_TIMED_LAPS)

static struct choice choice;
static uint64_t now = NS_PER_S;

/* Returns how many of the laps went through the kernel. */
static int run_laps(int laps, uint64_t ring_ns, uint64_t kernel_ns, int laps_per_pause)
{
	int by_kernel = 0;

	for (int lap = 0; lap < laps; lap++) {
		by_kernel += choice.is_kernel;
		now += choice.is_kernel ? kernel_ns : ring_ns;
		if (laps_per_pause && lap % laps_per_pause == 0)
			now += NS_PER_S;
		choice_end_lap(&choice, now);
	}
	return by_kernel;
}

BARE_TEST(a_faster_kernel_is_kept_from_its_first_trial_on, "")
{
	ck_assert_int_eq(run_laps(CHOICE_TIMED_LAPS, SLOW_NS, FAST_NS, 0), 0);
	ck_assert_int_eq(run_laps(100, SLOW_NS, FAST_NS, 0), 100);
	ck_assert_int_ge(run_laps(10000, SLOW_NS, FAST_NS, 0), 9970);
}

BARE_TEST(a_slower_kernel_is_tried_less_and_less, "")
{
	ck_assert_int_eq(run_laps(500, FAST_NS, SLOW_NS, 0), CHOICE_TIMED_LAPS);
	ck_assert_int_eq(run_laps(2000, FAST_NS, SLOW_NS, 0), CHOICE_TIMED_LAPS);
	ck_assert_int_eq(run_laps(8000, FAST_NS, SLOW_NS, 0), CHOICE_TIMED_LAPS);
}

BARE_TEST(a_draw_changes_nothing, "")
{
	ck_assert_int_eq(run_laps(500, SLOW_NS, SLOW_NS - SLOW_NS / 50, 0), CLOSE_START_LAPS);
	ck_assert_int_eq(run_laps(2000, SLOW_NS, SLOW_NS - SLOW_NS / 50, 0), CHOICE_TIMED_LAPS);
}

BARE_TEST(a_ring_that_narrowly_loses_while_cold_soon_wins, "")
{
	run_laps(3 * CHOICE_TIMED_LAPS, SLOW_NS + SLOW_NS / 4, SLOW_NS, 0);
	ck_assert(!choice.is_kernel);
	ck_assert_int_eq(run_laps(100, FAST_NS, SLOW_NS, 0), 0);
}

BARE_TEST(pauses_do_not_decide, "")
{
	for (int laps_per_pause = 3; laps_per_pause < 20; laps_per_pause++) {
		choice = (struct choice){ 0 };
		ck_assert_int_le(run_laps(1000, FAST_NS, SLOW_NS, laps_per_pause), 20);
		choice = (struct choice){ 0 };
		ck_assert_int_ge(run_laps(1000, SLOW_NS, FAST_NS, laps_per_pause), 970);
	}
}

BARE_TEST(a_change_is_noticed_however_long_one_way_has_won, "")
{
	run_laps(100000, FAST_NS, SLOW_NS, 0);
	run_laps(8300, SLOW_NS, FAST_NS, 0);
	ck_assert_int_ge(run_laps(1000, SLOW_NS, FAST_NS, 0), 980);
}
