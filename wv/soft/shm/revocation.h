/*
 * Revoking an shm peer's access to memory while it may be in the middle of a copy.
 *
 * Withdrawing the peer's permission stops its next copy, but not one that has begun. Nobody waits
 * for that copy under a lock. The link records a revocation, and its QP withholds results until the
 * progress thread finds that the copy has ended, or can no longer go on.
 */
#ifndef WV_SOFT_SHM_REVOCATION_H
#define WV_SOFT_SHM_REVOCATION_H

#include "wv/soft/common/soft.h"

struct shm_remote_iov;
struct shm_link;

/* A zeroed range is empty. */
struct shm_range {
	uintptr_t start;
	uintptr_t end;
};

/* Widens the range until it covers these bytes too. */
static inline void shm_range_add(struct shm_range *range, uintptr_t start, size_t size)
{
	range->start = range->end ? MIN(range->start, start) : start;
	range->end = MAX(range->end, start + size);
}

/*
 * A revocation waits for a copy of the peer's to end. Each link has just one, since its peer makes
 * one copy at a time. The mutex of shm_revocations protects it.
 */
struct shm_revocation {
	bool is_pending;
	struct shm_range range; /* what the copy may touch */
	uint32_t mark;		/* the copy's value of shm_status.copy */
	pid_t process;
	uint64_t began_ns;
	uint64_t next_look_ns;
	LIST_ENTRY(shm_revocation) entry;
};

/* Each device lists its pending revocations, which the task and the timer recheck. */
struct shm_revocations {
	struct mutex mutex;
	LIST_HEAD(, shm_revocation) pending;
	struct wv_task task;
	struct wv_timer timer;
};

/* The software device is allocated as this struct, so that it has room for shm's state. */
struct shm_device {
	struct soft_device soft;
	struct shm_revocations revocations;
};

static inline struct shm_revocations *shm_revocations_of(struct wv_device *device)
{
	return &container_of(device, struct shm_device, soft.base)->revocations;
}

/* The caller of these two holds the control lock. */
void shm_revocations_init(struct shm_revocations *all);
void shm_revocations_destroy(struct shm_revocations *all);

/* Blocks until no pending revocation overlaps these bytes. The caller holds no lock. */
void shm_revocations_await(struct shm_revocations *all, const void *start, size_t size);

/*
 * Disarms the iovec list that the peer may be about to hand the kernel, and records a revocation if
 * the peer is in a copy. The caller holds the QP's lock, and has already withdrawn the peer's
 * permission for the range.
 */
void shm_revoke(struct shm_link *link, struct shm_remote_iov *list, struct shm_range range);

/*
 * Calls `free_link` on a closed link, as soon as it has no pending revocation. The caller holds the
 * control lock.
 */
void shm_free_link_when_idle(struct shm_link *link, void (*free_link)(struct shm_link *link));

#endif
