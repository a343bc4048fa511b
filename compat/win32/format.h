/* The engine behind the printf family. */
#ifndef COMPAT_WIN32_FORMAT_H
#define COMPAT_WIN32_FORMAT_H

#include "compat/win32/text.h"

#include <stdarg.h>

/* The values to format come from `list`, or if that is NULL from `words`, one word for each. */
struct format_source {
	va_list *list;
	const uintptr_t *words;
};

/*
 * Writes formatted text to `out`. `format` is UTF-8; `wide` says that the program's format was
 * wide, which decides what %s and %c take.
 */
bool format_write(FILE *out, const char *format, bool wide, struct format_source *source);

/* Reads a size prefix such as ll or I64, and returns the size in bytes of such an integer. */
size_t format_read_size(const char **format);

/*
 * Returns whether a text conversion takes wide characters. The prefix h means narrow, and l and w
 * mean wide. With no prefix, %s and %c have the format's width, and %S and %C the other.
 */
bool format_takes_wide(char size_letter, char type, bool wide_format);

#endif
