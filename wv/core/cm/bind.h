/* Binds an endpoint to an address, and claims its TCP or rdma_cm port. */
#ifndef WV_CORE_CM_BIND_H
#define WV_CORE_CM_BIND_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

struct wv_attempt;
struct wv_device;
struct wv_endpoint;
union wv_address;

/*
 * Records the source address for Connect, and picks a port if that is 0. It does not claim the port
 * (CM-63).
 */
enum wv_cause wv_endpoint_bind(struct wv_endpoint *endpoint, const union wv_address *local);

/* Binds the endpoint and claims the port, or a free one if the port is 0. */
enum wv_cause wv_endpoint_claim(struct wv_endpoint *endpoint, const union wv_address *local);

/*
 * Opens the device of `local` for an endpoint that has none, and then does as wv_endpoint_claim. A
 * wildcard covers every device that has an address now.
 */
enum wv_cause wv_endpoint_open_and_claim(struct wv_endpoint *endpoint,
					 const union wv_address *local);

/* The remaining functions need the control lock. */

enum wv_cause wv_endpoint_bind_locked(struct wv_endpoint *endpoint, const union wv_address *local,
				      bool claims_port);
void wv_endpoint_free_ports(struct wv_endpoint *endpoint);
bool wv_endpoint_covers(const struct wv_endpoint *endpoint, const struct wv_device *device);

/*
 * Fills in an attempt's device if it has no QP, its source address if that is a wildcard, and the
 * endpoint's claim on the source port.
 */
enum wv_cause wv_endpoint_route(const struct wv_endpoint *endpoint, struct wv_attempt *attempt);

/* Claims the wildcard's port on each address of the endpoint's devices where it has none yet. */
enum wv_cause wv_endpoint_claim_each_address(struct wv_endpoint *endpoint,
					     const union wv_address *wildcard);

#endif
