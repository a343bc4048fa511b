/* Environment variables, as people type them. */
#ifndef COMPAT_UTIL_ENV_H
#define COMPAT_UTIL_ENV_H

#include "compat/util/base.h"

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

/* In any letter case. */
bool span_is_word(struct span span, const char *word);

/* Whether it is one of the words, which have spaces between them. */
bool span_is_any(struct span span, const char *words);

/* These know the usual spellings of a switch, such as 1, true and yes. */
bool span_is_on(struct span span);
bool span_is_off(struct span span);

/* A whole number up to INT32_MAX. It may end in k, m or g, which are powers of 1,000. */
bool span_to_count(struct span span, uint32_t *count);

/* Each has its length in microseconds as its value. */
enum time_unit {
	IN_MICROSECONDS = 1,
	IN_MILLISECONDS = 1000,
};

/*
 * A whole number of the wanted unit, up to INT32_MAX. It may be written in another, with us, ms, s
 * or min.
 */
bool span_to_time(struct span span, enum time_unit wanted, uint32_t *time);

#endif
