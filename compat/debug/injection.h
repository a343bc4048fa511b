/*
 * Fault injection. Each chance for a fault to happen is an occasion, and ND_FAULT's rules pick the
 * occasions on which it is injected. docs/reliability.md has the syntax.
 */
#ifndef COMPAT_DEBUG_INJECTION_H
#define COMPAT_DEBUG_INJECTION_H

#include "compat/util/env.h"

#include <stdatomic.h>

struct injection {
	const char *name;
	const char *unit;   /* of the rule's amount: "ms", "" for a count, or NULL if it has none */
	uint64_t occasions; /* counted so far, under the sync lock */
};

/* This fault fails the allocation of a COM object or of an overlapped request. */
extern struct injection injection_fail_alloc;

extern atomic_bool injection_has_rules;

/*
 * Replaces the rules and restarts their counts, unless the text is the same as before. `others` are
 * the faults that higher layers define. Returns NULL, or else a description of the mistake in the
 * text, in which case nothing changes.
 */
const char *injection_configure(const char *text, struct injection *others, size_t count);

bool injection_count_occasion(struct injection *fault, uint32_t *amount);

/* Counts one occasion, and returns whether to inject the fault now. `amount` may be NULL. */
static inline bool injection_fires(struct injection *fault, uint32_t *amount)
{
	return unlikely(atomic_load_explicit(&injection_has_rules, memory_order_relaxed)) &&
	       injection_count_occasion(fault, amount);
}

#endif
