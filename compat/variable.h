/* Environment variables, as people type them. */
#ifndef COMPAT_VARIABLE_H
#define COMPAT_VARIABLE_H

#include "compat/base.h"

struct span {
	const char *start;
	size_t length;
};

struct span span_trim(const char *start, size_t length);

/* Trimmed, and empty if it is unset. Set-user-ID programs ignore them all. */
struct span span_of_variable(const char *name);

/*
 * Takes the part before the separator off `rest`, or all if there is none, and returns whether
 * there was. Both are trimmed.
 */
bool span_split(struct span *rest, char separator, struct span *before);

/* Decimal, and at most INT32_MAX. */
bool span_to_number(struct span span, uint32_t *number);

/* In any letter case. */
bool span_is_word(struct span span, const char *word);

#endif
