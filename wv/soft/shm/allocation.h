/* The memory of netdirect_alloc, which is the only kind that an shm peer can map. */
#ifndef WV_SOFT_SHM_ALLOCATION_H
#define WV_SOFT_SHM_ALLOCATION_H

#include "compat/util/base.h"

/*
 * Returns a new descriptor of the range's memory file, for the caller to close. Returns -1 unless
 * the range is one whole allocation that has a file.
 */
int shm_allocation_file(const void *start, size_t size);

#endif
