/*
 * A cause says why something failed or ended. The core reports causes, and each API turns them into
 * its own statuses through one table.
 */
#ifndef WV_CORE_COMMON_CAUSE_H
#define WV_CORE_COMMON_CAUSE_H

#include <netdirect/types.h>

enum wv_cause {
	CAUSE_OK,

	CAUSE_CANCELLED,
	CAUSE_NO_MEMORY,
	CAUSE_NO_RESOURCES,
	CAUSE_INVALID_PARAMETER,
	CAUSE_INVALID_STATE,
	CAUSE_NOT_SUPPORTED,
	CAUSE_DEVICE_REMOVED,
	CAUSE_INTERNAL,
	CAUSE_NOT_FOUND,

	/* Addresses, and TCP or rdma_cm ports */
	CAUSE_INVALID_ADDRESS,
	CAUSE_ADDRESS_IN_USE,
	CAUSE_NO_FREE_PORT,
	CAUSE_ALREADY_BOUND,
	CAUSE_NOT_BOUND,
	CAUSE_NULL_DESTINATION,
	CAUSE_NETWORK_UNREACHABLE,
	CAUSE_HOST_UNREACHABLE,

	/* Connections */
	CAUSE_CONNECT_TIMEOUT,
	CAUSE_ACCEPT_TIMEOUT,
	CAUSE_DISCONNECT_TIMEOUT,
	CAUSE_REFUSED,
	CAUSE_ABORTED,
	CAUSE_REPLY_WITHDRAWN,
	CAUSE_CANNOT_ESTABLISH,
	CAUSE_CONNECTION_ACTIVE,
	CAUSE_NOT_CONNECTED,
	CAUSE_DISCONNECTED_LOCALLY,
	CAUSE_PRIVATE_DATA_TOO_LONG,
	CAUSE_OUT_OF_SEQUENCE, /* this and the next occur only under cm_policy.hides_state */
	CAUSE_ENDPOINT_IN_USE,

	/* Memory, posting and queues */
	CAUSE_EMPTY_BUFFER,
	CAUSE_INACCESSIBLE_BUFFER,
	CAUSE_QUEUE_FULL,
	CAUSE_TOO_MANY_SGES,
	CAUSE_TRANSFER_TOO_LONG,
	CAUSE_CQ_OVERFLOW,
	CAUSE_TOO_SHALLOW, /* a new depth would not hold what is queued */
	CAUSE_REGION_BUSY,
	CAUSE_QUEUE_FAULT,
	CAUSE_SRQ_LOW,
	CAUSE_SRQ_DRAINED,

	/* A device's ports, and QP state changes that the program makes */
	CAUSE_NO_SUCH_DEVICE,
	CAUSE_NO_SUCH_PORT,
	CAUSE_NO_SUCH_ENTRY,
	CAUSE_ILLEGAL_TRANSITION,

	/* Failed results (DT-25) */
	CAUSE_FLUSHED,
	CAUSE_LOCAL_PROTECTION,
	CAUSE_RECEIVE_TOO_SHORT,
	CAUSE_PEER_RECEIVE_TOO_SHORT,
	CAUSE_REMOTE_ACCESS,
	CAUSE_REMOTE_FAULT,
	CAUSE_PEER_HAS_NO_RECEIVE,
	CAUSE_PEER_GONE,
	CAUSE_WINDOW_NOT_BOUND,
	CAUSE_BIND_REFUSED,
	CAUSE_OTHER_FAULT,

	CAUSE_COUNT
};

/* Such a table gives an API's status for each cause. */
typedef const HRESULT wv_status_table[CAUSE_COUNT];

/*
 * Returns the cause for an errno. It logs EMFILE, whose limit the user can raise, and any errno
 * that it does not know.
 */
enum wv_cause wv_cause_from_errno(int error);

#endif
