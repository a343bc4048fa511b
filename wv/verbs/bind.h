/* Claims and listens on the ports of rdma_cm. */
#ifndef WV_VERBS_BIND_H
#define WV_VERBS_BIND_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

struct wv_bound_port;
struct wv_device;
union wv_address;

enum wv_cause verbs_bind_port(struct wv_device *device, const union wv_address *local,
			      struct wv_bound_port **out);
enum wv_cause verbs_open_datagram_port(struct wv_device *device, const union wv_address *local,
				       struct wv_bound_port **out);
enum wv_cause verbs_listen(struct wv_bound_port *base);
void verbs_unbind_port(struct wv_bound_port *base);

/* Lets ids that are opened with ID_SHARES_PORT bind this rdma_cm port too. */
void verbs_share_port(struct wv_bound_port *base);

#endif
