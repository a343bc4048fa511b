/* Negotiates a connection's parameters from MPA's request and reply. This code does no I/O. */
#ifndef WV_SOFT_TCP_NEGOTIATE_H
#define WV_SOFT_TCP_NEGOTIATE_H

#include "wv/core/cm/connection.h"
#include "wv/soft/tcp/frame.h"
#include "wv/soft/tcp/mpa.h"

/*
 * This side's Reads name this STag as their sink. It gives access to no memory, and is not 0
 * because some cards refuse that.
 */
#define TCP_SINK_KEY 1

/* Between two ends of this library, each may have this many confirmations outstanding. */
#define TCP_MAX_CONFIRMATIONS 16U

enum tcp_peer {
	TCP_PEER_STANDARD,
	/* This peer takes confirmations beyond the IRD, and acknowledges as it closes. */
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
	uint32_t peer_ird; /* the IRD that the peer states, or MPA_ANY_LIMIT */
	uint32_t peer_ord; /* the ORD that the peer states, or MPA_ANY_LIMIT */
};

/* Returns the parameters that this side asks for in a request. */
struct tcp_params tcp_params_of_request(bool wants_crc, bool is_revision_1);

/*
 * Each of these narrows the parameters by the peer's frame. It returns NULL, or the reason why no
 * agreement is possible.
 */
const char *tcp_params_take_request(struct tcp_params *params, const struct mpa_frame *request);
const char *tcp_params_take_reply(struct tcp_params *params, const struct mpa_frame *reply);

/* Returns the error for which a reply must get a Terminate, or TERM_NONE (RFC 6581). */
enum tcp_term_code tcp_fault_of_reply(const struct mpa_frame *reply,
				      const struct wv_conn_param *request);

/* Builds the request or reply from the negotiated and the program's connection parameters. */
struct mpa_frame tcp_params_frame(const struct tcp_params *params,
				  const struct wv_conn_param *param);

/* Returns how many Reads and confirmations together may be outstanding at the peer. */
uint32_t tcp_params_read_slots(const struct tcp_params *params);

/*
 * Returns how many confirmations may be outstanding. With 0, a Send or a Write succeeds once the
 * kernel has taken it.
 */
uint32_t tcp_params_confirmation_limit(const struct tcp_params *params);

struct wv_conn_param tcp_conn_param_of(const struct mpa_frame *frame);

/* Returns the ready message of the negotiated kind. */
struct frame tcp_ready_frame(const struct tcp_params *params);
bool tcp_is_ready_frame(const struct tcp_params *params, const struct frame *frame);

#endif
