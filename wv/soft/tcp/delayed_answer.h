/*
 * Delayed answers: the answer to a peer's confirmation may wait in the output buffer for the
 * program's reply, which saves its system call. Like TCP's delayed ACK, this applies only if the
 * program followed the previous answer with a post. It makes a ping-pong more than twice as fast.
 */
#ifndef WV_SOFT_TCP_DELAYED_ANSWER_H
#define WV_SOFT_TCP_DELAYED_ANSWER_H

#include "compat/util/base.h"
#include "compat/util/clock.h"

/* A post counts as a reply if it follows an answer within this time. */
#define TCP_REPLY_NS 50000

/* A program that keeps polling sends the answers after this time. */
#define TCP_ANSWER_DELAY_NS 5000

/* A zeroed struct delays nothing. */
struct tcp_delayed_answer {
	bool expects_reply;
	uint64_t due_ns;  /* when the waiting answers must leave; 0 until a poll finds them */
	uint64_t sent_ns; /* when an answer last left alone; 0 after the next post */
};

/* The delay counts from the next poll, so a program that replies at once reads no clock. */
static inline bool tcp_delayed_answer_is_due(struct tcp_delayed_answer *delay)
{
	const uint64_t now = monotonic_ns();

	if (!delay->due_ns)
		delay->due_ns = now + TCP_ANSWER_DELAY_NS;
	return now >= delay->due_ns;
}

static inline void tcp_delayed_answer_note_sent(struct tcp_delayed_answer *delay)
{
	*delay = (struct tcp_delayed_answer){ .sent_ns = monotonic_ns() };
}

static inline void tcp_delayed_answer_note_post(struct tcp_delayed_answer *delay)
{
	if (delay->sent_ns)
		delay->expects_reply = monotonic_ns() - delay->sent_ns < TCP_REPLY_NS;
	delay->sent_ns = 0;
	delay->due_ns = 0;
}

#endif
