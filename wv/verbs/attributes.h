/* Converts the attributes of devices, ports and paths to WinVerbs' structs and back. */
#ifndef WV_VERBS_ATTRIBUTES_H
#define WV_VERBS_ATTRIBUTES_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <infiniband/verbs.h>
#include <netdirect/wv_types.h>

struct wv_device;

enum wv_cause verbs_query_device(struct wv_device *base, WV_DEVICE_ATTRIBUTES *attributes);
enum wv_cause verbs_query_port(struct wv_device *base, uint8_t port,
			       WV_PORT_ATTRIBUTES *attributes);
enum wv_cause verbs_query_gid(struct wv_device *base, uint8_t port, uint32_t index, WV_GID *gid);
enum wv_cause verbs_query_pkey(struct wv_device *base, uint8_t port, uint16_t index, NET16 *pkey);

/* Returns the WV_EVENT_ flag for an event of a device's port, or 0 for any other event. */
uint8_t verbs_port_event(enum ibv_event_type type);
uint32_t verbs_mtu_bytes(enum ibv_mtu mtu);
enum wv_cause verbs_av_to_ah_attr(struct wv_device *device, const WV_ADDRESS_VECTOR *vector,
				  struct ibv_ah_attr *path);

/*
 * Returns the cause for the errno of a call that sets an address vector. On RoCE such a call
 * resolves the neighbour, so it can find the host unreachable.
 */
enum wv_cause verbs_path_cause(int error);
WV_ADDRESS_VECTOR verbs_ah_attr_to_av(struct wv_device *device, const struct ibv_ah_attr *path);

#endif
