/* The measurements that compare the three APIs. Each prints one JSON value. */
#include "face.h"
#include "machine.h"

#include <glob.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WARM_UP 1000
#define TRIPS 100000
#define FAILED_CONNECTS 10000

/* Nothing else ends a side that polls for a dead peer. */
#define PATIENCE_S 120

static union address start(const struct face *face)
{
	static uint64_t buffer;

	tool_start("bench_apis");
	alarm(PATIENCE_S);
	setenv("ND_TRANSPORT", "shm", true);
	tool_check(NdStartup(), "start");

	const union address local = address_parse("127.0.0.1", 0);
	face->open(&local, &buffer);
	/* The loop posts each replacement before it has seen the receive finish. */
	for (int i = 0; i < DEPTH - 1; i++)
		face->receive();
	return local;
}

static void lead(const struct face *face, int from_server)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin_to(1);

	union address server = start(face);
	if (read(from_server, &server, sizeof(server)) != sizeof(server))
		tool_fail(ND_CONNECTION_REFUSED, "the server did not start");
	tool_check(face->connect(&server), "connect");
	face->play(true, WARM_UP);

	const uint64_t started = tool_now_ns();
	face->play(true, TRIPS);
	printf("%.6f\n", (double)(tool_now_ns() - started) / 1e3 / (2 * TRIPS));
}

/* One way, in microseconds, between two processes. */
static int measure_latency(const struct face *face)
{
	int ends[2];
	int status;
	const pid_t leader = pipe(ends) ? -1 : fork();

	if (leader < 0) {
		perror("bench_apis");
		return EXIT_FAILURE;
	}
	if (!leader) {
		lead(face, ends[0]);
		return EXIT_SUCCESS;
	}
	pin_to(0);

	union address local = start(face);
	face->listen(&local);
	if (write(ends[1], &local, sizeof(local)) != sizeof(local))
		tool_fail(ND_UNSUCCESSFUL, "cannot pass the port on");
	face->accept();
	face->play(false, WARM_UP + TRIPS);
	return waitpid(leader, &status, 0) == leader && !status ? EXIT_SUCCESS : EXIT_FAILURE;
}

struct holdings {
	long descriptors;
	long resident_kib;
	long heap_bytes;
};

static struct holdings fail_to_connect(const struct face *face, const union address *to, int count)
{
	struct holdings holdings;
	glob_t descriptors;

	for (int i = 0; i < count; i++) {
		const HRESULT status = face->connect(to);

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

static int measure_retries(const struct face *face)
{
	union address nobody = start(face);

	/* shm has ports of its own, and picks none this low. */
	nobody.v4.sin_port = htons(9);
	/* Counting takes memory too, the first time. */
	fail_to_connect(face, &nobody, 0);

	const struct holdings before = fail_to_connect(face, &nobody, WARM_UP);
	const struct holdings after = fail_to_connect(face, &nobody, FAILED_CONNECTS);
	printf("{\"api\": \"%s\", \"connects\": %d, \"descriptors\": %ld, \"resident_kib\": %ld, "
	       "\"heap_bytes\": %ld}\n",
	       face->name, FAILED_CONNECTS, after.descriptors - before.descriptors,
	       after.resident_kib - before.resident_kib, after.heap_bytes - before.heap_bytes);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const struct face *const faces[] = { &face_v2, &face_v1, &face_winverbs, NULL };

	for (const struct face *const *face = faces; argc == 3 && *face; face++) {
		if (!strcmp(argv[2], (*face)->name) && !strcmp(argv[1], "latency"))
			return measure_latency(*face);
		if (!strcmp(argv[2], (*face)->name) && !strcmp(argv[1], "retries"))
			return measure_retries(*face);
	}
	fputs("usage: bench_apis latency|retries v2|v1|WinVerbs\n", stderr);
	return EXIT_USAGE;
}
