/* Sends requests and responses on a tcp link. The caller holds the QP's lock. */
#ifndef WV_SOFT_TCP_TX_H
#define WV_SOFT_TCP_TX_H

#include "compat/util/base.h"

struct soft_qp;
struct tcp_answer;
struct tcp_link;
struct wv_qp;
struct wv_request;
struct wv_sge;

bool tcp_issue(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);

/* Sends requests and answers, as far as there is room. */
void tcp_transmit(struct soft_qp *qp);

/*
 * Sends a Terminate for the oldest unanswered Read whose token has been revoked. Returns false if
 * there is none.
 */
bool tcp_refuse_revoked_read(struct soft_qp *qp);

/* Buffers the answer if it is to an empty Read and may go next. Returns whether it did. */
bool tcp_buffer_empty_answer(struct tcp_link *link, const struct tcp_answer *answer);

/* Puts an acknowledgement into the output's buffer, if there is room. */
void tcp_buffer_acknowledgement(struct tcp_link *link);

/* Returns whether a confirmation is needed, and the peer has room for it. */
bool tcp_wants_confirmation(const struct tcp_link *link);

#endif
