#include "wv/soft/tcp/input.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* So that one busy connection cannot keep a thread, or the locks that it holds. */
#define TURN_BYTES (UINT32_C(2) << 20)

/* From here up, reading a payload straight to its place saves more than the extra calls cost. */
#define LONG_FRAME (UINT32_C(16) << 10)

/* Covers any header, and any frame that is nothing else. */
#define PEEK_SIZE 128U

/* How many polls leave a long frame in the socket, in the hope that its rest comes. */
#define MAX_WAITS 32

void tcp_input_begin_turn(struct tcp_input *input, bool is_polled)
{
	input->allowance = input->has_ended ? 0 : TURN_BYTES;
	input->is_polled = is_polled;
}

static bool end_input(struct tcp_input *input, int error)
{
	input->has_ended = true;
	input->error = error;
	input->allowance = 0;
	return false;
}

void tcp_input_abandon(struct tcp_input *input, int error)
{
	end_input(input, error);
	tcp_buffer_close(&input->buffer);
}

static void count_read(struct tcp_input *input, uint32_t size, bool emptied_socket)
{
	input->in_kernel -= MIN(size, input->in_kernel);
	input->allowance -= emptied_socket ? input->allowance : MIN(size, input->allowance);
}

static uint8_t *next_frame(const struct tcp_input *input)
{
	return input->buffer.bytes + input->buffer.start;
}

/* Reads up to `wanted` bytes. Returns whether there were any. */
static bool fill(struct tcp_input *input, uint32_t wanted)
{
	struct tcp_buffer *buffer = &input->buffer;

	if (!input->allowance)
		return false;
	if (unlikely(!tcp_buffer_open(buffer)))
		return end_input(input, ENOMEM);
	if (!tcp_buffer_size(buffer) || wanted > tcp_buffer_room(buffer))
		tcp_buffer_compact(buffer);
	wanted = MIN(wanted, tcp_buffer_room(buffer));

	const ssize_t size = recv(input->socket, buffer->bytes + buffer->end, wanted, 0);
	if (size > 0) {
		buffer->end += (uint32_t)size;
		count_read(input, (uint32_t)size, size < wanted);
		return true;
	}
	input->allowance = 0;
	return size < 0 && errno == EAGAIN ? false : end_input(input, size ? errno : 0);
}

/* How much to read while the length of what comes is unknown, or short. */
static uint32_t read_ahead(const struct tcp_input *input)
{
	if (input->expects_long_frame)
		return PEEK_SIZE;
	return input->has_crc ? TCP_BUFFER_SIZE / 2 : LONG_FRAME;
}

const uint8_t *tcp_input_whole(struct tcp_input *input)
{
	const uint32_t size = frame_measure(next_frame(input));

	while (tcp_buffer_size(&input->buffer) < size) {
		if (!fill(input, size - tcp_buffer_size(&input->buffer) + read_ahead(input)))
			return NULL;
	}
	return next_frame(input);
}

static bool has_header(const struct tcp_input *input)
{
	const uint32_t size = tcp_buffer_size(&input->buffer);

	return size >= FRAME_LENGTH_SIZE &&
	       size >= MIN(frame_measure(next_frame(input)), PEEK_SIZE);
}

const uint8_t *tcp_input_peek(struct tcp_input *input, enum tcp_fault *fault)
{
	while (!has_header(input)) {
		if (!fill(input, read_ahead(input)))
			return NULL;
	}
	input->expects_long_frame = frame_measure(next_frame(input)) >= LONG_FRAME;
	if (!input->has_crc || input->is_checked)
		return next_frame(input);

	const uint8_t *frame = tcp_input_whole(input);
	if (!frame)
		return NULL;
	input->is_checked = frame_has_good_crc(frame);
	if (unlikely(!input->is_checked))
		*fault = FAULT_CRC;
	return frame;
}

static void pass_frame(struct tcp_input *input, uint32_t buffered)
{
	input->buffer.start += buffered;
	input->is_checked = false;
	input->waits = 0;
}

void tcp_input_drop(struct tcp_input *input)
{
	pass_frame(input, frame_measure(next_frame(input)));
}

static bool kernel_has(struct tcp_input *input, uint32_t size)
{
	int waiting;

	if (input->in_kernel < size && !ioctl(input->socket, FIONREAD, &waiting))
		input->in_kernel = (uint32_t)waiting;
	return input->in_kernel >= size;
}

/* Returns the first part that is not full, cut down to what it still lacks. */
static struct iovec *scatter(struct iovec *part, const uint8_t *data, size_t size)
{
	while (size) {
		const size_t piece = MIN(size, part->iov_len);

		part->iov_base = mempcpy(part->iov_base, data, piece);
		part->iov_len -= piece;
		data += piece;
		size -= piece;
		part += !part->iov_len;
	}
	return part;
}

/* Fills the parts from the socket, and the buffer with at least `tail` bytes that follow. */
static bool read_directly(struct tcp_input *input, struct iovec *part, struct iovec *end,
			  uint32_t size, uint32_t tail)
{
	struct msghdr message = { .msg_iov = part, .msg_iovlen = (size_t)(end - part) + 1 };

	*end = (struct iovec){ input->buffer.bytes, tail + PEEK_SIZE };
	input->buffer.start = 0;
	input->buffer.end = 0;

	/* Only urgent data, or memory that is no longer mapped, can make it come up short. */
	const ssize_t got = recvmsg(input->socket, &message, 0);
	if (unlikely(got < size + tail))
		return end_input(input, got < 0 ? errno : EPROTO);
	input->buffer.end = (uint32_t)got - size;
	count_read(input, (uint32_t)got, input->buffer.end < end->iov_len);
	return true;
}

bool tcp_input_place(struct tcp_input *input, const struct frame *frame, struct iovec *parts,
		     uint32_t count)
{
	const uint32_t header = frame_header_size(frame->opcode);
	const uint32_t tail = 1 + frame_trailer_size(frame->size);
	const uint32_t body = frame->size - 1;
	const uint32_t buffered = tcp_buffer_size(&input->buffer) - header;

	if (!frame->size) {
		tcp_input_drop(input);
		return true;
	}

	uint8_t *last = (uint8_t *)parts[count - 1].iov_base + --parts[count - 1].iov_len;
	const bool is_long = body >= buffered + LONG_FRAME / 2 && input->allowance;
	if (is_long && kernel_has(input, body - buffered + tail)) {
		if (!read_directly(input, scatter(parts, next_frame(input) + header, buffered),
				   parts + count, body - buffered, tail))
			return false;
	} else {
		if ((is_long && input->is_polled && input->waits++ < MAX_WAITS) ||
		    !tcp_input_whole(input))
			return false;
		scatter(parts, next_frame(input) + header, body);
		input->buffer.start += header + body;
	}
	__atomic_store_n(last, *next_frame(input), __ATOMIC_RELEASE);
	pass_frame(input, tail);
	return true;
}
