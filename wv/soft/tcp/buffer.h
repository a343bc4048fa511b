/*
 * A buffer for bytes on their way between a socket and frames. It is closed once it is empty, so an
 * idle connection holds no buffer memory.
 */
#ifndef WV_SOFT_TCP_BUFFER_H
#define WV_SOFT_TCP_BUFFER_H

#include "compat/util/base.h"

/* A buffer holds two of the largest frames that this side sends. */
#define TCP_BUFFER_SIZE (UINT32_C(128) << 10)

/* A zeroed buffer is empty. */
struct tcp_buffer {
	uint8_t *bytes;
	uint32_t start;
	uint32_t end;
};

/* Gives the buffer memory, if it has none. Returns false if memory ran out. */
bool tcp_buffer_open(struct tcp_buffer *buffer);

/* Drops the buffer's contents, and releases its memory. */
void tcp_buffer_close(struct tcp_buffer *buffer);

/* Moves the contents to the front of the buffer. */
void tcp_buffer_compact(struct tcp_buffer *buffer);

static inline uint32_t tcp_buffer_size(const struct tcp_buffer *buffer)
{
	return buffer->end - buffer->start;
}

static inline uint32_t tcp_buffer_room(const struct tcp_buffer *buffer)
{
	return TCP_BUFFER_SIZE - buffer->end;
}

static inline void tcp_buffer_close_if_empty(struct tcp_buffer *buffer)
{
	if (buffer->bytes && !tcp_buffer_size(buffer))
		tcp_buffer_close(buffer);
}

#endif
