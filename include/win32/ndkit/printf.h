/* The printf family, sent through format.h. */
#ifndef NDKIT_PRINTF_H
#define NDKIT_PRINTF_H

#include "format.h"

#include <inttypes.h>

#ifdef __cplusplus
/* These undefine the macros below, so they must come first. */
extern "C++" {
#include <cstdio>
#include <cwchar>
}
#endif

/* PRIu64 and its kin must not say %lu any more. */
#undef __PRI64_PREFIX
#define __PRI64_PREFIX "ll"
#undef __PRIPTR_PREFIX
#define __PRIPTR_PREFIX "ll"

/* Defines a variadic function that returns `call`. Its last parameter must be `format`. */
#define NETDIRECT_VARIADIC(name, call, ...) \
	static inline int name(__VA_ARGS__, ...) \
	{ \
		va_list arguments; \
		va_start(arguments, format); \
		const int result = call; \
		va_end(arguments); \
		return result; \
	}

/* The same, and its twin that takes a va_list. */
#define NETDIRECT_PRINTERS(name, list_name, call, ...) \
	NETDIRECT_VARIADIC(name, call, __VA_ARGS__) \
	static inline int list_name(__VA_ARGS__, va_list arguments) \
	{ \
		return call; \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses): Char is a type */
#define NETDIRECT_SIZED_PRINTERS(name, list_name, Char, engine, overflow) \
	NETDIRECT_PRINTERS(name, list_name, engine(buffer, size, overflow, format, arguments), \
			   Char *buffer, size_t size, const Char *format)

#define NETDIRECT_COUNTED_PRINTERS(name, list_name, Char, engine) \
	NETDIRECT_PRINTERS( \
		name, list_name, \
		engine(buffer, count < size ? count + 1 : size, \
		       count < size || count == _TRUNCATE ? NETDIRECT_CUT : NETDIRECT_REFUSE, \
		       format, arguments), \
		Char *buffer, size_t size, size_t count, const Char *format)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
/* NOLINTBEGIN(cert-dcl50-cpp): these are C's variadic functions */
NETDIRECT_PRINTERS(netdirect_printf, netdirect_vprintf,
	netdirect_vfprintf(stdout, format, arguments), const char *format)
NETDIRECT_PRINTERS(netdirect_wprintf, netdirect_vwprintf,
	netdirect_vfwprintf(stdout, format, arguments), const wchar_t *format)
NETDIRECT_VARIADIC(netdirect_fprintf,
	netdirect_vfprintf(stream, format, arguments), FILE *stream, const char *format)
NETDIRECT_VARIADIC(netdirect_fwprintf,
	netdirect_vfwprintf(stream, format, arguments), FILE *stream, const wchar_t *format)
NETDIRECT_PRINTERS(netdirect_sprintf, netdirect_vsprintf,
	netdirect_format(buffer, SIZE_MAX, NETDIRECT_CUT, format, arguments),
	char *buffer, const char *format)
NETDIRECT_PRINTERS(_scprintf, _vscprintf,
	netdirect_format(NULL, 0, NETDIRECT_MEASURE, format, arguments), const char *format)
NETDIRECT_PRINTERS(_scwprintf, _vscwprintf,
	netdirect_wformat(NULL, 0, NETDIRECT_MEASURE, format, arguments), const wchar_t *format)
NETDIRECT_SIZED_PRINTERS(netdirect_snprintf, netdirect_vsnprintf,
	char, netdirect_format, NETDIRECT_MEASURE)
NETDIRECT_SIZED_PRINTERS(netdirect_swprintf, netdirect_vswprintf,
	wchar_t, netdirect_wformat, NETDIRECT_CUT)
NETDIRECT_SIZED_PRINTERS(_snprintf, _vsnprintf, char, netdirect_format, NETDIRECT_UNTERMINATED)
NETDIRECT_SIZED_PRINTERS(_snwprintf, _vsnwprintf,
	wchar_t, netdirect_wformat, NETDIRECT_UNTERMINATED)
NETDIRECT_SIZED_PRINTERS(sprintf_s, vsprintf_s, char, netdirect_format, NETDIRECT_REFUSE)
NETDIRECT_SIZED_PRINTERS(swprintf_s, vswprintf_s, wchar_t, netdirect_wformat, NETDIRECT_REFUSE)
NETDIRECT_COUNTED_PRINTERS(_snprintf_s, _vsnprintf_s, char, netdirect_format)
NETDIRECT_COUNTED_PRINTERS(_snwprintf_s, _vsnwprintf_s, wchar_t, netdirect_wformat)
/* NOLINTEND(cert-dcl50-cpp) */
/* clang-format on */

