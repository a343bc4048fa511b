#include "wv/core/stand_in.h"

#include "compat/sync.h"
#include "wv/core/progress.h"

#include <signal.h>

#define NS_PER_US UINT64_C(1000)

/* A far peer, or one that needs this very processor, then costs one spin in 128 steps. */
#define MAX_MISSES 8U

static _Thread_local struct {
	uint64_t until;
	uint32_t misses; /* in a row */
	uint32_t offers_to_decline;
} this_thread;

static void note_outcome(bool was_woken)
{
	this_thread.misses = was_woken ? 0 : MIN(this_thread.misses + 1, MAX_MISSES);
	this_thread.offers_to_decline = was_woken ? 0 : (1U << (this_thread.misses - 1)) - 1;
}

/* Not those of faults. Nor SIGPIPE, which sigpipe_block would then leave pending. */
static sigset_t block_signals(void)
{
	static const int spared[] = { SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked;
	sigset_t before;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(spared); i++)
		sigdelset(&blocked, spared[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	return before;
}

static void stand_in(const atomic_bool *woken, uint64_t deadline)
{
	const uint64_t end = MIN(this_thread.until, deadline);
	struct wv_stand_in self;

	if (monotonic_ns() >= this_thread.until) {
		sync_set_chore(NULL);
		return;
	}
	/* A signal's handler that exits would leave the progress thread asleep. */
	const sigset_t signals = block_signals();
	if (wv_progress_take_over(&self)) {
		do
			wv_progress_step(&self);
		while (!*woken && monotonic_ns() < end);
		if (*woken || end == this_thread.until)
			note_outcome(*woken);
		wv_progress_hand_back(&self);
	}
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

bool wv_stand_in_offer(uint32_t microseconds)
{
	if (!microseconds)
		return false;
	if (this_thread.offers_to_decline) {
		this_thread.offers_to_decline--;
		return false;
	}
	this_thread.until = monotonic_ns() + microseconds * NS_PER_US;
	sync_set_chore(stand_in);
	return true;
}
