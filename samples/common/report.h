/* Timing a round, and printing it as a row of a table or of a JSON object. */
#ifndef SAMPLES_REPORT_H
#define SAMPLES_REPORT_H

#include "options.h"

void report_open(const struct options *options);
void report_listening(const union address *address);
void report_connection(const char *transport, const union address *local,
		       const union address *peer);

void report_begin_round(void);

/* One latency. Of very many, the percentiles use the latest million. */
void report_sample(uint64_t nanoseconds);

/* `legs` is how many messages make an iteration, and divides every latency. */
void report_end_round(const struct round *round, uint32_t legs);

/* Both arguments are NULL and 0 after a complete run. */
void report_close(const char *error, HRESULT status);

#endif
