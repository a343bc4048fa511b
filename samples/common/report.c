#include "report.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#define MAX_SAMPLES (UINT32_C(1) << 20)
#define NS_PER_US 1e3
#define NS_PER_S 1e9

static struct {
	const struct options *options;
	json_t *document; /* NULL for a table */
	uint64_t *samples;
	uint64_t sample_count;
	uint64_t started_ns;
	double started_cpu_ns;
} report;

static void set(const char *key, json_t *value)
{
	json_object_set_new(report.document, key, value);
}

void report_open(const struct options *options)
{
	report.options = options;
	if (!options->is_server)
		report.samples = tool_alloc(MAX_SAMPLES * sizeof(*report.samples));
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (!options->json)
		return;
	report.document =
		json_pack("{s:s, s:s, s:s, s:s, s:[]}", "tool", options->tool->name, "version",
			  netdirect_version(), "role", options->is_server ? "server" : "client",
			  "wait", options->blocks ? "block" : "poll", "rows");
	if (!report.document)
		tool_fail(ND_NO_MEMORY, "cannot make the report");
}

void report_listening(const union address *address)
{
	if (!report.document)
		printf("%s: listening on %s\n", report.options->tool->name,
		       address_format(address).text);
}

void report_connection(const char *transport, const union address *local, const union address *peer)
{
	const struct options *options = report.options;

	if (report.document) {
		set("transport", json_string(transport));
		set("local", json_string(address_format(local).text));
		set("peer", json_string(address_format(peer).text));
		set("verify", json_boolean(options->schedule.verify));
		return;
	}
	printf("%s: %s <-> %s over %s, %s%s\n", options->tool->name, address_format(local).text,
	       address_format(peer).text, transport, options->blocks ? "blocking" : "polling",
	       options->schedule.verify ? ", verifying" : "");
	if (!options->is_server)
		printf("%9s %9s %9s %7s %11s %9s %9s  (times in microseconds)\n", "Size", "Iter",
		       "Latency", "CPU", "Bytes/Sec", "Median", "P99");
}

static double cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (double)used.tv_sec * NS_PER_S + (double)used.tv_nsec;
}

void report_begin_round(void)
{
	report.sample_count = 0;
	report.started_cpu_ns = cpu_ns();
	report.started_ns = tool_now_ns();
}

void report_sample(uint64_t nanoseconds)
{
	report.samples[report.sample_count++ % MAX_SAMPLES] = nanoseconds;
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
	return count ? (double)report.samples[howmany(count * percent, 100) - 1] / NS_PER_US : 0;
}

void report_end_round(const struct round *round, uint32_t legs)
{
	const double elapsed_ns = (double)(tool_now_ns() - report.started_ns);
	const double cpu = 100 * (cpu_ns() - report.started_cpu_ns) / elapsed_ns;
	const double messages = (double)round->count * legs;
	const double latency = elapsed_ns / NS_PER_US / messages;
	const double rate = messages * NS_PER_S / elapsed_ns;
	const size_t count = MIN(report.sample_count, MAX_SAMPLES);

	qsort(report.samples, count, sizeof(*report.samples), compare_samples);

	const double median = percentile_us(count, 50) / legs;
	const double p99 = percentile_us(count, 99) / legs;
	if (!report.document) {
		printf("%9u %9u %9.3f %7.2f %11.0f %9.3f %9.3f\n", round->size, round->count,
		       latency, cpu, rate * round->size, median, p99);
		return;
	}
	json_array_append_new(json_object_get(report.document, "rows"),
			      json_pack("{s:I, s:I, s:f, s:f, s:f, s:f, s:f, s:f}", "size",
					(json_int_t)round->size, "iterations",
					(json_int_t)round->count, "latency_us", latency,
					"median_us", median, "p99_us", p99, "cpu_percent", cpu,
					"messages_per_second", rate, "bytes_per_second",
					rate * round->size));
}

void report_close(const char *error, HRESULT status)
{
	free(report.samples);
	report.samples = NULL;
	if (report.document) {
		set("status", json_string(netdirect_status_name(status)));
		set("error", json_string(error));
		json_dumpf(report.document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
		putchar('\n');
		json_decref(report.document);
		report.document = NULL;
	}
	if ((fflush(stdout) || ferror(stdout)) && !error)
		tool_fail(ND_UNSUCCESSFUL, "cannot write the report");
}
