/* The thread that finishes closing tcp sockets, and the wait for them at exit. */
#include "wv/soft/tcp/linger.h"

#include "compat/util/clock.h"
#include "compat/util/thread.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/progress.h"
#include "wv/soft/tcp/socket.h"

#include <stdlib.h>
#include <time.h>

#define FIRST_PAUSE_MS 1
#define LONGEST_PAUSE_MS 32

struct tcp_linger {
	LIST_ENTRY(tcp_linger) entry;
	int socket;
	const atomic_bool *owes_answer; /* valid while its connection is open */
	uint64_t patience_ns;
	uint64_t deadline; /* 0 while its connection is open */
	struct tcp_buffer unsent;
};

/*
 * The lists and has_thread change under both the control lock and this mutex. `exit` takes only the
 * mutex: a signal handler may call it on a thread that the holder of the control lock is waiting
 * for.
 */
static struct mutex mutex = MUTEX_INITIALIZER(RANK_LINGER);
static LIST_HEAD(, tcp_linger) open_ones;
static LIST_HEAD(, tcp_linger) closing;
static bool has_thread;

static void forget_in_child(void)
{
	mutex_init(&mutex, RANK_LINGER);
	LIST_INIT(&open_ones);
	LIST_INIT(&closing);
	has_thread = false;
}

__attribute__((constructor(FORK_PRIORITY_LEAF))) static void install_fork_handler(void)
{
	pthread_atfork(NULL, NULL, forget_in_child);
}

static void pause_longer(uint32_t *milliseconds)
{
	const struct timespec pause = timespec_from_ns(*milliseconds * NS_PER_MS);

	nanosleep(&pause, NULL);
	*milliseconds = MIN(2 * *milliseconds, LONGEST_PAUSE_MS);
}

static bool owes_data(const struct tcp_linger *linger)
{
	return tcp_buffer_size(&linger->unsent) ? !tcp_socket_is_dead(linger->socket)
						: tcp_socket_owes_data(linger->socket);
}

static void finish_close(struct tcp_linger *linger)
{
	LIST_REMOVE(linger, entry);
	tcp_buffer_close(&linger->unsent);
	wv_fd_close(linger->socket);
	free(linger);
}

/*
 * Sends what it can, and closes the socket once it owes no data or its deadline has passed. Returns
 * whether it is still open. Input is discarded, since unread input would make the close a reset.
 */
static bool advance_close(struct tcp_linger *linger)
{
	struct tcp_buffer *unsent = &linger->unsent;

	if (tcp_buffer_size(unsent)) {
		const ssize_t sent = send(linger->socket, unsent->bytes + unsent->start,
					  tcp_buffer_size(unsent), MSG_NOSIGNAL);

		unsent->start += (uint32_t)MAX(sent, 0);
	}
	tcp_socket_discard_input(linger->socket);
	if (owes_data(linger) && monotonic_ns() < linger->deadline) {
		if (!tcp_buffer_size(unsent))
			shutdown(linger->socket, SHUT_WR);
		return true;
	}
	finish_close(linger);
	return false;
}

static bool advance_all_closes(void)
{
	struct tcp_linger *next;

	wv_control_lock();
	mutex_lock(&mutex);
	for (struct tcp_linger *it = LIST_FIRST(&closing); it; it = next) {
		next = LIST_NEXT(it, entry);
		advance_close(it);
	}

	const bool goes_on = !LIST_EMPTY(&closing);
	has_thread = goes_on;
	mutex_unlock(&mutex);
	wv_control_unlock();
	return goes_on;
}

/* Lingering needs its own thread, since the progress thread ends with the last adapter. */
static void *run_linger_thread(void *unused)
{
	uint32_t pause_ms = FIRST_PAUSE_MS;

	do
		pause_longer(&pause_ms);
	while (advance_all_closes());
	return unused;
}

struct tcp_linger *tcp_linger_create(int socket, const atomic_bool *owes_answer)
{
	struct tcp_linger *linger = calloc(1, sizeof(*linger));

	assert_control_held();
	if (!linger)
		return NULL;
	linger->socket = socket;
	linger->owes_answer = owes_answer;
	linger->patience_ns = wv_settings.disconnect_timeout_ms * NS_PER_MS;
	mutex_lock(&mutex);
	LIST_INSERT_HEAD(&open_ones, linger, entry);
	mutex_unlock(&mutex);
	return linger;
}

void tcp_linger_close(struct tcp_linger *linger, struct tcp_buffer *unsent)
{
	assert_control_held();
	mutex_lock(&mutex);
	LIST_REMOVE(linger, entry);
	LIST_INSERT_HEAD(&closing, linger, entry);
	linger->deadline = monotonic_ns() + wv_settings.disconnect_timeout_ms * NS_PER_MS;
	linger->unsent = *unsent;
	*unsent = (struct tcp_buffer){ 0 };
	if (advance_close(linger) && !has_thread) {
		has_thread = thread_start(NULL, "nd-linger", run_linger_thread, NULL);
		if (!has_thread)
			finish_close(linger);
	}
	mutex_unlock(&mutex);
}

static bool holds_up_exit(uint64_t started)
{
	const uint64_t now = monotonic_ns();
	const struct tcp_linger *it;
	bool holds = false;

	if (!mutex_lock_at_exit(&mutex))
		return false;
	LIST_FOREACH(it, &open_ones, entry)
		holds = holds ||
			(now < started + it->patience_ns && (*it->owes_answer || owes_data(it)));
	LIST_FOREACH(it, &closing, entry)
		holds = holds || (now < it->deadline && owes_data(it));
	mutex_unlock(&mutex);
	return holds;
}

/* The other threads still run during this wait, and go on reading the sockets. */
__attribute__((destructor)) static void wait_at_exit(void)
{
	const uint64_t started = monotonic_ns();
	uint32_t pause_ms = FIRST_PAUSE_MS;

	while (holds_up_exit(started))
		pause_longer(&pause_ms);
}
