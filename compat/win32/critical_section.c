/*
 * CRITICAL_SECTION, as a recursive lock on a futex. A pthread mutex does not fit in its 40 bytes on
 * every processor.
 */
#include "compat/win32/futex.h"
#include "include/win32/ndkit/interlocked.h"
#include "include/win32/ndkit/locks.h"

/* Old programs set the top bit of the spin count, as a flag. */
#define SPIN_COUNT_MASK 0x00FFFFFFU

enum {
	FREE,
	TAKEN,
	CONTENDED
};

static void set_owner(CRITICAL_SECTION *section, uintptr_t owner)
{
	__atomic_store_n(&section->owner, owner, __ATOMIC_RELAXED);
}

static bool is_mine(const CRITICAL_SECTION *section)
{
	return __atomic_load_n(&section->owner, __ATOMIC_RELAXED) == (uintptr_t)pthread_self();
}

static void record_entry(CRITICAL_SECTION *section)
{
	set_owner(section, (uintptr_t)pthread_self());
	section->depth++;
}

BOOL InitializeCriticalSectionAndSpinCount(CRITICAL_SECTION *section, DWORD spin_count)
{
	*section = (CRITICAL_SECTION){ .spin_count = spin_count & SPIN_COUNT_MASK };
	return TRUE;
}

void InitializeCriticalSection(CRITICAL_SECTION *section)
{
	InitializeCriticalSectionAndSpinCount(section, 0);
}

void DeleteCriticalSection(CRITICAL_SECTION *section)
{
	*section = (CRITICAL_SECTION){ 0 };
}

BOOL TryEnterCriticalSection(CRITICAL_SECTION *section)
{
	if (!is_mine(section) && InterlockedCompareExchange(&section->state, TAKEN, FREE) != FREE)
		return FALSE;
	record_entry(section);
	return TRUE;
}

void EnterCriticalSection(CRITICAL_SECTION *section)
{
	for (uint32_t spins = 0; spins <= section->spin_count; spins++) {
		if (TryEnterCriticalSection(section))
			return;
		YieldProcessor();
	}
	while (InterlockedExchange(&section->state, CONTENDED) != FREE)
		futex_wait(&section->state, CONTENDED, SYNC_FOREVER);
	record_entry(section);
}

void LeaveCriticalSection(CRITICAL_SECTION *section)
{
	if (!section->depth || --section->depth)
		return;
	set_owner(section, 0);
	if (InterlockedExchange(&section->state, FREE) == CONTENDED)
		futex_wake(&section->state, 1);
}
