/* What netdirect_connection_counter counts. Include <netdirect.h>. */
#ifndef NETDIRECT_COUNTERS_H
#define NETDIRECT_COUNTERS_H

/* Each counts what this side's queue pair has done on shm or tcp. Later releases may add more. */
enum netdirect_counter {
	/* The library served the connection for an event or a timer, and not in a poll or a spin.
	 */
	NETDIRECT_COUNTER_EVENTS,
	/* This side woke its shm peer. */
	NETDIRECT_COUNTER_DOORBELLS,
	/* A Read or a Write was one copy through a mapping of the peer's block. */
	NETDIRECT_COUNTER_MAPPED_REQUESTS,
	/* A Read or a Write was one copy by the kernel, with no help from the peer. */
	NETDIRECT_COUNTER_KERNEL_REQUESTS,
	/* The kernel copied these bytes of long messages from the peer's memory for this side. */
	NETDIRECT_COUNTER_PULLED_BYTES,
	/* The kernel copied these bytes of long messages to the peer's memory for this side. */
	NETDIRECT_COUNTER_PUSHED_BYTES,
	/* These bytes of long messages were to be pulled, and went through the shared file instead.
	 */
	NETDIRECT_COUNTER_BOUNCED_BYTES,
	/* The kernel refused to copy for this side, which then stops asking. */
	NETDIRECT_COUNTER_KERNEL_REFUSALS,
	/* A tcp request waited to share a system call with those behind it. */
	NETDIRECT_COUNTER_CORKED_REQUESTS,
};

#endif
