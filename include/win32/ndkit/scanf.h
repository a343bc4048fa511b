/*
 * The scanf family, by Windows' rules: %l is 32 bits, %I64 and %I are 64, and in a wide format %s
 * is a wide string. Streams are read as UTF-8 bytes, so that narrow and wide calls can share one.
 *
 * On Windows %ld serves both LONG and long, which differ in size here. So each call notes which of
 * its targets are long, and those get the 32-bit value widened. A va_list carries no types, so
 * through the v functions %l stores 32 bits.
 */
#ifndef NDKIT_SCANF_H
#define NDKIT_SCANF_H

#include "scan.h"

#ifdef __cplusplus
/* These undefine the macros below, so they must come first. */
extern "C++" {
#include <cstdio>
#include <cwchar>
}
#endif

/*
 * Defines netdirect_typed_NAME, whose first parameter describes the targets, and netdirect_vNAME.
 * The last of the other parameters must be `format`.
 */
#define NETDIRECT_SCANNERS(name, source, flags, ...) \
	static inline int netdirect_typed_##name(const char *targets, __VA_ARGS__, ...) \
	{ \
		va_list arguments; \
		va_start(arguments, format); \
		const int result = netdirect_scan(source, flags, format, targets, arguments); \
		va_end(arguments); \
		return result; \
	} \
	static inline int netdirect_v##name(__VA_ARGS__, va_list arguments) \
	{ \
		return netdirect_scan(source, flags, format, "", arguments); \
	}

