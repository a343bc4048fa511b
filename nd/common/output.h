/* Handing results to the application, by ND's size protocol (OB-11, OB-12). */
#ifndef ND_COMMON_OUTPUT_H
#define ND_COMMON_OUTPUT_H

#include "wv/core/cm/endpoint.h"

/* Points to the program's in/out buffer size, which is a ULONG in v2 and a SIZE_T elsewhere. */
struct nd_size {
	ULONG *narrow;
	SIZE_T *wide;
};

#define ND_NARROW(size) ((struct nd_size){ .narrow = (size) })
#define ND_WIDE(size) ((struct nd_size){ .wide = (size) })

/* Each function below stores the size that it needs, and leaves a short buffer untouched. */

/* Returns ND_SUCCESS if `buffer` has room for `needed` bytes. The caller then fills it. */
HRESULT nd_output_reserve(const void *buffer, struct nd_size size, size_t needed);
HRESULT nd_output_address(const union wv_address *address, struct sockaddr *buffer,
			  struct nd_size size);

/*
 * Lists the addresses of `device`, or of all devices if it is NULL, that pass `filters`. The whole
 * list is repeated, so that it appears `copies` times.
 */
HRESULT nd_output_filtered_list(const struct wv_device *device, uint32_t filters, size_t copies,
				SOCKET_ADDRESS_LIST *buffer, struct nd_size size);

/* Lists the addresses that the provider advertises (WV_ONLY_LISTED), once each (OB-13). */
HRESULT nd_output_address_list(const struct wv_device *device, SOCKET_ADDRESS_LIST *buffer,
			       struct nd_size size);
HRESULT nd_output_connector_address(struct wv_endpoint *endpoint, bool of_peer,
				    struct sockaddr *buffer, struct nd_size size);

/* Unlike the functions above, this one fills a short buffer as far as it goes (CM-43). */
HRESULT nd_output_private_data(const struct wv_conn_param *received, void *buffer,
			       struct nd_size size);

#endif
