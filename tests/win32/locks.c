/* SRW locks, condition variables, interlocked lists and thread-local storage. */
#include "kit.h"

#define THREADS 4
#define ROUNDS 5000

static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE changed = CONDITION_VARIABLE_INIT;
static CRITICAL_SECTION section;
static ULONG halves[2];

static void run_threads(LPTHREAD_START_ROUTINE routine)
{
	HANDLE threads[THREADS];

	for (ULONG_PTR i = 0; i < THREADS; i++)
		threads[i] = CreateThread(NULL, 0, routine, (void *)i, 0, NULL);
	ck_assert_uint_eq(WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE), WAIT_OBJECT_0);
	for (int i = 0; i < THREADS; i++) {
		DWORD faults = 1;

		ck_assert(GetExitCodeThread(threads[i], &faults) && !faults &&
			  CloseHandle(threads[i]));
	}
}

static DWORD WINAPI write_and_read(void *unused)
{
	DWORD faults = 0;

	UNREFERENCED_PARAMETER(unused);
	for (int i = 0; i < ROUNDS; i++) {
		AcquireSRWLockExclusive(&lock);
		halves[0]++;
		if (i % 500 == 0)
			SwitchToThread();
		halves[1]++;
		ReleaseSRWLockExclusive(&lock);
		AcquireSRWLockShared(&lock);
		faults += halves[0] != halves[1];
		ReleaseSRWLockShared(&lock);
	}
	return faults;
}

TEST(an_srw_lock_has_one_writer_or_many_readers, "", NULL)
{
	C_ASSERT(sizeof(SRWLOCK) == 8 && sizeof(CONDITION_VARIABLE) == 8 &&
		 sizeof(SLIST_HEADER) == 16);
	run_threads(write_and_read);
	ck_assert_uint_eq(halves[1], (UINT64)THREADS * ROUNDS);
	AcquireSRWLockShared(&lock);
	ck_assert(TryAcquireSRWLockShared(&lock) && !TryAcquireSRWLockExclusive(&lock));
	ReleaseSRWLockShared(&lock);
	ReleaseSRWLockShared(&lock);
	ck_assert(TryAcquireSRWLockExclusive(&lock) && !TryAcquireSRWLockShared(&lock));
}

static DWORD WINAPI take_turns(void *index)
{
	for (int i = 0; i < ROUNDS / 50; i++) {
		AcquireSRWLockExclusive(&lock);
		while (halves[0] % THREADS != (ULONG_PTR)index)
			SleepConditionVariableSRW(&changed, &lock, INFINITE, 0);
		halves[0]++;
		ReleaseSRWLockExclusive(&lock);
		WakeAllConditionVariable(&changed);
	}
	return 0;
}

/* Half of the threads make items, and the other half take them. */
static DWORD WINAPI pass_items(void *index)
{
	const bool makes = (ULONG_PTR)index % 2;

	for (int i = 0; i < ROUNDS; i++) {
		EnterCriticalSection(&section);
		while (!makes && !halves[1])
			SleepConditionVariableCS(&changed, &section, INFINITE);
		halves[1] = makes ? halves[1] + 1 : halves[1] - 1;
		LeaveCriticalSection(&section);
		if (makes)
			WakeConditionVariable(&changed);
	}
	return 0;
}

TEST(a_condition_variable_loses_no_wake, "", NULL)
{
	InitializeCriticalSection(&section);
	run_threads(take_turns);
	run_threads(pass_items);
	ck_assert(halves[0] == THREADS * (ROUNDS / 50) && !halves[1]);

	AcquireSRWLockShared(&lock);
	expect_error(
		!SleepConditionVariableSRW(&changed, &lock, 5, CONDITION_VARIABLE_LOCKMODE_SHARED),
		ERROR_TIMEOUT);
	ck_assert(!TryAcquireSRWLockExclusive(&lock));
	EnterCriticalSection(&section);
	expect_error(!SleepConditionVariableCS(&changed, &section, 0), ERROR_TIMEOUT);
}

static SLIST_HEADER list;

static DWORD WINAPI pop_and_push(void *unused)
{
	UNREFERENCED_PARAMETER(unused);
	for (int i = 0; i < ROUNDS; i++) {
		SLIST_ENTRY *entry = InterlockedPopEntrySList(&list);

		if (!entry)
			return 1;
		InterlockedPushEntrySList(&list, entry);
	}
	return 0;
}

TEST(an_interlocked_list_is_a_stack, "", NULL)
{
	SLIST_ENTRY entries[THREADS];

	InitializeSListHead(&list);
	for (int i = 0; i < THREADS; i++)
		ck_assert_ptr_eq(InterlockedPushEntrySList(&list, &entries[i]),
				 i ? &entries[i - 1] : NULL);
	run_threads(pop_and_push);
	ck_assert_uint_eq(QueryDepthSList(&list), THREADS);
	ck_assert_ptr_null(InterlockedFlushSList(&list)->Next->Next->Next->Next);
	ck_assert(!InterlockedPopEntrySList(&list) && !QueryDepthSList(&list));
}

static DWORD slot;

static DWORD WINAPI keep_own_value(void *unused)
{
	SetLastError(ERROR_BUSY);
	return TlsGetValue(slot) || GetLastError() || !TlsSetValue(slot, &unused) ||
	       TlsGetValue(slot) != &unused;
}

TEST(each_thread_has_its_own_value_in_a_slot, "", NULL)
{
	slot = TlsAlloc();
	ck_assert(slot != TLS_OUT_OF_INDEXES && TlsSetValue(slot, &slot));
	run_threads(keep_own_value);
	ck_assert(TlsGetValue(slot) == &slot && TlsFree(slot));
	expect_error(!TlsFree(slot), ERROR_INVALID_PARAMETER);
	expect_error(!TlsGetValue(TLS_OUT_OF_INDEXES), ERROR_INVALID_PARAMETER);
}
