/*
 * The frames of an established connection: RDMAP (RFC 5040, RFC 7306) in DDP (RFC 5041) in MPA (RFC
 * 5044), with no markers. This code does no I/O.
 *
 * A frame (an FPDU) is a header, a payload and a trailer. The header is the part whose size the
 * opcode fixes: MPA's length, DDP's header, and RDMAP's fields. The trailer is the padding and the
 * CRC.
 */
#ifndef WV_SOFT_TCP_FRAME_H
#define WV_SOFT_TCP_FRAME_H

#include "wv/soft/tcp/terminate.h"

#define FRAME_LENGTH_SIZE 2U
#define FRAME_MAX_HEADER 72U
#define FRAME_MAX_TRAILER 7U
#define FRAME_MAX_SIZE 65544U

/* A Terminate's payload is longest when it quotes a Read request. */
#define FRAME_MAX_TERMINATE 52U

enum frame_opcode {
	FRAME_WRITE,
	FRAME_READ,
	FRAME_READ_RESPONSE,
	FRAME_SEND,
	FRAME_SEND_INVALIDATE,
	FRAME_SEND_SOLICITED,
	FRAME_SEND_SOLICITED_INVALIDATE,
	FRAME_TERMINATE,
	FRAME_IMMEDIATE,
	FRAME_IMMEDIATE_SOLICITED,
	FRAME_ATOMIC,
	FRAME_ATOMIC_RESPONSE,
	FRAME_OPCODES
};

/* These are DDP's untagged queues. Each numbers its messages from 1. */
enum frame_queue {
	QUEUE_SENDS,
	QUEUE_READS,
	QUEUE_TERMINATES,
	QUEUE_ATOMIC_RESPONSES,
	QUEUE_TAGGED, /* no queue: a tagged frame */
};

enum frame_atomic_operation {
	ATOMIC_FETCH_ADD = 0,
	ATOMIC_COMPARE_SWAP = 2
};

struct frame_place {
	uint32_t key;
	uint64_t address;
};

struct frame_atomic {
	uint32_t operation;
	uint32_t id;
	struct frame_place target;
	uint64_t operand;
	uint64_t operand_mask;
	uint64_t compare;
	uint64_t compare_mask;
};

struct frame {
	enum frame_opcode opcode;
	bool is_last;
	uint32_t size;	   /* of the payload */
	uint32_t key;	   /* the STag of a tagged frame's target, or that a Send invalidates */
	uint32_t sequence; /* the MSN of an untagged frame's message */
	uint64_t offset;   /* the offset within that message, or a tagged frame's address */
	union {
		struct {
			struct frame_place sink;
			uint32_t size;
			struct frame_place source;
		} read;
		struct frame_atomic atomic;
		struct {
			uint32_t id;
			uint64_t value;
		} original;
		uint8_t immediate[8];
	};
};

/* This is the decoded payload of a Terminate. */
struct frame_terminate {
	enum tcp_term_code term;
	bool quotes_frame;
	bool quotes_request;	   /* It quotes a request, which the next three fields name. */
	enum frame_queue queue;	   /* QUEUE_TAGGED for a Write */
	uint32_t sequence;	   /* the MSN of any other request */
	struct frame_place target; /* the STag and address of a Write's frame */
	uint32_t size;		   /* bytes of the payload that are Terminate fields */
};

enum frame_queue frame_queue(enum frame_opcode opcode);
uint32_t frame_header_size(enum frame_opcode opcode);
uint32_t frame_trailer_size(uint32_t payload_size);

/* Returns the size of a whole frame, from its first FRAME_LENGTH_SIZE bytes. */
uint32_t frame_measure(const uint8_t *bytes);

/* Returns the size of the largest frame to send, if each is to fit a TCP segment of that size. */
uint32_t frame_limit(uint32_t segment_size);

/* Returns the largest payload of a frame of at most `limit` bytes. */
uint32_t frame_capacity(enum frame_opcode opcode, uint32_t limit);

/* Writes the header, and returns its size. */
uint32_t frame_encode(const struct frame *frame, uint8_t *bytes);

/* Adds the trailer to a header and its payload. Returns the frame's size. */
uint32_t frame_seal(uint8_t *bytes, bool with_crc);

bool frame_has_good_crc(const uint8_t *bytes);

/* Checks and decodes a header. `bytes` holds the whole frame, or FRAME_MAX_HEADER bytes of it. */
enum tcp_term_code frame_decode(const uint8_t *bytes, struct frame *frame);

/*
 * Writes a Terminate's payload, and returns its size. `culprit` is the offending frame, as
 * frame_decode needs it, or NULL.
 */
uint32_t frame_encode_terminate(enum tcp_term_code term, const uint8_t *culprit,
				uint8_t payload[FRAME_MAX_TERMINATE]);
struct frame_terminate frame_decode_terminate(const uint8_t *payload, uint32_t size);

/* Returns the value that an atomic leaves in place of `old`. */
uint64_t frame_atomic_result(const struct frame_atomic *atomic, uint64_t old);

#endif
