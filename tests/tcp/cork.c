/* Which posts may wait for those behind them. */
#include "wv/soft/tcp/cork.h"
#include "support/test.h"

#include <unistd.h>

/* Returns whether the last could wait. The first two never can. */
static bool post_three(struct tcp_cork *cork)
{
	bool may_wait = false;

	for (int i = 0; i < 3; i++) {
		if (may_wait)
			ck_abort_msg("post %d of a burst was held back", i);
		may_wait = tcp_cork_may_wait(cork);
	}
	return may_wait;
}

TEST(a_poll_that_comes_late_ends_the_waiting_for_a_while, "", NULL)
{
	struct tcp_cork cork = { 0 };
	int bursts = 0;

	ck_assert(!tcp_cork_end(&cork));
	ck_assert(post_three(&cork));
	usleep(1000);
	ck_assert(tcp_cork_end(&cork));
	for (; !post_three(&cork); bursts++) {
		if (tcp_cork_end(&cork))
			ck_abort_msg("it says that something waits");
	}
	ck_assert_int_ge(bursts, 100);
}

TEST(a_later_post_sends_what_has_waited_long, "", NULL)
{
	struct tcp_cork cork = { 0 };

	ck_assert(post_three(&cork));
	usleep(1000);
	ck_assert(!tcp_cork_may_wait(&cork));
	ck_assert(!tcp_cork_end(&cork));
}
