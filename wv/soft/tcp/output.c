/* Copies short frames into a buffer, and has the kernel gather long ones if there is no CRC. */
#include "wv/soft/tcp/output.h"

#include "compat/util/cancellation.h"
#include "wv/soft/common/payload.h"
#include "wv/soft/tcp/socket.h"

#include <errno.h>
#include <sys/socket.h>

/* The budget keeps one busy connection from monopolising a thread, or the locks that it holds. */
#define BUDGET_BYTES (UINT32_C(2) << 20)

#define BATCH_FRAMES 18
#define BATCH_PARTS (1 + 3 * BATCH_FRAMES + WV_MAX_SGES)

/* This much of the buffer is kept free for a message's next_frame, and for tcp_output_add_last. */
#define RESERVE 256U

/*
 * The MSS is read again this often: it grows with the peer's window, and shrinks with the path MTU.
 */
#define LONG_MESSAGES_PER_MEASURE 16

/*
 * A batch is the frames of one sendmsg, whose payloads are still in the program's memory. parts[0]
 * is the contents of the output buffer.
 */
struct batch {
	uint32_t frame_count;
	uint32_t part_count;
	size_t size;
	struct iovec parts[BATCH_PARTS];
	struct {
		uint8_t header[FRAME_MAX_HEADER];
		uint32_t payload_size;
		uint32_t end_part;
	} frames[BATCH_FRAMES];
	uint8_t ending[FRAME_MAX_TRAILER + FRAME_MAX_HEADER + FRAME_MAX_TRAILER];
};

void tcp_output_reset_budget(struct tcp_output *output)
{
	output->budget = BUDGET_BYTES;
	output->is_blocked = output->is_shut;
}

/* After an error both directions are shut down, so that the input sees the end too. */
static void break_output(struct tcp_output *output, int error)
{
	shutdown(output->socket, error ? SHUT_RDWR : SHUT_WR);
	output->error = error;
	output->is_shut = true;
	output->is_blocked = true;
	tcp_buffer_close(&output->buffer);
}

void tcp_output_shut(struct tcp_output *output)
{
	output->has_sent = true;
	break_output(output, 0);
}

/* Returns how much the kernel took. */
static uint32_t count_sent(struct tcp_output *output, ssize_t result, size_t offered)
{
	const uint32_t size = (uint32_t)MAX(result, 0);

	if (unlikely(result < 0) && errno != EAGAIN)
		break_output(output, errno);
	output->has_sent = true;
	output->budget -= MIN(size, output->budget);
	output->is_blocked |= size < offered || !output->budget;
	return size;
}

bool tcp_output_flush(struct tcp_output *output)
{
	struct tcp_buffer *buffer = &output->buffer;
	const uint32_t size = tcp_buffer_size(buffer);

	if (size && !output->is_blocked) {
		const ssize_t result =
			send_uncancelled(output->socket, buffer->bytes + buffer->start, size);
		const uint32_t sent = count_sent(output, result, size);

		buffer->start += sent;
	}
	tcp_buffer_close_if_empty(buffer);
	return !buffer->bytes && !output->error;
}

static bool open_buffer(struct tcp_output *output)
{
	if (unlikely(!tcp_buffer_open(&output->buffer)))
		break_output(output, ENOMEM);
	return output->buffer.bytes;
}

static struct frame frame_at(const struct tcp_output *output, const struct tcp_message *message,
			     uint32_t offset)
{
	struct frame frame = message->frame;

	frame.size = MIN(frame.size - offset, frame_capacity(frame.opcode, output->frame_limit));
	frame.is_last = offset + frame.size == message->frame.size;
	frame.offset += offset;
	return frame;
}

/*
 * Writes the message's next_frame, if it has one and `frame` is its last. Returns the bytes
 * written.
 */
static uint32_t encode_next_frame(const struct tcp_message *message, const struct frame *frame,
				  bool with_crc, uint8_t *bytes)
{
	if (!message->next_frame || !frame->is_last)
		return 0;
	frame_encode(message->next_frame, bytes);
	return frame_seal(bytes, with_crc);
}

static hot_inline bool make_room(struct tcp_output *output, uint32_t payload_size)
{
	const uint32_t size = FRAME_MAX_HEADER + payload_size + FRAME_MAX_TRAILER + RESERVE;

	return (likely(tcp_buffer_room(&output->buffer) >= size) || tcp_output_flush(output)) &&
	       open_buffer(output);
}

bool tcp_output_add_header(struct tcp_output *output, const struct frame *frame)
{
	struct tcp_buffer *buffer = &output->buffer;

	if (output->is_blocked || !make_room(output, 0))
		return false;
	frame_encode(frame, buffer->bytes + buffer->end);
	buffer->end += frame_seal(buffer->bytes + buffer->end, output->has_crc);
	return true;
}

/* The CRC is computed on the copy, since a program may change memory while its peer reads it. */
static hot_inline enum tcp_output_result copy_frame(struct tcp_output *output,
						    const struct tcp_message *message,
						    const struct frame *frame, uint32_t *offset)
{
	struct tcp_buffer *buffer = &output->buffer;

	if (!make_room(output, frame->size))
		return OUTPUT_BLOCKED;

	uint8_t *bytes = buffer->bytes + buffer->end;
	if (!sges_copy(message->keys, COPY_FROM_SGES, message->sges, *offset,
		       bytes + frame_encode(frame, bytes), frame->size))
		return OUTPUT_BAD_KEY;
	buffer->end += frame_seal(bytes, output->has_crc);
	buffer->end +=
		encode_next_frame(message, frame, output->has_crc, buffer->bytes + buffer->end);
	*offset += frame->size;
	return OUTPUT_TAKEN;
}

