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

bool span_is_word(struct span span, const char *word)
{
	return span.length == strlen(word) && !strncasecmp(span.start, word, span.length);
}
