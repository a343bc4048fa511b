/*
 * Converts between wchar_t and UTF-8, whatever the locale. A byte that is not valid UTF-8 survives
 * the round trip.
 */
#ifndef COMPAT_WIN32_TEXT_H
#define COMPAT_WIN32_TEXT_H

#include "compat/util/base.h"

#include <stdio.h>
#include <wchar.h>

#define TEXT_MAX_BYTES 4

/* Returns the length in bytes of a valid character that starts with this byte. */
size_t text_sequence_length(char first_byte);

/* Takes one character from *text, which must not have reached `end`. */
wchar_t text_decode(const char **text, const char *end);

void text_encode(FILE *out, wchar_t character);

/*
 * Decodes `length` bytes, and stores up to `size` characters with no terminator. Returns the number
 * of characters in the whole text.
 */
size_t text_widen_into(wchar_t *buffer, size_t size, const char *text, size_t length);

/* Returns a UTF-8 copy from malloc, or NULL if `text` is NULL or memory runs out. */
char *text_narrow(const wchar_t *text);

/* A text collects the bytes that are written to its stream. */
struct text {
	FILE *stream;
	char *bytes; /* after text_close: terminated, and the caller's to free */
	size_t length;
};

bool text_open(struct text *text);

/* Closes the stream. On failure, or if `keep` is false, it frees the bytes and returns false. */
bool text_close(struct text *text, bool keep);

/* Returns the text's length in units: wchar_t if `wide`, and otherwise char. */
size_t text_units(const struct text *text, bool wide);

/* Stores the text's first `count` units, and then a terminator if asked. */
void text_store(const struct text *text, bool wide, void *buffer, size_t count, bool terminate);

#endif
