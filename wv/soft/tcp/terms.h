/* What the two sides of a handshake agree on. No I/O. */
#ifndef WV_SOFT_TCP_TERMS_H
#define WV_SOFT_TCP_TERMS_H

#include "wv/core/connection.h"
#include "wv/soft/tcp/frame.h"
#include "wv/soft/tcp/mpa.h"

/* What this side's Reads name as their sink. It opens no memory; some cards refuse 0. */
#define TCP_SINK_KEY 1

struct tcp_terms {
	uint8_t revision;
	bool is_enhanced;
	bool has_crc;
	/* The enum mpa_ready kinds that may open the stream; 0 unless it is peer-to-peer. */
	uint32_t ready;
	uint32_t inbound_reads;
	uint32_t outbound_reads;
};

/* What this side asks for. */
struct tcp_terms tcp_terms_of_request(bool wants_crc);

/* Each narrows the terms by the peer's frame, and returns NULL or why they cannot be met. */
const char *tcp_terms_take_request(struct tcp_terms *terms, const struct mpa_frame *request);
const char *tcp_terms_take_reply(struct tcp_terms *terms, const struct mpa_frame *reply);

/* The request or reply that states the terms, with the application's offer. */
struct mpa_frame tcp_terms_frame(const struct tcp_terms *terms, const struct wv_offer *offer);

struct wv_offer tcp_offer_of(const struct mpa_frame *frame);

/* The ready message of the terms' kind. */
struct frame tcp_ready_frame(const struct tcp_terms *terms);
bool tcp_is_ready_frame(const struct tcp_terms *terms, const struct frame *frame);

#endif
