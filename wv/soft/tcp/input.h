/*
 * Reads frames from a socket. A frame is consumed whole or not at all, so one that is cut short or
 * has a bad CRC changes no memory, and nothing points into the program's memory between calls.
 */
#ifndef WV_SOFT_TCP_INPUT_H
#define WV_SOFT_TCP_INPUT_H

#include "wv/soft/tcp/buffer.h"
#include "wv/soft/tcp/frame.h"

#include <sys/uio.h>

struct tcp_input {
	int socket;
	bool has_crc;
	/*
	 * On a Multipath TCP socket FIONREAD counts the end of the stream as a byte, so a frame
	 * that is cut short could pass for whole. Each payload then goes through the buffer.
	 */
	bool buffers_all;
	bool has_ended; /* the socket has no more to give */
	int error;	/* the errno that ended the input, or 0 if the peer closed */
	struct tcp_buffer buffer;

	uint32_t budget;    /* bytes left in the budget for reading */
	uint32_t in_kernel; /* bytes that are known to wait in the socket */
	uint32_t waits;	    /* polls that have left the next frame in the socket */
	bool is_polled;
	bool is_checked; /* the next frame's CRC has been found good */
	bool expects_long_frame;
};

/*
 * Starts a new budget, which lasts until the socket is empty or enough has been read. `is_polled`
 * says that the caller will soon be back, so a long frame may be left in the socket until it is
 * whole.
 */
void tcp_input_reset_budget(struct tcp_input *input, bool is_polled);

/* Ends the input, and drops the buffered bytes. */
void tcp_input_abandon(struct tcp_input *input, int error);

/*
 * Returns the start of the next frame, enough to decode it, or NULL if that has yet to come. A
 * frame with no payload is returned whole. Sets *term if the CRC is bad.
 */
const uint8_t *tcp_input_peek(struct tcp_input *input, enum tcp_term_code *term);

/* Returns all of the frame that was peeked, or NULL if the rest has yet to come. */
const uint8_t *tcp_input_whole(struct tcp_input *input);

/* Consumes the next frame, which must be whole in the buffer. */
void tcp_input_drop(struct tcp_input *input);

enum tcp_placement {
	PLACEMENT_DONE,
	PLACEMENT_LATER, /* the rest of the frame has yet to come */
	PLACEMENT_FAULT, /* the destination is unmapped, and the stream's position is lost */
};

/*
 * Consumes the frame, and stores its payload in `parts`, the last byte last (DT-17). This changes
 * the array, which needs room for `count` + 1 entries.
 */
enum tcp_placement tcp_input_place(struct tcp_input *input, const struct frame *frame,
				   struct iovec *parts, uint32_t count);

#endif
