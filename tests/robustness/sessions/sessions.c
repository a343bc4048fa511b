/* Plans each run, starts its two processes, and compares what they recorded. */
#include "sessions.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define EXIT_SKIPPED 77

struct totals {
	uint64_t messages;
	uint64_t overruns;
	uint64_t cancelled_after_the_peer;
	uint64_t closes[SIDES][CLOSINGS];
};

static const char *const side_names[SIDES] = { "client", "server" };

const char *expected_transport(void)
{
	const char *chosen = getenv("ND_TRANSPORT");

	if (chosen && (!strcmp(chosen, "shm") || !strcmp(chosen, "tcp")))
		return chosen;
	return getenv("GUEST_DRIVER") ? "verbs" : "shm";
}

/*
 * The server listens on every listed address, so it must not see the host's own. The interfaces
 * get no link-local addresses, which would appear a second later, in the middle of a run.
 */
static bool make_network(void)
{
	if (!isolate_network())
		return false;
	/* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
	REQUIRE(!system("PATH=$PATH:/usr/sbin:/sbin; ip -batch - <<END\n"
			"link add v0 type veth peer name v1\n"
			"link set v0 addrgenmode none\n"
			"link set v1 addrgenmode none\n"
			"link set v0 up\n"
			"link set v1 up\n"
			"address add 10.77.0.1/24 dev v0\n"
			"address add 10.77.1.1/24 dev v1\n"
			"address add fd77::1/64 dev v0 nodad\n"
			"address add fd77:1::1/64 dev v1 nodad\n"
			"END\n"));
	return true;
}

/* Each run has every way for one side to close, and two sessions whose sides both try to. */
static void plan_closing(struct plan *plan, uint32_t way, uint64_t *dice)
{
	for (enum side side = CLIENT; side < SIDES; side++) {
		if (way >= 2 * SIDES)
			plan->closing[side] = random_below(dice, 2) ? BY_RELEASE : BY_DISCONNECT;
		else if (way % SIDES == side)
			plan->closing[side] = way / SIDES ? BY_RELEASE : BY_DISCONNECT;
		else
			plan->closing[side] = AFTER_THE_PEER;
	}
}

static void plan_run(struct run *run, uint32_t seed)
{
	static const uint32_t sizes[] = { 48, 1024, 16 * 1024, 256 * 1024 };
	uint64_t dice = seed;

	/* Neighbouring seeds would otherwise start with similar numbers. */
	dice ^= random_below(&dice, UINT32_MAX);
	*run = (struct run){ .seed = seed, .publishes_last = random_below(&dice, 2) };

	const uint32_t first_way = random_below(&dice, SESSIONS);
	for (uint32_t i = 0; i < SESSIONS; i++) {
		struct plan *plan = &run->plans[i];

		plan->seed = random_below(&dice, UINT32_MAX);
		plan->producer = random_below(&dice, 2) ? SERVER : CLIENT;
		plan->window = 1 + random_below(&dice, MAX_WINDOW);
		plan->largest_message = sizes[random_below(&dice, COUNT_OF(sizes))];
		plan->lifetime = random_below(&dice, 8) ? random_below(&dice, 40) : 0;
		plan->polls[CLIENT] = !random_below(&dice, 4);
		plan->polls[SERVER] = !random_below(&dice, 4);
		plan_closing(plan, (first_way + i) % SESSIONS, &dice);
	}
	/* One session outlives its first overrun, so that no run is without one. */
	run->plans[0].lifetime += FIRST_OVERRUN_WITHIN + MAX_WINDOW;
	/* An RDMA device cannot reach loopback. */
	run->plans[random_below(&dice, SESSIONS)].targets_loopback =
		strcmp(expected_transport(), "verbs") != 0;
}

static void describe_run(const struct run *run)
{
	static const char *const closings[CLOSINGS] = { "nothing", "Disconnect", "Release",
							"the peer" };

	for (int i = 0; i < SESSIONS; i++) {
		for (enum side side = CLIENT; side < SIDES; side++) {
			const struct plan *plan = &run->plans[i];
			const struct record *record = &run->records[i][side];

			fprintf(stderr,
				"session %d, %s, %s: closed by %s; posted, succeeded, cancelled: "
				"%u, %u, %u Sends and %u, %u, %u receives\n",
				i, side_names[side],
				plan->producer == side ? "producer" : "consumer",
				closings[record->closing], record->sends.posted,
				record->sends.succeeded, record->sends.cancelled,
				record->receives.posted, record->receives.succeeded,
				record->receives.cancelled);
		}
	}
	fprintf(stderr, "FAILED: for the same plan, run: sessions 1 %" PRIu32 "\n", run->seed);
}

static pid_t start_host(struct run *run, enum side side)
{
	const pid_t host = fork();

	REQUIRE(host >= 0);
	if (host)
		return host;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(PATIENCE_MS / 1000);
	run_host(run, side);
	exit(EXIT_SUCCESS);
}

/* If one process fails, the other is left to die with this one. */
static bool run_both_hosts(struct run *run)
{
	const pid_t server = start_host(run, SERVER);

	start_host(run, CLIENT);
	for (int i = 0; i < SIDES; i++) {
		int status;
		const char *name = side_names[wait(&status) == server ? SERVER : CLIENT];

		if (!status)
			continue;
		if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
			fprintf(stderr, "the %s hangs\n", name);
		else
			fprintf(stderr, "the %s ended with wait status %#x\n", name, status);
		return false;
	}
	return true;
}

/* Returns what is wrong with an end's Sends, in the light of its peer's record, or NULL. */
static const char *judge_sends(const struct record *own, const struct record *peer)
{
	if (own->sends.succeeded > peer->receives.succeeded)
		return "a Send succeeded, but was not received";
	if (own->sends.posted < peer->receives.succeeded)
		return "more was received than sent";
	if (own->closing == BY_DISCONNECT && peer->closing == AFTER_THE_PEER &&
	    own->sends.cancelled)
		return "Disconnect dropped a Send that was posted before it";
	return NULL;
}

static bool judge_run(const struct run *run, struct totals *totals)
{
	for (int i = 0; i < SESSIONS; i++) {
		for (enum side side = CLIENT; side < SIDES; side++) {
			const struct record *own = &run->records[i][side];
			const char *fault = judge_sends(own, &run->records[i][!side]);

			if (fault) {
				fprintf(stderr, "session %d, %s: %s\n", i, side_names[side], fault);
				return false;
			}
			totals->messages += own->receives.succeeded;
			totals->overruns += own->overruns;
			totals->closes[side][own->closing]++;
			if (own->closing == AFTER_THE_PEER)
				totals->cancelled_after_the_peer +=
					own->sends.cancelled + own->receives.cancelled;
		}
	}
	return true;
}

/* Runs that lacked one of the cases would pass without having checked it. */
static void report(const struct totals *totals, uint32_t runs)
{
	printf("%" PRIu32 " runs on %s: %" PRIu64 " messages, %" PRIu64 " overruns, %" PRIu64
	       " results cancelled after the peer's close\n",
	       runs, expected_transport(), totals->messages, totals->overruns,
	       totals->cancelled_after_the_peer);
	for (enum side side = CLIENT; side < SIDES; side++) {
		const uint64_t *closes = totals->closes[side];

		printf("the %s closed %" PRIu64 " times by Disconnect, %" PRIu64
		       " by Release and %" PRIu64 " after the peer\n",
		       side_names[side], closes[BY_DISCONNECT], closes[BY_RELEASE],
		       closes[AFTER_THE_PEER]);
		fflush(stdout);
		REQUIRE(closes[BY_DISCONNECT] >= runs && closes[BY_RELEASE] >= runs);
	}
	REQUIRE(totals->overruns >= runs);
	/* A single run may by chance have had nothing outstanding at any close. */
	REQUIRE(totals->cancelled_after_the_peer >= runs / 2);
}

static bool parse_number(const char *text, uint32_t *number)
{
	char *end;
	const unsigned long long value = strtoull(text, &end, 10);

	*number = (uint32_t)value;
	return end != text && !*end && value <= UINT32_MAX;
}

int main(int argc, char **argv)
{
	uint32_t seed = (uint32_t)time(NULL);
	struct totals totals = { 0 };
	uint32_t runs;

	if (argc < 2 || argc > 3 || !parse_number(argv[1], &runs) || !runs ||
	    (argc == 3 && !parse_number(argv[2], &seed))) {
		fputs("usage: sessions RUNS [SEED]\n", stderr);
		return EXIT_USAGE;
	}
	printf("sessions %" PRIu32 " %" PRIu32 "\n", runs, seed);
	fflush(stdout);
	if (strcmp(expected_transport(), "verbs") != 0 && !make_network()) {
		puts("SKIPPED: this user cannot make a network namespace");
		return getenv("CI") ? EXIT_FAILURE : EXIT_SKIPPED;
	}

	struct run *run =
		mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(run != MAP_FAILED);
	for (uint32_t i = 0; i < runs; i++) {
		plan_run(run, seed + i);
		if (!run_both_hosts(run) || !judge_run(run, &totals)) {
			describe_run(run);
			return EXIT_FAILURE;
		}
	}
	report(&totals, runs);
	return EXIT_SUCCESS;
}
