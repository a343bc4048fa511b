/*
 * The frames that open a connection: MPA's request and reply (RFC 5044, RFC 6581). This code does
 * no I/O.
 */
#ifndef WV_SOFT_TCP_MPA_H
#define WV_SOFT_TCP_MPA_H

#include "compat/util/base.h"

#define MPA_HEADER_SIZE 20U
#define MPA_MAX_DATA 512U
#define MPA_MAX_SIZE (MPA_HEADER_SIZE + MPA_MAX_DATA)

/* This IRD or ORD means that the peer leaves the limit to the programs. */
#define MPA_ANY_LIMIT 0x3fffU

enum mpa_kind {
	MPA_REQUEST,
	MPA_REPLY
};

/*
 * These empty messages can serve as the ready message (RTR). A request offers some, and the reply
 * picks one.
 */
enum mpa_ready {
	MPA_READY_WRITE = 1 << 0,
	MPA_READY_READ = 1 << 1,
	MPA_READY_SEND = 1 << 2,
};

struct mpa_frame {
	uint8_t revision;
	bool wants_markers;
	bool wants_crc;
	bool rejects;

	bool is_enhanced; /* the frame has the next four fields (RFC 6581) */
	bool peer_to_peer;
	uint32_t ready;
	uint32_t inbound_reads;
	uint32_t outbound_reads;

	const uint8_t *data;
	uint32_t data_size;
};

/*
 * Returns the size of the frame, as far as its first `size` bytes tell, or 0 if they do not start a
 * valid frame of that kind.
 */
size_t mpa_measure(enum mpa_kind kind, const uint8_t *bytes, size_t size);

/* Decodes a whole frame that mpa_measure has accepted. The result's data points into `bytes`. */
struct mpa_frame mpa_decode(const uint8_t *bytes);

/* Writes the frame, and returns its size. */
size_t mpa_encode(enum mpa_kind kind, const struct mpa_frame *frame, uint8_t bytes[MPA_MAX_SIZE]);

#endif
