/* The engine behind the printf family. */
#ifndef COMPAT_WIN32_FORMAT_H
#define COMPAT_WIN32_FORMAT_H

#include "compat/win32/text.h"

#include <stdarg.h>

/* Where values come from: a list, or if that is NULL an array of one word for each. */
struct format_source {
	va_list *list;
	const uintptr_t *words;
};

/* `format` is UTF-8; `wide` says that it was wide, which decides what %s and %c take. */
bool format_write(FILE *out, const char *format, bool wide, struct format_source *source);

/* Reads a size such as ll or I64, and returns the bytes of an integer that has it. */
size_t format_read_size(const char **format);

/* h is narrow, l and w are wide. Otherwise a capital means the other width than the format's. */
bool format_takes_wide(char size_letter, char type, bool wide_format);

#endif
