/* A tool's output: lines and tables as they come, or with --json one object at the end. */
#ifndef SAMPLES_REPORT_H
#define SAMPLES_REPORT_H

#include "options.h"

#include <jansson.h>

struct column {
	const char *heading; /* NULL if only JSON has it */
	const char *key;     /* NULL ends a list of columns */
	int width;
	int decimals;
};

/* Also starts NetworkDirect, which report_close undoes. */
void report_open(const struct options *options);

/* Both arguments are NULL and 0 after a complete run. */
void report_close(const char *error, HRESULT status);

/* Each goes to one kind of output only. report_field takes over the value. */
void report_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void report_field(const char *key, json_t *value);

/*
 * JSON describes this connector's connection as it is at report_end_connection, or at a failure
 * before that. The connector must live until then.
 */
void report_connection(IUnknown *connector);
void report_end_connection(void);

/* Starts a table, which in JSON is a list under `key`. */
void report_table(const char *key, const struct column *columns);
void report_row(const double *values);

#endif
