/* The spins of a waiting thread, and the backoff that follows a spin in vain. */
#include "wv/core/objects/wait.h"

#include "compat/util/clock.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"

/* A spin has to outlast a peer's wake-up, or two sides that both sleep would keep on sleeping. */
#define RESULT_SPIN_US 50

/*
 * Each spin in vain doubles the number of waits until the next. So a peer that is slow, or that
 * needs this very processor, costs one spin in 128 waits.
 */
#define MAX_MISSES 8U

static _Thread_local struct {
	uint32_t misses; /* in a row */
	uint32_t waits_to_skip;
} backoff;

/* Returns the time at which the spin is to end, or 0 if this wait is not to spin. */
static uint64_t plan_spin(uint32_t microseconds)
{
	if (!backoff.waits_to_skip)
		return microseconds ? monotonic_ns() + microseconds * NS_PER_US : 0;
	backoff.waits_to_skip--;
	return 0;
}

/* Updates the backoff after a spin. A spin that the wait's own deadline cut short is not a miss. */
static void judge_spin(const struct sync_sleeper *sleeper, uint64_t spin_until, bool has_paid)
{
	if (has_paid) {
		backoff.misses = 0;
	} else if (spin_until < sleeper->deadline) {
		backoff.misses = MIN(backoff.misses + 1, MAX_MISSES);
		backoff.waits_to_skip = (1U << (backoff.misses - 1)) - 1;
	}
}

/* The poll context has no room, so results go to the CQ's ring and complete its Notify. */
static void spin_on_cq(struct wv_cq *cq, const struct sync_sleeper *sleeper, uint64_t spin_until)
{
	const struct wv_transport *transport = cq->device->transport;
	struct wv_poll_ctx poll_ctx = { .cq = cq };
	const sigset_t before = wv_defer_signals();
	bool goes_on = true;

	while (goes_on) {
		spin_lock(&cq->poll_lock);
		transport->poll_cq(cq, &poll_ctx);
		goes_on = !sleeper->woken && (wv_cq_awaited(cq) & NOTIFY_RESULTS) &&
			  monotonic_ns() < MIN(spin_until, sleeper->deadline);
		if (!goes_on) {
			judge_spin(sleeper, spin_until, sleeper->woken);
			atomic_store_explicit(&cq->spinner, NULL, memory_order_relaxed);
			transport->arm_cq(cq);
		}
		spin_unlock(&cq->poll_lock);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void wv_wait_for_results(struct sync_source *source, struct sync_sleeper *sleeper)
{
	struct wv_cq *cq = container_of(source, struct wv_cq, source);
	const uint64_t spin_until = cq->spinner ? 0 : plan_spin(RESULT_SPIN_US);

	if (spin_until)
		atomic_store_explicit(&wv_cq_get(cq)->spinner, lock_self(), memory_order_relaxed);
	sync_unlock();
	if (spin_until) {
		spin_on_cq(cq, sleeper, spin_until);
		wv_cq_put(cq);
	}
	if (!sleeper->woken)
		wv_progress_take_over(sleeper, 0);
}

static void wait_for_step(struct sync_source *source, struct sync_sleeper *sleeper)
{
	const uint64_t spin_until = plan_spin(wv_settings.connect_spin_us);

	(void)source;
	sync_unlock();
	if (wv_progress_take_over(sleeper, spin_until) && spin_until)
		judge_spin(sleeper, spin_until, sleeper->woken && monotonic_ns() < spin_until);
}

struct sync_source wv_connection_source = { wait_for_step };
