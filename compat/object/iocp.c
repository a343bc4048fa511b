/* Queues and dequeues the packets of completion ports. ov_file.c binds files to them. */
#include "compat/object/iocp.h"

#include "compat/debug/inherited.h"
#include "compat/util/starvation.h"
#include "include/win32/ndkit/errors.h"
#include "include/win32/ndkit/io.h"
#include "include/win32/ntstatus.h"

#include <stdlib.h>

struct packet *packet_queue_pop(struct packet_queue *queue)
{
	struct packet *packet = STAILQ_FIRST(queue);

	assert_sync_held();
	if (packet)
		STAILQ_REMOVE_HEAD(queue, entry);
	return packet;
}

static void packet_free(struct packet *packet)
{
	if (!packet->is_inherited)
		free(packet);
}

void packet_queue_clear(struct packet_queue *queue)
{
	assert_sync_held();
	while (!STAILQ_EMPTY(queue))
		packet_free(packet_queue_pop(queue));
}

static void port_close(struct handle_object *object)
{
	struct iocp *port = (struct iocp *)object;

	port->closed = true;
	packet_queue_clear(&port->packets);
	sync_wake(port, UINT32_MAX);
}

static const struct handle_type port_type = { .close = port_close };

struct iocp *iocp_create(HANDLE *handle)
{
	struct iocp *port = (struct iocp *)handle_create(&port_type, sizeof(*port), handle);

	assert_sync_held();
	if (port)
		STAILQ_INIT(&port->packets);
	return port;
}

struct iocp *iocp_lookup(HANDLE handle)
{
	assert_sync_held();
	return (struct iocp *)handle_lookup(handle, &port_type);
}

void iocp_enqueue(struct iocp *port, struct packet *packet)
{
	assert_sync_held();
	if (port->closed) {
		packet_free(packet);
		return;
	}
	STAILQ_INSERT_TAIL(&port->packets, packet, entry);
	pollable_set(&port->object.pollable, true);
	sync_wake(port, 1);
}

DWORD error_from_status(HRESULT status)
{
	if (status == STATUS_OF_ERROR(HRESULT_CODE(status)))
		return HRESULT_CODE(status);
	switch (status) {
	case STATUS_CANCELLED:
		return ERROR_OPERATION_ABORTED;
	case STATUS_BUFFER_OVERFLOW:
		return ERROR_MORE_DATA;
	case STATUS_IO_TIMEOUT:
		return ERROR_SEM_TIMEOUT;
	case STATUS_CONNECTION_REFUSED:
		return ERROR_CONNECTION_REFUSED;
	case STATUS_CONNECTION_ABORTED:
		return ERROR_CONNECTION_ABORTED;
	case STATUS_NETWORK_UNREACHABLE:
		return ERROR_NETWORK_UNREACHABLE;
	case STATUS_HOST_UNREACHABLE:
		return ERROR_HOST_UNREACHABLE;
	case STATUS_INVALID_HANDLE:
		return ERROR_INVALID_HANDLE;
	case STATUS_NO_MEMORY:
		return ERROR_NOT_ENOUGH_MEMORY;
	case STATUS_INSUFFICIENT_RESOURCES:
		return ERROR_NO_SYSTEM_RESOURCES;
	case STATUS_DEVICE_REMOVED:
		return ERROR_DEVICE_REMOVED;
	case STATUS_BAD_NETWORK_NAME:
		return ERROR_BAD_NET_NAME;
	case STATUS_CONNECTION_DISCONNECTED:
	case STATUS_CONNECTION_RESET:
		return ERROR_NETNAME_DELETED;
	default:
		return FAILED(status) ? ERROR_GEN_FAILURE : ERROR_SUCCESS;
	}
}

static DWORD wait_for_packets(struct iocp *port, uint64_t deadline, OVERLAPPED_ENTRY *entries,
			      ULONG size, ULONG *count)
{
	bool in_time = true;

	handle_object_get(&port->object);
	while (STAILQ_EMPTY(&port->packets) && !port->closed && in_time)
		in_time = sync_sleep(port, deadline);
	while (*count < size && !STAILQ_EMPTY(&port->packets)) {
		struct packet *packet = packet_queue_pop(&port->packets);

		entries[(*count)++] = (OVERLAPPED_ENTRY){ packet->key, packet->overlapped,
							  (ULONG)packet->status, packet->bytes };
		if (packet->is_inherited)
			inherited_warn_once("GetQueuedCompletionStatus");
		packet_free(packet);
	}
	pollable_set(&port->object.pollable, !STAILQ_EMPTY(&port->packets));

	const DWORD error = port->closed ? ERROR_ABANDONED_WAIT_0 : WAIT_TIMEOUT;
	handle_object_put(&port->object);
	return *count ? ERROR_SUCCESS : error;
}

BOOL GetQueuedCompletionStatusEx(HANDLE handle, OVERLAPPED_ENTRY *entries, ULONG size, ULONG *count,
				 DWORD milliseconds, BOOL alertable)
{
	const uint64_t deadline = sync_deadline(milliseconds);

	(void)alertable;
	if (!entries || !size || !count)
		return win32_result(ERROR_INVALID_PARAMETER);
	*count = 0;

	sync_lock();
	struct iocp *port = iocp_lookup(handle);
	const DWORD error = port ? wait_for_packets(port, deadline, entries, size, count)
				 : ERROR_INVALID_HANDLE;
	sync_unlock();

	if (error && !milliseconds)
		starvation_note_poll();
	return win32_result(error);
}

BOOL netdirect_GetQueuedCompletionStatus(HANDLE handle, DWORD *bytes, ULONG_PTR *key,
					 OVERLAPPED **overlapped, DWORD milliseconds)
{
	OVERLAPPED_ENTRY entry = { 0 };
	ULONG count;

	if (overlapped)
		*overlapped = NULL;
	if (!bytes || !key || !overlapped)
		return win32_result(ERROR_INVALID_PARAMETER);
	if (!GetQueuedCompletionStatusEx(handle, &entry, 1, &count, milliseconds, FALSE))
		return FALSE;
	*bytes = entry.dwNumberOfBytesTransferred;
	*key = entry.lpCompletionKey;
	*overlapped = entry.lpOverlapped;
	return win32_result(error_from_status((HRESULT)entry.Internal));
}

BOOL netdirect_PostQueuedCompletionStatus(HANDLE handle, DWORD bytes, ULONG_PTR key,
					  OVERLAPPED *overlapped)
{
	struct packet *packet = malloc(sizeof(*packet));

	if (!packet)
		return win32_result(ERROR_NOT_ENOUGH_MEMORY);
	*packet = (struct packet){ .overlapped = overlapped, .key = key, .bytes = bytes };

	sync_lock();
	struct iocp *port = iocp_lookup(handle);
	if (port)
		iocp_enqueue(port, packet);
	else
		free(packet);
	sync_unlock();
	return win32_result(port ? ERROR_SUCCESS : ERROR_INVALID_HANDLE);
}
