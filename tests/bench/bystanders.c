/*
 * Whether an operation costs more beside many things that have nothing to do with it. Each row
 * prints a line of JSON. An argument selects the rows whose names start with it.
 */
#include "compat/util/base.h"
#include "compat/util/clock.h"
#include "connections.h"
#include "include/win32/ndkit/locks.h"
#include "include/win32/ndkit/threads.h"
#include "machine.h"
#include "samples/tools/common/adapter.h"
#include "samples/tools/common/tool.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLEEPERS 4000
#define SLEEPER_STACK (256 << 10)
#define UNUSED_QPS 50000
#define BATCHES 25
#define BATCH_NS (4 * NS_PER_MS)

/* Each row runs in a process of its own, which leaves everything behind. */
struct row {
	const char *name;
	const char *bystanders;
	void (*prepare)(void);
	double (*cost_ns)(void);
	void (*gather)(void); /* makes the bystanders */
};

static struct adapter adapter;
static IND2CompletionQueue *cq;

/* The quickest batch counts, since other work on the machine can only add time. */
static double time_each(void (*operation)(void))
{
	double best = 0;

	for (int batch = 0; batch < BATCHES; batch++) {
		const uint64_t started = tool_now_ns();
		uint64_t elapsed = 0;
		uint64_t count = 0;

		for (; elapsed < BATCH_NS; elapsed = tool_now_ns() - started) {
			for (const uint64_t end = count + 8; count < end; count++)
				operation();
		}

		const double each = (double)elapsed / (double)count;
		best = batch && best < each ? best : each;
	}
	return best;
}

static void open_adapter(void)
{
	const union address local = address_parse("127.0.0.1", 0);

	tool_check(NdStartup(), "start");
	adapter = adapter_open(&local);
	cq = adapter_make_cq(&adapter, 16);
}

/* A signal of each kind, which one thread gives and another takes. */
struct signal {
	HANDLE event;
	HANDLE port;
	atomic_uint word;
	CRITICAL_SECTION section;
	IND2CompletionQueue *cq;
	OVERLAPPED ov;
};

struct way {
	void (*give)(struct signal *signal);
	void (*take)(struct signal *signal);
};

static const struct way *way;
static struct signal *ping;
static struct signal *pong;
static atomic_uint sleepers_started;

static void set_event(struct signal *signal)
{
	SetEvent(signal->event);
}

static void wait_for_event(struct signal *signal)
{
	WaitForSingleObject(signal->event, INFINITE);
}

static void post_packet(struct signal *signal)
{
	PostQueuedCompletionStatus(signal->port, 0, 0, NULL);
}

static void get_packet(struct signal *signal)
{
	OVERLAPPED *overlapped;
	ULONG_PTR key;
	DWORD bytes;

	GetQueuedCompletionStatus(signal->port, &bytes, &key, &overlapped, INFINITE);
}

static void wake_address(struct signal *signal)
{
	signal->word = 1;
	WakeByAddressSingle(&signal->word);
}

static void wait_on_address(struct signal *signal)
{
	const unsigned int unset = 0;

	while (!atomic_exchange(&signal->word, 0))
		WaitOnAddress(&signal->word, &unset, sizeof(unset), INFINITE);
}

static void start_request(struct signal *signal)
{
	if (IND2CompletionQueue_Notify(signal->cq, ND_CQ_NOTIFY_ERRORS, &signal->ov) != ND_PENDING)
		tool_fail(ND_UNSUCCESSFUL, "cannot call Notify");
}

static void cancel_request(struct signal *signal)
{
	IND2CompletionQueue_CancelOverlappedRequests(signal->cq);
}

static void wait_for_request(struct signal *signal)
{
	IND2CompletionQueue_GetOverlappedResult(signal->cq, &signal->ov, TRUE);
	start_request(signal);
}

static struct signal *make_signal(void)
{
	struct signal *signal = tool_alloc(sizeof(*signal));

	signal->event = CreateEvent(NULL, FALSE, FALSE, NULL);
	signal->port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0);
	if (!signal->event || !signal->port)
		tool_fail(ND_NO_MEMORY, "cannot make an event and a port");
	InitializeCriticalSection(&signal->section);
	signal->cq = adapter_make_cq(&adapter, 1);
	start_request(signal);
	return signal;
}

static void start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SLEEPER_STACK);
	if (pthread_create(&thread, &attributes, run, argument))
		tool_fail(ND_INSUFFICIENT_RESOURCES, "cannot start a thread");
	pthread_attr_destroy(&attributes);
}

static void *answer(void *unused)
{
	for (;;) {
		way->take(ping);
		way->give(pong);
	}
	return unused;
}

/* Both threads share a processor, so that each signal has a sleeper to wake. */
static void start_partner(const struct way *its_way, void *(*run)(void *))
{
	way = its_way;
	open_adapter();
	ping = make_signal();
	pong = make_signal();
	pin_to((size_t)sched_getcpu());
	start_thread(run, NULL);
}

static void prepare_events(void)
{
	static const struct way events = { set_event, wait_for_event };

	start_partner(&events, answer);
}

static void prepare_ports(void)
{
	static const struct way ports = { post_packet, get_packet };

	start_partner(&ports, answer);
}

static void prepare_addresses(void)
{
	static const struct way addresses = { wake_address, wait_on_address };

	start_partner(&addresses, answer);
}

static void prepare_requests(void)
{
	static const struct way requests = { cancel_request, wait_for_request };

	start_partner(&requests, answer);
}