static bool add_to_batch(struct batch *batch, const struct tcp_message *message,
			 const struct frame *frame, uint32_t offset)
{
	static uint8_t blank_trailer[FRAME_MAX_TRAILER];
	uint8_t *header = batch->frames[batch->frame_count].header;
	struct iovec *part = &batch->parts[batch->part_count];
	uint32_t count;

	*part++ = (struct iovec){ header, frame_encode(frame, header) };
	if (!sges_map(message->keys, message->sges, offset, frame->size, part, &count))
		return false;
	part[count] = (struct iovec){ blank_trailer, frame_trailer_size(frame->size) };
	if (frame->is_last) {
		const size_t trailer = part[count].iov_len;

		part[count].iov_base = memset(batch->ending, 0, trailer);
		part[count].iov_len +=
			encode_next_frame(message, frame, false, batch->ending + trailer);
	}
	for (uint32_t i = 0; i < count + 2; i++)
		batch->size += batch->parts[batch->part_count++].iov_len;
	batch->frames[batch->frame_count].payload_size = frame->size;
	batch->frames[batch->frame_count++].end_part = batch->part_count;
	return true;
}

/*
 * Buffers the rest of a frame that the kernel took only in part, and moves *offset past the frames
 * that are taken. The kernel may have stopped at a page that is gone. That frame can then never
 * be finished, so the stream ends.
 */
static enum tcp_output_result finish_batch(struct tcp_output *output, const struct batch *batch,
					   size_t sent, uint32_t *offset)
{
	struct tcp_buffer *buffer = &output->buffer;
	const uint32_t buffered = (uint32_t)MIN(sent, batch->parts[0].iov_len);

	buffer->start += buffered;
	tcp_buffer_close_if_empty(buffer);
	sent -= buffered;
	for (uint32_t frame = 0, part = 1; sent; frame++) {
		for (; part < batch->frames[frame].end_part; part++) {
			const struct iovec *piece = &batch->parts[part];
			const size_t gone = MIN(sent, piece->iov_len);

			sent -= gone;
			if (gone == piece->iov_len)
				continue;
			if (!open_buffer(output))
				return OUTPUT_BLOCKED;
			if (!checked_copy(buffer->bytes + buffer->end,
					  (uint8_t *)piece->iov_base + gone,
					  piece->iov_len - gone)) {
				break_output(output, EFAULT);
				payload_explain_fault();
				return OUTPUT_BAD_KEY;
			}
			buffer->end += (uint32_t)(piece->iov_len - gone);
		}
		*offset += batch->frames[frame].payload_size;
	}
	return OUTPUT_TAKEN;
}

static out_of_line enum tcp_output_result
send_frames(struct tcp_output *output, const struct tcp_message *message, uint32_t *offset)
{
	struct batch batch;

	batch.frame_count = 0;
	batch.part_count = 1;
	batch.size = tcp_buffer_size(&output->buffer);
	batch.parts[0] =
		(struct iovec){ batch.size ? output->buffer.bytes + output->buffer.start : NULL,
				batch.size };
	for (uint32_t at = *offset; at < message->frame.size && batch.frame_count < BATCH_FRAMES;) {
		const struct frame frame = frame_at(output, message, at);

		if (!add_to_batch(&batch, message, &frame, at))
			return OUTPUT_BAD_KEY;
		at += frame.size;
	}

	const struct msghdr packet = { .msg_iov = batch.parts, .msg_iovlen = batch.part_count };
	const ssize_t result = uncancelled(sendmsg(output->socket, &packet, MSG_NOSIGNAL));
	if (unlikely(result < 0) && errno == EFAULT) {
		payload_explain_fault();
		return OUTPUT_BAD_KEY;
	}
	return finish_batch(output, &batch, count_sent(output, result, batch.size), offset);
}

static out_of_line enum tcp_output_result
add_frames(struct tcp_output *output, const struct tcp_message *message, uint32_t *offset)
{
	const uint32_t size = message->frame.size;

	if (unlikely(!output->frame_limit) ||
	    (size + FRAME_MAX_HEADER > output->frame_limit && !output->is_blocked &&
	     output->long_messages++ % LONG_MESSAGES_PER_MEASURE == 0))
		output->frame_limit = frame_limit(tcp_socket_segment_size(output->socket));
	do {
		if (output->is_blocked)
			return OUTPUT_BLOCKED;

		const bool is_direct = !output->has_crc &&
				       MIN(size - *offset, output->frame_limit) >= TCP_LONG_PAYLOAD;
		const struct frame frame = frame_at(output, message, *offset);
		const enum tcp_output_result result =
			is_direct ? send_frames(output, message, offset)
				  : copy_frame(output, message, &frame, offset);
		if (result != OUTPUT_TAKEN)
			return result;
	} while (*offset < size);
	*offset = 0;
	return OUTPUT_TAKEN;
}

enum tcp_output_result tcp_output_add(struct tcp_output *output, const struct tcp_message *message,
				      uint32_t *offset)
{
	const uint32_t size = message->frame.size;
	uint32_t end = 0;

	if (size >= TCP_LONG_PAYLOAD ||
	    size + FRAME_MAX_HEADER + FRAME_MAX_TRAILER > output->frame_limit || *offset)
		return add_frames(output, message, offset);
	return output->is_blocked ? OUTPUT_BLOCKED
				  : copy_frame(output, message, &message->frame, &end);
}

void tcp_output_add_last(struct tcp_output *output, const struct frame *frame, const void *payload)
{
	if (output->is_shut || !open_buffer(output))
		return;

	uint8_t *bytes = output->buffer.bytes + output->buffer.end;
	const uint32_t header_size = frame_encode(frame, bytes);

	if (frame->size)
		memcpy(bytes + header_size, payload, frame->size);
	output->buffer.end += frame_seal(bytes, output->has_crc);
}
