/* What plain C gets from the machine, with no contract to keep. Prints microseconds per message. */
#include "pair.h"

#include <netinet/tcp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#define SLOTS 256
#define MAX_SIZE (1 << 20)
#define PIECE_SIZE (32 << 10)
#define RING_PIECES 16
#define MAX_BATCH 16

static size_t size;
static uint32_t count;
static uint8_t own[MAX_SIZE];
static int events[2];
static int stream;

static struct {
	struct {
		alignas(64) atomic_uint sequence;
		uint64_t data;
	} slots[2][SLOTS];
	alignas(128) atomic_uint consumed;
	pid_t processes[2];
	alignas(4096) uint8_t memory[MAX_SIZE];
} * shared;

static void check(bool is_fine)
{
	if (!is_fine) {
		perror("bench_limits");
		exit(EXIT_FAILURE);
	}
}

/* A side is 1 for the client. Turns count from 1. */

static void slot_put(int side, uint32_t turn)
{
	shared->slots[side][turn % SLOTS].data = turn;
	atomic_store_explicit(&shared->slots[side][turn % SLOTS].sequence, turn,
			      memory_order_release);
}

static void slot_take(int side, uint32_t turn)
{
	while (atomic_load_explicit(&shared->slots[!side][turn % SLOTS].sequence,
				    memory_order_acquire) != turn)
		continue;
	check(shared->slots[!side][turn % SLOTS].data == turn);
}

static void copy_put(int side, uint32_t turn)
{
	(void)side, (void)turn;
	memcpy(shared->memory, own, size);
	atomic_signal_fence(memory_order_seq_cst);
}

/* Two copies that overlap. Sizes are multiples of a piece. */
static void ring_put(int side, uint32_t turn)
{
	static uint32_t sent, consumed;

	(void)turn;
	for (size_t done = 0; done < size; done += PIECE_SIZE) {
		while (sent - consumed >= RING_PIECES)
			consumed = atomic_load_explicit(&shared->consumed, memory_order_acquire);
		memcpy(shared->memory + (size_t)(sent % RING_PIECES) * PIECE_SIZE, own + done,
		       PIECE_SIZE);
		slot_put(side, ++sent);
	}
}

static void ring_take(int side, uint32_t turn)
{
	static uint32_t consumed;

	(void)turn;
	for (size_t done = 0; done < size; done += PIECE_SIZE) {
		slot_take(side, consumed + 1);
		memcpy(own + done, shared->memory + (size_t)(consumed % RING_PIECES) * PIECE_SIZE,
		       PIECE_SIZE);
		atomic_store_explicit(&shared->consumed, ++consumed, memory_order_release);
	}
}

static void do_nothing(int side, uint32_t turn)
{
	(void)side, (void)turn;
}

static void kernel_put(int side, uint32_t turn)
{
	uint64_t value = turn;

	check(process_vm_writev(shared->processes[!side], &(struct iovec){ &value, 8 }, 1,
				&(struct iovec){ own, 8 }, 1, 0) == 8);
}

static void kernel_take(int side, uint32_t turn)
{
	(void)side;
	while (__atomic_load_n(&own[0], __ATOMIC_ACQUIRE) != (uint8_t)turn)
		continue;
}

/*
 * Each side copies its half of every message, several to a call, and neither waits for the other.
 */
static void kernel_halve(int side, uint32_t turn)
{
	const uint32_t batch = (uint32_t)(MAX_SIZE / size);
	struct iovec halves[MAX_BATCH];

	if (turn % batch)
		return;
	check(batch <= MAX_BATCH);
	for (uint32_t i = 0; i < batch; i++)
		halves[i] = (struct iovec){ own + (size_t)side * size / 2, size / 2 };
	check((side ? process_vm_writev : process_vm_readv)(shared->processes[!side], halves, batch,
							    halves, batch, 0) == MAX_SIZE / 2);
}

static void event_put(int side, uint32_t turn)
{
	check(!eventfd_write(events[side], turn));
}

