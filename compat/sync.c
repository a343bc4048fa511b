#include "compat/sync.h"

#include "compat/key_queue.h"
#include "compat/sync_lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct sleeper {
	bool (*claim)(void *context); /* may be NULL */
	void *context;
	/*
	 * A futex, and not a private one: recent kernels hash a process's private futexes into as
	 * few as 16 buckets, so that each wake-up would walk past a sixteenth of all its sleepers.
	 */
	atomic_uint is_asleep;
	atomic_bool woken;
};

/* A sleeper's place in the queue of one of its keys. */
struct place {
	struct key_queue_entry entry;
	struct sleeper *sleeper;
};

static struct key_queues places;
static _Thread_local struct sync_bell *own_bell;
static _Thread_local sync_chore *own_chore;
static atomic_bool lacks_bells;

/* A thread that is woken under a lock takes the processor, only to wait for that lock. */
static _Thread_local struct {
	atomic_uint *words[8];
	uint32_t count;
	bool are_held;
} wakes;

/* A sleeper may have left by now. Whatever else waits at that address takes it as spurious. */
static void send_wakes(void)
{
	while (wakes.count)
		syscall(SYS_futex, wakes.words[--wakes.count], FUTEX_WAKE, 1, NULL, NULL, 0);
}

void sync_hold_wakes(bool hold)
{
	wakes.are_held = hold;
	if (!hold)
		send_wakes();
}

void sync_forget_sleepers(void)
{
	key_queues_forget(&places);
	own_bell = NULL;
}

void sync_unlock(void)
{
	sync_lock_release();
	if (!wakes.are_held)
		send_wakes();
}

uint64_t sync_deadline(DWORD milliseconds)
{
	if (milliseconds == INFINITE)
		return SYNC_FOREVER;
	return milliseconds ? monotonic_ns() + milliseconds * NS_PER_MS : 0;
}

void sync_set_chore(sync_chore *chore)
{
	own_chore = chore;
}

void sync_set_bell(struct sync_bell *bell)
{
	own_bell = lacks_bells ? NULL : bell;
}

void sync_ring_bell(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* It takes Linux 5.16. The thread's own word stays out of the other process's reach. */
static long wait_with_bell(atomic_uint *own, atomic_uint *bell, const struct timespec *until)
{
#ifdef SYS_futex_waitv
	const struct futex_waitv words[] = {
		{ .val = true, .uaddr = (uintptr_t)own, .flags = FUTEX_32 },
		{ .val = SYNC_BELL_LISTENING, .uaddr = (uintptr_t)bell, .flags = FUTEX_32 },
	};
	const long result =
		syscall(SYS_futex_waitv, words, ARRAY_SIZE(words), 0, until, CLOCK_MONOTONIC);

	if (result >= 0 || (errno != ENOSYS && errno != EPERM))
		return result;
#endif
	(void)own, (void)bell, (void)until;
	lacks_bells = true;
	own_bell = NULL;
	return 0;
}

/* With no lock held. It may end early. Returns false once the deadline has passed. */
static bool sleep_once(struct sleeper *self, uint64_t deadline)
{
	const struct timespec time = timespec_from_ns(deadline);
	const struct timespec *until = deadline == SYNC_FOREVER ? NULL : &time;
	struct sync_bell *bell = own_bell;
	atomic_uint *word = bell ? bell->listen(bell) : NULL;
	const int earlier_error = errno;

	assert_no_lock_held();
	own_bell = word ? bell : NULL;

	const long result = word ? wait_with_bell(&self->is_asleep, word, until)
				 : syscall(SYS_futex, &self->is_asleep, FUTEX_WAIT_BITSET, true,
					   until, NULL, FUTEX_BITSET_MATCH_ANY);
	bool in_time = result >= 0 || errno != ETIMEDOUT;

	self->is_asleep = false;
	if (word) {
		bell->answer(bell);
		/* A bell that never stops ringing does not put the deadline off. */
		in_time = !until || monotonic_ns() < deadline;
	}
	errno = earlier_error;
	return in_time;
}

static void do_chore(const struct sleeper *self, uint64_t deadline)
{
	const int earlier_error = errno;

	sync_unlock();
	own_chore(&self->woken, deadline);
	sync_lock();
	errno = earlier_error;
}

static bool sleep_until_woken(struct sleeper *self, const void *const *keys, uint32_t count,
			      uint64_t deadline)
{
	struct place own[SYNC_MAX_KEYS];

	assert_sync_held();
	if (!deadline)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		own[i].sleeper = self;
		key_queue_append(&places, &own[i].entry, keys[i]);
	}
	/* A chore or a signal's handler must not unwind the stack that holds the places. */
	cancellation_hold();
	if (own_chore)
		do_chore(self, deadline);
	for (bool in_time = true; in_time && !self->woken;) {
		self->is_asleep = true;
		sync_lock_release();
		send_wakes();
		in_time = sleep_once(self, deadline);
		sync_lock();
	}
	for (uint32_t i = 0; i < count; i++)
		key_queue_remove(&places, &own[i].entry);
	cancellation_release();
	return self->woken;
}

bool sync_sleep(const void *key, uint64_t deadline)
{
	struct sleeper self = { 0 };

	return sleep_until_woken(&self, &key, 1, deadline);
}

bool sync_sleep_to_claim(const void *const *keys, uint32_t count, bool (*claim)(void *context),
			 void *context, uint64_t deadline)
{
	struct sleeper self = { .claim = claim, .context = context };

	return claim(context) || sleep_until_woken(&self, keys, count, deadline);
}

static void wake(struct sleeper *sleeper)
{
	sleeper->woken = true;
	if (!atomic_exchange(&sleeper->is_asleep, false))
		return;
	if (wakes.count == ARRAY_SIZE(wakes.words))
		send_wakes();
	wakes.words[wakes.count++] = &sleeper->is_asleep;
}

void sync_wake(const void *key, uint32_t limit)
{
	assert_sync_held();
	for (const struct key_queue_entry *entry = key_queue_first(&places, key); entry && limit;
	     entry = key_queue_next(entry)) {
		struct sleeper *sleeper = ((const struct place *)entry)->sleeper;

		if (sleeper->woken || (sleeper->claim && !sleeper->claim(sleeper->context)))
			continue;
		wake(sleeper);
		limit--;
	}
}
