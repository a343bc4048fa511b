#include "compat/variable.h"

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

bool span_to_number(struct span span, uint32_t *number)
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
