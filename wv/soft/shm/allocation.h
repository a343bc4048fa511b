/* The memory of netdirect_alloc, which is the only kind that an shm peer can map. */
#ifndef WV_SOFT_SHM_ALLOCATION_H
#define WV_SOFT_SHM_ALLOCATION_H

#include "compat/util/base.h"

/*
 * If the range is one whole allocation that has a file, returns a new descriptor of that, for the
 * caller to close. Otherwise -1.
 */
int shm_allocation_file(const void *start, size_t size);

#endif
