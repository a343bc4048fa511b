/*
 * Condition variables. A sleeper touches the variable no more once it is woken, since the waker may
 * free it at once. So sleepers are not counted, and each wake is a system call.
 */
#include "compat/win32/error.h"
#include "compat/win32/futex.h"
#include "include/win32/ndkit/locks.h"

void InitializeConditionVariable(CONDITION_VARIABLE *condition)
{
	*condition = (CONDITION_VARIABLE){ 0 };
}

/* The caller still holds its lock, so a wake that follows the release changes the result. */
static uint32_t count_wakes(CONDITION_VARIABLE *condition)
{
	return __atomic_load_n(&condition->wake_count, __ATOMIC_SEQ_CST);
}

static BOOL await_wake(CONDITION_VARIABLE *condition, uint32_t seen, DWORD milliseconds)
{
	return win32_result(futex_wait(&condition->wake_count, seen, sync_deadline(milliseconds))
				    ? ERROR_SUCCESS
				    : ERROR_TIMEOUT);
}

BOOL SleepConditionVariableCS(CONDITION_VARIABLE *condition, CRITICAL_SECTION *section,
			      DWORD milliseconds)
{
	const uint32_t seen = count_wakes(condition);

	LeaveCriticalSection(section);
	const BOOL was_woken = await_wake(condition, seen, milliseconds);
	EnterCriticalSection(section);
	return was_woken;
}

BOOL SleepConditionVariableSRW(CONDITION_VARIABLE *condition, SRWLOCK *lock, DWORD milliseconds,
			       ULONG flags)
{
	const bool is_shared = flags & CONDITION_VARIABLE_LOCKMODE_SHARED;
	const uint32_t seen = count_wakes(condition);

	(is_shared ? ReleaseSRWLockShared : ReleaseSRWLockExclusive)(lock);
	const BOOL was_woken = await_wake(condition, seen, milliseconds);
	(is_shared ? AcquireSRWLockShared : AcquireSRWLockExclusive)(lock);
	return was_woken;
}

static void wake_sleepers(CONDITION_VARIABLE *condition, int limit)
{
	__atomic_add_fetch(&condition->wake_count, 1, __ATOMIC_SEQ_CST);
	futex_wake(&condition->wake_count, limit);
}

void WakeConditionVariable(CONDITION_VARIABLE *condition)
{
	wake_sleepers(condition, 1);
}

void WakeAllConditionVariable(CONDITION_VARIABLE *condition)
{
	wake_sleepers(condition, INT32_MAX);
}
