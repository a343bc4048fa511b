/* Parses words, switches, counts and times, without allocating. */
#include "compat/util/env.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n\v\f"

static int trimmed_length(const char *text)
{
	size_t length = strlen(text);

	while (length && strchr(SPACES, text[length - 1]))
		length--;
	return (int)MIN(length, INT_MAX);
}

struct env_value env_get(const char *name)
{
	const char *text = secure_getenv(name);
	struct env_value value = { "" };

	if (text) {
		text += strspn(text, SPACES);
		snprintf(value.text, sizeof(value.text), "%.*s", trimmed_length(text), text);
	}
	return value;
}

char *env_split(char **rest, const char *separators)
{
	char *part = strsep(rest, separators);

	if (!part)
		return NULL;
	part[trimmed_length(part)] = '\0';
	return part + strspn(part, SPACES);
}

bool env_is_any(const char *text, const char *words)
{
	for (size_t length; (length = strcspn(words, " ")); words += length + !!words[length]) {
		if (!strncasecmp(text, words, length) && !text[length])
			return true;
	}
	return false;
}

bool env_is_on(const char *text)
{
	return env_is_any(text, "on 1 true yes y enable enabled always");
}

bool env_is_off(const char *text)
{
	return env_is_any(text, "off 0 false no n disable disabled none never");
}

struct unit {
	const char *names;
	uint32_t factor;
};

/*
 * Parses a number and an optional unit from a list that ends with NULL. `wanted` is the factor of
 * the result's own unit, in which it must be a whole number.
 */
static bool parse_amount(const char *text, const struct unit *units, uint32_t wanted,
			 uint32_t *amount)
{
	char *end;

	text += strspn(text, SPACES);
	if (!isdigit((unsigned char)text[*text == '+']))
		return false;

	const uint64_t number = strtoull(text, &end, 10);
	const char *suffix = end + strspn(end, SPACES);
	while (units->names && !env_is_any(suffix, units->names))
		units++;
	if (number > INT32_MAX || (*suffix && !units->names))
		return false;

	const uint64_t product = number * (*suffix ? units->factor : wanted);
	if (product % wanted || product / wanted > INT32_MAX)
		return false;
	*amount = (uint32_t)(product / wanted);
	return true;
}

bool env_to_count(const char *text, uint32_t *count)
{
	static const struct unit units[] = {
		{ "k", 1000 }, { "m", 1000000 }, { "g", 1000000000 }, { NULL, 0 }
	};

	return parse_amount(text, units, 1, count);
}

bool env_to_time(const char *text, enum time_unit wanted, uint32_t *time)
{
	static const struct unit units[] = { { "us usec", IN_MICROSECONDS },
					     { "ms msec", IN_MILLISECONDS },
					     { "s sec", 1000000 },
					     { "min", 60000000 },
					     { NULL, 0 } };

	return parse_amount(text, units, wanted, time);
}
