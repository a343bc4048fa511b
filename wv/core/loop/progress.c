#include "wv/core/loop/progress.h"

#include "compat/util/spinlock.h"
#include "compat/util/starvation.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define EVENTS_PER_WAKEUP 32
#define NEAR_ALARM_NS (5 * NS_PER_MS)
#define HAND_BACK_NAP_NS 50000

/* A waiter may have a low priority, so it serves the rest of the process only for so many rounds.
 */
#define MAX_ROUNDS_OF_WAITER 16

struct descriptor {
	struct wv_watch *watch;
	bool tracked;
};

static struct mutex lifecycle_mutex = MUTEX_INITIALIZER(RANK_LIFECYCLE);
static struct mutex control_mutex = MUTEX_INITIALIZER(RANK_CONTROL);
static struct mutex task_mutex = MUTEX_INITIALIZER(RANK_TASKS);

static struct {
	uint32_t users;
	pthread_t thread;
	bool stopping;
	int epoll_fd;
	/* An epoll set of only epoll_fd. The thread sleeps here, so that it can be left asleep. */
	int gate_fd;
	/* A waiter that has taken over polls these two beside epoll_fd. */
	int wake_fd;
	int signal_fd;
	int timer_fd;
	int task_fd;
	uint64_t alarm; /* what timer_fd is set to */
	/* Events name a number, not a watch, which the handler of an earlier event may free. */
	struct descriptor *descriptors;
	size_t descriptor_count;
	/* By the bits of their length, and soonest first. So a new one nearly always goes last. */
	TAILQ_HEAD(timer_list, wv_timer) lanes[32];
	uint32_t busy_lanes;

	/* Under task_mutex */
	TAILQ_HEAD(, wv_task) tasks;
	atomic_bool takes_waiters;
	atomic_bool is_taken_over;
	atomic_bool is_wanted; /* by another waiter than the one that has it */
} engine = { .tasks = TAILQ_HEAD_INITIALIZER(engine.tasks) };

static _Thread_local bool has_posted_task;

static void before_fork(void)
{
	mutex_lock_for_fork(&lifecycle_mutex);
	mutex_lock_for_fork(&control_mutex);
}

static void in_parent(void)
{
	mutex_unlock_after_fork(&control_mutex);
	mutex_unlock_after_fork(&lifecycle_mutex);
}

/* Plain closes: the epoll set is the parent's, and must not be edited. */
static void in_child(void)
{
	for (size_t fd = 0; fd < engine.descriptor_count; fd++) {
		if (engine.descriptors[fd].tracked)
			uncancelled(close((int)fd));
		engine.descriptors[fd] = (struct descriptor){ 0 };
	}
	engine.users = 0;
	engine.takes_waiters = false;
	engine.is_taken_over = false;
	engine.busy_lanes = 0;
	TAILQ_INIT(&engine.tasks);
	mutex_init(&task_mutex, RANK_TASKS);
	in_parent();
}

