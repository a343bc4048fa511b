/* ND_FAULT: which occasions of which fault are to strike. docs/reliability.md has the syntax. */
#ifndef COMPAT_DEBUG_INJECTION_H
#define COMPAT_DEBUG_INJECTION_H

#include "compat/util/env.h"

#include <stdatomic.h>

struct injection {
	const char *name;
	const char *unit; /* of the amount that it needs: "ms", "" for a count, or NULL for none */
	uint64_t occasions; /* under the sync lock */
};

/* Of an object, or of an overlapped request. */
extern struct injection injection_fail_alloc;

extern atomic_bool injection_has_rules;

/*
 * Replaces the rules, and counts from the start, unless the text is the same as before. `others`
 * are the faults of the layers above. Returns NULL, or what is wrong, and then changes nothing.
 */
const char *injection_configure(struct span text, struct injection *others, size_t count);

bool injection_count_occasion(struct injection *fault, uint32_t *amount);

/* Call it once for each occasion. `amount` may be NULL. */
static inline bool injection_fires(struct injection *fault, uint32_t *amount)
{
	return unlikely(atomic_load_explicit(&injection_has_rules, memory_order_relaxed)) &&
	       injection_count_occasion(fault, amount);
}

#endif
