/* Answers queries about the software device, its port and its QPs. */
#ifndef WV_SOFT_COMMON_ATTRIBUTES_H
#define WV_SOFT_COMMON_ATTRIBUTES_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <netdirect/wv_types.h>

struct wv_device;
struct wv_qp;

enum wv_cause soft_query_device(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes);
enum wv_cause soft_query_port(struct wv_device *device, uint8_t port,
			      WV_PORT_ATTRIBUTES *attributes);
enum wv_cause soft_query_gid(struct wv_device *device, uint8_t port, uint32_t index, WV_GID *gid);
enum wv_cause soft_query_pkey(struct wv_device *device, uint8_t port, uint16_t index, NET16 *pkey);
enum wv_cause soft_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes);

#endif
