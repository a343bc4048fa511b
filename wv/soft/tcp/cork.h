/*
 * Corking: a short request may wait in the output buffer for those behind it, which saves its
 * system call. That makes a stream of short Sends seven times as fast.
 *
 * The program's next poll sends the request, or a later post does. If neither comes, it waits until
 * poll mode ends. So once a request has waited long, corking is suspended for a while.
 */
#ifndef WV_SOFT_TCP_CORK_H
#define WV_SOFT_TCP_CORK_H

#include "compat/util/base.h"

/* A zeroed cork has seen no post. */
struct tcp_cork {
	uint32_t posts; /* since the last poll */
	uint32_t posts_to_skip;
	uint64_t held_ns; /* when the oldest corked request was posted, or 0 */
};

/* Returns whether this post may be corked. If not, the caller sends all that is buffered. */
bool tcp_cork_may_wait(struct tcp_cork *cork);

/*
 * Ends corking, for a poll or the progress thread. Returns whether requests may be waiting in the
 * buffer, which the caller must then send.
 */
bool tcp_cork_end(struct tcp_cork *cork);

#endif
