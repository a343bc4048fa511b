/* The shape of the address space, as Win32 reports it. */
#ifndef COMPAT_WIN32_ADDRESS_SPACE_H
#define COMPAT_WIN32_ADDRESS_SPACE_H

#include <stdint.h>

#define ALLOCATION_GRANULARITY ((uintptr_t)64 << 10)

uintptr_t address_space_end(void);

#endif
