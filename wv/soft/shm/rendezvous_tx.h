/* The sender's side of long messages that take one copy. The caller holds the QP's lock. */
#ifndef WV_SOFT_SHM_RENDEZVOUS_TX_H
#define WV_SOFT_SHM_RENDEZVOUS_TX_H

#include "compat/util/base.h"

struct shm_link;

/*
 * Makes the slot that is being filled a rendezvous fragment. Returns false if the fragment must
 * wait for a free bounce buffer.
 */
bool shm_rendezvous_add(struct shm_link *link, const void *start, uint32_t size, uint32_t key);

/* Pushes the parts that the receiver asks for, or bounces all fragments if it cannot pull. */
void shm_rendezvous_progress(struct shm_link *link);

/*
 * These bounce all rendezvous fragments, and revoke the peer's access to their memory.
 * shm_bounce_key does so only if one of them has that key.
 */
void shm_bounce_all(struct shm_link *link);
void shm_bounce_key(struct shm_link *link, uint32_t key);

#endif
