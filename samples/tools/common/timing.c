#include "timing.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define MAX_SAMPLES (UINT32_C(1) << 20)
#define STAMPS_PER_ROUND 1000
#define US_PER_S 1e6

static uint64_t samples[MAX_SAMPLES];
static uint64_t sample_count;
static struct stopwatch round_started;
static uint64_t trip_started;
static uint32_t next_stamp;

static uint64_t cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

struct stopwatch stopwatch_start(void)
{
	const uint64_t cpu = cpu_ns();

	return (struct stopwatch){ tool_now_ns(), cpu };
}

struct lap stopwatch_read(struct stopwatch started)
{
	const double ns = (double)(tool_now_ns() - started.ns);

	return (struct lap){ ns / NS_PER_US, 100 * (double)(cpu_ns() - started.cpu_ns) / ns };
}

void timing_start_table(void)
{
	static const struct column columns[] = {
		{ "Size", "size", 9, 0 },
		{ "Iter", "iterations", 9, 0 },
		{ "Latency", "latency_us", 9, 3 },
		{ "CPU", "cpu_percent", 7, 2 },
		{ "Bytes/Sec", "bytes_per_second", 11, 0 },
		{ "Median", "median_us", 9, 3 },
		{ "P99", "p99_us", 9, 3 },
		{ NULL, "messages_per_second", 0, 1 },
		{ 0 },
	};

	report_table("rows", columns);
}

void timing_begin_round(const struct round *round)
{
	/* The page faults are not part of what is timed. */
	memset(samples, 0, MIN(round->count, MAX_SAMPLES) * sizeof(*samples));
	sample_count = 0;
	trip_started = 0;
	next_stamp = 0;
	round_started = stopwatch_start();
}

static void add_sample(uint64_t nanoseconds)
{
	samples[sample_count++ % MAX_SAMPLES] = nanoseconds;
}

void *timing_stamp(const struct round *round, uint32_t index)
{
	if (index != next_stamp)
		return NULL;
	next_stamp += howmany(round->count, STAMPS_PER_ROUND);
	return (void *)(uintptr_t)tool_now_ns();
}

void timing_sample_stamp(const void *context)
{
	if (context)
		add_sample(tool_now_ns() - (uintptr_t)context);
}

void timing_sample_trip(void)
{
	const uint64_t now = tool_now_ns();

	if (trip_started)
		add_sample(now - trip_started);
	trip_started = now;
}

static int compare_samples(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left;
	const uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* By nearest rank, of sorted samples. */
static double percentile_us(size_t count, size_t percent)
{
	return (double)samples[howmany(count * percent, 100) - 1] / NS_PER_US;
}

void timing_end_round(const struct round *round, uint32_t legs)
{
	const struct lap lap = stopwatch_read(round_started);
	const double latency = lap.us / round->count / legs;
	const double rate = US_PER_S / latency;

	if (!sample_count)
		add_sample((uint64_t)(lap.us * NS_PER_US));

	const size_t count = MIN(sample_count, MAX_SAMPLES);
	qsort(samples, count, sizeof(*samples), compare_samples);
	report_row((const double[]){ round->size, round->count, latency, lap.cpu_percent,
				     rate * round->size, percentile_us(count, 50) / legs,
				     percentile_us(count, 99) / legs, rate });
}
