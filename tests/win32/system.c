#include "kit.h"

#include <time.h>
#include <unistd.h>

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
	ck_assert_int_le(counted, GetTickCount64() - milliseconds + 1);

	const time_t earlier = time(NULL);
	GetSystemTimeAsFileTime(&now);
	const INT64 seconds = (INT64)(ticks_of(now) - 116444736000000000) / 10000000;
	ck_assert(seconds >= earlier && seconds <= time(NULL) + 1);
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
	const UINT64 processors = (UINT64)sysconf(_SC_NPROCESSORS_ONLN);
	const ULONGLONG started = GetTickCount64();
	const UINT64 before = total_time();

	ck_assert_uint_gt(total_time(), before);
	while (total_time() - before < 100 * ticks_per_ms * processors)
		Sleep(10);
	ck_assert_uint_ge(GetTickCount64() - started, 40);
}

TEST(the_machine_is_described, "", NULL)
{
	MEMORYSTATUSEX memory = { 0 };
	SYSTEM_INFO info;

	GetSystemInfo(&info);
	ck_assert_int_eq(info.dwNumberOfProcessors, sysconf(_SC_NPROCESSORS_ONLN));
	ck_assert_int_eq(info.dwPageSize, getpagesize());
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

	setenv("KIT_FOLDER", "/é", 1);
	ck_assert_uint_eq(ExpandEnvironmentStringsW(L"%kit_folder%/%KIT_UNSET%", NULL, 0), 15);
	ck_assert_uint_eq(ExpandEnvironmentStrings(L"%kit_folder%/%KIT_UNSET%", text, 15), 15);
	expect_wide(text, L"/é/%KIT_UNSET%");
}

TEST(uuids_are_ordered_by_field, "", NULL)
{
	const UUID low = { 1, 0xFFFF, 0, { 9 } };
	const UUID high = { 0x100, 0, 0, { 0 } };
	RPC_STATUS status = 1;

	ck_assert_int_eq(UuidCompare(&low, &high, &status), -1);
	ck_assert_int_eq(UuidCompare(&low, NULL, &status), 1);
	ck_assert_int_eq(UuidCompare(&low, &low, &status), 0);
	ck_assert_int_eq(status, RPC_S_OK);
}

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
