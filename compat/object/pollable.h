/* A descriptor that mirrors whether an event or a port is ready. */
#ifndef COMPAT_OBJECT_POLLABLE_H
#define COMPAT_OBJECT_POLLABLE_H

#include "compat/util/base.h"

#include <netdirect/types.h>

/* Under the sync lock. Zeroed, it is not ready and has no descriptor. */
struct pollable {
	bool is_ready;
	bool has_descriptor;
	int descriptor;
	uint32_t fork_depth;
};

void pollable_set(struct pollable *pollable, bool is_ready);
void pollable_close(struct pollable *pollable);

/* Takes the lock itself. Returns -1 with errno on failure. */
int pollable_descriptor(HANDLE handle);

#endif
