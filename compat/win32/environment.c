/* Reads, sets and expands environment variables. */
#include "compat/win32/error.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/system.h"

#include <stdlib.h>

/* Returns the variable's value. Names ignore case, as on Windows, but the exact spelling wins. */
static const char *find_variable(const char *name, size_t length)
{
	const char *value = NULL;

	for (char **entry = environ; length && entry && *entry; entry++) {
		if (!strncasecmp(*entry, name, length) && (*entry)[length] == '=' &&
		    (!value || !strncmp(*entry, name, length)))
			value = *entry + length + 1;
	}
	return value;
}

static DWORD expand_variables(const char *source, bool wide, void *buffer, size_t size)
{
	struct text text;

	if (!source)
		return (DWORD)win32_result(ERROR_INVALID_PARAMETER);
	if (!text_open(&text))
		return (DWORD)win32_result(ERROR_NOT_ENOUGH_MEMORY);
	while (*source) {
		const char *end = *source == '%' ? strchr(source + 1, '%') : NULL;
		const char *value =
			end ? find_variable(source + 1, (size_t)(end - source - 1)) : NULL;

		if (value) {
			fputs(value, text.stream);
			source = end + 1;
		} else {
			fputc(*source++, text.stream);
		}
	}
	if (!text_close(&text, true))
		return (DWORD)win32_result(ERROR_NOT_ENOUGH_MEMORY);

	const size_t length = text_units(&text, wide);
	if (buffer && length < size)
		text_store(&text, wide, buffer, length, true);
	free(text.bytes);
	return (DWORD)length + 1;
}

DWORD ExpandEnvironmentStringsA(LPCSTR source, LPSTR buffer, DWORD size)
{
	return expand_variables(source, false, buffer, size);
}

DWORD ExpandEnvironmentStringsW(LPCWSTR source, LPWSTR buffer, DWORD size)
{
	char *narrow = text_narrow(source);
	const DWORD needed = expand_variables(narrow, true, buffer, size);

	free(narrow);
	return needed;
}

static DWORD get_variable(const char *name, bool wide, void *buffer, DWORD size)
{
	const char *value = name ? find_variable(name, strlen(name)) : NULL;

	/* An empty value also gives 0, so success clears the last error. */
	SetLastError(value ? ERROR_SUCCESS : ERROR_ENVVAR_NOT_FOUND);
	if (!value)
		return 0;

	const struct text text = { .bytes = (char *)value, .length = strlen(value) };
	const DWORD length = saturate_u32(text_units(&text, wide));
	if (!buffer || length >= size)
		return length + 1;
	text_store(&text, wide, buffer, length, true);
	return length;
}

DWORD GetEnvironmentVariableA(LPCSTR name, LPSTR buffer, DWORD size)
{
	return get_variable(name, false, buffer, size);
}

DWORD GetEnvironmentVariableW(LPCWSTR name, LPWSTR buffer, DWORD size)
{
	char *narrow = text_narrow(name);
	const DWORD length = get_variable(narrow, true, buffer, size);

	free(narrow);
	return length;
}

BOOL SetEnvironmentVariableA(LPCSTR name, LPCSTR value)
{
	if (!name)
		return win32_result(ERROR_INVALID_PARAMETER);

	/* A variable that exists keeps its spelling, which stands just before its value. */
	const size_t length = strlen(name);
	const char *present = find_variable(name, length);
	char *spelling = strndup(present ? present - length - 1 : name, length);
	const bool failed =
		!spelling || (value ? setenv(spelling, value, true) : unsetenv(spelling));
	const DWORD error = failed ? error_from_errno(errno) : ERROR_SUCCESS;
	free(spelling);
	return win32_result(error);
}

BOOL SetEnvironmentVariableW(LPCWSTR name, LPCWSTR value)
{
	char *narrow_name = text_narrow(name);
	char *narrow_value = text_narrow(value);
	const BOOL done = value && !narrow_value
				  ? win32_result(ERROR_NOT_ENOUGH_MEMORY)
				  : SetEnvironmentVariableA(narrow_name, narrow_value);

	free(narrow_name);
	free(narrow_value);
	return done;
}
