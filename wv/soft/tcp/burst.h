/*
 * Whether a request may wait in the buffer for those behind it, which saves its system call.
 *
 * The program's next post or poll sends it. If none comes, only the end of the lease does. So a
 * program has to earn it: each request of a burst that was followed at once is a gain, and each
 * one that was not is a loss of as long as it would have waited.
 */
#ifndef WV_SOFT_TCP_BURST_H
#define WV_SOFT_TCP_BURST_H

#include "compat/base.h"

/* Zeroed, it holds nothing back. */
struct tcp_burst {
	uint32_t posts;	    /* since the last poll */
	int32_t balance;    /* in system calls */
	uint64_t posted_ns; /* when the last post ended, if it could have waited */
	uint64_t held_ns;   /* since when the buffer has been waiting */
};

/* A post calls both, before and after its work. */
bool tcp_burst_may_wait(struct tcp_burst *burst);
void tcp_burst_note_post(struct tcp_burst *burst);

/* For a poll or the progress thread, which sends all. Returns whether anything may be waiting. */
bool tcp_burst_end(struct tcp_burst *burst);

#endif
