/** @file
 * What netdirect_connection_counter() counts. Include `<netdirect.h>`.
 */
#ifndef NETDIRECT_COUNTERS_H
#define NETDIRECT_COUNTERS_H

/** A count of what this side's queue pair has done on `shm` or `tcp`. Releases may add more. */
enum netdirect_counter {
	/** The times that an event or a timer served the connection, and not a poll or a spin. */
	NETDIRECT_COUNTER_EVENTS,
	/** The times that this side woke its `shm` peer. */
	NETDIRECT_COUNTER_DOORBELLS,
	/** The Reads and Writes that were one copy through a mapping of the peer's block. */
	NETDIRECT_COUNTER_MAPPED_REQUESTS,
	/** The Reads and Writes that were one copy by the kernel, with no help from the peer. */
	NETDIRECT_COUNTER_KERNEL_REQUESTS,
	/** The bytes of long messages that the kernel copied from the peer's memory. */
	NETDIRECT_COUNTER_PULLED_BYTES,
	/** The bytes of long messages that the kernel copied to the peer's memory. */
	NETDIRECT_COUNTER_PUSHED_BYTES,
	/** The bytes of long messages that were to be pulled, but went through the shared file. */
	NETDIRECT_COUNTER_BOUNCED_BYTES,
	/** 1 once the kernel has refused to copy for this side, which then stops asking. */
	NETDIRECT_COUNTER_KERNEL_REFUSALS,
	/** The `tcp` requests that waited to share a system call with those behind them. */
	NETDIRECT_COUNTER_CORKED_REQUESTS,
};

#endif
