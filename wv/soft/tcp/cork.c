/* Decides which posts are corked, from their number and their timing. */
#include "wv/soft/tcp/cork.h"

#include "compat/util/clock.h"

/* Two posts in a row, such as a header and its data or a Write and its flag, are never corked. */
#define UNDELAYED_POSTS 2

/* A stream of corked posts is sent at this interval. A wait of twice as long suspends corking. */
#define MAX_HOLD_NS UINT64_C(50000)
#define POSTS_AFTER_LONG_WAIT 512

static void end_hold(struct tcp_cork *cork, uint64_t now)
{
	if (now - cork->held_ns > 2 * MAX_HOLD_NS)
		cork->posts_to_skip = POSTS_AFTER_LONG_WAIT;
	cork->held_ns = 0;
}

bool tcp_cork_may_wait(struct tcp_cork *cork)
{
	if (cork->posts < UNDELAYED_POSTS) {
		cork->posts++;
		return false;
	}
	if (cork->posts_to_skip) {
		cork->posts_to_skip--;
		return false;
	}

	const uint64_t now = monotonic_ns();
	if (!cork->held_ns)
		cork->held_ns = now;
	else if (now - cork->held_ns > MAX_HOLD_NS)
		end_hold(cork, now);
	return cork->held_ns;
}

bool tcp_cork_end(struct tcp_cork *cork)
{
	const bool was_holding = cork->held_ns;

	if (was_holding)
		end_hold(cork, monotonic_ns());
	cork->posts = 0;
	return was_holding;
}