#ifdef __cplusplus
#define NETDIRECT_COUNTED_ARRAY_PRINTER(name, Char) \
	extern "C++" template <size_t Size, class... Rest> \
	inline int name(Char(&to)[Size], size_t count, const Char *format, Rest... rest) \
	{ \
		return name(&to[0], Size, count, format, rest...); \
	}

NETDIRECT_ARRAY_FORM(sprintf_s, char)
NETDIRECT_ARRAY_FORM(vsprintf_s, char)
NETDIRECT_ARRAY_FORM(swprintf_s, wchar_t)
NETDIRECT_ARRAY_FORM(vswprintf_s, wchar_t)
NETDIRECT_COUNTED_ARRAY_PRINTER(_snprintf_s, char)
NETDIRECT_COUNTED_ARRAY_PRINTER(_vsnprintf_s, char)
NETDIRECT_COUNTED_ARRAY_PRINTER(_snwprintf_s, wchar_t)
NETDIRECT_COUNTED_ARRAY_PRINTER(_vsnwprintf_s, wchar_t)
#endif

static inline int netdirect_fputws(const wchar_t *text, FILE *stream)
{
	return netdirect_fwprintf(stream, L"%s", text);
}

static inline int _putws(const wchar_t *text)
{
	return netdirect_wprintf(L"%s\n", text);
}

static inline wint_t netdirect_fputwc(wchar_t character, FILE *stream)
{
	return netdirect_fwprintf(stream, L"%c", character) < 0 ? WEOF : (wint_t)character;
}

static inline wint_t netdirect_putwchar(wchar_t character)
{
	return netdirect_fputwc(character, stdout);
}

#ifdef __cplusplus
/* NOLINTNEXTLINE(cert-dcl58-cpp): std::printf must survive the macros */
namespace std
{
using ::netdirect_fprintf;
using ::netdirect_fputwc;
using ::netdirect_fputws;
using ::netdirect_fwprintf;
using ::netdirect_printf;
using ::netdirect_putwchar;
using ::netdirect_snprintf;
using ::netdirect_sprintf;
using ::netdirect_swprintf;
using ::netdirect_vfprintf;
using ::netdirect_vfwprintf;
using ::netdirect_vprintf;
using ::netdirect_vsnprintf;
using ::netdirect_vsprintf;
using ::netdirect_vswprintf;
using ::netdirect_vwprintf;
using ::netdirect_wprintf;
}
#endif

/* _FORTIFY_SOURCE makes some of them macros. */
#undef printf
#undef fprintf
#undef sprintf
#undef snprintf
#undef wprintf
#undef fwprintf
#undef swprintf

#define printf(...) netdirect_printf(__VA_ARGS__)
#define vprintf(...) netdirect_vprintf(__VA_ARGS__)
#define fprintf(...) netdirect_fprintf(__VA_ARGS__)
#define vfprintf(...) netdirect_vfprintf(__VA_ARGS__)
#define sprintf(...) netdirect_sprintf(__VA_ARGS__)
#define vsprintf(...) netdirect_vsprintf(__VA_ARGS__)
#define snprintf(...) netdirect_snprintf(__VA_ARGS__)
#define vsnprintf(...) netdirect_vsnprintf(__VA_ARGS__)
#define wprintf(...) netdirect_wprintf(__VA_ARGS__)
#define vwprintf(...) netdirect_vwprintf(__VA_ARGS__)
#define fwprintf(...) netdirect_fwprintf(__VA_ARGS__)
#define vfwprintf(...) netdirect_vfwprintf(__VA_ARGS__)
#define swprintf(...) netdirect_swprintf(__VA_ARGS__)
#define vswprintf(...) netdirect_vswprintf(__VA_ARGS__)
#define fputws(...) netdirect_fputws(__VA_ARGS__)
#define fputwc(...) netdirect_fputwc(__VA_ARGS__)
#define putwchar(...) netdirect_putwchar(__VA_ARGS__)
#define putwc(...) netdirect_fputwc(__VA_ARGS__)
#define printf_s netdirect_printf
#define vprintf_s netdirect_vprintf
#define fprintf_s netdirect_fprintf
#define vfprintf_s netdirect_vfprintf
#define wprintf_s netdirect_wprintf
#define vwprintf_s netdirect_vwprintf
#define fwprintf_s netdirect_fwprintf
#define vfwprintf_s netdirect_vfwprintf

#endif
