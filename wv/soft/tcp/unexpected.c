/* Stores unexpected frames in one buffer that grows as needed. */
#include "wv/soft/tcp/unexpected.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* This limit exceeds what both ends' sockets hold, so the answer to a confirmation is reached. */
#define MAX_SIZE (UINT32_C(64) << 20)

bool tcp_unexpected_is_full(const struct tcp_unexpected *unexpected)
{
	return tcp_buffer_size(&unexpected->frames.buffer) > MAX_SIZE - FRAME_MAX_SIZE;
}

/* Keeping half of the memory free means that frames are moved to the front only rarely. */
static bool make_room(struct tcp_unexpected *unexpected, uint32_t size)
{
	struct tcp_buffer *buffer = &unexpected->frames.buffer;

	if (size <= unexpected->capacity - buffer->end)
		return true;
	tcp_buffer_compact(buffer);

	const uint32_t capacity = MAX(2 * (buffer->end + size), unexpected->capacity);
	uint8_t *bytes = realloc(buffer->bytes, capacity);
	if (!bytes)
		return false;
	buffer->bytes = bytes;
	unexpected->capacity = capacity;
	return true;
}

bool tcp_unexpected_add(struct tcp_unexpected *unexpected, struct tcp_input *input)
{
	struct tcp_buffer *buffer = &unexpected->frames.buffer;
	const uint8_t *frame = tcp_unexpected_is_full(unexpected) ? NULL : tcp_input_whole(input);

	if (!frame)
		return false;

	const uint32_t size = frame_measure(frame);
	if (!make_room(unexpected, size)) {
		tcp_input_abandon(input, ENOMEM);
		return false;
	}
	memcpy(buffer->bytes + buffer->end, frame, size);
	buffer->end += size;
	tcp_input_drop(input);
	return true;
}

void tcp_unexpected_clear(struct tcp_unexpected *unexpected)
{
	free(unexpected->frames.buffer.bytes);
	*unexpected = (struct tcp_unexpected){ 0 };
}
