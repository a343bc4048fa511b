/* Clocks, the machine, the environment and messages. */
#include "kit.h"

#include <time.h>
#include <winternl.h>

static UINT64 ticks_of(FILETIME time)
{
	const ULARGE_INTEGER value = { .u = { .LowPart = time.dwLowDateTime,
					      .HighPart = time.dwHighDateTime } };

	return value.QuadPart;
}

TEST(clocks_have_the_units_of_windows, "", NULL)
{
	const ULONGLONG milliseconds = GetTickCount64();
	LARGE_INTEGER frequency;
	LARGE_INTEGER before;
	LARGE_INTEGER after;
	FILETIME now;

	ck_assert(QueryPerformanceFrequency(&frequency) && QueryPerformanceCounter(&before));
	Sleep(30);
	ck_assert(QueryPerformanceCounter(&after));

	const LONGLONG counted = (after.QuadPart - before.QuadPart) * 1000 / frequency.QuadPart;
	ck_assert_int_ge(counted, 30);
	ck_assert_int_le(counted,
			 GetTickCount64() - milliseconds + DIFFERS(GetTickCount64, 1000, 1));

	const time_t earlier = time(NULL);
	GetSystemTimeAsFileTime(&now);
	const INT64 seconds = (INT64)(ticks_of(now) - 116444736000000000) / 10000000;
	ck_assert(seconds >= earlier && seconds <= time(NULL) + 1);
}

