/* Where bytes wait between a socket and a frame. An empty buffer gives its memory back. */
#ifndef WV_SOFT_TCP_BUFFER_H
#define WV_SOFT_TCP_BUFFER_H

#include "compat/util/base.h"

/* Two of the largest frames that this side sends */
#define TCP_BUFFER_SIZE (UINT32_C(128) << 10)

/* Zeroed, it is empty. */
struct tcp_buffer {
	uint8_t *bytes;
	uint32_t start;
	uint32_t end;
};

/* Gives it memory, if it has none. False if there is none to be had. */
bool tcp_buffer_open(struct tcp_buffer *buffer);

/* Drops what it holds, and its memory. */
void tcp_buffer_close(struct tcp_buffer *buffer);

/* Moves what it holds to the front. */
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
