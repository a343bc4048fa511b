/* What the two sides of a handshake agree on. No I/O. */
#ifndef WV_SOFT_TCP_NEGOTIATE_H
#define WV_SOFT_TCP_NEGOTIATE_H

#include "wv/core/cm/connection.h"
#include "wv/soft/tcp/frame.h"
#include "wv/soft/tcp/mpa.h"

/* What this side's Reads name as their sink. It opens no memory; some cards refuse 0. */
#define TCP_SINK_KEY 1

/* Between two ends of this library, each may have this many confirmations outstanding. */
#define TCP_MAX_CONFIRMATIONS 16U

enum tcp_peer {
	TCP_PEER_STANDARD,
	/* It takes confirmations beyond the read limits, and acknowledges as it closes. */
	TCP_PEER_THIS_LIBRARY,
	/*
	 * If siw is sending when an empty Read arrives, it answers from the memory of its previous
	 * request, or ends the connection. So a peer that cannot be told from siw gets none.
	 */
	TCP_PEER_LIKE_SIW,
};

struct tcp_params {
	uint8_t revision;
	bool is_enhanced;
	bool has_crc;
	/* The enum mpa_ready kinds that may open the stream; 0 unless it is peer-to-peer. */
	uint32_t ready;
	uint32_t inbound_reads;
	uint32_t outbound_reads;
	enum tcp_peer peer;
	uint32_t peer_grant; /* the Reads that a standard peer says it takes, or MPA_ANY_LIMIT */
	uint32_t peer_ord;   /* and those that it says it makes */
};

/* What this side asks for. */
struct tcp_params tcp_params_of_request(bool wants_crc, bool is_revision_1);

/* Each narrows the terms by the peer's frame, and returns NULL or why they cannot be met. */
const char *tcp_params_take_request(struct tcp_params *params, const struct mpa_frame *request);
const char *tcp_params_take_reply(struct tcp_params *params, const struct mpa_frame *reply);

/* What a Terminate has to say of a reply to the program's request, or FAULT_NONE (RFC 6581). */
enum tcp_fault tcp_fault_of_reply(const struct mpa_frame *reply,
				  const struct wv_conn_param *request);

/* The request or reply that states the terms, with the application's offer. */
struct mpa_frame tcp_params_frame(const struct tcp_params *params,
				  const struct wv_conn_param *param);

/* How many Reads and confirmations together may be outstanding at the peer. */
uint32_t tcp_params_read_slots(const struct tcp_params *params);

/* How many of those may be confirmations. With none, a request succeeds once it has left. */
uint32_t tcp_params_confirmation_limit(const struct tcp_params *params);

struct wv_conn_param tcp_conn_param_of(const struct mpa_frame *frame);

/* The ready message of the terms' kind. */
struct frame tcp_ready_frame(const struct tcp_params *params);
bool tcp_is_ready_frame(const struct tcp_params *params, const struct frame *frame);

#endif
