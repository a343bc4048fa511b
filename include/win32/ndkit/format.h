/*
 * Formatting by Windows' rules: %l is 32 bits, %I64 and %I are 64, and in a wide format %s is a
 * wide string. Streams get UTF-8 bytes, so that narrow and wide calls can share one.
 */
#ifndef NDKIT_FORMAT_H
#define NDKIT_FORMAT_H

#include "crt.h"

NETDIRECT_BEGIN_C

/* What happens to text that does not fit its buffer. */
enum netdirect_overflow {
	NETDIRECT_MEASURE,	/* cut and terminated; the result is the full length */
	NETDIRECT_CUT,		/* cut and terminated; -1 */
	NETDIRECT_UNTERMINATED, /* cut; -1 unless only the terminator is lost */
	NETDIRECT_REFUSE	/* emptied; -1 and ERANGE */
};

NETDIRECT_API int netdirect_vfprintf(FILE *stream, const char *format, va_list arguments);
NETDIRECT_API int netdirect_vfwprintf(FILE *stream, const wchar_t *format, va_list arguments);
NETDIRECT_API int netdirect_format(char *buffer, size_t size, enum netdirect_overflow overflow,
				   const char *format, va_list arguments);
NETDIRECT_API int netdirect_wformat(wchar_t *buffer, size_t size, enum netdirect_overflow overflow,
				    const wchar_t *format, va_list arguments);

NETDIRECT_END_C

#endif
