/* Clocks, dates, the environment, and facts about the machine. */
#ifndef NDKIT_SYSTEM_H
#define NDKIT_SYSTEM_H

#include "base.h"

NETDIRECT_BEGIN_C

#define PROCESSOR_ARCHITECTURE_AMD64 9
#define PROCESSOR_ARCHITECTURE_ARM64 12
#define PROCESSOR_ARCHITECTURE_UNKNOWN 0xFFFF

typedef struct _SYSTEM_INFO {
	WORD wProcessorArchitecture;
	WORD wReserved;
	DWORD dwPageSize;
	LPVOID lpMinimumApplicationAddress;
	LPVOID lpMaximumApplicationAddress;
	DWORD_PTR dwActiveProcessorMask;
	DWORD dwNumberOfProcessors;
	DWORD dwProcessorType; /* 0, as are the level and the revision */
	DWORD dwAllocationGranularity;
	WORD wProcessorLevel;
	WORD wProcessorRevision;
} SYSTEM_INFO, *LPSYSTEM_INFO;

typedef struct _MEMORYSTATUSEX {
	DWORD dwLength; /* set by the caller */
	DWORD dwMemoryLoad;
	DWORDLONG ullTotalPhys;
	DWORDLONG ullAvailPhys;
	DWORDLONG ullTotalPageFile;
	DWORDLONG ullAvailPageFile;
	DWORDLONG ullTotalVirtual;
	DWORDLONG ullAvailVirtual;
	DWORDLONG ullAvailExtendedVirtual;
} MEMORYSTATUSEX, *LPMEMORYSTATUSEX;

NETDIRECT_FUNCTION(void, GetSystemInfo, SYSTEM_INFO *info);
NETDIRECT_FUNCTION(BOOL, GlobalMemoryStatusEx, MEMORYSTATUSEX *status);

/* Sums over all processors. Kernel time includes idle time. */
NETDIRECT_FUNCTION(BOOL, GetSystemTimes, FILETIME *idle, FILETIME *kernel, FILETIME *user);
NETDIRECT_FUNCTION(void, GetSystemTimeAsFileTime, FILETIME *now);
#define GetSystemTimePreciseAsFileTime GetSystemTimeAsFileTime

/* The process must be GetCurrentProcess(). It counts as created when the library was loaded. */
NETDIRECT_FUNCTION(BOOL, GetProcessTimes, HANDLE process, FILETIME *creation, FILETIME *end,
		   FILETIME *kernel, FILETIME *user);

typedef struct _SYSTEMTIME {
	WORD wYear;
	WORD wMonth;
	WORD wDayOfWeek;
	WORD wDay;
	WORD wHour;
	WORD wMinute;
	WORD wSecond;
	WORD wMilliseconds;
} SYSTEMTIME, *PSYSTEMTIME, *LPSYSTEMTIME;

NETDIRECT_FUNCTION(void, GetLocalTime, SYSTEMTIME *now);
NETDIRECT_FUNCTION(void, GetSystemTime, SYSTEMTIME *now);
NETDIRECT_FUNCTION(BOOL, FileTimeToSystemTime, const FILETIME *time, SYSTEMTIME *date);
NETDIRECT_FUNCTION(BOOL, SystemTimeToFileTime, const SYSTEMTIME *date, FILETIME *time);

/* The counter runs at 10 MHz. */
NETDIRECT_FUNCTION(BOOL, QueryPerformanceCounter, LARGE_INTEGER *count);
NETDIRECT_FUNCTION(BOOL, QueryPerformanceFrequency, LARGE_INTEGER *frequency);
NETDIRECT_FUNCTION(ULONGLONG, GetTickCount64, void);

static inline DWORD GetTickCount(void)
{
	return (DWORD)GetTickCount64();
}

/* Replaces each %NAME% that is set. Returns the characters needed, with the terminator. */
NETDIRECT_FUNCTION(DWORD, ExpandEnvironmentStringsA, LPCSTR source, LPSTR buffer, DWORD size);
NETDIRECT_FUNCTION(DWORD, ExpandEnvironmentStringsW, LPCWSTR source, LPWSTR buffer, DWORD size);
#define ExpandEnvironmentStrings(source, ...) \
	NETDIRECT_BY_WIDTH(ExpandEnvironmentStrings, source)(source, __VA_ARGS__)

/* Names ignore case. A value that does not fit gives the size needed, with the terminator. */
NETDIRECT_FUNCTION(DWORD, GetEnvironmentVariableA, LPCSTR name, LPSTR buffer, DWORD size);
NETDIRECT_FUNCTION(DWORD, GetEnvironmentVariableW, LPCWSTR name, LPWSTR buffer, DWORD size);
#define GetEnvironmentVariable(name, ...) \
	NETDIRECT_BY_WIDTH(GetEnvironmentVariable, name)(name, __VA_ARGS__)
NETDIRECT_FUNCTION(BOOL, SetEnvironmentVariableA, LPCSTR name, LPCSTR value);
NETDIRECT_FUNCTION(BOOL, SetEnvironmentVariableW, LPCWSTR name, LPCWSTR value);
#define SetEnvironmentVariable(name, value) \
	NETDIRECT_BY_WIDTH(SetEnvironmentVariable, name)(name, value)

/* NULL stands for the nil UUID. */
NETDIRECT_FUNCTION(int, UuidCompare, const UUID *a, const UUID *b, RPC_STATUS *status);

NETDIRECT_END_C

#endif
