/* What the benchmark's programs ask of the machine. */
#ifndef TESTS_BENCH_MACHINE_H
#define TESTS_BENCH_MACHINE_H

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The calling thread, and those that it starts. The library's threads keep the process's mask. */
static inline void pin_to(size_t processor)
{
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET(processor, &own);
	if (sched_setaffinity(0, sizeof(own), &own)) {
		fputs("the benchmark needs processors 0 and 1\n", stderr);
		exit(EXIT_FAILURE);
	}
}

static inline long resident_kib(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char text[256];
	long kib = 0;

	while (fgets(text, sizeof(text), file)) {
		if (!strncmp(text, "Rss:", 4))
			kib = strtol(text + 4, NULL, 10);
	}
	fclose(file);
	return kib;
}

#endif
