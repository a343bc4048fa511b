/* Reads frames into a buffer, or long payloads straight into the program's memory. */
#include "wv/soft/tcp/input.h"

#include "compat/util/cancellation.h"
#include "wv/soft/common/payload.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* The budget keeps one busy connection from monopolising a thread, or the locks that it holds. */
#define BUDGET_BYTES (UINT32_C(2) << 20)

/*
 * From this size up, reading a payload straight to its place saves more than the extra calls cost.
 */
#define LONG_FRAME (UINT32_C(16) << 10)

/* This many bytes cover any header, and the whole of any frame that has no payload. */
#define PEEK_SIZE 128U

/* This many polls may leave a long frame in the socket, in the hope that its rest comes. */
#define MAX_WAITS 32

void tcp_input_reset_budget(struct tcp_input *input, bool is_polled)
{
	input->budget = input->has_ended ? 0 : BUDGET_BYTES;
	input->is_polled = is_polled;
}

static bool end_input(struct tcp_input *input, int error)
{
	input->has_ended = true;
	input->error = error;
	input->budget = 0;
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
	input->budget -= emptied_socket ? input->budget : MIN(size, input->budget);
}

static uint8_t *next_frame(const struct tcp_input *input)
{
	return input->buffer.bytes + input->buffer.start;
}

/* Reads up to `wanted` bytes. Returns whether there were any. */
static hot_inline bool fill_buffer(struct tcp_input *input, uint32_t wanted)
{
	struct tcp_buffer *buffer = &input->buffer;

	if (!input->budget)
		return false;
	if (unlikely(!tcp_buffer_open(buffer)))
		return end_input(input, ENOMEM);
	if (!tcp_buffer_size(buffer) || wanted > tcp_buffer_room(buffer))
		tcp_buffer_compact(buffer);
	wanted = MIN(wanted, tcp_buffer_room(buffer));

	const ssize_t size = recv_uncancelled(input->socket, buffer->bytes + buffer->end, wanted);
	if (size > 0) {
		buffer->end += (uint32_t)size;
		count_read(input, (uint32_t)size, size < wanted);
		return true;
	}
	input->budget = 0;
	return size < 0 && errno == EAGAIN ? false : end_input(input, size ? errno : 0);
}

/*
 * Returns how far to read ahead. After a long frame that is little, so that the next payload stays
 * in the socket and can be read straight to its place.
 */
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
		if (!fill_buffer(input, size - tcp_buffer_size(&input->buffer) + read_ahead(input)))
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

const uint8_t *tcp_input_peek(struct tcp_input *input, enum tcp_term_code *term)
{
	while (!has_header(input)) {
		if (!fill_buffer(input, read_ahead(input)))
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
		*term = TERM_CRC;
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

/*
 * Copies the data into the parts. Returns the first part that is not full, cut down to what it
 * still lacks, or NULL after a memory fault.
 */
static struct iovec *scatter_payload(struct iovec *part, const uint8_t *data, size_t size)
{
	while (size) {
		const size_t piece = MIN(size, part->iov_len);

		if (unlikely(!payload_place(part->iov_base, data, piece)))
			return NULL;
		part->iov_base = (uint8_t *)part->iov_base + piece;
		part->iov_len -= piece;
		data += piece;
		size -= piece;
		part += !part->iov_len;
	}
	return part;
}

/* Only unmapped memory, or TCP urgent data, can make a read of waiting bytes come up short. */
static __attribute__((cold)) enum tcp_placement explain_short_read(struct tcp_input *input,
								   const struct iovec *part,
								   const struct iovec *end,
								   int error)
{
	bool is_mapped = error != EFAULT;

	for (; is_mapped && part < end; part++)
		is_mapped = checked_populate(part->iov_base, part->iov_len, true);
	if (is_mapped)
		end_input(input, error);
	else
		payload_explain_fault();
	return is_mapped ? PLACEMENT_LATER : PLACEMENT_FAULT;
}

/*
 * Reads the payload beyond its first `buffered` bytes straight into the parts, except for the last
 * byte. That goes into the buffer with the trailer, so that it can be stored last.
 */
static enum tcp_placement read_directly(struct tcp_input *input, const struct frame *frame,
					struct iovec *parts, struct iovec *end, uint32_t buffered)
{
	const uint32_t tail = 1 + frame_trailer_size(frame->size);
	const uint32_t size = frame->size - 1 - buffered;
	uint8_t *last = (uint8_t *)end[-1].iov_base + --end[-1].iov_len;
	struct iovec *part = scatter_payload(
		parts, next_frame(input) + frame_header_size(frame->opcode), buffered);

	if (unlikely(!part))
		return PLACEMENT_FAULT;
	*end = (struct iovec){ input->buffer.bytes, tail + PEEK_SIZE };
	input->buffer.start = 0;
	input->buffer.end = 0;

	struct msghdr message = { .msg_iov = part, .msg_iovlen = (size_t)(end - part) + 1 };
	const ssize_t got = uncancelled(recvmsg(input->socket, &message, 0));
	if (unlikely(got < size + tail))
		return explain_short_read(input, part, end, got < 0 ? errno : EPROTO);
	input->buffer.end = (uint32_t)got - size;
	count_read(input, (uint32_t)got, input->buffer.end < end->iov_len);
	if (unlikely(!payload_place(last, next_frame(input), 1)))
		return PLACEMENT_FAULT;
	pass_frame(input, tail);
	return PLACEMENT_DONE;
}

enum tcp_placement tcp_input_place(struct tcp_input *input, const struct frame *frame,
				   struct iovec *parts, uint32_t count)
{
	const uint32_t header = frame_header_size(frame->opcode);
	const uint32_t buffered = tcp_buffer_size(&input->buffer) - header;
	const bool is_long =
		frame->size > buffered + LONG_FRAME / 2 && input->budget && !input->buffers_all;

	if (is_long && kernel_has(input, frame->size - buffered + frame_trailer_size(frame->size)))
		return read_directly(input, frame, parts, parts + count, buffered);
	if ((is_long && input->is_polled && input->waits++ < MAX_WAITS) || !tcp_input_whole(input))
		return PLACEMENT_LATER;
	if (unlikely(!scatter_payload(parts, next_frame(input) + header, frame->size)))
		return PLACEMENT_FAULT;
	tcp_input_drop(input);
	return PLACEMENT_DONE;
}
