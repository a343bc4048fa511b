/* Memory for rings that are sized for the worst case, and mostly unused. */
#ifndef COMPAT_UTIL_ALLOC_H
#define COMPAT_UTIL_ALLOC_H

#include "compat/util/base.h"

/* Returns zeroed memory that, if large, is not resident until it is touched. */
void *lazy_alloc(size_t size);
void lazy_free(void *memory, size_t size);

#endif
