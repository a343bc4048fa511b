/* Critical sections, SRW locks, condition variables and interlocked lists. */
#ifndef NDKIT_LOCKS_H
#define NDKIT_LOCKS_H

#include "base.h"

NETDIRECT_BEGIN_C

/* The fields are the library's. The size is that of Windows. */
typedef struct _RTL_CRITICAL_SECTION {
	uintptr_t owner;
	uint32_t state;
	uint32_t depth;
	uint32_t spin_count;
	uint32_t unused[5];
} CRITICAL_SECTION, *PCRITICAL_SECTION, *LPCRITICAL_SECTION;

NETDIRECT_FUNCTION(void, InitializeCriticalSection, CRITICAL_SECTION *section);
NETDIRECT_FUNCTION(BOOL, InitializeCriticalSectionAndSpinCount, CRITICAL_SECTION *section,
		   DWORD spin_count);
NETDIRECT_FUNCTION(void, EnterCriticalSection, CRITICAL_SECTION *section);
NETDIRECT_FUNCTION(BOOL, TryEnterCriticalSection, CRITICAL_SECTION *section);
NETDIRECT_FUNCTION(void, LeaveCriticalSection, CRITICAL_SECTION *section);
NETDIRECT_FUNCTION(void, DeleteCriticalSection, CRITICAL_SECTION *section);

/* A zeroed lock is free. A waiting writer keeps new readers out. */
typedef struct _RTL_SRWLOCK {
	uint32_t state __attribute__((__aligned__(8)));
} SRWLOCK, *PSRWLOCK;

/* clang-format off */
#define SRWLOCK_INIT { 0 }
#define CONDITION_VARIABLE_INIT { 0 }
/* clang-format on */

NETDIRECT_FUNCTION(void, InitializeSRWLock, SRWLOCK *lock);
NETDIRECT_FUNCTION(void, AcquireSRWLockExclusive, SRWLOCK *lock);
NETDIRECT_FUNCTION(BOOLEAN, TryAcquireSRWLockExclusive, SRWLOCK *lock);
NETDIRECT_FUNCTION(void, ReleaseSRWLockExclusive, SRWLOCK *lock);
NETDIRECT_FUNCTION(void, AcquireSRWLockShared, SRWLOCK *lock);
NETDIRECT_FUNCTION(BOOLEAN, TryAcquireSRWLockShared, SRWLOCK *lock);
NETDIRECT_FUNCTION(void, ReleaseSRWLockShared, SRWLOCK *lock);

/* A zeroed condition variable is ready for use. */
typedef struct _RTL_CONDITION_VARIABLE {
	uint32_t wake_count __attribute__((__aligned__(8)));
} CONDITION_VARIABLE, *PCONDITION_VARIABLE;

#define CONDITION_VARIABLE_LOCKMODE_SHARED 0x1U

NETDIRECT_FUNCTION(void, InitializeConditionVariable, CONDITION_VARIABLE *condition);
NETDIRECT_FUNCTION(BOOL, SleepConditionVariableCS, CONDITION_VARIABLE *condition,
		   CRITICAL_SECTION *section, DWORD milliseconds);
NETDIRECT_FUNCTION(BOOL, SleepConditionVariableSRW, CONDITION_VARIABLE *condition, SRWLOCK *lock,
		   DWORD milliseconds, ULONG flags);
NETDIRECT_FUNCTION(void, WakeConditionVariable, CONDITION_VARIABLE *condition);
NETDIRECT_FUNCTION(void, WakeAllConditionVariable, CONDITION_VARIABLE *condition);

#define MEMORY_ALLOCATION_ALIGNMENT 16

typedef struct _SLIST_ENTRY {
	struct _SLIST_ENTRY *Next __attribute__((__aligned__(MEMORY_ALLOCATION_ALIGNMENT)));
} SLIST_ENTRY, *PSLIST_ENTRY;

/* The list has a lock. Without one, a pop may read an entry that another thread has freed. */
typedef struct _SLIST_HEADER {
	SLIST_ENTRY *first __attribute__((__aligned__(MEMORY_ALLOCATION_ALIGNMENT)));
	uint32_t lock;
	uint32_t depth;
} SLIST_HEADER, *PSLIST_HEADER;

NETDIRECT_FUNCTION(void, InitializeSListHead, SLIST_HEADER *list);
NETDIRECT_FUNCTION(SLIST_ENTRY *, InterlockedPushEntrySList, SLIST_HEADER *list,
		   SLIST_ENTRY *entry);
NETDIRECT_FUNCTION(SLIST_ENTRY *, InterlockedPopEntrySList, SLIST_HEADER *list);
NETDIRECT_FUNCTION(SLIST_ENTRY *, InterlockedFlushSList, SLIST_HEADER *list);
NETDIRECT_FUNCTION(USHORT, QueryDepthSList, SLIST_HEADER *list);

NETDIRECT_END_C

#endif
