/* What the heaps need from the virtual memory functions. */
#ifndef COMPAT_WIN32_VIRTUAL_H
#define COMPAT_WIN32_VIRTUAL_H

#include <stddef.h>

/* Undoes any VirtualProtect of the whole pages in a heap block, before malloc gets them back. */
void virtual_unprotect(const void *start, size_t size);

#endif
