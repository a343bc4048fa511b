/* Finds the RDMA devices. All functions but verbs_is_infiniband run under the control lock. */
#ifndef WV_VERBS_DISCOVERY_H
#define WV_VERBS_DISCOVERY_H

#include "compat/util/base.h"

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

struct wv_location;
union wv_address;

uint64_t verbs_device_id(struct ibv_device *device);
const char *verbs_locate(const union wv_address *local, struct wv_location *location);
size_t verbs_list_devices(uint64_t *ids, size_t capacity);
bool verbs_is_usable(uint64_t id);

/* Returns whether the device can create an RC QP. It remembers the answer, and logs a refusal. */
bool verbs_makes_rc_qps(struct ibv_context *context);

/* Opens the device with this ID. Returns NULL and sets errno on failure. */
struct ibv_context *verbs_open_context(uint64_t id);

/*
 * Returns an rdma_cm_id that is bound to the address, or NULL if no device has that address. The id
 * has no event channel, so calls on it are synchronous.
 */
struct rdma_cm_id *verbs_bind_to_device(const union wv_address *local);
bool verbs_is_infiniband(struct ibv_context *context, uint8_t port);

#endif
