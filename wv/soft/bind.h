/*
 * The software device's transport entries for binding an address and listening on it. All run under
 * the control lock.
 */
#ifndef WV_SOFT_BIND_H
#define WV_SOFT_BIND_H

#include "wv/soft/common/listen.h"

enum wv_cause soft_bind_port(struct wv_device *device, const union wv_address *local,
			     struct wv_bound_port **out);
enum wv_cause soft_listen(struct wv_bound_port *base);
void soft_unbind_port(struct wv_bound_port *base);

#endif
