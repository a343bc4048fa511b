/* The multicast groups of a datagram endpoint. */
#ifndef WV_CORE_CM_MULTICAST_H
#define WV_CORE_CM_MULTICAST_H

#include "wv/core/cm/endpoint.h"

/* The start of a transport's membership. Under the control lock. */
struct wv_group {
	union wv_address address;
	struct wv_destination found; /* set before the join is reported */

	/* The core's */
	struct wv_endpoint *endpoint;
	struct wv_device *device;
	struct ov_request *request; /* NULL once it has joined */
	struct wv_timer deadline;
	TAILQ_ENTRY(wv_group) entry;
};

/* Takes over the request, unless it fails. */
enum wv_cause wv_group_join(struct wv_endpoint *endpoint, const union wv_address *address,
			    struct ov_request *request);
enum wv_cause wv_group_leave(struct wv_endpoint *endpoint, const union wv_address *address);

/* CAUSE_NOT_FOUND unless the endpoint has joined it. */
enum wv_cause wv_group_query(struct wv_endpoint *endpoint, const union wv_address *address,
			     struct wv_destination *found);

/* The rest need the control lock. */

/* Ends the joins that are under way. */
void wv_groups_cancel(struct wv_endpoint *endpoint);
void wv_groups_leave(struct wv_endpoint *endpoint, enum wv_cause cause);

/* For transports. A failure, even long after the join, frees the group. */
void wv_group_report(struct wv_group *group, enum wv_cause cause);

#endif
