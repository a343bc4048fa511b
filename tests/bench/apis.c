/* The measurements that compare the three APIs. Each prints one JSON value. */
#include "api.h"
#include "machine.h"
#include "pair.h"

#include <glob.h>
#include <malloc.h>

#define WARM_UP 1000
#define TRIPS 100000
#define FAILED_CONNECTS 10000

static const struct api *api;

static union address start(void)
{
	static uint64_t buffer;

	setenv("ND_TRANSPORT", "shm", true);
	tool_check(NdStartup(), "start");

	const union address local = address_parse("127.0.0.1", 0);
	api->open(&local, &buffer);
	/* The loop posts each replacement before it has seen the receive finish. */
	for (int i = 0; i < DEPTH - 1; i++)
		api->receive();
	return local;
}

/* It reports the time one way. */
static void lead(void)
{
	start();

	const union address server = pair_hear();
	tool_check(api->connect(&server), "connect");
	api->play(true, WARM_UP);

	const uint64_t started = tool_now_ns();
	api->play(true, TRIPS);
	pair_report(started, UINT64_C(2) * TRIPS);
}

static void serve(void)
{
	union address local = start();

	api->listen(&local);
	pair_tell(&local);
	api->accept();
	api->play(false, WARM_UP + TRIPS);
}

struct holdings {
	long descriptors;
	long resident_kib;
	long heap_bytes;
};

static struct holdings fail_to_connect(const union address *to, int count)
{
	struct holdings holdings;
	glob_t descriptors;

	for (int i = 0; i < count; i++) {
		const HRESULT status = api->connect(to);

		if (status != ND_CONNECTION_REFUSED)
			tool_fail(status, "a Connect was not refused");
	}
	if (glob("/proc/self/fd/*", 0, NULL, &descriptors))
		tool_fail(ND_UNSUCCESSFUL, "cannot list the descriptors");
	holdings.descriptors = (long)descriptors.gl_pathc;
	globfree(&descriptors);
	holdings.resident_kib = resident_kib();
	holdings.heap_bytes = (long)mallinfo2().uordblks;
	return holdings;
}

static int measure_retries(void)
{
	tool_start("bench_apis");

	union address nobody = start();

	/* shm has ports of its own, and picks none this low. */
	nobody.v4.sin_port = htons(9);
	/* Counting takes memory too, the first time. */
	fail_to_connect(&nobody, 0);

	const struct holdings before = fail_to_connect(&nobody, WARM_UP);
	const struct holdings after = fail_to_connect(&nobody, FAILED_CONNECTS);
	printf("{\"api\": \"%s\", \"connects\": %d, \"descriptors\": %ld, \"resident_kib\": %ld, "
	       "\"heap_bytes\": %ld}\n",
	       api->name, FAILED_CONNECTS, after.descriptors - before.descriptors,
	       after.resident_kib - before.resident_kib, after.heap_bytes - before.heap_bytes);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const struct api *const apis[] = { &api_v2, &api_v1, &api_winverbs, NULL };

	for (size_t i = 0; argc == 3 && (api = apis[i]); i++) {
		if (!strcmp(argv[2], api->name) && !strcmp(argv[1], "latency"))
			return pair_run(serve, lead);
		if (!strcmp(argv[2], api->name) && !strcmp(argv[1], "retries"))
			return measure_retries();
	}
	fputs("usage: bench_apis latency|retries v2|v1|WinVerbs\n", stderr);
	return EXIT_USAGE;
}
