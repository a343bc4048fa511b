/* SRW locks, and the interlocked lists, which hold the same kind of lock. */
#include "compat/win32/futex.h"
#include "include/win32/ndkit/locks.h"

/* The bits below these count the readers. HAS_SLEEPERS is set only while the lock is held. */
#define WRITER (UINT32_C(1) << 31)
#define HAS_SLEEPERS (UINT32_C(1) << 30)
#define READER UINT32_C(1)

static bool replace_state(uint32_t *word, uint32_t *state, uint32_t next)
{
	return __atomic_compare_exchange_n(word, state, next, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

static bool acquire_as(uint32_t *word, uint32_t role, bool may_wait)
{
	const uint32_t obstacles = role == WRITER ? UINT32_MAX : WRITER | HAS_SLEEPERS;
	uint32_t state = 0;

	for (;;) {
		if (!(state & obstacles)) {
			if (replace_state(word, &state, state + role))
				return true;
		} else if (!may_wait) {
			return false;
		} else if (replace_state(word, &state, state | HAS_SLEEPERS)) {
			futex_wait(word, state | HAS_SLEEPERS, SYNC_FOREVER);
			state = 0;
		}
	}
}

static void release_as(uint32_t *word, uint32_t role)
{
	uint32_t state = role;

	while (!replace_state(word, &state, state - role == HAS_SLEEPERS ? 0 : state - role))
		continue;
	if (state - role == HAS_SLEEPERS)
		futex_wake(word, INT32_MAX);
}

void InitializeSRWLock(SRWLOCK *lock)
{
	lock->state = 0;
}

void AcquireSRWLockExclusive(SRWLOCK *lock)
{
	acquire_as(&lock->state, WRITER, true);
}

BOOLEAN TryAcquireSRWLockExclusive(SRWLOCK *lock)
{
	return acquire_as(&lock->state, WRITER, false);
}

void ReleaseSRWLockExclusive(SRWLOCK *lock)
{
	release_as(&lock->state, WRITER);
}

void AcquireSRWLockShared(SRWLOCK *lock)
{
	acquire_as(&lock->state, READER, true);
}

BOOLEAN TryAcquireSRWLockShared(SRWLOCK *lock)
{
	return acquire_as(&lock->state, READER, false);
}

void ReleaseSRWLockShared(SRWLOCK *lock)
{
	release_as(&lock->state, READER);
}

void InitializeSListHead(SLIST_HEADER *list)
{
	*list = (SLIST_HEADER){ 0 };
}

SLIST_ENTRY *InterlockedPushEntrySList(SLIST_HEADER *list, SLIST_ENTRY *entry)
{
	acquire_as(&list->lock, WRITER, true);
	SLIST_ENTRY *first = list->first;
	entry->Next = first;
	list->first = entry;
	list->depth++;
	release_as(&list->lock, WRITER);
	return first;
}

SLIST_ENTRY *InterlockedPopEntrySList(SLIST_HEADER *list)
{
	acquire_as(&list->lock, WRITER, true);
	SLIST_ENTRY *first = list->first;
	if (first) {
		list->first = first->Next;
		list->depth--;
	}
	release_as(&list->lock, WRITER);
	return first;
}

SLIST_ENTRY *InterlockedFlushSList(SLIST_HEADER *list)
{
	acquire_as(&list->lock, WRITER, true);
	SLIST_ENTRY *first = list->first;
	list->first = NULL;
	list->depth = 0;
	release_as(&list->lock, WRITER);
	return first;
}

USHORT QueryDepthSList(SLIST_HEADER *list)
{
	acquire_as(&list->lock, READER, true);
	const uint32_t depth = list->depth;
	release_as(&list->lock, READER);
	return (USHORT)depth;
}
