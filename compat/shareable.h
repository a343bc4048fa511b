/*
 * Memory that can be lent to another process: each allocation is a memory file of its own.
 *
 * It has to be so from the start. Memory that other threads may be writing cannot be moved into a
 * file without losing stores, though it can be moved out of one.
 *
 * Its lock comes after all others.
 */
#ifndef COMPAT_SHAREABLE_H
#define COMPAT_SHAREABLE_H

#include "compat/base.h"

#include <sys/queue.h>

#define SHAREABLE_VARIABLE "ND_SHM_DIRECT"

/* Whether the variable leaves it on. */
bool shareable_is_wanted(void);

/*
 * NULL if it is off, a limit is reached, or the size is not worth a descriptor. The page before the
 * memory is for the caller's header, and is never lent.
 */
void *shareable_alloc(size_t size, bool zeroed);
void shareable_free(void *start);

/* Replaces pages that the caller has mapped but not used, if it can. */
void shareable_adopt(void *start, size_t size);

/* Makes the adopted memory that starts there ordinary again, before its mapping is changed. */
void shareable_disown(void *start, bool keeps_data);

/* The same for the allocations in a range, which are still freed with shareable_free. */
void shareable_make_ordinary(const void *start, size_t size);

struct loan {
	/*
	 * Ends the borrower's access. False if it may still be using its mapping, which the memory
	 * then leaves behind. It is called once, by any thread, and must take no lock.
	 */
	bool (*recall)(struct loan *loan);

	/* Under the lock */
	struct shareable *of;
	LIST_ENTRY(loan) entry;
};

/* Returns a descriptor for the caller to close, and where the range is in it; or -1. */
int loan_begin(struct loan *loan, const void *start, size_t size, uint64_t *offset);

/* Recalls it, unless that has happened: freeing the memory does. */
void loan_end(struct loan *loan);

/* For sync.c. A child gets a private copy. */
void shareable_before_fork(void);
void shareable_after_fork(bool in_child);

#endif
