/* Threads that are pinned, or have a real-time policy. */
#include "include/win32/ndkit/threads.h"
#include "support/pair.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

/* It is long enough for a QP to come to rest. */
#define IDLE_MS 30

/*
 * The kernel lends a starved thread the processor once a second, which must not pass for success.
 */
#define MAX_POLLING_MS 700

static cpu_set_t cpus_of(pid_t thread)
{
	cpu_set_t cpus;

	ck_assert_int_eq(sched_getaffinity(thread, sizeof(cpus), &cpus), 0);
	return cpus;
}

static void pin(pid_t thread, int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)cpu, &one);
	ck_assert_int_eq(sched_setaffinity(thread, sizeof(one), &one), 0);
}

/* An ordinary user may not be real-time, and then at least differs from the process. */
static void leave_ordinary_policy(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		ck_assert_int_eq(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }), 0);
}

static pid_t progress_thread(void)
{
	DIR *folder = opendir("/proc/self/task");
	pid_t found = 0;

	for (const struct dirent *entry; (entry = readdir(folder));) {
		char path[PATH_MAX];
		char name[32] = "";

		snprintf(path, sizeof(path), "/proc/self/task/%s/comm", entry->d_name);

		FILE *file = fopen(path, "r");
		if (file && fgets(name, sizeof(name), file) && !strcmp(name, "nd-progress\n"))
			found = (pid_t)strtol(entry->d_name, NULL, 10);
		if (file)
			fclose(file);
	}
	closedir(folder);
	ck_assert_int_gt(found, 0);
	return found;
}

static DWORD return_at_once(void *unused)
{
	(void)unused;
	return 0;
}

TEST(new_threads_have_the_mask_and_the_policy_of_the_process, "", &started_fixture)
{
	const cpu_set_t cpus = cpus_of(0);
	const int policy = sched_getscheduler(0);
	DWORD id;

	pin(0, sched_getcpu());
	leave_ordinary_policy();
	pair_open(&api_v2);

	HANDLE thread = CreateThread(NULL, 0, return_at_once, NULL, CREATE_SUSPENDED, &id);
	const pid_t started[] = { progress_thread(), (pid_t)id };
	for (int i = 0; i < COUNT_OF(started); i++) {
		const cpu_set_t its_cpus = cpus_of(started[i]);

		ck_assert(CPU_EQUAL(&its_cpus, &cpus));
		ck_assert_int_eq(sched_getscheduler(started[i]), policy);
	}
	ResumeThread(thread);
	ck_assert_uint_eq(WaitForSingleObject(thread, PATIENCE_MS), WAIT_OBJECT_0);
	CloseHandle(thread);
}

/* As on a machine with one processor. */
static void starve_progress_thread(void)
{
	const int cpu = sched_getcpu();

	pin(0, cpu);
	pin(progress_thread(), cpu);
	leave_ordinary_policy();
}

/* The thread's own processor time does not depend on how busy the machine is. */
static uint64_t polling_ms(void)
{
	return read_clock_us(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

#define SPIN_UNTIL(condition) \
	for (const uint64_t until = polling_ms() + MAX_POLLING_MS; !(condition);) \
		if (polling_ms() > until) \
	ck_abort_msg("polled in vain for %s", #condition)

/* A driver in software needs the processor for threads of the kernel's. */
TEST(a_real_time_poller_gets_results_with_no_processor_to_spare, "", &started_fixture,
     .place = ANYWHERE | NEEDS_PROCESSOR_FREE, .runs = API_COUNT)
{
	pair_open(apis[run]);
	pair_connect();
	starve_progress_thread();
	for (int round = 0; round < 3; round++) {
		const struct request *request;

		OK(pair_post(&server, Nd2RequestTypeReceive));
		sleep_ms(IDLE_MS);
		OK(pair_post(&client, Nd2RequestTypeSend));
		SPIN_UNTIL((request = api->poll(&server.end)));
		OK(request->result.Status);
		SPIN_UNTIL((request = api->poll(&client.end)));
		OK(request->result.Status);
	}
}

TEST(a_real_time_poller_connects_with_no_processor_to_spare, "", &v2_fixture, .place = ON_SOFTWARE)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, 0, 0);
	HANDLE event = CreateEvent(NULL, TRUE, FALSE, NULL);
	OVERLAPPED accepted = { .hEvent = event };
	OVERLAPPED *done;
	ULONG_PTR key;
	DWORD bytes;

	fixture_reach(LISTENING);
	starve_progress_thread();
	PENDS(IND2Listener_GetConnectionRequest(listener, (IUnknown *)server.connector,
						&server.ov));
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	SPIN_UNTIL(IND2Listener_GetOverlappedResult(listener, &server.ov, FALSE) == ND_SUCCESS);
	PENDS(IND2Connector_Accept(server.connector, (IUnknown *)server.qp, 0, 0, NULL, 0,
				   &accepted));
	SPIN_UNTIL(GetQueuedCompletionStatus(port, &bytes, &key, &done, 0));
	PENDS(node_complete(&client));
	SPIN_UNTIL(WaitForSingleObject(event, 0) == WAIT_OBJECT_0);
	OK(status_of(&accepted));
	CloseHandle(event);
	CloseHandle(port);
}
