/* ndmrlat: how long it takes to register and deregister one region, waiting in each of two ways. */
#include "common/adapter.h"
#include "common/report.h"
#include "common/timing.h"

#include <stdlib.h>

static const struct tool_info tool = {
	.name = "ndmrlat",
	.purpose = "Measures the latency of registering memory on the adapter that serves HOST.",
	.groups = OPTIONS_SCHEDULE,
	.iteration_cap = 10000,
	.refuses_empty = "an empty buffer cannot be registered",
	.bytes_per_round = UINT64_MAX,
};

static const struct column columns[] = {
	{ "Size", "size", 9, 0 },
	{ "Iter", "iterations", 9, 0 },
	{ "Reg call", "register_call_us", 10, 3 },
	{ "Reg total", "register_total_us", 10, 3 },
	{ "Dereg call", "deregister_call_us", 11, 3 },
	{ "Dereg total", "deregister_total_us", 11, 3 },
	{ "CPU", "cpu_percent", 7, 2 },
	{ 0 },
};

struct bench {
	IND2MemoryRegion *region;
	uint8_t *buffer;
	HANDLE port;
	OVERLAPPED overlapped; /* with an event, no packet comes */
};

/* Until the call returned, and until the request completed. */
struct times {
	uint64_t call_ns;
	uint64_t total_ns;
};

static void finish(struct bench *bench, HRESULT status, uint64_t started, struct times *times,
		   const char *action)
{
	OVERLAPPED *dequeued;
	ULONG_PTR key;
	DWORD bytes;

	times->call_ns += tool_now_ns() - started;
	if (status == ND_PENDING) {
		if (bench->overlapped.hEvent)
			WaitForSingleObject(bench->overlapped.hEvent, INFINITE);
		else
			GetQueuedCompletionStatus(bench->port, &bytes, &key, &dequeued, INFINITE);
		status = IND2MemoryRegion_GetOverlappedResult(bench->region, &bench->overlapped,
							      FALSE);
	}
	times->total_ns += tool_now_ns() - started;
	tool_check(status, action);
}

static void run_round(struct bench *bench, const struct round *round, bool is_warm_up)
{
	const struct stopwatch stopwatch = stopwatch_start();
	const double scale = NS_PER_US * round->count;
	struct times in = { 0 };
	struct times out = { 0 };

	for (uint32_t i = 0; i < round->count; i++) {
		if (tool_signal)
			tool_fail_interrupted();

		uint64_t started = tool_now_ns();
		HRESULT status =
			IND2MemoryRegion_Register(bench->region, bench->buffer, round->size,
						  ND_MR_FLAG_ALLOW_LOCAL_WRITE, &bench->overlapped);
		finish(bench, status, started, &in, "register the buffer");

		started = tool_now_ns();
		status = IND2MemoryRegion_Deregister(bench->region, &bench->overlapped);
		finish(bench, status, started, &out, "deregister the buffer");
	}
	if (!is_warm_up)
		report_row((const double[]){
			round->size, round->count, (double)in.call_ns / scale,
			(double)in.total_ns / scale, (double)out.call_ns / scale,
			(double)out.total_ns / scale, stopwatch_read(stopwatch).cpu_percent });
}

static void run_table(struct bench *bench, const struct schedule *schedule, const char *title,
		      const char *key)
{
	struct round round;

	report_line("%s", title);
	report_table(key, columns);
	for (uint32_t i = 0; schedule_round(schedule, i, &round); i++)
		run_round(bench, &round, !i);
}

int main(int argc, char **argv)
{
	const struct options options = options_parse(&tool, argc, argv);

	report_open(&options);

	struct adapter adapter = adapter_open(&options.address);
	HANDLE event = CreateEvent(NULL, FALSE, FALSE, NULL);
	struct bench bench = {
		.region = adapter_make_region(&adapter, adapter.file),
		.buffer = buffer_alloc(schedule_largest_size(&options.schedule)),
		.port = CreateIoCompletionPort(adapter.file, NULL, 0, 0),
		.overlapped.hEvent = (HANDLE)((uintptr_t)event | 1),
	};

	tool_check(event && bench.port ? ND_SUCCESS : ND_NO_MEMORY, "create an event and a port");
	run_table(&bench, &options.schedule, "Event Driven:", "event_rows");
	bench.overlapped.hEvent = NULL;
	run_table(&bench, &options.schedule, "IOCP:", "port_rows");

	IND2MemoryRegion_Release(bench.region);
	free(bench.buffer);
	CloseHandle(bench.port);
	CloseHandle(event);
	adapter_close(&adapter);
	report_close(NULL, ND_SUCCESS);
	return EXIT_SUCCESS;
}