static void round_trip(void)
{
	way->give(ping);
	way->take(pong);
}

static double cost_of_waking(void)
{
	return time_each(round_trip) / 2;
}

static void signal_self(void)
{
	way->give(pong);
	way->take(pong);
}

static double cost_without_waking(void)
{
	return time_each(signal_self);
}

static void enter_section(struct signal *signal)
{
	EnterCriticalSection(&signal->section);
}

/* The first yield makes the other thread wait for the section, and the second lets it in. */
static void contend(void)
{
	EnterCriticalSection(&ping->section);
	sched_yield();
	LeaveCriticalSection(&ping->section);
	sched_yield();
}

static void *keep_contending(void *unused)
{
	for (;;)
		contend();
	return unused;
}

static void prepare_sections(void)
{
	static const struct way sections = { NULL, enter_section };

	start_partner(&sections, keep_contending);
}

static double cost_of_contending(void)
{
	return time_each(contend);
}

static void *sleep_for_ever(void *signal)
{
	sleepers_started++;
	way->take(signal);
	tool_fail(ND_UNSUCCESSFUL, "a bystander woke up");
}

/* They wait in the row's own way, each for a signal of its own. */
static void gather_sleepers(void)
{
	for (int i = 0; i < SLEEPERS; i++) {
		struct signal *signal = make_signal();

		enter_section(signal);
		start_thread(sleep_for_ever, signal);
	}
	do
		tool_sleep(100);
	while (sleepers_started < SLEEPERS);
}

static IND2MemoryRegion *region;

static void prepare_region(void)
{
	open_adapter();
	region = adapter_make_region(&adapter, adapter.file);
}

static void finish(HRESULT status, OVERLAPPED *overlapped)
{
	if (status == ND_PENDING)
		status = IND2MemoryRegion_GetOverlappedResult(region, overlapped, TRUE);
	tool_check(status, "register or deregister");
}

static void register_and_deregister(void)
{
	static uint8_t buffer[64];
	OVERLAPPED ov = { 0 };

	finish(IND2MemoryRegion_Register(region, buffer, sizeof(buffer),
					 ND_MR_FLAG_ALLOW_REMOTE_WRITE, &ov),
	       &ov);
	finish(IND2MemoryRegion_Deregister(region, &ov), &ov);
}

static double cost_of_registering(void)
{
	return time_each(register_and_deregister);
}

static void gather_qps(void)
{
	for (int i = 0; i < UNUSED_QPS; i++)
		adapter_make_qp(&adapter, cq, 1, 1, 1);
}

static const char sleepers[] = "4,000 sleeping threads";
static const char crowd[] = "19,000 connections, against 500";

static const struct row rows[] = {
	{ "SetEvent that wakes a thread", sleepers, prepare_events, cost_of_waking,
	  gather_sleepers },
	{ "SetEvent that wakes none", sleepers, prepare_events, cost_without_waking,
	  gather_sleepers },
	{ "A port's packet that wakes a thread", sleepers, prepare_ports, cost_of_waking,
	  gather_sleepers },
	{ "A port's packet that wakes none", sleepers, prepare_ports, cost_without_waking,
	  gather_sleepers },
	{ "An overlapped completion that wakes a thread", sleepers, prepare_requests,
	  cost_of_waking, gather_sleepers },
	{ "An overlapped completion that wakes none", sleepers, prepare_requests,
	  cost_without_waking, gather_sleepers },
	{ "WakeByAddressSingle that wakes a thread", sleepers, prepare_addresses, cost_of_waking,
	  gather_sleepers },
	{ "WakeByAddressSingle that wakes none", sleepers, prepare_addresses, cost_without_waking,
	  gather_sleepers },
	{ "A contended critical section", sleepers, prepare_sections, cost_of_contending,
	  gather_sleepers },
	{ "Register and Deregister", "50,000 unused QPs", prepare_region, cost_of_registering,
	  gather_qps },
	{ "Connecting and accepting on shm", crowd, connections_prepare_shm,
	  connections_cost_of_connecting, connections_gather },
	{ "Connecting and accepting on tcp", crowd, connections_prepare_tcp,
	  connections_cost_of_connecting, connections_gather },
	{ "Disconnecting on shm", crowd, connections_prepare_shm, connections_cost_of_disconnecting,
	  connections_gather },
	{ "Disconnecting on tcp", crowd, connections_prepare_tcp, connections_cost_of_disconnecting,
	  connections_gather },
	{ "Releasing a connection on shm", crowd, connections_prepare_shm,
	  connections_cost_of_releasing, connections_gather },
	{ "Releasing a connection on tcp", crowd, connections_prepare_tcp,
	  connections_cost_of_releasing, connections_gather },
};

static void measure(const struct row *row)
{
	tool_start(program_invocation_short_name);
	row->prepare();

	const double alone = row->cost_ns();
	row->gather();

	const double among = row->cost_ns();
	printf("{\"name\": \"%s\", \"bystanders\": \"%s\", \"alone_ns\": %.0f, \"among_ns\": %.0f, "
	       "\"ratio\": %.2f}\n",
	       row->name, row->bystanders, alone, among, among / alone);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const char *prefix = argc > 1 ? argv[1] : "";

	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		int status;

		if (strncmp(row->name, prefix, strlen(prefix)) != 0)
			continue;

		const pid_t child = fork();
		if (!child) {
			measure(row);
			_exit(EXIT_SUCCESS);
		}
		if (child < 0 || waitpid(child, &status, 0) != child || status)
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
