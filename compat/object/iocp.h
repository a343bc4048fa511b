/* Win32 completion ports. These calls need the sync lock. */
#ifndef COMPAT_OBJECT_IOCP_H
#define COMPAT_OBJECT_IOCP_H

#include "compat/object/handle.h"

#include <sys/queue.h>

/* A completion packet is at the start of a block from malloc, which whoever dequeues it frees. */
struct packet {
	STAILQ_ENTRY(packet) entry;
	OVERLAPPED *overlapped;
	ULONG_PTR key;
	LPOVERLAPPED_COMPLETION_ROUTINE routine; /* for the callback pool only */
	HRESULT status;
	DWORD bytes;
	bool is_inherited; /* its request was pending at a fork, and it is never freed */
};

STAILQ_HEAD(packet_queue, packet);

struct iocp {
	struct handle_object object;
	struct packet_queue packets;
	bool closed;
};

struct iocp *iocp_create(HANDLE *handle);
struct iocp *iocp_lookup(HANDLE handle);

/* Takes ownership of the packet, and drops it if the completion port is closed. */
void iocp_enqueue(struct iocp *port, struct packet *packet);

/* This is NT's way to carry a Win32 error that has no status of its own. */
#define STATUS_OF_ERROR(error) ((HRESULT)(0xC0070000U | (DWORD)(error)))

/* Returns the GetLastError value for a request that ended with `status`. It needs no lock. */
DWORD error_from_status(HRESULT status);

struct packet *packet_queue_pop(struct packet_queue *queue);
void packet_queue_clear(struct packet_queue *queue);

#endif
