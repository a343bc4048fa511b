/* The benchmark's measurements that the tools cannot make. Each prints one JSON object. */
#include "machine.h"
#include "support/node.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define LINE_TRIPS 100000
#define IDLE_MS 2000
#define MANY_QPS 64
#define IDLE_CONNECTIONS 400
#define BATCH 1000
#define STEP_BATCH 16
#define STEP_WARM_UP 70
#define LIVE_REGIONS 100000
#define LARGE_SIZE (32 << 20)

static double clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static alignas(128) atomic_uint line;

static void *bounce(void *side)
{
	pin_to((uintptr_t)side);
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

/* Each has moved long messages both ways. Both ends are in this process, and all stay open. */
static void measure_idle_connections(void)
{
	struct node *nodes[] = { &client, &server };

	for (int side = 0; side < 2; side++)
		memset(nodes[side]->buffer, 1, NODE_BUFFER_SIZE);

	const long before = resident_kib();
	for (int i = 0; i < IDLE_CONNECTIONS; i++) {
		client.connector = server.connector = NULL;
		client.qp = server.qp = NULL;
		client.cq = server.cq = NULL;
		node_renew(&client);
		fixture_retry(CONNECTED);
		for (int side = 0; side < 2; side++) {
			OK(node_receive(nodes[!side], 0, 0, NODE_BUFFER_SIZE));
			OK(node_send(nodes[side], 0, 0, NODE_BUFFER_SIZE, 0));
			RECEIVED(nodes[!side], 0, ND_SUCCESS);
			SENT(nodes[side], 0, ND_SUCCESS);
		}
	}
	sleep_ms(IDLE_MS);
	printf("{\"idle_kib\": %.1f}\n",
	       (double)(resident_kib() - before) / (2 * IDLE_CONNECTIONS));
}

static void measure_waiting(void)
{
	struct rusage before;
	struct rusage after;

	server.ov.hEvent = CreateEvent(NULL, FALSE, FALSE, NULL);
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	/* tcp watches for the acknowledgement of what it has sent, for up to 4 s. */
	sleep_ms(transport.kind == KIND_TCP ? 5000 : QUIET_MS);
	getrusage(RUSAGE_SELF, &before);

	const double started = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	WaitForSingleObject(server.ov.hEvent, IDLE_MS);

	const double used = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - started;
	getrusage(RUSAGE_SELF, &after);
	/* The wait itself is one sleep. */
	printf("{\"waiting_cpu_percent\": %.4f, \"waiting_wake_ups\": %ld}\n", used / 1e4 / IDLE_MS,
	       after.ru_nvcsw - before.ru_nvcsw - 1);
}

/* The best of several batches, in microseconds for each Register. */
static double time_registration(IND2MemoryRegion **regions)
{
	double best = 1e9;

	for (int batch = 0; batch < 20; batch++) {
		const double started = clock_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < BATCH; i++)
			PENDS(IND2MemoryRegion_Register(regions[i], client.buffer, NODE_BUFFER_SIZE,
							ND_MR_FLAG_ALLOW_LOCAL_WRITE, &client.ov));
		best = MIN(best, (clock_ns(CLOCK_MONOTONIC) - started) / 1e3 / BATCH);
		for (int i = 0; i < BATCH; i++)
			PENDS(IND2MemoryRegion_Deregister(regions[i], &client.ov));
	}
	return best;
}

static void measure_registration(void)
{
	static IND2MemoryRegion *regions[BATCH];

	for (int i = 0; i < BATCH; i++)
		regions[i] = make_region(&client, NULL, 0, 0);

	const double alone = time_registration(regions);
	for (int i = 0; i < LIVE_REGIONS; i++)
		make_region(&client, client.buffer, NODE_BUFFER_SIZE, 0);
	printf("{\"register_us\": %.2f, \"register_among_many_us\": %.2f}\n", alone,
	       time_registration(regions));
}

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

