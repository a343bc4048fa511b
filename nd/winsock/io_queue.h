/*
 * The queues of overlapped socket requests: one for each socket and direction. A request is tried
 * at once, and then by a thread of its own whenever its socket is ready. That thread is not the
 * progress thread, since a program may use sockets with no adapter open.
 */
#ifndef ND_WINSOCK_IO_QUEUE_H
#define ND_WINSOCK_IO_QUEUE_H

#include "compat/object/overlapped.h"

#include <sys/uio.h>

struct socket_request {
	/*
	 * This does what it can without blocking, and returns 0, EAGAIN or another errno. It may
	 * move the request to another socket, by changing `descriptor` and itself.
	 */
	int (*attempt)(struct socket_request *request);
	int descriptor;
	bool is_output;
	bool needs_empty_queue; /* its first attempt reads an argument of the call, and cannot wait
				 */
	DWORD done;		/* in bytes */
	int flags;

	/* Only AcceptEx has these. The addresses follow the data in its buffer. */
	bool is_accept;
	int accepted;
	DWORD local_size;
	DWORD remote_size;

	/* These belong to the queue. */
	struct key_queue_entry entry;
	struct key_queue_entry by_accepted;
	struct ov_request *overlapped;

	struct msghdr message;
	struct iovec pieces[];
};

/*
 * Takes ownership of a request from malloc. Returns 0 if it has ended at once, and then stores its
 * bytes in *done unless that is NULL. Otherwise it returns WSA_IO_PENDING or the reason for
 * failing.
 */
DWORD io_queue_submit(struct socket_request *request, OVERLAPPED *overlapped, DWORD *done);

/*
 * Cancels the socket's request of that OVERLAPPED, or with NULL all, and returns whether it had
 * any. An AcceptEx counts as a request of both its sockets, or it would later replace whatever has
 * the number of a socket that was closed.
 */
bool io_queue_cancel(int descriptor, const OVERLAPPED *overlapped);

/* Returns the WSA code for the status with which a request has ended. */
DWORD io_queue_error(HRESULT status);

#endif
