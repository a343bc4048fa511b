/* Lenient parsing of environment variables. A span is a piece of text with no terminator. */
#ifndef COMPAT_UTIL_ENV_H
#define COMPAT_UTIL_ENV_H

#include "compat/util/base.h"

struct span {
	const char *start;
	size_t length;
};

struct span span_trim(const char *start, size_t length);

/*
 * Returns the trimmed value, which is empty if the variable is unset or the program is set-user-ID.
 */
struct span span_of_variable(const char *name);

/*
 * Moves the text before the first separator from `rest` to `before`, or all of it if there is no
 * separator. Returns whether there was one. Both spans are trimmed.
 */
bool span_split(struct span *rest, char separator, struct span *before);

/* The comparison ignores letter case. */
bool span_is_word(struct span span, const char *word);

/* Returns whether the span is one of the space-separated `words`, in any letter case. */
bool span_is_any(struct span span, const char *words);

/* These know the usual spellings of a switch, such as 1, true and yes. */
bool span_is_on(struct span span);
bool span_is_off(struct span span);

/* Parses a whole number up to INT32_MAX. It may end in k, m or g, which are powers of 1,000. */
bool span_to_count(struct span span, uint32_t *count);

/* The value of each unit is its length in microseconds. */
enum time_unit {
	IN_MICROSECONDS = 1,
	IN_MILLISECONDS = 1000,
};

/*
 * Parses a time into a whole number of the wanted unit, up to INT32_MAX. The text may name another
 * unit with the suffix us, ms, s or min.
 */
bool span_to_time(struct span span, enum time_unit wanted, uint32_t *time);

#endif
