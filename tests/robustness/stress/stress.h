/* Random calls in all three APIs, from several threads of several processes. */
#ifndef TESTS_STRESS_STRESS_H
#define TESTS_STRESS_STRESS_H

#include "support/api.h"

#include <pthread.h>
#include <stdatomic.h>

#define WORKERS 3
#define DEPTH 8

/* One more than a queue takes, so that it is sometimes asked for too much. */
#define SLOTS (DEPTH + 1)

/* Enough of shm's fragments for both ends to share the copy of one Write. */
#define SLOT_SIZE 170000

/* The slots of both queues, and what the peer may read and write. */
#define LINE_SIZE ((size_t)(2 * SLOTS + 1) * SLOT_SIZE)

enum figure {
	ROUNDS,
	CALLS,
	OVERLAPPEDS,
	CONNECTIONS,
	RESULTS,
	MESSAGES,
	READS,
	FREES,
	PROTECTS,
	FORKS,
	KILLS,
	STOPS,
	FIGURES
};

/* What all processes share. */
struct board {
	atomic_bool is_over;
	_Atomic uint16_t ports[WORKERS * API_COUNT];
	_Atomic uint64_t heartbeats[WORKERS];
	_Atomic uint64_t figures[FIGURES];
};

extern struct board *board;

/* Relaxed, so that counting hides no race from the sanitizer. */
static inline void count(enum figure figure)
{
	atomic_fetch_add_explicit(&board->figures[figure], 1, memory_order_relaxed);
}

struct slot {
	struct request request;
	uint32_t number;
	uint32_t seed; /* that a Read must find */
};

struct queue {
	pthread_mutex_t mutex; /* over posting */
	uint32_t posted;
	atomic_uint completed;
	struct slot slots[SLOTS];
};

/* What is likely to succeed next. Calls that are not are made all the same. */
enum phase {
	FRESH,
	WAITING,
	HOLDS_REQUEST,
	HOLDS_REPLY,
	CONNECTED,
	DONE
};

/* The place of one end after another. Any thread may use it. */
struct line {
	pthread_rwlock_t lock; /* for writing only while objects are made or released */
	struct end end;
	IUnknown *listener;
	uint8_t *memory;
	uint32_t generation;
	_Atomic(enum phase) phase;
	atomic_uint idle_visits;
	atomic_bool was_connected;

	struct queue receives;
	struct queue sends;
	/* Under the sends' mutex */
	uint32_t messages_sent;
	struct remote own;
	uint32_t written_size;
	uint32_t written_seed;
	atomic_uint reads_out;

	pthread_mutex_t poll_mutex;
	uint32_t messages_received;
	_Atomic uint64_t peer_address;
	atomic_uint peer_key;
};

/* Of this thread's own sequence. */
uint32_t roll(uint32_t bound);

static inline bool one_in(uint32_t chances)
{
	return !roll(chances);
}

void expect_sane(HRESULT status);

/* worker.c: returns when the board says so. */
void work(int number, uint64_t seed);

/* The child releases an object of its parent's, and exits. */
void fork_and_wait(void);

/* memory.c */
void disturb_registered_memory(void);

/* line.c */
void line_init(struct line *line, struct site *site, IUnknown *listener, uint8_t *memory);
void line_visit(struct line *line);
void line_close(struct line *line);

/* Takes one packet from the port, if one comes in time. */
bool take_packet(HANDLE port, DWORD milliseconds);

/* Takes the packets of all calls so far, and makes sure that there is no other. */
void settle_calls(HANDLE port);

/* traffic.c, with the line locked. */
void traffic_reset(struct line *line);
bool post_receive(struct line *line);
void post_request(struct line *line, ND2_REQUEST_TYPE type);
void take_results(struct line *line);
void drain(struct line *line);

#endif
