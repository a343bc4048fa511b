/* Copies addresses, address lists and private data into the program's buffers. */
#include "nd/common/output.h"

#include "compat/debug/trace.h"
#include "nd/common/nd.h"

#include <stdlib.h>
#include <string.h>

static size_t buffer_capacity(const void *buffer, struct nd_size size)
{
	if (!buffer)
		return 0;
	if (size.narrow)
		return *size.narrow;
	return size.wide ? *size.wide : 0;
}

HRESULT nd_output_reserve(const void *buffer, struct nd_size size, size_t needed)
{
	const size_t room = buffer_capacity(buffer, size);

	if (size.narrow)
		*size.narrow = (ULONG)needed;
	else if (size.wide)
		*size.wide = needed;
	else
		return ND_INVALID_PARAMETER;
	if (room >= needed)
		return ND_SUCCESS;
	/* Passing no buffer is how a program asks for the size, so it is not traced. */
	if (!room)
		trace_suppress();
	return EXPLAINED(ND_BUFFER_OVERFLOW, "the buffer has %zu bytes, and needs %zu", room,
			 needed);
}

HRESULT nd_output_address(const union wv_address *address, struct sockaddr *buffer,
			  struct nd_size size)
{
	const HRESULT status = nd_output_reserve(buffer, size, wv_address_size(address));

	if (status == ND_SUCCESS && buffer)
		memcpy(buffer, address, wv_address_size(address));
	return status;
}

static void write_addresses(const struct wv_address_list *list, size_t count,
			    SOCKET_ADDRESS_LIST *buffer)
{
	/* The entries are not indexed through buffer->Address, whose declared length is 1. */
	SOCKET_ADDRESS *entries =
		(SOCKET_ADDRESS *)((char *)buffer + offsetof(SOCKET_ADDRESS_LIST, Address));
	void *next = entries + count;

	buffer->iAddressCount = (INT)count;
	for (size_t i = 0; i < count; i++) {
		const union wv_address *address = &list->addresses[i % list->count];

		entries[i] = (SOCKET_ADDRESS){ next, (INT)wv_address_size(address) };
		next = mempcpy(next, address, wv_address_size(address));
	}
}

HRESULT nd_output_filtered_list(const struct wv_device *device, uint32_t filters, size_t copies,
				SOCKET_ADDRESS_LIST *buffer, struct nd_size size)
{
	const bool has_room_for_count =
		buffer_capacity(buffer, size) >= sizeof(buffer->iAddressCount);
	struct wv_address_list list;
	const enum wv_cause cause = wv_device_addresses(device, filters, &list);

	if (cause)
		return nd2_statuses[cause];

	size_t needed = list.count && copies ? offsetof(SOCKET_ADDRESS_LIST, Address) : 0;
	for (size_t i = 0; i < list.count; i++)
		needed += copies * (sizeof(SOCKET_ADDRESS) + wv_address_size(&list.addresses[i]));

	const HRESULT status = nd_output_reserve(buffer, size, needed);
	if (status == ND_SUCCESS && has_room_for_count)
		write_addresses(&list, copies * list.count, buffer);
	free(list.addresses);
	return status;
}

HRESULT nd_output_address_list(const struct wv_device *device, SOCKET_ADDRESS_LIST *buffer,
			       struct nd_size size)
{
	return nd_output_filtered_list(device, WV_ONLY_LISTED, 1, buffer, size);
}

HRESULT nd_output_connector_address(struct wv_endpoint *endpoint, bool of_peer,
				    struct sockaddr *buffer, struct nd_size size)
{
	struct wv_endpoint_info info;
	const enum wv_cause cause = wv_endpoint_query(endpoint, &info);
	const union wv_address *address = of_peer ? &info.peer : &info.local;

	if (cause)
		return nd2_statuses[cause];
	if (!address->any.sa_family)
		return ND_CONNECTION_INVALID;
	return nd_output_address(address, buffer, size);
}

HRESULT nd_output_private_data(const struct wv_conn_param *received, void *buffer,
			       struct nd_size size)
{
	if (!received->data_size)
		return ND_CONNECTION_INVALID;
	if (buffer)
		memcpy(buffer, received->data,
		       MIN(buffer_capacity(buffer, size), received->data_size));
	return nd_output_reserve(buffer, size, received->data_size);
}
