/*
 * Writes messages to a socket as frames. A frame that has been started is finished from the buffer,
 * so nothing points into the program's memory between calls, and a Terminate can always follow.
 */
#ifndef WV_SOFT_TCP_OUTPUT_H
#define WV_SOFT_TCP_OUTPUT_H

#include "wv/soft/common/key_table.h"
#include "wv/soft/tcp/buffer.h"
#include "wv/soft/tcp/frame.h"

/*
 * A shorter payload is copied, so that it can be corked. That costs no latency, and makes a stream
 * of 4 to 16 KiB Sends two to three times as fast as having the kernel gather each.
 */
#define TCP_LONG_PAYLOAD (UINT32_C(32) << 10)

struct tcp_output {
	int socket;
	bool has_crc;
	bool is_blocked; /* the socket is full, or the budget is spent */
	bool is_shut;	 /* the socket takes nothing any more */
	bool has_sent;	 /* set by each send, and cleared by the watchdog */
	int error;	 /* the errno that shut the output, or 0 */
	struct tcp_buffer buffer;

	uint32_t budget; /* bytes left in the budget for sending */
	uint32_t frame_limit;
	uint32_t long_messages;
};

struct tcp_message {
	struct frame frame;	/* the header, as if the message were one frame */
	struct key_cache *keys; /* NULL if the SGEs need no key check */
	const struct wv_sge *sges;
	/* This optional frame has no payload, and shares a system call with the message's end. */
	const struct frame *next_frame;
};

enum tcp_output_result {
	OUTPUT_TAKEN,
	OUTPUT_BLOCKED,
	OUTPUT_BAD_KEY
};

void tcp_output_reset_budget(struct tcp_output *output);

/*
 * Sends or buffers the message from *offset on, and advances *offset. That is 0 again once all of
 * the message is taken.
 */
enum tcp_output_result tcp_output_add(struct tcp_output *output, const struct tcp_message *message,
				      uint32_t *offset);

/* Adds a message that is nothing but a header. Returns false if the output is blocked. */
bool tcp_output_add_header(struct tcp_output *output, const struct frame *frame);

/*
 * Adds a short message of one frame, even to an output that is blocked. Only the acknowledgement
 * and the Terminate that end a stream may use it.
 */
void tcp_output_add_last(struct tcp_output *output, const struct frame *frame, const void *payload);

/* Sends the buffered bytes. Returns whether the kernel has taken them all. */
bool tcp_output_flush(struct tcp_output *output);

/* Shuts down the socket's sending side, and drops what is still buffered. */
void tcp_output_shut(struct tcp_output *output);

#endif
