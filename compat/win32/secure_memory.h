/* The callbacks through which a registration cache hears that registered memory is about to go. */
#ifndef COMPAT_WIN32_SECURE_MEMORY_H
#define COMPAT_WIN32_SECURE_MEMORY_H

#include "compat/util/registered.h"

/*
 * Runs every callback if a region overlaps the range, and returns whether one still does. A
 * callback may deregister, so the caller holds no lock.
 */
bool secure_memory_notify(const void *start, size_t size);

#endif
