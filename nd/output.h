/* Handing results to the application, by ND's size protocol (OB-11, OB-12). */
#ifndef ND_OUTPUT_H
#define ND_OUTPUT_H

#include "wv/core/address.h"

/* Each stores the size that it needs in *size, and leaves a short buffer untouched. */

/* ND_SUCCESS if `buffer` has room for `needed` bytes. */
HRESULT nd_output_reserve(const void *buffer, ULONG *size, size_t needed);
HRESULT nd_output_address(const union wv_address *address, struct sockaddr *buffer, ULONG *size);

/* Also frees list->addresses. */
HRESULT nd_output_address_list(struct wv_address_list *list, SOCKET_ADDRESS_LIST *buffer,
			       ULONG *size);

#endif
