/*
 * Unexpected frames: a message that waits for a receive, and the frames behind it, which have been
 * taken off the socket.
 *
 * TCP has one stream, so the responses to this side's own requests lie behind such a message. A
 * program may well post its receive only after one of those requests has completed.
 */
#ifndef WV_SOFT_TCP_UNEXPECTED_H
#define WV_SOFT_TCP_UNEXPECTED_H

#include "wv/soft/tcp/input.h"

/* A zeroed queue is empty. */
struct tcp_unexpected {
	struct tcp_input frames; /* whole and checked frames, so this input has no socket */
	uint32_t capacity;
};

/*
 * Moves the input's next frame to the queue. Returns false if the frame is not whole yet, or if
 * there is no room for it.
 */
bool tcp_unexpected_add(struct tcp_unexpected *unexpected, struct tcp_input *input);

bool tcp_unexpected_is_full(const struct tcp_unexpected *unexpected);

/* Drops the frames, and gives their memory back. */
void tcp_unexpected_clear(struct tcp_unexpected *unexpected);

static inline bool tcp_unexpected_has_frames(const struct tcp_unexpected *unexpected)
{
	return tcp_buffer_size(&unexpected->frames.buffer);
}

#endif
