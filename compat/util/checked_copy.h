/*
 * Access to the program's memory that the kernel checks. Where the processor would raise SIGSEGV
 * or SIGBUS, because the program has unmapped or protected a page, these functions return false.
 */
#ifndef COMPAT_UTIL_CHECKED_COPY_H
#define COMPAT_UTIL_CHECKED_COPY_H

#include "compat/util/base.h"

/* Copies the last byte after all the others. A copy that fails may have changed any other byte. */
bool checked_copy(void *to, const void *from, size_t size);

/* Faults in each page of the range, as pinning it would, and changes no byte. */
bool checked_populate(const void *start, size_t size, bool for_writing);

#endif
