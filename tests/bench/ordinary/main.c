/*
 * The benchmark's main contestant: two processes that use the library as ordinary programs do. It
 * shares no code with the tools, and sends nothing inline. It prints microseconds, as JSON.
 */
#include "bench/machine.h"
#include "peer.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WINDOW (QUEUE_DEPTH / 2)
#define BURST 32
#define BURSTS_PER_SAMPLE 64
#define POLLS_BEFORE_BLOCKING 1000

/* Nothing else ends a side that polls for a dead peer. */
#define PATIENCE_S 120

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The first tenth of the rounds warms up. */
static uint64_t rounds;
static uint64_t *samples;
static ND2_REQUEST_TYPE type;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int compare(const void *left, const void *right)
{
	const uint64_t *a = left;
	const uint64_t *b = right;

	return (*a > *b) - (*a < *b);
}

/* The clock may tick in steps of 10 ns, so the median is the mean of the middle tenth. */
static void report_samples(uint32_t legs)
{
	uint64_t *kept = samples + rounds / 10;
	const uint64_t count = rounds - rounds / 10;
	const uint64_t middle = count / 10 + 1;
	const double scale = 1e3 * legs;
	const uint64_t p99 = count * 99 / 100;
	const uint64_t p999 = count * 999 / 1000;
	uint64_t sum = 0;

	qsort(kept, count, sizeof(*kept), compare);
	for (uint64_t i = 0; i < middle; i++)
		sum += kept[(count - middle) / 2 + i];
	printf("{\"us\": %.4f, \"p99_us\": %.3f, \"p999_us\": %.3f}\n",
	       (double)sum / (double)middle / scale, (double)kept[p99] / scale,
	       (double)kept[p999] / scale);
}

/* It is called while a message is on its way, so that reading the clock delays nothing. */
static void note_round(const struct peer *peer, uint64_t round)
{
	static uint64_t previous;

	if (peer->is_client) {
		const uint64_t now = now_ns();

		samples[round] = now - previous;
		previous = now;
	}
}

static sem_t turn_to_post;

static void *post_when_told(void *peer)
{
	for (uint64_t round = 0; round < rounds; round++) {
		sem_wait(&turn_to_post);
		peer_post(peer, Nd2RequestTypeSend, round);
	}
	return NULL;
}

static void take_message(struct peer *peer, uint64_t round)
{
	peer_await_receives(peer, round + 1);
	check(!memcmp(peer->message, &round, sizeof(round)), "the message's number");
	if (!(peer->habits & LATE_RECEIVE))
		peer_receive(peer);
}

static void send_ping_pong(struct peer *peer)
{
	const bool has_poster = peer->is_client && (peer->habits & POSTING_THREAD);
	pthread_t poster = { 0 };

	if (has_poster)
		check(!sem_init(&turn_to_post, 0, 0) &&
			      !pthread_create(&poster, NULL, post_when_told, peer),
		      "starting a thread");
	for (uint64_t round = 0; round < rounds; round++) {
		if (!peer->is_client)
			take_message(peer, round);
		if (has_poster)
			sem_post(&turn_to_post);
		else
			peer_post(peer, Nd2RequestTypeSend, round);
		if ((peer->habits & LATE_RECEIVE) && (round || !peer->is_client))
			peer_receive(peer);
		note_round(peer, round);
		if (peer->habits & TWO_CQS)
			peer_await_sends(peer, round + 1);
		if (peer->is_client)
			take_message(peer, round);
	}
	peer_await_sends(peer, rounds);
	if (has_poster)
		pthread_join(poster, NULL);
	if (peer->is_client)
		report_samples(2);
}

static void await_write(const struct peer *peer, uint64_t round)
{
	while (__atomic_load_n(&peer->inbox.bytes[peer->size - 1], __ATOMIC_ACQUIRE) !=
	       (uint8_t)round)
		continue;
}

/* Each side takes its own result, and then spins on its memory. */
static void write_ping_pong(struct peer *peer)
{
	for (uint64_t round = 0; round < rounds; round++) {
		if (!peer->is_client)
			await_write(peer, round);
		peer_post(peer, Nd2RequestTypeWrite, round);
		note_round(peer, round);
		peer_await_sends(peer, round + 1);
		if (peer->is_client)
			await_write(peer, round);
	}
	if (peer->is_client)
		report_samples(2);
}

static void read_one_by_one(struct peer *peer)
{
	if (!peer->is_client) {
		peer_await_receives(peer, 1);
		return;
	}
	for (uint64_t round = 0; round < rounds; round++) {
		peer_post(peer, Nd2RequestTypeRead, round);
		note_round(peer, round);
		peer_await_sends(peer, round + 1);
	}
	peer_post(peer, Nd2RequestTypeSend, 0);
	peer_await_sends(peer, rounds + 1);
	report_samples(1);
}

static void drain(struct peer *peer, uint64_t count)
{
	for (uint64_t replaced = peer->receives; replaced < count;) {
		peer_await_receives(peer, replaced + 1);
		for (; replaced < peer->receives; replaced++)
			peer_receive(peer);
	}
}

static void post_up_to(struct peer *peer, uint64_t count)
{
	for (uint64_t posted = peer->sends; posted < count; posted++) {
		if (posted >= WINDOW)
			peer_await_sends(peer, posted - WINDOW + 1);
		peer_post(peer, type, 0);
	}
	peer_await_sends(peer, count);
}

