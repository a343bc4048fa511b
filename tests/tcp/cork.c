/* Which posts may wait for those behind them. */
#include "support/test.h"
#include "wv/soft/tcp/cork.h"

#include <unistd.h>

/* Returns whether the last could wait. The first two never can. */
static bool post_three(struct tcp_burst *burst)
{
	bool may_wait = false;

	for (int i = 0; i < 3; i++) {
		if (may_wait)
			ck_abort_msg("post %d of a burst was held back", i);
		may_wait = tcp_burst_may_wait(burst);
	}
	return may_wait;
}

BARE_TEST(a_poll_that_comes_late_ends_the_waiting_for_a_while, "")
{
	struct tcp_burst burst = { 0 };
	int bursts = 0;

	ck_assert(!tcp_burst_end(&burst));
	ck_assert(post_three(&burst));
	usleep(1000);
	ck_assert(tcp_burst_end(&burst));
	for (; !post_three(&burst); bursts++) {
		if (tcp_burst_end(&burst))
			ck_abort_msg("it says that something waits");
	}
	ck_assert_int_ge(bursts, 100);
}

BARE_TEST(a_later_post_sends_what_has_waited_long, "")
{
	struct tcp_burst burst = { 0 };

	ck_assert(post_three(&burst));
	usleep(1000);
	ck_assert(!tcp_burst_may_wait(&burst));
	ck_assert(!tcp_burst_end(&burst));
}
