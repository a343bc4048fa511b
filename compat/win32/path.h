/* Turns the paths that Win32 calls are given into Linux's. */
#ifndef COMPAT_WIN32_PATH_H
#define COMPAT_WIN32_PATH_H

#include "compat/win32/error.h"

#include <limits.h>

/* After an error the text is empty, which every system call refuses. */
struct path {
	DWORD error;
	char text[PATH_MAX];
};

/* Backslashes become slashes, and the device NUL becomes /dev/null. */
struct path path_from_narrow(const char *text);
struct path path_from_wide(const wchar_t *text);

/* Returns the Win32 error of a system call that has just failed on the path. */
DWORD path_error(const struct path *path);

#endif
