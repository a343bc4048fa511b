/* The end of the address space and its allocation granularity, as Win32 reports them. */
#ifndef COMPAT_WIN32_ADDRESS_SPACE_H
#define COMPAT_WIN32_ADDRESS_SPACE_H

#include <stdint.h>

#define ALLOCATION_GRANULARITY ((uintptr_t)64 << 10)

uintptr_t address_space_end(void);

#endif
