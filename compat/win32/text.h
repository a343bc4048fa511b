/* Between wchar_t and UTF-8, whatever the locale. A byte that is not UTF-8 survives both ways. */
#ifndef COMPAT_WIN32_TEXT_H
#define COMPAT_WIN32_TEXT_H

#include "compat/util/base.h"

#include <stdio.h>
#include <wchar.h>

#define TEXT_MAX_BYTES 4

/* How many bytes the character has that starts with this one, if it is valid. */
size_t text_sequence_length(char first_byte);

/* Takes one character from *text, which must not have reached `end`. */
wchar_t text_decode(const char **text, const char *end);

void text_encode(FILE *out, wchar_t character);

/* Stores up to `size` characters of `length` bytes, unterminated. Returns how many there are. */
size_t text_widen_into(wchar_t *buffer, size_t size, const char *text, size_t length);

/* From malloc. NULL for NULL, and when memory runs out. */
char *text_narrow(const wchar_t *text);

/* Bytes that are collected through a stream. */
struct text {
	FILE *stream;
	char *bytes; /* after text_close: terminated, and the caller's to free */
	size_t length;
};

bool text_open(struct text *text);

/* On failure, or if not `keep`, nothing is left to free. */
bool text_close(struct text *text, bool keep);

/* How many units the text has as char or as wchar_t. */
size_t text_units(const struct text *text, bool wide);

/* Stores that many of them, and then a terminator if asked. */
void text_store(const struct text *text, bool wide, void *buffer, size_t count, bool terminate);

#endif
