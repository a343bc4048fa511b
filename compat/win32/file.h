/* What file mappings need from a file's handle. */
#ifndef COMPAT_WIN32_FILE_H
#define COMPAT_WIN32_FILE_H

#include "compat/win32/error.h"

/* Gives a new descriptor of the file, which must be readable, and writable if that is asked. */
DWORD file_duplicate(HANDLE handle, bool must_be_writable, int *descriptor);

#endif
