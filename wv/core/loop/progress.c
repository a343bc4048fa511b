/* Runs the progress thread, lets a waiter take over its event loop, and owns the global locks. */
#include "wv/core/loop/progress.h"

#include "compat/util/clock.h"
#include "compat/util/spinlock.h"
#include "compat/util/starvation.h"
#include "compat/util/thread.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define HAND_BACK_NAP_NS 50000

/*
 * A waiter may have a low priority, so after its spin it runs the event loop for at most this many
 * rounds.
 */
#define MAX_ROUNDS_OF_WAITER 16

static struct mutex lifecycle_mutex = MUTEX_INITIALIZER(RANK_LIFECYCLE);
static struct mutex control_mutex = MUTEX_INITIALIZER(RANK_CONTROL);
static struct mutex take_over_mutex = MUTEX_INITIALIZER(RANK_TASKS);

static struct {
	uint32_t users;
	pthread_t thread;
	bool stopping;
	int epoll_fd;
	/*
	 * The progress thread sleeps on this epoll set, which has only epoll_fd in it. Disabling
	 * that entry leaves the thread asleep while a waiter runs the loop.
	 */
	int gate_fd;
	/* A waiter that has taken over the loop polls these two as well as epoll_fd. */
	int wake_fd;
	int signal_fd;

	/* These flags change under take_over_mutex. */
	atomic_bool takes_waiters;
	atomic_bool is_taken_over;
	atomic_bool is_wanted; /* a second waiter has asked for the loop */
} engine;

static void before_fork(void)
{
	mutex_lock_for_fork(&lifecycle_mutex);
	mutex_lock_for_fork(&control_mutex);
}

static void after_fork_in_parent(void)
{
	mutex_unlock_after_fork(&control_mutex);
	mutex_unlock_after_fork(&lifecycle_mutex);
}

static void after_fork_in_child(void)
{
	wv_fds_close_in_child();
	wv_timers_forget_in_child();
	wv_tasks_forget_in_child();
	engine.users = 0;
	engine.takes_waiters = false;
	engine.is_taken_over = false;
	mutex_init(&take_over_mutex, RANK_TASKS);
	after_fork_in_parent();
}

