/* Threads, waits and critical sections. */
#include "kit.h"

#include <process.h>

#define THREADS 4
#define ROUNDS 20000

static HANDLE start(LPTHREAD_START_ROUTINE routine, void *parameter)
{
	HANDLE thread = CreateThread(NULL, 0, routine, parameter, 0, NULL);

	ck_assert_ptr_nonnull(thread);
	return thread;
}

static DWORD finish(HANDLE thread)
{
	DWORD exit_code = 0;

	ck_assert_uint_eq(WaitForSingleObjectEx(thread, INFINITE, TRUE), WAIT_OBJECT_0);
	ck_assert(GetExitCodeThread(thread, &exit_code));
	ck_assert(CloseHandle(thread));
	return exit_code;
}

static DWORD WINAPI give_id(void *unused)
{
	UNREFERENCED_PARAMETER(unused);
	return GetCurrentThreadId();
}

TEST(a_suspended_thread_runs_once_resumed, "", NULL)
{
	DWORD id = 0;
	DWORD exit_code = 0;
	HANDLE thread = CreateThread(NULL, 16 << 20, give_id, NULL, CREATE_SUSPENDED, &id);

	ck_assert_uint_eq(WaitForSingleObject(thread, 20), WAIT_TIMEOUT);
	ck_assert(GetExitCodeThread(thread, &exit_code));
	ck_assert_uint_eq(exit_code, STILL_ACTIVE);
	ck_assert_uint_eq(ResumeThread(thread), 1);
	ck_assert_uint_eq(ResumeThread(thread), 0);
	ck_assert_uint_eq(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
	ck_assert_uint_eq(finish(thread), id);
	ck_assert_uint_ne(id, GetCurrentThreadId());
}

static unsigned __stdcall end_early(void *unused)
{
	UNREFERENCED_PARAMETER(unused);
	_endthreadex(7);
}

TEST(a_thread_can_end_itself, "", NULL)
{
	ck_assert_uint_eq(finish((HANDLE)_beginthreadex(NULL, 0, end_early, NULL, 0, NULL)), 7);
	ck_assert_uint_eq(_beginthreadex(NULL, 0, NULL, NULL, 0, NULL), 0);
	ck_assert_int_eq(errno, EINVAL);
}

static DWORD WINAPI set_event(void *event)
{
	return (DWORD)SetEvent(event);
}

TEST(closing_its_handle_leaves_a_thread_running, "", NULL)
{
	HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);

	ck_assert(CloseHandle(start(set_event, event)));
	ck_assert_uint_eq(WaitForSingleObject(event, INFINITE), WAIT_OBJECT_0);
}

TEST(a_wait_for_any_takes_only_the_first_signal, "", NULL)
{
	const HANDLE events[] = { CreateEvent(NULL, FALSE, FALSE, NULL),
				  CreateEvent(NULL, FALSE, TRUE, NULL),
				  CreateEvent(NULL, FALSE, TRUE, NULL) };

	ck_assert_uint_eq(WaitForMultipleObjects(3, events, FALSE, 0), WAIT_OBJECT_0 + 1);
	ck_assert_uint_eq(WaitForMultipleObjects(3, events, FALSE, 0), WAIT_OBJECT_0 + 2);
	ck_assert_uint_eq(WaitForMultipleObjects(3, events, FALSE, 5), WAIT_TIMEOUT);

	HANDLE thread = start(set_event, events[2]);
	ck_assert_uint_eq(WaitForMultipleObjects(3, events, FALSE, INFINITE), WAIT_OBJECT_0 + 2);
	finish(thread);
}

static DWORD WINAPI wait_for_both(void *events)
{
	return WaitForMultipleObjects(2, events, TRUE, INFINITE);
}

TEST(a_wait_for_all_takes_every_signal_or_none, "", NULL)
{
	HANDLE events[] = { CreateEvent(NULL, FALSE, TRUE, NULL),
			    CreateEvent(NULL, FALSE, FALSE, NULL) };
	HANDLE thread = start(wait_for_both, events);

	ck_assert_uint_eq(WaitForSingleObject(thread, 20), WAIT_TIMEOUT);
	ck_assert_uint_eq(WaitForSingleObject(events[0], 0), WAIT_OBJECT_0);
	SetEvent(events[1]);
	ck_assert_uint_eq(WaitForSingleObject(thread, 20), WAIT_TIMEOUT);
	SetEvent(events[0]);
	ck_assert_uint_eq(finish(thread), WAIT_OBJECT_0);
	ck_assert_uint_eq(WaitForMultipleObjects(2, events, FALSE, 0), WAIT_TIMEOUT);

	expect_error(WaitForMultipleObjects(0, events, TRUE, 0) == WAIT_FAILED,
		     ERROR_INVALID_PARAMETER);
	expect_error(WaitForMultipleObjects(65, events, TRUE, 0) == WAIT_FAILED,
		     ERROR_INVALID_PARAMETER);
}