#define NETDIRECT_SCANNER_PAIR(name, source, flags, ...) \
	NETDIRECT_SCANNERS(name, source, flags, __VA_ARGS__) \
	NETDIRECT_SCANNERS(name##_s, source, (flags) | NETDIRECT_SCAN_SIZED, __VA_ARGS__)

/* clang-format off */
/* NOLINTBEGIN(cert-dcl50-cpp): these are C's variadic functions */
NETDIRECT_SCANNER_PAIR(scanf, stdin, NETDIRECT_SCAN_STREAM, const char *format)
NETDIRECT_SCANNER_PAIR(fscanf, stream, NETDIRECT_SCAN_STREAM, FILE *stream, const char *format)
NETDIRECT_SCANNER_PAIR(sscanf, input, 0U, const char *input, const char *format)
NETDIRECT_SCANNER_PAIR(wscanf, stdin, NETDIRECT_SCAN_STREAM | NETDIRECT_SCAN_WIDE,
	const wchar_t *format)
NETDIRECT_SCANNER_PAIR(fwscanf, stream, NETDIRECT_SCAN_STREAM | NETDIRECT_SCAN_WIDE,
	FILE *stream, const wchar_t *format)
NETDIRECT_SCANNER_PAIR(swscanf, input, NETDIRECT_SCAN_WIDE,
	const wchar_t *input, const wchar_t *format)
/* NOLINTEND(cert-dcl50-cpp) */
/* clang-format on */

static inline wint_t netdirect_getwchar(void)
{
	return netdirect_fgetwc(stdin);
}

#ifdef __cplusplus
extern "C++" {
template <class T> struct netdirect_target {
	static const char kind = NETDIRECT_TARGET_OTHER;
};

#define NETDIRECT_TARGET(Pointer, its_kind) \
	template <> struct netdirect_target<Pointer> { \
		static const char kind = its_kind; \
	};
NETDIRECT_TARGET(long *, NETDIRECT_TARGET_LONG)
NETDIRECT_TARGET(volatile long *, NETDIRECT_TARGET_LONG)
NETDIRECT_TARGET(unsigned long *, NETDIRECT_TARGET_UNSIGNED_LONG)
NETDIRECT_TARGET(volatile unsigned long *, NETDIRECT_TARGET_UNSIGNED_LONG)

/* The caller's arguments reach the C function through its own parameters, with any conversion. */
#define NETDIRECT_CONSOLE_SCANNER(name, Char) \
	template <class... Rest> inline int netdirect_cxx_##name(const Char *format, Rest... rest) \
	{ \
		const char targets[] = { netdirect_target<Rest>::kind..., 0 }; \
		return netdirect_typed_##name(targets, format, rest...); \
	}
#define NETDIRECT_SOURCE_SCANNER(name, Source, Char) \
	template <class... Rest> \
	inline int netdirect_cxx_##name(Source source, const Char *format, Rest... rest) \
	{ \
		const char targets[] = { netdirect_target<Rest>::kind..., 0 }; \
		return netdirect_typed_##name(targets, source, format, rest...); \
	}
NETDIRECT_CONSOLE_SCANNER(scanf, char)
NETDIRECT_CONSOLE_SCANNER(scanf_s, char)
NETDIRECT_CONSOLE_SCANNER(wscanf, wchar_t)
NETDIRECT_CONSOLE_SCANNER(wscanf_s, wchar_t)
NETDIRECT_SOURCE_SCANNER(fscanf, FILE *, char)
NETDIRECT_SOURCE_SCANNER(fscanf_s, FILE *, char)
NETDIRECT_SOURCE_SCANNER(fwscanf, FILE *, wchar_t)
NETDIRECT_SOURCE_SCANNER(fwscanf_s, FILE *, wchar_t)
NETDIRECT_SOURCE_SCANNER(sscanf, const char *, char)
NETDIRECT_SOURCE_SCANNER(sscanf_s, const char *, char)
NETDIRECT_SOURCE_SCANNER(swscanf, const wchar_t *, wchar_t)
NETDIRECT_SOURCE_SCANNER(swscanf_s, const wchar_t *, wchar_t)
}

/* NOLINTNEXTLINE(cert-dcl58-cpp): std::scanf must survive the macros */
namespace std
{
using ::netdirect_cxx_fscanf;
using ::netdirect_cxx_fwscanf;
using ::netdirect_cxx_scanf;
using ::netdirect_cxx_sscanf;
using ::netdirect_cxx_swscanf;
using ::netdirect_cxx_wscanf;
using ::netdirect_fgetwc;
using ::netdirect_fgetws;
using ::netdirect_getwchar;
using ::netdirect_ungetwc;
using ::netdirect_vfscanf;
using ::netdirect_vfwscanf;
using ::netdirect_vscanf;
using ::netdirect_vsscanf;
using ::netdirect_vswscanf;
using ::netdirect_vwscanf;
}

#define NETDIRECT_SCAN_CONSOLE(name, ...) netdirect_cxx_##name(__VA_ARGS__)
#define NETDIRECT_SCAN_SOURCE NETDIRECT_SCAN_CONSOLE
#else
/* clang-format off */
/* A call with more arguments after its format than the 64 that fit gives an array a negative size. */
#define NETDIRECT_NONE (struct netdirect_no_target *)0
#define NETDIRECT_KIND(target) _Generic((target), \
	long *: NETDIRECT_TARGET_LONG, volatile long *: NETDIRECT_TARGET_LONG, \
	unsigned long *: NETDIRECT_TARGET_UNSIGNED_LONG, \
	volatile unsigned long *: NETDIRECT_TARGET_UNSIGNED_LONG, \
	default: NETDIRECT_TARGET_OTHER),
#define NETDIRECT_NONE_8 NETDIRECT_NONE, NETDIRECT_NONE, NETDIRECT_NONE, NETDIRECT_NONE, \
	NETDIRECT_NONE, NETDIRECT_NONE, NETDIRECT_NONE, NETDIRECT_NONE
#define NETDIRECT_KINDS_OF_8(a, b, c, d, e, f, g, h, ...) \
	NETDIRECT_KIND(a) NETDIRECT_KIND(b) NETDIRECT_KIND(c) NETDIRECT_KIND(d) \
	NETDIRECT_KIND(e) NETDIRECT_KIND(f) NETDIRECT_KIND(g) NETDIRECT_KIND(h)
#define NETDIRECT_AFTER_8(a, b, c, d, e, f, g, h, ...) __VA_ARGS__, NETDIRECT_NONE_8
#define NETDIRECT_AFTER_16(...) NETDIRECT_AFTER_8_OF(NETDIRECT_AFTER_8(__VA_ARGS__))
#define NETDIRECT_AFTER_8_OF(...) NETDIRECT_AFTER_8(__VA_ARGS__)
#define NETDIRECT_AFTER_32(...) NETDIRECT_AFTER_16(NETDIRECT_AFTER_16(__VA_ARGS__))
#define NETDIRECT_KINDS_8(...) NETDIRECT_KINDS_OF_8(__VA_ARGS__)
#define NETDIRECT_KINDS_16(...) \
	NETDIRECT_KINDS_8(__VA_ARGS__) NETDIRECT_KINDS_8(NETDIRECT_AFTER_8(__VA_ARGS__))
