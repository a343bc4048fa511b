/* ndmrrate: how fast threads register many regions and deregister them, through one completion
 * port. */
#include "common/adapter.h"
#include "common/report.h"
#include "common/timing.h"

#include <pthread.h>
#include <stdlib.h>

#define MAX_REGIONS 1000000

static const struct tool_info tool = {
	.name = "ndmrrate",
	.purpose = "Measures the rate of registering memory on the adapter that serves HOST.",
	.groups = OPTIONS_SCHEDULE | OPTIONS_THREADS,
	.iteration_cap = 10000,
	.refuses_empty = "an empty buffer cannot be registered",
	.bytes_per_round = UINT64_C(8000) << 20,
};

static const struct column columns[] = {
	{ "Size", "size", 9, 0 },
	{ "Iter", "iterations", 9, 0 },
	{ "Register", "register_us", 10, 3 },
	{ "CPU", "register_cpu_percent", 7, 2 },
	{ "Deregister", "deregister_us", 10, 3 },
	{ "CPU", "deregister_cpu_percent", 7, 2 },
	{ 0 },
};

struct job {
	OVERLAPPED overlapped;
	IND2MemoryRegion *region;
};

struct worker {
	pthread_t thread;
	const struct bench *bench;
	struct job *jobs;
	HRESULT status;
};

struct bench {
	HANDLE port;
	uint8_t *buffer;
	struct round round;
	bool registers;
};

/* Takes one packet for each of its calls, though not always its own. */
static void *work(void *argument)
{
	struct worker *worker = argument;
	const struct bench *bench = worker->bench;

	for (uint32_t i = 0; i < bench->round.count && !worker->status && !tool_signal; i++) {
		struct job *job = &worker->jobs[i];
		OVERLAPPED *dequeued;
		ULONG_PTR key;
		DWORD bytes;

		worker->status =
			bench->registers
				? IND2MemoryRegion_Register(
					  job->region, bench->buffer, bench->round.size,
					  ND_MR_FLAG_ALLOW_LOCAL_WRITE, &job->overlapped)
				: IND2MemoryRegion_Deregister(job->region, &job->overlapped);
		if (worker->status == ND_PENDING) {
			GetQueuedCompletionStatus(bench->port, &bytes, &key, &dequeued, INFINITE);
			worker->status =
				IND2MemoryRegion_GetOverlappedResult(job->region, dequeued, FALSE);
		}
	}
	return NULL;
}

static struct lap run_phase(struct bench *bench, struct worker *workers, uint32_t count,
			    bool registers)
{
	const struct stopwatch stopwatch = stopwatch_start();

	bench->registers = registers;
	for (uint32_t i = 0; i < count; i++) {
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			tool_fail(ND_INSUFFICIENT_RESOURCES, "cannot start thread %u", i + 1);
	}
	for (uint32_t i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);

	const struct lap lap = stopwatch_read(stopwatch);
	if (tool_signal)
		tool_fail_interrupted();
	for (uint32_t i = 0; i < count; i++)
		tool_check(workers[i].status,
			   registers ? "register a region" : "deregister a region");
	return lap;
}

static void run_round(struct bench *bench, const struct adapter *adapter, uint32_t threads,
		      bool is_warm_up)
{
	const size_t total = (size_t)threads * bench->round.count;
	struct worker *workers = tool_alloc(threads * sizeof(*workers));
	struct job *jobs = tool_alloc(total * sizeof(*jobs));

	for (size_t i = 0; i < total; i++)
		jobs[i].region = adapter_make_region(adapter, adapter->file);
	for (size_t i = 0; i < threads; i++)
		workers[i] =
			(struct worker){ .bench = bench, .jobs = jobs + i * bench->round.count };

	const struct lap in = run_phase(bench, workers, threads, true);
	const struct lap out = run_phase(bench, workers, threads, false);
	if (!is_warm_up)
		report_row((const double[]){ bench->round.size, bench->round.count,
					     in.us / (double)total, in.cpu_percent,
					     out.us / (double)total, out.cpu_percent });

	for (size_t i = 0; i < total; i++)
		IND2MemoryRegion_Release(jobs[i].region);
	free(jobs);
	free(workers);
}

int main(int argc, char **argv)
{
	const struct options options = options_parse(&tool, argc, argv);

	if ((uint64_t)options.threads * options.schedule.iterations > MAX_REGIONS)
		tool_fail_usage("threads times iterations can be at most %u", MAX_REGIONS);
	report_open(&options);

	struct adapter adapter = adapter_open(&options.address);
	struct bench bench = {
		.port = CreateIoCompletionPort(adapter.file, NULL, 0, 0),
		.buffer = buffer_alloc(schedule_largest_size(&options.schedule)),
	};

	tool_check(bench.port ? ND_SUCCESS : ND_NO_MEMORY, "create a port");
	report_line("Threads: %u", options.threads);
	report_field("threads", json_integer(options.threads));
	report_table("rows", columns);
	for (uint32_t i = 0; schedule_round(&options.schedule, i, &bench.round); i++)
		run_round(&bench, &adapter, options.threads, !i);

	free(bench.buffer);
	CloseHandle(bench.port);
	adapter_close(&adapter);
	report_close(NULL, ND_SUCCESS);
	return EXIT_SUCCESS;
}
