/* Completes a tcp link's requests as the peer's responses come. The caller holds the QP's lock. */
#ifndef WV_SOFT_TCP_COMPLETION_H
#define WV_SOFT_TCP_COMPLETION_H

#include "compat/util/base.h"

struct frame_terminate;
struct soft_qp;
struct wv_request;

/* Completes the oldest requests, as far as they need no more word from the peer. */
void tcp_complete_ready(struct soft_qp *qp);

/*
 * Completes all requests before the one that an arriving response is for. Returns that request,
 * which has a confirmation or is a Read or an atomic, or NULL if the response is for no outstanding
 * request.
 */
const struct wv_request *tcp_complete_up_to_response(struct soft_qp *qp);

/* Completes the request that a response is for, once all of the response has come. */
void tcp_complete_answered(struct soft_qp *qp);

/* Fails the request that the peer's Terminate quotes, after completing those before it. */
void tcp_complete_refused(struct soft_qp *qp, const struct frame_terminate *terminate);

#endif
