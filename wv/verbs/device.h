/* Declares the transport for RDMA devices, which runs over libibverbs and librdmacm. */
#ifndef WV_VERBS_DEVICE_H
#define WV_VERBS_DEVICE_H

#include "wv/core/transport.h"

extern const struct wv_transport wv_verbs_transport;

#endif
