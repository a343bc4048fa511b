/*
 * A thread that waits for a request makes progress itself. It spins for some microseconds, since a
 * prompt peer answers sooner than a thread wakes up. Then it sleeps in the progress thread's place,
 * so that the peer wakes one thread and not two.
 *
 * With a prompt peer, spinning cuts the latency on shm from 30 us to under 1. Where both sides
 * share a core, sleeping in the event loop saves 30 to 55%.
 */
#ifndef WV_CORE_OBJECTS_WAIT_H
#define WV_CORE_OBJECTS_WAIT_H

#include "compat/util/sync.h"

/* This is the make_progress of a CQ's source. It spins on that CQ. */
void wv_wait_for_results(struct sync_source *source, struct sync_sleeper *sleeper);

/* This is the source of a connection's steps. It spins on the event loop. */
extern struct sync_source wv_connection_source;

#endif
