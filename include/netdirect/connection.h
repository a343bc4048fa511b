/** @file
 * What netdirect_connection_info() tells of a connection. Include `<netdirect.h>`.
 */
#ifndef NETDIRECT_CONNECTION_H
#define NETDIRECT_CONNECTION_H

#include <netdirect/types.h>

/** An IPv4 or IPv6 address, with its port. */
union netdirect_address {
	struct sockaddr_in6 v6; /**< The address, if its family is AF_INET6. */
	struct sockaddr_in v4;	/**< The address, if its family is AF_INET. */
	struct sockaddr any;	/**< The address as socket calls take it, and its family. */
};

/**
 * The work that this side's queue pair has done in a connection.
 *
 * A request counts once the library has seen it finish, which on `verbs` takes a poll or a Notify.
 * The peer's Reads and Writes are counted only by the peer.
 */
struct netdirect_traffic {
	UINT64 requests;       /**< The requests of the initiator queue that succeeded. */
	UINT64 receives;       /**< The receives that succeeded. */
	UINT64 bytes_sent;     /**< The bytes of the Sends that succeeded. */
	UINT64 bytes_received; /**< The bytes of the receives that succeeded. */
	UINT64 bytes_written;  /**< The bytes of the Writes that succeeded. */
	UINT64 bytes_read;     /**< The bytes of the Reads that succeeded. */
	UINT64 errors;	       /**< The requests and receives that failed, other than by a flush. */
	UINT64 flushed;	       /**< The requests and receives that a flush cancelled. */
	/** The messages that found no receive posted here. A device does not tell: 0 on `verbs`. */
	UINT64 receive_waits;
};

/** A connection, as this side sees it. Later releases may add fields at the end. */
struct netdirect_connection {
	/** The number of bytes that the library has filled in. Any beyond them are zero. */
	UINT32 size;
	/** Whether the connection is up: neither side has disconnected, and nothing has failed. */
	BOOL is_connected;
	char transport[16]; /**< "verbs", "shm" or "tcp". */
	char device[64];    /**< The RDMA device, such as "mlx5_0", or else "software". */
	union netdirect_address local; /**< This side's address. */
	union netdirect_address peer;  /**< The peer's address. */
	UINT32 inbound_reads;	       /**< The Reads that the peer may have outstanding (IRD). */
	UINT32 outbound_reads;	       /**< The Reads that this side may have outstanding (ORD). */
	struct netdirect_traffic traffic; /**< The counts of requests, bytes and errors. */
	/** How often a path has come or gone. Only Multipath TCP tells of that. */
	UINT64 path_changes;
	/** The paths in use, now or as the connection closed. Only Multipath TCP has several. */
	UINT64 paths;
};

#endif
