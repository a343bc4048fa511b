/* The part of Win32 that NetworkDirect programs use. docs/porting.md says where it differs. */
#ifndef NDKIT_WINDOWS_H
#define NDKIT_WINDOWS_H

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <wctype.h>

#ifdef __cplusplus
/* Microsoft's headers bring it in, and programs count on that for std::nothrow. */
extern "C++" {
#include <new>
}
#endif

#include "ndkit/compiler.h"
#include "ndkit/crt.h"
#include "ndkit/errors.h"
#include "ndkit/interlocked.h"
#include "ndkit/memory.h"
#include "ndkit/minmax.h"
#include "ndkit/modules.h"
#include "ndkit/printf.h"
#include "ndkit/sockets.h"
#include "ndkit/system.h"
#include "ndkit/threads.h"

#include <arpa/inet.h>
#include <netdb.h>

#endif

/* Outside the guard, since it may have more to define the next time. */
#include "sal.h"
