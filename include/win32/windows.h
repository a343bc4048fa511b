/* The part of Win32 that NetworkDirect programs use. docs/porting.md says where it differs. */
#ifndef NDKIT_WINDOWS_H
#define NDKIT_WINDOWS_H

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <wctype.h>

#include "ndkit/declarations.h"
#include "ndkit/errors.h"
#include "ndkit/files.h"
#include "ndkit/interlocked.h"
#include "ndkit/io.h"
#include "ndkit/locks.h"
#include "ndkit/memory.h"
#include "ndkit/minmax.h"
#include "ndkit/missing.h"
#include "ndkit/modules.h"
#include "ndkit/operators.h"
#include "ndkit/printf.h"
#include "ndkit/processors.h"
#include "ndkit/scanf.h"
#include "ndkit/socket_io.h"
#include "ndkit/sockets.h"
#include "ndkit/strings.h"
#include "ndkit/system.h"
#include "ndkit/threads.h"
#include "ndkit/uuid.h"
#include "ndkit/wide_streams.h"

#include <arpa/inet.h>
#include <netdb.h>

/* As on Windows, a thread has one last error, which the kit's socket calls set too. */
#define WSAGetLastError netdirect_last_socket_error
static inline int WSAGetLastError(void)
{
	return (int)GetLastError();
}

#endif

/* Outside the guard, since it may have more to define the next time. */
#include "sal.h"
