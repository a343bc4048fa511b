/* stress SECONDS [SEED]: runs the workers, kills and stops them, and notices a hang. */
#include "stress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HANG_MS (UINT64_C(3) * PATIENCE_MS)

struct board *board;

static pid_t workers[WORKERS];
static uint64_t dice;

static void start_worker(int number)
{
	const uint64_t seed = random_below(&dice, UINT32_MAX);

	board->heartbeats[number] = now_ms();
	workers[number] = fork();
	REQUIRE(workers[number] >= 0);
	if (workers[number])
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	work(number, seed);
	exit(EXIT_SUCCESS);
}

/* Returns whether it has ended, which it may do only at the end, and only well. */
static bool check_worker(int number)
{
	int status;

	if (waitpid(workers[number], &status, WNOHANG)) {
		if (WIFSIGNALED(status))
			fprintf(stderr, "process %d: %s\n", workers[number],
				strsignal(WTERMSIG(status)));
		REQUIRE(board->is_over && !status);
		return true;
	}
	REQUIRE(board->heartbeats[number] + HANG_MS > now_ms());
	return false;
}

/* The first is never killed, so that a slow leak has time to show. */
static void disturb(uint32_t pace_ms)
{
	const int victim = (int)random_below(&dice, WORKERS);
	int status;

	sleep_ms(random_below(&dice, pace_ms));
	if (victim && random_below(&dice, 2)) {
		kill(workers[victim], SIGKILL);
		REQUIRE(waitpid(workers[victim], &status, 0) > 0 && status == SIGKILL);
		start_worker(victim);
		count(KILLS);
	} else {
		kill(workers[victim], SIGSTOP);
		sleep_ms(random_below(&dice, 300));
		kill(workers[victim], SIGCONT);
		count(STOPS);
	}
}

static void report(void)
{
	static const char *const names[FIGURES] = {
		"rounds", "steps", "OVERLAPPEDs", "connections", "results", "messages",
		"Reads",  "frees", "protects",	  "forks",	 "kills",   "stops",
	};

	for (int i = 0; i < FIGURES; i++)
		printf("%" PRIu64 " %s%s", board->figures[i], names[i],
		       i + 1 < FIGURES ? ", " : "\n");
	fflush(stdout);
	/* Or the run has checked nothing. */
	REQUIRE(board->figures[CONNECTIONS] && board->figures[MESSAGES] && board->figures[READS]);
}

int main(int argc, char **argv)
{
	const uint64_t seconds = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
	const char *address = getenv("ND_TEST_ADDRESS");
	const bool on_verbs = address && *address;

	if (!seconds || argc > 3) {
		fputs("usage: stress SECONDS [SEED]\n", stderr);
		return 2;
	}
	dice = argc > 2 ? strtoull(argv[2], NULL, 10) : (uint64_t)time(NULL);
	printf("stress %" PRIu64 " %" PRIu64 "\n", seconds, dice);
	fflush(stdout);
	/* Workers dial ports that are no longer theirs. */
	if (!on_verbs && !isolate_network()) {
		puts("SKIPPED: this user cannot make a network namespace");
		return getenv("CI") ? EXIT_FAILURE : 77;
	}
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	REQUIRE(board != MAP_FAILED);

	for (int i = 0; i < WORKERS; i++)
		start_worker(i);
	for (const uint64_t until = now_ms() + 1000 * seconds; now_ms() < until;) {
		disturb(on_verbs ? 8000 : 1200);
		for (int i = 0; i < WORKERS; i++)
			check_worker(i);
	}
	board->is_over = true;
	for (int i = 0; i < WORKERS; i++) {
		while (!check_worker(i))
			nap();
	}
	report();
	return EXIT_SUCCESS;
}
