/*
 * The record of the address ranges that memory regions cover, on all devices of the process.
 *
 * Code that frees or protects memory checks the record first, so that registered memory stays in
 * place as it does when a card pins it. Ranges may overlap, and each call takes O(log n). The
 * record's lock is a leaf: any lock may be held around a call that runs no callback. A forked child
 * starts with an empty record, since its parent's regions do not reach the child's memory.
 */
#ifndef COMPAT_UTIL_REGISTERED_H
#define COMPAT_UTIL_REGISTERED_H

#include "compat/util/base.h"

/* The caller embeds this, fills in the first three members, and keeps it until `release` runs. */
struct deferred_release {
	const void *start;
	size_t size;
	void (*release)(struct deferred_release *deferred);
	struct deferred_release *next;
};

/* A region embeds this. Its members belong to the record. */
struct registered_range {
	struct registered_range *left;
	struct registered_range *right;
	uintptr_t start;
	uintptr_t end;
	uintptr_t last_end; /* the highest end of the ranges in this subtree */
	uintptr_t last_writable_end;
	struct deferred_release *waiting;
	uint32_t generation;
	bool is_writable;
};

void registered_add(struct registered_range *range, const void *start, size_t size,
		    bool is_writable);

/* Also runs the deferred releases that only this range blocked, under the caller's locks. */
void registered_remove(struct registered_range *range);

bool registered_overlaps(const void *start, size_t size);

/* Returns whether the range overlaps a region that a device may write. */
bool registered_overlaps_writable(const void *start, size_t size);

/* Narrows [*start, *end) to its overlap with the lowest region, or returns false if it has none. */
bool registered_first_overlap(uintptr_t *start, uintptr_t *end);

/*
 * Runs `release` at once if no region overlaps the range, or else in the thread that removes the
 * last one that does. The record's lock is not held meanwhile. A release that is waiting at a fork
 * never runs in the child.
 */
void registered_release_when_unused(struct deferred_release *deferred);

#endif
