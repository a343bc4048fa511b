#include "wv/soft/shm/choice.h"

#include <sys/param.h>

/* A trial costs a slow way's time, so each that changes nothing makes the next wait longer. */
#define FIRST_REST_LAPS UINT32_C(128)
#define MAX_WINS 3
#define REST_DOUBLINGS_PER_WIN 2

/* In a draw the way stays, since the program and not the copy is then setting the pace. */
#define MARGIN_DIVISOR 32

/* A new link takes tens of laps to warm up. A close verdict is cheap to repeat meanwhile. */
#define MAX_REMATCHES 3
#define CLOSE_DIVISOR 2

static void record(struct choice *choice, uint64_t lap_ns)
{
	uint32_t place = choice->timed++;

	for (; place && choice->laps_ns[place - 1] > lap_ns; place--)
		choice->laps_ns[place] = choice->laps_ns[place - 1];
	choice->laps_ns[place] = lap_ns;
}

static void judge(struct choice *choice, uint64_t lap_ns)
{
	const uint64_t quicker_ns = MIN(lap_ns, choice->time_to_beat_ns);
	const bool is_close =
		MAX(lap_ns, choice->time_to_beat_ns) - quicker_ns < quicker_ns / CLOSE_DIVISOR;

	if (lap_ns < choice->time_to_beat_ns) {
		choice->wins = 0;
	} else {
		choice->is_kernel = !choice->is_kernel;
		choice->wins = MIN(choice->wins + 1, MAX_WINS);
	}
	choice->time_to_beat_ns = 0;
	if (is_close && choice->rematches < MAX_REMATCHES) {
		choice->rematches++;
		choice->wins = 0;
		return;
	}
	choice->rematches = MAX_REMATCHES;
	choice->laps_to_skip = FIRST_REST_LAPS << (REST_DOUBLINGS_PER_WIN * choice->wins);
}

void choice_end_lap(struct choice *choice, uint64_t now)
{
	if (choice->laps_to_skip)
		choice->laps_to_skip--;
	else
		record(choice, now - choice->lap_began_ns);
	choice->lap_began_ns = now;
	if (choice->timed < CHOICE_TIMED_LAPS)
		return;

	/* The median leaves out pauses, and the cold caches after a change. */
	const uint64_t lap_ns = choice->laps_ns[CHOICE_TIMED_LAPS / 2];
	choice->timed = 0;
	if (choice->time_to_beat_ns) {
		judge(choice, lap_ns);
	} else {
		choice->time_to_beat_ns = MAX(lap_ns - lap_ns / MARGIN_DIVISOR, 1);
		choice->is_kernel = !choice->is_kernel;
	}
}
