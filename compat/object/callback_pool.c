/* Runs completion routines on a pool of threads that grows on demand, up to MAX_THREADS. */
#include "compat/object/callback_pool.h"

#include "compat/util/thread.h"

#include <stdlib.h>

#define MAX_THREADS 64

static struct {
	struct packet_queue packets;
	uint32_t users;
	uint32_t threads;
	uint32_t busy_threads;
	uint32_t fork_depth;
} pool = { .packets = STAILQ_HEAD_INITIALIZER(pool.packets) };

static bool add_thread(void);

static void run_callback(struct packet *packet)
{
	/* A routine may wait for a later one, so keep one thread free, up to the limit. */
	if (++pool.busy_threads == pool.threads && pool.threads < MAX_THREADS)
		add_thread();
	sync_unlock();
	packet->routine((DWORD)packet->status, packet->bytes, packet->overlapped);
	free(packet);
	sync_lock();
	pool.busy_threads--;
}

static void *serve_callbacks(void *unused)
{
	(void)unused;
	sync_lock();
	for (;;) {
		struct packet *packet = packet_queue_pop(&pool.packets);

		if (packet)
			run_callback(packet);
		else if (pool.users)
			sync_sleep(&pool, SYNC_FOREVER);
		else
			break;
	}
	pool.threads--;
	sync_unlock();
	return NULL;
}

static bool add_thread(void)
{
	if (!thread_start(NULL, "nd-callback", serve_callbacks, NULL))
		return false;
	pool.threads++;
	return true;
}

/* A forked child has none of the threads, and must not repeat the parent's callbacks. */
static void notice_fork(void)
{
	if (pool.fork_depth == sync_fork_depth())
		return;
	pool.fork_depth = sync_fork_depth();
	pool.threads = 0;
	pool.busy_threads = 0;
	packet_queue_clear(&pool.packets);
}

bool callback_pool_join(void)
{
	assert_sync_held();
	notice_fork();
	if (pool.threads == pool.busy_threads && pool.threads < MAX_THREADS && !add_thread())
		return false;
	pool.users++;
	return true;
}

void callback_pool_leave(void)
{
	assert_sync_held();
	if (!--pool.users)
		sync_wake(&pool, UINT32_MAX);
}

void callback_pool_enqueue(struct packet *packet)
{
	assert_sync_held();
	/*
	 * A forked child's objects may use an overlapped file that its parent bound to a routine.
	 */
	notice_fork();
	if (!pool.threads)
		add_thread();
	STAILQ_INSERT_TAIL(&pool.packets, packet, entry);
	sync_wake(&pool, 1);
}
