/* The benchmark's measurements that the tools cannot make. Each prints one JSON object. */
#include "support/node.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define LINE_TRIPS 100000
#define IDLE_MS 2000
#define MANY_QPS 64

static double clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static alignas(128) atomic_uint line;

static void *bounce(void *side)
{
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET((uintptr_t)side, &own);
	if (sched_setaffinity(0, sizeof(own), &own)) {
		fputs("the benchmark needs processors 0 and 1\n", stderr);
		exit(EXIT_FAILURE);
	}
	for (unsigned int turn = (unsigned int)(uintptr_t)side; turn < 2 * LINE_TRIPS; turn += 2) {
		while (atomic_load_explicit(&line, memory_order_acquire) != turn)
			continue;
		atomic_store_explicit(&line, turn + 1, memory_order_release);
	}
	return NULL;
}

/* How long a cache line takes from one processor to the other. */
static void measure_line(void)
{
	const double started = clock_ns(CLOCK_MONOTONIC);
	pthread_t other;

	pthread_create(&other, NULL, bounce, CONTEXT(1));
	bounce(CONTEXT(0));
	pthread_join(other, NULL);
	printf("{\"line_ns\": %.1f}\n", (clock_ns(CLOCK_MONOTONIC) - started) / (2 * LINE_TRIPS));
}

static long resident_kib(void)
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

static void measure_memory(void)
{
	const ND2_ADAPTER_INFO *info = &client.info;
	const long before = resident_kib();

	for (int i = 0; i < MANY_QPS; i++) {
		IUnknown *cq = (IUnknown *)make_cq(&client, info->MaxCompletionQueueDepth);
		void *qp;

		OK(IND2Adapter_CreateQueuePair(
			client.adapter, &IID_IND2QueuePair, cq, cq, NULL,
			info->MaxReceiveQueueDepth, info->MaxInitiatorQueueDepth,
			info->MaxReceiveSge, info->MaxInitiatorSge, info->MaxInlineDataSize, &qp));
	}
	printf("{\"qp_and_cq_kib\": %.1f}\n", (double)(resident_kib() - before) / MANY_QPS);
}

static void measure_waiting(void)
{
	struct rusage before;
	struct rusage after;

	server.ov.hEvent = CreateEvent(NULL, FALSE, FALSE, NULL);
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	sleep_ms(QUIET_MS);
	getrusage(RUSAGE_SELF, &before);

	const double started = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	WaitForSingleObject(server.ov.hEvent, IDLE_MS);

	const double used = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - started;
	getrusage(RUSAGE_SELF, &after);
	/* The wait itself is one sleep. */
	printf("{\"waiting_cpu_percent\": %.4f, \"waiting_wake_ups\": %ld}\n", used / 1e4 / IDLE_MS,
	       after.ru_nvcsw - before.ru_nvcsw - 1);
}

static atomic_long allocations;

/* A sanitizer has its own allocator. */
#ifndef __SANITIZE_ADDRESS__
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocations++;
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	allocations++;
	return __libc_realloc(ptr, size);
}
#endif

static void spin_for_result(const struct node *node)
{
	ND2_RESULT result;

	while (!IND2CompletionQueue_GetResults(node->cq, &result, 1))
		continue;
	OK(result.Status);
}

/* The two calls of getppid show a tracer where the messages begin and end. */
static void measure_messages(long count)
{
	const long before = allocations;

	getppid();
	for (long i = 0; i < count; i++) {
		OK(node_receive(&server, 0, 0, 8));
		OK(node_send(&client, 0, 0, 8, 0));
		spin_for_result(&server);
		spin_for_result(&client);
	}
	getppid();
	printf("{\"messages\": %ld, \"allocations\": %ld}\n", count, allocations - before);
}

static const char *wanted;

/* The fixture asserts through Check, so it runs as a test. */
START_TEST(measure)
{
	fixture_open();
	fixture_reach(CONNECTED);
	fixture_exchange();
	if (!strcmp(wanted, "memory"))
		measure_memory();
	else if (!strcmp(wanted, "waiting"))
		measure_waiting();
	else
		measure_messages(1000000);
}
END_TEST

int main(int argc, char **argv)
{
	wanted = argc == 2 ? argv[1] : "line";
	if (!strcmp(wanted, "line")) {
		measure_line();
		return EXIT_SUCCESS;
	}

	Suite *suite = suite_create("probe");
	TCase *tcase = tcase_create(wanted);
	tcase_add_test(tcase, measure);
	suite_add_tcase(suite, tcase);

	SRunner *runner = srunner_create(suite);
	srunner_set_fork_status(runner, CK_NOFORK);
	srunner_run_all(runner, CK_SILENT);
	if (srunner_ntests_failed(runner))
		srunner_print(runner, CK_NORMAL);
	return srunner_ntests_failed(runner) ? EXIT_FAILURE : EXIT_SUCCESS;
}
