/* The spin of a thread that waits for a CQ's results. */
#include "wv/core/objects/wait.h"

#include "support/test.h"
#include "wv/core/objects/cq.h"
#include "wv/core/transport.h"

#include <signal.h>

/* The CQ here is static, so its references need no counting. */
struct wv_cq *wv_cq_get(struct wv_cq *cq)
{
	return cq;
}

void wv_cq_put(struct wv_cq *cq)
{
	(void)cq;
}

static void poll_with_signal(struct wv_cq *polled, struct wv_poll_ctx *poll_ctx)
{
	(void)polled;
	(void)poll_ctx;
	raise(SIGUSR1);
}

static void arm_nothing(struct wv_cq *armed)
{
	(void)armed;
}

static const struct wv_transport signalling = { .poll_cq = poll_with_signal,
						.arm_cq = arm_nothing };
static struct wv_device device = { .transport = &signalling };
static struct wv_cq cq = { .device = &device };

static atomic_int handled;
static atomic_bool was_locked;

static void note_lock(int number)
{
	handled = number;
	was_locked = spin_is_busy(&cq.poll_lock);
}

/* A handler may exit, and the program's destructors then need the CQ. */
TEST(a_signal_during_the_spin_finds_the_cq_unlocked, "", NULL)
{
	struct sync_sleeper sleeper = { .woken = true, .deadline = SYNC_FOREVER };

	spinlock_init(&cq.poll_lock, RANK_CQ_POLL);
	signal(SIGUSR1, note_lock);
	sync_lock();
	wv_wait_for_results(&cq.source, &sleeper);
	ck_assert_int_eq(handled, SIGUSR1);
	ck_assert(!was_locked);
}
