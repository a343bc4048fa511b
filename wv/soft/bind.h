/*
 * The software device's transport entries for binding an address and listening on it. All run under
 * the control lock.
 */
#ifndef WV_SOFT_BIND_H
#define WV_SOFT_BIND_H

#include "wv/soft/common/listen.h"

enum wv_cause soft_open_port(struct wv_device *device, const union wv_address *local,
			     struct wv_port **out);
enum wv_cause soft_listen(struct wv_port *base);
void soft_close_port(struct wv_port *base);

#endif
