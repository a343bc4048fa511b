/* Wakes the peer of an shm link. The caller holds the QP's lock. */
#ifndef WV_SOFT_SHM_DOORBELL_H
#define WV_SOFT_SHM_DOORBELL_H

#include "compat/util/base.h"

struct shm_link;
struct soft_qp;

/* Sends the peer a doorbell, unless its notify level is SHM_NOTIFIED already. */
void shm_ring_doorbell(struct shm_link *link);

/* Counts a poll that waited for the peer in vain, and rings the doorbell if that has lasted. */
void shm_note_idle_poll(struct shm_link *link);

/* Spins briefly for an awaited ack or message, and rings the doorbell if none comes. */
void shm_wake_absent_peer(struct soft_qp *qp);

#endif
