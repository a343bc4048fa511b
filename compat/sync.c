#include "compat/sync.h"

#include <sys/queue.h>
#include <time.h>

struct sleeper {
	TAILQ_ENTRY(sleeper) entry;
	const void *key;
	bool (*claim)(void *context);
	void *context;
	pthread_cond_t wakeup;
	bool woken;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, sleeper) sleepers = TAILQ_HEAD_INITIALIZER(sleepers);
static uint32_t fork_depth;

static void before_fork(void)
{
	pthread_mutex_lock(&mutex);
}

static void in_child(void)
{
	TAILQ_INIT(&sleepers);
	fork_depth++;
	sync_unlock();
}

static void install(void)
{
	pthread_atfork(before_fork, sync_unlock, in_child);
}

void sync_install_fork_handlers(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
}

uint32_t sync_fork_depth(void)
{
	sync_install_fork_handlers();
	return fork_depth;
}

void sync_lock(void)
{
	sync_install_fork_handlers();
	pthread_mutex_lock(&mutex);
}

void sync_unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

uint64_t sync_deadline(DWORD milliseconds)
{
	if (milliseconds == INFINITE)
		return SYNC_FOREVER;
	return milliseconds ? monotonic_ns() + milliseconds * NS_PER_MS : 0;
}

static bool sleep_until_woken(const void *key, bool (*claim)(void *), void *context,
			      uint64_t deadline)
{
	if (!deadline)
		return false;

	const struct timespec until = timespec_from_ns(deadline);
	struct sleeper self = {
		.key = key, .claim = claim, .context = context, .wakeup = PTHREAD_COND_INITIALIZER
	};
	int error = 0;

	TAILQ_INSERT_TAIL(&sleepers, &self, entry);
	while (!self.woken && !error) {
		if (deadline == SYNC_FOREVER)
			error = pthread_cond_wait(&self.wakeup, &mutex);
		else
			error = pthread_cond_clockwait(&self.wakeup, &mutex, CLOCK_MONOTONIC,
						       &until);
	}
	TAILQ_REMOVE(&sleepers, &self, entry);
	pthread_cond_destroy(&self.wakeup);
	/* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): it has left the list */
	return self.woken;
}

bool sync_sleep(const void *key, uint64_t deadline)
{
	return sleep_until_woken(key, NULL, NULL, deadline);
}

bool sync_sleep_to_claim(bool (*claim)(void *context), void *context, uint64_t deadline)
{
	return claim(context) || sleep_until_woken(NULL, claim, context, deadline);
}

static void wake(struct sleeper *sleeper)
{
	sleeper->woken = true;
	pthread_cond_signal(&sleeper->wakeup);
}

void sync_wake_claimants(void)
{
	struct sleeper *sleeper;

	TAILQ_FOREACH(sleeper, &sleepers, entry) {
		if (sleeper->claim && !sleeper->woken && sleeper->claim(sleeper->context))
			wake(sleeper);
	}
}

uint32_t sync_wake(const void *key, uint32_t limit)
{
	struct sleeper *sleeper;
	uint32_t count = 0;

	TAILQ_FOREACH(sleeper, &sleepers, entry) {
		if (sleeper->key != key || sleeper->woken)
			continue;
		wake(sleeper);
		if (++count == limit)
			break;
	}
	return count;
}
