/*
 * A reference count keeps a core object working. The COM object has one reference, and so has each
 * child, which is why the program may release objects in any order (OB-4).
 */
#ifndef WV_CORE_COMMON_REFCOUNT_H
#define WV_CORE_COMMON_REFCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_uint wv_refcount;

static inline void wv_ref(wv_refcount *refs)
{
	atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

/* Returns true if that was the last reference. */
static inline bool wv_unref(wv_refcount *refs)
{
	return atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}

#endif