#define NETDIRECT_KINDS_32(...) \
	NETDIRECT_KINDS_16(__VA_ARGS__) NETDIRECT_KINDS_16(NETDIRECT_AFTER_16(__VA_ARGS__))
#define NETDIRECT_IS_NONE(first, ...) _Generic((first), struct netdirect_no_target *: 1, default: -1)
#define NETDIRECT_TERMINATOR(...) (char)(sizeof(char[NETDIRECT_IS_NONE(__VA_ARGS__)]) - 1)
#define NETDIRECT_TARGETS(format, ...) (const char[]){ \
	NETDIRECT_KINDS_32(__VA_ARGS__) NETDIRECT_KINDS_32(NETDIRECT_AFTER_32(__VA_ARGS__)) \
	NETDIRECT_TERMINATOR(NETDIRECT_AFTER_32(NETDIRECT_AFTER_32(__VA_ARGS__))) }
#define NETDIRECT_SCAN_CONSOLE(name, ...) netdirect_typed_##name( \
	NETDIRECT_TARGETS(__VA_ARGS__, NETDIRECT_NONE_8, NETDIRECT_NONE), __VA_ARGS__)
#define NETDIRECT_SCAN_SOURCE(name, source, ...) netdirect_typed_##name( \
	NETDIRECT_TARGETS(__VA_ARGS__, NETDIRECT_NONE_8, NETDIRECT_NONE), source, __VA_ARGS__)
/* clang-format on */
#endif

#define scanf(...) NETDIRECT_SCAN_CONSOLE(scanf, __VA_ARGS__)
#define scanf_s(...) NETDIRECT_SCAN_CONSOLE(scanf_s, __VA_ARGS__)
#define wscanf(...) NETDIRECT_SCAN_CONSOLE(wscanf, __VA_ARGS__)
#define wscanf_s(...) NETDIRECT_SCAN_CONSOLE(wscanf_s, __VA_ARGS__)
#define fscanf(...) NETDIRECT_SCAN_SOURCE(fscanf, __VA_ARGS__)
#define fscanf_s(...) NETDIRECT_SCAN_SOURCE(fscanf_s, __VA_ARGS__)
#define fwscanf(...) NETDIRECT_SCAN_SOURCE(fwscanf, __VA_ARGS__)
#define fwscanf_s(...) NETDIRECT_SCAN_SOURCE(fwscanf_s, __VA_ARGS__)
#define sscanf(...) NETDIRECT_SCAN_SOURCE(sscanf, __VA_ARGS__)
#define sscanf_s(...) NETDIRECT_SCAN_SOURCE(sscanf_s, __VA_ARGS__)
#define swscanf(...) NETDIRECT_SCAN_SOURCE(swscanf, __VA_ARGS__)
#define swscanf_s(...) NETDIRECT_SCAN_SOURCE(swscanf_s, __VA_ARGS__)
#define vscanf(...) netdirect_vscanf(__VA_ARGS__)
#define vwscanf(...) netdirect_vwscanf(__VA_ARGS__)
#define vfscanf(...) netdirect_vfscanf(__VA_ARGS__)
#define vfwscanf(...) netdirect_vfwscanf(__VA_ARGS__)
#define vsscanf(...) netdirect_vsscanf(__VA_ARGS__)
#define vswscanf(...) netdirect_vswscanf(__VA_ARGS__)
#define vscanf_s netdirect_vscanf_s
#define vwscanf_s netdirect_vwscanf_s
#define vfscanf_s netdirect_vfscanf_s
#define vfwscanf_s netdirect_vfwscanf_s
#define vsscanf_s netdirect_vsscanf_s
#define vswscanf_s netdirect_vswscanf_s

#define fgetwc(...) netdirect_fgetwc(__VA_ARGS__)
#define getwc(...) netdirect_fgetwc(__VA_ARGS__)
#define getwchar() netdirect_getwchar()
#define fgetws(...) netdirect_fgetws(__VA_ARGS__)
#define ungetwc(...) netdirect_ungetwc(__VA_ARGS__)

#endif
