/*
 * Exports the ranges that the peer may read and write with no help. The caller holds the QP's lock.
 */
#ifndef WV_SOFT_SHM_EXPORT_H
#define WV_SOFT_SHM_EXPORT_H

#include "compat/util/base.h"

struct key_cache;
struct shm_link;
struct soft_qp;

/* Counts a request that the cached key has allowed, and exports its range once that would pay. */
void shm_note_access(struct soft_qp *qp, const struct key_cache *cache, bool is_write);
void shm_revoke_exports_of_key(struct soft_qp *qp, uint32_t key);
void shm_revoke_exports(struct shm_link *link);

#endif