/* The target of Reads and Writes waits for a last message. */
static void stream(struct peer *peer)
{
	const uint64_t warm_up = MAX(rounds / 10, WINDOW);

	if (!peer->is_client) {
		drain(peer, type == Nd2RequestTypeSend ? warm_up + rounds + 1 : 1);
		return;
	}
	post_up_to(peer, warm_up);

	const uint64_t started = now_ns();
	post_up_to(peer, warm_up + rounds);
	printf("{\"us\": %.6f}\n", (double)(now_ns() - started) / 1e3 / (double)rounds);
	peer_post(peer, Nd2RequestTypeSend, 0);
	peer_await_sends(peer, warm_up + rounds + 1);
}

/* This times a Send's result, when its receiver has polled and then blocks in a read. */
static void send_to_blocked_peer(struct peer *peer)
{
	for (uint64_t round = 0; round < rounds; round++) {
		if (peer->is_client) {
			peer_hear(peer);

			const uint64_t started = now_ns();
			peer_post(peer, Nd2RequestTypeSend, round);
			peer_await_sends(peer, round + 1);
			samples[round] = now_ns() - started;
			peer_tell(peer, 0);
			continue;
		}
		for (int i = 0; i < POLLS_BEFORE_BLOCKING; i++)
			peer_poll(peer, peer->receive_cq);
		peer_tell(peer, 0);
		peer_hear(peer);
		take_message(peer, round);
	}
	if (peer->is_client)
		report_samples(1);
}

/* This times the arrival of a burst's end, when its sender has been polling and now blocks. */
static void end_bursts(struct peer *peer)
{
	for (uint64_t round = 0; round < rounds; round++) {
		const uint64_t end = (round + 1) * BURSTS_PER_SAMPLE * BURST;

		if (!peer->is_client) {
			drain(peer, end);
			peer_tell(peer, now_ns());
			continue;
		}
		for (uint64_t posted = peer->sends; posted < end; posted++) {
			if (posted % BURST == 0)
				peer_await_sends(peer, posted);
			peer_post(peer, Nd2RequestTypeSend, 0);
		}

		const uint64_t posted_ns = now_ns();
		const uint64_t arrived_ns = peer_hear(peer);
		samples[round] = MAX(arrived_ns, posted_ns) - posted_ns;
		peer_await_sends(peer, end);
	}
	if (peer->is_client)
		report_samples(1);
}

static const struct work {
	const char *name;
	void (*run)(struct peer *peer);
	ND2_REQUEST_TYPE type;
} works[] = {
	{ "send-latency", send_ping_pong, Nd2RequestTypeSend },
	{ "write-latency", write_ping_pong, Nd2RequestTypeWrite },
	{ "read-latency", read_one_by_one, Nd2RequestTypeRead },
	{ "send-stream", stream, Nd2RequestTypeSend },
	{ "write-stream", stream, Nd2RequestTypeWrite },
	{ "read-stream", stream, Nd2RequestTypeRead },
	{ "blocked-peer", send_to_blocked_peer, Nd2RequestTypeSend },
	{ "burst-end", end_bursts, Nd2RequestTypeSend },
};

/* They are in the order of enum habit. */
static const char *const habit_names[] = { "many",  "late",    "two-cqs", "notify", "port",
					   "epoll", "threads", "fresh",	  "alloc",  "one-core" };

static const struct work *parse(int argc, char **argv, struct peer *peer)
{
	const struct work *work = works;

	check(argc >= 4, "usage: bench_ordinary WORK SIZE ROUNDS [HABIT...]");
	while (strcmp(work->name, argv[1]) != 0)
		check(++work < works + COUNT_OF(works), argv[1]);
	peer->size = (uint32_t)strtoul(argv[2], NULL, 10);
	rounds = strtoull(argv[3], NULL, 10);
	check(peer->size >= sizeof(uint64_t) && rounds >= 10, "at least 8 bytes and 10 rounds");
	for (int i = 4; i < argc; i++) {
		size_t habit = 0;

		while (strcmp(habit_names[habit], argv[i]) != 0)
			check(++habit < COUNT_OF(habit_names), argv[i]);
		peer->habits |= 1U << habit;
	}
	return work;
}

int main(int argc, char **argv)
{
	static struct peer peer;
	const struct work *work = parse(argc, argv, &peer);
	int ends[2];
	int status;

	check(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), "socketpair");

	const pid_t child = fork();
	check(child >= 0, "fork");
	peer.is_client = !child;
	peer.side_channel = ends[peer.is_client];
	close(ends[!peer.is_client]);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Yama would keep a child out of its parent. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	alarm(PATIENCE_S);
	pin_to(peer.is_client && !(peer.habits & ONE_CORE));

	type = work->type;
	if (work->run != stream) {
		samples = malloc(rounds * sizeof(*samples));
		memset(samples, 1, rounds * sizeof(*samples));
	}
	peer_open(&peer);
	work->run(&peer);
	peer_tell(&peer, 0);
	peer_hear(&peer);
	if (peer.is_client)
		return EXIT_SUCCESS;
	return waitpid(child, &status, 0) == child && !status ? EXIT_SUCCESS : EXIT_FAILURE;
}
