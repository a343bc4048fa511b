/*
 * The tcp data path, under the QP's lock. Taking frames never waits for room to send, so two peers
 * cannot block each other.
 */
#ifndef WV_SOFT_TCP_LINK_H
#define WV_SOFT_TCP_LINK_H

#include "wv/soft/common/soft.h"
#include "wv/soft/tcp/cork.h"
#include "wv/soft/tcp/delayed_answer.h"
#include "wv/soft/tcp/input.h"
#include "wv/soft/tcp/negotiate.h"
#include "wv/soft/tcp/output.h"
#include "wv/soft/tcp/unexpected.h"

/*
 * RFC 7306 has immediate data only as a message of its own. Its first half is the application's.
 * With this as its second half, it belongs to the Send that follows, and takes no receive.
 */
#define TCP_IMMEDIATE_OF_SEND "SEND"

/*
 * A confirmation may be stuck behind a message that waits, or come too late for an end that closes.
 * Towards this library, an end then says unasked what it has placed. This acknowledgement is an
 * empty Write with this key, whose address counts the messages.
 */
#define TCP_ACKNOWLEDGEMENT_KEY 2

/* A Read or an atomic of the peer's that is yet to be answered. */
struct tcp_answer {
	bool is_atomic;
	struct frame_place sink; /* or an atomic's number, and the value that it found */
	struct wv_sge source;
};

struct tcp_link {
	struct soft_link base;
	struct tcp_input input;
	struct tcp_output output;
	const union wv_address *peer;
	bool peer_is_this_library;

	/* The number of each queue's next message */
	uint32_t next_in[QUEUE_TAGGED];
	uint32_t next_out[QUEUE_TAGGED];

	/* Sending */
	uint32_t handed_over; /* the position in the send queue up to which the kernel has all */
	uint32_t request_offset;
	uint32_t answer_offset;
	bool sent_first_message; /* of a request that has two */
	bool request_is_stuck;	 /* on a bad token */
	bool answer_is_next;
	bool is_batching;
	bool disconnect_pending;
	struct tcp_cork cork;
	struct tcp_delayed_answer delayed_answer;

	/* Completing */
	struct wv_request *unconfirmed; /* the latest Send or Write, if no Read has followed it */
	uint32_t confirmations;		/* that are outstanding */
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
	uint64_t reported_messages; /* by an acknowledgement, or by the answer to a Read */
	atomic_bool owes_answer;    /* `exit` waits while this is set, and holds no lock. */
	bool has_stopped_answering; /* This side is closing or terminating. */
	bool has_ignored_request;   /* A request has come after the QP had failed. */
	uint32_t written;	    /* by the peer's latest Write */
	bool write_has_ended;
	bool has_immediate; /* for the next Send */
	uint32_t immediate;
	bool awaits_receive;
	bool skips_to_end; /* This side has closed, and drops frames until the peer does. */

	uint32_t read_slots; /* at the peer, for own Reads and confirmations together */
	uint32_t outbound_reads;
	uint32_t own_reads;
	uint32_t inbound_reads;
	uint32_t peer_reads;
	uint32_t oldest_answer;
	struct tcp_answer *answers; /* a ring of inbound_reads */

	bool is_terminated;
	bool peer_gone; /* nothing more will be answered */

	/* The progress thread's part */
	struct wv_task attention;
	uint32_t events; /* that wake it */
	bool wants_wakeups;
	bool is_watched; /* for silence */
	/* The connection's timer is running, and will send a Terminate for an ignored request. */
	bool is_to_terminate;
	bool end_is_known;
};

/* link.c */

/* Of a zeroed link. False if memory ran out. */
bool tcp_link_init(struct tcp_link *link, int socket, const struct tcp_params *params,
		   bool is_active);

/* Leaves the output's buffer. */
void tcp_link_destroy(struct tcp_link *link);

/* Ends the input, and drops the frames that have not been taken. */
void tcp_link_abandon_input(struct tcp_link *link, int error);

/* Fails the QP, and tells the peer why. `culprit` is the start of its frame, or NULL. */
void tcp_terminate(struct soft_qp *qp, enum tcp_fault fault, const uint8_t *culprit)
	__attribute__((cold));

/* Has the progress thread wait for what the link now needs. */
void tcp_update_wakeups(struct soft_qp *qp);

/* send.c */

bool tcp_issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);

/* Sends requests and answers, as far as there is room. */
void tcp_transmit(struct soft_qp *qp);

/* Terminates for the oldest unanswered Read whose token is gone. False if there is none. */
bool tcp_refuse_revoked_read(struct soft_qp *qp);

/* Puts the answer into the output's buffer, if it is to an empty Read and may go next. */
bool tcp_buffer_empty_answer(struct tcp_link *link, const struct tcp_answer *answer);

/* Puts an acknowledgement into the output's buffer, if there is room. */
void tcp_buffer_acknowledgement(struct tcp_link *link);

/* Whether a confirmation is needed, and the peer has room for it. */
bool tcp_wants_confirmation(const struct tcp_link *link);

/* completion.c */

/* Completes the oldest requests, as far as they need no more word from the peer. */
void tcp_complete_ready(struct soft_qp *qp);

/*
 * A response has come, so this completes all that went before its Read. It returns the request that
 * the response is for, which has a confirmation or is a Read or an atomic, or NULL if no
 * outstanding request has that Read.
 */
const struct wv_request *tcp_complete_up_to_response(struct soft_qp *qp);

/* Completes that request, once all of its response has come. */
void tcp_complete_answered(struct soft_qp *qp);

/* Gives the request that the peer's Terminate is about its status, and completes those before. */
void tcp_complete_refused(struct soft_qp *qp, const struct frame_terminate *terminate);

/* receive.c: returns whether it took a frame. */
bool tcp_receive(struct soft_qp *qp, bool drains);

static inline struct tcp_link *tcp_link_of(const struct soft_qp *qp)
{
	return container_of(qp->link, struct tcp_link, base);
}

/* 0 is the oldest. */
static inline struct tcp_answer *tcp_answer_at(const struct tcp_link *link, uint32_t index)
{
	return &link->answers[(link->oldest_answer + index) % link->inbound_reads];
}

static inline uint32_t tcp_reads_outstanding(const struct tcp_link *link)
{
	return link->own_reads + link->confirmations;
}

/* The peer may refuse a long request before its end, and so before its confirmation, has left. */
static inline bool tcp_awaits_response(const struct tcp_link *link)
{
	return tcp_reads_outstanding(link) || link->request_offset;
}

static inline bool tcp_may_acknowledge(const struct tcp_link *link)
{
	return link->peer_is_this_library && link->placed_messages != link->reported_messages &&
	       !link->has_stopped_answering;
}

static inline struct frame tcp_acknowledgement(const struct tcp_link *link)
{
	return (struct frame){ .opcode = FRAME_WRITE,
			       .is_last = true,
			       .key = TCP_ACKNOWLEDGEMENT_KEY,
			       .offset = link->placed_messages };
}

static inline uint32_t tcp_oldest_read_number(const struct tcp_link *link)
{
	return link->next_out[QUEUE_READS] - tcp_reads_outstanding(link);
}

/* Whether no more frames will be taken. */
static inline bool tcp_link_has_ended(const struct tcp_link *link)
{
	return link->is_terminated ||
	       (link->input.has_ended && !tcp_unexpected_has_frames(&link->unexpected));
}

#endif