__attribute__((constructor(FORK_PRIORITY_ABOVE_SYNC))) static void install_fork_handlers(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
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

/* A deadline of 0 turns it off. Setting it also clears an expiry, so it is never read. */
static void set_alarm(uint64_t deadline)
{
	const struct itimerspec when = { .it_value = timespec_from_ns(deadline) };

	engine.alarm = deadline;
	timerfd_settime(engine.timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static struct wv_timer *soonest_timer(void)
{
	struct wv_timer *soonest = NULL;

	for (uint32_t left = engine.busy_lanes; left; left &= left - 1) {
		struct wv_timer *first = TAILQ_FIRST(&engine.lanes[__builtin_ctz(left)]);

		if (!soonest || first->deadline < soonest->deadline)
			soonest = first;
	}
	return soonest;
}

static bool is_alarm_near(void)
{
	const uint64_t now = monotonic_ns();

	return engine.alarm > now && engine.alarm - now <= NEAR_ALARM_NS;
}

/* Once, however many timers were started and stopped. */
static void update_alarm(void)
{
	const struct wv_timer *first = soonest_timer();
	const uint64_t deadline = first ? first->deadline : 0;

	assert_control_held();
	if (deadline == engine.alarm || !engine.users)
		return;
	/* One ring for nothing costs less than moving it at each step of each connection. */
	if ((!deadline || deadline > engine.alarm) && is_alarm_near())
		return;
	set_alarm(deadline);
}

/* Only now: the thread would wake to wait for the lock, and a close often cancels the task. */
static void announce_tasks(void)
{
	has_posted_task = false;
	mutex_lock(&task_mutex);
	if (!TAILQ_EMPTY(&engine.tasks))
		eventfd_write(engine.task_fd, 1);
	mutex_unlock(&task_mutex);
}

void wv_control_unlock(void)
{
	update_alarm();
	mutex_unlock(&control_mutex);
	if (has_posted_task)
		announce_tasks();
}

/* The table has a mapping of its own, for the fork handler's sake. */
static bool grow_descriptors(size_t count)
{
	struct descriptor *grown = mmap(NULL, count * sizeof(*grown), PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (grown == MAP_FAILED)
		return false;
	if (engine.descriptors) {
		memcpy(grown, engine.descriptors, engine.descriptor_count * sizeof(*grown));
		munmap(engine.descriptors, engine.descriptor_count * sizeof(*grown));
	}
	engine.descriptors = grown;
	engine.descriptor_count = count;
	return true;
}

bool wv_fd_track(int fd)
{
	assert_control_held();
	if ((size_t)fd >= engine.descriptor_count && !grow_descriptors(2 * (size_t)fd + 32))
		return false;
	engine.descriptors[fd].tracked = true;
	return true;
}

void wv_fd_untrack(int fd)
{
	assert_control_held();
	if ((size_t)fd >= engine.descriptor_count)
		return;
	wv_fd_unwatch(fd);
	engine.descriptors[fd].tracked = false;
}

int wv_fd_adopt(int fd)
{
	assert_control_held();
	if (fd < 0 || wv_fd_track(fd))
		return fd;
	close(fd);
	errno = ENOMEM;
	return -1;
}

void wv_fd_close(int fd)
{
	assert_control_held();
	if (fd < 0)
		return;
	wv_fd_untrack(fd);
	close(fd);
}

enum wv_cause wv_fd_watch(int fd, struct wv_watch *watch)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	assert_control_held();
	if (epoll_ctl(engine.epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return wv_cause_from_errno(errno);
	engine.descriptors[fd].watch = watch;
	return CAUSE_OK;
}

void wv_fd_await(int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.fd = fd };

	epoll_ctl(engine.epoll_fd, EPOLL_CTL_MOD, fd, &event);
}

void wv_fd_unwatch(int fd)
{
	assert_control_held();
	if (!engine.descriptors[fd].watch)
		return;
	epoll_ctl(engine.epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	engine.descriptors[fd].watch = NULL;
}

void wv_task_post(struct wv_task *task)
{
	mutex_lock(&task_mutex);
	if (wv_holds_control())
		has_posted_task = true;
	else if (TAILQ_EMPTY(&engine.tasks))
		eventfd_write(engine.task_fd, 1);
	if (!task->is_posted)
		TAILQ_INSERT_TAIL(&engine.tasks, task, entry);
	task->is_posted = true;
	mutex_unlock(&task_mutex);
}

void wv_task_cancel(struct wv_task *task)
{
	assert_control_held();
	mutex_lock(&task_mutex);
	if (task->is_posted)
		TAILQ_REMOVE(&engine.tasks, task, entry);
	task->is_posted = false;
	mutex_unlock(&task_mutex);
}

/* One at a time: the descriptor stays readable until none is left. */
static void run_task(struct wv_watch *watch)
{
	eventfd_t posts;

	(void)watch;
	mutex_lock(&task_mutex);
	struct wv_task *task = TAILQ_FIRST(&engine.tasks);
	if (!task || !TAILQ_NEXT(task, entry))
		eventfd_read(engine.task_fd, &posts);
	if (task) {
		TAILQ_REMOVE(&engine.tasks, task, entry);
		task->is_posted = false;
	}
	mutex_unlock(&task_mutex);
	if (task)
		task->run(task);
}

void wv_timer_stop(struct wv_timer *timer)
{
	assert_control_held();
	if (!timer->deadline)
		return;
	timer->deadline = 0;
	TAILQ_REMOVE(&engine.lanes[timer->lane], timer, entry);
	if (TAILQ_EMPTY(&engine.lanes[timer->lane]))
		engine.busy_lanes &= ~(UINT32_C(1) << timer->lane);
}

void wv_timer_start(struct wv_timer *timer, uint32_t milliseconds)
{
	wv_timer_start_us(timer, milliseconds * UINT64_C(1000));
}

void wv_timer_start_us(struct wv_timer *timer, uint64_t microseconds)
{
	assert_control_held();
	wv_timer_stop(timer);
	timer->deadline = monotonic_ns() + microseconds * NS_PER_US;
	timer->lane = (uint32_t)__builtin_clz((uint32_t)(microseconds / 1000) | 1);

	struct timer_list *lane = &engine.lanes[timer->lane];
	if (!(engine.busy_lanes & UINT32_C(1) << timer->lane))
		TAILQ_INIT(lane);
	engine.busy_lanes |= UINT32_C(1) << timer->lane;

	struct wv_timer *earlier = TAILQ_LAST(lane, timer_list);
	while (earlier && earlier->deadline > timer->deadline)
		earlier = TAILQ_PREV(earlier, timer_list, entry);
	if (earlier)
		TAILQ_INSERT_AFTER(lane, earlier, timer, entry);
	else
		TAILQ_INSERT_HEAD(lane, timer, entry);
}

static void run_timers(struct wv_watch *watch)
{
	const uint64_t now = monotonic_ns();
	struct wv_timer *timer;

	(void)watch;
	while ((timer = soonest_timer()) && timer->deadline <= now) {
		wv_timer_stop(timer);
		timer->expired(timer);
	}
}

/* Returns whether there were any. */
static bool handle_events(void)
{
	struct epoll_event events[EVENTS_PER_WAKEUP];
	const int count = epoll_wait(engine.epoll_fd, events, EVENTS_PER_WAKEUP, 0);

	assert_control_held();
	for (int i = 0; i < count; i++) {
		struct wv_watch *watch = engine.descriptors[events[i].data.fd].watch;

		if (watch)
			watch->readable(watch);
	}
	return count > 0;
}

/* Waiting for the lock also gives the processor to a progress thread that was displaced with it. */
static bool work_in_caller(void)
{
	wv_control_lock();
	const bool had_work = engine.users && handle_events();
	wv_control_unlock();
	return had_work;
}

static void *run(void *unused)
{
	thread_shorten_slice();
	for (bool goes_on = true; goes_on;) {
		struct epoll_event event;

		epoll_wait(engine.gate_fd, &event, 1, -1);
		wv_control_lock();
		starvation_note_progress();
		goes_on = !engine.stopping;
		if (goes_on)
			handle_events();
		wv_control_unlock();
	}
	return unused;
}

/* Changing an entry allocates nothing, and so cannot fail. Returns whether it was changed. */
static bool set_taken_over(bool is_taken_over)
{
	struct epoll_event event = { .events = is_taken_over ? 0 : EPOLLIN };

	mutex_lock(&task_mutex);
	const bool changes = !is_taken_over || (engine.takes_waiters && !engine.is_taken_over);
	if (changes) {
		epoll_ctl(engine.gate_fd, EPOLL_CTL_MOD, engine.epoll_fd, &event);
		engine.is_taken_over = is_taken_over;
	}
	engine.is_wanted = !changes;
	mutex_unlock(&task_mutex);
	return changes;
}

/* These are all but those of faults, and SIGPIPE, which sigpipe_block would then leave pending. */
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

/* Returns whether the waiter may keep the loop. */
static bool run_once(struct sync_sleeper *sleeper, uint64_t now, bool spins)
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
	/* What has come meanwhile would wake the progress thread at the hand-back, and cost 17%. */
	if (fds[0].revents && !sleeper->woken && work_in_caller() && sleeper->woken)
		work_in_caller();
	/* A thread that has been woken for the work of others makes way for them. */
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
			  run_once(sleeper, now, spins);
	}
	if (has_loop)
		set_taken_over(false);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return has_loop;
}

static void dismiss_waiter(void)
{
	mutex_lock(&task_mutex);
	engine.takes_waiters = false;
	mutex_unlock(&task_mutex);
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
	wv_fd_close(engine.task_fd);
	wv_fd_close(engine.timer_fd);
	wv_fd_close(engine.gate_fd);
	wv_fd_close(engine.epoll_fd);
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

static enum wv_cause watch_new(int fd, struct wv_watch *watch, int *out)
{
	*out = wv_fd_adopt(fd);
	return *out < 0 ? wv_cause_from_errno(errno) : wv_fd_watch(*out, watch);
}

static enum wv_cause start_engine(void)
{
	static struct wv_watch alarm_watch = { run_timers };
	static struct wv_watch task_watch = { run_task };

	assert_control_held();
	spinlocks_prepare();
	starvation_set_work(work_in_caller);
	engine.stopping = false;
	engine.alarm = 0;
	engine.epoll_fd = wv_fd_adopt(epoll_create1(EPOLL_CLOEXEC));
	if (engine.epoll_fd < 0)
		return wv_cause_from_errno(errno);

	engine.timer_fd = engine.task_fd = engine.wake_fd = engine.signal_fd = -1;
	enum wv_cause cause = open_gate();
	if (!cause)
		cause = watch_new(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
				  &alarm_watch, &engine.timer_fd);
	if (!cause)
		cause = watch_new(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), &task_watch,
				  &engine.task_fd);
	if (!cause && !thread_start(&engine.thread, "nd-progress", run, NULL))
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
		set_alarm(1);
	wv_control_unlock();
	if (!is_last)
		return;

	dismiss_waiter();
	pthread_join(engine.thread, NULL);

	wv_control_lock();
	close_engine();
	wv_control_unlock();
}