static CRITICAL_SECTION section;
static ULONG guarded;
static volatile LONG counted;

static DWORD WINAPI count(void *unused)
{
	UNREFERENCED_PARAMETER(unused);
	for (int i = 0; i < ROUNDS; i++) {
		EnterCriticalSection(&section);
		EnterCriticalSection(&section);
		const ULONG before = guarded;
		LeaveCriticalSection(&section);
		if (i % 1000 == 0)
			SwitchToThread();
		guarded = before + 1;
		LeaveCriticalSection(&section);
		InterlockedIncrement(&counted);
	}
	return 0;
}

static DWORD WINAPI try_to_enter(void *unused)
{
	UNREFERENCED_PARAMETER(unused);
	return (DWORD)TryEnterCriticalSection(&section);
}

TEST(a_critical_section_excludes_others_and_nests, "", NULL)
{
	HANDLE threads[THREADS];

	C_ASSERT(sizeof(CRITICAL_SECTION) == 40);
	InitializeCriticalSection(&section);
	for (int i = 0; i < THREADS; i++)
		threads[i] = start(count, NULL);
	ck_assert_uint_eq(WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE), WAIT_OBJECT_0);
	ck_assert_uint_eq(guarded, (UINT64)THREADS * ROUNDS);
	ck_assert_int_eq(counted, guarded);

	ck_assert(TryEnterCriticalSection(&section));
	ck_assert(!finish(start(try_to_enter, NULL)));
	LeaveCriticalSection(&section);
	ck_assert(finish(start(try_to_enter, NULL)));
	DeleteCriticalSection(&section);
}

TEST(interlocked_calls_return_what_windows_does, "", NULL)
{
	volatile LONG value = 5;
	volatile LONG64 large = MAXLONG;

	ck_assert_int_eq(InterlockedDecrement(&value), 4);
	ck_assert_int_eq(InterlockedExchangeAdd(&value, 2), 4);
	ck_assert_int_eq(InterlockedCompareExchange(&value, 9, 0), 6);
	ck_assert_int_eq(InterlockedCompareExchange(&value, 9, 6), 6);
	ck_assert_int_eq(InterlockedExchange(&value, 1), 9);
	ck_assert_int_eq(InterlockedExchangeAdd64(&large, 1), MAXLONG);
	ck_assert_int_eq(large, 0x80000000);
}

static DWORD WINAPI wait_for_change(void *address)
{
	LONG zero = 0;

	return (DWORD)WaitOnAddress(address, &zero, sizeof(zero), INFINITE);
}

TEST(a_wait_on_an_address_ends_with_a_wake, "", NULL)
{
	LONG value = 0;
	LONG other = 1;
	const HANDLE threads[] = { start(wait_for_change, &value), start(wait_for_change, &value) };

	ck_assert(WaitOnAddress(&value, &other, sizeof(value), INFINITE));
	expect_error(!WaitOnAddress(&other, &other, sizeof(other), 5), ERROR_TIMEOUT);
	expect_error(!WaitOnAddress(&other, &other, 3, 0), ERROR_INVALID_PARAMETER);
	ck_assert_uint_eq(WaitForMultipleObjects(2, threads, FALSE, 20), WAIT_TIMEOUT);
	InterlockedExchange(&value, 1);
	WakeByAddressAll(&value);
	ck_assert(finish(threads[0]) && finish(threads[1]));
}

TEST(a_closed_handle_is_refused, "", NULL)
{
	HANDLE closed = start(give_id, NULL);
	DWORD exit_code;

	finish(closed);
	expect_error(WaitForSingleObject(closed, 0) == WAIT_FAILED, ERROR_INVALID_HANDLE);
	expect_error(ResumeThread(closed) == MAXDWORD, ERROR_INVALID_HANDLE);
	expect_error(!GetExitCodeThread(closed, &exit_code), ERROR_INVALID_HANDLE);
	expect_error(!SetEvent(closed), ERROR_INVALID_HANDLE);
	expect_error(!CloseHandle(closed), ERROR_INVALID_HANDLE);
	ck_assert_uint_eq(WaitForSingleObject(GetCurrentProcess(), 0),
			  DIFFERS(GetCurrentProcess, WAIT_TIMEOUT, WAIT_FAILED));
}

