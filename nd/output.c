#include "nd/output.h"

#include <ndstatus.h>
#include <stdlib.h>
#include <string.h>

HRESULT nd_output_reserve(const void *buffer, ULONG *size, size_t needed)
{
	if (!size)
		return ND_INVALID_PARAMETER;

	const bool fits = !needed || (buffer && *size >= needed);
	*size = (ULONG)needed;
	return fits ? ND_SUCCESS : ND_BUFFER_OVERFLOW;
}

HRESULT nd_output_address(const union wv_address *address, struct sockaddr *buffer, ULONG *size)
{
	const HRESULT status = nd_output_reserve(buffer, size, wv_address_size(address));

	if (status == ND_SUCCESS)
		memcpy(buffer, address, wv_address_size(address));
	return status;
}

static void write_list(const struct wv_address_list *list, SOCKET_ADDRESS_LIST *buffer)
{
	/* Not buffer->Address, whose declared length is 1. */
	SOCKET_ADDRESS *entries =
		(SOCKET_ADDRESS *)((char *)buffer + offsetof(SOCKET_ADDRESS_LIST, Address));
	void *next = entries + list->count;

	buffer->iAddressCount = (INT)list->count;
	for (size_t i = 0; i < list->count; i++) {
		const socklen_t length = wv_address_size(&list->addresses[i]);

		entries[i] = (SOCKET_ADDRESS){ next, (INT)length };
		next = mempcpy(next, &list->addresses[i], length);
	}
}

HRESULT nd_output_address_list(struct wv_address_list *list, SOCKET_ADDRESS_LIST *buffer,
			       ULONG *size)
{
	const bool has_room_for_count = buffer && size && *size >= sizeof(buffer->iAddressCount);
	size_t needed = list->count ? offsetof(SOCKET_ADDRESS_LIST, Address) : 0;

	for (size_t i = 0; i < list->count; i++)
		needed += sizeof(SOCKET_ADDRESS) + wv_address_size(&list->addresses[i]);

	const HRESULT status = nd_output_reserve(buffer, size, needed);
	if (status == ND_SUCCESS && has_room_for_count)
		write_list(list, buffer);
	free(list->addresses);
	return status;
}