/* Both ends are in this process, so it counts the shared ring twice. */
static void measure_large_transfer(void)
{
	const ULONG rights = ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE;
	void *near = memset(malloc(LARGE_SIZE), 1, LARGE_SIZE);
	void *far = memset(malloc(LARGE_SIZE), 2, LARGE_SIZE);
	IND2MemoryRegion *own = make_region(&client, near, LARGE_SIZE, rights);
	IND2MemoryRegion *peers = make_region(&server, far, LARGE_SIZE, rights);
	const ND2_SGE sge = { near, LARGE_SIZE, IND2MemoryRegion_GetLocalToken(own) };
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(peers);
	const long before = resident_kib();

	OK(IND2QueuePair_Receive(
		server.qp, NULL,
		&(ND2_SGE){ far, LARGE_SIZE, IND2MemoryRegion_GetLocalToken(peers) }, 1));
	OK(IND2QueuePair_Send(client.qp, NULL, &sge, 1, 0));
	OK(IND2QueuePair_Write(client.qp, NULL, &sge, 1, (uintptr_t)far, token, 0));
	OK(IND2QueuePair_Read(client.qp, NULL, &sge, 1, (uintptr_t)far, token, 0));
	for (int i = 0; i < 3; i++)
		OK(next_result(client.cq).Status);
	printf("{\"large_transfer_kib\": %ld}\n", MAX(peak_kib(), resident_kib()) - before);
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

/* In the order of `instructions`, which counts what runs within counted_step. */
enum step {
	RECEIVES,
	SENDS,
	SEND_RESULTS,
	RECEIVE_RESULTS,
	WRITES,
	READS,
	STEPS
};

static void take_step(enum step step, UINT32 token)
{
	const ND2_SGE sge = node_sge(&client, 0, 1);
	const UINT64 address = (uintptr_t)server.buffer;
	ND2_RESULT results[STEP_BATCH];

	if (step == SEND_RESULTS || step == RECEIVE_RESULTS) {
		IND2CompletionQueue *cq = step == SEND_RESULTS ? client.cq : server.cq;

		ck_assert_uint_eq(IND2CompletionQueue_GetResults(cq, results, STEP_BATCH),
				  STEP_BATCH);
		return;
	}
	for (int i = 0; i < STEP_BATCH; i++) {
		if (step == RECEIVES)
			OK(node_receive(&server, 0, 0, 8));
		else if (step == SENDS)
			OK(node_send(&client, 0, 0, 8, 0));
		else
			OK((step == WRITES ? client.qp->lpVtbl->Write : client.qp->lpVtbl->Read)(
				client.qp, NULL, &sge, 1, address, token, 0));
	}
}

void counted_step(enum step step, UINT32 token);
void end_of_step(void);

__attribute__((noinline)) void counted_step(enum step step, UINT32 token)
{
	take_step(step, token);
	__asm__ volatile("");
}

__attribute__((noinline)) void end_of_step(void)
{
	__asm__ volatile("");
}

/*
 * The first rounds make this thread the favourite of the locks. The Write is of one byte, since
 * Soft-RoCE, unlike a card, gets longer ones in two parts.
 */
static void measure_steps(void)
{
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(
		make_region(&server, server.buffer, 8,
			    ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE));

	for (int counted = -STEP_WARM_UP; counted < STEPS; counted++) {
		for (int step = 0; step < STEPS; step++) {
			(step == counted ? counted_step : take_step)((enum step)step, token);
			for (int i = 0; step >= WRITES && i < STEP_BATCH; i++)
				spin_for_result(&client);
			if (step == SENDS)
				sleep_ms(QUIET_MS);
		}
		if (counted >= 0)
			end_of_step();
	}
	printf("%d\n", STEP_BATCH);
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
	else if (!strcmp(wanted, "idle"))
		measure_idle_connections();
	else if (!strcmp(wanted, "waiting"))
		measure_waiting();
	else if (!strcmp(wanted, "registration"))
		measure_registration();
	else if (!strcmp(wanted, "steps"))
		measure_steps();
	else if (!strcmp(wanted, "large"))
		measure_large_transfer();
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
