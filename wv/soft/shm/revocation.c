/* Recording revocations, and finding out when the peer's copy has ended or cannot resume. */
#include "wv/soft/shm/revocation.h"

#include "compat/util/clock.h"
#include "wv/core/objects/withhold.h"
#include "wv/soft/shm/link.h"
#include "wv/soft/shm/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define RECHECK_MS 1
#define POLL_NS 50000

/* A thread that keeps its processor finishes any piece of a copy well within this time. */
#define PATIENCE_NS (100 * NS_PER_MS)

/* A copy by the kernel gets longer, since it may sleep in a page fault and then go on. */
#define KERNEL_PATIENCE_NS (5 * NS_PER_S)

static struct shm_link *link_of_revocation(struct shm_revocation *revocation)
{
	return container_of(revocation, struct shm_link, revocation);
}

static struct shm_revocations *revocations_of(const struct shm_link *link)
{
	return shm_revocations_of(link->qp->base.device);
}

void shm_revoke(struct shm_link *link, struct shm_remote_iov *list, struct shm_range range)
{
	struct shm_revocations *all = revocations_of(link);
	struct shm_revocation *revocation = &link->revocation;

	assert_spin_held(&link->qp->base.lock);
	assert_rank_held(RANK_QP);
	atomic_store(&list->guard.start, 0);

	const uint32_t mark = atomic_load(&link->peer_status->copy);
	if (!mark)
		return;

	mutex_lock(&all->mutex);
	if (!revocation->is_pending) {
		*revocation =
			(struct shm_revocation){ .is_pending = true,
						 .began_ns = monotonic_ns(),
						 .process = shm_socket_peer_process(link->socket) };
		LIST_INSERT_HEAD(&all->pending, revocation, entry);
		wv_qp_withhold(&link->qp->base);
	}
	shm_range_add(&revocation->range, range.start, range.end - range.start);
	revocation->mark = mark;
	revocation->next_look_ns =
		MIN(monotonic_ns() + PATIENCE_NS, revocation->began_ns + KERNEL_PATIENCE_NS);
	mutex_unlock(&all->mutex);
	wv_task_post(&all->task);
}

/* A signal stops or kills a thread only outside a system call, so such a thread is not copying. */
static bool is_stopped_or_dead(const char *stat_path)
{
	char text[512];
	const int file = open(stat_path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return errno == ENOENT;

	const ssize_t size = read(file, text, sizeof(text) - 1);
	close(file);
	text[MAX(size, 0)] = '\0';

	const char *name_end = strrchr(text, ')');
	return !name_end || !name_end[1] || strchr("TtZX", name_end[2]);
}

/*
 * Returns whether any thread of the process may still be in a system call. `process` is 0 if it is
 * not visible in this PID namespace.
 */
static bool may_be_in_kernel(pid_t process)
{
	char pattern[64];
	glob_t threads;
	size_t stopped = 0;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/stat", process);
	if (glob(pattern, GLOB_NOSORT, NULL, &threads))
		return !process || !kill(process, 0);
	while (stopped < threads.gl_pathc && is_stopped_or_dead(threads.gl_pathv[stopped]))
		stopped++;

	const bool any_runs = stopped < threads.gl_pathc;
	globfree(&threads);
	return any_runs;
}

/*
 * A peer that takes longer than PATIENCE_NS has lost its processor. Its copy through a mapping then
 * starts again, and finds the permission gone; a list that the kernel has yet to read is disarmed.
 */
static bool has_ended(struct shm_revocation *revocation, uint64_t now)
{
	atomic_uint *word = &link_of_revocation(revocation)->peer_status->copy;
	unsigned int mark = revocation->mark;

	if (atomic_load(word) != mark)
		return true;
	if (now < revocation->next_look_ns)
		return false;
	if (!(mark & SHM_COPY_BY_KERNEL) || !may_be_in_kernel(revocation->process))
		return true;
	revocation->next_look_ns = now + PATIENCE_NS;
	if (now - revocation->began_ns < KERNEL_PATIENCE_NS)
		return false;
	/* Clearing the mark makes the peer's end_copy fail, so it distrusts what it has read. */
	atomic_compare_exchange_strong(word, &mark, 0);
	return true;
}

static struct shm_revocation *take_ended(struct shm_revocations *all, bool *any_is_left)
{
	struct shm_revocation *revocation;

	mutex_lock(&all->mutex);
	const uint64_t now = monotonic_ns();
	LIST_FOREACH(revocation, &all->pending, entry) {
		if (has_ended(revocation, now))
			break;
	}
	if (revocation) {
		LIST_REMOVE(revocation, entry);
		revocation->is_pending = false;
	}
	*any_is_left = !LIST_EMPTY(&all->pending);
	mutex_unlock(&all->mutex);
	return revocation;
}

static void finish_ended(struct shm_revocations *all)
{
	struct shm_revocation *revocation;
	bool any_is_left;

	assert_control_held();
	while ((revocation = take_ended(all, &any_is_left))) {
		struct shm_link *link = link_of_revocation(revocation);

		wv_qp_lock(&link->qp->base, NULL);
		wv_qp_end_withholding(&link->qp->base);
		wv_qp_unlock(&link->qp->base);
		if (link->free_link)
			link->free_link(link);
	}
	if (any_is_left)
		wv_timer_start(&all->timer, RECHECK_MS);
}

static void on_task(struct wv_task *task)
{
	finish_ended(container_of(task, struct shm_revocations, task));
}

static void on_timer(struct wv_timer *timer)
{
	finish_ended(container_of(timer, struct shm_revocations, timer));
}

void shm_free_link_when_idle(struct shm_link *link, void (*free_link)(struct shm_link *link))
{
	assert_control_held();
	if (!link->revocation.is_pending) {
		free_link(link);
		return;
	}
	link->free_link = free_link;
	/* After an orderly disconnect the copy has ended, and the results need not be late. */
	finish_ended(revocations_of(link));
}

static bool overlaps_pending(struct shm_revocations *all, uintptr_t start, size_t size)
{
	const struct shm_revocation *revocation;

	mutex_lock(&all->mutex);
	LIST_FOREACH(revocation, &all->pending, entry) {
		if (revocation->range.start < start + size && start < revocation->range.end)
			break;
	}
	mutex_unlock(&all->mutex);
	return revocation;
}

void shm_revocations_await(struct shm_revocations *all, const void *start, size_t size)
{
	assert_may_lock(RANK_LIFECYCLE);
	while (overlaps_pending(all, (uintptr_t)start, size)) {
		assert_no_lock_held();
		nap_ns(POLL_NS);
	}
}

void shm_revocations_init(struct shm_revocations *all)
{
	assert_control_held();
	mutex_init(&all->mutex, RANK_LEAF);
	all->task.run = on_task;
	all->timer.expired = on_timer;
}

/* No revocation is pending, since a QP awaits its own before it releases the device. */
void shm_revocations_destroy(struct shm_revocations *all)
{
	assert_control_held();
	wv_task_cancel(&all->task);
	wv_timer_stop(&all->timer);
}
