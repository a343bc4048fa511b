/* Maps errno values to Win32 errors, and Win32 errors to messages. */
#ifndef COMPAT_WIN32_ERROR_H
#define COMPAT_WIN32_ERROR_H

#include "compat/object/handle.h"
#include "include/win32/ndkit/errors.h"

DWORD error_from_errno(int number);

/* Returns the WSAE code, or 0 if no socket call fails with that errno. */
DWORD socket_error_from_errno(int number);

/* Returns the WSAE code if there is one, and otherwise the Win32 error. */
DWORD winsock_error_of(int number);

/* Returns the message for a Win32 error or an HRESULT, or NULL if there is none. */
const char *error_message(DWORD error);

#endif
