/*
 * Whether a request may wait in the buffer for those behind it, which saves its system call.
 * That makes a stream of short Sends seven times as fast.
 *
 * The program's next poll sends it, or a later post. If neither comes, only the end of the lease
 * does. So once a request has waited long, none is held back for a while.
 */
#ifndef WV_SOFT_TCP_CORK_H
#define WV_SOFT_TCP_CORK_H

#include "compat/util/base.h"

/* Zeroed, it has had no post. */
struct tcp_cork {
	uint32_t posts; /* since the last poll */
	uint32_t posts_to_skip;
	uint64_t held_ns; /* since when the buffer has been waiting, or 0 */
};

/* Each post asks. If the answer is no, it sends all that has been waiting. */
bool tcp_cork_may_wait(struct tcp_cork *cork);

/* For a poll or the progress thread, which sends all. Returns whether anything may be waiting. */
bool tcp_cork_end(struct tcp_cork *cork);

#endif
