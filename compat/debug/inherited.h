/* What a forked child is told when it uses an object or a request of its parent's. */
#ifndef COMPAT_DEBUG_INHERITED_H
#define COMPAT_DEBUG_INHERITED_H

#include "include/win32/ntstatus.h"

/* Programs know that only cleanup works after this status. */
#define INHERITED_STATUS STATUS_DEVICE_REMOVED

/* Logs an error that names the call and the fork. It does so once, since a child may poll. */
void inherited_warn_once(const char *call) __attribute__((cold));

#endif
