#include "wv/soft/tcp/cork.h"

#include "compat/util/clock.h"

/* A header and its data, or a Write and its flag, are no burst. */
#define UNDELAYED_POSTS 2

/* A burst that goes on leaves in parts of this length. Twice as long is a wait in vain. */
#define MAX_HOLD_NS UINT64_C(50000)
#define POSTS_AFTER_LONG_WAIT 512

static void end_hold(struct tcp_burst *burst, uint64_t now)
{
	if (now - burst->held_ns > 2 * MAX_HOLD_NS)
		burst->posts_to_skip = POSTS_AFTER_LONG_WAIT;
	burst->held_ns = 0;
}

bool tcp_burst_may_wait(struct tcp_burst *burst)
{
	if (burst->posts < UNDELAYED_POSTS) {
		burst->posts++;
		return false;
	}
	if (burst->posts_to_skip) {
		burst->posts_to_skip--;
		return false;
	}

	const uint64_t now = monotonic_ns();
	if (!burst->held_ns)
		burst->held_ns = now;
	else if (now - burst->held_ns > MAX_HOLD_NS)
		end_hold(burst, now);
	return burst->held_ns;
}

bool tcp_burst_end(struct tcp_burst *burst)
{
	const bool was_holding = burst->held_ns;

	if (was_holding)
		end_hold(burst, monotonic_ns());
	burst->posts = 0;
	return was_holding;
}
