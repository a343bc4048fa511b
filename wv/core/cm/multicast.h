/* Tracks the multicast groups of a datagram endpoint. */
#ifndef WV_CORE_CM_MULTICAST_H
#define WV_CORE_CM_MULTICAST_H

#include "wv/core/cm/endpoint.h"

/* A transport's group membership starts with this struct. The control lock covers it. */
struct wv_group {
	union wv_address address;
	struct wv_destination found; /* set before the join is reported */

	/* The remaining fields belong to the core. */
	struct wv_endpoint *endpoint;
	struct wv_device *device;
	struct ov_request *request; /* the pending join, or NULL once it has completed */
	struct wv_timer deadline;
	TAILQ_ENTRY(wv_group) entry;
};

/* A join takes over the overlapped request, unless the call fails. */
enum wv_cause wv_group_join(struct wv_endpoint *endpoint, const union wv_address *address,
			    struct ov_request *request);
enum wv_cause wv_group_leave(struct wv_endpoint *endpoint, const union wv_address *address);

/* Returns CAUSE_NOT_FOUND unless the endpoint's join of that group has completed. */
enum wv_cause wv_group_query(struct wv_endpoint *endpoint, const union wv_address *address,
			     struct wv_destination *found);

/* The remaining functions need the control lock. */

/* wv_groups_cancel ends only the pending joins. wv_groups_leave also leaves the joined groups. */
void wv_groups_cancel(struct wv_endpoint *endpoint);
void wv_groups_leave(struct wv_endpoint *endpoint, enum wv_cause cause);

/* A transport reports a join's outcome here. A failure, even long afterwards, frees the group. */
void wv_group_report(struct wv_group *group, enum wv_cause cause);

#endif