static void event_take(int side, uint32_t turn)
{
	eventfd_t value;

	check(!eventfd_read(events[!side], &value) && value == turn);
}

static void tcp_put(int side, uint32_t turn)
{
	(void)side, (void)turn;
	check(send(stream, own, size, 0) == (ssize_t)size);
}

static void tcp_take(int side, uint32_t turn)
{
	(void)side, (void)turn;
	for (size_t got = 0; got < size;) {
		const ssize_t more = recv(stream, own + got, size - got, MSG_DONTWAIT);

		check(more);
		got += more > 0 ? (size_t)more : 0;
	}
}

static union address address;
static int port;

static void start_connect(void)
{
	stream = socket(AF_INET, SOCK_STREAM, 0);
	check(!connect(stream, &address.any, sizeof(address.v4)));
}

static void connect_put(int side, uint32_t turn)
{
	start_connect();
	tcp_put(side, turn);
	close(stream);
}

static void connect_take(int side, uint32_t turn)
{
	(void)side, (void)turn;
	stream = accept(port, NULL, NULL);
	check(recv(stream, own, size + 1, MSG_WAITALL) == (ssize_t)size);
	close(stream);
}

static const struct limit {
	const char *name;
	void (*put)(int side, uint32_t turn);
	void (*take)(int side, uint32_t turn);
	bool answers;
} limits[] = {
	{ "slot-latency", slot_put, slot_take, true },
	{ "copy", copy_put, do_nothing, false },
	{ "ring", ring_put, ring_take, false },
	{ "kernel-stream", kernel_halve, kernel_halve, false },
	{ "kernel-latency", kernel_put, kernel_take, true },
	{ "eventfd-latency", event_put, event_take, true },
	{ "tcp-latency", tcp_put, tcp_take, true },
	{ "tcp-stream", tcp_put, tcp_take, false },
	{ "tcp-connect", connect_put, connect_take, false },
}, *limit;

/* Inline, so that the slots' rows are not timing two calls. */
static inline __attribute__((always_inline)) void play_with(int side, struct limit way)
{
	for (uint32_t turn = 1; turn <= count; turn++) {
		if (!side)
			way.take(side, turn);
		if (side || way.answers)
			way.put(side, turn);
		if (side && way.answers)
			way.take(side, turn);
	}
}

static void play(int side)
{
	if (limit == &limits[0])
		play_with(side, limits[0]);
	else
		play_with(side, *limit);
}

static void prepare(int side)
{
	/* Yama would keep a child out of its parent. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	shared->processes[side] = getpid();
	memset(own + 1, 1, sizeof(own) - 1);
	if (side)
		memset(shared->memory, 1, MAX_SIZE);
	if (side)
		start_connect();
	else
		stream = accept(port, NULL, NULL);
	check(!setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
}

static void serve(void)
{
	prepare(0);
	pair_tell(&address);
	play(0);
	pair_tell(&address);
}

static void lead(void)
{
	prepare(1);
	pair_hear();

	const uint64_t started = tool_now_ns();
	play(1);
	pair_hear();
	pair_report(started, (uint64_t)count << limit->answers);
}

int main(int argc, char **argv)
{
	const struct limit *end = limits + sizeof(limits) / sizeof(*limits);
	socklen_t address_size = sizeof(address);

	for (limit = limits; argc == 4 && limit < end && strcmp(limit->name, argv[1]) != 0;)
		limit++;
	size = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
	if (limit == end || !size || size > MAX_SIZE) {
		fputs("usage: bench_limits NAME SIZE COUNT\n", stderr);
		return EXIT_USAGE;
	}
	count = (uint32_t)strtoul(argv[3], NULL, 10);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	events[0] = eventfd(0, 0);
	events[1] = eventfd(0, 0);
	address = address_parse("127.0.0.1", 0);
	port = socket(AF_INET, SOCK_STREAM, 0);
	check(shared != MAP_FAILED && !bind(port, &address.any, sizeof(address.v4)) &&
	      !listen(port, SOMAXCONN) && !getsockname(port, &address.any, &address_size));
	return pair_run(serve, lead);
}
