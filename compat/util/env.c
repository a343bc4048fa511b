/* Parses words, switches, counts and times in place, without allocating. */
#include "compat/util/env.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct span span_trim(const char *start, size_t length)
{
	while (length && isspace((unsigned char)*start)) {
		start++;
		length--;
	}
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	return (struct span){ start, length };
}

struct span span_of_variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value ? span_trim(value, strlen(value)) : span_trim("", 0);
}

bool span_split(struct span *rest, char separator, struct span *before)
{
	const char *found = memchr(rest->start, separator, rest->length);
	const size_t length = found ? (size_t)(found - rest->start) : rest->length;
	const size_t taken = length + (found != NULL);

	*before = span_trim(rest->start, length);
	*rest = span_trim(rest->start + taken, rest->length - taken);
	return found;
}

/* Parses a decimal number of at most INT32_MAX. */
static bool span_to_number(struct span span, uint32_t *number)
{
	uint64_t value = 0;

	for (size_t i = span.length > 1 && *span.start == '+'; i < span.length; i++) {
		value = 10 * value + (uint64_t)(span.start[i] - '0');
		if (!isdigit((unsigned char)span.start[i]) || value > INT32_MAX)
			return false;
	}
	*number = (uint32_t)value;
	return span.length;
}

bool span_is_word(struct span span, const char *word)
{
	return span.length == strlen(word) && !strncasecmp(span.start, word, span.length);
}

bool span_is_any(struct span span, const char *words)
{
	struct span rest = span_trim(words, strlen(words));
	struct span word;

	while (rest.length) {
		span_split(&rest, ' ', &word);
		if (span.length == word.length && !strncasecmp(span.start, word.start, span.length))
			return true;
	}
	return false;
}

bool span_is_on(struct span span)
{
	return span_is_any(span, "on 1 true yes y enable enabled");
}

bool span_is_off(struct span span)
{
	return span_is_any(span, "off 0 false no n disable disabled none");
}

/* Takes the letters off the end of the span, and returns them. */
static struct span take_unit(struct span *span)
{
	size_t digits = span->length;

	while (digits && isalpha((unsigned char)span->start[digits - 1]))
		digits--;

	const struct span unit = { span->start + digits, span->length - digits };
	*span = span_trim(span->start, digits);
	return unit;
}

/*
 * Computes digits * factor / divisor, which must be a whole number. A factor of 0 stands for an
 * unknown unit, and fails.
 */
static bool scale(struct span digits, uint64_t factor, uint64_t divisor, uint32_t *result)
{
	uint32_t number;

	if (!factor || !span_to_number(digits, &number))
		return false;

	const uint64_t product = number * factor;
	if (product % divisor || product / divisor > INT32_MAX)
		return false;
	*result = (uint32_t)(product / divisor);
	return true;
}

bool span_to_count(struct span span, uint32_t *count)
{
	const struct span unit = take_unit(&span);
	const uint64_t factor = !unit.length		  ? 1
				: span_is_word(unit, "k") ? 1000
				: span_is_word(unit, "m") ? 1000000
				: span_is_word(unit, "g") ? 1000000000
							  : 0;

	return scale(span, factor, 1, count);
}

bool span_to_time(struct span span, enum time_unit wanted, uint32_t *time)
{
	const struct span unit = take_unit(&span);
	const uint64_t factor = !unit.length		       ? wanted
				: span_is_any(unit, "us usec") ? IN_MICROSECONDS
				: span_is_any(unit, "ms msec") ? IN_MILLISECONDS
				: span_is_any(unit, "s sec")   ? 1000000
				: span_is_word(unit, "min")    ? 60000000
							       : 0;

	return scale(span, factor, wanted, time);
}
