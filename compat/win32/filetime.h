/* Conversions to FILETIME, which counts ticks of 100 ns since 1601. */
#ifndef COMPAT_WIN32_FILETIME_H
#define COMPAT_WIN32_FILETIME_H

#include "include/win32/ndkit/base.h"

#define NS_PER_TICK 100
#define TICKS_PER_S UINT64_C(10000000)
#define SECONDS_FROM_1601_TO_1970 INT64_C(11644473600)

static inline FILETIME filetime_from_ticks(uint64_t ticks)
{
	return (FILETIME){ (DWORD)ticks, (DWORD)(ticks >> 32) };
}

static inline FILETIME filetime_from_unix(int64_t seconds, uint64_t ns)
{
	return filetime_from_ticks((uint64_t)(seconds + SECONDS_FROM_1601_TO_1970) * TICKS_PER_S +
				   ns / NS_PER_TICK);
}

#endif
