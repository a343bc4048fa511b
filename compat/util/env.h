/* Reads environment variables as people type them: in any letter case, with spaces and units. */
#ifndef COMPAT_UTIL_ENV_H
#define COMPAT_UTIL_ENV_H

#include "compat/util/base.h"

#include <limits.h>

/* A longer value is cut short, and is then still too long for any variable. */
struct env_value {
	char text[PATH_MAX + 1];
};

/* Returns the trimmed value. It is empty if the variable is unset or the program is set-user-ID. */
struct env_value env_get(const char *name);

/* Works like strsep, and trims the part that it returns. */
char *env_split(char **rest, const char *separators);

/* Returns whether the text is one of the space-separated `words`. */
bool env_is_any(const char *text, const char *words);

/* These know the usual spellings of a switch, such as 1, true and yes. */
bool env_is_on(const char *text);
bool env_is_off(const char *text);

/* Parses a whole number up to INT32_MAX. It may end in k, m or g, which are powers of 1,000. */
bool env_to_count(const char *text, uint32_t *count);

/* The value of each unit is its length in microseconds. */
enum time_unit {
	IN_MICROSECONDS = 1,
	IN_MILLISECONDS = 1000,
};

/*
 * Parses a time into a whole number of the wanted unit, up to INT32_MAX. The text may name another
 * unit with the suffix us, ms, s or min.
 */
bool env_to_time(const char *text, enum time_unit wanted, uint32_t *time);

#endif
