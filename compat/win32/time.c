/* Win32's clocks and dates, and the C runtime's clock. */
#include "compat/util/clock.h"
#include "compat/win32/error.h"
#include "compat/win32/filetime.h"
#include "include/win32/ndkit/msvc_calls.h"
#include "include/win32/ndkit/system.h"

#include <sys/resource.h>

#define TM_FIRST_YEAR 1900
#define FIRST_YEAR 1601
#define LAST_YEAR 30827

static FILETIME loaded_at;
static uint64_t loaded_ns;

__attribute__((constructor(101))) static void note_load_time(void)
{
	GetSystemTimeAsFileTime(&loaded_at);
	loaded_ns = monotonic_ns();
}

clock_t netdirect_clock(void)
{
	return (clock_t)((monotonic_ns() - loaded_ns) / NS_PER_MS);
}

void GetSystemTimeAsFileTime(FILETIME *now)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	*now = filetime_from_unix(time.tv_sec, (uint64_t)time.tv_nsec);
}

static BOOL give_count(LARGE_INTEGER *out, uint64_t count)
{
	if (out)
		out->QuadPart = (LONGLONG)count;
	return win32_result(out ? ERROR_SUCCESS : ERROR_NOACCESS);
}

BOOL QueryPerformanceCounter(LARGE_INTEGER *count)
{
	return give_count(count, monotonic_ns() / NS_PER_TICK);
}

BOOL QueryPerformanceFrequency(LARGE_INTEGER *frequency)
{
	return give_count(frequency, TICKS_PER_S);
}

ULONGLONG GetTickCount64(void)
{
	struct timespec time;

	clock_gettime(CLOCK_BOOTTIME, &time);
	return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / NS_PER_MS;
}

static FILETIME duration_of(struct timeval time)
{
	return filetime_from_ticks((uint64_t)time.tv_sec * TICKS_PER_S +
				   (uint64_t)time.tv_usec * 1000 / NS_PER_TICK);
}

BOOL GetProcessTimes(HANDLE process, FILETIME *creation, FILETIME *end, FILETIME *kernel,
		     FILETIME *user)
{
	struct rusage usage = { 0 };

	if (process != INVALID_HANDLE_VALUE)
		return win32_result(ERROR_INVALID_HANDLE);
	if (!creation || !end || !kernel || !user)
		return win32_result(ERROR_NOACCESS);
	getrusage(RUSAGE_SELF, &usage);
	*creation = loaded_at;
	*end = filetime_from_ticks(0);
	*kernel = duration_of(usage.ru_stime);
	*user = duration_of(usage.ru_utime);
	return TRUE;
}

static SYSTEMTIME date_of(FILETIME time, struct tm *(*split)(const time_t *, struct tm *))
{
	const uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
	const time_t seconds = (time_t)(ticks / TICKS_PER_S) - SECONDS_FROM_1601_TO_1970;
	struct tm date = { 0 };

	split(&seconds, &date);
	return (SYSTEMTIME){ .wYear = (WORD)(date.tm_year + TM_FIRST_YEAR),
			     .wMonth = (WORD)(date.tm_mon + 1),
			     .wDayOfWeek = (WORD)date.tm_wday,
			     .wDay = (WORD)date.tm_mday,
			     .wHour = (WORD)date.tm_hour,
			     .wMinute = (WORD)date.tm_min,
			     .wSecond = (WORD)date.tm_sec,
			     .wMilliseconds =
				     (WORD)(ticks % TICKS_PER_S * NS_PER_TICK / NS_PER_MS) };
}

void GetLocalTime(SYSTEMTIME *now)
{
	FILETIME time;

	GetSystemTimeAsFileTime(&time);
	*now = date_of(time, localtime_r);
}

void GetSystemTime(SYSTEMTIME *now)
{
	FILETIME time;

	GetSystemTimeAsFileTime(&time);
	*now = date_of(time, gmtime_r);
}

BOOL FileTimeToSystemTime(const FILETIME *time, SYSTEMTIME *date)
{
	if (time->dwHighDateTime > INT32_MAX)
		return win32_result(ERROR_INVALID_PARAMETER);
	*date = date_of(*time, gmtime_r);
	return TRUE;
}

BOOL SystemTimeToFileTime(const SYSTEMTIME *date, FILETIME *time)
{
	struct tm fields = { .tm_year = date->wYear - TM_FIRST_YEAR,
			     .tm_mon = date->wMonth - 1,
			     .tm_mday = date->wDay,
			     .tm_hour = date->wHour,
			     .tm_min = date->wMinute,
			     .tm_sec = date->wSecond };
	const FILETIME result =
		filetime_from_unix(timegm(&fields), (uint64_t)date->wMilliseconds * NS_PER_MS);
	SYSTEMTIME again = date_of(result, gmtime_r);

	/*
	 * timegm carries a field that is out of range into the next, so such a date comes back
	 * changed.
	 */
	again.wDayOfWeek = date->wDayOfWeek;
	if (date->wYear < FIRST_YEAR || date->wYear > LAST_YEAR ||
	    memcmp(&again, date, sizeof(again)) != 0)
		return win32_result(ERROR_INVALID_PARAMETER);
	*time = result;
	return TRUE;
}
