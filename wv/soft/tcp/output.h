/*
 * Messages to a socket. A frame that has been started is finished from the buffer, so nothing
 * points into the application's memory between calls, and a Terminate can always follow.
 */
#ifndef WV_SOFT_TCP_OUTPUT_H
#define WV_SOFT_TCP_OUTPUT_H

#include "wv/soft/common/key_table.h"
#include "wv/soft/tcp/buffer.h"
#include "wv/soft/tcp/frame.h"

/* Below this, copying a payload costs less than having the kernel gather it. */
#define TCP_LONG_PAYLOAD 4096U

struct tcp_output {
	int socket;
	bool has_crc;
	bool is_blocked; /* the socket is full, or this turn has had its share */
	bool is_shut;	 /* the socket takes nothing any more */
	bool has_sent;	 /* since its owner cleared this */
	int error;	 /* that shut it */
	struct tcp_buffer buffer;

	uint32_t allowance; /* of bytes that this turn may still send */
	uint32_t frame_limit;
	uint32_t long_messages;
};

struct tcp_message {
	struct frame frame;	/* as if one frame took all of it */
	struct key_cache *keys; /* NULL if the data needs none */
	const struct wv_sge *sges;
	/* This frame has no payload, and leaves in the same system call as the end. May be NULL. */
	const struct frame *next_frame;
};

enum tcp_output_result {
	OUTPUT_TAKEN,
	OUTPUT_BLOCKED,
	OUTPUT_BAD_KEY
};

void tcp_output_reset_budget(struct tcp_output *output);

/* Takes the message from *offset on, and moves that along. It is 0 again once all is taken. */
enum tcp_output_result tcp_output_add(struct tcp_output *output, const struct tcp_message *message,
				      uint32_t *offset);

/* Adds a message that is nothing but a header. Returns false if the output is blocked. */
bool tcp_output_add_header(struct tcp_output *output, const struct frame *frame);

/* Adds a short message of one frame, even to an output that is blocked. Only the acknowledgement
 * and the Terminate that end a stream may use it. */
void tcp_output_add_last(struct tcp_output *output, const struct frame *frame, const void *payload);

/* Returns whether the kernel has all that was taken. */
bool tcp_output_flush(struct tcp_output *output);

/* Tells the peer that nothing follows. */
void tcp_output_shut(struct tcp_output *output);

#endif
