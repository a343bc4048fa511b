/*
 * Taking memory back from an shm peer that may be within a copy.
 *
 * Ending the peer's permission stops its next copy, but not one that has begun. Nobody waits for
 * that one under a lock. The link notes a revocation, and its QP withholds results until the
 * progress thread finds that the copy has ended, or can no longer go on.
 */
#ifndef WV_SOFT_SHM_REVOCATION_H
#define WV_SOFT_SHM_REVOCATION_H

#include "wv/soft/common/soft.h"

struct shm_remote_iov;
struct shm_link;

/* Zeroed, it is empty. */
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

/* Each link has one, since its peer makes one copy at a time. Under the device's mutex below. */
struct shm_revocation {
	bool is_pending;
	struct shm_range range; /* what the copy may touch */
	uint32_t mark;		/* which names the copy in the peer's status */
	pid_t process;
	uint64_t began_ns;
	uint64_t next_look_ns;
	LIST_ENTRY(shm_revocation) entry;
};

/* Those of one device. */
struct shm_revocations {
	struct mutex mutex;
	LIST_HEAD(, shm_revocation) pending;
	struct wv_task task;
	struct wv_timer timer;
};

/* The software device is allocated as this. */
struct shm_device {
	struct soft_device soft;
	struct shm_revocations revocations;
};

static inline struct shm_revocations *shm_revocations_of(struct wv_device *device)
{
	return &container_of(device, struct shm_device, soft.base)->revocations;
}

/* Under the control lock. */
void shm_revocations_init(struct shm_revocations *all);
void shm_revocations_destroy(struct shm_revocations *all);

/* With no lock held. Returns once no pending revocation concerns these bytes. */
void shm_revocations_await(struct shm_revocations *all, const void *start, size_t size);

/*
 * With the QP locked, once the peer's permission for the range is withdrawn. Disarms the list that
 * the peer may be about to hand the kernel, and notes a revocation if the peer is within a copy.
 */
void shm_revoke(struct shm_link *link, struct shm_remote_iov *list, struct shm_range range);

/* Under the control lock, for a closed link: calls `free_link` once it has nothing pending. */
void shm_free_link_when_idle(struct shm_link *link, void (*free_link)(struct shm_link *link));

#endif
