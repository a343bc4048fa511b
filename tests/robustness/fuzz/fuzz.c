#include "fuzz.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FIXED_ADDRESS ((void *)UINT64_C(0x200000000000))

static int seed_file = -1;

void take_bytes(struct input *input, void *out, size_t size)
{
	const size_t taken = MIN(size, input->size);

	memset(mempcpy(out, input->bytes, taken), 0, size - taken);
	input->bytes += taken;
	input->size -= taken;
}

uint8_t take_byte(struct input *input)
{
	uint8_t byte;

	take_bytes(input, &byte, 1);
	return byte;
}

void seed_begin(uint8_t choice)
{
	static int count;
	const char *folder = getenv("FUZZ_SEEDS");
	char path[PATH_MAX];

	if (!folder)
		return;
	if (seed_file >= 0)
		close(seed_file);
	snprintf(path, sizeof(path), "%s/seed-%d", folder, ++count);
	seed_file = creat(path, 0666);
	REQUIRE(seed_file >= 0);
	seed_add(&choice, 1);
}

void seed_add(const void *bytes, size_t size)
{
	REQUIRE(seed_file < 0 || write(seed_file, bytes, size) == (ssize_t)size);
}

uint8_t *map_guarded(size_t size)
{
	void *memory = mmap(FIXED_ADDRESS, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	REQUIRE(memory == FIXED_ADDRESS);
	return memory;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	/* Millions of connections would use up the ports. */
	if (isolate_network()) {
		FILE *limit = fopen("/proc/sys/net/ipv4/tcp_max_tw_buckets", "w");

		REQUIRE(limit && fputs("0", limit) >= 0 && !fclose(limit));
	}
	/* So that a short wait is short. */
	prctl(PR_SET_TIMERSLACK, 5000);
	/* The log's lines are made of a peer's bytes too. */
	setenv("ND_LOG", "debug", false);
	setenv("ND_LOG_FILE", "/dev/null", false);
	prepare();
	return 0;
}

/* libFuzzer's alarm must not make the target's own system calls fail. */
static void restart_after_alarms(void)
{
	struct sigaction action;

	sigaction(SIGALRM, NULL, &action);
	action.sa_flags |= SA_RESTART;
	sigaction(SIGALRM, &action, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	restart_after_alarms();
	try_input((struct input){ data, size });
	return 0;
}
