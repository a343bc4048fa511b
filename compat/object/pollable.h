/* A descriptor that mirrors whether an event or a completion port is ready. */
#ifndef COMPAT_OBJECT_POLLABLE_H
#define COMPAT_OBJECT_POLLABLE_H

#include "compat/util/base.h"

#include <netdirect/types.h>

/* The sync lock covers this struct. When zeroed, it is not ready and has no descriptor. */
struct pollable {
	bool is_ready;
	bool has_descriptor;
	int descriptor;
	uint32_t fork_depth;
};

void pollable_set(struct pollable *pollable, bool is_ready);
void pollable_close(struct pollable *pollable);

/* Returns the handle's descriptor, or -1 with errno set. It takes the sync lock itself. */
int pollable_descriptor(HANDLE handle);

#endif
