/* The transport that needs no hardware: one device, whose connections use shm or tcp. */
#ifndef WV_SOFT_DEVICE_H
#define WV_SOFT_DEVICE_H

#include "wv/core/transport.h"

extern const struct wv_transport wv_soft_transport;

#endif
