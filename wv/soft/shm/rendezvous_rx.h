/* The receiver's side of long messages that take one copy. The caller holds the QP's lock. */
#ifndef WV_SOFT_SHM_RENDEZVOUS_RX_H
#define WV_SOFT_SHM_RENDEZVOUS_RX_H

#include "compat/util/base.h"

struct shm_link;
struct soft_qp;

#define SHM_PULL_LATER (-1)

/*
 * Pulls the data of the next incoming slots. Returns how many slots have their data in place, all
 * of which must be consumed at once; 0 if the next slot has its data in the bulk area; or
 * SHM_PULL_LATER if that slot must wait for the sender.
 */
int32_t shm_pull(struct soft_qp *qp);

/* Revokes the peer's access to the memory that it is pushing into, if a push is under way. */
void shm_stop_push(struct shm_link *link);

#endif