TEST(an_event_resets_itself_or_stays_set, "", NULL)
{
	for (BOOL manual = FALSE; manual <= TRUE; manual++) {
		HANDLE event = CreateEvent(NULL, manual, TRUE, NULL);

		ck_assert_uint_eq(WaitForSingleObject(event, 0), WAIT_OBJECT_0);
		ck_assert_uint_eq(WaitForSingleObject(event, 0),
				  manual ? WAIT_OBJECT_0 : WAIT_TIMEOUT);
		ck_assert(SetEvent(event) && ResetEvent(event));
		ck_assert_uint_eq(WaitForSingleObject(event, 1), WAIT_TIMEOUT);
	}
	CreateEvent(NULL, FALSE, FALSE, L"name");
	ck_assert_uint_eq(GetLastError(), DIFFERS(CreateEvent, 0, ERROR_NOT_SUPPORTED));
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <sched.h>
#include <sys/resource.h>

TEST(priority_and_affinity_reach_the_kernel, "", NULL)
{
	const DWORD_PTR here = (DWORD_PTR)1 << (sched_getcpu() % 64);

	ck_assert(SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_IDLE));
	ck_assert_int_eq(getpriority(PRIO_PROCESS, GetCurrentThreadId()), 19);
	expect_error(!SetThreadPriority(GetCurrentThread(), 3), ERROR_INVALID_PARAMETER);
	ck_assert(SetThreadAffinityMask(GetCurrentThread(), here) & here);
	ck_assert_uint_eq(SetThreadAffinityMask(GetCurrentThread(), here), here);
	expect_error(!SetThreadAffinityMask(GetCurrentThread(), 0), ERROR_INVALID_PARAMETER);
	ck_assert(CloseHandle(GetCurrentThread()));
}

static DWORD WINAPI count_processors(void *unused)
{
	cpu_set_t mask;

	UNREFERENCED_PARAMETER(unused);
	ck_assert_int_eq(sched_getaffinity(0, sizeof(mask), &mask), 0);
	ck_assert_int_eq(sched_getscheduler(0), SCHED_OTHER);
	return (DWORD)CPU_COUNT(&mask);
}

/* SCHED_BATCH stands for a real-time policy, which only root may choose. */
TEST(a_new_thread_has_the_mask_and_policy_of_the_process, "", NULL)
{
	const DWORD processors = count_processors(NULL);
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET((size_t)sched_getcpu(), &here);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(here), &here), 0);
	ck_assert_int_eq(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }), 0);
	ck_assert_uint_eq(finish(start(count_processors, NULL)), processors);
	ck_assert_uint_eq(finish((HANDLE)_beginthreadex(NULL, 0, count_processors, NULL, 0, NULL)),
			  processors);
}

TEST(closed_and_made_up_handles_are_refused, "", NULL)
{
	HANDLE closed = start(give_id, NULL);
	BY_HANDLE_FILE_INFORMATION info;
	DWORD exit_code;

	finish(closed);

	const HANDLE handles[] = {
		closed,		NULL,
		MADE_UP_HANDLE, INVALID_HANDLE_VALUE,
		&info,		CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0)
	};
	for (size_t i = 0; i < _countof(handles); i++) {
		HANDLE bad = handles[i];

		expect_error(WaitForMultipleObjects(1, &bad, TRUE, 0) == WAIT_FAILED,
			     ERROR_INVALID_HANDLE);
		expect_error(ResumeThread(bad) == MAXDWORD, ERROR_INVALID_HANDLE);
		expect_error(!GetExitCodeThread(bad, &exit_code), ERROR_INVALID_HANDLE);
		expect_error(!SetThreadPriority(bad, 0), ERROR_INVALID_HANDLE);
		expect_error(!SetThreadAffinityMask(bad, 1), ERROR_INVALID_HANDLE);
		expect_error(!HeapAlloc(bad, 0, 1), ERROR_INVALID_HANDLE);
		expect_error(!HeapFree(bad, 0, &info), ERROR_INVALID_HANDLE);
		expect_error(!HeapDestroy(bad), ERROR_INVALID_HANDLE);
		expect_error(!GetFileInformationByHandle(bad, &info), ERROR_INVALID_HANDLE);
		expect_error(!GetProcAddress(bad, "malloc"), ERROR_INVALID_HANDLE);
		expect_error(!FreeLibrary(bad), ERROR_INVALID_HANDLE);
	}

	HANDLE thread = start(give_id, NULL);
	expect_error(!SetEvent(thread), ERROR_INVALID_HANDLE);
	finish(thread);
}

TEST(a_wait_for_all_refuses_a_handle_that_is_there_twice, "", NULL)
{
	HANDLE events[2] = { CreateEvent(NULL, FALSE, TRUE, NULL) };

	events[1] = events[0];
	expect_error(wait_for_both(events) == WAIT_FAILED, ERROR_INVALID_PARAMETER);
}
#endif
