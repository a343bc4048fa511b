/* One process: round after round, each of which starts and ends with nothing. */
#include "stress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 3
#define LINES_PER_SITE 3
#define VISITS 2000

/* The allocator and the table of descriptors keep what they have once needed. */
#define WARM_ROUNDS 3
#define HEAP_SLACK (256 << 10)

/* Their allocators may be locked at the moment of a fork. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define CHILD_MAY_ALLOCATE false
#else
#define CHILD_MAY_ALLOCATE true
#endif

static _Thread_local uint64_t dice;
static bool on_verbs;
static HANDLE port;
static struct site sites[API_COUNT];
static IUnknown *listeners[API_COUNT];
static struct line lines[API_COUNT * LINES_PER_SITE];
static uint32_t line_count;

uint32_t roll(uint32_t bound)
{
	return random_below(&dice, bound);
}

void expect_sane(HRESULT status)
{
	REQUIRE(netdirect_status_name(status) && status != ND_INTERNAL_ERROR);
}

/* It releases what is its parent's, and may open an adapter of its own. */
static _Noreturn void be_child(void)
{
	uint8_t byte;
	struct site own = { apis[roll(API_COUNT)], sites[0].address, &byte, 1, .port = 0 };

	RELEASE(listeners[0]);
	if (CHILD_MAY_ALLOCATE) {
		expect_sane(site_open(&own));
		site_close(&own);
	}
	_exit(EXIT_SUCCESS);
}

void fork_and_wait(void)
{
	const pid_t child = fork();
	int status;

	if (!child)
		be_child();
	REQUIRE(waitpid(child, &status, 0) == child && !status);
	count(FORKS);
}

static void *make_calls(void *seed)
{
	dice = (uintptr_t)seed;
	for (int i = 0; i < VISITS && line_count && !board->is_over; i++) {
		/* A sleep lets the other processes answer, and is how Notify is usually met. */
		while (take_packet(port, one_in(40)))
			continue;
		if (one_in(4 * VISITS))
			fork_and_wait();
		if (one_in(VISITS / 2))
			disturb_registered_memory();
		line_visit(&lines[roll(line_count)]);
		count(CALLS);
	}
	return NULL;
}

static void choose_settings(int round)
{
	static const char *const faults[] = {
		"lose-request",
		"lose-reply",
		"lose-ready",
		"lose-disconnect",
		"refuse",
		"fail-accept",
		"delay-request=3",
		"delay-reply=3",
		"delay-ready=3",
		"break=0",
		"break=7",
		"delay-disconnect=3",
		"fail-alloc",
		"fail-register",
		"remove-at-request",
		"remove-at-reply",
		"remove=5",
		"remove-at-ready",
		"remove-at-disconnect",
	};
	char text[256];
	/* It never strikes, but makes the value new, so that counting starts again. */
	int used = snprintf(text, sizeof(text), "refuse@%d", 1000000 + round);

	for (uint32_t left = roll(4); left; left--) {
		const char *fault = faults[roll(COUNT_OF(faults))];
		const uint32_t period = strstr(fault, "remove") || strstr(fault, "alloc") ? 60 : 8;

		used += snprintf(text + used, sizeof(text) - (size_t)used, ",%s@/%u", fault,
				 2 + roll(period));
	}
	setenv("ND_FAULT", text, true);
	setenv("ND_TRANSPORT", on_verbs ? "verbs" : one_in(2) ? "shm,tcp" : "tcp,shm", true);
	setenv("ND_SHM_DIRECT", one_in(4) ? "off" : "on", true);
	setenv("ND_TCP_CRC", one_in(2) ? "on" : "off", true);
	setenv("ND_CONNECT_TIMEOUT_MS", on_verbs ? "1000" : one_in(2) ? "20" : "500", true);
	setenv("ND_DISCONNECT_TIMEOUT_MS", one_in(2) ? "5" : "100", true);
	setenv("ND_RNR_TIMEOUT_MS", one_in(3) ? "0" : one_in(2) ? "10" : "1000", true);
	if (!getenv("STRESS_LOG")) {
		setenv("ND_LOG", one_in(4) ? "debug" : "off", true);
		setenv("ND_LOG_FILE", "/dev/null", true);
	}
}

static void open_site(int worker, int index)
{
	const size_t size = LINES_PER_SITE * LINE_SIZE;
	struct site *site = &sites[index];
	union address local;

	*site = (struct site){ apis[index], suite_address(AF_INET, true), netdirect_alloc(size),
			       size, .port = 0 };
	REQUIRE(site->buffer);

	HRESULT status = site_open(site);
	expect_sane(status);
	if (status)
		return;
	/* Only now, or registering would leave a packet. */
	REQUIRE(CreateIoCompletionPort(site->file, port, 0, 0));
	status = site->api->listen(site, &local, &listeners[index]);
	expect_sane(status);
	if (!status)
		board->ports[worker * API_COUNT + index] = local.v4.sin_port;
	for (size_t i = 0; i < LINES_PER_SITE; i++)
		line_init(&lines[line_count++], site, listeners[index],
			  site->buffer + i * LINE_SIZE);
}

static void close_some_sites(uint32_t one_of)
{
	for (int i = 0; i < API_COUNT; i++) {
		if (one_in(one_of))
			RELEASE(listeners[i]);
		if (one_in(one_of))
			site_close(&sites[i]);
	}
}

static void play_round(int worker)
{
	pthread_t threads[THREADS];

	REQUIRE(NdStartup() == ND_SUCCESS);
	port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0);
	line_count = 0;
	for (int i = 0; i < API_COUNT; i++)
		open_site(worker, i);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, make_calls,
					(void *)(uintptr_t)roll(UINT32_MAX)));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	/* With dice of its own, since what is left to release depends on timing. */
	const uint64_t saved = dice;
	close_some_sites(2);
	for (uint32_t i = 0; i < line_count; i++)
		line_close(&lines[i]);
	close_some_sites(1);
	dice = saved;
	settle_calls(port);
	CloseHandle(port);
	for (int i = 0; i < API_COUNT; i++)
		netdirect_free(sites[i].buffer);
	REQUIRE(NdCleanup() == ND_SUCCESS);
}

/* librdmacm keeps what it opens the first time. */
static int count_usual_descriptors(void)
{
	const union address local = suite_address(AF_INET, true);
	struct site site = { .api = &api_v2, .address = local };

	REQUIRE(!NdStartup() && !site.api->open(&site));
	site_close(&site);
	REQUIRE(!NdCleanup());
	while (count_library_threads())
		nap();
	return count_descriptors();
}

void work(int number, uint64_t seed)
{
	const char *address = getenv("ND_TEST_ADDRESS");
	const int descriptors = count_usual_descriptors();
	size_t usual_heap = 0;
	/* setenv keeps every value that it has been given. */
	size_t settings_size = 0;

	on_verbs = address && *address;
	dice = seed;
	for (int round = 0; !board->is_over; round++) {
		const size_t before = heap_in_use();

		choose_settings(round);
		settings_size += heap_in_use() - before;
		play_round(number);
		for (const uint64_t until = now_ms() + PATIENCE_MS; !nothing_is_left(descriptors);
		     nap())
			REQUIRE(now_ms() < until);
		if (round <= WARM_ROUNDS)
			usual_heap = heap_in_use() - settings_size;
		REQUIRE(heap_in_use() - settings_size < usual_heap + HEAP_SLACK);
		board->heartbeats[number] = now_ms();
		count(ROUNDS);
	}
}
