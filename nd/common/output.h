/* Handing results to the application, by ND's size protocol (OB-11, OB-12). */
#ifndef ND_COMMON_OUTPUT_H
#define ND_COMMON_OUTPUT_H

#include "wv/core/cm/endpoint.h"

/* The application's size of a buffer, which is a ULONG in v2 and a SIZE_T elsewhere. */
struct nd_size {
	ULONG *narrow;
	SIZE_T *wide;
};

#define ND_NARROW(size) ((struct nd_size){ .narrow = (size) })
#define ND_WIDE(size) ((struct nd_size){ .wide = (size) })

/* Each stores the size that it needs, and leaves a short buffer untouched. */

/* ND_SUCCESS if `buffer` has room for `needed` bytes. */
HRESULT nd_output_reserve(const void *buffer, struct nd_size size, size_t needed);
HRESULT nd_output_address(const union wv_address *address, struct sockaddr *buffer,
			  struct nd_size size);

/* The addresses of one device, or with NULL of all, that pass the filters, `copies` times over. */
HRESULT nd_output_filtered_list(const struct wv_device *device, uint32_t filters, size_t copies,
				SOCKET_ADDRESS_LIST *buffer, struct nd_size size);

/* The same for the addresses that are listed, once each (OB-13). */
HRESULT nd_output_address_list(const struct wv_device *device, SOCKET_ADDRESS_LIST *buffer,
			       struct nd_size size);
HRESULT nd_output_connector_address(struct wv_endpoint *endpoint, bool of_peer,
				    struct sockaddr *buffer, struct nd_size size);

/* Unlike the others, it fills a short buffer as far as it goes (CM-43). */
HRESULT nd_output_private_data(const struct wv_conn_param *received, void *buffer,
			       struct nd_size size);

#endif
