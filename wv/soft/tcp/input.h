/*
 * Frames from a socket. A frame is taken whole or not at all, so one that is cut short or has a bad
 * CRC changes no memory, and nothing points into the application's memory between calls.
 */
#ifndef WV_SOFT_TCP_INPUT_H
#define WV_SOFT_TCP_INPUT_H

#include "wv/soft/tcp/buffer.h"
#include "wv/soft/tcp/frame.h"

#include <sys/uio.h>

struct tcp_input {
	int socket;
	bool has_crc;
	bool has_ended; /* the socket has no more to give */
	int error;	/* that ended it, unless the peer closed */
	struct tcp_buffer buffer;

	uint32_t allowance; /* of bytes that this turn may still read */
	uint32_t in_kernel; /* bytes that are known to wait in the socket */
	uint32_t waits;	    /* polls that have left the next frame there */
	bool is_polled;
	bool is_checked; /* the next frame's CRC */
	bool expects_long_frame;
};

/* A turn ends once the socket is empty, or has had its share. A polled one is soon repeated. */
void tcp_input_reset_budget(struct tcp_input *input, bool is_polled);

/* Ends it, and drops what it holds. */
void tcp_input_abandon(struct tcp_input *input, int error);

/*
 * The start of the next frame, enough to decode it, or NULL. A frame with no payload is whole.
 * Sets *fault if its CRC is bad.
 */
const uint8_t *tcp_input_peek(struct tcp_input *input, enum tcp_fault *fault);

/* All of the frame that was peeked, or NULL if the rest has yet to come. */
const uint8_t *tcp_input_whole(struct tcp_input *input);

/* Passes over a frame that is whole. */
void tcp_input_drop(struct tcp_input *input);

enum tcp_placement {
	PLACEMENT_DONE,
	PLACEMENT_LATER, /* the rest of the frame has yet to come */
	PLACEMENT_FAULT, /* the memory is gone, and so is the stream's position */
};

/*
 * Takes the frame, and stores its payload in the parts, the last byte last (DT-17). Changes the
 * list, which needs room for one more part.
 */
enum tcp_placement tcp_input_place(struct tcp_input *input, const struct frame *frame,
				   struct iovec *parts, uint32_t count);

#endif
