/* Timing a round. */
#ifndef SAMPLES_TIMING_H
#define SAMPLES_TIMING_H

#include "schedule.h"

#define NS_PER_US 1e3

struct stopwatch {
	uint64_t ns;
	uint64_t cpu_ns;
};

struct lap {
	double us;
	double cpu_percent; /* this process's use of one processor */
};

struct stopwatch stopwatch_start(void);
struct lap stopwatch_read(struct stopwatch started);

/* The table of the network tools. Its percentiles are of the latest million samples. */
void timing_start_table(void);
void timing_begin_round(const struct round *round);

/* For a stream, where timing every request would slow it: the context to post request `index` with.
 */
void *timing_stamp(const struct round *round, uint32_t index);
void timing_sample_stamp(const void *context);

/* For a ping-pong. Call it while each message travels, so that the clock adds nothing to its trip.
 */
void timing_sample_trip(void);

/* `legs` is how many messages make an iteration, and divides every latency. */
void timing_end_round(const struct round *round, uint32_t legs);

#endif
