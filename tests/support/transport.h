/*
 * How each transport and device differs from the contract, as docs/transports.md tells users. A
 * test asks for the difference that matters to it, and not for a transport by name.
 */
#ifndef TESTS_SUPPORT_TRANSPORT_H
#define TESTS_SUPPORT_TRANSPORT_H

#include <netdirect.h>
#include <stdbool.h>

enum transport_kind {
	KIND_SHM,
	KIND_TCP,
	KIND_RXE,
	KIND_SIW,
	KIND_ROCE_CARD, /* or InfiniBand */
	KIND_IWARP_CARD,
	KIND_IRDMA_IWARP,
};

struct transport {
	enum transport_kind kind;
	const char *name; /* in ND_TRANSPORT */
	bool is_device;
	bool is_card;
	bool is_slow; /* it may run in the guest, so tests use smaller sizes and longer timeouts */

	/* Handshakes */
	bool runs_over_tcp;	   /* it uses TCP's ports, and TCP's handshake comes first */
	bool drops_retry_counts;   /* MPA has no place for them */
	bool reorders_requests;	   /* a device resolves each address in its own time */
	bool keeps_requests;	   /* a request that has gone out cannot be taken back */
	bool attempt_spends_qp;	   /* a QP refuses the next Connect after a failed attempt */
	bool lacks_ready_message;  /* Accept succeeds with the reply */
	bool raises_zero_limits;   /* a read limit of 0 reaches the peer as 1 */
	bool grants_asked_reads;   /* a requester gets all the Reads that it asks to make */
	bool hides_request_limits; /* a listener learns no read limits, and Accept's are ignored */
	HRESULT no_route_status;

	/* Transfers */
	bool completes_on_transmit;  /* a result says only that the request has left */
	bool lacks_rnr_wait;	     /* a Send that finds no receive ends the connection */
	bool flush_disconnects;	     /* Flush ends the connection */
	bool may_ignore_solicited;   /* it may wake a SOLICITED Notify for any result */
	bool flushes_bad_sends;	     /* a send with a bad local token is flushed, with no reason */
	bool lacks_error_events;     /* only a poll finds a failed send */
	bool blurs_length_errors;    /* a message that is too long and a bad receive look alike */
	bool cannot_name_begun_read; /* a Read whose response has begun fails with the connection */
	bool lacks_srq_growth;
	HRESULT bad_receive_status;
};

/* This is the row of the transport that the tests run on. */
extern struct transport transport;

void transport_select(enum transport_kind kind);
void transport_select_by_environment(void);

#endif
