/*
 * The tcp data path, under the QP's lock. Receiving never waits for room to send, so two peers
 * cannot block each other. An "answer" is this side's response to a Read or an atomic of the
 * peer's. completion.c explains confirmations.
 */
#ifndef WV_SOFT_TCP_LINK_H
#define WV_SOFT_TCP_LINK_H

#include "wv/soft/common/soft.h"
#include "wv/soft/tcp/cork.h"
#include "wv/soft/tcp/delayed_answer.h"
#include "wv/soft/tcp/output.h"
#include "wv/soft/tcp/unexpected.h"

struct tcp_params;

/*
 * RFC 7306 has immediate data only as an 8-byte message of its own. The first half is the program's
 * value. If this tag is the second half, the value belongs to the Send that follows, and the
 * message consumes no receive.
 */
#define TCP_IMMEDIATE_OF_SEND "SEND"

/*
 * A confirmation may be stuck behind a message that waits for a receive, or come too late for a
 * side that closes. If the peer is this library, that side then reports unasked what it has placed.
 * This acknowledgement is an empty Write with this key, whose address is the count of messages.
 */
#define TCP_ACKNOWLEDGEMENT_KEY 2

/* This describes a Read or an atomic of the peer's that is yet to be answered. */
struct tcp_answer {
	bool is_atomic;
	struct frame_place sink; /* for an atomic: its id, and the value that it found */
	struct wv_sge source;
};

struct tcp_link {
	struct soft_link base;
	struct tcp_input input;
	struct tcp_output output;
	const union wv_address *peer;
	bool peer_is_this_library;

	/* These are the sequence numbers (MSNs) of each untagged queue's next message. */
	uint32_t next_in[QUEUE_TAGGED];
	uint32_t next_out[QUEUE_TAGGED];

	/* Sending */
	uint32_t handed_over; /* the kernel has all requests before this send queue position */
	uint32_t request_offset;
	uint32_t answer_offset;
	bool sent_first_message; /* of the two that a request with immediate data needs */
	bool request_is_stuck;	 /* the request being sent has a bad local token */
	bool answer_is_next;
	bool is_batching;
	bool disconnect_pending;
	struct tcp_cork cork;
	struct tcp_delayed_answer delayed_answer;

	/* Completing */
	struct wv_request *unconfirmed; /* the latest Send or Write, if no Read has followed it */
	uint32_t confirmations;		/* sent, and not yet answered */
	uint32_t confirmation_limit;
	/*
	 * This many of the oldest confirmations complete nothing when they are answered: their
	 * requests were acknowledged first, or the Read was the handshake's ready message.
	 */
	uint32_t stale_confirmations;
	uint32_t oldest_send_number;
	uint64_t completed_messages;
	uint64_t acknowledged_messages;

	/* Receiving */
	struct tcp_unexpected unexpected;
	uint64_t placed_messages;
	uint64_t reported_messages; /* told to the peer by an acknowledgement or an answer */
	atomic_bool owes_answer;    /* `exit` waits while this is set, and holds no lock. */
	bool has_stopped_answering; /* This side is closing or terminating. */
	bool has_ignored_request;   /* A request has come after the QP had failed. */
	uint32_t written;	    /* bytes placed by the peer's latest Write */
	bool write_has_ended;
	bool has_immediate; /* `immediate` belongs to the next Send */
	uint32_t immediate;
	bool awaits_receive;
	bool skips_to_end; /* This side has closed, and drops frames until the peer does. */

	uint32_t read_slots;	 /* the limit for own Reads and confirmations together */
	uint32_t outbound_reads; /* ORD */
	uint32_t own_reads;	 /* this side's outstanding Reads and atomics */
	uint32_t inbound_reads;	 /* IRD */
	uint32_t peer_reads;	 /* the peer's unanswered Reads and atomics */
	uint32_t oldest_answer;
	struct tcp_answer *answers; /* a ring of inbound_reads entries, peer_reads of them in use */

	bool is_terminated;
	bool peer_gone; /* nothing more will be answered */

	/* The progress thread's part */
	struct wv_task control_task;
	uint32_t events; /* the epoll events that the socket is watched for */
	bool wants_wakeups;
	bool has_watchdog; /* the watchdog for a silent peer is running */
	/* The connection's timer is running, and will send a Terminate for an ignored request. */
	bool is_to_terminate;
	bool end_is_known;
};

/* A request has this tag if a confirmation follows it on the wire. */
#define TCP_TAG_CONFIRMED 1

static inline bool tcp_has_confirmation(const struct wv_request *request)
{
	return request->tag == TCP_TAG_CONFIRMED;
}

/* Initialises a zeroed link. Returns false if memory ran out. */
bool tcp_link_init(struct tcp_link *link, int socket, const struct tcp_params *params,
		   bool is_active);

/* Frees the link's memory, except for the output buffer, which tcp_linger_close takes over. */
void tcp_link_destroy(struct tcp_link *link);

/* Ends the input, and drops the frames that have not been taken. */
void tcp_link_abandon_input(struct tcp_link *link, int error);

/* Fails the QP, and sends a Terminate. `culprit` is the start of the offending frame, or NULL. */
void tcp_terminate(struct soft_qp *qp, enum tcp_term_code term, const uint8_t *culprit)
	__attribute__((cold));

/* Updates the socket's epoll events and `owes_answer`, and posts the control task if needed. */
void tcp_update_wakeups(struct soft_qp *qp);

#endif
