/* Converts paths, and tells a missing file from a missing folder. */
#include "compat/win32/path.h"

#include "compat/win32/text.h"

#include <libgen.h>
#include <stdlib.h>

struct path path_from_narrow(const char *text)
{
	struct path path = { 0 };

	if (!text)
		path.error = ERROR_INVALID_PARAMETER;
	else if (strlen(text) >= sizeof(path.text))
		path.error = ERROR_FILENAME_EXCED_RANGE;
	else
		snprintf(path.text, sizeof(path.text), "%s",
			 strcasecmp(text, "NUL") ? text : "/dev/null");
	for (char *next = path.text; (next = strchr(next, '\\'));)
		*next = '/';
	return path;
}

struct path path_from_wide(const wchar_t *text)
{
	char *narrow = text_narrow(text);
	struct path path = path_from_narrow(narrow);

	if (text && !narrow)
		path.error = ERROR_NOT_ENOUGH_MEMORY;
	free(narrow);
	return path;
}

DWORD path_error(const struct path *path)
{
	const DWORD error = path->error ? path->error : error_from_errno(errno);
	struct path copy = *path;

	if (error == ERROR_FILE_NOT_FOUND && (!*path->text || access(dirname(copy.text), F_OK)))
		return ERROR_PATH_NOT_FOUND;
	return error;
}
