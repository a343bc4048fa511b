/* What WSAIoctl needs from the overlapped socket calls. */
#ifndef ND_WINSOCK_SOCKET_IO_H
#define ND_WINSOCK_SOCKET_IO_H

#include "include/win32/ndkit/modules.h"

/* Returns the extension function of that WSAID, or NULL. */
FARPROC socket_extension(const GUID *id);

#endif
