/* Queries of a device's attributes, its ports, and their GID and P_Key tables (WV-4, WV-5). */
#ifndef WV_CORE_OBJECTS_QUERY_H
#define WV_CORE_OBJECTS_QUERY_H

#include "wv/core/objects/device.h"

#include <netdirect/wv_types.h>

enum wv_cause wv_device_check_port(const struct wv_device *device, uint8_t port);
enum wv_cause wv_device_query(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes);
enum wv_cause wv_device_query_port(struct wv_device *device, uint8_t port,
				   WV_PORT_ATTRIBUTES *attributes);
enum wv_cause wv_device_query_gid(struct wv_device *device, uint8_t port, uint32_t index,
				  WV_GID *gid);
enum wv_cause wv_device_find_gid(struct wv_device *device, uint8_t port, const WV_GID *gid,
				 uint32_t *index);
enum wv_cause wv_device_query_pkey(struct wv_device *device, uint8_t port, uint16_t index,
				   NET16 *pkey);
enum wv_cause wv_device_find_pkey(struct wv_device *device, uint8_t port, NET16 pkey,
				  uint16_t *index);

#endif
