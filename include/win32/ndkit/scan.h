/* The library's functions behind scanf.h. They read streams as UTF-8 bytes. */
#ifndef NDKIT_SCAN_H
#define NDKIT_SCAN_H

#include "crt.h"

NETDIRECT_BEGIN_C

#define NETDIRECT_SCAN_STREAM 1U /* the source is a FILE, and not a string */
#define NETDIRECT_SCAN_WIDE 2U	 /* the format, and a string source, are wide */
#define NETDIRECT_SCAN_SIZED 4U	 /* each %s, %c and %[ takes a buffer and then its size */

#define NETDIRECT_TARGET_OTHER '.'
#define NETDIRECT_TARGET_LONG 'l'
#define NETDIRECT_TARGET_UNSIGNED_LONG 'u'

/* `targets` has one of those three characters for each argument, and may end early. */
NETDIRECT_API int netdirect_scan(const void *source, unsigned int flags, const void *format,
				 const char *targets, va_list arguments);

NETDIRECT_API wint_t netdirect_fgetwc(FILE *stream);
NETDIRECT_API wchar_t *netdirect_fgetws(wchar_t *buffer, int size, FILE *stream);
NETDIRECT_API wint_t netdirect_ungetwc(wint_t character, FILE *stream);

NETDIRECT_END_C

#endif
