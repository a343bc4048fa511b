/* Takes slots and acks from the incoming ring. The caller holds the QP's lock. */
#ifndef WV_SOFT_SHM_RX_H
#define WV_SOFT_SHM_RX_H

#include "wv/soft/shm/wire.h"

struct shm_link;
struct soft_qp;

bool shm_progress(struct soft_qp *qp, bool drains);
void shm_send_disconnect_if_due(struct soft_qp *qp);

/* Stops consuming, and tells the peer why. */
void shm_send_nak(struct shm_link *link, enum shm_nak nak);

/* Completes the requests that the peer has acknowledged, unless its ack has a NAK. */
void shm_complete_acked(struct soft_qp *qp);

#endif
