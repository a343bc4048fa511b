/* The string functions of Microsoft's C runtime. */
#include "compat/util/base.h"
#include "include/win32/ndkit/strings.h"

#include <stdlib.h>
#include <wctype.h>

#define WIDE sizeof(wchar_t)
/* This count is too large to cut any string short, yet is not _TRUNCATE. */
#define WHOLE (_TRUNCATE - 1)

static errno_t set_errno(errno_t error)
{
	errno = error;
	return error;
}

static size_t length_of(const void *text, size_t limit, size_t unit)
{
	limit = MIN(limit, PTRDIFF_MAX / WIDE);
	if (!text)
		return 0;
	return unit == WIDE ? wcsnlen(text, limit) : strnlen(text, limit);
}

/*
 * Copies up to `count` characters of `unit` bytes each, behind the first `kept` of `to`. A failure
 * leaves `to` an empty string.
 */
static errno_t copy_text(void *to, size_t size, size_t kept, const void *from, size_t count,
			 size_t unit)
{
	if (!to || !size)
		return set_errno(EINVAL);
	if ((!from && count) || kept == size) {
		memset(to, 0, unit);
		return set_errno(EINVAL);
	}

	const size_t room = size - kept - 1;
	const size_t wanted = length_of(from, MIN(count, room + 1), unit);
	if (wanted > room && count != _TRUNCATE) {
		memset(to, 0, unit);
		return set_errno(ERANGE);
	}

	const size_t length = MIN(wanted, room);
	if (length)
		memmove((char *)to + kept * unit, from, length * unit);
	memset((char *)to + (kept + length) * unit, 0, unit);
	return wanted > room ? STRUNCATE : 0;
}

errno_t strncpy_s(char *to, size_t size, const char *from, size_t count)
{
	return copy_text(to, size, 0, from, count, 1);
}

errno_t strncat_s(char *to, size_t size, const char *from, size_t count)
{
	return copy_text(to, size, strnlen_s(to, size), from, count, 1);
}

errno_t wcsncpy_s(wchar_t *to, size_t size, const wchar_t *from, size_t count)
{
	return copy_text(to, size, 0, from, count, WIDE);
}

errno_t wcsncat_s(wchar_t *to, size_t size, const wchar_t *from, size_t count)
{
	return copy_text(to, size, wcsnlen_s(to, size), from, count, WIDE);
}

errno_t strcpy_s(char *to, size_t size, const char *from)
{
	return strncpy_s(to, size, from, WHOLE);
}

errno_t strcat_s(char *to, size_t size, const char *from)
{
	return strncat_s(to, size, from, WHOLE);
}

errno_t wcscpy_s(wchar_t *to, size_t size, const wchar_t *from)
{
	return wcsncpy_s(to, size, from, WHOLE);
}

errno_t wcscat_s(wchar_t *to, size_t size, const wchar_t *from)
{
	return wcsncat_s(to, size, from, WHOLE);
}

errno_t memcpy_s(void *to, size_t size, const void *from, size_t count)
{
	if (!count)
		return 0;
	if (!to)
		return set_errno(EINVAL);
	if (!from || count > size) {
		memset(to, 0, size);
		return set_errno(from ? ERANGE : EINVAL);
	}
	memcpy(to, from, count);
	return 0;
}

size_t strnlen_s(const char *text, size_t size)
{
	return length_of(text, size, 1);
}

size_t wcsnlen_s(const wchar_t *text, size_t size)
{
	return length_of(text, size, WIDE);
}

char *_strdup(const char *text)
{
	return text ? strdup(text) : NULL;
}

wchar_t *_wcsdup(const wchar_t *text)
{
	return text ? wcsdup(text) : NULL;
}

int _wcsnicmp(const wchar_t *a, const wchar_t *b, size_t count)
{
	if (a && b)
		return wcsncasecmp(a, b, count);
	errno = EINVAL;
	return MAXINT;
}

int _wcsicmp(const wchar_t *a, const wchar_t *b)
{
	return _wcsnicmp(a, b, SIZE_MAX);
}

int lstrlenA(LPCSTR text)
{
	return (int)strnlen_s(text, MAXINT);
}

int lstrlenW(LPCWSTR text)
{
	return (int)wcsnlen_s(text, MAXINT);
}

int lstrcmpiA(LPCSTR a, LPCSTR b)
{
	return strcasecmp(a ? a : "", b ? b : "");
}

int lstrcmpiW(LPCWSTR a, LPCWSTR b)
{
	return wcscasecmp(a ? a : L"", b ? b : L"");
}

INT64 _wtoi64(const wchar_t *text)
{
	if (text)
		return wcstoll(text, NULL, 10);
	errno = EINVAL;
	return 0;
}

int _wtoi(const wchar_t *text)
{
	const INT64 value = _wtoi64(text);

	if (value >= INT32_MIN && value <= INT32_MAX)
		return (int)value;
	errno = ERANGE;
	return value < 0 ? INT32_MIN : INT32_MAX;
}

long _wtol(const wchar_t *text)
{
	return _wtoi(text);
}