__attribute__((constructor(FORK_PRIORITY_ABOVE_SYNC))) static void install_fork_handlers(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void wv_lifecycle_lock(void)
{
	mutex_lock(&lifecycle_mutex);
}

void wv_lifecycle_unlock(void)
{
	mutex_unlock(&lifecycle_mutex);
}

void wv_control_lock(void)
{
	mutex_lock(&control_mutex);
}

void wv_control_unlock(void)
{
	if (engine.users)
		wv_timers_update_alarm();
	mutex_unlock(&control_mutex);
	wv_tasks_announce();
}

/*
 * Runs one round of the event loop in the calling thread. Waiting for the lock also yields the
 * processor to a progress thread that was preempted while holding it.
 */
static bool dispatch_in_caller(void)
{
	wv_control_lock();
	const bool had_work = engine.users && wv_fds_dispatch();
	wv_control_unlock();
	return had_work;
}

static void *run_progress_thread(void *unused)
{
	thread_shorten_slice();
	for (bool goes_on = true; goes_on;) {
		struct epoll_event event;

		epoll_wait(engine.gate_fd, &event, 1, -1);
		wv_control_lock();
		starvation_note_progress();
		goes_on = !engine.stopping;
		if (goes_on)
			wv_fds_dispatch();
		wv_control_unlock();
	}
	return unused;
}

/*
 * Gives the event loop to a waiter or back to the progress thread, and returns whether it did.
 * EPOLL_CTL_MOD allocates nothing, and so cannot fail.
 */
static bool set_taken_over(bool is_taken_over)
{
	struct epoll_event event = { .events = is_taken_over ? 0 : EPOLLIN };

	mutex_lock(&take_over_mutex);
	const bool changes = !is_taken_over || (engine.takes_waiters && !engine.is_taken_over);
	if (changes) {
		epoll_ctl(engine.gate_fd, EPOLL_CTL_MOD, engine.epoll_fd, &event);
		engine.is_taken_over = is_taken_over;
	}
	engine.is_wanted = !changes;
	mutex_unlock(&take_over_mutex);
	return changes;
}

/*
 * Returns all signals except those of faults, and SIGPIPE, which sigpipe_block would otherwise
 * leave pending.
 */
static sigset_t deferred_signals(void)
{
	static const int spared[] = { SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t signals;

	sigfillset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(spared); i++)
		sigdelset(&signals, spared[i]);
	return signals;
}

sigset_t wv_defer_signals(void)
{
	const sigset_t deferred = deferred_signals();
	sigset_t before;

	pthread_sigmask(SIG_BLOCK, &deferred, &before);
	return before;
}

/* Runs one round of the event loop in a waiter. Returns whether the waiter may keep the loop. */
static bool run_waiter_round(struct sync_sleeper *sleeper, uint64_t now, bool spins)
{
	const struct timespec timeout = timespec_from_ns(spins ? 0 : sleeper->deadline - now);
	struct pollfd fds[] = { { engine.epoll_fd, POLLIN, 0 },
				{ engine.wake_fd, POLLIN, 0 },
				{ engine.signal_fd, POLLIN, 0 } };
	eventfd_t wakes;
	int count = 0;

	sleeper->eventfd = engine.wake_fd;
	sleeper->state = spins ? SYNC_AWAKE : SYNC_ON_EVENTFD;
	if (!sleeper->woken)
		count = ppoll(fds, ARRAY_SIZE(fds),
			      spins || sleeper->deadline != SYNC_FOREVER ? &timeout : NULL, NULL);
	sleeper->state = SYNC_AWAKE;
	if (fds[1].revents)
		eventfd_read(engine.wake_fd, &wakes);
	if (fds[0].revents)
		starvation_note_progress();
	/*
	 * A second round takes the events that arrived during the first. They would otherwise wake
	 * the progress thread when the loop is handed back, which costs 17%.
	 */
	if (fds[0].revents && !sleeper->woken && dispatch_in_caller() && sleeper->woken)
		dispatch_in_caller();
	/* Once its spin is over, a waiter gives up the loop if another waiter has asked for it. */
	return count >= 0 && !fds[2].revents && engine.takes_waiters &&
	       (spins || !engine.is_wanted);
}

bool wv_progress_take_over(struct sync_sleeper *sleeper, uint64_t spin_until)
{
	const sigset_t before = wv_defer_signals();
	const bool has_loop = set_taken_over(true);
	uint32_t rounds = 0;

	assert_no_lock_held();
	for (bool goes_on = has_loop; goes_on && !sleeper->woken;) {
		const uint64_t now = monotonic_ns();
		const bool spins = now < spin_until;

		rounds += !spins;
		goes_on = now < sleeper->deadline && rounds <= MAX_ROUNDS_OF_WAITER &&
			  run_waiter_round(sleeper, now, spins);
	}
	if (has_loop)
		set_taken_over(false);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return has_loop;
}

static void dismiss_waiter(void)
{
	mutex_lock(&take_over_mutex);
	engine.takes_waiters = false;
	mutex_unlock(&take_over_mutex);
	eventfd_write(engine.wake_fd, 1);
	while (engine.is_taken_over)
		nap_ns(HAND_BACK_NAP_NS);
	/* A thread that has been waking the waiter may still be about to write to wake_fd. */
	sync_lock();
	sync_unlock();
}

static void close_engine(void)
{
	assert_control_held();
	wv_fd_close(engine.signal_fd);
	wv_fd_close(engine.wake_fd);
	wv_tasks_close();
	wv_timers_close();
	wv_fd_close(engine.gate_fd);
	wv_fds_close();
}

static enum wv_cause open_gate(void)
{
	struct epoll_event event = { .events = EPOLLIN };

	engine.gate_fd = wv_fd_adopt(epoll_create1(EPOLL_CLOEXEC));
	if (engine.gate_fd < 0 || epoll_ctl(engine.gate_fd, EPOLL_CTL_ADD, engine.epoll_fd, &event))
		return wv_cause_from_errno(errno);

	const sigset_t signals = deferred_signals();
	engine.wake_fd = wv_fd_adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (engine.wake_fd >= 0)
		engine.signal_fd = wv_fd_adopt(signalfd(-1, &signals, SFD_CLOEXEC));
	return engine.signal_fd < 0 ? wv_cause_from_errno(errno) : CAUSE_OK;
}

static enum wv_cause start_engine(void)
{
	assert_control_held();
	spinlocks_prepare();
	starvation_set_work(dispatch_in_caller);
	engine.stopping = false;
	engine.epoll_fd = wv_fds_open();
	if (engine.epoll_fd < 0)
		return wv_cause_from_errno(errno);

	engine.wake_fd = engine.signal_fd = -1;
	enum wv_cause cause = open_gate();
	if (!cause)
		cause = wv_timers_open();
	if (!cause)
		cause = wv_tasks_open();
	if (!cause && !thread_start(&engine.thread, "nd-progress", run_progress_thread, NULL))
		cause = CAUSE_NO_RESOURCES;
	if (cause)
		close_engine();
	engine.takes_waiters = !cause;
	return cause;
}

enum wv_cause wv_progress_get(void)
{
	assert_mutex_held(&lifecycle_mutex);
	wv_control_lock();
	const enum wv_cause cause = engine.users ? CAUSE_OK : start_engine();
	if (!cause)
		engine.users++;
	wv_control_unlock();
	return cause;
}

void wv_progress_put(void)
{
	assert_may_lock(RANK_CONTROL);
	assert_mutex_held(&lifecycle_mutex);
	wv_control_lock();
	const bool is_last = !--engine.users;
	engine.stopping = is_last;
	if (is_last)
		wv_timers_wake_loop();
	wv_control_unlock();
	if (!is_last)
		return;

	dismiss_waiter();
	pthread_join(engine.thread, NULL);

	wv_control_lock();
	close_engine();
	wv_control_unlock();
}
