/* The threads that run BindIoCompletionCallback routines. These calls need the sync lock. */
#ifndef COMPAT_OBJECT_CALLBACK_POOL_H
#define COMPAT_OBJECT_CALLBACK_POOL_H

#include "compat/object/iocp.h"

/* While the pool has a user it has a thread, so that queueing a callback cannot fail. */
bool callback_pool_join(void);
void callback_pool_leave(void);

/* Queues the packet's routine to be run, and takes ownership of the packet. */
void callback_pool_enqueue(struct packet *packet);

#endif
