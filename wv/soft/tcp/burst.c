#include "wv/soft/tcp/burst.h"

/* A header and its data, or a Write and its flag, are no burst. */
#define UNDELAYED_POSTS 2

#define SYSTEM_CALL_NS 2000
#define MAX_HOLD_NS 50000

#define TRUSTED_BALANCE 256
#define MAX_BALANCE 8192

static uint64_t settle_up(struct tcp_burst *burst)
{
	const uint64_t now = monotonic_ns();

	if (burst->posted_ns) {
		const uint64_t loss = MIN((now - burst->posted_ns) / SYSTEM_CALL_NS, MAX_BALANCE);

		burst->balance =
			MAX(MIN(burst->balance + 1 - (int32_t)loss, MAX_BALANCE), -MAX_BALANCE);
	}
	burst->posted_ns = 0;
	return now;
}

bool tcp_burst_may_wait(struct tcp_burst *burst)
{
	if (burst->posts < UNDELAYED_POSTS)
		return false;

	const uint64_t now = settle_up(burst);
	if (!burst->held_ns)
		burst->held_ns = now;
	if (burst->balance < TRUSTED_BALANCE || now - burst->held_ns > MAX_HOLD_NS)
		burst->held_ns = 0;
	return burst->held_ns;
}

void tcp_burst_note_post(struct tcp_burst *burst)
{
	if (burst->posts < UNDELAYED_POSTS)
		burst->posts++;
	else
		burst->posted_ns = monotonic_ns();
}

bool tcp_burst_end(struct tcp_burst *burst)
{
	const bool was_holding = burst->held_ns;

	if (burst->posted_ns)
		settle_up(burst);
	burst->posts = 0;
	burst->held_ns = 0;
	return was_holding;
}
