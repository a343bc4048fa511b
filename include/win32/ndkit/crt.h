/* The string and stream functions of Microsoft's C runtime. Narrow text is UTF-8. */
#ifndef NDKIT_CRT_H
#define NDKIT_CRT_H

#include "function.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

NETDIRECT_BEGIN_C

typedef int errno_t;
typedef size_t rsize_t;

#define _countof(array) (sizeof(array) / sizeof((array)[0]))
#define _TRUNCATE SIZE_MAX
#define STRUNCATE 80

/* These return their error, as on Windows with an invalid parameter handler that returns. */
NETDIRECT_FUNCTION(errno_t, strcpy_s, char *to, size_t size, const char *from);
NETDIRECT_FUNCTION(errno_t, strcat_s, char *to, size_t size, const char *from);
NETDIRECT_FUNCTION(errno_t, strncpy_s, char *to, size_t size, const char *from, size_t count);
NETDIRECT_FUNCTION(errno_t, strncat_s, char *to, size_t size, const char *from, size_t count);
NETDIRECT_FUNCTION(errno_t, wcscpy_s, wchar_t *to, size_t size, const wchar_t *from);
NETDIRECT_FUNCTION(errno_t, wcscat_s, wchar_t *to, size_t size, const wchar_t *from);
NETDIRECT_FUNCTION(errno_t, wcsncpy_s, wchar_t *to, size_t size, const wchar_t *from, size_t count);
NETDIRECT_FUNCTION(errno_t, wcsncat_s, wchar_t *to, size_t size, const wchar_t *from, size_t count);
NETDIRECT_FUNCTION(errno_t, memcpy_s, void *to, size_t size, const void *from, size_t count);
NETDIRECT_FUNCTION(size_t, strnlen_s, const char *text, size_t size);
NETDIRECT_FUNCTION(size_t, wcsnlen_s, const wchar_t *text, size_t size);

/* Each %s, %c and %[ takes a buffer and then its size. scanf.h has the whole family. */
NETDIRECT_FUNCTION(int, sscanf_s, const char *input, const char *format, ...);

NETDIRECT_FUNCTION(char *, _strdup, const char *text);
NETDIRECT_FUNCTION(wchar_t *, _wcsdup, const wchar_t *text);
NETDIRECT_FUNCTION(int, _wcsnicmp, const wchar_t *a, const wchar_t *b, size_t count);
NETDIRECT_FUNCTION(int, _wcsicmp, const wchar_t *a, const wchar_t *b);
#define strtok_s strtok_r
#define wcstok_s wcstok
#define _atoi64 atoll
#define _strtoi64 strtoll
#define _strtoui64 strtoull
#define _stricmp strcasecmp
#define _strnicmp strncasecmp

/* Values saturate at 32 bits, except in _wtoi64. */
NETDIRECT_FUNCTION(int, _wtoi, const wchar_t *text);
NETDIRECT_FUNCTION(long, _wtol, const wchar_t *text);
NETDIRECT_FUNCTION(int64_t, _wtoi64, const wchar_t *text);

NETDIRECT_FUNCTION(FILE *, _wfopen, const wchar_t *path, const wchar_t *mode);
NETDIRECT_FUNCTION(FILE *, _wfreopen, const wchar_t *path, const wchar_t *mode, FILE *stream);
NETDIRECT_FUNCTION(errno_t, fopen_s, FILE **opened, const char *path, const char *mode);
NETDIRECT_FUNCTION(errno_t, freopen_s, FILE **opened, const char *path, const char *mode,
		   FILE *stream);
NETDIRECT_FUNCTION(errno_t, _wfopen_s, FILE **opened, const wchar_t *path, const wchar_t *mode);
NETDIRECT_FUNCTION(errno_t, _wfreopen_s, FILE **opened, const wchar_t *path, const wchar_t *mode,
		   FILE *stream);

/* Closes every stream but the three standard ones, and returns how many. */
NETDIRECT_FUNCTION(int, _fcloseall, void);

/* The wide twin of an argument or environment vector, in one block to free. */
NETDIRECT_API wchar_t **netdirect_widen_vector(char *const *vector);

static inline errno_t _set_errno(int value)
{
	errno = value;
	return 0;
}

NETDIRECT_END_C

#ifdef __cplusplus
/* The forms that take the size from an array. */
#define NETDIRECT_ARRAY_FORM(name, Char) \
	extern "C++" template <size_t Size, class... Rest> \
	inline int name(Char(&to)[Size], const Char *first, Rest... rest) \
	{ \
		return name(&to[0], Size, first, rest...); \
	}
#define NETDIRECT_COUNTED_ARRAY_FORM(name, Char) \
	extern "C++" template <size_t Size> \
	inline int name(Char(&to)[Size], const Char *from, size_t count) \
	{ \
		return name(&to[0], Size, from, count); \
	}

NETDIRECT_ARRAY_FORM(strcpy_s, char)
NETDIRECT_ARRAY_FORM(strcat_s, char)
NETDIRECT_ARRAY_FORM(wcscpy_s, wchar_t)
NETDIRECT_ARRAY_FORM(wcscat_s, wchar_t)
NETDIRECT_COUNTED_ARRAY_FORM(strncpy_s, char)
NETDIRECT_COUNTED_ARRAY_FORM(strncat_s, char)
NETDIRECT_COUNTED_ARRAY_FORM(wcsncpy_s, wchar_t)
NETDIRECT_COUNTED_ARRAY_FORM(wcsncat_s, wchar_t)
#endif

#endif