TEST(the_machine_is_described, "", NULL)
{
	MEMORYSTATUSEX memory = { 0 };
	SYSTEM_INFO info;

	GetSystemInfo(&info);
	ck_assert_int_eq(info.dwNumberOfProcessors, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
	ck_assert_uint_eq(info.dwAllocationGranularity, 64 << 10);
	ck_assert((ULONG_PTR)&info < (ULONG_PTR)info.lpMaximumApplicationAddress);

	expect_error(!GlobalMemoryStatusEx(&memory), ERROR_INVALID_PARAMETER);
	memory.dwLength = sizeof(memory);
	ck_assert(GlobalMemoryStatusEx(&memory));
	ck_assert(memory.ullAvailPhys > 1 << 20 && memory.ullAvailPhys < memory.ullTotalPhys);
	ck_assert(memory.dwMemoryLoad <= 100 && memory.ullAvailVirtual < memory.ullTotalVirtual);
}

TEST(variables_are_expanded, "", NULL)
{
	WCHAR text[32];

	ck_assert(SetEnvironmentVariable(L"KIT_FOLDER", L"/é"));
	ck_assert_uint_eq(ExpandEnvironmentStringsW(L"%kit_folder%/%KIT_UNSET%", NULL, 0), 15);
	ck_assert_uint_eq(ExpandEnvironmentStrings(L"%kit_folder%/%KIT_UNSET%", text, 15), 15);
	expect_wide(text, L"/é/%KIT_UNSET%");
}

TEST(uuids_are_ordered_by_field, "", NULL)
{
	UUID low = { 1, 0xFFFF, 0, { 9 } };
	UUID high = { 0x100, 0, 0, { 0 } };
	RPC_STATUS status = 1;

	ck_assert_int_eq(UuidCompare(&low, &high, &status), -1);
	ck_assert_int_eq(UuidCompare(&low, NULL, &status), 1);
	ck_assert_int_eq(UuidCompare(&low, &low, &status), 0);
	ck_assert_int_eq(status, RPC_S_OK);
}

TEST(variables_are_read_and_set_in_any_case, "", NULL)
{
	char text[4];

	ck_assert(SetEnvironmentVariableA("Kit_Value", "old") &&
		  SetEnvironmentVariableA("KIT_VALUE", "new"));
	ck_assert_uint_eq(GetEnvironmentVariableA("Kit_Value", text, 3), 4);
	ck_assert_uint_eq(GetEnvironmentVariableA("Kit_Value", text, 4), 3);
	ck_assert_str_eq(text, "new");
	ck_assert(SetEnvironmentVariable(L"kit_value", NULL));
	expect_error(!GetEnvironmentVariableW(L"KIT_VALUE", NULL, 0), ERROR_ENVVAR_NOT_FOUND);
}

TEST(dates_are_split_and_joined, "", NULL)
{
	SYSTEMTIME date = { 2024, 2, 0, 29, 23, 59, 58, 123 };
	SYSTEMTIME again;
	FILETIME time;
	FILETIME now;

	ck_assert(SystemTimeToFileTime(&date, &time) && FileTimeToSystemTime(&time, &again));
	ck_assert_uint_eq(ticks_of(time), 133537247981230000);
	date.wDayOfWeek = 4;
	ck_assert_mem_eq(&again, &date, sizeof(date));
	date.wDay++;
	expect_error(!SystemTimeToFileTime(&date, &time), ERROR_INVALID_PARAMETER);

	GetSystemTime(&date);
	GetSystemTimeAsFileTime(&now);
	ck_assert(SystemTimeToFileTime(&date, &time));
	ck_assert_uint_lt(ticks_of(now) - ticks_of(time), PATIENCE_MS * 10000ULL);
}

TEST(the_process_has_times_and_processors, "", NULL)
{
	FILETIME times[4];
	FILETIME now;
	GROUP_AFFINITY before;
	GROUP_AFFINITY replaced;
	PROCESSOR_NUMBER here;
	DWORD_PTR own;
	DWORD_PTR all;

	do
		ck_assert(GetProcessTimes(GetCurrentProcess(), &times[0], &times[1], &times[2],
					  &times[3]));
	while (!ticks_of(times[3]));
	GetSystemTimeAsFileTime(&now);
	ck_assert_uint_le(ticks_of(times[0]), ticks_of(now));
	ck_assert(GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own && !(own & ~all));
	ck_assert_uint_eq(GetActiveProcessorCount(GetActiveProcessorGroupCount()), 0);

	ck_assert(GetThreadGroupAffinity(GetCurrentThread(), &before) && before.Mask == own);
	const GROUP_AFFINITY lowest = { .Mask = own & -own };
	ck_assert(SetThreadGroupAffinity(GetCurrentThread(), &lowest, &replaced) &&
		  replaced.Mask == own);
	GetCurrentProcessorNumberEx(&here);
	ck_assert(!here.Group && (KAFFINITY)1 << here.Number == lowest.Mask &&
		  GetCurrentProcessorNumber() == here.Number);
	ck_assert_uint_eq(WaitForSingleObject(GetCurrentThread(), 1), WAIT_TIMEOUT);
}

TEST(a_system_message_is_a_line, "", NULL)
{
	const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
	char text[64];

	ck_assert(FormatMessageA(flags, NULL, ERROR_FILE_NOT_FOUND, 0, text, 64, NULL));
	ck_assert_str_eq(
		text, DIFFERS(FormatMessage, "File not found.\r\n", "There is no such file.\r\n"));
	expect_error(!FormatMessageA(flags, NULL, 0x12345, 0, text, 64, NULL),
		     ERROR_MR_MID_NOT_FOUND);
	ck_assert(FormatMessageA(FORMAT_MESSAGE_FROM_STRING | FORMAT_MESSAGE_ARGUMENT_ARRAY,
				 "%2 %1!4x!%%%n%0 unseen", 0, 0, text, 64,
				 (va_list *)(DWORD_PTR[]){ 255, (DWORD_PTR) "end" }));
	ck_assert_str_eq(text, "end   ff%\r\n");
	ck_assert_uint_eq(RtlNtStatusToDosError((NTSTATUS)0xC0000120), ERROR_OPERATION_ABORTED);
	ck_assert_uint_eq(RtlNtStatusToDosError(0x103), ERROR_IO_PENDING);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <unistd.h>

TEST(system_messages_explain_errors_and_hresults, "", NULL)
{
	const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
	const DWORD language = MAKELANGID(LANG_NEUTRAL, SUBLANG_DEFAULT);
	WCHAR *allocated = NULL;
	char text[64];

	ck_assert_uint_eq(FormatMessage(flags, NULL, E_OUTOFMEMORY, language, text, 64, NULL), 17);
	ck_assert_str_eq(text, "Memory ran out.\r\n");
	ck_assert(FormatMessage(flags | FORMAT_MESSAGE_ALLOCATE_BUFFER |
					FORMAT_MESSAGE_MAX_WIDTH_MASK,
				NULL, WSAECONNREFUSED, 0, (LPWSTR)&allocated, 0, NULL));
	expect_wide(allocated, L"Connection refused ");
	ck_assert_ptr_null(LocalFree(allocated));
	expect_error(!FormatMessageA(flags, NULL, E_OUTOFMEMORY, 0, text, 17, NULL),
		     ERROR_INSUFFICIENT_BUFFER);
	expect_error(!FormatMessageA(flags, NULL, 0x12345, 0, text, 64, NULL),
		     ERROR_MR_MID_NOT_FOUND);
}

static UINT64 total_time(void)
{
	FILETIME idle;
	FILETIME kernel;
	FILETIME user;

	ck_assert(GetSystemTimes(&idle, &kernel, &user));
	ck_assert_uint_gt(ticks_of(kernel), ticks_of(idle));
	return ticks_of(kernel) + ticks_of(user);
}

TEST(processor_times_always_advance_in_units_of_100_ns, "", NULL)
{
	const UINT64 ticks_per_ms = 10000;
	const UINT64 processors = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
	const ULONGLONG started = GetTickCount64();
	const UINT64 before = total_time();

	ck_assert_uint_gt(total_time(), before);
	while (total_time() - before < 100 * ticks_per_ms * processors)
		Sleep(10);
	ck_assert_uint_ge(GetTickCount64() - started, 40);
}

TEST(the_machine_is_the_one_that_linux_describes, "", NULL)
{
	SYSTEM_INFO info;
	SYSTEMTIME local;
	SYSTEMTIME universal;

	GetSystemInfo(&info);
	ck_assert_int_eq(info.dwNumberOfProcessors, sysconf(_SC_NPROCESSORS_ONLN));
	ck_assert_int_eq(info.dwPageSize, getpagesize());
	setenv("TZ", "XXX-5", 1);
	tzset();
	do {
		GetLocalTime(&local);
		GetSystemTime(&universal);
	} while (local.wMinute != universal.wMinute);
	ck_assert_int_eq(local.wHour, (universal.wHour + 5) % 24);
}

static DWORD format_list(WCHAR text[64], DWORD width, LPCWSTR message, ...)
{
	va_list arguments;

	va_start(arguments, message);
	const DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_STRING | width, message, 0, 0, text,
					    64, &arguments);
	va_end(arguments);
	return length;
}

TEST(messages_take_inserts_and_wrap, "", NULL)
{
	const DWORD flags = FORMAT_MESSAGE_FROM_STRING | FORMAT_MESSAGE_ARGUMENT_ARRAY;
	DWORD_PTR words[] = { 4, 255, (DWORD_PTR) "end" };
	WCHAR wide[64];
	char text[64];

	ck_assert(
		FormatMessageA(flags, "%3 %1!*x!%%%n%0 unseen", 0, 0, text, 64, (va_list *)words));
	ck_assert_str_eq(text, "end   ff%\r\n");
	ck_assert(format_list(wide, 9, L"%2!d! and %1 and %2!d!", L"seven", 6));
	expect_wide(wide, L"6 and\r\nseven and\r\n6");
	expect_error(!FormatMessageA(flags, "%1", 0, 0, text, 64, NULL), ERROR_INVALID_PARAMETER);
}
#endif
