/* The memory of the tcp link's buffers, with a lock-free pool of spares. */
#include "wv/soft/tcp/buffer.h"

#include "compat/util/alloc.h"

#include <stdatomic.h>
#include <string.h>

#define SPARES 16

/* Most buffers are empty again within the call that opened them, so a few serve all connections. */
static _Atomic(uint8_t *) spares[SPARES];

bool tcp_buffer_open(struct tcp_buffer *buffer)
{
	for (size_t i = 0; i < SPARES && !buffer->bytes; i++) {
		if (atomic_load_explicit(&spares[i], memory_order_relaxed))
			buffer->bytes = atomic_exchange(&spares[i], NULL);
	}
	if (!buffer->bytes)
		buffer->bytes = lazy_alloc(TCP_BUFFER_SIZE);
	return buffer->bytes;
}

void tcp_buffer_close(struct tcp_buffer *buffer)
{
	uint8_t *bytes = buffer->bytes;

	*buffer = (struct tcp_buffer){ 0 };
	for (size_t i = 0; i < SPARES && bytes; i++) {
		if (!atomic_load_explicit(&spares[i], memory_order_relaxed))
			bytes = atomic_exchange(&spares[i], bytes);
	}
	if (bytes)
		lazy_free(bytes, TCP_BUFFER_SIZE);
}

void tcp_buffer_compact(struct tcp_buffer *buffer)
{
	if (!buffer->start)
		return;
	memmove(buffer->bytes, buffer->bytes + buffer->start, tcp_buffer_size(buffer));
	buffer->end -= buffer->start;
	buffer->start = 0;
}
