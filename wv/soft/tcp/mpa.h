/* The frames that open a connection: MPA's request and reply (RFC 5044, RFC 6581). No I/O. */
#ifndef WV_SOFT_TCP_MPA_H
#define WV_SOFT_TCP_MPA_H

#include "compat/util/base.h"

#define MPA_HEADER_SIZE 20U
#define MPA_MAX_DATA 512U
#define MPA_MAX_SIZE (MPA_HEADER_SIZE + MPA_MAX_DATA)

/* A read limit that the peer leaves to the applications. */
#define MPA_ANY_LIMIT 0x3fffU

enum mpa_kind {
	MPA_REQUEST,
	MPA_REPLY
};

/* The empty messages that can say "ready". A request offers some, and a reply picks. */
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

	bool is_enhanced; /* it has these four */
	bool peer_to_peer;
	uint32_t ready;
	uint32_t inbound_reads;
	uint32_t outbound_reads;

	const uint8_t *data;
	uint32_t data_size;
};

/* The size of the frame that starts so, as far as `size` bytes tell. 0 if it is no such frame. */
size_t mpa_measure(enum mpa_kind kind, const uint8_t *bytes, size_t size);

/* Of a whole frame that has been measured. The data points into it. */
struct mpa_frame mpa_decode(const uint8_t *bytes);

/* Returns the size. */
size_t mpa_encode(enum mpa_kind kind, const struct mpa_frame *frame, uint8_t bytes[MPA_MAX_SIZE]);

#endif
